// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The SM's health over time, and its drains, on the in-process fabric with its simulated clock. */
#include "tests/unit/unit.h"

#include <unistd.h>

#include "tests/unit/sm/lab.h"
#include "userspace/lib/fabric/fat_tree.h"
#include "userspace/lib/fabric/names.h"
#include "userspace/lib/util/memory.h"
#include "userspace/sm/control/commands.h"
#include "userspace/sm/health/health.h"

#define MINUTE_MS 60000

static struct state_dir state_dir;
static const char *next_partitions;

/* Like lab_run(), with the SM watching its fabric as the process has it do. */
static void watch(struct lab *lab, u64 duration_ms)
{
	for (u64 until_ms = lab->now_ms + duration_ms; lab->now_ms < until_ms;)
		sm_step(lab->sm, min_u64(until_ms, health_update(lab->sm)));
	health_update(lab->sm);
}

static struct lab *watched(struct lab *lab, const char *settings)
{
	lab_start(lab, settings, NULL);
	watch(lab, 1000);
	assert_true(sm_is_healthy(lab->sm));
	return lab;
}

static int reload_lab(void *lab, struct string *error)
{
	(void)error;
	sm_reconfigure(((struct lab *)lab)->sm, lab_config(NULL, next_partitions));
	return 0;
}

static void report_lab(void *lab)
{
	health_update(((struct lab *)lab)->sm);
}

/* Returns the command's output, and then "FAILED: " and its error if it has one. */
static struct string run_request(struct lab *lab, struct control_request request, const char *name)
{
	const struct control_server server = { lab->sm, &state_dir, reload_lab, report_lab, lab };
	struct control_reply reply;
	struct string said;

	request.operands = (char **)&name;
	request.operand_count = name != NULL;
	reply = control_run(&server, &request);
	said = string_format("%s%s%s", reply.output, reply.error ? "FAILED: " : "",
			     string_or(reply.error, ""));
	fields_free(control_reply_fields, &reply);
	report_lab(lab);
	return said;
}

static void command_says(struct lab *lab, u8 command, const char *name, const char *words)
{
	struct string said = run_request(lab, (struct control_request){ .command = command }, name);

	if (!strstr(said.text, words) || (strstr(said.text, "FAILED") && !strstr(words, "FAILED")))
		fail_msg("%s %s: %s", control_command_names[command], string_or(name, ""),
			 said.text);
}

static bool has_problem(const struct lab *lab, enum diag_kind kind)
{
	const struct diag_result *result = &lab->sm->health->result;

	array_for_each(finding, result->findings, result->finding_count)
		if (finding->kind == kind && health_judge(lab->sm, finding) == HEALTH_PROBLEM)
			return !sm_is_healthy(lab->sm);
	return false;
}

static void count_up(struct lab *lab, const char *name, u32 port, u32 counter, u64 amount)
{
	lab_port(lab, name, port)->counters[counter] += amount;
}

static bool routes_use(const struct lab *lab, const char *name, u32 port)
{
	return memchr(lab->nodes[lab_node(lab, name)]->linear, (int)port, 256);
}

static void power_off(struct lab *lab, const char *name)
{
	for (u32 port = 1; port <= lab->topology.nodes[lab_node(lab, name)]->port_count; port++)
		if (lab->topology.nodes[lab_node(lab, name)]->ports[port].peer)
			lab_unplug(lab, name, port);
}

/* In this tree S0 to S3 are the leaves, with uplinks on ports 5 to 8, and S4 and S5 the spines. */
static struct lab *small_tree(const char *settings)
{
	return watched(lab_fat_tree(16, 8), settings);
}

TEST(what_is_lost_is_a_problem_until_it_is_back_or_acknowledged)
{
	struct lab *lab = small_tree(NULL);
	const struct topology_port cable = lab->topology.nodes[lab_node(lab, "S2")]->ports[6];

	lab_unplug(lab, "S2", 6);
	watch(lab, 30 * MINUTE_MS);
	assert_true(has_problem(lab, DIAG_LOST_LINK));
	lab_plug(lab, "S2", 6, cable.peer->description, cable.peer_port);
	watch(lab, 2 * MINUTE_MS);
	assert_true(sm_is_healthy(lab->sm));

	power_off(lab, "S5");
	watch(lab, 1000);
	assert_true(has_problem(lab, DIAG_LOST_SWITCH));
	command_says(lab, CONTROL_ACKNOWLEDGE, NULL, "Acknowledged: The switch S5 is gone");
	watch(lab, 30 * MINUTE_MS);
	assert_true(sm_is_healthy(lab->sm));
	lab_free(lab);
}

