// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Which mistakes an adapter reports in a completion, which it ignores, and in what order. */
#include "tests/conformance/fixture.h"

#include <sched.h>
#include <sys/syscall.h>

static const enum ibv_wr_opcode responded[] = { IBV_WR_RDMA_READ, IBV_WR_ATOMIC_FETCH_AND_ADD,
						IBV_WR_ATOMIC_CMP_AND_SWP };

static void completes(struct ibv_qp *qp, struct request made, enum ibv_wc_status status)
{
	OK(post(qp, made));
	assert_int_equal(expect(qp->send_cq, status).wr_id, made.wr.wr_id);
}

static void reconnect(enum ibv_qp_type type)
{
	close_both(NULL);
	connect_both(type);
}

static struct request with_rkey(struct request made, uint32_t rkey)
{
	if (made.wr.opcode == IBV_WR_RDMA_READ || made.wr.opcode == IBV_WR_RDMA_WRITE)
		made.wr.wr.rdma.rkey = rkey;
	else
		made.wr.wr.atomic.rkey = rkey;
	return made;
}

static struct request with_bad_lkey(enum ibv_wr_opcode opcode, uint32_t offset)
{
	struct request made = request(opcode, offset, 8);

	made.sge.lkey ^= 1;
	return made;
}

TEST(the_responders_error_comes_before_a_bad_lkey_of_a_read_or_atomic)
{
	for (size_t i = 0; i < sizeof(responded) / sizeof(*responded); i++) {
		reconnect(IBV_QPT_RC);
		completes(a.qp, with_rkey(with_bad_lkey(responded[i], 0), b.mr->rkey ^ 1),
			  IBV_WC_REM_ACCESS_ERR);
		if (responded[i] == IBV_WR_RDMA_READ)
			continue;
		reconnect(IBV_QPT_RC);
		completes(a.qp, with_bad_lkey(responded[i], 1), IBV_WC_REM_INV_REQ_ERR);
	}
	reconnect(IBV_QPT_RC);
	completes(a.qp, with_rkey(with_bad_lkey(IBV_WR_RDMA_WRITE, 0), b.mr->rkey ^ 1),
		  IBV_WC_LOC_PROT_ERR);
	assert_int_equal(qp_state(b.qp), IBV_QPS_RTS);
}

TEST(an_atomic_with_a_bad_lkey_is_executed_and_stores_no_result)
{
	struct request swap;
	uint64_t before;

	connect_both(IBV_QPT_RC);
	before = *(uint64_t *)a.bytes;
	swap = with_bad_lkey(IBV_WR_ATOMIC_CMP_AND_SWP, 0);
	swap.wr.wr.atomic.compare_add = 0;
	swap.wr.wr.atomic.swap = 77;
	completes(a.qp, swap, IBV_WC_LOC_PROT_ERR);
	assert_int_equal(qp_state(a.qp), IBV_QPS_ERR);
	assert_int_equal(*(uint64_t *)b.bytes, 77);
	assert_int_equal(*(uint64_t *)a.bytes, before);
}

/* UCX's strong fence sends this read. */
TEST(a_placeholder_rkey_is_refused)
{
	struct request read;

	connect_both(IBV_QPT_RC);
	read = with_rkey(request(IBV_WR_RDMA_READ, 0, 8), 0xff);
	read.wr.wr.rdma.remote_addr = 0;
	completes(a.qp, read, IBV_WC_REM_ACCESS_ERR);
}

static void fails_at_both_ends(struct request made, enum ibv_wc_status at_receiver)
{
	OK(post_receive(&b, 100, 8));
	OK(post_receive(&b, 200, 8));
	completes(a.qp, made, IBV_WC_REM_ACCESS_ERR);
	assert_int_equal(expect(b.cq, at_receiver).wr_id, 100);
	assert_int_equal(expect(b.cq, IBV_WC_WR_FLUSH_ERR).wr_id, 200);
	assert_zeros(b.bytes, 8);
}

TEST(a_refused_rkey_fails_the_receive_that_its_message_took)
{
	struct request made;

	connect_both(IBV_QPT_RC);
	made = request(IBV_WR_RDMA_WRITE_WITH_IMM, 0, 8);
	made.wr.wr.rdma.rkey ^= 1;
	fails_at_both_ends(made, IBV_WC_LOC_ACCESS_ERR);
	reconnect(IBV_QPT_RC);
	made = request(IBV_WR_SEND_WITH_INV, 0, 8);
	made.wr.invalidate_rkey = b.mr->rkey;
	fails_at_both_ends(made, IBV_WC_MW_BIND_ERR);
}

