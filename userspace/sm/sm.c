// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/sm/sm.h"

#include "userspace/lib/fabric/name_map.h"
#include "userspace/lib/util/memory.h"
#include "userspace/sm/election.h"
#include "userspace/sm/health/health.h"
#include "userspace/sm/sa/sa.h"
#include "userspace/sm/sweep/sweep.h"
#include "userspace/sm/traps.h"

#define RECEIVE_BATCH 256
#define GMP_WINDOW 32
#define LONGEST_WAIT_MS 60000

/* Gives both senders the configured limits. Earlier M_Keys stay in the list, after the new one. */
static void apply_limits(struct sm *sm)
{
	const struct config *config = sm->config;
	struct mad_sender_limits old = sm->smps.limits, limits = {
		.window = GMP_WINDOW,
		.target_window = config->max_smps_per_switch,
		.timeout_ms = config->transaction_timeout,
		.retries = config->transaction_retries,
	};

	mad_sender_set_limits(&sm->gmps, &limits);
	limits.window = config->max_wire_smps ? min_u64(config->max_wire_smps, MAD_MAX_WINDOW) :
						MAD_MAX_WINDOW;
	limits.m_keys[limits.m_key_count++] = config->m_key;
	mad_sender_set_limits(&sm->smps, &limits);
	for (u32 i = 0; i < old.m_key_count; i++)
		sm_add_m_key(sm, old.m_keys[i]);
}

void sm_add_m_key(struct sm *sm, u64 m_key)
{
	struct mad_sender_limits *limits = &sm->smps.limits;
	bool wanted = m_key && limits->m_key_count < MAD_MAX_M_KEYS;

	for (u32 i = 0; i < limits->m_key_count; i++)
		wanted &= limits->m_keys[i] != m_key;
	if (wanted)
		limits->m_keys[limits->m_key_count++] = m_key;
}

struct sm *sm_new(struct mad_transport *transport, u64 port_guid, struct config *config)
{
	struct sm *sm = memory_alloc(1, sizeof(*sm));

	sm->transport = transport;
	sm->port_guid = port_guid;
	sm->config = config;
	sm->config_version = 1;
	sm->state = SM_DISCOVERING;
	sm->retries_left = ELECTION_RETRIES;
	mad_sender_init(&sm->smps, transport);
	mad_sender_init(&sm->gmps, transport);
	apply_limits(sm);
	name_map_use(&config->node_names);
	sm->sa = sa_new(sm);
	sm->health = memory_alloc(1, sizeof(*sm->health));
	return sm;
}

void sm_reset_fabric(struct sm *sm)
{
	sa_reset(sm->sa);
	fabric_release(sm->fabric);
	routes_free(sm->routes);
	sm->fabric = NULL;
	sm->routes = NULL;
	sm->reset_pending = false;
}

void sm_free(struct sm *sm)
{
	mad_sender_cancel(&sm->smps);
	mad_sender_cancel(&sm->gmps);
	sm_reset_fabric(sm);
	sa_free(sm->sa);
	health_free(sm->health);
	drains_free(&sm->drains);
	name_map_use(NULL);
	lid_cache_free(&sm->lids);
	key_map_free_values(&sm->flaps);
	key_map_free_values(&sm->link_restarts);
	key_map_clear(&sm->trap_senders);
	config_free(sm->config);
	free(sm);
}

void sm_reconfigure(struct sm *sm, struct config *config)
{
	sm->want_new_routes |=
		memcmp(config->routing.engines, sm->config->routing.engines, MAX_ENGINES) != 0;
	sm->health->poll_ms = 0;
	name_map_use(&config->node_names);
	config_free(sm->config);
	sm->config = config;
	sm->config_version++;
	apply_limits(sm);
	sm->want_full_sweep = true;
	sm->master.poll_ms = 0;
	sm->changed = true;
	sm_sweep_by(sm, 0);
}

void sm_set_problem(struct sm *sm, enum sm_problem kind, const char *sentence)
{
	sm->changed |= strcmp(sm->problems[kind].text, sentence) != 0;
	sm->problems[kind] = string_format("%s", sentence);
}

