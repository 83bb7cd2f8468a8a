// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The fast path carries RC sends, writes and read requests of one packet between processes on one
 * host, and the ACKs of all messages there, in a fraction of the general path's instructions. It
 * does so in the link's short form, and without running the QP's task.
 *
 * It has no rules of its own: core/transport/fast_path.h says when it applies, and updates the QP.
 * Whatever does not qualify is left to the general path, so all errors, retries and RNR NAKs come
 * from there. The two ends decide independently, since the link turns the short form back into an
 * ordinary packet.
 */
#include "userspace/softdev/verbs/fast_path.h"

#include "core/transport/fast_path.h"
#include "userspace/softdev/base/port_counters.h"
#include "userspace/softdev/base/small_copy.h"
#include "userspace/softdev/engine/progress.h"
#include "userspace/softdev/link/faults.h"

/* With this many messages in flight the sender is streaming, so both ends may work in batches. */
#define STREAM_DEPTH 8

RARE HOT static void start_timers(struct soft_qp *qp)
{
	progress_tick_coarse(qp->task.worker);
	pacing_sent(&qp->core, 0, false, qp->task.worker->now);
	task_wake_by(&qp->task, qp_deadline(&qp->core));
}

static void send_short(struct soft_qp *qp, const struct packet *packet, u8 *payload, bool is_stream)
{
	link_send_short(qp->task.worker, &qp->av, packet, payload, is_stream);
	port_count_sent(qp->task.worker, qp->av.device, 1, packet->payload_length);
}

static bool send_one(struct soft_qp *qp, struct send_wqe *wqe)
{
	struct qp *core = &qp->core;
	u32 length = fast_path_length(core, wqe);
	struct packet packet = fast_path_packet(core, wqe, length);
	u8 *payload = length ? link_reserve_short(qp->task.worker, &packet) : NULL;

	if (!payload)
		return false;
	if (wqe->flags & WQE_INLINE)
		small_copy(payload, wqe->sges, length);
	else if (packet.payload_length && !fast_path_gather(core, wqe, length, payload))
		return false;
	send_short(qp, &packet, payload, packet.psn - core->requester.unacked_psn >= STREAM_DEPTH);
	if (fast_path_sent(core, wqe, length))
		start_timers(qp);
	return true;
}

bool fast_path_post(struct soft_qp *qp)
{
	if (!qp->core.tuning.burst)
		return false;
	while (qp->core.sq.pulled != qp->sends_posted)
		if (!send_one(qp, qp_send_slot(&qp->core, qp->core.sq.pulled)))
			return false;
	return true;
}

bool fast_path_acknowledge(struct soft_qp *qp)
{
	struct packet ack = { .operation = PACKET_ACK,
			      .dest_qpn = qp->core.attributes.dest_qpn,
			      .psn = qp->core.responder.expected_psn - 1 };
	u8 *room;

	if (!qp->core.tuning.burst || qp->overran || !fast_path_can_acknowledge(&qp->core))
		return false;
	room = link_reserve_short(qp->task.worker, &ack);
	if (!room)
		return false;
	send_short(qp, &ack, room, false);
	fast_path_acknowledged(&qp->core);
	return true;
}

/* Only the QP's task sends the WQEs that have waited, and returns room to a shared window. */
static bool after_response(struct soft_qp *qp)
{
	qp_count_completed(qp);
	if (qp->overran || qp->window_share || qp->core.sq.pulled != qp->sends_posted)
		task_wake(&qp->task);
	return true;
}

RARE HOT static bool take_ack(struct soft_qp *qp, u32 psn)
{
	fast_path_take_ack(&qp->core, psn, qp->task.worker->now);
	return after_response(qp);
}

static bool take_response(struct soft_qp *qp, const struct incoming *in)
{
	if (in->packet.operation == PACKET_ACK)
		return fast_path_can_take_ack(&qp->core, &in->packet) &&
		       take_ack(qp, in->packet.psn);
	return fast_path_take_read_response(&qp->core, in, qp->task.worker->now) &&
	       after_response(qp);
}

static bool serve_read(struct soft_qp *qp, const struct incoming *in, bool is_stream)
{
	struct packet response = fast_path_read_response(&qp->core, &in->packet);
	u8 *payload = fast_path_can_serve_read(&qp->core, in) ?
			      link_reserve_short(qp->task.worker, &response) :
			      NULL;

	if (!payload || !fast_path_serve_read(&qp->core, &in->packet, payload))
		return false;
	send_short(qp, &response, payload, is_stream);
	qp_count_completed(qp);
	return true;
}

bool fast_path_deliver(struct soft_qp *qp, const struct incoming *in, bool is_stream)
{
	struct worker *worker = qp->task.worker;

	if (!qp->core.tuning.burst || faults_on || explaining)
		return false;
	if (!(in->packet.operation <= PACKET_WRITE ? fast_path_receive(&qp->core, in) :
	      in->packet.operation == PACKET_READ  ? serve_read(qp, in, is_stream) :
						     take_response(qp, in)))
		return false;
	count(worker, COUNT_PACKETS_RECEIVED, 1);
	count(worker, COUNT_BYTES_RECEIVED, in->packet.payload_length);
	port_count_received(worker, qp->av.device, 1, in->packet.payload_length);
	return true;
}
