// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Ranks are given from the lowest up, by eliminating one switch at a time. Giving a switch the
 * lowest rank of those that remain forbids every turn through it between the others. So each step
 * takes the switch whose turns carry the least traffic, among those whose removal leaves the rest
 * connected.
 *
 * On a fat tree this eliminates the leaves first, except for one that joins the planes. No useful
 * turn is then forbidden, however the tree is damaged and wherever its hosts are.
 */
#include "userspace/lib/routing/steps.h"

#include "userspace/lib/util/memory.h"

#define SAMPLING_EFFORT 200000000ull
#define MIN_SAMPLES 16

/* A NEEDED switch holds the rest together. It is a candidate again once a neighbour is ranked. */
enum elimination_state {
	CANDIDATE,
	NEEDED,
	RANKED
};

struct elimination {
	const struct graph *graph;
	float *turns; /* for each switch, a matrix of the traffic between its channels */
	size_t *first_turn;
	u64 *cost;     /* by switch: the traffic of its turns between unranked neighbours */
	u64 *priority; /* by switch: the lowest goes first among equal costs */
	u8 *state;
	u32 *queue, *seen, *wanted, search;
};

static void elimination_init(struct elimination *e, const struct graph *graph)
{
	u32 count = graph->switch_count;

	*e = (struct elimination){
		.graph = graph,
		.first_turn = memory_alloc(count + 1, sizeof(size_t)),
		.cost = memory_alloc(count, sizeof(u64)),
		.priority = memory_alloc(count, sizeof(u64)),
		.state = memory_alloc(count, 1),
		.queue = memory_alloc(count, sizeof(u32)),
		.seen = memory_alloc(count, sizeof(u32)),
		.wanted = memory_alloc(count, sizeof(u32)),
	};
	for (u32 s = 0; s < count; s++)
		e->first_turn[s + 1] =
			e->first_turn[s] + graph_degree(graph, s) * graph_degree(graph, s);
	e->turns = memory_alloc(e->first_turn[count], sizeof(float));
}

static void elimination_free(struct elimination *e)
{
	free(e->turns);
	free(e->first_turn);
	free(e->cost);
	free(e->priority);
	free(e->state);
	free(e->queue);
	free(e->seen);
	free(e->wanted);
}

/* `a` and `b` are channels out of `s`. */
static float *turn(const struct elimination *e, u32 s, u32 a, u32 b)
{
	u32 first = e->graph->switches[s].first_channel;

	return &e->turns[e->first_turn[s] + (a - first) * graph_degree(e->graph, s) + (b - first)];
}

/* The cost is an integer, so that subtracting every turn brings a sum back to exactly zero. */
static u64 turn_cost(const struct elimination *e, u32 s, u32 a, u32 b)
{
	float both = *turn(e, s, a, b) + *turn(e, s, b, a);

	return both > 0 ? (u64)(256 * both) + 1 : 0;
}

static bool remains(const struct elimination *e, u32 c)
{
	return e->state[e->graph->channels[c].to] != RANKED;
}

/* Whether the unranked neighbours of `s` reach each other without it. */
static bool stays_connected_without(struct elimination *e, u32 s)
{
	const struct graph *graph = e->graph;
	u32 search = ++e->search, missing = 0, count = 1;

	graph_for_each_channel(c, graph, s) {
		u32 to = graph->channels[c].to;

		if (remains(e, c) && e->wanted[to] != search) {
			e->wanted[to] = search;
			e->queue[0] = to;
			missing++;
		}
	}
	if (missing-- <= 1)
		return true;
	e->seen[s] = e->seen[e->queue[0]] = search;
	for (u32 i = 0; i < count && missing; i++) {
		graph_for_each_channel(c, graph, e->queue[i]) {
			u32 to = graph->channels[c].to;

			if (!remains(e, c) || e->seen[to] == search)
				continue;
			e->seen[to] = search;
			e->queue[count++] = to;
			missing -= e->wanted[to] == search;
		}
	}
	return !missing;
}

static u32 cheapest(const struct elimination *e)
{
	u32 best = GRAPH_NONE;

	for (u32 s = 0; s < e->graph->switch_count; s++) {
		if (e->state[s] != CANDIDATE)
			continue;
		if (best == GRAPH_NONE || e->cost[s] < e->cost[best] ||
		    (e->cost[s] == e->cost[best] && e->priority[s] < e->priority[best]))
			best = s;
	}
	return best;
}

static void eliminate(struct elimination *e, u32 s)
{
	const struct graph *graph = e->graph;

	e->state[s] = RANKED;
	graph_for_each_channel(c, graph, s) {
		u32 neighbour = graph->channels[c].to;

		if (!remains(e, c))
			continue;
		e->state[neighbour] = CANDIDATE;
		graph_for_each_channel(other, graph, neighbour)
			if (remains(e, other))
				e->cost[neighbour] -=
					turn_cost(e, neighbour, graph->channels[c].reverse, other);
	}
}

