// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/transport/short_cuts.h"

#include "core/transport/fast_path.h"
#include "core/transport/responder.h"
#include "tests/unit/unit.h"

/* cmocka compares a byte at a time, which is slow, so it is asked only to report a difference. */
#define assert_same_bytes(a, b, length) same_bytes(a, b, length, __LINE__)

static void same_bytes(const void *a, const void *b, size_t length, int line)
{
	if (memcmp(a, b, length) != 0)
		_assert_memory_equal(a, b, length, __FILE__, line);
}

struct saved_state {
	struct endpoint end;
	union request slots[ENDPOINT_QUEUE];
	struct cqe completions[ENDPOINT_QUEUE]; /* those that the test has not taken */
};

static struct saved_state before, fast, general;
static u8 spare_memory[ENDPOINT_MEMORY];

static void save(struct saved_state *state, const struct endpoint *end)
{
	memcpy(&state->end, end, sizeof(*end));
	memcpy(state->slots, end->slots, sizeof(state->slots));
	for (u32 i = 0; i < end->completed - end->completions_taken; i++)
		state->completions[i] =
			end->completions[(end->completions_taken + i) % ENDPOINT_LOG];
}

static void restore(struct endpoint *end)
{
	memcpy(end, &before.end, sizeof(*end));
	memcpy(end->slots, before.slots, sizeof(before.slots));
}

static void assert_same_state(const struct endpoint *end)
{
	save(&general, end);
	assert_same_bytes(&fast.end.qp, &end->qp, sizeof(end->qp));
	assert_int_equal(fast.end.receives_pulled, end->receives_pulled);
	assert_same_bytes(fast.end.resources, end->resources, sizeof(end->resources));
	assert_same_bytes(fast.slots, end->slots, sizeof(fast.slots));
	assert_same_bytes(fast.end.reasons, end->reasons, sizeof(end->reasons));
	assert_int_equal(fast.end.events, end->events);
	assert_int_equal(fast.end.completed, end->completed);
	for (u32 i = 0; i < end->completed - end->completions_taken; i++) {
		assert_int_equal(fast.completions[i].wr_id, general.completions[i].wr_id);
		assert_int_equal(fast.completions[i].opcode, general.completions[i].opcode);
		assert_int_equal(fast.completions[i].flags, general.completions[i].flags);
		assert_int_equal(fast.completions[i].status, general.completions[i].status);
		assert_int_equal(fast.completions[i].length, general.completions[i].length);
	}
}

/* Checks the one packet that the general path has sent, and returns its payload. */
static const u8 *assert_sent(const struct endpoint *end, const struct packet *expected)
{
	const struct frame *frame = &end->frames[before.end.frames_sent % ENDPOINT_LOG];
	u8 header[PACKET_MAX_HEADER];
	u32 length = packet_encode(expected, header);

	assert_int_equal(end->frames_sent, before.end.frames_sent + 1);
	assert_int_equal(frame->length,
			 length + expected->payload_length + packet_padding(expected));
	assert_same_bytes(frame->bytes, header, length);
	return frame->bytes + length;
}

static void take_one_step(struct endpoint *end, u64 now)
{
	requester_progress(&end->qp, now, &(u32){ 1 });
}

static void assert_bad_key_is_left_alone(struct endpoint *end, struct send_wqe *wqe, u32 length)
{
	u8 room[PACKET_MAX_PAYLOAD];

	wqe->sges[0].lkey = FOREIGN_KEY;
	save(&fast, end);
	assert_false(fast_path_gather(&end->qp, wqe, length, room));
	assert_same_state(end);
	restore(end);
}

static bool has_link_room(const struct endpoint *end)
{
	return end->frames_sent - end->frames_taken < end->link_room;
}

bool compare_send(struct endpoint *end, u64 now)
{
	struct qp *qp = &end->qp;
	struct send_wqe *wqe = qp_send_slot(qp, qp->sq.pulled);
	struct packet packet;
	u32 length;
	u8 room[PACKET_MAX_PAYLOAD];

	/* The general path would run a timer that is due, which the host does separately. */
	if (!has_link_room(end) || now >= qp_deadline(qp) || !host_pull_send(qp, wqe))
		return false;
	length = fast_path_length(qp, wqe);
	if (!length)
		return false;
	save(&before, end);
	packet = fast_path_packet(qp, wqe, length);
	if (packet.payload_length) {
		assert_bad_key_is_left_alone(end, wqe, length);
		assert_true(fast_path_gather(qp, wqe, length, room));
	}
	if (fast_path_sent(qp, wqe, length))
		pacing_sent(qp, 0, false, now);
	save(&fast, end);
	restore(end);
	take_one_step(end, now);
	/* The short cut does not measure the round trip. */
	fast.end.qp.requester.timed_psn = qp->requester.timed_psn;
	fast.end.qp.requester.timed_at = qp->requester.timed_at;
	assert_same_state(end);
	assert_same_bytes(assert_sent(end, &packet), room, packet.payload_length);
	return true;
}

