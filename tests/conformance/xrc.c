// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* XRC domains and receivers that several processes share. */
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
	uint32_t padding; /* named, so that memcheck sees it set */
};

static struct ibv_xrcd *open_domain(const struct end *end, int flags)
{
	struct ibv_xrcd_init_attr domain = { IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS,
					     domain_file, flags };

	return ibv_open_xrcd(end->context, &domain);
}

static struct target_card open_target(struct target *target)
{
	struct ibv_srq_init_attr_ex attr = {
		.attr = { MESSAGES, 1, 0 },
		.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD |
			     IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ,
		.srq_type = IBV_SRQT_XRC,
	};
	struct end *end = &target->end;
	struct target_card card = { .padding = 0 };

	end_open(end);
	attr.xrcd = target->xrcd = REQUIRE(open_domain(end, O_CREAT));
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

static struct ibv_qp *new_receiver(const struct end *end, struct ibv_xrcd *xrcd)
{
	struct ibv_qp_init_attr_ex receiving = {
		.qp_type = IBV_QPT_XRC_RECV,
		.comp_mask = IBV_QP_INIT_ATTR_XRCD,
		.xrcd = xrcd,
	};

	return REQUIRE(ibv_create_qp_ex(end->context, &receiving));
}

static struct ibv_qp *connect_xrc(const struct target *target, struct ibv_qp *receiver)
{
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
	receiver = connect_xrc(&own, new_receiver(&own.end, own.xrcd));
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

#define CONTENDERS 6

/* It reports the errno of its attempt, and keeps the domain open if it succeeded. */
static void contender(int socket)
{
	struct end end;
	int error;

	end_open(&end);
	hear(socket, end.bytes, 1);
	error = open_domain(&end, O_CREAT | O_EXCL) ? 0 : errno;
	tell(socket, &error, sizeof(error));
	hear(socket, end.bytes, 1);
}

/* The errors are those of ib_uverbs_open_xrcd() in Linux's uverbs_cmd.c. */
TEST(of_all_processes_one_creates_a_domain_and_it_ends_with_the_last)
{
	struct child children[CONTENDERS];
	struct ibv_xrcd *xrcd;
	int winners = 0;

	domain_file = memfd_create("domain", 0);
	for (int i = 0; i < CONTENDERS; i++)
		children[i] = child_start(contender);
	end_open(&a);
	assert_null(open_domain(&a, 0));
	assert_int_equal(errno, EAGAIN);
	for (int i = 0; i < CONTENDERS; i++)
		tell(children[i].socket, "", 1);
	for (int i = 0, error; i < CONTENDERS; i++) {
		hear(children[i].socket, &error, sizeof(error));
		assert_true(!error || error == EINVAL);
		winners += !error;
	}
	assert_int_equal(winners, 1);
	OK(ibv_close_xrcd(REQUIRE(open_domain(&a, 0))));
	for (int i = 0; i < CONTENDERS; i++)
		child_kill(children[i]);
	xrcd = REQUIRE(open_domain(&a, O_CREAT | O_EXCL));
	OK(ibv_close_xrcd(xrcd));
	close(domain_file);
}

/* It gives up its own handle of the first receiver when it is told to. */
static void creator(int socket)
{
	struct ibv_qp *receivers[2];
	struct ibv_xrcd *xrcd;
	struct end end;

	end_open(&end);
	xrcd = REQUIRE(open_domain(&end, O_CREAT));
	for (int i = 0; i < 2; i++) {
		receivers[i] = new_receiver(&end, xrcd);
		tell(socket, &receivers[i]->qp_num, sizeof(uint32_t));
	}
	hear(socket, end.bytes, 1);
	assert_int_equal(qp_state(receivers[0]), IBV_QPS_RTS);
	OK(ibv_destroy_qp(receivers[0]));
	tell(socket, "", 1);
	hear(socket, end.bytes, 1);
}

static struct ibv_qp *open_receiver(const struct target *target, uint32_t number)
{
	struct ibv_qp_open_attr attr = {
		.comp_mask = IBV_QP_OPEN_ATTR_NUM | IBV_QP_OPEN_ATTR_XRCD | IBV_QP_OPEN_ATTR_TYPE,
		.qp_num = number,
		.xrcd = target->xrcd,
		.qp_type = IBV_QPT_XRC_RECV,
	};

	return ibv_open_qp(target->end.context, &attr);
}

TEST(another_process_may_open_connect_and_keep_a_receiver)
{
	struct ibv_qp *receiver, *orphan;
	struct target_card card;
	struct target own, other_domain;
	uint32_t numbers[2];
	struct child child;
	char byte;

	domain_file = memfd_create("domain", 0);
	child = child_start(creator);
	for (int i = 0; i < 2; i++)
		hear(child.socket, &numbers[i], sizeof(*numbers));
	card = open_target(&own);
	receiver = connect_xrc(&own, REQUIRE(open_receiver(&own, numbers[0])));
	assert_int_equal(ibv_modify_qp(receiver, &(struct ibv_qp_attr){ .qp_state = IBV_QPS_INIT },
				       IBV_QP_STATE),
			 EINVAL);
	tell(child.socket, "", 1);
	hear(child.socket, &byte, 1);
	for (int i = 0; i < MESSAGES; i++) {
		post_to(&card, IBV_WR_SEND, i * LENGTH, LENGTH);
		expect(a.cq, IBV_WC_SUCCESS);
	}
	card.card.rkey ^= 0x100;
	post_to(&card, IBV_WR_RDMA_WRITE, 0, 8);
	expect(a.cq, IBV_WC_REM_ACCESS_ERR);
	expect_async(own.end.context, IBV_EVENT_QP_REQ_ERR, receiver);
	assert_int_equal(qp_state(receiver), IBV_QPS_ERR);
	OK(ibv_destroy_qp(receiver));
	assert_null(open_receiver(&own, numbers[0]));
	assert_int_equal(errno, EINVAL);

	close(domain_file);
	domain_file = memfd_create("another domain", 0);
	other_domain =
		(struct target){ .end = own.end, .xrcd = REQUIRE(open_domain(&own.end, O_CREAT)) };
	assert_null(open_receiver(&other_domain, numbers[1]));
	assert_int_equal(errno, EINVAL);
	OK(ibv_close_xrcd(other_domain.xrcd));

	orphan = REQUIRE(open_receiver(&own, numbers[1]));
	child_kill(child);
	expect_async(own.end.context, IBV_EVENT_QP_FATAL, orphan);
	OK(ibv_destroy_qp(orphan));
	check_and_close(&own);
	close(domain_file);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(requests_reach_the_srq_and_the_keys_of_each_process,
					  close_both),
		cmocka_unit_test_teardown(
			of_all_processes_one_creates_a_domain_and_it_ends_with_the_last,
			close_both),
		cmocka_unit_test_teardown(another_process_may_open_connect_and_keep_a_receiver,
					  close_both),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
