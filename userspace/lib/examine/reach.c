// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * How far each finding reaches: the routes that cross its cable or switch, and the hosts that send
 * or receive on those routes. For a request with hosts, also whether it lies on their paths at all.
 */
#include "userspace/lib/examine/checks.h"

/* Hosts are counted for 64 findings in each pass over the tables, and for so many in all. */
#define BATCH 64
#define MOST_COUNTED 256

/* The findings about a cable or a switch. For the others, only their check knows the reach. */
static const struct fabric_port *subject_of(const struct examination *e,
					    const struct diag_finding *finding)
{
	const struct fabric_port *port = place_port(e->fabric, &finding->from);

	if (!port || finding->routes >= 0 || finding->kind == DIAG_UNREAD ||
	    finding->kind == DIAG_OLD_ERRORS)
		return NULL;
	if (port->peer)
		return fabric_is_switch(port->node) ? port : port->peer;
	/* A missing cable burdens its switch. What is behind a silent port is unknown. */
	return fabric_is_switch(port->node) && !port->peer_error ? port->node->ports : NULL;
}

static void count_routes(const struct examination *e, const struct graph *graph, const u32 *load,
			 struct diag_finding *finding, const struct fabric_port *port)
{
	u32 others = e->request->hosts ? e->request->host_count - 1 : e->host_count - 1;
	u32 c = port_channel(graph, port);

	if (port->peer && !leads_to_switch(port)) {
		u32 hosts = finding->hosts < 0 ? leads_to_host(port) : finding->hosts;

		finding->hosts = hosts;
		finding->routes = 2 * (s64)hosts * others;
	} else if (load && port->peer) {
		finding->routes =
			c == GRAPH_NONE ? 0 : (s64)load[c] + load[graph->channels[c].reverse];
	} else if (load) {
		finding->routes = (s64)graph->switches[port->node->index].hosts * others;
		graph_for_each_channel(out, graph, port->node->index)
			finding->routes += load[graph->channels[out].reverse];
	}
}

/* In a mask, each bit stands for one finding of the batch. */
struct host_batch {
	struct diag_finding *findings[BATCH];
	u32 count;
	u64 *of_channel;      /* the findings that are on it */
	u64 *ahead, *senders; /* by switch: those on its way to this LID, and to any */
	u64 *receivers;	      /* by an end port's first LID */
};

static void mark_hosts(const struct examination *e, struct host_batch *batch)
{
	const struct graph *graph = &e->result.graph;
	struct graph_walk walk;

	graph_walk_init(&walk, graph);
	array_for_each(destination, graph->destinations, graph->destination_count) {
		u64 all = 0;

		if (!examine_is_destination(e, destination))
			continue;
		graph_walk_follow(&walk, graph,
				  e->survey->lfts + (size_t)destination->lid * graph->switch_count,
				  destination);
		batch->ahead[destination->at] = 0;
		for (u32 i = 1; i < walk.count; i++) {
			u32 s = walk.order[i], c = walk.channel[s];

			batch->ahead[s] =
				batch->of_channel[c] | batch->ahead[graph->channels[c].to];
			if (graph->switches[s].hosts) {
				batch->senders[s] |= batch->ahead[s];
				all |= batch->ahead[s];
			}
		}
		batch->receivers[fabric_end_by_lid(e->fabric, destination->lid)->lid] |= all;
	}
	graph_walk_free(&walk);
}

static void count_batch(const struct examination *e, struct host_batch *batch)
{
	const struct graph *graph = &e->result.graph;

	batch->ahead = memory_alloc(graph->switch_count, sizeof(u64));
	batch->senders = memory_alloc(graph->switch_count, sizeof(u64));
	batch->receivers = memory_alloc(e->fabric->top_lid + 1, sizeof(u64));
	mark_hosts(e, batch);
	fabric_for_each_end(end, e->fabric) {
		u64 mask;

		if (!fabric_end_is_host(end) || !examine_in_scope(e, end) ||
		    !leads_to_switch(end->port))
			continue;
		mask = batch->senders[end->port->peer->node->index] | batch->receivers[end->lid];
		for (u32 i = 0; i < batch->count; i++)
			batch->findings[i]->hosts += (s64)(mask >> i & 1);
	}
	free(batch->ahead);
	free(batch->senders);
	free(batch->receivers);
	memset(batch->of_channel, 0, graph->channel_count * sizeof(u64));
	batch->count = 0;
}

