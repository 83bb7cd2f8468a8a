/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Writes the files that stand for /sys/class/infiniband and /sys/class/infiniband_verbs. */
#ifndef TUSSAH_SOFTDEV_PRELOAD_SYSFS_TREE_H
#define TUSSAH_SOFTDEV_PRELOAD_SYSFS_TREE_H

#include "core/platform.h"

#define SYSFS_CLASSES "/sys/class/"
#define DEVICE_CLASS "infiniband"
#define VERBS_CLASS "infiniband_verbs"
#define UVERBS_PREFIX "uverbs_"
/* Beside the classes, this stands for /dev/infiniband. */
#define NODE_DIRECTORY "dev"

/*
 * `root` is the directory that stands for /sys/class. These return 0 or -errno, and need the lock
 * in sysfs.c. The second writes again what has changed in the ports.
 */
int sysfs_tree_fill(int root);
int sysfs_tree_update(int root);

/* A reader gets the old file or the new one, and never half of either. Returns 0 or -errno. */
int sysfs_tree_replace(int directory, const char *name, const char *text);

#endif
