/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Routing is a pure function from a graph to forwarding tables. A "route" is the path from one host
 * port to one host LID, and a channel's "load" is the number of routes that use it.
 *
 * It is up/down routing. Every switch gets a distinct rank, and a channel goes up if it leads to a
 * higher rank. A path may go up and then down, but never up again. A "turn" is a pair of
 * consecutive channels, so the forbidden turns are those from down to up. Such paths cannot form a
 * credit loop, on any topology and with one VL.
 *
 * 1. order.c ranks the switches, so that the forbidden turns are those that matter least.
 * 2. balance.c fills in the tables, from the legal next hops that choices.c lists.
 * 3. trees.c builds multicast trees that obey the same ranks.
 * 4. lib/fabric/route_check.c verifies the result from the tables alone.
 *
 * After a failure, repair.c replaces the first two steps, and changes only the broken routes.
 * On a tree, other routes move too if the busiest link would otherwise be over 20% busier than
 * with new routes.
 */
#ifndef TUSSAH_LIB_ROUTING_ROUTES_H
#define TUSSAH_LIB_ROUTING_ROUTES_H

#include "userspace/lib/fabric/route_check.h"
#include "userspace/lib/routing/port_sets.h"

#define MULTICAST_TREES 8
#define MAX_ENGINES 4

enum engine {
	ENGINE_AUTO,
	ENGINE_MINHOP,
	ENGINE_UPDN,
	ENGINE_FTREE,
	ENGINES
};

extern const char *const engine_names[ENGINES];

struct routing_options {
	u8 engines[MAX_ENGINES]; /* tried in order; ENGINE_AUTO ends the list */
	struct port_sets sets;	 /* the caller applies these to the graph, with port_sets_mark() */
};

struct routes {
	struct graph graph;
	u32 *rank;		     /* by switch; each but the highest has a higher neighbour */
	u8 *ports;		     /* see routes_row() */
	u32 *trees[MULTICAST_TREES]; /* by switch: the channel towards the root, or GRAPH_NONE */
	u32 *load;		     /* by channel */
	struct route_quality quality;
	u32 planned_hosts;   /* the number of hosts when the ranks were chosen */
	double planned_load; /* the highest load of the last new routes that were computed */
	u32 fair_load;	     /* a `max_load` that was found balanced; repairs inherit it */
	bool is_tree;	     /* the ranks forbid hardly any turn that hosts need */
	u8 engine;
	u8 refused_engines; /* a bit for each engine whose routes failed the check */
	bool repaired;	    /* these were made by repairing earlier routes */
};

/*
 * Takes ownership of `graph`. If `previous` is not NULL, its routes that still work are kept,
 * unless the fabric has grown. Use the result only if routes_verified() is true.
 */
struct routes *routes_compute(struct graph *graph, const struct routing_options *options,
			      const struct routes *previous);
void routes_free(struct routes *routes);

/* Fills in `quality` and `load` from the tables and trees. */
void routes_check(struct routes *routes);

/* Counts the routes that exist in both, and take another path in `after`. */
u64 routes_moved(const struct routes *before, const struct routes *after);

void routes_lft_block(const struct routes *routes, u32 s, u32 block, u8 ports[LFT_BLOCK]);

/* Smaller tables are routed so quickly that a thread of their own would not pay. */
static inline bool routes_take_long(const struct graph *graph)
{
	return (u64)graph->switch_count * graph->destination_count >= 20000;
}

static inline bool routes_verified(const struct routes *routes)
{
	return !routes->quality.unreachable && routes->quality.loop_channel == GRAPH_NONE;
}

/* Returns each switch's output port for `lid`, which must not be above the graph's top LID. */
static inline u8 *routes_row(const struct routes *routes, u32 lid)
{
	return routes->ports + (size_t)lid * routes->graph.switch_count;
}

static inline bool routes_goes_up(const struct routes *routes, u32 c)
{
	return routes->rank[routes->graph.channels[c].to] >
	       routes->rank[routes->graph.channels[c].from];
}

#endif
