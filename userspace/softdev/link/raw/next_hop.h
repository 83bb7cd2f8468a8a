/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Finds where an Ethernet frame must go, in the kernel's route and neighbour tables. */
#ifndef TUSSAH_SOFTDEV_LINK_RAW_NEXT_HOP_H
#define TUSSAH_SOFTDEV_LINK_RAW_NEXT_HOP_H

#include "core/wire/ethernet.h"

/* Linux gives the loopback interface this index in every network namespace. */
#define LOOPBACK_IFINDEX 1

struct next_hop {
	u32 ifindex; /* the port's interface, or loopback for an address of this host */
	struct mac_pair macs;
};

/*
 * Finds the next hop of a path that leaves by the interface `ifindex`. It never waits for the
 * network. Returns 0, or:
 *
 * -EINPROGRESS   The kernel is asking for the neighbour's address. Call again soon.
 * -EHOSTUNREACH  No route leaves by that interface.
 * -ENETUNREACH   The path is RoCE v1, and its route has a gateway.
 * another -errno The tables could not be read.
 */
int next_hop_find(const struct roce_path *path, u32 ifindex, struct next_hop *hop);

/* Whether the route of that path has a gateway. */
bool next_hop_is_gateway(const struct roce_path *path, u32 ifindex);

#endif
