// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The limits of the findings about counters and routes, and what they say they touch. */
#include "tests/unit/unit.h"

#include "tests/unit/examine/shapes.h"
#include "tests/unit/sm/lab.h"
#include "userspace/lib/survey/take.h"
#include "userspace/lib/util/memory.h"

#define HOUR_MS 3600000ull

static struct survey survey;
static struct diag_result result;

static int clean_up(void **state)
{
	(void)state;
	survey_free(&survey);
	diag_result_free(&result);
	return 0;
}

static void survey_after_sm(struct lab *lab, const char *settings, const char *partitions)
{
	const struct survey_options options = {
		.scope = { .routes = true, .counters = true, .interval_ms = 1000 }
	};

	clean_up(NULL);
	lab_start(lab, settings, partitions);
	lab_run(lab, 5000);
	lab_stop(lab);
	assert_int_equal(survey_take(&survey, &lab->transport, &options), 0);
	lab_free(lab);
}

/* Leaves S0 to S3 have hosts on ports 1 to 4, and spines S4 to S7 on ports 5 to 8. */
static void survey_tree(const char *partitions)
{
	struct topology topology = shape_tree(16, 8, 4, 4);

	survey_after_sm(lab_from_topology(&topology), NULL, partitions);
}

static struct fabric_port *port_at(const char *name, u32 number)
{
	fabric_for_each_node(node, survey.fabric)
		if (!strcmp((const char *)node->description, name))
			return &node->ports[number];
	abort();
}

static u8 *lft_entry(const char *name, const char *host)
{
	return &survey.lfts[(size_t)port_at(host, 1)->end->lid * survey.fabric->switch_count +
			    port_at(name, 0)->node->index];
}

static void set_counter(const char *name, u32 number, u32 counter, u64 before, u64 now)
{
	const struct fabric_node *node = port_at(name, 0)->node;

	counters_add_node(survey.earlier_counters, node->guid, node->port_count)
		->ports[number]
		.values[counter] = before;
	counters_add_node(survey.counters, node->guid, node->port_count)
		->ports[number]
		.values[counter] = now;
}

static const struct diag_finding *examine_with(struct diag_request request, u32 count)
{
	request.survey = &survey;
	diag_result_free(&result);
	result = diag_examine(&request);
	if (result.finding_count != count)
		findings_print(&result);
	assert_int_equal(result.finding_count, count);
	return result.findings;
}

static const struct diag_finding *expect(enum diag_kind kind, enum diag_severity severity)
{
	const struct diag_finding *finding = examine_with((struct diag_request){ 0 }, 1);

	assert_string_equal(diag_kind_names[finding->kind], diag_kind_names[kind]);
	assert_int_equal(finding->severity, severity);
	return finding;
}

static void expect_nothing(void)
{
	examine_with((struct diag_request){ 0 }, 0);
}

TEST(errors_are_judged_by_their_rate_and_by_their_total)
{
	survey_tree(NULL);
	expect_nothing();
	set_counter("S1", 5, PMA_SYMBOL_ERRORS, 20, 20);
	expect(DIAG_OLD_ERRORS, DIAG_ADVICE);
	set_counter("S1", 5, PMA_SYMBOL_ERRORS, 5000, 5000);
	assert_false(expect(DIAG_ERRORS, DIAG_FAULT)->rising);
	set_counter("S1", 5, PMA_SYMBOL_ERRORS, 20, 21);
	expect(DIAG_OLD_ERRORS, DIAG_ADVICE);
	set_counter("S1", 5, PMA_SYMBOL_ERRORS, 20, 22);
	assert_true(expect(DIAG_ERRORS, DIAG_FAULT)->rising);
	/* Someone cleared it, and it has risen since. */
	set_counter("S1", 5, PMA_SYMBOL_ERRORS, 500, 3);
	assert_true(expect(DIAG_ERRORS, DIAG_FAULT)->rising);
	survey.earlier_counters->time_ms -= 24 * HOUR_MS;
	expect(DIAG_OLD_ERRORS, DIAG_ADVICE);
}

