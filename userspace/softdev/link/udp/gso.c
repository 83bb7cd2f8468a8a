// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/link/udp/gso.h"

#include "userspace/lib/util/key_map.h"
#include "userspace/softdev/link/common/delayed_ack.h"
#include "userspace/softdev/link/common/gso_queue.h"
#include "userspace/softdev/link/udp/datagram.h"
#include "userspace/softdev/link/udp/udp.h"

#include <stdlib.h>
#include <unistd.h>

struct tx_socket {
	int fd;
	u16 port;
	u8 hop_limit; /* the socket's default for unicast; 0 if we do not know it */
};

struct gso_sender {
	struct worker *worker;
	struct key_map tx_sockets;
	struct tx_socket tx_socket; /* the one for all that is queued */
	u32 tx_socket_key, ifindex;
	struct datagram datagrams[GSO_MAX_BATCHES];
	struct mmsghdr headers[GSO_MAX_BATCHES];
	struct gso_queue queue;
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
	gso_queue_clear(&tx->queue);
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

/*
 * Leaves out a hop limit that is the socket's default. With more than one control message the
 * kernel would have to allocate memory.
 */
static void address_frames(struct gso_sender *tx, u32 batch_index, struct iovec frames,
			   struct msghdr *header)
{
	const struct gso_batch *batch = &tx->queue.batches[batch_index];
	struct roce_path path = batch->path;

	if (path.hop_limit == tx->tx_socket.hop_limit && !roce_is_multicast(path.destination))
		path.hop_limit = 0;
	tx->datagrams[batch_index].data = frames;
	datagram_address(&tx->datagrams[batch_index], header, &path, tx->ifindex);
	if (frames.iov_len > batch->frame_size)
		datagram_segment(header, batch->frame_size);
}

static bool send_datagram_alone(struct worker *worker, u32 batch_index, u8 *frame, u32 length)
{
	struct msghdr header;

	address_frames(worker->gso, batch_index, (struct iovec){ frame, length }, &header);
	return sendmsg(worker->gso->tx_socket.fd, &header, MSG_DONTWAIT) >= 0;
}

static void send_batches(struct gso_sender *tx)
{
	struct gso_queue *queue = &tx->queue;

	for (u32 i = 0; i < queue->batch_count; i++)
		address_frames(tx, i,
			       (struct iovec){ queue->batches[i].bytes, queue->batches[i].length },
			       &tx->headers[i].msg_hdr);
	gso_queue_send(queue, tx->worker, tx->tx_socket.fd, tx->headers, send_datagram_alone);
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
	} else if (gso_queue_is_full(&tx->queue)) {
		send_batches(tx);
	}
	(void)length;
	*frame = gso_queue_room(&tx->queue);
	return 0;
}

u16 gso_place(struct worker *worker, struct roce_path *path, u32 endpoint, u32 length)
{
	(void)endpoint;
	path->source_port = worker->gso->tx_socket.port;
	return gso_queue_index(&worker->gso->queue, path, length);
}

void gso_commit(struct worker *worker, const struct link_envelope *envelope, u32 length)
{
	struct gso_queue *queue = &worker->gso->queue;
	struct roce_path path;
	u16 index;

	worker->has_output = true;
	if (envelope->is_sealed) {
		gso_queue_append(queue, &envelope->path, envelope->ip_id, length, false);
		return;
	}
	path = envelope->path;
	index = gso_place(worker, &path, envelope->endpoint, length);
	if (!envelope->is_damaged)
		roce_append_icrc(&path, index, gso_queue_room(queue), length);
	gso_queue_append(queue, &path, index, length, false);
}

void gso_forget_sockets(struct worker *worker)
{
	delayed_ack_queue(worker);
	send_batches(worker->gso);
	close_tx_sockets(worker->gso);
}

void gso_flush(struct worker *worker)
{
	if (!worker->gso->queue.batch_count)
		return;
	delayed_ack_queue(worker);
	send_batches(worker->gso);
}
