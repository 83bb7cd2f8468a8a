// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The responder compares each request's PSN with expected_psn (IBA C9-74):
 *
 * - An equal PSN is a new request, which is executed.
 * - An earlier PSN is a duplicate. A send or a write is only acknowledged again (C9-105). A read is
 *   executed again (C9-107), and an atomic's saved result is returned (o9-66).
 * - A later PSN means that packets were lost. The first gets a sequence NAK, and the rest are
 *   dropped silently while nak_sent is set (C9-114).
 *
 * Receiving sends nothing. It only records what is due, and responder_progress() sends that in PSN
 * order: first the responses to reads and atomics, and then one ACK or NAK that covers all other
 * requests since the last one.
 *
 * Each read or atomic takes the next of the responder resources, which form a ring of
 * max_dest_rd_atomic entries. An entry stays after its response has been sent, to serve duplicates,
 * until a new request overwrites it.
 *
 * After a fatal error `failed` is set and requests are dropped. The QP moves to the error state
 * only when the earlier responses and the NAK have been sent (C9-87, C9-90).
 */
#include "core/transport/responder.h"

#include "core/transport/host.h"
#include "core/transport/inbound.h"
#include "core/transport/psn.h"

/*
 * The NAK code and the asynchronous event for each fatal verdict (IBA 9.9.3). There is no event if
 * an error CQE has already told the program.
 */
static const struct {
	u8 nak, event;
} failures[] = {
	[VERDICT_INVALID] = { NAK_INVALID_REQUEST, QP_EVENT_REQ_ERR },
	[VERDICT_FORBIDDEN] = { NAK_ACCESS, QP_EVENT_ACCESS_ERR },
	[VERDICT_TOO_LONG] = { NAK_INVALID_REQUEST, 0 },
	[VERDICT_BAD_RECEIVE] = { NAK_OPERATION, 0 },
	[VERDICT_BAD_RKEY] = { NAK_ACCESS, 0 },
};

void responder_free_resources(struct qp *qp)
{
	struct responder *responder = &qp->responder;

	responder->next_resource = responder->pending_responses = responder->never_sent = 0;
	if (responder->resources)
		memset(responder->resources, 0,
		       qp->attributes.max_dest_rd_atomic * sizeof(struct responder_resource));
}

void responder_start(struct qp *qp, u32 psn)
{
	qp->responder =
		(struct responder){ .resources = qp->responder.resources, .expected_psn = psn };
	responder_free_resources(qp);
}

static void reply(struct responder *responder, u8 syndrome)
{
	responder->syndrome = syndrome;
	responder->reply_due = true;
}

static void fail(struct responder *responder, enum inbound_verdict verdict)
{
	reply(responder, SYNDROME_NAK | failures[verdict].nak);
	responder->failure_event = failures[verdict].event;
	responder->failed = true;
}

static void set_pending(struct responder *responder, struct responder_resource *resource,
			bool pending)
{
	responder->pending_responses += pending - resource->pending;
	resource->pending = pending;
}

static bool is_rd_atomic(const struct packet *packet)
{
	return packet->operation != PACKET_SEND && packet->operation != PACKET_WRITE;
}

struct responder_resource *responder_take_resource(struct qp *qp)
{
	u8 index = qp->responder.next_resource;

	qp->responder.next_resource = index + 1 < qp->attributes.max_dest_rd_atomic ? index + 1 : 0;
	return &qp->responder.resources[index];
}

static enum inbound_verdict execute_rd_atomic(struct qp *qp, const struct packet *request)
{
	struct responder *responder = &qp->responder;
	struct responder_resource *slot, resource = {
		.psn = responder->expected_psn,
		.operation = request->operation,
		.restarted = true,
	};
	enum inbound_verdict verdict;

	/* A request beyond the responder resources is an invalid request (IBA C9-86). */
	if (responder->never_sent >= qp->attributes.max_dest_rd_atomic)
		return qp_refuse(qp, VERDICT_INVALID, REASON_TOO_MANY_READS,
				 qp->attributes.max_dest_rd_atomic);
	verdict = inbound_rd_atomic(qp, request, &resource);
	if (verdict != VERDICT_DONE)
		return verdict;
	slot = responder_take_resource(qp);
	set_pending(responder, slot, false);
	*slot = resource;
	set_pending(responder, slot, true);
	responder->never_sent++;
	return VERDICT_DONE;
}

/*
 * Serves a duplicate read or atomic. A read restarts at the duplicate's PSN, and an atomic's saved
 * result is sent again. A duplicate that matches no resource is dropped (IBA o9-67).
 */
