// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Repair starts from a copy of the previous ranks and tables. For one LID, a switch is "cut off" if
 * its entries no longer lead there, or do so only by a forbidden turn. Cut-off switches are
 * reconnected nearest first, each by its old entry if that works again, and otherwise by the least
 * loaded legal path. LIDs that are new are routed by balance.c. Then relieve.c spreads the routes
 * of the switches that were cut off, which had to move anyway. No other route changes.
 */

#include "userspace/lib/util/memory.h"
#include "userspace/lib/routing/steps.h"

#define SPREADING_PASSES 12

struct repairer {
	struct routes *routes;
	const struct graph *graph;
	struct graph_walk walk; /* a switch is cut off while its `hops` is GRAPH_NONE */
	float *slowness;
	bool *was_cut;
	u32 *cut, cut_count;
	u64 *moved;  /* the set of entries for host LIDs that were cut off, or NULL if none was */
	bool failed; /* some switch could not be reconnected */
};

u32 *repair_match_switches(const struct graph *graph, const struct graph *old)
{
	u32 *old_index = memory_alloc(graph->switch_count, sizeof(*old_index));

	for (u32 s = 0; s < graph->switch_count; s++)
		old_index[s] = graph_find(old, graph->switches[s].guid);
	return old_index;
}

/* Whether the settings still say the same about a switch, and about the hosts that it has kept. */
static bool has_same_roles(const struct graph *graph, u32 s, const struct graph *old, u32 old_s)
{
	const struct graph_destination *was =
		old->destinations + old->switches[old_s].first_destination;
	const struct graph_destination *end =
		old->destinations + old->switches[old_s + 1].first_destination;

	/* Both lists are in the order of the ports. */
	graph_for_each_destination(d, graph, s) {
		while (was < end && was->port < d->port)
			was++;
		if (was < end && was->lid == d->lid && was->secondary != d->secondary)
			return false;
	}
	return graph->switches[s].root == old->switches[old_s].root;
}

bool repair_suffices(const struct graph *graph, const struct routes *previous)
{
	const struct graph *old = &previous->graph;
	u32 *old_index = repair_match_switches(graph, old);
	bool known = 4 * graph->host_count <= 5 * previous->planned_hosts;

	for (u32 s = 0; known && s < graph->switch_count; s++)
		known = old_index[s] != GRAPH_NONE && has_same_roles(graph, s, old, old_index[s]) &&
			(old->switches[old_index[s]].hosts || !graph->switches[s].hosts);
	for (u32 c = 0; known && c < graph->channel_count; c++) {
		const struct graph_channel *channel = &graph->channels[c];
		u32 was = graph_channel_at(old, old_index[channel->from], channel->port);

		known = was != GRAPH_NONE && old->channels[was].to == old_index[channel->to] &&
			old->channels[was].mbps == channel->mbps;
	}
	free(old_index);
	return known;
}

/* Copies the previous ranks and tables. Returns which LIDs are new or have moved, by LID. */
static bool *copy_previous(struct routes *routes, const struct routes *previous)
{
	const struct graph *graph = &routes->graph;
	u32 *old_index = repair_match_switches(graph, &previous->graph);
	bool *is_new = memory_alloc(graph->top_lid + 1, sizeof(*is_new));

	for (u32 s = 0; s < graph->switch_count; s++)
		routes->rank[s] = previous->rank[old_index[s]];
	for (u32 d = 0; d < graph->destination_count; d++) {
		const struct graph_destination *destination = &graph->destinations[d];
		u32 lid = destination->lid;
		u8 *row = routes_row(routes, lid);

		is_new[lid] = true;
		graph_for_each_destination(old, &previous->graph, old_index[destination->at])
			is_new[lid] &= old->lid != lid || old->port != destination->port ||
				       old->host != destination->host;
		for (u32 s = 0; !is_new[lid] && s < graph->switch_count; s++)
			row[s] = routes_row(previous, lid)[old_index[s]];
	}
	free(old_index);
	return is_new;
}

