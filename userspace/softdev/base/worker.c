// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/base/worker.h"

#include <stdlib.h>

#define CACHE_LINE 64

struct worker workers[MAX_WORKERS + 1];
_Atomic u32 worker_count = 1;

__attribute__((constructor(101))) static void init_workers(void)
{
	for (u32 i = 0; i < ARRAY_SIZE(workers); i++) {
		struct worker *worker = &workers[i];

		worker->index = i;
		worker->leader = i;
		worker->group = worker_bit(worker);
		worker->epoll_fd = -1;
		worker->counters = &worker->own_counters;
		list_init(&worker->schedule.ready);
		list_init(&worker->schedule.blocked);
	}
}

struct soft_counters workers_sum_counters(void)
{
	struct soft_counters sums = { 0 };

	for_each_worker(worker, all_workers())
		for (u32 i = 0; i < COUNTERS; i++)
			sums.of[i] += worker->counters->of[i];
	return sums;
}

void *alloc_cache_lines(size_t size)
{
	size_t whole = (size + CACHE_LINE - 1) & -(size_t)CACHE_LINE;
	void *memory = aligned_alloc(CACHE_LINE, whole);

	return memory ? memset(memory, 0, whole) : NULL;
}
