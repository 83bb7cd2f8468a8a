// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* One rule of the transport in each test, on a perfect link unless the test says otherwise. */
#include "tests/unit/random.h"
#include "tests/unit/transport/endpoint.h"
#include "tests/unit/unit.h"

static struct endpoint *a, *b;
static u64 now;

static int tear_down(void **state)
{
	(void)state;
	if (a) {
		endpoint_free(a);
		endpoint_free(b);
	}
	a = b = NULL;
	return 0;
}

static void connect_pair(u8 service)
{
	struct qp_attributes to_b = endpoint_defaults(11), to_a = endpoint_defaults(10);

	tear_down(NULL);
	now = 1;
	a = endpoint_new(service, 10);
	b = endpoint_new(service, 11);
	endpoint_connect(a, &to_b);
	endpoint_connect(b, &to_a);
	random_fill(1, a->memory, ENDPOINT_MEMORY);
}

static bool carry(struct endpoint *from, struct endpoint *to)
{
	const struct frame *frame;
	bool moved = false;

	qp_progress(&from->qp, now, 1000);
	for (; (frame = endpoint_frame(from)); moved = true)
		if (to)
			endpoint_receive(to, frame->bytes, frame->length, now);
	return moved;
}

static void settle(void)
{
	for (int quiet = 0; quiet < 2;) {
		bool moved = carry(a, b);

		quiet = carry(b, a) || moved ? 0 : quiet + 1;
	}
}

static const struct cqe *expect(struct endpoint *end, enum wc_status status)
{
	static const struct cqe none;
	const struct cqe *done = endpoint_completion(end);

	assert_non_null(done);
	done = done ? done : &none;
	assert_int_equal(done->status, status);
	return done;
}

static void assert_untouched(const struct endpoint *end)
{
	static const u8 zeros[ENDPOINT_MEMORY];

	assert_true(!memcmp(end->memory, zeros, ENDPOINT_MEMORY));
}

static struct packet sent(const struct endpoint *end, u32 index)
{
	struct packet packet;

	assert_true(packet_decode(&packet, end->frames[index].bytes, end->frames[index].length) >
		    0);
	return packet;
}

static void inject(struct endpoint *to, struct packet packet)
{
	u8 bytes[PACKET_MAX_HEADER + PACKET_MAX_PAYLOAD];

	memset(bytes, 0xee, sizeof(bytes));
	endpoint_receive(to, bytes,
			 packet_encode(&packet, bytes) + packet.payload_length +
				 packet_padding(&packet),
			 now);
}

TEST(packets_fill_the_mtu_and_one_ack_covers_them_all)
{
	connect_pair(SERVICE_RC);
	for (u32 i = 0; i < 4; i++)
		endpoint_post(a, WR_RDMA_WRITE, i * 2501, 2501)->flags = i == 3 ? WQE_SIGNALED : 0;
	settle();
	assert_int_equal(a->frames_sent, 12);
	for (u32 i = 0; i < 12; i++)
		assert_int_equal(sent(a, i).payload_length, i % 3 == 2 ? 453 : 1024);
	assert_int_equal(b->frames_sent, 1);
	assert_int_equal(sent(b, 0).psn, 11);
	assert_int_equal(sent(b, 0).msn, 4);
	assert_int_equal(expect(a, WC_SUCCESS)->wr_id, 3);
	assert_null(endpoint_completion(a));
	assert_memory_equal(a->memory, b->memory, 4 * 2501);
	assert_true(qp_deadline(&a->qp) == QP_NEVER);
}

