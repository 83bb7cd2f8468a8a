// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Programs the multicast forwarding tables (MFTs). A group's tree is one of the routes' spanning
 * trees, pruned to its members, so joins and leaves only add and remove branches. When the spanning
 * trees themselves change, every old branch is removed before any new one is added, so that no mix
 * of old and new tables forms a loop. For the same reason, what another SM may have left in a block
 * is cleared on every switch before we use that block.
 */
#include "userspace/sm/sweep/steps.h"

#include "core/wire/bytes.h"
#include "userspace/lib/util/memory.h"
#include "userspace/sm/sa/groups.h"

struct pruning {
	const struct sweep *sweep;
	u8 *wanted; /* the current block of each switch's MFT, `stride` bytes apart */
	size_t stride;
	struct branching {
		u32 mlid; /* the group for which the other members are valid */
		u32 children, child_channel;
		bool has_member;
	} * switches;
};

static u8 *entry_of(const struct pruning *p, u32 s, u32 mlid, u32 port)
{
	return p->wanted + s * p->stride + port / 16 * SMP_DATA_SIZE + 2 * (mlid % MFT_BLOCK);
}

/* Toggles one port in a switch's entry for a group. */
static void flip(struct pruning *p, u32 s, u32 mlid, u32 port)
{
	u8 *entry = entry_of(p, s, mlid, port);

	store_be16(entry, load_be16(entry) ^ 1 << port % 16);
}

static void flip_link(struct pruning *p, u32 mlid, u32 c)
{
	const struct graph_channel *channels = p->sweep->routes->graph.channels;

	flip(p, channels[c].from, mlid, channels[c].port);
	flip(p, channels[c].to, mlid, channels[channels[c].reverse].port);
}

/*
 * Joins switch `s` to the tree. Returns the root if this branch is the first to reach it, or else
 * GRAPH_NONE.
 */
static u32 add_branch(struct pruning *p, u32 mlid, u32 s)
{
	const struct routes *routes = p->sweep->routes;
	const u32 *tree = routes->trees[mlid % MULTICAST_TREES];
	u32 by = GRAPH_NONE;

	for (;; by = tree[s], s = routes->graph.channels[by].to) {
		struct branching *here = &p->switches[s];
		bool joined = here->mlid == mlid;

		if (!joined)
			*here = (struct branching){ .mlid = mlid };
		here->has_member |= by == GRAPH_NONE;
		if (by != GRAPH_NONE) {
			here->children++;
			here->child_channel = by;
			flip_link(p, mlid, by);
		}
		if (joined || tree[s] == GRAPH_NONE)
			return joined ? GRAPH_NONE : s;
	}
}

/* Returns the root of the tree if these members are the first to reach it, or else GRAPH_NONE. */
static u32 add_members(struct pruning *p, const struct group *group)
{
	const struct member *member;
	u32 root = GRAPH_NONE;

	for (size_t cursor = 0; (member = key_map_next(&group->members, &cursor));) {
		const struct fabric_end_port *end =
			key_map_get(&p->sweep->fabric->ends_by_guid, member->guid);
		const struct fabric_port *port = !end		   ? NULL :
						 end->port->number ? end->port->peer :
								     end->port;

		if (!port || !fabric_is_switch(port->node))
			continue;
		/* Another group with this MLID may have added the port already. */
		if (member->join_state & (SA_JOIN_FULL | SA_JOIN_NON_MEMBER) &&
		    !(load_be16(entry_of(p, port->node->index, group->mlid, port->number)) &
		      1 << port->number % 16))
			flip(p, port->node->index, group->mlid, port->number);
		root = min_u32(root, add_branch(p, group->mlid, port->node->index));
	}
	return root;
}

/* Adds one tree for the group and all that share its MLID. */
static void add_group(struct pruning *p, const struct group *group)
{
	u32 root = GRAPH_NONE;

	for (const struct group *sharing = group; sharing; sharing = sharing->next_sharing)
		root = min_u32(root, add_members(p, sharing));
	/* Remove the links above the highest switch that has a member or a fork. */
	while (root != GRAPH_NONE && !p->switches[root].has_member &&
	       p->switches[root].children == 1) {
		flip_link(p, group->mlid, p->switches[root].child_channel);
		root = p->sweep->routes->graph.channels[p->switches[root].child_channel].from;
	}
}

static void fill_multicast_block(const struct mad_request *request, u8 *data)
{
	const struct fabric_node *node = ((struct fabric_port *)request->subject)->node;

	memcpy(data,
	       sm_node(node)->mft[(u16)request->modifier] +
		       (request->modifier >> MFT_POSITION_SHIFT) * SMP_DATA_SIZE,
	       SMP_DATA_SIZE);
}

static void multicast_block_was_set(const struct mad_request *request,
				    const struct mad_reply *reply)
{
	if (sweep_failed(request, reply))
		sm_node(((struct fabric_port *)request->subject)->node)->mft_unsure = true;
}

static bool is_known_block(const struct sm_node *record, u32 block)
{
	return block < record->mft_blocks && record->mft[block];
}

