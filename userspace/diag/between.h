/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* `tussah diag --between A B`: each hop from one host to another and back. */
#ifndef TUSSAH_DIAG_BETWEEN_H
#define TUSSAH_DIAG_BETWEEN_H

#include "userspace/diag/print.h"

struct host_paths {
	struct host_path *paths;
	u32 count;
};

extern const struct field host_paths_fields[];

/*
 * Follows the paths from the run's first `first_host_ports` hosts to the others, and back. The
 * ports of hosts that have several are paired in the order of their adapters' names. If a path does
 * not arrive and the run's findings do not say why, this adds one. fields_free() frees the paths.
 */
struct host_paths between_trace(struct diag_run *run);
void between_print(const struct host_paths *paths);

#endif
