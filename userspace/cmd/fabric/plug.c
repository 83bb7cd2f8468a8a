// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/cmd/fabric/actions.h"

#include "userspace/cmd/fabric/lookup.h"
#include "userspace/cmd/fabric/snapshot.h"
#include "userspace/lib/fabric/node_index.h"
#include "userspace/lib/util/memory.h"

#define REQUEST_ROOM 64

struct cable_end {
	u32 node;
	u8 port;
};

struct selection {
	struct snapshot snapshot;
	struct topology by_name, by_device;
	struct cable_end *ends;
	size_t count;
};

/* Builds a topology for lookups, with the names or the devices as its descriptions. */
static void index_nodes(struct topology *topology, const struct snapshot *snapshot, bool by_device)
{
	array_for_each(node, snapshot->nodes, snapshot->node_count) {
		struct topology_node *added =
			topology_add_node(topology, node->type, node->port_count,
					  by_device ? node->device : node->name);

		text_number(node->guid, UINT64_MAX, &added->guid);
	}
}

static int select_cables(struct selection *selection, const char *name)
{
	size_t before = selection->count;
	struct topology_node *node;
	u8 wanted;
	struct node_index *devices = node_index_of_topology(&selection->by_device);
	struct node_match match;
	int as_device = node_index_find(devices, name, NODE_FIND_NO_PARTS, &match, NULL);

	node_index_free(devices);
	if (lookup_port(as_device == -ENOENT ? &selection->by_name : &selection->by_device, name,
			&node, &wanted))
		return -EINVAL;
	for (u32 i = 0; i < node->port_count; i++) {
		const struct snapshot_port *port = &selection->snapshot.nodes[node->index].ports[i];

		if (port->cable.lanes && (!wanted || port->number == wanted))
			*MEMORY_APPEND(selection->ends, selection->count) =
				(struct cable_end){ node->index, port->number };
	}
	return selection->count > before ? 0 : message_error(-EINVAL, "\"%s\" has no cable", name);
}

static int plug_one(struct module *module, struct cable_end end, bool plugged)
{
	struct nl_msg *request = module_request(module, TIB_PLUG, REQUEST_ROOM);
	struct nlattr *nest = nla_nest_start(request, TIB_PORT | NLA_F_NESTED);

	nla_put_u32(request, TIB_PORT_NODE_INDEX, end.node);
	nla_put_u8(request, TIB_PORT_NUMBER, end.port);
	if (!plugged)
		nla_put_flag(request, TIB_PORT_UNPLUGGED);
	nla_nest_end(request, nest);
	return module_call(module, request, NULL, NULL);
}

int fabric_plug(struct module *module, const struct fabric_options *options)
{
	struct selection selection = { 0 };
	int error = snapshot_take(module, &selection.snapshot);

	if (!error && !selection.snapshot.up)
		error = message_error(-ENODEV, "no fabric is up");
	index_nodes(&selection.by_name, &selection.snapshot, false);
	index_nodes(&selection.by_device, &selection.snapshot, true);
	for (int i = 0; i < options->operand_count && !error; i++)
		error = select_cables(&selection, options->operands[i]);
	for (size_t i = 0; i < selection.count && !error; i++)
		error = plug_one(module, selection.ends[i], !options->unplug);
	free(selection.ends);
	topology_free(&selection.by_name);
	topology_free(&selection.by_device);
	snapshot_free(&selection.snapshot);
	return error;
}
