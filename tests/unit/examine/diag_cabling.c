// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What a dump alone shows: missing, misplaced and slow cables, and nothing on a sound fabric. */
#include "tests/unit/seeds.h"
#include "tests/unit/unit.h"

#include "tests/unit/examine/shapes.h"
#include "tests/unit/random.h"
#include "tests/unit/sm/lab.h"

static struct diag_result examine(struct topology *topology, const struct topology *baseline)
{
	struct diag_result result;
	struct survey survey;

	survey_from_topology(&survey, topology);
	result = diag_examine(&(struct diag_request){ .survey = &survey, .baseline = baseline });
	survey_free(&survey);
	topology_free(topology);
	return result;
}

/* Requires exactly one finding with this summary, or none if it is NULL. */
static void expect_against(struct topology *topology, const struct topology *baseline,
			   const char *summary)
{
	struct diag_result result = examine(topology, baseline);

	if (result.finding_count != (summary != NULL))
		findings_print(&result);
	assert_int_equal(result.finding_count, summary != NULL);
	if (summary)
		assert_string_equal(result.findings->summary, summary);
	diag_result_free(&result);
}

static void expect(struct topology *topology, const char *summary)
{
	expect_against(topology, NULL, summary);
}

static void unplug(struct topology *topology, const char *name, u32 first, u32 last)
{
	struct topology_node *node = shape_node(topology, name);

	for (u32 port = first; port <= min_u32(last, node->port_count); port++)
		if (node->ports[port].peer)
			topology_disconnect(node, port);
}

static void swap_plugs(struct topology *topology, const char *a, u8 a_port, const char *b,
		       u8 b_port)
{
	struct topology_node *x = shape_node(topology, a), *y = shape_node(topology, b);
	struct topology_port from_x = x->ports[a_port], from_y = y->ports[b_port];

	topology_disconnect(x, a_port);
	topology_disconnect(y, b_port);
	topology_connect(x, a_port, from_y.peer, from_y.peer_port);
	topology_connect(y, b_port, from_x.peer, from_x.peer_port);
}

TEST(no_fat_tree_of_any_size_has_a_finding)
{
	for (u32 radix = 4; radix <= 12; radix += 2) {
		for (u32 hosts = 1; hosts <= radix * radix * radix / 4; hosts++) {
			struct topology topology = shape_tree(hosts, radix, 0, 0);

			expect(&topology, NULL);
		}
	}
}

TEST(hosts_that_are_off_cause_no_finding_in_any_shape)
{
	static const u32 percents_off[] = { 0, 5, 30, 60, 90 };
	u32 wrong = 0;

	for (u64 seed = 1; seed <= (tests_run_all() ? 20000 : 1000); seed++) {
		u64 random = seed;
		struct topology topology = shape_random(seed % SHAPES, &random);
		u32 percent = percents_off[seed / SHAPES % ARRAY_SIZE(percents_off)];
		struct diag_result result;

		for (u32 n = 1; n < topology.count; n++)
			if (topology.nodes[n]->type != SMP_SWITCH &&
			    random_below(&random, 100) < percent)
				topology_disconnect(topology.nodes[n], 1);
		result = examine(&topology, NULL);
		if (result.finding_count) {
			fprintf(stderr, "seed %u, shape %u, %u%% off:\n", (u32)seed,
				(u32)seed % SHAPES, percent);
			findings_print(&result);
			wrong++;
		}
		diag_result_free(&result);
	}
	assert_int_equal(wrong, 0);
}

/* Leaves S0 to S7 have hosts on ports 1 to 6, and spines S8 to S13 on ports 7 to 12. */
static struct topology two_levels(void)
{
	return shape_tree(48, 12, 8, 6);
}

/* Each of 8 pods has 4 leaves and 4 middle switches: S0 to S3 and S32 to S35 are the first. */
static struct topology three_levels(void)
{
	return shape_tree(128, 8, 0, 0);
}

TEST(a_missing_cable_is_named_by_both_of_its_ports)
{
	struct topology topology = two_levels();
	struct diag_result result;

	unplug(&topology, "S3", 9, 9);
	result = examine(&topology, NULL);
	assert_int_equal(result.finding_count, 1);
	assert_string_equal(result.findings->summary, "S3 has 5 of its 6 uplinks.");
	assert_int_equal(result.findings->from.port, 9);
	assert_string_equal(result.findings->to.node, "S10");
	assert_int_equal(result.findings->to.port, 4);
	assert_int_equal(result.findings->hosts, 6);
	diag_result_free(&result);
}

TEST(several_missing_cables_of_one_switch_are_one_finding)
{
	struct topology topology = two_levels();

	unplug(&topology, "S3", 9, 10);
	expect(&topology, "S3 has 4 of its 6 uplinks.");
	topology = two_levels();
	unplug(&topology, "S9", 3, 8);
	expect(&topology, "S9 has 2 of its 8 downlinks.");
	topology = three_levels();
	unplug(&topology, "S37", 6, 6);
	expect(&topology, "S37 has 3 of its 4 uplinks.");
}

