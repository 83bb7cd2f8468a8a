// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* How evenly routes are spread: after failures, beside other nodes, and on large fabrics. */
#include "tests/unit/seeds.h"
#include "tests/unit/unit.h"

#include "tests/unit/random.h"
#include "tests/unit/sm/lab.h"
#include "userspace/lib/fabric/fat_tree.h"
#include "userspace/lib/util/memory.h"
#include "userspace/sm/config/routing_files.h"
#include "userspace/sm/offline.h"

static const struct routing_options no_options;

static struct offline route_with(const struct topology *topology,
				 const struct routing_options *options)
{
	struct offline offline;

	assert_int_equal(offline_route(&offline, topology, 0, options, NULL), 0);
	assert_true(routes_verified(offline.routes));
	return offline;
}

static struct offline route_again(const struct topology *topology, const struct offline *before)
{
	struct offline offline;

	assert_int_equal(offline_route(&offline, topology, 0, &no_options, before), 0);
	assert_true(routes_verified(offline.routes));
	return offline;
}

static struct topology tree_of(u32 hosts, u32 radix)
{
	struct topology topology;

	assert_int_equal(fat_tree_build(&topology,
					(struct fat_tree_shape){ .hosts = hosts, .radix = radix }),
			 0);
	return topology;
}

/* Port 0 stands for all ports. */
static void unplug(struct topology_node *node, u32 port)
{
	for (u32 number = 1; number <= node->port_count; number++)
		if (!port || number == port)
			topology_disconnect(node, number);
}

/* The routes must come from a repair, and be within 20% of new ones. Returns their highest load. */
static u32 expect_good_repair(const struct topology *damaged, const struct offline *before)
{
	struct offline repaired = route_again(damaged, before);
	u32 load = repaired.routes->quality.max_load;

	assert_true(repaired.routes->repaired);
	/* New routes cannot beat the bound, so they are needed only for a load well above it. */
	if (5 * load > 6 * repaired.routes->quality.load_bound) {
		struct offline fresh = route_again(damaged, NULL);

		assert_in_range(5 * load, 0, 6 * fresh.routes->quality.max_load);
		offline_free(&fresh);
	}
	offline_free(&repaired);
	return load;
}

static void lose_each_link_and_switch(struct fat_tree_shape shape)
{
	struct topology topology;
	struct offline whole;

	assert_int_equal(fat_tree_build(&topology, shape), 0);
	whole = route_again(&topology, NULL);
	for (u32 i = shape.hosts; i < topology.count; i++) {
		struct topology_node *node = topology.nodes[i];
		struct topology_port *was =
			memory_dup(node->ports, (node->port_count + 1) * sizeof(*was));

		for (u32 port = 0; port <= node->port_count; port++) {
			if (port && (!was[port].peer || was[port].peer->index < i))
				continue;
			unplug(node, port);
			expect_good_repair(&topology, &whole);
			for (u32 number = 1; number <= node->port_count; number++)
				if (was[number].peer && !node->ports[number].peer)
					topology_connect(node, number, was[number].peer,
							 was[number].peer_port);
		}
		free(was);
	}
	offline_free(&whole);
	topology_free(&topology);
}

static void after_any_loss_a_tree_is_within_a_fifth_of_new_routes(void **state)
{
	static const struct fat_tree_shape quick[] = {
		{ 32, 8, 0, 0 }, { 20, 8, 0, 0 }, { 60, 12, 0, 0 }, { 128, 36, 0, 0 }, { 90, 12, 10, 3 },
		{ 16, 4, 0, 0 }, { 54, 6, 0, 0 }, { 30, 6, 0, 0 }, { 50, 8, 0, 0 }, { 70, 8, 0, 0 }, { 128, 8, 0, 0 },
	}, slow[] = {
		{ 300, 36, 0, 0 }, { 648, 36, 0, 0 }, { 100, 8, 0, 0 }, { 200, 12, 0, 0 }, { 432, 12, 0, 0 }, { 1000, 36, 0, 0 },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(quick); i++)
		lose_each_link_and_switch(quick[i]);
	for (size_t i = 0; i < ARRAY_SIZE(slow) && tests_run_all(); i++)
		lose_each_link_and_switch(slow[i]);
}

static void narrow(struct topology_node *node, u32 number)
{
	struct topology_port *port = &node->ports[number];

	port->mode.lanes = port->peer->ports[port->peer_port].mode.lanes = 1;
}

