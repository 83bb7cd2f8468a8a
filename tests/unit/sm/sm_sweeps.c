// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Bringing fabrics up and keeping them up, judged by what the simulated nodes hold and forward. */
#include "tests/unit/seeds.h"
#include "tests/unit/unit.h"

#include "core/node/forward.h"
#include "core/wire/bytes.h"
#include "tests/unit/sm/lab.h"
#include "userspace/sm/report/metrics.h"
#include "userspace/sm/report/status.h"
#include "userspace/sm/sweep/dry_run.h"
#include "userspace/sm/sweep/sweep.h"

#define SETTLE_MS 3000

/* H0 to H63, four on each of the leaves S0 to S15, whose ports 5 to 8 lead up. */
static struct lab *running_tree(const char *settings, const char *partitions)
{
	struct lab *lab = lab_fat_tree(64, 8);

	lab_start(lab, settings, partitions);
	lab_run(lab, SETTLE_MS);
	assert_true(lab->sm->report.complete);
	return lab;
}

static u64 info(const struct lab *lab, const char *name, u32 port, u32 field)
{
	return mad_get(lab_port(lab, name, port)->info, field);
}

static u16 pkey_at(const struct lab *lab, const char *name, u32 index)
{
	return load_be16(lab_port(lab, name, 1)->pkeys + 2 * index);
}

static void a_tree_comes_up_and_then_is_left_alone(void **state)
{
	struct lab *lab = running_tree(NULL, NULL);
	u64 sets = lab->sets;

	(void)state;
	assert_int_equal(lab_unreachable(lab), 0);
	assert_int_equal(info(lab, "H9", 1, PORT_INFO_SM_LID), lab_lid(lab, "H0"));
	lab_run(lab, 60000);
	assert_int_equal(lab->sm->report.smps, lab->sm->fabric->switch_count + 5);
	lab_run(lab, 700000); /* which includes a full sweep */
	assert_int_equal(lab->sets, sets);
	assert_int_equal(lab->sm->smps.timeouts, 0);
	lab_free(lab);
}

static void small_and_odd_fabrics_come_up(void **state)
{
	static const char *const fabrics[] = {
		/* Back to back. */
		"Ca 1 \"a\"\n[1] \"b\"[1]\nCa 1 \"b\"\n",
		/* Dual-port adapters, ours among them. */
		("Ca 2 \"a\"\n[1] \"s\"[1]\n[2] \"t\"[1]\nCa 2 \"b\"\n[1] \"s\"[2]\n[2] \"t\"[2]\n"
		 "Switch 4 \"s\"\n[3] \"t\"[3]\nSwitch 4 \"t\"\n"),
		/* On port 0 of a switch that has a cable to itself, and a router. */
		"Switch 6 \"s\"\n[1] \"a\"[1]\n[2] \"r\"[2]\n[3] \"s\"[4]\nCa 1 \"a\"\nRt 2 \"r\"\n",
		/* The largest switch there can be. */
		"Ca 1 \"a\"\n[1] \"s\"[254]\nSwitch 254 \"s\"\n[1] \"b\"[1]\nCa 1 \"b\"\n",
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(fabrics); i++) {
		struct lab *lab = lab_from_text(fabrics[i]);

		lab_start(lab, "qos TRUE", NULL);
		lab_run(lab, 30000);
		assert_true(lab->sm->report.complete);
		assert_int_equal(lab_unreachable(lab), 0);
		lab_free(lab);
	}
}

static void links_get_the_mtu_and_lanes_that_both_ends_have(void **state)
{
	struct lab *lab = lab_fat_tree(4, 8);

	(void)state;
	mad_put(lab_port(lab, "H1", 1)->info, PORT_INFO_MTU_CAP, 3);
	mad_put(lab_port(lab, "S0", 3)->info, PORT_INFO_VL_CAP, 2);
	lab_start(lab, "max_op_vls 3", NULL);
	lab_run(lab, SETTLE_MS);
	assert_int_equal(info(lab, "S0", 2, PORT_INFO_NEIGHBOR_MTU), 3);
	assert_int_equal(info(lab, "H2", 1, PORT_INFO_OPERATIONAL_VLS), 2);
	assert_int_equal(info(lab, "H3", 1, PORT_INFO_OPERATIONAL_VLS), 3);
	assert_true(lab_send(lab, 0, 1, lab_lid(lab, "H3"), 0xffff, 4096));
	assert_true(lab_send(lab, 0, 1, lab_lid(lab, "H1"), 0xffff, 1024));
	assert_false(lab_send(lab, 0, 1, lab_lid(lab, "H1"), 0xffff, 2048));
	lab_free(lab);
}

