// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Many processes, many QPs and many connections, with nothing left over. */
#include "tests/conformance/cm_fixture.h"

#include <malloc.h>

#define PROCESSES 64
#define QPS 10000
#define CYCLES 1000
#define TIMEWAIT_SECONDS 5
/* Tables keep their largest size, and malloc keeps a few blocks. */
#define HEAP_SLACK (128 << 10)

static size_t heap_in_use(void)
{
#if __GLIBC_PREREQ(2, 33)
	struct mallinfo2 heap = mallinfo2();
#else
	struct mallinfo heap = mallinfo();
#endif

	return heap.uordblks + heap.hblkhd;
}

/* Each writes its own number to every other, in the place for that number. */
static void all_to_all_member(int socket)
{
	struct card own[PROCESSES], peers[PROCESSES];
	struct ibv_qp *qps[PROCESSES];
	struct end end;
	int rank;

	hear(socket, &rank, sizeof(rank));
	end_open(&end);
	for (int i = 0; i < PROCESSES; i++) {
		struct ibv_qp_init_attr init = qp_defaults(&end, IBV_QPT_RC);

		qps[i] = REQUIRE(ibv_create_qp(end.pd, &init));
		own[i] = card_of(&end, qps[i]);
	}
	end.bytes[rank] = rank + 1;
	tell(socket, own, sizeof(own));
	hear(socket, peers, sizeof(peers));
	for (int i = 0; i < PROCESSES; i++)
		qp_connect(qps[i], peers[i]);
	for (int phase = 0; phase < 2; phase++) {
		tell(socket, "", 1);
		hear(socket, own, 1);
		for (int i = 0; !phase && i < PROCESSES; i++) {
			OK(post(qps[i], request_for(&end, peers[i], IBV_WR_RDMA_WRITE, rank, 1)));
			expect(end.cq, IBV_WC_SUCCESS);
		}
	}
	for (int i = 0; i < PROCESSES; i++)
		assert_int_equal(end.bytes[i], i + 1);
}

static void barrier(const struct child *children)
{
	char byte;

	for (int i = 0; i < PROCESSES; i++)
		hear(children[i].socket, &byte, 1);
	for (int i = 0; i < PROCESSES; i++)
		tell(children[i].socket, "", 1);
}

TEST(sixty_four_processes_all_reach_one_another)
{
	static struct card cards[PROCESSES][PROCESSES];
	struct child children[PROCESSES];

	for (int i = 0; i < PROCESSES; i++) {
		children[i] = child_start(all_to_all_member);
		tell(children[i].socket, &i, sizeof(i));
		hear(children[i].socket, cards[i], sizeof(cards[i]));
	}
	for (int i = 0; i < PROCESSES; i++) {
		struct card peers[PROCESSES];

		for (int j = 0; j < PROCESSES; j++)
			peers[j] = cards[j][i];
		tell(children[i].socket, peers, sizeof(peers));
	}
	barrier(children);
	barrier(children);
	for (int i = 0; i < PROCESSES; i++)
		child_finish(children[i]);
}

static void use_many_qps(void)
{
	static struct ibv_qp *qps[QPS];

	for (int i = 0; i < QPS; i++) {
		struct ibv_qp_init_attr init = qp_defaults(&a, IBV_QPT_RC);

		init.cap = (struct ibv_qp_cap){ 1, 1, 1, 1, 0 };
		qps[i] = REQUIRE(ibv_create_qp(a.pd, &init));
	}
	for (int i = 0; i < QPS; i++)
		qp_connect(qps[i], card_of(&a, qps[i ^ 1]));
	for (int i = 0; i < QPS; i++) {
		struct request write =
			request_for(&a, card_of(&a, qps[i]), IBV_WR_RDMA_WRITE, i, 1);

		write.wr.wr.rdma.remote_addr += QPS;
		OK(post(qps[i], write));
		expect(a.cq, IBV_WC_SUCCESS);
	}
	assert_memory_equal(a.bytes + QPS, a.bytes, QPS);
	for (int i = 0; i < QPS; i++)
		OK(ibv_destroy_qp(qps[i]));
}

