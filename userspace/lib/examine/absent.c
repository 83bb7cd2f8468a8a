// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Nodes and cables that should be there and are not: those of the baseline, and those behind ports
 * that have a link but whose peer is silent or a duplicate. A switch is one finding, however many
 * ports lead to it.
 */
#include "userspace/lib/examine/checks.h"

static struct fabric_port *port_now(const struct examination *e, const struct topology_node *node,
				    u32 number)
{
	return place_port(e->fabric, &(struct diag_place){
					     .node = "", .node_guid = node->guid, .port = number });
}

static struct diag_place baseline_place(const struct topology_node *node, u8 port)
{
	return diag_place(fabric_name_of(node->guid, node->description).text, node->guid, port);
}

static void advise_on_silence(struct diag_finding *finding)
{
	finding_action(
		finding,
		"If the fabric uses an M_Key, give it. Otherwise the node has hung: reset it, and check its firmware.");
}

static void examine_absent_switch(struct examination *e, const struct topology_node *node)
{
	const struct fabric_node *successor = NULL;
	u32 neighbours = 0, silent = 0, replaced = 0, hosts = 0;
	struct diag_finding *finding;

	for (u32 number = 1; number <= node->port_count; number++) {
		const struct topology_port *cable = &node->ports[number];
		const struct fabric_port *near =
			cable->peer ? port_now(e, cable->peer, cable->peer_port) : NULL;

		hosts += cable->peer && topology_node_is_host(cable->peer);
		if (!near || !fabric_is_switch(near->node))
			continue;
		neighbours++;
		silent += near->peer_error == FABRIC_PEER_SILENT;
		if (!successor && leads_to_switch(near))
			successor = near->peer->node;
		replaced += near->peer && near->peer->node == successor;
	}
	/* It is behind another absent switch, or a new switch has taken all of its cables. */
	if (!neighbours || replaced == neighbours)
		return;
	e->lost_switch = true;
	finding = diag_add(
		&e->result, silent ? DIAG_SILENT_NODE : DIAG_LOST_SWITCH,
		silent ? DIAG_UNKNOWN : DIAG_FAULT, "The switch %s %s.",
		fabric_distinct_name(fabric_name_of(node->guid, node->description).text, node->guid)
			.text,
		silent ? "does not answer" : "is gone");
	finding->from = baseline_place(node, 0);
	finding->hosts = hosts;
	for (u32 number = 1; number <= node->port_count; number++) {
		const struct topology_port *cable = &node->ports[number];
		const struct fabric_port *near =
			cable->peer ? port_now(e, cable->peer, cable->peer_port) : NULL;

		if (near && !near->peer && fabric_is_switch(near->node)) {
			finding_relate(finding, near);
			examine_explain(e, near);
		}
	}
	finding_evidence(finding, "It was on %s.", related_text(finding).text);
	if (silent)
		advise_on_silence(finding);
	else
		finding_action(finding, "Check its power, and then its cables.");
}

/* A cable that has moved to other ports of the same two switches is not lost. */
static void examine_old_cables(struct examination *e, const struct topology_node *node,
			       const struct fabric_node *now)
{
	for (u32 number = 1; number <= node->port_count; number++) {
		const struct topology_port *cable = &node->ports[number];
		const struct fabric_port *near = port_now(e, node, number), *far;
		struct diag_finding *finding;
		u32 kept_or_earlier = 0;

		if (!near || !cable->peer || cable->peer->type != SMP_SWITCH ||
		    cable->peer->guid <= node->guid)
			continue;
		far = port_now(e, cable->peer, cable->peer_port);
		if (!far || (near->peer && near->peer->node == far->node))
			continue;
		for (u32 other = 1; other <= min_u32(node->port_count, now->port_count); other++)
			kept_or_earlier +=
				node->ports[other].peer == cable->peer &&
				(other < number || (now->ports[other].peer &&
						    now->ports[other].peer->node == far->node));
		if (kept_or_earlier < tree_cables(now, far->node))
			continue;
		finding = diag_add(&e->result, DIAG_LOST_LINK, DIAG_FAULT,
				   "The link between %s and %s is gone.", place_text(near).text,
				   place_text(far).text);
		finding->from = diag_place_of(near);
		finding->to = diag_place_of(far);
		finding_evidence(finding, "It ran at %s.", fabric_mode_name(cable->mode).text);
		if (near->peer)
			finding_evidence(finding, "%s now leads to %s.", place_text(near).text,
					 place_text(near->peer).text);
		finding_action(finding, "Reseat the cable at both ends, or replace it.");
		key_map_put(&e->lost_pairs, examine_pair(node->guid, cable->peer->guid), e);
		examine_explain(e, near);
		examine_explain(e, far);
	}
}