TEST(a_bad_remote_access_touches_nothing_and_flushes_both_ends)
{
	static const struct {
		u8 opcode, reason;
		u32 key, length;
		u64 address;
	} cases[] = {
		{ WR_RDMA_WRITE, REASON_KEY_UNKNOWN, REGION_KEY + 1, 8, ENDPOINT_BASE },
		{ WR_RDMA_WRITE, REASON_KEY_UNKNOWN, 0x9900, 8, ENDPOINT_BASE },
		{ WR_RDMA_WRITE, REASON_KEY_UNKNOWN, WINDOW_1_KEY, 8, ENDPOINT_BASE },
		{ WR_RDMA_WRITE, REASON_KEY_DOMAIN, FOREIGN_KEY, 8, ENDPOINT_BASE },
		{ WR_RDMA_WRITE, REASON_KEY_ACCESS, READ_ONLY_KEY, 8, ENDPOINT_BASE },
		{ WR_ATOMIC_FETCH_AND_ADD, REASON_KEY_ACCESS, READ_ONLY_KEY, 8, ENDPOINT_BASE },
		{ WR_RDMA_WRITE, REASON_KEY_BOUNDS, REGION_KEY, 8, ENDPOINT_BASE - 1 },
		{ WR_RDMA_WRITE, REASON_KEY_BOUNDS, REGION_KEY, 8, ~0ull - 3 },
		{ WR_RDMA_WRITE, REASON_KEY_BOUNDS, REGION_KEY, 5000,
		  ENDPOINT_BASE + ENDPOINT_MEMORY - 4999 },
		{ WR_RDMA_READ, REASON_KEY_BOUNDS, REGION_KEY, 8,
		  ENDPOINT_BASE + ENDPOINT_MEMORY - 7 },
	};

	for (u32 i = 0; i < ARRAY_SIZE(cases); i++) {
		struct send_wqe *wqe;

		connect_pair(SERVICE_RC);
		endpoint_post(a, WR_RDMA_WRITE, 0, 0);
		wqe = endpoint_post(a, cases[i].opcode, 0, cases[i].length);
		wqe->remote.rkey = cases[i].key;
		wqe->remote.address = cases[i].address;
		wqe->remote.swap_or_add = 1;
		endpoint_post(a, WR_RDMA_WRITE, 0, 8)->flags = 0;
		endpoint_post_receive(b, 0, 8);
		settle();
		expect(a, WC_SUCCESS);
		expect(a, WC_REM_ACCESS_ERR);
		expect(a, WC_WR_FLUSH_ERR);
		expect(b, WC_WR_FLUSH_ERR);
		assert_int_equal(b->reasons[cases[i].reason], 1);
		assert_int_equal(b->events, 1 << QP_EVENT_ACCESS_ERR);
		assert_untouched(b);
	}
}

TEST(the_qp_must_allow_the_access_too)
{
	connect_pair(SERVICE_RC);
	b->qp.attributes.access = ACCESS_REMOTE_READ;
	endpoint_post(a, WR_RDMA_READ, 0, 8);
	endpoint_post(a, WR_RDMA_WRITE, 100, 8);
	settle();
	expect(a, WC_SUCCESS);
	expect(a, WC_REM_ACCESS_ERR);
	assert_untouched(b);
}

TEST(a_local_error_waits_for_earlier_requests_and_sends_nothing)
{
	connect_pair(SERVICE_RC);
	endpoint_post(a, WR_RDMA_WRITE, 0, 8);
	endpoint_post(a, WR_RDMA_WRITE, 0, 8)->sges[0].lkey = REGION_KEY + 1;
	endpoint_post(a, WR_RDMA_WRITE, 0, 8);
	settle();
	expect(a, WC_SUCCESS);
	expect(a, WC_LOC_PROT_ERR);
	expect(a, WC_WR_FLUSH_ERR);
	assert_int_equal(a->frames_sent, 1);
}

TEST(the_lkey_of_a_read_is_checked_when_its_response_arrives)
{
	connect_pair(SERVICE_RC);
	endpoint_post(a, WR_RDMA_READ, 0, 3000)->sges[0].lkey = READ_ONLY_KEY;
	settle();
	expect(a, WC_LOC_PROT_ERR);
	assert_int_equal(a->frames_sent, 1);
	assert_int_equal(b->qp.attributes.state, QP_RTS);
}

