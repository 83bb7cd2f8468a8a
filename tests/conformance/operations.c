// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Each operation of a reliable connection, and the memory that it may and may not reach. */
#include "tests/conformance/fixture.h"

#include <arpa/inet.h>
#include <sys/mman.h>

static void succeed(struct request made)
{
	OK(post(a.qp, made));
	expect(a.cq, IBV_WC_SUCCESS);
}

TEST(send_write_and_read_carry_every_length)
{
	static const uint32_t lengths[] = { 0, 1, 1023, 1024, 1025, 65537, BUFFER_SIZE - 1 };

	connect_both(IBV_QPT_RC);
	for (size_t i = 0; i < sizeof(lengths) / sizeof(*lengths); i++) {
		uint32_t length = lengths[i];

		for (int way = 0; way < 3; way++) {
			static const int opcodes[] = { IBV_WR_SEND, IBV_WR_RDMA_WRITE,
						       IBV_WR_RDMA_READ };
			uint8_t *from = way == 2 ? b.bytes : a.bytes,
				*to = way == 2 ? a.bytes : b.bytes;

			random_fill(3 * i + way, from, length + 1);
			memset(to, 0, length + 1);
			if (!way)
				OK(post_receive(&b, 0, BUFFER_SIZE));
			succeed(request(opcodes[way], 0, length));
			if (!way)
				assert_int_equal(expect(b.cq, IBV_WC_SUCCESS).byte_len, length);
			assert_true(!memcmp(from, to, length) && !to[length]);
		}
	}
}

TEST(scatter_lists_need_not_line_up)
{
	struct ibv_sge from[3], to[2];
	struct ibv_recv_wr receive = { 0, NULL, to, 2 }, *bad;
	struct request send;

	connect_both(IBV_QPT_RC);
	from[0] = (struct ibv_sge){ (uintptr_t)a.bytes + 500000, 150001, a.mr->lkey };
	from[1] = (struct ibv_sge){ 0, 0, 0 };
	from[2] = (struct ibv_sge){ (uintptr_t)a.bytes + 7, 99999, a.mr->lkey };
	to[0] = (struct ibv_sge){ (uintptr_t)b.bytes + 900000, 1, b.mr->lkey };
	to[1] = (struct ibv_sge){ (uintptr_t)b.bytes, 249999, b.mr->lkey };
	OK(ibv_post_recv(b.qp, &receive, &bad));
	send = request(IBV_WR_SEND, 0, 0);
	send.wr.sg_list = from;
	send.wr.num_sge = 3;
	succeed(send);
	expect(b.cq, IBV_WC_SUCCESS);
	assert_int_equal(b.bytes[900000], a.bytes[500000]);
	assert_memory_equal(b.bytes, a.bytes + 500001, 150000);
	assert_memory_equal(b.bytes + 150000, a.bytes + 7, 99999);
}

TEST(immediate_and_inline_data_arrive)
{
	struct request made;
	char text[] = "not registered";
	struct ibv_wc wc;

	connect_both(IBV_QPT_RC);
	made = request(IBV_WR_RDMA_WRITE_WITH_IMM, 0, 0);
	made.sge = (struct ibv_sge){ (uintptr_t)text, sizeof(text), 0 };
	made.wr.send_flags |= IBV_SEND_INLINE;
	made.wr.imm_data = htonl(0x01020304);
	OK(post(a.qp, made));
	/* The data was taken at the call, although the receive comes only now. */
	text[0] = 'X';
	OK(post_receive(&b, 100, 0));
	wc = expect(b.cq, IBV_WC_SUCCESS);
	assert_int_equal(wc.opcode, IBV_WC_RECV_RDMA_WITH_IMM);
	assert_int_equal(wc.wc_flags, IBV_WC_WITH_IMM);
	assert_int_equal(ntohl(wc.imm_data), 0x01020304);
	assert_string_equal((char *)b.bytes, "not registered");
}

