// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/fabric/graph.h"

#include "userspace/lib/util/memory.h"

#define ON_STACK (GRAPH_NONE - 1)
#define UNSEEN (GRAPH_NONE - 2)

void graph_add_switch(struct graph *graph, u64 guid)
{
	*MEMORY_APPEND(graph->switches, graph->switch_count) =
		(struct graph_switch){ .guid = guid,
				       .first_channel = graph->channel_count,
				       .first_destination = graph->destination_count };
}

void graph_add_channel(struct graph *graph, u8 port, u32 to, u8 to_port, u32 mbps)
{
	/* `reverse` holds a port until every channel has its number. */
	*MEMORY_APPEND(graph->channels, graph->channel_count) =
		(struct graph_channel){ graph->switch_count - 1, to, to_port, mbps, port };
	if (port > graph->top_port)
		graph->top_port = port;
}

static void add_destinations(struct graph *graph, u8 port, u16 lid, u32 lid_count, bool host)
{
	if (!lid)
		return;
	for (u32 i = 0; i < lid_count; i++)
		*MEMORY_APPEND(graph->destinations, graph->destination_count) =
			(struct graph_destination){ graph->switch_count - 1, lid + i, port, host,
						    false };
	if (lid + lid_count - 1 > graph->top_lid)
		graph->top_lid = lid + lid_count - 1;
	if (host) {
		graph->switches[graph->switch_count - 1].hosts++;
		graph->host_count++;
		graph->host_lid_count += lid_count;
	}
}

void graph_add_end_port(struct graph *graph, u8 port, u16 lid, u32 lid_count)
{
	add_destinations(graph, port, lid, lid_count, port != 0);
}

void graph_add_aggregation_node(struct graph *graph, u8 port, u16 lid, u32 lid_count)
{
	add_destinations(graph, port, lid, lid_count, false);
}

void graph_finish(struct graph *graph)
{
	size_t stride = graph->top_port + 1, size = graph->switch_count * stride;

	graph_add_switch(graph, 0);
	graph->switch_count--;
	if (!graph->destinations)
		graph->destinations = memory_alloc(1, sizeof(*graph->destinations));
	graph->channel_by_port = memory_alloc(size, sizeof(u32));
	memset(graph->channel_by_port, 0xff, size * sizeof(u32));
	for (u32 c = 0; c < graph->channel_count; c++)
		graph->channel_by_port[graph->channels[c].from * stride + graph->channels[c].port] =
			c;
	for (u32 c = 0; c < graph->channel_count; c++)
		graph->channels[c].reverse =
			graph_channel_at(graph, graph->channels[c].to, graph->channels[c].reverse);
}

void graph_copy(struct graph *copy, const struct graph *graph)
{
	*copy = *graph;
	copy->switches =
		memory_dup(graph->switches, (graph->switch_count + 1) * sizeof(*graph->switches));
	copy->channels =
		memory_dup(graph->channels, graph->channel_count * sizeof(*graph->channels));
	copy->destinations = memory_dup(graph->destinations,
					graph->destination_count * sizeof(*graph->destinations));
	copy->channel_by_port =
		memory_dup(graph->channel_by_port,
			   (size_t)graph->switch_count * (graph->top_port + 1) * sizeof(u32));
}

void graph_free(struct graph *graph)
{
	free(graph->switches);
	free(graph->channels);
	free(graph->destinations);
	free(graph->channel_by_port);
	*graph = (struct graph){ 0 };
}

bool graph_equal(const struct graph *a, const struct graph *b)
{
	bool same = a->switch_count == b->switch_count && a->channel_count == b->channel_count &&
		    a->destination_count == b->destination_count;

	for (u32 s = 0; same && s < a->switch_count; s++)
		same = a->switches[s].guid == b->switches[s].guid &&
		       a->switches[s].root == b->switches[s].root;
	for (u32 c = 0; same && c < a->channel_count; c++) {
		const struct graph_channel *x = &a->channels[c], *y = &b->channels[c];

		same = x->to == y->to && x->reverse == y->reverse && x->port == y->port &&
		       x->mbps == y->mbps;
	}
	for (u32 d = 0; same && d < a->destination_count; d++) {
		const struct graph_destination *x = &a->destinations[d], *y = &b->destinations[d];

		same = x->at == y->at && x->lid == y->lid && x->port == y->port &&
		       x->host == y->host && x->secondary == y->secondary;
	}
	return same;
}

