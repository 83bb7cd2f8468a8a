// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Judges the routes between hosts that the switches' tables give. Routes from and to the switches
 * themselves are left out: they carry only management, and many SMs do not keep them free of loops.
 */
#include "userspace/lib/examine/checks.h"

/* Routes are unbalanced if the busiest link has so many percent of its load under fresh routes. */
#define UNBALANCED_PERCENT 125

/* Where the routes to one LID stop or go round, and how many do. */
struct route_break {
	enum break_kind {
		BREAK_LOOP,	 /* `port` is on the loop */
		BREAK_TABLE,	 /* the table of the switch of `port` */
		BREAK_DOWN_PORT, /* these two have one record for the fabric, with related places */
		BREAK_UNROUTED,
	} kind;
	const struct fabric_port *port, **related;
	u32 related_count, lids;
	u64 routes;
	u16 first_lid, last_lid;
};

struct table_check {
	struct examination *e;
	const struct graph *graph;
	struct graph_walk walk;
	struct key_map breaks, related; /* by a port's address, or by kind */
	u32 *end_of;	 /* by switch: where its packets stop, or a switch on their loop */
	bool incomplete; /* some routes lead into what could not be read */
};

static const u8 *lft_row(const struct examination *e, u32 lid)
{
	return e->survey->lfts + (size_t)lid * e->fabric->switch_count;
}

static void count_break(struct table_check *check, enum break_kind kind,
			const struct fabric_port *port, u16 lid, u32 routes)
{
	bool shared = kind >= BREAK_DOWN_PORT;
	u64 key = shared ? kind : (uintptr_t)port;
	struct route_break *found = key_map_get(&check->breaks, key);

	if (!found) {
		found = memory_alloc(1, sizeof(*found));
		*found = (struct route_break){ .kind = kind, .port = port, .first_lid = lid };
		key_map_put(&check->breaks, key, found);
	}
	if (shared && !key_map_get(&check->related, (uintptr_t)port)) {
		key_map_put(&check->related, (uintptr_t)port, found);
		*MEMORY_APPEND(found->related, found->related_count) = port;
	}
	found->lids += found->last_lid != lid;
	found->last_lid = lid;
	found->routes += routes;
}

static u32 next_switch(const struct table_check *check, u32 s)
{
	u32 c = check->walk.channel[s];

	return c == GRAPH_NONE ? s : check->graph->channels[c].to;
}

/* Returns the switch at which packets from `start` stop, or the first switch of their loop. */
static u32 find_end(struct table_check *check, u32 start)
{
	u32 slow = start, fast = start, end;

	do {
		slow = next_switch(check, slow);
		fast = next_switch(check, next_switch(check, fast));
	} while (slow != fast && check->end_of[slow] == GRAPH_NONE);
	end = check->end_of[slow];
	if (end == GRAPH_NONE) {
		end = slow;
		for (u32 s = next_switch(check, slow); s != slow; s = next_switch(check, s))
			end = min_u32(end, s);
	}
	for (u32 s = start; check->end_of[s] == GRAPH_NONE; s = next_switch(check, s))
		check->end_of[s] = end;
	return end;
}

static void explain_failures(struct table_check *check, const struct graph_destination *destination)
{
	const struct examination *e = check->e;
	const u8 *row = lft_row(e, destination->lid);
	bool unrouted = true;

	for (u32 s = 0; s < check->graph->switch_count; s++) {
		check->end_of[s] = GRAPH_NONE;
		unrouted &= row[s] == LFT_NO_PORT;
	}
	for (u32 s = 0; s < check->graph->switch_count; s++) {
		u32 routes = check->graph->switches[s].hosts - (s == destination->at), end;
		const struct survey_node *facts;
		const struct fabric_node *node;
		const struct fabric_port *out;

		if (!check->graph->switches[s].hosts || !routes ||
		    check->walk.hops[s] != GRAPH_NONE)
			continue;
		end = find_end(check, s);
		node = e->fabric->nodes[end];
		facts = key_map_get(&e->survey->nodes, node->guid);
		out = row[end] && row[end] <= node->port_count ? &node->ports[row[end]] : NULL;
		if ((facts && facts->lft_unread) || (out && out->peer_error))
			check->incomplete = true;
		else if (check->walk.channel[end] != GRAPH_NONE)
			count_break(check, BREAK_LOOP, out, destination->lid, routes);
		else if (unrouted)
			count_break(check, BREAK_UNROUTED,
				    fabric_end_by_lid(e->fabric, destination->lid)->port,
				    destination->lid, routes);
		else if (out && !out->peer)
			count_break(check, BREAK_DOWN_PORT, out, destination->lid, routes);
		else
			count_break(check, BREAK_TABLE, node->ports, destination->lid, routes);
	}
}

