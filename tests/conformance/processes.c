// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Several processes: ones that sleep, fork and die. The broker dies too. */
#include "tests/conformance/cm_fixture.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>

#define PORT 7471

static void sleeping_target(int socket)
{
	struct end end;
	char done;

	meet(&end, socket);
	hear(socket, &done, 1);
}

static void round_trip(struct card peer, uint64_t seed)
{
	static uint8_t wanted[300000];

	random_fill(seed, wanted, sizeof(wanted));
	memcpy(a.bytes, wanted, sizeof(wanted));
	OK(post(a.qp, request_for(&a, peer, IBV_WR_RDMA_WRITE, 0, sizeof(wanted))));
	expect(a.cq, IBV_WC_SUCCESS);
	memset(a.bytes, 0, sizeof(wanted));
	OK(post(a.qp, request_for(&a, peer, IBV_WR_RDMA_READ, 0, sizeof(wanted))));
	expect(a.cq, IBV_WC_SUCCESS);
	assert_true(!memcmp(a.bytes, wanted, sizeof(wanted)));
}

TEST(one_sided_operations_complete_while_the_target_sleeps)
{
	struct child target = child_start(sleeping_target);
	struct card peer = meet(&a, target.socket);

	round_trip(peer, 1);
	OK(post(a.qp, request_for(&a, peer, IBV_WR_ATOMIC_FETCH_AND_ADD, 0, 8)));
	expect(a.cq, IBV_WC_SUCCESS);
	tell(target.socket, "", 1);
	child_finish(target);
}

/* It makes no verbs call. It spins on each write's last byte, and then checks all the others. */
static void spinning_target(int socket)
{
	struct end end;

	meet(&end, socket);
	for (uint8_t round = 1; round <= 20; round++) {
		while (__atomic_load_n(&end.bytes[BUFFER_SIZE - 1], __ATOMIC_ACQUIRE) != round)
			;
		for (int i = BUFFER_SIZE - 1; i >= 0; i--)
			if (end.bytes[i] != round)
				abort();
		tell(socket, "", 1);
	}
	hear(socket, end.bytes, 1);
}

TEST(the_last_byte_of_a_write_lands_last)
{
	struct child target = child_start(spinning_target);
	struct card peer = meet(&a, target.socket);

	for (int round = 1; round <= 20; round++) {
		memset(a.bytes, round, BUFFER_SIZE);
		OK(post(a.qp, request_for(&a, peer, IBV_WR_RDMA_WRITE, 0, BUFFER_SIZE)));
		expect(a.cq, IBV_WC_SUCCESS);
		hear(target.socket, a.bytes, 1);
	}
	tell(target.socket, "", 1);
	child_finish(target);
}

TEST(a_killed_peer_is_a_retry_error)
{
	struct child target = child_start(sleeping_target);
	struct card peer = meet(&a, target.socket);

	round_trip(peer, 1);
	child_kill(target);
	OK(post(a.qp, request_for(&a, peer, IBV_WR_RDMA_WRITE, 0, BUFFER_SIZE)));
	expect(a.cq, IBV_WC_RETRY_EXC_ERR);
}

#define PINGS 2000

static bool ends_by_exec;

/*
 * It polls and replies, so its ACKs are delayed until its replies. The last message gets no reply.
 */
static void abrupt_receiver(int socket)
{
	struct end end;
	struct card peer = meet(&end, socket);

	OK(post_receive(&end, 0, 8));
	for (int i = 0;; i++) {
		while (expect(end.cq, IBV_WC_SUCCESS).opcode != IBV_WC_RECV)
			;
		if (i == PINGS && ends_by_exec)
			execl("/bin/true", "true", NULL);
		if (i == PINGS)
			raise(SIGKILL);
		OK(post_receive(&end, 0, 8));
		OK(post(end.qp, request_for(&end, peer, IBV_WR_SEND, 8, 8)));
	}
}

TEST(a_receiver_that_is_killed_or_calls_exec_has_acknowledged_its_last_message)
{
	for (int round = 0; round < 6; round++) {
		struct child child;
		struct card peer;

		ends_by_exec = round % 2;
		child = child_start(abrupt_receiver);
		peer = meet(&a, child.socket);
		for (int i = 0; i <= PINGS; i++) {
			OK(post_receive(&a, 0, 8));
			OK(post(a.qp, request_for(&a, peer, IBV_WR_SEND, 8, 8)));
			for (int completions = i < PINGS ? 2 : 1; completions; completions--)
				expect(a.cq, IBV_WC_SUCCESS);
		}
		child_kill(child);
		end_close(&a);
	}
}

#define STREAM_LENGTH 24

static enum {
	THEN_SLEEP,
	THEN_DESTROY_QP,
	THEN_EXIT,
	STREAM_ENDINGS
} stream_ending;

