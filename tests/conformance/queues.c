// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Queues, their states and their events; and the services other than RC. */
#include "tests/conformance/fixture.h"

#include <fcntl.h>
#include <time.h>

static void send_one(unsigned int flags)
{
	struct request send = request(IBV_WR_SEND, 0, 8);

	send.wr.send_flags |= flags;
	OK(post(a.qp, send));
	expect(a.cq, IBV_WC_SUCCESS);
}

TEST(an_armed_cq_gives_one_event_and_a_solicited_one_waits_for_the_flag)
{
	struct ibv_cq *cq;
	void *context;

	connect_both(IBV_QPT_RC);
	for (int i = 0; i < 3; i++)
		OK(post_receive(&b, 0, 8));
	OK(fcntl(b.channel->fd, F_SETFL, O_NONBLOCK));
	OK(ibv_req_notify_cq(b.cq, 1));
	send_one(0);
	assert_false(is_readable(b.channel->fd, 20));
	send_one(IBV_SEND_SOLICITED);
	send_one(IBV_SEND_SOLICITED);
	OK(ibv_get_cq_event(b.channel, &cq, &context));
	assert_true(cq == b.cq && context == &b);
	ibv_ack_cq_events(cq, 1);
	assert_int_equal(ibv_get_cq_event(b.channel, &cq, &context), -1);
	assert_int_equal(errno, EAGAIN);
}

TEST(unsignalled_sends_hold_the_queue_until_a_completion_is_polled)
{
	struct request write;

	connect_both(IBV_QPT_RC);
	write = request(IBV_WR_RDMA_WRITE, 0, 8);
	for (int i = 1; i <= QUEUE_DEPTH; i++) {
		write.wr.send_flags = i == QUEUE_DEPTH ? IBV_SEND_SIGNALED : 0;
		OK(post(a.qp, write));
	}
	assert_int_equal(post(a.qp, write), ENOMEM);
	expect(a.cq, IBV_WC_SUCCESS);
	expect_nothing(a.cq);
	OK(post(a.qp, write));
}

TEST(a_cq_keeps_its_entries_when_resized_and_reports_an_overrun)
{
	connect_both(IBV_QPT_RC);
	for (int i = 0; i < 8; i++)
		OK(post_receive(&b, i, 8));
	for (int i = 0; i < 3; i++)
		send_one(0);
	assert_int_equal(ibv_resize_cq(b.cq, 2), EINVAL);
	OK(ibv_resize_cq(b.cq, 3));
	assert_int_equal(b.cq->cqe, 3);
	send_one(0);
	expect_async(b.context, IBV_EVENT_CQ_ERR, b.cq);
	expect_async(b.context, IBV_EVENT_QP_FATAL, b.qp);
	for (int i = 0; i < 3; i++)
		assert_int_equal(expect(b.cq, IBV_WC_SUCCESS).wr_id, i);
	assert_true(ibv_poll_cq(b.cq, 1, &(struct ibv_wc){ 0 }) < 0);
}

static uint64_t device_clock(void)
{
	struct ibv_values_ex values = { .comp_mask = IBV_VALUES_MASK_RAW_CLOCK };

	OK(ibv_query_rt_values_ex(b.context, &values));
	return values.raw_clock.tv_sec * 1000000000ull + values.raw_clock.tv_nsec;
}

