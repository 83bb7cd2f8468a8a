// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "core/transport/outbound.h"

#include "core/transport/host.h"

/* A Q_Key with this bit in a work request means the QP's own Q_Key (IBA 10.2.5). */
#define CONTROLLED_QKEY 0x80000000u

static const struct {
	u8 operation, last_flag;
} wire_forms[] = {
	[WR_RDMA_WRITE] = { PACKET_WRITE, 0 },
	[WR_RDMA_WRITE_WITH_IMM] = { PACKET_WRITE, PACKET_IMMEDIATE },
	[WR_SEND] = { PACKET_SEND, 0 },
	[WR_SEND_WITH_IMM] = { PACKET_SEND, PACKET_IMMEDIATE },
	[WR_RDMA_READ] = { PACKET_READ, 0 },
	[WR_ATOMIC_CMP_AND_SWP] = { PACKET_COMPARE_SWAP, 0 },
	[WR_ATOMIC_FETCH_AND_ADD] = { PACKET_FETCH_ADD, 0 },
	[WR_SEND_WITH_INV] = { PACKET_SEND, PACKET_INVALIDATE },
	[WR_ATOMIC_WRITE] = { PACKET_ATOMIC_WRITE, 0 },
};

u32 outbound_opcodes(u8 service)
{
	u32 opcodes = 1u << WR_SEND | 1u << WR_SEND_WITH_IMM;

	if (service == SERVICE_UD)
		return opcodes;
	opcodes |= 1u << WR_RDMA_WRITE | 1u << WR_RDMA_WRITE_WITH_IMM | 1u << WR_LOCAL_INV |
		   1u << WR_BIND_MW | 1u << WR_REG_MR;
	if (service == SERVICE_UC)
		return opcodes;
	if (service == SERVICE_RC)
		opcodes |= 1u << WR_ATOMIC_WRITE;
	return opcodes | 1u << WR_RDMA_READ | 1u << WR_ATOMIC_CMP_AND_SWP |
	       1u << WR_ATOMIC_FETCH_AND_ADD | 1u << WR_SEND_WITH_INV;
}

static struct memory_span span_of(const struct qp *qp, const struct send_wqe *wqe, u32 offset,
				  u32 length)
{
	return (struct memory_span){
		.sges = wqe->sges,
		.num_sge = wqe->num_sge,
		.offset = offset,
		.length = length,
		.access = wqe_is_rd_atomic(wqe) ? ACCESS_LOCAL_WRITE : ACCESS_LOCAL_READ,
		.pd = qp->pd,
	};
}

static enum wc_status validate(struct qp *qp, struct send_wqe *wqe)
{
	bool is_inline = wqe->flags & WQE_INLINE;
	struct memory_span all;
	u64 length;

	if (wqe->opcode > WR_ATOMIC_WRITE || !(outbound_opcodes(qp->service) & 1u << wqe->opcode) ||
	    (is_inline && wqe_is_rd_atomic(wqe)))
		return qp_refuse(qp, WC_LOC_QP_OP_ERR, REASON_BAD_OPCODE, wqe->opcode);
	/* An address handle must be in the QP's PD (IBA C10-10). */
	if (wqe->flags & WQE_BAD_AH)
		return qp_refuse(qp, WC_LOC_QP_OP_ERR, REASON_BAD_AH, wqe->datagram.qpn);
	if (wqe_is_local(wqe)) {
		wqe->length = 0;
		return WC_SUCCESS;
	}
	if (is_inline ? wqe->length > qp->sq.max_inline : wqe->num_sge > qp->sq.max_sges)
		return qp_refuse(qp, WC_LOC_QP_OP_ERR, REASON_BAD_LENGTH, wqe->length);
	if (wqe_is_rd_atomic(wqe) && !qp->attributes.max_rd_atomic)
		return qp_refuse(qp, WC_LOC_QP_OP_ERR, REASON_TOO_MANY_READS, 0);

	length = is_inline ? wqe->length : memory_total(wqe->sges, wqe->num_sge);
	if (length > (qp->service == SERVICE_UD ? qp->attributes.mtu : WQE_MAX_LENGTH) ||
	    (wqe_is_atomic(wqe) && length != sizeof(u64)) ||
	    (wqe->opcode == WR_ATOMIC_WRITE && length))
		return qp_refuse(qp, WC_LOC_LEN_ERR, REASON_BAD_LENGTH, (u32)length);
	wqe->length = (u32)length;

	/*
	 * An adapter checks the lkeys of a read or an atomic only when it stores the response. The
	 * responder has then executed the request, or has reported an error of its own.
	 */
	if (is_inline || wqe_is_rd_atomic(wqe))
		return WC_SUCCESS;
	all = span_of(qp, wqe, 0, wqe->length);
	return memory_check(qp, &all) ? WC_SUCCESS : WC_LOC_PROT_ERR;
}

static struct send_wqe *pull(struct qp *qp)
{
	struct send_wqe *slot;

	if (!qp->sends || qp->sq.pulled - qp->sq.retired > qp->sq.slot_mask)
		return NULL;
	slot = qp_send_slot(qp, qp->sq.pulled);
	if (!host_pull_send(qp, slot))
		return NULL;
	qp->sq.pulled++;
	return slot;
}