/* It first polls for so long that the progress thread relies on that, and then never again. */
static void abrupt_streamer(int socket)
{
	struct end end;
	struct card peer = meet(&end, socket);

	memset(end.bytes, 's', STREAM_LENGTH);
	for (uint64_t until = now_ms() + 10; now_ms() < until;) {
		OK(post(end.qp, request_for(&end, peer, IBV_WR_RDMA_WRITE, 100, 8)));
		expect(end.cq, IBV_WC_SUCCESS);
	}
	hear(socket, end.bytes + 100, 1);
	for (int i = 0; i < STREAM_LENGTH; i++)
		OK(post(end.qp, request_for(&end, peer, IBV_WR_SEND, i, 1)));
	if (stream_ending == THEN_DESTROY_QP)
		OK(ibv_destroy_qp(end.qp));
	if (stream_ending != THEN_EXIT)
		hear(socket, end.bytes, 1);
}

TEST(a_stream_of_sends_arrives_though_its_sender_never_polls_again)
{
	/* A QP that is gone cannot resend what --fault has reordered. */
	unsigned int endings = getenv("TUSSAH_FAULT") ? THEN_DESTROY_QP : STREAM_ENDINGS;

	for (stream_ending = 0; stream_ending < endings; stream_ending++) {
		struct child child = child_start(abrupt_streamer);

		meet(&b, child.socket);
		for (int i = 0; i < STREAM_LENGTH; i++)
			OK(post_receive(&b, i, 1));
		tell(child.socket, "", 1);
		for (int i = 0; i < STREAM_LENGTH; i++) {
			expect(b.cq, IBV_WC_SUCCESS);
			assert_int_equal(b.bytes[i], 's');
		}
		if (stream_ending != THEN_EXIT)
			tell(child.socket, "", 1);
		child_finish(child);
		end_close(&b);
	}
}

static void forked_child(int socket)
{
	struct end fresh;
	struct card peer;

	assert_int_equal(post(a.qp, request_for(&a, card_of(&a, a.qp), IBV_WR_SEND, 0, 8)), EINVAL);
	end_close(&a);
	peer = meet(&fresh, socket);
	memset(fresh.bytes, 'c', 8);
	OK(post(fresh.qp, request_for(&fresh, peer, IBV_WR_RDMA_WRITE, 0, 8)));
	expect(fresh.cq, IBV_WC_SUCCESS);
}

TEST(a_parent_keeps_its_connection_and_a_child_starts_afresh)
{
	struct child target = child_start(sleeping_target), forked;
	struct card peer = meet(&a, target.socket);

	round_trip(peer, 1);
	OK(system("true"));
	forked = child_start(forked_child);
	meet(&b, forked.socket);
	child_finish(forked);
	assert_memory_equal(b.bytes, "cccccccc", 8);
	round_trip(peer, 2);
	child_kill(target);
}

static void do_nothing(int socket)
{
	(void)socket;
}

static _Atomic bool forking;

static void *keep_unmapping(void *unused)
{
	while (forking)
		munmap(mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1);
	return unused;
}

/* The child unmaps its copies of the rings, and must not wait for a lock of its parent's thread. */
static void a_child_starts_while_another_thread_unmaps(void **state)
{
	pthread_t thread;

	(void)state;
	connect_both(IBV_QPT_RC);
	round_trip(card_of(&b, b.qp), 1);
	forking = true;
	OK(pthread_create(&thread, NULL, keep_unmapping, NULL));
	for (int i = 0; i < 200 && forking; i++) {
		struct child child = child_start(do_nothing);

		forking = is_readable(child.socket, TIMEOUT_MS);
		child_kill(child);
	}
	assert_true(atomic_exchange(&forking, false));
	OK(pthread_join(thread, NULL));
}

static void cm_client(int socket)
{
	struct rdma_event_channel *channel = REQUIRE(rdma_create_event_channel());

	OK(rdma_connect(cm_prepare(channel, PORT), NULL));
	expect_event(channel, RDMA_CM_EVENT_ESTABLISHED);
	hear(socket, &channel, 1);
}

static struct rdma_cm_id *accept_one(struct rdma_event_channel *channel)
{
	struct rdma_cm_id *id = expect_event(channel, RDMA_CM_EVENT_CONNECT_REQUEST).event.id;

	cm_add_qp(id);
	OK(rdma_accept(id, NULL));
	expect_event(channel, RDMA_CM_EVENT_ESTABLISHED);
	return id;
}

/* The test runs in a PID namespace of its own, so there is only our broker to find. */
static pid_t find_broker(void)
{
	FILE *found = REQUIRE(popen("pgrep -x -r S,R tussah-broker", "r"));
	char line[32] = "0";

	if (!fgets(line, sizeof(line), found))
		line[0] = '0';
	pclose(found);
	return (pid_t)strtol(line, NULL, 10);
}

static void await_other_broker(pid_t old)
{
	pid_t found;

	for (uint64_t deadline = now_ms() + TIMEOUT_MS; !(found = find_broker()) || found == old;)
		assert_true(now_ms() < deadline);
}

static pid_t kill_broker(void)
{
	pid_t broker = find_broker();

	assert_true(broker > 1);
	OK(kill(broker, SIGKILL));
	return broker;
}