/* A repair that only reconnects leaves 1,500 routes on a link here, and more with slow links. */
static void a_lost_core_switch_is_repaired_evenly(void **state)
{
	(void)state;
	for (int slow_links = 0; slow_links < 2; slow_links++) {
		struct topology topology = tree_of(1000, 36);
		struct offline whole;

		if (slow_links) {
			narrow(topology.nodes[1003], 20);
			narrow(topology.nodes[1070], 25);
		}
		whole = route_again(&topology, NULL);
		unplug(topology.nodes[topology.count - 1], 0);
		if (slow_links)
			unplug(topology.nodes[1020], 25);
		assert_in_range(expect_good_repair(&topology, &whole), 982,
				slow_links ? 1274 : 1188);
		offline_free(&whole);
		topology_free(&topology);
	}
}

static struct routes *route_avoiding(struct fabric *fabric, u32 s, u32 number, bool avoided,
				     const struct routes *previous)
{
	struct routes *routes;
	struct graph graph;

	fabric_for_each_port(port, fabric->nodes[s])
		if (port->peer && fabric_is_switch(port->peer->node) &&
		    (!number || port->number == number))
			port->avoided = port->peer->avoided = avoided;
	fabric_graph(fabric, &graph);
	routes = routes_compute(&graph, &no_options, previous);
	assert_true(routes_verified(routes));
	return routes;
}

static void routes_return_to_a_link_or_switch_that_comes_back(void **state)
{
	struct topology topology = tree_of(128, 8);
	struct offline whole = route_again(&topology, NULL);
	const struct graph *graph = &whole.routes->graph;

	(void)state;
	for (u32 s = 32; s < graph->switch_count; s += 5) {
		for (u32 number = 0; number < 2; number++) {
			struct routes *drained =
				route_avoiding(whole.fabric, s, number, true, whole.routes);
			struct routes *back =
				route_avoiding(whole.fabric, s, number, false, drained);

			assert_true(drained->repaired);
			assert_in_range(drained->quality.max_load, 124, 1.2 * 124 * 4 / 3 + 4);
			graph_for_each_channel(c, &drained->graph, s)
				assert_true(number || !drained->load[c]);
			assert_int_not_equal(routes_moved(drained, back), 0);
			assert_memory_equal(back->load, whole.routes->load,
					    graph->channel_count * sizeof(u32));
			routes_free(drained);
			routes_free(back);
		}
	}
	offline_free(&whole);
	topology_free(&topology);
}

/* Copies the tree with one more port on each switch, and an adapter of that description on it. */
static struct topology with_adapters(const struct topology *tree, const char *description)
{
	struct topology copy = { 0 };

	for (u32 i = 0; i < tree->count; i++)
		topology_add_node(&copy, tree->nodes[i]->type,
				  tree->nodes[i]->port_count + (tree->nodes[i]->type == SMP_SWITCH),
				  tree->nodes[i]->description);
	for (u32 i = 0; i < tree->count; i++) {
		const struct topology_node *node = tree->nodes[i];

		for (u32 number = 1; number <= node->port_count; number++)
			if (node->ports[number].peer && node->ports[number].peer->index > i)
				topology_connect(copy.nodes[i], number,
						 copy.nodes[node->ports[number].peer->index],
						 node->ports[number].peer_port);
		if (node->type == SMP_SWITCH)
			topology_connect(copy.nodes[i], node->port_count + 1,
					 topology_add_node(&copy, SMP_ADAPTER, 1, description), 1);
	}
	return copy;
}

/* Every switch that the hosts of `plain` use must send their packets the same way in `other`. */
static void expect_same_paths(const struct offline *plain, const struct offline *other)
{
	const struct graph *graph = &plain->routes->graph;
	u32 *load = memory_alloc(graph->channel_count, sizeof(*load));
	struct graph_walk walk;

	graph_walk_init(&walk, graph);
	array_for_each(d, graph->destinations, graph->destination_count) {
		const u8 *row = routes_row(plain->routes, d->lid), *other_row;

		if (!d->host)
			continue;
		other_row = routes_row(other->routes,
				       other->fabric->nodes[d->at]->ports[d->port].peer->end->lid);
		graph_walk_follow(&walk, graph, row, d);
		graph_walk_add_load(&walk, graph, load);
		for (u32 s = 0; s < graph->switch_count; s++)
			if (walk.flow[s])
				assert_int_equal(row[s], other_row[s]);
	}
	graph_walk_free(&walk);
	free(load);
}

static void cut_some_links(struct topology *topology, u32 one_in, u64 seed)
{
	for (u32 i = 0; i < topology->count; i++) {
		struct topology_node *node = topology->nodes[i];

		for (u32 number = 1; node->type == SMP_SWITCH && number <= node->port_count;
		     number++)
			if (node->ports[number].peer && node->ports[number].peer->index > i &&
			    !random_below(&seed, one_in))
				topology_disconnect(node, number);
	}
}

