/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Routes a changed fabric by keeping every route that still works. */
#ifndef TUSSAH_SM_ROUTING_REPAIR_H
#define TUSSAH_SM_ROUTING_REPAIR_H

#include "userspace/sm/routing/routes.h"

/* False if the fabric has gained links or many hosts, which only fresh routes would use well. */
bool repair_suffices(const struct graph *graph, const struct routes *previous);

/* Fills in the order and the cleared tables of `routes`. */
void repair_routes(struct routes *routes, const struct routes *previous);

/* For each switch of `graph`, its number in `old` or NONE. The caller frees it. */
u32 *repair_match_switches(const struct graph *graph, const struct graph *old);

#endif
