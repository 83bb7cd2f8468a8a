// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/link/udp/gso.h"

#include "core/wire/ip_id.h"
#include "userspace/lib/util/key_map.h"
#include "userspace/softdev/base/log.h"
#include "userspace/softdev/link/common/delayed_ack.h"
#include "userspace/softdev/link/udp/datagram.h"
#include "userspace/softdev/link/udp/udp.h"

#include <stdlib.h>
#include <unistd.h>

#define MAX_BATCHES 32
/* These are the kernel's limits for one GSO batch. */
#define MAX_BATCH_FRAMES 64
#define MAX_BATCH_BYTES 65000
/* The buffer is small, so that the receiver can start on some batches while we build the next. */
#define TX_BUFFER_SIZE (2 * MAX_BATCH_BYTES)

static_assert(MAX_BATCH_FRAMES <= IP_ID_BATCH, "a receiver expects no higher identification");

struct tx_socket {
	int fd;
	u16 port;
	u8 hop_limit; /* the socket's default for unicast; 0 if we do not know it */
};

struct gso_batch {
	struct roce_path path;
	u32 frame_size, frames;
	bool closed;
	struct datagram datagram;
};

struct gso_sender {
	struct worker *worker;
	struct key_map tx_sockets;
	bool lacks_gso;
	int explained_error; /* the last errno value that --explain has printed */

	struct tx_socket tx_socket;
	u32 tx_socket_key, ifindex, batch_count, used;
	struct gso_batch batches[MAX_BATCHES];
	struct mmsghdr headers[MAX_BATCHES];
	u8 bytes[TX_BUFFER_SIZE + ROCE_MAX_FRAME];
};

int gso_open(struct worker *worker)
{
	worker->gso = calloc(1, sizeof(*worker->gso));
	if (!worker->gso)
		return -ENOMEM;
	worker->gso->worker = worker;
	return 0;
}

static void close_tx_sockets(struct gso_sender *tx)
{
	const struct tx_socket *tx_socket;

	for (size_t at = 0; (tx_socket = key_map_next(&tx->tx_sockets, &at));)
		close(tx_socket->fd);
	key_map_free_values(&tx->tx_sockets);
	tx->tx_socket_key = 0;
}

void gso_reset(struct worker *worker)
{
	struct gso_sender *tx = worker->gso;

	close_tx_sockets(tx);
	delayed_ack_forget(worker);
	tx->batch_count = tx->used = 0;
}

void gso_close(struct worker *worker)
{
	if (worker->gso)
		gso_reset(worker);
	free(worker->gso);
	worker->gso = NULL;
}

static u32 tx_socket_key(const struct link_envelope *envelope)
{
	return (envelope->device * SOFT_PORT_MAX_GIDS + envelope->source_index + 1u) << 16 |
	       envelope->endpoint;
}

static struct tx_socket *new_tx_socket(struct gso_sender *tx, const struct link_envelope *envelope)
{
	struct tx_socket *tx_socket = malloc(sizeof(*tx_socket));

	if (!tx_socket)
		return NULL;
	tx_socket->fd =
		datagram_tx_socket(envelope->path.source, softdev.ports[envelope->device].ifindex,
				   envelope->path.hop_limit, &tx_socket->port);
	tx_socket->hop_limit = envelope->path.hop_limit;
	if (tx_socket->fd >= 0 &&
	    !key_map_try_put(&tx->tx_sockets, tx_socket_key(envelope), tx_socket))
		return tx_socket;
	if (tx_socket->fd >= 0)
		close(tx_socket->fd);
	free(tx_socket);
	return NULL;
}

/*
 * The receiver's GRO merges the packets from one source port, and steers them all by the first
 * packet's endpoint. So the frames for each endpoint are sent from a port of their own.
 */
static struct tx_socket tx_socket_for(struct gso_sender *tx, const struct link_envelope *envelope)
{
	const struct tx_socket *tx_socket = NULL;

	if (SLOT_OF_ENDPOINT(envelope->endpoint) != SLOT_BROKER && !envelope->is_damaged)
		tx_socket = key_map_get(&tx->tx_sockets, tx_socket_key(envelope)) ?:
				    new_tx_socket(tx, envelope);
	return tx_socket ? *tx_socket :
			   (struct tx_socket){ udp_socket(tx->worker, envelope->device,
							  envelope->source_index),
					       ROCE_PORT, 0 };
}

static void report_failure(struct gso_sender *tx, u32 frames)
{
	if (errno != tx->explained_error)
		explain("a packet could not be sent: %m");
	tx->explained_error = errno;
	count(tx->worker, COUNT_UNDELIVERABLE, frames);
}

/*
 * Leaves out a hop limit that is the socket's default. With more than one control message the
 * kernel would have to allocate memory.
 */
static void address_batch(struct gso_sender *tx, struct gso_batch *batch, struct msghdr *header)
{
	struct roce_path path = batch->path;

	if (path.hop_limit == tx->tx_socket.hop_limit && !roce_is_multicast(path.destination))
		path.hop_limit = 0;
	datagram_address(&batch->datagram, header, &path, tx->ifindex);
}

