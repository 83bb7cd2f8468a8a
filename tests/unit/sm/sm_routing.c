// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Properties of the routes on random graphs, and the checker's power to refuse bad ones. */
#include "tests/unit/seeds.h"
#include "tests/unit/unit.h"

#include "tests/unit/random.h"
#include "tests/unit/sm/lab.h"
#include "userspace/lib/fabric/fat_tree.h"
#include "userspace/lib/util/memory.h"
#include "userspace/sm/offline.h"

#define RADIX 12

static const struct routing_options automatic;

static struct offline route(const struct topology *topology, const struct routing_options *options,
			    const struct offline *before)
{
	struct offline offline;

	assert_int_equal(offline_route(&offline, topology, 0, options, before), 0);
	assert_true(routes_verified(offline.routes));
	return offline;
}

static void cable(struct topology_node *a, struct topology_node *b)
{
	u8 from = 1, to = b->port_count;

	while (from <= a->port_count && a->ports[from].peer)
		from++;
	while (to && b->ports[to].peer)
		to--;
	if (from <= a->port_count && to && (a != b || from != to))
		topology_connect(a, from, b, to);
}

/* With parallel links, loops, dead ends, and switches with no hosts. */
static u32 random_fabric(struct topology *topology, u64 *random)
{
	u32 switches = 1 + random_below(random, 30);

	*topology = (struct topology){ 0 };
	for (u32 s = 0; s < switches; s++) {
		topology_add_node(topology, SMP_SWITCH, RADIX, "switch");
		if (s)
			cable(topology->nodes[s],
			      topology->nodes[s - 1 - random_below(random, min_u32(s, 4))]);
	}
	for (u32 i = random_below(random, 3 * switches); i--;)
		cable(topology->nodes[random_below(random, switches)],
		      topology->nodes[random_below(random, switches)]);
	for (u32 i = random_below(random, 3 * switches); i--;)
		cable(topology_add_node(topology, SMP_ADAPTER, 1, "host"),
		      topology->nodes[random_below(random, switches)]);
	return switches;
}

/*
 * An independent check: keep removing channels that depend on none. Any that remain are in a loop.
 */
static bool can_deadlock(const struct routes *routes)
{
	const struct graph *graph = &routes->graph;
	u32 count = graph->channel_count, left = count;
	bool *waits = memory_alloc((size_t)count * count, 1), *gone = memory_alloc(count, 1);

	for (u32 d = 0; d < graph->destination_count; d++) {
		const u8 *row = routes_row(routes, graph->destinations[d].lid);

		for (u32 c = 0; c < count; c++) {
			u32 next = graph_channel_at(graph, graph->channels[c].to,
						    row[graph->channels[c].to]);

			if (row[graph->channels[c].from] == graph->channels[c].port &&
			    next != GRAPH_NONE)
				waits[c * count + next] = true;
		}
	}
	for (u32 before = count + 1; left < before;) {
		before = left;
		for (u32 c = 0; c < count; c++) {
			if (gone[c] || memchr(waits + c * count, true, count))
				continue;
			gone[c] = true;
			left--;
			for (u32 other = 0; other < count; other++)
				waits[other * count + c] = false;
		}
	}
	free(waits);
	free(gone);
	return left;
}

static void any_graph_is_routed_and_repaired_without_deadlock(void **state)
{
	(void)state;
	for (u64 seed = 0; seed < (tests_run_all() ? 20000 : 150); seed++) {
		struct topology topology;
		u64 random = seed;
		u32 switches = random_fabric(&topology, &random);
		struct port_set_rule root = { .kind = PORT_SET_GUID },
				     compute = { .kind = PORT_SET_RANGE };
		struct routing_options options = { .engines = { seed % ENGINES } };
		struct offline now;

		root.first = topology.nodes[random_below(&random, switches)]->guid;
		compute.last = topology.nodes[random_below(&random, topology.count)]->guid;
		options.sets.roots = (struct port_set){ NULL, &root, seed % 3 != 0 };
		options.sets.compute_nodes = (struct port_set){ NULL, &compute, seed % 5 == 0 };
		now = route(&topology, &options, NULL);
		for (u32 failures = 0; failures < 5; failures++) {
			struct offline next;

			assert_false(can_deadlock(now.routes));
			assert_true(now.routes->quality.max_load >= now.routes->quality.load_bound);
			for (u32 i = 0; i < 4; i++)
				topology_disconnect(topology.nodes[random_below(&random, switches)],
						    1 + random_below(&random, RADIX));
			next = route(&topology, &options, &now);
			/* A tree gets new routes if those are much better than the repaired ones.
			 */
			assert_true(next.routes->repaired || now.routes->engine == ENGINE_MINHOP ||
				    now.routes->is_tree);
			offline_free(&now);
			now = next;
		}
		offline_free(&now);
		topology_free(&topology);
	}
}

static void whole_fat_trees_are_within_one_leafs_hosts_of_the_bound(void **state)
{
	static const u32 sizes[][2] = { { 20, 8 },   { 32, 8 },	  { 100, 8 },  { 128, 8 },
					{ 128, 36 }, { 648, 36 }, { 1000, 36 } };

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct topology topology;
		struct offline offline;
		struct fat_tree_shape shape = { .hosts = sizes[i][0], .radix = sizes[i][1] };

		assert_int_equal(fat_tree_build(&topology, shape), 0);
		offline = route(&topology, &automatic, NULL);
		assert_in_range(offline.routes->quality.max_load -
					offline.routes->quality.load_bound,
				0, sizes[i][1] / 2 - 1);
		assert_in_range(offline.routes->quality.max_hops, 4, 6);
		offline_free(&offline);
		topology_free(&topology);
	}
}

