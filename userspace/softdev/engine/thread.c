// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/engine/thread.h"

#include "userspace/softdev/base/checkers.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The wait for a thread to vanish is limited, since a debugger can keep it for any time. */
#define EXIT_CHECKS 2000
#define EXIT_CHECK_US 50
#define OWN_STACK_SIZE (8 << 20)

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

/*
 * In the child of a fork(), the C library gives the stacks of the parent's threads to new threads.
 * Those then have the same pthread_t, and gcc's TSan aborts. A stack of our own is never reused.
 */
static int create_thread(struct device_thread *self)
{
	pthread_attr_t attributes;
	int error;

	self->stack = NULL;
	if (!under_tsan)
		return pthread_create(&self->handle, NULL, run_body, self);
	self->stack = mmap(NULL, OWN_STACK_SIZE, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
	if (self->stack == MAP_FAILED)
		return ENOMEM;
	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, self->stack, OWN_STACK_SIZE);
	error = pthread_create(&self->handle, &attributes, run_body, self);
	pthread_attr_destroy(&attributes);
	if (error)
		munmap(self->stack, OWN_STACK_SIZE);
	return error;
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
	error = create_thread(self);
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
	if (self->stack)
		munmap(self->stack, OWN_STACK_SIZE);
}