static void count_hosts(struct examination *e)
{
	const struct graph *graph = &e->result.graph;
	struct host_batch batch = { .of_channel = memory_alloc(graph->channel_count, sizeof(u64)) };
	u32 counted = 0;

	array_for_each(finding, e->result.findings, e->result.finding_count) {
		const struct fabric_port *port = subject_of(e, finding);

		if (!port || finding->hosts >= 0 || (port->peer && !leads_to_switch(port)) ||
		    counted++ >= MOST_COUNTED)
			continue;
		graph_for_each_channel(c, graph, port->node->index) {
			if (!port->number || port->number == graph->channels[c].port) {
				batch.of_channel[c] |= 1ull << batch.count;
				batch.of_channel[graph->channels[c].reverse] |= 1ull << batch.count;
			}
		}
		finding->hosts = 0;
		batch.findings[batch.count++] = finding;
		if (batch.count == BATCH)
			count_batch(e, &batch);
	}
	if (batch.count)
		count_batch(e, &batch);
	free(batch.of_channel);
}

/* Without tables, any shortest path may be the one that is used. Returns 1 for their channels. */
static u32 *shortest_paths(const struct graph *graph)
{
	u32 *used = memory_alloc(graph->channel_count, sizeof(u32));
	u32 *queue = memory_alloc(graph->switch_count, sizeof(u32));
	u32 *distance = memory_alloc(graph->switch_count, sizeof(u32));
	bool *on_path = memory_alloc(graph->switch_count, sizeof(bool));

	for (u32 source = 0; source < graph->switch_count; source++) {
		u32 reached = 0;

		if (!graph->switches[source].hosts)
			continue;
		queue[0] = source;
		graph_distances(graph, queue, 1, distance);
		for (u32 s = 0; s < graph->switch_count; s++) {
			on_path[s] = graph->switches[s].hosts;
			reached += distance[s] != GRAPH_NONE;
		}
		while (reached--) {
			u32 s = queue[reached];

			graph_for_each_channel(c, graph, s)
				if (on_path[s] &&
				    distance[graph->channels[c].to] + 1 == distance[s])
					used[c] = on_path[graph->channels[c].to] = true;
		}
	}
	free(queue);
	free(distance);
	free(on_path);
	return used;
}

/* Returns a number for each channel that is not 0 if the request's hosts use it. */
static const u32 *used_channels(struct examination *e)
{
	if (e->result.load)
		return e->result.load;
	if (!e->on_shortest_paths)
		e->on_shortest_paths = shortest_paths(&e->result.graph);
	return e->on_shortest_paths;
}

bool examine_is_on_paths(struct examination *e, const struct fabric_port *port)
{
	const struct graph *graph = &e->result.graph;
	const u32 *load;
	u32 c;

	if (!e->request->hosts || e->request->routes)
		return true;
	if (!port)
		return false;
	if (!fabric_is_switch(port->node)) {
		fabric_for_each_port(own, port->node)
			if (own->end && (own == port || !port->number) &&
			    examine_in_scope(e, own->end))
				return true;
		return false;
	}
	if (port->peer && port->peer->end)
		return examine_in_scope(e, port->peer->end);
	load = used_channels(e);
	c = port_channel(graph, port);
	if (c != GRAPH_NONE)
		return load[c] || load[graph->channels[c].reverse];
	graph_for_each_channel(out, graph, port->node->index)
		if (load[out])
			return true;
	return graph->switches[port->node->index].hosts;
}

static void keep_to_paths(struct examination *e)
{
	array_for_each(finding, e->result.findings, e->result.finding_count) {
		/* These concern every host. */
		bool kept = finding->kind <= DIAG_TWO_MASTERS ||
			    (!finding->from.node && !finding->related_count) ||
			    examine_is_on_paths(e, place_port(e->fabric, &finding->from));

		/* A leaf's missing uplinks are related to spines that other leaves use too. */
		for (u32 i = 0; i < finding->related_count && finding->kind != DIAG_MISSING_CABLE;
		     i++)
			kept |= examine_is_on_paths(e, place_port(e->fabric, &finding->related[i]));
		if (!kept)
			finding_drop(finding);
	}
	diag_sort(&e->result);
}

void examine_reach(struct examination *e)
{
	const struct routes *routes = e->request->routes;

	if (e->request->hosts)
		keep_to_paths(e);
	/* The SM does not count hosts, since it must not pause for a pass over its tables. */
	if (e->result.load)
		count_hosts(e);
	array_for_each(finding, e->result.findings, e->result.finding_count) {
		const struct fabric_port *port = subject_of(e, finding);

		if (port)
			count_routes(e, routes ? &routes->graph : &e->result.graph,
				     routes ? routes->load : e->result.load, finding, port);
	}
}
