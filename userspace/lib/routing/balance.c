// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Balancing has two phases.
 *
 * 1. Each LID gets a main path, which is chosen outward from its switch over the least loaded
 *    channels. Other switches join that path if they can. On an undamaged fat tree this is already
 *    optimal, and it costs one step for each switch.
 * 2. While it helps, single table entries move to whichever next hop lowers a penalty. The penalty
 *    is the sum of a high power of all loads, which is a smooth substitute for their maximum.
 *
 * On a large fabric the second phase would take too long. There relieve.c moves only the routes on
 * the busiest channels, and unless the fabric is a tree, cheapest.c replaces the first phase.
 *
 * A switch's "flow" is the number of hosts whose routes to the current LID pass through it.
 */
#include "userspace/lib/routing/steps.h"

#include "userspace/lib/util/memory.h"
#include "userspace/lib/routing/choices.h"

#define REFINING_EFFORT 120000000ull
#define MIN_PASSES 2
#define MAX_PASSES 40
#define IDLE_PASSES 4
#define LARGE_PASSES 4
#define FIRST_SQUARINGS 2 /* the power is 4 at first, and at last 32 */
#define LAST_SQUARINGS 5

struct balancer {
	struct routes *routes;
	const struct graph *graph;
	const bool *wanted;
	bool large; /* too large to refine every entry */
	struct choices choices;
	float *slowness;
	u32 *load;
	u32 *hosts;  /* by switch */
	u32 *visits; /* by switch: LIDs whose routes pass through it */

	u8 *idle_port; /* by switch: its port to the current target if it has no flow */

	/* These are by switch, for the current LID. */
	u32 *next, *flow, *queue;
	struct choice *joined; /* the next hop towards the main path; port 0 if none */
	double *cost;
	u32 turn; /* breaks ties; it counts LIDs, so that routes do not depend on their values */

	double *weight; /* by channel: the penalty for one more leaf's hosts */
	double scale;
	u32 squarings, hosts_per_leaf, leaves;
};

u64 balance_pass_effort(const struct graph *graph)
{
	return (u64)graph->host_lid_count * (graph->channel_count / 2 + 4 * graph->switch_count) +
	       1;
}

u64 balance_effort_limit(const struct graph *graph)
{
	return REFINING_EFFORT + balance_pass_effort(graph) / 64;
}

static u32 far_end(const struct balancer *b, u32 c)
{
	return b->choices.steps[c].to;
}

/* Whether `in` is a better next step for the main path than `best`. */
static bool extends_better(const struct balancer *b, const struct choice *in,
			   const struct choice *best)
{
	bool goes_on = b->choices.ins[in->other].count,
	     best_goes_on = b->choices.ins[best->other].count;
	u32 load = b->load[in->channel], least = b->load[best->channel];

	if (b->large && goes_on != best_goes_on)
		return goes_on;
	return load < least || (load == least && b->visits[in->other] < b->visits[best->other]);
}

/* Puts the main path from switch `s` into the queue, and returns its length. */
static u32 choose_main_path(struct balancer *b, u32 s)
{
	for (u32 length = 0;;) {
		const struct choice *ins = b->choices.in_list + b->choices.ins[s].first,
				    *best = ins;

		b->queue[length++] = s;
		if (!b->choices.ins[s].count)
			return length;
		for (const struct choice *in = ins + 1; in < ins + b->choices.ins[s].count; in++) {
			if (extends_better(b, in, best))
				best = in;
		}
		b->joined[best->other] = (struct choice){ best->channel, s, best->port };
		s = best->other;
	}
}

/*
 * Joins other switches to the main path, breadth first, until every one that has hosts is joined.
 * In a large tree, branches grow only from the top of the path on. A leaf that a lost link keeps
 * off them then finds its own way, where otherwise all such leaves would share the first side
 * branch.
 */
