// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Surveys of simulated fabrics, judged by what the simulated nodes hold. */
#include "tests/unit/unit.h"

#include "core/wire/bytes.h"
#include "tests/unit/survey/lab_survey.h"
#include "userspace/lib/util/memory.h"

#define EVERY_PART (SURVEY_PORT_INFO | SURVEY_MANAGERS | SURVEY_PKEYS | SURVEY_GROUPS)
#define TREE_LINKS 192
#define M_KEY 0x1122334455667788

static void assert_gap(const struct survey *survey, const char *words, bool secondary)
{
	array_for_each(gap, survey->gaps, survey->gap_count)
		if (strstr(gap->sentence, words) && gap->secondary == secondary)
			return;
	array_for_each(gap, survey->gaps, survey->gap_count)
		print_message("%s\n", gap->sentence);
	fail_msg("no gap says \"%s\"", words);
}

static void finish(struct lab *lab, struct survey *survey)
{
	survey_free(survey);
	lab_free(lab);
}

TEST(a_healthy_fabric_is_read_whole_with_gets_alone)
{
	struct lab *lab = lab_running_tree(
		"lmc 1",
		"Default=0x7fff,ipoib,mtu=5:ALL=full;a=0x10,ipoib,rate=6:ALL=full;b=0x11:ALL=full;");
	struct lab_surveyor surveyor = { .lab = lab, .options.scope = SURVEY_EVERYTHING };
	struct survey survey;

	surveyor.options.scope.interval_ms = 2000;
	assert_int_equal(lab_survey_with(&surveyor, &survey), 0);
	assert_int_equal(surveyor.others, 0);
	assert_int_equal(survey.gap_count, 0);
	assert_int_equal(survey.parts, EVERY_PART);
	assert_int_equal(survey.fabric->node_count, lab->topology.count);
	assert_int_equal(fabric_link_count(survey.fabric), TREE_LINKS);
	assert_int_equal(mad_get(survey.fabric->self->sm_info, SM_INFO_STATE), SM_MASTER);
	assert_int_equal(survey.counters->time_ms - survey.earlier_counters->time_ms, 2000);
	assert_int_equal(survey.group_count, 2);
	array_for_each(group, survey.groups, survey.group_count) {
		assert_int_equal(group->mtu, group->pkey == 0xffff ? 5 : 4);
		assert_int_equal(group->mbps, group->pkey == 0x8010 ? 20000 : 10000);
	}
	for (u32 s = 0; s < survey.fabric->switch_count; s++) {
		const char *name = (const char *)survey.fabric->nodes[s]->description;

		for (u32 lid = 1; lid <= survey.fabric->top_lid; lid++)
			assert_int_equal(survey.lfts[lid * survey.fabric->switch_count + s],
					 lab->nodes[lab_node(lab, name)]->linear[lid]);
	}
	finish(lab, &survey);
}

TEST(the_limits_on_smps_are_the_managers)
{
	struct lab *lab = lab_running_tree(NULL, NULL);
	struct survey survey;

	assert_int_equal(survey_smp_limits.window, lab->sm->smps.limits.window);
	assert_int_equal(survey_smp_limits.timeout_ms, lab->sm->smps.limits.timeout_ms);
	lab->most_unanswered = 0;
	survey = lab_survey(lab, 0);
	assert_int_equal(lab->most_unanswered, lab->sm->smps.limits.target_window);
	finish(lab, &survey);
}

TEST(a_fabric_that_never_had_a_manager_is_read)
{
	struct lab *lab = lab_fat_tree(64, 8);
	struct survey survey = lab_survey(lab, 0);

	assert_int_equal(fabric_link_count(survey.fabric), TREE_LINKS);
	assert_int_equal(survey.parts, EVERY_PART & ~SURVEY_GROUPS);
	assert_null(survey.lfts);
	assert_gap(&survey, "needs an Active port", true);
	assert_gap(&survey, "IPoIB groups", true);
	finish(lab, &survey);
}

