// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The SM on hardware that has the quirks of quirks.h, small VL15 buffers and latency. */
#include "tests/unit/seeds.h"
#include "tests/unit/unit.h"

#include "core/wire/bytes.h"
#include "tests/unit/random.h"
#include "tests/unit/sm/lab.h"
#include "userspace/lib/util/memory.h"
#include "userspace/sm/sa/sa.h"

#define SETTLE_MS 3000
#define QUICK_SEEDS 12
#define ALL_SEEDS 2000
#define HOSTS 16 /* of the usual tree, in which they are the first nodes */
#define SWITCHES 20

static const u8 broadcast[GID_SIZE] = { 0xff, 0x12,	   0x40, 0x1b, 0xff,
					0xff, [12] = 0xff, 0xff, 0xff, 0xff };

static struct lab *tree_with(u32 quirks)
{
	struct lab *lab = lab_fat_tree(HOSTS, 4);

	for (u32 n = 0; n < lab->topology.count; n++)
		lab_set_quirks(lab, n, quirks);
	return lab;
}

static struct lab *bring_up(struct lab *lab, const char *settings, const char *partitions)
{
	lab_start(lab, settings, partitions);
	lab_run(lab, SETTLE_MS);
	assert_true(lab->sm->report.complete);
	assert_int_equal(lab_unreachable(lab), 0);
	return lab;
}

static u64 port_field(const struct lab *lab, const char *name, u32 port, u32 field)
{
	return mad_get(lab_port(lab, name, port)->info, field);
}

/* Sends a request from a host. Returns the record in the response, or NULL if it was refused. */
static const u8 *ask_sa(struct lab *lab, const char *from, u8 method, u16 attribute, u64 components,
			const u8 *record)
{
	struct mad_header header = { MAD_CLASS_SA, SA_CLASS_VERSION, method,
				     .attribute = attribute };
	u8 mad[MAD_SIZE] = { 0 };

	mad_encode_header(&header, mad);
	mad_put(mad, SA_COMPONENTS, components);
	memcpy(mad + SA_DATA, record, sa_layout_of(attribute)->size);
	lab_clear_sent_mads(lab);
	lab_inject(lab, lab_lid(lab, from), mad);
	lab_run(lab, 1000);
	assert_int_equal(lab->sent_mad_count, 1);
	return mad_get(lab->sent_mads->mad, SMP_STATUS) ? NULL : lab->sent_mads->mad + SA_DATA;
}

static u32 path_field(u32 component)
{
	return sa_component_field(sa_layout_of(SA_PATH_RECORD), component);
}

/* Returns one component of the path between two hosts. */
static u32 path_has(struct lab *lab, const char *from, const char *to, u32 component)
{
	u8 record[SA_PATH_SIZE] = { 0 };
	const u8 *path;

	mad_put(record, path_field(SA_PATH_SLID), lab_lid(lab, from));
	mad_put(record, path_field(SA_PATH_DLID), lab_lid(lab, to));
	path = ask_sa(lab, from, MAD_GET, SA_PATH_RECORD,
		      SA_BIT(SA_PATH_SLID) | SA_BIT(SA_PATH_DLID), record);
	assert_non_null(path);
	return mad_get(path, path_field(component));
}

static u32 path_mbps(struct lab *lab, const char *from, const char *to)
{
	return sa_rate_mbps(path_has(lab, from, to, SA_PATH_RATE));
}

static const u8 *join_broadcast(struct lab *lab, const char *host)
{
	u8 record[SA_MEMBER_SIZE] = { 0 };

	memcpy(record, broadcast, GID_SIZE);
	lab_gid(lab, host, record + GID_SIZE);
	store_be64(record + GID_SIZE, DEFAULT_SUBNET_PREFIX);
	mad_put(record, sa_component_field(sa_layout_of(SA_MEMBER_RECORD), SA_MEMBER_JOIN_STATE),
		SA_JOIN_FULL);
	return ask_sa(lab, host, MAD_SET, SA_MEMBER_RECORD,
		      SA_BIT(SA_MEMBER_MGID) | SA_BIT(SA_MEMBER_PORT_GID) |
			      SA_BIT(SA_MEMBER_JOIN_STATE),
		      record);
}

/* Whether a packet to `mlid` reaches exactly the hosts in the mask, each once. */
static bool multicast_reaches(struct lab *lab, u32 from, u16 mlid, u32 hosts)
{
	u32 *copies = memory_alloc(lab->topology.count, sizeof(*copies));
	bool exact = lab_multicast(lab, from, mlid, copies);

	for (u32 host = 0; host < HOSTS; host++)
		exact &= copies[host] == (hosts >> host & 1);
	free(copies);
	return exact;
}

