// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/sm/health/baseline.h"

#include "userspace/lib/fabric/names.h"
#include "userspace/sm/version_line.h"

static void add_seen_switch(struct baseline *baseline, u64 guid, u8 port_count,
			    const char *description)
{
	struct topology_node *node;

	if (key_map_get(&baseline->by_guid, guid))
		return;
	node = topology_add_node(&baseline->topology, SMP_SWITCH, port_count, description);
	node->guid = node->system_guid = node->ports[0].guid = guid;
	key_map_put(&baseline->by_guid, guid, node);
}

/* Adds a link unless one of its ports already has one. */
static void add_seen_link(struct baseline *baseline, u64 guid, u8 port, u64 far_guid, u8 far_port,
			  struct link_mode mode)
{
	struct topology_node *near = key_map_get(&baseline->by_guid, guid);
	struct topology_node *far = key_map_get(&baseline->by_guid, far_guid);

	if (!near || !far || port > near->port_count || far_port > far->port_count ||
	    near->ports[port].peer || far->ports[far_port].peer)
		return;
	topology_connect(near, port, far, far_port);
	near->ports[port].mode = far->ports[far_port].mode = mode;
}

static bool has_drained_link(const struct drains *drains, const struct topology_node *node,
			     u8 number)
{
	const struct topology_port *port = &node->ports[number];

	return port->peer && (drains_cover(drains, node->guid, number) ||
			      drains_cover(drains, port->peer->guid, port->peer_port));
}

/* Copies all of `old`, or only what is drained if `only` is not NULL. */
static void keep_old_entries(struct baseline *baseline, const struct topology *old,
			     const struct drains *only)
{
	for (u32 i = 0; i < old->count; i++) {
		const struct topology_node *node = old->nodes[i];
		bool keep = !only;

		for (u32 number = 1; !keep && number <= node->port_count; number++)
			keep = has_drained_link(only, node, number);
		if (keep)
			add_seen_switch(baseline, node->guid, node->port_count, node->description);
	}
	for (u32 i = 0; i < old->count; i++) {
		const struct topology_node *node = old->nodes[i];

		for (u32 number = 1; number <= node->port_count; number++) {
			const struct topology_port *port = &node->ports[number];

			if (only ? has_drained_link(only, node, number) : port->peer != NULL)
				add_seen_link(baseline, node->guid, number, port->peer->guid,
					      port->peer_port, port->mode);
		}
	}
}

/* The order of the nodes does not count. */
static u64 baseline_digest(const struct topology *topology)
{
	u64 sum = 0;

	for (u32 i = 0; i < topology->count; i++) {
		const struct topology_node *node = topology->nodes[i];

		sum += node->guid *
		       (key_map_hash(node->description, strlen(node->description)) | 1);
		for (u32 number = 1; number <= node->port_count; number++)
			if (node->ports[number].peer)
				sum += fabric_place_key(fabric_place_key(node->guid, number) ^
								node->ports[number].peer->guid,
							node->ports[number].peer_port);
	}
	return sum;
}

bool baseline_update(struct baseline *baseline, const struct fabric *fabric,
		     const struct drains *drains, bool forget)
{
	struct baseline next = { 0 };
	bool changed;

	for (u32 s = 0; s < fabric->switch_count; s++)
		add_seen_switch(&next, fabric->nodes[s]->guid, fabric->nodes[s]->port_count,
				fabric_own_description(fabric->nodes[s]).text);
	keep_old_entries(&next, &baseline->topology, forget ? drains : NULL);
	for (u32 s = 0; s < fabric->switch_count; s++)
		fabric_for_each_port(port, fabric->nodes[s])
			if (fabric_port_leads_link(port) && fabric_is_switch(port->peer->node))
				add_seen_link(&next, port->node->guid, port->number,
					      port->peer->node->guid, port->peer->number,
					      fabric_port_mode(port));
	changed = baseline_digest(&next.topology) != baseline_digest(&baseline->topology);
	baseline_free(baseline);
	*baseline = next;
	return changed;
}

int baseline_parse(struct baseline *baseline, struct text *text)
{
	const char *first = text_line(text);

	if (!first || version_line_check(text, first, VERSION_LINE(BASELINE_FILE)))
		return first ? -EINVAL : 0;
	/* A fabric without a switch has nothing after the version. */
	if (*text->next && topology_parse(&baseline->topology, text))
		return -EINVAL;
	for (u32 i = 0; i < baseline->topology.count; i++)
		key_map_put(&baseline->by_guid, baseline->topology.nodes[i]->guid,
			    baseline->topology.nodes[i]);
	return 0;
}

void baseline_write(const struct baseline *baseline, FILE *stream)
{
	fputs(VERSION_LINE(BASELINE_FILE) "\n", stream);
	if (baseline->topology.count)
		topology_write(&baseline->topology, stream);
}

void baseline_free(struct baseline *baseline)
{
	topology_free(&baseline->topology);
	key_map_clear(&baseline->by_guid);
}
