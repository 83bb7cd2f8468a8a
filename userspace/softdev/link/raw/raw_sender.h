/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The sending side of the raw link. Its frames leave in one sendmmsg(), when the queue is full or
 * at raw_flush(). Those of RoCEv2 form GSO batches.
 */
#ifndef TUSSAH_SOFTDEV_LINK_RAW_RAW_SENDER_H
#define TUSSAH_SOFTDEV_LINK_RAW_RAW_SENDER_H

#include "userspace/softdev/link/common/frame.h"

/* Returns 0 or -errno. */
int raw_sender_open(struct worker *worker);
void raw_sender_close(struct worker *worker);

/* These are operations of struct link_ops. */
int raw_reserve(struct worker *worker, const struct link_envelope *envelope, u32 length,
		u8 **frame);
u16 raw_place(struct worker *worker, struct roce_path *path, u32 endpoint, u32 length);
void raw_commit(struct worker *worker, const struct link_envelope *envelope, u32 length);
void raw_flush(struct worker *worker);

#endif
