// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/sm/sweep/sweep.h"

#include <pthread.h>
#include <stdatomic.h>

#include "userspace/lib/fabric/discovery.h"
#include "userspace/sm/election.h"
#include "userspace/sm/config/routing_files.h"
#include "userspace/sm/health/health.h"
#include "userspace/sm/log.h"
#include "userspace/sm/sa/sa.h"
#include "userspace/sm/sweep/changes.h"
#include "userspace/sm/sweep/dry_run.h"
#include "userspace/sm/sweep/steps.h"
#include "userspace/sm/takeover.h"

#define FULL_SWEEP_MS 600000
#define FIRST_RETRY_MS 250
#define LAST_RETRY_MS 10000
/*
 * The hold-off is the pause before a trap may start a sweep. It doubles while sweeps are frequent.
 */
#define MIN_HOLDOFF_MS 10
#define MAX_HOLDOFF_MS 1000
#define MAX_QUEUED 16384

void sweep_send_set(struct sweep *sweep, struct fabric_port *port, u16 attribute, u32 modifier,
		    sweep_fill *fill, sweep_done *done)
{
	struct mad_request request = {
		.target = &fabric_port_agent(port)->target,
		.fill = fill,
		.done = done,
		.context = sweep,
		.subject = port,
		.pending = &sweep->pending,
		.modifier = modifier,
		.attribute = attribute,
		.method = MAD_SET,
		.extra_retries = true,
	};

	/* A host whose link we have restarted is configured when it is back. */
	if (port->end && port->number && fabric_port_state(port) == SMP_PORT_DOWN)
		return;
	if (sweep->sm->dry_run)
		dry_run_inspect(sweep->sm, &request);
	else
		mad_submit(&sweep->sm->smps, &request);
	if (sweep->pending > MAX_QUEUED)
		sm_wait(sweep->sm, &sweep->pending, MAX_QUEUED / 2);
}

static void count_failure(const struct mad_request *request)
{
	struct sweep *sweep = request->context;
	struct fabric_port *port = request->subject;

	sweep->failures++;
	sm_port(port)->unmet |= 1u << UNMET_WRITE;
	fabric_port_agent(port)->stale = true;
}

bool sweep_failed(const struct mad_request *request, const struct mad_reply *reply)
{
	struct sweep *sweep = request->context;
	const struct fabric_port *port = request->subject;

	if (reply->data)
		return false;
	count_failure(request);
	if (reply->status < 0)
		log_rarely(
			sm_now(sweep->sm),
			"%s does not answer when it is configured; if that lasts, check its M_Key.",
			fabric_node_name(port->node).text);
	else
		log_rarely(sm_now(sweep->sm), "Cannot write the %s of %s: status 0x%x.",
			   fabric_attribute_name(request->attribute), fabric_port_name(port).text,
			   reply->status);
	return true;
}

void sweep_not_kept(const struct mad_request *request)
{
	const struct sweep *sweep = request->context;

	count_failure(request);
	log_rarely(sm_now(sweep->sm), "A write to the %s of %s is accepted, but not kept.",
		   fabric_attribute_name(request->attribute),
		   fabric_port_name(request->subject).text);
}

bool sweep_table_failed(const struct mad_request *request, const struct mad_reply *reply, u32 bytes)
{
	u8 wanted[SMP_DATA_SIZE] = { 0 };

	if (sweep_failed(request, reply))
		return true;
	request->fill(request, wanted);
	if (!memcmp(wanted, reply->data, bytes))
		return false;
	sweep_not_kept(request);
	return true;
}

void sweep_wait(struct sweep *sweep)
{
	sm_wait(sweep->sm, &sweep->pending, 0);
}

struct routing_job {
	struct graph graph;
	const struct routing_options *options;
	const struct routes *previous;
	struct routes *result;
	atomic_bool done;
};

static void *run_job(void *argument)
{
	struct routing_job *job = argument;

	job->result = routes_compute(&job->graph, job->options, job->previous);
	atomic_store(&job->done, true);
	return NULL;
}

/* Routes a large fabric on another thread, so that the SA can go on answering. */
static void run_beside_queries(struct sm *sm, struct routing_job *job)
{
	pthread_t thread;

	if (sm->transport->simulated_clock || !routes_take_long(&job->graph) ||
	    pthread_create(&thread, NULL, run_job, job)) {
		run_job(job);
		return;
	}
	while (!atomic_load(&job->done) && !sm->error)
		sm_poll(sm, sm_now(sm) + 1);
	pthread_join(thread, NULL);
}

