// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/sm/report/metrics.h"

#include "userspace/lib/util/memory.h"
#include "userspace/lib/views/metrics.h"
#include "userspace/sm/health/health.h"
#include "userspace/sm/sa/sa.h"

static void put_figure(FILE *stream, const struct sm *sm, const char *name, const char *help,
		       double value)
{
	metrics_put_figure((struct metrics_output){ stream, sm->port_guid }, name, help, value);
}

/* The severities are those of the status: what is acknowledged, or is only a notice, is advice. */
static void put_findings(struct metrics_output output, const struct sm *sm)
{
	struct diag_result judged = { .finding_count = sm->health->result.finding_count };

	judged.findings = memory_dup(sm->health->result.findings,
				     judged.finding_count * sizeof(*judged.findings));
	array_for_each(finding, judged.findings, judged.finding_count) {
		if (health_judge(sm, finding) != HEALTH_PROBLEM)
			finding->severity = DIAG_ADVICE;
		else if (finding->severity == DIAG_ADVICE)
			finding->severity = DIAG_FAULT;
	}
	diag_sort(&judged);
	metrics_put_findings(output, &judged);
	free(judged.findings);
}

static void put_fabric(FILE *stream, const struct sm *sm, const struct counters_sample *sample)
{
	struct metrics_output output = { stream, sm->port_guid };

	metrics_put_fabric(output, sm->fabric);
	put_figure(stream, sm, "multicast_groups", "Multicast groups", sm->sa->group_count);
	metrics_put_load(output, &sm->routes->quality);
	put_figure(stream, sm, "drained", "Nodes and cables that are drained", sm->drains.count);
	put_findings(output, sm);
	if (sample)
		metrics_put_counters(output, sm->fabric, sample);
}

static void put_health(FILE *stream, const struct sm *sm, bool running)
{
	put_figure(stream, sm, "master", "1 if this subnet manager is the master",
		   running && sm->state == SM_MASTER);
	put_figure(stream, sm, "healthy",
		   "1 if tussah-sm status finds nothing wrong with this subnet manager",
		   running && sm_is_healthy(sm));
	/* A standby does not look at the subnet, so it does not know. */
	if (sm->state != SM_STANDBY)
		put_figure(stream, sm, "subnet_up",
			   "1 if this subnet manager keeps every linked port Active",
			   running && sm->report.complete);
}

void metrics_write_stopped(FILE *stream, const struct sm *sm)
{
	put_health(stream, sm, false);
}

void metrics_write(FILE *stream, const struct sm *sm, const struct counters_sample *sample)
{
	const struct sweep_report *report = &sm->report;

	put_health(stream, sm, true);
	put_figure(stream, sm, "sweeps_total", "Sweeps", (double)report->count);
	put_figure(stream, sm, "last_sweep_timestamp_seconds", "When the last sweep ended",
		   (double)report->ended);
	put_figure(stream, sm, "last_sweep_duration_seconds", "How long it took",
		   (double)report->duration_ms / 1000);
	put_figure(stream, sm, "last_sweep_smps", "SMPs that it sent", (double)report->smps);
	put_figure(stream, sm, "smps_total", "SMPs sent", (double)sm->smps.sent);
	put_figure(stream, sm, "smp_timeouts_total", "SMPs that got no answer in time",
		   (double)sm->smps.timeouts);
	put_figure(stream, sm, "queries_total", "SA requests answered", (double)sm->sa->answered);
	put_figure(stream, sm, "dropped_queries_total", "SA requests dropped in a flood",
		   (double)sm->sa->dropped);
	if (sm->fabric)
		put_fabric(stream, sm, sample);
}
