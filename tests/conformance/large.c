// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Large messages between processes that misbehave: they stop, deregister and unmap. */
#include "tests/conformance/cm_fixture.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static void transfer(struct card peer, enum ibv_wr_opcode opcode, uint32_t length,
		     enum ibv_wc_status status)
{
	OK(post(a.qp, request_for(&a, peer, opcode, 0, length)));
	expect(a.cq, status);
}

/* The link switches to bursts only once the peer has accepted the connection. */
static struct card meet_and_warm_up(struct child child)
{
	struct card peer = meet(&a, child.socket);

	for (int i = 0; i < 3; i++) {
		transfer(peer, IBV_WR_RDMA_WRITE, BUFFER_SIZE, IBV_WC_SUCCESS);
		transfer(peer, IBV_WR_RDMA_READ, BUFFER_SIZE, IBV_WC_SUCCESS);
	}
	tell(child.socket, "", 1);
	return peer;
}

static void await(int socket)
{
	char byte;

	hear(socket, &byte, 1);
}

static void be_met(struct end *end, int socket)
{
	meet(end, socket);
	await(socket);
}

static void stop(struct child child)
{
	OK(kill(child.pid, SIGSTOP));
	OK(waitid(P_PID, child.pid, &(siginfo_t){ 0 }, WSTOPPED));
}

static void cut(struct ibv_sge list[4], const struct end *end, uint32_t length, uint64_t *random)
{
	for (uint32_t i = 0, at = 0; i < 4; at += list[i++].length)
		list[i] =
			(struct ibv_sge){ (uintptr_t)end->bytes + at,
					  i == 3 ? length - at : random_below(random, length - at),
					  end->mr->lkey };
}

#define MESSAGES 40

static uint32_t length_of(uint64_t seed)
{
	return 1 + random_below(&seed, BUFFER_SIZE >> seed % 6);
}

static void checking_receiver(int socket)
{
	static uint8_t wanted[BUFFER_SIZE];
	uint64_t random = 2;
	struct end end;

	be_met(&end, socket);
	for (uint64_t seed = 0; seed < MESSAGES; seed++) {
		struct ibv_sge list[4];
		struct ibv_recv_wr wr = { 0, NULL, list, 4 }, *bad;

		cut(list, &end, BUFFER_SIZE, &random);
		OK(ibv_post_recv(end.qp, &wr, &bad));
		assert_int_equal(expect(end.cq, IBV_WC_SUCCESS).byte_len, length_of(seed));
		random_fill(seed, wanted, length_of(seed));
		assert_true(!memcmp(end.bytes, wanted, length_of(seed)));
	}
	await(socket);
}

static void send_scattered_messages(bool bar_the_way)
{
	struct child child = child_start(checking_receiver);
	struct card peer = meet_and_warm_up(child);
	uint64_t random = 1;

	for (uint64_t seed = 0; seed < MESSAGES; seed++) {
		struct request send = request_for(&a, peer, IBV_WR_SEND, 0, 0);
		struct ibv_sge list[4];

		if (bar_the_way && seed == MESSAGES / 2)
			OK(prctl(PR_SET_DUMPABLE, 0));
		cut(list, &a, length_of(seed), &random);
		send.wr.sg_list = list;
		send.wr.num_sge = 4;
		random_fill(seed, a.bytes, length_of(seed));
		OK(post(a.qp, send));
		expect(a.cq, IBV_WC_SUCCESS);
	}
	OK(prctl(PR_SET_DUMPABLE, 1));
	tell(child.socket, "", 1);
	child_finish(child);
}

TEST(scattered_messages_arrive_whole)
{
	send_scattered_messages(false);
}

TEST(they_go_on_arriving_when_the_senders_memory_is_closed_to_others)
{
	send_scattered_messages(true);
}

static void deregistering_target(int socket)
{
	struct end end;

	be_met(&end, socket);
	while (!__atomic_load_n(end.bytes, __ATOMIC_ACQUIRE))
		;
	OK(ibv_dereg_mr(end.mr));
	memset(end.bytes, 0, BUFFER_SIZE);
	await(socket);
	assert_zeros(end.bytes, BUFFER_SIZE);
}

