// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The software device as the host of core/transport. It runs each QP's task, and defines the
 * host_*() functions, except those for keys and memory, which are in keys.c and pages.c.
 */
#include "core/transport/psn.h"
#include "userspace/softdev/base/port_counters.h"
#include "userspace/softdev/engine/post_batch.h"
#include "userspace/softdev/engine/progress.h"
#include "userspace/softdev/verbs/diagnosis.h"
#include "userspace/softdev/verbs/injection.h"
#include "userspace/softdev/verbs/shared_window.h"
#include "userspace/softdev/verbs/xrc_relay.h"
#include "userspace/softdev/verbs/xrc_shared_qp.h"

#include <endian.h>
#include <stdlib.h>

#define PROGRESS_BUDGET 64
/* On the wire, each run may end with a part of a GSO batch, so runs are longer. */
#define WIRE_BUDGET 240
/* How often a QP tries a full ring whose reader is stopped. */
#define STALLED_RETRY_NS 50000000
/* RoCE has no SL. Adapters report the IP version in wc.sl, and UCX drops datagrams without it. */
#define SL_FOR_IPV6 1
#define SL_FOR_IPV4 2
#define SOFT(of) container_of(of, struct soft_qp, core)

#define SAME(ours, theirs) static_assert((int)(ours) == (int)(theirs), #ours)
SAME(WR_SEND_WITH_INV, IBV_WR_SEND_WITH_INV);
SAME(1 << WR_SEND_WITH_INV, IBV_QP_EX_WITH_SEND_WITH_INV);
SAME(WQE_INLINE, IBV_SEND_INLINE);
SAME(WC_RNR_RETRY_EXC_ERR, IBV_WC_RNR_RETRY_EXC_ERR);
SAME(WC_WITH_INV, IBV_WC_WITH_INV);
SAME(ACCESS_ZERO_BASED, IBV_ACCESS_ZERO_BASED);
SAME(QP_ERROR, IBV_QPS_ERR);
SAME(QP_EVENT_LAST_WQE_REACHED, IBV_EVENT_QP_LAST_WQE_REACHED);
SAME(QP_ATTR_DEST_QPN, IBV_QP_DEST_QPN);

static const u8 completion_opcodes[] = {
	[WR_RDMA_WRITE] = IBV_WC_RDMA_WRITE,
	[WR_RDMA_WRITE_WITH_IMM] = IBV_WC_RDMA_WRITE,
	[WR_SEND] = IBV_WC_SEND,
	[WR_SEND_WITH_IMM] = IBV_WC_SEND,
	[WR_RDMA_READ] = IBV_WC_RDMA_READ,
	[WR_ATOMIC_CMP_AND_SWP] = IBV_WC_COMP_SWAP,
	[WR_ATOMIC_FETCH_AND_ADD] = IBV_WC_FETCH_ADD,
	[WR_LOCAL_INV] = IBV_WC_LOCAL_INV,
	[WR_BIND_MW] = IBV_WC_BIND_MW,
	[WR_SEND_WITH_INV] = IBV_WC_SEND,
	[WC_RECV] = IBV_WC_RECV,
	[WC_RECV_RDMA_WITH_IMM] = IBV_WC_RECV_RDMA_WITH_IMM,
};

void qp_raise(struct soft_qp *qp, enum ibv_event_type type)
{
	list_for_each(link, &qp->handles) {
		struct qp_handle *handle = container_of(link, struct qp_handle, link);

		if (!handle->object.release)
			qp_user_raise(handle->user, type);
		else
			async_raise(public_qp(handle)->context, type, public_qp(handle),
				    &handle->async_events);
	}
}

void qp_stop(struct soft_qp *qp, enum ibv_event_type type)
{
	if (qp->core.attributes.state == QP_ERROR || qp->core.attributes.state == QP_RESET)
		return;
	qp_fail(&qp->core);
	qp_raise(qp, type);
	task_wake(&qp->task);
}

