/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Asks the subnet about one InfiniBand port of this host, with SMPs and SA queries through umad. */
#ifndef TUSSAH_LIB_HOST_SUBNET_H
#define TUSSAH_LIB_HOST_SUBNET_H

#include "userspace/lib/host/host.h"

#define SUBNET_MAX_PKEYS 4096 /* later entries of a table are not read */

/* What the SA says about an IPoIB interface's broadcast group. All is zero if it was not asked. */
struct subnet_broadcast_group {
	bool missing;
	int mtu, rate_mbps;
};

/* A number that is unknown is 0. Without permission to use umad, only the P_Keys are known. */
struct subnet_view {
	char *device;
	int port;

	u16 *pkeys; /* valid entries of the P_Key table, with all that its interfaces need */
	size_t pkey_count;

	/* If the port is not active: the MasterSMLID of the node at the other end of the cable. */
	int neighbor_sm_lid;

	/* If the port is active. */
	int mtu; /* of its link, in bytes */
	bool sa_unreachable;
	struct subnet_broadcast_group *groups; /* one for each of the port's interfaces */
	size_t group_count;
};

/* Free this with fields_free(). */
struct subnet_views {
	struct subnet_view *ports;
	size_t port_count;
};

extern const struct field subnet_views_fields[];

/* Asks about each port of one device or, if `device` is NULL, of all. */
struct subnet_views subnet_query_all(const struct host_info *host, const char *device);

/* Returns a port's view. Of a port that was not asked about, nothing is known. */
const struct subnet_view *subnet_find(const struct subnet_views *views, const char *device,
				      int port);

bool subnet_has_pkey(const struct subnet_view *subnet, long pkey);

/* Returns the interface's P_Key without its membership bit. */
long subnet_partition_of(const struct host_interface *interface);

#endif
