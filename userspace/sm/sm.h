/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The subnet manager (SM) of one port. It reaches the fabric and the clock only through a struct
 * mad_transport, so tests can run it on a simulated fabric. Files and signals are in cli/.
 *
 * Threads. One thread does all the work, and there are no locks. Only the routing of a large fabric
 * runs on other threads, on a graph of its own.
 *
 * States. `state` is the SMState of IBA 14.4.1, and election.c decides it.
 *
 * - DISCOVERING: a sweep finds the remote SMs, and ends in STANDBY or MASTER.
 * - STANDBY: it polls the master. It goes to DISCOVERING when the master stops responding, and to
 *   MASTER on a HANDOVER.
 * - MASTER: it sweeps, programs the fabric and runs the SA. It goes to STANDBY when it hands over,
 *   and to DISCOVERING when its own port is down.
 * - INACTIVE: the master has disabled it. It only responds to SMInfo.
 *
 * Ownership. Each sweep builds a new fabric, while the SA goes on answering from the published one
 * in `fabric` and `routes`. The sweep publishes its own once the unicast tables are written.
 * Whatever uses a fabric after that, such as a poll of counters, holds a reference to it.
 *
 * The re-entry rule. Code that waits does so in sm_poll() or sm_wait(), which meanwhile handle
 * responses, traps, SMInfo and SA requests. So those handlers run in the middle of a sweep. A
 * handler may submit requests and set flags. It must never wait, start a sweep, or free the
 * published fabric or routes. sm_step() does such work later, when no sweep is running. In turn, a
 * sweep must expect that `state` and the SA's groups have changed after any wait.
 *
 * Flags. Each records work that is still to do, or that must not be done twice.
 *
 * - trap_pending: a trap has reported a change, so a sweep is due as soon as the hold-off ends. The
 *   start of a sweep clears it.
 * - want_full_sweep: the next sweep must read every node. A reload sets it. So does the start of
 *   each sweep, in case that one is abandoned. A sweep that programs the fabric clears it.
 * - want_new_routes: the next sweep must route from scratch, and not repair the present routes.
 * SIGHUP, `reload --reroute` and a change of engine set it, and routes that pass the check clear
 * it.
 * - reset_pending: sm_set_state() was called, so the published fabric and the SA's registrations
 *   are no longer valid. The SA accepts no request until sm_step() has freed them.
 * - lids_reassigned: LIDs have been assigned once, so the setting reassign_lids has had its effect.
 * - changed: the state, the sweep report or a problem has changed. The caller of sm_step() clears
 *   it when it has saved the status.
 */
#ifndef TUSSAH_SM_SM_H
#define TUSSAH_SM_SM_H

#include <time.h>

#include "userspace/lib/fabric/names.h"
#include "userspace/sm/config/config.h"
#include "userspace/sm/drains.h"
#include "userspace/sm/lids.h"
#include "userspace/sm/sm_node.h"

/* The figures of the last sweep. `count` is the number of sweeps so far. */
struct sweep_report {
	u64 count, smps, timeouts, lft_blocks;
	u64 duration_ms, routing_ms;
	time_t ended;
	bool complete;	     /* every port with a link is Active, and every table was written */
	bool links_training; /* links that we have restarted are not back yet */
};

/* The remote SM that a standby polls. */
struct remote_sm {
	struct mad_target target;
	struct string name;
	u64 guid;
	/* `misses` counts the polls in a row that failed, and `poll_ms` is when the next is due. */
	u32 misses;
	u64 poll_ms;
};

/* What can be wrong with the SM itself, whatever the state of the fabric. */
enum sm_problem {
	RELOAD_REFUSED,
	LIDS_UNSAVED,
	HEALTH_UNSAVED,
	CONTROL_CLOSED,
	STATUS_UNWRITTEN,
	METRICS_UNWRITTEN,
	SM_PROBLEMS
};

struct sm {
	struct mad_transport *transport;
	struct config *config;
	u32 config_version; /* starts at 1, and rises with each reload */
	/* Two senders, so that a subscriber that does not respond cannot slow a sweep. */
	struct mad_sender smps, gmps;
	u64 port_guid;
	u32 own_lid, own_capabilities; /* of our port, as the last discovery read them */
	int error;		       /* -errno once the port is gone, or -ECANCELED */

