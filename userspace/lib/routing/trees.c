// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * In each tree, no switch has more than one branch that goes up. So no path in a tree goes up after
 * going down: multicast obeys the same rule as unicast, and the two cannot deadlock together.
 */
#include "userspace/lib/routing/steps.h"

#include "userspace/lib/util/memory.h"

static u32 lowest_up_channel(const struct routes *routes, u32 s)
{
	const struct graph_channel *channels = routes->graph.channels;
	u32 best = GRAPH_NONE;

	graph_for_each_channel(c, &routes->graph, s)
		if (routes_goes_up(routes, c) &&
		    (best == GRAPH_NONE ||
		     routes->rank[channels[c].to] < routes->rank[channels[best].to]))
			best = c;
	return best;
}

static void grow(const struct routes *routes, u32 root, u32 *tree, u32 *queue)
{
	const struct graph *graph = &routes->graph;
	u32 count = 1, top = root;

	memset(tree, 0xff, graph->switch_count * sizeof(*tree));
	queue[0] = root;
	for (u32 i = 0; i < count; i++) {
		u32 s = queue[i], up = s == top ? lowest_up_channel(routes, s) : GRAPH_NONE;

		graph_for_each_channel(c, graph, s) {
			u32 to = graph->channels[c].to;

			if (to == root || tree[to] != GRAPH_NONE ||
			    (routes_goes_up(routes, c) && c != up))
				continue;
			tree[to] = graph->channels[c].reverse;
			queue[count++] = to;
			if (c == up)
				top = to;
		}
	}
}

void trees_grow(struct routes *routes)
{
	const struct graph *graph = &routes->graph;
	u32 *height = graph_heights(graph), *queue = memory_alloc(graph->switch_count, sizeof(u32));

	/*
	 * The roots are the switches farthest from the hosts, and among those the highest ranked.
	 */
	for (u32 i = 0, root = 0; i < MULTICAST_TREES; i++) {
		for (u32 s = 0; s < graph->switch_count; s++) {
			if (height[s] == GRAPH_NONE)
				continue;
			if (height[root] == GRAPH_NONE || height[s] > height[root] ||
			    (height[s] == height[root] && routes->rank[s] > routes->rank[root]))
				root = s;
		}
		height[root] = GRAPH_NONE;
		grow(routes, root, routes->trees[i], queue);
	}
	free(height);
	free(queue);
}