static void replay_response(struct qp *qp, const struct packet *request, u32 psn)
{
	struct responder *responder = &qp->responder;
	u32 i;

	for (i = 0; i < qp->attributes.max_dest_rd_atomic; i++) {
		struct responder_resource *resource = &responder->resources[i];

		if (resource->operation != request->operation ||
		    psn - resource->psn >= psn_count(resource->source.length, qp->attributes.mtu))
			continue;
		resource->offset = (psn - resource->psn) * qp->attributes.mtu;
		resource->restarted = true;
		set_pending(responder, resource, true);
		return;
	}
}

/* Every packet of a message but the last must fill the MTU (IBA C9-92, C9-93). */
static enum inbound_verdict execute(struct qp *qp, const struct incoming *in)
{
	const struct packet *packet = &in->packet;
	u32 mtu = qp->attributes.mtu, length = packet->payload_length;

	if ((length > mtu && in->burst_mtu != mtu) ||
	    (!(packet->flags & PACKET_LAST) && (!length || length & (mtu - 1))))
		return qp_refuse(qp, VERDICT_INVALID, REASON_BAD_LENGTH, length);
	return is_rd_atomic(packet) ? execute_rd_atomic(qp, packet) : inbound_deliver(qp, in);
}

static u32 psns_of(const struct qp *qp, const struct packet *packet)
{
	return psn_count(packet->operation == PACKET_READ ? packet->dma_length :
							    packet->payload_length,
			 qp->attributes.mtu);
}

void responder_advance(struct qp *qp, const struct packet *packet, u32 psns)
{
	struct responder *responder = &qp->responder;

	responder->expected_psn += psns;
	/* The MSN counts new messages, and no duplicates (IBA C9-148). */
	responder->msn += !!(packet->flags & PACKET_LAST);
	responder->nak_sent = false;
	responder->syndrome = PLAIN_ACK;
	/*
	 * A read or atomic response also acknowledges all earlier requests. Otherwise AckReq
	 * demands an ACK (IBA C9-116).
	 */
	if (is_rd_atomic(packet))
		responder->reply_due = false;
	else if (packet->flags & PACKET_ACK_REQUEST)
		responder->reply_due = true;
}

static void receive_expected(struct qp *qp, const struct incoming *in)
{
	struct responder *responder = &qp->responder;
	const struct packet *packet = &in->packet;
	enum inbound_verdict verdict = execute(qp, in);

	if (verdict == VERDICT_NOT_READY || verdict == VERDICT_LOST) {
		reply(responder, verdict == VERDICT_LOST ?
					 SYNDROME_NAK | NAK_SEQUENCE :
					 SYNDROME_RNR | qp->attributes.min_rnr_timer);
		responder->nak_sent = true;
		return;
	}
	if (verdict != VERDICT_DONE) {
		fail(responder, verdict);
		return;
	}
	responder_advance(qp, packet, psns_of(qp, packet));
}

static void receive_reliable(struct qp *qp, const struct incoming *in)
{
	struct responder *responder = &qp->responder;
	u32 psn = psn_expand(in->packet.psn, responder->expected_psn);

	if (psn == responder->expected_psn) {
		receive_expected(qp, in);
	} else if (psn_before(psn, responder->expected_psn)) {
		host_report(qp, REASON_DUPLICATE, psn);
		if (is_rd_atomic(&in->packet))
			replay_response(qp, &in->packet, psn);
		else if (!responder->reply_due)
			reply(responder, PLAIN_ACK);
	} else {
		host_report(qp, REASON_OUT_OF_SEQUENCE, psn);
		if (!responder->nak_sent)
			reply(responder, SYNDROME_NAK | NAK_SEQUENCE);
		responder->nak_sent = true;
	}
}

/* After a loss, UC drops the rest of the message and resumes at the next first packet. */
static void receive_unreliable(struct qp *qp, const struct incoming *in)
{
	u32 psn = psn_expand(in->packet.psn, qp->responder.expected_psn);
	enum inbound_verdict verdict;

	if (in->packet.flags & PACKET_FIRST) {
		inbound_abandon(qp);
	} else if (psn != qp->responder.expected_psn || !qp->inbound.operation) {
		host_report(qp, REASON_OUT_OF_SEQUENCE, psn);
		inbound_abandon(qp);
		return;
	}
	qp->responder.expected_psn = psn + psns_of(qp, &in->packet);
	verdict = execute(qp, in);
	if (verdict != VERDICT_DONE)
		inbound_abandon(qp);
	if (verdict == VERDICT_NOT_READY)
		host_report(qp, REASON_NO_RECEIVE, 0);
	else if (verdict == VERDICT_TOO_LONG || verdict == VERDICT_BAD_RECEIVE)
		qp_fail(qp);
}

