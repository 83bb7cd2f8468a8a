/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Starts and joins the device's own threads. They receive no signals except their own faults. */
#ifndef TUSSAH_SOFTDEV_ENGINE_THREAD_H
#define TUSSAH_SOFTDEV_ENGINE_THREAD_H

#include <pthread.h>
#include <signal.h>
#include <sys/types.h>

struct device_thread {
	void (*body)(void);
	pthread_t handle;
	pid_t id;
	void *stack; /* NULL if the C library provides it */
};

/* Returns 0 or -errno. */
int thread_start(struct device_thread *self, const char *name, void (*body)(void));
/* Waits until the body has returned and the kernel no longer counts the thread. */
void thread_join(const struct device_thread *self);

/* Blocks all signals in the calling thread except SIGSEGV and SIGBUS, which a copy may cause. */
void thread_block_signals(sigset_t *before);

#endif