static void report_break(struct examination *e, const struct route_break *found)
{
	const struct fabric_port *port = found->port;
	struct diag_finding *finding;

	if (found->kind == BREAK_LOOP)
		finding =
			finding_at(e, port, DIAG_FORWARDING_LOOP, DIAG_FAULT,
				   "Packets go round in a loop through %s.", cable_text(port).text);
	else if (found->kind == BREAK_TABLE)
		finding = finding_at(e, port, DIAG_UNREACHABLE, DIAG_FAULT,
				     "%s has no route, or a wrong one, for %u LID%s.",
				     place_text(port).text, found->lids, plural(found->lids));
	else
		finding = finding_at(e, port, DIAG_UNREACHABLE, DIAG_FAULT,
				     found->kind == BREAK_UNROUTED ?
					     "No switch has a route to %u host port%s." :
					     "Routes lead into %u port%s without a link.",
				     found->related_count, plural(found->related_count));
	array_for_each(related, found->related, found->related_count)
		finding_relate(finding, *related);
	if (found->related_count)
		finding_evidence(finding, "%s %s.",
				 found->related_count == 1 ? "It is" : "They are",
				 related_text(finding).text);
	finding_evidence(finding, "Packets for %u LID%s do not arrive, such as LID %u of %s.",
			 found->lids, plural(found->lids), found->first_lid,
			 place_text(fabric_end_by_lid(e->fabric, found->first_lid)->port).text);
	finding_action(
		finding,
		"Have the subnet manager sweep the whole fabric. If it stays, read that manager's log.");
	finding->routes = (s64)found->routes;
	finding->hosts = found->lids;
}

static bool has_several_vls(const struct examination *e)
{
	fabric_for_all_ports(port, e->fabric)
		if (fabric_is_switch(port->node) && leads_to_switch(port) &&
		    smp_vl_count(mad_get(port->info, PORT_INFO_OPERATIONAL_VLS)) > 1)
			return true;
	return false;
}

static const struct fabric_port *channel_port(const struct examination *e,
					      const struct graph *graph, u32 c)
{
	return &e->fabric->nodes[graph->channels[c].from]->ports[graph->channels[c].port];
}

static void report_credit_loop(struct examination *e, u32 c)
{
	const struct fabric_port *port = channel_port(e, &e->result.graph, c);
	bool proven = !has_several_vls(e);
	struct diag_finding *finding =
		finding_at(e, port, DIAG_CREDIT_LOOP, proven ? DIAG_FAULT : DIAG_UNKNOWN,
			   "The routes %s a credit loop through %s.", proven ? "have" : "may have",
			   cable_text(port).text);

	finding_evidence(
		finding,
		"That link is on a cycle of links that can each wait for the next, which can stop the fabric.");
	if (!proven)
		finding_evidence(
			finding,
			"The links have several VLs, so this cannot be proven: an engine such as lash, dfsssp or torus-2QoS breaks cycles by giving routes different VLs.");
	finding_action(
		finding,
		"Use a routing engine that is free of deadlock on this topology, such as tussah-sm's.");
}

/*
 * Counts each channel's load, and reports the routes that do not arrive. Returns a copy of the
 * tables with only the entries that routes between hosts use.
 */
static u8 *follow_routes(struct table_check *check)
{
	struct examination *e = check->e;
	const struct graph *graph = check->graph;
	size_t size = (size_t)(graph->top_lid + 1) * graph->switch_count;
	u8 *used = memset(memory_alloc(size, 1), LFT_NO_PORT, size);

	array_for_each(destination, graph->destinations, graph->destination_count) {
		const u8 *row = lft_row(e, destination->lid);
		u8 *used_row = used + (size_t)destination->lid * graph->switch_count;

		if (!examine_is_destination(e, destination))
			continue;
		graph_walk_follow(&check->walk, graph, row, destination);
		graph_walk_add_load(&check->walk, graph, e->result.load);
		for (u32 i = 0; i < check->walk.count; i++) {
			u32 s = check->walk.order[i];

			if (check->walk.flow[s] || !i)
				used_row[s] = row[s];
		}
		if (check->walk.count < graph->switch_count)
			explain_failures(check, destination);
	}
	return used;
}

static void report_unread_tables(struct examination *e)
{
	struct diag_finding *finding = NULL;

	fabric_for_each_node(node, e->fabric) {
		const struct survey_node *facts = key_map_get(&e->survey->nodes, node->guid);

		if (!facts || !facts->lft_unread)
			continue;
		if (!finding)
			finding = diag_add(&e->result, DIAG_UNREAD, DIAG_UNKNOWN,
					   "Some routes could not be checked.");
		finding_relate(finding, node->ports);
	}
	if (finding)
		finding_evidence(finding, "The forwarding table of %s could not be read.",
				 related_text(finding).text);
}

