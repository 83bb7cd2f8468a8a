/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Short cuts through qp_progress() and qp_receive() for the commonest cases of RC: both ends of a
 * send, a write or a read of one packet while nothing else is pending, and both ends of a plain
 * ACK.
 *
 * A short cut either updates the QP as the general path would have, or leaves the whole job to that
 * path. A host may therefore choose between the two paths for each message.
 * tests/unit/transport/transport_simulation.c runs both side by side, and compares the QPs.
 *
 * Some fields are copied to variables, because GCC would test neighbouring bytes with one wide
 * load. That load has to wait for all earlier stores, including those to a cache line that a peer
 * holds.
 */
#ifndef TUSSAH_CORE_TRANSPORT_FAST_PATH_H
#define TUSSAH_CORE_TRANSPORT_FAST_PATH_H

#include "core/transport/inbound.h"
#include "core/transport/outbound.h"
#include "core/transport/pacing.h"
#include "core/transport/psn.h"
#include "core/transport/requester.h"
#include "core/transport/responder.h"

/*
 * `wqe` is the next posted WQE. It is in its slot, the host has checked its number of SGEs and its
 * inline data, and the core has not pulled it yet. Returns its length if it may be sent now as one
 * packet, and otherwise 0.
 */
static inline u32 fast_path_length(const struct qp *qp, const struct send_wqe *wqe)
{
	const struct requester *requester = &qp->requester;
	u8 opcode = wqe->opcode;
	u32 length = wqe->flags & WQE_INLINE ? wqe->length :
		     wqe->num_sge == 1	     ? wqe->sges[0].length :
					       0;

	if (opcode == WR_RDMA_READ ?
		    wqe->flags & WQE_FENCE ||
			    requester->rd_atomic_in_flight >= qp->attributes.max_rd_atomic :
		    (opcode != WR_SEND && opcode != WR_RDMA_WRITE) ||
			    requester->rd_atomic_in_flight)
		return 0;
	if (requester->resume_at || length > qp->attributes.mtu || qp->service != SERVICE_RC ||
	    qp->attributes.state != QP_RTS || requester->cursor != qp->sq.pulled ||
	    requester->next_psn - requester->unacked_psn >=
		    min_u32(requester->ramp, pacing_window(qp)))
		return 0;
	return length;
}

static inline struct packet fast_path_packet(const struct qp *qp, const struct send_wqe *wqe,
					     u32 length)
{
	bool is_send = wqe->opcode == WR_SEND, is_read = wqe->opcode == WR_RDMA_READ;
	bool is_solicited = wqe->flags & WQE_SOLICITED;

	return (struct packet){
		.service = SERVICE_RC,
		.operation = is_send ? PACKET_SEND :
			     is_read ? PACKET_READ :
				       PACKET_WRITE,
		.flags = PACKET_ONLY | PACKET_ACK_REQUEST |
			 (is_send && is_solicited ? PACKET_SOLICITED : 0),
		.pkey = qp->attributes.pkey,
		.payload_length = is_read ? 0 : length,
		.dest_qpn = qp->attributes.dest_qpn,
		.psn = qp->requester.next_psn,
		.rkey = wqe->remote.rkey,
		.dma_length = length,
		.address = wqe->remote.address,
	};
}

/* Copies the payload of a send or a write that is not inline. After a failure nothing is sent. */
static inline bool fast_path_gather(struct qp *qp, const struct send_wqe *wqe, u32 length, u8 *to)
{
	struct memory_span span = { wqe->sges, 1, 0, length, ACCESS_LOCAL_READ, qp->pd };

	return memory_try_gather(qp, &span, to);
}

/*
 * Records that the WQE was sent with requester.next_psn. Returns true if the timers are stopped,
 * and the host must then start them with pacing_sent(). The round trip is not measured, since that
 * would need the clock.
 */
static inline bool fast_path_sent(struct qp *qp, struct send_wqe *wqe, u32 length)
{
	struct requester *requester = &qp->requester;

	wqe->status = WC_SUCCESS;
	wqe->length = length;
	wqe->first_psn = requester->next_psn;
	wqe->end_psn = requester->free_psn = requester->highest_psn = ++requester->next_psn;
	requester->cursor = requester->applied = ++qp->sq.pulled;
	requester->unrequested = 0;
	requester->rd_atomic_in_flight += wqe->opcode == WR_RDMA_READ;
	return !requester->retry_at;
}

static inline bool fast_path_is_rc(const struct qp *qp, const struct packet *packet)
{
	return packet->service == SERVICE_RC && qp->service == SERVICE_RC;
}

/* Whether the packet is a whole RC message of `length` bytes, and the next that the QP expects. */
static inline bool fast_path_is_next_request(const struct qp *qp, const struct incoming *in,
					     u32 length)
{
	const struct packet *packet = &in->packet;
	const struct responder *responder = &qp->responder;

	return fast_path_is_rc(qp, packet) &&
	       (packet->flags & ~(PACKET_SOLICITED | PACKET_ACK_REQUEST)) == PACKET_ONLY &&
	       !((packet->psn ^ responder->expected_psn) & PACKET_24_BITS) &&
	       !in->payload_is_lost && length - 1 < qp->attributes.mtu && qp_is_receiving(qp) &&
	       !responder->failed && responder->established && !qp->inbound.operation;
}

