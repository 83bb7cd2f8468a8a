/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Looks up a range of this process's addresses. Nothing here allocates or takes a lock. */
#ifndef TUSSAH_SOFTDEV_BASE_MAPPINGS_H
#define TUSSAH_SOFTDEV_BASE_MAPPINGS_H

#include "core/platform.h"

/* The extent of the whole mappings that contain a range. */
struct mappings {
	uintptr_t start, end;
};

/*
 * Whether the whole range is mapped, and also writable if `writable` is set. It touches at most one
 * page of each mapping. If it cannot find out, it returns true. `found` may be NULL.
 */
bool mappings_cover(const void *address, size_t length, bool writable, struct mappings *found);

/* Whether all of the range is known to be MAP_SHARED. */
bool mappings_are_shared(uintptr_t start, uintptr_t end);

/*
 * Keeps a descriptor for later lookups, since opening one takes longer than all the rest. The
 * caller serialises these two. The child of a fork() must close it, because it shows the parent's
 * mappings.
 */
void mappings_keep_open(void);
void mappings_close(void);

#endif
