/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The sending side of the UDP link. Its GSO batches (UDP_SEGMENT) leave in one sendmmsg(), when the
 * queue is full or at gso_flush().
 */
#ifndef TUSSAH_SOFTDEV_LINK_UDP_GSO_H
#define TUSSAH_SOFTDEV_LINK_UDP_GSO_H

#include "userspace/softdev/link/common/frame.h"

/* Returns 0 or -ENOMEM. */
int gso_open(struct worker *worker);
/* Drops all that is queued, and closes the sending sockets. They are opened again when needed. */
void gso_reset(struct worker *worker);
/* Sends what is queued, and then closes those sockets. */
void gso_forget_sockets(struct worker *worker);
void gso_close(struct worker *worker);

/* These are operations of struct link_ops. */
int gso_reserve(struct worker *worker, const struct link_envelope *envelope, u32 length,
		u8 **frame);
u16 gso_place(struct worker *worker, struct roce_path *path, u32 endpoint, u32 length);
void gso_commit(struct worker *worker, const struct link_envelope *envelope, u32 length);
void gso_flush(struct worker *worker);

#endif
