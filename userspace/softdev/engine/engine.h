/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The engine starts and stops the software device, and owns its locks.
 *
 * Lifetime: each open verbs context and each rdma_cm channel holds a reference (engine_hold()). The
 * first call that needs the links starts the engine. When the last reference goes, the engine
 * removes its threads, descriptors, ports and signal handlers.
 *
 * The data path (posting, polling, arming, and the progress of QPs) takes only the lock of one
 * group of workers (base/worker.h). Everything else takes "the engine's lock", which is the control
 * worker's lock followed by every other worker's. So the data path may read the tables of QPs and
 * keys, and whatever else changes only under the engine's lock.
 *
 * Locks, outermost first: holders_lock in engine.c; the engine's lock or one group's; the locks of
 * memory windows; the mutex in verbs/stale.c, or an event queue's.
 *
 * fork(): the handlers hold the first two across the call. The child closes its copies of the
 * links, runs each module's in_child hook, and starts a device of its own when it needs one.
 */
#ifndef TUSSAH_SOFTDEV_ENGINE_ENGINE_H
#define TUSSAH_SOFTDEV_ENGINE_ENGINE_H

#include "userspace/softdev/base/softdev.h"

/* The worker that the calling thread has locked last. It is control_worker for the engine's lock.
 */
extern THREAD_LOCAL struct worker *locked_worker;

/* Locks the worker's group, and returns the worker. */
struct worker *worker_lock(struct worker *worker);
/* Does that for the worker of a CQ, an SRQ or a channel, which may change under the engine's lock.
 */
struct worker *worker_lock_owner(struct worker *_Atomic const *owner);
void engine_lock(void);
/* Both also flush what the links have queued, and wake the progress thread if it has new work. */
void worker_unlock(struct worker *worker);
void engine_unlock(void);

static inline void worker_leave_scope(struct worker *const *worker)
{
	worker_unlock(*worker);
}

static inline void engine_leave_scope(const int *guard)
{
	(void)guard;
	engine_unlock();
}

/* These hold a lock until the end of the enclosing block. */
#define WORKER_GUARD \
	struct worker *const worker_guard __attribute__((cleanup(worker_leave_scope), unused))
#define QP_LOCKED(qp) WORKER_GUARD = worker_lock((qp)->task.worker)
#define OWNER_LOCKED(object) WORKER_GUARD = worker_lock_owner(&(object)->worker)
#define ENGINE_LOCKED                                                                 \
	const int engine_guard __attribute__((cleanup(engine_leave_scope), unused)) = \
		(engine_lock(), 0)

/* The work that the engine's thread does for the verbs layer. */
struct engine_jobs {
	/* Hands the packets that have arrived to their QPs. Returns whether there were any. */
	bool (*receive)(struct worker *worker, bool polling);
	/* Answers another process's request. It takes ownership of `passed`. */
	void (*answer)(const struct soft_hello *hello, int passed);
};

/* The caller of the functions in this group holds no lock. */

/* Reads the environment and fills in softdev.ports. Call it once. Logs why it returns false. */
bool engine_configure(struct engine_jobs jobs);
void engine_hold(void);
void engine_release(void);
/* From now on, a thread disables its cancellation while it holds a lock. */
void engine_expect_cancellation(void);
/* Whether this process is the child of a vfork(), and so shares its parent's memory. */
bool engine_in_vfork_child(void);
/* Sends the delayed ACKs and all queued packets, and saves the port counters. */
void engine_before_exit(void);

/* The caller of the functions in this group holds the engine's lock. */

/* Starts the engine if it is not running. Returns 0 or -errno, and logs the cause of a failure. */
int engine_start(void);
/* Puts the workers up to this index into use, in a running engine. Returns 0 or -errno. */
int engine_add_workers(u32 index);
/* Handles the packets that have already arrived, so that a CM message cannot overtake them. */
void engine_catch_up(void);
/*
 * Receives, runs timers and sends, so that peers do not time out while the caller waits for
 * something with the lock held. It must not be called from within a task.
 */
void engine_progress_while_waiting(void);

#endif
