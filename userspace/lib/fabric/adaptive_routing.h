/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Reads whether a switch routes adaptively, in which case its LFT does not say where packets go. */
#ifndef TUSSAH_LIB_FABRIC_ADAPTIVE_ROUTING_H
#define TUSSAH_LIB_FABRIC_ADAPTIVE_ROUTING_H

#include "userspace/lib/fabric/fabric.h"

/* Mellanox's AdaptiveRoutingInfo: ib_ar_info_t in iba/ib_types.h of the vendor's OpenSM. */
#define SMP_ADAPTIVE_ROUTING_INFO 0xff20
#define ADAPTIVE_ROUTING_INFO_ENABLED MAD_FIELD(31, 1)

enum adaptive_routing {
	ADAPTIVE_ROUTING_UNKNOWN, /* no answer, or a vendor whose attribute is not public */
	ADAPTIVE_ROUTING_OFF,	  /* or the switch does not have it */
	ADAPTIVE_ROUTING_ON,
};

/* Submits at most one Get, counted in `*pending`. `*state` is final when that has finished. */
void adaptive_routing_read(struct mad_sender *sender, struct fabric_node *switch_node,
			   enum adaptive_routing *state, u32 *pending);

#endif
