// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/verbs/engine/courtesy.h"

#include "userspace/verbs/engine/engine.h"

#include <sched.h>
#include <sys/resource.h>

/* A program may have several CQs to go through before it has truly found nothing. */
#define MIN_IDLE_POLLS 8
/* With a core to ourselves a yield only delays the next message, so it waits out a round trip. */
#define UNCROWDED_WAIT_NS 30000
/* Whoever keeps the core this long is not polling, and gains us nothing by getting it sooner. */
#define TIME_SLICE_NS 700000
#define YIELDS_PER_REVIEW 32

static THREAD_LOCAL struct {
	u64 idle_since;
	long switches;
	u32 idle_polls, yields;
	bool crowded; /* others that poll are waiting for this core */
} thread;

RARE static void give_way(void)
{
	u64 before = clock_now(CLOCK_MONOTONIC);
	struct rusage usage;
	bool was_brief;

	sched_yield();
	was_brief = clock_now(CLOCK_MONOTONIC) - before < TIME_SLICE_NS;
	if (++thread.yields < YIELDS_PER_REVIEW && thread.crowded && was_brief)
		return;
	if (getrusage(RUSAGE_THREAD, &usage))
		return;
	thread.crowded = was_brief && 2 * (usage.ru_nivcsw - thread.switches) > (long)thread.yields;
	thread.switches = usage.ru_nivcsw;
	thread.yields = 0;
}

void courtesy_after_poll(bool found_any, u64 now)
{
	if (found_any) {
		thread.idle_polls = 0;
	} else if (!thread.idle_polls++) {
		thread.idle_since = now;
	} else if (thread.idle_polls >= MIN_IDLE_POLLS &&
		   (thread.crowded || now - thread.idle_since >= UNCROWDED_WAIT_NS)) {
		give_way();
		thread.idle_polls = 0;
	}
}
