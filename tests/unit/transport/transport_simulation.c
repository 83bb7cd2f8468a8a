// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Two RC endpoints send random work to each other over a link that loses, repeats, delays and
 * damages packets. Every message must arrive once, in order and intact, or the QP must say so.
 * Wherever a short cut of the fast path applies, it must agree with the general path.
 */
#include "core/wire/roce.h"
#include "tests/unit/random.h"
#include "tests/unit/seeds.h"
#include "tests/unit/transport/short_cuts.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

#define MESSAGES 120
#define LANES 3 /* requests in flight; each has its own buffers */
#define MAX_LENGTH 70000
#define LANE_SIZE 81920
#define MAX_IN_FLIGHT 2048
#define LATENCY 20000

/* Each lane has four buffers, and the counter for atomics comes after them all. */
enum area {
	SOURCE,
	RECEIVED,
	WRITTEN,
	READABLE,
	AREAS
};
#define COUNTER (LANES * AREAS * LANE_SIZE)

struct weather {
	u32 loss, duplication, reordering, corruption; /* in 1000 */
	u32 cut_after;				       /* packets; 0 for never */
};

struct message {
	u8 opcode;
	u32 length;
	u64 seed;
};

struct side {
	struct endpoint *end;
	struct message messages[MESSAGES];
	u32 posted, completed;
	u32 next_receive, next_arrival; /* among the peer's messages */
	u64 additions;
	bool failed;
};

struct flight {
	u64 arrives;
	int to;
	u32 length;
	u8 frame[ROCE_MAX_FRAME];
};

static struct {
	u64 random, now;
	struct weather weather;
	struct side sides[2];
	struct flight flights[MAX_IN_FLIGHT], *air[MAX_IN_FLIGHT];
	u32 in_flight, packets, caught;
	u32 short_sends, short_acks, short_arrivals[PACKET_ACK + 1]; /* the last is by operation */
	bool mostly_short; /* most messages are sends, writes or reads of one packet */
} sim;

static const struct roce_path path = { .source = { 0xfd, 1 }, .destination = { 0xfd, 2 } };

static u32 below(u32 limit)
{
	return random_below(&sim.random, limit);
}

static u32 place(u32 index, enum area area)
{
	return (index % LANES * AREAS + area) * LANE_SIZE;
}

static bool takes_receive(const struct message *message)
{
	return message->opcode == WR_SEND || message->opcode == WR_SEND_WITH_IMM ||
	       message->opcode == WR_RDMA_WRITE_WITH_IMM;
}

static void assert_holds(const struct side *side, u32 offset, const struct message *message)
{
	static u8 expected[MAX_LENGTH];

	random_fill(message->seed, expected, message->length);
	assert_true(!memcmp(side->end->memory + offset, expected, message->length));
}

/* Cuts one entry into adjoining ones, some of them empty. */
static void split(struct sge *sges)
{
	for (u32 i = 1; i < ENDPOINT_SGES; i++) {
		u32 kept = below(sges[i - 1].length + 1);

		sges[i] = (struct sge){ sges[i - 1].address + kept, sges[i - 1].length - kept,
					REGION_KEY };
		sges[i - 1].length = kept;
	}
}

static void post(struct side *side, struct side *peer)
{
	u32 index = side->posted++;
	const struct message *message = &side->messages[index];
	struct send_wqe *wqe =
		endpoint_post(side->end, message->opcode, place(index, SOURCE), message->length);

	wqe->immediate = index;
	wqe->flags |= below(8) ? 0 : WQE_FENCE;
	if (below(2)) {
		wqe->num_sge = ENDPOINT_SGES;
		split(wqe->sges);
	}
	if (message->opcode == WR_ATOMIC_FETCH_AND_ADD) {
		wqe->remote.address = ENDPOINT_BASE + COUNTER;
		wqe->remote.swap_or_add = 1;
	} else if (message->opcode == WR_RDMA_READ) {
		wqe->remote.address = ENDPOINT_BASE + place(index, READABLE);
		random_fill(message->seed, peer->end->memory + place(index, READABLE),
			    message->length);
	} else {
		wqe->remote.address = ENDPOINT_BASE + place(index, WRITTEN);
		random_fill(message->seed, side->end->memory + place(index, SOURCE),
			    message->length);
	}
}