/* Sets the sweep's routes, and returns false if they failed the check. */
static bool compute_routes(struct sweep *sweep)
{
	struct sm *sm = sweep->sm;
	struct routing_job job = { .options = &sweep->config->routing,
				   .previous = sm->want_new_routes ? NULL : sm->routes };
	u64 started_ms = sm_now(sm);

	erring_links_apply(&sm->health->erring, sweep->fabric);
	drains_apply(&sm->drains, sweep->fabric);
	routing_files_graph(&job.options->sets, sweep->fabric, &job.graph, started_ms);
	if (job.previous && graph_equal(&job.graph, &job.previous->graph)) {
		graph_free(&job.graph);
		sweep->routes = sm->routes;
		return true;
	}
	run_beside_queries(sm, &job);
	sm->report.routing_ms = sm_now(sm) - started_ms;
	if (!changes_log_routes(sweep->fabric, job.result)) {
		routes_free(job.result);
		return false;
	}
	sm->want_new_routes = false;
	sweep->routes = job.result;
	return true;
}

/* Returns whether the sweep can go on. No port is given a LID that has not been saved. */
static bool assign_lids(struct sweep *sweep, bool *retry_soon)
{
	struct sm *sm = sweep->sm;
	u32 without_lid = lids_assign(&sm->lids, sweep->fabric, sweep->config->lmc,
				      sweep->config->reassign_lids && !sm->lids_reassigned);

	if (without_lid)
		log_rarely(
			sm_now(sm),
			"The switches' tables have no LIDs left for %u ports, which stay down. A lower lmc may help.",
			without_lid);
	if (sm->lids.changed && sm->save_lids && sm->save_lids(sm)) {
		*retry_soon = true;
		if (!lids_withhold_unsaved(&sm->lids, sweep->fabric)) {
			log_rarely(sm_now(sm),
				   "The fabric is left as it is until its new LIDs can be saved.");
			return false;
		}
	}
	sm->lids_reassigned = true;
	return true;
}

/* Ports become Active last, when all that their first packet or query needs is in place. */
static void program(struct sweep *sweep)
{
	struct sm *sm = sweep->sm;
	struct fabric *old = sm->fabric;
	bool rerouted = sweep->routes != sm->routes;

	ports_notice_other_sm(sweep);
	pkeys_program_ends(sweep);
	/* This comes before the LFTs, so that LinearFDBTop reveals any later reset of a switch. */
	switches_program(sweep);
	unicast_program(sweep);
	qos_program(sweep);
	sweep_wait(sweep);
	pkeys_program_switches(sweep);
	sweep_wait(sweep);

	/* Publish the new fabric. From here on the SA answers from it. */
	if (rerouted)
		routes_free(sm->routes);
	sm->routings += rerouted;
	sm->routes = sweep->routes;
	sm->fabric = fabric_hold(sweep->fabric);
	sa_fabric_changed(sm->sa, old);
	fabric_release(old);

	ports_configure(sweep);
	sweep_wait(sweep);
	if (sm->dry_run)
		return;
	multicast_program(sweep, rerouted);
	ports_activate(sweep);
	sweep_wait(sweep);
	ports_verify(sweep);
	unmet_log(sweep->fabric, sm_now(sm));
	sa_report_new_ports(sm->sa);
}

static bool is_complete(const struct sweep *sweep)
{
	fabric_for_all_ports(port, sweep->fabric)
		if (port->peer_error || sm_port(port)->unmet & UNMET_PROBLEMS ||
		    (port->peer && fabric_port_state(port) != SMP_PORT_ACTIVE))
			return false;
	return !sweep->failures;
}

static void wait_for_discovery(void *sm, const u32 *pending)
{
	sm_wait(sm, pending, 0);
}

static void log_warning(void *sm, const char *sentence)
{
	log_rarely(sm_now(sm), "%s", sentence);
}

