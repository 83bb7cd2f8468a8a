/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Prints the results as a table while they come in, and as JSON when the run is complete. */
#ifndef TUSSAH_PERF_OUTPUT_H
#define TUSSAH_PERF_OUTPUT_H

#include "userspace/lib/util/atomic_file.h"
#include "userspace/perf/options.h"

/* These two replace a file atomically, and fail the run if they cannot. */
void output_open_file(struct atomic_file *file, const char *path);
void output_commit_file(struct atomic_file *file, const char *path);

/* Checks that the --json file can be written, so that a long run is not wasted. */
void output_begin(const struct options *options);

/* Adds a row to `result`, and shows it. */
void output_row(const struct options *options, struct result *result, const struct row *measured);

/* Saves the run if asked, frees it, and returns the exit status. */
int output_finish(const struct options *options, struct run *run);

#endif