TEST(a_reboot_is_no_fault_but_one_flap_between_switches_is)
{
	survey_tree(NULL);
	set_counter("S1", 2, PMA_LINK_DOWNED, 0, 2);
	set_counter("S1", 2, PMA_TRANSMIT_DISCARDS, 0, 400);
	/* No host restarts twice in a second. */
	expect(DIAG_LINK_FLAPS, DIAG_FAULT);
	survey.earlier_counters->time_ms -= 60000;
	examine_with((struct diag_request){ 0 }, 2);
	assert_int_equal(result.counts[DIAG_ADVICE], 2);
	survey_tree(NULL);
	set_counter("S1", 5, PMA_LINK_DOWNED, 0, 1);
	expect(DIAG_LINK_FLAPS, DIAG_FAULT);
}

TEST(the_cable_whose_errors_rise_fastest_comes_first)
{
	const struct diag_finding *findings;

	survey_tree(NULL);
	set_counter("S0", 5, PMA_SYMBOL_ERRORS, 5000, 5000);
	set_counter("S1", 6, PMA_SYMBOL_ERRORS, 0, 9);
	set_counter("S2", 7, PMA_SYMBOL_ERRORS, 0, 900);
	findings = examine_with((struct diag_request){ 0 }, 3);
	assert_non_null(strstr(findings[0].summary, "S2 port 7"));
	assert_non_null(strstr(findings[1].summary, "S1 port 6"));
}

TEST(a_switch_that_restarted_is_one_finding)
{
	survey_tree(NULL);
	for (u32 leaf = 0; leaf < 4; leaf++)
		set_counter(string_format("S%u", leaf).text, 6, PMA_LINK_DOWNED, 0, 1);
	assert_string_equal(expect(DIAG_LINK_FLAPS, DIAG_FAULT)->summary,
			    "4 of the 4 links of S5 went down or retrained.");
}

TEST(a_slow_cable_with_errors_is_one_finding)
{
	survey_tree(NULL);
	set_counter("S1", 5, PMA_SYMBOL_ERRORS, 0, 900);
	mad_put(port_at("S1", 5)->info, PORT_INFO_WIDTH_ACTIVE, smp_width_bit(1));
	assert_non_null(strstr(expect(DIAG_ERRORS, DIAG_FAULT)->evidence, "runs at 1x EDR"));
}

/* Follows every route on its own, and counts those that cross the cable, and their hosts. */
static void count_by_hand(const struct fabric_port *cable, s64 *routes, s64 *hosts)
{
	bool touched[16] = { false };

	*routes = *hosts = 0;
	for (u32 pair = 0; pair < 16 * 16; pair++) {
		struct string to = string_format("H%u", pair % 16);
		const struct fabric_port *at = port_at(string_format("H%u", pair / 16).text, 1);

		while (fabric_is_switch(at->peer->node)) {
			struct fabric_node *node = at->peer->node;

			at = &node->ports[*lft_entry((const char *)node->description, to.text)];
			if (at == cable || at == cable->peer) {
				++*routes;
				touched[pair % 16] = touched[pair / 16] = true;
			}
		}
	}
	for (u32 h = 0; h < 16; h++)
		*hosts += touched[h];
}

TEST(a_finding_counts_the_routes_and_hosts_that_it_touches)
{
	const struct diag_finding *finding;
	s64 routes, hosts;

	survey_tree(NULL);
	/* Nothing comes down this cable, so only some hosts use it. */
	for (u32 pair = 0; pair < 4 * 4; pair++)
		if (pair / 4 != 1)
			*lft_entry(string_format("S%u", pair / 4).text,
				   string_format("H%u", 4 + pair % 4).text) = 6 + pair % 3;
	set_counter("S1", 5, PMA_RECEIVE_ERRORS, 0, 9);
	finding = examine_with((struct diag_request){ .kinds = 1u << DIAG_ERRORS }, 1);
	count_by_hand(port_at("S1", 5), &routes, &hosts);
	assert_in_range(hosts, 5, 15);
	assert_int_equal(finding->routes, routes);
	assert_int_equal(finding->hosts, hosts);

	survey_tree(NULL);
	set_counter("H3", 1, PMA_RECEIVE_ERRORS, 0, 9);
	finding = expect(DIAG_ERRORS, DIAG_FAULT);
	assert_int_equal(finding->routes, 30);
	assert_int_equal(finding->hosts, 1);
}

