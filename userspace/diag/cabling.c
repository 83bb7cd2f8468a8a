// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * A port has at most one planned cable and one real one. So the cables that differ form chains and
 * rings, in which a planned cable and a real one alternate, and each chain or ring is one change.
 */
#include "userspace/diag/cabling.h"

#include "userspace/lib/fabric/names.h"
#include "userspace/lib/util/memory.h"

#define LISTED_CABLES 4

enum cabling_side {
	IN_PLAN,
	IN_FABRIC
};

struct cabling_entry {
	struct cabling_cable cable;
	u32 line;
	bool settled; /* both sides have it, or it is part of a change already */
};

struct cabling_work {
	struct cabling *cabling;
	const struct fabric *fabric;
	struct key_map planned_by_guid;
	struct key_map by_port[2]; /* entries, on each side */
	struct cabling_entry *entries[2];
	u32 counts[2];
};

const struct fabric_port *cabling_port(const struct cabling_end *end)
{
	return end->node && end->port <= end->node->port_count ? &end->node->ports[end->port] :
								 NULL;
}

u64 cabling_node_guid(const struct cabling_end *end)
{
	return end->node ? end->node->guid : end->planned->guid;
}

struct string cabling_node_name(const struct cabling_end *end)
{
	if (end->node)
		return fabric_node_description(end->node);
	return *end->planned->name ? fabric_name_of(end->planned->guid, end->planned->name) :
				     fabric_guid_text(end->planned->guid);
}

struct string cabling_end_text(const struct cabling_end *end)
{
	return string_format(
		"\"%s\" port %u",
		fabric_distinct_name(cabling_node_name(end).text, cabling_node_guid(end)).text,
		end->port);
}

struct string cabling_cables_text(const struct cabling_cable *cables, u32 count)
{
	struct string text = { "" };

	array_for_each(cable, cables, min_u32(count, LISTED_CABLES))
		string_append(&text, "%s%s to %s", cable == cables ? "" : "; ",
			      cabling_end_text(&cable->ends[0]).text,
			      cabling_end_text(&cable->ends[1]).text);
	if (count > LISTED_CABLES)
		string_append(&text, "; and %u more", count - LISTED_CABLES);
	return text;
}

/* A node is known by its address, in the fabric if it is there and otherwise in the plan. */
static u64 port_key(const struct cabling_end *end)
{
	return (u64)(end->node ? (uintptr_t)end->node : (uintptr_t)end->planned) << 8 | end->port;
}

/* Returns the cable, turned so that it starts at `end`. */
static struct cabling_cable seen_from(const struct cabling_cable *cable,
				      const struct cabling_end *end)
{
	return port_key(&cable->ends[0]) == port_key(end) ?
		       *cable :
		       (struct cabling_cable){ { cable->ends[1], cable->ends[0] } };
}

static bool is_same_cable(const struct cabling_cable *a, const struct cabling_cable *b)
{
	struct cabling_cable turned = seen_from(b, &a->ends[0]);

	return port_key(&a->ends[0]) == port_key(&turned.ends[0]) &&
	       port_key(&a->ends[1]) == port_key(&turned.ends[1]);
}

static void add_entry(struct cabling_work *work, enum cabling_side side, struct cabling_entry entry)
{
	struct cabling_entry *added = &work->entries[side][work->counts[side]++];

	*added = entry;
	for (u32 i = 0; i < 2; i++)
		key_map_put(&work->by_port[side], port_key(&entry.cable.ends[i]), added);
}

