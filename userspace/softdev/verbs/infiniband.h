/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The InfiniBand link layer of `tussah run --infiniband`. Device N has LID N + 1, and one GID made
 * from its GUID. The links still address it as 127.0.0.(N + 1), so this file translates between the
 * two. A datagram's SL, and whether it has a GRH, travel in the UDP source port of its path.
 */
#ifndef TUSSAH_SOFTDEV_VERBS_INFINIBAND_H
#define TUSSAH_SOFTDEV_VERBS_INFINIBAND_H

#include "userspace/softdev/verbs/objects.h"

#define MULTICAST_LID 0xc000

static inline u16 infiniband_lid(u32 device)
{
	return device + 1;
}

static inline u32 visible_table_length(const struct softdev_port *port)
{
	return softdev.is_infiniband ? 1 : gid_index_of(soft_port_table_length(port), true);
}

/* Gives the GID that programs see for an address of the links. On RoCE that is the address. */
union ibv_gid visible_gid(const u8 address[GID_SIZE]);
/* Gives the LID for an address of the links, which is 0 on RoCE. */
u16 visible_lid(const u8 address[GID_SIZE]);

/* Works as av_from_attributes() does. As on an adapter, packets for a LID that nobody has are lost.
 */
int infiniband_av(struct soft_av *av, const struct ibv_ah_attr *attr, const char *call);

/* Fills in the GRH of a datagram whose frame has that length. Returns false if it has none. */
bool infiniband_grh(const struct roce_path *path, u32 length, u8 grh[PACKET_GRH_SIZE]);
u8 infiniband_sl(const struct roce_path *path);

#endif
