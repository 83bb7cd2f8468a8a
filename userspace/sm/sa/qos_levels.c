// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/sm/sa/qos_levels.h"

#include "userspace/lib/fabric/name_map.h"
#include "userspace/lib/util/memory.h"

#define TESTS_PER_EFFORT 8

/* As in OpenSM, a name from the node name map replaces the node's description. */
static u64 port_name_key(const struct fabric_port *port)
{
	const char *mapped = name_map_get(port->node->guid);
	const char *name = mapped ? mapped : (const char *)port->node->description;

	return qos_port_name_key(name, mapped ? strlen(name) : strnlen(name, SMP_DATA_SIZE),
				 port->number);
}

static bool is_in_port_group(const struct query *query, const struct qos_port_group *group,
			     const struct fabric_end_port *end)
{
	const struct fabric_node *node = end->port->node;

	if (group->node_types & 1 << node->type || number_set_has(&group->guids, end->guid) ||
	    (group->has_self && end == query->fabric->self))
		return true;
	for (u32 i = 0; group->pkeys.count && i < end->pkey_count; i++)
		if (end->pkeys[i] & PKEY_BASE &&
		    number_set_has(&group->pkeys, end->pkeys[i] & PKEY_BASE))
			return true;
	return group->port_names.count && key_map_get(&group->port_names, port_name_key(end->port));
}

static bool list_admits(const struct query *query, const struct qos_group_list *list,
			const struct fabric_end_port *end)
{
	for (u32 i = 0; i < list->count; i++)
		if (is_in_port_group(query, list->groups[i], end))
			return true;
	return !list->count;
}

/* A rule that lists values matches only a request that has the component. */
static bool set_admits(const struct number_set *set, bool is_given, u64 value)
{
	return !set->count || (is_given && number_set_has(set, value));
}

const struct qos_level *qos_level_of(struct query *query, const struct fabric_end_port *from,
				     const struct fabric_end_port *to)
{
	const struct qos_policy *policy = &query->sa->sm->config->qos_policy;
	const struct qos_level *level = policy->default_level;
	u32 tests = 0;

	array_for_each(rule, policy->rules, policy->rule_count) {
		tests += 1 + rule->sources.count + rule->destinations.count;
		if (set_admits(&rule->service_ids,
			       query_has(query, SA_PATH_SERVICE_HIGH) &&
				       query_has(query, SA_PATH_SERVICE_LOW),
			       load_be64(query->record)) &&
		    set_admits(&rule->classes, query_has(query, SA_PATH_QOS_CLASS),
			       query_get(query, SA_PATH_QOS_CLASS)) &&
		    set_admits(&rule->pkeys, query_has(query, SA_PATH_PKEY),
			       query_get(query, SA_PATH_PKEY) & PKEY_BASE) &&
		    list_admits(query, &rule->sources, from) &&
		    list_admits(query, &rule->destinations, to)) {
			level = rule->level;
			break;
		}
	}
	query->effort += tests / TESTS_PER_EFFORT;
	return level;
}

u16 qos_level_pkey(const struct qos_level *level, const struct fabric_end_port *from,
		   const struct fabric_end_port *to)
{
	u16 best = 0;

	for (u32 i = 0; i < from->pkey_count; i++) {
		u16 base = from->pkeys[i] & PKEY_BASE;

		if (base && (!best || base < (best & PKEY_BASE)) &&
		    number_set_has(&level->pkeys, base) &&
		    (from == to || smp_pkeys_match(from->pkeys[i], fabric_end_pkey(to, base))))
			best = from->pkeys[i];
	}
	return best;
}

static bool scope_drops_sl(const struct config *config, enum qos_scope scope, u32 sl)
{
	const struct byte_list *map = &config->qos_by_scope[scope].sl_to_vl;

	if (!map->length)
		map = &config->qos_by_scope[QOS_ANY].sl_to_vl;
	return sl < map->length && map->bytes[sl] == VL_MANAGEMENT;
}

bool qos_path_drops_sl(const struct config *config, const struct fabric_end_port *from,
		       const struct fabric_end_port *to, u32 sl)
{
	const struct fabric_port *port = from->port;

	if (!config->qos)
		return false;
	if (port->number &&
	    scope_drops_sl(config, port->node->type == SMP_ROUTER ? QOS_ROUTER : QOS_ADAPTER, sl))
		return true;
	return from != to && (!port->number || port->peer != to->port) &&
	       scope_drops_sl(config, QOS_SWITCH_EXTERNAL, sl);
}
