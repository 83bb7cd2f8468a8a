// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/sm/health/health.h"

#include "userspace/lib/util/memory.h"
#include "userspace/sm/health/findings.h"
#include "userspace/sm/log.h"

/* How often to look whether a poll, or the routing from scratch, has ended. */
#define BUSY_CHECK_MS 100

static bool has_fabric_to_watch(const struct sm *sm)
{
	return sm->fabric && !sm->reset_pending;
}

static bool has_saturated_end(const struct sm *sm, const struct fabric_port *port)
{
	return counter_window_is_blind(&sm->health->counters, port) ||
	       counter_window_is_blind(&sm->health->counters, port->peer);
}

enum health_verdict health_judge(const struct sm *sm, const struct diag_finding *finding)
{
	bool is_old_count = finding->kind >= DIAG_LINK_FLAPS && finding->kind <= DIAG_DISCARDS &&
			    !finding->rising;

	if (finding->severity == DIAG_ADVICE ?
		    finding->kind != DIAG_IMBALANCE :
		    is_old_count && !findings_any_port(sm, finding, has_saturated_end))
		return HEALTH_NOTICE;
	return acknowledged_has(&sm->health->acknowledged, finding) ? HEALTH_ACKNOWLEDGED :
								      HEALTH_PROBLEM;
}

static bool has_finding_of(const struct diag_result *result, enum diag_kind kind)
{
	array_for_each(finding, result->findings, result->finding_count)
		if (finding->kind == kind)
			return true;
	return false;
}

/* Work on a drained cable leaves counts behind. It starts with a clean record when it returns. */
static void forget_drained_links(struct sm *sm)
{
	if (!sm->drains.count)
		return;
	fabric_for_all_ports(port, sm->fabric) {
		struct erring_link *link;

		if (!drains_cover_link(&sm->drains, port))
			continue;
		counter_window_forget(&sm->health->counters, port);
		link = erring_links_find(&sm->health->erring, port);
		if (link)
			*link = (struct erring_link){ .guid = link->guid, .port = link->port };
	}
}

/* Sweeps log lost and slow links as they see them. */
static void log_new_problem(const struct diag_finding *finding, const struct key_map *known)
{
	if (finding->kind != DIAG_LOST_LINK && finding->kind != DIAG_DEGRADED_LINK &&
	    finding->evidence && !key_map_get(known, diag_identity(finding)))
		log_line("%s %s", finding->summary, finding->evidence);
}

static void examine_health(struct sm *sm)
{
	struct health *health = sm->health;
	struct diag_result *result = &health->result;
	struct key_map known = { 0 };

	array_for_each(finding, result->findings, result->finding_count)
		key_map_put(&known, diag_identity(finding), sm);
	forget_drained_links(sm);
	findings_collect(sm);
	/* With nothing lost, a cable that has moved or a switch that was replaced is taken over. */
	health->unsaved |=
		baseline_update(&health->baseline, sm->fabric, &sm->drains,
				sm->report.complete && !has_finding_of(result, DIAG_LOST_SWITCH) &&
					!has_finding_of(result, DIAG_LOST_LINK));
	if (sm->report.complete && health->counters.read && health->fresh.known)
		health->unsaved |= acknowledged_prune(&health->acknowledged, result, sm->fabric);
	if (health->fresh.known && !has_finding_of(result, DIAG_IMBALANCE) &&
	    sm->routes->quality.max_load > sm->routes->fair_load)
		sm->routes->fair_load = sm->routes->quality.max_load;
	health->problem_count = 0;
	array_for_each(finding, result->findings, result->finding_count) {
		if (health_judge(sm, finding) != HEALTH_PROBLEM)
			continue;
		health->problem_count++;
		log_new_problem(finding, &known);
	}
	key_map_clear(&known);
	sm->changed = true;
}

/* It returns false, so that findings_any_port() goes through all ports. */
static bool note_if_erring(const struct sm *sm, const struct fabric_port *port)
{
	const struct key_map *erring = &sm->health->counters.erring;

	if (fabric_is_switch(port->node) && fabric_is_switch(port->peer->node) &&
	    (key_map_get(erring, fabric_place_key(port->node->guid, port->number)) ||
	     key_map_get(erring, fabric_place_key(port->peer->node->guid, port->peer->number))))
		erring_links_note(&sm->health->erring,
				  fabric_port_leads_link(port) ? port : port->peer,
				  sm->health->counters.totals->time_ms);
	return false;
}