TEST(a_job_sees_only_the_faults_on_its_paths)
{
	struct fabric_end_port *job[2];
	struct diag_request request = { .hosts = job, .host_count = 2 };
	u32 used, unused = 5;

	survey_tree(NULL);
	job[0] = port_at("H0", 1)->end;
	job[1] = port_at("H5", 1)->end;
	used = *lft_entry("S0", "H5");
	while (unused == used || unused == *lft_entry("S1", "H0"))
		unused++;
	set_counter("S0", unused, PMA_RECEIVE_ERRORS, 0, 9);
	set_counter("H1", 1, PMA_RECEIVE_ERRORS, 0, 9);
	*lft_entry("S2", "H5") = LFT_NO_PORT;
	examine_with((struct diag_request){ 0 }, 3);
	examine_with(request, 0);
	set_counter("S0", used, PMA_RECEIVE_ERRORS, 0, 9);
	assert_int_equal(examine_with(request, 1)->hosts, 2);

	/* Without tables, every shortest path counts. */
	free(survey.lfts);
	survey.lfts = NULL;
	set_counter("S3", 5, PMA_RECEIVE_ERRORS, 0, 9);
	examine_with(request, 2);
}

TEST(a_job_is_told_of_its_own_congestion_and_old_counts)
{
	struct fabric_end_port *job[2];
	const struct diag_finding *findings;

	survey_tree(NULL);
	job[0] = port_at("H0", 1)->end;
	job[1] = port_at("H5", 1)->end;
	set_counter("S3", 1, PMA_TRANSMIT_WAIT, 0, 9000000);
	set_counter("S0", 1, PMA_TRANSMIT_WAIT, 0, 1000000);
	set_counter("S3", 1, PMA_SYMBOL_ERRORS, 90, 90);
	set_counter("S0", 1, PMA_SYMBOL_ERRORS, 10, 10);
	findings = examine_with((struct diag_request){ .hosts = job, .host_count = 2 }, 2);
	array_for_each(finding, findings, 2) {
		assert_string_equal(finding->from.node, "S0");
		assert_int_equal(finding->related_count, 0);
	}
}

TEST(routes_through_one_spine_are_unbalanced_unless_routing_is_adaptive)
{
	survey_tree(NULL);
	for (u32 pair = 0; pair < 4 * 16; pair++)
		if (pair / 16 != pair % 16 / 4)
			*lft_entry(string_format("S%u", pair / 16).text,
				   string_format("H%u", pair % 16).text) = 5;
	assert_non_null(strstr(expect(DIAG_IMBALANCE, DIAG_ADVICE)->evidence, "carries 48 routes"));
	assert_int_equal(result.fresh_load, 12);
	survey_add_node(&survey, port_at("S0", 0)->node->guid)->adaptive_routing = SURVEY_YES;
	expect(DIAG_UNPROVEN_ROUTES, DIAG_ADVICE);
}

/* Every route goes clockwise round a ring of four switches. */
static void survey_ring(const char *settings)
{
	struct topology topology = { 0 };

	for (u32 i = 0; i < 8; i++)
		topology_add_node(&topology, i < 4 ? SMP_ADAPTER : SMP_SWITCH, i < 4 ? 1 : 3,
				  string_format("%c%u", i < 4 ? 'H' : 'S', i % 4).text);
	for (u32 i = 0; i < 4; i++) {
		topology_connect(topology.nodes[i], 1, topology.nodes[4 + i], 1);
		topology_connect(topology.nodes[4 + i], 2, topology.nodes[4 + (i + 1) % 4], 3);
	}
	survey_after_sm(lab_from_topology(&topology), settings, NULL);
	expect_nothing();
	for (u32 pair = 0; pair < 4 * 4; pair++)
		if (pair / 4 != pair % 4)
			*lft_entry(string_format("S%u", pair / 4).text,
				   string_format("H%u", pair % 4).text) = 2;
}