static u32 next_with_receive(const struct side *sender, u32 from)
{
	while (from < MESSAGES && !takes_receive(&sender->messages[from]))
		from++;
	return from;
}

/* Receives are often late, which brings on RNR NAKs. */
static void post_receive(struct side *side, const struct side *peer)
{
	u32 index = next_with_receive(peer, side->next_receive);

	if (index >= peer->posted || below(3))
		return;
	split(endpoint_post_receive(side->end, place(index, RECEIVED),
				    peer->messages[index].length + below(3)));
	side->next_receive = index + 1;
}

static void check_arrival(struct side *side, const struct side *peer, const struct cqe *done)
{
	u32 index = next_with_receive(peer, side->next_arrival);
	const struct message *message = &peer->messages[index];

	assert_true(index < peer->posted);
	assert_int_equal(done->length, message->length);
	assert_int_equal(done->opcode, message->opcode == WR_RDMA_WRITE_WITH_IMM ?
					       WC_RECV_RDMA_WITH_IMM :
					       WC_RECV);
	assert_int_equal(done->flags, message->opcode == WR_SEND ? 0 : WC_WITH_IMM);
	if (done->flags)
		assert_int_equal(done->immediate, index);
	assert_holds(side, place(index, done->opcode == WC_RECV ? RECEIVED : WRITTEN), message);
	side->next_arrival = index + 1;
}

static void check_success(struct side *side, const struct side *peer, u32 index)
{
	const struct message *message = &side->messages[index];

	assert_false(side->failed);
	if (takes_receive(message))
		assert_true(peer->next_arrival > index);
	if (message->opcode == WR_RDMA_WRITE)
		assert_holds(peer, place(index, WRITTEN), message);
	if (message->opcode == WR_RDMA_READ)
		assert_holds(side, place(index, SOURCE), message);
	if (message->opcode == WR_ATOMIC_FETCH_AND_ADD) {
		assert_memory_equal(side->end->memory + place(index, SOURCE), &side->additions,
				    sizeof(u64));
		side->additions++;
	}
}

static void check_completions(struct side *side, const struct side *peer)
{
	const struct cqe *done;

	while ((done = endpoint_completion(side->end))) {
		if (done->status) {
			assert_int_equal(done->status,
					 side->failed ? WC_WR_FLUSH_ERR : WC_RETRY_EXC_ERR);
			assert_int_equal(side->end->qp.attributes.state, QP_ERROR);
			side->failed = true;
		} else if (done->receive) {
			check_arrival(side, peer, done);
		} else {
			check_success(side, peer, side->completed);
		}
		if (done->send)
			assert_int_equal(done->wr_id, side->completed++);
	}
}

static void launch(const struct frame *frame, int to)
{
	struct flight *flight;

	if (below(1000) < sim.weather.loss || sim.in_flight == MAX_IN_FLIGHT ||
	    (sim.weather.cut_after && sim.packets > sim.weather.cut_after))
		return;
	flight = sim.air[sim.in_flight++];
	flight->to = to;
	flight->length = frame->length + ROCE_ICRC_SIZE;
	flight->arrives = sim.now + LATENCY;
	if (below(1000) < sim.weather.reordering)
		flight->arrives += below(8) ? below(3 * LATENCY) : below(500 * LATENCY);
	memcpy(flight->frame, frame->bytes, frame->length);
	roce_append_icrc(&path, 0, flight->frame, flight->length);
	if (below(1000) < sim.weather.corruption)
		flight->frame[below(flight->length)] ^= 1 << below(8);
}

/* Returns the packet's operation if a short cut has taken it, or -1. */
static int arrive(struct endpoint *end, const u8 *frame, u32 length)
{
	if (compare_take_ack(end, frame, length, sim.now))
		return PACKET_ACK;
	if (compare_serve_read(end, frame, length, sim.now))
		return PACKET_READ;
	return compare_receive(end, frame, length, sim.now);
}

