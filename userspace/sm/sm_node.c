// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/sm/sm_node.h"

#include "userspace/lib/util/memory.h"

static void free_sm_node(void *owner_data)
{
	struct sm_node *record = owner_data;

	for (u32 block = 0; block < record->mft_blocks; block++)
		free(record->mft[block]);
	free(record->mft);
	free(record);
}

/* A node that restarts loses the LID and the LinearFDBTop that we gave it. */
static bool was_reset(const struct fabric_end_port *end, const struct fabric_end_port *old)
{
	return mad_get(end->port->info, PORT_INFO_LID) != old->lid ||
	       mad_get(end->port->node->switch_info, SWITCH_INFO_LINEAR_TOP) !=
		       mad_get(old->port->node->switch_info, SWITCH_INFO_LINEAR_TOP);
}

/*
 * A switch that has a LID has been used since it started. OpenSM keeps MulticastFDBTop at its last
 * group. We keep it at the end of the table, where it tells nothing.
 */
static void note_inherited_mft(struct fabric_node *node)
{
	u32 top = mad_get(node->switch_info, SWITCH_INFO_MULTICAST_TOP);
	u32 capacity = mad_get(node->switch_info, SWITCH_INFO_MULTICAST_CAP);

	sm_node(node)->mft_inherited = mad_get(node->ports[0].info, PORT_INFO_LID);
	if (top >= LID_FIRST_MULTICAST &&
	    top + 1 < min_u32(LID_FIRST_MULTICAST + capacity, LID_PERMISSIVE))
		sm_node(node)->mft_inherited_blocks = (top - LID_FIRST_MULTICAST) / MFT_BLOCK + 1;
}

static void carry_over_switch(struct fabric_node *node, const struct fabric_node *old)
{
	struct sm_node *record = sm_node(node);
	const struct sm_node *before = sm_node(old);

	fabric_for_each_port(port, node)
		if (!port->number || port->was_active)
			record->ports[port->number].written = before->ports[port->number].written;
	record->lft_known = before->lft_known;
	record->mft_unsure = before->mft_unsure;
	record->mft_inherited = before->mft_inherited;
	record->refuses_multicast_top = before->refuses_multicast_top;
	for (u32 block = 0; block < before->mft_blocks; block++)
		*MEMORY_APPEND(record->mft, record->mft_blocks) =
			before->mft[block] ?
				memory_dup(before->mft[block], fabric_mft_block_size(node)) :
				NULL;
}

static void carry_over(const struct fabric_end_port *end, const struct fabric_end_port *old,
		       bool is_self)
{
	struct fabric_node *node = end->port->node;
	struct sm_port *record = sm_port(end->port);
	/* A switch that the SM itself runs on keeps its state even if it has no link. */
	bool stayed_up = fabric_end_is_active(end) || (is_self && fabric_is_switch(node));

	record->is_new = !old || was_reset(end, old) || !stayed_up;
	sm_node(node)->mft_unsure = record->is_new;
	if (record->is_new && fabric_is_switch(node))
		note_inherited_mft(node);
	if (record->is_new)
		return;
	record->reregistered = sm_port(old->port)->reregistered;
	if (end->copied) {
		record->pkeys_version = sm_port(old->port)->pkeys_version;
		record->pkeys_left_out = sm_port(old->port)->pkeys_left_out;
	}
	if (fabric_is_switch(node)) {
		carry_over_switch(node, old->port->node);
		return;
	}
	record->written = sm_port(old->port)->written;
	/* The link may have gone down and lost its QoS tables before we armed it. */
	if (!end->copied && !old->port->was_active)
		record->written.qos = 0;
}

void sm_nodes_attach(struct fabric *fabric, const struct fabric *old)
{
	fabric->free_owner_data = free_sm_node;
	fabric_for_each_node(node, fabric)
		node->owner_data =
			memory_alloc(1, sizeof(struct sm_node) +
						(node->port_count + 1) * sizeof(struct sm_port));
	fabric_for_each_end(end, fabric)
		carry_over(end, fabric_same_end(old, end), end == fabric->self);
}
