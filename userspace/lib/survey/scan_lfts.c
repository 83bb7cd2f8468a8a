// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Reads the switches' unicast tables, and whether they route adaptively. */
#include "userspace/lib/survey/scan.h"

#include "userspace/lib/fabric/adaptive_routing.h"
#include "userspace/lib/util/memory.h"

static void read_block_from(struct survey_scan *scan, struct fabric_node *node, u32 block);

/* A switch forwards no LID above its LinearFDBTop, whatever its table holds. */
static u32 top_forwarded(const struct fabric *fabric, const struct fabric_node *node)
{
	return min_u32(fabric->top_lid, mad_get(node->switch_info, SWITCH_INFO_LINEAR_TOP));
}

static bool block_is_used(const struct fabric *fabric, u32 block)
{
	for (u32 i = 0; i < LFT_BLOCK; i++)
		if (fabric_end_by_lid(fabric, block * LFT_BLOCK + i))
			return true;
	return false;
}

static void block_was_read(const struct mad_request *request, const struct mad_reply *reply)
{
	struct survey_scan *scan = request->context;
	const struct fabric *fabric = scan->survey->fabric;
	struct fabric_node *node = request->subject;
	u32 first = request->modifier * LFT_BLOCK;
	u32 count = min_u32(LFT_BLOCK, top_forwarded(fabric, node) + 1 - first);
	u8 *entry = scan->survey->lfts + (size_t)first * fabric->switch_count + node->index;

	if (!reply->data) {
		survey_add_node(scan->survey, node->guid)->lft_unread = true;
		return;
	}
	for (u32 i = 0; i < count; i++)
		entry[(size_t)i * fabric->switch_count] = reply->data[i];
	read_block_from(scan, node, request->modifier + scan->smps.limits.target_window);
}

/*
 * Each switch has as many chains of requests as it may have SMPs in flight. Queueing every block at
 * once would take more memory than the tables do.
 */
static void read_block_from(struct survey_scan *scan, struct fabric_node *node, u32 block)
{
	const struct fabric *fabric = scan->survey->fabric;
	u32 top = top_forwarded(fabric, node);

	while (block * LFT_BLOCK <= top && !block_is_used(fabric, block))
		block += scan->smps.limits.target_window;
	if (top && block * LFT_BLOCK <= top)
		scan_get(scan, (struct mad_request){ .target = &node->ports[0].end->target,
						     .done = block_was_read,
						     .subject = node,
						     .attribute = SMP_LFT,
						     .modifier = block,
						     .extra_retries = true });
}

static void read_adaptive_routing(struct survey_scan *scan)
{
	const struct fabric *fabric = scan->survey->fabric;
	enum adaptive_routing *states = memory_alloc(fabric->switch_count, sizeof(*states));

	for (u32 s = 0; s < fabric->switch_count; s++)
		adaptive_routing_read(&scan->smps, fabric->nodes[s], &states[s], &scan->pending);
	scan_wait(scan, &scan->pending);
	for (u32 s = 0; s < fabric->switch_count; s++)
		if (states[s] != ADAPTIVE_ROUTING_UNKNOWN)
			survey_add_node(scan->survey, fabric->nodes[s]->guid)->adaptive_routing =
				states[s] == ADAPTIVE_ROUTING_ON ? SURVEY_YES : SURVEY_NO;
	free(states);
}

void scan_lfts(struct survey_scan *scan)
{
	struct survey *survey = scan->survey;
	const struct fabric *fabric = survey->fabric;
	size_t size = (fabric->top_lid + 1) * (size_t)fabric->switch_count;

	if (!fabric->top_lid || !fabric->switch_count)
		return;
	survey->lfts = memset(memory_alloc(size, 1), LFT_NO_PORT, size);
	for (u32 s = 0; s < fabric->switch_count; s++)
		for (u32 chain = 0; chain < scan->smps.limits.target_window; chain++)
			read_block_from(scan, fabric->nodes[s], chain);
	scan_wait(scan, &scan->pending);
	read_adaptive_routing(scan);
}

static bool may_arrive(const struct survey *survey, const struct fabric_end_port *from,
		       const struct fabric_end_port *to)
{
	const struct fabric_port *at = from->port->number ? from->port->peer : from->port;

	for (u32 hops = 0; at && fabric_is_switch(at->node) && hops <= SMP_MAX_HOPS; hops++) {
		const struct fabric_node *node = at->node;
		const struct survey_node *more = key_map_get(&survey->nodes, node->guid);
		u8 out = survey->lfts[(size_t)to->lid * survey->fabric->switch_count + node->index];

		if (more && (more->lft_unread || more->adaptive_routing == SURVEY_YES))
			return true;
		if (out > node->port_count)
			return false;
		if (!out)
			return node == to->port->node;
		if (fabric_port_state(&node->ports[out]) != SMP_PORT_ACTIVE)
			return false;
		if (node->ports[out].peer_error)
			return true;
		at = node->ports[out].peer;
	}
	return at && at->number && at == to->port;
}

bool scan_has_route(const struct fabric_end_port *end, const void *survey)
{
	const struct survey *taken = survey;
	const struct fabric_end_port *self = taken->fabric->self;

	return !taken->lfts || end == self ||
	       (may_arrive(taken, self, end) && may_arrive(taken, end, self));
}