TEST(a_silent_switch_is_not_acknowledged_along_with_a_lost_link)
{
	struct lab *lab = small_tree(NULL);

	lab_unplug(lab, "S2", 5);
	lab->silent[lab_node(lab, "S5")] = true;
	watch(lab, 15 * MINUTE_MS);
	command_says(lab, CONTROL_ACKNOWLEDGE, NULL, "FAILED: Part of the subnet is not up");
	power_off(lab, "S5");
	watch(lab, 2 * MINUTE_MS);
	assert_true(has_problem(lab, DIAG_LOST_SWITCH));
	assert_false(has_problem(lab, DIAG_LOST_LINK));
	command_says(lab, CONTROL_ACKNOWLEDGE, NULL, "Acknowledged: The switch S5 is gone");
	lab_free(lab);
}

TEST(a_host_that_reboots_is_no_problem)
{
	struct lab *lab = small_tree(NULL);

	for (u32 reboot = 0; reboot < 6; reboot++) {
		lab_unplug(lab, "S1", 2);
		count_up(lab, "S1", 2, PMA_TRANSMIT_DISCARDS, 500);
		count_up(lab, "S1", 2, PMA_SYMBOL_ERRORS, 300);
		watch(lab, reboot % 2 ? 90000 : 5000);
		assert_true(sm_is_healthy(lab->sm));
		lab_plug(lab, "S1", 2, "H5", 1);
		for (u32 i = 0; i < 9; i++) {
			watch(lab, 10000);
			assert_true(sm_is_healthy(lab->sm));
		}
	}
	lab_free(lab);
}

TEST(a_hosts_link_may_come_up_three_times_in_a_reboot_but_not_four)
{
	struct lab *lab = small_tree(NULL);

	for (u32 ups = 1; ups <= 4; ups++) {
		lab_unplug(lab, "S1", 2);
		watch(lab, 10000);
		lab_plug(lab, "S1", 2, "H5", 1);
		watch(lab, 2000);
		assert_int_equal(has_problem(lab, DIAG_LINK_FLAPS), ups == 4);
	}
	lab_free(lab);
}

/* Three hosts share two links here, so without one of them fresh routes can be far better. */
TEST(hosts_that_are_off_do_not_make_the_routes_unbalanced)
{
	struct lab *lab = watched(
		lab_from_text("Ca 1 \"a1\"\nCa 1 \"a2\"\nCa 1 \"a3\"\n"
			      "Ca 1 \"b1\"\nCa 1 \"b2\"\nCa 1 \"b3\"\n"
			      "Switch 5 \"a\"\n[1] \"a1\"[1]\n[2] \"a2\"[1]\n[3] \"a3\"[1]\n"
			      "[4] \"b\"[4]\n[5] \"b\"[5]\n"
			      "Switch 5 \"b\"\n[1] \"b1\"[1]\n[2] \"b2\"[1]\n[3] \"b3\"[1]\n"),
		NULL);

	for (u32 port = 1; port <= 3; port++) {
		lab_unplug(lab, "b", port);
		watch(lab, 2 * MINUTE_MS);
		assert_true(sm_is_healthy(lab->sm));
		lab_plug(lab, "b", port, string_format("b%u", port).text, 1);
		watch(lab, 2 * MINUTE_MS);
		assert_true(sm_is_healthy(lab->sm));
	}
	lab_free(lab);
}

