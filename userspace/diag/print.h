/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Prints the result of `tussah diag`. */
#ifndef TUSSAH_DIAG_PRINT_H
#define TUSSAH_DIAG_PRINT_H

#include "userspace/diag/options.h"
#include "userspace/diag/plan.h"
#include "userspace/lib/examine/examine.h"

/* One examination of a fabric. */
struct diag_run {
	struct diag_options options;
	struct survey survey;
	struct topology baseline;	/* from --since; empty without it */
	struct fabric_end_port **hosts; /* from --hosts */
	u32 host_count;
	u32 first_host_ports; /* with --between, how many of `hosts` are the first host's */
	struct plan plan;     /* from --expect */
	struct diag_result result;
};

int diag_exit_status(const struct diag_result *result);

/* Prints a summary of the fabric, the findings and the verdict. */
void diag_print_text(const struct diag_run *run);

/* Returns the report, to which the caller may add before report_print_json(). */
json_object *diag_report_json(const struct diag_run *run);

/* Adds "verdict", "counts" and "findings" to a report. */
void diag_put_findings(json_object *report, const struct diag_result *result);

/* What a survey holds, in numbers. */
struct diag_totals {
	u32 host_ports, links, ports_with_counters, nodes_with_firmware;
	u64 interval_ms; /* between the two samples, or 0 */
};

struct diag_totals diag_totals_of(const struct survey *survey);

#endif