TEST(nonsense_in_the_queue_is_refused)
{
	for (u32 i = 0; i < 4; i++) {
		struct send_wqe *wqe;

		connect_pair(SERVICE_RC);
		wqe = endpoint_post(a,
				    i == 0 ? 200 :
				    i == 3 ? WR_ATOMIC_FETCH_AND_ADD :
					     WR_SEND,
				    0, 4);
		wqe->num_sge = i == 1 ? 255 : 1;
		wqe->flags |= i == 2 ? WQE_INLINE : 0;
		wqe->length = ENDPOINT_INLINE + 1;
		settle();
		expect(a, i == 3 ? WC_LOC_LEN_ERR : WC_LOC_QP_OP_ERR);
		assert_int_equal(a->frames_sent, 0);
	}
}

TEST(a_bad_receive_fails_both_ends)
{
	connect_pair(SERVICE_RC);
	endpoint_post_receive(b, 0, 7);
	endpoint_post(a, WR_SEND, 0, 8);
	settle();
	expect(b, WC_LOC_LEN_ERR);
	expect(a, WC_REM_INV_REQ_ERR);
	assert_untouched(b);

	connect_pair(SERVICE_RC);
	endpoint_post_receive(b, 0, 8)->lkey = READ_ONLY_KEY;
	endpoint_post(a, WR_SEND, 0, 8);
	settle();
	expect(b, WC_LOC_PROT_ERR);
	expect(a, WC_REM_OP_ERR);
	assert_untouched(b);
}

TEST(malformed_requests_are_naked)
{
	static const struct packet requests[] = {
		{ .operation = PACKET_SEND, .flags = PACKET_LAST, .payload_length = 8 },
		{ .operation = PACKET_SEND, .flags = PACKET_FIRST, .payload_length = 1000 },
		{ .operation = PACKET_SEND, .flags = PACKET_ONLY, .payload_length = 1028 },
		{ .operation = PACKET_WRITE,
		  .flags = PACKET_ONLY,
		  .payload_length = 8,
		  .dma_length = 4,
		  .rkey = REGION_KEY,
		  .address = ENDPOINT_BASE },
		{ .operation = PACKET_FETCH_ADD,
		  .flags = PACKET_ONLY,
		  .swap_or_add = 1,
		  .rkey = REGION_KEY,
		  .address = ENDPOINT_BASE + 4 },
		{ .operation = PACKET_ATOMIC_WRITE,
		  .flags = PACKET_ONLY,
		  .swap_or_add = 1,
		  .dma_length = 8,
		  .rkey = REGION_KEY,
		  .address = ENDPOINT_BASE + 4 },
		{ .operation = PACKET_ATOMIC_WRITE,
		  .flags = PACKET_ONLY,
		  .swap_or_add = 1,
		  .dma_length = 16,
		  .rkey = REGION_KEY,
		  .address = ENDPOINT_BASE },
	};

	for (u32 i = 0; i < ARRAY_SIZE(requests); i++) {
		connect_pair(SERVICE_RC);
		endpoint_post_receive(b, 0, 4096);
		inject(b, requests[i]);
		carry(b, NULL);
		assert_int_equal(sent(b, 0).syndrome, SYNDROME_NAK | NAK_INVALID_REQUEST);
		assert_int_equal(b->events, 1 << QP_EVENT_REQ_ERR);
		assert_untouched(b);
	}
}

static void post_atomic_write(u32 key)
{
	struct send_wqe *wqe = endpoint_post(a, WR_ATOMIC_WRITE, 16, 0);

	wqe->remote.rkey = key;
	wqe->remote.swap_or_add = 0x0102030405060708;
}