static void join_main_path(struct balancer *b, u32 count)
{
	u32 path_length = count, waiting = b->leaves;

	for (u32 i = 0; i < path_length; i++)
		waiting -= b->hosts[b->queue[i]] != 0;
	for (u32 i = 0; i < count && (waiting || i < path_length); i++) {
		u32 s = b->queue[i];
		const struct choice *in = b->choices.in_list + b->choices.ins[s].first;

		for (const struct choice *end = in + b->choices.ins[s].count; in < end; in++) {
			struct choice *taken = &b->joined[in->other];

			if (!taken->port) {
				if (!b->large || i >= (path_length - 1) / 2)
					b->queue[count++] = in->other;
				waiting -= b->hosts[in->other] != 0;
			} else if (taken->other != s ||
				   b->load[in->channel] >= b->load[taken->channel]) {
				continue;
			}
			*taken = (struct choice){ in->channel, s, in->port };
		}
	}
}

/* Chooses the least loaded next hop, for a switch that could not join the main path. */
static struct choice choose_alone(const struct balancer *b, u32 s)
{
	const struct choice *outs = b->choices.out_list + b->choices.outs[s].first;
	u32 count = b->choices.outs[s].count, best = b->turn % count;

	for (u32 i = 0; i < count; i++)
		if (b->load[outs[i].channel] < b->load[outs[best].channel])
			best = i;
	return outs[best];
}

static void start_flows(struct balancer *b)
{
	memcpy(b->flow, b->hosts, b->graph->switch_count * sizeof(*b->flow));
}

static void route_greedily(struct balancer *b, const struct graph_destination *destination)
{
	/* These are copied because the compiler must assume that a store to `row` changes `*b`. */
	u8 *restrict row = routes_row(b->routes, destination->lid);
	u32 *flow = b->flow, *load = b->load, *visits = b->visits;
	const struct choice *joined = b->joined;
	const u32 *order = b->choices.order;

	memset(b->joined, 0, b->graph->switch_count * sizeof(*b->joined));
	join_main_path(b, choose_main_path(b, destination->at));
	start_flows(b);
	memcpy(row, b->idle_port, b->graph->switch_count);
	for (u32 i = b->graph->switch_count; i-- > 1;) {
		u32 s = order[i];
		struct choice next = joined[s];

		if (flow[s]) {
			next = next.port ? next : choose_alone(b, s);
			load[next.channel] += flow[s];
			flow[next.other] += flow[s];
			visits[s]++;
		}
		if (next.port)
			row[s] = next.port;
	}
	row[destination->at] = destination->port;
}

static void list_choices(struct balancer *b, u32 target)
{
	choices_list(&b->choices, target, b->routes->engine == ENGINE_MINHOP);
	for (u32 s = 0; s < b->graph->switch_count; s++) {
		struct span outs = b->choices.outs[s];

		if (s != target)
			b->idle_port[s] =
				b->choices.out_list[outs.first + target % outs.count].port;
	}
}

static double penalty(const struct balancer *b, u32 c, u32 load)
{
	return loads_power(b->scale * b->slowness[c] * load, b->squarings);
}

static void reweigh(struct balancer *b, u32 c)
{
	b->weight[c] = penalty(b, c, b->load[c] + b->hosts_per_leaf) - penalty(b, c, b->load[c]);
}

/* Both paths are equally long, so they can be followed in step until they meet. */
static bool move_helps(const struct balancer *b, u32 flow, u32 old, u32 new)
{
	double saved = 0, added = 0;

	for (; old != new; old = b->next[far_end(b, old)], new = b->next[far_end(b, new)]) {
		saved += penalty(b, old, b->load[old]) - penalty(b, old, b->load[old] - flow);
		added += penalty(b, new, b->load[new] + flow) - penalty(b, new, b->load[new]);
	}
	return added < saved * (1 - 1e-9);
}

static void move_flow(struct balancer *b, u32 flow, u32 old, u32 new)
{
	for (; old != new; old = b->next[far_end(b, old)], new = b->next[far_end(b, new)]) {
		b->load[old] -= flow;
		b->load[new] += flow;
		b->flow[far_end(b, old)] -= flow;
		b->flow[far_end(b, new)] += flow;
		reweigh(b, old);
		reweigh(b, new);
	}
}

