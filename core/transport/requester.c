// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The requester cuts send WQEs into packets, and recovers from loss by go-back-N.
 *
 * Each WQE gets its range of PSNs when it is pulled. A read takes one PSN for each packet of its
 * response (IBA C9-66). Four PSNs describe the queue, and always stay in this order:
 *
 * unacked_psn  the oldest PSN that is not acknowledged
 * next_psn     the next PSN to send; go_back() resets it to unacked_psn
 * highest_psn  the first PSN that has never been sent
 * free_psn     the first PSN that no WQE has been given
 *
 * The first three are the specification's three PSN paradigm (IBA 9.7.6.1.1). Because highest_psn
 * survives go_back(), an ACK that is ahead of the resent packets is still accepted.
 *
 * Four events make the requester go back: a PSN sequence NAK, a response that skips a read or an
 * atomic, an RNR NAK, and a timer (see pacing.c). Every other NAK is fatal (IBA 9.9.2.2).
 *
 * WQEs complete in order. A WQE that has failed keeps its status until all before it have
 * completed, and nothing after it is sent. On UC and UD, a packet counts as acknowledged once it
 * has been sent.
 */
#include "core/transport/requester.h"

#include "core/transport/host.h"
#include "core/transport/outbound.h"
#include "core/transport/pacing.h"
#include "core/transport/psn.h"

/*
 * The responder does not pace a read's responses, so we request a long read in parts that fit the
 * window. The parts have fixed bounds, because a repeated request must lie within the original one
 * (IBA 9.7.5.1.4).
 */
#define MIN_PART_BYTES 65536
#define MIN_PART_PACKETS 64
#define MAX_PART_BYTES (1u << 20)

static const u8 nak_statuses[] = {
	[NAK_INVALID_REQUEST] = WC_REM_INV_REQ_ERR,
	[NAK_ACCESS] = WC_REM_ACCESS_ERR,
	[NAK_OPERATION] = WC_REM_OP_ERR,
};

static void refill_retries(struct qp *qp)
{
	qp->requester.retries_left = qp->attributes.retry_count;
	qp->requester.rnr_retries_left = qp->attributes.rnr_retry;
}

void requester_start(struct qp *qp, u32 psn)
{
	qp->requester = (struct requester){
		.cursor = qp->sq.retired,
		.applied = qp->sq.retired,
		.unacked_psn = psn,
		.next_psn = psn,
		.highest_psn = psn,
		.free_psn = psn,
		.ramp = ~0u,
	};
	refill_retries(qp);
}

static bool has_stopped(const struct qp *qp)
{
	return qp->attributes.state == QP_ERROR || qp->attributes.state == QP_SQE;
}

static void fail_oldest(struct qp *qp, enum wc_status status)
{
	qp_send_slot(qp, qp->sq.retired)->status = status;
	outbound_retire(qp);
}

static void go_back(struct qp *qp)
{
	struct requester *requester = &qp->requester;

	requester->cursor = qp->sq.retired;
	requester->next_psn = requester->unacked_psn;
	requester->rd_atomic_in_flight = 0;
}

/* Completes, in order, the WQEs that are fully acknowledged or have failed. */
static void retire(struct qp *qp)
{
	struct requester *requester = &qp->requester;

	while (!has_stopped(qp) && qp->sq.retired != qp->sq.pulled) {
		const struct send_wqe *wqe = qp_send_slot(qp, qp->sq.retired);

		if (!wqe->status && (qp->sq.retired == requester->applied ||
				     psn_before(requester->unacked_psn, wqe->end_psn)))
			break;
		outbound_retire(qp);
	}
	/* We were resending, but the original packets had arrived after all. */
	if (psn_before(requester->next_psn, requester->unacked_psn) ||
	    psn_before(requester->cursor, qp->sq.retired))
		go_back(qp);
}

