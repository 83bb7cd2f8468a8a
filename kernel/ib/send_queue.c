// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "kernel/ib/send_queue.h"

#include <linux/mm.h>

#include "core/transport/host.h"
#include "core/wire/bytes.h"
#include "kernel/ib/engine.h"
#include "kernel/ib/memory_region.h"

/* The most WQEs that the transport holds at once. The rest wait in the ring. */
#define MAX_SLOTS 256
#define REQUEST_FLAGS (WQE_FENCE | WQE_SIGNALED | WQE_SOLICITED | WQE_INLINE)
/* The transport completes a WQE that has this opcode with an error. */
#define BAD_OPCODE U8_MAX

int tib_send_queue_create(struct tib_qp *qp, struct ib_qp_cap *cap, struct ib_udata *udata)
{
	struct send_queue *sq = &qp->core.sq;
	int error;

	if (cap->max_send_wr > TIB_MAX_REQUESTS || cap->max_send_sge > TIB_MAX_SGES ||
	    cap->max_inline_data > TIB_MAX_INLINE)
		return -EINVAL;
	sq->max_sges = cap->max_send_sge;
	sq->max_inline = max_t(u32, cap->max_inline_data, sq->max_sges * sizeof(struct sge));
	sq->slot_size = qp_send_slot_size(sq->max_sges, sq->max_inline);
	error = tib_ring_create(&qp->sends, tib_context_of(udata), cap->max_send_wr,
				udata ? sizeof(struct rxe_send) + sq->max_inline : sq->slot_size);
	if (error)
		return error;
	sq->slot_mask = min_u32(qp->sends.mask, MAX_SLOTS - 1);
	if (tib_charge(&qp->charge, udata, sizeof(*qp) + (sq->slot_mask + 1) * sq->slot_size, NULL))
		return -ENOMEM;
	sq->slots = kvcalloc(sq->slot_mask + 1, sq->slot_size, GFP_KERNEL_ACCOUNT);
	cap->max_send_wr = qp->sends.mask;
	cap->max_inline_data = sq->max_inline;
	return sq->slots ? 0 : -ENOMEM;
}

void tib_send_queue_destroy(struct tib_qp *qp)
{
	kvfree(qp->core.sq.slots);
	tib_uncharge(&qp->charge);
	tib_ring_destroy(&qp->sends);
}

void tib_send_queue_empty(struct tib_qp *qp)
{
	tib_ring_consume(&qp->sends, tib_ring_available(&qp->sends));
}

static bool has_invalidate_rkey(const struct send_wqe *wqe)
{
	return wqe->opcode == WR_LOCAL_INV || wqe->opcode == WR_SEND_WITH_INV;
}

static void set_atomic(struct send_wqe *wqe, u64 address, u32 key, u64 compare_or_add, u64 swap)
{
	wqe->remote.address = address;
	wqe->remote.rkey = key;
	wqe->remote.compare = wqe->opcode == WR_ATOMIC_CMP_AND_SWP ? compare_or_add : 0;
	wqe->remote.swap_or_add = wqe->opcode == WR_ATOMIC_CMP_AND_SWP ? swap : compare_or_add;
}

static void read_user_target(struct tib_qp *qp, const struct rxe_send_request *request,
			     struct send_wqe *wqe)
{
	if (qp->core.service == SERVICE_UD) {
		wqe->datagram.qpn = request->datagram.qpn;
		wqe->datagram.qkey = request->datagram.qkey;
		if (!tib_address_find(qp->adapter, qp->core.pd, request->datagram.ah_number,
				      wqe->datagram.address))
			wqe->flags |= WQE_BAD_AH;
	} else if (wqe->opcode == WR_BIND_MW) {
		wqe->binding = (struct key_binding){
			.address = request->bind.address,
			.length = request->bind.length,
			.key = (request->bind.window_key & ~TIB_KEY_TAG) |
			       (request->bind.new_key & TIB_KEY_TAG),
			.mr_lkey = request->bind.mr_lkey,
			.access = request->bind.access,
			.is_type_1 = tib_is_type_1_mw(qp->adapter, request->bind.window_key),
		};
	} else if (wqe_is_atomic(wqe)) {
		set_atomic(wqe, request->atomic.address, request->atomic.key,
			   request->atomic.compare_or_add, request->atomic.swap);
	} else {
		wqe->remote.address = request->rdma.address;
		wqe->remote.rkey = request->rdma.key;
	}
}

