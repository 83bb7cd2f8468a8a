// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A peer on this host that is stopped, as in a debugger, for longer than every timeout. */
#include "tests/conformance/cm_fixture.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

/* The fixture's QPs give up after 2.2 s, an XRC relay after 2 s, and the CM after 17.2 s. */
#define TRANSPORT_PAUSE_MS 3500
#define CM_PAUSE_MS 20000
#define PORT 7473
#define QPS 40
#define PART (BUFFER_SIZE / 4)

static void await_stop(struct child child)
{
	OK(waitid(P_PID, child.pid, &(siginfo_t){ 0 }, WSTOPPED));
}

static void stop(struct child child)
{
	OK(kill(child.pid, SIGSTOP));
	await_stop(child);
}

static void await(int socket)
{
	char byte;

	hear(socket, &byte, 1);
}

static void finish(struct child child)
{
	tell(child.socket, "", 1);
	child_finish(child);
}

static void idle_target(int socket)
{
	struct end end;

	meet(&end, socket);
	await(socket);
}

static void expect_silence(int milliseconds)
{
	struct ibv_wc wc;

	usleep(milliseconds * 1000);
	assert_int_equal(ibv_poll_cq(a.cq, 1, &wc), 0);
}

/* Connects a further QP of `end`. */
static struct ibv_qp *add_qp(struct end *end, int socket, enum ibv_qp_type type, uint8_t retries)
{
	struct ibv_qp_init_attr init = qp_defaults(end, type);
	struct ibv_qp *qp = REQUIRE(ibv_create_qp(end->pd, &init));
	struct card card = card_of(end, qp);

	tell(socket, &card, sizeof(card));
	hear(socket, &card, sizeof(card));
	retry_count = retries;
	qp_connect(qp, card);
	retry_count = 7;
	tell(socket, "", 1);
	await(socket);
	return qp;
}

/* UDP drops what a stopped process has no room for, and only retries can make up for that. */
static uint8_t retries_of(int index)
{
	return getenv("ADDRESS") || index % 2 ? 7 : 0;
}

static void busy_target(int socket)
{
	static uint8_t wanted[BUFFER_SIZE];
	struct end end;

	meet(&end, socket);
	random_fill(2, end.bytes + 3 * PART, PART);
	for (int i = 0; i < QPS; i++) {
		end.qp = add_qp(&end, socket, IBV_QPT_RC, 7);
		OK(post_receive(&end, PART, PART));
	}
	tell(socket, "", 1);
	await(socket);
	for (int i = 0; i < QPS; i++)
		assert_int_equal(expect(end.cq, IBV_WC_SUCCESS).byte_len, PART);
	random_fill(1, wanted, BUFFER_SIZE);
	assert_true(!memcmp(end.bytes, wanted, 2 * PART));
	assert_int_equal(*(uint64_t *)(end.bytes + 2 * PART), QPS);
}

static uint64_t cpu_ms(void)
{
	struct timespec used;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
	return used.tv_sec * 1000 + used.tv_nsec / 1000000;
}

TEST(everything_that_is_queued_for_a_stopped_peer_completes_when_it_continues)
{
	static uint8_t wanted[PART];
	struct child target = child_start(busy_target);
	struct card peer = meet(&a, target.socket);
	struct request add = request_for(&a, peer, IBV_WR_ATOMIC_FETCH_AND_ADD, 2 * PART, 8);
	struct ibv_qp *qps[QPS];
	uint64_t cpu;

	random_fill(1, a.bytes, BUFFER_SIZE);
	add.wr.wr.atomic.compare_add = 1;
	for (int i = 0; i < QPS; i++)
		qps[i] = add_qp(&a, target.socket, IBV_QPT_RC, retries_of(i));
	await(target.socket);
	stop(target);
	for (int i = 0; i < QPS; i++) {
		OK(post(qps[i], add));
		OK(post(qps[i], request_for(&a, peer, IBV_WR_RDMA_READ, 3 * PART, PART)));
		OK(post(qps[i], request_for(&a, peer, IBV_WR_RDMA_WRITE, 0, PART)));
		OK(post(qps[i], request_for(&a, peer, IBV_WR_SEND, PART, PART)));
	}
	expect_silence(TRANSPORT_PAUSE_MS);
	cpu = cpu_ms();
	expect_silence(1000);
	assert_in_range(cpu_ms() - cpu, 0, 100);
	OK(kill(target.pid, SIGCONT));
	for (int i = 0; i < 4 * QPS; i++)
		expect(a.cq, IBV_WC_SUCCESS);
	random_fill(2, wanted, PART);
	assert_true(!memcmp(a.bytes + 3 * PART, wanted, PART));
	finish(target);
	for (int i = 0; i < QPS; i++)
		OK(ibv_destroy_qp(qps[i]));
}

