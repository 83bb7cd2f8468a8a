// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/examine/shapes.h"

#include "tests/unit/random.h"
#include "userspace/lib/fabric/fat_tree.h"
#include "userspace/lib/util/memory.h"
#include "userspace/lib/util/string.h"

#define SPARE_PORTS 2

static void join(struct topology_node *a, struct topology_node *b)
{
	u8 from = 1, to = 1;

	while (a->ports[from].peer)
		from++;
	while (b->ports[to].peer)
		to++;
	topology_connect(a, from, b, to);
}

/* Returns the switches, which follow their hosts. */
static struct topology_node **add_switches(struct topology *topology, u32 count, u32 hosts_each,
					   u32 cables)
{
	u32 hosts = count * hosts_each;

	for (u32 h = 0; h < hosts; h++)
		topology_add_node(topology, SMP_ADAPTER, 1, string_format("H%u", h).text);
	for (u32 s = 0; s < count; s++)
		topology_add_node(topology, SMP_SWITCH, hosts_each + cables + SPARE_PORTS,
				  string_format("S%u", s).text);
	for (u32 h = 0; h < hosts; h++)
		join(topology->nodes[h], topology->nodes[hosts + h / hosts_each]);
	return topology->nodes + hosts;
}

static struct topology torus(u32 x, u32 y, u32 z, u32 hosts_each)
{
	struct topology topology = { 0 };
	struct topology_node **switches = add_switches(&topology, x * y * z, hosts_each, 6);
	const u32 sizes[] = { x, y, z }, strides[] = { 1, x, x * y };

	for (u32 axis = 0; axis < 3; axis++) {
		for (u32 s = 0; s < x * y * z && sizes[axis] > 2; s++) {
			u32 at = s / strides[axis] % sizes[axis];

			join(switches[s], switches[s - at * strides[axis] +
						   (at + 1) % sizes[axis] * strides[axis]]);
		}
	}
	return topology;
}

/* Groups of `size` switches, each with `global` cables, and one cable between any two groups. */
static struct topology dragonfly(u32 size, u32 global, u32 hosts_each)
{
	struct topology topology = { 0 };
	u32 groups = size * global + 1;
	struct topology_node **switches =
		add_switches(&topology, groups * size, hosts_each, size - 1 + global);

	for (u32 g = 0; g < groups; g++) {
		for (u32 i = 0; i < size; i++)
			for (u32 j = i + 1; j < size; j++)
				join(switches[g * size + i], switches[g * size + j]);
		for (u32 k = g + 1; k < groups; k++)
			join(switches[g * size + (k - 1) / global],
			     switches[k * size + g / global]);
	}
	return topology;
}

struct topology shape_tree(u32 hosts, u32 radix, u32 leaves, u32 spines)
{
	struct topology tight, roomy = { 0 };

	if (fat_tree_build(&tight, (struct fat_tree_shape){ .hosts = hosts,
							    .radix = radix,
							    .leaves = leaves,
							    .spines = spines }))
		abort();
	for (u32 n = 0; n < tight.count; n++) {
		const struct topology_node *node = tight.nodes[n];

		topology_add_node(&roomy, node->type,
				  node->port_count + (node->type == SMP_SWITCH ? SPARE_PORTS : 0),
				  node->description);
		for (u32 port = 1; port <= node->port_count; port++)
			if (node->ports[port].peer && node->ports[port].peer->index < n)
				topology_connect(roomy.nodes[n], port,
						 roomy.nodes[node->ports[port].peer->index],
						 node->ports[port].peer_port);
	}
	topology_free(&tight);
	return roomy;
}

struct topology shape_random(enum shape shape, u64 *random)
{
	u32 a = random_below(random, 4), b = random_below(random, 3), c = random_below(random, 2);

	switch (shape) {
	case SHAPE_TWO_LEVELS:
		/* With `c`, there are 6 spines. Without, there are 4 with two cables to each leaf.
		 */
		return c ? shape_tree((8 + a) * (3 + b), 12, 8 + a, 6) :
			   shape_tree(8 * (5 + a), 16, 8, 0);
	case SHAPE_THREE_LEVELS:
		return c ? shape_tree(64 + 16 * a, 8, 0, 0) : shape_tree(100 + 25 * b, 10, 0, 0);
	case SHAPE_TORUS:
		return torus(3 + a, 4 + b, c ? 3 : 1, 2 + c);
	default:
		return dragonfly(4 + c, 1 + b % 2, 2 + a % 2);
	}
}

struct topology_node *shape_node(const struct topology *topology, const char *name)
{
	for (u32 n = 0; n < topology->count; n++)
		if (!strcmp(topology->nodes[n]->description, name))
			return topology->nodes[n];
	abort();
}

static bool is_place(const struct diag_place *place, const struct topology_node *node, u32 port)
{
	return place->node && place->node_guid == node->guid && (!port || place->port == port);
}

bool finding_names(const struct diag_finding *finding, const struct topology_node *node, u32 port)
{
	bool named = is_place(&finding->from, node, port) || is_place(&finding->to, node, port);

	array_for_each(place, finding->related, finding->related_count)
		named |= is_place(place, node, port);
	return named;
}

void findings_print(const struct diag_result *result)
{
	array_for_each(finding, result->findings, result->finding_count)
		fprintf(stderr, "  found %s: %s %s\n", diag_kind_names[finding->kind],
			finding->summary, string_or(finding->evidence, ""));
}
