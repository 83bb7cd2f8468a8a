// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Faults that ibsim cannot inject. The SM must converge, and name the node or link at fault. */
#include "tests/unit/seeds.h"
#include "tests/unit/unit.h"

#include "tests/unit/random.h"
#include "tests/unit/sm/lab.h"

#define SEEDS 6

static struct lab *running_tree(void)
{
	struct lab *lab = lab_fat_tree(64, 8);

	lab_start(lab, NULL, NULL);
	lab_run(lab, 3000);
	assert_true(lab->sm->report.complete);
	return lab;
}

static void lost_late_and_repeated_smps_do_no_harm(void **state)
{
	(void)state;
	for (u32 seed = 0; seed < SEEDS; seed++) {
		struct lab *lab = lab_fat_tree(64, 8);

		lab->random = seed;
		lab->loss_percent = 5;
		lab->late_percent = lab->repeat_percent = seed % 2 ? 10 : 0;
		lab_start(lab, "qos TRUE", "Default: ALL=full;");
		lab_run(lab, 120000);
		assert_true(lab->sm->smps.timeouts > 100);
		assert_int_equal(lab_unreachable(lab), 0);
		lab_unplug(lab, "S3", 6);
		lab_run(lab, 700000);
		assert_int_equal(lab_unreachable(lab), 0);
		/* No healthy node was ever reported as silent. */
		assert_int_equal(lab_logged(lab, "is gone"), 1);
		lab_free(lab);
	}
}

static void the_window_is_bounded_and_backs_off(void **state)
{
	struct lab *lab = running_tree();

	(void)state;
	assert_int_equal(lab->most_unanswered, 4);
	lab_free(lab);

	lab = lab_fat_tree(64, 8);
	lab->node_buffer = 1;
	lab_start(lab, NULL, NULL);
	lab_run(lab, 60000);
	assert_int_equal(lab_unreachable(lab), 0);
	assert_in_range(lab->overflows, 1, lab->smps / 10);
	lab_free(lab);
}

static void a_silent_switch_is_named_and_routed_around(void **state)
{
	struct lab *lab = running_tree();

	(void)state;
	lab->silent[lab_node(lab, "S16")] = true;
	lab_run(lab, 30000);
	assert_true(lab_logged(lab, "but \"S16\" (0x200000000005100) does not answer"));
	assert_false(lab->sm->report.complete);
	/* Nothing may depend on it any more. */
	memset(lab->nodes[lab_node(lab, "S16")]->linear, LFT_NO_PORT, 256);
	assert_int_equal(lab_unreachable(lab), 0);

	/* And waiting for it must not hold up other repairs. */
	lab_run(lab, lab->sm->sweep_ms - lab->now_ms + 3000);
	lab_unplug(lab, "S9", 6);
	lab_run(lab, 100);
	assert_in_range(lab->sm->report.duration_ms, 1, 100);
	assert_int_equal(lab_unreachable(lab), 0);

	lab->silent[lab_node(lab, "S16")] = false;
	lab_run(lab, 15000);
	assert_true(lab->sm->report.complete);
	assert_int_equal(lab_unreachable(lab), 0);
	lab_free(lab);
}

static void a_node_that_is_silent_from_the_start_is_named_by_its_cable(void **state)
{
	struct lab *lab = lab_fat_tree(64, 8);

	(void)state;
	lab->silent[lab_node(lab, "H6")] = true;
	lab_start(lab, NULL, NULL);
	lab_run(lab, 60000);
	assert_int_equal(lab_logged(lab, "There is a link on port 3 of \"S1\""), 1);
	assert_int_equal(lab_unreachable(lab), 0);
	lab_free(lab);
}

static void clone_guid(struct lab *lab, const char *name, const char *original)
{
	struct soft_node *node = lab->nodes[lab_node(lab, name)];
	bool host = !soft_is_switch(node);

	node->config.guid = lab->nodes[lab_node(lab, original)]->config.guid;
	soft_port_set_guid(node, host, node->config.guid + host);
}

static void a_duplicate_guid_never_displaces_the_original(void **state)
{
	struct lab *lab = running_tree();
	u16 lid = lab_lid(lab, "H50");

	(void)state;
	/* The copy is nearer to the SM, so every discovery finds it first. */
	lab_power_cycle(lab, "H1");
	clone_guid(lab, "H1", "H50");
	lab_run(lab, 700000);
	assert_true(lab_logged(
		lab,
		"Duplicate GUID: the node on port 2 of \"S0\" (0x200000000004100) claims to be \"H50\""));
	assert_int_equal(soft_port_state(lab_port(lab, "H1", 1)), SMP_PORT_INIT);
	assert_int_equal(lab_lid(lab, "H50"), lid);
	lab->silent[1] = true;
	assert_int_equal(lab_unreachable(lab), 0);
	lab_free(lab);
}

