/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Asks the subnet about one InfiniBand port of this host, with SMPs and SA queries through umad. */
#ifndef TUSSAH_CMD_CHECK_SUBNET_H
#define TUSSAH_CMD_CHECK_SUBNET_H

#include "userspace/lib/host/host.h"

/* What the SA says about an IPoIB interface's broadcast group. All is zero if it was not asked. */
struct subnet_broadcast_group {
	bool missing;
	int mtu, rate_mbps;
};

/* A number that is unknown is 0. Without permission to use umad, only the P_Keys are known. */
struct subnet_view {
	u16 *pkeys; /* valid entries of the P_Key table, with all that its interfaces need */
	size_t pkey_count;

	/* If the port is not active: the MasterSMLID of the node at the other end of the cable. */
	int neighbor_sm_lid;

	/* If the port is active. */
	int mtu; /* of its link, in bytes */
	bool sa_unreachable;
	struct subnet_broadcast_group *groups; /* one for each of the port's interfaces */
};

struct subnet_view subnet_query(const struct host_device *device, const struct host_port *port);
void subnet_free(struct subnet_view *subnet);

bool subnet_has_pkey(const struct subnet_view *subnet, long pkey);

/* Returns the interface's P_Key without its membership bit. */
long subnet_partition_of(const struct host_interface *interface);

#endif