/* A heavy sweep of a fabric that is as it should be has nothing to write. */
static bool is_steady(struct lab *lab)
{
	u64 sets = lab->sets;

	lab->sm->want_full_sweep = true;
	lab_run(lab, 30000);
	return lab->sets == sets && lab->sm->report.complete;
}

static void hidden_speeds_are_asked_for(void **state)
{
	struct lab *lab = bring_up(tree_with(QUIRK_HIDES_EXTENDED_SPEEDS), NULL,
				   "Default=0x7fff, ipoib, rate=100G : ALL=full;");

	(void)state;
	assert_true(is_steady(lab));
	assert_int_equal(path_mbps(lab, "H1", "H15"), 100000);
	assert_true(join_broadcast(lab, "H1"));
	lab_free(lab);
}

static void a_device_without_extended_speeds_is_asked_without_them(void **state)
{
	struct lab *lab = bring_up(tree_with(QUIRK_NO_EXTENDED_SPEEDS), NULL, NULL);

	(void)state;
	assert_int_equal(path_mbps(lab, "H1", "H15"), 40000);
	lab_free(lab);
}

static void an_old_port_gets_a_rate_that_it_knows(void **state)
{
	static const struct {
		u32 speed, quirks, mbps;
	} cases[] = {
		{ LANE_EDR, 0, 50000 },
		{ LANE_EDR, QUIRK_NO_2X_OR_HDR, 40000 },
		{ LANE_FDR, 0, 28000 },
		{ LANE_FDR, QUIRK_NO_2X_OR_HDR, 25000 },
		{ LANE_FDR, QUIRK_NO_EXTENDED_SPEEDS, 20000 },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct lab *lab = lab_fat_tree(4, 8);

		soft_port_set_mode(lab->nodes[2], 1, (struct link_mode){ 2, cases[i].speed });
		lab_bounce(lab, "H2", 1);
		lab_set_quirks(lab, 1, cases[i].quirks);
		bring_up(lab, NULL, NULL);
		assert_int_equal(path_mbps(lab, "H1", "H2"), cases[i].mbps);
		assert_int_equal(path_mbps(lab, "H2", "H1"), cases[i].mbps);
		lab_free(lab);
	}
}

static void a_join_with_the_default_prefix_is_answered_with_it(void **state)
{
	struct lab *lab = bring_up(tree_with(0), "subnet_prefix 0xfec0000000000001", NULL);
	const u8 *record = join_broadcast(lab, "H1");

	(void)state;
	assert_non_null(record);
	assert_int_equal(load_be64(record + GID_SIZE), DEFAULT_SUBNET_PREFIX);
	lab_free(lab);
}

static void point_at_another_sm(struct lab *lab, u32 n)
{
	struct soft_node_port *port = soft_end_port(lab->nodes[n], 1);

	mad_put(port->info, PORT_INFO_SM_LID, 99);
	port->events = 0;
}

static void a_port_with_a_wrong_sm_lid_is_told_to_reregister(void **state)
{
	struct lab *lab = bring_up(tree_with(QUIRK_NO_SM_CHANGE_EVENT), NULL, NULL);

	(void)state;
	point_at_another_sm(lab, 5);
	lab_port(lab, "H6", 1)->events = 0;
	lab_run(lab, 700000);
	assert_int_equal(port_field(lab, "H5", 1, PORT_INFO_SM_LID), lab_lid(lab, "H0"));
	assert_int_equal(lab_port(lab, "H5", 1)->events, SOFT_EVENT_REREGISTER);
	assert_int_equal(lab_port(lab, "H6", 1)->events, 0);
	lab_free(lab);
}

static void an_sm_that_came_and_went_is_undone_after_one_light_sweep(void **state)
{
	struct lab *lab = bring_up(tree_with(QUIRK_NO_SM_CHANGE_EVENT), NULL, NULL);

	(void)state;
	for (u32 n = 0; n < lab->topology.count; n++) {
		point_at_another_sm(lab, n);
		if (n >= HOSTS) {
			memset(lab->nodes[n]->linear, 1, LFT_BLOCK);
			memset(lab->nodes[n]->multicast, 0xff, SMP_DATA_SIZE);
		}
	}
	lab_run(lab, 11000);
	for (u32 host = 0; host < HOSTS; host++)
		assert_int_equal(lab->nodes[host]->ports[1].events, SOFT_EVENT_REREGISTER);
	assert_int_equal(lab_unreachable(lab), 0);
	assert_true(multicast_reaches(lab, 1, LID_FIRST_MULTICAST, 0));
	assert_true(is_steady(lab));
	lab_free(lab);
}