/* Brings the costs along a path up to date. */
static void refresh_costs(struct balancer *b, u32 s)
{
	u32 depth = 0;

	for (; b->next[s] != GRAPH_NONE; s = far_end(b, b->next[s]))
		b->queue[depth++] = s;
	while (depth--) {
		u32 c = b->next[b->queue[depth]];

		b->cost[b->queue[depth]] = b->weight[c] + b->cost[far_end(b, c)];
	}
}

/* Moves the entry of `s` to its cheapest next hop, if that lowers the penalty. */
static void improve_switch(struct balancer *b, u32 s)
{
	const struct choice *outs = b->choices.out_list + b->choices.outs[s].first;
	u32 old = b->next[s], best = old, count = b->choices.outs[s].count;
	double old_cost = b->weight[old] + b->cost[far_end(b, old)], least = old_cost;

	for (u32 i = 0; i < count; i++) {
		double cost = b->weight[outs[i].channel] + b->cost[outs[i].other];

		if (cost < least) {
			least = cost;
			best = outs[i].channel;
		}
	}
	if (!b->flow[s]) {
		b->next[s] = best;
		b->cost[s] = least;
	} else if (best != old && move_helps(b, b->flow[s], old, best)) {
		move_flow(b, b->flow[s], old, best);
		b->next[s] = best;
		refresh_costs(b, far_end(b, old));
		refresh_costs(b, s);
	} else {
		b->cost[s] = old_cost;
	}
}

static void refine(struct balancer *b, const struct graph_destination *destination)
{
	u8 *row = routes_row(b->routes, destination->lid);
	u32 count = b->graph->switch_count;

	start_flows(b);
	for (u32 i = count; i-- > 1;) {
		u32 s = b->choices.order[i];

		b->next[s] = graph_channel_at(b->graph, s, row[s]);
		b->flow[far_end(b, b->next[s])] += b->flow[s];
	}
	b->next[destination->at] = GRAPH_NONE;
	b->cost[destination->at] = 0;
	for (u32 i = 1; i < count; i++) {
		u32 s = b->choices.order[i];

		if (!b->choices.carries_hosts[s])
			continue;
		improve_switch(b, s);
		row[s] = b->choices.steps[b->next[s]].port;
	}
}

static void each_host_lid(struct balancer *b,
			  void (*visit)(struct balancer *, const struct graph_destination *))
{
	b->turn = b->graph->switch_count;
	for (u32 s = 0; s < b->graph->switch_count; s++) {
		bool listed = false;

		graph_for_each_destination(d, b->graph, s) {
			b->turn += d->host;
			if (!d->host || (b->wanted && !b->wanted[d->lid]))
				continue;
			if (!listed)
				list_choices(b, s);
			listed = true;
			visit(b, d);
		}
	}
}

static void refine_all(struct balancer *b, u32 max_passes)
{
	u64 passes = min_u64(min_u32(max_passes, MAX_PASSES),
			     MIN_PASSES + REFINING_EFFORT / balance_pass_effort(b->graph));
	double highest = loads_highest(b->routes), best = highest,
	       bound = graph_load_bound(b->graph);

	/* Load moves in steps of one leaf's hosts, so we stop within one such step of the bound. */
	for (u32 pass = 0, idle = 0;
	     pass < passes && idle < IDLE_PASSES && highest >= bound + b->hosts_per_leaf; pass++) {
		b->scale = 1 / highest;
		b->squarings = min_u32(LAST_SQUARINGS, FIRST_SQUARINGS + pass / 2);
		for (u32 c = 0; c < b->graph->channel_count; c++)
			reweigh(b, c);
		each_host_lid(b, refine);
		highest = loads_highest(b->routes);
		idle = highest < best || b->squarings < LAST_SQUARINGS ? 0 : idle + 1;
		if (highest < best)
			best = highest;
	}
}

static bool is_large(const struct routes *routes)
{
	return balance_pass_effort(&routes->graph) > REFINING_EFFORT &&
	       routes->engine != ENGINE_MINHOP;
}