void responder_receive(struct qp *qp, const struct incoming *in)
{
	if (qp->responder.failed) {
		host_report(qp, REASON_WRONG_STATE, QP_ERROR);
		return;
	}
	if (!qp->responder.established && qp->attributes.state == QP_RTR)
		host_event(qp, QP_EVENT_COMM_EST);
	qp->responder.established = true;
	if (qp_is_reliable(qp))
		receive_reliable(qp, in);
	else
		receive_unreliable(qp, in);
}

static struct outgoing response(const struct qp *qp, u8 operation, u32 psn)
{
	return (struct outgoing){
		.packet = {
			.service = qp->service,
			.operation = operation,
			.flags = PACKET_ONLY,
			.syndrome = PLAIN_ACK,
			.pkey = qp->attributes.pkey,
			.dest_qpn = qp->attributes.dest_qpn,
			.psn = psn,
			.msn = qp->responder.msn,
		},
	};
}

/*
 * The region was removed while a read was being served. If the response had never been sent in
 * full, that is fatal. Otherwise the request was a duplicate and may be obsolete, so we send a NAK
 * but keep the QP running.
 */
static void abort_read_response(struct qp *qp, struct responder_resource *resource, u32 psn)
{
	struct outgoing nak = response(qp, PACKET_ACK, psn);

	set_pending(&qp->responder, resource, false);
	if (resource->sent_once) {
		nak.packet.syndrome = SYNDROME_NAK | NAK_ACCESS;
		host_transmit(qp, &nak);
		return;
	}
	responder_free_resources(qp);
	qp->responder.expected_psn = psn;
	fail(&qp->responder, VERDICT_FORBIDDEN);
}

static int send_response(struct qp *qp, struct responder_resource *resource)
{
	u32 mtu = qp->attributes.mtu;
	u32 length = min_u32(resource->source.length - resource->offset, qp->tuning.burst ?: mtu);
	bool last = resource->offset + length == resource->source.length;
	struct outgoing out =
		response(qp, PACKET_ATOMIC_ACK, resource->psn + resource->offset / mtu);
	int error;

	if (resource->operation == PACKET_READ || resource->operation == PACKET_ATOMIC_WRITE) {
		out.packet.operation = PACKET_READ_RESPONSE;
		out.packet.flags =
			(resource->restarted ? PACKET_FIRST : 0) | (last ? PACKET_LAST : 0);
		out.packet.payload_length = length;
		out.payload = (struct memory_span){
			&resource->source, 1, resource->offset, length, ACCESS_REMOTE_READ,
			resource->pd,
		};
	} else {
		out.packet.swap_or_add = resource->source.address;
	}
	error = host_transmit(qp, &out);
	if (error == -EFAULT)
		abort_read_response(qp, resource, out.packet.psn);
	if (error)
		return error;
	resource->offset += length;
	resource->restarted = false;
	if (last && !resource->sent_once) {
		qp->responder.never_sent--;
		qp->bytes_completed += resource->source.length;
	}
	resource->sent_once |= last;
	set_pending(&qp->responder, resource, !last);
	return 0;
}

static int send_reply(struct qp *qp)
{
	struct responder *responder = &qp->responder;
	u8 kind = responder->syndrome & SYNDROME_KIND;
	struct outgoing out =
		response(qp, PACKET_ACK, responder->expected_psn - (kind == SYNDROME_ACK));
	int error;

	out.packet.syndrome = responder->syndrome;
	error = host_transmit(qp, &out);
	if (error)
		return error;
	responder->reply_due = false;
	if (kind != SYNDROME_ACK)
		host_report(qp, kind == SYNDROME_RNR ? REASON_RNR_SENT : REASON_NAK_SENT,
			    responder->syndrome);
	if (responder->failed) {
		qp_fail(qp);
		if (responder->failure_event)
			host_event(qp, responder->failure_event);
	}
	return 0;
}

/* Unless duplicates are being served, the pending resources are the newest in the ring. */
static struct responder_resource *oldest_pending(const struct qp *qp)
{
	const struct responder *responder = &qp->responder;
	u32 size = qp->attributes.max_dest_rd_atomic, index = responder->next_resource;

	if (responder->pending_responses == responder->never_sent)
		index = (index + size - responder->never_sent) % size;
	while (!responder->resources[index].pending)
		index = (index + 1) % size;
	return &responder->resources[index];
}

enum qp_outcome responder_progress(struct qp *qp, u32 *budget)
{
	struct responder *responder = &qp->responder;

	for (; responder->pending_responses || responder->reply_due; --*budget) {
		int error;

		if (!*budget)
			return QP_BUSY;
		error = responder->pending_responses ? send_response(qp, oldest_pending(qp)) :
						       send_reply(qp);
		if (error == -EAGAIN)
			return QP_BLOCKED;
	}
	return QP_IDLE;
}