static int add_planned_cable(struct cabling_work *work, const struct plan *plan,
			     const struct plan_cable *source, struct string *error)
{
	struct cabling_entry entry = { .line = source->line };

	for (u32 i = 0; i < 2; i++) {
		const struct plan_node *node = &plan->nodes[source->ends[i].node];

		entry.cable.ends[i] =
			(struct cabling_end){ node->found, node, source->ends[i].port };
	}
	array_for_each(end, (struct cabling_end *)entry.cable.ends, 2) {
		const struct cabling_entry *other =
			key_map_get(&work->by_port[IN_PLAN], port_key(end));

		if (other && is_same_cable(&other->cable, &entry.cable))
			return 0;
		if (other || port_key(&entry.cable.ends[0]) == port_key(&entry.cable.ends[1])) {
			*error = string_format("%u: %s already has a cable, on line %u", entry.line,
					       cabling_end_text(end).text,
					       other ? other->line : entry.line);
			return -EINVAL;
		}
	}
	add_entry(work, IN_PLAN, entry);
	return 0;
}

static struct cabling_end end_in_fabric(const struct cabling_work *work,
					const struct fabric_port *port)
{
	return (struct cabling_end){ port->node,
				     key_map_get(&work->planned_by_guid, port->node->guid),
				     port->number };
}

static void add_real_cables(struct cabling_work *work, bool with_hosts)
{
	fabric_for_all_ports(port, work->fabric) {
		struct cabling_entry entry = { 0 }, *planned;

		if (!fabric_port_leads_link(port))
			continue;
		entry.cable = (struct cabling_cable){ { end_in_fabric(work, port),
							end_in_fabric(work, port->peer) } };
		planned = key_map_get(&work->by_port[IN_PLAN], port_key(&entry.cable.ends[0]));
		if (planned && is_same_cable(&planned->cable, &entry.cable))
			planned->settled = true;
		else if (planned || fabric_is_switch(port->peer->node) ||
			 (with_hosts && !fabric_node_is_aggregation(port->peer->node)))
			add_entry(work, IN_FABRIC, entry);
	}
}

static struct cabling_entry *open_entry_at(const struct cabling_work *work, enum cabling_side side,
					   const struct cabling_end *end)
{
	struct cabling_entry *entry = key_map_get(&work->by_port[side], port_key(end));

	return entry && !entry->settled ? entry : NULL;
}

/* Adds an entry to a change, turned so that it starts at `end`. Returns its other end. */
static struct cabling_end settle(struct cabling_change *change, enum cabling_side side,
				 struct cabling_entry *entry, const struct cabling_end *end)
{
	struct cabling_cable cable = seen_from(&entry->cable, end);

	entry->settled = true;
	if (side == IN_PLAN)
		*MEMORY_APPEND(change->planned, change->planned_count) = cable;
	else
		*MEMORY_APPEND(change->found, change->found_count) = cable;
	return cable.ends[1];
}

static void add_switch_change(struct cabling_work *work, enum cabling_side side,
			      struct cabling_end node)
{
	struct cabling_change *change = MEMORY_APPEND(work->cabling->changes, work->cabling->count);

	change->kind = side == IN_PLAN ? CABLING_ABSENT_SWITCH : CABLING_NEW_SWITCH;
	change->node = node;
	for (node.port = 1; node.port; node.port++) {
		struct cabling_entry *entry = open_entry_at(work, side, &node);

		if (entry)
			settle(change, side, entry, &node);
	}
}

static void follow_chain(struct cabling_work *work, struct cabling_change *change,
			 enum cabling_side side, struct cabling_end end)
{
	for (struct cabling_entry *entry; (entry = open_entry_at(work, side, &end)); side = !side)
		end = settle(change, side, entry, &end);
}