static void land(void)
{
	u32 kept = 0;

	for (u32 i = 0; i < sim.in_flight; i++) {
		struct flight *flight = sim.air[i];

		if (flight->arrives > sim.now) {
			sim.air[i] = sim.air[kept];
			sim.air[kept++] = flight;
		} else if (roce_verify(&path, 0, flight->frame, flight->length) < 0) {
			sim.caught++;
		} else {
			struct endpoint *end = sim.sides[flight->to].end;
			int operation = arrive(end, flight->frame, flight->length - ROCE_ICRC_SIZE);

			if (operation >= 0)
				sim.short_arrivals[operation]++;
			check_completions(&sim.sides[flight->to], &sim.sides[!flight->to]);
		}
	}
	sim.in_flight = kept;
}

/* Returns when this side next has something to do. */
static u64 run_side(int which)
{
	struct side *side = &sim.sides[which], *peer = &sim.sides[!which];
	const struct frame *frame;
	enum qp_outcome outcome;

	while (side->posted < MESSAGES && side->posted - side->completed < LANES)
		post(side, peer);
	post_receive(side, peer);
	side->end->link_room = 1 + below(40);
	sim.short_acks += compare_acknowledge(side->end);
	while (compare_send(side->end, sim.now))
		sim.short_sends++;
	outcome = qp_progress(&side->end->qp, sim.now, 1 + below(40));
	check_completions(side, peer);
	while ((frame = endpoint_frame(side->end))) {
		sim.packets++;
		launch(frame, !which);
		if (below(1000) < sim.weather.duplication)
			launch(frame, !which);
	}
	if (outcome != QP_IDLE || (side->posted < MESSAGES && side->posted == side->completed))
		return sim.now + 1000;
	return qp_deadline(&side->end->qp);
}

static void plan_messages(struct side *side, u32 mtu)
{
	static const u8 opcodes[] = {
		WR_SEND,      WR_SEND_WITH_IMM,	      WR_RDMA_WRITE,
		WR_RDMA_READ, WR_RDMA_WRITE_WITH_IMM, WR_ATOMIC_FETCH_AND_ADD
	};

	for (u32 i = 0; i < MESSAGES; i++) {
		u32 lengths[] = { below(3), mtu * (1 + below(3)) + below(3) - 1, below(5 * mtu),
				  below(8) ? below(100) : MAX_LENGTH - below(8000) };
		u8 opcode = opcodes[below(ARRAY_SIZE(opcodes))];

		if (sim.mostly_short && below(4)) {
			opcode = (u8[]){ WR_SEND, WR_SEND, WR_RDMA_WRITE, WR_RDMA_READ }[below(4)];
			lengths[1] = lengths[2] = mtu - below(2);
		}
		side->messages[i] = (struct message){
			opcode,
			opcode == WR_ATOMIC_FETCH_AND_ADD ? sizeof(u64) : lengths[below(4)],
			random_next(&sim.random),
		};
	}
}

static void set_up(u64 seed, struct weather weather)
{
	struct qp_attributes attributes = endpoint_defaults(0);
	u32 psns[2];

	memset(sim.sides, 0, sizeof(sim.sides));
	sim.random = seed;
	sim.now = 1;
	sim.weather = weather;
	sim.in_flight = sim.packets = 0;
	for (u32 i = 0; i < MAX_IN_FLIGHT; i++)
		sim.air[i] = &sim.flights[i];
	attributes.mtu = 256 << below(5);
	attributes.max_rd_atomic = attributes.max_dest_rd_atomic = 1 + below(4);
	attributes.min_rnr_timer = 1 + below(8);
	/* Every run crosses the end of the PSN space. */
	psns[0] = PACKET_24_BITS - below(100);
	psns[1] = PACKET_24_BITS - below(100);
	for (int i = 0; i < 2; i++) {
		sim.sides[i].end = endpoint_new(SERVICE_RC, 10 + i);
		sim.sides[i].end->qp.tuning.window = 1 + below(128);
		attributes.sq_psn = psns[i];
		attributes.rq_psn = psns[!i];
		endpoint_connect(sim.sides[i].end, &attributes);
		plan_messages(&sim.sides[i], attributes.mtu);
		sim.sides[i].end->qp.tuning.burst = seed % 2 ? PACKET_MAX_PAYLOAD : 0;
		sim.sides[i].end->doomed_burst = 1 + below(100);
	}
}

struct outcome {
	u32 failed_sides, bursts;
	u32 reasons[REASON_COUNT];
};