static bool has_block(const struct fabric_node *node, u32 block)
{
	return block * MFT_BLOCK < mad_get(node->switch_info, SWITCH_INFO_MULTICAST_CAP);
}

static void add_empty_block(struct fabric_node *node, u32 block)
{
	struct sm_node *record = sm_node(node);

	while (record->mft_blocks <= block)
		*MEMORY_APPEND(record->mft, record->mft_blocks) = NULL;
	record->mft[block] = memory_alloc(fabric_mft_block_size(node), 1);
}

/* `at` is the offset of one position's 64 bytes in the block. */
static void send_position(struct sweep *sweep, struct fabric_node *node, u32 block, size_t at)
{
	sweep_send_set(sweep, node->ports, SMP_MFT,
		       (u32)(at / SMP_DATA_SIZE) << MFT_POSITION_SHIFT | block,
		       fill_multicast_block, multicast_block_was_set);
}

/*
 * Clears the blocks that we are about to use, and those that the other SM is known to have used.
 * Clearing whole tables would take up to 1,500 SMPs for each switch.
 */
static void clear_inherited(struct sweep *sweep, const bool *blocks)
{
	for (u32 s = 0; s < sweep->fabric->switch_count; s++) {
		struct fabric_node *node = sweep->fabric->nodes[s];
		const struct sm_node *record = sm_node(node);

		for (u32 block = 0;
		     record->mft_inherited && block < GROUP_BLOCKS && has_block(node, block);
		     block++) {
			if (is_known_block(record, block) ||
			    (!blocks[block] && block >= record->mft_inherited_blocks))
				continue;
			add_empty_block(node, block);
			for (size_t at = 0; at < fabric_mft_block_size(node); at += SMP_DATA_SIZE)
				send_position(sweep, node, block, at);
		}
	}
	sweep_wait(sweep);
}

/* A block that we have never written is empty, and is left alone until a group needs it. */
static void update_switch(struct sweep *sweep, struct fabric_node *node, u32 block, u8 *wanted,
			  bool only_remove)
{
	struct sm_node *record = sm_node(node);
	size_t size = fabric_mft_block_size(node);
	bool known = is_known_block(record, block);

	if (!has_block(node, block))
		return;
	if (!known && (only_remove || (!wanted[0] && !memcmp(wanted, wanted + 1, size - 1))))
		return;
	if (!known)
		add_empty_block(node, block);
	for (size_t i = 0; only_remove && i < size; i++)
		wanted[i] &= record->mft[block][i];
	for (size_t at = 0; at < size; at += SMP_DATA_SIZE) {
		if (known && !record->mft_rewrite &&
		    !memcmp(record->mft[block] + at, wanted + at, SMP_DATA_SIZE))
			continue;
		memcpy(record->mft[block] + at, wanted + at, SMP_DATA_SIZE);
		send_position(sweep, node, block, at);
	}
}

static void update_blocks(struct sweep *sweep, const bool *blocks, bool only_remove)
{
	const struct fabric *fabric = sweep->fabric;
	struct pruning p = { .sweep = sweep,
			     .switches = memory_alloc(fabric->switch_count, sizeof(*p.switches)) };

	for (u32 s = 0; s < fabric->switch_count; s++)
		if (fabric_mft_block_size(fabric->nodes[s]) > p.stride)
			p.stride = fabric_mft_block_size(fabric->nodes[s]);
	p.wanted = memory_alloc(fabric->switch_count, p.stride);
	for (u32 block = 0; block < GROUP_BLOCKS; block++) {
		if (!blocks[block])
			continue;
		memset(p.wanted, 0, fabric->switch_count * p.stride);
		for (u32 i = block * MFT_BLOCK; i < (block + 1) * MFT_BLOCK; i++)
			if (sweep->sm->sa->groups[i])
				add_group(&p, sweep->sm->sa->groups[i]);
		for (u32 s = 0; s < fabric->switch_count; s++)
			update_switch(sweep, fabric->nodes[s], block, p.wanted + s * p.stride,
				      only_remove);
	}
	sweep_wait(sweep);
	free(p.wanted);
	free(p.switches);
}

void multicast_program(struct sweep *sweep, bool everything)
{
	struct sa *sa = sweep->sm->sa;
	bool blocks[GROUP_BLOCKS];
	u32 rewritten_blocks = 0;

	for (u32 s = 0; s < sweep->fabric->switch_count; s++) {
		struct sm_node *record = sm_node(sweep->fabric->nodes[s]);

		record->mft_rewrite = record->mft_unsure;
		record->mft_unsure = false;
		everything |= record->mft_rewrite;
		if (record->mft_rewrite && record->mft_blocks > rewritten_blocks)
			rewritten_blocks = record->mft_blocks;
	}
	for (u32 block = 0; block < GROUP_BLOCKS; block++)
		blocks[block] = sa->changed_blocks[block] || block < rewritten_blocks ||
				(everything && block * MFT_BLOCK < sa->group_top);
	memset(sa->changed_blocks, 0, sizeof(sa->changed_blocks));
	sa->groups_changed = false;
	clear_inherited(sweep, blocks);
	if (everything)
		update_blocks(sweep, blocks, true);
	update_blocks(sweep, blocks, false);
}
