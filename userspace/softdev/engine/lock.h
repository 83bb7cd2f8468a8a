/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The biased locks of the workers, by the worker's index. lock.c has the design. */
#ifndef TUSSAH_SOFTDEV_ENGINE_LOCK_H
#define TUSSAH_SOFTDEV_ENGINE_LOCK_H

#include "core/platform.h"

/*
 * Registers the process for membarrier(), without which the lock is never biased. Call it before
 * starting a thread, since the kernel takes far longer once there are two.
 */
void lock_enable_bias(void);

/* Runs a full memory barrier in every thread of the process. Needs no lock. */
void fence_all_threads(void);

void lock_take(u32 index);
/* Takes the mutex and revokes any bias, even the caller's own. fork() needs this. */
void lock_take_unbiased(u32 index);
/*
 * Returns false if the mutex is held, or if the caller already holds the lock, as in a signal
 * handler.
 */
bool lock_try(u32 index);
void lock_release(u32 index);
/* Whether another thread is waiting for the mutex. */
bool lock_is_contended(u32 index);
/* For the child of a fork(), which lacks the threads that were waiting. */
void lock_forget_waiters(void);

#endif