/* Whichever link is lost, the routes on it must move, and at most `factor` times as many in all. */
static void expect_few_moves(u32 hosts, u32 factor)
{
	struct topology topology;
	struct offline whole;

	fat_tree_build(&topology, (struct fat_tree_shape){ .hosts = hosts, .radix = 8 });
	whole = route(&topology, &automatic, NULL);
	for (u32 c = 0; c < whole.routes->graph.channel_count; c++) {
		const struct graph_channel *channel = &whole.routes->graph.channels[c];
		struct topology_node *node = topology.nodes[hosts + channel->from];
		struct topology_port port = node->ports[channel->port];
		u64 on_link = whole.routes->load[c] + whole.routes->load[channel->reverse];
		struct offline damaged;

		if (c > channel->reverse)
			continue;
		topology_disconnect(node, channel->port);
		damaged = route(&topology, &automatic, &whole);
		assert_in_range(routes_moved(whole.routes, damaged.routes), on_link,
				factor * on_link);
		offline_free(&damaged);
		topology_connect(node, channel->port, port.peer, port.peer_port);
	}
	offline_free(&whole);
	topology_free(&topology);
}

static void losing_any_link_of_a_tree_moves_just_the_routes_on_it(void **state)
{
	(void)state;
	expect_few_moves(128, 1);
	/* In this partly filled tree, others must make way to stay within 20% of new routes. */
	expect_few_moves(100, 2);
}

static void a_slow_link_gets_fewer_routes(void **state)
{
	struct topology topology;
	struct topology_port *port;
	struct offline offline;
	const u32 *load;

	(void)state;
	fat_tree_build(&topology, (struct fat_tree_shape){ .hosts = 128, .radix = 36 });
	port = &topology.nodes[128]->ports[17];
	port->mode.lanes = port->peer->ports[port->peer_port].mode.lanes = 1;
	offline = route(&topology, &automatic, NULL);
	load = offline.routes->load;
	assert_true(3 * load[graph_channel_at(&offline.routes->graph, 0, 17)] <=
		    offline.routes->quality.max_load);
	offline_free(&offline);
	topology_free(&topology);
}

/* Port 1 leads clockwise, and port 3 to a host. */
static void make_ring(struct topology *topology, u32 size)
{
	*topology = (struct topology){ 0 };
	for (u32 s = 0; s < size; s++)
		topology_add_node(topology, SMP_SWITCH, 3, "switch");
	for (u32 s = 0; s < size; s++) {
		topology_connect(topology->nodes[s], 1, topology->nodes[(s + 1) % size], 2);
		topology_connect(topology->nodes[s], 3,
				 topology_add_node(topology, SMP_ADAPTER, 1, "host"), 1);
	}
}

static void the_checker_refuses_planted_faults(void **state)
{
	const struct routing_options minhop = { .engines = { ENGINE_MINHOP } };
	struct topology topology;
	struct offline offline;
	struct routes *routes;
	u8 *row;

	(void)state;
	make_ring(&topology, 5);
	offline = route(&topology, &minhop, NULL);
	routes = offline.routes;
	assert_int_equal(routes->refused_engines, 1 << ENGINE_MINHOP);
	for (u32 d = 0; d < routes->graph.destination_count; d++)
		for (u32 s = 0; s < 5; s++)
			if (s != routes->graph.destinations[d].at)
				routes_row(routes, routes->graph.destinations[d].lid)[s] = 1;
	routes_check(routes);
	assert_int_equal(routes->quality.unreachable, 0);
	assert_int_not_equal(routes->quality.loop_channel, GRAPH_NONE);
	assert_true(can_deadlock(routes));

	row = routes_row(routes, routes->graph.destinations[1].lid); /* switch 0's host */
	row[2] = 2;						     /* back and forth */
	routes_check(routes);
	assert_int_equal(routes->quality.unreachable, 2);
	row[3] = 3; /* to the wrong host */
	routes_check(routes);
	assert_int_equal(routes->quality.unreachable, 3);
	row[0] = LFT_NO_PORT;
	routes_check(routes);
	assert_int_equal(routes->quality.unreachable, 5);
	offline_free(&offline);
	topology_free(&topology);
}

static void the_checker_counts_multicast_too(void **state)
{
	struct topology topology;
	struct offline offline;
	u32 refused = 0;

	(void)state;
	make_ring(&topology, 5);
	offline = route(&topology, &automatic, NULL);
	for (u32 root = 0; root < 5; root++) {
		for (u32 s = 0; s < 5; s++)
			offline.routes->trees[0][s] =
				s == root ? GRAPH_NONE :
					    graph_channel_at(&offline.routes->graph, s, 1);
		routes_check(offline.routes);
		refused += !routes_verified(offline.routes);
	}
	/* Three of the five lines pass through the switch where unicast may not turn. */
	assert_int_equal(refused, 3);
	offline_free(&offline);
	topology_free(&topology);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_graph_is_routed_and_repaired_without_deadlock),
		cmocka_unit_test(whole_fat_trees_are_within_one_leafs_hosts_of_the_bound),
		cmocka_unit_test(losing_any_link_of_a_tree_moves_just_the_routes_on_it),
		cmocka_unit_test(a_slow_link_gets_fewer_routes),
		cmocka_unit_test(the_checker_refuses_planted_faults),
		cmocka_unit_test(the_checker_counts_multicast_too),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
