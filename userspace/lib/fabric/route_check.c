// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The checker reads only the tables, and knows nothing of how they were computed. It follows every
 * entry, and builds the channel dependency graph: channel A depends on channel B if a packet that
 * arrives by A can leave by B. A cycle in that graph is a credit loop, which can deadlock the
 * fabric. All traffic is taken to share one VL.
 */
#include "userspace/lib/fabric/route_check.h"

#include <pthread.h>

#include "userspace/lib/util/memory.h"

/* Tables with fewer entries are not worth a second thread. */
#define THREADED_ENTRIES 1000000

/* For each channel, a bit for each port by which its packets leave the next switch. */
struct dependencies {
	const struct graph *graph;
	u64 *bits;
	size_t words;
};

static void add_dependency(struct dependencies *dependencies, u32 c, u32 port)
{
	dependencies->bits[c * dependencies->words + port / 64] |= 1ull << port % 64;
}

/* The result for the destinations from `first` up to `end`. Each thread has its own. */
struct check_part {
	const struct route_tables *tables;
	u32 first, end;
	struct dependencies dependencies;
	struct route_quality quality;
	u32 *load;
};

static void check_destination(struct check_part *part, struct graph_walk *walk,
			      const struct graph_destination *destination)
{
	const struct graph *graph = part->tables->graph;
	const u8 *row = part->tables->ports + (size_t)destination->lid * graph->switch_count;
	struct route_quality *quality = &part->quality;

	graph_walk_follow(walk, graph, row, destination);
	quality->unreachable += graph->switch_count - walk->count;
	for (u32 s = 0; s < graph->switch_count; s++) {
		u32 hops = walk->hops[s], c = walk->channel[s];

		if (hops == GRAPH_NONE)
			continue;
		if (hops > 1)
			add_dependency(&part->dependencies, c, row[graph->channels[c].to]);
		if (hops + 2 > quality->max_hops && destination->host && graph->switches[s].hosts)
			quality->max_hops = hops + 2;
	}
	if (destination->host)
		graph_walk_add_load(walk, graph, part->load);
}

static void *check_part(void *argument)
{
	struct check_part *part = argument;
	const struct graph *graph = part->tables->graph;
	struct graph_walk walk;

	part->dependencies =
		(struct dependencies){ .graph = graph, .words = graph->top_port / 64 + 1 };
	part->dependencies.bits =
		memory_alloc(graph->channel_count * part->dependencies.words, sizeof(u64));
	part->load = memory_alloc(graph->channel_count, sizeof(*part->load));
	graph_walk_init(&walk, graph);
	for (u32 d = part->first; d < part->end; d++)
		check_destination(part, &walk, &graph->destinations[d]);
	graph_walk_free(&walk);
	return NULL;
}

/* Follows every table entry. If the tables are large, a second thread takes half of them. */
static struct check_part check_tables(const struct route_tables *tables)
{
	const struct graph *graph = tables->graph;
	struct check_part all = { .tables = tables, .end = graph->destination_count / 2 };
	struct check_part rest = { .tables = tables,
				   .first = all.end,
				   .end = graph->destination_count };
	pthread_t thread;
	bool threaded = (u64)graph->switch_count * graph->destination_count >= THREADED_ENTRIES &&
			!pthread_create(&thread, NULL, check_part, &rest);

	check_part(&all);
	if (threaded)
		pthread_join(thread, NULL);
	else
		check_part(&rest);
	for (size_t i = 0; i < graph->channel_count * all.dependencies.words; i++)
		all.dependencies.bits[i] |= rest.dependencies.bits[i];
	for (u32 c = 0; c < graph->channel_count; c++)
		all.load[c] += rest.load[c];
	all.quality.unreachable += rest.quality.unreachable;
	if (rest.quality.max_hops > all.quality.max_hops)
		all.quality.max_hops = rest.quality.max_hops;
	free(rest.dependencies.bits);
	free(rest.load);
	return all;
}

static bool in_tree(const struct graph *graph, const u32 *tree, u32 c)
{
	return tree[graph->channels[c].from] == c ||
	       tree[graph->channels[c].to] == graph->channels[c].reverse;
}

/* A multicast packet leaves by every other branch of its tree. */
static void add_tree(struct dependencies *dependencies, const u32 *tree)
{
	const struct graph *graph = dependencies->graph;

	for (u32 c = 0; c < graph->channel_count; c++) {
		if (!in_tree(graph, tree, c))
			continue;
		graph_for_each_channel(next, graph, graph->channels[c].to)
			if (next != graph->channels[c].reverse && in_tree(graph, tree, next))
				add_dependency(dependencies, c, graph->channels[next].port);
	}
}

/* Returns the next channel on which `c` depends, looking from port `*port` on, or GRAPH_NONE. */
static u32 next_dependency(const struct dependencies *dependencies, u32 c, u16 *port)
{
	while (*port <= dependencies->graph->top_port) {
		u32 at = (*port)++;

		if (dependencies->bits[c * dependencies->words + at / 64] >> at % 64 & 1)
			return graph_channel_at(dependencies->graph,
						dependencies->graph->channels[c].to, at);
	}
	return GRAPH_NONE;
}

/* Searches depth first, and returns a channel that is on a cycle, or GRAPH_NONE. */
static u32 find_cycle(const struct dependencies *dependencies)
{
	enum {
		NEW,
		OPEN,
		DONE
	};
	u32 count = dependencies->graph->channel_count, found = GRAPH_NONE;
	u32 *stack = memory_alloc(count, sizeof(*stack));
	u16 *port = memory_alloc(count, sizeof(*port));
	u8 *state = memory_alloc(count, 1);

	for (u32 start = 0; start < count && found == GRAPH_NONE; start++) {
		u32 depth = 0;

		if (state[start] == NEW)
			stack[depth++] = start;
		while (depth && found == GRAPH_NONE) {
			u32 c = stack[depth - 1], next = next_dependency(dependencies, c, &port[c]);

			state[c] = next == GRAPH_NONE ? DONE : OPEN;
			if (next == GRAPH_NONE)
				depth--;
			else if (state[next] == OPEN)
				found = next;
			else if (state[next] == NEW)
				stack[depth++] = next;
		}
	}
	free(stack);
	free(port);
	free(state);
	return found;
}

struct route_quality route_check(const struct route_tables *tables, u32 *load)
{
	const struct graph *graph = tables->graph;
	struct check_part found = check_tables(tables);

	found.quality.load_bound = graph_load_bound(graph);
	for (u32 i = 0; i < tables->tree_count; i++)
		add_tree(&found.dependencies, tables->trees[i]);
	found.quality.loop_channel = find_cycle(&found.dependencies);
	for (u32 c = 0; c < graph->channel_count; c++) {
		load[c] = found.load[c];
		if (load[c] > found.quality.max_load)
			found.quality.max_load = load[c];
	}
	free(found.dependencies.bits);
	free(found.load);
	return found.quality;
}
