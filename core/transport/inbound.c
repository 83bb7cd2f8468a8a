// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "core/transport/inbound.h"

#include "core/transport/host.h"
#include "core/wire/bytes.h"

static bool take_receive(struct qp *qp)
{
	if (!qp->inbound.receive)
		qp->inbound.receive = host_pull_receive(qp, qp->inbound.srq_number);
	return qp->inbound.receive;
}

static void complete_receive(struct qp *qp, const struct incoming *in, enum wc_status status,
			     u32 length)
{
	u8 flags = status ? 0 : in->packet.flags;
	struct cqe cqe = {
		.wr_id = qp->inbound.receive->wr_id,
		.opcode = qp->inbound.operation == PACKET_WRITE ? WC_RECV_RDMA_WITH_IMM : WC_RECV,
		.status = status,
		.flags = (flags & PACKET_IMMEDIATE ? WC_WITH_IMM : 0) |
			 (flags & PACKET_INVALIDATE ? WC_WITH_INV : 0) |
			 (flags & PACKET_SOLICITED ? WC_SOLICITED : 0) |
			 (!status && qp->service == SERVICE_UD && in->grh ? WC_GRH : 0),
		.length = length,
		.immediate = status ? 0 : in->packet.immediate,
		.receive = qp->inbound.receive,
		.cause = in,
	};

	qp->inbound.receive = NULL;
	host_complete(qp, &cqe);
}

/* The current receive WQE must have room for the message up to `end` (IBA C9-91). */
static bool check_room(struct qp *qp, u64 end)
{
	const struct recv_wqe *receive = qp->inbound.receive;
	u64 room = min_u64(memory_total(receive->sges, receive->num_sge), WQE_MAX_LENGTH);

	if (end > room)
		host_report(qp, REASON_RECEIVE_TOO_SHORT, (u32)room);
	return end <= room;
}

/*
 * Copies `grh`, or the payload if that is NULL, into the current receive WQE. On a failure it
 * completes the WQE in error.
 */
static enum inbound_verdict fill_receive(struct qp *qp, const struct incoming *in, u32 offset,
					 const u8 *grh)
{
	const struct recv_wqe *receive = qp->inbound.receive;
	u32 length = grh ? PACKET_GRH_SIZE : in->packet.payload_length;
	struct memory_span span = {
		receive->sges, receive->num_sge, offset, length, ACCESS_LOCAL_WRITE, receive->pd,
	};

	if (!check_room(qp, (u64)offset + length)) {
		complete_receive(qp, in, WC_LOC_LEN_ERR, 0);
		return VERDICT_TOO_LONG;
	}
	if (!(grh ? memory_scatter(qp, &span, grh) : memory_place(qp, &span, in))) {
		complete_receive(qp, in, WC_LOC_PROT_ERR, 0);
		return VERDICT_BAD_RECEIVE;
	}
	return in->payload_is_lost ? VERDICT_LOST : VERDICT_DONE;
}

/*
 * Starts a message. The previous one must have ended (IBA C9-81), and the DMA length is at most
 * 2^31 (IBA C9-94).
 */
static enum inbound_verdict begin(struct qp *qp, const struct packet *packet)
{
	struct inbound *message = &qp->inbound;

	if (message->operation)
		return qp_refuse(qp, VERDICT_INVALID, REASON_BAD_OPCODE, packet->operation);
	message->pd = qp->service == SERVICE_XRC ? host_srq_pd(qp, packet->srq_number) : qp->pd;
	if (!message->pd)
		return qp_refuse(qp, VERDICT_INVALID, REASON_UNKNOWN_SRQ, packet->srq_number);
	if (packet->dma_length > WQE_MAX_LENGTH)
		return qp_refuse(qp, VERDICT_INVALID, REASON_BAD_LENGTH, packet->dma_length);
	message->srq_number = packet->srq_number;
	message->target = (struct sge){ packet->address, packet->dma_length, packet->rkey };
	message->offset = 0;
	return VERDICT_DONE;
}

static struct memory_span target_span(const struct qp *qp, u32 length, u32 access)
{
	const struct inbound *message = &qp->inbound;

	return (struct memory_span){
		&message->target, 1, message->offset, length, access, message->pd,
	};
}

