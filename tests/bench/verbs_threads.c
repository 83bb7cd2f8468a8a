// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * usage: verbs_threads THREADS BYTES MESSAGES
 * Each thread sends that many messages over its own pair of RC QPs, and receives them too. The QPs
 * share a context and a PD. Prints the millions of messages a second that all threads moved.
 */
#include "programs.h"

#include <pthread.h>
#include <stdio.h>

#define MAX_THREADS 8
#define DEPTH 32

static struct qp_pair {
	struct ibv_qp *qps[2];
	struct ibv_sge buffers[2];
	pthread_t thread;
} pairs[MAX_THREADS];
static long messages;

static void make_pair(struct qp_pair *pair, struct ibv_pd *pd, uint32_t bytes)
{
	for (int i = 0; i < 2; i++) {
		struct ibv_cq *cq = ibv_create_cq(pd->context, DEPTH, NULL, NULL, 0);
		struct ibv_qp_init_attr init = {
			NULL, cq, cq, NULL, { DEPTH, DEPTH, 1, 1, 0 }, IBV_QPT_RC, 1
		};
		void *buffer = aligned_alloc(4096, (bytes + 4095) & -4096);
		struct ibv_mr *mr = ibv_reg_mr(pd, buffer, bytes, IBV_ACCESS_LOCAL_WRITE);

		MUST(cq && mr && (pair->qps[i] = ibv_create_qp(pd, &init)));
		pair->buffers[i] = (struct ibv_sge){ (uintptr_t)buffer, bytes, mr->lkey };
	}
	for (int i = 0; i < 2; i++)
		connect_qp(pair->qps[i], pair->qps[!i]->qp_num);
}

static int take_completions(struct ibv_cq *cq)
{
	struct ibv_wc done[DEPTH];
	int count = ibv_poll_cq(cq, DEPTH, done);

	for (int i = 0; i < count; i++)
		MUST(done[i].status == IBV_WC_SUCCESS);
	return count;
}

static void *drive(void *context)
{
	struct qp_pair *pair = context;
	struct ibv_send_wr send = { .sg_list = &pair->buffers[0],
				    .num_sge = 1,
				    .opcode = IBV_WR_SEND },
			   *bad_send;
	struct ibv_recv_wr receive = { .sg_list = &pair->buffers[1], .num_sge = 1 }, *bad_receive;

	for (long posted = 0, sent = 0, received = 0; sent < messages || received < messages;) {
		for (; posted < messages && posted - sent < DEPTH && posted - received < DEPTH;
		     posted++)
			MUST(!ibv_post_recv(pair->qps[1], &receive, &bad_receive) &&
			     !ibv_post_send(pair->qps[0], &send, &bad_send));
		received += take_completions(pair->qps[1]->recv_cq);
		sent += take_completions(pair->qps[0]->send_cq);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	long threads = argc == 4 ? strtol(argv[1], NULL, 10) : 0;
	struct ibv_pd *pd;
	double start;

	MUST(threads >= 1 && threads <= MAX_THREADS);
	pd = open_first_device();
	messages = strtol(argv[3], NULL, 10);
	for (long i = 0; i < threads; i++)
		make_pair(&pairs[i], pd, strtoul(argv[2], NULL, 10));
	start = seconds();
	for (long i = 0; i < threads; i++)
		MUST(!pthread_create(&pairs[i].thread, NULL, drive, &pairs[i]));
	for (long i = 0; i < threads; i++)
		MUST(!pthread_join(pairs[i].thread, NULL));
	printf("%.4f\n", (double)(threads * messages) / (seconds() - start) / 1e6);
	return 0;
}