/* The first round fills the tables; the second must then leave everything as it found it. */
static void assert_no_leak(void (*round)(void))
{
	int descriptors;
	size_t heap;

	round();
	descriptors = count_entries("/proc/self/fd");
	heap = heap_in_use();
	round();
	assert_int_equal(count_entries("/proc/self/fd"), descriptors);
	assert_in_range(heap_in_use(), 0, heap + HEAP_SLACK);
}

TEST(ten_thousand_qps_work_and_leak_nothing)
{
	open_both();
	assert_no_leak(use_many_qps);
}

/* The least CPU time to destroy one of that many QPs, each of which has an unread event. */
static uint64_t destruction_ns(struct ibv_srq *srq, int count)
{
	static struct ibv_qp *qps[QPS];
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < count; i++) {
		struct ibv_qp_init_attr init = qp_defaults(&a, IBV_QPT_RC);

		init.srq = srq;
		init.cap = (struct ibv_qp_cap){ 1, 1, 1, 1, 0 };
		qps[i] = REQUIRE(ibv_create_qp(a.pd, &init));
		qp_connect(qps[i], card_of(&a, qps[i]));
		OK(ibv_modify_qp(qps[i], &(struct ibv_qp_attr){ .qp_state = IBV_QPS_ERR },
				 IBV_QP_STATE));
	}
	for (int i = 0; i < count; i++) {
		uint64_t start = thread_cpu_ns(), used;

		assert_true(is_readable(a.context->async_fd, 0));
		OK(ibv_destroy_qp(qps[i * 7 % count]));
		used = thread_cpu_ns() - start;
		least = i < count / 2 && used < least ? used : least;
	}
	assert_false(is_readable(a.context->async_fd, 0));
	return least;
}

TEST(destroying_a_qp_costs_the_same_among_many_unread_events)
{
	struct ibv_srq *srq;

	open_both();
	srq = REQUIRE(ibv_create_srq(a.pd, &(struct ibv_srq_init_attr){ .attr = { 1, 1, 0 } }));
	assert_in_range(destruction_ns(srq, QPS), 0, 4 * destruction_ns(srq, 100));
	OK(ibv_destroy_srq(srq));
}

static void connect_many_times(void)
{
	struct rdma_event_channel *passive = REQUIRE(rdma_create_event_channel());
	struct rdma_cm_id *listener = cm_listen(passive, 0);

	for (int i = 0; i < CYCLES; i++) {
		struct rdma_event_channel *active = REQUIRE(rdma_create_event_channel());
		struct rdma_cm_id *client = cm_prepare(active, cm_port(listener)), *server;

		OK(rdma_connect(client, NULL));
		server = expect_event(passive, RDMA_CM_EVENT_CONNECT_REQUEST).event.id;
		cm_add_qp(server);
		OK(rdma_accept(server, NULL));
		expect_event(active, RDMA_CM_EVENT_ESTABLISHED);
		expect_event(passive, RDMA_CM_EVENT_ESTABLISHED);
		OK(rdma_disconnect(client));
		expect_event(passive, RDMA_CM_EVENT_DISCONNECTED);
		cm_destroy(server);
		expect_event(active, RDMA_CM_EVENT_DISCONNECTED);
		cm_destroy(client);
		rdma_destroy_event_channel(active);
	}
	cm_destroy(listener);
	rdma_destroy_event_channel(passive);
	sleep(TIMEWAIT_SECONDS);
}

TEST(a_thousand_connections_leak_nothing)
{
	assert_no_leak(connect_many_times);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(sixty_four_processes_all_reach_one_another, close_both),
		cmocka_unit_test_teardown(ten_thousand_qps_work_and_leak_nothing, close_both),
		cmocka_unit_test_teardown(destroying_a_qp_costs_the_same_among_many_unread_events,
					  close_both),
		cmocka_unit_test_teardown(a_thousand_connections_leak_nothing, close_both),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
