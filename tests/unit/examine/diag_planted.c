// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Plants one to five faults of random kinds in a random fabric, takes a survey of it with MADs, and
 * requires one finding for each fault and no other. No two faults touch the same switch or host.
 */
#include "tests/unit/seeds.h"
#include "tests/unit/unit.h"

#include "core/wire/bytes.h"
#include "tests/unit/examine/shapes.h"
#include "tests/unit/random.h"
#include "tests/unit/sm/lab.h"
#include "userspace/lib/survey/take.h"
#include "userspace/lib/util/memory.h"

#define MOST_FAULTS 5

enum moment {
	BEFORE_POWER,
	BEFORE_SM,
	AFTER_SM,
	BETWEEN_SAMPLES,
	AFTER_SURVEY
};

enum site {
	ON_HOST,      /* `node` is a host, and `port` is 1 */
	ON_UPLINK,    /* `node` is a leaf of a tree, or any switch of another shape */
	ON_ANY_CABLE, /* either of those */
	ON_SWITCH
};

struct trial;

struct planted {
	const struct fault_kind *kind;
	struct topology_node *node, *peer;
	u8 port, peer_port;
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order suits the table */
struct fault_kind {
	const char *name;
	enum diag_kind finding;
	enum moment moment;
	enum site site;
	void (*plant)(struct trial *trial, struct planted *fault);
	bool in_trees_only, once;
	bool named_by_peer; /* the node itself cannot be seen */
};

struct trial {
	u64 random;
	struct topology *topology, baseline;
	struct lab *lab;
	struct survey survey;
	struct planted faults[MOST_FAULTS];
	u32 fault_count;
	bool is_tree, sampled, *busy;
};

static bool has_hosts(const struct topology_node *node)
{
	return node->ports[1].peer && node->ports[1].peer->type != SMP_SWITCH;
}

static struct soft_node_port *port_of(const struct trial *trial, const struct topology_node *node,
				      u32 port)
{
	return &trial->lab->nodes[node->index]->ports[port];
}

static u16 lid_of(const struct trial *trial, const struct topology_node *host)
{
	return mad_get(port_of(trial, host, 1)->info, PORT_INFO_LID);
}

/* Returns a host that no fault touches, and marks it as touched. H0 runs the SM. */
static struct topology_node *take_host(struct trial *trial, const struct topology_node *not_on)
{
	for (;;) {
		struct topology_node *host =
			trial->topology->nodes[1 + random_below(&trial->random,
								trial->topology->count - 1)];

		if (host->type != SMP_SWITCH && !trial->busy[host->index] && host->ports[1].peer &&
		    host->ports[1].peer != not_on && !trial->busy[host->ports[1].peer->index]) {
			trial->busy[host->index] = true;
			return host;
		}
	}
}

static void unplug(struct trial *trial, struct planted *fault)
{
	(void)trial;
	topology_disconnect(fault->node, fault->port);
}

/* Moves the upper plug to another switch that the leaf has a cable to. */
static void misplace(struct trial *trial, struct planted *fault)
{
	for (u32 port = 1; port <= fault->node->port_count; port++) {
		struct topology_node *other = fault->node->ports[port].peer;

		if (other && other->type == SMP_SWITCH && other != fault->peer &&
		    !other->ports[other->port_count].peer && !trial->busy[other->index]) {
			topology_disconnect(fault->node, fault->port);
			topology_connect(fault->node, fault->port, other, other->port_count);
			trial->busy[other->index] = true;
			return;
		}
	}
	fault->kind = NULL;
}

static void power_off(struct trial *trial, struct planted *fault)
{
	(void)trial;
	for (u32 port = 1; port <= fault->node->port_count; port++)
		if (fault->node->ports[port].peer)
			topology_disconnect(fault->node, port);
}

static void use_slow_cable(struct trial *trial, struct planted *fault)
{
	(void)trial;
	fault->node->ports[fault->port].mode = fault->peer->ports[fault->peer_port].mode =
		(struct link_mode){ 4, LANE_QDR };
}

static void copy_guid(struct trial *trial, struct planted *fault)
{
	struct topology_node *twin = take_host(trial, fault->peer);

	twin->guid = fault->node->guid;
	trial->busy[twin->ports[1].peer->index] = true;
}

static void mute(struct trial *trial, struct planted *fault)
{
	trial->lab->silent[fault->node->index] = true;
}

static void put_both(struct trial *trial, struct planted *fault, u32 field, u64 value)
{
	mad_put(port_of(trial, fault->node, fault->port)->info, field, value);
	mad_put(port_of(trial, fault->peer, fault->peer_port)->info, field, value);
}

static void lose_lanes(struct trial *trial, struct planted *fault)
{
	put_both(trial, fault, PORT_INFO_WIDTH_ACTIVE, smp_width_bit(1));
}

static void stay_in_init(struct trial *trial, struct planted *fault)
{
	put_both(trial, fault, PORT_INFO_STATE, SMP_PORT_INIT);
}

static void copy_lid(struct trial *trial, struct planted *fault)
{
	mad_put(port_of(trial, fault->node, 1)->info, PORT_INFO_LID,
		lid_of(trial, take_host(trial, NULL)));
}

static void erase_route(struct trial *trial, struct planted *fault)
{
	trial->lab->nodes[fault->node->index]
		->linear[lid_of(trial, take_host(trial, fault->node))] = LFT_NO_PORT;
	fault->port = 0;
}

static void bounce_route(struct trial *trial, struct planted *fault)
{
	struct topology_node *host = take_host(trial, NULL);

	trial->lab->nodes[fault->node->index]->linear[lid_of(trial, host)] = fault->port;
	trial->lab->nodes[fault->peer->index]->linear[lid_of(trial, host)] = fault->peer_port;
}

static void leave_partition(struct trial *trial, struct planted *fault)
{
	u8 *pkeys = port_of(trial, fault->node, 1)->pkeys;

	for (u32 i = 0; i < SOFT_PKEYS; i++)
		if ((load_be16(pkeys + 2 * i) & PKEY_BASE) == 0x10)
			store_be16(pkeys + 2 * i, 0);
}

static u64 *counters_at(struct trial *trial, struct planted *fault)
{
	return random_below(&trial->random, 2) ?
		       port_of(trial, fault->node, fault->port)->counters :
		       port_of(trial, fault->peer, fault->peer_port)->counters;
}

static void saturate(struct trial *trial, struct planted *fault)
{
	counters_at(trial, fault)[PMA_SYMBOL_ERRORS] = UINT16_MAX;
}

static void count_errors(struct trial *trial, struct planted *fault)
{
	counters_at(trial, fault)[PMA_RECEIVE_ERRORS] += 1 + random_below(&trial->random, 50);
}

static void count_discards(struct trial *trial, struct planted *fault)
{
	counters_at(trial, fault)[PMA_TRANSMIT_DISCARDS] += 1 + random_below(&trial->random, 50);
}

static void flap(struct trial *trial, struct planted *fault)
{
	port_of(trial, fault->node, fault->port)->counters[PMA_LINK_DOWNED] += 5;
	port_of(trial, fault->peer, fault->peer_port)->counters[PMA_LINK_DOWNED] += 5;
	port_of(trial, fault->peer, fault->peer_port)->counters[PMA_SYMBOL_ERRORS] += 300;
}

static void congest(struct trial *trial, struct planted *fault)
{
	counters_at(trial, fault)[PMA_TRANSMIT_WAIT] += 5000000;
}

/* The software nodes answer neither SMInfo, the SA's queries nor the vendor's firmware query. */
static void make_master(struct survey *survey, const struct topology_node *host)
{
	struct fabric_node *node = key_map_get(&survey->fabric->nodes_by_guid, host->guid);

	node->ports[1].end->has_sm = true;
	mad_put(node->ports[1].end->sm_info, SM_INFO_STATE, SM_MASTER);
}

static void start_second_master(struct trial *trial, struct planted *fault)
{
	make_master(&trial->survey, fault->node);
}

static void keep_old_firmware(struct trial *trial, struct planted *fault)
{
	strcpy(survey_add_node(&trial->survey, fault->node->guid)->firmware, "12.9.1");
	fault->port = 0;
}

static void lower_mtu(struct trial *trial, struct planted *fault)
{
	struct fabric_node *node =
		key_map_get(&trial->survey.fabric->nodes_by_guid, fault->node->guid);

	mad_put(node->ports[1].info, PORT_INFO_MTU_CAP, 3);
}

static const struct fault_kind fault_kinds[] = {
	{ "missing cable", DIAG_MISSING_CABLE, BEFORE_POWER, ON_UPLINK, unplug,
	  .in_trees_only = true },
	{ "misplaced cable", DIAG_MISPLACED_CABLE, BEFORE_POWER, ON_UPLINK, misplace,
	  .in_trees_only = true },
	{ "switch off", DIAG_LOST_SWITCH, BEFORE_POWER, ON_SWITCH, power_off, .once = true },
	{ "slow cable", DIAG_SLOW_LINK, BEFORE_POWER, ON_ANY_CABLE, use_slow_cable, .once = false },
	{ "duplicate GUID", DIAG_DUPLICATE_GUID, BEFORE_POWER, ON_HOST, copy_guid, .once = false },
	{ "mute host", DIAG_SILENT_NODE, BEFORE_SM, ON_HOST, mute, .named_by_peer = true },
	{ "mute switch", DIAG_SILENT_NODE, BEFORE_SM, ON_SWITCH, mute, .once = true,
	  .named_by_peer = true },
	{ "lost lanes", DIAG_DEGRADED_LINK, AFTER_SM, ON_ANY_CABLE, lose_lanes, .once = false },
	{ "stuck port", DIAG_STUCK_PORT, AFTER_SM, ON_ANY_CABLE, stay_in_init, .once = false },
	{ "duplicate LID", DIAG_DUPLICATE_LID, AFTER_SM, ON_HOST, copy_lid, .once = false },
	{ "erased route", DIAG_UNREACHABLE, AFTER_SM, ON_UPLINK, erase_route, .once = false },
	{ "forwarding loop", DIAG_FORWARDING_LOOP, AFTER_SM, ON_UPLINK, bounce_route,
	  .once = false },
	{ "left partition", DIAG_PARTITION, AFTER_SM, ON_HOST, leave_partition, .once = true },
	{ "saturated counter", DIAG_ERRORS, AFTER_SM, ON_ANY_CABLE, saturate, .once = false },
	{ "rising errors", DIAG_ERRORS, BETWEEN_SAMPLES, ON_ANY_CABLE, count_errors,
	  .once = false },
	{ "discards", DIAG_DISCARDS, BETWEEN_SAMPLES, ON_ANY_CABLE, count_discards, .once = false },
	{ "flaps", DIAG_LINK_FLAPS, BETWEEN_SAMPLES, ON_ANY_CABLE, flap, .once = false },
	{ "congestion", DIAG_CONGESTION, BETWEEN_SAMPLES, ON_ANY_CABLE, congest, .once = true },
	{ "second master", DIAG_TWO_MASTERS, AFTER_SURVEY, ON_HOST, start_second_master,
	  .once = true },
	{ "old firmware", DIAG_MIXED_FIRMWARE, AFTER_SURVEY, ON_HOST, keep_old_firmware,
	  .once = true },
	{ "small MTU", DIAG_IPOIB_GROUP, AFTER_SURVEY, ON_HOST, lower_mtu, .once = true },
};

static bool has_busy_neighbour(const struct trial *trial, const struct topology_node *node)
{
	for (u32 port = 1; port <= node->port_count; port++)
		if (node->ports[port].peer &&
		    (trial->busy[node->ports[port].peer->index] || !node->ports[port].peer->index))
			return true;
	return false;
}

static bool choose_site(struct trial *trial, struct planted *fault)
{
	enum site site = fault->kind->site;
	struct topology_node *node =
		trial->topology
			->nodes[1 + random_below(&trial->random, trial->topology->count - 1)];
	u32 port = 1 + random_below(&trial->random, node->port_count);
	struct topology_node *peer = node->ports[port].peer;
	bool between_switches = node->type == SMP_SWITCH && peer && peer->type == SMP_SWITCH;

	if (!peer || trial->busy[node->index] || trial->busy[peer->index])
		return false;
	if (site == ON_ANY_CABLE)
		site = node->type == SMP_SWITCH ? ON_UPLINK : ON_HOST;
	if (site == ON_HOST   ? node->type == SMP_SWITCH :
	    site == ON_UPLINK ? !between_switches || !has_hosts(node) :
				!between_switches || has_busy_neighbour(trial, node))
		return false;
	*fault = (struct planted){ fault->kind, node, peer, port, node->ports[port].peer_port };
	trial->busy[node->index] = trial->busy[peer->index] = true;
	return true;
}

static bool may_plant(const struct trial *trial, const struct fault_kind *kind)
{
	for (u32 i = 0; i < trial->fault_count; i++)
		if (kind->once &&
		    (trial->faults[i].kind == kind ||
		     (kind->site == ON_SWITCH && trial->faults[i].kind->site == ON_SWITCH)))
			return false;
	return trial->is_tree || !kind->in_trees_only;
}

static void choose_faults(struct trial *trial)
{
	for (u32 wanted = 1 + random_below(&trial->random, MOST_FAULTS), tries = 0;
	     trial->fault_count < wanted && tries < 100; tries++) {
		struct planted *fault = &trial->faults[trial->fault_count];
		bool placed = false;

		fault->kind = &fault_kinds[random_below(&trial->random, ARRAY_SIZE(fault_kinds))];
		for (u32 i = 0; i < 200 && !placed && may_plant(trial, fault->kind); i++)
			placed = choose_site(trial, fault);
		trial->fault_count += placed;
	}
}

static void plant(struct trial *trial, enum moment moment)
{
	for (u32 i = 0; i < trial->fault_count; i++)
		if (trial->faults[i].kind && trial->faults[i].kind->moment == moment)
			trial->faults[i].kind->plant(trial, &trial->faults[i]);
}

static void on_progress(void *context, const char *step, u64 mads)
{
	struct trial *trial = context;

	(void)mads;
	if (!trial->sampled && strstr(step, "second sample")) {
		trial->sampled = true;
		plant(trial, BETWEEN_SAMPLES);
	}
}

static void take_survey(struct trial *trial)
{
	struct survey *survey = &trial->survey;
	struct survey_options options = {
		.scope = { .routes = true, .counters = true, .interval_ms = 2000 },
		.progress = on_progress,
		.context = trial,
	};

	assert_int_equal(survey_take(survey, &trial->lab->transport, &options), 0);
	assert_true(trial->sampled);
	survey->parts |= SURVEY_MANAGERS | SURVEY_GROUPS;
	make_master(survey, trial->topology->nodes[0]);
	*MEMORY_APPEND(survey->groups, survey->group_count) =
		(struct survey_group){ .pkey = 0xffff, .mtu = 4, .mbps = 10000 };
	fabric_for_each_node(node, survey->fabric)
		if (!fabric_is_switch(node))
			strcpy(survey_add_node(survey, node->guid)->firmware, "12.28.2006");
	plant(trial, AFTER_SURVEY);
}

static bool is_named(const struct planted *fault, const struct diag_finding *finding)
{
	const struct fault_kind *kind = fault->kind;

	if (finding->kind != kind->finding)
		return false;
	if (kind->named_by_peer)
		return finding_names(finding, fault->peer, fault->peer_port);
	return finding_names(
		finding, fault->node,
		kind->site == ON_SWITCH || kind->finding == DIAG_DUPLICATE_GUID ? 0 : fault->port);
}

static bool is_exact(const struct trial *trial, const struct diag_result *result)
{
	u32 planted = 0, named = 0;

	for (const struct planted *fault = trial->faults;
	     fault < trial->faults + trial->fault_count; fault++) {
		bool found = false;

		if (!fault->kind)
			continue;
		planted++;
		array_for_each(finding, result->findings, result->finding_count)
			found |= is_named(fault, finding) && finding->evidence && finding->action;
		named += found;
	}
	return named == planted && result->finding_count == planted;
}

static bool run_trial(u64 seed, u32 *planted_kinds)
{
	struct trial trial = { .random = seed };
	enum shape shape = random_below(&trial.random, SHAPES);
	u64 same_shape = trial.random;
	struct topology topology = shape_random(shape, &trial.random);
	struct diag_request request = { .survey = &trial.survey };
	struct diag_result result;
	bool exact;

	trial.baseline = shape_random(shape, &same_shape);
	trial.topology = &topology;
	trial.is_tree = shape <= SHAPE_THREE_LEVELS;
	trial.busy = memory_alloc(topology.count, sizeof(bool));
	choose_faults(&trial);
	plant(&trial, BEFORE_POWER);
	trial.lab = lab_from_topology(&topology);
	plant(&trial, BEFORE_SM);
	lab_start(trial.lab, "max_op_vls 1\n", "Default=0x7fff: ALL=full;\nJobs=0x10: ALL=full;\n");
	lab_run(trial.lab, 30000);
	lab_stop(trial.lab);
	plant(&trial, AFTER_SM);
	take_survey(&trial);

	/* Only an earlier run can name a switch that is off. It has the other faults of cabling. */
	array_for_each(fault, &*trial.faults, trial.fault_count) {
		if (fault->kind && fault->kind->plant == power_off)
			request.baseline = &trial.baseline;
		if (fault->kind && fault->kind->in_trees_only) {
			struct topology_node *node = trial.baseline.nodes[fault->node->index];
			const struct topology_port *now = &fault->node->ports[fault->port];

			topology_disconnect(node, fault->port);
			if (now->peer)
				topology_connect(node, fault->port,
						 trial.baseline.nodes[now->peer->index],
						 now->peer_port);
		}
		*planted_kinds |= fault->kind ? 1u << (fault->kind - fault_kinds) : 0;
	}
	result = diag_examine(&request);
	exact = is_exact(&trial, &result);
	if (!exact) {
		fprintf(stderr, "seed %llu, shape %u:\n", (unsigned long long)seed, shape);
		array_for_each(fault, &*trial.faults, trial.fault_count)
			if (fault->kind)
				fprintf(stderr, "  planted %s at %s port %u, to %s\n",
					fault->kind->name, fault->node->description, fault->port,
					fault->peer->description);
		findings_print(&result);
	}
	diag_result_free(&result);
	survey_free(&trial.survey);
	topology_free(&trial.baseline);
	lab_free(trial.lab);
	free(trial.busy);
	return exact;
}

TEST(each_planted_fault_is_named_and_nothing_else)
{
	u32 wrong = 0, kinds = 0;

	for (u64 seed = 1; seed <= (tests_run_all() ? 3000 : 100); seed++)
		wrong += !run_trial(seed, &kinds);
	assert_int_equal(wrong, 0);
	assert_int_equal(kinds, (1u << ARRAY_SIZE(fault_kinds)) - 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_planted_fault_is_named_and_nothing_else),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