TEST(perfmgr_ignore_cas_leaves_only_the_adapters_counters_unread)
{
	static const char ignore[] = "perfmgr_ignore_cas TRUE";
	struct lab *lab;

	for (u32 ignored = 0; ignored < 2; ignored++) {
		lab = small_tree(ignored ? ignore : NULL);
		assert_int_equal(lab->sm->health->counters.read->nodes.count, ignored ? 6 : 22);
		count_up(lab, "H5", 1, PMA_SYMBOL_ERRORS, 5000);
		watch(lab, 2 * MINUTE_MS);
		assert_int_equal(sm_is_healthy(lab->sm), ignored);
		count_up(lab, "S2", 1, PMA_SYMBOL_ERRORS, 5000);
		watch(lab, 2 * MINUTE_MS);
		assert_int_equal(lab->sm->health->problem_count, 2 - ignored);
		lab_free(lab);
	}
	lab_free(watched(lab_from_text("Ca 1 \"a\"\n[1] \"b\"[1]\nCa 1 \"b\"\n"), ignore));
}

/* Hands the SM a poll in which the first `count` of the leaves did not answer. */
static void poll_without_leaves(struct lab *lab, u32 count)
{
	struct counters_poll *poll =
		counters_start(&lab->sm->gmps, lab->sm->fabric, &(struct counters_options){ 0 });
	struct counters_sample *sample;

	sm_wait(lab->sm, &poll->pending, 0);
	sample = counters_finish(poll);
	for (u32 i = 0; i < 16 + count; i++)
		counters_add_node(sample, lab->topology.nodes[i]->guid, 1)->ports[1].known = 0;
	health_add_sample(lab->sm, sample);
}

TEST(acknowledged_unread_counters_do_not_hide_further_ones)
{
	struct lab *lab = small_tree(NULL);
	struct health *health = lab->sm->health;

	poll_without_leaves(lab, 2);
	assert_true(has_problem(lab, DIAG_UNREAD));
	acknowledged_add(&health->acknowledged, health->result.findings);
	poll_without_leaves(lab, 2);
	assert_true(sm_is_healthy(lab->sm));
	poll_without_leaves(lab, 1);
	assert_true(sm_is_healthy(lab->sm));
	poll_without_leaves(lab, 2);
	assert_true(has_problem(lab, DIAG_UNREAD));
	lab_free(lab);
}

TEST(a_burst_of_errors_is_a_problem_for_a_while_and_old_counts_are_none)
{
	struct lab *lab = lab_fat_tree(16, 8);

	count_up(lab, "S0", 5, PMA_SYMBOL_ERRORS, 50000);
	watch(watched(lab, NULL), 25 * MINUTE_MS);
	count_up(lab, "S2", 5, PMA_RECEIVE_ERRORS, 1);
	watch(lab, 2 * MINUTE_MS);
	assert_true(sm_is_healthy(lab->sm));

	count_up(lab, "S1", 5, PMA_SYMBOL_ERRORS, 5000);
	watch(lab, MINUTE_MS);
	for (u32 minute = 0; minute < 10; minute++) {
		assert_true(has_problem(lab, DIAG_ERRORS));
		watch(lab, MINUTE_MS);
	}
	assert_true(routes_use(lab, "S1", 5));
	watch(lab, 12 * MINUTE_MS);
	assert_true(sm_is_healthy(lab->sm));

	count_up(lab, "S1", 5, PMA_SYMBOL_ERRORS, 5000);
	command_says(lab, CONTROL_ACKNOWLEDGE, NULL, "has errors");
	watch(lab, 2 * MINUTE_MS);
	assert_true(sm_is_healthy(lab->sm));
	count_up(lab, "S1", 5, PMA_SYMBOL_ERRORS, 5000);
	watch(lab, MINUTE_MS);
	assert_true(has_problem(lab, DIAG_ERRORS));
	lab_free(lab);
}

TEST(counters_are_cleared_only_if_the_settings_ask_and_a_saturated_one_is_a_problem)
{
	for (u32 clear = 0; clear < 2; clear++) {
		struct lab *lab = small_tree(clear ? "perfmgr TRUE" : NULL);

		count_up(lab, "S1", 5, PMA_SYMBOL_ERRORS, 65535);
		watch(lab, 5 * MINUTE_MS);
		assert_int_equal(lab_port(lab, "S1", 5)->counters[PMA_SYMBOL_ERRORS],
				 clear ? 0 : 65535);
		assert_true(has_problem(lab, DIAG_ERRORS));
		watch(lab, 25 * MINUTE_MS);
		assert_int_equal(sm_is_healthy(lab->sm), clear);
		lab_free(lab);
	}
}

