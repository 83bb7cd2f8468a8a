// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "core/transport/outbound.h"

#include "core/transport/host.h"

#define CONTROLLED_QKEY 0x80000000u

static const struct {
	u8 operation, last_flag;
} wire_forms[] = {
	[WORK_WRITE] = { PACKET_WRITE, 0 },
	[WORK_WRITE_IMMEDIATE] = { PACKET_WRITE, PACKET_IMMEDIATE },
	[WORK_SEND] = { PACKET_SEND, 0 },
	[WORK_SEND_IMMEDIATE] = { PACKET_SEND, PACKET_IMMEDIATE },
	[WORK_READ] = { PACKET_READ, 0 },
	[WORK_COMPARE_SWAP] = { PACKET_COMPARE_SWAP, 0 },
	[WORK_FETCH_ADD] = { PACKET_FETCH_ADD, 0 },
	[WORK_SEND_INVALIDATE] = { PACKET_SEND, PACKET_INVALIDATE },
	[WORK_ATOMIC_WRITE] = { PACKET_ATOMIC_WRITE, 0 },
};

u32 outbound_opcodes(u8 service)
{
	u32 opcodes = 1u << WORK_SEND | 1u << WORK_SEND_IMMEDIATE;

	if (service == SERVICE_UD)
		return opcodes;
	opcodes |= 1u << WORK_WRITE | 1u << WORK_WRITE_IMMEDIATE | 1u << WORK_INVALIDATE |
		   1u << WORK_BIND | 1u << WORK_REGISTER;
	if (service == SERVICE_UC)
		return opcodes;
	if (service == SERVICE_RC)
		opcodes |= 1u << WORK_ATOMIC_WRITE;
	return opcodes | 1u << WORK_READ | 1u << WORK_COMPARE_SWAP | 1u << WORK_FETCH_ADD |
	       1u << WORK_SEND_INVALIDATE;
}

static struct memory_span span_of(const struct qp *qp, const struct send_work *work, u32 offset,
				  u32 length)
{
	return (struct memory_span){
		.sges = work->sges,
		.sge_count = work->sge_count,
		.offset = offset,
		.length = length,
		.access = work_fetches(work) ? ACCESS_LOCAL_WRITE : ACCESS_LOCAL_READ,
		.domain = qp->domain,
	};
}

static enum work_status refuse(struct qp *qp, enum work_status status, enum qp_note note,
			       u32 detail)
{
	host_note(qp, note, detail);
	return status;
}

static enum work_status validate(struct qp *qp, struct send_work *work)
{
	bool is_inline = work->flags & WORK_INLINE;
	struct memory_span all;
	u64 length;

	if (work->opcode > WORK_ATOMIC_WRITE ||
	    !(outbound_opcodes(qp->service) & 1u << work->opcode) ||
	    (is_inline && work_fetches(work)))
		return refuse(qp, STATUS_LOCAL_OPERATION, NOTE_BAD_OPCODE, work->opcode);
	if (work_is_local(work)) {
		work->length = 0;
		return STATUS_SUCCESS;
	}
	if (is_inline ? work->length > qp->sq.max_inline : work->sge_count > qp->sq.max_sges)
		return refuse(qp, STATUS_LOCAL_OPERATION, NOTE_BAD_LENGTH, work->length);
	if (work_fetches(work) && !qp->attributes.max_reads)
		return refuse(qp, STATUS_LOCAL_OPERATION, NOTE_TOO_MANY_READS, 0);

	length = is_inline ? work->length : memory_total(work->sges, work->sge_count);
	if (length > (qp->service == SERVICE_UD ? qp->attributes.mtu : WORK_MAX_LENGTH) ||
	    (work_is_atomic(work) && length != sizeof(u64)) ||
	    (work->opcode == WORK_ATOMIC_WRITE && length))
		return refuse(qp, STATUS_LOCAL_LENGTH, NOTE_BAD_LENGTH, (u32)length);
	work->length = (u32)length;

	all = span_of(qp, work, 0, work->length);
	return is_inline || memory_check(qp, &all) ? STATUS_SUCCESS : STATUS_LOCAL_PROTECTION;
}

static struct send_work *pull(struct qp *qp)
{
	struct send_work *slot;

