// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The ibv_wr_*() calls of an extended QP. They build WQEs in the slots after the posted ones, and
 * ibv_wr_complete() posts them together. After the first error, the whole batch is refused.
 */
#include "core/transport/outbound.h"
#include "userspace/softdev/verbs/objects.h"

#include <stdlib.h>

#define CALL "ibv_wr_complete"

struct wr_builder {
	pthread_mutex_t batch; /* held from ibv_wr_start() to the end of the batch */
	u64 operations;	       /* send_ops_flags, whose bits are numbered like the opcodes */
	u32 first, built;
	int error;
	bool lacks_destination;
};

static struct soft_qp *qp_of_ex(struct ibv_qp_ex *ex)
{
	return qp_of(&ex->qp_base);
}

static void wr_start(struct ibv_qp_ex *ex)
{
	struct wr_builder *builder = qp_of_ex(ex)->builder;

	pthread_mutex_lock(&builder->batch);
	builder->built = 0;
	builder->error = 0;
	builder->lacks_destination = false;
}

static void wr_abort(struct ibv_qp_ex *ex)
{
	pthread_mutex_unlock(&qp_of_ex(ex)->builder->batch);
}

/* Checks that the last request is complete. Returns whether the batch is still free of errors. */
static bool finish_request(const struct soft_qp *qp, struct wr_builder *builder)
{
	if (!builder->error && builder->lacks_destination)
		builder->error =
			refuse(EINVAL, CALL ": ibv_wr_set_ud_addr or _xrc_srqn is missing");
	if (!builder->error && builder->built && builder->first != qp->sends_posted)
		builder->error = refuse(EINVAL, CALL ": ibv_post_send was used within the batch");
	return !builder->error;
}

static int wr_complete(struct ibv_qp_ex *ex)
{
	struct soft_qp *qp = qp_of_ex(ex);
	int error;

	worker_lock(qp->task.worker);
	if (finish_request(qp, qp->builder)) {
		qp->sends_posted += qp->builder->built;
		send_start(qp);
	}
	error = qp->builder->error;
	worker_unlock(qp->task.worker);
	wr_abort(ex);
	return error;
}

static void add(struct ibv_qp_ex *ex, struct ibv_send_wr *wr)
{
	struct soft_qp *qp = qp_of_ex(ex);
	QP_LOCKED(qp);
	struct wr_builder *builder = qp->builder;
	struct send_wqe *wqe = qp_send_slot(&qp->core, qp->sends_posted + builder->built);

	if (!finish_request(qp, builder))
		return;
	wr->wr_id = ex->wr_id;
	wr->send_flags = ex->wr_flags;
	if (!(builder->operations & 1u << wr->opcode))
		builder->error =
			refuse(EINVAL, CALL ": opcode %d is not in send_ops_flags", wr->opcode);
	else
		builder->error =
			send_check_room(qp, builder->built, CALL) ?: send_begin(qp, wqe, wr, CALL);
	if (builder->error)
		return;
	builder->first = qp->sends_posted;
	builder->built++;
	builder->lacks_destination = !wqe_is_local(wqe) && (qp->core.service == SERVICE_UD ||
							    qp->core.service == SERVICE_XRC);
}

/*
 * Returns the WQE that an ibv_wr_set_*() call applies to, or NULL. It is not posted yet, so writing
 * it needs no lock.
 */
static struct send_wqe *current(struct soft_qp *qp)
{
	struct wr_builder *builder = qp->builder;

	if (!builder->error && !builder->built)
		builder->error =
			refuse(EINVAL, CALL ": an ibv_wr_set_* call came before its request");
	return builder->error ? NULL : qp_send_slot(&qp->core, builder->first + builder->built - 1);
}

