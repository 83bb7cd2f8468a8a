// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/sm/election.h"

#include <inttypes.h>

#include "userspace/sm/log.h"

#define RECHECK_MS 1000

/* One SMInfo request to a remote SM, and its response. */
struct sminfo_call {
	struct sm *sm;
	enum sm_state claimed;
	u8 info[SM_INFO_SIZE];
	bool responded;
};

void election_own_info(const struct sm *sm, u8 info[SM_INFO_SIZE])
{
	mad_put(info, SM_INFO_GUID, sm->port_guid);
	mad_put(info, SM_INFO_KEY, sm->config->sm_key);
	mad_put(info, SM_INFO_ACTIVITY, sm->smps.sent + sm->activity);
	mad_put(info, SM_INFO_PRIORITY, sm->config->sm_priority);
	mad_put(info, SM_INFO_STATE, sm->guard == GUARD_PASSED ? sm->state : SM_INACTIVE);
}

static bool outranks(const u8 *info, const u8 *other)
{
	u64 priority = mad_get(info, SM_INFO_PRIORITY), against = mad_get(other, SM_INFO_PRIORITY);

	return priority > against ||
	       (priority == against && mad_get(info, SM_INFO_GUID) < mad_get(other, SM_INFO_GUID));
}

static bool outranks_us(const struct sm *sm, const u8 *info)
{
	u8 own[SM_INFO_SIZE] = { 0 };

	election_own_info(sm, own);
	return outranks(info, own);
}

static bool has_our_key(const struct sm *sm, const u8 *info)
{
	return !sm->config->sm_key || mad_get(info, SM_INFO_KEY) == sm->config->sm_key;
}

static void fill_sminfo(const struct mad_request *request, u8 *data)
{
	const struct sminfo_call *call = request->context;

	election_own_info(call->sm, data);
	mad_put(data, SM_INFO_STATE, call->claimed);
}

static void sminfo_call_done(const struct mad_request *request, const struct mad_reply *reply)
{
	struct sminfo_call *call = request->context;

	call->responded = reply->data;
	if (reply->data)
		memcpy(call->info, reply->data, SM_INFO_SIZE);
}

/*
 * Sends a Set of SMInfo with `control` and the state `claimed`, or a Get if that is 0, and waits.
 */
static struct sminfo_call call_remote_sm(struct sm *sm, struct mad_target *target, u32 control,
					 enum sm_state claimed)
{
	struct sminfo_call call = { .sm = sm, .claimed = claimed };
	u32 pending = 0;

	mad_submit(&sm->smps, &(struct mad_request){
				      .target = target,
				      .fill = control ? fill_sminfo : NULL,
				      .done = sminfo_call_done,
				      .context = &call,
				      .pending = &pending,
				      .modifier = control,
				      .attribute = SMP_SM_INFO,
				      .method = control ? MAD_SET : MAD_GET,
			      });
	sm_wait(sm, &pending, 0);
	return call;
}

static void store_sminfo(const struct mad_request *request, const struct mad_reply *reply)
{
	struct fabric_end_port *end = request->subject;

	end->has_sm = reply->data;
	if (reply->data)
		memcpy(end->sm_info, reply->data, SM_INFO_SIZE);
	else
		end->stale = true;
}

static void query_remote_sms(struct sm *sm, struct fabric *fabric)
{
	u32 pending = 0;

	/* In a dry run, an SM on our own port is another program. */
	fabric_for_each_end(end, fabric)
		if ((end != fabric->self || sm->dry_run) && fabric_port_has(end->port, SMP_IS_SM))
			mad_submit(&sm->smps, &(struct mad_request){
						      .target = &end->target,
						      .done = store_sminfo,
						      .subject = end,
						      .pending = &pending,
						      .attribute = SMP_SM_INFO,
						      .method = MAD_GET,
					      });
	sm_wait(sm, &pending, 0);
}

const struct fabric_end_port *election_find_master(struct sm *sm, struct fabric *fabric)
{
	query_remote_sms(sm, fabric);
	fabric_for_each_end(end, fabric)
		if (end->has_sm && mad_get(end->sm_info, SM_INFO_STATE) == SM_MASTER)
			return end;
	return NULL;
}

/* Returns the port of the highest-ranking remote SM that is in `state`, or NULL. */
static struct fabric_end_port *highest_remote_sm(const struct sm *sm, const struct fabric *fabric,
						 enum sm_state state)
{
	struct fabric_end_port *best = NULL;

	fabric_for_each_end(end, fabric) {
		if (!end->has_sm || mad_get(end->sm_info, SM_INFO_STATE) != state)
			continue;
		if (!has_our_key(sm, end->sm_info)) {
			log_rarely(
				sm_now(sm),
				"The subnet manager on %s has another sm_key, so it gets no handover from us.",
				fabric_port_name(end->port).text);
			/*
			 * Even so, an SM that is starting does not compete with a running master.
			 */
			if (state != SM_MASTER || sm->state == SM_MASTER)
				continue;
		}
		if (!best || outranks(end->sm_info, best->sm_info))
			best = end;
	}
	return best;
}