bool compare_acknowledge(struct endpoint *end)
{
	if (!has_link_room(end) || !fast_path_can_acknowledge(&end->qp))
		return false;
	save(&before, end);
	fast_path_acknowledged(&end->qp);
	save(&fast, end);
	restore(end);
	assert_int_equal(responder_progress(&end->qp, &(u32){ 8 }), QP_IDLE);
	assert_same_state(end);
	assert_sent(end, &(struct packet){ .operation = PACKET_ACK,
					   .flags = PACKET_ONLY,
					   .syndrome = PLAIN_ACK,
					   .pkey = end->qp.attributes.pkey,
					   .dest_qpn = end->qp.attributes.dest_qpn,
					   .psn = end->qp.responder.expected_psn - 1,
					   .msn = end->qp.responder.msn });
	return true;
}

bool compare_take_ack(struct endpoint *end, const u8 *bytes, size_t length, u64 now)
{
	struct packet packet;

	if (packet_decode(&packet, bytes, length) < 0 || !fast_path_can_take_ack(&end->qp, &packet))
		return false;
	save(&before, end);
	fast_path_take_ack(&end->qp, packet.psn, now);
	save(&fast, end);
	restore(end);
	endpoint_receive(end, bytes, length, now);
	assert_same_state(end);
	return true;
}

/* Between messages, only the receive WQE in struct inbound means anything. */
static void forget_last_message(struct inbound *inbound)
{
	struct inbound kept = *inbound;

	if (kept.operation)
		return;
	memset(inbound, 0, sizeof(*inbound));
	inbound->receive = kept.receive;
}

bool compare_serve_read(struct endpoint *end, const u8 *bytes, size_t length, u64 now)
{
	struct incoming in = { 0 };
	struct packet response;
	u8 room[PACKET_MAX_PAYLOAD];

	if (packet_decode(&in.packet, bytes, length) < 0 || !has_link_room(end) ||
	    !fast_path_can_serve_read(&end->qp, &in))
		return false;
	save(&before, end);
	save(&fast, end);
	in.packet.rkey = FOREIGN_KEY;
	assert_false(fast_path_serve_read(&end->qp, &in.packet, room));
	assert_same_state(end);
	packet_decode(&in.packet, bytes, length);
	response = fast_path_read_response(&end->qp, &in.packet);
	assert_true(fast_path_serve_read(&end->qp, &in.packet, room));
	forget_last_message(&end->qp.inbound);
	save(&fast, end);
	restore(end);
	endpoint_receive(end, bytes, length, now);
	assert_int_equal(responder_progress(&end->qp, &(u32){ 8 }), QP_IDLE);
	forget_last_message(&end->qp.inbound);
	assert_same_state(end);
	assert_same_bytes(assert_sent(end, &response), room, response.payload_length);
	return true;
}

/* The short cut runs last, so that the simulation checks the bytes that it has stored. */
int compare_receive(struct endpoint *end, const u8 *bytes, size_t length, u64 now)
{
	struct incoming in = { 0 };
	int header = packet_decode(&in.packet, bytes, length);
	u8 *memory = end->memory;
	bool was_taken;

	if (header < 0 || (in.packet.flags & PACKET_ONLY) != PACKET_ONLY ||
	    (in.packet.operation > PACKET_WRITE && in.packet.operation != PACKET_READ_RESPONSE)) {
		endpoint_receive(end, bytes, length, now);
		return -1;
	}
	in.payload = bytes + header;
	save(&before, end);
	end->memory = spare_memory;
	endpoint_receive(end, bytes, length, now);
	end->memory = memory;
	forget_last_message(&end->qp.inbound);
	save(&fast, end);
	restore(end);
	was_taken = fast_path_receive(&end->qp, &in) ||
		    fast_path_take_read_response(&end->qp, &in, now);
	if (!was_taken)
		endpoint_receive(end, bytes, length, now);
	forget_last_message(&end->qp.inbound);
	assert_same_state(end);
	return was_taken ? in.packet.operation : -1;
}