TEST(a_shared_lid_gives_neither_port_the_others_counters)
{
	struct lab *lab = lab_running_tree(NULL, NULL);
	struct survey survey;

	mad_put(lab_port(lab, "H9", 1)->info, PORT_INFO_LID, lab_lid(lab, "H40"));
	survey = lab_survey(lab, 0);
	assert_null(counters_of(survey.counters, lab_surveyed_port(&survey, "H9", 1)));
	assert_null(counters_of(survey.counters, lab_surveyed_port(&survey, "H40", 1)));
	assert_non_null(counters_of(survey.counters, lab_surveyed_port(&survey, "H41", 1)));
	assert_gap(&survey, "the same LID", true);
	finish(lab, &survey);
}

static bool check_destination(struct lab *lab, u16 lid, u8 *mad)
{
	(void)mad;
	assert_true(lid != lab_lid(lab, "H40") && lid != lab_lid(lab, "H50"));
	return false;
}

TEST(no_mad_goes_where_the_routes_or_partitions_would_lose_it)
{
	struct lab *lab = lab_running_tree(NULL, NULL);
	struct lab_surveyor surveyor = { .lab = lab,
					 .options.scope = SURVEY_EVERYTHING,
					 .answer = check_destination };
	struct survey survey;

	lab->nodes[lab_node(lab, "S0")]->linear[lab_lid(lab, "H40")] = LFT_NO_PORT;
	store_be16(lab_port(lab, "H50", 1)->pkeys, 0x8123);
	lab_survey_with(&surveyor, &survey);
	assert_gap(&survey, "no route", true);
	assert_gap(&survey, "no partition", true);
	assert_int_equal(survey.gap_count, 2);
	finish(lab, &survey);
}

TEST(a_mute_node_is_marked_on_its_neighbour)
{
	struct lab *lab = lab_running_tree(NULL, NULL);
	struct survey survey;

	lab->silent[lab_node(lab, "H5")] = true;
	survey = lab_survey(lab, 0);
	assert_null(lab_surveyed_port(&survey, "H5", 1));
	assert_int_equal(lab_surveyed_port(&survey, "S1", 2)->peer_error, FABRIC_PEER_SILENT);
	assert_non_null(counters_of(survey.counters, lab_surveyed_port(&survey, "S1", 2)));
	finish(lab, &survey);
}

/* The answer comes back as a request, which the survey ignores. */
static bool lose_hosts_counters(struct lab *lab, u16 lid, u8 *mad)
{
	const struct fabric_end_port *end = fabric_end_by_lid(lab->sm->fabric, lid);

	return mad[MAD_CLASS_BYTE] == MAD_CLASS_PERFORMANCE && end->port->number;
}

TEST(a_model_whose_agents_do_not_answer_costs_few_timeouts)
{
	struct lab *lab = lab_running_tree(NULL, NULL);
	struct lab_surveyor surveyor = { .lab = lab,
					 .options.scope.counters = true,
					 .answer = lose_hosts_counters };
	struct survey survey;

	lab_survey_with(&surveyor, &survey);
	assert_gap(&survey, "and 61 more could not be read: the performance agent", false);
	assert_non_null(counters_of(survey.counters, lab_surveyed_port(&survey, "S15", 8)));
	/* The switches' ClassPortInfo and ports, and four tries for our port and eight others. */
	assert_int_equal(surveyor.sent_of_class[MAD_CLASS_PERFORMANCE],
			 survey.fabric->switch_count + 2 * (2 * TREE_LINKS - 64) + 4 * 9);
	finish(lab, &survey);
}

static bool refuse_sa_and_one_lft(struct lab *lab, u16 lid, u8 *mad)
{
	(void)lab;
	(void)lid;
	return mad[MAD_CLASS_BYTE] == MAD_CLASS_SA ||
	       (load_be16(mad + 16) == SMP_LFT && mad_get(mad, SMP_HOP_COUNT) == 1 &&
		load_be32(mad + 20) == 1);
}