static enum inbound_verdict deliver_send(struct qp *qp, const struct incoming *in)
{
	const struct packet *packet = &in->packet;
	enum inbound_verdict verdict = fill_receive(qp, in, qp->inbound.offset, NULL);

	if (verdict == VERDICT_DONE && packet->flags & PACKET_INVALIDATE &&
	    !memory_invalidate(qp, qp->inbound.pd, packet->immediate))
		return VERDICT_FORBIDDEN;
	return verdict;
}

static enum inbound_verdict deliver_write(struct qp *qp, const struct incoming *in)
{
	u32 length = in->packet.payload_length;
	u32 left = qp->inbound.target.length - qp->inbound.offset;
	struct memory_span span = target_span(qp, length, ACCESS_REMOTE_WRITE);

	if (!(qp->attributes.access & ACCESS_REMOTE_WRITE))
		return qp_refuse(qp, VERDICT_FORBIDDEN, REASON_QP_ACCESS, ACCESS_REMOTE_WRITE);
	if (in->packet.flags & PACKET_LAST ? length != left : length >= left)
		return qp_refuse(qp, VERDICT_INVALID, REASON_BAD_LENGTH, length);
	if (!memory_place(qp, &span, in))
		return VERDICT_FORBIDDEN;
	return in->payload_is_lost ? VERDICT_LOST : VERDICT_DONE;
}

enum inbound_verdict inbound_deliver(struct qp *qp, const struct incoming *in)
{
	const struct packet *packet = &in->packet;
	struct inbound *message = &qp->inbound;
	bool is_send = packet->operation == PACKET_SEND;
	bool needs_receive = is_send || packet->flags & PACKET_IMMEDIATE;
	enum inbound_verdict verdict = VERDICT_DONE;

	if (packet->flags & PACKET_FIRST)
		verdict = begin(qp, packet);
	else if (packet->operation != message->operation ||
		 packet->srq_number != message->srq_number)
		verdict = qp_refuse(qp, VERDICT_INVALID, REASON_BAD_OPCODE, packet->operation);
	if (verdict != VERDICT_DONE)
		return verdict;
	if (needs_receive && !take_receive(qp))
		return VERDICT_NOT_READY;

	message->operation = packet->operation;
	verdict = is_send ? deliver_send(qp, in) : deliver_write(qp, in);
	/* The rkey of a write with immediate data, or of a send with invalidate, was refused. */
	if (verdict == VERDICT_FORBIDDEN && needs_receive && qp_is_reliable(qp)) {
		complete_receive(qp, in, is_send ? WC_MW_BIND_ERR : WC_LOC_ACCESS_ERR, 0);
		return VERDICT_BAD_RKEY;
	}
	if (verdict == VERDICT_LOST && packet->flags & PACKET_FIRST)
		inbound_abandon(qp);
	if (verdict != VERDICT_DONE)
		return verdict;
	message->offset += packet->payload_length;
	if (packet->flags & PACKET_LAST) {
		if (needs_receive)
			complete_receive(qp, in, WC_SUCCESS, message->offset);
		message->operation = 0;
	}
	return VERDICT_DONE;
}

bool inbound_try_deliver(struct qp *qp, const struct incoming *in)
{
	const struct packet *packet = &in->packet;
	struct sge target = { packet->address, packet->dma_length, packet->rkey };
	u32 length = packet->payload_length;
	struct memory_span span = { &target, 1, 0, length, ACCESS_REMOTE_WRITE, qp->pd };

	if (packet->operation == PACKET_WRITE)
		return qp->attributes.access & ACCESS_REMOTE_WRITE && length == target.length &&
		       memory_try_scatter(qp, &span, in->payload);
	if (!take_receive(qp))
		return false;
	span.sges = qp->inbound.receive->sges;
	span.access = ACCESS_LOCAL_WRITE;
	span.pd = qp->inbound.receive->pd;
	if (!qp->inbound.receive->num_sge || span.sges->length < length ||
	    !memory_try_scatter(qp, &span, in->payload))
		return false;
	complete_receive(qp, in, WC_SUCCESS, length);
	return true;
}

/* Executes an atomic write, which stores one aligned 8-byte word. */
static enum inbound_verdict write_word(struct qp *qp, const struct packet *request,
				       struct responder_resource *resource)
{
	struct memory_span span = target_span(qp, sizeof(u64), ACCESS_REMOTE_WRITE);
	struct packet swap = *request;
	u64 original;

