/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The view of a fabric that routing and the route checker need: connected switches, the channels
 * between them, and the LIDs that are attached to them. Switches and channels are named by their
 * index, usually `s` and `c`. A "row" holds every switch's output port for one LID.
 */
#ifndef TUSSAH_LIB_FABRIC_GRAPH_H
#define TUSSAH_LIB_FABRIC_GRAPH_H

#include "core/wire/smp.h"

#define GRAPH_NONE UINT32_MAX

/* One direction of a link between two switches. `port` is the output port of the switch `from`. */
struct graph_channel {
	u32 from, to, reverse;
	u32 mbps;
	u8 port;
};

/* A LID, and where it is attached. */
struct graph_destination {
	u32 at; /* the switch */
	u16 lid;
	u8 port;       /* 0 for the switch itself */
	bool host : 1; /* false for a switch or an aggregation node, whose routes add no load */
	bool secondary : 1; /* a host that is balanced after the compute nodes */
};

struct graph_switch {
	u64 guid;
	u32 first_channel, first_destination;
	u32 hosts;
	bool root; /* for the engines updn and ftree */
};

struct graph {
	/*
	 * They are in GUID order, so that equal fabrics get equal routes. An extra entry at the end
	 * marks where the last switch's channels and destinations end.
	 */
	struct graph_switch *switches;
	struct graph_channel *channels;
	struct graph_destination *destinations;
	u32 switch_count, channel_count, destination_count;
	u32 host_count, host_lid_count;
	u32 top_lid, top_port;
	u32 *channel_by_port;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name to declare */
#define graph_for_each_channel(c, graph, s)                          \
	for (u32 c = (graph)->switches[s].first_channel,             \
		 c##_end = (graph)->switches[(s) + 1].first_channel; \
	     c < c##_end; c++)
#define graph_for_each_destination(d, graph, s)                                      \
	for (const struct graph_destination *d =                                     \
		     (graph)->destinations + (graph)->switches[s].first_destination; \
	     d < (graph)->destinations + (graph)->switches[(s) + 1].first_destination; d++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* To build a graph, zero it, add each switch followed by its channels and ports, and finish it. */
void graph_add_switch(struct graph *graph, u64 guid);
void graph_add_channel(struct graph *graph, u8 port, u32 to, u8 to_port, u32 mbps);
void graph_add_end_port(struct graph *graph, u8 port, u16 lid, u32 lid_count);
void graph_add_aggregation_node(struct graph *graph, u8 port, u16 lid, u32 lid_count);
void graph_finish(struct graph *graph);
void graph_copy(struct graph *copy, const struct graph *graph);
void graph_free(struct graph *graph);

bool graph_equal(const struct graph *a, const struct graph *b);

/* The switch with this GUID, or GRAPH_NONE. */
u32 graph_find(const struct graph *graph, u64 guid);

/* The entry of `load` for the channel that leaves a node by `port`, or -1 if there is none. */
s64 graph_load_at(const struct graph *graph, const u32 *load, u64 guid, u32 port);

/* The number of routes from the hosts of `s` to those of other switches. */
u32 graph_routes_from(const struct graph *graph, u32 s);

/*
 * Returns a lower bound for the load of the busiest channel under any routing: the routes from a
 * switch's hosts, spread evenly over that switch's channels.
 */
u32 graph_load_bound(const struct graph *graph);

/*
 * Sets each switch's distance from the first `count` switches in `queue`. Afterwards `queue` holds
 * all switches, the nearest first.
 */
void graph_distances(const struct graph *graph, u32 *queue, u32 count, u32 *distance);

/* Returns each switch's distance from the nearest switch that has hosts. The caller frees it. */
u32 *graph_heights(const struct graph *graph);

static inline u32 graph_channel_at(const struct graph *graph, u32 s, u32 port)
{
	return port <= graph->top_port ? graph->channel_by_port[s * (graph->top_port + 1) + port] :
					 GRAPH_NONE;
}

static inline u32 graph_degree(const struct graph *graph, u32 s)
{
	return graph->switches[s + 1].first_channel - graph->switches[s].first_channel;
}

/* The result of following every switch's table entry for one LID. */
struct graph_walk {
	/* By switch, the next channel. It is GRAPH_NONE at the destination and at a dead end. */
	u32 *channel;
	u32 *hops;  /* by switch; GRAPH_NONE if its packets never arrive */
	u32 *order; /* the `count` switches that arrive, each after its next hop */
	u32 *flow;  /* by switch; see graph_walk_add_load() */
	u32 *stack;
	u32 count;
};

void graph_walk_init(struct graph_walk *walk, const struct graph *graph);
void graph_walk_free(struct graph_walk *walk);

/* Follows the tables for one destination, whose row is `row`. */
void graph_walk_follow(struct graph_walk *walk, const struct graph *graph, const u8 *row,
		       const struct graph_destination *destination);

/*
 * Sets `flow` to how many hosts send through each switch, and adds that to each channel's `load`.
 */
void graph_walk_add_load(struct graph_walk *walk, const struct graph *graph, u32 *load);

#endif