static void make_errors(struct lab *lab, const char *name, u32 first_port, u32 last_port)
{
	for (u32 poll = 0; poll < 3; poll++) {
		for (u32 port = first_port; port <= last_port; port++)
			count_up(lab, name, port, PMA_RECEIVE_ERRORS, 100);
		watch(lab, MINUTE_MS);
	}
}

TEST(a_link_that_keeps_making_errors_is_avoided_for_longer_each_time)
{
	struct lab *lab = small_tree(NULL);

	for (u32 off_minutes = 10; off_minutes <= 40; off_minutes *= 2) {
		make_errors(lab, "S1", 6, 6);
		watch(lab, (off_minutes - 1) * MINUTE_MS);
		assert_false(routes_use(lab, "S1", 6));
		assert_true(has_problem(lab, DIAG_ERRORS));
		assert_int_equal(lab_unreachable(lab), 0);
		watch(lab, 2 * MINUTE_MS);
		assert_true(routes_use(lab, "S1", 6));
	}
	/* A new cable starts with a clean record. */
	make_errors(lab, "S1", 6, 6);
	command_says(lab, CONTROL_DRAIN, "S1:6", "safe to power off");
	lab_bounce(lab, "S1", 6);
	command_says(lab, CONTROL_UNDRAIN, "S1:6", "again");
	watch(lab, 2 * MINUTE_MS);
	assert_true(routes_use(lab, "S1", 6));
	assert_true(sm_is_healthy(lab->sm));

	make_errors(lab, "S2", 5, 8);
	assert_int_equal(routes_use(lab, "S2", 5) + routes_use(lab, "S2", 6) +
				 routes_use(lab, "S2", 7) + routes_use(lab, "S2", 8),
			 2);
	lab_free(lab);
}

TEST(an_acknowledged_slow_link_stays_so_across_a_reboot_but_not_across_its_repair)
{
	struct lab *lab = small_tree(NULL);
	struct soft_node *host = lab->nodes[lab_node(lab, "H5")];

	for (u32 round = 0; round < 2; round++) {
		soft_port_set_mode(host, 1, (struct link_mode){ 1, LANE_EDR });
		lab_bounce(lab, "S1", 2);
		watch(lab, 2 * MINUTE_MS);
		assert_true(has_problem(lab, DIAG_SLOW_LINK));
		command_says(lab, CONTROL_ACKNOWLEDGE, NULL, "runs at 1x");
		lab_unplug(lab, "S1", 2);
		watch(lab, 2 * MINUTE_MS);
		lab_plug(lab, "S1", 2, "H5", 1);
		watch(lab, 2 * MINUTE_MS);
		assert_true(sm_is_healthy(lab->sm));
		soft_port_set_mode(host, 1, (struct link_mode){ 4, LANE_EDR });
		lab_bounce(lab, "S1", 2);
		watch(lab, 2 * MINUTE_MS);
	}
	lab_free(lab);
}

/* No packet between hosts may be lost from the moment of the power-off, before any sweep. */
TEST(any_switch_above_the_leaves_can_be_drained_and_powered_off_without_loss)
{
	for (u32 s = 8; s < 20; s++) {
		struct lab *lab = watched(lab_fat_tree(16, 4), NULL);
		struct string name = string_format("S%u", s);

		command_says(lab, CONTROL_DRAIN, name.text, "safe to power off");
		assert_int_equal(lab_unreachable(lab), 0);
		power_off(lab, name.text);
		for (u32 from = 0; from < 16; from++)
			for (u32 to = 0; to < 16; to++)
				assert_true(from == to ||
					    lab_send(lab, from, 1,
						     lab_lid(lab, string_format("H%u", to).text),
						     0xffff, 64));
		watch(lab, 2 * MINUTE_MS);
		assert_int_equal(lab_unreachable(lab), 0);
		if (!sm_is_healthy(lab->sm))
			fail_msg("without %s: %s", name.text,
				 lab->sm->health->result.findings->evidence);
		command_says(lab, CONTROL_UNDRAIN, name.text, "when it is back");
		assert_true(has_problem(lab, DIAG_LOST_SWITCH));
		lab_free(lab);
	}
}