struct send_wqe *outbound_pull(struct qp *qp)
{
	struct send_wqe *wqe = qp->attributes.state == QP_RTS ? pull(qp) : NULL;

	if (wqe)
		wqe->status = qp->forced_status ?: validate(qp, wqe);
	qp->forced_status = 0;
	return wqe;
}

void outbound_apply(struct qp *qp, struct send_wqe *wqe)
{
	bool done;

	if (wqe->opcode == WR_LOCAL_INV)
		done = memory_invalidate(qp, qp->pd, wqe->immediate);
	else if (wqe->opcode == WR_BIND_MW)
		done = memory_bind(qp, &wqe->binding);
	else
		done = memory_register(qp, &wqe->binding);
	if (!done)
		wqe->status = WC_MW_BIND_ERR;
}

static void describe_payload(const struct qp *qp, const struct send_wqe *wqe, u32 offset,
			     u32 length, struct outgoing *out)
{
	struct packet *packet = &out->packet;

	packet->payload_length = length;
	packet->flags = offset ? 0 : PACKET_FIRST;
	if (offset + length == wqe->length) {
		packet->flags |= PACKET_LAST | wire_forms[wqe->opcode].last_flag;
		if (wqe->flags & WQE_SOLICITED && wqe->opcode != WR_RDMA_WRITE)
			packet->flags |= PACKET_SOLICITED;
	}
	if (wqe->flags & WQE_INLINE)
		out->bytes = (const u8 *)wqe->sges + offset;
	else
		out->payload = span_of(qp, wqe, offset, length);
}

void outbound_describe(const struct qp *qp, const struct send_wqe *wqe, u32 offset, u32 length,
		       struct outgoing *out)
{
	struct packet *packet = &out->packet;

	memset(out, 0, sizeof(*out));
	packet->service = qp->service;
	packet->operation = wire_forms[wqe->opcode].operation;
	packet->pkey = qp->attributes.pkey;
	packet->immediate = wqe->immediate;
	if (qp->service == SERVICE_UD) {
		packet->dest_qpn = wqe->datagram.qpn;
		packet->source_qpn = qp->number;
		packet->qkey = wqe->datagram.qkey & CONTROLLED_QKEY ? qp->attributes.qkey :
								      wqe->datagram.qkey;
		out->address = wqe->datagram.address;
	} else {
		packet->dest_qpn = qp->attributes.dest_qpn;
		packet->srq_number = wqe->srq_number;
		packet->address = wqe->remote.address + offset;
		packet->rkey = wqe->remote.rkey;
		packet->dma_length = wqe_is_rd_atomic(wqe) ? length : wqe->length;
		if (wqe->opcode == WR_ATOMIC_WRITE)
			packet->dma_length = sizeof(u64);
		packet->swap_or_add = wqe->remote.swap_or_add;
		packet->compare = wqe->remote.compare;
	}
	if (wqe_is_rd_atomic(wqe))
		packet->flags = PACKET_ONLY;
	else
		describe_payload(qp, wqe, offset, length, out);
}

void outbound_store(struct qp *qp, struct send_wqe *wqe, u32 offset, const struct incoming *in)
{
	bool is_atomic = wqe_is_atomic(wqe);
	struct memory_span span =
		span_of(qp, wqe, offset, is_atomic ? sizeof(u64) : in->packet.payload_length);

	if (!(is_atomic ? memory_scatter(qp, &span, (const u8 *)&in->packet.swap_or_add) :
			  memory_place(qp, &span, in)))
		wqe->status = WC_LOC_PROT_ERR;
}

static void complete_oldest(struct qp *qp)
{
	const struct send_wqe *wqe = qp_send_slot(qp, qp->sq.retired++);
	u32 length = wqe->status ? 0 : wqe->length;

	qp->bytes_completed += length;
	/* A WQE that fails gets a CQE even if it is unsignaled (IBA 10.7.3.1). */
	if (wqe->status || wqe->flags & WQE_SIGNALED || qp->sq_sig_all)
		host_complete(qp, &(struct cqe){ .wr_id = wqe->wr_id,
						 .opcode = wqe->opcode,
						 .status = wqe->status,
						 .length = length,
						 .send = wqe });
}

void outbound_retire(struct qp *qp)
{
	if (qp_send_slot(qp, qp->sq.retired)->status) {
		if (qp_is_reliable(qp))
			qp_fail(qp);
		else
			qp->attributes.state = QP_SQE;
	}
	complete_oldest(qp);
}

void outbound_report_drained(struct qp *qp)
{
	if (!qp->sq.draining || qp->attributes.state != QP_SQD || qp->sq.retired != qp->sq.pulled)
		return;
	qp->sq.draining = false;
	if (qp->attributes.notify_drained)
		host_event(qp, QP_EVENT_SQ_DRAINED);
}

/* WQEs that are posted in the error or SQE state are flushed too (IBA C10-96). */
bool outbound_flush(struct qp *qp, u32 *budget)
{
	for (; *budget; --*budget) {
		if (qp->sq.retired == qp->sq.pulled && !pull(qp))
			return true;
		qp_send_slot(qp, qp->sq.retired)->status = WC_WR_FLUSH_ERR;
		complete_oldest(qp);
	}
	return false;
}