/* A count that is too large is passed on, so that the transport refuses it. */
static void read_user_wqe(struct tib_qp *qp, const struct rxe_send *entry, struct send_wqe *wqe)
{
	u32 length = READ_ONCE(entry->length), count = READ_ONCE(entry->num_sge);
	struct rxe_send_request request = entry->request;

	/* Make the compiler use the copy, and not reread memory that user space can change. */
	barrier();
	memset(wqe, 0, sizeof(*wqe));
	wqe->wr_id = request.id;
	wqe->opcode = request.opcode <= WR_SEND_WITH_INV ? request.opcode : BAD_OPCODE;
	wqe->flags = request.flags & REQUEST_FLAGS;
	wqe->immediate =
		has_invalidate_rkey(wqe) ? request.invalidate_key : be32_to_cpu(request.immediate);
	read_user_target(qp, &request, wqe);
	if (request.opcode == RXE_WR_ATOMIC_WRITE && qp->core.sq.max_inline >= sizeof(u64)) {
		wqe->opcode = WR_ATOMIC_WRITE;
		wqe->flags &= ~WQE_INLINE;
		wqe->remote.swap_or_add = load_be64((const u8 *)entry->sges);
		return;
	}

	/* ibv_wr_set_inline_data() sets no flag. */
	if (length && !count)
		wqe->flags |= WQE_INLINE;
	if (wqe->flags & WQE_INLINE) {
		wqe->length = length;
	} else {
		wqe->num_sge = min_u32(count, U8_MAX);
		length = wqe->num_sge * sizeof(struct sge);
	}
	memcpy(wqe->sges, entry->sges, min_u32(length, qp->core.sq.max_inline));
}

bool host_pull_send(struct qp *core, struct send_wqe *slot)
{
	struct tib_qp *qp = tib_qp_of(core);
	const void *entry = tib_ring_oldest(&qp->sends);

	if (!entry)
		return false;
	if (qp->sends.context)
		read_user_wqe(qp, entry, slot);
	else
		memcpy((void *)slot, entry, core->sq.slot_size);
	tib_ring_consume(&qp->sends, 1);
	return true;
}

static int write_datagram_target(const struct ib_ud_wr *wr, struct send_wqe *wqe)
{
	struct tib_address address;

	if (!wr->ah)
		return -EINVAL;
	address = tib_ah(wr->ah)->address;
	address.pkey_index = wr->pkey_index % SOFT_PKEYS;
	memcpy(wqe->datagram.address, &address, sizeof(address));
	wqe->datagram.qpn = wr->remote_qpn;
	wqe->datagram.qkey = wr->remote_qkey;
	return 0;
}

static int write_kernel_target(struct tib_qp *qp, const struct ib_send_wr *wr, struct send_wqe *wqe)
{
	switch (wr->opcode) {
	case IB_WR_SEND:
	case IB_WR_SEND_WITH_IMM:
		return qp->core.service == SERVICE_UD ? write_datagram_target(ud_wr(wr), wqe) : 0;
	case IB_WR_SEND_WITH_INV:
	case IB_WR_LOCAL_INV:
		return 0;
	case IB_WR_RDMA_WRITE:
	case IB_WR_RDMA_WRITE_WITH_IMM:
	case IB_WR_RDMA_READ:
		wqe->remote.address = rdma_wr(wr)->remote_addr;
		wqe->remote.rkey = rdma_wr(wr)->rkey;
		return 0;
	case IB_WR_ATOMIC_CMP_AND_SWP:
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		set_atomic(wqe, atomic_wr(wr)->remote_addr, atomic_wr(wr)->rkey,
			   atomic_wr(wr)->compare_add, atomic_wr(wr)->swap);
		return 0;
	case IB_WR_REG_MR:
		wqe->opcode = WR_REG_MR;
		wqe->binding.address = reg_wr(wr)->mr->iova;
		wqe->binding.length = reg_wr(wr)->mr->length;
		wqe->binding.key = reg_wr(wr)->key;
		wqe->binding.access = reg_wr(wr)->access;
		return 0;
	default:
		return -EINVAL;
	}
}