void qp_count_completed(struct soft_qp *qp)
{
	count(qp->task.worker, COUNT_BYTES_COMPLETED, qp->core.bytes_completed);
	qp->core.bytes_completed = 0;
}

RARE void qp_run(struct task *task)
{
	struct soft_qp *qp = container_of(task, struct soft_qp, task);
	enum qp_outcome outcome;

	/* This comes before a NAK can make the peer report its own failure. */
	if (qp->owes_explanation)
		diagnose_drop(qp);
	qp->core.tuning.burst = link_burst(task->worker, &qp->core);
	outcome = shared_window_progress(qp, qp->av.local ? PROGRESS_BUDGET : WIRE_BUDGET);
	qp_count_completed(qp);
	if (outcome == QP_BUSY)
		task_wake(task);
	else if (outcome == QP_BLOCKED &&
		 link_is_stalled(task->worker, qp->core.attributes.dest_qpn))
		task_wake_by(task, task->worker->now + STALLED_RETRY_NS);
	else if (outcome == QP_BLOCKED)
		task_block(task);
	task_wake_by(task, qp_deadline(&qp->core));
	if (qp->owes_explanation)
		diagnose_drop(qp);
	if (qp->relay)
		xrc_relay_run(qp);
	if (qp->overran)
		qp_stop(qp, IBV_EVENT_QP_FATAL);
}

void qp_send_last_ack(struct soft_qp *qp)
{
	post_batch_run(qp->task.worker);
	if (qp->core.responder.reply_due)
		shared_window_progress(qp, PROGRESS_BUDGET);
	link_release_ack(qp->task.worker);
}

void transport_fail_device(void)
{
	struct soft_qp *qp;

	async_raise_everywhere(IBV_EVENT_DEVICE_FATAL);
	for (size_t at = 0; (qp = key_map_next(&soft_qps, &at));)
		if (!qp->av.local && softdev.has_netdev)
			qp_stop(qp, IBV_EVENT_QP_FATAL);
}

/* post_send.c has already written the WQE into the slot, which the program cannot reach. */
bool host_pull_send(struct qp *core, struct send_wqe *slot)
{
	struct soft_qp *qp = SOFT(core);

	(void)slot;
	if (core->sq.pulled == qp->sends_posted)
		return false;
	if (faults_on && core->attributes.state == QP_RTS && !qp->injected_status)
		core->forced_status = qp->injected_status = injection_count_request(qp);
	return true;
}

static struct soft_srq *xrc_srq(const struct soft_qp *qp, u32 number)
{
	struct soft_srq *srq = key_map_get(&soft_xrc_srqs, number);

	return srq && srq->xrcd->domain == qp->xrc_domain ? srq : NULL;
}

struct recv_wqe *host_pull_receive(struct qp *core, u32 srq_number)
{
	struct soft_qp *qp = SOFT(core);
	struct soft_srq *srq = qp->xrc_domain ? xrc_srq(qp, srq_number) : qp->srq;

	return srq ? srq_take(srq) : receive_queue_take(&qp->receives);
}

void host_return_receive(struct qp *core, struct recv_wqe *receive)
{
	(void)core;
	receive_queue_put_back(receive);
}

const void *host_srq_pd(struct qp *core, u32 srq_number)
{
	const struct soft_srq *srq = xrc_srq(SOFT(core), srq_number);

	return srq ? srq->queue.pd : NULL;
}

static struct soft_cq *receive_cq(const struct soft_qp *qp, struct recv_wqe *receive)
{
	struct receive_queue *queue = container_of(receive, struct receive_slot, wqe)->queue;

	return qp->receive_cq ? qp->receive_cq : container_of(queue, struct soft_srq, queue)->cq;
}