void requester_advance(struct qp *qp, u32 psn, u64 now)
{
	struct requester *requester = &qp->requester;
	u32 count = psn - requester->unacked_psn;

	requester->unacked_psn = psn;
	requester->recovering = false;
	requester->parts_overlap &= psn != requester->highest_psn;
	refill_retries(qp);
	pacing_acknowledged(qp, count, now);
	retire(qp);
}

/*
 * Records that the responder has executed everything before `psn`. Returns false if that skips a
 * read or an atomic. Its response must then have been lost, which is an implied NAK (IBA
 * 9.7.5.1.2).
 */
static bool acknowledge(struct qp *qp, u32 psn, u64 now)
{
	u32 reached = psn, index;

	for (index = qp->sq.retired; index != qp->sq.pulled; index++) {
		const struct send_wqe *wqe = qp_send_slot(qp, index);

		if (!psn_before(wqe->first_psn, psn))
			break;
		if (wqe_is_rd_atomic(wqe)) {
			reached = index == qp->sq.retired ? qp->requester.unacked_psn :
							    wqe->first_psn;
			break;
		}
	}
	if (reached != qp->requester.unacked_psn)
		requester_advance(qp, reached, now);
	return reached == psn;
}

/* Timeouts and sequence NAKs share one retry counter (IBA C9-137, C9-142). */
static bool spend_retry(struct qp *qp)
{
	if (qp->requester.retries_left--)
		return true;
	fail_oldest(qp, WC_RETRY_EXC_ERR);
	return false;
}

/* One lost packet can cause several NAKs or implied NAKs. Only the first starts a resend. */
static void recover(struct qp *qp, u64 now)
{
	if (has_stopped(qp) || qp->requester.recovering || !spend_retry(qp))
		return;
	qp->requester.recovering = true;
	pacing_saw_loss(qp, now);
	go_back(qp);
}

/* An RNR retry count of 7 means no limit (IBA C9-132). */
static void receive_rnr(struct qp *qp, u8 timer, u64 now)
{
	struct requester *requester = &qp->requester;

	if (requester->resume_at)
		return;
	if (qp->attributes.rnr_retry != QP_RNR_FOREVER && now >= requester->rnr_ends_at &&
	    !requester->rnr_retries_left--) {
		fail_oldest(qp, WC_RNR_RETRY_EXC_ERR);
		return;
	}
	requester->retries_left = qp->attributes.retry_count;
	pacing_wait_for_receiver(qp, timer, now);
	go_back(qp);
}

static void receive_ack(struct qp *qp, u8 syndrome, u32 psn, u64 now)
{
	u8 kind = syndrome & SYNDROME_KIND, value = syndrome & SYNDROME_VALUE;
	bool in_step;

	if (kind != SYNDROME_ACK && kind != SYNDROME_RNR && kind != SYNDROME_NAK) {
		host_report(qp, REASON_BAD_OPCODE, syndrome);
		return;
	}
	if (kind != SYNDROME_ACK)
		host_report(qp, kind == SYNDROME_RNR ? REASON_RNR_RECEIVED : REASON_NAK_RECEIVED,
			    syndrome);
	in_step = acknowledge(qp, psn + (kind == SYNDROME_ACK), now);
	if (has_stopped(qp))
		return;
	if (kind == SYNDROME_NAK && value != NAK_SEQUENCE)
		fail_oldest(qp, value < ARRAY_SIZE(nak_statuses) ? nak_statuses[value] :
								   WC_BAD_RESP_ERR);
	else if (kind == SYNDROME_NAK || !in_step)
		recover(qp, now);
	else if (kind == SYNDROME_RNR)
		receive_rnr(qp, value, now);
}

/* Returns how many PSNs, from `psn` on, belong to the same request of a read or an atomic. */
static u32 part_left(const struct send_wqe *wqe, u32 psn)
{
	u32 left = wqe->end_psn - psn;

	if (left == 1)
		return 1;
	return min_u32(wqe->remote.part - (psn - wqe->first_psn) % wqe->remote.part, left);
}

