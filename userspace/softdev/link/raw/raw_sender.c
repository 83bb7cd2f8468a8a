// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * A virtio header before each Ethernet frame asks the kernel to cut a GSO batch, and to finish the
 * UDP checksum. So the frames go through the interface's queueing discipline, since a packet socket
 * that passes it by gets neither done in software.
 */
#include "userspace/softdev/link/raw/raw_sender.h"

#include "userspace/softdev/link/common/delayed_ack.h"
#include "userspace/softdev/link/common/gso_queue.h"
#include "userspace/softdev/link/raw/hop_cache.h"
#include "userspace/softdev/link/raw/packet_socket.h"

#include <linux/virtio_net.h>
#include <stdlib.h>
#include <unistd.h>

/* New in Linux 6.2. */
#ifndef VIRTIO_NET_HDR_GSO_UDP_L4
#define VIRTIO_NET_HDR_GSO_UDP_L4 5
#endif

/*
 * A peer's UDP link needs a source port for each endpoint (udp/gso.c), and takes our IPv4 IDs at
 * once only from a port below IP_ID_FOREIGN_PORTS.
 */
#define FIRST_SOURCE_PORT 0x4000

/* All that sendmsg() needs beside the frames. */
struct raw_message {
	struct sockaddr_ll address;
	struct iovec parts[2];
	struct {
		struct virtio_net_hdr offload;
		u8 ethernet[ETHERNET_MAX_HEADERS];
	} head;
};

struct raw_sender {
	int fd;
	u8 device; /* that of the batch which is still open */
	struct hop_cache hops;
	struct next_hop batch_hops[GSO_MAX_BATCHES];
	struct raw_message messages[GSO_MAX_BATCHES];
	struct mmsghdr headers[GSO_MAX_BATCHES];
	struct gso_queue queue;
};

/* `frames` are all those of the batch, or one of them. */
static struct msghdr wrap_frames(struct raw_sender *tx, u32 batch_index, u8 *frames, u32 length)
{
	const struct gso_batch *batch = &tx->queue.batches[batch_index];
	const struct next_hop *hop = &tx->batch_hops[batch_index];
	struct raw_message *message = &tx->messages[batch_index];
	struct virtio_net_hdr *offload = &message->head.offload;
	u32 size = ethernet_headers(&hop->macs, &batch->path, length, message->head.ethernet);

	*offload = (struct virtio_net_hdr){ 0 };
	if (length > batch->frame_size) {
		offload->gso_type = VIRTIO_NET_HDR_GSO_UDP_L4;
		offload->gso_size = batch->frame_size;
	}
	if (offload->gso_type || ethernet_type(&batch->path) == ETHERNET_TYPE_IPV6) {
		offload->flags = VIRTIO_NET_HDR_F_NEEDS_CSUM;
		offload->hdr_len = size;
		offload->csum_start = size - ROCE_UDP_SIZE;
		offload->csum_offset = ETHERNET_UDP_CHECKSUM_OFFSET;
		ethernet_begin_udp_checksum(&batch->path, length, message->head.ethernet);
	}
	message->address = packet_socket_address(hop->ifindex, &batch->path);
	message->parts[0] = (struct iovec){ &message->head, sizeof(*offload) + size };
	message->parts[1] = (struct iovec){ frames, length };
	return (struct msghdr){ .msg_name = &message->address,
				.msg_namelen = sizeof(message->address),
				.msg_iov = message->parts,
				.msg_iovlen = ARRAY_SIZE(message->parts) };
}

static bool send_raw_alone(struct worker *worker, u32 batch_index, u8 *frame, u32 length)
{
	struct msghdr header = wrap_frames(worker->raw_sender, batch_index, frame, length);

	return sendmsg(worker->raw_sender->fd, &header, MSG_DONTWAIT) >= 0;
}

static void send_queued(struct worker *worker)
{
	struct raw_sender *tx = worker->raw_sender;
	struct gso_queue *queue = &tx->queue;

	for (u32 i = 0; i < queue->batch_count; i++)
		tx->headers[i].msg_hdr =
			wrap_frames(tx, i, queue->batches[i].bytes, queue->batches[i].length);
	gso_queue_send(queue, worker, tx->fd, tx->headers, send_raw_alone);
}