TEST(an_extended_cq_stamps_each_completion)
{
	struct ibv_cq_init_attr_ex attr = {
		.cqe = 4,
		.wc_flags = IBV_WC_EX_WITH_BYTE_LEN | IBV_WC_EX_WITH_COMPLETION_TIMESTAMP |
			    IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK,
	};
	struct ibv_poll_cq_attr none = { 0 };
	struct ibv_qp_init_attr init;
	struct ibv_cq_ex *cq;
	uint64_t before, after;

	open_both();
	cq = REQUIRE(ibv_create_cq_ex(b.context, &attr));
	init = qp_defaults(&b, IBV_QPT_RC);
	init.recv_cq = ibv_cq_ex_to_cq(cq);
	b.qp = REQUIRE(ibv_create_qp(b.pd, &init));
	connect_both(IBV_QPT_RC);
	OK(post_receive(&b, 5, 100));
	before = device_clock();
	send_one(0);
	after = device_clock();
	OK(ibv_start_poll(cq, &none));
	assert_true(cq->wr_id == 5 && !cq->status && ibv_wc_read_byte_len(cq) == 8);
	assert_in_range(ibv_wc_read_completion_ts(cq), before, after);
	assert_in_range(ibv_wc_read_completion_wallclock_ns(cq) / 1000000000, time(NULL) - 30,
			time(NULL) + 1);
	assert_int_equal(ibv_next_poll(cq), ENOENT);
	ibv_end_poll(cq);
	OK(ibv_destroy_qp(b.qp));
	b.qp = NULL;
	OK(ibv_destroy_cq(init.recv_cq));
}

TEST(an_srq_warns_at_its_limit_grows_and_is_not_flushed)
{
	struct ibv_srq_init_attr made = { .attr = { 2, 1, 0 } };
	struct ibv_srq_attr change = { .max_wr = 3, .srq_limit = 2 };
	struct ibv_qp_init_attr init;

	open_both();
	init = qp_defaults(&b, IBV_QPT_RC);
	init.srq = REQUIRE(ibv_create_srq(b.pd, &made));
	b.qp = REQUIRE(ibv_create_qp(b.pd, &init));
	connect_both(IBV_QPT_RC);
	for (int i = 0; i < 3; i++)
		assert_int_equal(post_receive(&b, i, 8), i < 2 ? 0 : ENOMEM);
	OK(ibv_modify_srq(init.srq, &change, IBV_SRQ_MAX_WR | IBV_SRQ_LIMIT));
	OK(post_receive(&b, 2, 8));
	for (int i = 0; i < 2; i++) {
		assert_false(is_readable(b.context->async_fd, 0));
		send_one(0);
		assert_int_equal(expect(b.cq, IBV_WC_SUCCESS).wr_id, i);
	}
	expect_async(b.context, IBV_EVENT_SRQ_LIMIT_REACHED, init.srq);
	qp_move(b.qp, IBV_QPS_ERR);
	expect_async(b.context, IBV_EVENT_QP_LAST_WQE_REACHED, b.qp);
	expect_nothing(b.cq);
	assert_int_equal(ibv_destroy_srq(init.srq), EBUSY);
	OK(ibv_destroy_qp(b.qp));
	b.qp = NULL;
	OK(ibv_destroy_srq(init.srq));
}

TEST(sqd_drains_and_holds_later_sends)
{
	connect_both(IBV_QPT_RC);
	OK(post(a.qp, request(IBV_WR_SEND, 0, 8)));
	qp_move(a.qp, IBV_QPS_SQD);
	OK(post(a.qp, request(IBV_WR_RDMA_WRITE, 64, 8)));
	assert_false(is_readable(a.context->async_fd, 10));
	OK(post_receive(&b, 0, 8));
	expect_async(a.context, IBV_EVENT_SQ_DRAINED, a.qp);
	expect(a.cq, IBV_WC_SUCCESS);
	expect_nothing(a.cq);
	qp_move(a.qp, IBV_QPS_RTS);
	assert_int_equal(expect(a.cq, IBV_WC_SUCCESS).wr_id, 64);
}