static void stopping_reader(int socket)
{
	static uint8_t wanted[BUFFER_SIZE];
	struct end end;
	struct card peer = meet(&end, socket);
	struct ibv_qp *qp = add_qp(&end, socket, IBV_QPT_RC, retries_of(0));

	for (int i = 0; i < QUEUE_DEPTH; i++)
		OK(post(qp, request_for(&end, peer, IBV_WR_RDMA_READ, 0, BUFFER_SIZE)));
	raise(SIGSTOP);
	for (int i = 0; i < QUEUE_DEPTH; i++)
		expect(end.cq, IBV_WC_SUCCESS);
	random_fill(1, wanted, BUFFER_SIZE);
	assert_true(!memcmp(end.bytes, wanted, BUFFER_SIZE));
	await(socket);
}

TEST(a_reader_that_stops_gets_all_its_responses)
{
	struct child reader = child_start(stopping_reader);
	struct ibv_qp *qp;

	meet(&a, reader.socket);
	random_fill(1, a.bytes, BUFFER_SIZE);
	qp = add_qp(&a, reader.socket, IBV_QPT_RC, 7);
	await_stop(reader);
	expect_silence(TRANSPORT_PAUSE_MS);
	OK(kill(reader.pid, SIGCONT));
	finish(reader);
	OK(ibv_destroy_qp(qp));
}

static void uc_target(int socket)
{
	struct end end;

	meet(&end, socket);
	end.qp = add_qp(&end, socket, IBV_QPT_UC, 0);
	for (int i = 0; i < 4; i++)
		OK(post_receive(&end, 0, BUFFER_SIZE));
	raise(SIGSTOP);
	for (int i = 0; i < 4; i++)
		assert_int_equal(expect(end.cq, IBV_WC_SUCCESS).byte_len, BUFFER_SIZE);
	await(socket);
}

TEST(uc_loses_nothing_in_shared_memory_and_ud_does_not_wait)
{
	struct ibv_qp_init_attr init;
	struct ibv_ah_attr address;
	struct request datagram;
	struct child target;
	struct ibv_qp *qp;
	struct card peer;

	if (getenv("ADDRESS")) {
		print_message("UC may lose packets on UDP\n");
		skip();
	}
	target = child_start(uc_target);
	peer = meet(&a, target.socket);
	qp = add_qp(&a, target.socket, IBV_QPT_UC, 0);
	await_stop(target);
	for (int i = 0; i < 4; i++)
		OK(post(qp, request_for(&a, peer, IBV_WR_SEND, 0, BUFFER_SIZE)));
	end_open(&b);
	init = qp_defaults(&b, IBV_QPT_UD);
	b.qp = REQUIRE(ibv_create_qp(b.pd, &init));
	qp_connect(b.qp, peer);
	address = address_of(peer.gid);
	datagram = request_for(&b, peer, IBV_WR_SEND, 0, 1024);
	datagram.wr.wr.ud.ah = REQUIRE(ibv_create_ah(b.pd, &address));
	datagram.wr.wr.ud.remote_qpn = peer.qpn;
	for (int i = 0; i < 1000; i++) {
		OK(post(b.qp, datagram));
		expect(b.cq, IBV_WC_SUCCESS);
	}
	expect_silence(500);
	OK(kill(target.pid, SIGCONT));
	for (int i = 0; i < 4; i++)
		expect(a.cq, IBV_WC_SUCCESS);
	finish(target);
	OK(ibv_destroy_ah(datagram.wr.wr.ud.ah));
	OK(ibv_destroy_qp(qp));
}

