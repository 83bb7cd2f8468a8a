/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What depends on a node's vendor. */
#ifndef TUSSAH_LIB_FABRIC_VENDOR_H
#define TUSSAH_LIB_FABRIC_VENDOR_H

#include "userspace/lib/fabric/fabric.h"

#define VENDOR_MELLANOX 0x0002c9
#define VENDOR_BULL 0x00119f /* its devices have Mellanox's chips (rdma-core's ibnetdisc.c) */
#define VENDOR_IBM 0x005076
#define VENDOR_NONE 0xffffff /* the software fabric's, as in rxe; programs treat 0 as an error */

/* Only these nodes are asked for those attributes, since another vendor may reuse their IDs. */
static inline bool vendor_has_mellanox_attributes(const struct fabric_node *node)
{
	u64 vendor = mad_get(node->info, NODE_INFO_VENDOR);

	return vendor == VENDOR_MELLANOX || vendor == VENDOR_BULL || vendor == VENDOR_NONE;
}

/*
 * The size of the P_Key table of a switch's external ports. The switch inside IBM's eHCA reports
 * one that it does not have (OpenSM's osm_port_info_rcv.c).
 */
static inline u32 vendor_enforcement_capacity(const struct fabric_node *node)
{
	if (mad_get(node->info, NODE_INFO_VENDOR) == VENDOR_IBM)
		return 0;
	return mad_get(node->switch_info, SWITCH_INFO_ENFORCEMENT_CAP);
}

#endif