static void a_switch_that_refuses_multicast_top_gets_the_rest(void **state)
{
	struct lab *lab = bring_up(tree_with(QUIRK_REFUSES_MULTICAST_TOP), NULL, NULL);

	(void)state;
	assert_true(join_broadcast(lab, "H1") && join_broadcast(lab, "H9"));
	assert_true(multicast_reaches(lab, 1, LID_FIRST_MULTICAST, 1 << 9));
	assert_true(is_steady(lab));
	assert_int_equal(lab_logged(lab, "Cannot write"), 0);
	lab_free(lab);
}

static void a_link_is_restarted_for_its_vls_and_mtu(void **state)
{
	struct lab *lab = tree_with(QUIRK_LATCHES_VLS_AND_MTU);

	(void)state;
	lab_start(lab, "qos TRUE", "Default: ALL=full; a=1: ALL=full;");
	while (!lab->sm->report.complete && lab->now_ms < 1030000)
		lab_run(lab, 10);
	/* The subnet is not called up while links train, and nothing is sent over those. */
	for (u32 host = 1; host < HOSTS; host++) {
		assert_true(lab_send(lab, host, 1, lab_lid(lab, "H0"), 0x8001, 4096));
		assert_int_equal(lab->nodes[host]->ports[1].counters[PMA_LINK_DOWNED], 2);
	}
	assert_int_equal(lab->sm->smps.timeouts, 0);

	lab_power_cycle(lab, "H7");
	lab_run(lab, 20000);
	assert_int_equal(lab_logged(lab, "is gone") + lab_logged(lab, "flapping"), 0);
	assert_true(lab_send(lab, 7, 1, lab_lid(lab, "H0"), 0x8001, 4096));
	assert_true(is_steady(lab));
	lab_free(lab);
}

static void show_one_vl_on_host_1(struct lab *lab, u8 *mad)
{
	if (load_be16(mad + 16) == SMP_PORT_INFO && mad_get(mad + SMP_DATA, PORT_INFO_LID) &&
	    mad_get(mad + SMP_DATA, PORT_INFO_LID) == lab_lid(lab, "H1"))
		mad_put(mad + SMP_DATA, PORT_INFO_OPERATIONAL_VLS, 1);
}

static void a_port_that_does_not_keep_its_vls_is_restarted_only_once(void **state)
{
	struct lab *lab = tree_with(QUIRK_LATCHES_VLS_AND_MTU);

	(void)state;
	lab->on_reply = show_one_vl_on_host_1;
	lab_start(lab, NULL, NULL);
	lab_run(lab, 120000);
	assert_int_equal(soft_port_state(lab_port(lab, "H1", 1)), SMP_PORT_ACTIVE);
	assert_int_equal(lab_port(lab, "H1", 1)->counters[PMA_LINK_DOWNED], 2);
	assert_false(lab->sm->report.complete);
	lab_free(lab);
}

static void an_active_link_keeps_the_mtu_that_it_was_found_with(void **state)
{
	struct lab *lab = bring_up(tree_with(0), NULL, NULL);

	(void)state;
	lab_stop(lab);
	mad_put(lab_port(lab, "H1", 1)->info, PORT_INFO_NEIGHBOR_MTU, 4);
	mad_put(lab_port(lab, "S0", 2)->info, PORT_INFO_NEIGHBOR_MTU, 4);
	bring_up(lab, NULL, NULL);
	assert_true(is_steady(lab));
	assert_int_equal(port_field(lab, "H1", 1, PORT_INFO_NEIGHBOR_MTU), 4);
	assert_int_equal(path_has(lab, "H1", "H9", SA_PATH_MTU), 4);
	assert_true(lab_logged(lab, "keeps a smaller MTU until its link next comes up (2 ports"));
	lab_bounce(lab, "H1", 1);
	lab_run(lab, SETTLE_MS);
	assert_int_equal(path_has(lab, "H1", "H9", SA_PATH_MTU), SMP_MTU_4096);
	assert_true(lab_send(lab, 1, 1, lab_lid(lab, "H9"), 0xffff, 4096));
	lab_free(lab);
}

