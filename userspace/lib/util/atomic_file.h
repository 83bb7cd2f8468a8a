/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Replaces a file so that readers, and a crash, see either the old one or the new one whole. */
#ifndef TUSSAH_LIB_UTIL_ATOMIC_FILE_H
#define TUSSAH_LIB_UTIL_ATOMIC_FILE_H

#include <limits.h>
#include <stdio.h>
#include <sys/types.h>

struct atomic_file {
	FILE *stream; /* atomic_file_commit() reports any error in writing to this */
	char path[PATH_MAX], temporary[PATH_MAX];
};

/*
 * A new file gets `mode`. An existing one keeps its mode, and its owner if we are allowed to set
 * it. A symbolic link is followed. A device or a pipe, such as /dev/stdout, is written directly.
 * Returns 0 or -errno.
 */
int atomic_file_open(struct atomic_file *file, const char *path, mode_t mode);

/* Each of these closes the stream. After a failed commit, or an abort, the old file is intact. */
int atomic_file_commit(struct atomic_file *file);
void atomic_file_abort(struct atomic_file *file);

/*
 * Flushes the directory of a committed file. Until then, a power cut may bring back the file that
 * was replaced. Returns 0 or -errno.
 */
int atomic_file_sync_dir(const char *dir);

#endif
