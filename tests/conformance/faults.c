// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Each test runs `tussah fault` on this very process, and checks what the program then sees. */
#include "tests/conformance/cm_fixture.h"

#include <stdio.h>
#include <sys/wait.h>

static void inject(const char *faults)
{
	char pid[16];
	int status;
	pid_t child;

	snprintf(pid, sizeof(pid), "%d", getpid());
	child = fork();
	if (!child) {
		unsetenv("LD_PRELOAD");
		_exit(execlp("tussah", "tussah", "fault", pid, faults, NULL));
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	OK(status);
}

static void write_and_expect(uint32_t length, enum ibv_wc_status status)
{
	OK(post(a.qp, request(IBV_WR_RDMA_WRITE, 0, length)));
	expect(a.cq, status);
}

static enum ibv_port_state port_state(void)
{
	struct ibv_port_attr port;

	OK(ibv_query_port(a.context, 1, &port));
	return port.state;
}

TEST(the_nth_request_fails_unsent_and_later_ones_are_flushed)
{
	connect_both(IBV_QPT_RC);
	write_and_expect(8, IBV_WC_SUCCESS);
	inject("fail=rem_access_err@3");
	for (uint32_t i = 1; i <= 4; i++) {
		OK(post_receive(&b, 8 * i, 8));
		OK(post(a.qp, request(IBV_WR_SEND, 8 * i, 8)));
	}
	expect(a.cq, IBV_WC_SUCCESS);
	expect(a.cq, IBV_WC_SUCCESS);
	assert_int_equal(expect(a.cq, IBV_WC_REM_ACCESS_ERR).wr_id, 24);
	expect(a.cq, IBV_WC_WR_FLUSH_ERR);
	assert_int_equal(qp_state(a.qp), IBV_QPS_ERR);
	assert_memory_equal(a.bytes, b.bytes, 24);
	assert_zeros(b.bytes + 24, 16);
}

static int first_failure(const char *faults)
{
	struct ibv_wc wc = { 0 };
	int sent = 0;

	connect_both(IBV_QPT_RC);
	inject(faults);
	for (; !wc.status; sent++) {
		OK(post(a.qp, request(IBV_WR_RDMA_WRITE, 0, 8)));
		while (!ibv_poll_cq(a.cq, 1, &wc))
			;
	}
	assert_int_equal(wc.status, IBV_WC_GENERAL_ERR);
	close_both(NULL);
	return sent;
}

TEST(a_seed_repeats_the_same_faults)
{
	int first = first_failure("fail=general_err@1%,seed=5");

	assert_int_equal(first_failure("fail=general_err@1%,seed=5"), first);
	assert_int_not_equal(first_failure("fail=general_err@1%,seed=6"), first);
}

TEST(a_connection_outlives_a_short_outage_of_its_port)
{
	connect_both(IBV_QPT_RC);
	write_and_expect(8, IBV_WC_SUCCESS);
	inject("port=down@2");
	write_and_expect(16, IBV_WC_SUCCESS);
	OK(post(a.qp, request(IBV_WR_RDMA_WRITE, 0, BUFFER_SIZE)));
	expect_async(a.context, IBV_EVENT_PORT_ERR, NULL);
	assert_int_equal(port_state(), IBV_PORT_DOWN);
	expect_nothing(a.cq);
	assert_zeros(b.bytes + 16, BUFFER_SIZE - 16);
	inject("port=up@10ms");
	expect_async(a.context, IBV_EVENT_PORT_ACTIVE, NULL);
	assert_int_equal(port_state(), IBV_PORT_ACTIVE);
	expect(a.cq, IBV_WC_SUCCESS);
	assert_memory_equal(a.bytes, b.bytes, BUFFER_SIZE);
}

TEST(it_does_not_outlive_a_long_one)
{
	connect_both(IBV_QPT_RC);
	inject("port=down");
	write_and_expect(8, IBV_WC_RETRY_EXC_ERR);
	inject("none");
	assert_int_equal(port_state(), IBV_PORT_ACTIVE);
}

TEST(a_fatal_device_flushes_every_qp)
{
	connect_both(IBV_QPT_RC);
	OK(post_receive(&b, 0, 8));
	inject("device=fatal");
	expect_async(a.context, IBV_EVENT_DEVICE_FATAL, NULL);
	expect_async(b.context, IBV_EVENT_DEVICE_FATAL, NULL);
	expect(b.cq, IBV_WC_WR_FLUSH_ERR);
	write_and_expect(8, IBV_WC_WR_FLUSH_ERR);
}

TEST(delay_comes_and_goes_under_traffic_and_loses_nothing)
{
	uint64_t start;

	connect_both(IBV_QPT_RC);
	OK(post(a.qp, request(IBV_WR_RDMA_WRITE, 0, BUFFER_SIZE / 2)));
	inject("delay=20ms");
	expect(a.cq, IBV_WC_SUCCESS);
	start = now_ms();
	write_and_expect(8, IBV_WC_SUCCESS);
	assert_in_range(now_ms() - start, 2 * 20, TIMEOUT_MS);
	OK(post(a.qp, request(IBV_WR_RDMA_WRITE, BUFFER_SIZE / 2, BUFFER_SIZE / 2)));
	inject("none");
	expect(a.cq, IBV_WC_SUCCESS);
	assert_memory_equal(a.bytes, b.bytes, BUFFER_SIZE);
}

static void slow_receiver(int socket)
{
	struct end end;

	meet(&end, socket);
	inject("delay=10s");
	OK(post_receive(&end, 0, 8));
	tell(socket, "", 1);
	expect(end.cq, IBV_WC_SUCCESS);
}

TEST(a_delayed_ack_arrives_although_its_sender_has_exited)
{
	struct child child = child_start(slow_receiver);
	struct card peer = meet(&a, child.socket);
	char ready;

	hear(child.socket, &ready, 1);
	OK(post(a.qp, request_for(&a, peer, IBV_WR_SEND, 0, 8)));
	expect(a.cq, IBV_WC_SUCCESS);
	child_finish(child);
}

TEST(a_connect_is_rejected_or_times_out_and_the_next_one_arrives)
{
	struct rdma_event_channel *channel = REQUIRE(rdma_create_event_channel());
	struct rdma_cm_id *listener = cm_listen(channel, 0), *clients[3];

	for (int i = 0; i < 3; i++)
		clients[i] = cm_prepare(channel, cm_port(listener));
	inject("connect=reject,connect=timeout@2");
	OK(rdma_connect(clients[0], NULL));
	assert_int_equal(expect_event(channel, RDMA_CM_EVENT_REJECTED).event.status, 28);
	OK(rdma_connect(clients[1], NULL));
	assert_int_equal(expect_event(channel, RDMA_CM_EVENT_UNREACHABLE).event.status, -ETIMEDOUT);
	OK(rdma_connect(clients[2], NULL));
	cm_destroy(expect_event(channel, RDMA_CM_EVENT_CONNECT_REQUEST).event.id);
	expect_event(channel, RDMA_CM_EVENT_REJECTED);
	for (int i = 0; i < 3; i++)
		cm_destroy(clients[i]);
	cm_destroy(listener);
	rdma_destroy_event_channel(channel);
}

/* librdmacm keeps the device open, and with it the faults, so its test comes last. */
int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(the_nth_request_fails_unsent_and_later_ones_are_flushed,
					  close_both),
		cmocka_unit_test_teardown(a_seed_repeats_the_same_faults, close_both),
		cmocka_unit_test_teardown(a_connection_outlives_a_short_outage_of_its_port,
					  close_both),
		cmocka_unit_test_teardown(it_does_not_outlive_a_long_one, close_both),
		cmocka_unit_test_teardown(a_fatal_device_flushes_every_qp, close_both),
		cmocka_unit_test_teardown(delay_comes_and_goes_under_traffic_and_loses_nothing,
					  close_both),
		cmocka_unit_test_teardown(a_delayed_ack_arrives_although_its_sender_has_exited,
					  close_both),
		cmocka_unit_test(a_connect_is_rejected_or_times_out_and_the_next_one_arrives),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