/* Ranks every switch, frees `e`, and returns the share of traffic that is on forbidden turns. */
static double eliminate_all(struct elimination *e, u32 *rank)
{
	const struct graph *graph = e->graph;
	u64 lost = 0, all = 1;

	for (u32 s = 0; s < graph->switch_count; s++)
		graph_for_each_channel(a, graph, s)
			for (u32 b = a + 1; b < a_end; b++)
				if (graph->channels[a].to != graph->channels[b].to)
					e->cost[s] += turn_cost(e, s, a, b);
	for (u32 s = 0; s < graph->switch_count; s++)
		all += e->cost[s];
	for (u32 next = 0; next < graph->switch_count;) {
		u32 s = cheapest(e);

		if (!stays_connected_without(e, s)) {
			e->state[s] = NEEDED;
			continue;
		}
		lost += e->cost[s];
		rank[s] = next++;
		eliminate(e, s);
	}
	elimination_free(e);
	return (double)lost / (double)all;
}

/* Adds to the turns the traffic from all hosts to one switch, spread over the shortest paths. */
static void add_traffic(struct elimination *e, u32 target, u32 *distance, float *share)
{
	const struct graph *graph = e->graph;
	u32 outs[LFT_NO_PORT];

	e->queue[0] = target;
	graph_distances(graph, e->queue, 1, distance);
	for (u32 i = graph->switch_count; i-- > 1;) {
		u32 s = e->queue[i], count = 0;

		graph_for_each_channel(c, graph, s)
			if (distance[graph->channels[c].to] < distance[s])
				outs[count++] = c;
		share[s] = (float)(graph->switches[s].hosts * graph->switches[target].hosts) /
			   (float)count;
		graph_for_each_channel(c, graph, s) {
			u32 from = graph->channels[c].to;
			float part;

			if (distance[from] <= distance[s] || share[from] == 0)
				continue;
			part = share[from] / (float)count;
			share[s] += part;
			for (u32 out = 0; out < count; out++)
				*turn(e, s, c, outs[out]) += part;
		}
	}
}

double order_by_traffic(const struct graph *graph, u32 *rank)
{
	u32 *distance = graph_heights(graph), targets = 0, seen = 0;
	float *share = memory_alloc(graph->switch_count, sizeof(*share));
	struct elimination e;
	u64 samples;

	elimination_init(&e, graph);
	for (u32 s = 0; s < graph->switch_count; s++) {
		/*
		 * Leaves with fewer links go first, so that the last one is a leaf with all its
		 * links.
		 */
		e.priority[s] = (u64)distance[s] << 8 | graph_degree(graph, s);
		targets += graph->switches[s].hosts != 0;
	}
	samples = MIN_SAMPLES + SAMPLING_EFFORT / (e.first_turn[graph->switch_count] + 1);
	for (u32 s = 0; s < graph->switch_count && targets; s++)
		if (graph->switches[s].hosts && seen++ * samples % targets < samples)
			add_traffic(&e, s, distance, share);
	free(distance);
	free(share);
	return eliminate_all(&e, rank);
}

void order_from_switch(const struct graph *graph, u32 root, u32 *rank)
{
	u32 *queue = memory_alloc(graph->switch_count, sizeof(*queue));

	queue[0] = root;
	graph_distances(graph, queue, 1, rank);
	for (u32 i = 0; i < graph->switch_count; i++)
		rank[queue[i]] = graph->switch_count - 1 - i;
	free(queue);
}

bool order_from_roots(const struct graph *graph, u32 *rank)
{
	u32 *depth = rank, found = 0;
	struct elimination e;

	elimination_init(&e, graph);
	for (u32 s = 0; s < graph->switch_count; s++)
		if (graph->switches[s].root)
			e.queue[found++] = s;
	if (!found) {
		elimination_free(&e);
		return false;
	}
	graph_distances(graph, e.queue, found, depth);
	for (u32 s = 0; s < graph->switch_count; s++) {
		e.priority[s] = (u64)(GRAPH_NONE - depth[s]) << 8 | graph_degree(graph, s);
		graph_for_each_channel(a, graph, s)
			graph_for_each_channel(b, graph, s)
				*turn(&e, s, a, b) = depth[graph->channels[a].to] > depth[s];
	}
	eliminate_all(&e, rank);
	return true;
}

void order_repair(struct routes *routes)
{
	const struct graph *graph = &routes->graph;
	u32 *load = memory_alloc(graph->channel_count, sizeof(*load));
	struct elimination e;
	struct graph_walk walk;

	elimination_init(&e, graph);
	graph_walk_init(&walk, graph);
	for (u32 s = 0; s < graph->switch_count; s++)
		e.priority[s] = routes->rank[s];
	for (u32 d = 0; d < graph->destination_count; d++) {
		const struct graph_destination *destination = &graph->destinations[d];

		if (!destination->host)
			continue;
		graph_walk_follow(&walk, graph, routes_row(routes, destination->lid), destination);
		graph_walk_add_load(&walk, graph, load);
		for (u32 i = 1; i < walk.count; i++) {
			const struct graph_channel *in =
				&graph->channels[walk.channel[walk.order[i]]];

			if (in->to != destination->at)
				*turn(&e, in->to, in->reverse, walk.channel[in->to]) +=
					(float)walk.flow[in->from];
		}
	}
	graph_walk_free(&walk);
	free(load);
	eliminate_all(&e, routes->rank);
}