TEST(nothing_is_written_after_ibv_dereg_mr_returns)
{
	struct child child = child_start(deregistering_target);
	struct card peer = meet_and_warm_up(child);
	struct ibv_wc wc = { 0 };

	memset(a.bytes, 1, BUFFER_SIZE);
	for (int in_flight = 0; !wc.status; in_flight -= ibv_poll_cq(a.cq, 1, &wc))
		for (; in_flight < 8; in_flight++)
			OK(post(a.qp, request_for(&a, peer, IBV_WR_RDMA_WRITE, 0, BUFFER_SIZE)));
	assert_int_equal(wc.status, IBV_WC_REM_ACCESS_ERR);
	tell(child.socket, "", 1);
	child_finish(child);
}

static void late_receiver(int socket)
{
	struct ibv_wc wc;
	struct end end;

	be_met(&end, socket);
	OK(post_receive(&end, 0, BUFFER_SIZE));
	tell(socket, "", 1);
	await(socket);
	for (uint64_t deadline = now_ms() + 100; now_ms() < deadline;)
		ibv_poll_cq(end.cq, 1, &wc);
	assert_null(memchr(end.bytes, 2, BUFFER_SIZE));
}

TEST(a_stopped_peer_holds_nobody_up_and_never_gets_a_buffer_that_was_given_back)
{
	for (int way = 0; way < 3; way++) {
		struct child child = child_start(late_receiver);
		struct card peer = meet_and_warm_up(child);

		await(child.socket);
		stop(child);
		memset(a.bytes, 1, BUFFER_SIZE);
		OK(post(a.qp, request_for(&a, peer, IBV_WR_SEND, 0, BUFFER_SIZE)));
		if (way == 0) {
			qp_move(a.qp, IBV_QPS_ERR);
			expect(a.cq, IBV_WC_WR_FLUSH_ERR);
		} else if (way == 1) {
			qp_move(a.qp, IBV_QPS_RESET);
		} else {
			OK(ibv_dereg_mr(a.mr));
			a.mr = REQUIRE(ibv_reg_mr(a.pd, a.bytes, BUFFER_SIZE, FULL_ACCESS));
		}
		memset(a.bytes, 2, BUFFER_SIZE);
		OK(kill(child.pid, SIGCONT));
		tell(child.socket, "", 1);
		child_finish(child);
		end_close(&a);
	}
}

static void reusing_target(int socket)
{
	struct end end;

	be_met(&end, socket);
	for (int round = 1; round <= MESSAGES; round++) {
		memset(end.bytes, round, BUFFER_SIZE);
		OK(post_receive(&end, 0, 0));
		tell(socket, "", 1);
		expect(end.cq, IBV_WC_SUCCESS);
	}
}

TEST(a_read_gets_its_bytes_before_a_later_send_frees_them)
{
	struct child child = child_start(reusing_target);
	struct card peer = meet_and_warm_up(child);
	/* On UDP, or with faults, only a fence guarantees this. */
	bool needs_fence = getenv("ADDRESS");

	for (int round = 1; round <= MESSAGES; round++) {
		struct request done = request_for(&a, peer, IBV_WR_SEND, 0, 0);

		await(child.socket);
		done.wr.send_flags |= needs_fence ? IBV_SEND_FENCE : 0;
		OK(post(a.qp, request_for(&a, peer, IBV_WR_RDMA_READ, 0, 65536)));
		OK(post(a.qp, done));
		usleep(2000);
		expect(a.cq, IBV_WC_SUCCESS);
		expect(a.cq, IBV_WC_SUCCESS);
		assert_null(memchr(a.bytes, round + 1, 65536));
	}
	child_finish(child);
}