/* The ranks are valid if only one switch has no channel that goes up. */
static bool order_is_valid(const struct routes *routes)
{
	u32 peaks = 0;

	for (u32 s = 0; s < routes->graph.switch_count; s++) {
		bool peak = true;

		graph_for_each_channel(c, &routes->graph, s)
			peak &= !routes_goes_up(routes, c);
		peaks += peak;
	}
	return peaks == 1;
}

/* Whether `c` leads to a switch that reaches the LID, with no forbidden turn there. */
static bool may_take(const struct repairer *r, u32 c)
{
	u32 to = r->graph->channels[c].to, after = r->walk.channel[to];

	return r->walk.hops[to] != GRAPH_NONE &&
	       (after == GRAPH_NONE || routes_goes_up(r->routes, c) ||
		!routes_goes_up(r->routes, after));
}

/* Follows the tables, and counts as cut off those that arrive only by a forbidden turn. */
static void follow(struct repairer *r, const struct graph_destination *destination)
{
	struct graph_walk *walk = &r->walk;
	u32 kept = 1;

	graph_walk_follow(walk, r->graph, routes_row(r->routes, destination->lid), destination);
	for (u32 i = 1; i < walk->count; i++) {
		u32 s = walk->order[i];

		if (may_take(r, walk->channel[s]))
			walk->order[kept++] = s;
		else
			walk->hops[s] = GRAPH_NONE;
	}
	walk->count = kept;
}

static void add_along(struct repairer *r, u32 c, u32 flow)
{
	for (; c != GRAPH_NONE; c = r->walk.channel[r->graph->channels[c].to])
		r->routes->load[c] += flow;
}

/*
 * Adds `flow`, which may be negative, to the cut-off switches that the old entries lead through
 * from `s`. If they lead to a switch that has been reconnected, it goes onto that one's new path.
 */
static void pass_on(struct repairer *r, u32 s, u32 flow)
{
	while (r->walk.channel[s] != GRAPH_NONE) {
		s = r->graph->channels[r->walk.channel[s]].to;
		if (r->walk.hops[s] != GRAPH_NONE) {
			if (r->was_cut[s])
				add_along(r, r->walk.channel[s], flow);
			return;
		}
		r->walk.flow[s] += flow;
	}
}

static double path_cost(const struct repairer *r, u32 c, u32 flow)
{
	double sum = 0;

	for (; c != GRAPH_NONE; c = r->walk.channel[r->graph->channels[c].to]) {
		double load = (double)r->slowness[c] * (r->routes->load[c] + flow);

		sum += load * load * load * load;
	}
	return sum;
}

static bool leads_in(const struct repairer *r, u32 c, u32 hops)
{
	return r->walk.hops[r->graph->channels[c].to] == hops - 1 && may_take(r, c);
}

/*
 * Gives `s` a path of `hops` channels, by its old entry if possible. Returns false if it has none.
 */
static bool reconnect(struct repairer *r, u32 s, u32 hops)
{
	u32 best = r->walk.channel[s], flow = r->walk.flow[s];
	double least = 0;

	if (best == GRAPH_NONE || !leads_in(r, best, hops)) {
		best = GRAPH_NONE;
		graph_for_each_channel(c, r->graph, s) {
			double cost;

			if (!leads_in(r, c, hops))
				continue;
			cost = path_cost(r, c, flow);
			if (best == GRAPH_NONE || cost < least) {
				least = cost;
				best = c;
			}
		}
	}
	if (best == GRAPH_NONE)
		return false;
	pass_on(r, s, -flow);
	r->walk.channel[s] = best;
	r->walk.hops[s] = hops;
	add_along(r, best, flow);
	return true;
}

