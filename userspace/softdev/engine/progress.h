/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Makes progress on the workers. progress.c has the design. A function that takes a worker needs
 * that worker's lock, and the first three need the engine's.
 */
#ifndef TUSSAH_SOFTDEV_ENGINE_PROGRESS_H
#define TUSSAH_SOFTDEV_ENGINE_PROGRESS_H

#include "userspace/softdev/base/softdev.h"

/* `receive` is that of struct engine_jobs. Returns 0 or -errno. */
int progress_start_thread(bool (*receive)(struct worker *worker, bool polling));
/* Drops the lock while it waits for the thread to end. */
void progress_stop_thread(void);
/* Forgets the thread, which has ended, or belongs to the parent of this process. */
void progress_close(void);
/* Tells the thread that worker_count has grown. */
void progress_saw_new_worker(void);

/*
 * Runs one round of receiving, timers and sending in the worker's group, for ibv_poll_cq(). Returns
 * whether it did any.
 */
bool progress_poll(struct worker *worker);
/*
 * Runs a round for some other worker that the calling thread has used, and that nobody is polling.
 * The caller holds no lock, and has found nothing to do in `polled`.
 */
bool progress_help(const struct worker *polled);
/* The calling thread has posted to the worker, which makes that one a candidate for its help. */
void progress_saw_post(const struct worker *worker);

bool progress_thread_sleeps(const struct worker *worker);
/* Wakes the sleeping thread if a deadline has moved forward or a doorbell needs arming. */
void progress_wake_if_needed(struct worker *worker);

/* If so, another round follows within a few milliseconds at the latest, and usually far sooner. */
bool progress_is_standing_by(const struct worker *worker);
/*
 * The calling thread may be about to sleep, so the progress thread must stop relying on its polls,
 * and on any polls of `worker`. The caller holds no lock.
 */
void progress_stop_standby(const struct worker *worker);
/* An RDMA write has arrived, or with `needs_response`, a read or an atomic. */
void progress_saw_one_sided(struct worker *worker, bool needs_response);

/* A cheaper worker_tick(). While the program polls, worker->now may lag by a few milliseconds. */
void progress_tick_coarse(struct worker *worker);

#endif
