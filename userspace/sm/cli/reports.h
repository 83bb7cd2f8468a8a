/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Keeps a running SM's status file and metrics file up to date, or else shows that they are not. */
#ifndef TUSSAH_SM_CLI_REPORTS_H
#define TUSSAH_SM_CLI_REPORTS_H

#include "userspace/lib/fabric/counters.h"
#include "userspace/lib/fabric/local_port.h"
#include "userspace/sm/cli/state.h"

struct reports {
	struct sm *sm;
	const struct state_dir *state;
	const struct local_port *port;
	struct counters_poll *polling;
	struct counters_sample *counters;
	u64 poll_ms, status_ms; /* when the next poll is due, and the next try after a failure */
	u32 shown_health;	/* the result of health_now() that the metrics file shows */
};

/*
 * Writes what has changed, and starts and finishes polls of counters. Returns when to call it next.
 */
u64 reports_update(struct reports *reports);

/* Writes final metrics, which show that no SM updates this file any longer. */
void reports_end_metrics(struct reports *reports);
void reports_free(struct reports *reports);

/* Records a failure to write `path` as a problem of the SM, or clears that if `error` is 0. */
void reports_note_write(struct sm *sm, enum sm_problem kind, const char *path, int error);

#endif