static void repair_lid(struct repairer *r, const struct graph_destination *destination)
{
	u8 *row = routes_row(r->routes, destination->lid);

	follow(r, destination);
	r->cut_count = 0;
	for (u32 s = 0; s < r->graph->switch_count; s++) {
		r->walk.flow[s] = r->graph->switches[s].hosts;
		r->was_cut[s] = r->walk.hops[s] == GRAPH_NONE;
		if (r->was_cut[s])
			r->cut[r->cut_count++] = s;
	}
	if (destination->host && !r->moved)
		r->moved = entry_set_new(r->graph);
	for (u32 i = 0; i < r->cut_count; i++) {
		pass_on(r, r->cut[i], r->graph->switches[r->cut[i]].hosts);
		if (destination->host)
			entry_set_add(r->moved, r->graph, destination->lid, r->cut[i]);
	}
	for (u32 hops = 1; r->cut_count && hops < r->graph->switch_count; hops++) {
		u32 left = 0;

		for (u32 i = 0; i < r->cut_count; i++) {
			u32 s = r->cut[i];

			if (reconnect(r, s, hops))
				row[s] = r->graph->channels[r->walk.channel[s]].port;
			else
				r->cut[left++] = s;
		}
		r->cut_count = left;
	}
	r->failed |= r->cut_count != 0;
}

/* Counts the load of the routes that stay, and then repairs the others. */
static void repair_all(struct repairer *r, const bool *is_new)
{
	const struct graph *graph = r->graph;
	bool *broken = memory_alloc(graph->destination_count, sizeof(*broken));
	size_t load_size = graph->channel_count * sizeof(u32);
	u32 *host_load;

	for (u32 d = 0; d < graph->destination_count; d++) {
		if (is_new[graph->destinations[d].lid])
			continue;
		follow(r, &graph->destinations[d]);
		broken[d] = r->walk.count < graph->switch_count;
		if (graph->destinations[d].host)
			graph_walk_add_load(&r->walk, graph, r->routes->load);
	}
	for (u32 d = 0; d < graph->destination_count; d++)
		if (broken[d] && graph->destinations[d].host)
			repair_lid(r, &graph->destinations[d]);
	/* Paths to the switches' own LIDs add no load, so the load is restored afterwards. */
	host_load = memory_dup(r->routes->load, load_size);
	for (u32 d = 0; d < graph->destination_count; d++)
		if (broken[d] && !graph->destinations[d].host)
			repair_lid(r, &graph->destinations[d]);
	memcpy(r->routes->load, host_load, load_size);
	free(host_load);
	free(broken);
}

/* The goal is never below the highest load before the failure, which nothing here can lower. */
static void spread_moved(struct repairer *r, const struct routes *previous)
{
	struct relief relief = { .goal = loads_bound(r->graph),
				 .passes = SPREADING_PASSES,
				 .movable = r->moved };
	double before = loads_highest(previous);

	if (before > relief.goal)
		relief.goal = before;
	relieve_channels(r->routes, &relief);
}

bool repair_routes(struct routes *routes, const struct routes *previous)
{
	const struct graph *graph = &routes->graph;
	bool *is_new = copy_previous(routes, previous);
	struct repairer r = {
		.routes = routes,
		.graph = graph,
		.slowness = loads_slowness(graph),
		.was_cut = memory_alloc(graph->switch_count, sizeof(bool)),
		.cut = memory_alloc(graph->switch_count, sizeof(u32)),
	};

	routes->engine = previous->engine;
	routes->planned_hosts = previous->planned_hosts;
	routes->planned_load = previous->planned_load;
	routes->fair_load = previous->fair_load;
	routes->is_tree = previous->is_tree;
	if (!order_is_valid(routes))
		order_repair(routes);
	graph_walk_init(&r.walk, graph);
	repair_all(&r, is_new);
	if (memchr(is_new, true, graph->top_lid + 1)) {
		balance_hosts(routes, is_new, UINT32_MAX);
		balance_switches(routes);
	}
	if (r.moved && !r.failed && routes->engine != ENGINE_MINHOP)
		spread_moved(&r, previous);
	graph_walk_free(&r.walk);
	free(r.moved);
	free(r.slowness);
	free(r.was_cut);
	free(r.cut);
	free(is_new);
	return !r.failed;
}