bool sm_is_working(const struct sm *sm)
{
	for (u32 kind = 0; kind < SM_PROBLEMS; kind++)
		if (*sm->problems[kind].text)
			return false;
	return sm->state == SM_STANDBY || sm->report.complete;
}

bool sm_is_healthy(const struct sm *sm)
{
	return sm_is_working(sm) && (sm->state != SM_MASTER || !sm->health->problem_count);
}

void sm_set_state(struct sm *sm, enum sm_state state)
{
	sm->state = state;
	sm->saw_other_master = false;
	sm->reset_pending = true;
	sm->changed = true;
	sm->report.complete = false;
	sm_sweep_by(sm, 0);
}

static void dispatch(struct sm *sm, struct mad_incoming *incoming, u64 now_ms)
{
	struct mad_header header;
	bool is_smp;

	if (mad_decode_header(&header, incoming->mad, MAD_SIZE))
		return;
	is_smp = header.mgmt_class == MAD_CLASS_SM || header.mgmt_class == MAD_CLASS_SM_DIRECTED;
	if (incoming->undelivered && header.method & MAD_RESPONSE)
		return;
	if (incoming->undelivered || header.method & MAD_RESPONSE)
		mad_sender_receive(is_smp ? &sm->smps : &sm->gmps, incoming, now_ms);
	else if (header.mgmt_class == MAD_CLASS_SA)
		sa_accept(sm->sa, incoming, now_ms);
	else if (header.mgmt_class == MAD_CLASS_SM && header.method == MAD_TRAP)
		traps_receive(sm, incoming, now_ms);
	else if (is_smp && header.attribute == SMP_SM_INFO)
		election_receive(sm, incoming, &header);
}

/* This is sm_poll(), except that it does not sleep if `*pending` is already at most `level`. */
static void poll_mads(struct sm *sm, u64 until_ms, const u32 *pending, u32 level)
{
	u64 now_ms = sm_now(sm);
	struct mad_incoming incoming;
	u32 timeout_ms;
	int result = 0;

	mad_sender_flush(&sm->smps, now_ms);
	mad_sender_flush(&sm->gmps, now_ms);
	until_ms = min_u64(min_u64(until_ms, sm->sa->deadline_ms),
			   min_u64(sm->smps.deadline_ms, sm->gmps.deadline_ms));
	timeout_ms = until_ms > now_ms && !(pending && *pending <= level) ?
			     min_u64(until_ms - now_ms, LONGEST_WAIT_MS) :
			     0;
	for (u32 i = 0; i < RECEIVE_BATCH && !sm->error; i++, timeout_ms = 0) {
		result = sm->transport->receive(sm->transport, &incoming, timeout_ms);
		now_ms = sm_now(sm);
		if (result <= 0)
			break;
		dispatch(sm, &incoming, now_ms);
		mad_sender_flush(&sm->smps, now_ms);
	}
	if (result < 0)
		sm->error = result;
	/* Failing every request ends whichever sm_wait() is running. */
	if (sm->error) {
		mad_sender_cancel(&sm->smps);
		mad_sender_cancel(&sm->gmps);
	}
	mad_sender_expire(&sm->smps, now_ms);
	mad_sender_expire(&sm->gmps, now_ms);
	sa_serve(sm->sa, now_ms);
}

void sm_poll(struct sm *sm, u64 until_ms)
{
	poll_mads(sm, until_ms, NULL, 0);
}

void sm_wait(struct sm *sm, const u32 *pending, u32 level)
{
	while (*pending > level)
		poll_mads(sm, TIME_NEVER, pending, level);
}

void sm_step(struct sm *sm, u64 until_ms)
{
	u64 due_ms = sm->trap_pending ? min_u64(sm->sweep_ms, sm->holdoff_until_ms) : sm->sweep_ms;

	if (sm->reset_pending)
		sm_reset_fabric(sm);
	if (sm->state == SM_STANDBY)
		due_ms = sm->master.poll_ms;
	else if (sm->state == SM_INACTIVE)
		due_ms = TIME_NEVER;

	if (sm_now(sm) >= due_ms)
		(sm->state == SM_STANDBY ? election_poll : sweep_run)(sm);
	else if (sm->fabric && sm->sa->groups_changed)
		sweep_multicast(sm);
	else
		sm_poll(sm, min_u64(until_ms, due_ms));
}
