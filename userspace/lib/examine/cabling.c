// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Missing and misplaced cables, from the regularity of a tree (tree.h). It lists the pairs of
 * switches that have too few cables and the cables that are out of place, and then explains as many
 * of the first as it can by the second.
 */
#include "userspace/lib/examine/checks.h"

struct cabling_check {
	struct examination *e;
	struct missing_cable {
		struct fabric_node *lower, *upper; /* NULL once it is explained */
	} * missing;
	struct stray_cable {
		const struct fabric_port *port; /* NULL once it is explained */
		bool parallel;			/* it is one too many between two switches */
	} * strays;
	u32 missing_count, stray_count;
};

static const struct tree_switch *in_tree(const struct examination *e,
					 const struct fabric_node *node)
{
	return &e->tree.switches[node->index];
}

/* How many of `switches` have their port `number` cabled to `to`. */
static u32 port_votes(const struct examination *e, const u32 *switches, u32 count, u32 number,
		      const struct fabric_node *to)
{
	u32 votes = 0;

	array_for_each(s, switches, count) {
		const struct fabric_node *node = e->fabric->nodes[*s];

		votes += number <= node->port_count && node->ports[number].peer &&
			 node->ports[number].peer->node == to;
	}
	return votes;
}

/* The free port of `node` by which most of its like reach `to`, or its port 0. */
static const struct fabric_port *usual_port(const struct examination *e,
					    const struct fabric_node *node,
					    const struct fabric_node *to)
{
	bool is_lower = in_tree(e, node)->level < in_tree(e, to)->level;
	const struct tree_group *group =
		&e->tree.groups[in_tree(e, is_lower ? node : to)->group_up];
	const u32 *like = is_lower ? group->lower : group->upper;
	u32 count = is_lower ? group->lower_count : group->upper_count;

	fabric_for_each_port(port, node)
		if (port->number && !port->peer && !examine_is_explained(e, port) &&
		    2 * port_votes(e, like, count, port->number, to) >= count)
			return port;
	return node->ports;
}

/* A leaf with few hosts may have been given half of the uplinks, or fewer, on purpose. */
static bool is_small_on_purpose(const struct examination *e, const struct fabric_node *node,
				u32 uplinks, u32 usual_uplinks)
{
	u32 most_hosts = 0;

	for (u32 s = 0; s < e->fabric->switch_count; s++)
		if (e->tree.switches[s].hosts > most_hosts)
			most_hosts = e->tree.switches[s].hosts;
	return !in_tree(e, node)->level && 2 * uplinks <= usual_uplinks &&
	       in_tree(e, node)->hosts * usual_uplinks <= most_hosts * uplinks;
}

static u32 count_uplinks(const struct examination *e, const struct fabric_node *node)
{
	u32 count = 0;

	fabric_for_each_port(port, node)
		count += leads_to_switch(port) &&
			 in_tree(e, port->peer->node)->level > in_tree(e, node)->level;
	return count;
}

static u32 expected_uplinks(const struct examination *e, const struct tree_group *group)
{
	u32 count = 0;

	array_for_each(upper, group->upper, group->upper_count)
		count += e->tree.switches[*upper].expected_down;
	return count;
}

/* Of the cables between two switches, the strays are on ports that their like use otherwise. */
static void list_parallel_strays(struct cabling_check *c, const struct tree_group *group,
				 const struct fabric_node *lower, const struct fabric_node *upper,
				 u32 count)
{
	for (u32 votes = 0; count; votes++) {
		fabric_for_each_port(port, lower) {
			if (count && port->peer && port->peer->node == upper &&
			    port_votes(c->e, group->lower, group->lower_count, port->number,
				       upper) +
					    port_votes(c->e, group->upper, group->upper_count,
						       port->peer->number, lower) ==
				    votes) {
				*MEMORY_APPEND(c->strays, c->stray_count) =
					(struct stray_cable){ port, true };
				count--;
			}
		}
	}
}

static bool has_unknown_peer(const struct fabric_node *node)
{
	fabric_for_each_port(port, node)
		if (port->peer_error)
			return true;
	return false;
}