TEST(an_empty_region_allows_only_empty_requests)
{
	struct ibv_mr *empty;

	connect_both(IBV_QPT_RC);
	empty = REQUIRE(ibv_reg_mr(b.pd, b.bytes + 8, 0, FULL_ACCESS));
	completes(a.qp, with_rkey(request(IBV_WR_RDMA_WRITE, 8, 0), empty->rkey), IBV_WC_SUCCESS);
	completes(a.qp, with_rkey(request(IBV_WR_RDMA_READ, 8, 0), empty->rkey), IBV_WC_SUCCESS);
	completes(a.qp, with_rkey(request(IBV_WR_RDMA_WRITE, 8, 1), empty->rkey),
		  IBV_WC_REM_ACCESS_ERR);
	assert_zeros(b.bytes, 16);
	OK(ibv_rereg_mr(empty, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, b.bytes, 16, 0));
	OK(ibv_dereg_mr(empty));
}

TEST(an_opcode_that_the_service_lacks_is_posted_and_fails)
{
	for (size_t i = 0; i < sizeof(responded) / sizeof(*responded); i++) {
		reconnect(IBV_QPT_UC);
		completes(a.qp, request(responded[i], 8, 8), IBV_WC_LOC_QP_OP_ERR);
		reconnect(IBV_QPT_UD);
		completes(a.qp, request(responded[i], 8, 8), IBV_WC_LOC_QP_OP_ERR);
	}
	reconnect(IBV_QPT_UD);
	completes(a.qp, request(IBV_WR_RDMA_WRITE, 8, 8), IBV_WC_LOC_QP_OP_ERR);
	assert_int_equal(qp_state(a.qp), IBV_QPS_SQE);
	assert_zeros(b.bytes, 16);
	assert_int_equal(post(a.qp, request((enum ibv_wr_opcode)200, 0, 8)), EINVAL);
}

/* Sends from `a` to the port of `b`, with an address handle of `pd`. */
static void send_datagram(struct ibv_pd *pd, uint32_t qpn, uint32_t length,
			  enum ibv_wc_status status)
{
	struct card to = card_of(&b, b.qp);
	struct ibv_ah_attr address = address_of(to.gid);
	struct request send = request(IBV_WR_SEND, 0, length);

	address.dlid = to.lid;
	address.is_global = !to.lid;
	send.wr.wr.ud.ah = REQUIRE(ibv_create_ah(pd, &address));
	send.wr.wr.ud.remote_qpn = qpn;
	send.wr.wr.ud.remote_qkey = QKEY;
	completes(a.qp, send, status);
	OK(ibv_destroy_ah(send.wr.wr.ud.ah));
}

TEST(an_address_handle_of_another_pd_is_posted_and_fails)
{
	connect_both(IBV_QPT_UD);
	OK(post_receive(&b, 0, 100));
	send_datagram(b.pd, b.qp->qp_num, 8, IBV_WC_LOC_QP_OP_ERR);
	expect_nothing(b.cq);
}

TEST(only_24_bits_of_a_remote_qpn_count)
{
	connect_both(IBV_QPT_UD);
	OK(post_receive(&b, 0, 100));
	send_datagram(a.pd, 0x55000000 | b.qp->qp_num, 8, IBV_WC_SUCCESS);
	assert_int_equal(expect(b.cq, IBV_WC_SUCCESS).byte_len, GRH_SIZE + 8);
}

TEST(a_datagram_that_is_too_long_leaves_the_receive_for_the_next)
{
	connect_both(IBV_QPT_UD);
	OK(post_receive(&b, 0, GRH_SIZE + 8));
	send_datagram(a.pd, b.qp->qp_num, 9, IBV_WC_SUCCESS);
	expect_nothing(b.cq);
	assert_zeros(b.bytes, GRH_SIZE + 9);
	send_datagram(a.pd, b.qp->qp_num, 8, IBV_WC_SUCCESS);
	assert_int_equal(expect(b.cq, IBV_WC_SUCCESS).byte_len, GRH_SIZE + 8);
	assert_memory_equal(b.bytes + GRH_SIZE, a.bytes, 8);
}

/* Binds a new type 2 window through the QP of `b`, and returns the request that did so. */
static struct ibv_send_wr bind_window(void)
{
	struct request bind = { .wr = { .opcode = IBV_WR_BIND_MW,
					.send_flags = IBV_SEND_SIGNALED } };

