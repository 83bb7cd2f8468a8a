// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/fabric/convert.h"

static void describe_port(struct fabric_port *port, const struct topology_port *source)
{
	mad_put(port->info, PORT_INFO_STATE, SMP_PORT_ACTIVE);
	mad_put(port->info, PORT_INFO_PHYSICAL_STATE, SMP_LINK_UP);
	mad_put(port->info, PORT_INFO_LID, source->lid);
	mad_put(port->info, PORT_INFO_LMC, source->lmc);
}

static struct fabric_node *add_described_node(struct fabric *fabric,
					      const struct topology_node *source)
{
	u8 info[NODE_INFO_SIZE] = { 0 };
	struct fabric_node *node;

	mad_put(info, NODE_INFO_TYPE, source->type);
	mad_put(info, NODE_INFO_PORTS, source->port_count);
	mad_put(info, NODE_INFO_GUID, source->guid);
	mad_put(info, NODE_INFO_SYSTEM_GUID, source->system_guid);
	mad_put(info, NODE_INFO_VENDOR, source->vendor_id);
	mad_put(info, NODE_INFO_DEVICE, source->device_id);
	node = fabric_add_node(fabric, info);
	memcpy(node->description, source->description, SMP_DATA_SIZE);
	return node;
}

struct fabric_port *fabric_add_topology_port(struct fabric *fabric,
					     const struct topology_node *node, u32 number)
{
	struct fabric_node *added = key_map_get(&fabric->nodes_by_guid, node->guid);
	u64 guid = node->ports[number].guid;

	if (!added)
		added = add_described_node(fabric, node);
	describe_port(&added->ports[number], &node->ports[number]);
	/* Port GUIDs that the parser made up may collide. Here they only need to be distinct. */
	if (!added->ports[number].end && fabric_is_switch(added) == !number) {
		while (key_map_get(&fabric->ends_by_guid, guid))
			guid += 1ull << 48;
		fabric_add_end(fabric, &added->ports[number], guid);
	}
	fabric_port_set_mode(&added->ports[number], node->ports[number].mode);
	return &added->ports[number];
}

void fabric_add_topology_cable(struct fabric *fabric, const struct topology_node *node, u32 number)
{
	const struct topology_port *source = &node->ports[number];
	struct fabric_port *port = fabric_add_topology_port(fabric, node, number),
			   *peer = fabric_add_topology_port(fabric, source->peer,
							    source->peer_port);

	port->peer = peer;
	peer->peer = port;
}

void fabric_adopt_lids(struct fabric *fabric)
{
	fabric_for_each_end(end, fabric) {
		u32 lid = mad_get(end->port->info, PORT_INFO_LID);

		end->lmc = mad_get(end->port->info, PORT_INFO_LMC);
		end->lid = lid + (1u << end->lmc) <= LID_FIRST_MULTICAST ? lid : 0;
	}
	fabric_index_lids(fabric);
}

struct fabric *fabric_from_topology(const struct topology *topology)
{
	struct fabric *fabric = fabric_new();

	for (u32 i = 0; i < topology->count; i++) {
		const struct topology_node *node = topology->nodes[i];

		if (node->type == SMP_SWITCH)
			fabric_add_topology_port(fabric, node, 0);
		for (u32 number = 1; number <= node->port_count; number++)
			if (node->ports[number].peer)
				fabric_add_topology_cable(fabric, node, number);
	}
	fabric_finish(fabric);
	fabric_adopt_lids(fabric);
	return fabric;
}

static struct topology_node *describe_node(struct topology *topology, struct fabric_node *source)
{
	char description[SMP_DATA_SIZE + 1] = "";
	struct topology_node *node;

	memcpy(description, source->description, SMP_DATA_SIZE);
	node = topology_add_node(topology, source->type, source->port_count, description);
	node->guid = source->guid;
	node->system_guid = mad_get(source->info, NODE_INFO_SYSTEM_GUID);
	node->vendor_id = mad_get(source->info, NODE_INFO_VENDOR);
	node->device_id = mad_get(source->info, NODE_INFO_DEVICE);
	fabric_for_each_port(port, source) {
		struct topology_port *described = &node->ports[port->number];

		described->guid = port->end ? port->end->guid : source->guid;
		described->lid = port->end ? port->end->lid : 0;
		described->lmc = port->end ? port->end->lmc : 0;
	}
	return node;
}

void topology_from_fabric(struct topology *topology, const struct fabric *fabric)
{
	struct key_map described = { 0 };

	*topology = (struct topology){ 0 };
	fabric_for_each_node(node, fabric)
		key_map_put(&described, node->guid, describe_node(topology, node));
	fabric_for_all_ports(port, fabric) {
		struct topology_node *near, *far;

		if (!fabric_port_leads_link(port))
			continue;
		near = key_map_get(&described, port->node->guid);
		far = key_map_get(&described, port->peer->node->guid);
		topology_connect(near, port->number, far, port->peer->number);
		near->ports[port->number].mode = fabric_port_mode(port);
		far->ports[port->peer->number].mode = fabric_port_mode(port);
	}
	key_map_clear(&described);
}
