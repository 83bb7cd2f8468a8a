// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* `tussah fabric show --svg`: turns a snapshot into a drawing. */
#include "userspace/cmd/fabric/snapshot.h"
#include "userspace/lib/report/drawing.h"
#include "userspace/lib/util/memory.h"
#include "userspace/lib/util/string.h"

static void add_node(struct drawing *drawing, enum drawing_shape shape, const char *name,
		     const char *note)
{
	struct drawing_node *node = MEMORY_APPEND(drawing->nodes, drawing->node_count);

	node->label = memory_strdup(name);
	node->title = memory_strdup(string_format("%s, %s", name, note).text);
	node->shape = shape;
	node->hosts = shape == DRAWING_ADAPTER || shape == DRAWING_DEVICE;
}

/*
 * Both ends list a cable, and it is drawn from the later one. A tunnel gets a node at its far end.
 */
static void add_cable(struct drawing *drawing, int node, const struct snapshot_port *port)
{
	const struct snapshot_cable *cable = &port->cable;
	struct drawing_link link = { .a = node, .b = cable->peer_node, .mark = DRAWING_NOTICE };

	if (!cable->lanes || cable->peer_node > node ||
	    (cable->peer_node == node && cable->peer_port > port->number))
		return;
	if (cable->peer_node < 0) {
		link.b = drawing->node_count;
		add_node(drawing, DRAWING_REMOTE, cable->remote, "another host");
	}
	link.broken = !strcmp(port->state, "Down");
	if (link.broken)
		link.mark = DRAWING_FAULT;
	else if (!strcmp(port->state, "Active"))
		link.mark = DRAWING_PLAIN;
	link.title =
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the node has been added */
		memory_strdup(string_format("%s:%u, %ux %s, %s", drawing->nodes[node].label,
					    port->number, cable->lanes, cable->speed, port->state)
				      .text);
	*MEMORY_APPEND(drawing->links, drawing->link_count) = link;
}

void snapshot_print_svg(const struct snapshot *snapshot)
{
	struct drawing drawing = {
		.mark_legends = { [DRAWING_PLAIN] = "Active", [DRAWING_NOTICE] = "Init" },
		.broken_legend = "Down",
		.device_legend = "a device of this host",
	};

	array_for_each(node, snapshot->nodes, snapshot->node_count) {
		if (*node->device)
			add_node(&drawing, DRAWING_DEVICE,
				 string_format("%s (%s)", node->name, node->device).text,
				 node->guid);
		else
			add_node(&drawing,
				 node->type == SMP_SWITCH ? DRAWING_SWITCH : DRAWING_ADAPTER,
				 node->name, node->guid);
	}
	for (u32 n = 0; n < snapshot->node_count; n++)
		for (u32 i = 0; i < snapshot->nodes[n].port_count; i++)
			add_cable(&drawing, (int)n, &snapshot->nodes[n].ports[i]);
	drawing_write(stdout, &drawing);
	drawing_free(&drawing);
}
