// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/link/faults.h"

#include "userspace/softdev/base/log.h"
#include "userspace/softdev/base/schedule.h"

#define MAX_DELAY_NS 500000

struct fault_state {
	u64 random;
	/* A reordered frame waits here until the next has been sent, or MAX_DELAY_NS has passed. */
	struct task timer;
	struct link_envelope envelope;
	u32 length;
	u8 frame[ROCE_MAX_FRAME];
};

bool faults_on;

static struct faults faults;

static void release(struct task *timer)
{
	struct fault_state *state = container_of(timer, struct fault_state, timer);

	if (state->length)
		link_put(timer->worker, &state->envelope, state->frame, state->length);
	state->length = 0;
	task_cancel(timer);
}

bool faults_configure(const char *text)
{
	const char *where, *problem = NULL;

	if (text && faults_parse(text, &faults, &where, &problem))
		log_error(ENV_FAULT ": at `%s`: %s", where, problem);
	faults_on = text && !problem;
	return !problem;
}

/* Each worker has its own random sequence, which depends only on the seed, the slot and its index.
 */
int faults_open(struct worker *worker)
{
	struct fault_state *state = faults_on ? calloc(1, sizeof(*state)) : NULL;

	if (!state || task_init(&state->timer, worker, release)) {
		free(state);
		return faults_on ? -ENOMEM : 0;
	}
	state->random = faults.seed ^ (u64)softdev.slot << 56 ^ (u64)worker->index << 48;
	worker->faults = state;
	return 0;
}

void faults_close(struct worker *worker)
{
	if (worker->faults)
		task_destroy(&worker->faults->timer);
	free(worker->faults);
	worker->faults = NULL;
}

static u32 random_below(struct fault_state *state, u32 limit)
{
	state->random = state->random * 6364136223846793005ull + 1442695040888963407ull;
	return (u32)((state->random >> 32) * limit >> 32);
}

static bool fault_occurs(struct worker *worker, enum fault_kind kind)
{
	bool occurs = random_below(worker->faults, FAULT_CERTAIN) < faults.chance[kind];

	count(worker, COUNT_INJECTED, occurs);
	return occurs;
}

/* Changes one random byte to a random different value. */
static void corrupt(struct fault_state *state, u8 *frame, u32 length)
{
	u32 offset = random_below(state, length);

	frame[offset] ^= 1 + random_below(state, 255);
}

void faults_apply(struct worker *worker, struct link_envelope *envelope, u8 *frame, u32 length)
{
	struct fault_state *state = worker->faults;

	if (fault_occurs(worker, FAULT_DROP))
		return;
	envelope->is_damaged = fault_occurs(worker, FAULT_CORRUPT);
	if (envelope->is_damaged)
		corrupt(state, frame, length);
	if (fault_occurs(worker, FAULT_DUPLICATE))
		link_put(worker, envelope, frame, length);
	if (!state->length && fault_occurs(worker, FAULT_REORDER)) {
		state->envelope = *envelope;
		state->length = length;
		memcpy(state->frame, frame, length);
		task_wake_by(&state->timer, worker->now + MAX_DELAY_NS);
		return;
	}
	link_put(worker, envelope, frame, length);
	release(&state->timer);
}
