// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/sm/offline.h"

#include "userspace/lib/fabric/convert.h"
#include "userspace/lib/util/clock.h"
#include "userspace/lib/util/memory.h"
#include "userspace/sm/config/routing_files.h"
#include "userspace/sm/lids.h"

/*
 * Labels each switch with its connected component, from 1. Returns the component that has the most
 * hosts, or 0 if there is no switch. With `before`, only components of that fabric count.
 */
static u32 find_main_component(const struct topology *topology, const struct offline *before,
			       u32 *component)
{
	const struct topology_node **queue = memory_alloc_pointers(topology->count);
	u32 best = 0;
	u64 best_size = 0;

	for (u32 first = 0; first < topology->count; first++) {
		const struct topology_node *start = topology->nodes[first];
		u64 size = 1;

		if (start->type != SMP_SWITCH || component[first] ||
		    (before && !key_map_get(&before->fabric->nodes_by_guid, start->guid)))
			continue;
		queue[0] = start;
		component[first] = first + 1;
		for (u32 i = 0, count = 1; i < count; i++) {
			for (u32 number = 1; number <= queue[i]->port_count; number++) {
				const struct topology_node *peer = queue[i]->ports[number].peer;

				if (peer && peer->type != SMP_SWITCH) {
					size += topology_node_is_host(peer) ? TOPOLOGY_MAX_NODES :
									      0;
				} else if (peer && !component[peer->index]) {
					component[peer->index] = first + 1;
					queue[count++] = peer;
					size++;
				}
			}
		}
		if (size > best_size) {
			best_size = size;
			best = first + 1;
		}
	}
	free(queue);
	return best;
}

/* Returns the LMC of the port at the far end. */
static u32 add_cable(struct fabric *fabric, const struct topology_node *node, u32 number)
{
	const struct topology_port *source = &node->ports[number];

	fabric_add_topology_cable(fabric, node, number);
	return source->peer->ports[source->peer_port].lmc;
}

/* A subnet without a switch is one cable. This takes the first, or the one that `before` has. */
static u32 add_lone_cable(struct fabric *fabric, const struct topology *topology,
			  const struct offline *before)
{
	for (u32 i = 0; i < topology->count; i++) {
		const struct topology_node *node = topology->nodes[i];
		const struct fabric_node *known =
			before ? key_map_get(&before->fabric->nodes_by_guid, node->guid) : NULL;

		for (u32 number = 1; number <= node->port_count; number++)
			if (node->ports[number].peer &&
			    (!before || (known && known->ports[number].end)))
				return add_cable(fabric, node, number);
	}
	return 0;
}

/* Returns the highest LMC in the file. */
static u32 build_fabric(struct offline *offline, const struct topology *topology,
			const struct offline *before)
{
	u32 *component = memory_alloc(topology->count, sizeof(*component));
	u32 main_component = find_main_component(topology, before, component), lmc = 0;

	offline->fabric = fabric_new();
	if (!main_component)
		lmc = add_lone_cable(offline->fabric, topology, before);
	for (u32 i = 0; i < topology->count && main_component; i++) {
		const struct topology_node *node = topology->nodes[i];

		if (component[i] != main_component)
			continue;
		fabric_add_topology_port(offline->fabric, node, 0);
		for (u32 number = 1; number <= node->port_count; number++) {
			u32 far_lmc = node->ports[number].peer ?
					      add_cable(offline->fabric, node, number) :
					      0;

			if (far_lmc > lmc)
				lmc = far_lmc;
		}
	}
	fabric_finish(offline->fabric);
	offline->nodes_left_out = topology->count - offline->fabric->node_count;
	free(component);
	return lmc;
}

static void list_busiest(struct offline *offline)
{
	const struct graph *graph = &offline->routes->graph;
	u32 *load = memory_dup(offline->routes->load, graph->channel_count * sizeof(*load));

	while (offline->busiest_count < OFFLINE_BUSIEST && graph->channel_count) {
		const struct fabric_node *node;
		u32 top = 0;

		for (u32 c = 1; c < graph->channel_count; c++)
			top = load[c] > load[top] ? c : top;
		if (!load[top])
			break;
		node = offline->fabric->nodes[graph->channels[top].from];
		offline->busiest[offline->busiest_count++] =
			(struct offline_link){ &node->ports[graph->channels[top].port], load[top] };
		load[top] = 0;
	}
	free(load);
}

static u64 changed_blocks(const struct routes *before, const struct routes *after)
{
	u64 count = 0;

	for (u32 block = 0; block <= after->graph.top_lid / LFT_BLOCK; block++) {
		for (u32 s = 0; s < after->graph.switch_count; s++) {
			u8 old[LFT_BLOCK], new[LFT_BLOCK];

			routes_lft_block(before,
					 graph_find(&before->graph, after->graph.switches[s].guid),
					 block, old);
			routes_lft_block(after, s, block, new);
			count += memcmp(old, new, LFT_BLOCK) != 0;
		}
	}
	return count;
}

static void compare_with(struct offline *after, const struct offline *before)
{
	after->routes_moved = routes_moved(before->routes, after->routes);
	after->changed_blocks = changed_blocks(before->routes, after->routes);
	fabric_for_each_end(end, before->fabric)
		if (fabric_end_is_host(end) &&
		    !key_map_get(&after->fabric->ends_by_guid, end->guid))
			*MEMORY_APPEND(after->cut_off, after->cut_off_count) = end->port;
}

int offline_route(struct offline *offline, const struct topology *topology, int lmc,
		  const struct routing_options *options, const struct offline *before)
{
	struct lid_cache cache = { 0 };
	struct graph graph;
	u32 file_lmc, without_lid = 0;
	u64 started_ms;

	*offline = (struct offline){ 0 };
	file_lmc = build_fabric(offline, topology, before);
	if (before) {
		fabric_for_each_end(end, offline->fabric) {
			end->lid = fabric_same_port(before->fabric, end->port)->end->lid;
			end->lmc = fabric_same_port(before->fabric, end->port)->end->lmc;
		}
	} else {
		without_lid = lids_assign(&cache, offline->fabric,
					  lmc == OFFLINE_FILE_LMC ? file_lmc : (u32)lmc, false);
		lid_cache_free(&cache);
	}
	if (without_lid)
		return -ENOSPC;
	started_ms = clock_ms();
	routing_files_graph(&options->sets, offline->fabric, &graph, 0);
	offline->routes = routes_compute(&graph, options, before ? before->routes : NULL);
	offline->routing_ms = clock_ms() - started_ms;
	list_busiest(offline);
	if (before)
		compare_with(offline, before);
	return 0;
}

void offline_free(struct offline *offline)
{
	fabric_release(offline->fabric);
	routes_free(offline->routes);
	free(offline->cut_off);
}