void examine_baseline(struct examination *e)
{
	const struct topology *baseline = e->request->baseline;

	for (u32 i = 0; baseline && i < baseline->count; i++) {
		const struct topology_node *node = baseline->nodes[i];
		const struct fabric_node *now = key_map_get(&e->fabric->nodes_by_guid, node->guid);

		if (node->type != SMP_SWITCH)
			continue;
		if (now)
			examine_old_cables(e, node, now);
		else
			examine_absent_switch(e, node);
	}
}

static void examine_duplicates(struct examination *e)
{
	struct key_map by_guid = { 0 }; /* a finding's index, plus 1 */

	fabric_for_all_ports(port, e->fabric) {
		uintptr_t known = (uintptr_t)key_map_get(&by_guid, port->duplicate_guid);
		const struct fabric_node *original;
		struct diag_finding *finding;

		if (port->peer_error != FABRIC_PEER_DUPLICATE)
			continue;
		examine_explain(e, port);
		if (known) {
			finding_relate(&e->result.findings[known - 1], port);
			continue;
		}
		finding = finding_at(e, port, DIAG_DUPLICATE_GUID, DIAG_FAULT,
				     "The node on %s has the GUID of another node.",
				     place_text(port).text);
		original = key_map_get(&e->fabric->nodes_by_guid, port->duplicate_guid);
		if (original) {
			finding_relate(finding, original->ports);
			finding_evidence(finding, "It answers as %s, which is on another cable.",
					 fabric_node_name(original).text);
		}
		if (original == port->node)
			finding_evidence(finding,
					 "A loopback plug in this port would look the same.");
		finding_action(
			finding,
			"Give one of the two a GUID of its own, with its vendor's firmware tool. Until then only one of them can be managed.");
		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		key_map_put(&by_guid, port->duplicate_guid,
			    (void *)(uintptr_t)e->result.finding_count);
	}
	key_map_clear(&by_guid);
}

static bool is_open_silent(const struct examination *e, const struct fabric_port *port)
{
	return port->peer_error == FABRIC_PEER_SILENT && !examine_is_explained(e, port);
}

static u32 count_silent(const struct examination *e, const struct fabric_node *node)
{
	u32 count = 0;

	fabric_for_each_port(port, node)
		count += is_open_silent(e, port);
	return count;
}

/* Whether most of these switches, and at least two, have a silent port. */
static bool share_silence(const struct examination *e, const u32 *switches, u32 count)
{
	u32 affected = 0;

	array_for_each(s, switches, count)
		affected += count_silent(e, e->fabric->nodes[*s]) != 0;
	return affected >= 2 && 4 * affected >= 3 * count;
}

/* Takes `parallel` silent ports of each switch. Like switches use like ports, so those go first. */
static void take_silent_ports(struct examination *e, struct diag_finding *finding,
			      const u32 *switches, u32 count, u32 parallel)
{
	struct tally numbers = { 0 };

	array_for_each(s, switches, count)
		fabric_for_each_port(port, e->fabric->nodes[*s])
			numbers.counts[port->number] += is_open_silent(e, port);
	array_for_each(s, switches, count) {
		for (u32 taken = 0; taken < parallel; taken++) {
			const struct fabric_port *best = NULL;

			fabric_for_each_port(port, e->fabric->nodes[*s])
				if (is_open_silent(e, port) &&
				    (!best ||
				     numbers.counts[port->number] >= numbers.counts[best->number]))
					best = port;
			if (best) {
				finding_relate(finding, best);
				examine_explain(e, best);
			}
		}
	}
}

static struct diag_finding *add_silent_switch(struct examination *e)
{
	e->lost_switch = true;
	return diag_add(&e->result, DIAG_SILENT_NODE, DIAG_UNKNOWN, "A switch does not answer.");
}

static void finish_silent_switch(struct diag_finding *finding)
{
	finding_evidence(finding, "It has links to %s. What is behind it alone was not seen.",
			 related_text(finding).text);
	advise_on_silence(finding);
}

