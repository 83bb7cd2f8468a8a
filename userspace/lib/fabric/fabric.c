// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/fabric/fabric.h"

#include "userspace/lib/util/memory.h"

struct fabric *fabric_new(void)
{
	struct fabric *fabric = memory_alloc(1, sizeof(*fabric));

	fabric->nodes = memory_alloc_pointers(1);
	fabric->ends_by_lid = memory_alloc_pointers(1);
	return fabric_hold(fabric);
}

struct fabric *fabric_hold(struct fabric *fabric)
{
	fabric->references++;
	return fabric;
}

static void free_end(struct fabric_port *port)
{
	if (port->end)
		free(port->end->pkeys);
	free(port->end);
	port->end = NULL;
}

static void free_node(struct fabric_node *node)
{
	fabric_for_each_port(port, node)
		free_end(port);
	free(node);
}

void fabric_release(struct fabric *fabric)
{
	if (!fabric || --fabric->references)
		return;
	fabric_for_each_node(node, fabric) {
		if (fabric->free_owner_data)
			fabric->free_owner_data(node->owner_data);
		free_node(node);
	}
	key_map_clear(&fabric->nodes_by_guid);
	key_map_clear(&fabric->ends_by_guid);
	free(fabric->nodes);
	free(fabric->ends);
	free(fabric->ends_by_lid);
	free(fabric);
}

struct fabric_node *fabric_add_node(struct fabric *fabric, const u8 node_info[NODE_INFO_SIZE])
{
	u8 port_count = mad_get(node_info, NODE_INFO_PORTS);
	struct fabric_node *node =
		memory_alloc(1, sizeof(*node) + (port_count + 1) * sizeof(*node->ports));

	node->guid = mad_get(node_info, NODE_INFO_GUID);
	node->type = mad_get(node_info, NODE_INFO_TYPE);
	node->port_count = port_count;
	memcpy(node->info, node_info, NODE_INFO_SIZE);
	fabric_for_each_port(port, node) {
		port->node = node;
		port->number = port - node->ports;
	}
	*MEMORY_APPEND(fabric->nodes, fabric->node_count) = node;
	key_map_put(&fabric->nodes_by_guid, node->guid, node);
	return node;
}

struct fabric_end_port *fabric_add_end(struct fabric *fabric, struct fabric_port *port, u64 guid)
{
	port->end = memory_alloc(1, sizeof(*port->end));
	port->end->port = port;
	port->end->guid = guid;
	port->end->target.mgmt_class = MAD_CLASS_SM_DIRECTED;
	key_map_put(&fabric->ends_by_guid, guid, port->end);
	return port->end;
}

static void cut_off_failed(struct fabric_node *node)
{
	fabric_for_each_port(port, node) {
		if (port->peer && fabric_port_agent(port->peer)->failed) {
			port->peer = NULL;
			port->peer_error = FABRIC_PEER_SILENT;
		}
	}
}

/* Returns whether the node has an end port left. */
static bool drop_failed_ends(struct fabric *fabric, struct fabric_node *node)
{
	bool alive = false;

	fabric_for_each_port(port, node) {
		if (port->end && port->end->failed) {
			key_map_remove(&fabric->ends_by_guid, port->end->guid);
			free_end(port);
			port->peer = NULL;
		}
		alive |= port->end != NULL;
	}
	return alive;
}

static int compare_nodes(const void *a, const void *b)
{
	const struct fabric_node *x = *(struct fabric_node *const *)a,
				 *y = *(struct fabric_node *const *)b;

	if (fabric_is_switch(x) != fabric_is_switch(y))
		return fabric_is_switch(x) ? -1 : 1;
	return x->guid < y->guid ? -1 : x->guid > y->guid;
}

static void list_ends(struct fabric *fabric)
{
	fabric->ends = memory_alloc_pointers(fabric->ends_by_guid.count);
	fabric_for_each_node(node, fabric) {
		if (fabric_is_switch(node)) {
			node->index = fabric->switch_count++;
			fabric->ends[fabric->end_count++] = node->ports[0].end;
			continue;
		}
		fabric_for_each_port(port, node)
			if (port->end && !(port->peer && fabric_is_switch(port->peer->node)))
				fabric->ends[fabric->end_count++] = port->end;
	}
	for (u32 s = 0; s < fabric->switch_count; s++)
		fabric_for_each_port(port, fabric->nodes[s])
			if (port->peer && port->peer->end)
				fabric->ends[fabric->end_count++] = port->peer->end;
}