TEST(a_drain_that_would_cut_hosts_off_names_them_and_does_nothing)
{
	struct lab *lab = small_tree(NULL);
	u32 in_use = 0;
	u64 blocks;

	command_says(lab, CONTROL_DRAIN, "S4", "safe to power off");
	command_says(lab, CONTROL_DRAIN, "S1:7", "safe to power off");
	blocks = lab->sets_of[SMP_LFT];
	command_says(lab, CONTROL_DRAIN, "S1:8", "\"H7\" (0x200000000000800)\nFAILED");
	command_says(lab, CONTROL_DRAIN, "S2", "FAILED: Nothing was drained, since 4 ports");
	command_says(lab, CONTROL_DRAIN, "H9", "FAILED: Nothing was drained, since 1 port");
	command_says(lab, CONTROL_DRAIN, "S", "FAILED: Nothing was drained: several nodes");
	command_says(lab, CONTROL_UNDRAIN, "S2", "FAILED: \"S2\" is not drained");
	assert_int_equal(lab->sm->drains.count, 2);
	assert_int_equal(lab->sets_of[SMP_LFT], blocks);

	/* When the last other link fails, a drained one carries the traffic. */
	lab_unplug(lab, "S1", 8);
	watch(lab, 11000);
	assert_int_equal(lab_unreachable(lab), 0);
	array_for_each(drain, lab->sm->drains.list, lab->sm->drains.count)
		in_use += drain_state(drain, lab->sm->fabric, lab->sm->routes) == DRAIN_IN_USE;
	assert_int_equal(in_use, 1);
	lab_free(lab);
}

static struct lab *named_spines(const char *first, const char *second)
{
	struct topology tree;

	assert_int_equal(fat_tree_build(&tree, (struct fat_tree_shape){ .hosts = 16, .radix = 8 }),
			 0);
	SET_TEXT(tree.nodes[20]->description, first);
	SET_TEXT(tree.nodes[21]->description, second);
	return watched(lab_from_topology(&tree), NULL);
}

TEST(a_name_never_drains_or_undrains_a_similar_node)
{
	struct lab *lab = named_spines("spine1", "spine1b");
	struct string guid = fabric_guid_text(lab->topology.nodes[9]->ports[1].guid);

	command_says(lab, CONTROL_DRAIN, "spine1b", "safe to power off");
	command_says(lab, CONTROL_UNDRAIN, "spine1", "FAILED: \"spine1\" is not drained");
	command_says(lab, CONTROL_UNDRAIN, "spine", "use \"spine1b\"");
	power_off(lab, "spine1");
	watch(lab, 1000);
	command_says(lab, CONTROL_DRAIN, "spine1", "No traffic crosses \"spine1\"");

	run_request(lab, (struct control_request){ .command = CONTROL_DRAIN, .force = true },
		    guid.text);
	command_says(lab, CONTROL_UNDRAIN, guid.text, "port 1 of \"H9\"");
	lab_free(lab);
}

/* Sends all that leaves S1 through one port. Repair never moves a route that works. */
static void unbalance(struct lab *lab, u8 port)
{
	struct routes *routes = lab->sm->routes;

	array_for_each(destination, routes->graph.destinations, routes->graph.destination_count)
		if (destination->host && destination->at != 1)
			routes_row(routes, destination->lid)[1] = port;
}

static u32 load_of_fresh_routes(const struct lab *lab)
{
	struct routes *routes;
	struct graph graph;
	u32 load;

	graph_copy(&graph, &lab->sm->routes->graph);
	routes = routes_compute(&graph, &(struct routing_options){ 0 }, NULL);
	load = routes->quality.max_load;
	routes_free(routes);
	return load;
}

/* Only health_update() collects the thread's result, so its job stays until that is next called. */
static void start_fresh_routing(struct lab *lab, const char *leaving_host)
{
	struct fresh_load *fresh = &lab->sm->health->fresh;

	lab_unplug(lab, leaving_host, 1);
	for (u64 routings = lab->sm->routings; routings == lab->sm->routings;)
		watch(lab, 100);
	assert_false(fresh->known);
	assert_null(fresh->job);
	lab_run(lab, 2000);
	health_update(lab->sm);
}