/* Returns whether every route is known to arrive. */
static bool check_switch_tables(struct examination *e)
{
	struct diag_result *result = &e->result;
	struct table_check check = { .e = e, .graph = &result->graph };
	u32 *ignored_load = memory_alloc(result->graph.channel_count, sizeof(u32));
	struct route_break *found;
	bool sound;
	u8 *used;

	check.end_of = memory_alloc(result->graph.switch_count, sizeof(*check.end_of));
	result->load = memory_alloc(result->graph.channel_count, sizeof(*result->load));
	graph_walk_init(&check.walk, &result->graph);
	used = follow_routes(&check);
	result->quality = route_check(
		&(struct route_tables){ .graph = &result->graph, .ports = used }, ignored_load);
	result->quality.unreachable = 0;
	for (size_t cursor = 0; (found = key_map_next(&check.breaks, &cursor));) {
		result->quality.unreachable += found->routes;
		/* Without a master, tables that are empty or out of date are to be expected. */
		if (!e->no_master || found->kind == BREAK_LOOP)
			report_break(e, found);
		free(found->related);
	}
	if (result->quality.loop_channel != GRAPH_NONE)
		report_credit_loop(e, result->quality.loop_channel);
	sound = !check.breaks.count && !check.incomplete;
	key_map_free_values(&check.breaks);
	key_map_clear(&check.related);
	graph_walk_free(&check.walk);
	free(check.end_of);
	free(ignored_load);
	free(used);
	return sound;
}

static bool exceeds(u32 load, u32 fair_load)
{
	return 100ull * load > (u64)UNBALANCED_PERCENT * fair_load;
}

static void judge_balance(struct examination *e, const struct graph *graph, const u32 *load,
			  u32 fresh_load)
{
	struct diag_finding *finding;
	u32 busiest = 0;

	for (u32 c = 1; c < graph->channel_count; c++)
		busiest = load[c] > load[busiest] ? c : busiest;
	if (!fresh_load || !graph->channel_count || !exceeds(load[busiest], fresh_load))
		return;
	finding = finding_at(e, channel_port(e, graph, busiest), DIAG_IMBALANCE, DIAG_ADVICE,
			     "The routes are unbalanced.");
	finding_evidence(
		finding,
		"The busiest link, between %s, carries %u routes one way. With fresh routes from tussah-sm the most would be %u.",
		cable_text(channel_port(e, graph, busiest)).text, load[busiest], fresh_load);
	finding_action(
		finding,
		"Have the subnet manager route afresh, as `tussah-sm reload --reroute` does, or choose another routing engine.");
}

static u32 fresh_load_of(struct fabric *fabric)
{
	struct routes *routes;
	struct graph graph;
	u32 load;

	fabric_graph(fabric, &graph);
	routes = routes_compute(&graph, &(struct routing_options){ 0 }, NULL);
	load = routes->quality.max_load;
	routes_free(routes);
	return load;
}

/* Returns whether any switch routes adaptively. */
static bool report_adaptive_routing(struct examination *e)
{
	struct diag_finding *finding;
	u32 adaptive = 0;

	for (u32 s = 0; s < e->fabric->switch_count; s++) {
		const struct survey_node *facts =
			key_map_get(&e->survey->nodes, e->fabric->nodes[s]->guid);

		adaptive += facts && facts->adaptive_routing == SURVEY_YES;
	}
	if (!adaptive)
		return false;
	finding = diag_add(&e->result, DIAG_UNPROVEN_ROUTES, DIAG_ADVICE,
			   "Adaptive routing is on, so the routes cannot be proven.");
	finding_evidence(
		finding,
		"%u of the %u switches may choose other ports than their tables give. Only those tables were checked, and their balance was not judged.",
		adaptive, e->fabric->switch_count);
	finding_action(finding, "Use the vendor's tools to check the adaptive routes.");
	return true;
}

void examine_forwarding(struct examination *e)
{
	const struct diag_request *request = e->request;
	struct diag_result *result = &e->result;
	bool sound;

	if (request->routes) {
		judge_balance(e, &request->routes->graph, request->routes->load,
			      request->fresh_load);
		return;
	}
	fabric_graph(e->fabric, &result->graph);
	result->quality.loop_channel = GRAPH_NONE;
	/* From here on, only the chosen hosts send. */
	for (u32 s = 0; request->hosts && s < result->graph.switch_count; s++) {
		result->graph.switches[s].hosts = 0;
		fabric_for_each_port(port, e->fabric->nodes[s])
			result->graph.switches[s].hosts +=
				leads_to_host(port) && examine_in_scope(e, port->peer->end);
	}
	if (!e->survey->lfts || !e->fabric->switch_count)
		return;
	report_unread_tables(e);
	sound = check_switch_tables(e);
	if (report_adaptive_routing(e) || !sound || e->duplicate_lids || request->hosts ||
	    !examine_wants(e, DIAG_IMBALANCE) ||
	    !exceeds(result->quality.max_load, result->quality.load_bound))
		return;
	result->fresh_load = fresh_load_of(e->fabric);
	judge_balance(e, &result->graph, result->load, result->fresh_load);
}
