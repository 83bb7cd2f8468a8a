// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What --explain says, and does not say. The program must be run with that option. */
#include "tests/conformance/fixture.h"

#include <sys/mman.h>

static int said, real_stderr;

static int start_listening(void **state)
{
	(void)state;
	said = memfd_create("said", 0);
	real_stderr = dup(STDERR_FILENO);
	return dup2(said, STDERR_FILENO) < 0;
}

/* Checks that it has said exactly one line, which holds `text`, or nothing if that is NULL. */
static void assert_said(const char *text)
{
	char lines[4096] = "";

	assert_true(pread(said, lines, sizeof(lines) - 1, 0) >= 0);
	dup2(real_stderr, STDERR_FILENO);
	if (text ? !strstr(lines, text) || strchr(lines, '\n')[1] : *lines)
		fail_msg("it said: %s", lines);
}

static int stop_listening(void **state)
{
	dup2(real_stderr, STDERR_FILENO);
	close(real_stderr);
	close(said);
	return close_both(state);
}

TEST(a_cause_is_given_once_and_not_for_each_flushed_request)
{
	struct request bad;

	connect_both(IBV_QPT_RC);
	bad = request(IBV_WR_RDMA_WRITE, 0, 8);
	bad.sge.lkey ^= 1;
	for (int i = 0; i < 10; i++)
		OK(post_receive(&a, 0, 8));
	OK(post(a.qp, bad));
	OK(post(a.qp, request(IBV_WR_RDMA_WRITE, 0, 8)));
	expect(a.cq, IBV_WC_LOC_PROT_ERR);
	for (int i = 0; i < 11; i++)
		expect(a.cq, IBV_WC_WR_FLUSH_ERR);
	assert_said("IBV_WC_LOC_PROT_ERR: key");
}

TEST(a_flush_that_the_program_asked_for_takes_one_line)
{
	connect_both(IBV_QPT_RC);
	for (int i = 0; i < 10; i++)
		OK(post_receive(&a, 0, 8));
	qp_move(a.qp, IBV_QPS_ERR);
	for (int i = 0; i < 10; i++)
		expect(a.cq, IBV_WC_WR_FLUSH_ERR);
	assert_said("all later requests are flushed");
}

TEST(packets_from_the_wrong_peer_are_explained_once)
{
	char lines[4096] = "";
	struct card stranger;

	connect_both(IBV_QPT_UC);
	stranger = card_of(&a, a.qp);
	stranger.qpn ^= 0x400000;
	qp_move(b.qp, IBV_QPS_RESET);
	qp_receive_from(b.qp, stranger);
	for (int i = 0; i < 3; i++) {
		OK(post(a.qp, request(IBV_WR_RDMA_WRITE, 0, 8)));
		expect(a.cq, IBV_WC_SUCCESS);
	}
	expect_nothing(b.cq);
	assert_true(pread(said, lines, sizeof(lines) - 1, 0) > 0);
	assert_null(strstr(REQUIRE(strstr(lines, "another peer")) + 1, "another peer"));
}

static void change_buffer_too_soon(enum ibv_qp_type type)
{
	connect_both(type);
	for (int round = 0; round < 2; round++) {
		OK(post_receive(&b, 0, 20000));
		OK(post(a.qp, request(IBV_WR_SEND, 0, 20000)));
		/* The message has arrived by now, but the program cannot know that. */
		usleep(2000);
		a.bytes[19999]++;
		expect(b.cq, IBV_WC_SUCCESS);
		expect(a.cq, IBV_WC_SUCCESS);
	}
	assert_said("was changed before its completion");
}

TEST(a_buffer_that_is_changed_before_its_completion_gets_one_warning)
{
	change_buffer_too_soon(IBV_QPT_RC);
}

TEST(so_does_one_whose_send_completes_at_once)
{
	change_buffer_too_soon(IBV_QPT_UC);
}

TEST(inline_data_a_polled_request_and_an_answered_one_get_none)
{
	struct request send;

	connect_both(IBV_QPT_RC);
	send = request(IBV_WR_RDMA_WRITE, 0, 8);
	OK(post(a.qp, send));
	expect(a.cq, IBV_WC_SUCCESS);
	a.bytes[0]++;
	send.wr.send_flags |= IBV_SEND_INLINE;
	OK(post(a.qp, send));
	a.bytes[0]++;
	expect(a.cq, IBV_WC_SUCCESS);
	OK(post_receive(&b, 0, 8));
	OK(post(a.qp, request(IBV_WR_SEND, 0, 8)));
	expect(b.cq, IBV_WC_SUCCESS);
	a.bytes[0]++;
	expect(a.cq, IBV_WC_SUCCESS);
	assert_said(NULL);
}

#define LISTENING(test) cmocka_unit_test_setup_teardown(test, start_listening, stop_listening)

int main(void)
{
	const struct CMUnitTest tests[] = {
		LISTENING(a_cause_is_given_once_and_not_for_each_flushed_request),
		LISTENING(a_flush_that_the_program_asked_for_takes_one_line),
		LISTENING(packets_from_the_wrong_peer_are_explained_once),
		LISTENING(a_buffer_that_is_changed_before_its_completion_gets_one_warning),
		LISTENING(so_does_one_whose_send_completes_at_once),
		LISTENING(inline_data_a_polled_request_and_an_answered_one_get_none),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