static void route_by_main_paths(struct routes *routes, const bool *wanted, u32 max_passes)
{
	const struct graph *graph = &routes->graph;
	struct balancer b = {
		.routes = routes,
		.graph = graph,
		.wanted = wanted,
		.large = is_large(routes),
		.slowness = loads_slowness(graph),
		.load = routes->load,
		.visits = memory_alloc(graph->switch_count, sizeof(u32)),
		.hosts = memory_alloc(graph->switch_count, sizeof(u32)),
		.idle_port = memory_alloc(graph->switch_count, 1),
		.next = memory_alloc(graph->switch_count, sizeof(u32)),
		.flow = memory_alloc(graph->switch_count, sizeof(u32)),
		.queue = memory_alloc(graph->switch_count, sizeof(u32)),
		.joined = memory_alloc(graph->switch_count, sizeof(struct choice)),
		.cost = memory_alloc(graph->switch_count, sizeof(double)),
		.weight = memory_alloc(graph->channel_count, sizeof(double)),
	};

	for (u32 s = 0; s < graph->switch_count; s++) {
		b.hosts[s] = graph->switches[s].hosts;
		b.leaves += b.hosts[s] != 0;
	}
	b.hosts_per_leaf = b.leaves ? (graph->host_count + b.leaves - 1) / b.leaves : 1;
	choices_init(&b.choices, routes);
	each_host_lid(&b, route_greedily);
	refine_all(&b, max_passes);
	choices_free(&b.choices);
	free(b.slowness);
	free(b.visits);
	free(b.hosts);
	free(b.idle_port);
	free(b.next);
	free(b.flow);
	free(b.queue);
	free(b.joined);
	free(b.cost);
	free(b.weight);
}

/* Aims a tenth below the highest load, or at first lower still, for as long as that works. */
static void lower_highest(struct routes *routes, const bool *wanted, double first_goal)
{
	const struct graph *graph = &routes->graph;
	struct relief relief = { .goal = first_goal, .passes = LARGE_PASSES, .wanted = wanted };
	double lowest = loads_lowest_goal(graph), highest = loads_highest(routes);

	for (u64 effort = 0; highest > lowest && effort < balance_effort_limit(graph);) {
		relief.max_effort = effort ? balance_effort_limit(graph) - effort : 0;
		if (relief.goal > 0.9 * highest)
			relief.goal = 0.9 * highest > lowest ? 0.9 * highest : lowest;
		effort += relieve_channels(routes, &relief);
		highest = loads_highest(routes);
		if (highest > 1.02 * relief.goal || relief.goal <= lowest)
			break;
	}
}

void balance_hosts(struct routes *routes, const bool *wanted, u32 max_passes)
{
	if (!is_large(routes)) {
		route_by_main_paths(routes, wanted, max_passes);
	} else if (routes->is_tree) {
		route_by_main_paths(routes, wanted, 0);
		lower_highest(routes, wanted, loads_goal(routes));
	} else {
		cheapest_route_hosts(routes, wanted);
		lower_highest(routes, wanted, loads_highest(routes));
	}
}

void balance_own_lids(struct routes *routes, const struct choices *choices, u32 target)
{
	const struct graph *graph = &routes->graph;

	graph_for_each_destination(d, graph, target) {
		u8 *row = routes_row(routes, d->lid);

		if (d->host || row[target] != LFT_NO_PORT)
			continue;
		for (u32 s = 0; s < graph->switch_count; s++)
			row[s] = s == target ? d->port : choices->steps[choices->hop[s]].port;
	}
}

void balance_switches(struct routes *routes)
{
	const struct graph *graph = &routes->graph;
	struct choices choices;

	choices_init(&choices, routes);
	for (u32 s = 0; s < graph->switch_count; s++) {
		bool unrouted = false;

		graph_for_each_destination(d, graph, s)
			unrouted |= !d->host && routes_row(routes, d->lid)[s] == LFT_NO_PORT;
		if (unrouted) {
			choices_search(&choices, s, false);
			balance_own_lids(routes, &choices, s);
		}
	}
	choices_free(&choices);
}