static void list_group(struct cabling_check *c, const struct tree_group *group)
{
	struct examination *e = c->e;
	u32 usual = expected_uplinks(e, group);

	array_for_each(l, group->lower, group->lower_count) {
		struct fabric_node *lower = e->fabric->nodes[*l];
		u32 uplinks = count_uplinks(e, lower);

		if (uplinks < usual && is_small_on_purpose(e, lower, uplinks, usual))
			continue;
		array_for_each(u, group->upper, group->upper_count) {
			struct fabric_node *upper = e->fabric->nodes[*u];
			u32 cables = tree_cables(lower, upper),
			    expected = in_tree(e, upper)->expected_down;

			if (cables > expected)
				list_parallel_strays(c, group, lower, upper, cables - expected);
			if (key_map_get(&e->lost_pairs, examine_pair(lower->guid, upper->guid)) ||
			    (has_unknown_peer(lower) && has_unknown_peer(upper)))
				continue;
			for (; cables < expected; cables++)
				*MEMORY_APPEND(c->missing, c->missing_count) =
					(struct missing_cable){ lower, upper };
		}
	}
}

static bool is_regular(const struct examination *e, u32 group)
{
	return group != GRAPH_NONE && e->tree.groups[group].regular;
}

/* Lists the cables that join two switches of one level, or two groups. */
static void list_strays(struct cabling_check *c)
{
	const struct examination *e = c->e;

	fabric_for_all_ports(port, e->fabric) {
		const struct tree_switch *near, *far;

		if (!fabric_is_switch(port->node) || !leads_to_switch(port) ||
		    examine_is_explained(e, port) || examine_is_explained(e, port->peer))
			continue;
		near = in_tree(e, port->node);
		far = in_tree(e, port->peer->node);
		if (near->level == far->level ?
			    fabric_port_leads_link(port) && (is_regular(e, near->group_up) ||
							     is_regular(e, near->group_down)) :
			    near->level < far->level && near->group_up != far->group_down &&
				    is_regular(e, near->group_up) && is_regular(e, far->group_down))
			*MEMORY_APPEND(c->strays, c->stray_count) =
				(struct stray_cable){ .port = port };
	}
}

static struct missing_cable *find_missing(struct cabling_check *c, const struct fabric_node *a,
					  const struct fabric_node *b)
{
	array_for_each(missing, c->missing, c->missing_count)
		if ((missing->lower == a && (!b || missing->upper == b)) ||
		    (missing->upper == a && (!b || missing->lower == b)))
			return missing;
	return NULL;
}

/* Whether exchanging the plugs in `a` and `b` gives two cables that are missing. */
static bool report_swap(struct cabling_check *c, const struct fabric_port *a,
			const struct fabric_port *b)
{
	struct missing_cable *first = find_missing(c, a->node, b->peer->node), *second, kept;
	struct diag_finding *finding;

	if (!first)
		return false;
	kept = *first;
	*first = (struct missing_cable){ 0 };
	second = find_missing(c, b->node, a->peer->node);
	if (!second) {
		*first = kept;
		return false;
	}
	*second = (struct missing_cable){ 0 };
	finding = finding_at(c->e, a, DIAG_MISPLACED_CABLE, DIAG_FAULT,
			     "The cables in %s and %s are swapped.", place_text(a).text,
			     place_text(b).text);
	finding_relate(finding, b);
	finding_relate(finding, b->peer);
	finding_evidence(finding,
			 "They lead to %s and %s. In the rest of the tree it would be the reverse.",
			 place_text(a->peer).text, place_text(b->peer).text);
	finding_action(finding, "Exchange the two plugs.");
	return true;
}

static void report_swaps(struct cabling_check *c)
{
	array_for_each(one, c->strays, c->stray_count) {
		if (!find_missing(c, one->port ? one->port->node : NULL, NULL))
			continue;
		for (struct stray_cable *other = one + 1;
		     one->port && other < c->strays + c->stray_count; other++)
			if (other->port && (report_swap(c, one->port, other->port) ||
					    report_swap(c, one->port, other->port->peer)))
				one->port = other->port = NULL;
	}
}