	/*
	 * What takeover_guard() does if a takeover would drop something. Until it has passed,
	 * SMInfo shows this SM as inactive, so that no master hands over to it.
	 */
	enum {
		GUARD_PASSED,
		GUARD_WARNS,
		GUARD_REFUSES
	} guard;

	/* The election (election.c). */
	enum sm_state state;
	u32 activity; /* with the SMPs sent, this makes SMInfo's ActCount */
	struct remote_sm master;
	/* How many more times we wait for a remote SM to take over or to hand over. */
	u32 retries_left;
	bool saw_other_master; /* a second master may have written to the fabric too */
	u64 handed_over_by;    /* the port GUID of an SM that awaits our ACKNOWLEDGE, or 0 */

	/* The published fabric and routes. They are NULL until a sweep as the master has routed. */
	struct fabric *fabric;
	struct routes *routes;
	u64 routings; /* how often `routes` has been replaced */
	struct sa *sa;

	struct drains drains;
	struct health *health; /* the owner keeps it up to date, with health_update() */

	struct lid_cache lids;
	struct key_map flaps;	      /* links that came up in the last minute (sweep/changes.c) */
	struct key_map link_restarts; /* by port GUID (sweep/link_restart.c) */

	/* When to sweep. */
	u64 sweep_ms;	      /* when the next sweep is due */
	u64 full_sweep_ms;    /* the first sweep after this time is a full one */
	u64 holdoff_until_ms; /* a trap starts no sweep before this time */
	u32 holdoff_ms;	      /* the pause that set it */
	u32 retry_ms;	      /* the back-off after a sweep that must be repeated, or 0 */

	/* The head comment describes these six flags. */
	bool trap_pending, want_full_sweep, want_new_routes, reset_pending, lids_reassigned,
		changed;

	/* Traps (traps.c). */
	struct key_map trap_senders; /* the LIDs that the next discovery must read again */
	u32 flood_lid, flood_lead; /* who sent most recent traps, and how many more than the rest */
	u64 flood_end_ms;	   /* when that count starts again */

	struct sweep_report report;
	struct string problems[SM_PROBLEMS]; /* each is a sentence, or empty */

	/* If set, this saves changed LIDs before any port gets one. It returns 0 or -errno. */
	int (*save_lids)(struct sm *sm);
	struct dry_run *dry_run; /* if set, a sweep lists its changes here and writes nothing */
	void *owner;		 /* for save_lids() */
};

/* The SM takes ownership of `config`. */
struct sm *sm_new(struct mad_transport *transport, u64 port_guid, struct config *config);
void sm_free(struct sm *sm);

/* Adds an earlier M_Key, which is tried on ports that do not respond to the configured one. */
void sm_add_m_key(struct sm *sm, u64 m_key);

/* Takes ownership of `config`, and schedules a full sweep that applies it. */
void sm_reconfigure(struct sm *sm, struct config *config);

/* Does the next thing that is due, which may be a whole sweep, or waits until `until_ms`. */
void sm_step(struct sm *sm, u64 until_ms);

/* Sends queued requests, waits until MADs arrive or `until_ms`, and handles one batch of them. */
void sm_poll(struct sm *sm, u64 until_ms);

/* Polls until `*pending`, which counts unfinished requests, is at most `level`. */
void sm_wait(struct sm *sm, const u32 *pending, u32 level);

/* Records a problem for the status. An empty `sentence` clears it. */
void sm_set_problem(struct sm *sm, enum sm_problem kind, const char *sentence);

/* Whether the SM has no problem, and is a standby or the master of a subnet that is wholly up. */
bool sm_is_working(const struct sm *sm);

/* Whether it is working, and no finding about its fabric is a problem. */
bool sm_is_healthy(const struct sm *sm);

/* Enters a state, which may be the present one, and schedules a reset and a sweep. */
void sm_set_state(struct sm *sm, enum sm_state state);

/* Frees the published fabric and routes, and the SA's registrations. Never call it in a sweep. */
void sm_reset_fabric(struct sm *sm);

static inline u64 sm_now(const struct sm *sm)
{
	return sm->transport->now_ms(sm->transport);
}

/* Makes the next sweep due at `when_ms` at the latest. */
static inline void sm_sweep_by(struct sm *sm, u64 when_ms)
{
	sm->sweep_ms = min_u64(sm->sweep_ms, when_ms);
}

#endif