static void duplicate_switches_are_found_at_the_first_sweep(void **state)
{
	static const char *const pairs[][2] = { { "S17", "S16" },
						{ "S33", "S32" },
						{ "S34", "S17" } };

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		struct lab *lab = lab_fat_tree(64, 8);

		clone_guid(lab, pairs[i][0], pairs[i][1]);
		lab_start(lab, NULL, NULL);
		lab_run(lab, 30000);
		assert_true(lab_logged(lab, "Duplicate GUID"));
		assert_true(!lab_lid(lab, pairs[i][0]) != !lab_lid(lab, pairs[i][1]));
		lab->silent[lab_node(lab, pairs[i][lab_lid(lab, pairs[i][0]) != 0])] = true;
		assert_int_equal(lab_unreachable(lab), 0);
		lab_free(lab);
	}
}

static void a_loopback_plug_is_named_and_left_out(void **state)
{
	struct lab *lab = running_tree();

	(void)state;
	lab_unplug(lab, "S0", 2);
	lab_plug(lab, "S0", 2, "S0", 2);
	lab_run(lab, 30000);
	assert_true(
		lab_logged(lab, "port 2 of \"S0\" (0x200000000004100) leads back to that port"));
	assert_int_equal(soft_port_state(lab_port(lab, "S0", 2)), SMP_PORT_INIT);
	assert_int_equal(lab_unreachable(lab), 0);
	lab_free(lab);
}

static void a_flapping_link_is_avoided_until_it_is_steady(void **state)
{
	struct lab *lab = running_tree();
	const struct topology_port cable = lab->topology.nodes[lab_node(lab, "S3")]->ports[6];
	const u8 *table = lab->nodes[lab_node(lab, "S3")]->linear;
	u64 blocks = 0;

	(void)state;
	for (u32 i = 0; i < 30; i++) {
		blocks = i == 4 ? lab->sets_of[SMP_LFT] : blocks;
		lab_unplug(lab, "S3", 6);
		if (i >= 4)
			assert_int_equal(lab_unreachable(lab), 0);
		lab_run(lab, 2000);
		lab_plug(lab, "S3", 6, cable.peer->description, cable.peer_port);
		lab_run(lab, 2000);
	}
	assert_int_equal(lab_logged(lab, "is flapping"), 1);
	assert_in_range(lab_logged(lab, "port 6 of \"S3\""), 1, 7);
	assert_int_equal(lab->sets_of[SMP_LFT], blocks);
	assert_null(memchr(table, 6, 256));
	lab_run(lab, 61000);
	assert_non_null(memchr(table, 6, 256));
	lab_free(lab);
}

static void a_flapping_link_with_no_other_way_is_still_used(void **state)
{
	struct lab *lab = lab_from_text(
		"Ca 1 \"a\"\n[1] \"s\"[1]\nSwitch 2 \"s\"\n[2] \"t\"[2]\nSwitch 2 \"t\"\n[1] \"b\"[1]\nCa 1 \"b\"\n");

	(void)state;
	lab_start(lab, NULL, NULL);
	for (u32 i = 0; i < 6; i++) {
		lab_bounce(lab, "s", 2);
		lab_run(lab, 2000);
		assert_int_equal(lab_unreachable(lab), 0);
	}
	assert_int_equal(lab_logged(lab, "is flapping"), 1);
	lab_free(lab);
}

static void disturb(struct lab *lab)
{
	struct topology_node *node =
		lab->topology.nodes[64 + random_below(&lab->random, lab->topology.count - 64)];
	struct topology_node *host = lab->topology.nodes[1 + random_below(&lab->random, 31)],
			     *other = lab->topology.nodes[host->index + 32];
	struct topology_port a = host->ports[1], b = other->ports[1];

	switch (random_below(&lab->random, 4)) {
	case 0: /* at most one uplink a switch, so that the tree stays whole */
		lab_unplug(lab, lab->topology.nodes[64 + node->index % 16]->description,
			   5 + node->index % 4);
		break;
	case 1:
		lab_bounce(lab, node->description, 1 + random_below(&lab->random, 8));
		break;
	case 2:
		lab_power_cycle(lab, node->description);
		break;
	default:
		lab_unplug(lab, host->description, 1);
		lab_unplug(lab, other->description, 1);
		lab_plug(lab, host->description, 1, b.peer->description, b.peer_port);
		lab_plug(lab, other->description, 1, a.peer->description, a.peer_port);
	}
}

