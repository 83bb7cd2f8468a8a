/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Works out the load that routing from scratch would put on the busiest link, to compare repaired
 * routes with. A large fabric is routed on a thread of its own, so that no repair has to wait.
 */
#ifndef TUSSAH_SM_HEALTH_FRESH_LOAD_H
#define TUSSAH_SM_HEALTH_FRESH_LOAD_H

#include "userspace/lib/routing/routes.h"

struct fresh_load {
	u32 load;	       /* 0 if unknown, or if the routes need no comparison */
	bool known;	       /* `load` is for the present routes */
	u64 start_ms;	       /* no work starts before this, in case more changes follow */
	struct fresh_job *job; /* the work in progress, or NULL */
	bool job_is_stale;
};

/* Call this when the routes have changed. */
void fresh_load_expire(struct fresh_load *fresh, u64 now_ms);

/* Starts or finishes the work, and returns whether `load` has just become known. */
bool fresh_load_step(struct fresh_load *fresh, const struct routes *routes,
		     const struct routing_options *options, u64 now_ms);

/* Waits for any work in progress. */
void fresh_load_free(struct fresh_load *fresh);

#endif
