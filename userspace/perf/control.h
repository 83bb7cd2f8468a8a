/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The control channel to the other end, which carries the messages of protocol.h. A process has
 * one.
 *
 * Until the HELLO messages have been exchanged, the main thread reads the channel itself. Then
 * control_watch() starts a watchdog thread, which becomes the only reader. It queues messages for
 * control_receive() and sends heartbeats, so that the measuring loops need no system call and no
 * timeout. It ends the process through fail() if the other end reports an error, closes the channel
 * or stays silent, or if the expected traffic stops.
 *
 * One mutex protects the queue, and another keeps the lines that the two threads send from mixing.
 * The rest of what they share is atomic.
 */
#ifndef TUSSAH_PERF_CONTROL_H
#define TUSSAH_PERF_CONTROL_H

#include <stdatomic.h>

#include "userspace/perf/protocol.h"

/* `other` names the other end in error messages. The string is not copied. */
void control_open(int in, int out, const char *other);

/*
 * Waits for HELLO, and skips other lines such as a login banner. Call it before control_watch().
 * Returns NULL, or what the other end did wrong.
 */
const char *control_await_hello(struct control_message *message, int seconds);

void control_watch(int timeout_seconds);

/*
 * While a hint is set, the run fails if meter_progress stops changing. The hint is appended to that
 * error. NULL turns the check off.
 */
void control_expect_traffic(const char *hint);

void control_send(const struct control_message *message);

/* Waits for the next message, which must be of this type. BYE may come instead of BEGIN. */
struct control_message control_receive(enum message_type type);

/* Sends our connection information and returns the other end's. It also acts as a barrier. */
struct connection_info control_exchange(const struct connection_info *ours);

extern atomic_int control_waiting;

/* Tells whether control_receive() would return at once. */
static inline bool control_has_message(void)
{
	return atomic_load_explicit(&control_waiting, memory_order_relaxed);
}

/*
 * Waits, for at most the watchdog's timeout, until the other end closes the channel. It does not
 * wait for an end that has already been silent for that long.
 */
void control_await_close(void);

/* Sends BYE, after which the other end may close the channel. */
void control_close(void);

#endif