static void disturb_sometimes(struct lab *lab, const u8 *mad)
{
	u32 *left = lab->context;

	(void)mad;
	if (*left && !random_below(&lab->random, 250)) {
		--*left;
		disturb(lab);
	}
}

static void the_fabric_may_change_during_sweeps(void **state)
{
	struct seeds seeds = seeds_choose(25, 1000);

	(void)state;
	for (u32 seed = seeds.first; seed <= seeds.last; seed++) {
		struct lab *lab = lab_fat_tree(64, 8);
		u32 left = 1 + seed % 20;

		lab->random = seed;
		lab->context = &left;
		lab->on_smp = disturb_sometimes;
		lab_start(lab, NULL, seed % 2 ? "Default: ALL=full;" : NULL);
		while (left)
			lab_run(lab, 1000);
		lab_run(lab, 45000);
		if (!lab->sm->report.complete || lab_unreachable(lab) ||
		    lab_logged(lab, "report this"))
			fail_msg("seed %u did not converge", seed);
		lab_free(lab);
	}
}

/* From this SMP on nothing more leaves the SM, as after kill -9. */
static void die_on_time(struct lab *lab, const u8 *mad)
{
	(void)mad;
	if (lab->smps < *(u64 *)lab->context)
		return;
	lab->loss_percent = 100;
	lab->sm->error = -ENODEV;
}

static void the_sm_may_die_at_any_smp(void **state)
{
	(void)state;
	for (u64 last = 1, finished = 0; !finished; last += 3) {
		struct lab *lab = lab_fat_tree(8, 4);

		lab->context = &last;
		lab->on_smp = die_on_time;
		lab_start(lab, "m_key 5\nm_key_protection_level 2", "Default: ALL=full;");
		lab_run(lab, 3000);
		finished = !lab->sm->error;
		lab->on_smp = NULL;
		lab->loss_percent = 0;
		lab_start(lab, "m_key 5\nm_key_protection_level 2", "Default: ALL=full;");
		lab_run(lab, 3000);
		assert_true(lab->sm->report.complete);
		assert_int_equal(lab_unreachable(lab), 0);
		lab_free(lab);
	}
}

static void a_flood_of_traps_causes_few_sweeps_and_one_line(void **state)
{
	struct mad_header header = { .mgmt_class = MAD_CLASS_SM,
				     .class_version = 1,
				     .method = MAD_TRAP,
				     .attribute = MAD_NOTICE };
	struct lab *lab = running_tree();
	u64 sweeps = lab->sm->report.count;
	u16 lid = lab_lid(lab, "S5");
	u8 mad[MAD_SIZE] = { 0 };

	(void)state;
	mad_encode_header(&header, mad);
	mad_put(mad + SMP_DATA, NOTICE_PORT, 7);
	for (u64 until_ms = lab->now_ms + 5000; lab->now_ms < until_ms; lab_run(lab, 1)) {
		for (u32 i = 0; i < 4; i++) {
			smp_start_notice(mad + SMP_DATA, NOTICE_URGENT, SMP_SWITCH,
					 i % 2 ? NOTICE_LINK_CHANGED : NOTICE_LINK_ERRORS, lid);
			lab_inject(lab, lid, mad);
		}
	}
	assert_in_range(lab->sm->report.count - sweeps, 1, 20);
	assert_int_equal(lab_logged(lab, "too many link errors on port 7 of \"S5\""), 1);
	assert_int_equal(lab_logged(lab, "Traps keep coming from \"S5\""), 1);
	lab_free(lab);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lost_late_and_repeated_smps_do_no_harm),
		cmocka_unit_test(the_window_is_bounded_and_backs_off),
		cmocka_unit_test(a_silent_switch_is_named_and_routed_around),
		cmocka_unit_test(a_node_that_is_silent_from_the_start_is_named_by_its_cable),
		cmocka_unit_test(a_duplicate_guid_never_displaces_the_original),
		cmocka_unit_test(duplicate_switches_are_found_at_the_first_sweep),
		cmocka_unit_test(a_loopback_plug_is_named_and_left_out),
		cmocka_unit_test(a_flapping_link_is_avoided_until_it_is_steady),
		cmocka_unit_test(a_flapping_link_with_no_other_way_is_still_used),
		cmocka_unit_test(the_fabric_may_change_during_sweeps),
		cmocka_unit_test(the_sm_may_die_at_any_smp),
		cmocka_unit_test(a_flood_of_traps_causes_few_sweeps_and_one_line),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
