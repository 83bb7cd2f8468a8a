/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * This process's slot (lib/softdev/rendezvous.h): the socket on which other processes reach it, and
 * what it can learn of other slots. All of this needs the engine's lock, unless it says otherwise.
 */
#ifndef TUSSAH_SOFTDEV_LINK_COMMON_SLOT_H
#define TUSSAH_SOFTDEV_LINK_COMMON_SLOT_H

#include "userspace/softdev/base/watch.h"

/* Takes ownership of both descriptors. */
typedef void hello_handler(int socket, int passed, const struct soft_hello *hello);

/* Takes a free slot and listens on it. Returns 0 or -errno, and logs the cause of a failure. */
int slot_open(hello_handler *handler);
void slot_close(void);

/* Calls `died` when the process in `slot` dies. Returns false if it is already dead. */
bool slot_watch(u32 slot, void (*died)(u32 slot));

/* Any worker's lock is enough for the rest. */

/*
 * Sends a hello that passes one end of a new socket pair, and returns the other end, or -errno.
 * This needs no lock.
 */
int slot_call(u32 slot, int purpose);
/* Whether a process has connected to us since the last call with `seen`, which starts as 0. */
bool slot_had_callers(u32 *seen);
/* Returns the errno value if we last failed to accept a connection, and otherwise 0. */
int slot_accept_error(void);
/* Whether an errno value means that we lack descriptors or memory. If so, it logs that once. */
bool slot_is_local_error(int error);
/* With --link udp or raw: whether the process in `slot` has the same. If not, it logs that once. */
bool slot_has_our_link(u32 slot);

#endif