TEST(a_missing_table_and_a_mute_sa_are_recorded)
{
	struct lab *lab = lab_running_tree(NULL, NULL);
	struct lab_surveyor surveyor = { .lab = lab,
					 .options.scope = SURVEY_EVERYTHING,
					 .answer = refuse_sa_and_one_lft };
	struct survey survey;

	lab_survey_with(&surveyor, &survey);
	assert_int_equal(survey.parts, EVERY_PART & ~SURVEY_GROUPS);
	assert_gap(&survey, "does not answer SA queries", false);
	assert_int_equal(survey.gap_count, 1);
	assert_true(survey_add_node(&survey, lab_surveyed_port(&survey, "S0", 0)->node->guid)
			    ->lft_unread);
	finish(lab, &survey);
}

/* The lab's context is the node to unplug when the SA is asked. */
static bool unplug_meanwhile(struct lab *lab, u16 lid, u8 *mad)
{
	(void)lid;
	if (mad[MAD_CLASS_BYTE] == MAD_CLASS_SA && lab->context) {
		lab_unplug(lab, lab->context, *(char *)lab->context == 'S' ? 8 : 1);
		lab->context = NULL;
	}
	return false;
}

TEST(a_change_during_the_scan_is_named)
{
	static const struct {
		const char *node, *words;
		bool keeps_lfts;
	} cases[] = { { "H63", "port 4 of \"S15\"", true }, { "S15", "not checked", false } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct lab *lab = lab_running_tree(NULL, NULL);
		struct lab_surveyor surveyor = { .lab = lab,
						 .options.scope = SURVEY_EVERYTHING,
						 .answer = unplug_meanwhile };
		struct survey survey;

		lab->context = (void *)cases[i].node;
		lab_survey_with(&surveyor, &survey);
		assert_gap(&survey, "changed during the scan", false);
		assert_gap(&survey, cases[i].words, false);
		assert_int_equal(survey.lfts != NULL, cases[i].keeps_lfts);
		finish(lab, &survey);
	}
}

static bool reroute_meanwhile(struct lab *lab, u16 lid, u8 *mad)
{
	(void)lid;
	if (mad[MAD_CLASS_BYTE] == MAD_CLASS_SA)
		memset(lab->nodes[lab_node(lab, "S9")]->linear, 5, LFT_BLOCK);
	return false;
}

TEST(tables_that_change_during_the_scan_are_not_judged)
{
	struct lab *lab = lab_running_tree(NULL, NULL);
	struct lab_surveyor surveyor = { .lab = lab,
					 .options.scope = SURVEY_EVERYTHING,
					 .answer = reroute_meanwhile };
	struct survey survey;

	lab_survey_with(&surveyor, &survey);
	assert_gap(&survey, "changed the routes", false);
	assert_null(survey.lfts);
	finish(lab, &survey);
}

TEST(an_m_key_is_needed_and_is_not_kept)
{
	struct lab *lab = lab_running_tree(
		"m_key 0x1122334455667788\nm_key_protection_level 2\nsm_key 0x99", NULL);
	struct lab_surveyor surveyor = { .lab = lab, .options.scope = SURVEY_EVERYTHING };
	struct survey survey;

	assert_int_equal(lab_survey_with(&surveyor, &survey), -ETIMEDOUT);
	assert_gap(&survey, "M_Key", false);
	assert_int_equal(survey.fabric->node_count, 0);
	survey_free(&survey);

	surveyor.options.m_keys[0] = 5;
	surveyor.options.m_keys[1] = M_KEY;
	surveyor.options.m_key_count = 2;
	assert_int_equal(lab_survey_with(&surveyor, &survey), 0);
	assert_int_equal(survey.gap_count, 0);
	assert_int_equal(survey.parts, EVERY_PART);
	assert_int_equal(mad_get(survey.fabric->self->sm_info, SM_INFO_KEY), 0);
	fabric_for_all_ports(port, survey.fabric)
		assert_int_equal(mad_get(port->info, PORT_INFO_M_KEY), 0);
	finish(lab, &survey);
}

TEST(a_port_without_a_link_says_so)
{
	struct lab *lab = lab_running_tree(NULL, NULL);
	struct survey survey;

	lab_unplug(lab, "H0", 1);
	survey = lab_survey(lab, 0);
	assert_gap(&survey, "has no link", false);
	finish(lab, &survey);
}

