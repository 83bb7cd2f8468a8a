/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The frames that the UDP link or the raw link has not sent yet. Consecutive frames of one size on
 * one path form a GSO batch, which the kernel or the network adapter cuts into packets. A frame's
 * index in its batch becomes its IPv4 ID, so its ICRC depends on that.
 */
#ifndef TUSSAH_SOFTDEV_LINK_COMMON_GSO_QUEUE_H
#define TUSSAH_SOFTDEV_LINK_COMMON_GSO_QUEUE_H

#include "userspace/softdev/link/common/frame.h"

#include <sys/socket.h>

#define GSO_MAX_BATCHES 32
/* These are the kernel's limits for one batch. */
#define GSO_MAX_FRAMES 64
#define GSO_MAX_BYTES 65000
/* The buffer is small, so that the receiver can start on some batches while we build the next. */
#define GSO_BUFFER_SIZE (2 * GSO_MAX_BYTES)

struct gso_batch {
	struct roce_path path;
	u8 *bytes;
	u32 length, frame_size, frames;
	bool closed;
};

struct gso_queue {
	bool lacks_gso;
	int explained_error; /* the last errno value that --explain has printed */
	u32 batch_count, used;
	struct gso_batch batches[GSO_MAX_BATCHES];
	u8 bytes[GSO_BUFFER_SIZE + ROCE_MAX_FRAME];
};

/* The next frame is built here. The queue must be sent first if it is full. */
static inline u8 *gso_queue_room(struct gso_queue *queue)
{
	return queue->bytes + queue->used;
}

static inline void gso_queue_clear(struct gso_queue *queue)
{
	queue->batch_count = queue->used = 0;
}

bool gso_queue_is_full(const struct gso_queue *queue);

/* Returns the index that the next frame will have. An index of 0 starts a new batch. */
u16 gso_queue_index(const struct gso_queue *queue, const struct roce_path *path, u32 length);
/* Adds the frame that is in the room. With `is_last`, no other frame may follow in its batch. */
void gso_queue_append(struct gso_queue *queue, const struct roce_path *path, u16 index, u32 length,
		      bool is_last);

/* Sends one frame. Returns whether it could, and otherwise sets errno. */
typedef bool gso_frame_sender(struct worker *worker, u32 batch_index, u8 *frame, u32 length);

/*
 * Sends and clears the queue, given a message for each batch. If the kernel refuses a batch and may
 * lack GSO, this tries each frame alone, and ends batching if that works.
 */
void gso_queue_send(struct gso_queue *queue, struct worker *worker, int fd,
		    struct mmsghdr *messages, gso_frame_sender *send_alone);

#endif
