/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Keeps the samples from which rates of errors are judged. The earlier one is between one and two
 * windows old, so a burst stays in view for that long, and a single error is not taken for a rate.
 * A port starts afresh when it comes back after it was down or drained.
 */
#ifndef TUSSAH_SM_HEALTH_COUNTER_WINDOW_H
#define TUSSAH_SM_HEALTH_COUNTER_WINDOW_H

#include "userspace/lib/fabric/counters.h"

#define COUNTER_WINDOW_MS 600000

/* A zeroed struct is empty. Its samples are NULL until the first has been added. */
struct counter_window {
	struct counters_sample *read;	/* the last sample, as the ports gave it */
	struct counters_sample *totals; /* the same, plus what the SM itself has cleared */
	struct counters_sample *earlier, *next_earlier; /* former values of `totals` */
	struct key_map erring; /* the ports with new link errors in `read`, by fabric_place_key() */
};

/* Takes ownership of `sample`. `now_ms` is on a clock that never steps. */
void counter_window_add(struct counter_window *window, struct counters_sample *sample, u64 now_ms);

/* Leaves a port out until the next sample, with which it starts afresh. */
void counter_window_forget(struct counter_window *window, const struct fabric_port *port);

/* Makes all that has been counted so far old. */
void counter_window_restart(struct counter_window *window);

/* Whether a counter of link errors has saturated, so that it would not show more of them. */
bool counter_window_is_blind(const struct counter_window *window, const struct fabric_port *port);

void counter_window_free(struct counter_window *window);

#endif