static bool fits_read(const struct qp *qp, const struct send_wqe *wqe, const struct incoming *in,
		      u32 offset)
{
	u32 mtu = qp->attributes.mtu, length = in->packet.payload_length;
	u32 left = wqe->length - offset;

	if (length <= mtu)
		return length == min_u32(left, mtu);
	return in->burst_mtu == mtu && (length == left || (length < left && !(length & (mtu - 1))));
}

static void receive_response(struct qp *qp, const struct incoming *in, u32 psn, u64 now)
{
	const struct packet *packet = &in->packet;
	struct send_wqe *wqe = qp_send_slot(qp, qp->sq.retired);
	u32 offset = (psn - wqe->first_psn) * qp->attributes.mtu;
	u32 count = psn_count(packet->payload_length, qp->attributes.mtu);

	if (packet->operation == PACKET_ATOMIC_ACK ?
		    wqe_is_atomic(wqe) :
		    wqe_gets_read_response(wqe) && fits_read(qp, wqe, in, offset) &&
			    count <= part_left(wqe, psn)) {
		outbound_store(qp, wqe, offset, in);
	} else {
		wqe->status = WC_BAD_RESP_ERR;
		count = 1;
	}
	if (!wqe->status && in->payload_is_lost) {
		qp->requester.recovering = false;
		recover(qp, now);
		return;
	}
	if (!wqe->status && part_left(wqe, psn) == count && qp->requester.rd_atomic_in_flight)
		qp->requester.rd_atomic_in_flight--;
	requester_advance(qp, psn + count, now);
}

void requester_receive(struct qp *qp, const struct incoming *in, u64 now)
{
	struct requester *requester = &qp->requester;
	u32 psn = psn_expand(in->packet.psn, requester->unacked_psn);

	/* Duplicate responses and ghost ACKs are dropped (IBA C9-138, C9-136). */
	if (psn - requester->unacked_psn >= requester->highest_psn - requester->unacked_psn)
		host_report(qp, REASON_DUPLICATE, psn);
	else if (in->packet.operation == PACKET_ACK)
		receive_ack(qp, in->packet.syndrome, psn, now);
	else if (!acknowledge(qp, psn, now))
		recover(qp, now);
	else if (!has_stopped(qp))
		receive_response(qp, in, psn, now);
}

/* Two parts fit the window, so that one is requested while the other arrives. */
static u32 read_part(const struct qp *qp)
{
	u32 mtu = qp->attributes.mtu, part = min_u32(MIN_PART_BYTES / mtu, MIN_PART_PACKETS);

	if (qp->tuning.read_part)
		return qp->tuning.read_part / mtu;
	while (4 * part <= pacing_window(qp) && part * mtu < MAX_PART_BYTES)
		part *= 2;
	return part;
}

/* Takes the next WQE from the host, and gives it its PSNs. */
static struct send_wqe *pull_wqe(struct qp *qp)
{
	struct requester *requester = &qp->requester;
	struct send_wqe *wqe = outbound_pull(qp);

	if (!wqe)
		return NULL;
	wqe->first_psn = requester->free_psn;
	if (!wqe->status && !wqe_is_local(wqe))
		requester->free_psn += psn_count(wqe->length, qp->attributes.mtu);
	wqe->end_psn = requester->free_psn;
	if (wqe_is_rd_atomic(wqe) && wqe->end_psn - wqe->first_psn > 1)
		wqe->remote.part = read_part(qp);
	return wqe;
}

static struct send_wqe *next_wqe(struct qp *qp)
{
	u32 cursor = qp->requester.cursor;

	return cursor == qp->sq.pulled ? pull_wqe(qp) : qp_send_slot(qp, cursor);
}

/*
 * A fenced WQE waits for earlier reads and atomics (IBA 10.8.3.3). On a lossless link every send
 * and write is fenced. There a later message would nearly always complete at the peer before it has
 * responded to the read, and could tell it to reuse that memory too early.
 */
