/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Writes a file tree as a gzipped tar archive in GNU's format, and reads an untrusted one back. */
#ifndef TUSSAH_LIB_HOST_ARCHIVE_H
#define TUSSAH_LIB_HOST_ARCHIVE_H

#include "userspace/lib/util/file_tree.h"

#define ARCHIVE_MAX_MIB 512 /* unpacked, with the headers */
#define ARCHIVE_MAX_FILE_MIB 16

/*
 * Puts the tree under the directory `top`, readable by its owner alone, and closes `fd`. Returns 0
 * or -errno, which is -EFBIG if archive_read() would refuse the result.
 */
int archive_write(int fd, const struct file_tree *tree, const char *top);

/*
 * Adds what is under the archive's top directory to `tree`, and closes `fd`. Nothing is written to
 * disk. Returns NULL, or what is wrong with the archive.
 */
const char *archive_read(int fd, struct file_tree *tree);

#endif