static u8 *make_room(struct worker *worker)
{
	if (gso_queue_is_full(&worker->raw_sender->queue))
		send_queued(worker);
	return gso_queue_room(&worker->raw_sender->queue);
}

/* Two VLANs can have the same link-local addresses, so a path does not tell their frames apart. */
int raw_reserve(struct worker *worker, const struct link_envelope *envelope, u32 length, u8 **frame)
{
	(void)length;
	if (envelope->device != worker->raw_sender->device)
		send_queued(worker);
	worker->raw_sender->device = envelope->device;
	*frame = make_room(worker);
	return 0;
}

static void start_raw_batch(struct worker *worker, const struct next_hop *hop,
			    const struct roce_path *path, u32 length, bool is_last)
{
	struct raw_sender *tx = worker->raw_sender;

	tx->batch_hops[tx->queue.batch_count] = *hop;
	gso_queue_append(&tx->queue, path, 0, length, is_last);
	worker->has_output = true;
}

/* Queues the frame that is in the room. The members of a group on this host get a copy. */
static void queue_first_frame(struct worker *worker, const struct next_hop *hop,
			      const struct roce_path *path, u32 length, bool is_last)
{
	bool needs_copy = hop->ifindex != LOOPBACK_IFINDEX && roce_is_multicast(path->destination);
	const u8 *frame = gso_queue_room(&worker->raw_sender->queue);

	start_raw_batch(worker, hop, path, length, is_last || needs_copy || path->is_v1);
	if (!needs_copy)
		return;
	memmove(make_room(worker), frame, length);
	start_raw_batch(worker, &(struct next_hop){ LOOPBACK_IFINDEX, hop->macs }, path, length,
			true);
}

static void queue_held_frame(struct worker *worker, const struct next_hop *hop,
			     const struct roce_path *path, const u8 *frame, u32 length)
{
	memcpy(make_room(worker), frame, length);
	queue_first_frame(worker, hop, path, length, true);
}

u16 raw_place(struct worker *worker, struct roce_path *path, u32 endpoint, u32 length)
{
	path->source_port = FIRST_SOURCE_PORT + endpoint;
	return gso_queue_index(&worker->raw_sender->queue, path, length);
}

void raw_commit(struct worker *worker, const struct link_envelope *envelope, u32 length)
{
	struct raw_sender *tx = worker->raw_sender;
	struct roce_path path = envelope->path;
	u16 index = envelope->is_damaged ? 0 : raw_place(worker, &path, envelope->endpoint, length);
	u8 *frame = gso_queue_room(&tx->queue);
	const struct next_hop *hop;

	if (!envelope->is_damaged && !envelope->is_sealed)
		roce_append_icrc(&path, index, frame, length);
	if (index) {
		gso_queue_append(&tx->queue, &path, index, length, false);
		return;
	}
	hop = hop_cache_route(&tx->hops, envelope->device, &path, frame, length);
	if (hop)
		queue_first_frame(worker, hop, &path, length, envelope->is_damaged);
}

/* The ACK goes last, since only the last frame of a batch may be shorter than the others. */
void raw_flush(struct worker *worker)
{
	if (!worker->raw_sender->queue.batch_count)
		return;
	delayed_ack_queue(worker);
	send_queued(worker);
	delayed_ack_saw_send(worker);
}

int raw_sender_open(struct worker *worker)
{
	struct raw_sender *tx = calloc(1, sizeof(*tx));

	if (!tx || hop_cache_init(&tx->hops, worker, queue_held_frame)) {
		free(tx);
		return -ENOMEM;
	}
	tx->fd = packet_socket_open();
	worker->raw_sender = tx;
	if (tx->fd < 0)
		return tx->fd;
	if (setsockopt(tx->fd, SOL_PACKET, PACKET_VNET_HDR, &(int){ 1 }, sizeof(int)))
		return -errno;
	return 0;
}

void raw_sender_close(struct worker *worker)
{
	struct raw_sender *tx = worker->raw_sender;

	if (!tx)
		return;
	hop_cache_destroy(&tx->hops);
	if (tx->fd >= 0)
		close(tx->fd);
	free(tx);
	worker->raw_sender = NULL;
}
