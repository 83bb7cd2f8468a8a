// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/link/faults.h"

#include "userspace/softdev/base/schedule.h"

#include <stdlib.h>

#define MAX_REORDER_NS 500000
#define MAX_DELAYED_FRAMES 16384

struct held_frame {
	struct list link;
	u64 due_at;
	struct link_envelope envelope;
	u32 length;
	u8 bytes[];
};

struct fault_state {
	u64 random;
	struct task timer;
	/* This waits until the next frame has been sent, or MAX_REORDER_NS has passed. */
	struct held_frame *reordered;
	struct list delayed; /* in the order in which they are due */
	u32 delayed_count;
	struct list sent_at_exit;
};

bool faults_on;

static struct faults in_force;

/* If there is no memory, the frame is lost, and this returns NULL. */
static struct held_frame *hold(struct worker *worker, const struct link_envelope *envelope,
			       const u8 *frame, u32 length, u64 wait)
{
	struct held_frame *held = malloc(sizeof(*held) + length);

	count(worker, COUNT_UNDELIVERABLE, !held);
	if (!held)
		return NULL;
	*held = (struct held_frame){ .due_at = clock_ns() + wait,
				     .envelope = *envelope,
				     .length = length };
	memcpy(held->bytes, frame, length);
	task_wake_by(&worker->faults->timer, held->due_at);
	return held;
}

static void put_or_delay(struct worker *worker, const struct link_envelope *envelope,
			 const u8 *frame, u32 length)
{
	struct held_frame *held =
		in_force.delay ? hold(worker, envelope, frame, length, in_force.delay) : NULL;

	if (held)
		list_append(&worker->faults->delayed, &held->link);
	worker->faults->delayed_count += !!held;
	if (!in_force.delay)
		link_put(worker, envelope, frame, length);
}

static void release_reordered(struct worker *worker)
{
	struct held_frame *held = worker->faults->reordered;

	worker->faults->reordered = NULL;
	if (held)
		put_or_delay(worker, &held->envelope, held->bytes, held->length);
	free(held);
}

/* A frame that finds its ring full stays first in the queue, unless all must go `now`. */
static void release_due(struct worker *worker, u64 now)
{
	struct fault_state *state = worker->faults;

	if (state->reordered && state->reordered->due_at <= now)
		release_reordered(worker);
	else if (state->reordered)
		task_wake_by(&state->timer, state->reordered->due_at);
	list_for_each(link, &state->delayed) {
		struct held_frame *held = container_of(link, struct held_frame, link);

		if (held->due_at > now) {
			task_wake_by(&state->timer, held->due_at);
			return;
		}
		if (now != SCHEDULE_NEVER && link_is_full(worker, &held->envelope, held->length)) {
			task_block(&state->timer);
			return;
		}
		link_put(worker, &held->envelope, held->bytes, held->length);
		list_remove(link);
		state->delayed_count--;
		free(held);
	}
}

static void run_timer(struct task *timer)
{
	release_due(timer->worker, timer->worker->now);
}

/* Each worker has its own random sequence, which depends only on the seed and its index. */
static void start_sequence(struct worker *worker)
{
	worker->faults->random = in_force.seed ^ (u64)worker->index << 48;
}

int faults_open(struct worker *worker)
{
	struct fault_state *state = alloc_cache_lines(sizeof(*state));

	if (!state || task_init(&state->timer, worker, run_timer)) {
		free(state);
		return -ENOMEM;
	}
	list_init(&state->delayed);
	list_init(&state->sent_at_exit);
	worker->faults = state;
	start_sequence(worker);
	return 0;
}

void faults_close(struct worker *worker)
{
	struct fault_state *state = worker->faults;

	if (!state)
		return;
	task_destroy(&state->timer);
	list_for_each(link, &state->delayed)
		free(link);
	list_for_each(link, &state->sent_at_exit)
		free(link);
	free(state->reordered);
	free(state);
	worker->faults = NULL;
}

void faults_set(const struct faults *faults)
{
	bool is_sooner = !faults || faults->delay < in_force.delay;

	faults_on = faults;
	in_force = faults ? *faults : NO_FAULTS;
	for_each_worker(worker, all_workers()) {
		if (!worker->faults)
			continue;
		if (is_sooner)
			release_due(worker, SCHEDULE_NEVER);
		if (in_force.has_seed)
			start_sequence(worker);
	}
}

/* This may run in a signal handler, so it frees nothing. */
void faults_release_at_exit(struct worker *worker)
{
	struct fault_state *state = worker->faults;

	if (!state)
		return;
	if (state->reordered)
		list_append(&state->delayed, &state->reordered->link);
	state->reordered = NULL;
	state->delayed_count = 0;
	for (struct list *link; (link = list_pop(&state->delayed));) {
		struct held_frame *held = container_of(link, struct held_frame, link);

		link_put(worker, &held->envelope, held->bytes, held->length);
		list_append(&state->sent_at_exit, link);
	}
}

bool faults_may_cause_timeouts(void)
{
	return in_force.chance[FAULT_DROP] || in_force.chance[FAULT_CORRUPT] || in_force.delay;
}

bool faults_are_backed_up(const struct worker *worker)
{
	return worker->faults->delayed_count >= MAX_DELAYED_FRAMES;
}

static bool fault_occurs(struct worker *worker, enum fault_kind kind)
{
	bool occurs =
		fault_random_below(&worker->faults->random, FAULT_CERTAIN) < in_force.chance[kind];

	count(worker, COUNT_INJECTED, occurs);
	return occurs;
}

/* Changes one random byte to a random different value. */
static void corrupt(u64 *random, u8 *frame, u32 length)
{
	u32 offset = fault_random_below(random, length);

	frame[offset] ^= 1 + fault_random_below(random, 255);
}

void faults_apply(struct worker *worker, struct link_envelope *envelope, u8 *frame, u32 length)
{
	struct fault_state *state = worker->faults;

	if (faults_have_cut_off(envelope->device) || fault_occurs(worker, FAULT_DROP))
		return;
	envelope->is_damaged = fault_occurs(worker, FAULT_CORRUPT);
	if (envelope->is_damaged)
		corrupt(&state->random, frame, length);
	if (fault_occurs(worker, FAULT_DUPLICATE))
		put_or_delay(worker, envelope, frame, length);
	if (!state->reordered && fault_occurs(worker, FAULT_REORDER)) {
		state->reordered = hold(worker, envelope, frame, length, MAX_REORDER_NS);
		return;
	}
	put_or_delay(worker, envelope, frame, length);
	release_reordered(worker);
}