static void describe_completion(struct cq_entry *entry, struct soft_qp *qp, const struct cqe *done)
{
	const struct qp *core = &qp->core;

	entry->wc = (struct ibv_wc){
		.wr_id = done->wr_id,
		.status = done->status,
		.opcode = completion_opcodes[done->opcode],
		.byte_len = done->length,
		.imm_data = done->flags & WC_WITH_IMM ? htobe32(done->immediate) : done->immediate,
		.qp_num = core->number,
		.src_qp = done->cause && core->service == SERVICE_UD ?
				  done->cause->packet.source_qpn :
				  core->attributes.dest_qpn,
		.wc_flags = done->flags & ~WC_SOLICITED,
		.slid = qp->slid,
		.sl = qp->sl,
	};
	if (done->cause && done->flags & WC_GRH && !softdev.is_infiniband)
		entry->wc.sl = done->cause->grh[0] ? SL_FOR_IPV6 : SL_FOR_IPV4;
	entry->sender = done->send ? qp : NULL;
	entry->sends_done = core->sq.retired;
}

/*
 * If we lacked the resources to reach a local peer, report a local error and not a retry timeout.
 * The CQE is passed by value, so that the hot path can keep it in registers.
 */
RARE static void complete_in_error(struct soft_qp *qp, struct cqe done, struct cq_entry *entry)
{
	int local_error = done.status == WC_RETRY_EXC_ERR && qp->av.local ?
				  link_local_error(qp->task.worker, qp->core.attributes.dest_qpn) :
				  0;

	if (local_error && entry)
		entry->wc.status = IBV_WC_LOC_QP_OP_ERR;
	if (local_error)
		diagnose_local_error(qp, &done, local_error);
	else if (explaining)
		diagnose_completion(qp, &done);
}

void host_complete(struct qp *core, const struct cqe *done)
{
	struct soft_qp *qp = SOFT(core);
	struct cq_entry *entry = cq_push(done->send ? qp->send_cq : receive_cq(qp, done->receive),
					 done->flags & WC_SOLICITED || done->status);

	if (entry)
		describe_completion(entry, qp, done);
	qp->overran |= !entry;
	if (done->status)
		complete_in_error(qp, *done, entry);
	if (done->receive) {
		receive_queue_finish(done->receive);
		qp->replies &= !qp->has_received;
		qp->has_received = true;
	}
}

RARE void host_event(struct qp *core, enum qp_event event)
{
	qp_raise(SOFT(core), (enum ibv_event_type)event);
}

RARE void host_report(struct qp *core, enum qp_reason reason, u32 detail)
{
	struct soft_qp *qp = SOFT(core);

	count(qp->task.worker, reason, 1);
	if (reason < REASON_WRONG_STATE)
		return;
	/*
	 * A run of identical drops is explained only once. That waits for the QP's task, since an
	 * error CQE may explain it first.
	 */
	if (explaining && (reason != qp->fault || detail != qp->fault_detail)) {
		if (qp->owes_explanation)
			diagnose_drop(qp);
		qp->owes_explanation = true;
		task_wake(&qp->task);
	}
	qp->fault = reason;
	qp->fault_detail = detail;
}

/* An XRC request is executed by the process that has its SRQ. */
RARE enum peer_liveness host_check_peer(struct qp *core, u64 *wait)
{
	const struct soft_av *av = &SOFT(core)->av;
	u32 slot = SLOT_OF_QPN(core->attributes.dest_qpn);
	u32 srq_slot = SLOT_OF_QPN(qp_send_slot(core, core->sq.retired)->srq_number);
	enum peer_liveness first = link_liveness(av, slot, wait), second = PEER_HAS_HAD_TIME;

	if (core->service == SERVICE_XRC && srq_slot != slot)
		second = link_liveness(av, srq_slot, wait);
	return first > second ? first : second;
}

RARE HOT int host_transmit(struct qp *core, const struct outgoing *out)
{
	struct soft_qp *qp = SOFT(core);
	u32 length = link_data_length(&out->packet), mtu = core->attributes.mtu;
	int error = link_transmit(
		qp->task.worker, out->address ? (const struct soft_av *)out->address : &qp->av,
		core, out,
		qp->replies && qp->has_received && progress_is_standing_by(qp->task.worker));

	if (!error)
		port_count_sent(qp->task.worker, qp->av.device,
				length > mtu ? psn_count(length, mtu) : 1, length);
	return error;
}
