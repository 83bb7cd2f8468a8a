// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Mistakes are refused, and under --explain the line on stderr names the field at fault. */
#include "tests/conformance/fixture.h"

#include <stdio.h>
#include <sys/mman.h>

static int real_stderr, captured;

static void listen_in(void)
{
	captured = memfd_create("stderr", 0);
	real_stderr = dup(STDERR_FILENO);
	dup2(captured, STDERR_FILENO);
}

static void assert_explained(const char *words)
{
	char text[4096] = "";

	dup2(real_stderr, STDERR_FILENO);
	assert_true(pread(captured, text, sizeof(text) - 1, 0) >= 0);
	close(captured);
	close(real_stderr);
	if (!strstr(text, words))
		fail_msg("`%s` is not in: %s", words, text);
}

#define REFUSED(call, error, words)                \
	do {                                       \
		listen_in();                       \
		int returned = (call);             \
		assert_explained(words);           \
		assert_int_equal(returned, error); \
	} while (0)
#define NOT_MADE(call, error, words) REFUSED((call) ? 0 : errno, error, words)

TEST(creation_is_checked_against_the_reported_limits)
{
	struct ibv_srq_init_attr srq = { .attr = { 1, 1, 0 } };
	struct ibv_device_attr limits;
	struct ibv_qp_init_attr init;

	open_both();
	OK(ibv_query_device(a.context, &limits));
	NOT_MADE(ibv_create_cq(a.context, limits.max_cqe + 1, NULL, NULL, 0), EINVAL, "max_cqe");
	NOT_MADE(ibv_create_cq(a.context, 1, NULL, NULL, a.context->num_comp_vectors), EINVAL,
		 "comp_vector");
	srq.attr.max_sge = limits.max_srq_sge + 1;
	NOT_MADE(ibv_create_srq(a.pd, &srq), EINVAL, "max_sge");
	init = qp_defaults(&a, IBV_QPT_RC);
	NOT_MADE(ibv_create_qp(b.pd, &init), EINVAL, "send_cq");
	init.cap.max_send_sge = limits.max_sge;
	init.cap.max_send_wr = limits.max_qp_wr + 1;
	NOT_MADE(ibv_create_qp(a.pd, &init), EINVAL, "max_send_wr");
	init.cap.max_send_wr--;
	a.qp = REQUIRE(ibv_create_qp(a.pd, &init));
	REFUSED(ibv_destroy_cq(a.cq), EBUSY, "ibv_destroy_cq");
	REFUSED(ibv_dealloc_pd(a.pd), EBUSY, "ibv_dealloc_pd");
}

TEST(what_is_not_claimed_is_not_supported)
{
	struct ibv_qp_attr attr = { 0 };
	struct ibv_device_attr_ex limits;
	struct ibv_qp_init_attr init;

	connect_both(IBV_QPT_RC);
	OK(ibv_query_device_ex(a.context, NULL, &limits));
	assert_false(limits.orig_attr.device_cap_flags & IBV_DEVICE_AUTO_PATH_MIG);
	REFUSED(ibv_modify_qp(a.qp, &attr, IBV_QP_ALT_PATH), EOPNOTSUPP, "IBV_QP_ALT_PATH");
	assert_int_equal(limits.raw_packet_caps | limits.max_dm_size, 0);
	init = qp_defaults(&a, IBV_QPT_RAW_PACKET);
	NOT_MADE(ibv_create_qp(a.pd, &init), EOPNOTSUPP, "qp_type");
	assert_null(ibv_alloc_dm(a.context, &(struct ibv_alloc_dm_attr){ .length = 8 }));
	assert_int_equal(errno, EOPNOTSUPP);
	NOT_MADE(ibv_reg_dmabuf_mr(a.pd, 0, 8, 0, -1, 0), EOPNOTSUPP, "ibv_reg_dmabuf_mr");
}

TEST(registration_is_checked)
{
	static const char read_only[] = "constant";

	open_both();
	NOT_MADE(ibv_reg_mr(a.pd, a.bytes, 8, IBV_ACCESS_REMOTE_WRITE), EINVAL, "LOCAL_WRITE");
	NOT_MADE(ibv_reg_mr(a.pd, (void *)4096, 8, 0), EFAULT, "not all mapped");
	NOT_MADE(ibv_reg_mr(a.pd, (void *)read_only, 8, IBV_ACCESS_LOCAL_WRITE), EFAULT,
		 "writable");
}

