// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/engine/backoff.h"

#include "userspace/softdev/base/softdev.h"

#include <sched.h>
#include <sys/resource.h>

/* A program may poll several CQs in a loop, so a few empty polls do not mean that it is idle. */
#define MIN_IDLE_POLLS 8
/* On a CPU of our own, a yield only delays the next message, so we first spin for a round trip. */
#define SPIN_NS 30000
/*
 * A yield that takes this long went to a thread that is not polling. Yielding sooner would not
 * help.
 */
#define TIME_SLICE_NS 700000
#define YIELDS_PER_CHECK 32

static THREAD_LOCAL struct {
	u64 idle_since;
	long switches;
	u32 idle_polls, yields;
	bool shares_cpu; /* other polling threads are waiting for this CPU */
} polling_thread;

/* Yields, and now and then counts context switches to learn whether our yields are taken up. */
RARE static void yield_cpu(void)
{
	u64 before = clock_ns();
	struct rusage usage;
	bool was_brief;

	sched_yield();
	was_brief = clock_ns() - before < TIME_SLICE_NS;
	if (++polling_thread.yields < YIELDS_PER_CHECK && polling_thread.shares_cpu && was_brief)
		return;
	if (getrusage(RUSAGE_THREAD, &usage))
		return;
	polling_thread.shares_cpu = was_brief && 2 * (usage.ru_nivcsw - polling_thread.switches) >
							 (long)polling_thread.yields;
	polling_thread.switches = usage.ru_nivcsw;
	polling_thread.yields = 0;
}

bool backoff_after_poll(bool found_any, u64 now)
{
	if (found_any) {
		polling_thread.idle_polls = 0;
	} else if (!polling_thread.idle_polls++) {
		polling_thread.idle_since = now;
	} else if (polling_thread.idle_polls >= MIN_IDLE_POLLS &&
		   (polling_thread.shares_cpu || now - polling_thread.idle_since >= SPIN_NS)) {
		yield_cpu();
		polling_thread.idle_polls = 0;
		return true;
	}
	return false;
}
