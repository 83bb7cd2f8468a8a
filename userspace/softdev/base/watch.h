/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Calls a handler when a descriptor is readable. All of this needs the lock of the watch's worker.
 */
#ifndef TUSSAH_SOFTDEV_BASE_WATCH_H
#define TUSSAH_SOFTDEV_BASE_WATCH_H

#include "userspace/softdev/base/softdev.h"

/* A handler may free its own watch, but no other, because that one's event may be pending. */
struct fd_watch {
	int fd;
	void (*ready)(struct fd_watch *watch);
	struct worker *worker; /* watch_add() sets it */
};

/* Returns 0 or -errno. */
int watch_add(struct worker *worker, struct fd_watch *watch);
void watch_remove(struct fd_watch *watch);
/* Removes the watch and closes its descriptor. Does nothing if that is already closed. */
void watch_close(struct fd_watch *watch);
/* Runs the handlers of the readable descriptors, without waiting. Returns whether any ran. */
bool watch_run_ready(struct worker *worker);

#endif
