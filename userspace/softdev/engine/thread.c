// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/engine/thread.h"

#include "userspace/softdev/base/checkers.h"

#include <sys/syscall.h>
#include <unistd.h>

/* The wait for a thread to vanish is limited, since a debugger can keep it for any time. */
#define EXIT_CHECKS 2000
#define EXIT_CHECK_US 50

static void *run_body(void *context)
{
	struct device_thread *self = context;

	self->id = (pid_t)syscall(SYS_gettid);
	checkers_begin_device_work();
	self->body();
	checkers_end_device_work();
	return NULL;
}

void thread_block_signals(sigset_t *before)
{
	sigset_t all;

	sigfillset(&all);
	sigdelset(&all, SIGSEGV);
	sigdelset(&all, SIGBUS);
	pthread_sigmask(SIG_BLOCK, &all, before);
}

/* Signals are blocked, because the program may rely on one of its own threads receiving them. */
int thread_start(struct device_thread *self, const char *name, void (*body)(void))
{
	sigset_t of_copies, before;
	int error;

	self->body = body;
	thread_block_signals(&before);
	sigemptyset(&of_copies);
	sigaddset(&of_copies, SIGSEGV);
	sigaddset(&of_copies, SIGBUS);
	pthread_sigmask(SIG_UNBLOCK, &of_copies, NULL);
	error = pthread_create(&self->handle, NULL, run_body, self);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (!error)
		pthread_setname_np(self->handle, name);
	return -error;
}

/* pthread_join() returns too early for unshare(), which wants a process with one thread. */
void thread_join(const struct device_thread *self)
{
	pthread_join(self->handle, NULL);
	for (int i = 0; i < EXIT_CHECKS && !syscall(SYS_tgkill, getpid(), self->id, 0); i++)
		usleep(EXIT_CHECK_US);
}