TEST(swapped_cables_are_one_finding)
{
	struct topology topology = two_levels();

	swap_plugs(&topology, "S1", 7, "S2", 8);
	expect(&topology, "The cables in S1 port 7 and S2 port 8 are swapped.");
	topology = three_levels();
	swap_plugs(&topology, "S1", 5, "S6", 5);
	expect(&topology, "The cables in S1 port 5 and S6 port 5 are swapped.");
	topology = three_levels();
	swap_plugs(&topology, "S32", 5, "S33", 5);
	expect(&topology, "The cables in S32 port 5 and S33 port 5 are swapped.");
}

TEST(a_cable_between_leaves_is_misplaced_or_extra)
{
	struct topology topology = two_levels();

	topology_connect(shape_node(&topology, "S1"), 13, shape_node(&topology, "S2"), 13);
	expect(&topology,
	       "The cable between S2 port 13 and S1 port 13 does not belong in the tree.");
	topology = two_levels();
	unplug(&topology, "S2", 8, 8);
	topology_connect(shape_node(&topology, "S2"), 8, shape_node(&topology, "S1"), 13);
	expect(&topology, "The cable between S2 port 8 and S1 port 13 is misplaced.");
}

TEST(a_switch_that_is_off_is_one_finding_even_without_an_earlier_run)
{
	struct topology topology = two_levels();

	unplug(&topology, "S10", 1, 99);
	expect(&topology, "A switch is missing above S0 and 7 like it.");
	topology = three_levels();
	unplug(&topology, "S36", 1, 99);
	expect(&topology, "A switch is missing above S4 and 3 like it.");
	topology = three_levels();
	unplug(&topology, "S64", 1, 99);
	expect(&topology, "A switch is missing above S32 and 7 like it.");
}

TEST(an_earlier_run_names_what_is_lost_and_accepts_what_was_moved)
{
	struct topology before = two_levels(), topology = two_levels(), *now = &topology;
	struct topology_node *spine;

	unplug(now, "S3", 9, 9);
	expect_against(now, &before, "The link between S3 port 9 and S10 port 4 is gone.");

	topology = two_levels();
	unplug(now, "S3", 9, 9);
	topology_connect(shape_node(now, "S3"), 13, shape_node(now, "S10"), 14);
	expect_against(now, &before, NULL);

	topology = two_levels();
	spine = shape_node(now, "S10");
	spine->guid += 1 << 20;
	expect_against(now, &before, NULL);
	topology_free(&before);
}

TEST(a_small_leaf_and_a_spine_with_hosts_are_no_fault)
{
	struct topology topology = two_levels();

	unplug(&topology, "S3", 3, 9);
	topology_connect(topology_add_node(&topology, SMP_ADAPTER, 1, "storage"), 1,
			 shape_node(&topology, "S9"), 12);
	expect(&topology, NULL);
}

static void set_mode(struct topology_node *node, u32 port, struct link_mode mode)
{
	node->ports[port].mode = node->ports[port].peer->ports[node->ports[port].peer_port].mode =
		mode;
}

TEST(a_link_is_compared_only_with_links_between_the_same_models)
{
	struct topology topology = two_levels();

	set_mode(shape_node(&topology, "H7"), 1, (struct link_mode){ 4, LANE_FDR });
	expect(&topology, "The link between S1 port 2 and H7 port 1 runs at 4x FDR.");

	topology = two_levels();
	set_mode(shape_node(&topology, "H7"), 1, (struct link_mode){ 4, LANE_FDR });
	shape_node(&topology, "H7")->device_id = 0x1003;
	expect(&topology, NULL);

	topology = two_levels();
	for (u32 port = 1; port <= 8; port++)
		set_mode(shape_node(&topology, "S9"), port, (struct link_mode){ 2, LANE_EDR });
	expect(&topology, "8 of the 8 links of S9 are slower than their like.");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_fat_tree_of_any_size_has_a_finding),
		cmocka_unit_test(hosts_that_are_off_cause_no_finding_in_any_shape),
		cmocka_unit_test(a_missing_cable_is_named_by_both_of_its_ports),
		cmocka_unit_test(several_missing_cables_of_one_switch_are_one_finding),
		cmocka_unit_test(swapped_cables_are_one_finding),
		cmocka_unit_test(a_cable_between_leaves_is_misplaced_or_extra),
		cmocka_unit_test(a_switch_that_is_off_is_one_finding_even_without_an_earlier_run),
		cmocka_unit_test(an_earlier_run_names_what_is_lost_and_accepts_what_was_moved),
		cmocka_unit_test(a_small_leaf_and_a_spine_with_hosts_are_no_fault),
		cmocka_unit_test(a_link_is_compared_only_with_links_between_the_same_models),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
