// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * usage: calls_objects KIND COUNT [BYTES]
 * Creates COUNT objects of one kind, and destroys them, the oldest first. It repeats that for a
 * while, and prints the microseconds for one object.
 */
#include "programs.h"

#include <arpa/inet.h>
#include <rdma/rdma_cma.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#define SECONDS 0.05
#define DEPTH 16

static struct ibv_pd *pd;
static struct ibv_cq *cq;
static struct ibv_srq *srq;
static struct rdma_event_channel *channel;
static char *memory;
static size_t bytes;

static void *create_mr(long index)
{
	return ibv_reg_mr(pd, memory + index * bytes, bytes,
			  IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE);
}

/* The least that an adapter's driver does for a region is to pin its pages. */
static void *lock_pages(long index)
{
	return mlock(memory + index * bytes, bytes) ? NULL : memory + index * bytes;
}

static void *create_cq(long index)
{
	(void)index;
	return ibv_create_cq(pd->context, DEPTH, NULL, NULL, 0);
}

static void *create_qp(long index)
{
	struct ibv_qp_init_attr init = {
		NULL, cq, cq, srq, { DEPTH, DEPTH, 1, 1, 0 }, IBV_QPT_RC, 1
	};
	struct ibv_qp *qp = ibv_create_qp(pd, &init);

	(void)index;
	if (qp)
		connect_qp(qp, qp->qp_num);
	return qp;
}

/* Each leaves an IBV_EVENT_QP_LAST_WQE_REACHED that nobody reads. */
static void *create_failed_qp(long index)
{
	struct ibv_srq_init_attr shared = { .attr = { DEPTH, 1, 0 } };
	struct ibv_qp_attr failed = { .qp_state = IBV_QPS_ERR };
	struct ibv_qp *qp;

	MUST(srq || (srq = ibv_create_srq(pd, &shared)));
	qp = create_qp(index);
	MUST(qp && !ibv_modify_qp(qp, &failed, IBV_QP_STATE));
	return qp;
}

static void *create_ah(long index)
{
	static struct ibv_ah_attr attr = { .is_global = 1, .port_num = 1 };

	MUST(index || !ibv_query_gid(pd->context, 1, 0, &attr.grh.dgid));
	return ibv_create_ah(pd, &attr);
}

/* Each leaves an RDMA_CM_EVENT_ADDR_RESOLVED that nobody reads. */
static void *create_id(long index)
{
	struct sockaddr_in to = { AF_INET, htons(1), { htonl(INADDR_LOOPBACK) }, { 0 } };
	struct rdma_cm_id *id;

	(void)index;
	MUST(channel || (channel = rdma_create_event_channel()));
	MUST(!rdma_create_id(channel, &id, NULL, RDMA_PS_TCP));
	return rdma_resolve_addr(id, NULL, (struct sockaddr *)&to, 1000) ? NULL : id;
}

/* clang-format off */
static int destroy_mr(void *mr) { return ibv_dereg_mr(mr); }
static int unlock_pages(void *pages) { return munlock(pages, bytes); }
static int destroy_cq(void *queue) { return ibv_destroy_cq(queue); }
static int destroy_qp(void *qp) { return ibv_destroy_qp(qp); }
static int destroy_ah(void *ah) { return ibv_destroy_ah(ah); }
static int destroy_id(void *id) { return rdma_destroy_id(id); }
/* clang-format on */

static const struct object_kind {
	const char *name;
	void *(*create)(long index);
	int (*destroy)(void *object);
} kinds[] = {
	{ "mr", create_mr, destroy_mr },
	{ "mlock", lock_pages, unlock_pages },
	{ "cq", create_cq, destroy_cq },
	{ "qp", create_qp, destroy_qp },
	{ "failed-qp", create_failed_qp, destroy_qp },
	{ "ah", create_ah, destroy_ah },
	{ "id", create_id, destroy_id },
	{ 0 },
};

static void cycle(const struct object_kind *kind, void **objects, long count)
{
	for (long i = 0; i < count; i++)
		MUST((objects[i] = kind->create(i)));
	for (long i = 0; i < count; i++)
		MUST(!kind->destroy(objects[i]));
}

int main(int argc, char **argv)
{
	const struct object_kind *kind = kinds;
	long count = argc > 2 ? strtol(argv[2], NULL, 10) : 0, done = 0;
	void **objects;
	double start;

	MUST(count > 0 && (objects = calloc(count, sizeof(*objects))));
	while (kind->name && strcmp(kind->name, argv[1]) != 0)
		kind++;
	MUST(kind->name);
	bytes = argc > 3 ? strtoul(argv[3], NULL, 10) : 0;
	memory = mmap(NULL, count * bytes + 1, PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	pd = open_first_device();
	MUST(memory != MAP_FAILED && (cq = create_cq(0)));
	/* The first object starts threads or the broker, which is part of a program's start. */
	cycle(kind, objects, 1);
	for (start = seconds(); seconds() - start < SECONDS; done += count)
		cycle(kind, objects, count);
	printf("%.4f\n", (seconds() - start) / (double)done * 1e6);
	free(objects);
	return 0;
}
