// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/transport/short_cuts.h"

#include "core/transport/fast_path.h"
#include "core/transport/responder.h"
#include "tests/unit/unit.h"

struct saved_state {
	struct endpoint end;
	union request slots[ENDPOINT_QUEUE];
	struct cqe completions[ENDPOINT_QUEUE]; /* those that the test has not taken */
};

static struct saved_state before, fast, general;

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
	assert_memory_equal(&fast.end.qp, &end->qp, sizeof(end->qp));
	assert_memory_equal(fast.slots, end->slots, sizeof(fast.slots));
	assert_memory_equal(fast.end.reasons, end->reasons, sizeof(end->reasons));
	assert_int_equal(fast.end.events, end->events);
	assert_int_equal(fast.end.completed, end->completed);
	for (u32 i = 0; i < end->completed - end->completions_taken; i++) {
		assert_int_equal(fast.completions[i].wr_id, general.completions[i].wr_id);
		assert_int_equal(fast.completions[i].status, general.completions[i].status);
		assert_int_equal(fast.completions[i].length, general.completions[i].length);
	}
}

/* Checks the one packet that the general path has sent, and returns its payload. */
static const u8 *assert_sent(const struct endpoint *end, u8 operation, u32 psn, u32 length)
{
	const struct frame *frame = &end->frames[before.end.frames_sent % ENDPOINT_LOG];
	struct packet packet;
	int header = packet_decode(&packet, frame->bytes, frame->length);

	assert_int_equal(end->frames_sent, before.end.frames_sent + 1);
	assert_true(header > 0);
	assert_int_equal(packet.operation, operation);
	assert_int_equal(packet.flags, PACKET_ONLY | (length ? PACKET_ACK_REQUEST : 0));
	assert_int_equal(packet.syndrome, length ? 0 : PLAIN_ACK);
	assert_int_equal(packet.psn, psn & PACKET_24_BITS);
	assert_int_equal(packet.payload_length, length);
	return frame->bytes + header;
}

static void take_one_step(struct endpoint *end, u64 now)
{
	requester_progress(&end->qp, now, &(u32){ 1 });
}

static void compare_bad_key(struct endpoint *end, struct send_wqe *wqe, u32 length, u64 now)
{
	struct sge *posted = end->posted[end->qp.sq.pulled % ENDPOINT_QUEUE].wqe.sges;
	u8 room[PACKET_MAX_PAYLOAD];

	wqe->sges[0].lkey = posted->lkey = FOREIGN_KEY;
	assert_null(fast_path_payload(&end->qp, wqe, length, room));
	take_one_step(end, now);
	save(&fast, end);
	restore(end);
	take_one_step(end, now);
	assert_same_state(end);
	restore(end);
	posted->lkey = REGION_KEY;
}

static bool has_link_room(const struct endpoint *end)
{
	return end->frames_sent - end->frames_taken < end->link_room;
}

bool compare_send(struct endpoint *end, u64 now)
{
	struct qp *qp = &end->qp;
	struct send_wqe *wqe = qp_send_slot(qp, qp->sq.pulled);
	u32 length, psn = qp->requester.next_psn;
	u8 room[PACKET_MAX_PAYLOAD];

	/* The general path would run a timer that is due, which the host does separately. */
	if (!has_link_room(end) || now >= qp_deadline(qp) || !host_pull_send(qp, wqe))
		return false;
	length = fast_path_length(qp, wqe);
	if (!length)
		return false;
	save(&before, end);
	compare_bad_key(end, wqe, length, now);
	assert_ptr_equal(fast_path_payload(qp, wqe, length, room), room);
	if (fast_path_sent(qp, wqe, length))
		pacing_sent(qp, 0, false, now);
	save(&fast, end);
	restore(end);
	take_one_step(end, now);
	/* The short cut does not measure the round trip. */
	fast.end.qp.requester.timed_psn = qp->requester.timed_psn;
	fast.end.qp.requester.timed_at = qp->requester.timed_at;
	assert_same_state(end);
	assert_memory_equal(assert_sent(end, PACKET_SEND, psn, length), room, length);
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
	assert_sent(end, PACKET_ACK, end->qp.responder.expected_psn - 1, 0);
	return true;
}

bool compare_take_ack(struct endpoint *end, const u8 *bytes, size_t length, u64 now)
{
	struct packet packet;

	if (packet_decode(&packet, bytes, length) < 0 || !fast_path_can_take_ack(&end->qp, &packet))
		return false;
	save(&before, end);
	fast_path_take_ack(&end->qp, &packet, now);
	save(&fast, end);
	restore(end);
	endpoint_receive(end, bytes, length, now);
	assert_same_state(end);
	return true;
}
