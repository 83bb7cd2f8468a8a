/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * What the SM has written to each node and port. The fabric model holds only what was read from the
 * nodes, so these records hang on it as each node's owner data. A sweep carries them over from the
 * previous fabric, and so knows which Sets it can leave out.
 */
#ifndef TUSSAH_SM_SM_NODE_H
#define TUSSAH_SM_SM_NODE_H

#include "userspace/lib/fabric/fabric.h"

struct sm_port {
	/* Digests of what has been written since the link came up, or 0 if nothing has. */
	struct written_digests {
		u64 settings, pkeys, qos;
		bool armed; /* we have written its settings before it was Active */
	} written;
	u32 unmet; /* a bit for each enum unmet_setting that this sweep found */

	/* The rest is for end ports only. */
	bool is_new;	     /* it has appeared, been reset or lost its link since the last sweep */
	bool reregistered;   /* it has been sent ClientReregister, if it needed that */
	bool pkeys_left_out; /* its P_Key table had no free index for some partition */
	u32 pkeys_version;   /* the config_version that its P_Key table matches, or 0 */
};

/* All but `ports` is for switches only. */
struct sm_node {
	bool lft_known; /* its LFT holds the published routes */
	/* Its MFT by block, with 64 bytes for each position. A block never written is NULL. */
	u8 **mft;
	u32 mft_blocks;
	bool mft_unsure;  /* the switch may not hold `mft`, as after a failed Set */
	bool mft_rewrite; /* so the present pass writes every block again */
	/* The blocks never written may hold another SM's entries, and the first so many do. */
	bool mft_inherited;
	u32 mft_inherited_blocks;
	bool refuses_multicast_top;
	struct sm_port ports[];
};

/* Gives each node of a newly discovered fabric its record. `old` is the previous fabric or NULL. */
void sm_nodes_attach(struct fabric *fabric, const struct fabric *old);

static inline struct sm_node *sm_node(const struct fabric_node *node)
{
	return node->owner_data;
}

static inline struct sm_port *sm_port(const struct fabric_port *port)
{
	return &sm_node(port->node)->ports[port->number];
}

#endif