static void run(u64 seed, struct weather weather, struct outcome *outcome)
{
	set_up(seed, weather);
	for (u32 rounds = 0;; rounds++) {
		u64 next;

		land();
		next = run_side(0);
		next = min_u64(next, run_side(1));
		if (sim.sides[0].completed == MESSAGES && sim.sides[1].completed == MESSAGES)
			break;
		for (u32 i = 0; i < sim.in_flight; i++)
			next = min_u64(next, sim.air[i]->arrives);
		if (next == QP_NEVER || rounds > 2000000)
			fail_msg("seed %llu hangs", (unsigned long long)seed);
		sim.now = next;
	}
	for (int i = 0; i < 2; i++) {
		if (!sim.sides[i].failed)
			assert_memory_equal(sim.sides[!i].end->memory + COUNTER,
					    &sim.sides[i].additions, sizeof(u64));
		outcome->bursts += sim.sides[i].end->bursts;
		outcome->failed_sides += sim.sides[i].failed;
		for (u32 reason = 0; reason < REASON_COUNT; reason++)
			outcome->reasons[reason] += sim.sides[i].end->reasons[reason];
	}
	endpoint_free(sim.sides[0].end);
	endpoint_free(sim.sides[1].end);
}

static struct outcome run_seeds(struct weather weather)
{
	struct seeds seeds = seeds_choose(20, 600);
	struct outcome outcome = { 0 };

	for (u64 seed = seeds.first; seed <= seeds.last; seed++)
		run(seed, weather, &outcome);
	return outcome;
}

static void a_clean_link_needs_no_timeout(void **state)
{
	struct outcome outcome = run_seeds((struct weather){ 0 });

	(void)state;
	assert_int_equal(outcome.failed_sides, 0);
	assert_int_equal(outcome.reasons[REASON_TIMEOUT], 0);
	assert_true(outcome.reasons[REASON_RNR_RECEIVED] > 0);
}

static void all_arrives_through_every_kind_of_fault(void **state)
{
	struct outcome outcome = run_seeds((struct weather){ 40, 40, 40, 20, 0 });

	(void)state;
	assert_int_equal(outcome.failed_sides, 0);
	assert_true(outcome.reasons[REASON_NAK_RECEIVED] > 0 &&
		    outcome.reasons[REASON_DUPLICATE] > 0);
	assert_true(sim.caught > 0 && outcome.bursts > 1000);
}

static void the_short_cuts_agree_with_the_general_path(void **state)
{
	(void)state;
	sim.mostly_short = true;
	run_seeds((struct weather){ 40, 40, 40, 20, 0 });
	sim.mostly_short = false;
	assert_in_range(sim.short_sends, 200, UINT32_MAX);
	assert_in_range(sim.short_acks, 200, UINT32_MAX);
	assert_in_range(sim.short_arrivals[PACKET_SEND], 200, UINT32_MAX);
	assert_in_range(sim.short_arrivals[PACKET_WRITE], 200, UINT32_MAX);
	assert_in_range(sim.short_arrivals[PACKET_READ], 200, UINT32_MAX);
	assert_in_range(sim.short_arrivals[PACKET_READ_RESPONSE], 200, UINT32_MAX);
	assert_in_range(sim.short_arrivals[PACKET_ACK], 200, UINT32_MAX);
}

static void a_dreadful_link_delivers_or_reports(void **state)
{
	struct outcome outcome = run_seeds((struct weather){ 450, 200, 300, 100, 0 });

	(void)state;
	assert_true(outcome.reasons[REASON_TIMEOUT] > 0);
}

static void a_cut_link_fails_both_ends(void **state)
{
	struct outcome outcome = { 0 };

	(void)state;
	for (u64 seed = 1; seed <= 20; seed++)
		run(seed, (struct weather){ 20, 20, 20, 0, 5 * seed }, &outcome);
	assert_int_equal(outcome.failed_sides, 40);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_clean_link_needs_no_timeout),
		cmocka_unit_test(all_arrives_through_every_kind_of_fault),
		cmocka_unit_test(the_short_cuts_agree_with_the_general_path),
		cmocka_unit_test(a_dreadful_link_delivers_or_reports),
		cmocka_unit_test(a_cut_link_fails_both_ends),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