static void make_mellanox(struct lab *lab, u8 *mad)
{
	(void)lab;
	if (mad[MAD_CLASS_BYTE] == MAD_CLASS_SM_DIRECTED && load_be16(mad + 16) == SMP_NODE_INFO)
		mad_put(mad + SMP_DATA, NODE_INFO_VENDOR, 0x2c9);
}

/* is4_general_info_t of rdma-core's vendstat.c, which follows the MAD's header. */
struct general_info {
	u8 reserved[8], hardware[32];
	u8 reserved1, major, minor, sub_minor, build[4], date[8], psid[16], ini_version[4];
	u8 extended[3][4];
};

static bool answer_as_mellanox(struct lab *lab, u16 lid, u8 *mad)
{
	struct general_info *info = (struct general_info *)(mad + MAD_HEADER_SIZE);

	if (mad[MAD_CLASS_BYTE] == 10 && load_be16(mad + 16) == 0x17) {
		*info = (struct general_info){ .major = 2, .minor = 42, .sub_minor = 50 };
		memcpy(info->psid, "MT_0000000223\033xx", sizeof(info->psid));
		for (u32 i = 0; i < 3 && lid != lab_lid(lab, "H1"); i++)
			store_be32(info->extended[i], (u32[]){ 20, 43, 2566 }[i]);
		mad[MAD_METHOD_BYTE] = MAD_GET_RESPONSE;
		return true;
	}
	if (load_be16(mad + 16) != 0xff20)
		return false;
	mad[SMP_DATA + 3] = mad_get(mad, SMP_HOP_COUNT) == 1;
	smp_make_response(mad, MAD_OK);
	return true;
}

static const struct survey_node *details_of(struct survey *survey, const char *name)
{
	return survey_add_node(survey, lab_surveyed_port(survey, name, 0)->node->guid);
}

TEST(firmware_and_adaptive_routing_come_from_the_vendors_attributes)
{
	struct lab *lab = lab_running_tree(NULL, NULL);
	struct lab_surveyor surveyor = { .lab = lab,
					 .options.scope = SURVEY_EVERYTHING,
					 .answer = answer_as_mellanox };
	struct survey survey;

	lab_survey_with(&surveyor, &survey);
	assert_int_equal(surveyor.sent_of_class[10], 0);
	survey_free(&survey);
	lab->on_reply = make_mellanox;
	lab_survey_with(&surveyor, &survey);
	assert_string_equal(details_of(&survey, "H63")->firmware, "20.43.2566");
	assert_string_equal(details_of(&survey, "H63")->psid, "MT_0000000223?xx");
	assert_string_equal(details_of(&survey, "H0")->firmware, "20.43.2566");
	assert_string_equal(details_of(&survey, "H1")->firmware, "2.42.50");
	assert_int_equal(details_of(&survey, "S0")->adaptive_routing, SURVEY_YES);
	assert_int_equal(details_of(&survey, "S1")->adaptive_routing, SURVEY_NO);
	finish(lab, &survey);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_healthy_fabric_is_read_whole_with_gets_alone),
		cmocka_unit_test(the_limits_on_smps_are_the_managers),
		cmocka_unit_test(a_fabric_that_never_had_a_manager_is_read),
		cmocka_unit_test(a_shared_lid_gives_neither_port_the_others_counters),
		cmocka_unit_test(no_mad_goes_where_the_routes_or_partitions_would_lose_it),
		cmocka_unit_test(a_mute_node_is_marked_on_its_neighbour),
		cmocka_unit_test(a_model_whose_agents_do_not_answer_costs_few_timeouts),
		cmocka_unit_test(a_missing_table_and_a_mute_sa_are_recorded),
		cmocka_unit_test(a_change_during_the_scan_is_named),
		cmocka_unit_test(tables_that_change_during_the_scan_are_not_judged),
		cmocka_unit_test(an_m_key_is_needed_and_is_not_kept),
		cmocka_unit_test(a_port_without_a_link_says_so),
		cmocka_unit_test(firmware_and_adaptive_routing_come_from_the_vendors_attributes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
