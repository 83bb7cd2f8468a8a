/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A snapshot is an archive of a host's files under their own paths, which the functions of sysfs.h
 * can read in place of this host's. Facts that no file holds are JSON files in SNAPSHOT_DIR.
 */
#ifndef TUSSAH_LIB_HOST_SNAPSHOT_H
#define TUSSAH_LIB_HOST_SNAPSHOT_H

#include "userspace/lib/host/host.h"
#include "userspace/lib/util/file_tree.h"

#define SNAPSHOT_DIR "/tussah"
#define SNAPSHOT_SLURMD_UNIT SNAPSHOT_DIR "/slurmd-unit.txt"
#define SNAPSHOT_MAX_PORTS 4096
#define SNAPSHOT_MAX_BOND_MEMBERS 64

/* Adds the file that marks a tree as a snapshot of this host, taken now. */
void snapshot_begin(struct file_tree *tree);

/* Adds a struct as SNAPSHOT_DIR/NAME.json. */
void snapshot_put(struct file_tree *tree, const char *name, const struct field *table,
		  const void *from);

/*
 * Reads a snapshot, or standard input for "-", and makes sysfs.h use it for the rest of the
 * program. Exits with a message if it cannot be read.
 */
void snapshot_open(const char *path);

/* Returns a text such as "node1 at 2027-01-01T12:00:00Z" for the snapshot that is open. */
struct string snapshot_origin(void);

/* Reads a struct from the open snapshot, with only printable text in it, or exits with a message.
 */
void snapshot_get(const char *name, const struct field *table, void *to);

#endif