static void bind_window(const struct end *end, struct ibv_mw *mw)
{
	struct ibv_mw_bind bind = { 0,
				    IBV_SEND_SIGNALED,
				    { end->mr, (uintptr_t)end->bytes, BUFFER_SIZE,
				      IBV_ACCESS_REMOTE_READ } };

	OK(ibv_bind_mw(end->qp, mw, &bind));
	expect(end->cq, IBV_WC_SUCCESS);
}

static void rebinding_target(int socket)
{
	struct ibv_mw *steady, *restless;
	struct end end;

	be_met(&end, socket);
	steady = REQUIRE(ibv_alloc_mw(end.pd, IBV_MW_TYPE_1));
	restless = REQUIRE(ibv_alloc_mw(end.pd, IBV_MW_TYPE_1));
	bind_window(&end, steady);
	tell(socket, &steady->rkey, sizeof(steady->rkey));
	while (!is_readable(socket, 0))
		bind_window(&end, restless);
}

TEST(binding_one_window_leaves_reads_through_another_alone)
{
	struct child child = child_start(rebinding_target);
	struct card peer = meet_and_warm_up(child);

	hear(child.socket, &peer.rkey, sizeof(peer.rkey));
	for (int i = 0; i < MESSAGES; i++)
		transfer(peer, IBV_WR_RDMA_READ, BUFFER_SIZE, IBV_WC_SUCCESS);
	tell(child.socket, "", 1);
	child_finish(child);
}

/* Their errors take seconds to come, so the healthy QP must be first. */
TEST(qps_whose_peers_are_gone_do_not_hold_up_the_one_that_works)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp *orphans[60];
	struct card nobody;

	connect_both(IBV_QPT_RC);
	init = qp_defaults(&a, IBV_QPT_RC);
	nobody = card_of(&b, b.qp);
	nobody.qpn ^= 0x8000;
	for (int i = 0; i < 60; i++) {
		orphans[i] = REQUIRE(ibv_create_qp(a.pd, &init));
		qp_connect(orphans[i], nobody);
		OK(post(orphans[i], request(IBV_WR_RDMA_WRITE, 0, BUFFER_SIZE)));
	}
	transfer(card_of(&b, b.qp), IBV_WR_RDMA_WRITE, BUFFER_SIZE, IBV_WC_SUCCESS);
	for (int i = 0; i < 60; i++)
		OK(ibv_destroy_qp(orphans[i]));
}

/* It starts inside a page, since s390x tells only in which page a fault was. */
static struct ibv_mr *register_and_unmap(const struct end *end)
{
	const size_t offset = 64, size = offset + BUFFER_SIZE;
	uint8_t *pages =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct ibv_mr *mr = REQUIRE(ibv_reg_mr(end->pd, pages + offset, BUFFER_SIZE, FULL_ACCESS));

	OK(munmap(pages, size));
	return mr;
}

static void unmapping_target(int socket)
{
	struct ibv_mr *mr;
	struct end end;

	be_met(&end, socket);
	end.mr = mr = register_and_unmap(&end);
	end.bytes = mr->addr;
	OK(post_receive(&end, 0, BUFFER_SIZE));
	tell(socket, mr, sizeof(*mr));
	await(socket);
}

static const struct {
	enum ibv_wr_opcode opcode;
	uint32_t length;
} accesses[] = {
	{ IBV_WR_SEND, 8 },
	{ IBV_WR_SEND, BUFFER_SIZE },
	{ IBV_WR_RDMA_WRITE, 8 },
	{ IBV_WR_RDMA_WRITE, BUFFER_SIZE },
	{ IBV_WR_RDMA_READ, 8 },
	{ IBV_WR_RDMA_READ, BUFFER_SIZE },
	{ IBV_WR_ATOMIC_FETCH_AND_ADD, 8 },
};

TEST(a_region_that_the_target_has_unmapped_is_an_error_and_no_crash)
{
	for (size_t i = 0; i < sizeof(accesses) / sizeof(*accesses); i++) {
		struct child child = child_start(unmapping_target);
		struct card peer = meet_and_warm_up(child);
		struct ibv_mr mr;

		hear(child.socket, &mr, sizeof(mr));
		peer.address = (uintptr_t)mr.addr;
		peer.rkey = mr.rkey;
		transfer(peer, accesses[i].opcode, accesses[i].length,
			 accesses[i].opcode == IBV_WR_SEND ? IBV_WC_REM_OP_ERR :
							     IBV_WC_REM_ACCESS_ERR);
		tell(child.socket, "", 1);
		child_finish(child);
		end_close(&a);
	}
}