static int write_kernel_data(const struct send_queue *sq, const struct ib_send_wr *wr,
			     struct send_wqe *wqe)
{
	int i;

	if ((u32)wr->num_sge > sq->max_sges)
		return -EINVAL;
	if (!(wqe->flags & WQE_INLINE)) {
		wqe->num_sge = wr->num_sge;
		memcpy(wqe->sges, wr->sg_list, wr->num_sge * sizeof(struct sge));
		return 0;
	}
	for (i = 0; i < wr->num_sge; i++) {
		const struct ib_sge *sge = &wr->sg_list[i];

		if (sge->length > sq->max_inline - wqe->length)
			return -EINVAL;
		memcpy((u8 *)wqe->sges + wqe->length, (void *)(uintptr_t)sge->addr, sge->length);
		wqe->length += sge->length;
	}
	return 0;
}

static int post_kernel_request(struct tib_qp *qp, const struct ib_send_wr *wr)
{
	struct send_wqe *wqe = tib_ring_next_free(&qp->sends);
	int error;

	if (!wqe)
		return -ENOMEM;
	memset(wqe, 0, sizeof(*wqe));
	wqe->wr_id = wr->wr_id;
	wqe->opcode = wr->opcode;
	wqe->flags = wr->send_flags & REQUEST_FLAGS;
	wqe->immediate =
		has_invalidate_rkey(wqe) ? wr->ex.invalidate_rkey : be32_to_cpu(wr->ex.imm_data);
	error = write_kernel_target(qp, wr, wqe);
	if (!error && !wqe_is_local(wqe))
		error = write_kernel_data(&qp->core.sq, wr, wqe);
	if (!error)
		tib_ring_produce(&qp->sends);
	return error;
}

/* The caller may hold a lock that its completion handler takes, so the QP runs on the workqueue. */
static int post_for_kernel(struct tib_qp *qp, const struct ib_send_wr *wr,
			   const struct ib_send_wr **bad)
{
	unsigned long flags;
	int error = 0;

	spin_lock_irqsave(&qp->post_lock, flags);
	for (; wr && !error; wr = wr->next) {
		error = post_kernel_request(qp, wr);
		if (error)
			*bad = wr;
	}
	spin_unlock_irqrestore(&qp->post_lock, flags);
	tib_engine_schedule(qp);
	return error;
}

/* The WQEs are in the ring already. If the QP's state refuses them, they must be discarded. */
static int ring_doorbell(struct tib_qp *qp)
{
	if (tib_qp_state(qp) >= QP_RTS) {
		tib_engine_run(qp);
		return 0;
	}
	spin_lock_bh(&qp->lock);
	tib_send_queue_empty(qp);
	spin_unlock_bh(&qp->lock);
	return -EINVAL;
}

static int check_post(struct tib_qp *qp)
{
	if (qp->sends.context || tib_qp_state(qp) < QP_RTS)
		return -EINVAL;
	/*
	 * Fail at once, or each client that leaves its multicast groups would wait out its SA
	 * retries.
	 */
	if (qp->core.number == TIB_GSI_QPN && READ_ONCE(qp->adapter->node->fabric->stopping))
		return -ENODEV;
	return 0;
}

static int tib_post_send(struct ib_qp *ib, const struct ib_send_wr *wr,
			 const struct ib_send_wr **bad)
{
	struct tib_qp *qp = tib_qp(ib);
	int error;

	if (qp->sends.context && !wr)
		return ring_doorbell(qp);
	error = check_post(qp);
	if (!error)
		return post_for_kernel(qp, wr, bad);
	*bad = wr;
	return error;
}

const struct ib_device_ops tib_send_ops = {
	.post_send = tib_post_send,
};
