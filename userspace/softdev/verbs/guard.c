// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/verbs/guard.h"

#include "userspace/lib/util/crc.h"
#include "userspace/softdev/base/libc.h"
#include "userspace/softdev/engine/engine.h"
#include "userspace/softdev/engine/lock.h"

#include <sched.h>
#include <setjmp.h>
#include <stdatomic.h>

/*
 * The wait for a copy is limited, since a signal handler that unmaps may have interrupted that
 * copy.
 */
#define COPY_WAIT_NS 1000000000

/* The values of a worker's `copying`. */
enum {
	COPY_NONE,
	COPY_RUNNING,
	COPY_OVERDUE, /* That wait has ended, so the handler's next calls do not wait again. */
};

struct attempt {
	uintptr_t start;
	size_t length;
	sigjmp_buf escape;
};

static THREAD_LOCAL struct attempt *attempt;
static _Atomic bool installed;
/*
 * A copy sets `copying` in the worker whose lock it holds, and then reads `paused`. guard_pause()
 * does the reverse, and its membarrier() is the fence for both.
 */
static _Atomic bool paused;

static struct sigaction *programs_action(int number)
{
	static struct sigaction on_segv, on_bus;

	return number == SIGSEGV ? &on_segv : &on_bus;
}

static void pass_on(struct sigaction *before, int signal, siginfo_t *info, void *context)
{
	struct sigaction action = *before;
	bool was_sent = info->si_code <= 0;

	if (action.sa_handler == SIG_IGN && was_sent)
		return;
	if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
		/* With the default action restored, a real fault repeats when we return. */
		libc_sigaction(signal, &action, NULL);
		if (was_sent)
			raise(signal);
		return;
	}
	if (action.sa_flags & SA_RESETHAND)
		before->sa_handler = SIG_DFL;
	if (action.sa_flags & SA_SIGINFO)
		action.sa_sigaction(signal, info, context);
	else
		action.sa_handler(signal);
}

static bool is_in_attempt(uintptr_t fault)
{
#ifdef __s390__
	/* s390 reports only the page of a fault. */
	if (fault == (attempt->start & ~(uintptr_t)0xfff))
		return true;
#endif
	return fault - attempt->start < attempt->length;
}

static void on_fault(int signal, siginfo_t *info, void *context)
{
	if (attempt && info->si_code > 0 && is_in_attempt((uintptr_t)info->si_addr)) {
		pthread_sigmask(SIG_SETMASK, &((ucontext_t *)context)->uc_sigmask, NULL);
		siglongjmp(attempt->escape, 1);
	}
	pass_on(programs_action(signal), signal, info, context);
}

int guard_set_programs_action(int number, const struct sigaction *action, struct sigaction *before)
{
	struct sigaction ours = { .sa_sigaction = on_fault }, old = *programs_action(number);

	if (action) {
		*programs_action(number) = *action;
		ours.sa_mask = action->sa_mask;
		ours.sa_flags =
			SA_SIGINFO | (action->sa_flags & (SA_ONSTACK | SA_NODEFER | SA_RESTART));
	}
	if (before)
		*before = old;
	return action ? libc_sigaction(number, &ours, NULL) : 0;
}

static void take_over(int number)
{
	struct sigaction action;

	if (!libc_sigaction(number, NULL, &action))
		guard_set_programs_action(number, &action, NULL);
}

/* If the program has installed a handler without our wrappers, that one is left in place. */
static void give_signal_back(int number)
{
	struct sigaction now;

	if (!libc_sigaction(number, NULL, &now) && now.sa_sigaction == on_fault)
		libc_sigaction(number, programs_action(number), NULL);
}

static void guard_remove(void)
{
	if (!installed)
		return;
	give_signal_back(SIGSEGV);
	give_signal_back(SIGBUS);
	installed = false;
}

void guard_install(void)
{
	static struct softdev_hooks hooks = { .at_last_close = guard_remove };

	if (installed)
		return;
	softdev_add_hooks(&hooks);
	take_over(SIGSEGV);
	take_over(SIGBUS);
	installed = true;
}

bool guard_has_signal(int number)
{
	return installed && (number == SIGSEGV || number == SIGBUS) && !engine_in_vfork_child();
}

void guard_pause(void)
{
	u64 deadline = clock_ns() + COPY_WAIT_NS;

	paused = true;
	fence_all_threads();
	for_each_worker(worker, all_workers())
		for (u8 seen; (seen = worker->copying) == COPY_RUNNING; sched_yield())
			if (clock_ns() > deadline)
				atomic_compare_exchange_strong(&worker->copying, &seen,
							       COPY_OVERDUE);
}

void guard_resume(void)
{
	paused = false;
}

/* Returns false if the copy must not be made. */
static bool begin(struct attempt *now, const void *start, size_t length, const _Atomic bool *barred)
{
	now->start = (uintptr_t)start;
	now->length = length;
	attempt = now;
	atomic_store_explicit(&locked_worker->copying, COPY_RUNNING, memory_order_relaxed);
	atomic_signal_fence(memory_order_seq_cst);
	return !atomic_load_explicit(&paused, memory_order_acquire) &&
	       !atomic_load_explicit(barred, memory_order_relaxed);
}

static bool end(bool succeeded)
{
	atomic_signal_fence(memory_order_seq_cst);
	attempt = NULL;
	atomic_store_explicit(&locked_worker->copying, COPY_NONE, memory_order_release);
	return succeeded;
}

/* Without a CRC, the last byte is stored last, since programs spin on that byte of a message. */
RARE static bool copy(u8 *to, const u8 *from, u32 length, const u8 *registered, u32 *crc,
		      const _Atomic bool *barred)
{
	struct attempt now;

	if (sigsetjmp(now.escape, 0))
		return end(false);
	if (!begin(&now, registered, length, barred))
		return end(false);
	if (crc) {
		*crc = crc32_copy(*crc, to, from, length);
		return end(true);
	}
	memcpy(to, from, length - 1);
	__atomic_store_n(to + length - 1, from[length - 1], __ATOMIC_RELEASE);
	return end(true);
}

bool guard_read(u8 *to, const u8 *registered, u32 length, const _Atomic bool *barred)
{
	return copy(to, registered, length, registered, NULL, barred);
}

bool guard_read_with_crc(u8 *to, const u8 *registered, u32 length, u32 *crc,
			 const _Atomic bool *barred)
{
	return copy(to, registered, length, registered, crc, barred);
}

bool guard_write(u8 *registered, const u8 *from, u32 length, const _Atomic bool *barred)
{
	return copy(registered, from, length, registered, NULL, barred);
}

bool guard_atomic(u64 *registered, const struct packet *request, u64 *original,
		  const _Atomic bool *barred)
{
	struct attempt now;

	if (sigsetjmp(now.escape, 0))
		return end(false);
	if (!begin(&now, registered, sizeof(*registered), barred))
		return end(false);
	*original = request->compare;
	if (request->operation == PACKET_FETCH_ADD)
		*original = __atomic_fetch_add(registered, request->swap_or_add, __ATOMIC_SEQ_CST);
	else if (request->operation == PACKET_ATOMIC_WRITE)
		*original = __atomic_exchange_n(registered, request->swap_or_add, __ATOMIC_SEQ_CST);
	else
		__atomic_compare_exchange_n(registered, original, request->swap_or_add, false,
					    __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
	return end(true);
}