	if (request->dma_length != sizeof(u64))
		return qp_refuse(qp, VERDICT_INVALID, REASON_BAD_LENGTH, request->dma_length);
	store_be64((u8 *)&swap.swap_or_add, request->swap_or_add);
	resource->pd = qp->inbound.pd;
	return memory_atomic(qp, &span, &swap, &original) ? VERDICT_DONE : VERDICT_FORBIDDEN;
}

enum inbound_verdict inbound_rd_atomic(struct qp *qp, const struct packet *request,
				       struct responder_resource *resource)
{
	bool is_read = request->operation == PACKET_READ;
	bool is_write = request->operation == PACKET_ATOMIC_WRITE;
	u32 access = is_read  ? ACCESS_REMOTE_READ :
		     is_write ? ACCESS_REMOTE_WRITE :
				ACCESS_REMOTE_ATOMIC;
	enum inbound_verdict verdict = begin(qp, request);
	struct memory_span span;

	if (verdict != VERDICT_DONE)
		return verdict;
	if (!(qp->attributes.access & access))
		return qp_refuse(qp, VERDICT_FORBIDDEN, REASON_QP_ACCESS, access);
	/* An atomic's address must be aligned to 8 bytes (IBA 9.4.5). */
	if (!is_read && request->address & (sizeof(u64) - 1))
		return qp_refuse(qp, VERDICT_INVALID, REASON_MISALIGNED, (u32)request->address);
	if (is_write)
		return write_word(qp, request, resource);
	if (!is_read)
		qp->inbound.target.length = sizeof(u64);

	resource->pd = qp->inbound.pd;
	resource->source = qp->inbound.target;
	span = target_span(qp, resource->source.length, access);
	if (is_read ? memory_check(qp, &span) :
		      memory_atomic(qp, &span, request, &resource->source.address))
		return VERDICT_DONE;
	return VERDICT_FORBIDDEN;
}

void inbound_datagram(struct qp *qp, const struct incoming *in)
{
	const struct packet *packet = &in->packet;
	enum inbound_verdict verdict;

	/* A datagram with another Q_Key is dropped silently (IBA 9.6.1.5.1). */
	if (packet->qkey != qp->attributes.qkey) {
		host_report(qp, REASON_WRONG_QKEY, packet->qkey);
		return;
	}
	if (!take_receive(qp)) {
		host_report(qp, REASON_NO_RECEIVE, 0);
		return;
	}
	/*
	 * A datagram that is too long is dropped, and the WQE is kept for the next one (IBA 9.9.3,
	 * class D). A WQE of an SRQ completes in error instead, since other QPs could not use it.
	 */
	if (!qp->has_srq && !check_room(qp, PACKET_GRH_SIZE + packet->payload_length))
		return;
	verdict = fill_receive(qp, in, PACKET_GRH_SIZE, NULL);
	if (verdict == VERDICT_DONE && in->grh)
		verdict = fill_receive(qp, in, 0, in->grh);
	if (verdict == VERDICT_DONE)
		complete_receive(qp, in, WC_SUCCESS, PACKET_GRH_SIZE + packet->payload_length);
	/* Any sender can send a datagram that is too long, so that must not stop the QP. */
	else if (verdict == VERDICT_BAD_RECEIVE)
		qp_fail(qp);
}

void inbound_abandon(struct qp *qp)
{
	qp->inbound.operation = 0;
}

bool inbound_flush(struct qp *qp, u32 *budget)
{
	bool has_own_queue = qp->receives && !qp->has_srq && qp->service != SERVICE_XRC;

	inbound_abandon(qp);
	for (; qp->inbound.receive || has_own_queue; --*budget) {
		if (!*budget)
			return false;
		if (!take_receive(qp))
			break;
		complete_receive(qp, NULL, WC_WR_FLUSH_ERR, 0);
	}
	if (qp->last_wqe_event_due)
		host_event(qp, QP_EVENT_LAST_WQE_REACHED);
	qp->last_wqe_event_due = false;
	return true;
}

void inbound_reset(struct qp *qp)
{
	if (qp->inbound.receive)
		host_return_receive(qp, qp->inbound.receive);
	memset(&qp->inbound, 0, sizeof(qp->inbound));
}
