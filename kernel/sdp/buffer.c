// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "kernel/sdp/buffer.h"

#include <linux/slab.h>

/* Many kernels clear each allocation, which would cost as much as the copy. */
#define MAX_SPARES 16

static void free_buffer(struct sdp_buffer *buffer)
{
	kfree(buffer->data);
	kfree(buffer);
}

struct sdp_buffer *sdp_buffer_get(struct sdp_queue *spares, u32 size)
{
	struct sdp_buffer *buffer;

	if (size == SDP_BUFFER_SIZE && spares->count)
		return sdp_queue_take(spares);
	buffer = kzalloc(sizeof(*buffer), GFP_KERNEL_ACCOUNT);
	if (!buffer)
		return NULL;
	buffer->size = size;
	buffer->data = kmalloc(size, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (buffer->data)
		return buffer;
	kfree(buffer);
	return NULL;
}

void sdp_buffer_put(struct sdp_queue *spares, struct sdp_buffer *buffer)
{
	if (buffer->size != SDP_BUFFER_SIZE || spares->count >= MAX_SPARES) {
		free_buffer(buffer);
		return;
	}
	buffer->start = buffer->end = buffer->flags = 0;
	sdp_queue_add(spares, buffer);
}

void sdp_queue_init(struct sdp_queue *queue)
{
	*queue = (struct sdp_queue){ .buffers = LIST_HEAD_INIT(queue->buffers) };
}

void sdp_queue_add(struct sdp_queue *queue, struct sdp_buffer *buffer)
{
	list_add_tail(&buffer->node, &queue->buffers);
	queue->count++;
	queue->memory += buffer->size;
	queue->bytes += sdp_buffer_length(buffer);
}

struct sdp_buffer *sdp_queue_take(struct sdp_queue *queue)
{
	struct sdp_buffer *buffer = list_first_entry(&queue->buffers, struct sdp_buffer, node);

	list_del(&buffer->node);
	queue->count--;
	queue->memory -= buffer->size;
	queue->bytes -= sdp_buffer_length(buffer);
	return buffer;
}

void sdp_queue_purge(struct sdp_queue *queue)
{
	while (queue->count)
		free_buffer(sdp_queue_take(queue));
}
