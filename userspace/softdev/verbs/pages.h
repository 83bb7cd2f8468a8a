/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * All reads and writes of registered memory. The usual way is a guarded copy (guard.h). A region
 * that is on demand or partly stale (stale.h) takes a slower way. All of this needs a worker's
 * lock.
 */
#ifndef TUSSAH_SOFTDEV_VERBS_PAGES_H
#define TUSSAH_SOFTDEV_VERBS_PAGES_H

#include "core/transport/memory.h"

/* Whether any part of the key's region is stale. For a window, that is the region it is bound to.
 */
bool pages_key_is_stale(u32 key);

#endif