/* Returns a group at `level` whose upper switches all lack a switch below them, or NULL. */
static const struct tree_group *silent_below(const struct examination *e, u32 level)
{
	array_for_each(group, e->tree.groups, e->tree.group_count)
		if (group->level == level &&
		    (share_silence(e, group->upper, group->upper_count) ||
		     (group->upper_count == 1 && group->parallel > 1 &&
		      count_silent(e, e->fabric->nodes[*group->upper]) >= group->parallel)))
			return group;
	return NULL;
}

/* Whether most leaves of a group have so many silent ports that those must lead to hosts. */
static bool hosts_are_silent(const struct examination *e, const struct tree_group *group)
{
	u32 silent = 0;

	array_for_each(s, group->lower, group->lower_count)
		silent += count_silent(e, e->fabric->nodes[*s]);
	return !group->level && silent > 3 * group->parallel * group->lower_count;
}

static void find_silent_switches_in_tree(struct examination *e)
{
	const struct tree_group *above;

	/* A middle switch is missing from the group below it and from the one above it. */
	for (u32 level = 0; level < SMP_MAX_HOPS; level++) {
		array_for_each(group, e->tree.groups, e->tree.group_count) {
			while (group->level == level && group->parallel &&
			       !hosts_are_silent(e, group) &&
			       share_silence(e, group->lower, group->lower_count) &&
			       (!level || !silent_below(e, level - 1))) {
				struct diag_finding *finding = add_silent_switch(e);

				take_silent_ports(e, finding, group->lower, group->lower_count,
						  group->parallel);
				above = silent_below(e, level + 1);
				if (above)
					take_silent_ports(e, finding, above->upper,
							  above->upper_count, above->parallel);
				finish_silent_switch(finding);
			}
		}
		while ((above = silent_below(e, level))) {
			struct diag_finding *finding = add_silent_switch(e);

			take_silent_ports(e, finding, above->upper, above->upper_count,
					  above->parallel);
			finish_silent_switch(finding);
		}
	}
}

/* In a torus or a dragonfly, a silent switch leaves its neighbours with fewer links than usual. */
static void find_silent_switches_by_degree(struct examination *e)
{
	struct diag_finding *finding = NULL;
	struct tally degrees = { 0 };
	u32 usual;

	for (u32 s = 0; s < e->fabric->switch_count; s++)
		degrees.counts[tree_degree(e->fabric->nodes[s]) +
			       min_u32(1, count_silent(e, e->fabric->nodes[s]))]++;
	usual = tally_mode(&degrees);
	for (u32 s = 0; s < e->fabric->switch_count; s++) {
		u32 cables = tree_degree(e->fabric->nodes[s]);

		if (cables >= usual || !count_silent(e, e->fabric->nodes[s]))
			continue;
		if (!finding)
			finding = add_silent_switch(e);
		take_silent_ports(e, finding, &s, 1, usual - cables);
	}
	if (!finding)
		return;
	finish_silent_switch(finding);
	if (finding->related_count > usual)
		finding_evidence(finding, "These are too many links for one switch alone.");
}

/* What is left is single nodes, unless there are so many that an M_Key is the likely cause. */
static void report_silent_nodes(struct examination *e)
{
	struct diag_finding *finding = NULL;
	u32 count = 0;
	bool many;

	fabric_for_each_node(node, e->fabric)
		count += count_silent(e, node);
	many = count > 8 && count > e->host_count;
	if (many)
		finding = diag_add(&e->result, DIAG_SILENT_NODE, DIAG_UNKNOWN,
				   "The nodes on %u ports do not answer.", count);
	fabric_for_all_ports(port, e->fabric) {
		if (!is_open_silent(e, port))
			continue;
		examine_explain(e, port);
		if (many) {
			finding_relate(finding, port);
			continue;
		}
		finding = finding_at(e, port, DIAG_SILENT_NODE, DIAG_UNKNOWN,
				     "The node on %s does not answer.", place_text(port).text);
		finding_evidence(finding, "Its link is up. What is behind it was not seen.");
		advise_on_silence(finding);
	}
	if (many) {
		finding_evidence(finding, "They are on %s.", related_text(finding).text);
		advise_on_silence(finding);
	}
}

void examine_unknown_peers(struct examination *e)
{
	examine_duplicates(e);
	if (e->tree.is_tree)
		find_silent_switches_in_tree(e);
	else if (e->fabric->switch_count > 2)
		find_silent_switches_by_degree(e);
	report_silent_nodes(e);
}
