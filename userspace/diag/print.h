/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Prints the result of `tussah diag`. */
#ifndef TUSSAH_DIAG_PRINT_H
#define TUSSAH_DIAG_PRINT_H

#include "userspace/diag/options.h"
#include "userspace/lib/examine/examine.h"

/* One examination of a fabric. */
struct diag_run {
	struct diag_options options;
	struct survey survey;
	struct diag_result result;
};

void diag_print_text(const struct diag_run *run);

/* Returns the report, to which the caller may add before report_print_json(). */
json_object *diag_report_json(const struct diag_run *run);

#endif
