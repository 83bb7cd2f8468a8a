// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * mixed_batch PEER: the receiver for tests/system/verbs/mixed_batch.py, at the IPv4 address PEER.
 * It prints the numbers of four QPs that have a worker each, and checks what they receive.
 */
#include "tests/conformance/fixture.h"

#include <arpa/inet.h>
#include <stdio.h>

#define ENDS 4
#define MESSAGES 6
#define PEER_QPN 0x100
#define ROOM 1024
/* A UD packet has 8 more bytes of headers, and all packets of a batch have the same size. */
#define RC_LENGTH 72
#define UD_LENGTH 64

static struct card peer = { .gid.raw = { [10] = 0xff, 0xff } };

static void check_messages(const struct end *end, int index)
{
	bool is_ud = end->qp->qp_type == IBV_QPT_UD;
	uint8_t wanted[RC_LENGTH];

	for (int i = 0; i < MESSAGES; i++) {
		struct ibv_wc wc = expect(end->cq, IBV_WC_SUCCESS);
		const uint8_t *bytes = end->bytes + wc.wr_id;

		memset(wanted, 16 * index + i, sizeof(wanted));
		assert_int_equal(wc.byte_len, is_ud ? GRH_SIZE + UD_LENGTH : RC_LENGTH);
		assert_memory_equal(bytes + (is_ud ? GRH_SIZE : 0), wanted,
				    is_ud ? UD_LENGTH : RC_LENGTH);
		if (is_ud)
			assert_memory_equal(bytes + GRH_SIZE - 8, peer.gid.raw + 12, 4);
	}
}

TEST(each_qp_gets_its_packets_of_a_batch_in_order)
{
	struct end ends[ENDS];

	for (int i = 0; i < ENDS; i++) {
		struct ibv_qp_init_attr init;

		end_open(&ends[i]);
		init = qp_defaults(&ends[i], i % 2 ? IBV_QPT_UD : IBV_QPT_RC);
		ends[i].qp = REQUIRE(ibv_create_qp(ends[i].pd, &init));
		peer.qpn = PEER_QPN + i;
		qp_connect(ends[i].qp, peer);
		for (int message = 0; message < MESSAGES; message++)
			OK(post_receive(&ends[i], message * ROOM, ROOM));
	}
	printf("QPs: %u %u %u %u\n", ends[0].qp->qp_num, ends[1].qp->qp_num, ends[2].qp->qp_num,
	       ends[3].qp->qp_num);
	fflush(stdout);
	for (int i = 0; i < ENDS; i++)
		check_messages(&ends[i], i);
	for (int i = 0; i < ENDS; i++)
		end_close(&ends[i]);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_qp_gets_its_packets_of_a_batch_in_order),
	};

	if (argc != 2 || inet_pton(AF_INET, argv[1], peer.gid.raw + 12) != 1)
		return 2;
	return cmocka_run_group_tests(tests, NULL, NULL);
}
