/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Reads and writes the one-line files of /sys and /proc. Each function takes a directory and a
 * name in it. Devices come and go, and drivers leave attributes out, so a file that cannot be read
 * is no error: its value is unknown.
 */
#ifndef TUSSAH_LIB_HOST_SYSFS_H
#define TUSSAH_LIB_HOST_SYSFS_H

#include <glob.h>
#include <stdbool.h>
#include <stdint.h>

#include "userspace/lib/util/string.h"
#include "userspace/lib/util/text.h"

#define SYSFS_PCI_DEVICES "/sys/bus/pci/devices"
#define SYSFS_INTERFACES "/sys/class/net"
#define SYSFS_RDMA_DEVICES "/sys/class/infiniband"

/* tussah storage compares what it reads with what it has stored, so this limit must not change. */
#define SYSFS_TEXT_MAX 255

/*
 * Returns the first line, up to SYSFS_TEXT_MAX bytes, trimmed, and with '?' for all but printable
 * ASCII. It is empty if unknown.
 */
struct string sysfs_text(const char *dir, const char *name);

/* Like sysfs_text(), but returns a string that the caller frees. */
char *sysfs_strdup(const char *dir, const char *name);

/* Returns the last component of a symbolic link's target, which is empty if unknown. */
struct string sysfs_link(const char *dir, const char *name);

/* Reads a decimal number, or a hexadecimal one after 0x. Returns -1 if it is unknown. */
int64_t sysfs_number(const char *dir, const char *name);

/* Reads a number such as the 2.5 in "2.5 Gb/sec", and multiplies it by 1000. -1 means unknown. */
int64_t sysfs_thousandths(const char *dir, const char *name);

bool sysfs_has(const char *dir, const char *name);

/* Like text_open(), for a file that describes the host. */
int sysfs_open(struct text *text, const char *path, size_t max_bytes);

/* Lists the paths that match `pattern`, with mlx5_2 before mlx5_10. Free them with globfree(). */
glob_t sysfs_list(const char *dir, const char *pattern);

/* Like sysfs_list(), but in the order of strcmp(), which suits hexadecimal addresses. */
glob_t sysfs_list_addresses(const char *dir, const char *pattern);

size_t sysfs_count(const char *dir, const char *pattern);

struct file_tree;

/* Makes the functions above read these files, which a snapshot holds, in place of this host's. */
void sysfs_use_tree(struct file_tree *tree);

/* Returns what sysfs_use_tree() was given, or NULL. */
struct file_tree *sysfs_tree(void);

/* Writes `value` and a newline. Returns 0 or -errno. */
int sysfs_write(const char *dir, const char *name, const char *value);

#endif