static void report_stray(struct cabling_check *c, const struct stray_cable *stray)
{
	const struct fabric_port *right = stray->port;
	struct missing_cable *missing = find_missing(c, right->node, NULL);
	struct diag_finding *finding;

	if (!missing) {
		right = right->peer;
		missing = find_missing(c, right->node, NULL);
	}
	if (missing) {
		const struct fabric_node *wanted =
			missing->lower == right->node ? missing->upper : missing->lower;
		const struct fabric_port *free_port = usual_port(c->e, wanted, right->node);

		*missing = (struct missing_cable){ 0 };
		finding = finding_at(c->e, right, DIAG_MISPLACED_CABLE, DIAG_FAULT,
				     "The cable between %s is misplaced.", cable_text(right).text);
		finding_relate(finding, free_port);
		finding_evidence(finding, "%s lacks a cable to %s, which like switches have.",
				 place_text(right->node->ports).text,
				 place_text(wanted->ports).text);
		finding_action(finding, "Move the plug from %s to %s.",
			       place_text(right->peer).text, place_text(free_port).text);
	} else if (!stray->parallel) {
		finding = finding_at(c->e, right, DIAG_EXTRA_CABLE, DIAG_FAULT,
				     "The cable between %s does not belong in the tree.",
				     cable_text(right).text);
		finding_evidence(
			finding,
			"No like switches are joined so. Such a cable can cause a credit loop.");
		finding_action(finding, "Remove it, or give the intended cabling with --expect.");
	}
}

static void advise_on_missing(struct diag_finding *finding)
{
	finding_action(
		finding,
		"Reseat or replace the cables. If they are left out on purpose, give the intended cabling with --expect.");
}

static u32 count_missing(const struct cabling_check *c, const struct fabric_node *node,
			 bool as_lower)
{
	u32 count = 0;

	array_for_each(missing, c->missing, c->missing_count)
		count += (as_lower ? missing->lower : missing->upper) == node;
	return count;
}

static void report_missing(struct cabling_check *c, const struct fabric_node *node, bool as_lower)
{
	struct examination *e = c->e;
	const struct tree_switch *self = in_tree(e, node);
	u32 count = count_missing(c, node, as_lower),
	    usual = as_lower ? expected_uplinks(e, &e->tree.groups[self->group_up]) :
			       self->expected_down * e->tree.groups[self->group_down].lower_count;
	struct diag_finding *finding =
		finding_at(e, node->ports, DIAG_MISSING_CABLE, DIAG_FAULT,
			   "%s has %u of its %u %s.", place_text(node->ports).text, usual - count,
			   usual, as_lower ? "uplinks" : "downlinks");
	struct string missing_ends = { "" };

	finding->weight = count;
	finding->hosts = self->hosts ? (s64)self->hosts : -1;
	array_for_each(missing, c->missing, c->missing_count) {
		const struct fabric_node *other = as_lower ? missing->upper : missing->lower;
		const struct fabric_port *near, *far;

		if ((as_lower ? missing->lower : missing->upper) != node)
			continue;
		*missing = (struct missing_cable){ 0 };
		near = usual_port(e, node, other);
		far = usual_port(e, other, node);
		examine_explain(e, near);
		examine_explain(e, far);
		if (count > 1) {
			finding_relate(finding, far);
			continue;
		}
		finding->from.port = near->number;
		finding->to = diag_place_of(far);
		missing_ends = place_text(far);
	}
	if (count > 1)
		missing_ends = related_text(finding);
	finding_evidence(finding, "Like switches have %u. What is missing leads to %s.", usual,
			 missing_ends.text);
	advise_on_missing(finding);
}

/* An upper switch is the cause if it lacks most of its cables. Otherwise the lower ones are. */
static void report_all_missing(struct cabling_check *c)
{
	array_for_each(missing, c->missing, c->missing_count) {
		const struct tree_switch *upper =
			missing->upper ? in_tree(c->e, missing->upper) : NULL;
		u32 count = upper ? count_missing(c, missing->upper, false) : 0;

		if (count >= 3 &&
		    2 * count >
			    upper->expected_down * c->e->tree.groups[upper->group_down].lower_count)
			report_missing(c, missing->upper, false);
	}
	array_for_each(missing, c->missing, c->missing_count)
		if (missing->lower)
			report_missing(c, missing->lower, true);
}

