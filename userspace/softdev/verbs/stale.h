/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Detects stale registrations: regions whose memory was unmapped. stale.c has the design. */
#ifndef TUSSAH_SOFTDEV_VERBS_STALE_H
#define TUSSAH_SOFTDEV_VERBS_STALE_H

#include "userspace/softdev/verbs/objects.h"

/* These need the engine's lock, and do nothing for an on-demand region. */
void stale_watch(struct soft_mr *mr);
void stale_unwatch(struct soft_mr *mr);
/* Watches the inherited regions again in the child of a fork(), which has no userfaultfd. */
void stale_watch_inherited(void);

/* No region becomes stale between these two calls. */
void stale_lock(void);
void stale_unlock(void);
bool stale_overlaps(const struct soft_mr *mr, const void *address, size_t length);

/*
 * Marks a range as unmapped. Any thread may call this, with any locks held. Regions registered
 * after `moment`, a value of stale_moment(), are left alone: once the old pages are gone, another
 * thread may map and register new ones at the same address.
 */
void stale_mark(const void *address, size_t length, u64 moment);
u64 stale_moment(void);
#define STALE_NOW UINT64_MAX

/* These do the same for userfaultfd. An event must be read between the first and stale_unlock(). */
void stale_begin_events(void);
/* `discarded` means madvise(), which leaves the pages of a shared mapping in place. */
void stale_mark_event(uintptr_t start, uintptr_t end, bool discarded);

#endif
