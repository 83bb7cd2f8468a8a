// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/link/common/gso_queue.h"

#include "core/wire/ip_id.h"
#include "userspace/softdev/base/log.h"

static_assert(GSO_MAX_FRAMES <= IP_ID_BATCH, "a receiver expects no higher identification");

/* It also counts as full if a whole new batch would not fit. */
bool gso_queue_is_full(const struct gso_queue *queue)
{
	if (queue->used + GSO_MAX_BYTES <= GSO_BUFFER_SIZE)
		return queue->batch_count == GSO_MAX_BATCHES;
	return queue->batches[queue->batch_count - 1].closed || queue->used > GSO_BUFFER_SIZE ||
	       queue->batch_count == GSO_MAX_BATCHES;
}

/* The small fields were just stored one by one, so the wide loads of memcmp() would stall. */
static bool is_same_path(const struct roce_path *a, const struct roce_path *b)
{
	return a->source_port == b->source_port && !memcmp(a->source, b->source, GID_SIZE) &&
	       a->traffic_class == b->traffic_class && a->is_v1 == b->is_v1 &&
	       !memcmp(a->destination, b->destination, GID_SIZE) && a->hop_limit == b->hop_limit;
}

/* Only the last frame of a batch may be shorter than the others. */
u16 gso_queue_index(const struct gso_queue *queue, const struct roce_path *path, u32 length)
{
	const struct gso_batch *last =
		&queue->batches[queue->batch_count ? queue->batch_count - 1 : 0];

	if (!queue->batch_count || last->closed || length > last->frame_size ||
	    !is_same_path(&last->path, path))
		return 0;
	return last->frames;
}

void gso_queue_append(struct gso_queue *queue, const struct roce_path *path, u16 index, u32 length,
		      bool is_last)
{
	struct gso_batch *batch =
		&queue->batches[index ? queue->batch_count - 1 : queue->batch_count++];

	if (!index)
		*batch = (struct gso_batch){ *path, gso_queue_room(queue), .frame_size = length };
	queue->used += length;
	batch->frames++;
	batch->length += length;
	batch->closed = is_last || queue->lacks_gso || length < batch->frame_size ||
			batch->frames == GSO_MAX_FRAMES || batch->length + length > GSO_MAX_BYTES;
}

static void report_failure(struct gso_queue *queue, struct worker *worker, u32 frames)
{
	if (errno != queue->explained_error)
		explain("a packet could not be sent: %m");
	queue->explained_error = errno;
	count(worker, COUNT_UNDELIVERABLE, frames);
}

/*
 * Older kernels refuse GSO on an interface without checksum offload, and before Linux 6.2 on any
 * packet socket.
 */
static void handle_refusal(struct gso_queue *queue, struct worker *worker, u32 batch_index,
			   gso_frame_sender *send_alone)
{
	const struct gso_batch *batch = &queue->batches[batch_index];

	if (batch->frames == 1 || (errno != EIO && errno != EINVAL)) {
		report_failure(queue, worker, batch->frames);
		return;
	}
	for (u32 done = 0; done < batch->length; done += batch->frame_size) {
		u32 length = min_u32(batch->length - done, batch->frame_size);

		roce_append_icrc(&batch->path, 0, batch->bytes + done, length);
		if (!send_alone(worker, batch_index, batch->bytes + done, length))
			report_failure(queue, worker, 1);
		else if (!done)
			queue->lacks_gso = true;
	}
}

void gso_queue_send(struct gso_queue *queue, struct worker *worker, int fd,
		    struct mmsghdr *messages, gso_frame_sender *send_alone)
{
	for (u32 done = 0; done < queue->batch_count;) {
		int sent = sendmmsg(fd, messages + done, queue->batch_count - done, MSG_DONTWAIT);

		if (sent <= 0)
			handle_refusal(queue, worker, done, send_alone);
		done += sent > 0 ? sent : 1;
	}
	gso_queue_clear(queue);
}