TEST(an_atomic_write_is_answered_as_a_read_and_is_not_done_twice)
{
	connect_pair(SERVICE_RC);
	post_atomic_write(REGION_KEY);
	carry(a, b);
	assert_int_equal(a->frames[0].bytes[0], 0x1d);
	assert_int_equal(a->frames[0].length, 12 + 16 + 8);
	assert_memory_equal(a->frames[0].bytes + 24, "\0\0\0\10\1\2\3\4\5\6\7\10", 12);
	assert_memory_equal(b->memory + 16, "\1\2\3\4\5\6\7\10", 8);
	memset(b->memory + 16, 0, 8);
	carry(b, NULL);
	now = qp_deadline(&a->qp);
	settle();
	assert_int_equal(b->frames[1].bytes[0], 0x10);
	assert_int_equal(b->frames[1].length, 12 + 4);
	expect(a, WC_SUCCESS);

	post_atomic_write(READ_ONLY_KEY);
	settle();
	expect(a, WC_REM_ACCESS_ERR);
	assert_untouched(b);
}

TEST(rnr_waits_as_told_and_gives_up_after_its_count)
{
	connect_pair(SERVICE_RC);
	a->qp.attributes.rnr_retry = a->qp.requester.rnr_retries_left = 2;
	endpoint_post(a, WR_SEND, 0, 8);
	for (settle(); qp_deadline(&a->qp) != QP_NEVER; settle()) {
		assert_int_equal(qp_deadline(&a->qp), now + 640000);
		now = qp_deadline(&a->qp);
	}
	expect(a, WC_RNR_RETRY_EXC_ERR);
	assert_int_equal(a->frames_sent, 3);
	assert_int_equal(b->qp.attributes.state, QP_RTS);
}

static void lose_all_until_it_gives_up(void)
{
	for (carry(a, NULL); qp_deadline(&a->qp) != QP_NEVER; carry(a, NULL))
		now = qp_deadline(&a->qp);
}

TEST(silence_uses_up_the_retries_at_the_chosen_timeout)
{
	connect_pair(SERVICE_RC);
	endpoint_post(a, WR_SEND, 0, 8);
	endpoint_post(a, WR_SEND, 0, 8);
	lose_all_until_it_gives_up();
	expect(a, WC_RETRY_EXC_ERR);
	expect(a, WC_WR_FLUSH_ERR);
	assert_int_equal(now, 1 + 8 * (4096ull << 14));
}

TEST(a_stopped_peer_puts_off_the_last_timeout_and_a_resumed_one_renews_the_retries)
{
	u64 resumed_at;

	connect_pair(SERVICE_RC);
	a->peer_liveness = PEER_IS_STOPPED;
	endpoint_post(a, WR_SEND, 0, 8);
	for (carry(a, NULL); now < 100 * (4096ull << 14); carry(a, NULL))
		now = qp_deadline(&a->qp);
	assert_int_equal(a->qp.attributes.state, QP_RTS);
	a->peer_liveness = PEER_HAS_RESUMED;
	now = resumed_at = a->qp.requester.retry_at;
	carry(a, NULL);
	a->peer_liveness = PEER_HAS_HAD_TIME;
	lose_all_until_it_gives_up();
	expect(a, WC_RETRY_EXC_ERR);
	assert_int_equal(now - resumed_at, 8 * (4096ull << 14));
}

TEST(probes_come_quickly_only_once_the_round_trip_is_known)
{
	connect_pair(SERVICE_RC);
	endpoint_post(a, WR_RDMA_WRITE, 0, 8);
	carry(a, b);
	assert_int_equal(qp_deadline(&a->qp), now + (4096ull << 14) / 4 + a->qp.tuning.min_probe);
	now += 20000;
	settle();
	expect(a, WC_SUCCESS);

	endpoint_post(a, WR_RDMA_WRITE, 0, 8);
	carry(a, NULL);
	assert_in_range(qp_deadline(&a->qp) - now - a->qp.tuning.min_probe, 20000, 60000);
}

