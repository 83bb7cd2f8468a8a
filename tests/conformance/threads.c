// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Every kind of call at once, on shared objects. ThreadSanitizer watches this one. */
#include "tests/conformance/cm_fixture.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>

#define ROUNDS 300

static atomic_int sends_completed, receives_completed;
static struct card target;

static void *poll_both(void *unused)
{
	while (sends_completed < 2 * ROUNDS || receives_completed < 2 * ROUNDS) {
		for (int i = 0; i < 2; i++) {
			struct ibv_wc wc;

			if (ibv_poll_cq(i ? b.cq : a.cq, 1, &wc) != 1)
				continue;
			assert_int_equal(wc.status, IBV_WC_SUCCESS);
			++*(i ? &receives_completed : &sends_completed);
		}
	}
	return unused;
}

static void *send_many(void *unused)
{
	for (int i = 0; i < ROUNDS; i++) {
		while (post_receive(&b, 0, 3000) == ENOMEM)
			usleep(100);
		while (post(a.qp, request_for(&a, target, IBV_WR_SEND, 0, 3000)) == ENOMEM)
			usleep(100);
	}
	return unused;
}

static void *make_and_destroy(void *unused)
{
	for (int i = 0; i < ROUNDS / 10; i++) {
		struct ibv_qp_init_attr init = qp_defaults(&a, IBV_QPT_RC);
		struct ibv_ah_attr address = address_of(target.gid);
		struct ibv_ah *ah = REQUIRE(ibv_create_ah(a.pd, &address));
		struct ibv_qp *qp = REQUIRE(ibv_create_qp(a.pd, &init));
		struct ibv_port_attr port;
		struct end own;

		end_open(&own);
		qp_connect(qp, card_of(&a, qp));
		OK(ibv_resize_cq(b.cq, 1000 + 100 * i));
		OK(ibv_query_port(a.context, 1, &port));
		assert_int_equal(qp_state(a.qp), IBV_QPS_RTS);
		OK(access("/sys/class/infiniband/tussah0/node_guid", R_OK));
		OK(ibv_destroy_qp(qp));
		OK(ibv_destroy_ah(ah));
		end_close(&own);
	}
	return unused;
}

static void *connect_and_leave(void *unused)
{
	struct rdma_event_channel *channel = REQUIRE(rdma_create_event_channel());
	struct rdma_cm_id *listener = cm_listen(channel, 0);

	for (int i = 0; i < ROUNDS / 10; i++)
		cm_connect_and_reject(listener);
	cm_destroy(listener);
	rdma_destroy_event_channel(channel);
	return unused;
}

TEST(all_calls_can_be_made_at_once)
{
	void *(*const jobs[])(void *) = { poll_both, send_many, make_and_destroy,
					  connect_and_leave };
	pthread_t threads[8];

	connect_both(IBV_QPT_RC);
	target = card_of(&b, b.qp);
	/* librdmacm's first call is not thread-safe. */
	rdma_destroy_event_channel(REQUIRE(rdma_create_event_channel()));
	for (int i = 0; i < 8; i++)
		OK(pthread_create(&threads[i], NULL, jobs[i / 2], NULL));
	for (int i = 0; i < 8; i++)
		OK(pthread_join(threads[i], NULL));
	assert_memory_equal(b.bytes, a.bytes, 3000);
}

static void *wait_for_events(void *unused)
{
	struct ibv_cq *cq;
	void *context;

	for (;;) {
		ibv_poll_cq(a.cq, 1, &(struct ibv_wc){ 0 });
		ibv_get_cq_event(a.channel, &cq, &context);
	}
	return unused;
}

TEST(a_waiting_thread_can_be_cancelled)
{
	pthread_t thread;

	connect_both(IBV_QPT_RC);
	OK(pthread_create(&thread, NULL, wait_for_events, NULL));
	OK(pthread_cancel(thread));
	OK(pthread_join(thread, NULL));
	OK(post(a.qp, request(IBV_WR_RDMA_WRITE, 0, 8)));
	expect(a.cq, IBV_WC_SUCCESS);
}

