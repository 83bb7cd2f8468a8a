// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Checks the program's send work requests, and writes them as WQEs into the send queue's slots. */
#include "core/transport/outbound.h"
#include "userspace/softdev/base/small_copy.h"
#include "userspace/softdev/engine/post_batch.h"
#include "userspace/softdev/engine/progress.h"
#include "userspace/softdev/verbs/fast_path.h"
#include "userspace/softdev/verbs/send_watch.h"
#include "userspace/softdev/verbs/verbs.h"

#include <endian.h>

#define KNOWN_FLAGS (WQE_FENCE | WQE_SIGNALED | WQE_SOLICITED | WQE_INLINE)
#define WINDOW_ACCESS (ACCESS_LOCAL_WRITE | ACCESS_REMOTE | ACCESS_ZERO_BASED)

static_assert(sizeof(struct soft_av) <= WQE_AV_SIZE, "a UD WQE holds its address vector");

int send_check_room(struct soft_qp *qp, u32 extra, const char *call)
{
	if (qp->inherited && !qp->remote)
		return refuse(EINVAL, "%s: QP %#x belongs to the parent of this process", call,
			      qp->core.number);
	if (qp->core.attributes.state < QP_RTS || !qp->core.sends)
		return refuse(EINVAL, "%s: QP %#x is in %s and cannot send", call, qp->core.number,
			      soft_state_name(qp->core.attributes.state));
	if (qp->sends_posted + extra - qp->sends_freed >= qp->max_sends)
		return refuse(
			ENOMEM,
			"%s: QP %#x has max_send_wr (%u) requests; one keeps its place until its completion, or a later one's, is polled",
			call, qp->core.number, qp->max_sends);
	return 0;
}

RARE static int describe_bind(struct send_wqe *wqe, const struct ibv_send_wr *wr, const char *call)
{
	const struct ibv_mw_bind_info *info = &wr->bind_mw.bind_info;
	const struct ibv_mw *mw = wr->bind_mw.mw;

	if (!mw || !soft_owns(mw->context->device) || (info->length && !info->mr))
		return refuse(EINVAL, "%s: bind_mw.mw or bind_info.mr is missing", call);
	if (info->mw_access_flags & ~WINDOW_ACCESS)
		return refuse(EINVAL, "%s: mw_access_flags has unknown bits", call);
	wqe->binding = (struct key_binding){
		.address = info->addr,
		.length = info->length,
		/* The program chooses only the low byte of the new rkey. */
		.key = TO(mw, mw)->key_index << 8 | (wr->bind_mw.rkey & 0xff),
		.mr_lkey = info->mr ? info->mr->lkey : 0,
		.access = info->mw_access_flags,
	};
	return 0;
}

int send_begin(struct soft_qp *qp, struct send_wqe *wqe, const struct ibv_send_wr *wr,
	       const char *call)
{
	u32 opcode = wr->opcode;

	/* As on an adapter, an opcode that only other services have fails in its completion. */
	if (opcode > WR_SEND_WITH_INV)
		return refuse(EINVAL, "%s: opcode %u is not supported", call, opcode);
	if (wr->send_flags & ~KNOWN_FLAGS)
		return refuse(EINVAL, "%s: send_flags %#x is not supported", call,
			      wr->send_flags & ~KNOWN_FLAGS);
	wqe->wr_id = wr->wr_id;
	wqe->opcode = opcode;
	wqe->flags = wr->send_flags & ~WQE_INLINE;
	wqe->num_sge = 0;
	wqe->length = 0;
	wqe->srq_number = qp->core.service == SERVICE_XRC ? wr->qp_type.xrc.remote_srqn : 0;
	wqe->immediate = opcode >= WR_LOCAL_INV ? wr->invalidate_rkey : be32toh(wr->imm_data);
	if (opcode == WR_BIND_MW)
		return describe_bind(wqe, wr, call);
	wqe->remote.address = wr->wr.rdma.remote_addr;
	wqe->remote.rkey = wqe_is_atomic(wqe) ? wr->wr.atomic.rkey : wr->wr.rdma.rkey;
	wqe->remote.compare = opcode == WR_ATOMIC_CMP_AND_SWP ? wr->wr.atomic.compare_add : 0;
	wqe->remote.swap_or_add =
		opcode == WR_ATOMIC_CMP_AND_SWP ? wr->wr.atomic.swap : wr->wr.atomic.compare_add;
	return 0;
}

RARE int send_set_destination(struct soft_qp *qp, struct send_wqe *wqe, struct ibv_ah *ah, u32 qpn,
			      u32 qkey, const char *call)
{
	struct soft_av av;

	if (!ah || !soft_owns(ah->context->device))
		return refuse(EINVAL, "%s: wr.ud.ah is missing, or of another device", call);
	if (TO(pd, ah->pd)->protection != qp->core.pd)
		wqe->flags |= WQE_BAD_AH;
	av = TO(ah, ah)->av;
	qpn &= PACKET_24_BITS;
	if ((qpn == PACKET_MULTICAST_QPN) != roce_is_multicast(av.gid))
		return refuse(
			EINVAL,
			"%s: wr.ud.remote_qpn is %#x; 0xffffff is for multicast, and only for it",
			call, qpn);
	wqe->datagram.qpn = qpn;
	wqe->datagram.qkey = qkey;
	link_select(&av, qpn);
	memcpy(wqe->datagram.address, &av, sizeof(av));
	return 0;
}

