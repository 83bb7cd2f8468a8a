// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Takes frames from the links, checks them, and decodes them into packets. */
#include "core/transport/psn.h"
#include "core/wire/ip_id.h"
#include "userspace/softdev/link/common/capture.h"
#include "userspace/softdev/link/link.h"
#include "userspace/softdev/link/raw/raw.h"
#include "userspace/softdev/link/shm/shm.h"
#include "userspace/softdev/link/udp/udp.h"

#include <stdlib.h>

#define PKEY_BASE 0x7fff

/* A local peer that does not capture sends no ICRC and no IP path, so we make them up. */
RARE static void capture_without_icrc(const struct link_arrival *arrival)
{
	struct soft_av av = { 0 };
	struct roce_path path;
	u8 frame[ROCE_MAX_FRAME];

	if (arrival->length < PACKET_BTH_SIZE || arrival->length > sizeof(frame) - ROCE_ICRC_SIZE)
		return;
	memcpy(av.gid, av_source(&av), GID_SIZE);
	path = arrival->path ? *arrival->path : link_envelope(&av, 0).path;
	memcpy(frame, arrival->frame, arrival->length);
	roce_append_icrc(&path, 0, frame, arrival->length + ROCE_ICRC_SIZE);
	capture_frame(&path, 0, frame, arrival->length + ROCE_ICRC_SIZE);
}

RARE static bool ip_id_is_accepted(struct worker *worker, struct link_arrival *arrival)
{
	enum ip_id_verdict verdict;

	if (!worker->ip_ids)
		worker->ip_ids = calloc(1, sizeof(*worker->ip_ids));
	if (!worker->ip_ids)
		return false;
	verdict = ip_id_check(worker->ip_ids, arrival->path, arrival->ip_id, arrival->frame,
			      arrival->length);
	arrival->unconfirmed = verdict == IP_ID_UNCONFIRMED;
	return verdict == IP_ID_ACCEPTED;
}

static bool has_good_icrc(struct worker *worker, struct link_arrival *arrival)
{
	int ip_id;

	if (!arrival->path)
		return false;
	if (arrival->headers)
		return roce_icrc_is_right(arrival->path, arrival->headers, arrival->frame,
					  arrival->length);
	ip_id = roce_verify(arrival->path, arrival->ip_id, arrival->frame, arrival->length);
	if (ip_id < 0)
		return false;
	arrival->ip_id = ip_id;
	/* With the raw link, the rest come from this host or through the broker, with the ID 0. */
	if (softdev.has_raw_link)
		return !ip_id;
	return ip_id_is_own(arrival->path, ip_id) || ip_id_is_accepted(worker, arrival);
}

bool link_check_frame(struct worker *worker, struct link_arrival *arrival)
{
	bool good = !arrival->has_icrc || has_good_icrc(worker, arrival);

	count(worker, good || arrival->unconfirmed ? COUNT_PACKETS_RECEIVED : COUNT_BAD_ICRC, 1);
	if (!capture_id || capture_id == arrival->capture_id)
		return good;
	if (!arrival->has_icrc)
		capture_without_icrc(arrival);
	else if (arrival->path)
		capture_frame(arrival->path, arrival->ip_id, arrival->frame, arrival->length);
	return good;
}

/*
 * An unconfirmed frame is delivered as one whose payload was lost, so that an RC QP asks for it
 * again at once. Other kinds of packet wait for the sender's timeout.
 */
static bool can_request_resend(const struct packet *packet)
{
	return packet->service == SERVICE_RC && packet->payload_length &&
	       (packet->operation == PACKET_SEND || packet->operation == PACKET_WRITE ||
		packet->operation == PACKET_READ_RESPONSE);
}

static bool decode_packet(struct worker *worker, const struct link_arrival *arrival,
			  struct incoming *in)
{
	int header;

	*in = (struct incoming){ .payload_is_lost = arrival->unconfirmed };
	header = packet_decode(&in->packet, arrival->frame,
			       arrival->length - (arrival->has_icrc ? ROCE_ICRC_SIZE : 0));
	if (header < 0 || (in->packet.service == SERVICE_UD && !arrival->path)) {
		count(worker, COUNT_MALFORMED, 1);
		return false;
	}
	if ((in->packet.pkey & PKEY_BASE) != PKEY_BASE) {
		count(worker, COUNT_WRONG_PKEY, 1);
		return false;
	}
	in->payload = arrival->frame + header;
	return !in->payload_is_lost || can_request_resend(&in->packet);
}

/* Returns false, and counts why, if the frame must be dropped. */
static bool decode(struct worker *worker, struct link_arrival *arrival, struct incoming *in)
{
	if (arrival->form == FORM_PACKET)
		return (link_check_frame(worker, arrival) || arrival->unconfirmed) &&
		       decode_packet(worker, arrival, in);
	if (arrival->form == FORM_SHORT && short_decode(arrival->frame, arrival->length, in)) {
		count(worker, COUNT_PACKETS_RECEIVED, 1);
		return true;
	}
	if (arrival->form == FORM_BURST && burst_decode(arrival->frame, arrival->length, in)) {
		count(worker, COUNT_PACKETS_RECEIVED,
		      psn_count(in->packet.payload_length, in->burst_mtu));
		return true;
	}
	if (arrival->form == FORM_FORWARDED && arrival->slot == softdev.slot && arrival->path) {
		arrival->local = false;
		return decode_packet(worker, arrival, in);
	}
	count(worker, COUNT_MALFORMED, 1);
	return false;
}

/*
 * The kernel steers a GRO batch by its first packet, and a sender other than this release may put
 * packets for several workers into one batch. Those go on through shared memory.
 */
RARE static void forward(struct worker *worker, const struct link_arrival *arrival, u32 dest_qpn)
{
	struct link_envelope envelope = {
		.endpoint = ENDPOINT_OF_QPN(dest_qpn),
		.peer_device = arrival->device,
		.form = FORM_FORWARDED,
		.local = true,
		.has_path = true,
	};

	if (arrival->local || SLOT_OF_QPN(dest_qpn) != softdev.slot ||
	    WORKER_OF_QPN(dest_qpn) >= worker_count) {
		count(worker, COUNT_UNKNOWN_QP, 1);
	} else if (!arrival->unconfirmed) {
		envelope.path = *arrival->path;
		link_put(worker, &envelope, arrival->frame, arrival->length - ROCE_ICRC_SIZE);
	}
}

/* Another worker of the same group would neither have the time right, nor send its ACK at once. */
static bool is_for_worker(const struct worker *worker, u32 dest_qpn)
{
	return worker->index == (dest_qpn == PACKET_MULTICAST_QPN ? 0 : WORKER_OF_QPN(dest_qpn));
}

bool link_receive_local(struct worker *worker, bool polling, struct link_arrival *arrival)
{
	return shm_receive(worker, polling, arrival);
}

bool link_receive_wire(struct worker *worker, bool polling, struct link_arrival *arrival)
{
	return (worker->raw_ring ? &raw_link : &udp_link)->receive(worker, polling, arrival);
}

bool link_decode(struct worker *worker, struct link_arrival *arrival, struct incoming *in)
{
	if (!decode(worker, arrival, in))
		return false;
	if (is_for_worker(worker, in->packet.dest_qpn))
		return true;
	forward(worker, arrival, in->packet.dest_qpn);
	return false;
}
