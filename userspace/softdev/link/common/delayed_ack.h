/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Between hosts, an ACK may wait so that it leaves with the next frame, because a system call of
 * its own would double a round trip. The broker sends it if this process dies meanwhile.
 */
#ifndef TUSSAH_SOFTDEV_LINK_COMMON_DELAYED_ACK_H
#define TUSSAH_SOFTDEV_LINK_COMMON_DELAYED_ACK_H

#include "userspace/softdev/link/common/frame.h"

/* Shares with the broker the memory in which the worker keeps a delayed ACK. */
void delayed_ack_share(struct worker *worker);
/* Drops the ACK, and that memory. */
void delayed_ack_forget(struct worker *worker);

/* Returns false if no broker would send the ACK should this process die. */
bool delayed_ack_hold(struct worker *worker, const struct link_ops *link,
		      const struct link_envelope *envelope, const struct packet *ack);
/* Queues the delayed ACK on its link, if there is one. */
void delayed_ack_queue(struct worker *worker);
/* A link calls this when it has sent all that was queued. */
void delayed_ack_saw_send(struct worker *worker);

#endif