static void stand_by(struct sm *sm, const struct fabric_end_port *master)
{
	sm->master = (struct remote_sm){
		.target = { .mgmt_class = MAD_CLASS_SM_DIRECTED,
			    .hops = master->target.hops,
			    .m_key = master->target.m_key,
			    .lid = mad_get(master->port->info, PORT_INFO_LID) },
		.name = fabric_port_name(master->port),
		.guid = master->guid,
	};
	memcpy(sm->master.target.path, master->target.path, sizeof(master->target.path));
	sm_set_state(sm, SM_STANDBY);
	log_line("Standing by for the subnet manager on %s, which has priority %" PRIu64 ".",
		 sm->master.name.text, mad_get(master->sm_info, SM_INFO_PRIORITY));
}

/*
 * Returns true if we should become the master. We stand by for any master. We also stand by for a
 * higher-ranking SM that is not yet the master, but only `retries_left` times, because it may never
 * take over.
 */
static bool elect_while_discovering(struct sm *sm, const struct fabric *fabric)
{
	const struct fabric_end_port *winner = highest_remote_sm(sm, fabric, SM_MASTER);

	for (enum sm_state state = SM_STANDBY;
	     !winner && sm->retries_left && state >= SM_DISCOVERING; state--) {
		winner = highest_remote_sm(sm, fabric, state);
		if (winner && outranks_us(sm, winner->sm_info))
			sm->retries_left--;
		else
			winner = NULL;
	}
	if (winner)
		stand_by(sm, winner);
	return !winner;
}

/*
 * Returns true if we stay the master and may program the fabric. We hand over to a higher-ranking
 * master or standby. If there is a second master that does not take over, we wait `retries_left`
 * times for it to hand over to us.
 */
static bool elect_while_master(struct sm *sm, const struct fabric *fabric)
{
	struct fabric_end_port *master = highest_remote_sm(sm, fabric, SM_MASTER),
			       *standby = highest_remote_sm(sm, fabric, SM_STANDBY);
	struct fabric_end_port *successor =
		master && outranks_us(sm, master->sm_info) ? master : standby;
	const struct fabric_end_port *starting = highest_remote_sm(sm, fabric, SM_DISCOVERING);

	if (successor && outranks_us(sm, successor->sm_info) &&
	    call_remote_sm(sm, &successor->target, SM_HANDOVER, SM_MASTER).responded) {
		log_line("Handed the fabric over to %s.", fabric_port_name(successor->port).text);
		stand_by(sm, successor);
		return false;
	}
	if (master && sm->retries_left) {
		sm->retries_left--;
		log_line("The subnet manager on %s is a master too; waiting for a handover.",
			 fabric_port_name(master->port).text);
		sm->saw_other_master = true;
		sm_sweep_by(sm, sm_now(sm) + sm->config->sminfo_polling_timeout);
		return false;
	}
	if (sm->saw_other_master) {
		/* The other master has written to the fabric too, so start again from nothing. */
		sm_set_state(sm, SM_MASTER);
		return false;
	}
	if (starting && outranks_us(sm, starting->sm_info))
		sm_sweep_by(sm, sm_now(sm) + RECHECK_MS);
	if (!master)
		sm->retries_left = ELECTION_RETRIES;
	return true;
}

bool election_run(struct sm *sm, struct fabric *fabric)
{
	struct fabric_end_port *old_master = key_map_get(&fabric->ends_by_guid, sm->handed_over_by);

	/* OpenSM accepts an ACKNOWLEDGE only from an SM that gives its state as STANDBY. */
	if (sm->handed_over_by && old_master)
		call_remote_sm(sm, &old_master->target, SM_ACKNOWLEDGE, SM_STANDBY);
	sm->handed_over_by = 0;
	query_remote_sms(sm, fabric);
	if (sm->reset_pending)
		return false; /* a remote SM changed our state while we waited */
	if (sm->state == SM_MASTER)
		return sm->config->ignore_other_sm || elect_while_master(sm, fabric);
	if (!sm->config->ignore_other_sm && !elect_while_discovering(sm, fabric))
		return false;
	sm->state = SM_MASTER;
	sm->retries_left = ELECTION_RETRIES;
	log_line("This is now the master, on %s with priority %" PRIu64 ".",
		 fabric_port_name(fabric->self->port).text, sm->config->sm_priority);
	return true;
}