static void lmc_gives_aligned_lids_with_different_paths(void **state)
{
	struct lab *lab = running_tree("lmc 2", NULL);
	const u8 *ports = lab->nodes[lab_node(lab, "S0")]->linear + lab_lid(lab, "H63");
	u32 used = 0;

	(void)state;
	assert_int_equal(lab_lid(lab, "H63") % 4, 0);
	assert_int_equal(lab_unreachable(lab), 0);
	for (u32 i = 0; i < 4; i++)
		used |= 1u << ports[i];
	assert_int_equal(used, 0xf << 5);
	lab_free(lab);
}

static void too_few_lids_leave_the_rest_working(void **state)
{
	struct lab *lab = lab_fat_tree(10, 16);

	(void)state;
	lab->sm_node = 8;
	lab_start(lab, "lmc 7", NULL);
	lab_run(lab, SETTLE_MS);
	assert_int_equal(lab_logged(lab, "no LIDs left for 3 ports"), 1);
	assert_false(lab->sm->report.complete);
	assert_true(lab_send(lab, 0, 1, lab_lid(lab, "H8") + 127, 0xffff, 256));
	assert_int_equal(info(lab, "H9", 1, PORT_INFO_STATE), SMP_PORT_INIT);
	lab_free(lab);
}

static void an_absent_host_keeps_its_lid_and_a_takeover_changes_none(void **state)
{
	struct lab *lab = lab_fat_tree(64, 8);
	u16 lids[64], absent;

	(void)state;
	lab_unplug(lab, "H2", 1);
	lab_start(lab, NULL, NULL);
	lab_run(lab, SETTLE_MS);
	absent = lab_lid(lab, "H1");
	lab_unplug(lab, "H1", 1);
	lab_power_cycle(lab, "H1");
	lab_plug(lab, "H2", 1, "S0", 2);
	lab_run(lab, SETTLE_MS);
	lab_plug(lab, "H1", 1, "S0", 3);
	lab_run(lab, SETTLE_MS);
	assert_int_equal(lab_lid(lab, "H1"), absent);
	assert_int_equal(lab_unreachable(lab), 0);

	for (u32 n = 0; n < 64; n++) {
		lids[n] = mad_get(lab->nodes[n]->ports[1].info, PORT_INFO_LID);
		lab->nodes[n]->ports[1].events = 0;
	}
	lab->sm_node = 40;
	lab_start(lab, NULL, NULL);
	lab_run(lab, SETTLE_MS);
	for (u32 n = 0; n < 64; n++) {
		assert_int_equal(mad_get(lab->nodes[n]->ports[1].info, PORT_INFO_LID), lids[n]);
		assert_int_equal(lab->nodes[n]->ports[1].events,
				 SOFT_EVENT_SM | SOFT_EVENT_REREGISTER);
	}
	lab_start(lab, "reassign_lids TRUE", NULL);
	lab_run(lab, SETTLE_MS);
	assert_int_equal(lab_lid(lab, "H1"), lab_lid(lab, "H2") + 1);
	lab_free(lab);
}

static u32 changed_blocks(const struct lab *lab, u8 (*before)[256])
{
	u32 count = 0;

	for (u32 n = 64; n < lab->topology.count; n++) {
		for (u32 at = 0; at < 256; at += LFT_BLOCK)
			count += memcmp(before[n - 64] + at, lab->nodes[n]->linear + at,
					LFT_BLOCK) != 0;
		memcpy(before[n - 64], lab->nodes[n]->linear, 256);
	}
	return count;
}