TEST(a_qp_with_a_long_timeout_sends_a_silent_peer_about_one_probe_for_each_retry)
{
	connect_pair(SERVICE_RC);
	a->qp.attributes.timeout = 20;
	endpoint_post(a, WR_RDMA_WRITE, 0, 8);
	lose_all_until_it_gives_up();
	expect(a, WC_RETRY_EXC_ERR);
	assert_in_range(a->frames_sent, 8, 18);
}

TEST(a_gap_gets_one_nak_and_no_timer_is_needed)
{
	connect_pair(SERVICE_RC);
	endpoint_post(a, WR_RDMA_WRITE, 0, 8192);
	qp_progress(&a->qp, now, 100);
	endpoint_frame(a);
	settle();
	expect(a, WC_SUCCESS);
	assert_int_equal(b->reasons[REASON_NAK_SENT], 1);
	assert_memory_equal(a->memory, b->memory, 8192);
}

TEST(a_fence_waits_for_reads)
{
	connect_pair(SERVICE_RC);
	endpoint_post(a, WR_RDMA_READ, 0, 8);
	endpoint_post(a, WR_RDMA_WRITE, 0, 8)->flags |= WQE_FENCE;
	carry(a, b);
	assert_int_equal(a->frames_sent, 1);
	settle();
	assert_int_equal(a->completed, 2);
	assert_untouched(b);
}

TEST(a_long_read_counts_as_one_at_the_peer)
{
	connect_pair(SERVICE_RC);
	a->qp.tuning.window = a->qp.requester.congestion.window = 256;
	b->qp.attributes.max_dest_rd_atomic = 1;
	endpoint_post(a, WR_RDMA_READ, 0, 500000);
	settle();
	expect(a, WC_SUCCESS);
	assert_true(a->qp.bytes_completed == 500000 && b->qp.bytes_completed == 500000);
}

TEST(the_parts_of_long_reads_overlap_no_more_than_the_reads_would)
{
	for (u32 reads = 1; reads <= 3; reads++) {
		connect_pair(SERVICE_RC);
		a->qp.tuning.window = a->qp.requester.congestion.window = 1024;
		a->qp.tuning.read_part = 65536;
		b->qp.attributes.max_dest_rd_atomic = reads;
		for (u32 i = 0; i < reads; i++)
			endpoint_post(a, WR_RDMA_READ, i * 300000, 300000);
		endpoint_post(a, WR_RDMA_READ, 0, 8)->flags |= WQE_FENCE;
		carry(a, b);
		assert_int_equal(a->frames_sent, reads);
		settle();
		for (u32 i = 0; i <= reads; i++)
			expect(a, WC_SUCCESS);
		assert_memory_equal(a->memory, b->memory, reads * 300000);
	}
}

TEST(a_read_response_to_a_write_is_a_bad_response)
{
	connect_pair(SERVICE_RC);
	endpoint_post(a, WR_RDMA_WRITE, 0, 3000);
	carry(a, NULL);
	inject(a, (struct packet){ .operation = PACKET_READ_RESPONSE,
				   .flags = PACKET_ONLY,
				   .psn = sent(a, 0).psn,
				   .payload_length = 8 });
	expect(a, WC_BAD_RESP_ERR);
}

TEST(more_reads_than_agreed_are_an_invalid_request)
{
	connect_pair(SERVICE_RC);
	b->qp.attributes.max_dest_rd_atomic = 1;
	endpoint_post(a, WR_RDMA_READ, 0, 8);
	endpoint_post(a, WR_RDMA_READ, 0, 8);
	settle();
	expect(a, WC_SUCCESS);
	expect(a, WC_REM_INV_REQ_ERR);
}

static void binding(struct endpoint *end, u8 opcode, u32 key)
{
	endpoint_post(end, opcode, 0, 0)->binding = (struct key_binding){
		ENDPOINT_BASE + (opcode == WR_BIND_MW ? 4096 : 0), 64,	  key, REGION_KEY,
		ACCESS_REMOTE_WRITE | ACCESS_ZERO_BASED,	   false,
	};
}