static void aggregation_nodes_change_no_route_between_hosts(void **state)
{
	static const u32 sizes[][3] = {
		{ 128, 8, 0 }, { 100, 8, 30 }, { 128, 36, 30 }, { 1000, 36, 0 }
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct topology tree = tree_of(sizes[i][0], sizes[i][1]), sharp;
		struct offline plain, other, after;

		if (sizes[i][2])
			cut_some_links(&tree, sizes[i][2], i);
		sharp = with_adapters(&tree, AGGREGATION_DESCRIPTION);
		plain = route_again(&tree, NULL);
		other = route_again(&sharp, NULL);
		expect_same_paths(&plain, &other);
		assert_int_equal(other.routes->graph.host_count, sizes[i][0]);
		assert_int_equal(other.routes->graph.destination_count, sharp.count);
		assert_memory_equal(plain.routes->load, other.routes->load,
				    plain.routes->graph.channel_count * sizeof(u32));
		unplug(sharp.nodes[tree.count - 1], 0);
		after = route_again(&sharp, &other);
		assert_int_equal(after.cut_off_count, 0);
		offline_free(&after);
		offline_free(&plain);
		offline_free(&other);
		topology_free(&tree);
		topology_free(&sharp);
	}
}

/* Returns the error, or "". */
static struct string read_sets(struct port_sets *sets, struct port_set *list, const char *groups,
			       const char *lines)
{
	struct text text;
	int error;

	assert_int_equal(text_from_memory(&text, "groups", groups, strlen(groups)), 0);
	error = routing_files_parse_groups(sets, &text);
	text_close(&text);
	if (!error) {
		assert_int_equal(text_from_memory(&text, "list", lines, strlen(lines)), 0);
		error = routing_files_parse_list(sets, list, &text);
		text_close(&text);
	}
	return string_format("%s", error ? text.error : "");
}

static void compute_nodes_are_routed_as_if_alone(void **state)
{
	struct topology tree = tree_of(128, 8), mixed = with_adapters(&tree, "storage");
	struct offline plain = route_again(&tree, NULL), other, after;
	struct routing_options options = { 0 };

	(void)state;
	assert_string_equal(
		read_sets(&options.sets, &options.sets.compute_nodes,
			  "port-group\nname: compute\nport-regexp: ^H\nend-port-group\n",
			  "compute\n")
			.text,
		"");
	other = route_with(&mixed, &options);
	expect_same_paths(&plain, &other);
	assert_int_equal(other.routes->graph.host_count, 128 + 80);

	/* Other settings are not a failure to be repaired. */
	after = route_again(&mixed, &other);
	assert_false(after.routes->repaired);
	offline_free(&after);
	offline_free(&plain);
	offline_free(&other);
	port_sets_free(&options.sets);
	topology_free(&tree);
	topology_free(&mixed);
}

/* The leaves S0 to S3 have two hosts each, and S4 and S5 are the spines. Returns a bit for each. */
static u32 roots_of(const char *groups, const char *lines)
{
	struct topology tree = tree_of(8, 4);
	struct routing_options options = { .engines = { ENGINE_UPDN } };
	struct offline offline;
	u32 roots = 0;

	for (u32 i = 0; i < tree.count; i++) {
		tree.nodes[i]->guid = 0x100 + i;
		tree.nodes[i]->ports[i < 8].guid = (i < 8 ? 0x200 : 0x100) + i;
	}
	strcpy(tree.nodes[2]->description, "n1 HCA-1");
	strcpy(tree.nodes[4]->description, "n1 HCA-2");
	strcpy(tree.nodes[6]->description, "n10 HCA-1");
	assert_string_equal(read_sets(&options.sets, &options.sets.roots, groups, lines).text, "");
	offline = route_with(&tree, &options);
	for (u32 s = 0; s < 6; s++)
		roots |= offline.routes->graph.switches[s].root << s;
	offline_free(&offline);
	port_sets_free(&options.sets);
	topology_free(&tree);
	return roots;
}

#define GROUP(name, rules) "port-group\nname: " name "\n" rules "\nend-port-group\n"