	bind.wr.bind_mw.mw = REQUIRE(ibv_alloc_mw(b.pd, IBV_MW_TYPE_2));
	bind.wr.bind_mw.rkey = ibv_inc_rkey(bind.wr.bind_mw.mw->rkey);
	bind.wr.bind_mw.bind_info =
		(struct ibv_mw_bind_info){ b.mr, (uintptr_t)b.bytes, 64, IBV_ACCESS_REMOTE_WRITE };
	completes(b.qp, bind, IBV_WC_SUCCESS);
	return bind.wr;
}

TEST(a_type_2_window_shows_the_rkey_that_it_was_bound_with)
{
	struct ibv_send_wr bind;

	connect_both(IBV_QPT_RC);
	bind = bind_window();
	assert_int_equal(bind.bind_mw.mw->rkey, bind.bind_mw.rkey);
	OK(ibv_dealloc_mw(bind.bind_mw.mw));
}

TEST(only_the_qp_that_bound_a_type_2_window_can_invalidate_it)
{
	struct request invalidate = { .wr = { .opcode = IBV_WR_LOCAL_INV,
					      .send_flags = IBV_SEND_SIGNALED } };
	struct ibv_qp_init_attr init;
	struct ibv_send_wr bind;
	struct ibv_qp *other;
	uint32_t key;

	connect_both(IBV_QPT_RC);
	bind = bind_window();
	key = bind.bind_mw.rkey;
	init = qp_defaults(&b, IBV_QPT_RC);
	other = REQUIRE(ibv_create_qp(b.pd, &init));
	qp_connect(other, card_of(&b, other));
	invalidate.wr.invalidate_rkey = key;
	completes(other, invalidate, IBV_WC_MW_BIND_ERR);
	completes(a.qp, with_rkey(request(IBV_WR_RDMA_WRITE, 0, 64), key), IBV_WC_SUCCESS);
	completes(b.qp, invalidate, IBV_WC_SUCCESS);
	completes(a.qp, with_rkey(request(IBV_WR_RDMA_WRITE, 0, 64), key), IBV_WC_REM_ACCESS_ERR);
	OK(ibv_destroy_qp(other));
	OK(ibv_dealloc_mw(bind.bind_mw.mw));
}

static _Thread_local void (*at_next_yield)(void);

/* The device calls this in place of the C library's function. */
__attribute__((visibility("default"))) int sched_yield(void)
{
	void (*action)(void) = at_next_yield;

	at_next_yield = NULL;
	if (action)
		action();
	return (int)syscall(SYS_sched_yield);
}

static void deliver_a_message(void)
{
	completes(a.qp, request(IBV_WR_SEND, 0, 8), IBV_WC_SUCCESS);
}

TEST(a_poll_returns_what_arrived_while_it_had_yielded_the_cpu)
{
	uint64_t deadline = now_ms() + TIMEOUT_MS;
	struct ibv_wc wc;
	int found = 0;

	connect_both(IBV_QPT_RC);
	OK(post_receive(&b, 0, 8));
	at_next_yield = deliver_a_message;
	while (at_next_yield && now_ms() < deadline)
		found = ibv_poll_cq(b.cq, 1, &wc);
	assert_int_equal(found, 1);
}

#define CASE(name) cmocka_unit_test_teardown(name, close_both)

/* An argument selects the tests whose names match that pattern. */
int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		CASE(the_responders_error_comes_before_a_bad_lkey_of_a_read_or_atomic),
		CASE(an_atomic_with_a_bad_lkey_is_executed_and_stores_no_result),
		CASE(a_placeholder_rkey_is_refused),
		CASE(a_refused_rkey_fails_the_receive_that_its_message_took),
		CASE(an_empty_region_allows_only_empty_requests),
		CASE(an_opcode_that_the_service_lacks_is_posted_and_fails),
		CASE(an_address_handle_of_another_pd_is_posted_and_fails),
		CASE(only_24_bits_of_a_remote_qpn_count),
		CASE(a_datagram_that_is_too_long_leaves_the_receive_for_the_next),
		CASE(a_type_2_window_shows_the_rkey_that_it_was_bound_with),
		CASE(only_the_qp_that_bound_a_type_2_window_can_invalidate_it),
		CASE(a_poll_returns_what_arrived_while_it_had_yielded_the_cpu),
	};

	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