static void add_cable_change(struct cabling_work *work, enum cabling_side side,
			     const struct cabling_cable *cable)
{
	struct cabling_change *change = MEMORY_APPEND(work->cabling->changes, work->cabling->count);
	const struct cabling_end *start =
		&cable->ends[!open_entry_at(work, !side, &cable->ends[0]) &&
			     open_entry_at(work, !side, &cable->ends[1])];
	struct cabling_entry *other = open_entry_at(work, !side, start);
	struct cabling_end far = settle(change, side, open_entry_at(work, side, start), start);
	bool is_ring = false;

	if (other) {
		struct cabling_end beyond = settle(change, !side, other, start);

		follow_chain(work, change, side, beyond);
		is_ring = change->planned_count == 2 && change->found_count == 2 &&
			  port_key(&change->found[1].ends[1]) == port_key(&far);
		follow_chain(work, change, !side, far);
	}
	if (!other)
		change->kind = side == IN_PLAN ? CABLING_MISSING : CABLING_EXTRA;
	else if (change->planned_count + change->found_count == 2)
		change->kind = CABLING_MOVED;
	else
		change->kind =
			is_ring && change->found_count == 2 ? CABLING_SWAPPED : CABLING_SHUFFLED;
}

static bool is_unseen(const struct cabling_change *change)
{
	array_for_each(cable, change->planned, change->found_count ? 0 : change->planned_count)
		for (u32 i = 0; i < 2; i++)
			if (cabling_port(&cable->ends[i]) &&
			    cabling_port(&cable->ends[i])->peer_error)
				return true;
	return false;
}

static int compare_changes(const void *a, const void *b)
{
	const struct cabling_change *x = a, *y = b;

	return x->kind != y->kind ? (int)x->kind - (int)y->kind :
				    (x->order > y->order) - (x->order < y->order);
}

static void find_changes(struct cabling_work *work, const struct plan *plan)
{
	struct cabling *cabling = work->cabling;

	array_for_each(node, plan->nodes, plan->node_count)
		if (!node->found && plan_node_is_switch(node))
			add_switch_change(work, IN_PLAN, (struct cabling_end){ .planned = node });
	fabric_for_each_node(node, work->fabric)
		if (fabric_is_switch(node) && !key_map_get(&work->planned_by_guid, node->guid))
			add_switch_change(work, IN_FABRIC, (struct cabling_end){ .node = node });
	for (enum cabling_side side = IN_PLAN; side <= IN_FABRIC; side++)
		array_for_each(entry, work->entries[side], work->counts[side])
			if (!entry->settled)
				add_cable_change(work, side, &entry->cable);
	array_for_each(change, cabling->changes, cabling->count) {
		change->unseen = is_unseen(change);
		change->order = (u32)(change - cabling->changes);
	}
	if (cabling->count)
		qsort(cabling->changes, cabling->count, sizeof(*cabling->changes), compare_changes);
}

int cabling_compare(struct cabling *cabling, struct plan *plan, const struct fabric *fabric,
		    struct string *error)
{
	struct cabling_work work = {
		.cabling = cabling,
		.fabric = fabric,
		.entries = { memory_alloc(plan->cable_count, sizeof(struct cabling_entry)),
			     memory_alloc(fabric_link_count(fabric),
					  sizeof(struct cabling_entry)) },
	};
	int result = plan_match(plan, fabric, error);
	bool with_hosts = false;

	*cabling = (struct cabling){ 0 };
	array_for_each(node, plan->nodes, plan->node_count) {
		with_hosts |= node->type || !plan_node_is_switch(node);
		if (node->found)
			key_map_put(&work.planned_by_guid, node->found->guid, node);
	}
	for (u32 i = 0; i < plan->cable_count && !result; i++)
		result = add_planned_cable(&work, plan, &plan->cables[i], error);
	if (!result) {
		add_real_cables(&work, with_hosts);
		find_changes(&work, plan);
	}
	for (enum cabling_side side = IN_PLAN; side <= IN_FABRIC; side++) {
		key_map_clear(&work.by_port[side]);
		free(work.entries[side]);
	}
	key_map_clear(&work.planned_by_guid);
	return result;
}

void cabling_free(struct cabling *cabling)
{
	array_for_each(change, cabling->changes, cabling->count) {
		free(change->planned);
		free(change->found);
	}
	free(cabling->changes);
	*cabling = (struct cabling){ 0 };
}