static void healing_sends_only_the_blocks_that_change(void **state)
{
	struct lab *lab = running_tree(NULL, NULL);
	const struct topology_port cable = lab->topology.nodes[lab_node(lab, "S3")]->ports[6];
	u8 tables[64][256] = { { 0 } }, whole[64][256];
	u64 blocks = lab->sets_of[SMP_LFT];

	(void)state;
	changed_blocks(lab, tables);
	memcpy(whole, tables, sizeof(whole));
	lab_unplug(lab, "S3", 6);
	assert_int_not_equal(lab_unreachable(lab), 0);
	lab_run(lab, 100);
	assert_int_equal(lab_unreachable(lab), 0);
	assert_int_equal(lab->sets_of[SMP_LFT] - blocks, changed_blocks(lab, tables));
	assert_int_equal(lab_logged(lab, "port 6 of \"S3\""), 1);

	lab_plug(lab, "S3", 6, cable.peer->description, cable.peer_port);
	lab_run(lab, SETTLE_MS);
	assert_int_equal(changed_blocks(lab, whole), 0);
	lab_free(lab);
}

static void periodic_sweeps_heal_without_traps(void **state)
{
	struct lab *lab = running_tree("sweep_interval 5", NULL);

	(void)state;
	lab->no_traps = true;
	lab_unplug(lab, "S0", 5);
	lab_power_cycle(lab, "S20");
	lab_power_cycle(lab, "H33");
	lab_run(lab, 6000);
	assert_int_equal(lab_unreachable(lab), 0);
	lab_free(lab);
}

static void our_own_link_may_come_late_and_go(void **state)
{
	struct lab *lab = lab_fat_tree(8, 4);

	(void)state;
	for (u32 round = 0; round < 2; round++) {
		lab_unplug(lab, "H0", 1);
		if (!round)
			lab_start(lab, NULL, NULL);
		lab_run(lab, 30000);
		assert_int_equal(lab->sm->state, SM_DISCOVERING);
		lab_plug(lab, "H0", 1, "S0", 1);
		lab_run(lab, 12000);
		assert_int_equal(lab_unreachable(lab), 0);
	}
	assert_int_equal(lab_logged(lab, "Waiting for a link on port 1 of \"H0\""), 1);
	lab_free(lab);
}

static void partitions_are_enforced_and_keys_keep_their_places(void **state)
{
	/* H1, H2 and H60. */
	struct lab *lab =
		running_tree(NULL, "a=1: 0x200000000000201=full, 0x200000000003d01;\n"
				   "b=2, defmember=full: 0x200000000000201, 0x200000000000301;");
	u16 h1 = lab_lid(lab, "H1"), h60 = lab_lid(lab, "H60");

	(void)state;
	assert_true(lab_send(lab, 1, 1, h60, 0x8001, 256));
	assert_true(lab_send(lab, 60, 1, h1, 0x0001, 256));
	/* A host that lies about its keys is stopped by its switch. */
	assert_false(lab_send(lab, 60, 1, h1, 0x8001, 256));
	assert_false(lab_send(lab, 2, 1, h1, 0x8001, 256));
	assert_false(lab_send(lab, 2, 1, h1, 0x7fff, 256));
	assert_true(lab_send(lab, 2, 1, lab_lid(lab, "H0"), 0x7fff, 256));
	assert_int_equal(pkey_at(lab, "H1", 2), 0x8002);

	sm_reconfigure(lab->sm, lab_config("allow_both_pkeys TRUE",
					   "b=2: ALL=both; c=3, indx0: 0x200000000000301;"));
	lab_run(lab, SETTLE_MS);
	assert_int_equal(pkey_at(lab, "H1", 1) & PKEY_BASE, 0);
	assert_int_equal(pkey_at(lab, "H1", 3), 0x0002);
	assert_int_equal(pkey_at(lab, "H1", 2), 0x8002);
	assert_int_equal(pkey_at(lab, "H2", 0), 0x0003);
	assert_false(lab_send(lab, 1, 1, h60, 0x8001, 256));
	assert_true(lab_send(lab, 1, 1, h60, 0x8002, 256));

	sm_reconfigure(lab->sm, lab_config(NULL, NULL));
	lab_run(lab, SETTLE_MS);
	assert_int_equal(info(lab, "S0", 2, PORT_INFO_ENFORCEMENT), 0);
	assert_true(lab_send(lab, 2, 1, h1, 0xffff, 256));
	assert_int_equal(pkey_at(lab, "H2", 0), 0xffff);
	lab_free(lab);
}