/* Where leaves are cabled to any free ports of a director, only their totals can be compared. */
static void compare_leaf_totals(struct examination *e)
{
	struct tally totals = { 0 };
	u32 leaves = 0, usual;

	for (u32 s = 0; s < e->fabric->switch_count; s++) {
		if (!e->tree.switches[s].level) {
			totals.counts[count_uplinks(e, e->fabric->nodes[s])]++;
			leaves++;
		}
	}
	usual = tally_mode(&totals);
	if (leaves < 4 || 2 * totals.counts[usual] <= leaves)
		return;
	for (u32 s = 0; s < e->fabric->switch_count; s++) {
		const struct fabric_node *node = e->fabric->nodes[s];
		u32 uplinks = count_uplinks(e, node), accounted = 0;
		struct diag_finding *finding;

		fabric_for_each_port(port, node)
			accounted += examine_is_explained(e, port);
		if (e->tree.switches[s].level || is_regular(e, e->tree.switches[s].group_up) ||
		    uplinks + accounted >= usual || is_small_on_purpose(e, node, uplinks, usual))
			continue;
		finding = finding_at(e, node->ports, DIAG_MISSING_CABLE, DIAG_FAULT,
				     "%s has %u of its %u uplinks.", place_text(node->ports).text,
				     uplinks, usual);
		finding->weight = usual - uplinks;
		finding->hosts = e->tree.switches[s].hosts;
		finding_evidence(finding, "%u of the %u leaves have %u.", totals.counts[usual],
				 leaves, usual);
		advise_on_missing(finding);
	}
}

static bool is_unused_by_all(const struct examination *e, const struct tree_group *group,
			     u32 number)
{
	array_for_each(s, group->lower, group->lower_count) {
		const struct fabric_node *node = e->fabric->nodes[*s];

		if (number > node->port_count || node->ports[number].peer ||
		    node->ports[number].peer_error)
			return false;
	}
	return true;
}

/* Whether the lower switches' uplinks are on adjacent ports, but for one switch's worth. */
static bool has_gap_in_uplinks(const struct examination *e, const struct tree_group *group)
{
	u32 first = UINT32_MAX, last = 0, unused = 0;

	array_for_each(s, group->lower, group->lower_count) {
		fabric_for_each_port(port, e->fabric->nodes[*s]) {
			if (leads_to_switch(port) && in_tree(e, port->peer->node)->group_down ==
							     (u32)(group - e->tree.groups)) {
				first = min_u32(first, port->number);
				last = port->number > last ? port->number : last;
			}
		}
	}
	for (u32 number = first; number <= last; number++)
		unused += is_unused_by_all(e, group, number);
	return group->lower_count >= 3 && group->upper_count >= 3 && unused == group->parallel &&
	       last - first + 1 == expected_uplinks(e, group) + unused;
}

/* A switch that is off leaves its group regular, but with fewer uplinks than the other groups. */
static void examine_group_size(struct examination *e, const struct tree_group *group)
{
	u32 own = expected_uplinks(e, group), like = 0, larger = 0, usual;
	struct tally totals = { 0 };
	struct diag_finding *finding;

	array_for_each(other, e->tree.groups, e->tree.group_count) {
		/* A group with fewer lower switches may need fewer upper ones. */
		if (other->level == group->level && other->regular &&
		    other->lower_count <= group->lower_count + 1) {
			totals.counts[min_u32(UINT8_MAX, expected_uplinks(e, other))]++;
			like++;
		}
	}
	usual = tally_mode(&totals);
	larger = usual > own ? totals.counts[usual] : 0;
	if (2 * larger < like && !has_gap_in_uplinks(e, group))
		return;
	finding = diag_add(&e->result, DIAG_LOST_SWITCH, DIAG_FAULT,
			   "A switch is missing above %s and %u like it.",
			   place_text(e->fabric->nodes[*group->lower]->ports).text,
			   group->lower_count - 1);
	finding->hosts = 0;
	array_for_each(s, group->lower, group->lower_count) {
		finding_relate(finding, e->fabric->nodes[*s]->ports);
		finding->hosts += e->tree.switches[*s].hosts;
	}
	if (2 * larger >= like)
		finding_evidence(finding, "%s have %u uplinks each, and like switches have %u.",
				 related_text(finding).text, own, usual);
	else
		finding_evidence(finding, "%s all have the same gap in their row of uplinks.",
				 related_text(finding).text);
	finding_action(
		finding,
		"Check its power. If it is left out on purpose, give the intended cabling with --expect.");
}

void examine_cabling(struct examination *e)
{
	struct cabling_check c = { .e = e };

	if (!e->tree.is_tree || !examine_wants(e, DIAG_MISSING_CABLE))
		return;
	array_for_each(group, e->tree.groups, e->tree.group_count) {
		if (!group->regular)
			continue;
		list_group(&c, group);
		if (!e->lost_switch)
			examine_group_size(e, group);
	}
	list_strays(&c);
	report_swaps(&c);
	array_for_each(stray, c.strays, c.stray_count)
		if (stray->port)
			report_stray(&c, stray);
	report_all_missing(&c);
	compare_leaf_totals(e);
	free(c.missing);
	free(c.strays);
}
