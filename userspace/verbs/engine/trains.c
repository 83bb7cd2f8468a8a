// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/verbs/engine/trains.h"

#include "userspace/lib/key_map.h"
#include "userspace/lib/soft/datagram.h"
#include "userspace/lib/soft/rendezvous.h"
#include "userspace/verbs/engine/explain.h"
#include "userspace/verbs/engine/udp.h"

#include <stdlib.h>
#include <unistd.h>

#define MAX_TRAINS 32
/* The kernel's limits. */
#define MAX_TRAIN_FRAMES 64
#define MAX_TRAIN_BYTES 65000
/* A receiver can start on the first trains while we build the next. */
#define YARD_SIZE (2 * MAX_TRAIN_BYTES)

struct outlet {
	int fd;
	u16 port;
};

struct train {
	struct roce_path path;
	u32 frame_size, frames;
	bool closed;
	struct datagram datagram;
};

static struct yard {
	struct outlet outlet;
	u32 outlet_key, train_count, used;
	struct train trains[MAX_TRAINS];
	struct mmsghdr headers[MAX_TRAINS];
	u8 bytes[YARD_SIZE + ROCE_MAX_FRAME];
} * yard;

static struct key_map outlets;
static bool lacks_gso;

static struct {
	bool any;
	struct envelope envelope;
	struct packet ack;
} held;

int trains_open(void)
{
	if (!yard)
		yard = calloc(1, sizeof(*yard));
	return yard ? 0 : -ENOMEM;
}

void trains_close(void)
{
	const struct outlet *outlet;

	for (size_t at = 0; (outlet = key_map_next(&outlets, &at));)
		close(outlet->fd);
	key_map_free_values(&outlets);
	held.any = false;
	if (yard)
		yard->train_count = yard->used = yard->outlet_key = 0;
}

static u32 outlet_key(const struct envelope *envelope)
{
	return (envelope->source_index + 1u) << 8 | envelope->slot;
}

static struct outlet *new_outlet(const struct envelope *envelope)
{
	struct outlet *outlet = malloc(sizeof(*outlet));

	if (!outlet)
		return NULL;
	outlet->fd =
		datagram_outlet(envelope->path.source, engine.port.gids[0].ifindex, &outlet->port);
	if (outlet->fd >= 0 && !key_map_try_put(&outlets, outlet_key(envelope), outlet))
		return outlet;
	if (outlet->fd >= 0)
		close(outlet->fd);
	free(outlet);
	return NULL;
}

/*
 * A receiver joins one port's packets again (GRO), and steers them all by the first one's slot.
 * So the frames for each slot leave from a port of their own.
 */
static struct outlet outlet_for(const struct envelope *envelope)
{
	const struct outlet *outlet = NULL;

	if (envelope->slot != SLOT_BROKER && !envelope->is_damaged)
		outlet = key_map_get(&outlets, outlet_key(envelope)) ?: new_outlet(envelope);
	return outlet ? *outlet : (struct outlet){ udp_socket(envelope->source_index), ROCE_PORT };
}

static void report_failure(u32 frames)
{
	explain("a packet could not be sent: %m");
	count(COUNT_UNDELIVERABLE, frames);
}

static void send_frame_by_frame(struct train *train)
{
	struct iovec rest = train->datagram.data, *frame = &train->datagram.data;
	struct msghdr header;

	datagram_address(&train->datagram, &header, &train->path, engine.port.gids[0].ifindex);
	for (size_t done = 0; done < rest.iov_len; done += frame->iov_len) {
		*frame = (struct iovec){ (u8 *)rest.iov_base + done,
					 min_u32(rest.iov_len - done, train->frame_size) };
		roce_seal(&train->path, 0, frame->iov_base, frame->iov_len);
		if (sendmsg(yard->outlet.fd, &header, MSG_DONTWAIT) < 0)
			report_failure(1);
		else
			lacks_gso = true;
	}
}

static void send_trains(void)
{
	for (u32 i = 0; i < yard->train_count; i++) {
		struct train *train = &yard->trains[i];
		struct msghdr *header = &yard->headers[i].msg_hdr;

		datagram_address(&train->datagram, header, &train->path,
				 engine.port.gids[0].ifindex);
		if (train->frames > 1)
			datagram_segment(header, train->frame_size);
	}
	for (u32 done = 0; done < yard->train_count;) {
		struct train *first = &yard->trains[done];
		int sent = sendmmsg(yard->outlet.fd, yard->headers + done, yard->train_count - done,
				    MSG_DONTWAIT);

		/* Older kernels refuse GSO on an interface without checksum offload. */
		if (sent <= 0 && first->frames > 1 && (errno == EIO || errno == EINVAL))
			send_frame_by_frame(first);
		else if (sent <= 0)
			report_failure(first->frames);
		done += sent > 0 ? sent : 1;
	}
	yard->train_count = yard->used = 0;
}

u8 *trains_reserve(const struct envelope *envelope)
{
	u32 key = envelope->is_damaged ? 0 : outlet_key(envelope);

	if (!key || key != yard->outlet_key) {
		send_trains();
		yard->outlet = outlet_for(envelope);
		yard->outlet_key = key;
	} else if (yard->train_count == MAX_TRAINS || yard->used > YARD_SIZE) {
		send_trains();
	}
	return yard->bytes + yard->used;
}

/* Only a train's last frame may be shorter than the others. */
static struct train *train_for(const struct roce_path *path, u32 length)
{
	struct train *train = &yard->trains[yard->train_count ? yard->train_count - 1 : 0];

	if (yard->train_count && !train->closed && length <= train->frame_size &&
	    !memcmp(&train->path, path, sizeof(*path)))
		return train;
	train = &yard->trains[yard->train_count++];
	train->path = *path;
	train->frame_size = length;
	train->frames = 0;
	train->datagram.data = (struct iovec){ yard->bytes + yard->used, 0 };
	return train;
}

void trains_commit(const struct envelope *envelope, u32 length)
{
	struct roce_path path = envelope->path;
	struct train *train;

	path.source_port = yard->outlet.port;
	train = train_for(&path, length);
	/* The kernel numbers a train's IP headers from 0. */
	if (!envelope->is_damaged)
		roce_seal(&path, train->frames, yard->bytes + yard->used, length);
	engine.has_output = true;
	yard->used += length;
	train->frames++;
	train->datagram.data.iov_len += length;
	train->closed = lacks_gso || length < train->frame_size ||
			train->frames == MAX_TRAIN_FRAMES ||
			train->datagram.data.iov_len + length > MAX_TRAIN_BYTES;
	if (train->closed && yard->used + MAX_TRAIN_BYTES > YARD_SIZE)
		send_trains();
}

void trains_release(void)
{
	if (!held.any)
		return;
	held.any = false;
	trains_commit(&held.envelope,
		      packet_encode(&held.ack, trains_reserve(&held.envelope)) + ROCE_ICRC_SIZE);
}

void trains_hold(const struct envelope *envelope, const struct packet *ack)
{
	trains_release();
	held.any = true;
	held.envelope = *envelope;
	held.ack = *ack;
}

void trains_flush(void)
{
	if (!yard || !yard->train_count)
		return;
	trains_release();
	send_trains();
}