static bool is_fenced(const struct qp *qp, const struct send_wqe *wqe)
{
	return wqe->flags & WQE_FENCE || (qp->tuning.lossless && !wqe_is_rd_atomic(wqe));
}

/*
 * Each part of a read takes one responder resource. A program may rely on having few reads posted,
 * whatever its initiator depth, so the parts in flight take no more resources than its reads would
 * on an adapter. The next part may go early only if enough reads directly follow this one.
 */
static bool may_send_next_part(struct qp *qp)
{
	const struct requester *requester = &qp->requester;
	u32 reads = 0, index;

	for (index = qp->sq.retired; reads <= requester->rd_atomic_in_flight; index++) {
		const struct send_wqe *wqe =
			index == qp->sq.pulled ? pull_wqe(qp) : qp_send_slot(qp, index);

		if (!wqe || (psn_before(requester->cursor, index) &&
			     (wqe->status || !wqe_is_rd_atomic(wqe) || is_fenced(qp, wqe))))
			return false;
		reads += wqe_is_rd_atomic(wqe);
	}
	return true;
}

/* Whether the ordering rules hold a WQE back. The window is checked separately. */
static bool must_wait(struct qp *qp, const struct send_wqe *wqe)
{
	const struct requester *requester = &qp->requester;

	if (wqe->status || (requester->rd_atomic_in_flight && is_fenced(qp, wqe) &&
			    requester->next_psn == wqe->first_psn))
		return true;
	/*
	 * A local invalidate waits for all earlier WQEs (IBA 10.6.5.1). They may still be resent,
	 * and need the key.
	 */
	if (wqe_is_local(wqe))
		return wqe->opcode == WR_LOCAL_INV && requester->cursor != qp->sq.retired;
	if (!wqe_is_rd_atomic(wqe))
		return false;
	/* The initiator depth limits the outstanding reads and atomics (IBA 12.7.30). */
	if (requester->rd_atomic_in_flight >= qp->attributes.max_rd_atomic)
		return true;
	return (requester->next_psn != wqe->first_psn || requester->parts_overlap) &&
	       !may_send_next_part(qp);
}

/* Returns how many PSNs the WQE's next packet takes, or 0 if the window has no room for it. */
static u32 psns_to_send(const struct qp *qp, const struct send_wqe *wqe, u32 room)
{
	u32 psn = qp->requester.next_psn, count = wqe->end_psn - psn;

	if (wqe_is_rd_atomic(wqe)) {
		count = part_left(wqe, psn);
		return count <= room || (room && pacing_is_alone(qp)) ? count : 0;
	}
	if (count > 1)
		count = min_u32(count, qp->tuning.burst / qp->attributes.mtu ?: 1);
	return min_u32(count, room);
}

static void record_sent(struct qp *qp, u32 count, bool ack_requested, u64 now)
{
	struct requester *requester = &qp->requester;
	u32 psn = requester->next_psn;
	bool repeated = psn_before(psn, requester->highest_psn);

	requester->next_psn += count;
	requester->unrequested = ack_requested ? 0 : requester->unrequested + count;
	if (repeated)
		host_report(qp, REASON_RETRANSMITTED, psn);
	if (psn_before(requester->highest_psn, requester->next_psn))
		requester->highest_psn = requester->next_psn;
	if (qp_is_reliable(qp))
		pacing_sent(qp, psn, ack_requested && !repeated, now);
	else
		requester->unacked_psn = requester->next_psn;
}