TEST(traffic_and_listeners_outlive_the_broker_and_a_dead_peer_is_disconnected)
{
	struct child target = child_start(sleeping_target), client;
	struct card peer = meet(&a, target.socket);
	struct rdma_event_channel *channel = REQUIRE(rdma_create_event_channel());
	struct rdma_cm_id *listener = cm_listen(channel, PORT), *server;

	for (int round = 0; round < 2; round++) {
		client = child_start(cm_client);
		server = accept_one(channel);
		await_other_broker(kill_broker());
		round_trip(peer, round);
		/* Once the client responds, it has given the new broker its teardown message. */
		OK(system("tussah status >/dev/null"));
		child_kill(client);
		expect_event(channel, RDMA_CM_EVENT_DISCONNECTED);
		cm_destroy(server);
	}
	cm_destroy(listener);
	rdma_destroy_event_channel(channel);
	child_kill(target);
}

/* Each pair of ends has two workers of its own. */
static void old_and_new_workers_outlive_the_broker(void **state)
{
	struct rdma_event_channel *channel = REQUIRE(rdma_create_event_channel());
	struct rdma_cm_id *listener = cm_listen(channel, PORT);
	struct end pairs[4][2];

	(void)state;
	for (int made = 0; made < 4; made++) {
		pid_t broker = kill_broker();

		a = b = (struct end){ 0 };
		connect_both(IBV_QPT_RC);
		pairs[made][0] = a;
		pairs[made][1] = b;
		await_other_broker(broker);
		for (int i = 0; i <= made; i++) {
			a = pairs[i][0];
			b = pairs[i][1];
			round_trip(card_of(&b, b.qp), made);
		}
	}
	for (int i = 0; i < 8; i++)
		end_close(&pairs[i / 2][i % 2]);
	a = b = (struct end){ 0 };
	cm_destroy(listener);
	rdma_destroy_event_channel(channel);
}

TEST(a_peer_that_dies_with_the_broker_is_disconnected)
{
	struct rdma_event_channel *channel = REQUIRE(rdma_create_event_channel());
	struct rdma_cm_id *listener = cm_listen(channel, PORT), *server;
	struct child client = child_start(cm_client);
	pid_t broker = find_broker();

	server = accept_one(channel);
	assert_true(broker > 1);
	OK(kill(broker, SIGSTOP));
	child_kill(client);
	OK(kill(broker, SIGKILL));
	/* On UDP the peer counts as remote, and no broker is left to send its DREQ. */
	if (!getenv("ADDRESS"))
		expect_event(channel, RDMA_CM_EVENT_DISCONNECTED);
	cm_destroy(server);
	cm_destroy(listener);
	rdma_destroy_event_channel(channel);
}

static int channel_fd;

static void reuse_channel_number(int socket)
{
	int file = memfd_create("log", 0);

	(void)socket;
	assert_int_equal(dup2(file, channel_fd), channel_fd);
	child_finish(child_start(do_nothing));
	assert_int_equal(write(channel_fd, "a line of the log", 17), 17);
	assert_int_equal(lseek(file, 0, SEEK_END), 17);
}

TEST(a_file_that_takes_a_channels_number_is_left_alone)
{
	struct rdma_event_channel *channel = REQUIRE(rdma_create_event_channel());

	channel_fd = channel->fd;
	child_finish(child_start(reuse_channel_number));
	rdma_destroy_event_channel(channel);
}

TEST(a_signal_that_the_program_blocks_late_is_not_taken_by_our_thread)
{
	sigset_t one;

	connect_both(IBV_QPT_RC);
	sigemptyset(&one);
	sigaddset(&one, SIGUSR2);
	OK(sigprocmask(SIG_BLOCK, &one, NULL));
	OK(kill(getpid(), SIGUSR2));
	usleep(20000);
	assert_int_equal(sigwaitinfo(&one, NULL), SIGUSR2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_peer_that_dies_with_the_broker_is_disconnected),
		cmocka_unit_test(a_file_that_takes_a_channels_number_is_left_alone),
		cmocka_unit_test_teardown(one_sided_operations_complete_while_the_target_sleeps,
					  close_both),
		cmocka_unit_test_teardown(a_child_starts_while_another_thread_unmaps, close_both),
		cmocka_unit_test(old_and_new_workers_outlive_the_broker),
		cmocka_unit_test_teardown(the_last_byte_of_a_write_lands_last, close_both),
		cmocka_unit_test_teardown(
			a_receiver_that_is_killed_or_calls_exec_has_acknowledged_its_last_message,
			close_both),
		cmocka_unit_test_teardown(
			a_stream_of_sends_arrives_though_its_sender_never_polls_again, close_both),
		cmocka_unit_test_teardown(a_killed_peer_is_a_retry_error, close_both),
		cmocka_unit_test_teardown(a_parent_keeps_its_connection_and_a_child_starts_afresh,
					  close_both),
		cmocka_unit_test_teardown(
			traffic_and_listeners_outlive_the_broker_and_a_dead_peer_is_disconnected,
			close_both),
		cmocka_unit_test_teardown(
			a_signal_that_the_program_blocks_late_is_not_taken_by_our_thread,
			close_both),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