/* Waits for the event of an armed CQ, arms it again, and takes its one completion. */
static void await_message(struct end *end)
{
	struct ibv_cq *cq;
	void *context;

	OK(ibv_get_cq_event(end->channel, &cq, &context));
	assert_ptr_equal(cq, end->cq);
	ibv_ack_cq_events(cq, 1);
	OK(ibv_req_notify_cq(cq, 1));
	while (!(expect(cq, IBV_WC_SUCCESS).opcode & IBV_WC_RECV))
		;
	OK(post_receive(end, 8, 8));
}

static void send_solicited(struct end *from, struct end *to)
{
	struct request send = request_for(from, card_of(to, to->qp), IBV_WR_SEND, 0, 8);

	send.wr.send_flags |= IBV_SEND_SOLICITED;
	OK(post(from->qp, send));
}

static void *answer_messages(void *unused)
{
	for (int i = 0; i < ROUNDS; i++) {
		await_message(&b);
		send_solicited(&b, &a);
	}
	return unused;
}

/* Events in such quick succession are found by polling, and bypass the channel's descriptor. */
TEST(each_of_a_quick_series_of_events_comes_once)
{
	pthread_t thread;

	connect_both(IBV_QPT_RC);
	OK(post_receive(&a, 8, 8) || post_receive(&b, 8, 8));
	OK(ibv_req_notify_cq(a.cq, 1) || ibv_req_notify_cq(b.cq, 1));
	OK(pthread_create(&thread, NULL, answer_messages, NULL));
	for (int i = 0; i < ROUNDS; i++) {
		send_solicited(&a, &b);
		await_message(&a);
	}
	OK(pthread_join(thread, NULL));
	assert_false(is_readable(a.channel->fd, 10) || is_readable(b.channel->fd, 0));
	/* The same thread may go on to wait in poll(). */
	send_solicited(&b, &a);
	assert_true(is_readable(a.channel->fd, TIMEOUT_MS));
	await_message(&a);
}

struct pair {
	struct end from, to;
	pthread_t thread;
};

static void open_pair(struct pair *pair)
{
	struct end *ends[] = { &pair->from, &pair->to };

	for (int i = 0; i < 2; i++) {
		struct ibv_qp_init_attr init;

		end_open(ends[i]);
		init = qp_defaults(ends[i], IBV_QPT_RC);
		ends[i]->qp = REQUIRE(ibv_create_qp(ends[i]->pd, &init));
	}
	for (int i = 0; i < 2; i++)
		qp_connect(ends[i]->qp, card_of(ends[!i], ends[!i]->qp));
}

static void close_pair(struct pair *pair)
{
	end_close(&pair->from);
	end_close(&pair->to);
}

static struct request send_of(const struct pair *pair, uint32_t length)
{
	return request_for(&pair->from, card_of(&pair->to, pair->to.qp), IBV_WR_SEND, 0, length);
}

static void *use_pair(void *context)
{
	struct pair *pair = context;
	struct request send = send_of(pair, 0);

	for (int i = 0; i < ROUNDS / 3; i++) {
		send.sge.length = i % 2 ? 8 : 20000;
		random_fill(i, pair->from.bytes, send.sge.length);
		OK(post_receive(&pair->to, 0, send.sge.length));
		OK(post(pair->from.qp, send));
		expect(pair->from.cq, IBV_WC_SUCCESS);
		expect(pair->to.cq, IBV_WC_SUCCESS);
		assert_true(!memcmp(pair->to.bytes, pair->from.bytes, send.sge.length));
	}
	return NULL;
}

static sem_t is_held, may_go_on;
static void *guarded_page;

static void hold_thread(int signal)
{
	(void)signal;
	// NOLINTBEGIN(bugprone-signal-handler): the fault is one that the test has arranged
	sem_post(&is_held);
	sem_wait(&may_go_on);
	mprotect(guarded_page, getpagesize(), PROT_READ);
	// NOLINTEND(bugprone-signal-handler)
}

static void *post_from_guarded_page(void *context)
{
	struct pair *pair = context;
	struct request send = send_of(pair, 8);

	send.sge.addr = (uintptr_t)guarded_page;
	send.wr.send_flags |= IBV_SEND_INLINE;
	OK(post_receive(&pair->to, 0, 8));
	OK(post(pair->from.qp, send));
	expect(pair->from.cq, IBV_WC_SUCCESS);
	return NULL;
}