static uint64_t atomic(enum ibv_wr_opcode opcode, uint64_t compare_add, uint64_t swap)
{
	struct request made = request(opcode, 8, 8);

	made.wr.wr.atomic.compare_add = compare_add;
	made.wr.wr.atomic.swap = swap;
	succeed(made);
	return ((uint64_t *)a.bytes)[1];
}

TEST(atomics_return_the_old_value)
{
	connect_both(IBV_QPT_RC);
	assert_int_equal(atomic(IBV_WR_ATOMIC_FETCH_AND_ADD, 0x100000005, 0), 0);
	assert_int_equal(atomic(IBV_WR_ATOMIC_CMP_AND_SWP, 5, 1), 0x100000005);
	assert_int_equal(atomic(IBV_WR_ATOMIC_CMP_AND_SWP, 0x100000005, 9), 0x100000005);
	assert_int_equal(((uint64_t *)b.bytes)[1], 9);
}

TEST(a_fenced_write_carries_what_the_read_before_it_fetched)
{
	struct request write;

	connect_both(IBV_QPT_RC);
	random_fill(5, b.bytes, 300000);
	write = request(IBV_WR_RDMA_WRITE, 0, 300000);
	write.wr.wr.rdma.remote_addr += 300000;
	write.wr.send_flags |= IBV_SEND_FENCE;
	OK(post(a.qp, request(IBV_WR_RDMA_READ, 0, 300000)));
	succeed(write);
	expect(a.cq, IBV_WC_SUCCESS);
	assert_memory_equal(b.bytes + 300000, b.bytes, 300000);
}

/* Through a fresh connection, since a failure ends one. */
static void write_to(uint32_t rkey, uint64_t address, uint32_t length, enum ibv_wc_status status)
{
	struct request write = request(IBV_WR_RDMA_WRITE, 0, length);

	write.wr.wr.rdma.rkey = rkey;
	write.wr.wr.rdma.remote_addr = address;
	OK(post(a.qp, write));
	expect(a.cq, status);
	if (status == IBV_WC_SUCCESS)
		return;
	expect_async(b.context, IBV_EVENT_QP_ACCESS_ERR, b.qp);
	qp_move(a.qp, IBV_QPS_RESET);
	qp_move(b.qp, IBV_QPS_RESET);
	connect_both(IBV_QPT_RC);
}

TEST(a_wrong_key_or_address_touches_nothing)
{
	uint64_t base;
	struct ibv_mr *gone;
	uint32_t stale;

	connect_both(IBV_QPT_RC);
	base = (uintptr_t)b.bytes;
	gone = REQUIRE(ibv_reg_mr(b.pd, b.bytes, 4096, FULL_ACCESS));
	stale = gone->rkey;
	OK(ibv_dereg_mr(gone));
	write_to(stale, base, 8, IBV_WC_REM_ACCESS_ERR);
	write_to(b.mr->rkey ^ 1, base, 8, IBV_WC_REM_ACCESS_ERR);
	write_to(a.mr->rkey, (uintptr_t)a.bytes + 8, 8, IBV_WC_REM_ACCESS_ERR);
	write_to(b.mr->rkey, base - 1, 8, IBV_WC_REM_ACCESS_ERR);
	write_to(b.mr->rkey, base + 1, BUFFER_SIZE, IBV_WC_REM_ACCESS_ERR);
	assert_zeros(b.bytes, BUFFER_SIZE);
}

TEST(a_region_answers_to_its_iova_and_can_be_registered_again)
{
	struct ibv_mr *mr;

	connect_both(IBV_QPT_RC);
	mr = REQUIRE(ibv_reg_mr_iova2(b.pd, b.bytes + 4096, 64, 0x5000,
				      FULL_ACCESS | IBV_ACCESS_RELAXED_ORDERING));
	write_to(mr->rkey, 0x5000, 64, IBV_WC_SUCCESS);
	assert_memory_equal(b.bytes + 4096, a.bytes, 64);
	OK(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, b.bytes, 128, 0));
	write_to(mr->rkey, (uintptr_t)b.bytes, 128, IBV_WC_SUCCESS);
	OK(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, IBV_ACCESS_REMOTE_READ));
	write_to(mr->rkey, (uintptr_t)b.bytes, 128, IBV_WC_REM_ACCESS_ERR);
	OK(ibv_dereg_mr(mr));
}

