/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* `tussah diag --between A B`: each hop from one host to another and back. */
#ifndef TUSSAH_DIAG_BETWEEN_H
#define TUSSAH_DIAG_BETWEEN_H

#include "userspace/diag/print.h"

/*
 * These show the paths from the run's first `first_host_ports` hosts to the others. Hosts with
 * several ports are paired in the order of their adapters' names.
 */
void between_print(const struct diag_run *run);
void between_put_json(json_object *report, const struct diag_run *run);

#endif