static void show_small_mtu_on_port_0(struct lab *lab, u8 *mad)
{
	(void)lab;
	if (load_be16(mad + 16) == SMP_PORT_INFO && !(u8)load_be32(mad + 20))
		mad_put(mad + SMP_DATA, PORT_INFO_NEIGHBOR_MTU, 1);
}

static void an_enhanced_port_0_gets_its_mtu(void **state)
{
	struct lab *lab = bring_up(tree_with(QUIRK_SMALL_PORT_0_MTU), NULL, NULL);

	(void)state;
	assert_int_equal(port_field(lab, "S3", 0, PORT_INFO_NEIGHBOR_MTU), SMP_MTU_4096);

	/* No host's traffic depends on it, so one that does not keep it, as on ibsim, is a warning.
	 */
	lab->on_reply = show_small_mtu_on_port_0;
	bring_up(lab, NULL, NULL);
	assert_true(lab_logged(lab, "does not keep the MTU for the switch's own traffic"));
	lab_free(lab);
}

static void a_trap_from_lid_0_is_from_our_own_port(void **state)
{
	struct lab *lab = bring_up(tree_with(QUIRK_TRAPS_FROM_LID_0), "m_key 0x1234", NULL);

	(void)state;
	soft_port_change_capabilities(lab->nodes[0], 1, SMP_IS_SM, 0);
	lab->traps_due_ms = 0;
	lab_run(lab, 100);
	/* Only a TrapRepress with the right LID and M_Key ends the trap. */
	assert_int_equal(lab_port(lab, "H0", 1)->pending_traps, 0);
	lab_free(lab);
}

static void the_multicast_tables_of_another_sm_are_cleared(void **state)
{
	struct lab *lab = bring_up(tree_with(QUIRK_USED_BEFORE), NULL, NULL);

	(void)state;
	assert_true(multicast_reaches(lab, 1, LID_FIRST_MULTICAST + MFT_BLOCK, 0));
	assert_true(join_broadcast(lab, "H1") && join_broadcast(lab, "H2"));
	assert_true(multicast_reaches(lab, 1, LID_FIRST_MULTICAST, 1 << 2));
	/* A member of the old tree that has not joined ours reaches nobody. */
	assert_true(multicast_reaches(lab, 9, LID_FIRST_MULTICAST, 0));
	lab_free(lab);

	/* Switches that have only just started have nothing to clear. */
	lab = bring_up(tree_with(0), NULL, NULL);
	assert_int_equal(lab->sets_of[SMP_MFT], 0);
	lab_free(lab);
}

static const char *host_name(const struct lab *lab, u32 host)
{
	return lab->topology.nodes[host]->description;
}

/* Brings the fabric up, uses it and heals it. Returns what went wrong first, or NULL. */
static const char *first_fault(struct lab *lab, bool qos, u32 restarted)
{
	u32 members = 1 << 2 | 1 << 7 | 1 << 12;

	lab_start(lab, qos ? "qos TRUE" : NULL, "Default=0x7fff, ipoib: ALL=full; a=1: ALL=full;");
	for (u32 round = 0; round < 2; round++) {
		lab_run(lab, 60000);
		if (!lab->sm->report.complete || lab_unreachable(lab))
			return "the subnet is not up";
		if (lab_logged(lab, "Cannot write") || lab_logged(lab, "not kept") ||
		    lab_logged(lab, "does not answer") || lab_logged(lab, "does not keep"))
			return "a healthy node was reported";
		for (u32 host = 0; host < HOSTS; host++) {
			if (!lab_send(lab, host, 1, lab_lid(lab, host_name(lab, HOSTS - 1 - host)),
				      0x8001, 4096))
				return "a large packet of a partition is lost";
			if (members >> host & 1 && !join_broadcast(lab, host_name(lab, host)))
				return "a join is refused";
		}
		if (!multicast_reaches(lab, 2, LID_FIRST_MULTICAST, members & ~(1u << 2)))
			return "a broadcast reaches the wrong hosts";
		if (!is_steady(lab))
			return "a sweep writes what is already there";
		lab_set_quirks(lab, restarted, lab->hardware[restarted].quirks);
	}
	return NULL;
}

static void each_quirk_alone_does_no_harm(void **state)
{
	(void)state;
	for (u32 bit = 0; bit < QUIRKS; bit++) {
		struct lab *lab = tree_with(1u << bit);
		const char *fault = first_fault(lab, true, HOSTS + 3);

		if (fault)
			fail_msg("quirk %u: %s", bit, fault);
		lab_free(lab);
	}
}