TEST(without_a_receive_the_rnr_retries_run_out_and_the_rest_is_flushed)
{
	rnr_retry = 1;
	connect_both(IBV_QPT_RC);
	OK(post_receive(&a, 9, 8));
	OK(post(a.qp, request(IBV_WR_SEND, 0, 8)));
	expect(a.cq, IBV_WC_RNR_RETRY_EXC_ERR);
	assert_int_equal(expect(a.cq, IBV_WC_WR_FLUSH_ERR).wr_id, 9);
	assert_int_equal(qp_state(a.qp), IBV_QPS_ERR);
	OK(post(a.qp, request(IBV_WR_SEND, 0, 8)));
	expect(a.cq, IBV_WC_WR_FLUSH_ERR);
	OK(post_receive(&a, 9, 8));
	expect(a.cq, IBV_WC_WR_FLUSH_ERR);
}

TEST(the_first_packet_in_rtr_raises_comm_est)
{
	connect_both(IBV_QPT_RC);
	qp_move(b.qp, IBV_QPS_RESET);
	qp_receive_from(b.qp, card_of(&a, a.qp));
	OK(post_receive(&b, 0, 8));
	send_one(0);
	expect_async(b.context, IBV_EVENT_COMM_EST, b.qp);
}

static int allocations;

static void *allocate(struct ibv_pd *pd, void *context, size_t size, size_t alignment,
		      uint64_t type)
{
	void *memory;

	(void)pd, (void)type;
	++*(int *)context;
	return posix_memalign(&memory, alignment, size) ? NULL : memory;
}

static void release(struct ibv_pd *pd, void *context, void *memory, uint64_t type)
{
	(void)pd, (void)type;
	--*(int *)context;
	free(memory);
}

TEST(a_parent_domain_shares_its_keys_and_supplies_memory)
{
	struct ibv_parent_domain_init_attr attr = {
		.comp_mask = IBV_PARENT_DOMAIN_INIT_ATTR_ALLOCATORS |
			     IBV_PARENT_DOMAIN_INIT_ATTR_PD_CONTEXT,
		.alloc = allocate,
		.free = release,
		.pd_context = &allocations,
	};
	struct ibv_qp_init_attr init;
	struct ibv_pd *parent;

	open_both();
	attr.pd = a.pd;
	parent = REQUIRE(ibv_alloc_parent_domain(a.context, &attr));
	init = qp_defaults(&a, IBV_QPT_RC);
	a.qp = REQUIRE(ibv_create_qp(parent, &init));
	assert_true(allocations > 0);
	connect_both(IBV_QPT_RC);
	OK(post_receive(&b, 0, 8));
	send_one(0);
	OK(ibv_destroy_qp(a.qp));
	a.qp = NULL;
	assert_int_equal(allocations, 0);
	OK(ibv_dealloc_pd(parent));
}

TEST(uc_sends_and_writes)
{
	connect_both(IBV_QPT_UC);
	OK(post_receive(&b, 5000, 5000));
	OK(post(a.qp, request(IBV_WR_RDMA_WRITE, 0, 5000)));
	OK(post(a.qp, request(IBV_WR_SEND, 5000, 5000)));
	expect(b.cq, IBV_WC_SUCCESS);
	assert_memory_equal(b.bytes, a.bytes, 10000);
}

static void send_datagram(struct end *from, struct ibv_ah *ah, uint32_t qpn, uint32_t qkey)
{
	struct request send = request_for(from, card_of(from, from->qp), IBV_WR_SEND, 4096, 100);

	send.wr.wr.ud.ah = ah;
	send.wr.wr.ud.remote_qpn = qpn;
	send.wr.wr.ud.remote_qkey = qkey;
	OK(post(from->qp, send));
	expect(from->cq, IBV_WC_SUCCESS);
}

