// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/diag/plan.h"

#include <ctype.h>

#include "userspace/lib/fabric/names.h"
#include "userspace/lib/fabric/node_index.h"
#include "userspace/lib/util/memory.h"

#define MOST_ADAPTER_PORTS 2

static u64 key_of_name(const char *name)
{
	struct string lower = string_format("%s", name);

	for (char *at = lower.text; *at; at++)
		*at = (char)tolower((u8)*at);
	return key_map_hash(lower.text, strlen(lower.text));
}

u32 plan_add_node(struct plan *plan, const char *name, u64 guid, u32 line)
{
	u64 key = guid ? guid : key_of_name(name);
	u32 *index = key_map_get(&plan->numbers, key);

	if (index)
		return *index;
	key_map_put(&plan->numbers, key, memory_dup(&plan->node_count, sizeof(u32)));
	*MEMORY_APPEND(plan->nodes, plan->node_count) =
		(struct plan_node){ .name = memory_strdup(name), .guid = guid, .line = line };
	return plan->node_count - 1;
}

static struct plan_end add_planned_port(struct plan *plan, const struct fabric_node *node, u8 port)
{
	u32 index = plan_add_node(plan, fabric_node_description(node).text, node->guid, 0);

	plan->nodes[index].type = node->type;
	return (struct plan_end){ index, port };
}

void plan_from_fabric(struct plan *plan, const struct fabric *fabric)
{
	*plan = (struct plan){ 0 };
	fabric_for_each_node(node, fabric)
		if (!fabric_node_is_aggregation(node))
			add_planned_port(plan, node, 0);
	fabric_for_all_ports(port, fabric) {
		struct plan_cable *cable;

		if (!fabric_port_leads_link(port) || fabric_node_is_aggregation(port->node) ||
		    fabric_node_is_aggregation(port->peer->node))
			continue;
		cable = MEMORY_APPEND(plan->cables, plan->cable_count);
		cable->ends[0] = add_planned_port(plan, port->node, port->number);
		cable->ends[1] = add_planned_port(plan, port->peer->node, port->peer->number);
	}
}

bool plan_node_is_switch(const struct plan_node *node)
{
	if (node->found)
		return fabric_is_switch(node->found);
	return node->type ? node->type == SMP_SWITCH : node->top_port > MOST_ADAPTER_PORTS;
}

struct plan_matching {
	const struct fabric *fabric;
	struct node_index *index;
	struct key_map taken; /* the planned node that each of the fabric's is, by GUID */
};

static void take_node(struct plan_matching *matching, struct plan_node *planned,
		      const struct fabric_node *node)
{
	if (!node || key_map_get(&matching->taken, node->guid) ||
	    (planned->type && planned->type != node->type))
		return;
	planned->found = node;
	key_map_put(&matching->taken, node->guid, planned);
}

static const struct fabric_node *node_with_guid(const struct fabric *fabric, u64 guid)
{
	const struct fabric_end_port *end = key_map_get(&fabric->ends_by_guid, guid);
	const struct fabric_node *node = key_map_get(&fabric->nodes_by_guid, guid);

	return node || !end ? node : end->port->node;
}

static int match_by_name(struct plan_matching *matching, struct plan_node *planned,
			 struct string *error)
{
	struct node_match match;
	struct string why;
	int result =
		node_index_find(matching->index, planned->name, NODE_FIND_NO_PARTS, &match, &why);

	if (result == -ENOTUNIQ && !planned->guid) {
		*error = string_format("%u: %s", planned->line, why.text);
		return -EINVAL;
	}
	/* A table may spell the name of one node in several ways. */
	if (!result && !planned->guid)
		planned->found = matching->fabric->nodes[match.nodes[0]];
	else if (!result)
		take_node(matching, planned, matching->fabric->nodes[match.nodes[0]]);
	return 0;
}

int plan_match(struct plan *plan, const struct fabric *fabric, struct string *error)
{
	struct plan_matching matching = { .fabric = fabric, .index = node_index_of_fabric(fabric) };
	int result = 0;

	array_for_each(planned, plan->nodes, plan->node_count) {
		const struct fabric_node *node = node_with_guid(fabric, planned->guid);

		planned->found = NULL;
		if (!node || (plan_is_local_guid(planned->guid) && *planned->name &&
			      strcmp(planned->name, fabric_node_description(node).text) != 0))
			continue;
		take_node(&matching, planned, node);
		/* A table may name a node by the GUID of each of its ports. */
		if (!planned->type)
			planned->found = node;
	}
	array_for_each(planned, plan->nodes, plan->node_count)
		if (!planned->found && *planned->name && !result)
			result = match_by_name(&matching, planned, error);
	array_for_each(planned, plan->nodes, plan->node_count)
		if (!planned->found && planned->guid)
			take_node(&matching, planned, node_with_guid(fabric, planned->guid));
	array_for_each(planned, plan->nodes, plan->node_count) {
		if (result || !planned->port_assumed || !plan_node_is_switch(planned))
			continue;
		*error = string_format(
			"%u: \"%s\" is a switch, but the table has no column for its port",
			planned->line, string_printable(planned->name).text);
		result = -EINVAL;
	}
	key_map_clear(&matching.taken);
	node_index_free(matching.index);
	return result;
}

void plan_free(struct plan *plan)
{
	array_for_each(node, plan->nodes, plan->node_count)
		free(node->name);
	free(plan->nodes);
	free(plan->cables);
	key_map_free_values(&plan->numbers);
	*plan = (struct plan){ 0 };
}