void fabric_finish(struct fabric *fabric)
{
	u32 kept = 0;

	fabric_for_each_node(node, fabric)
		cut_off_failed(node);
	fabric_for_each_node(node, fabric) {
		if (drop_failed_ends(fabric, node)) {
			fabric->nodes[kept++] = node;
		} else {
			key_map_remove(&fabric->nodes_by_guid, node->guid);
			free_node(node);
		}
	}
	fabric->node_count = kept;
	qsort(fabric->nodes, kept, sizeof(void *), compare_nodes);
	list_ends(fabric);
}

void fabric_index_lids(struct fabric *fabric)
{
	fabric_for_each_end(end, fabric)
		if (end->lid && end->lid + (1u << end->lmc) - 1 > fabric->top_lid)
			fabric->top_lid = end->lid + (1u << end->lmc) - 1;
	free(fabric->ends_by_lid);
	fabric->ends_by_lid = memory_alloc_pointers(fabric->top_lid + 1);
	fabric_for_each_end(end, fabric)
		for (u32 i = 0; end->lid && i < 1u << end->lmc; i++)
			fabric->ends_by_lid[end->lid + i] = end;
}

static u32 find_component(u32 *components, u32 s)
{
	while (components[s] != s)
		s = components[s] = components[components[s]];
	return s;
}

/*
 * Joins the switches in a union-find forest, over the links with one level of `avoided`. An
 * avoided link that joins two components is needed, and so is no longer avoided.
 */
static void join_components(struct fabric *fabric, u32 *components, u8 level)
{
	for (u32 s = 0; s < fabric->switch_count; s++) {
		fabric_for_each_port(port, fabric->nodes[s]) {
			u32 here, there;

			if (!port->peer || !fabric_is_switch(port->peer->node) ||
			    port->avoided != level)
				continue;
			here = find_component(components, s);
			there = find_component(components, port->peer->node->index);
			components[here] = there;
			if (here != there)
				port->avoided = port->peer->avoided = 0;
		}
	}
}

void fabric_graph(struct fabric *fabric, struct graph *graph)
{
	u32 *components = memory_alloc(fabric->switch_count, sizeof(*components));

	for (u32 s = 0; s < fabric->switch_count; s++)
		components[s] = s;
	for (u8 level = 0; level <= FABRIC_AVOID_MOST; level++)
		join_components(fabric, components, level);
	free(components);
	*graph = (struct graph){ 0 };
	for (u32 s = 0; s < fabric->switch_count; s++) {
		graph_add_switch(graph, fabric->nodes[s]->guid);
		fabric_for_each_port(port, fabric->nodes[s]) {
			const struct fabric_port *peer = port->peer;
			const struct fabric_end_port *end = peer ? peer->end : port->end;

			if (end && fabric_node_is_aggregation(end->port->node))
				graph_add_aggregation_node(graph, port->number, end->lid,
							   1u << end->lmc);
			else if (end)
				graph_add_end_port(graph, port->number, end->lid, 1u << end->lmc);
			else if (peer && peer->node != port->node && !port->avoided)
				graph_add_channel(graph, port->number, peer->node->index,
						  peer->number,
						  smp_mode_mbps(fabric_port_mode(port)));
		}
	}
	graph_finish(graph);
}

struct fabric_port *fabric_same_port(const struct fabric *fabric, const struct fabric_port *port)
{
	struct fabric_node *node =
		fabric ? key_map_get(&fabric->nodes_by_guid, port->node->guid) : NULL;

	if (!node || node->type != port->node->type || node->port_count != port->node->port_count)
		return NULL;
	return &node->ports[port->number];
}

struct fabric_end_port *fabric_same_end(const struct fabric *fabric,
					const struct fabric_end_port *end)
{
	const struct fabric_port *port = fabric_same_port(fabric, end->port);

	return port && port->end && port->end->guid == end->guid ? port->end : NULL;
}

u32 fabric_host_count(const struct fabric *fabric)
{
	u32 count = 0;

	fabric_for_each_end(end, fabric)
		count += fabric_end_is_host(end);
	return count;
}

u32 fabric_link_count(const struct fabric *fabric)
{
	u32 count = 0;

	fabric_for_all_ports(port, fabric)
		count += fabric_port_leads_link(port);
	return count;
}

