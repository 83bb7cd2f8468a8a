/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Writes a port's counter into its sysfs file, just before a program opens that. */
#ifndef TUSSAH_SOFTDEV_PRELOAD_SYSFS_COUNTERS_H
#define TUSSAH_SOFTDEV_PRELOAD_SYSFS_COUNTERS_H

#include "userspace/softdev/base/port_counters.h"

extern const char *const sysfs_counter_names[PORT_COUNTERS];

/*
 * Takes the arguments of openat(), after any redirection. Does nothing for another file. Returns
 * false, and sets errno, if the counter's value is not known.
 */
bool sysfs_counters_refresh(int at, const char *path);

#endif
