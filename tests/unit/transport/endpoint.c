// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/transport/endpoint.h"

#include <stdlib.h>

#define END(of) container_of(of, struct endpoint, qp)

static void *zeroed(size_t count, size_t size)
{
	void *memory = calloc(count, size);

	if (!memory)
		abort();
	return memory;
}

struct endpoint *endpoint_new(u8 service, u32 number)
{
	static const u8 kinds[KEY_SLOTS] = {
		[KEY_INDEX(FAST_KEY)] = KEY_FAST_REG_MR,
		[KEY_INDEX(WINDOW_1_KEY)] = KEY_MW_TYPE_1,
		[KEY_INDEX(WINDOW_2_KEY)] = KEY_MW_TYPE_2,
	};
	struct endpoint *end = zeroed(1, sizeof(*end));

	end->memory = zeroed(1, ENDPOINT_MEMORY);
	end->posted = zeroed(ENDPOINT_QUEUE, sizeof(union request));
	end->slots = zeroed(ENDPOINT_QUEUE, sizeof(union request));
	end->completions = zeroed(ENDPOINT_LOG, sizeof(*end->completions));
	end->frames = zeroed(ENDPOINT_LOG, sizeof(*end->frames));
	end->link_room = ENDPOINT_LOG;
	end->qp = (struct qp){
		.number = number,
		.service = service,
		.sends = true,
		.receives = true,
		.pd = end,
		.tuning = { .window = 64, .min_probe = 1000000 },
		.sq = { .slots = (u8 *)end->slots,
			.slot_size = sizeof(union request),
			.slot_mask = ENDPOINT_QUEUE - 1,
			.max_sges = ENDPOINT_SGES,
			.max_inline = ENDPOINT_INLINE },
		.responder.resources = end->resources,
	};
	for (u32 i = 1; i < KEY_SLOTS; i++)
		end->keys[i] = (struct memory_key){
			.key = i << 8,
			.access = i == KEY_INDEX(READ_ONLY_KEY) ? ACCESS_REMOTE_READ : ALL_ACCESS,
			.kind = kinds[i],
			.valid = kinds[i] == KEY_MR,
			.pd = i == KEY_INDEX(FOREIGN_KEY) ? (void *)end->memory : end,
			.address = ENDPOINT_BASE,
			.length = ENDPOINT_MEMORY,
		};
	return end;
}

void endpoint_free(struct endpoint *end)
{
	free(end->memory);
	free(end->posted);
	free(end->slots);
	free(end->completions);
	free(end->frames);
	free(end);
}

struct qp_attributes endpoint_defaults(u32 peer)
{
	return (struct qp_attributes){
		.access = ACCESS_REMOTE,
		.timeout = 14,
		.retry_count = 7,
		.rnr_retry = QP_RNR_FOREVER,
		.min_rnr_timer = 12,
		.max_rd_atomic = 4,
		.max_dest_rd_atomic = 4,
		.mtu = 1024,
		.pkey = PACKET_DEFAULT_PKEY,
		.qkey = 0x1234,
		.dest_qpn = peer,
	};
}

void endpoint_connect(struct endpoint *end, const struct qp_attributes *attributes)
{
	struct qp_attributes wanted = *attributes;
	struct qp_misuse misuse;

	for (wanted.state = QP_INIT; wanted.state <= QP_RTS; wanted.state++) {
		qp_check_modify(&end->qp, &wanted, QP_ATTR_STATE, &misuse);
		qp_modify(&end->qp, &wanted, QP_ATTR_STATE | misuse.missing);
	}
	qp_modify(&end->qp, &wanted, QP_ATTR_PATH_MTU);
}

bool endpoint_move(struct endpoint *end, u8 state)
{
	struct qp_attributes wanted = { .state = state, .notify_drained = true };
	u32 mask = QP_ATTR_STATE | (state == QP_SQD ? QP_ATTR_EN_SQD_ASYNC_NOTIFY : 0);
	struct qp_misuse misuse;

	if (!qp_check_modify(&end->qp, &wanted, mask, &misuse))
		return false;
	qp_modify(&end->qp, &wanted, mask);
	return true;
}

struct send_wqe *endpoint_post(struct endpoint *end, u8 opcode, u32 offset, u32 length)
{
	struct send_wqe *wqe = &end->posted[end->sends_posted % ENDPOINT_QUEUE].wqe;

	*wqe = (struct send_wqe){
		.wr_id = end->sends_posted++,
		.opcode = opcode,
		.flags = WQE_SIGNALED,
		.num_sge = 1,
		.remote = { .address = ENDPOINT_BASE + offset, .rkey = REGION_KEY },
	};
	wqe->sges[0] = (struct sge){ ENDPOINT_BASE + offset, length, REGION_KEY };
	return wqe;
}

struct sge *endpoint_post_receive(struct endpoint *end, u32 offset, u32 length)
{
	u32 slot = end->receives_posted % ENDPOINT_QUEUE;
	struct sge *sges = end->receive_sges[slot];