#define ADD(ex, operation, ...) \
	add(ex, &(struct ibv_send_wr){ .opcode = IBV_WR_##operation, __VA_ARGS__ })

static void wr_compare_swap(struct ibv_qp_ex *ex, u32 rkey, u64 address, u64 compare, u64 swap)
{
	ADD(ex, ATOMIC_CMP_AND_SWP, .wr.atomic = { address, compare, swap, rkey });
}

static void wr_fetch_add(struct ibv_qp_ex *ex, u32 rkey, u64 address, u64 amount)
{
	ADD(ex, ATOMIC_FETCH_AND_ADD, .wr.atomic = { address, amount, 0, rkey });
}

static void wr_bind(struct ibv_qp_ex *ex, struct ibv_mw *mw, u32 rkey,
		    const struct ibv_mw_bind_info *info)
{
	ADD(ex, BIND_MW, .bind_mw = { mw, rkey, *info });
}

static void wr_invalidate(struct ibv_qp_ex *ex, u32 rkey)
{
	ADD(ex, LOCAL_INV, .invalidate_rkey = rkey);
}

static void wr_read(struct ibv_qp_ex *ex, u32 rkey, u64 address)
{
	ADD(ex, RDMA_READ, .wr.rdma = { address, rkey });
}

static void wr_write(struct ibv_qp_ex *ex, u32 rkey, u64 address)
{
	ADD(ex, RDMA_WRITE, .wr.rdma = { address, rkey });
}

static void wr_write_immediate(struct ibv_qp_ex *ex, u32 rkey, u64 address, __be32 immediate)
{
	ADD(ex, RDMA_WRITE_WITH_IMM, .imm_data = immediate, .wr.rdma = { address, rkey });
}

static void wr_send(struct ibv_qp_ex *ex)
{
	ADD(ex, SEND, .imm_data = 0);
}

static void wr_send_immediate(struct ibv_qp_ex *ex, __be32 immediate)
{
	ADD(ex, SEND_WITH_IMM, .imm_data = immediate);
}

static void wr_send_invalidate(struct ibv_qp_ex *ex, u32 rkey)
{
	ADD(ex, SEND_WITH_INV, .invalidate_rkey = rkey);
}

static void wr_send_tso(struct ibv_qp_ex *ex, void *header, u16 size, u16 mss)
{
	ADD(ex, TSO, .tso = { header, size, mss });
}

static void set_datagram_address(struct ibv_qp_ex *ex, struct ibv_ah *ah, u32 qpn, u32 qkey)
{
	struct soft_qp *qp = qp_of_ex(ex);
	struct send_wqe *wqe = current(qp);

	if (!wqe || qp->core.service != SERVICE_UD)
		return;
	qp->builder->error = send_set_destination(qp, wqe, ah, qpn, qkey, CALL);
	qp->builder->lacks_destination = false;
}

static void set_srq_number(struct ibv_qp_ex *ex, u32 number)
{
	struct soft_qp *qp = qp_of_ex(ex);
	struct send_wqe *wqe = current(qp);

	if (!wqe || qp->core.service != SERVICE_XRC)
		return;
	wqe->srq_number = number;
	qp->builder->lacks_destination = false;
}

static void set_inline_list(struct ibv_qp_ex *ex, size_t count, const struct ibv_data_buf *list)
{
	struct soft_qp *qp = qp_of_ex(ex);
	struct send_wqe *wqe = current(qp);

	for (size_t i = 0; i < count && !qp->builder->error; i++)
		qp->builder->error = send_add_inline(qp, wqe, list[i].addr, list[i].length, CALL);
}

static void set_inline(struct ibv_qp_ex *ex, void *address, size_t length)
{
	set_inline_list(ex, 1, &(struct ibv_data_buf){ address, length });
}

static void set_list(struct ibv_qp_ex *ex, size_t count, const struct ibv_sge *list)
{
	struct soft_qp *qp = qp_of_ex(ex);
	struct send_wqe *wqe = current(qp);

	if (wqe)
		qp->builder->error = send_set_list(qp, wqe, list, count, CALL);
}

static void set_sge(struct ibv_qp_ex *ex, u32 lkey, u64 address, u32 length)
{
	set_list(ex, 1, &(struct ibv_sge){ address, length, lkey });
}

int wr_builder_create(struct soft_qp *qp, u64 operations)
{
	/* Above WR_SEND_WITH_INV, the core's opcodes differ from those of libibverbs. */
	u32 shared = (2u << WR_SEND_WITH_INV) - 1;
	u64 lacking = operations & ~(u64)(outbound_opcodes(qp->core.service) & shared);

	if (lacking)
		return refuse(EOPNOTSUPP, "ibv_create_qp_ex: %s does not have send_ops_flags %#llx",
			      soft_service_name(qp->core.service), (unsigned long long)lacking);
	qp->builder = alloc_cache_lines(sizeof(*qp->builder));
	if (!qp->builder)
		return ENOMEM;
	*qp->builder =
		(struct wr_builder){ .batch = PTHREAD_MUTEX_INITIALIZER, .operations = operations };
	return 0;
}

void wr_builder_attach(struct ibv_qp_ex *ex)
{
	ex->wr_atomic_cmp_swp = wr_compare_swap;
	ex->wr_atomic_fetch_add = wr_fetch_add;
	ex->wr_bind_mw = wr_bind;
	ex->wr_local_inv = wr_invalidate;
	ex->wr_rdma_read = wr_read;
	ex->wr_rdma_write = wr_write;
	ex->wr_rdma_write_imm = wr_write_immediate;
	ex->wr_send = wr_send;
	ex->wr_send_imm = wr_send_immediate;
	ex->wr_send_inv = wr_send_invalidate;
	ex->wr_send_tso = wr_send_tso;
	ex->wr_set_ud_addr = set_datagram_address;
	ex->wr_set_xrc_srqn = set_srq_number;
	ex->wr_set_inline_data = set_inline;
	ex->wr_set_inline_data_list = set_inline_list;
	ex->wr_set_sge = set_sge;
	ex->wr_set_sge_list = set_list;
	ex->wr_start = wr_start;
	ex->wr_complete = wr_complete;
	ex->wr_abort = wr_abort;
}
