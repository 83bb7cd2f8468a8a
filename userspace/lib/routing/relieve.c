// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Takes routes off the channels whose load is above a goal, and leaves all other entries alone.
 *
 * For each LID it starts at the overloaded channels, and works back towards the senders. A switch
 * may take any other next hop that is as near to the LID and makes no forbidden turn. A move must
 * lower the same kind of penalty as in balance.c. Entries are read only when they are needed, so
 * the work depends on the overloaded routes and not on the size of the fabric.
 */
#include "userspace/lib/routing/steps.h"

#define RELIEF_SQUARINGS 4

/* Choosing entries for switches without flow is slow, so the first passes do without. */
#define PLAIN_PASSES 2

/* What is used most of a channel. */
struct relief_channel {
	double weight; /* the penalty for one more route */
	u32 to;
	u8 port, reverse_port;
	bool goes_up, overloaded;
};

/* A switch's entry for the current LID. */
struct relief_entry {
	double weight;	 /* of its channel */
	u32 channel, to; /* GRAPH_NONE at the destination */
	u32 hops, flow;
	/* Each equals the reliever's `visit` once that has been done for the current LID. */
	u32 read, counted, tuned;
	bool goes_up, overloaded;
};

struct reliever {
	struct routes *routes;
	const struct graph *graph;
	const struct relief *relief;
	struct relief_channel *channels;
	struct relief_entry *entries;
	float *slowness;
	struct graph_channel *overloaded; /* as of the start of the pass */
	u32 overloaded_count;
	u32 lid, visit;
	u8 *row;
	u64 effort; /* the channels examined */
	bool tunes, has_moved;
};

static double relief_penalty(const struct reliever *r, u32 c, u32 load)
{
	return loads_power((double)r->slowness[c] * load, RELIEF_SQUARINGS);
}

static void set_load(struct reliever *r, u32 c, u32 load)
{
	r->routes->load[c] = load;
	r->channels[c].weight = relief_penalty(r, c, load + 1) - relief_penalty(r, c, load);
	r->channels[c].overloaded = (double)r->slowness[c] * load > r->relief->goal;
}

static void set_entry(struct reliever *r, struct relief_entry *entry, u32 c)
{
	entry->channel = c;
	entry->to = r->channels[c].to;
	entry->weight = r->channels[c].weight;
	entry->goes_up = r->channels[c].goes_up;
	entry->overloaded = r->channels[c].overloaded;
}

/* NOLINTBEGIN(misc-no-recursion): each of these goes one hop along a path, and paths are short */

/* Reads the entries of the path from `s` from the tables. */
static void read_path(struct reliever *r, u32 s)
{
	struct relief_entry *entry = &r->entries[s];

	entry->read = r->visit;
	set_entry(r, entry, graph_channel_at(r->graph, s, r->row[s]));
	if (r->entries[entry->to].read != r->visit)
		read_path(r, entry->to);
	entry->hops = r->entries[entry->to].hops + 1;
}

static inline struct relief_entry *entry_of(struct reliever *r, u32 s)
{
	if (r->entries[s].read != r->visit)
		read_path(r, s);
	return &r->entries[s];
}

/* Whether the switch at the far end of `c` sends its packets back over the same link. */
static bool sends_back(const struct reliever *r, u32 c)
{
	return r->row[r->channels[c].to] == r->channels[c].reverse_port;
}

static u32 flow_of(struct reliever *r, u32 s)
{
	struct relief_entry *entry = &r->entries[s];

	if (entry->counted != r->visit) {
		entry->counted = r->visit;
		entry->flow = r->graph->switches[s].hosts;
		graph_for_each_channel(c, r->graph, s)
			if (sends_back(r, c))
				entry->flow += flow_of(r, r->channels[c].to);
	}
	return entry->flow;
}

static bool path_is_overloaded(struct reliever *r, u32 s)
{
	const struct relief_entry *entry = entry_of(r, s);

	while (entry->hops && !entry->overloaded)
		entry = &r->entries[entry->to];
	return entry->overloaded;
}

static double path_weight(const struct reliever *r, const struct relief_entry *entry)
{
	double sum = 0;

	for (; entry->hops; entry = &r->entries[entry->to])
		sum += entry->weight;
	return sum;
}

/*
 * A switch may go up unless another comes down to it. Tuned entries are not in the tables yet, so
 * while there are any, only a switch that already goes up may do so.
 */
static bool may_go_up(struct reliever *r, u32 s)
{
	if (entry_of(r, s)->goes_up || r->tunes)
		return r->entries[s].goes_up;
	graph_for_each_channel(c, r->graph, s)
		if (r->channels[c].goes_up && sends_back(r, c))
			return false;
	return true;
}

static inline bool is_alternative(struct reliever *r, u32 s, u32 c)
{
	const struct relief_entry *next = entry_of(r, r->channels[c].to);

	return next->hops + 1 == entry_of(r, s)->hops &&
	       (r->channels[c].goes_up ? may_go_up(r, s) : !next->goes_up);
}

/* Returns the channel that starts the lightest path from `s`. */
static u32 lightest_channel(struct reliever *r, u32 s)
{
	const struct relief_entry *entry = entry_of(r, s);
	double least = path_weight(r, entry);
	u32 best = entry->channel;

	r->effort += graph_degree(r->graph, s);
	graph_for_each_channel(c, r->graph, s) {
		double sum = r->channels[c].weight;

		if (sum >= least || !is_alternative(r, s, c))
			continue;
		sum += path_weight(r, &r->entries[r->channels[c].to]);
		if (sum < least) {
			least = sum;
			best = c;
		}
	}
	return best;
}