static void qos_tables_fit_each_links_lanes(void **state)
{
	static const u8 host_map[8] = { 0x01, 0x23, 0x0f }, switch_map[8] = { 0x30 };
	static const u8 high[16] = { 0, 200, 1, 9 };
	struct lab *lab =
		running_tree("qos TRUE\nqos_sl2vl 0,1,2,3,4,15\nqos_swe_sl2vl 7\nmax_op_vls 3\n"
			     "qos_vlarb_high 0:200,5:9\nqos_high_limit 7",
			     NULL);

	(void)state;
	assert_memory_equal(soft_sl_to_vl(lab->nodes[5], 0, 1), host_map, 8);
	assert_memory_equal(soft_sl_to_vl(lab->nodes[64], 3, 6), switch_map, 8);
	assert_memory_equal(lab_port(lab, "H5", 1)->arbitration[1], high, 16);
	assert_int_equal(info(lab, "H5", 1, PORT_INFO_VL_HIGH_LIMIT), 7);
	assert_int_equal(lab_unreachable(lab), 0);
	lab_free(lab);
}

static void m_keys_are_set_changed_and_needed(void **state)
{
	struct lab *lab = running_tree("m_key 0x1111\nm_key_protection_level 2", NULL);

	(void)state;
	assert_int_equal(info(lab, "H9", 1, PORT_INFO_M_KEY), 0x1111);
	sm_reconfigure(lab->sm, lab_config("m_key 0x2222\nm_key_protection_level 2", NULL));
	lab_power_cycle(lab, "S7");
	lab_run(lab, SETTLE_MS);
	assert_int_equal(info(lab, "H9", 1, PORT_INFO_M_KEY), 0x2222);
	assert_int_equal(info(lab, "S7", 0, PORT_INFO_M_KEY), 0x2222);
	assert_int_equal(lab_unreachable(lab), 0);

	lab_start(lab, "m_key 0x3333", NULL);
	lab_run(lab, 10000);
	assert_null(lab->sm->fabric);
	assert_int_equal(lab_logged(lab, "check its M_Key"), 1);
	sm_add_m_key(lab->sm, 0x2222);
	lab_run(lab, 60000);
	assert_true(lab->sm->report.complete);
	assert_int_equal(info(lab, "H63", 1, PORT_INFO_M_KEY), 0x3333);
	lab_free(lab);
}

static void a_hidden_m_key_can_be_replaced(void **state)
{
	struct lab *lab = running_tree("m_key 0x1111\nm_key_protection_level 1", NULL);

	(void)state;
	lab_start(lab, NULL, NULL);
	sm_add_m_key(lab->sm, 0x1111);
	lab_run(lab, 120000);
	for (u32 n = 0; n < lab->topology.count; n++)
		assert_int_equal(mad_get(soft_end_port(lab->nodes[n], 1)->info, PORT_INFO_M_KEY),
				 0);
	lab_free(lab);
}

static u32 plan(struct lab *lab, const char *settings, const char *what)
{
	struct dry_run run = { 0 };
	u64 sets = lab->sets;
	u32 count = 0;

	lab_start(lab, settings, NULL);
	lab->sm->dry_run = &run;
	sweep_run(lab->sm);
	for (u32 i = 0; i < run.count; i++)
		count += !what || !strcmp(run.changes[i].what, what);
	dry_run_free(&run);
	assert_int_equal(lab->sets, sets);
	return count;
}

static void a_dry_run_writes_nothing_and_lists_what_differs(void **state)
{
	struct lab *lab = lab_fat_tree(8, 4);

	(void)state;
	assert_int_equal(plan(lab, NULL, "LID"), 14);
	lab_start(lab, "qos TRUE", NULL);
	lab_run(lab, SETTLE_MS);
	assert_int_equal(plan(lab, "qos TRUE", NULL), 0);
	lab->nodes[9]->linear[3] = 0;
	assert_int_equal(plan(lab, NULL, NULL), 1);
	assert_int_equal(plan(lab, "subnet_prefix 0xfec0000000000000", "subnet prefix"), 14);
	lab_free(lab);
}

