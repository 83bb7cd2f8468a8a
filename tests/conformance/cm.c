// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* rdma_cm, with both ends in this process. */
#include "tests/conformance/cm_fixture.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <pthread.h>
#include <rdma/rdma_verbs.h>
#include <stdio.h>
#include <sys/syscall.h>

#define CALLERS 5
#define NO_SERVICE 8
#define CONSUMER_REJECT 28

static struct rdma_event_channel *passive, *active;
static struct rdma_cm_id *listener, *client, *server;

static int set_up(void **state)
{
	(void)state;
	passive = REQUIRE(rdma_create_event_channel());
	active = REQUIRE(rdma_create_event_channel());
	listener = cm_listen(passive, 0);
	client = cm_prepare(active, cm_port(listener));
	server = NULL;
	return 0;
}

static int tear_down(void **state)
{
	struct rdma_cm_id *ids[] = { server, client, listener };

	(void)state;
	for (int i = 0; i < 3; i++)
		if (ids[i])
			cm_destroy(ids[i]);
	rdma_destroy_event_channel(passive);
	rdma_destroy_event_channel(active);
	return 0;
}

static struct rdma_conn_param with_data(const char *text)
{
	return (struct rdma_conn_param){
		.private_data = text,
		.private_data_len = strlen(text),
		.responder_resources = 2,
		.initiator_depth = 3,
		.retry_count = 7,
	};
}

static struct seen ask(void)
{
	struct rdma_conn_param param = with_data("hello");
	struct seen seen;

	OK(rdma_connect(client, &param));
	seen = expect_event(passive, RDMA_CM_EVENT_CONNECT_REQUEST);
	server = seen.event.id;
	return seen;
}

static void accept_request(void)
{
	struct rdma_conn_param param = with_data("welcome");

	cm_add_qp(server);
	OK(rdma_accept(server, &param));
	assert_string_equal((char *)expect_event(active, RDMA_CM_EVENT_ESTABLISHED).data,
			    "welcome");
	expect_event(server->channel, RDMA_CM_EVENT_ESTABLISHED);
}

static void send_a_byte(void)
{
	static char byte;
	struct ibv_mr *mr = REQUIRE(rdma_reg_msgs(server, &byte, 1));

	OK(rdma_post_recv(server, NULL, &byte, 1, mr));
	OK(rdma_post_send(client, NULL, "x", 1, NULL, IBV_SEND_INLINE));
	expect(server->recv_cq, IBV_WC_SUCCESS);
	assert_int_equal(byte, 'x');
	OK(rdma_dereg_mr(mr));
}

TEST(a_connection_carries_its_terms_and_ends_in_timewait)
{
	struct seen request = ask();

	assert_string_equal((char *)request.data, "hello");
	assert_ptr_equal(request.event.listen_id, listener);
	assert_int_equal(request.event.param.conn.private_data_len, 56);
	assert_int_equal(request.event.param.conn.responder_resources, 3);
	assert_int_equal(request.event.param.conn.initiator_depth, 2);
	assert_memory_equal(rdma_get_peer_addr(server), rdma_get_local_addr(client),
			    sizeof(struct sockaddr_in));
	accept_request();
	send_a_byte();
	OK(rdma_disconnect(client));
	expect_event(passive, RDMA_CM_EVENT_DISCONNECTED);
	OK(rdma_disconnect(server));
	expect_event(active, RDMA_CM_EVENT_DISCONNECTED);
	expect_event(active, RDMA_CM_EVENT_TIMEWAIT_EXIT);
}

TEST(a_rejection_carries_private_data)
{
	struct seen seen;

	ask();
	OK(rdma_reject(server, "go away", 8));
	seen = expect_event(active, RDMA_CM_EVENT_REJECTED);
	assert_int_equal(seen.event.status, CONSUMER_REJECT);
	assert_string_equal((char *)seen.data, "go away");
}

TEST(nobody_listening_is_a_rejection)
{
	cm_destroy(listener);
	listener = NULL;
	OK(rdma_connect(client, NULL));
	assert_int_equal(expect_event(active, RDMA_CM_EVENT_REJECTED).event.status, NO_SERVICE);
}

TEST(destroying_a_listener_rejects_its_waiting_requests)
{
	OK(rdma_connect(client, NULL));
	assert_true(is_readable(passive->fd, TIMEOUT_MS));
	cm_destroy(listener);
	listener = NULL;
	assert_false(is_readable(passive->fd, 0));
	expect_event(active, RDMA_CM_EVENT_REJECTED);
}

