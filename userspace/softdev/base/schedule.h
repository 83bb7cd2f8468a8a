/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Each worker's run queue and timers. Each QP and each rdma_cm ID has a task, which runs under its
 * worker's lock in whichever thread makes progress.
 */
#ifndef TUSSAH_SOFTDEV_BASE_SCHEDULE_H
#define TUSSAH_SOFTDEV_BASE_SCHEDULE_H

#include "userspace/softdev/base/softdev.h"

#define SCHEDULE_NEVER (~(u64)0)

struct task {
	void (*run)(struct task *task);
	struct worker *worker;
	struct list link; /* on the list of ready tasks, or of blocked ones */
	u32 heap_index;	  /* its index in the heap of timers; 0 if it has no timer */
	bool blocked;
};

/* Reserves a timer, so that no later call on the task can fail. Returns 0 or -ENOMEM. */
int task_init(struct task *task, struct worker *worker, void (*run)(struct task *task));
void task_destroy(struct task *task);
void task_cancel(struct task *task);

void task_wake(struct task *task);
/* Runs the task at `time`, unless its timer is already set to an earlier time. */
void task_wake_by(struct task *task, u64 time);
/* Retries the task in every round. The progress thread may still sleep briefly between rounds. */
void task_block(struct task *task);

static inline bool task_is_ready(const struct task *task)
{
	return !task->blocked && !list_is_empty(&task->link);
}

/* Runs each task that is ready, blocked or due, once. Returns whether any was ready or due. */
bool schedule_run(struct worker *worker);
u64 schedule_deadline(const struct worker *worker);

#endif
