/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Directed routes (IBA 14.2.2). */
#ifndef TUSSAH_CORE_NODE_DIRECTED_H
#define TUSSAH_CORE_NODE_DIRECTED_H

#include "core/node/node.h"

enum directed_verdict {
	DIRECTED_HERE =
		0, /* for this node's SMA or SM; a positive verdict is the port to send it on */
	DIRECTED_DISCARD = -1,
	DIRECTED_BY_LID = -2, /* the directed part is over: send it to directed_final_lid() */
};

/*
 * Moves a directed SMP one step, updating its hop pointer and return path. It either `arrived`
 * on `port`, or comes from the SM or SMA of that port.
 */
int directed_step(const struct soft_node *node, u32 port, bool arrived, u8 mad[MAD_SIZE]);

static inline u16 directed_final_lid(const u8 *mad)
{
	return (u16)mad_get(mad, mad_get(mad, SMP_RETURNING) ? SMP_DR_SLID : SMP_DR_DLID);
}

#endif
