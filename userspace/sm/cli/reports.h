/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Keeps a running SM's status file and metrics file up to date, or else shows that they are not. */
#ifndef TUSSAH_SM_CLI_REPORTS_H
#define TUSSAH_SM_CLI_REPORTS_H

#include "userspace/lib/fabric/local_port.h"
#include "userspace/sm/cli/state.h"

struct reports {
	struct sm *sm;
	const struct state_dir *state;
	const struct local_port *port;
	bool watching;		  /* counters are polled and the fabric is examined */
	u64 metrics_ms;		  /* when an SM without a fabric next writes its metrics */
	u64 status_ms, health_ms; /* the next try after a failure */
	u64 shown_health,
		shown_polls; /* health_now() and the number of polls, as in the metrics file */
};

/* Brings the SM's health up to date, and writes what has changed. Returns when to call it next. */
u64 reports_update(struct reports *reports);

/* Writes final metrics, which show that no SM updates this file any longer. */
void reports_end_metrics(struct reports *reports);

/* Records a failure to write `path` as a problem of the SM, or clears that if `error` is 0. */
void reports_note_write(struct sm *sm, enum sm_problem kind, const char *path, int error);

#endif