	memset(sges, 0, sizeof(end->receive_sges[slot]));
	sges[0] = (struct sge){ ENDPOINT_BASE + offset, length, REGION_KEY };
	end->receives[slot] = (struct recv_wqe){ end->receives_posted++, end, sges, ENDPOINT_SGES };
	return sges;
}

const struct cqe *endpoint_completion(struct endpoint *end)
{
	if (end->completions_taken == end->completed)
		return NULL;
	return &end->completions[end->completions_taken++ % ENDPOINT_LOG];
}

struct frame *endpoint_frame(struct endpoint *end)
{
	if (end->frames_taken == end->frames_sent)
		return NULL;
	return &end->frames[end->frames_taken++ % ENDPOINT_LOG];
}

void endpoint_receive(struct endpoint *end, const u8 *bytes, size_t length, u64 now)
{
	static const u8 grh[PACKET_GRH_SIZE] = { 0x60 };
	struct incoming in = { .grh = grh };
	int header = packet_decode(&in.packet, bytes, length);

	if (header < 0)
		return;
	in.payload = bytes + header;
	if (end->qp.tuning.burst && in.packet.payload_length > end->qp.attributes.mtu) {
		in.payload_is_lost = ++end->bursts == end->doomed_burst;
		in.burst_mtu = end->qp.attributes.mtu;
	}
	qp_receive(&end->qp, &in, now);
}

bool host_pull_send(struct qp *qp, struct send_wqe *slot)
{
	if (qp->sq.pulled == END(qp)->sends_posted)
		return false;
	memcpy(slot, &END(qp)->posted[qp->sq.pulled % ENDPOINT_QUEUE], sizeof(union request));
	return true;
}

struct recv_wqe *host_pull_receive(struct qp *qp, u32 srq_number)
{
	struct endpoint *end = END(qp);

	(void)srq_number;
	if (end->receives_pulled == end->receives_posted)
		return NULL;
	return &end->receives[end->receives_pulled++ % ENDPOINT_QUEUE];
}

void host_return_receive(struct qp *qp, struct recv_wqe *receive)
{
	(void)receive;
	END(qp)->receives_pulled--;
}

const void *host_srq_pd(struct qp *qp, u32 srq_number)
{
	return srq_number ? NULL : qp->pd;
}

void host_complete(struct qp *qp, const struct cqe *cqe)
{
	END(qp)->completions[END(qp)->completed++ % ENDPOINT_LOG] = *cqe;
}

void host_event(struct qp *qp, enum qp_event event)
{
	END(qp)->events |= 1u << event;
}

enum peer_liveness host_check_peer(struct qp *qp, u64 *wait)
{
	*wait = 1000000;
	return END(qp)->peer_liveness;
}

void host_report(struct qp *qp, enum qp_reason reason, u32 detail)
{
	(void)detail;
	END(qp)->reasons[reason]++;
}

int host_transmit(struct qp *qp, const struct outgoing *out)
{
	struct endpoint *end = END(qp);
	struct frame *frame = &end->frames[end->frames_sent % ENDPOINT_LOG];
	u32 length = out->packet.payload_length;
	u8 *payload;

	if (end->frames_sent - end->frames_taken >= end->link_room)
		return -EAGAIN;
	payload = frame->bytes + packet_encode(&out->packet, frame->bytes);
	if (out->bytes)
		memcpy(payload, out->bytes, length);
	else if (!memory_gather(qp, &out->payload, payload))
		return -EFAULT;
	memset(payload + length, 0, packet_padding(&out->packet));
	frame->length = (u32)(payload - frame->bytes) + length + packet_padding(&out->packet);
	end->frames_sent++;
	return 0;
}

void host_lock_keys(struct qp *qp, bool exclusive)
{
	(void)qp, (void)exclusive;
}

void host_unlock_keys(struct qp *qp, bool exclusive)
{
	(void)qp, (void)exclusive;
}

struct memory_key *host_find_key(struct qp *qp, u32 key)
{
	return KEY_INDEX(key) && KEY_INDEX(key) < KEY_SLOTS ? &END(qp)->keys[KEY_INDEX(key)] : NULL;
}

static u8 *bytes_of(struct memory_key *region, u64 offset)
{
	return container_of(region - KEY_INDEX(region->key), struct endpoint, keys)->memory +
	       offset;
}

int host_read_memory(struct memory_key *region, u64 offset, u8 *to, u32 length)
{
	memcpy(to, bytes_of(region, offset), length);
	return 0;
}

int host_write_memory(struct memory_key *region, u64 offset, const u8 *from, u32 length)
{
	memcpy(bytes_of(region, offset), from, length);
	return 0;
}

int host_atomic(struct memory_key *region, u64 offset, const struct packet *request, u64 *original)
{
	u64 value;

	memcpy(&value, bytes_of(region, offset), sizeof(value));
	*original = value;
	if (request->operation == PACKET_FETCH_ADD)
		value += request->swap_or_add;
	else if (request->operation == PACKET_ATOMIC_WRITE || value == request->compare)
		value = request->swap_or_add;
	memcpy(bytes_of(region, offset), &value, sizeof(value));
	return 0;
}
