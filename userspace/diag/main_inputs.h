/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Gathers what `tussah diag` examines: the survey, an earlier run, and a job's hosts. */
#ifndef TUSSAH_DIAG_MAIN_INPUTS_H
#define TUSSAH_DIAG_MAIN_INPUTS_H

#include "userspace/diag/print.h"

/*
 * Fills in all of `run` but its result, as its options say. Returns 0, or an exit status after a
 * message. With DIAG_EXIT_UNKNOWN, the survey has no nodes, and a gap that says why.
 */
int diag_gather(struct diag_run *run);

#endif