void health_add_sample(struct sm *sm, struct counters_sample *sample)
{
	struct health *health = sm->health;

	counter_window_add(&health->counters, sample, sm_now(sm));
	health->polls++;
	examine_health(sm);
	array_for_each(finding, health->result.findings, health->result.finding_count)
		if (finding->rising && finding->severity == DIAG_FAULT &&
		    (finding->kind == DIAG_ERRORS || finding->kind == DIAG_LINK_FLAPS))
			findings_any_port(sm, finding, note_if_erring);
	if (erring_links_decide(&health->erring, sm->fabric, sm_now(sm)))
		sm_sweep_by(sm, 0);
}

static bool is_polled_switch(const struct fabric_end_port *end, const void *context)
{
	(void)context;
	return fabric_is_switch(end->port->node);
}

static void poll_counters(struct sm *sm)
{
	struct health *health = sm->health;
	const struct counters_options options = {
		.sl = sm->config->sm_sl,
		.clear = sm->config->perfmgr,
		.previous = health->counters.read,
		.wanted = sm->config->perfmgr_ignore_cas ? is_polled_switch : NULL,
	};

	if (!health->poll && sm_now(sm) >= health->poll_ms) {
		health->poll_ms = sm_now(sm) + 1000 * sm->config->perfmgr_sweep_time_s;
		health->polling = fabric_hold(sm->fabric);
		health->poll = counters_start(&sm->gmps, sm->fabric, &options);
	}
	if (health->poll && !health->poll->pending) {
		struct counters_sample *sample = counters_finish(health->poll);

		fabric_release(health->polled);
		health->polled = health->polling;
		health->poll = NULL;
		health->polling = NULL;
		health_add_sample(sm, sample);
	}
}

/* A poll in progress stays, since the sender still has its requests. */
static void stop_watching(struct health *health)
{
	diag_result_free(&health->result);
	counter_window_free(&health->counters);
	erring_links_free(&health->erring);
	fabric_release(health->polled);
	health->polled = NULL;
	health->problem_count = 0;
	health->poll_ms = 0;
}

u64 health_update(struct sm *sm)
{
	struct health *health = sm->health;
	bool due = health->sweeps != sm->report.count;

	if (!has_fabric_to_watch(sm)) {
		stop_watching(health);
		return TIME_NEVER;
	}
	health->sweeps = sm->report.count;
	if (health->routings != sm->routings) {
		health->routings = sm->routings;
		fresh_load_expire(&health->fresh, sm_now(sm));
		/* Until the new figure is known, an imbalance stays, and none is added. */
		if (!has_finding_of(&health->result, DIAG_IMBALANCE))
			health->fresh.load = 0;
	}
	if (fresh_load_step(&health->fresh, sm->routes, &sm->config->routing, sm_now(sm)) || due)
		examine_health(sm);
	poll_counters(sm);
	return health->poll || !health->fresh.known ? sm_now(sm) + BUSY_CHECK_MS : health->poll_ms;
}

/* Returns false if the SM has lost its fabric meanwhile. */
static bool wait_until_examined(struct sm *sm)
{
	struct health *health = sm->health;
	u64 polls = health->polls + 1 + (health->poll != NULL);

	while (has_fabric_to_watch(sm) && !sm->error) {
		if (health->polls + (health->poll != NULL) < polls)
			health->poll_ms = 0;
		health->fresh.start_ms = 0;
		health_update(sm);
		if (health->polls >= polls && health->fresh.known)
			return true;
		sm_poll(sm, sm_now(sm) + 1);
	}
	return false;
}

u32 health_acknowledge(struct sm *sm, FILE *stream)
{
	struct health *health = sm->health;
	u32 count;

	if (!wait_until_examined(sm))
		return 0;
	count = health->problem_count;
	array_for_each(finding, health->result.findings, health->result.finding_count) {
		if (health_judge(sm, finding) != HEALTH_PROBLEM)
			continue;
		fprintf(stream, "Acknowledged: %s\n", finding->summary);
		log_line("Acknowledged: %s", finding->summary);
	}
	/*
	 * What is lost is forgotten, only further errors count, and the rest is accepted. An
	 * incomplete sweep also lacks the switches that are silent, so it forgets nothing.
	 */
	baseline_update(&health->baseline, sm->fabric, &sm->drains, sm->report.complete);
	counter_window_restart(&health->counters);
	findings_collect(sm);
	array_for_each(finding, health->result.findings, health->result.finding_count)
		if (health_judge(sm, finding) == HEALTH_PROBLEM)
			acknowledged_add(&health->acknowledged, finding);
	health->unsaved = true;
	examine_health(sm);
	return count;
}

void health_free(struct health *health)
{
	stop_watching(health);
	counters_sample_free(counters_finish(health->poll));
	fabric_release(health->polling);
	fresh_load_free(&health->fresh);
	baseline_free(&health->baseline);
	acknowledged_free(&health->acknowledged);
	free(health);
}