int send_set_list(struct soft_qp *qp, struct send_wqe *wqe, const struct ibv_sge *list,
		  size_t count, const char *call)
{
	if (count > qp->core.sq.max_sges)
		return refuse(EINVAL, "%s: num_sge %d is more than max_send_sge (%u)", call,
			      (int)count, qp->core.sq.max_sges);
	wqe->num_sge = count;
	for (size_t i = 0; i < count; i++)
		wqe->sges[i] = sge_from_verbs(&list[i]);
	return 0;
}

int send_add_inline(struct soft_qp *qp, struct send_wqe *wqe, const void *bytes, size_t length,
		    const char *call)
{
	if (wqe_is_rd_atomic(wqe))
		return refuse(EINVAL, "%s: IBV_SEND_INLINE is not for reads or atomics", call);
	if (length > qp->core.sq.max_inline - wqe->length)
		return refuse(EINVAL, "%s: the inline data is longer than max_inline_data (%u)",
			      call, qp->core.sq.max_inline);
	if (length)
		small_copy((u8 *)wqe->sges + wqe->length, bytes, length);
	wqe->length += length;
	wqe->flags |= WQE_INLINE;
	return 0;
}

static int set_data(struct soft_qp *qp, struct send_wqe *wqe, const struct ibv_send_wr *wr,
		    const char *call)
{
	if (wqe_is_local(wqe))
		return 0;
	if (!(wr->send_flags & IBV_SEND_INLINE) || (u32)wr->num_sge > qp->core.sq.max_sges)
		return send_set_list(qp, wqe, wr->sg_list, wr->num_sge, call);
	for (int i = 0; i < wr->num_sge; i++)
		if (send_add_inline(qp, wqe, (const void *)(uintptr_t)wr->sg_list[i].addr,
				    wr->sg_list[i].length, call))
			return EINVAL;
	return 0;
}

/* Writes the next WQE, without posting it yet. */
static int prepare(struct soft_qp *qp, const struct ibv_send_wr *wr, const char *call)
{
	struct send_wqe *wqe = qp_send_slot(&qp->core, qp->sends_posted);
	int error = send_check_room(qp, 0, call) ?: send_begin(qp, wqe, wr, call);

	/* With an opcode that UD lacks, wr.ud may hold another member of its union. */
	if (!error && qp->core.service == SERVICE_UD &&
	    outbound_opcodes(SERVICE_UD) & 1u << wqe->opcode)
		error = send_set_destination(qp, wqe, wr->wr.ud.ah, wr->wr.ud.remote_qpn,
					     wr->wr.ud.remote_qkey, call);
	return error ?: set_data(qp, wqe, wr, call);
}

void send_start(struct soft_qp *qp)
{
	if (explaining)
		send_watch_posted(qp);
	progress_saw_post(qp->task.worker);
	if (qp->inherited || fast_path_post(qp))
		return;
	qp->replies |= qp->has_received;
	qp->has_received = false;
	progress_tick_coarse(qp->task.worker);
	if (qp->av.local || !softdev.has_netdev)
		qp_run(&qp->task);
	else
		post_batch_add(&qp->task, qp->core.sq.pulled - qp->core.sq.retired);
}

/* The window's rkey field gets the new key, as irdma's does. With mlx5 the program must set it. */
RARE static int accept_type_2_bind(struct soft_qp *qp, struct ibv_mw *mw)
{
	if (mw->type != IBV_MW_TYPE_2)
		return refuse(EINVAL, "ibv_post_send: a type 1 window needs ibv_bind_mw");
	mw->rkey = qp_send_slot(&qp->core, qp->sends_posted)->binding.key;
	return 0;
}

HOT int soft_post_send(struct ibv_qp *public, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr)
{
	struct soft_qp *qp = qp_of(public);
	QP_LOCKED(qp);
	int error = 0;

	for (; wr; wr = wr->next, qp->sends_posted++) {
		error = prepare(qp, wr, "ibv_post_send");
		if (!error && wr->opcode == IBV_WR_BIND_MW)
			error = accept_type_2_bind(qp, wr->bind_mw.mw);
		if (error) {
			*bad_wr = wr;
			break;
		}
	}
	send_start(qp);
	return error;
}

int soft_bind_mw(struct ibv_qp *public, struct ibv_mw *mw, struct ibv_mw_bind *bind)
{
	struct soft_qp *qp = qp_of(public);
	QP_LOCKED(qp);
	struct ibv_send_wr wr = {
		.wr_id = bind->wr_id,
		.opcode = IBV_WR_BIND_MW,
		.send_flags = bind->send_flags,
		.bind_mw = { mw, ibv_inc_rkey(mw->rkey), bind->bind_info },
	};
	int error;

	if (bind->bind_info.mw_access_flags & IBV_ACCESS_ZERO_BASED)
		return refuse(EINVAL, "ibv_bind_mw: a type 1 window cannot be ZERO_BASED");
	error = prepare(qp, &wr, "ibv_bind_mw");
	if (error)
		return error;
	qp_send_slot(&qp->core, qp->sends_posted++)->binding.is_type_1 = true;
	mw->rkey = wr.bind_mw.rkey;
	send_start(qp);
	return 0;
}