/*
 * Gives the lightest path to each switch without flow that `s` might use. The tables get such an
 * entry only if a move then uses it.
 */
static void tune_ahead(struct reliever *r, u32 s)
{
	graph_for_each_channel(c, r->graph, s) {
		u32 to = r->channels[c].to;

		if (r->entries[to].tuned == r->visit || !is_alternative(r, s, c) || flow_of(r, to))
			continue;
		r->entries[to].tuned = r->visit;
		tune_ahead(r, to);
		set_entry(r, &r->entries[to], lightest_channel(r, to));
	}
}

/* Both paths are equally long, so they can be followed in step until they meet. */
static bool lowers_penalty(const struct reliever *r, u32 flow, u32 old, u32 new)
{
	const u32 *load = r->routes->load;
	double saved = 0, added = 0;
	bool relieves = false;

	while (old != new) {
		saved += relief_penalty(r, old, load[old]) -
			 relief_penalty(r, old, load[old] - flow);
		added += relief_penalty(r, new, load[new] + flow) -
			 relief_penalty(r, new, load[new]);
		relieves |= r->channels[old].overloaded;
		old = r->entries[r->channels[old].to].channel;
		new = r->entries[r->channels[new].to].channel;
	}
	return relieves && added < saved * (1 - 1e-9);
}

/* Adds `flow`, which may be negative, to the path from `s`, and writes that path to the tables. */
static void shift_flow(struct reliever *r, u32 s, u32 flow)
{
	for (; r->entries[s].hops; s = r->entries[s].to) {
		u32 c = r->entries[s].channel;

		set_load(r, c, r->routes->load[c] + flow);
		set_entry(r, &r->entries[s], c);
		r->row[s] = r->channels[c].port;
		r->entries[r->entries[s].to].flow += flow;
	}
}

static void move_if_better(struct reliever *r, u32 s, u32 flow)
{
	u32 best;

	if (r->tunes)
		tune_ahead(r, s);
	best = lightest_channel(r, s);
	if (!lowers_penalty(r, flow, r->entries[s].channel, best))
		return;
	shift_flow(r, s, -flow);
	set_entry(r, &r->entries[s], best);
	shift_flow(r, s, flow);
	r->has_moved = true;
}

/* Moves the entry of `s`, and then those behind it, while its path is overloaded. */
static void relieve_from(struct reliever *r, u32 s)
{
	const u64 *movable = r->relief->movable;

	if (!flow_of(r, s) || !path_is_overloaded(r, s))
		return;
	if (!movable || entry_set_has(movable, r->graph, r->lid, s))
		move_if_better(r, s, r->entries[s].flow);
	if (r->entries[s].flow == r->graph->switches[s].hosts)
		return;
	graph_for_each_channel(c, r->graph, s)
		if (sends_back(r, c))
			relieve_from(r, r->channels[c].to);
}

/* NOLINTEND(misc-no-recursion) */

static void relieve_lid(struct reliever *r, const struct graph_destination *destination)
{
	r->lid = destination->lid;
	r->row = routes_row(r->routes, r->lid);
	r->entries[destination->at] = (struct relief_entry){ .channel = GRAPH_NONE,
							     .to = GRAPH_NONE,
							     .read = ++r->visit };
	r->entries[destination->at].tuned = r->visit;
	array_for_each(channel, r->overloaded, r->overloaded_count)
		if (r->row[channel->from] == channel->port &&
		    r->channels[graph_channel_at(r->graph, channel->from, channel->port)]
			    .overloaded)
			relieve_from(r, channel->from);
}

static void list_overloaded(struct reliever *r)
{
	r->overloaded_count = 0;
	for (u32 c = 0; c < r->graph->channel_count; c++)
		if (r->channels[c].overloaded)
			r->overloaded[r->overloaded_count++] = r->graph->channels[c];
}

u64 relieve_channels(struct routes *routes, const struct relief *relief)
{
	const struct graph *graph = &routes->graph;
	u64 limit = relief->max_effort ? relief->max_effort : balance_effort_limit(graph);
	struct reliever r = {
		.routes = routes,
		.graph = graph,
		.relief = relief,
		.channels = memory_alloc(graph->channel_count, sizeof(struct relief_channel)),
		.entries = memory_alloc(graph->switch_count, sizeof(struct relief_entry)),
		.slowness = loads_slowness(graph),
		.overloaded = memory_alloc(graph->channel_count, sizeof(struct graph_channel)),
	};

	for (u32 c = 0; c < graph->channel_count; c++) {
		const struct graph_channel *channel = &graph->channels[c];

		r.channels[c] = (struct relief_channel){
			.to = channel->to,
			.port = channel->port,
			.reverse_port = graph->channels[channel->reverse].port,
			.goes_up = routes_goes_up(routes, c),
		};
		set_load(&r, c, routes->load[c]);
	}
	list_overloaded(&r);
	for (u32 pass = 0; pass < relief->passes && r.overloaded_count; pass++) {
		r.has_moved = false;
		r.tunes = pass >= PLAIN_PASSES;
		array_for_each(destination, graph->destinations, graph->destination_count)
			if (destination->host &&
			    (!relief->max_effort || r.effort < relief->max_effort) &&
			    (!relief->wanted || relief->wanted[destination->lid]))
				relieve_lid(&r, destination);
		list_overloaded(&r);
		if ((!r.has_moved && r.tunes) || r.effort >= limit)
			break;
	}
	free(r.channels);
	free(r.entries);
	free(r.slowness);
	free(r.overloaded);
	return r.effort;
}