/* When this returns, the listeners have had all that we sent, even if packets are reordered. */
static void await_earlier_messages(void)
{
	struct rdma_event_channel *channel = REQUIRE(rdma_create_event_channel());
	struct rdma_cm_id *other = cm_listen(channel, 0);

	for (int i = 0; i < 3; i++)
		cm_connect_and_reject(other);
	cm_destroy(other);
	rdma_destroy_event_channel(channel);
}

/* Sends CALLERS requests, each with its number, to a new listener with a backlog of 1. */
static void overfill_a_backlog(struct rdma_cm_id *callers[CALLERS])
{
	cm_destroy(listener);
	OK(rdma_create_id(passive, &listener, NULL, RDMA_PS_TCP));
	OK(rdma_listen(listener, 1));
	for (uint8_t i = 0; i < CALLERS; i++) {
		callers[i] = cm_prepare(active, cm_port(listener));
		OK(rdma_connect(callers[i], &(struct rdma_conn_param){ .private_data = &i,
								       .private_data_len = 1 }));
		await_earlier_messages();
	}
}

TEST(requests_beyond_the_backlog_need_no_retry_and_can_be_withdrawn)
{
	struct rdma_cm_id *callers[CALLERS];
	unsigned int waiting = (1 << CALLERS) - 1 - (1 << 2);

	overfill_a_backlog(callers);
	cm_destroy(callers[2]);
	await_earlier_messages();
	while (waiting) {
		struct seen seen;

		assert_true(is_readable(passive->fd, 0));
		seen = expect_event(passive, RDMA_CM_EVENT_CONNECT_REQUEST);
		assert_true(waiting & 1 << seen.data[0]);
		waiting -= 1 << seen.data[0];
		cm_destroy(seen.event.id);
		cm_destroy(callers[seen.data[0]]);
	}
	assert_false(is_readable(passive->fd, 0));
}

TEST(destroying_a_listener_rejects_the_requests_beyond_its_backlog)
{
	struct rdma_cm_id *callers[CALLERS];

	overfill_a_backlog(callers);
	cm_destroy(listener);
	listener = NULL;
	await_earlier_messages();
	for (int i = 0; i < CALLERS; i++) {
		assert_true(is_readable(active->fd, 0));
		cm_destroy(expect_event(active, RDMA_CM_EVENT_REJECTED).event.id);
	}
}

TEST(destroying_one_end_disconnects_the_other)
{
	ask();
	accept_request();
	cm_destroy(server);
	server = NULL;
	expect_event(active, RDMA_CM_EVENT_DISCONNECTED);
}

TEST(a_slow_program_gets_a_repeated_request_only_once)
{
	ask();
	assert_false(is_readable(passive->fd, 1300));
	accept_request();
}

TEST(an_id_takes_its_events_to_another_channel)
{
	struct rdma_cm_event *event;

	OK(rdma_connect(client, NULL));
	assert_true(is_readable(passive->fd, TIMEOUT_MS));
	OK(rdma_migrate_id(listener, active));
	OK(fcntl(passive->fd, F_SETFL, O_NONBLOCK));
	assert_int_equal(rdma_get_cm_event(passive, &event), -1);
	assert_int_equal(errno, EAGAIN);
	server = expect_event(active, RDMA_CM_EVENT_CONNECT_REQUEST).event.id;
}

TEST(a_port_has_one_holder_and_private_data_a_limit)
{
	struct sockaddr_in address = device_address(cm_port(listener));
	struct rdma_conn_param param = { .private_data = (char[57]){ 0 }, .private_data_len = 57 };

	assert_int_equal(rdma_connect(client, &param), -1);
	assert_int_equal(errno, EINVAL);
	OK(rdma_create_id(passive, &server, NULL, RDMA_PS_TCP));
	assert_int_equal(rdma_bind_addr(server, (struct sockaddr *)&address), -1);
	assert_int_equal(errno, EADDRINUSE);
	cm_destroy(listener);
	listener = NULL;
	OK(rdma_bind_addr(server, (struct sockaddr *)&address));
}

TEST(an_address_with_no_route_is_an_error_event)
{
	struct sockaddr_in nowhere = device_address(1);

	inet_pton(AF_INET, "203.0.113.9", &nowhere.sin_addr);
	OK(rdma_create_id(passive, &server, NULL, RDMA_PS_TCP));
	OK(rdma_resolve_addr(server, NULL, (struct sockaddr *)&nowhere, 1000));
	expect_event(passive, RDMA_CM_EVENT_ADDR_ERROR);
}

