// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* One XRC connection that serves the SRQs of two processes. */
#include "tests/conformance/cm_fixture.h"

#include <fcntl.h>
#include <sys/mman.h>

#define LENGTH 5000
#define MESSAGES 20

static int domain_file;

struct target {
	struct end end;
	struct ibv_xrcd *xrcd;
	struct ibv_srq *srq;
};

struct target_card {
	struct card card;
	uint32_t srq_number;
};

static struct target_card open_target(struct target *target)
{
	struct ibv_xrcd_init_attr domain = { IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS,
					     domain_file, O_CREAT };
	struct ibv_srq_init_attr_ex attr = {
		.attr = { MESSAGES, 1, 0 },
		.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD |
			     IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ,
		.srq_type = IBV_SRQT_XRC,
	};
	struct end *end = &target->end;
	struct target_card card;

	end_open(end);
	attr.xrcd = target->xrcd = REQUIRE(ibv_open_xrcd(end->context, &domain));
	attr.pd = end->pd;
	attr.cq = end->cq;
	target->srq = REQUIRE(ibv_create_srq_ex(end->context, &attr));
	for (int i = 0; i < MESSAGES; i++) {
		struct ibv_sge sge = { (uintptr_t)end->bytes + i * LENGTH, LENGTH, end->mr->lkey };
		struct ibv_recv_wr wr = { i, NULL, &sge, 1 }, *bad;

		OK(ibv_post_srq_recv(target->srq, &wr, &bad));
	}
	card.card = (struct card){ .address = (uintptr_t)end->bytes, .rkey = end->mr->rkey };
	OK(ibv_get_srq_num(target->srq, &card.srq_number));
	return card;
}

static void check_and_close(struct target *target)
{
	static uint8_t wanted[MESSAGES * LENGTH];

	random_fill(1, wanted, sizeof(wanted));
	for (int i = 0; i < MESSAGES; i++)
		assert_int_equal(expect(target->end.cq, IBV_WC_SUCCESS).wr_id, i);
	assert_memory_equal(target->end.bytes, wanted, sizeof(wanted));
	OK(ibv_destroy_srq(target->srq));
	OK(ibv_close_xrcd(target->xrcd));
	end_close(&target->end);
}

static void other_process(int socket)
{
	struct target target;
	struct target_card card = open_target(&target);

	tell(socket, &card, sizeof(card));
	hear(socket, &card, 1);
	check_and_close(&target);
}

static void post_to(const struct target_card *to, enum ibv_wr_opcode opcode, uint32_t offset,
		    uint32_t length)
{
	struct request made = request_for(&a, to->card, opcode, offset, length);

	made.wr.qp_type.xrc.remote_srqn = to->srq_number;
	if (opcode == IBV_WR_ATOMIC_FETCH_AND_ADD)
		made.wr.wr.atomic.compare_add = 1;
	OK(post(a.qp, made));
}

static struct ibv_qp *connect_xrc(const struct target *target)
{
	struct ibv_qp_init_attr_ex receiving = {
		.qp_type = IBV_QPT_XRC_RECV,
		.comp_mask = IBV_QP_INIT_ATTR_XRCD,
		.xrcd = target->xrcd,
	};
	struct ibv_qp *receiver = REQUIRE(ibv_create_qp_ex(target->end.context, &receiving));
	struct ibv_qp_init_attr sending;

	end_open(&a);
	random_fill(1, a.bytes, BUFFER_SIZE);
	sending = qp_defaults(&a, IBV_QPT_XRC_SEND);
	a.qp = REQUIRE(ibv_create_qp(a.pd, &sending));
	qp_connect(a.qp, card_of(&target->end, receiver));
	qp_connect(receiver, card_of(&a, a.qp));
	return receiver;
}

TEST(requests_reach_the_srq_and_the_keys_of_each_process)
{
	const uint32_t counter = MESSAGES * LENGTH;
	struct target_card cards[2];
	struct ibv_qp *receiver;
	struct target own;
	struct child other;

	domain_file = memfd_create("domain", 0);
	other = child_start(other_process);
	hear(other.socket, &cards[1], sizeof(cards[1]));
	cards[0] = open_target(&own);
	receiver = connect_xrc(&own);
	for (int i = 0; i < 2 * MESSAGES; i++)
		post_to(&cards[i % 2], IBV_WR_SEND, i / 2 * LENGTH, LENGTH);
	for (int i = 0; i < 2 * MESSAGES; i++)
		expect(a.cq, IBV_WC_SUCCESS);
	for (int i = 0; i < 6; i++) {
		post_to(&cards[i % 2], IBV_WR_ATOMIC_FETCH_AND_ADD, counter, 8);
		expect(a.cq, IBV_WC_SUCCESS);
		assert_int_equal(*(uint64_t *)(a.bytes + counter), i / 2);
	}
	memset(a.bytes, 0, counter);
	post_to(&cards[1], IBV_WR_RDMA_READ, 0, counter);
	expect(a.cq, IBV_WC_SUCCESS);
	assert_memory_equal(a.bytes, own.end.bytes, counter);

	/* A key is good only with an SRQ of its own PD. */
	cards[0].srq_number = cards[1].srq_number;
	post_to(&cards[0], IBV_WR_RDMA_WRITE, 0, 8);
	expect(a.cq, IBV_WC_REM_ACCESS_ERR);
	expect_async(own.end.context, IBV_EVENT_QP_REQ_ERR, receiver);
	tell(other.socket, "", 1);
	child_finish(other);
	OK(ibv_destroy_qp(receiver));
	check_and_close(&own);
	close(domain_file);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(requests_reach_the_srq_and_the_keys_of_each_process,
					  close_both),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
