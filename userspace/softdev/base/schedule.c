// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/base/schedule.h"

#include <stdlib.h>

#define BLOCKED_RETRY_NS 200000

struct timer {
	u64 time;
	struct task *task;
};

int task_init(struct task *task, struct worker *worker, void (*run)(struct task *task))
{
	struct schedule *schedule = &worker->schedule;

	if (schedule->task_count + 1 >= schedule->heap_room) {
		u32 room = schedule->heap_room ? schedule->heap_room * 2 : 64;
		struct timer *larger = reallocarray(schedule->heap, room, sizeof(*schedule->heap));

		if (!larger)
			return -ENOMEM;
		schedule->heap = larger;
		schedule->heap_room = room;
	}
	schedule->task_count++;
	*task = (struct task){ .run = run, .worker = worker };
	list_init(&task->link);
	return 0;
}

static void put(struct schedule *schedule, u32 heap_index, struct timer timer)
{
	schedule->heap[heap_index] = timer;
	timer.task->heap_index = heap_index;
}

RARE static void sift(struct schedule *schedule, u32 heap_index, struct timer timer)
{
	for (; heap_index > 1 && timer.time < schedule->heap[heap_index / 2].time; heap_index /= 2)
		put(schedule, heap_index, schedule->heap[heap_index / 2]);
	for (u32 child; (child = 2 * heap_index) <= schedule->heap_count; heap_index = child) {
		child += child < schedule->heap_count &&
			 schedule->heap[child + 1].time < schedule->heap[child].time;
		if (schedule->heap[child].time >= timer.time)
			break;
		put(schedule, heap_index, schedule->heap[child]);
	}
	put(schedule, heap_index, timer);
}

static void stop_timer(struct task *task)
{
	struct schedule *schedule = &task->worker->schedule;
	u32 heap_index = task->heap_index;

	task->heap_index = 0;
	if (heap_index && heap_index < schedule->heap_count--)
		sift(schedule, heap_index, schedule->heap[schedule->heap_count + 1]);
}

void task_cancel(struct task *task)
{
	stop_timer(task);
	list_remove(&task->link);
	task->blocked = false;
}

void task_destroy(struct task *task)
{
	task_cancel(task);
	task->worker->schedule.task_count--;
}

static void enqueue(struct task *task, bool is_blocked)
{
	struct schedule *schedule = &task->worker->schedule;

	list_remove(&task->link);
	list_append(is_blocked ? &schedule->blocked : &schedule->ready, &task->link);
	task->blocked = is_blocked;
}

void task_wake(struct task *task)
{
	if (task->blocked || list_is_empty(&task->link))
		enqueue(task, false);
}

void task_block(struct task *task)
{
	enqueue(task, true);
}

void task_wake_by(struct task *task, u64 time)
{
	struct schedule *schedule = &task->worker->schedule;

	if (time != SCHEDULE_NEVER &&
	    (!task->heap_index || time < schedule->heap[task->heap_index].time))
		sift(schedule, task->heap_index ? task->heap_index : ++schedule->heap_count,
		     (struct timer){ time, task });
}

/*
 * Runs the tasks that are on the queue now. Those that are added meanwhile wait for the next round.
 */
static void run_each(struct list *queue)
{
	struct list end, *link;

	list_append(queue, &end);
	while ((link = list_pop(queue)) != &end) {
		struct task *task = container_of(link, struct task, link);

		task->blocked = false;
		task->run(task);
	}
}

static bool has_due_timer(const struct worker *worker)
{
	const struct schedule *schedule = &worker->schedule;

	return schedule->heap_count && schedule->heap[1].time <= worker->now;
}

RARE static bool run_all(struct worker *worker)
{
	struct schedule *schedule = &worker->schedule;

	while (has_due_timer(worker)) {
		struct task *task = schedule->heap[1].task;

		stop_timer(task);
		task_wake(task);
	}
	if (!list_is_empty(&schedule->blocked))
		run_each(&schedule->blocked);
	if (list_is_empty(&schedule->ready))
		return false;
	run_each(&schedule->ready);
	return true;
}

bool schedule_run(struct worker *worker)
{
	const struct schedule *schedule = &worker->schedule;

	return (!list_is_empty(&schedule->ready) || !list_is_empty(&schedule->blocked) ||
		has_due_timer(worker)) &&
	       run_all(worker);
}

u64 schedule_deadline(const struct worker *worker)
{
	const struct schedule *schedule = &worker->schedule;
	u64 timer = schedule->heap_count ? schedule->heap[1].time : SCHEDULE_NEVER;

	if (!list_is_empty(&schedule->ready))
		return 0;
	return list_is_empty(&schedule->blocked) ? timer :
						   min_u64(timer, worker->now + BLOCKED_RETRY_NS);
}
