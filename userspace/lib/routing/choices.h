/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Lists the next hops that each switch may take towards one target switch. Whichever of them each
 * switch takes, every path obeys the up/down rule.
 */
#ifndef TUSSAH_LIB_ROUTING_CHOICES_H
#define TUSSAH_LIB_ROUTING_CHOICES_H

#include "userspace/lib/routing/routes.h"

struct span {
	u32 first, count;
};

struct choice {
	u32 channel;
	u32 other : 24, port : 8; /* the switch at its other end, and its output port */
};

struct choices {
	const struct routes *routes;
	u32 *order;		 /* the switches, nearest first */
	u32 *hop;		 /* by switch: one good next channel */
	struct span *outs, *ins; /* by switch: its part of out_list, and of in_list */
	struct choice *out_list, *in_list;
	bool *carries_hosts; /* by switch: some host's route can pass through it */

	/* The rest is private to choices.c. */
	struct step {
		u32 to : 23, goes_down : 1, port : 8;
	} * steps; /* by channel */
	u32 *distance;
	u8 *ways;
};

void choices_init(struct choices *choices, const struct routes *routes);
void choices_free(struct choices *choices);

/* Fills in only `order` and `hop`. */
void choices_search(struct choices *choices, u32 target, bool any_turn);

/*
 * Fills in everything, and returns the length of `out_list`. With `any_turn`, it lists all shortest
 * paths, even those that are illegal.
 */
u32 choices_list(struct choices *choices, u32 target, bool any_turn);

#endif