static void fabrics_come_up_under_random_mixes_of_quirks(void **state)
{
	struct seeds seeds = seeds_choose(QUICK_SEEDS, ALL_SEEDS);

	(void)state;
	for (u32 seed = seeds.first; seed <= seeds.last; seed++) {
		struct lab *lab = lab_fat_tree(HOSTS, 4);
		u64 random = seed;
		u32 present = random_below(&random, 1u << QUIRKS);
		const char *fault;

		for (u32 n = 0; n < lab->topology.count; n++)
			lab_set_quirks(lab, n, present & random_below(&random, 1u << QUIRKS));
		lab->latency_us = 10 + random_below(&random, 1000);
		lab->vl15_buffers = 4 + random_below(&random, 12);
		lab->forward_us = 1 + random_below(&random, 20);
		lab->answer_us = 20 + random_below(&random, 200);
		fault = first_fault(lab, random_below(&random, 2),
				    random_below(&random, HOSTS + SWITCHES));
		if (fault)
			fail_msg("seed %u: %s", seed, fault);
		lab_free(lab);
	}
}

static void under_one_percent_of_smps_are_lost_to_small_buffers(void **state)
{
	static const struct {
		u32 buffers, latency_us, forward_us, answer_us;
	} cases[] = {
		{ 4, 20, 10, 100 },  { 4, 200, 5, 50 },	   { 8, 20, 10, 100 },
		{ 8, 1000, 2, 200 }, { 16, 100, 20, 500 }, { 2, 20, 5, 50 },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct lab *lab = lab_fat_tree(128, 8);

		lab->vl15_buffers = cases[i].buffers;
		lab->latency_us = cases[i].latency_us;
		lab->forward_us = cases[i].forward_us;
		lab->answer_us = cases[i].answer_us;
		lab_start(lab, NULL, NULL);
		lab_run(lab, 30000);
		assert_true(lab->sm->report.complete);
		print_message("%u buffers: %llu of %llu SMPs were lost\n", cases[i].buffers,
			      (unsigned long long)lab->overflows, (unsigned long long)lab->smps);
		assert_in_range(lab->overflows, 1, lab->smps / 100 - 1);
		lab_free(lab);
	}
}

static void note_in_flight(struct lab *lab, const u8 *mad)
{
	u32 *most = lab->context;

	(void)mad;
	if (lab->sm->smps.in_flight > most[lab->smps > 150])
		most[lab->smps > 150] = lab->sm->smps.in_flight;
}

static void the_window_starts_low_and_grows(void **state)
{
	struct lab *lab = lab_fat_tree(128, 8);
	u32 most[2] = { 0 }; /* among the first 150 SMPs, and after them */

	(void)state;
	lab->on_smp = note_in_flight;
	lab->context = most;
	bring_up(lab, NULL, NULL);
	assert_in_range(most[0], 1, 20);
	assert_in_range(most[1], 32, 128);
	lab_free(lab);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(hidden_speeds_are_asked_for),
		cmocka_unit_test(a_device_without_extended_speeds_is_asked_without_them),
		cmocka_unit_test(an_old_port_gets_a_rate_that_it_knows),
		cmocka_unit_test(a_join_with_the_default_prefix_is_answered_with_it),
		cmocka_unit_test(a_port_with_a_wrong_sm_lid_is_told_to_reregister),
		cmocka_unit_test(an_sm_that_came_and_went_is_undone_after_one_light_sweep),
		cmocka_unit_test(a_switch_that_refuses_multicast_top_gets_the_rest),
		cmocka_unit_test(a_link_is_restarted_for_its_vls_and_mtu),
		cmocka_unit_test(a_port_that_does_not_keep_its_vls_is_restarted_only_once),
		cmocka_unit_test(an_active_link_keeps_the_mtu_that_it_was_found_with),
		cmocka_unit_test(an_enhanced_port_0_gets_its_mtu),
		cmocka_unit_test(a_trap_from_lid_0_is_from_our_own_port),
		cmocka_unit_test(the_multicast_tables_of_another_sm_are_cleared),
		cmocka_unit_test(each_quirk_alone_does_no_harm),
		cmocka_unit_test(fabrics_come_up_under_random_mixes_of_quirks),
		cmocka_unit_test(under_one_percent_of_smps_are_lost_to_small_buffers),
		cmocka_unit_test(the_window_starts_low_and_grows),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
