/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Sweep figures and port counters, in Prometheus's text format. */
#ifndef TUSSAH_SM_REPORT_METRICS_H
#define TUSSAH_SM_REPORT_METRICS_H

#include "userspace/lib/fabric/counters.h"
#include "userspace/sm/sm.h"

/* `poll` is a finished poll of counters, or NULL. */
void metrics_write(FILE *stream, const struct sm *sm, const struct counters_sample *sample);

/* Writes the metrics that remain after the SM has stopped. */
void metrics_write_stopped(FILE *stream, const struct sm *sm);

#endif