static void send_frame_by_frame(struct gso_sender *tx, struct gso_batch *batch)
{
	struct iovec rest = batch->datagram.data, *frame = &batch->datagram.data;
	struct msghdr header;

	address_batch(tx, batch, &header);
	for (size_t done = 0; done < rest.iov_len; done += frame->iov_len) {
		*frame = (struct iovec){ (u8 *)rest.iov_base + done,
					 min_u32(rest.iov_len - done, batch->frame_size) };
		roce_append_icrc(&batch->path, 0, frame->iov_base, frame->iov_len);
		if (sendmsg(tx->tx_socket.fd, &header, MSG_DONTWAIT) < 0)
			report_failure(tx, 1);
		else if (!done)
			tx->lacks_gso = true;
	}
}

static void send_batches(struct gso_sender *tx)
{
	for (u32 i = 0; i < tx->batch_count; i++) {
		struct gso_batch *batch = &tx->batches[i];
		struct msghdr *header = &tx->headers[i].msg_hdr;

		address_batch(tx, batch, header);
		if (batch->frames > 1)
			datagram_segment(header, batch->frame_size);
	}
	for (u32 done = 0; done < tx->batch_count;) {
		struct gso_batch *first = &tx->batches[done];
		int sent = sendmmsg(tx->tx_socket.fd, tx->headers + done, tx->batch_count - done,
				    MSG_DONTWAIT);

		/* Older kernels refuse GSO on an interface without checksum offload. */
		if (sent <= 0 && first->frames > 1 && (errno == EIO || errno == EINVAL))
			send_frame_by_frame(tx, first);
		else if (sent <= 0)
			report_failure(tx, first->frames);
		done += sent > 0 ? sent : 1;
	}
	tx->batch_count = tx->used = 0;
	delayed_ack_saw_send(tx->worker);
}

int gso_reserve(struct worker *worker, const struct link_envelope *envelope, u32 length, u8 **frame)
{
	struct gso_sender *tx = worker->gso;
	u32 key = envelope->is_damaged ? 0 : tx_socket_key(envelope);

	if (!key || key != tx->tx_socket_key) {
		send_batches(tx);
		tx->tx_socket = tx_socket_for(tx, envelope);
		tx->tx_socket_key = key;
		tx->ifindex = softdev.ports[envelope->device].ifindex;
	} else if (tx->batch_count == MAX_BATCHES || tx->used > TX_BUFFER_SIZE) {
		send_batches(tx);
	}
	(void)length;
	*frame = tx->bytes + tx->used;
	return 0;
}

static struct roce_path path_of(struct gso_sender *tx, const struct link_envelope *envelope)
{
	struct roce_path path = envelope->path;

	path.source_port = tx->tx_socket.port;
	return path;
}

/*
 * Returns the next frame's index in its batch, which is also its IPv4 ID. An index of 0 starts a
 * new batch. Only the last frame of a batch may be shorter than the others.
 */
static u16 index_in_batch(struct gso_sender *tx, const struct roce_path *path, u32 length)
{
	const struct gso_batch *last = &tx->batches[tx->batch_count ? tx->batch_count - 1 : 0];

	if (!tx->batch_count || last->closed || length > last->frame_size ||
	    memcmp(&last->path, path, sizeof(*path)) != 0)
		return 0;
	return last->frames;
}

static void append_frame(struct gso_sender *tx, const struct roce_path *path, u16 index, u32 length)
{
	struct gso_batch *batch = &tx->batches[index ? tx->batch_count - 1 : tx->batch_count++];

	if (!index) {
		batch->path = *path;
		batch->frame_size = length;
		batch->datagram.data = (struct iovec){ tx->bytes + tx->used, 0 };
	}
	tx->worker->has_output = true;
	tx->used += length;
	batch->frames = index + 1;
	batch->datagram.data.iov_len += length;
	batch->closed = tx->lacks_gso || length < batch->frame_size ||
			batch->frames == MAX_BATCH_FRAMES ||
			batch->datagram.data.iov_len + length > MAX_BATCH_BYTES;
	if (batch->closed && tx->used + MAX_BATCH_BYTES > TX_BUFFER_SIZE)
		send_batches(tx);
}

void gso_commit(struct worker *worker, const struct link_envelope *envelope, u32 length)
{
	struct gso_sender *tx = worker->gso;
	struct roce_path path = path_of(tx, envelope);
	u16 index = index_in_batch(tx, &path, length);

	if (!envelope->is_damaged)
		roce_append_icrc(&path, index, tx->bytes + tx->used, length);
	append_frame(tx, &path, index, length);
}

void gso_forget_sockets(struct worker *worker)
{
	delayed_ack_queue(worker);
	send_batches(worker->gso);
	close_tx_sockets(worker->gso);
}

void gso_flush(struct worker *worker)
{
	if (!worker->gso->batch_count)
		return;
	delayed_ack_queue(worker);
	send_batches(worker->gso);
}
