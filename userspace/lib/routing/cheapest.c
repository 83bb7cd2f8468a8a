// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Balances a large fabric that is not a tree, in one pass. A channel costs a high power of its
 * load, and every switch takes its cheapest path to each LID in turn.
 *
 * There the busiest channels carry the routes of many LIDs, so no single choice matters much. The
 * targets are taken in scattered order, so that the load so far has the same shape as the final
 * load. The highest ranked tenth go first: the busiest channels are next to them, and their routes
 * cannot avoid those.
 */
#include "userspace/lib/routing/steps.h"

#include "userspace/lib/routing/choices.h"
#include "userspace/lib/util/memory.h"

#define PRICE_SQUARINGS 4

/* One next hop to the current target. These are copied together so that they stay in the cache. */
struct priced_hop {
	double price;
	u32 load;
	float slowness;
};

struct pricer {
	struct routes *routes;
	struct choices choices;
	struct priced_hop *hops; /* parallel to choices.out_list */
	float *slowness;	 /* by channel */
	double *cost;		 /* by switch: of its whole path */
	u32 *taken, *flow;	 /* by switch: an index in `hops`, and the hosts that use it */
	u32 margin;		 /* added to each load, so that an unused channel is not free */
};

static void set_price(struct priced_hop *hop, u32 margin)
{
	hop->price = loads_power((double)hop->slowness * (hop->load + margin), PRICE_SQUARINGS);
}

static void route_by_price(struct pricer *p, const struct graph_destination *destination)
{
	const struct graph *graph = &p->routes->graph;
	const struct choice *list = p->choices.out_list;
	const struct span *outs = p->choices.outs;
	const u32 *order = p->choices.order;
	struct priced_hop *restrict hops = p->hops;
	u8 *restrict row = routes_row(p->routes, destination->lid);
	u32 *restrict taken = p->taken, *restrict flow = p->flow;
	u32 count = graph->switch_count, margin = p->margin;
	double *restrict cost = p->cost;

	cost[destination->at] = 0;
	for (u32 i = 1; i < count; i++) {
		u32 s = order[i], best = outs[s].first, end = best + outs[s].count;
		double least = hops[best].price + cost[list[best].other];

		for (u32 out = best + 1; out < end; out++) {
			double sum = hops[out].price + cost[list[out].other];

			best = sum < least ? out : best;
			least = sum < least ? sum : least;
		}
		cost[s] = least;
		taken[s] = best;
		flow[s] = graph->switches[s].hosts;
	}
	for (u32 i = count; i-- > 1;) {
		u32 s = order[i], out = taken[s];

		row[s] = list[out].port;
		flow[list[out].other] += flow[s];
		hops[out].load += flow[s];
		set_price(&hops[out], margin);
	}
	row[destination->at] = destination->port;
}

static void route_target(struct pricer *p, u32 target, const bool *wanted)
{
	const struct choice *list = p->choices.out_list;
	u32 *load = p->routes->load, count = 0;

	graph_for_each_destination(d, &p->routes->graph, target) {
		if (!d->host || (wanted && !wanted[d->lid]))
			continue;
		if (!count) {
			count = choices_list(&p->choices, target, false);
			balance_own_lids(p->routes, &p->choices, target);
			for (u32 i = 0; i < count; i++) {
				p->hops[i].load = load[list[i].channel];
				p->hops[i].slowness = p->slowness[list[i].channel];
				set_price(&p->hops[i], p->margin);
			}
		}
		route_by_price(p, d);
	}
	for (u32 i = 0; i < count; i++)
		load[list[i].channel] = p->hops[i].load;
}

/* Routes to the switches whose ranks are from `low` up to `high`. */
static void route_targets(struct pricer *p, u32 low, u32 high, const bool *wanted)
{
	/* This prime is above any number of switches, so its multiples visit each switch once. */
	const u64 stride = 2654435761u;
	u32 count = p->routes->graph.switch_count;

	for (u32 i = 0; i < count; i++) {
		u32 target = i * stride % count;

		if (p->routes->rank[target] >= low && p->routes->rank[target] < high)
			route_target(p, target, wanted);
	}
}

void cheapest_route_hosts(struct routes *routes, const bool *wanted)
{
	const struct graph *graph = &routes->graph;
	u32 first_rank = graph->switch_count - graph->switch_count / 10;
	struct pricer p = {
		.routes = routes,
		.hops = memory_alloc(graph->channel_count, sizeof(struct priced_hop)),
		.slowness = loads_slowness(graph),
		.cost = memory_alloc(graph->switch_count, sizeof(double)),
		.taken = memory_alloc(graph->switch_count, sizeof(u32)),
		.flow = memory_alloc(graph->switch_count, sizeof(u32)),
		.margin = graph->host_count,
	};

	choices_init(&p.choices, routes);
	route_targets(&p, first_rank, UINT32_MAX, wanted);
	route_targets(&p, 0, first_rank, wanted);
	choices_free(&p.choices);
	free(p.hops);
	free(p.slowness);
	free(p.cost);
	free(p.taken);
	free(p.flow);
}
