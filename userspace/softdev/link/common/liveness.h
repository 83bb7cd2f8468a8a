/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * An adapter answers for a process that is stopped, as in a debugger, and we cannot. So before a
 * timeout counts against a process on this host, we ping that process. One that runs first handles
 * every packet that has arrived, and then answers. One that is dead closes the socket. One that is
 * stopped does neither.
 */
#ifndef TUSSAH_SOFTDEV_LINK_COMMON_LIVENESS_H
#define TUSSAH_SOFTDEV_LINK_COMMON_LIVENESS_H

#include "core/transport/host.h"

/*
 * Judges the process in `slot`, without blocking. For PEER_IS_STOPPED, which also covers the wait
 * for an answer, it sets *wait to the time until the caller should ask again. Any worker's lock is
 * enough.
 */
enum peer_liveness liveness_of(u32 slot, u64 *wait);

/* These need the engine's lock. The first takes the descriptor that came with SOFT_HELLO_PING. */
void liveness_answer(int passed);
void liveness_close(void);

#endif
