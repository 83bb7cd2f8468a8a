// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The fast path carries RC sends of up to LINK_MAX_SHORT bytes between processes on one host, and
 * the ACKs of all messages there, in a fraction of the general path's instructions. It does so in
 * the link's short form, and without running the QP's task.
 *
 * It has no rules of its own: core/transport/fast_path.h says when it applies, and updates the QP.
 * Whatever does not qualify is left to the general path, so all errors, retries and RNR NAKs come
 * from there. The two ends decide independently, since the link turns the short form back into an
 * ordinary packet.
 */
#include "userspace/softdev/verbs/fast_path.h"

#include "core/transport/fast_path.h"
#include "userspace/softdev/base/port_counters.h"
#include "userspace/softdev/engine/progress.h"

/* With this many messages in flight the sender is streaming, so both ends may work in batches. */
#define STREAM_DEPTH 8

RARE HOT static void start_timers(struct soft_qp *qp)
{
	progress_tick_coarse(qp->task.worker);
	pacing_sent(&qp->core, 0, false, qp->task.worker->now);
	task_wake_by(&qp->task, qp_deadline(&qp->core));
}

static bool send_one(struct soft_qp *qp, struct send_wqe *wqe)
{
	struct qp *core = &qp->core;
	const struct requester *requester = &core->requester;
	u32 length = fast_path_length(core, wqe);
	u32 flags = wqe->flags & WQE_SOLICITED ? SHORT_SOLICITED : 0;
	/* The peer polls the frame's cache line, so we copy the data first and write that at once.
	 */
	u8 copy[LINK_MAX_SHORT];
	const u8 *payload;

	if (!length || length > sizeof(copy))
		return false;
	payload = fast_path_payload(core, wqe, length, copy);
	if (!payload ||
	    !link_send_short(qp->task.worker, &qp->av, core->attributes.dest_qpn,
			     (requester->next_psn & PACKET_24_BITS) | flags, payload, length,
			     requester->next_psn - requester->unacked_psn >= STREAM_DEPTH))
		return false;
	port_count_sent(qp->task.worker, qp->av.device, 1, length);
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
	u32 psn = (qp->core.responder.expected_psn - 1) & PACKET_24_BITS;

	if (!qp->core.tuning.burst || qp->overran || !fast_path_can_acknowledge(&qp->core) ||
	    !link_send_short(qp->task.worker, &qp->av, qp->core.attributes.dest_qpn,
			     psn | SHORT_IS_ACK, NULL, 0, false))
		return false;
	port_count_sent(qp->task.worker, qp->av.device, 1, 0);
	fast_path_acknowledged(&qp->core);
	return true;
}

bool fast_path_receive_ack(struct soft_qp *qp, const struct packet *packet)
{
	if (!qp->core.tuning.burst || qp->window_share || qp->core.sq.pulled != qp->sends_posted ||
	    !fast_path_can_take_ack(&qp->core, packet))
		return false;
	port_count_received(qp->task.worker, qp->av.device, 1, 0);
	fast_path_take_ack(&qp->core, packet, qp->task.worker->now);
	qp_count_completed(qp);
	if (qp->overran)
		task_wake(&qp->task);
	return true;
}