static void status_and_metrics_show_slow_links_and_traffic(void **state)
{
	struct lab *lab = lab_from_text(
		"Ca 1 \"a\"\n[1] \"s\"[1] # 4xNDR\nSwitch 3 \"s\"\n[2] \"b\"[1] # 4xNDR\n[3] \"c\"[1] # 4xSDR\n"
		"Ca 1 \"b\" # \"b\\\xff\"x\"\nCa 1 \"c\"\n");
	struct counters_sample *sample;
	struct counters_poll *poll;
	struct sm_status status;

	(void)state;
	soft_port_link_up(lab->nodes[1], 2, (struct link_mode){ 2, LANE_HDR });
	soft_port_link_up(lab->nodes[2], 1, (struct link_mode){ 2, LANE_HDR });
	lab_start(lab, NULL, NULL);
	lab_run(lab, SETTLE_MS);
	assert_int_equal(lab_logged(lab, "runs at 2x HDR, though both ends allow 4x NDR"), 1);
	status = status_describe(lab->sm);
	status_print(lab->log_stream, &status);
	status_free(&status);
	assert_int_equal(lab_logged(lab, "could be"), 1);

	lab->nodes[2]->ports[1].counters[PMA_SYMBOL_ERRORS] = 7777;
	lab->nodes[2]->ports[1].counters[PMA_LINK_DOWNED] = 255;
	lab->nodes[1]->ports[3].extended_counters[PMA_EXTENDED_RECEIVE_WORDS] = 1ull << 40;
	poll = counters_start(&lab->sm->gmps, lab->sm->fabric, &(struct counters_options){ 0 });
	sm_wait(lab->sm, &poll->pending, 0);
	sample = counters_finish(poll);
	metrics_write(lab->log_stream, lab->sm, sample);
	counters_sample_free(sample);
	assert_int_equal(lab_logged(lab, "node=\"b\\\\?\\\"x\",peer=\"s\"} 7777\n"), 1);
	assert_int_equal(lab_logged(lab, "node=\"s\",peer=\"c\"} 4398046511104\n"), 1);
	assert_int_equal(lab_logged(lab, "saturated{"), 1);
	assert_int_equal(lab_logged(lab, "} 255\n"), 0);
	assert_int_equal(lab_logged(lab, "counter=\"link_downed\"} 1\n"), 1);
	lab_free(lab);
}

static void a_large_fabric_comes_up(void **state)
{
	bool all = tests_run_all();
	u32 hosts = all ? 40000 : 1000;
	struct lab *lab = lab_fat_tree(hosts, all ? 56 : 36);

	(void)state;
	lab_start(lab, NULL, NULL);
	sweep_run(lab->sm);
	assert_true(lab->sm->report.complete);
	for (u32 n = 0; n < hosts; n++)
		assert_true(lab_send(
			lab, n, 1,
			mad_get(lab->nodes[n * 7919 % hosts]->ports[1].info, PORT_INFO_LID), 0xffff,
			4096));
	lab_free(lab);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_tree_comes_up_and_then_is_left_alone),
		cmocka_unit_test(small_and_odd_fabrics_come_up),
		cmocka_unit_test(links_get_the_mtu_and_lanes_that_both_ends_have),
		cmocka_unit_test(lmc_gives_aligned_lids_with_different_paths),
		cmocka_unit_test(too_few_lids_leave_the_rest_working),
		cmocka_unit_test(an_absent_host_keeps_its_lid_and_a_takeover_changes_none),
		cmocka_unit_test(healing_sends_only_the_blocks_that_change),
		cmocka_unit_test(periodic_sweeps_heal_without_traps),
		cmocka_unit_test(our_own_link_may_come_late_and_go),
		cmocka_unit_test(partitions_are_enforced_and_keys_keep_their_places),
		cmocka_unit_test(qos_tables_fit_each_links_lanes),
		cmocka_unit_test(m_keys_are_set_changed_and_needed),
		cmocka_unit_test(a_hidden_m_key_can_be_replaced),
		cmocka_unit_test(a_dry_run_writes_nothing_and_lists_what_differs),
		cmocka_unit_test(status_and_metrics_show_slow_links_and_traffic),
		cmocka_unit_test(a_large_fabric_comes_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