static void *use_pair_again(void *context)
{
	struct pair *pair = context;
	struct request send = send_of(pair, 8);

	use_pair(pair);
	OK(sem_post(&may_go_on));
	OK(sem_wait(&is_held));
	for (int i = 0; i < ROUNDS; i++) {
		OK(post_receive(&pair->to, 0, 8));
		OK(post(pair->from.qp, send));
		expect(pair->from.cq, IBV_WC_SUCCESS);
		expect(pair->to.cq, IBV_WC_SUCCESS);
	}
	return NULL;
}

/* A page fault holds one thread inside ibv_post_send(), with whatever that has locked. */
TEST(a_thread_that_is_held_up_delays_no_other_queues)
{
	static struct pair held, running;
	struct sigaction before;

	guarded_page = mmap(NULL, getpagesize(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	OK(sem_init(&is_held, 0, 0) || sem_init(&may_go_on, 0, 0));
	open_pair(&held);
	open_pair(&running);
	use_pair(&held);
	OK(sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = hold_thread }, &before));
	OK(pthread_create(&running.thread, NULL, use_pair_again, &running));
	OK(sem_wait(&may_go_on));
	OK(pthread_create(&held.thread, NULL, post_from_guarded_page, &held));
	OK(pthread_timedjoin_np(running.thread, NULL,
				&(struct timespec){ time(NULL) + TIMEOUT_MS / 1000, 0 }));
	OK(sem_post(&may_go_on));
	OK(pthread_join(held.thread, NULL));
	OK(sigaction(SIGSEGV, &before, NULL));
	close_pair(&held);
	close_pair(&running);
}

/* There are more CQs than the device has workers, and a QP on two of them merges their workers. */
TEST(queues_can_be_tied_together_while_threads_use_them)
{
	static struct pair pairs[10];
	struct ibv_context *context;
	struct ibv_qp *ties[2];
	struct ibv_cq *cqs[3];
	struct end own[3];

	for (int i = 0; i < 10; i++)
		open_pair(&pairs[i]);
	for (int i = 0; i < 10; i++)
		OK(pthread_create(&pairs[i].thread, NULL, use_pair, &pairs[i]));
	end_open(&own[0]);
	context = own[0].context;
	for (int i = 0; i < 3; i++) {
		struct ibv_qp_init_attr init = qp_defaults(&own[0], IBV_QPT_RC);

		own[i] = own[0];
		init.send_cq = init.recv_cq = cqs[i] =
			REQUIRE(ibv_create_cq(context, QUEUE_DEPTH, NULL, NULL, 0));
		own[i].qp = REQUIRE(ibv_create_qp(own[0].pd, &init));
	}
	for (int i = 0; i < 2; i++) {
		struct ibv_qp_init_attr init = qp_defaults(&own[0], IBV_QPT_RC);

		init.send_cq = cqs[i];
		init.recv_cq = cqs[i + 1];
		ties[i] = REQUIRE(ibv_create_qp(own[0].pd, &init));
	}
	for (int i = 0; i < 2; i++)
		qp_connect(ties[i], card_of(&own[0], ties[!i]));
	OK(post_receive(&(struct end){ .qp = ties[1], .mr = own[0].mr, .bytes = own[0].bytes }, 0,
			8));
	OK(post(ties[0], request_for(&own[0], card_of(&own[0], ties[1]), IBV_WR_SEND, 8, 8)));
	expect(cqs[2], IBV_WC_SUCCESS);
	expect(cqs[0], IBV_WC_SUCCESS);
	for (int i = 0; i < 10; i++) {
		OK(pthread_join(pairs[i].thread, NULL));
		close_pair(&pairs[i]);
	}
	OK(ibv_destroy_qp(ties[0]) || ibv_destroy_qp(ties[1]));
	for (int i = 0; i < 3; i++)
		OK(ibv_destroy_qp(own[i].qp) || ibv_destroy_cq(cqs[i]));
	own[0].qp = NULL;
	end_close(&own[0]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_thread_that_is_held_up_delays_no_other_queues),
		cmocka_unit_test(queues_can_be_tied_together_while_threads_use_them),
		cmocka_unit_test_teardown(all_calls_can_be_made_at_once, close_both),
		cmocka_unit_test_teardown(a_waiting_thread_can_be_cancelled, close_both),
		cmocka_unit_test_teardown(each_of_a_quick_series_of_events_comes_once, close_both),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