TEST(a_credit_loop_is_proven_only_on_one_vl)
{
	const struct diag_request request = { .kinds = 1u << DIAG_CREDIT_LOOP };

	survey_ring("max_op_vls 1\n");
	assert_int_equal(examine_with(request, 1)->severity, DIAG_FAULT);
	survey_ring("qos TRUE\n");
	assert_int_equal(examine_with(request, 1)->severity, DIAG_UNKNOWN);
}

TEST(a_host_that_no_switch_routes_is_one_finding)
{
	survey_tree(NULL);
	for (u32 s = 0; s < 8; s++)
		*lft_entry(string_format("S%u", s).text, "H9") = LFT_NO_PORT;
	assert_int_equal(expect(DIAG_UNREACHABLE, DIAG_FAULT)->routes, 15);
	assert_string_equal(result.findings->from.node, "H9");
}

TEST(a_table_that_was_not_read_is_unknown_and_no_fault)
{
	survey_tree(NULL);
	*lft_entry("S0", "H9") = LFT_NO_PORT;
	survey_add_node(&survey, port_at("S0", 0)->node->guid)->lft_unread = true;
	expect(DIAG_UNREAD, DIAG_UNKNOWN);
	survey_make_unread(&survey, "there is no link");
	expect(DIAG_UNREAD, DIAG_UNKNOWN);
}

TEST(a_fabric_without_a_master_is_one_finding)
{
	struct lab *lab = lab_fat_tree(32, 8);

	assert_int_equal(survey_take(&survey, &lab->transport,
				     &(struct survey_options){ .scope = SURVEY_EVERYTHING }),
			 0);
	lab_free(lab);
	assert_int_equal(expect(DIAG_NO_MASTER, DIAG_FAULT)->hosts, 32);
}

TEST(tenants_are_no_fault_but_a_host_with_no_partner_is)
{
	struct string tenants = string_format("Default=0x7fff: ALL=limited, SELF=full;\n");

	survey_tree(NULL);
	for (u32 h = 1; h < 15; h++)
		string_append(
			&tenants, "T%u=0x%x: 0x%llx=full;\n", h % 2, 1 + h % 2,
			(unsigned long long)port_at(string_format("H%u", h).text, 1)->end->guid);
	survey_tree(tenants.text);
	port_at("H0", 1)->end->has_sm = true;
	assert_string_equal(expect(DIAG_PARTITION, DIAG_FAULT)->summary,
			    "H15 port 1 can talk to no other host.");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(errors_are_judged_by_their_rate_and_by_their_total),
		cmocka_unit_test(a_reboot_is_no_fault_but_one_flap_between_switches_is),
		cmocka_unit_test(the_cable_whose_errors_rise_fastest_comes_first),
		cmocka_unit_test(a_switch_that_restarted_is_one_finding),
		cmocka_unit_test(a_slow_cable_with_errors_is_one_finding),
		cmocka_unit_test(a_finding_counts_the_routes_and_hosts_that_it_touches),
		cmocka_unit_test(a_job_sees_only_the_faults_on_its_paths),
		cmocka_unit_test(a_job_is_told_of_its_own_congestion_and_old_counts),
		cmocka_unit_test(
			routes_through_one_spine_are_unbalanced_unless_routing_is_adaptive),
		cmocka_unit_test(a_credit_loop_is_proven_only_on_one_vl),
		cmocka_unit_test(a_host_that_no_switch_routes_is_one_finding),
		cmocka_unit_test_setup(a_fabric_without_a_master_is_one_finding, clean_up),
		cmocka_unit_test(a_table_that_was_not_read_is_unknown_and_no_fault),
		cmocka_unit_test(tenants_are_no_fault_but_a_host_with_no_partner_is),
	};

	return cmocka_run_group_tests(tests, NULL, clean_up);
}
