// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/link/raw/raw_sender.h"

#include "userspace/softdev/base/log.h"
#include "userspace/softdev/link/common/delayed_ack.h"
#include "userspace/softdev/link/raw/hop_cache.h"
#include "userspace/softdev/link/raw/packet_socket.h"

#include <stdlib.h>
#include <unistd.h>

#define MAX_QUEUED_FRAMES 32
/*
 * A peer's UDP link needs a source port for each endpoint (udp/gso.c), and takes our IPv4 ID of 0
 * at once only from a port below IP_ID_FOREIGN_PORTS.
 */
#define FIRST_SOURCE_PORT 0x4000

struct raw_sender {
	int fd;
	int explained_error; /* the last errno value that --explain has printed */
	struct hop_cache hops;
	u32 queued;
	/* A multicast frame takes two messages. */
	struct mmsghdr messages[MAX_QUEUED_FRAMES + 1];
	struct {
		struct sockaddr_ll address;
		struct iovec data;
		u8 bytes[ETHERNET_MAX_HEADERS + ROCE_MAX_FRAME];
	} frames[MAX_QUEUED_FRAMES + 1];
};

static void send_queued(struct worker *worker)
{
	struct raw_sender *tx = worker->raw_sender;

	for (u32 done = 0; done < tx->queued;) {
		int sent = sendmmsg(tx->fd, tx->messages + done, tx->queued - done, MSG_DONTWAIT);

		if (sent <= 0) {
			if (errno != tx->explained_error)
				explain("a packet could not be sent: %m");
			tx->explained_error = errno;
			count(worker, COUNT_UNDELIVERABLE, 1);
		}
		done += sent > 0 ? sent : 1;
	}
	tx->queued = 0;
}

static u8 *next_room(struct raw_sender *tx)
{
	return tx->frames[tx->queued].bytes + ETHERNET_MAX_HEADERS;
}

static u8 *make_room(struct worker *worker)
{
	if (worker->raw_sender->queued >= MAX_QUEUED_FRAMES)
		send_queued(worker);
	return next_room(worker->raw_sender);
}

int raw_reserve(struct worker *worker, const struct link_envelope *envelope, u32 length, u8 **frame)
{
	(void)envelope, (void)length;
	*frame = make_room(worker);
	return 0;
}

static void add_message(struct raw_sender *tx, struct sockaddr_ll address, struct iovec data)
{
	tx->frames[tx->queued].address = address;
	tx->frames[tx->queued++].data = data;
}

/* Queues the frame that is in next_room(). The members of a group on this host get a copy. */
static void queue_frame(struct worker *worker, const struct next_hop *hop,
			const struct roce_path *path, u32 length)
{
	struct raw_sender *tx = worker->raw_sender;
	u8 *frame = next_room(tx), *start = ethernet_wrap(&hop->macs, path, frame, length);
	struct iovec data = { start, frame + length - start };

	add_message(tx, packet_socket_address(hop->ifindex, path), data);
	if (hop->ifindex != LOOPBACK_IFINDEX && roce_is_multicast(path->destination))
		add_message(tx, packet_socket_address(LOOPBACK_IFINDEX, path), data);
	worker->has_output = true;
}

static void queue_held_frame(struct worker *worker, const struct next_hop *hop,
			     const struct roce_path *path, const u8 *frame, u32 length)
{
	memcpy(make_room(worker), frame, length);
	queue_frame(worker, hop, path, length);
}

void raw_commit(struct worker *worker, const struct link_envelope *envelope, u32 length)
{
	struct raw_sender *tx = worker->raw_sender;
	struct roce_path path = envelope->path;
	const struct next_hop *hop;

	if (!envelope->is_damaged) {
		path.source_port = FIRST_SOURCE_PORT + envelope->endpoint;
		roce_append_icrc(&path, 0, next_room(tx), length);
	}
	hop = hop_cache_route(&tx->hops, envelope->device, &path, next_room(tx), length);
	if (hop)
		queue_frame(worker, hop, &path, length);
}

/* The ACK goes last, so that the peer can start on a reply while we send it. */
void raw_flush(struct worker *worker)
{
	if (!worker->raw_sender->queued)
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
	for (u32 i = 0; i < ARRAY_SIZE(tx->messages); i++)
		tx->messages[i].msg_hdr = (struct msghdr){
			.msg_name = &tx->frames[i].address,
			.msg_namelen = sizeof(tx->frames[i].address),
			.msg_iov = &tx->frames[i].data,
			.msg_iovlen = 1,
		};
	tx->fd = packet_socket_open();
	worker->raw_sender = tx;
	return tx->fd < 0 ? tx->fd : 0;
}

int raw_sender_socket(const struct worker *worker)
{
	return worker->raw_sender->fd;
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
