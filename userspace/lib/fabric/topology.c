// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/fabric/topology.h"

#include <stdio.h>

#include "userspace/lib/util/memory.h"

#define MADE_UP_GUID 0x0200000000000000ull /* locally administered */

struct topology_node *topology_add_node(struct topology *topology, u8 type, u8 port_count,
					const char *description)
{
	struct topology_node *node =
		memory_alloc(1, sizeof(*node) + (port_count + 1) * sizeof(*node->ports));

	node->index = topology->count;
	node->type = type;
	node->port_count = port_count;
	node->guid = MADE_UP_GUID | (u64)(node->index + 1) << 8;
	node->system_guid = node->guid;
	snprintf(node->description, sizeof(node->description), "%s", description);
	for (u32 number = 0; number <= port_count; number++) {
		node->ports[number].guid = node->guid + (type == SMP_SWITCH ? 0 : number);
		node->ports[number].mode = (struct link_mode){ 4, LANE_EDR };
	}
	*MEMORY_APPEND(topology->nodes, topology->count) = node;
	return node;
}

void topology_connect(struct topology_node *a, u8 a_port, struct topology_node *b, u8 b_port)
{
	a->ports[a_port].peer = b;
	a->ports[a_port].peer_port = b_port;
	b->ports[b_port].peer = a;
	b->ports[b_port].peer_port = a_port;
}

void topology_disconnect(struct topology_node *node, u8 port)
{
	struct topology_port *own = &node->ports[port];

	if (own->peer)
		own->peer->ports[own->peer_port].peer = NULL;
	own->peer = NULL;
}

void topology_free(struct topology *topology)
{
	for (u32 i = 0; i < topology->count; i++)
		free(topology->nodes[i]);
	free(topology->nodes);
	*topology = (struct topology){ 0 };
}