TEST(a_type_1_window_opens_part_of_a_region)
{
	struct ibv_mw_bind bind = { .send_flags = IBV_SEND_SIGNALED };
	struct ibv_mw *window;
	uint32_t first_key;

	connect_both(IBV_QPT_RC);
	window = REQUIRE(ibv_alloc_mw(b.pd, IBV_MW_TYPE_1));
	bind.bind_info = (struct ibv_mw_bind_info){ b.mr, (uintptr_t)b.bytes + 64, 64,
						    IBV_ACCESS_REMOTE_WRITE };
	OK(ibv_bind_mw(b.qp, window, &bind));
	assert_int_equal(expect(b.cq, IBV_WC_SUCCESS).opcode, IBV_WC_BIND_MW);
	first_key = window->rkey;
	write_to(first_key, bind.bind_info.addr, 65, IBV_WC_REM_ACCESS_ERR);
	write_to(first_key, bind.bind_info.addr, 64, IBV_WC_SUCCESS);
	assert_memory_equal(b.bytes + 64, a.bytes, 64);
	assert_int_equal(ibv_dereg_mr(b.mr), EBUSY);
	OK(ibv_bind_mw(b.qp, window, &bind));
	expect(b.cq, IBV_WC_SUCCESS);
	write_to(first_key, bind.bind_info.addr, 64, IBV_WC_REM_ACCESS_ERR);
	OK(ibv_dealloc_mw(window));
}

TEST(a_type_2_window_is_closed_by_a_send_with_invalidate)
{
	struct request bind = { .wr = { .opcode = IBV_WR_BIND_MW,
					.send_flags = IBV_SEND_SIGNALED } };
	struct request send;
	struct ibv_mw *window;
	struct ibv_wc wc;
	uint32_t key;

	connect_both(IBV_QPT_RC);
	window = bind.wr.bind_mw.mw = REQUIRE(ibv_alloc_mw(b.pd, IBV_MW_TYPE_2));
	key = bind.wr.bind_mw.rkey = ibv_inc_rkey(window->rkey);
	bind.wr.bind_mw.bind_info =
		(struct ibv_mw_bind_info){ b.mr, (uintptr_t)b.bytes + 64, 64,
					   IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_ZERO_BASED };
	OK(post(b.qp, bind));
	expect(b.cq, IBV_WC_SUCCESS);
	write_to(key, 0, 64, IBV_WC_SUCCESS);
	OK(post_receive(&b, 0, 8));
	send = request(IBV_WR_SEND_WITH_INV, 0, 8);
	send.wr.invalidate_rkey = key;
	succeed(send);
	wc = expect(b.cq, IBV_WC_SUCCESS);
	assert_int_equal(wc.wc_flags, IBV_WC_WITH_INV);
	assert_int_equal(wc.invalidated_rkey, key);
	write_to(key, 0, 64, IBV_WC_REM_ACCESS_ERR);
	OK(ibv_dealloc_mw(window));
}

TEST(registering_pins_no_page_and_a_hole_on_demand_is_an_error)
{
	const size_t page = getpagesize(), size = 16 * page;
	uint8_t *area =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct ibv_mr *plain, *implicit;
	unsigned char resident[16];

	connect_both(IBV_QPT_RC);
	plain = REQUIRE(ibv_reg_mr(b.pd, area, size, FULL_ACCESS));
	implicit = REQUIRE(ibv_reg_mr(b.pd, NULL, SIZE_MAX, FULL_ACCESS | IBV_ACCESS_ON_DEMAND));
	OK(mincore(area, size, resident));
	/* Before Linux 6.11, the device finds out from the first page whether it may write. */
	assert_zeros(resident + 1, sizeof(resident) - 1);
	OK(ibv_dereg_mr(plain));
	write_to(implicit->rkey, (uintptr_t)area, size, IBV_WC_SUCCESS);
	assert_memory_equal(area, a.bytes, size);
	OK(mprotect(area + page, page, PROT_NONE));
	write_to(implicit->rkey, (uintptr_t)area, size, IBV_WC_REM_ACCESS_ERR);
	OK(ibv_dereg_mr(implicit));
	OK(munmap(area, size));
}

