/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Watches the master's fabric. It polls the counters, hands the SM's own view to diag_examine(),
 * and decides which findings are problems. It does no file I/O; the owner saves what is `unsaved`.
 */
#ifndef TUSSAH_SM_HEALTH_HEALTH_H
#define TUSSAH_SM_HEALTH_HEALTH_H

#include "userspace/sm/health/acknowledged.h"
#include "userspace/sm/health/baseline.h"
#include "userspace/sm/health/counter_window.h"
#include "userspace/sm/health/erring_links.h"
#include "userspace/sm/health/fresh_load.h"
#include "userspace/sm/sm.h"

enum health_verdict {
	HEALTH_PROBLEM,
	HEALTH_ACKNOWLEDGED,
	HEALTH_NOTICE, /* such as old error counts */
	HEALTH_VERDICTS
};

struct health {
	/* These two last across restarts. */
	struct baseline baseline;
	struct acknowledged acknowledged;
	bool unsaved;

	struct counters_poll *poll;	 /* the poll in progress, or NULL */
	struct fabric *polling, *polled; /* the fabrics of that poll, and of the last one */
	u64 poll_ms, polls;		 /* when the next is due, and how many have ended */
	struct counter_window counters;
	struct erring_links erring;
	struct fresh_load fresh;

	/* The findings, and the sweep and the routes that they are about. */
	struct diag_result result;
	u32 problem_count;
	u64 sweeps, routings;
};

void health_free(struct health *health);

/* Starts and finishes polls, and examines what has changed. Returns when to call it next. */
u64 health_update(struct sm *sm);

/* Takes ownership of a sample, as at the end of a poll. */
void health_add_sample(struct sm *sm, struct counters_sample *sample);

enum health_verdict health_judge(const struct sm *sm, const struct diag_finding *finding);

/* Reads the counters, and accepts the present fabric. Prints and counts its problems. */
u32 health_acknowledge(struct sm *sm, FILE *stream);

#endif