/* With the kernel's RNR timer, one retry lasts for 655 ms. */
static void a_send_outlasts_a_late_receive_as_on_an_adapter(void **state)
{
	struct rdma_conn_param param = { .retry_count = 7, .rnr_retry_count = 2 };
	static char byte;
	struct ibv_mr *mr;
	struct ibv_wc wc;

	(void)state;
	ask();
	cm_add_qp(server);
	OK(rdma_accept(server, &param));
	expect_event(active, RDMA_CM_EVENT_ESTABLISHED);
	expect_event(server->channel, RDMA_CM_EVENT_ESTABLISHED);
	mr = REQUIRE(rdma_reg_msgs(server, &byte, 1));
	OK(rdma_post_send(client, NULL, "x", 1, NULL, IBV_SEND_INLINE | IBV_SEND_SIGNALED));
	usleep(100000);
	OK(rdma_post_recv(server, NULL, &byte, 1, mr));
	assert_int_equal(rdma_get_send_comp(client, &wc), 1);
	assert_int_equal(wc.status, IBV_WC_SUCCESS);
	assert_int_equal(rdma_get_recv_comp(server, &wc), 1);
	assert_int_equal(byte, 'x');
	OK(rdma_dereg_mr(mr));
}

struct waiter {
	struct rdma_event_channel *channel;
	_Atomic int thread_id, error;
};

static void *wait_for_one_event(void *argument)
{
	struct waiter *waiter = argument;
	struct rdma_event_channel channel = *waiter->channel;
	struct rdma_cm_event *event;

	waiter->thread_id = (int)syscall(SYS_gettid);
	if (rdma_get_cm_event(&channel, &event))
		waiter->error = errno;
	else
		rdma_ack_cm_event(event);
	return NULL;
}

static bool is_asleep(int thread_id)
{
	char path[64], state = 0;
	FILE *stat;

	snprintf(path, sizeof(path), "/proc/self/task/%d/stat", thread_id);
	stat = REQUIRE(fopen(path, "re"));
	assert_int_equal(fscanf(stat, "%*s (%*[^)]) %c", &state), 1);
	fclose(stat);
	return state == 'S';
}

static void close_channels_under_their_waiters(int socket)
{
	static struct waiter waiters[100];
	struct sockaddr_in address = device_address(0);

	(void)socket;
	for (int i = 0; i < 100; i++) {
		struct rdma_cm_id *id;
		pthread_t thread;

		waiters[i].channel = REQUIRE(rdma_create_event_channel());
		OK(rdma_create_id(waiters[i].channel, &id, NULL, RDMA_PS_TCP));
		OK(pthread_create(&thread, NULL, wait_for_one_event, &waiters[i]));
		while (!waiters[i].thread_id || !is_asleep(waiters[i].thread_id))
			usleep(100);
		OK(rdma_resolve_addr(id, NULL, (struct sockaddr *)&address, 1000));
		OK(rdma_destroy_id(id));
		rdma_destroy_event_channel(waiters[i].channel);
		usleep(1000);
		assert_int_equal(waiters[i].error, 0);
	}
	_exit(0);
}

/* rping ends in this way, and exits with an error if the waiting call fails. */
static void closing_a_channel_does_not_fail_a_call_that_waits_on_it(void **state)
{
	(void)state;
	child_finish(child_start(close_channels_under_their_waiters));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(closing_a_channel_does_not_fail_a_call_that_waits_on_it),
		cmocka_unit_test_setup_teardown(a_connection_carries_its_terms_and_ends_in_timewait,
						set_up, tear_down),
		cmocka_unit_test_setup_teardown(a_send_outlasts_a_late_receive_as_on_an_adapter,
						set_up, tear_down),
		cmocka_unit_test_setup_teardown(a_rejection_carries_private_data, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(nobody_listening_is_a_rejection, set_up, tear_down),
		cmocka_unit_test_setup_teardown(destroying_a_listener_rejects_its_waiting_requests,
						set_up, tear_down),
		cmocka_unit_test_setup_teardown(
			requests_beyond_the_backlog_need_no_retry_and_can_be_withdrawn, set_up,
			tear_down),
		cmocka_unit_test_setup_teardown(
			destroying_a_listener_rejects_the_requests_beyond_its_backlog, set_up,
			tear_down),
		cmocka_unit_test_setup_teardown(destroying_one_end_disconnects_the_other, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(a_slow_program_gets_a_repeated_request_only_once,
						set_up, tear_down),
		cmocka_unit_test_setup_teardown(an_id_takes_its_events_to_another_channel, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(a_port_has_one_holder_and_private_data_a_limit,
						set_up, tear_down),
		cmocka_unit_test_setup_teardown(an_address_with_no_route_is_an_error_event, set_up,
						tear_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