TEST(a_peer_that_is_killed_while_it_is_stopped_is_a_retry_error)
{
	struct child target = child_start(idle_target);
	struct card peer = meet(&a, target.socket);

	stop(target);
	OK(post(a.qp, request_for(&a, peer, IBV_WR_RDMA_WRITE, 0, BUFFER_SIZE)));
	expect_silence(TRANSPORT_PAUSE_MS);
	child_kill(target);
	expect(a.cq, IBV_WC_RETRY_EXC_ERR);
}

/* The second peer takes the first one's slot, and we have not yet seen that one die. */
static void a_peer_that_is_killed_and_started_again_may_stop_again(void **state)
{
	(void)state;
	end_open(&b);
	for (int round = 0; round < 2; round++) {
		struct child target = child_start(idle_target);
		struct card peer = meet(&a, target.socket);

		stop(target);
		OK(post(a.qp, request_for(&a, peer, IBV_WR_RDMA_WRITE, 0, 8)));
		expect_silence(TRANSPORT_PAUSE_MS);
		end_close(&a);
		child_kill(target);
	}
}

static bool uses_up_descriptors;

static void target_without_qp(int socket)
{
	struct end end;

	meet(&end, socket);
	qp_move(end.qp, IBV_QPS_ERR);
	OK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 128, 128 }));
	while (uses_up_descriptors && dup(socket) >= 0)
		;
	tell(socket, "", 1);
	await(socket);
}

TEST(a_running_peer_whose_qp_is_gone_is_a_retry_error_even_if_it_has_no_descriptors)
{
	for (int round = 0; round < 2; round++) {
		struct child target;
		struct card peer;

		uses_up_descriptors = round;
		target = child_start(target_without_qp);
		peer = meet(&a, target.socket);
		await(target.socket);
		OK(post(a.qp, request_for(&a, peer, IBV_WR_RDMA_WRITE, 0, 8)));
		expect(a.cq, IBV_WC_RETRY_EXC_ERR);
		finish(target);
		end_close(&a);
	}
}

static int domain_file;

static struct ibv_xrcd *open_domain(const struct end *end)
{
	struct ibv_xrcd_init_attr attr = { IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS,
					   domain_file, O_CREAT };

	return REQUIRE(ibv_open_xrcd(end->context, &attr));
}

static void srq_owner(int socket)
{
	struct ibv_srq_init_attr_ex attr = {
		.attr = { 1, 1, 0 },
		.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD |
			     IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ,
		.srq_type = IBV_SRQT_XRC,
	};
	struct ibv_recv_wr wr = { 0 }, *bad;
	struct ibv_srq *srq;
	struct end end;
	uint32_t number;

	end_open(&end);
	attr.pd = end.pd;
	attr.cq = end.cq;
	attr.xrcd = open_domain(&end);
	srq = REQUIRE(ibv_create_srq_ex(end.context, &attr));
	OK(ibv_post_srq_recv(srq, &wr, &bad));
	OK(ibv_get_srq_num(srq, &number));
	tell(socket, &number, sizeof(number));
	expect(end.cq, IBV_WC_SUCCESS);
	await(socket);
}

TEST(an_xrc_request_waits_for_the_stopped_owner_of_its_srq)
{
	struct ibv_qp_init_attr_ex receiver = { .qp_type = IBV_QPT_XRC_RECV,
						.comp_mask = IBV_QP_INIT_ATTR_XRCD };
	struct ibv_qp_init_attr sender;
	struct request send;
	struct child owner;

	domain_file = memfd_create("domain", 0);
	owner = child_start(srq_owner);
	open_both();
	receiver.xrcd = open_domain(&b);
	b.qp = REQUIRE(ibv_create_qp_ex(b.context, &receiver));
	sender = qp_defaults(&a, IBV_QPT_XRC_SEND);
	a.qp = REQUIRE(ibv_create_qp(a.pd, &sender));
	qp_receive_from(b.qp, card_of(&a, a.qp));
	qp_connect(a.qp, card_of(&b, b.qp));
	send = request(IBV_WR_SEND, 0, 0);
	hear(owner.socket, &send.wr.qp_type.xrc.remote_srqn, sizeof(uint32_t));
	stop(owner);
	OK(post(a.qp, send));
	expect_silence(TRANSPORT_PAUSE_MS);
	OK(kill(owner.pid, SIGCONT));
	expect(a.cq, IBV_WC_SUCCESS);
	finish(owner);
	close(domain_file);
}