static void write_through(u32 key, enum wc_status status)
{
	struct send_wqe *wqe = endpoint_post(a, WR_RDMA_WRITE, 0, 64);

	wqe->remote.rkey = key;
	wqe->remote.address = 0;
	settle();
	expect(a, status);
}

TEST(a_granted_key_works_until_it_is_invalidated)
{
	for (u32 i = 0; i < 2; i++) {
		u32 key = (i ? WINDOW_2_KEY : FAST_KEY) + 7;

		connect_pair(SERVICE_RC);
		binding(b, i ? WR_BIND_MW : WR_REG_MR, key);
		settle();
		expect(b, WC_SUCCESS);
		write_through(key, WC_SUCCESS);
		assert_memory_equal(b->memory + (i ? 4096 : 0), a->memory, 64);

		endpoint_post_receive(b, 0, 8);
		endpoint_post(a, WR_SEND_WITH_INV, 0, 8)->immediate = key;
		settle();
		expect(a, WC_SUCCESS);
		assert_int_equal(expect(b, WC_SUCCESS)->flags, WC_WITH_INV);
		assert_int_equal(b->keys[KEY_INDEX(REGION_KEY)].bound_windows, 0);
		write_through(key, WC_REM_ACCESS_ERR);
	}
}

TEST(a_bound_window_cannot_be_bound_again)
{
	connect_pair(SERVICE_RC);
	binding(b, WR_BIND_MW, WINDOW_2_KEY + 1);
	endpoint_post(b, WR_LOCAL_INV, 0, 0)->immediate = WINDOW_2_KEY + 1;
	binding(b, WR_BIND_MW, WINDOW_2_KEY + 2);
	binding(b, WR_BIND_MW, WINDOW_2_KEY + 3);
	settle();
	for (u32 i = 0; i < 4; i++)
		expect(b, i < 3 ? WC_SUCCESS : WC_MW_BIND_ERR);
}

TEST(sqd_finishes_what_has_started_and_holds_the_rest)
{
	connect_pair(SERVICE_RC);
	endpoint_post(a, WR_RDMA_WRITE, 0, 100000);
	carry(a, b);
	assert_true(endpoint_move(a, QP_SQD));
	endpoint_post(a, WR_RDMA_WRITE, 0, 8);
	carry(a, b);
	assert_int_equal(a->events, 0);
	settle();
	assert_int_equal(a->events, 1 << QP_EVENT_SQ_DRAINED);
	assert_int_equal(a->completed, 1);
	assert_true(endpoint_move(a, QP_RTS));
	settle();
	assert_int_equal(a->completed, 2);
}

TEST(each_transition_takes_exactly_its_attributes)
{
	struct qp_attributes wanted = endpoint_defaults(1);
	struct qp_misuse misuse;

	connect_pair(SERVICE_RC);
	assert_false(endpoint_move(a, QP_RTR));
	assert_false(endpoint_move(a, QP_SQE));
	assert_true(endpoint_move(a, QP_ERROR));
	assert_false(endpoint_move(a, QP_RTS));
	assert_true(endpoint_move(a, QP_RESET));
	wanted.state = QP_INIT;
	wanted.retry_count = 8;
	assert_false(qp_check_modify(&a->qp, &wanted,
				     QP_ATTR_STATE | QP_ATTR_PORT | QP_ATTR_RETRY_CNT, &misuse));
	assert_int_equal(misuse.missing, QP_ATTR_PKEY_INDEX | QP_ATTR_ACCESS_FLAGS);
	assert_int_equal(misuse.forbidden, QP_ATTR_RETRY_CNT);
	assert_int_equal(misuse.out_of_range, QP_ATTR_RETRY_CNT);
}

