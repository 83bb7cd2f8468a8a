// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * If only some hosts are compute nodes, those are routed first, as if they were alone in the
 * fabric. The other hosts then get the capacity that is left, and move no route between two compute
 * nodes.
 */
#include "userspace/lib/routing/steps.h"

#define SECONDARY_PASSES 4

bool compute_nodes_view(const struct graph *graph, struct graph *view)
{
	u32 secondary = 0;

	array_for_each(destination, graph->destinations, graph->destination_count)
		secondary += destination->secondary;
	if (!secondary || secondary == graph->host_lid_count)
		return false;
	*view = *graph;
	view->switches =
		memory_dup(graph->switches, (graph->switch_count + 1) * sizeof(*graph->switches));
	view->destinations = memory_dup(graph->destinations,
					graph->destination_count * sizeof(*graph->destinations));
	view->host_lid_count -= secondary;
	array_for_each(d, view->destinations, view->destination_count) {
		if (!d->secondary)
			continue;
		d->host = false;
		/* The LIDs of one port are adjacent. */
		if (d == view->destinations || d[-1].at != d->at || d[-1].port != d->port) {
			view->switches[d->at].hosts--;
			view->host_count--;
		}
	}
	return true;
}

void compute_nodes_free_view(struct graph *view)
{
	free(view->switches);
	free(view->destinations);
}

void compute_nodes_route_others(struct routes *routes, const struct graph *view)
{
	const struct graph *graph = &routes->graph;
	bool *secondary = memory_alloc(graph->top_lid + 1, sizeof(*secondary));
	u32 *compute_load = memory_alloc(graph->channel_count, sizeof(*compute_load));
	u64 *movable = entry_set_new(graph);
	struct graph_walk walk;

	graph_walk_init(&walk, graph);
	memset(routes->load, 0, graph->channel_count * sizeof(*routes->load));
	array_for_each(d, graph->destinations, graph->destination_count) {
		secondary[d->lid] = d->secondary;
		if (!d->host)
			continue;
		if (!d->secondary) {
			graph_walk_follow(&walk, graph, routes_row(routes, d->lid), d);
			graph_walk_add_load(&walk, graph, routes->load);
			graph_walk_add_load(&walk, view, compute_load);
		}
		for (u32 s = 0; s < graph->switch_count; s++)
			if (d->secondary || !walk.flow[s])
				entry_set_add(movable, graph, d->lid, s);
	}
	balance_hosts(routes, secondary, UINT32_MAX);
	if (routes->engine != ENGINE_MINHOP)
		relieve_channels(routes, &(struct relief){ .goal = loads_goal(routes),
							   .passes = SECONDARY_PASSES,
							   .movable = movable });
	graph_walk_free(&walk);
	free(movable);
	free(compute_load);
	free(secondary);
}
