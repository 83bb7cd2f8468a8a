/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Keeps writes away from a device or a file that is in use. */
#ifndef TUSSAH_PERF_STORAGE_GUARD_H
#define TUSSAH_PERF_STORAGE_GUARD_H

/*
 * Fails the run if `fd`, a block device or a regular file, is in use. A device is then claimed
 * until we exit, so that it cannot be mounted meanwhile.
 */
void guard_claim(int fd, const char *path);

#endif
