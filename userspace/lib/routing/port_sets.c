// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/routing/port_sets.h"

#include "userspace/lib/util/memory.h"
#include "userspace/lib/util/string.h"

/* The members of a set are an array of flags, parallel to fabric->ends. */
struct set_matcher {
	const struct fabric *fabric;
	struct key_map places; /* by port GUID: its element of fabric->ends */
	bool **groups;
};

static size_t place_of(const struct set_matcher *m, const struct fabric_end_port *end)
{
	return (struct fabric_end_port **)key_map_get(&m->places, end->guid) - m->fabric->ends;
}

static bool allows_number(const struct port_set_rule *rule, const struct fabric_end_port *end)
{
	u32 number = end->port->number;

	return !number || rule->numbers[number / 64] >> number % 64 & 1 ||
	       !(rule->numbers[0] | rule->numbers[1] | rule->numbers[2] | rule->numbers[3]);
}

static bool has_hostname(const struct port_set_rule *rule, const char *description)
{
	size_t length = strcspn(description, " ");

	return length == strlen(rule->hostname) && !memcmp(description, rule->hostname, length) &&
	       (!rule->first ||
		!strcmp(description + length, string_format(" HCA-%u", (u32)rule->first).text));
}

static bool rule_takes(const struct set_matcher *m, const struct port_set_rule *rule, u32 place)
{
	const struct fabric_end_port *end = m->fabric->ends[place];
	const struct fabric_node *node = end->port->node;
	char description[SMP_DATA_SIZE + 1] = "";

	memcpy(description, node->description, SMP_DATA_SIZE);
	switch (rule->kind) {
	case PORT_SET_RANGE:
		return end->guid >= rule->first && end->guid <= rule->last;
	case PORT_SET_TYPE:
		return !rule->first || node->type == rule->first;
	case PORT_SET_HOSTNAME:
		return !fabric_is_switch(node) && has_hostname(rule, description);
	case PORT_SET_PATTERN:
		return !regexec(rule->pattern, description, 0, NULL, 0);
	case PORT_SET_SUBTRACT:
		return m->groups[rule->first][place] && !m->groups[rule->last][place];
	default:
		return m->groups[rule->first][place];
	}
}

static void take_guid(const struct set_matcher *m, const struct port_set_rule *rule, bool *members)
{
	const struct fabric_end_port *end = key_map_get(&m->fabric->ends_by_guid, rule->first);
	struct fabric_node *node = key_map_get(&m->fabric->nodes_by_guid, rule->first);

	if (end)
		members[place_of(m, end)] |= allows_number(rule, end);
	else if (node)
		fabric_for_each_port(port, node)
			if (port->end)
				members[place_of(m, port->end)] |= allows_number(rule, port->end);
}

static bool *members_of(const struct set_matcher *m, const struct port_set *set)
{
	bool *members = memory_alloc(m->fabric->end_count, sizeof(*members));

	array_for_each(rule, set->rules, set->rule_count) {
		if (rule->kind == PORT_SET_GUID) {
			take_guid(m, rule, members);
			continue;
		}
		for (u32 i = 0; i < m->fabric->end_count; i++)
			members[i] |=
				allows_number(rule, m->fabric->ends[i]) && rule_takes(m, rule, i);
	}
	return members;
}

static u32 mark_roots(const struct set_matcher *m, const struct port_set *set, struct graph *graph)
{
	bool *members = members_of(m, set);
	u32 count = 0;

	for (u32 i = 0; i < m->fabric->end_count; i++) {
		const struct fabric_port *port = m->fabric->ends[i]->port;

		if (port->number)
			port = port->peer;
		if (members[i] && port && fabric_is_switch(port->node)) {
			count += !graph->switches[port->node->index].root;
			graph->switches[port->node->index].root = true;
		}
	}
	free(members);
	return count;
}

static u32 mark_secondary(const struct set_matcher *m, const struct port_set *set,
			  struct graph *graph)
{
	bool *members = members_of(m, set);
	u32 count = 0;

	for (u32 i = 0; i < m->fabric->end_count; i++)
		count += members[i] && fabric_end_is_host(m->fabric->ends[i]);
	array_for_each(d, graph->destinations, graph->destination_count)
		d->secondary =
			count && d->host &&
			!members[place_of(m, m->fabric->nodes[d->at]->ports[d->port].peer->end)];
	free(members);
	return count;
}

struct port_set_matches port_sets_mark(const struct port_sets *sets, const struct fabric *fabric,
				       struct graph *graph)
{
	struct set_matcher m = { .fabric = fabric };
	struct port_set_matches matches = { 0 };

	if (!sets->roots.rule_count && !sets->compute_nodes.rule_count)
		return matches;
	for (u32 i = 0; i < fabric->end_count; i++)
		key_map_put(&m.places, fabric->ends[i]->guid, &fabric->ends[i]);
	m.groups = memory_alloc_pointers(sets->group_count);
	for (u32 i = 0; i < sets->group_count; i++)
		m.groups[i] = members_of(&m, &sets->groups[i]);
	matches.roots = mark_roots(&m, &sets->roots, graph);
	matches.compute_nodes = mark_secondary(&m, &sets->compute_nodes, graph);
	for (u32 i = 0; i < sets->group_count; i++)
		free(m.groups[i]);
	free(m.groups);
	key_map_clear(&m.places);
	return matches;
}

static void free_set(struct port_set *set)
{
	array_for_each(rule, set->rules, set->rule_count) {
		if (rule->pattern)
			regfree(rule->pattern);
		free(rule->pattern);
		free(rule->hostname);
	}
	free(set->rules);
	free(set->name);
}

void port_sets_free(struct port_sets *sets)
{
	array_for_each(group, sets->groups, sets->group_count)
		free_set(group);
	free(sets->groups);
	free_set(&sets->roots);
	free_set(&sets->compute_nodes);
	*sets = (struct port_sets){ 0 };
}