TEST(uc_drops_a_message_with_a_hole_and_keeps_its_receive)
{
	connect_pair(SERVICE_UC);
	endpoint_post_receive(b, 0, 4096);
	endpoint_post(a, WR_SEND, 0, 3000);
	endpoint_post(a, WR_SEND, 5000, 2000);
	qp_progress(&a->qp, now, 100);
	a->frames[1].length = 0;
	settle();
	assert_int_equal(a->completed, 2);
	assert_int_equal(expect(b, WC_SUCCESS)->length, 2000);
	assert_memory_equal(b->memory, a->memory + 5000, 2000);
	assert_int_equal(b->frames_sent, 0);
}

static void post_datagram(u32 length, u32 qkey)
{
	endpoint_post(a, WR_SEND, 0, length)->datagram.qkey = qkey;
	settle();
}

TEST(ud_checks_the_qkey_and_recovers_from_a_send_error)
{
	connect_pair(SERVICE_UD);
	endpoint_post_receive(b, 0, 4096);
	post_datagram(8, 0x4321);
	expect(a, WC_SUCCESS);
	assert_int_equal(b->reasons[REASON_WRONG_QKEY], 1);
	post_datagram(1025, 0x1234);
	expect(a, WC_LOC_LEN_ERR);
	assert_int_equal(a->qp.attributes.state, QP_SQE);
	assert_true(endpoint_move(a, QP_RTS));
	/* The top bit asks for the QP's own Q_Key. */
	post_datagram(1024, 0x80000000);
	assert_int_equal(expect(b, WC_SUCCESS)->length, PACKET_GRH_SIZE + 1024);
	assert_memory_equal(b->memory + PACKET_GRH_SIZE, a->memory, 1024);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(packets_fill_the_mtu_and_one_ack_covers_them_all),
		cmocka_unit_test(a_bad_remote_access_touches_nothing_and_flushes_both_ends),
		cmocka_unit_test(the_qp_must_allow_the_access_too),
		cmocka_unit_test(a_local_error_waits_for_earlier_requests_and_sends_nothing),
		cmocka_unit_test(the_lkey_of_a_read_is_checked_when_its_response_arrives),
		cmocka_unit_test(nonsense_in_the_queue_is_refused),
		cmocka_unit_test(a_bad_receive_fails_both_ends),
		cmocka_unit_test(malformed_requests_are_naked),
		cmocka_unit_test(an_atomic_write_is_answered_as_a_read_and_is_not_done_twice),
		cmocka_unit_test(rnr_waits_as_told_and_gives_up_after_its_count),
		cmocka_unit_test(silence_uses_up_the_retries_at_the_chosen_timeout),
		cmocka_unit_test(
			a_stopped_peer_puts_off_the_last_timeout_and_a_resumed_one_renews_the_retries),
		cmocka_unit_test(probes_come_quickly_only_once_the_round_trip_is_known),
		cmocka_unit_test(
			a_qp_with_a_long_timeout_sends_a_silent_peer_about_one_probe_for_each_retry),
		cmocka_unit_test(a_gap_gets_one_nak_and_no_timer_is_needed),
		cmocka_unit_test(a_fence_waits_for_reads),
		cmocka_unit_test(a_long_read_counts_as_one_at_the_peer),
		cmocka_unit_test(the_parts_of_long_reads_overlap_no_more_than_the_reads_would),
		cmocka_unit_test(a_read_response_to_a_write_is_a_bad_response),
		cmocka_unit_test(more_reads_than_agreed_are_an_invalid_request),
		cmocka_unit_test(a_granted_key_works_until_it_is_invalidated),
		cmocka_unit_test(a_bound_window_cannot_be_bound_again),
		cmocka_unit_test(sqd_finishes_what_has_started_and_holds_the_rest),
		cmocka_unit_test(each_transition_takes_exactly_its_attributes),
		cmocka_unit_test(uc_drops_a_message_with_a_hole_and_keeps_its_receive),
		cmocka_unit_test(ud_checks_the_qkey_and_recovers_from_a_send_error),
	};

	return cmocka_run_group_tests(tests, NULL, tear_down);
}
