// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Programs the switches' linear forwarding tables (LFTs) and their SwitchInfo. */
#include "userspace/sm/sweep/steps.h"

#include "userspace/lib/util/memory.h"

static void fill_block(const struct mad_request *request, u8 *data)
{
	const struct sweep *sweep = request->context;
	const struct fabric_port *port = request->subject;

	routes_lft_block(sweep->routes, port->node->index, request->modifier, data);
}

static void block_was_set(const struct mad_request *request, const struct mad_reply *reply)
{
	const struct fabric_port *port = request->subject;
	u8 wanted[LFT_BLOCK];

	if (sweep_failed(request, reply)) {
		sm_node(port->node)->lft_known = false;
		return;
	}
	/* A switch may show any port for a LID that has no route. */
	fill_block(request, wanted);
	for (u32 i = 0; i < LFT_BLOCK; i++) {
		if (wanted[i] != LFT_NO_PORT && wanted[i] != reply->data[i]) {
			sweep_not_kept(request);
			sm_node(port->node)->lft_known = false;
			return;
		}
	}
}

static bool block_differs(const struct sweep *sweep, const struct fabric_node *node, u32 old_index,
			  u32 block)
{
	const struct routes *old = sweep->sm->routes;
	u8 held[LFT_BLOCK], wanted[LFT_BLOCK];

	if (old_index == GRAPH_NONE || block > old->graph.top_lid / LFT_BLOCK)
		return true;
	if (old == sweep->routes)
		return false;
	routes_lft_block(old, old_index, block, held);
	routes_lft_block(sweep->routes, node->index, block, wanted);
	return memcmp(held, wanted, LFT_BLOCK) != 0;
}

void unicast_program(struct sweep *sweep)
{
	const struct fabric *fabric = sweep->fabric;
	u32 *old_index = memory_alloc(fabric->switch_count, sizeof(*old_index));

	for (u32 s = 0; s < fabric->switch_count; s++) {
		struct fabric_node *node = fabric->nodes[s];

		old_index[s] = sm_node(node)->lft_known ?
				       graph_find(&sweep->sm->routes->graph, node->guid) :
				       GRAPH_NONE;
		sm_node(node)->lft_known = true;
	}
	/* The outer loop is over blocks, so that all switches have requests queued at once. */
	for (u32 block = 0; block <= sweep->routes->graph.top_lid / LFT_BLOCK; block++) {
		for (u32 s = 0; s < fabric->switch_count; s++) {
			if (!block_differs(sweep, fabric->nodes[s], old_index[s], block))
				continue;
			sweep->lft_blocks++;
			sweep_send_set(sweep, fabric->nodes[s]->ports, SMP_LFT, block, fill_block,
				       block_was_set);
		}
	}
	free(old_index);
}

static void wanted_switch_info(const struct sweep *sweep, const struct fabric_node *node, u8 *info)
{
	u32 unicast = mad_get(node->switch_info, SWITCH_INFO_LINEAR_CAP);
	u32 multicast = mad_get(node->switch_info, SWITCH_INFO_MULTICAST_CAP);

	memcpy(info, node->switch_info, SWITCH_INFO_SIZE);
	/* Round up to the end of the block, so that most new hosts do not change it. */
	if (unicast)
		mad_put(info, SWITCH_INFO_LINEAR_TOP,
			min_u32(sweep->routes->graph.top_lid | (LFT_BLOCK - 1), unicast - 1));
	mad_put(info, SWITCH_INFO_LIFE_TIME, sweep->config->packet_life_time);
	/* OpenSM leaves this at its last group, which would block any group that we add. */
	if (multicast && fabric_port_has(node->ports, SMP_HAS_MULTICAST_TOP) &&
	    !sm_node(node)->refuses_multicast_top)
		mad_put(info, SWITCH_INFO_MULTICAST_TOP,
			min_u32(LID_FIRST_MULTICAST + multicast, LID_PERMISSIVE) - 1);
}

static void fill_info(const struct mad_request *request, u8 *data)
{
	const struct fabric_port *port = request->subject;

	wanted_switch_info(request->context, port->node, data);
	mad_put(data, SWITCH_INFO_STATE_CHANGE, 0); /* writing 0 leaves the bit as it is */
}

static void info_was_set(const struct mad_request *request, const struct mad_reply *reply)
{
	const struct sweep *sweep = request->context;
	const struct fabric_port *port = request->subject;
	struct sm_node *record = sm_node(port->node);

	/*
	 * Some switches advertise MulticastFDBTop and refuse any Set of it (OpenSM 8a9021d1). They
	 * show 0, which blocks no group.
	 */
	if (reply->status > 0 && !record->refuses_multicast_top &&
	    !mad_get(port->node->switch_info, SWITCH_INFO_MULTICAST_TOP)) {
		record->refuses_multicast_top = true;
		mad_submit(&sweep->sm->smps, request);
		return;
	}
	if (sweep_failed(request, reply))
		return;
	memcpy(port->node->switch_info, reply->data, SWITCH_INFO_SIZE);
	if (mad_get(reply->data, SWITCH_INFO_LINEAR_CAP) &&
	    mad_get(reply->data, SWITCH_INFO_LINEAR_TOP) < sweep->routes->graph.top_lid)
		sweep_not_kept(request);
}

void switches_program(struct sweep *sweep)
{
	for (u32 s = 0; s < sweep->fabric->switch_count; s++) {
		struct fabric_node *node = sweep->fabric->nodes[s];
		u8 info[SWITCH_INFO_SIZE];

		wanted_switch_info(sweep, node, info);
		if (memcmp(info, node->switch_info, sizeof(info)) != 0)
			sweep_send_set(sweep, node->ports, SMP_SWITCH_INFO, 0, fill_info,
				       info_was_set);
	}
}
