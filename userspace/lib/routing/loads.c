// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/routing/steps.h"

float *loads_slowness(const struct graph *graph)
{
	float *slowness = memory_alloc(graph->channel_count, sizeof(*slowness));
	u32 usual = 0, votes = 0;

	/* Boyer and Moore's majority vote. */
	for (u32 c = 0; c < graph->channel_count; c++) {
		if (!votes)
			usual = graph->channels[c].mbps;
		votes += graph->channels[c].mbps == usual ? 1 : -1;
	}
	for (u32 c = 0; c < graph->channel_count; c++)
		slowness[c] = (float)usual / (float)graph->channels[c].mbps;
	return slowness;
}

double loads_highest(const struct routes *routes)
{
	float *slowness = loads_slowness(&routes->graph);
	double highest = 0;

	for (u32 c = 0; c < routes->graph.channel_count; c++)
		if ((double)slowness[c] * routes->load[c] > highest)
			highest = (double)slowness[c] * routes->load[c];
	free(slowness);
	return highest;
}

double loads_bound(const struct graph *graph)
{
	float *slowness = loads_slowness(graph);
	double bound = 0;

	for (u32 s = 0; s < graph->switch_count; s++) {
		double capacity = 0;

		graph_for_each_channel(c, graph, s)
			capacity += 1 / slowness[c];
		if (capacity > 0 && graph_routes_from(graph, s) / capacity > bound)
			bound = graph_routes_from(graph, s) / capacity;
	}
	free(slowness);
	return bound;
}

static int compare_loads(const void *a, const void *b)
{
	float x = *(const float *)a, y = *(const float *)b;

	return (x < y) - (x > y);
}

double loads_lowest_goal(const struct graph *graph)
{
	u32 step = 0;

	for (u32 s = 0; s < graph->switch_count; s++)
		if (graph->switches[s].hosts > step)
			step = graph->switches[s].hosts;
	return loads_bound(graph) + step;
}

double loads_goal(const struct routes *routes)
{
	const struct graph *graph = &routes->graph;
	float *loads = loads_slowness(graph);
	double goal = loads_lowest_goal(graph);

	for (u32 c = 0; c < graph->channel_count; c++)
		loads[c] *= (float)routes->load[c];
	qsort(loads, graph->channel_count, sizeof(*loads), compare_loads);
	if (graph->channel_count && loads[graph->channel_count / 16] > goal)
		goal = loads[graph->channel_count / 16];
	free(loads);
	return goal;
}