u32 graph_find(const struct graph *graph, u64 guid)
{
	u32 low = 0, high = graph->switch_count;

	while (low < high) {
		u32 middle = (low + high) / 2;

		if (graph->switches[middle].guid == guid)
			return middle;
		if (graph->switches[middle].guid < guid)
			low = middle + 1;
		else
			high = middle;
	}
	return GRAPH_NONE;
}

s64 graph_load_at(const struct graph *graph, const u32 *load, u64 guid, u32 port)
{
	u32 s = graph_find(graph, guid);
	u32 c = s == GRAPH_NONE ? GRAPH_NONE : graph_channel_at(graph, s, port);

	return c == GRAPH_NONE ? -1 : (s64)load[c];
}

u32 graph_routes_from(const struct graph *graph, u32 s)
{
	u32 remote = graph->host_lid_count;

	graph_for_each_destination(d, graph, s)
		remote -= d->host;
	return graph->switches[s].hosts * remote;
}

u32 graph_load_bound(const struct graph *graph)
{
	u32 bound = 0;

	for (u32 s = 0; s < graph->switch_count; s++) {
		u32 links = graph_degree(graph, s);
		u32 share = links ? (graph_routes_from(graph, s) + links - 1) / links : 0;

		if (share > bound)
			bound = share;
	}
	return bound;
}

void graph_distances(const struct graph *graph, u32 *queue, u32 count, u32 *distance)
{
	memset(distance, 0xff, graph->switch_count * sizeof(*distance));
	for (u32 i = 0; i < count; i++)
		distance[queue[i]] = 0;
	for (u32 i = 0; i < count; i++) {
		graph_for_each_channel(c, graph, queue[i]) {
			u32 to = graph->channels[c].to;

			if (distance[to] == GRAPH_NONE) {
				distance[to] = distance[queue[i]] + 1;
				queue[count++] = to;
			}
		}
	}
}

u32 *graph_heights(const struct graph *graph)
{
	u32 *queue = memory_alloc(graph->switch_count, sizeof(u32)), count = 0;
	u32 *height = memory_alloc(graph->switch_count, sizeof(u32));

	for (u32 s = 0; s < graph->switch_count; s++)
		if (graph->switches[s].hosts)
			queue[count++] = s;
	if (count)
		graph_distances(graph, queue, count, height);
	free(queue);
	return height;
}

void graph_walk_init(struct graph_walk *walk, const struct graph *graph)
{
	size_t count = graph->switch_count;
	u32 *all = memory_alloc(5 * count, sizeof(u32));

	*walk = (struct graph_walk){
		all, all + count, all + 2 * count, all + 3 * count, all + 4 * count, 0
	};
}

void graph_walk_free(struct graph_walk *walk)
{
	free(walk->channel);
}

void graph_walk_follow(struct graph_walk *walk, const struct graph *graph, const u8 *row,
		       const struct graph_destination *destination)
{
	u32 *restrict channel = walk->channel, *restrict hops = walk->hops;
	u32 *restrict order = walk->order, *restrict stack = walk->stack;
	u32 count = 0, switches = graph->switch_count;

	for (u32 s = 0; s < switches; s++) {
		channel[s] = graph_channel_at(graph, s, row[s]);
		hops[s] = channel[s] == GRAPH_NONE ? GRAPH_NONE : UNSEEN;
	}
	channel[destination->at] = GRAPH_NONE;
	hops[destination->at] = GRAPH_NONE;
	if (row[destination->at] == destination->port) {
		hops[destination->at] = 0;
		order[count++] = destination->at;
	}
	for (u32 start = 0; start < switches; start++) {
		u32 depth = 0, s = start, distance;

		for (; hops[s] == UNSEEN; s = graph->channels[channel[s]].to) {
			hops[s] = ON_STACK;
			stack[depth++] = s;
		}
		distance = hops[s] == ON_STACK ? GRAPH_NONE : hops[s];
		while (depth--) {
			if (distance != GRAPH_NONE) {
				distance++;
				order[count++] = stack[depth];
			}
			hops[stack[depth]] = distance;
		}
	}
	walk->count = count;
}

void graph_walk_add_load(struct graph_walk *walk, const struct graph *graph, u32 *load)
{
	for (u32 s = 0; s < graph->switch_count; s++)
		walk->flow[s] = graph->switches[s].hosts;
	for (u32 i = walk->count; i-- > 1;) {
		u32 s = walk->order[i], flow = walk->flow[s];

		if (flow) {
			load[walk->channel[s]] += flow;
			walk->flow[graph->channels[walk->channel[s]].to] += flow;
		}
	}
}
