/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The steps of routing, which routes.c calls. routes.h describes how they fit together. */
#ifndef TUSSAH_LIB_ROUTING_STEPS_H
#define TUSSAH_LIB_ROUTING_STEPS_H

#include "userspace/lib/routing/choices.h"
#include "userspace/lib/util/memory.h"

/* order.c: ways to rank the switches. Each fills in `rank`, by switch. */

/* Returns the share of turns on shortest paths between hosts that it forbids: 0 on a fat tree. */
double order_by_traffic(const struct graph *graph, u32 *rank);

/* Ranks by distance from one root, as classic up/down routing does. */
void order_from_switch(const struct graph *graph, u32 root, u32 *rank);

/* Ranks by distance from the graph's roots. Returns false if it has none. */
bool order_from_roots(const struct graph *graph, u32 *rank);

/* Makes the ranks valid again after a failure, keeping as many present routes legal as it can. */
void order_repair(struct routes *routes);

/* loads.c: measures loads, each weighted by the slowness of its channel. */

/* Returns how many times slower each channel is than the usual one. The caller frees it. */
float *loads_slowness(const struct graph *graph);

double loads_highest(const struct routes *routes);

/* Like graph_load_bound(), but for weighted loads. */
double loads_bound(const struct graph *graph);

/* Load moves in steps of one leaf's hosts, so this is one such step above the bound. */
double loads_lowest_goal(const struct graph *graph);

/*
 * Returns a load that is worth aiming for: just above the bound, or higher if over a sixteenth of
 * the channels exceed that, since the bound is then likely to be out of reach.
 */
double loads_goal(const struct routes *routes);

/* Raises `value` to the power of 2, 4, 8 and so on. */
static inline double loads_power(double value, u32 squarings)
{
	while (squarings--)
		value *= value;
	return value;
}

/* balance.c: fills in the tables with legal paths, and keeps the highest load low. */

/* Routes the host LIDs that are `wanted` (by LID; NULL means all), adding to the present load. */
void balance_hosts(struct routes *routes, const bool *wanted, u32 max_passes);

/* Routes those LIDs of switches and aggregation nodes that have no routes yet. They add no load. */
void balance_switches(struct routes *routes);

/* Does that for one switch, towards which `choices` has just searched. */
void balance_own_lids(struct routes *routes, const struct choices *choices, u32 target);

/* Estimates how many channels one pass over all host LIDs examines. */
u64 balance_pass_effort(const struct graph *graph);

/* No further pass of relieve.c starts once it has examined this many channels. */
u64 balance_effort_limit(const struct graph *graph);

/* cheapest.c: does the work of balance_hosts() on a large fabric that is not a tree. */
void cheapest_route_hosts(struct routes *routes, const bool *wanted);

/* relieve.c: changes valid tables as little as it can to bring every load down to a goal. */

struct relief {
	double goal; /* a load, weighted by the slowness of its channel */
	u32 passes;
	u64 max_effort;	    /* if not 0, the most channels to examine, even within a pass */
	const bool *wanted; /* by LID: those whose routes may move; NULL means all */
	const u64 *movable; /* the set of entries whose routes may move; NULL means all */
};

/*
 * `routes->load` must match the tables, and still does afterwards. Returns how many channels it
 * examined.
 */
u64 relieve_channels(struct routes *routes, const struct relief *relief);

/* A set of table entries has one bit for each. The caller frees it. */
static inline u64 *entry_set_new(const struct graph *graph)
{
	return memory_alloc((size_t)(graph->top_lid + 1) * graph->switch_count / 64 + 1,
			    sizeof(u64));
}

static inline void entry_set_add(u64 *set, const struct graph *graph, u32 lid, u32 s)
{
	size_t bit = (size_t)lid * graph->switch_count + s;

	set[bit / 64] |= 1ull << bit % 64;
}

static inline bool entry_set_has(const u64 *set, const struct graph *graph, u32 lid, u32 s)
{
	size_t bit = (size_t)lid * graph->switch_count + s;

	return set[bit / 64] >> bit % 64 & 1;
}

/* compute_nodes.c: balances the compute nodes first, and then the secondary hosts. */

/*
 * Makes a copy of `graph` in which only the compute nodes are hosts. Returns false, and makes none,
 * if all hosts are of one kind. The copy shares its channels with `graph`.
 */
bool compute_nodes_view(const struct graph *graph, struct graph *view);
void compute_nodes_free_view(struct graph *view);

/* Routes the secondary hosts, after balance_hosts() has run on the view. */
void compute_nodes_route_others(struct routes *routes, const struct graph *view);

/* trees.c: builds the spanning trees that multicast groups share. */
void trees_grow(struct routes *routes);

/* repair.c: routes a changed fabric by keeping every route that still works. */

/*
 * Returns false if the fabric has gained links or many hosts, which only new routes would use well.
 */
bool repair_suffices(const struct graph *graph, const struct routes *previous);

/*
 * Fills in the ranks, the tables and the load of `routes`, whose tables must have been cleared.
 * Returns false if some switch is left without a route.
 */
bool repair_routes(struct routes *routes, const struct routes *previous);

/* Returns, for each switch of `graph`, its index in `old` or GRAPH_NONE. The caller frees it. */
u32 *repair_match_switches(const struct graph *graph, const struct graph *old);

#endif