TEST(a_datagram_needs_the_qkey_and_can_be_answered_from_its_grh)
{
	for (int index = 0; index < 2; index++) {
		struct ibv_ah_attr address;
		struct ibv_ah *there, *back;
		struct ibv_wc wc;

		gid_index = index;
		connect_both(IBV_QPT_UD);
		address = address_of(card_of(&b, b.qp).gid);
		there = REQUIRE(ibv_create_ah(a.pd, &address));
		OK(post_receive(&b, 0, GRH_SIZE + 100));
		send_datagram(&a, there, b.qp->qp_num, QKEY + 1);
		expect_nothing(b.cq);
		send_datagram(&a, there, b.qp->qp_num, QKEY);
		wc = expect(b.cq, IBV_WC_SUCCESS);
		assert_true(wc.wc_flags & IBV_WC_GRH && wc.src_qp == a.qp->qp_num);
		assert_memory_equal(b.bytes + GRH_SIZE, a.bytes + 4096, 100);
		back = REQUIRE(ibv_create_ah_from_wc(b.pd, &wc, (struct ibv_grh *)b.bytes, 1));
		OK(post_receive(&a, 0, GRH_SIZE + 100));
		send_datagram(&b, back, wc.src_qp, QKEY);
		expect(a.cq, IBV_WC_SUCCESS);
		OK(ibv_destroy_ah(there));
		OK(ibv_destroy_ah(back));
		close_both(NULL);
	}
}

TEST(multicast_reaches_those_attached)
{
	union ibv_gid group = { .raw = { [10] = 0xff, 0xff, 239, 1, 2, 3 } };
	struct ibv_ah_attr address = address_of(group);
	struct ibv_ah *ah;

	connect_both(IBV_QPT_UD);
	ah = REQUIRE(ibv_create_ah(a.pd, &address));
	OK(post_receive(&a, 0, 200));
	OK(post_receive(&b, 0, 200));
	OK(post_receive(&b, 0, 200));
	OK(ibv_attach_mcast(b.qp, &group, 0));
	OK(ibv_attach_mcast(b.qp, &group, 0));
	assert_int_equal(ibv_destroy_qp(b.qp), EBUSY);
	send_datagram(&a, ah, 0xffffff, QKEY);
	expect(b.cq, IBV_WC_SUCCESS);
	OK(ibv_detach_mcast(b.qp, &group, 0));
	send_datagram(&a, ah, 0xffffff, QKEY);
	expect_nothing(b.cq);
	expect_nothing(a.cq);
	OK(ibv_destroy_ah(ah));
}

TEST(closing_the_device_releases_what_is_left)
{
	struct request write;
	struct end left;

	connect_both(IBV_QPT_RC);
	write = request(IBV_WR_RDMA_WRITE, 0, 8);
	left = b;
	b.context = NULL;
	OK(ibv_close_device(left.context));
	OK(post(a.qp, write));
	expect(a.cq, IBV_WC_RETRY_EXC_ERR);
	assert_zeros(left.bytes, 8);
	free(left.bytes);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(
			an_armed_cq_gives_one_event_and_a_solicited_one_waits_for_the_flag,
			close_both),
		cmocka_unit_test_teardown(
			unsignalled_sends_hold_the_queue_until_a_completion_is_polled, close_both),
		cmocka_unit_test_teardown(
			a_cq_keeps_its_entries_when_resized_and_reports_an_overrun, close_both),
		cmocka_unit_test_teardown(an_extended_cq_stamps_each_completion, close_both),
		cmocka_unit_test_teardown(an_srq_warns_at_its_limit_grows_and_is_not_flushed,
					  close_both),
		cmocka_unit_test_teardown(sqd_drains_and_holds_later_sends, close_both),
		cmocka_unit_test_teardown(
			without_a_receive_the_rnr_retries_run_out_and_the_rest_is_flushed,
			close_both),
		cmocka_unit_test_teardown(the_first_packet_in_rtr_raises_comm_est, close_both),
		cmocka_unit_test_teardown(a_parent_domain_shares_its_keys_and_supplies_memory,
					  close_both),
		cmocka_unit_test_teardown(uc_sends_and_writes, close_both),
		cmocka_unit_test_teardown(
			a_datagram_needs_the_qkey_and_can_be_answered_from_its_grh, close_both),
		cmocka_unit_test_teardown(multicast_reaches_those_attached, close_both),
		cmocka_unit_test_teardown(closing_the_device_releases_what_is_left, close_both),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