static void plain_target(int socket)
{
	struct end end;

	be_met(&end, socket);
	OK(post_receive(&end, 0, BUFFER_SIZE));
	await(socket);
}

TEST(so_is_one_that_the_initiator_has_unmapped)
{
	for (size_t i = 0; i < sizeof(accesses) / sizeof(*accesses); i++) {
		struct child child = child_start(plain_target);
		struct card peer = meet_and_warm_up(child);
		struct request access =
			request_for(&a, peer, accesses[i].opcode, 0, accesses[i].length);
		struct ibv_mr *mr = register_and_unmap(&a);

		access.sge.addr = (uintptr_t)mr->addr;
		access.sge.lkey = mr->lkey;
		OK(post(a.qp, access));
		expect(a.cq, IBV_WC_LOC_PROT_ERR);
		OK(ibv_dereg_mr(mr));
		tell(child.socket, "", 1);
		child_finish(child);
		end_close(&a);
	}
}

static void exit_with_42(int signal)
{
	(void)signal;
	_exit(42);
}

/* As Python's subprocess does. */
static void reset_in_a_vfork_child(void)
{
	// NOLINTBEGIN(clang-analyzer-*)
	if (!vfork()) {
		signal(SIGSEGV, SIG_DFL);
		_exit(0);
	}
	// NOLINTEND(clang-analyzer-*)
}

static int status_of_a_crash(void (*before)(int signal), void (*after)(int signal))
{
	pid_t child = fork();
	int status;

	if (!child) {
		prctl(PR_SET_DUMPABLE, 0);
		signal(SIGSEGV, before);
		end_open(&a);
		if (after != before && signal(SIGSEGV, after) != before)
			_exit(1);
		reset_in_a_vfork_child();
		*(volatile char *)register_and_unmap(&a)->addr = 1;
		_exit(0);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	return status;
}

/* It comes first: the device takes the signal over when a process first registers memory. */
TEST(the_programs_own_faults_stay_its_own)
{
	assert_int_equal(status_of_a_crash(SIG_DFL, SIG_DFL), W_EXITCODE(0, SIGSEGV));
	assert_int_equal(status_of_a_crash(exit_with_42, exit_with_42), W_EXITCODE(42, 0));
	assert_int_equal(status_of_a_crash(SIG_DFL, exit_with_42), W_EXITCODE(42, 0));
	assert_int_equal(status_of_a_crash(exit_with_42, SIG_DFL), W_EXITCODE(0, SIGSEGV));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_programs_own_faults_stay_its_own),
		cmocka_unit_test_teardown(scattered_messages_arrive_whole, close_both),
		cmocka_unit_test_teardown(
			they_go_on_arriving_when_the_senders_memory_is_closed_to_others,
			close_both),
		cmocka_unit_test_teardown(nothing_is_written_after_ibv_dereg_mr_returns,
					  close_both),
		cmocka_unit_test_teardown(
			a_stopped_peer_holds_nobody_up_and_never_gets_a_buffer_that_was_given_back,
			close_both),
		cmocka_unit_test_teardown(
			a_region_that_the_target_has_unmapped_is_an_error_and_no_crash, close_both),
		cmocka_unit_test_teardown(a_read_gets_its_bytes_before_a_later_send_frees_them,
					  close_both),
		cmocka_unit_test_teardown(binding_one_window_leaves_reads_through_another_alone,
					  close_both),
		cmocka_unit_test_teardown(
			qps_whose_peers_are_gone_do_not_hold_up_the_one_that_works, close_both),
		cmocka_unit_test_teardown(so_is_one_that_the_initiator_has_unmapped, close_both),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
