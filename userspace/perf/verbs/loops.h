/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The traffic of the verbs tests. So that their figures can be compared with perftest's, the
 * loops that are not verified signal, poll and cycle through their buffers as it does.
 */
#ifndef TUSSAH_PERF_VERBS_LOOPS_H
#define TUSSAH_PERF_VERBS_LOOPS_H

#include "userspace/perf/verbs/endpoint.h"

/* One message at a time. */
void ping_pong_drive(struct endpoint *end, struct meter *meter);
void ping_pong_answer(struct endpoint *end);
void fetch_drive(struct endpoint *end, struct meter *meter);

/* Many in flight. */
void flood_drive(struct endpoint *end, struct meter *meter);
/* Takes the sends that have arrived, and returns their count. */
int flood_receive(struct endpoint *end);

/* Many in flight, and no slot is used again before its bytes have been checked. */
void checked_drive(struct endpoint *end, struct meter *meter);
void checked_answer(struct endpoint *end);

#endif