static enum qp_outcome send_packet(struct qp *qp, struct send_wqe *wqe, bool last_in_budget,
				   u64 now)
{
	struct requester *requester = &qp->requester;
	u32 room = qp_is_reliable(qp) ? pacing_room(qp) : ~0u;
	u32 count = psns_to_send(qp, wqe, room), mtu = qp->attributes.mtu;
	u32 offset = (requester->next_psn - wqe->first_psn) * mtu;
	struct outgoing out;
	bool ack_requested;
	int error;

	if (!count)
		return pacing_waits_for_others(qp) ? QP_CONGESTED : QP_IDLE;
	outbound_describe(qp, wqe, offset, min_u32(wqe->length - offset, count * mtu), &out);
	/*
	 * AckReq is set on a message's last packet, before we have to pause, and four times per
	 * window so that the window stays open (IBA C9-60).
	 */
	ack_requested = qp_is_reliable(qp) &&
			(out.packet.flags & PACKET_LAST || count >= room || last_in_budget ||
			 requester->unrequested + count > pacing_window(qp) / 4);
	out.packet.psn = requester->next_psn;
	out.packet.flags |= ack_requested ? PACKET_ACK_REQUEST : 0;
	error = host_transmit(qp, &out);
	if (error == -EAGAIN)
		return QP_BLOCKED;
	if (error) {
		wqe->status = WC_LOC_PROT_ERR;
		return QP_BUSY;
	}
	if (wqe_is_rd_atomic(wqe)) {
		requester->parts_overlap |= offset && requester->rd_atomic_in_flight;
		requester->rd_atomic_in_flight++;
	}
	record_sent(qp, count, ack_requested, now);
	return QP_BUSY;
}

/* Sends one packet or executes one local WQE. Returns QP_BUSY if it did, or else why it could not.
 */
static enum qp_outcome take_step(struct qp *qp, bool last_in_budget, u64 now)
{
	struct requester *requester = &qp->requester;
	struct send_wqe *wqe = next_wqe(qp);
	bool first_try = requester->cursor == requester->applied;
	enum qp_outcome outcome = QP_BUSY;

	if (!wqe || must_wait(qp, wqe))
		return QP_IDLE;
	if (!wqe_is_local(wqe))
		outcome = send_packet(qp, wqe, last_in_budget, now);
	else if (first_try)
		outbound_apply(qp, wqe);
	if (outcome == QP_BUSY && !wqe->status) {
		requester->applied += first_try;
		requester->cursor += requester->next_psn == wqe->end_psn;
	}
	return outcome;
}

static void run_timers(struct qp *qp, u64 now)
{
	struct requester *requester = &qp->requester;

	if (now < requester_deadline(qp))
		return;
	if (requester->resume_at) {
		requester->resume_at = 0;
		return;
	}
	if (now >= requester->retry_at) {
		u64 wait = 0;
		enum peer_liveness peer =
			requester->retries_left ? PEER_HAS_HAD_TIME : host_check_peer(qp, &wait);

		if (peer == PEER_IS_STOPPED) {
			requester->retry_at = now + wait;
			return;
		}
		host_report(qp, REASON_TIMEOUT, requester->unacked_psn);
		if (peer == PEER_HAS_RESUMED)
			requester->retries_left = qp->attributes.retry_count;
		else if (!spend_retry(qp))
			return;
		requester->retry_at = now + pacing_ack_timeout(qp);
	}
	requester->recovering = true;
	pacing_saw_silence(qp, now);
	go_back(qp);
}

enum qp_outcome requester_progress(struct qp *qp, u64 now, u32 *budget)
{
	enum qp_outcome outcome = QP_BUSY;

	run_timers(qp, now);
	for (; outcome == QP_BUSY && !has_stopped(qp) && !qp->requester.resume_at; --*budget) {
		if (!*budget)
			return QP_BUSY;
		outcome = take_step(qp, *budget == 1, now);
		retire(qp);
	}
	outbound_report_drained(qp);
	return outcome == QP_BUSY ? QP_IDLE : outcome;
}

u64 requester_deadline(const struct qp *qp)
{
	const struct requester *requester = &qp->requester;

	if (requester->resume_at)
		return requester->resume_at;
	if (!requester->retry_at)
		return QP_NEVER;
	return requester->probe_at ? min_u64(requester->probe_at, requester->retry_at) :
				     requester->retry_at;
}
