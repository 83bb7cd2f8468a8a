/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The steps of routing, which routes.c calls. routes.h describes how they fit together. */
#ifndef TUSSAH_LIB_ROUTING_STEPS_H
#define TUSSAH_LIB_ROUTING_STEPS_H

#include "userspace/lib/routing/routes.h"

/* order.c: ways to rank the switches. Each fills in `rank`, by switch. */

/* Returns true if no shortest path between hosts takes a forbidden turn, as on a fat tree. */
bool order_by_traffic(const struct graph *graph, u32 *rank);

/* Ranks by distance from one root, as classic up/down routing does. */
void order_from_switch(const struct graph *graph, u32 root, u32 *rank);

/* Ranks by distance from several roots. Returns false if none of them is a switch of the graph. */
bool order_from_roots(const struct graph *graph, const u64 *roots, u32 count, u32 *rank);

/* Makes the ranks valid again after a failure, keeping as many present routes legal as it can. */
void order_repair(struct routes *routes);

/* balance.c: fills in the tables with legal paths, and keeps the highest load low. */

/*
 * Routes the host LIDs that are `wanted` (by LID; NULL means all), adding to the present load.
 * Returns the highest load, weighted by the slowness of its channel.
 */
double balance_hosts(struct routes *routes, const bool *wanted, u32 max_passes);

/* Routes the LIDs of the switches and their aggregation nodes, which add no load. */
void balance_switches(struct routes *routes, const bool *wanted);

/* Estimates how many channels one pass over all host LIDs examines. */
u64 balance_pass_effort(const struct graph *graph);

/* Returns how many times slower each channel is than the usual one. The caller frees it. */
float *balance_slowness(const struct graph *graph);

/* trees.c: builds the spanning trees that multicast groups share. */
void trees_grow(struct routes *routes);

/* repair.c: routes a changed fabric by keeping every route that still works. */

/*
 * Returns false if the fabric has gained links or many hosts, which only new routes would use well.
 */
bool repair_suffices(const struct graph *graph, const struct routes *previous);

/* Fills in the ranks and the tables of `routes`. The tables must have been cleared. */
void repair_routes(struct routes *routes, const struct routes *previous);

/* Returns, for each switch of `graph`, its index in `old` or GRAPH_NONE. The caller frees it. */
u32 *repair_match_switches(const struct graph *graph, const struct graph *old);

#endif
