/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Emulates /sys/class/infiniband and infiniband_verbs. Our devices' files are in a temporary
 * directory, with links to the kernel's beside them, and the wrappers in files.c redirect paths
 * there. A host without /dev/infiniband gets that too.
 */
#ifndef TUSSAH_SOFTDEV_PRELOAD_SYSFS_H
#define TUSSAH_SOFTDEV_PRELOAD_SYSFS_H

#include "userspace/softdev/base/softdev.h"

#include <limits.h>

/* Is set while libibverbs looks for the kernel's devices, so that it does not find ours. */
extern THREAD_LOCAL bool sysfs_hides_uverbs;

bool sysfs_is_ours(const char *path);
bool sysfs_may_match(const char *pattern);
/* Returns the path to use instead of `path`. It may be in `buffer`. */
const char *sysfs_redirect(const char *path, char buffer[PATH_MAX]);
/* Keeps the directory across exec, for a program that has made it its working directory. */
void sysfs_keep_across_exec(void);

#endif
