// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/routing/routes.h"

#include "userspace/lib/util/memory.h"
#include "userspace/lib/routing/steps.h"

/* Effort is counted in channels examined and never in time, so that results are repeatable. */
#define TRIAL_EFFORT 150000000ull
#define MAX_TRIALS 12
#define TRIAL_PASSES 2

const char *const engine_names[ENGINES] = { "auto", "minhop", "updn", "ftree" };

static void clear_tables(struct routes *routes)
{
	memset(routes->ports, LFT_NO_PORT,
	       (size_t)(routes->graph.top_lid + 1) * routes->graph.switch_count);
	memset(routes->load, 0, routes->graph.channel_count * sizeof(*routes->load));
}

/* Routes quickly with the present ranks, and returns the highest load. */
static double trial_routing(struct routes *routes)
{
	clear_tables(routes);
	return balance_hosts(routes, NULL, TRIAL_PASSES);
}

/*
 * If the ranks by traffic forbid some useful turn, as on a torus, this also ranks from a few roots.
 * It makes a trial routing with each, and keeps the ranks that give the lowest load.
 */
static void choose_order(struct routes *routes)
{
	const struct graph *graph = &routes->graph;
	u64 trials = min_u64(MAX_TRIALS,
			     TRIAL_EFFORT / (balance_pass_effort(graph) * (TRIAL_PASSES + 1)));
	size_t size = graph->switch_count * sizeof(*routes->rank);
	double best_load;
	u32 *best;

	if (order_by_traffic(graph, routes->rank) || !trials)
		return;
	best = memory_dup(routes->rank, size);
	best_load = trial_routing(routes);
	for (u32 i = 0; i < trials && i < graph->switch_count; i++) {
		double load;

		order_from_switch(graph,
				  i * graph->switch_count / min_u64(trials, graph->switch_count),
				  routes->rank);
		load = trial_routing(routes);
		if (load < best_load) {
			best_load = load;
			memcpy(best, routes->rank, size);
		}
	}
	free(routes->rank);
	routes->rank = best;
}

void routes_check(struct routes *routes)
{
	struct route_tables tables = { &routes->graph, routes->ports, routes->trees,
				       MULTICAST_TREES };

	routes->quality = route_check(&tables, routes->load);
}

static bool finish_and_verify(struct routes *routes)
{
	trees_grow(routes);
	routes_check(routes);
	return routes_verified(routes);
}

static bool run_engine(struct routes *routes, u8 engine, const struct routing_options *options)
{
	routes->engine = engine;
	routes->planned_hosts = routes->graph.host_count;
	if ((engine != ENGINE_UPDN && engine != ENGINE_FTREE) ||
	    !order_from_roots(&routes->graph, options->roots, options->root_count, routes->rank))
		choose_order(routes);
	clear_tables(routes);
	balance_hosts(routes, NULL, UINT32_MAX);
	balance_switches(routes, NULL);
	return finish_and_verify(routes);
}

struct routes *routes_compute(struct graph *graph, const struct routing_options *options,
			      const struct routes *previous)
{
	struct routes *routes = memory_alloc(1, sizeof(*routes));

	routes->graph = *graph;
	routes->rank = memory_alloc(graph->switch_count, sizeof(*routes->rank));
	routes->ports = memory_alloc(graph->top_lid + 1, graph->switch_count);
	routes->load = memory_alloc(graph->channel_count, sizeof(*routes->load));
	for (u32 i = 0; i < MULTICAST_TREES; i++)
		routes->trees[i] = memory_alloc(graph->switch_count, sizeof(u32));
	*graph = (struct graph){ 0 };
	if (!routes->graph.switch_count) {
		routes_check(routes);
		return routes;
	}
	if (previous && repair_suffices(&routes->graph, previous)) {
		clear_tables(routes);
		repair_routes(routes, previous);
		routes->repaired = finish_and_verify(routes);
		if (routes->repaired)
			return routes;
	}
	for (u32 i = 0; i < MAX_ENGINES && options->engines[i] != ENGINE_AUTO; i++) {
		if (run_engine(routes, options->engines[i], options))
			return routes;
		routes->refused_engines |= 1 << options->engines[i];
	}
	run_engine(routes, ENGINE_AUTO, options);
	return routes;
}

void routes_free(struct routes *routes)
{
	if (!routes)
		return;
	graph_free(&routes->graph);
	free(routes->rank);
	free(routes->ports);
	free(routes->load);
	for (u32 i = 0; i < MULTICAST_TREES; i++)
		free(routes->trees[i]);
	free(routes);
}

void routes_lft_block(const struct routes *routes, u32 s, u32 block, u8 ports[LFT_BLOCK])
{
	for (u32 i = 0, lid = block * LFT_BLOCK; i < LFT_BLOCK; i++, lid++)
		ports[i] = lid <= routes->graph.top_lid ? routes_row(routes, lid)[s] : LFT_NO_PORT;
}

u64 routes_moved(const struct routes *before, const struct routes *after)
{
	const struct graph *graph = &after->graph;
	u32 *old_index = repair_match_switches(graph, &before->graph);
	bool *moved = memory_alloc(graph->switch_count, sizeof(*moved));
	struct graph_walk walk;
	u64 count = 0;

	graph_walk_init(&walk, graph);
	for (u32 d = 0; d < graph->destination_count; d++) {
		const struct graph_destination *destination = &graph->destinations[d];
		const u8 *row = routes_row(after, destination->lid);

		if (!destination->host || destination->lid > before->graph.top_lid)
			continue;
		graph_walk_follow(&walk, graph, row, destination);
		for (u32 i = 0; i < walk.count; i++) {
			u32 s = walk.order[i];

			moved[s] =
				i && (moved[graph->channels[walk.channel[s]].to] ||
				      old_index[s] == GRAPH_NONE ||
				      routes_row(before, destination->lid)[old_index[s]] != row[s]);
			count += moved[s] ? graph->switches[s].hosts : 0;
		}
	}
	graph_walk_free(&walk);
	free(moved);
	free(old_index);
	return count;
}