static void the_root_file_takes_guids_and_port_groups(void **state)
{
	(void)state;
	assert_int_equal(roots_of("", "0x10c # a spine\r\n\r\n0x999\n"), 0x10);
	assert_int_equal(roots_of("", "0x202\n0x107\n"), 0x0a);
	assert_int_equal(roots_of("", "top_level\n0x10d"), 0x20);
	assert_int_equal(roots_of("", "ALL_CAS"), 0x0f);
	assert_int_equal(roots_of(GROUP("g", "use: spines\nport-guid: 0x10c@1-2/4, 0x10d"), "g"),
			 0x30);
	assert_int_equal(roots_of(GROUP("g", "port-guid: 0x100@2, 0x102@1"), "g"), 0x02);
	assert_int_equal(roots_of(GROUP("g", "port-guid-range: 0x109-0x10b"), "g"), 0x0e);
	assert_int_equal(roots_of(GROUP("g", "port-name: hostname=n1"), "g"), 0x06);
	assert_int_equal(
		roots_of(GROUP("g", "port-name: hostname=n1; port=1; hca_idx=2 , hostname=n10"),
			 "g"),
		0x0c);
	assert_int_equal(roots_of(GROUP("g", "port-regexp: S[45]:3"), "g"), 0x30);
	assert_int_equal(roots_of(GROUP("a", "port-regexp: S0") GROUP("b", "port-regexp: S1")
					  GROUP("c", "union-rule: a, b")
						  GROUP("g", "subtract-rule: ALL_SWITCHES, c"),
				  "g"),
			 0x3c);
}

static void bad_routing_files_are_refused_with_their_line(void **state)
{
	static const char *const cases[][3] = {
		{ "", "0x1\n0002c90300071da8", "list:2: a line is a GUID" },
		{ "", "b8599f0300fc6de4", "list:1: a line is a GUID" },
		{ "name: g", "", "groups:1: a group starts" },
		{ "port-group\nname: g", "", "groups:2: end-port-group is missing" },
		{ "port-group\nend-port-group", "", "groups:2: this port group has no name" },
		{ GROUP("ALL", ""), "", "groups:2: name must be" },
		{ GROUP("g", "union-rule: g, ALL"), "", "groups:3: union-rule must be" },
		{ GROUP("g", "port-guid: 0x1@300"), "", "groups:3: port-guid must be" },
		{ GROUP("g", "port-guid-range: 0x2-0x1"), "", "groups:3: port-guid-range must be" },
		{ GROUP("g", "port-name: port=1"), "", "groups:3: port-name must be" },
		{ GROUP("g", "port-regexp: (a"), "", "groups:3: port-regexp must be" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct port_sets sets = { 0 };
		struct string error = read_sets(&sets, &sets.roots, cases[i][0], cases[i][1]);

		error.text[strlen(cases[i][2])] = 0;
		assert_string_equal(error.text, cases[i][2]);
		port_sets_free(&sets);
	}
}

/* This and the next are just large enough to be balanced in the way of the largest fabrics. */
static void a_large_damaged_tree_comes_within_two_percent_of_the_bound(void **state)
{
	struct topology tree = tree_of(7776, 36);
	struct offline offline;
	u32 bound;

	(void)state;
	cut_some_links(&tree, 33, 1);
	offline = route_again(&tree, NULL);
	bound = offline.routes->quality.load_bound;
	assert_in_range(offline.routes->quality.max_load, bound, bound + bound / 50);
	offline_free(&offline);
	topology_free(&tree);
}

static void a_large_torus_is_balanced(void **state)
{
	const u32 side = 24, hosts = 62;
	struct topology torus = { 0 };
	struct offline offline;

	(void)state;
	for (u32 s = 0; s < side * side; s++)
		topology_add_node(&torus, SMP_SWITCH, 4 + hosts, "switch");
	for (u32 s = 0; s < side * side; s++) {
		topology_connect(torus.nodes[s], 1, torus.nodes[(s + side) % (side * side)], 2);
		topology_connect(torus.nodes[s], 3, torus.nodes[s - s % side + (s + 1) % side], 4);
		for (u32 i = 0; i < hosts; i++)
			topology_connect(torus.nodes[s], 5 + i,
					 topology_add_node(&torus, SMP_ADAPTER, 1, "host"), 1);
	}
	offline = route_again(&torus, NULL);
	/* This is the load after two passes that refine every entry. */
	assert_in_range(offline.routes->quality.max_load, 1, 24143110);
	offline_free(&offline);
	topology_free(&torus);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(after_any_loss_a_tree_is_within_a_fifth_of_new_routes),
		cmocka_unit_test(a_lost_core_switch_is_repaired_evenly),
		cmocka_unit_test(routes_return_to_a_link_or_switch_that_comes_back),
		cmocka_unit_test(aggregation_nodes_change_no_route_between_hosts),
		cmocka_unit_test(compute_nodes_are_routed_as_if_alone),
		cmocka_unit_test(the_root_file_takes_guids_and_port_groups),
		cmocka_unit_test(bad_routing_files_are_refused_with_their_line),
		cmocka_unit_test(a_large_damaged_tree_comes_within_two_percent_of_the_bound),
		cmocka_unit_test(a_large_torus_is_balanced),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
