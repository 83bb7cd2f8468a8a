// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * A system call costs twenty times as much as a small packet, so a stream of posts is sent in
 * batches. A stream is a run of posts with less than GAP_NS between them. Its first post is always
 * sent at once, and so is every post of a run that is shorter than SHORTEST_STREAM. But a QP with
 * DEEP_QUEUE WQEs in flight is streaming too, though its program may poll between any two posts.
 *
 * The other posts only leave their WQEs in the send queue, so nothing completes before it has been
 * sent. Their QPs run when the batch is full or old, or at the first poll after the stream's end.
 *
 * A program may never poll. During standby the progress thread would notice that only after
 * milliseconds, so a timerfd wakes it within ALARM_NS. A batch that was late doubles the length
 * that counts as a stream, so that a program with this habit is soon not batched at all.
 */
#include "userspace/softdev/engine/post_batch.h"

#include "userspace/softdev/link/link.h"

#include <stdlib.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define GAP_NS 1500
#define SHORTEST_STREAM 4u
#define DEEP_QUEUE 16u
#define MAX_POSTS 64
#define OLDEST_NS 20000
/* Setting the alarm is a system call, so one setting serves until ALARM_MARGIN_NS are left. */
#define ALARM_NS 200000
#define ALARM_MARGIN_NS 40000
/* A batch is late if it has waited longer than its posts would have taken one by one. */
#define SEND_NS 3000
#define MAX_DOUBLINGS 10
#define DOUBLING_LASTS_NS 50000000

struct post_batch {
	struct task timer;
	struct fd_watch alarm;
	u64 alarm_at; /* 0 if it is not set */
	u64 first_post_at, last_post_at, halves_at;
	u64 run_length, last_run_length;
	u32 doublings;
	bool awaits_round; /* none has run since the last post */
	u32 count;
	struct task *tasks[MAX_POSTS];
};

static void set_alarm(struct post_batch *batch, u64 time)
{
	struct itimerspec setting = { .it_value = { time / 1000000000, time % 1000000000 } };

	batch->alarm_at = time;
	timerfd_settime(batch->alarm.fd, TFD_TIMER_ABSTIME, &setting, NULL);
}

/* One run serves all of a QP's posts, unless it uses up its budget and asks for another. */
void post_batch_run(struct worker *worker)
{
	struct post_batch *batch = worker->post_batch;

	if (!batch)
		return;
	for (u32 i = 0; i < batch->count; i++) {
		struct task *task = batch->tasks[i];

		if (!i || task != batch->tasks[i - 1] || task_is_ready(task))
			task->run(task);
	}
	batch->count = 0;
}

static u64 batch_due_at(const struct post_batch *batch)
{
	return min_u64(batch->last_post_at + GAP_NS, batch->first_post_at + OLDEST_NS);
}

/* Only the first round after a post tells. A later one may have waited for our own sending. */
static void judge_lateness(struct post_batch *batch, u64 now)
{
	if (!batch->count || !batch->awaits_round)
		return;
	batch->awaits_round = false;
	if (now > batch->last_post_at + OLDEST_NS + (u64)batch->count * SEND_NS) {
		batch->doublings += batch->doublings < MAX_DOUBLINGS;
		batch->halves_at = now + DOUBLING_LASTS_NS;
	} else if (batch->doublings) {
		batch->doublings--;
	}
}

/*
 * The task stays ready while a batch waits, so that a polling thread does not yield its CPU. Such a
 * thread also cancels the alarm here, so that the progress thread stays asleep.
 */
static void run_batch_if_due(struct task *timer)
{
	struct post_batch *batch = container_of(timer, struct post_batch, timer);
	u64 now = timer->worker->now;

	judge_lateness(batch, now);
	if (batch->count && now < batch_due_at(batch)) {
		task_wake(timer);
		return;
	}
	post_batch_run(timer->worker);
	if (now + ALARM_MARGIN_NS < batch->alarm_at)
		task_wake_by(timer, batch->alarm_at - ALARM_MARGIN_NS);
	else if (batch->alarm_at)
		set_alarm(batch, 0);
}

static void take_alarm(struct fd_watch *alarm)
{
	struct post_batch *batch = container_of(alarm, struct post_batch, alarm);

	set_alarm(batch, 0);
	judge_lateness(batch, clock_ns());
	post_batch_run(alarm->worker);
}

/* Counts a post. After one stream, the next run is taken for another from its second post on. */
static bool continues_stream(struct post_batch *batch, u64 now)
{
	u32 shortest;

	if (now - batch->last_post_at > GAP_NS) {
		batch->last_run_length = batch->run_length;
		batch->run_length = 1;
		if (batch->doublings && now > batch->halves_at) {
			batch->doublings--;
			batch->halves_at = now + DOUBLING_LASTS_NS;
		}
		return false;
	}
	shortest = SHORTEST_STREAM << batch->doublings;
	return ++batch->run_length >= shortest || batch->last_run_length >= shortest;
}

static void start_batch(struct post_batch *batch, u64 now)
{
	batch->first_post_at = now;
	task_wake(&batch->timer);
	if (now + ALARM_MARGIN_NS < batch->alarm_at)
		return;
	set_alarm(batch, now + ALARM_NS);
	batch->last_post_at = clock_ns();
}

void post_batch_add(struct task *task, u32 in_flight)
{
	struct worker *worker = task->worker;
	struct post_batch *batch = worker->post_batch;
	u64 now = worker->now;
	bool is_stream = continues_stream(batch, now) || in_flight >= DEEP_QUEUE
									      << batch->doublings;

	batch->tasks[batch->count++] = task;
	if (!is_stream || batch->count == MAX_POSTS ||
	    (batch->count > 1 && now - batch->first_post_at > OLDEST_NS)) {
		post_batch_run(worker);
		link_flush(worker);
		/* The gap is the program's own time, without ours. */
		worker_tick(worker);
		batch->last_post_at = worker->now;
		return;
	}
	batch->last_post_at = now;
	batch->awaits_round = true;
	if (batch->count == 1)
		start_batch(batch, now);
}

int post_batch_alarm(const struct worker *worker)
{
	return worker->post_batch ? worker->post_batch->alarm.fd : -1;
}

int post_batch_open(struct worker *worker)
{
	struct post_batch *batch;

	if (!softdev.has_netdev || worker == control_worker)
		return 0;
	batch = alloc_cache_lines(sizeof(*batch));
	if (!batch || task_init(&batch->timer, worker, run_batch_if_due)) {
		free(batch);
		return -ENOMEM;
	}
	worker->post_batch = batch;
	batch->alarm.ready = take_alarm;
	batch->alarm.fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	return batch->alarm.fd < 0 ? -errno : watch_add(worker, &batch->alarm);
}

void post_batch_close(struct worker *worker)
{
	struct post_batch *batch = worker->post_batch;

	if (!batch)
		return;
	watch_close(&batch->alarm);
	task_destroy(&batch->timer);
	free(batch);
	worker->post_batch = NULL;
}
