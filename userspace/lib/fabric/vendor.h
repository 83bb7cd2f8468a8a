/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Which nodes may be asked for a vendor's attributes. Another vendor may reuse their IDs. */
#ifndef TUSSAH_LIB_FABRIC_VENDOR_H
#define TUSSAH_LIB_FABRIC_VENDOR_H

#include "userspace/lib/fabric/fabric.h"

#define VENDOR_MELLANOX 0x0002c9
#define VENDOR_BULL 0x00119f /* its devices have Mellanox's chips (rdma-core's ibnetdisc.c) */
#define VENDOR_NONE 0xffffff /* the software fabric's, as in rxe; programs treat 0 as an error */

static inline bool vendor_has_mellanox_attributes(const struct fabric_node *node)
{
	u64 vendor = mad_get(node->info, NODE_INFO_VENDOR);

	return vendor == VENDOR_MELLANOX || vendor == VENDOR_BULL || vendor == VENDOR_NONE;
}

#endif