	if (!qp->sends || qp->sq.pulled - qp->sq.retired > qp->sq.slot_mask)
		return NULL;
	slot = qp_send_slot(qp, qp->sq.pulled);
	if (!host_pull_send(qp, slot))
		return NULL;
	qp->sq.pulled++;
	return slot;
}

struct send_work *outbound_pull(struct qp *qp)
{
	struct send_work *work = qp->attributes.state == QP_RTS ? pull(qp) : NULL;

	if (work)
		work->status = validate(qp, work);
	return work;
}

void outbound_apply(struct qp *qp, struct send_work *work)
{
	bool done;

	if (work->opcode == WORK_INVALIDATE)
		done = memory_invalidate(qp, qp->domain, work->immediate);
	else if (work->opcode == WORK_BIND)
		done = memory_bind(qp, &work->grant);
	else
		done = memory_register(qp, &work->grant);
	if (!done)
		work->status = STATUS_BIND;
}

static void describe_payload(const struct qp *qp, const struct send_work *work, u32 offset,
			     u32 length, struct outgoing *out)
{
	struct packet *packet = &out->packet;

	packet->payload_length = length;
	packet->flags = offset ? 0 : PACKET_FIRST;
	if (offset + length == work->length) {
		packet->flags |= PACKET_LAST | wire_forms[work->opcode].last_flag;
		if (work->flags & WORK_SOLICITED && work->opcode != WORK_WRITE)
			packet->flags |= PACKET_SOLICITED;
	}
	if (work->flags & WORK_INLINE)
		out->bytes = (const u8 *)work->sges + offset;
	else
		out->payload = span_of(qp, work, offset, length);
}

void outbound_describe(const struct qp *qp, const struct send_work *work, u32 offset, u32 length,
		       struct outgoing *out)
{
	struct packet *packet = &out->packet;

	memset(out, 0, sizeof(*out));
	packet->service = qp->service;
	packet->operation = wire_forms[work->opcode].operation;
	packet->pkey = qp->attributes.pkey;
	packet->immediate = work->immediate;
	if (qp->service == SERVICE_UD) {
		packet->dest_qpn = work->datagram.qpn;
		packet->source_qpn = qp->number;
		packet->qkey = work->datagram.qkey & CONTROLLED_QKEY ? qp->attributes.qkey :
								       work->datagram.qkey;
		out->address = work->datagram.address;
	} else {
		packet->dest_qpn = qp->attributes.dest_qpn;
		packet->srq_number = work->srq_number;
		packet->address = work->remote.address + offset;
		packet->rkey = work->remote.key;
		packet->dma_length = work_fetches(work) ? length : work->length;
		if (work->opcode == WORK_ATOMIC_WRITE)
			packet->dma_length = sizeof(u64);
		packet->swap_or_add = work->remote.swap_or_add;
		packet->compare = work->remote.compare;
	}
	if (work_fetches(work))
		packet->flags = PACKET_ONLY;
	else
		describe_payload(qp, work, offset, length, out);
}

void outbound_store(struct qp *qp, struct send_work *work, u32 offset, const struct incoming *in)
{
	bool is_atomic = work_is_atomic(work);
	struct memory_span span =
		span_of(qp, work, offset, is_atomic ? sizeof(u64) : in->packet.payload_length);

	if (!(is_atomic ? memory_scatter(qp, &span, (const u8 *)&in->packet.swap_or_add) :
			  memory_place(qp, &span, in)))
		work->status = STATUS_LOCAL_PROTECTION;
}

static void complete_oldest(struct qp *qp)
{
	const struct send_work *work = qp_send_slot(qp, qp->sq.retired++);
	u32 length = work->status ? 0 : work->length;

	qp->bytes_completed += length;
	if (work->status || work->flags & WORK_SIGNALED || qp->signal_all)
		host_complete(qp, &(struct work_completion){ .id = work->id,
							     .opcode = work->opcode,
							     .status = work->status,
							     .length = length,
							     .send = work });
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
		host_event(qp, QP_EVENT_DRAINED);
}

bool outbound_flush(struct qp *qp, u32 *budget)
{
	for (; *budget; --*budget) {
		if (qp->sq.retired == qp->sq.pulled && !pull(qp))
			return true;
		qp_send_slot(qp, qp->sq.retired)->status = STATUS_FLUSHED;
		complete_oldest(qp);
	}
	return false;
}
