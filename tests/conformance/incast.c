// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* incast SENDERS MEBIBYTES: that many processes write that much in all to one. Prints MiB/s. */
#include "tests/conformance/cm_fixture.h"

#include <stdio.h>

#define MAX_SENDERS 8
#define DEPTH 4

static long senders, mebibytes;

static void sender(int socket)
{
	struct end end;
	struct card peer = meet(&end, socket);
	uint64_t seed;

	hear(socket, &seed, sizeof(seed));
	random_fill(seed, end.bytes, BUFFER_SIZE);
	OK(ibv_req_notify_cq(end.cq, 0));
	for (long posted = 0, done = 0; done < mebibytes / senders;) {
		struct ibv_cq *cq;
		struct ibv_wc wc;
		void *context;

		for (; posted < done + DEPTH && posted < mebibytes / senders; posted++)
			OK(post(end.qp,
				request_for(&end, peer, IBV_WR_RDMA_WRITE, 0, BUFFER_SIZE)));
		OK(ibv_get_cq_event(end.channel, &cq, &context));
		OK(ibv_req_notify_cq(end.cq, 0));
		for (; ibv_poll_cq(end.cq, 1, &wc) == 1; done++)
			assert_int_equal(wc.status, IBV_WC_SUCCESS);
	}
}

TEST(all_senders_get_through)
{
	static uint8_t wanted[BUFFER_SIZE];
	static struct child children[MAX_SENDERS];
	static struct end ends[MAX_SENDERS];
	uint64_t start;

	assert_in_range(senders, 1, MAX_SENDERS);
	for (long i = 0; i < senders; i++)
		children[i] = child_start(sender);
	for (long i = 0; i < senders; i++)
		meet(&ends[i], children[i].socket);
	start = now_ms();
	for (long i = 0; i < senders; i++)
		tell(children[i].socket, &(uint64_t){ i }, sizeof(uint64_t));
	for (long i = 0; i < senders; i++)
		child_finish(children[i]);
	printf("%.0f MiB/s\n", 1000.0 * (double)mebibytes / (double)(now_ms() - start));
	for (long i = 0; i < senders; i++) {
		random_fill(i, wanted, BUFFER_SIZE);
		assert_true(!memcmp(ends[i].bytes, wanted, BUFFER_SIZE));
	}
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(all_senders_get_through) };

	senders = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
	mebibytes = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
	return cmocka_run_group_tests(tests, NULL, NULL);
}