/* Sends trap 144 to a lower-ranking master, so that it reads our SMInfo again and hands over. */
static void claim_mastership(struct sm *sm)
{
	struct mad_header header = {
		.mgmt_class = MAD_CLASS_SM,
		.class_version = SMP_CLASS_VERSION,
		.method = MAD_TRAP,
		.attribute = MAD_NOTICE,
		.tid = ++sm->activity,
	};
	u8 mad[MAD_SIZE] = { 0 }, *notice = mad + SMP_DATA;

	mad_encode_header(&header, mad);
	smp_start_notice(notice, NOTICE_INFORMATION, SMP_ADAPTER, NOTICE_LOCAL_CHANGE, sm->own_lid);
	mad_put(notice, NOTICE_LID, sm->own_lid);
	mad_put(notice, NOTICE_OTHER_CHANGES, 1);
	mad_put(notice, NOTICE_PRIORITY_CHANGED, 1);
	mad_put(notice, NOTICE_CAPABILITIES, sm->own_capabilities);
	if (sm->own_lid && sm->master.target.lid)
		sm->transport->send(sm->transport,
				    &(struct mad_address){ .lid = sm->master.target.lid }, mad,
				    MAD_SIZE, 0);
}

void election_poll(struct sm *sm)
{
	struct sminfo_call poll = { 0 };

	if (sm->master.target.hops)
		poll = call_remote_sm(sm, &sm->master.target, 0, SM_STANDBY);
	if (sm->state != SM_STANDBY)
		return;
	sm->master.poll_ms = sm_now(sm) + sm->config->sminfo_polling_timeout;
	if (poll.responded && mad_get(poll.info, SM_INFO_STATE) == SM_MASTER) {
		sm->master.misses = 0;
		sm->retries_left = ELECTION_RETRIES;
		if (!outranks_us(sm, poll.info))
			claim_mastership(sm);
	} else if (++sm->master.misses >= sm->config->polling_retry_number) {
		log_line(
			"The subnet manager on %s no longer answers as the master; looking for another.",
			sm->master.name.text);
		sm_set_state(sm, SM_DISCOVERING);
	}
}

static const struct {
	enum sm_control control;
	enum sm_state from, to;
} transitions[] = {
	{ SM_HANDOVER, SM_STANDBY, SM_MASTER },	    { SM_HANDOVER, SM_MASTER, SM_MASTER },
	{ SM_HANDOVER, SM_DISCOVERING, SM_MASTER }, { SM_DISABLE, SM_STANDBY, SM_INACTIVE },
	{ SM_GO_STANDBY, SM_INACTIVE, SM_STANDBY }, { SM_GO_DISCOVER, SM_STANDBY, SM_DISCOVERING },
};

/* Obeys a Set of SMInfo from the master, and returns the MAD status. */
static u16 apply_control(struct sm *sm, u32 control, const u8 *info)
{
	if (!has_our_key(sm, info) || sm->guard != GUARD_PASSED)
		return MAD_BAD_VALUE;
	if (control == SM_ACKNOWLEDGE)
		return MAD_OK;
	for (size_t i = 0; i < ARRAY_SIZE(transitions); i++) {
		if (transitions[i].control != control || transitions[i].from != sm->state ||
		    mad_get(info, SM_INFO_STATE) != SM_MASTER)
			continue;
		if (control == SM_HANDOVER) {
			sm->handed_over_by = mad_get(info, SM_INFO_GUID);
			log_rarely(
				sm_now(sm),
				"This is now the master: the subnet manager with port GUID 0x%" PRIx64
				" has handed over.",
				sm->handed_over_by);
		}
		sm_set_state(sm, transitions[i].to);
		return MAD_OK;
	}
	return MAD_BAD_VALUE;
}

void election_receive(struct sm *sm, struct mad_incoming *incoming, const struct mad_header *header)
{
	const struct config *config = sm->config;
	bool keyed = !config->m_key || mad_get(incoming->mad, SMP_M_KEY) == config->m_key;
	u8 *data = incoming->mad + SMP_DATA;
	u16 status = MAD_OK;

	if (header->method != MAD_GET && header->method != MAD_SET)
		return;
	if (!keyed && (header->method == MAD_SET || config->m_key_protection_level > 1))
		return;
	if (header->method == MAD_SET)
		status = apply_control(sm, header->modifier, data);
	sm->activity++;
	memset(data, 0, SMP_DATA_SIZE);
	election_own_info(sm, data);
	if (!keyed && config->m_key_protection_level)
		mad_put(data, SM_INFO_KEY, 0);
	smp_make_response(incoming->mad, status);
	if (header->mgmt_class == MAD_CLASS_SM_DIRECTED &&
	    mad_get(incoming->mad, SMP_DR_DLID) == LID_PERMISSIVE)
		incoming->from.lid = LID_PERMISSIVE;
	sm->transport->send(sm->transport, &incoming->from, incoming->mad, MAD_SIZE, 0);
}
