/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Short cuts through qp_progress() and qp_receive() for the commonest cases of RC: sending a
 * message of one packet while nothing else is pending, sending a plain ACK, and taking one.
 *
 * In each case one function tests whether it applies, and another then updates the QP exactly as
 * the general path would have. A host may therefore choose between the two paths for each message.
 * tests/unit/transport/transport_simulation.c runs both side by side, and compares the QPs.
 */
#ifndef TUSSAH_CORE_TRANSPORT_FAST_PATH_H
#define TUSSAH_CORE_TRANSPORT_FAST_PATH_H

#include "core/transport/outbound.h"
#include "core/transport/pacing.h"
#include "core/transport/psn.h"
#include "core/transport/requester.h"

/*
 * `wqe` is the next posted WQE. It is in its slot, the host has checked its number of SGEs and its
 * inline length, and the core has not pulled it yet. Returns its length if it may be sent now as
 * one packet with AckReq, and otherwise 0.
 */
static inline u32 fast_path_length(const struct qp *qp, const struct send_wqe *wqe)
{
	const struct requester *requester = &qp->requester;
	u32 length = wqe->flags & WQE_INLINE ? wqe->length :
		     wqe->num_sge == 1	     ? wqe->sges[0].length :
					       0;

	if (wqe->opcode != WR_SEND || requester->rd_atomic_in_flight || requester->resume_at ||
	    length > qp->attributes.mtu || qp->service != SERVICE_RC ||
	    qp->attributes.state != QP_RTS || requester->cursor != qp->sq.pulled ||
	    requester->next_psn - requester->unacked_psn >=
		    min_u32(requester->ramp, pacing_window(qp)))
		return 0;
	return length;
}

/*
 * Returns the payload, which it copies to `room` unless it is inline. If that fails, the WQE is
 * pulled with its error, for qp_progress() to complete, and this returns NULL.
 */
static inline const u8 *fast_path_payload(struct qp *qp, struct send_wqe *wqe, u32 length, u8 *room)
{
	struct memory_span span = { wqe->sges, 1, 0, length, ACCESS_LOCAL_READ, qp->pd };

	if (wqe->flags & WQE_INLINE)
		return (const u8 *)wqe->sges;
	if (memory_gather(qp, &span, room))
		return room;
	wqe->status = WC_LOC_PROT_ERR;
	wqe->length = length;
	wqe->first_psn = wqe->end_psn = qp->requester.free_psn;
	qp->sq.pulled++;
	return NULL;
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
	return !requester->retry_at;
}

/* Whether the packet is a new, plain ACK, and only sends and RDMA writes are outstanding. */
static inline bool fast_path_can_take_ack(const struct qp *qp, const struct packet *packet)
{
	const struct requester *requester = &qp->requester;

	return packet->operation == PACKET_ACK && packet->syndrome == PLAIN_ACK &&
	       ((packet->psn - requester->unacked_psn) & PACKET_24_BITS) <
		       requester->next_psn - requester->unacked_psn &&
	       packet->service == SERVICE_RC && qp->service == SERVICE_RC &&
	       qp->attributes.state == QP_RTS && requester->cursor == qp->sq.pulled &&
	       !requester->rd_atomic_in_flight;
}

static inline void fast_path_take_ack(struct qp *qp, const struct packet *packet, u64 now)
{
	requester_advance(qp, psn_expand(packet->psn, qp->requester.unacked_psn) + 1, now);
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