TEST(keys_follow_no_pattern)
{
	struct ibv_mr *regions[200];
	int changes[32] = { 0 };

	open_both();
	for (int i = 0; i < 200; i++) {
		regions[i] = REQUIRE(ibv_reg_mr(a.pd, a.bytes, 64, 0));
		for (int bit = 0; i && bit < 32; bit++)
			changes[bit] += (regions[i]->rkey ^ regions[i - 1]->rkey) >> bit & 1;
	}
	for (int bit = 0; bit < 32; bit++)
		assert_in_range(changes[bit], 50, 150);
	for (int i = 0; i < 200; i++)
		OK(ibv_dereg_mr(regions[i]));
}

TEST(ibv_wr_posts_a_whole_batch_or_none_of_it)
{
	struct ibv_qp_init_attr_ex init = {
		.cap = { 4, 1, 1, 1, 16 },
		.qp_type = IBV_QPT_RC,
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
		.send_ops_flags = IBV_QP_EX_WITH_RDMA_WRITE,
	};
	struct ibv_qp_ex *qp;

	open_both();
	init.pd = a.pd;
	init.send_cq = init.recv_cq = a.cq;
	a.qp = REQUIRE(ibv_create_qp_ex(a.context, &init));
	qp = REQUIRE(ibv_qp_to_qp_ex(a.qp));
	connect_both(IBV_QPT_RC);
	for (int good = 0; good < 2; good++) {
		ibv_wr_start(qp);
		qp->wr_flags = good ? 0 : IBV_SEND_SIGNALED;
		ibv_wr_rdma_write(qp, b.mr->rkey, (uintptr_t)b.bytes);
		ibv_wr_set_sge(qp, a.mr->lkey, (uintptr_t)a.bytes, 100);
		qp->wr_id = 77;
		qp->wr_flags = IBV_SEND_SIGNALED;
		ibv_wr_rdma_write(qp, b.mr->rkey, (uintptr_t)b.bytes + 100);
		ibv_wr_set_inline_data(qp, a.bytes + 100, good ? 16 : 17);
		assert_int_equal(ibv_wr_complete(qp), good ? 0 : EINVAL);
	}
	assert_int_equal(expect(a.cq, IBV_WC_SUCCESS).wr_id, 77);
	expect_nothing(a.cq);
	assert_memory_equal(b.bytes, a.bytes, 116);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(send_write_and_read_carry_every_length, close_both),
		cmocka_unit_test_teardown(scatter_lists_need_not_line_up, close_both),
		cmocka_unit_test_teardown(immediate_and_inline_data_arrive, close_both),
		cmocka_unit_test_teardown(atomics_return_the_old_value, close_both),
		cmocka_unit_test_teardown(a_fenced_write_carries_what_the_read_before_it_fetched,
					  close_both),
		cmocka_unit_test_teardown(a_wrong_key_or_address_touches_nothing, close_both),
		cmocka_unit_test_teardown(a_region_answers_to_its_iova_and_can_be_registered_again,
					  close_both),
		cmocka_unit_test_teardown(a_type_1_window_opens_part_of_a_region, close_both),
		cmocka_unit_test_teardown(a_type_2_window_is_closed_by_a_send_with_invalidate,
					  close_both),
		cmocka_unit_test_teardown(registering_pins_no_page_and_a_hole_on_demand_is_an_error,
					  close_both),
		cmocka_unit_test_teardown(keys_follow_no_pattern, close_both),
		cmocka_unit_test_teardown(ibv_wr_posts_a_whole_batch_or_none_of_it, close_both),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