static void accept_id(struct rdma_cm_id *id)
{
	cm_add_qp(id);
	OK(rdma_accept(id, NULL));
}

static struct rdma_cm_id *next_request(struct rdma_event_channel *channel)
{
	return expect_event(channel, RDMA_CM_EVENT_CONNECT_REQUEST).event.id;
}

/*
 * When it stops, it has one request that it has seen and whose listener it has destroyed, and its
 * own request is on its way. Two more requests come while it is stopped.
 */
static void cm_peer(int socket)
{
	struct rdma_event_channel *channels[4];
	struct rdma_cm_id *listener, *seen, *own;

	for (int i = 0; i < 4; i++)
		channels[i] = REQUIRE(rdma_create_event_channel());
	listener = cm_listen(channels[0], PORT);
	cm_listen(channels[1], PORT + 1);
	cm_listen_in(channels[2], PORT + 2, RDMA_PS_UDP);
	own = cm_prepare(channels[3], PORT + 3);
	tell(socket, "", 1);
	seen = next_request(channels[0]);
	cm_destroy(listener);
	OK(rdma_connect(own, NULL));
	raise(SIGSTOP);
	accept_id(seen);
	accept_id(next_request(channels[1]));
	accept_id(next_request(channels[2]));
	for (int i = 0; i < 4; i++)
		if (i != 2)
			expect_event(channels[i], RDMA_CM_EVENT_ESTABLISHED);
	await(socket);
}

static void doomed_listener(int socket)
{
	cm_listen(REQUIRE(rdma_create_event_channel()), PORT + 4);
	raise(SIGSTOP);
	await(socket);
}

TEST(rdma_cm_waits_for_a_stopped_peer_but_not_once_it_is_dead)
{
	struct child peer = child_start(cm_peer), doomed = child_start(doomed_listener);
	struct rdma_event_channel *channel = REQUIRE(rdma_create_event_channel());
	struct rdma_cm_id *listener = cm_listen(channel, PORT + 3);
	struct rdma_cm_id *ids[5] = {
		cm_prepare(channel, PORT),
		cm_prepare(channel, PORT + 1),
		cm_prepare_in(channel, PORT + 2, RDMA_PS_UDP),
		cm_prepare(channel, PORT + 4),
	};

	await(peer.socket);
	OK(rdma_connect(ids[0], NULL));
	await_stop(peer);
	await_stop(doomed);
	accept_id(ids[4] = next_request(channel));
	for (int i = 1; i < 4; i++)
		OK(rdma_connect(ids[i], NULL));
	assert_false(is_readable(channel->fd, CM_PAUSE_MS));
	child_kill(doomed);
	assert_ptr_equal(expect_event(channel, RDMA_CM_EVENT_REJECTED).event.id, ids[3]);
	OK(kill(peer.pid, SIGCONT));
	for (int i = 0; i < 4; i++)
		expect_event(channel, RDMA_CM_EVENT_ESTABLISHED);
	finish(peer);
	for (int i = 0; i < 5; i++)
		cm_destroy(ids[i]);
	cm_destroy(listener);
	rdma_destroy_event_channel(channel);
}

#define WITH_ENDS(test) cmocka_unit_test_teardown(test, close_both)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_ENDS(everything_that_is_queued_for_a_stopped_peer_completes_when_it_continues),
		WITH_ENDS(a_reader_that_stops_gets_all_its_responses),
		WITH_ENDS(uc_loses_nothing_in_shared_memory_and_ud_does_not_wait),
		WITH_ENDS(a_peer_that_is_killed_while_it_is_stopped_is_a_retry_error),
		WITH_ENDS(
			a_running_peer_whose_qp_is_gone_is_a_retry_error_even_if_it_has_no_descriptors),
		WITH_ENDS(a_peer_that_is_killed_and_started_again_may_stop_again),
		WITH_ENDS(an_xrc_request_waits_for_the_stopped_owner_of_its_srq),
		cmocka_unit_test(rdma_cm_waits_for_a_stopped_peer_but_not_once_it_is_dead),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