bool fabric_port_leads_link(const struct fabric_port *port)
{
	const struct fabric_port *peer = port->peer;

	if (!peer)
		return false;
	if (peer->node == port->node)
		return port->number < peer->number;
	return compare_nodes(&port->node, &peer->node) < 0;
}

bool fabric_end_is_active(const struct fabric_end_port *end)
{
	if (end->port->number)
		return fabric_port_state(end->port) == SMP_PORT_ACTIVE;
	fabric_for_each_port(port, end->port->node)
		if (port->number && fabric_port_state(port) == SMP_PORT_ACTIVE)
			return true;
	return false;
}

u32 fabric_port_mtu(const struct fabric_port *port)
{
	u32 mtu = mad_get(port->info, PORT_INFO_MTU_CAP);

	if (port->peer)
		mtu = min_u32(mtu, mad_get(port->peer->info, PORT_INFO_MTU_CAP));
	return mtu ? min_u32(mtu, SMP_MTU_4096) : 1;
}

struct link_offer fabric_port_modes(const struct fabric_port *port, enum smp_modes which)
{
	struct link_offer modes = smp_get_modes(port->info, port->fdr10, which);

	if (!fabric_port_has(port, SMP_HAS_EXTENDED_SPEEDS))
		modes.extended_speeds = 0;
	else if (!fabric_port_has2(port, SMP_HAS_EXTENDED_SPEEDS2))
		modes.extended_speeds &= ~SMP_EXTENDED_SPEED_XDR;
	return modes;
}

struct link_mode fabric_port_mode(const struct fabric_port *port)
{
	return smp_best_mode(fabric_port_modes(port, SMP_MODES_ACTIVE));
}

void fabric_port_set_mode(struct fabric_port *port, struct link_mode mode)
{
	u8 *agent = fabric_is_switch(port->node) ? port->node->ports[0].info : port->info;

	mad_put(agent, PORT_INFO_CAPABILITIES,
		mad_get(agent, PORT_INFO_CAPABILITIES) | SMP_HAS_EXTENDED_SPEEDS |
			SMP_HAS_CAPABILITIES2);
	mad_put(agent, PORT_INFO_CAPABILITIES2,
		mad_get(agent, PORT_INFO_CAPABILITIES2) | SMP_HAS_EXTENDED_SPEEDS2);
	smp_put_modes(port->info, &port->fdr10, SMP_MODES_SUPPORTED, smp_modes_up_to(mode));
	smp_put_modes(port->info, &port->fdr10, SMP_MODES_ENABLED, smp_modes_up_to(mode));
	smp_put_modes(port->info, &port->fdr10, SMP_MODES_ACTIVE, smp_modes_of(mode));
}

static struct link_offer allowed_modes(const struct fabric_port *port)
{
	return smp_common_modes(fabric_port_modes(port, SMP_MODES_SUPPORTED),
				fabric_port_modes(port, SMP_MODES_ENABLED));
}

struct link_mode fabric_port_best_mode(const struct fabric_port *port)
{
	return smp_best_mode(smp_common_modes(allowed_modes(port), allowed_modes(port->peer)));
}

bool fabric_link_is_degraded(const struct fabric_port *port)
{
	return fabric_port_leads_link(port) &&
	       (fabric_port_mode(port).lanes < fabric_port_best_mode(port).lanes ||
		fabric_port_mode(port).speed < fabric_port_best_mode(port).speed);
}

u16 fabric_end_pkey(const struct fabric_end_port *end, u16 pkey)
{
	u16 found = 0;

	for (u32 i = 0; i < end->pkey_count; i++)
		if (smp_pkeys_match(end->pkeys[i], pkey | PKEY_FULL))
			found |= end->pkeys[i];
	return found;
}

u16 fabric_common_pkey(const struct fabric_end_port *a, const struct fabric_end_port *b)
{
	for (u32 i = 0; i < a->pkey_count; i++)
		for (u32 j = 0; j < b->pkey_count; j++)
			if (smp_pkeys_match(a->pkeys[i], b->pkeys[j] | (a == b ? PKEY_FULL : 0)))
				return a->pkeys[i];
	return 0;
}

void fabric_count_pkeys(struct fabric_end_port *end)
{
	end->pkey_count = end->pkey_capacity;
	while (end->pkey_count && !(end->pkeys[end->pkey_count - 1] & PKEY_BASE))
		end->pkey_count--;
}
