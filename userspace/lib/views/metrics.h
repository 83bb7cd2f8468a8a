/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The metrics that `tussah-sm --metrics` and `tussah diag monitor` share, in Prometheus's text
 * format. Every name starts with tussah_sm_, so that one dashboard serves both.
 */
#ifndef TUSSAH_LIB_VIEWS_METRICS_H
#define TUSSAH_LIB_VIEWS_METRICS_H

#include <stdio.h>

#include "userspace/lib/examine/examine.h"

struct metrics_output {
	FILE *stream;
	u64 port_guid; /* of the port from which the fabric is seen; the label `manager` */
};

/* It is a counter if its name has "_total", and otherwise a gauge. */
void metrics_put_figure(struct metrics_output output, const char *name, const char *help,
			double value);

/* The numbers of switches, host ports and links. */
void metrics_put_fabric(struct metrics_output output, const struct fabric *fabric);
void metrics_put_load(struct metrics_output output, const struct route_quality *quality);
void metrics_put_counters(struct metrics_output output, const struct fabric *fabric,
			  const struct counters_sample *sample);
void metrics_put_findings(struct metrics_output output, const struct diag_result *result);

/* Such as "symbol_errors". The two counters of words are named as bytes. */
const char *metrics_counter_name(u32 counter);

#endif
