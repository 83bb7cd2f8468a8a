// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Correct code in which TSan and valgrind must find nothing, since they cannot see an adapter's
 * work. With the argument `buggy` it has a race and a use of an uninitialised byte, which they must
 * still find.
 */
#include "tests/conformance/cm_fixture.h"

#include <pthread.h>

#define SIZE 70000
#define MESSAGES 600

/* Registers new memory in place of the end's own, which the caller must keep. */
static void use_unset_memory(struct end *end, int access)
{
	end->bytes = REQUIRE(malloc(BUFFER_SIZE));
	end->mr = REQUIRE(ibv_reg_mr(end->pd, end->bytes, BUFFER_SIZE, FULL_ACCESS | access));
}

static void release_memory(struct end *end)
{
	OK(ibv_dereg_mr(end->mr));
	free(end->bytes);
}

/* Enough is sent to go round a ring, whose old contents are then unset too. */
static void unset_bytes_may_be_sent_and_received_bytes_are_set(void **state)
{
	(void)state;
	connect_both(IBV_QPT_RC);
	for (int on_demand = 0; on_demand < 2; on_demand++) {
		struct end from = a, to = b;

		use_unset_memory(&from, 0);
		use_unset_memory(&to, on_demand ? IBV_ACCESS_ON_DEMAND : 0);
		for (uint32_t i = 0; i < 30; i++) {
			uint32_t length = (uint32_t[]){ 8, 900, SIZE }[i % 3], at = i * 1000;
			struct request send =
				request_for(&from, card_of(&to, to.qp), IBV_WR_SEND, 0, length);

			send.wr.send_flags |= i % 6 ? 0 : IBV_SEND_INLINE;
			from.bytes[length - 1] = i;
			OK(post_receive(&to, at, length));
			OK(post(from.qp, send));
			expect(from.cq, IBV_WC_SUCCESS);
			expect(to.cq, IBV_WC_SUCCESS);
			assert_int_equal(to.bytes[at + length - 1], i);
		}
		release_memory(&from);
		release_memory(&to);
	}
}

/* It makes no verbs call, so the device's thread does the work. */
static void passive_target(int socket)
{
	struct end end;
	uint8_t round;

	meet(&end, socket);
	for (int i = 0; i < 3; i++) {
		hear(socket, &round, 1);
		assert_int_equal(end.bytes[SIZE / 2], round);
		memset(end.bytes, round + 1, SIZE);
		tell(socket, "", 1);
	}
	hear(socket, &round, 1);
	end_close(&end);
	end_close(&b);
}

/* The device is open, and so has threads, when the child is made. */
static void a_program_may_learn_of_an_rdma_operation_through_a_socket(void **state)
{
	struct child target;
	struct card peer;
	char byte;

	(void)state;
	end_open(&b);
	target = child_start(passive_target);
	peer = meet(&a, target.socket);
	for (uint8_t round = 10; round < 40; round += 10) {
		memset(a.bytes, round, SIZE);
		OK(post(a.qp, request_for(&a, peer, IBV_WR_RDMA_WRITE, 0, SIZE)));
		expect(a.cq, IBV_WC_SUCCESS);
		tell(target.socket, &round, 1);
		hear(target.socket, &byte, 1);
		OK(post(a.qp, request_for(&a, peer, IBV_WR_RDMA_READ, 0, SIZE)));
		expect(a.cq, IBV_WC_SUCCESS);
		assert_int_equal(a.bytes[SIZE / 2], round + 1);
	}
	tell(target.socket, "", 1);
	child_finish(target);
}

static void *free_what_completes(void *unused)
{
	for (int i = 0; i < MESSAGES; i++) {
		int *context = (int *)(uintptr_t)expect(a.cq, IBV_WC_SUCCESS).wr_id;

		assert_int_equal(*context, i);
		free(context);
	}
	return unused;
}

TEST(one_thread_may_post_and_another_take_the_completions)
{
	pthread_t poller;

	connect_both(IBV_QPT_RC);
	OK(pthread_create(&poller, NULL, free_what_completes, NULL));
	for (int i = 0; i < MESSAGES; i++) {
		struct request write = request(IBV_WR_RDMA_WRITE, 0, 200);
		int *context = REQUIRE(malloc(sizeof(*context)));

		*context = i;
		write.wr.wr_id = (uintptr_t)context;
		while (post(a.qp, write) == ENOMEM)
			usleep(100);
	}
	OK(pthread_join(poller, NULL));
}

static volatile int shared_counter;

static void *count_without_a_lock(void *unused)
{
	shared_counter++;
	return unused;
}

static int be_buggy(void)
{
	struct end from;
	pthread_t other;

	connect_both(IBV_QPT_RC);
	from = a;
	use_unset_memory(&from, 0);
	OK(post(a.qp, request_for(&from, card_of(&b, b.qp), IBV_WR_RDMA_WRITE, 0, SIZE)));
	expect(a.cq, IBV_WC_SUCCESS);
	if (from.bytes[SIZE / 2] == 1)
		usleep(1);
	OK(pthread_create(&other, NULL, count_without_a_lock, NULL));
	usleep(100000);
	count_without_a_lock(NULL);
	OK(pthread_join(other, NULL));
	release_memory(&from);
	return close_both(NULL);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(unset_bytes_may_be_sent_and_received_bytes_are_set,
					  close_both),
		cmocka_unit_test_teardown(a_program_may_learn_of_an_rdma_operation_through_a_socket,
					  close_both),
		cmocka_unit_test_teardown(one_thread_may_post_and_another_take_the_completions,
					  close_both),
	};

	if (argc > 1 && !strcmp(argv[1], "buggy"))
		return be_buggy();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