TEST(a_large_fabrics_fresh_routes_come_from_a_thread_and_never_for_an_earlier_fabric)
{
	struct lab *lab = watched(lab_fat_tree(500, 36), NULL);
	struct fresh_load *fresh = &lab->sm->health->fresh;
	u32 earlier;

	assert_true(routes_take_long(&lab->sm->routes->graph));
	unbalance(lab, 19);
	start_fresh_routing(lab, "H499");
	earlier = load_of_fresh_routes(lab);
	for (u32 host = 460; host < 499; host++)
		lab_unplug(lab, string_format("H%u", host).text, 1);
	lab_run(lab, 1000);
	for (health_update(lab->sm); !fresh->known; usleep(1000))
		watch(lab, 100);
	assert_int_equal(fresh->load, load_of_fresh_routes(lab));
	assert_int_not_equal(fresh->load, earlier);
	assert_true(has_problem(lab, DIAG_IMBALANCE));

	/* The problem stays while the next figure is awaited, and the SM can stop meanwhile. */
	start_fresh_routing(lab, "H459");
	assert_true(has_problem(lab, DIAG_IMBALANCE));
	lab_free(lab);
}

TEST(unbalanced_routes_are_a_problem_that_only_a_reroute_ends)
{
	struct lab *lab = small_tree(NULL);
	u64 blocks;

	unbalance(lab, 5);
	lab_unplug(lab, "H15", 1);
	watch(lab, 1000);
	assert_true(has_problem(lab, DIAG_IMBALANCE));

	blocks = lab->sets_of[SMP_LFT];
	next_partitions = "a=0x12 : ALL=full;";
	command_says(lab, CONTROL_RELOAD, NULL, "No route moved");
	assert_int_equal(lab->sets_of[SMP_LFT], blocks);
	assert_true(has_problem(lab, DIAG_IMBALANCE));
	run_request(lab, (struct control_request){ .command = CONTROL_RELOAD, .reroute = true },
		    NULL);
	assert_true(sm_is_healthy(lab->sm));
	lab_free(lab);
}

static int make_state_dir(void **state __attribute__((unused)))
{
	snprintf(state_dir.directory, sizeof(state_dir.directory), "%s/sm_operation.XXXXXX",
		 string_or(getenv("TMPDIR"), "/tmp"));
	return !mkdtemp(state_dir.directory);
}

static int remove_state_dir(void **state __attribute__((unused)))
{
	unlink(state_path(&state_dir, DRAINS_FILE).text);
	return rmdir(state_dir.directory);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_is_lost_is_a_problem_until_it_is_back_or_acknowledged),
		cmocka_unit_test(a_silent_switch_is_not_acknowledged_along_with_a_lost_link),
		cmocka_unit_test(a_host_that_reboots_is_no_problem),
		cmocka_unit_test(a_hosts_link_may_come_up_three_times_in_a_reboot_but_not_four),
		cmocka_unit_test(hosts_that_are_off_do_not_make_the_routes_unbalanced),
		cmocka_unit_test(perfmgr_ignore_cas_leaves_only_the_adapters_counters_unread),
		cmocka_unit_test(acknowledged_unread_counters_do_not_hide_further_ones),
		cmocka_unit_test(
			a_burst_of_errors_is_a_problem_for_a_while_and_old_counts_are_none),
		cmocka_unit_test(
			counters_are_cleared_only_if_the_settings_ask_and_a_saturated_one_is_a_problem),
		cmocka_unit_test(a_link_that_keeps_making_errors_is_avoided_for_longer_each_time),
		cmocka_unit_test(
			an_acknowledged_slow_link_stays_so_across_a_reboot_but_not_across_its_repair),
		cmocka_unit_test(
			any_switch_above_the_leaves_can_be_drained_and_powered_off_without_loss),
		cmocka_unit_test(a_drain_that_would_cut_hosts_off_names_them_and_does_nothing),
		cmocka_unit_test(a_name_never_drains_or_undrains_a_similar_node),
		cmocka_unit_test(
			a_large_fabrics_fresh_routes_come_from_a_thread_and_never_for_an_earlier_fabric),
		cmocka_unit_test(unbalanced_routes_are_a_problem_that_only_a_reroute_ends),
	};

	return cmocka_run_group_tests(tests, make_state_dir, remove_state_dir);
}
