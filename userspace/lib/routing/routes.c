// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/routing/routes.h"

#include "userspace/lib/util/memory.h"
#include "userspace/lib/routing/steps.h"

/* Effort is counted in channels examined and never in time, so that results are repeatable. */
#define TRIAL_EFFORT 150000000ull
#define MAX_TRIALS 12
#define TRIAL_PASSES 2

/* A few hosts on the upper levels of a tree make some turns useful that the ranks must forbid. */
#define TREE_FORBIDDEN_SHARE 0.02

/* These are multiples of the highest load that new routes would give. */
#define REPAIR_LIMIT 1.2
#define REPAIR_GOAL 1.1
#define REPAIR_PASSES 20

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
	balance_hosts(routes, NULL, TRIAL_PASSES);
	return loads_highest(routes);
}

/*
 * For when the ranks by traffic forbid some useful turn, as on a torus. This ranks from a few
 * roots. It makes a trial routing with each, and keeps the ranks that give the lowest load.
 */
static void try_other_orders(struct routes *routes)
{
	const struct graph *graph = &routes->graph;
	u64 trials = min_u64(MAX_TRIALS,
			     TRIAL_EFFORT / (balance_pass_effort(graph) * (TRIAL_PASSES + 1)));
	size_t size = graph->switch_count * sizeof(*routes->rank);
	double best_load;
	u32 *best;

	if (!trials)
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

static void rank_and_balance(struct routes *routes)
{
	double forbidden = order_by_traffic(&routes->graph, routes->rank);
	bool from_roots = (routes->engine == ENGINE_UPDN || routes->engine == ENGINE_FTREE) &&
			  order_from_roots(&routes->graph, routes->rank);

	routes->is_tree = forbidden < TREE_FORBIDDEN_SHARE;
	if (!from_roots && forbidden > 0)
		try_other_orders(routes);
	clear_tables(routes);
	balance_hosts(routes, NULL, UINT32_MAX);
}

static bool run_engine(struct routes *routes, u8 engine)
{
	struct graph whole = routes->graph, view;
	bool verified;

	routes->engine = engine;
	routes->planned_hosts = whole.host_count;
	if (compute_nodes_view(&whole, &view)) {
		routes->graph = view;
		rank_and_balance(routes);
		routes->graph = whole;
		compute_nodes_route_others(routes, &view);
		compute_nodes_free_view(&view);
	} else {
		rank_and_balance(routes);
	}
	balance_switches(routes);
	routes->planned_load = loads_highest(routes);
	verified = finish_and_verify(routes);
	routes->fair_load = routes->quality.max_load;
	return verified;
}

/* The result shares the memory of `graph`. */
static struct routes *allocate_routes(const struct graph *graph)
{
	struct routes *routes = memory_alloc(1, sizeof(*routes));

	routes->graph = *graph;
	routes->rank = memory_alloc(graph->switch_count, sizeof(*routes->rank));
	routes->ports = memory_alloc(graph->top_lid + 1, graph->switch_count);
	routes->load = memory_alloc(graph->channel_count, sizeof(*routes->load));
	for (u32 i = 0; i < MULTICAST_TREES; i++)
		routes->trees[i] = memory_alloc(graph->switch_count, sizeof(u32));
	return routes;
}

static void free_but_graph(struct routes *routes)
{
	routes->graph = (struct graph){ 0 };
	routes_free(routes);
}

static struct routes *route_afresh(const struct graph *graph, const struct routing_options *options)
{
	struct routes *routes = allocate_routes(graph);

	if (!graph->switch_count) {
		routes_check(routes);
		return routes;
	}
	for (u32 i = 0; i < MAX_ENGINES && options->engines[i] != ENGINE_AUTO; i++) {
		if (run_engine(routes, options->engines[i]))
			return routes;
		routes->refused_engines |= 1 << options->engines[i];
	}
	run_engine(routes, ENGINE_AUTO);
	return routes;
}

/*
 * Whether new routes must be computed to tell if a repair is good enough. They need not be if it is
 * near the bound, or if the same hosts have lost links and the load has hardly risen.
 */
static bool repair_is_in_doubt(const struct routes *routes, const struct routes *previous)
{
	const struct graph *graph = &routes->graph;
	double highest = loads_highest(routes);

	return routes->is_tree && graph->channel_count < previous->graph.channel_count &&
	       highest > REPAIR_LIMIT * loads_bound(graph) &&
	       (highest > REPAIR_GOAL * routes->planned_load ||
		graph->host_count < previous->graph.host_count);
}

/* Moves routes that still work, if needed. Returns whether the load is then within the limit. */
static bool come_near(struct routes *routes, const struct routes *fresh)
{
	double limit = REPAIR_LIMIT * fresh->planned_load;

	routes->planned_load = fresh->planned_load;
	if (loads_highest(routes) > limit && routes->engine != ENGINE_MINHOP)
		relieve_channels(routes,
				 &(struct relief){ .goal = REPAIR_GOAL * fresh->planned_load,
						   .passes = REPAIR_PASSES });
	return loads_highest(routes) <= limit;
}

static struct routes *repair_or_replace(const struct graph *graph,
					const struct routing_options *options,
					const struct routes *previous)
{
	struct routes *routes = allocate_routes(graph), *fresh = NULL;
	bool good;

	clear_tables(routes);
	good = repair_routes(routes, previous);
	if (good && repair_is_in_doubt(routes, previous)) {
		fresh = route_afresh(graph, options);
		good = !routes_verified(fresh) || come_near(routes, fresh);
	}
	routes->repaired = good && finish_and_verify(routes);
	if (!routes->repaired) {
		free_but_graph(routes);
		return fresh ? fresh : route_afresh(graph, options);
	}
	if (fresh)
		free_but_graph(fresh);
	return routes;
}

struct routes *routes_compute(struct graph *graph, const struct routing_options *options,
			      const struct routes *previous)
{
	struct routes *routes =
		graph->switch_count && previous && repair_suffices(graph, previous) ?
			repair_or_replace(graph, options, previous) :
			route_afresh(graph, options);

	*graph = (struct graph){ 0 };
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