/*
 * Executes the packet if it is such a send or write, and succeeds. Otherwise it returns false, and
 * the host must give the packet to qp_receive().
 */
static inline bool fast_path_receive(struct qp *qp, const struct incoming *in)
{
	if (in->packet.operation > PACKET_WRITE ||
	    !fast_path_is_next_request(qp, in, in->packet.payload_length) ||
	    !inbound_try_deliver(qp, in))
		return false;
	responder_advance(qp, &in->packet, 1);
	return true;
}

/* Whether the packet is a read that one response can serve at once. */
static inline bool fast_path_can_serve_read(const struct qp *qp, const struct incoming *in)
{
	return in->packet.operation == PACKET_READ &&
	       fast_path_is_next_request(qp, in, in->packet.dma_length) &&
	       qp->attributes.access & ACCESS_REMOTE_READ && qp->attributes.max_dest_rd_atomic &&
	       qp->responder.resources && !qp->responder.pending_responses;
}

static inline struct packet fast_path_read_response(const struct qp *qp, const struct packet *read)
{
	return (struct packet){
		.service = SERVICE_RC,
		.operation = PACKET_READ_RESPONSE,
		.flags = PACKET_ONLY,
		.syndrome = PLAIN_ACK,
		.pkey = qp->attributes.pkey,
		.payload_length = read->dma_length,
		.dest_qpn = qp->attributes.dest_qpn,
		.psn = read->psn,
		.msn = qp->responder.msn + 1,
	};
}

/* Copies the response's payload, which the host must then send. A failure changes nothing. */
static inline bool fast_path_serve_read(struct qp *qp, const struct packet *read, u8 *to)
{
	struct responder *responder = &qp->responder;
	struct sge source = { read->address, read->dma_length, read->rkey };
	struct memory_span span = { &source, 1, 0, source.length, ACCESS_REMOTE_READ, qp->pd };

	if (!memory_try_gather(qp, &span, to))
		return false;
	*responder_take_resource(qp) = (struct responder_resource){
		.pd = qp->pd,
		.source = source,
		.psn = responder->expected_psn,
		.offset = source.length,
		.operation = PACKET_READ,
		.sent_once = true,
	};
	qp->bytes_completed += source.length;
	responder_advance(qp, read, 1);
	return true;
}

/* Takes the packet if it is the whole response to the oldest WQE, and that succeeds. */
static inline bool fast_path_take_read_response(struct qp *qp, const struct incoming *in, u64 now)
{
	struct requester *requester = &qp->requester;
	const struct packet *packet = &in->packet;
	const struct send_wqe *wqe = qp_send_slot(qp, qp->sq.retired);
	u32 length = packet->payload_length;
	struct memory_span span = { wqe->sges, 1, 0, length, ACCESS_LOCAL_WRITE, qp->pd };

	if (packet->operation != PACKET_READ_RESPONSE || !fast_path_is_rc(qp, packet) ||
	    qp->attributes.state != QP_RTS || in->payload_is_lost ||
	    !requester->rd_atomic_in_flight || requester->cursor != qp->sq.pulled ||
	    requester->next_psn == requester->unacked_psn ||
	    (packet->psn ^ requester->unacked_psn) & PACKET_24_BITS ||
	    wqe->opcode != WR_RDMA_READ || wqe->status || wqe->num_sge != 1 ||
	    wqe->length != length || length - 1 >= qp->attributes.mtu ||
	    !memory_try_scatter(qp, &span, in->payload))
		return false;
	requester->rd_atomic_in_flight--;
	requester_advance(qp, requester->unacked_psn + 1, now);
	return true;
}

/* Whether the packet is a new, plain ACK, and only sends and RDMA writes are outstanding. */
static inline bool fast_path_can_take_ack(const struct qp *qp, const struct packet *packet)
{
	const struct requester *requester = &qp->requester;
	u8 operation = packet->operation;

	return operation == PACKET_ACK && packet->syndrome == PLAIN_ACK &&
	       ((packet->psn - requester->unacked_psn) & PACKET_24_BITS) <
		       requester->next_psn - requester->unacked_psn &&
	       fast_path_is_rc(qp, packet) && qp->attributes.state == QP_RTS &&
	       requester->cursor == qp->sq.pulled && !requester->rd_atomic_in_flight;
}

static inline void fast_path_take_ack(struct qp *qp, u32 psn, u64 now)
{
	requester_advance(qp, psn_expand(psn, qp->requester.unacked_psn) + 1, now);
}

/* Whether the only response that is due is a plain ACK of expected_psn - 1. */
static inline bool fast_path_can_acknowledge(const struct qp *qp)
{
	const struct responder *responder = &qp->responder;

	return responder->reply_due && responder->syndrome == PLAIN_ACK &&
	       !responder->pending_responses && qp->service == SERVICE_RC && qp_is_receiving(qp);
}

static inline void fast_path_acknowledged(struct qp *qp)
{
	qp->responder.reply_due = false;
}

#endif