/* Discovers the fabric, and returns whether this SM is the master that should program it. */
static bool discover(struct sweep *sweep, bool *retry_soon)
{
	struct sm *sm = sweep->sm;
	u64 now_ms = sm_now(sm);
	struct discovery_options options = {
		.sender = &sm->smps,
		.previous = sm->fabric,
		.m_key = sweep->config->m_key,
		.full = !sm->fabric || sm->want_full_sweep || sweep->config->force_heavy_sweep ||
			now_ms >= sm->full_sweep_ms,
		.skip_silent_ports = sm->trap_pending,
		/* Until we are the master, another SM may depend on the PortStateChange bits. */
		.clear_flags = sm->fabric,
		.wait = wait_for_discovery,
		.warn = log_warning,
		.context = sm,
	};
	u64 lease_ms = 500 * sweep->config->m_key_lease_period;

	sm->trap_pending = false;
	/* If this sweep is abandoned, the changes whose bits it cleared must still be found. */
	sm->want_full_sweep = true;
	/* A full sweep reaches every port, and so renews each M_Key lease at half its period. */
	if (options.full)
		sm->full_sweep_ms =
			now_ms + min_u64(FULL_SWEEP_MS, lease_ms ? lease_ms : TIME_NEVER);
	if (sm->fabric)
		fabric_for_each_end(end, sm->fabric)
			end->stale |= key_map_get(&sm->trap_senders, end->lid) != NULL;
	key_map_clear(&sm->trap_senders);
	if (discovery_run(&options, &sweep->fabric, retry_soon)) {
		*retry_soon = true;
		/* While we are cut off, another SM may take over. */
		if (sm->state == SM_MASTER)
			sm_set_state(sm, SM_DISCOVERING);
		return false;
	}
	sm_nodes_attach(sweep->fabric, sm->fabric);
	sm->own_lid = mad_get(sweep->fabric->self->port->info, PORT_INFO_LID);
	sm->own_capabilities = mad_get(sweep->fabric->self->port->info, PORT_INFO_CAPABILITIES);
	if (!sm->dry_run)
		return takeover_guard(sm, sweep->fabric) && election_run(sm, sweep->fabric);
	takeover_inspect(sm, sweep->fabric, &sm->dry_run->takeover);
	return true;
}

static void schedule_next(struct sm *sm, bool retry_soon, u64 now_ms)
{
	u64 interval_ms = 1000 * sm->config->sweep_interval;

	sm->holdoff_until_ms = now_ms + sm->holdoff_ms;
	if (interval_ms)
		sm_sweep_by(sm, now_ms + interval_ms);
	sm->retry_ms = !retry_soon  ? 0 :
		       sm->retry_ms ? min_u32(2 * sm->retry_ms, LAST_RETRY_MS) :
				      FIRST_RETRY_MS;
	if (retry_soon)
		sm_sweep_by(sm, now_ms + sm->retry_ms);
}

void sweep_run(struct sm *sm)
{
	struct sweep sweep = { .sm = sm, .config = sm->config };
	u64 started_ms = sm_now(sm), sent = sm->smps.sent, timeouts = sm->smps.timeouts;
	bool first = !sm->fabric, was_complete = sm->report.complete, retry_soon = false, ours;
	struct sweep_report *report = &sm->report;

	sm->sweep_ms = TIME_NEVER;
	sm->holdoff_ms = started_ms > sm->holdoff_until_ms + MAX_HOLDOFF_MS ?
				 MIN_HOLDOFF_MS :
				 min_u32(MAX_HOLDOFF_MS, 2 * sm->holdoff_ms);
	report->routing_ms = 0;
	ours = discover(&sweep, &retry_soon);
	if (ours) {
		changes_log_fabric(sm, sweep.fabric);
		ours = assign_lids(&sweep, &retry_soon) && link_restarts_begin(&sweep);
	}
	if (ours && compute_routes(&sweep)) {
		program(&sweep);
		sm->want_full_sweep = false;
		/* The first sweep cleared no PortStateChange, so a link may have changed unseen. */
		if (first)
			sm_sweep_by(sm, 0);
	}
	report->links_training = link_restarts_awaited(sm, sweep.fabric);
	sweep.failures += report->links_training;
	report->complete = sweep.routes && !sm->reset_pending && is_complete(&sweep);
	report->count++;
	report->smps = sm->smps.sent - sent;
	report->timeouts = sm->smps.timeouts - timeouts;
	report->lft_blocks = sweep.lft_blocks;
	report->duration_ms = sm_now(sm) - started_ms;
	report->ended = time(NULL);
	if (sweep.routes && !sm->dry_run)
		changes_log_sweep(sm,
				  first || report->complete != was_complete || sweep.lft_blocks);
	sm->changed = true;
	schedule_next(sm, retry_soon || sweep.failures, sm_now(sm));
	fabric_release(sweep.fabric);
}

void sweep_multicast(struct sm *sm)
{
	struct sweep sweep = {
		.sm = sm, .config = sm->config, .fabric = sm->fabric, .routes = sm->routes
	};

	multicast_program(&sweep, false);
	if (sweep.failures)
		sm_sweep_by(sm, sm_now(sm) + FIRST_RETRY_MS);
}
