/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The file or block device behind an export. */
#ifndef TUSSAH_CLI_STORAGE_BACKING_H
#define TUSSAH_CLI_STORAGE_BACKING_H

#include "userspace/cli/report.h"

/* Sets the path of a new export, and refuses what cannot be a disk. */
int backing_choose(json_object *record, const char *path, bool persist);

/* Fails if it is mounted, is swap, or is behind a loop device or any other target. */
int backing_check_unused(const char *path);

bool is_same_file(const char *one, const char *other);

#endif
