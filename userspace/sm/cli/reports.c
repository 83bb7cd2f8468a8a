// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/sm/cli/reports.h"

#include <unistd.h>

#include "userspace/lib/report/fields.h"
#include "userspace/sm/health/health.h"
#include "userspace/sm/log.h"
#include "userspace/sm/report/json.h"
#include "userspace/sm/report/metrics.h"

#define STATUS_RETRY_MS 1000

void reports_note_write(struct sm *sm, enum sm_problem kind, const char *path, int error)
{
	struct string sentence = { "" };

	if (error)
		sentence = string_format(
			"Cannot write %s: %s.%s", path, strerror(-error),
			kind == LIDS_UNSAVED ? " No port gets a new LID meanwhile." : "");
	sm_set_problem(sm, kind, sentence.text);
}

static void write_status(FILE *stream, const void *context)
{
	const struct reports *reports = context;
	struct sm_status status = status_describe(reports->sm);

	SET_TEXT(status.device, reports->port->device);
	status.port = reports->port->port;
	sm_json_write_status(stream, &status);
	status_free(&status);
}

static void write_metrics(FILE *stream, const void *context)
{
	const struct reports *reports = context;

	metrics_write(stream, reports->sm,
		      reports->sm->fabric ? reports->sm->health->counters.read : NULL);
}

static void write_stopped(FILE *stream, const void *sm)
{
	metrics_write_stopped(stream, sm);
}

static u64 health_now(const struct sm *sm)
{
	return (u64)sm->health->problem_count << 32 | sm->drains.count << 4 | sm->state << 2 |
	       sm->report.complete << 1 | sm_is_healthy(sm);
}

static void save_metrics(struct reports *reports, void (*write)(FILE *stream, const void *context),
			 const void *context)
{
	const char *path = reports->sm->config->metrics_file;
	int error;

	reports->shown_health = health_now(reports->sm);
	error = save_file(path, 0644, write, context);
	/* Old figures would be taken for new ones. Truncating works even on a full disk. */
	if (error && truncate(path, 0))
		log_detail("Cannot empty %s: %s.", path, strerror(errno));
	reports_note_write(reports->sm, METRICS_UNWRITTEN, path, error);
}

/* A master writes the file after each poll of counters, and any other SM as often. */
static u64 update_metrics(struct reports *reports)
{
	struct sm *sm = reports->sm;
	bool due = sm->fabric ? reports->shown_polls != sm->health->polls :
				sm->report.count && sm_now(sm) >= reports->metrics_ms;

	if (!sm->config->metrics_file)
		return TIME_NEVER;
	if (due) {
		reports->metrics_ms = sm_now(sm) + 1000 * sm->config->perfmgr_sweep_time_s;
		reports->shown_polls = sm->health->polls;
	}
	if (due || reports->shown_health != health_now(sm))
		save_metrics(reports, write_metrics, reports);
	return sm->fabric || !sm->report.count ? TIME_NEVER : reports->metrics_ms;
}

static u64 update_health(struct reports *reports)
{
	struct sm *sm = reports->sm;
	u64 next_ms = reports->watching ? health_update(sm) : TIME_NEVER;

	if (sm->health->unsaved && sm_now(sm) >= reports->health_ms) {
		int error = state_save_health(reports->state, sm->health);

		reports_note_write(sm, HEALTH_UNSAVED,
				   state_path(reports->state, BASELINE_FILE).text, error);
		reports->health_ms = error ? sm_now(sm) + STATUS_RETRY_MS : 0;
	}
	return sm->health->unsaved ? min_u64(next_ms, reports->health_ms) : next_ms;
}

static u64 update_status(struct reports *reports)
{
	struct sm *sm = reports->sm;
	struct string path;
	int error;

	if (!sm->changed)
		return TIME_NEVER;
	state_set_flag(reports->state, STATE_MASTER, sm->state == SM_MASTER);
	if (sm_now(sm) < reports->status_ms)
		return reports->status_ms;
	path = state_path(reports->state, STATE_STATUS);
	sm_set_problem(sm, STATUS_UNWRITTEN, "");
	error = save_file(path.text, 0644, write_status, reports);
	state_set_flag(reports->state, STATE_STATUS_IS_CURRENT, !error);
	reports_note_write(sm, STATUS_UNWRITTEN, path.text, error);
	sm->changed = error;
	reports->status_ms = error ? sm_now(sm) + STATUS_RETRY_MS : 0;
	return error ? reports->status_ms : TIME_NEVER;
}

u64 reports_update(struct reports *reports)
{
	u64 next_ms = update_health(reports);

	/*
	 * Each file reports a failure to write the other, so the status is written before and
	 * after.
	 */
	update_status(reports);
	next_ms = min_u64(next_ms, update_metrics(reports));
	return min_u64(next_ms, update_status(reports));
}

void reports_end_metrics(struct reports *reports)
{
	if (reports->sm->config->metrics_file)
		save_metrics(reports, write_stopped, reports->sm);
	sm_set_problem(reports->sm, METRICS_UNWRITTEN, "");
}
