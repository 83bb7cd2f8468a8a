// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * An adapter pins a region's pages, so it never touches what the program later maps at the same
 * address. We access regions by address. So we must learn when their pages are unmapped or
 * replaced, and fail accesses to that part from then on. We learn it from our wrappers of munmap(),
 * mremap() and mmap() (preload/mappings.c), and from userfaultfd (userfault.c).
 *
 * Locks: the thread that unmaps may hold a worker's lock or malloc()'s, so it can take neither.
 * It takes only regions_mutex, which protects the tree of regions, their stale ranges and the
 * pause. The workers' locks are taken before it. Nobody allocates under regions_mutex, and its
 * holder has signals blocked.
 *
 * Ordinary copies do not take regions_mutex, so a region is marked during a pause: the thread that
 * unmaps waits for the current copies to end, and every guarded copy fails until it has finished.
 * A copy that fails retries under regions_mutex, and checks the stale range. So does every later
 * copy in a marked region.
 */
#include "userspace/softdev/verbs/stale.h"

#include "userspace/softdev/engine/thread.h"
#include "userspace/softdev/verbs/guard.h"
#include "userspace/softdev/verbs/userfault.h"

static pthread_mutex_t regions_mutex = PTHREAD_MUTEX_INITIALIZER;
static sigset_t holders_signals;
/* Changing this needs both the engine's lock and regions_mutex, so either is enough to read it. */
static struct range *_Atomic watched_regions;
static bool is_paused, is_inherited;
static _Atomic u64 regions_so_far;

/* Signals are blocked, since a handler that unmapped memory would deadlock on the mutex. */
void stale_lock(void)
{
	sigset_t before;

	thread_block_signals(&before);
	pthread_mutex_lock(&regions_mutex);
	holders_signals = before;
}

void stale_unlock(void)
{
	sigset_t before = holders_signals;

	if (is_paused)
		guard_resume();
	is_paused = false;
	pthread_mutex_unlock(&regions_mutex);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void pause_access(void)
{
	if (is_paused)
		return;
	is_paused = true;
	guard_pause();
}

bool stale_overlaps(const struct soft_mr *mr, const void *address, size_t length)
{
	return (uintptr_t)address < mr->stale_end && (uintptr_t)address + length > mr->stale_start;
}

struct unmapping {
	uintptr_t start, end;
	u64 moment;
	bool discarded;
};

static void mark_region(struct range *range, void *context)
{
	struct soft_mr *mr = container_of(range, struct soft_mr, range);
	const struct unmapping *gone = context;

	if (mr->watched_since > gone->moment ||
	    (gone->start >= mr->stale_start && gone->end <= mr->stale_end) ||
	    (gone->discarded && mappings_are_shared(gone->start, gone->end)))
		return;
	pause_access();
	if (!mr->stale_end || gone->start < mr->stale_start)
		mr->stale_start = gone->start;
	if (gone->end > mr->stale_end)
		mr->stale_end = gone->end;
	mr->needs_slow_copy = true;
}

void stale_begin_events(void)
{
	stale_lock();
	pause_access();
}

void stale_mark_event(uintptr_t start, uintptr_t end, bool discarded)
{
	ranges_visit(watched_regions, start, end, mark_region,
		     &(struct unmapping){ start, end, STALE_NOW, discarded });
}

u64 stale_moment(void)
{
	return regions_so_far;
}

void stale_mark(const void *address, size_t length, u64 moment)
{
	struct unmapping gone = { (uintptr_t)address, (uintptr_t)address + length, moment, false };
	int error = errno;

	if (!watched_regions || !length)
		return;
	stale_lock();
	ranges_visit(watched_regions, gone.start, gone.end, mark_region, &gone);
	stale_unlock();
	errno = error;
}

/*
 * Taking the mutex before fork() could deadlock, so the child initialises it again. Another thread
 * may have been in a pause, which the child ends.
 */
static void inherit_regions(void)
{
	pthread_mutex_init(&regions_mutex, NULL);
	is_paused = false;
	guard_resume();
	is_inherited = true;
}

/* This handler must run before the engine's, which unmaps the parent's rings. */
__attribute__((constructor)) static void expect_fork(void)
{
	pthread_atfork(NULL, NULL, inherit_regions);
}

static bool can_be_stale(const struct soft_mr *mr)
{
	return !mr->on_demand && mr->mr.length;
}

void stale_watch(struct soft_mr *mr)
{
	mr->needs_slow_copy = mr->on_demand;
	mr->stale_start = mr->stale_end = 0;
	if (!can_be_stale(mr))
		return;
	mr->watched_since = ++regions_so_far;
	mr->range.start = (uintptr_t)mr->mr.addr;
	mr->range.end = mr->range.start + mr->mr.length;
	stale_lock();
	watched_regions = ranges_insert(watched_regions, &mr->range);
	stale_unlock();
	userfault_watch(&mr->mappings);
}

void stale_unwatch(struct soft_mr *mr)
{
	if (!can_be_stale(mr))
		return;
	stale_lock();
	watched_regions = ranges_remove(watched_regions, &mr->range);
	stale_unlock();
}

static void watch_again(struct range *range, void *context)
{
	(void)context;
	userfault_watch(&container_of(range, struct soft_mr, range)->mappings);
}

void stale_watch_inherited(void)
{
	if (is_inherited)
		ranges_visit(watched_regions, 0, UINTPTR_MAX, watch_again, NULL);
	is_inherited = false;
}
