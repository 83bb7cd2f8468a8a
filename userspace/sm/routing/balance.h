/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Fills in the tables, within the order, so that the busiest link carries as little as it can. */
#ifndef TUSSAH_SM_ROUTING_BALANCE_H
#define TUSSAH_SM_ROUTING_BALANCE_H

#include "userspace/sm/routing/routes.h"

/*
 * Routes the host LIDs that are `wanted` (by LID; NULL means all) on top of the present load.
 * Returns the highest load, with slow links counting for more.
 */
double balance_hosts(struct routes *routes, const bool *wanted, u32 max_passes);

/* The same for the switches' own LIDs, which carry no load worth counting. */
void balance_switches(struct routes *routes, const bool *wanted);

u64 balance_pass_effort(const struct graph *graph);

/* By channel, how many times slower it is than most. The caller frees it. */
float *balance_slowness(const struct graph *graph);

#endif