TEST(a_bad_change_of_state_names_the_attribute_and_changes_nothing)
{
	const int to_rtr =
		IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
	const int to_init = IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS;
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_RTS,
				    .port_num = 2,
				    .path_mtu = IBV_MTU_256 };

	connect_both(IBV_QPT_UC);
	qp_move(a.qp, IBV_QPS_RESET);
	REFUSED(ibv_modify_qp(a.qp, &attr, IBV_QP_STATE), EINVAL, "from RESET to RTS");
	REFUSED(post_receive(&a, 0, 8), EINVAL, "RESET");
	attr.qp_state = IBV_QPS_INIT;
	REFUSED(ibv_modify_qp(a.qp, &attr, to_init & ~IBV_QP_PORT), EINVAL, "lacks IBV_QP_PORT");
	REFUSED(ibv_modify_qp(a.qp, &attr, to_init | IBV_QP_QKEY), EINVAL, "not have IBV_QP_QKEY");
	REFUSED(ibv_modify_qp(a.qp, &attr, to_init), EINVAL, "range: IBV_QP_PORT");
	assert_int_equal(qp_state(a.qp), IBV_QPS_RESET);
	attr.port_num = attr.ah_attr.port_num = 1;
	OK(ibv_modify_qp(a.qp, &attr, to_init));
	attr.qp_state = IBV_QPS_RTR;
	REFUSED(ibv_modify_qp(a.qp, &attr, to_rtr), EINVAL, "is_global");
	REFUSED(post(a.qp, request(IBV_WR_SEND, 0, 8)), EINVAL, "INIT");
}

TEST(a_bad_request_stops_its_list_and_is_pointed_at)
{
	struct request good, bad;
	struct ibv_send_wr *culprit = NULL;

	connect_both(IBV_QPT_RC);
	good = bad = request(IBV_WR_RDMA_WRITE, 0, 2000);
	good.wr.sg_list = bad.wr.sg_list = &good.sge;
	good.wr.next = &bad.wr;
	bad.wr.send_flags |= IBV_SEND_INLINE;
	REFUSED(ibv_post_send(a.qp, &good.wr, &culprit), EINVAL, "max_inline_data");
	assert_ptr_equal(culprit, &bad.wr);
	expect(a.cq, IBV_WC_SUCCESS);
	expect_nothing(a.cq);
	bad.wr.num_sge = 5;
	REFUSED(post(a.qp, bad), EINVAL, "max_send_sge");
}

static void fails_with(struct request made, enum ibv_wc_status status, const char *words)
{
	listen_in();
	OK(post(a.qp, made));
	expect(a.cq, status);
	assert_explained(words);
	close_both(NULL);
	connect_both(IBV_QPT_RC);
}

TEST(an_error_completion_names_the_key_or_the_field)
{
	struct request made;
	char words[100];

	connect_both(IBV_QPT_RC);
	made = request(IBV_WR_SEND, 0, 8);
	made.sge.lkey ^= 0x100;
	snprintf(words, sizeof(words), "IBV_WC_LOC_PROT_ERR: key %#x names no", made.sge.lkey);
	fails_with(made, IBV_WC_LOC_PROT_ERR, words);

	made = request(IBV_WR_RDMA_READ, 0, 8);
	made.wr.wr.rdma.remote_addr += BUFFER_SIZE;
	snprintf(words, sizeof(words), "outside the region of key %#x", b.mr->rkey);
	fails_with(made, IBV_WC_REM_ACCESS_ERR, words);

	OK(post_receive(&b, 0, 7));
	fails_with(request(IBV_WR_SEND, 0, 8), IBV_WC_REM_INV_REQ_ERR, "sg_list, of 7 bytes");
	fails_with(request(IBV_WR_ATOMIC_FETCH_AND_ADD, 4, 8), IBV_WC_REM_INV_REQ_ERR,
		   "not a multiple of 8");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(creation_is_checked_against_the_reported_limits,
					  close_both),
		cmocka_unit_test_teardown(what_is_not_claimed_is_not_supported, close_both),
		cmocka_unit_test_teardown(registration_is_checked, close_both),
		cmocka_unit_test_teardown(
			a_bad_change_of_state_names_the_attribute_and_changes_nothing, close_both),
		cmocka_unit_test_teardown(a_bad_request_stops_its_list_and_is_pointed_at,
					  close_both),
		cmocka_unit_test_teardown(an_error_completion_names_the_key_or_the_field,
					  close_both),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
