// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * A biased lock. In most programs one thread does all of a worker's posting and polling. For that
 * thread even an uncontended atomic instruction is expensive, because it waits until earlier writes
 * to a shared ring have reached the other CPU. The biased thread therefore locks with plain loads
 * and stores.
 *
 * The lock has two states:
 *
 * unbiased  biased_to is NULL, and the lock is the mutex. A thread that takes it
 *           ACQUIRES_BEFORE_BIAS times in a row gets the bias when it releases it.
 * biased    biased_to names one thread. That thread locks by setting its `inside` flag and
 *           then checking that it still has the bias. It does not touch the mutex.
 *
 * Any other thread takes the mutex and revokes the bias: it clears biased_to, calls membarrier(),
 * and sleeps on a futex until `inside` is clear. This is Dekker's handshake, in which membarrier()
 * supplies the fence for both sides. Either the owner sees that the bias is gone, or the other
 * thread sees `inside`.
 *
 * The mutex protects streak and last_holder, and every write to biased_to.
 */
#include "userspace/softdev/engine/lock.h"

#include "userspace/softdev/base/checkers.h"
#include "userspace/softdev/base/softdev.h"

#include <linux/futex.h>
#include <linux/membarrier.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Revoking a bias costs about as much as this many biased acquisitions save. */
#define ACQUIRES_BEFORE_BIAS 256
#define MAX_BIAS_OWNERS 256
#define STORES_SETTLE_NS 1000000

/*
 * A thread's `inside` flags, one for each lock. They are not thread-local, because a thread may
 * exit while it has a bias.
 */
struct bias_owner {
	OWN_CACHE_LINES _Atomic u32 inside[MAX_WORKERS + 1];
};

static struct biased_lock {
	OWN_CACHE_LINES struct bias_owner *_Atomic biased_to;
	pthread_mutex_t mutex;
	u32 streak;
	const void *last_holder;
	_Atomic u32 waiters;
} locks[MAX_WORKERS + 1] = { [0 ... MAX_WORKERS] = { .mutex = PTHREAD_MUTEX_INITIALIZER } };

static struct bias_owner bias_owners[MAX_BIAS_OWNERS];
static THREAD_LOCAL struct bias_owner *own;
static _Atomic u32 bias_owner_count;
static _Atomic bool may_bias;

void lock_enable_bias(void)
{
	may_bias = !syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0);
	/* TSan must see that threads which share a CQ are ordered by its lock. */
	if (under_tsan)
		may_bias = false;
}

void fence_all_threads(void)
{
	if (!syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0))
		return;
	/*
	 * The program has installed a seccomp filter that forbids membarrier(). Stop granting the
	 * bias, and wait long enough for every CPU's stores to become visible.
	 */
	may_bias = false;
	for (u64 start = clock_ns(); clock_ns() - start < STORES_SETTLE_NS;)
		sched_yield();
}

static void revoke_bias(u32 index)
{
	struct bias_owner *bias_owner =
		atomic_load_explicit(&locks[index].biased_to, memory_order_relaxed);

	if (!bias_owner)
		return;
	atomic_store(&locks[index].biased_to, NULL);
	locks[index].streak = 0;
	fence_all_threads();
	while (atomic_load_explicit(&bias_owner->inside[index], memory_order_acquire))
		syscall(SYS_futex, &bias_owner->inside[index], FUTEX_WAIT_PRIVATE, 1, NULL);
}

static bool has_bias(u32 index)
{
	atomic_signal_fence(memory_order_seq_cst);
	return atomic_load_explicit(&locks[index].biased_to, memory_order_acquire) == own;
}

static bool is_inside(u32 index)
{
	return own && atomic_load_explicit(&own->inside[index], memory_order_relaxed);
}

RARE static void wake_waiter(u32 index)
{
	int error = errno;

	syscall(SYS_futex, &own->inside[index], FUTEX_WAKE_PRIVATE, 1);
	errno = error;
}

static void leave_biased(u32 index)
{
	atomic_store_explicit(&own->inside[index], 0, memory_order_release);
	if (!has_bias(index))
		wake_waiter(index);
}

void lock_take_unbiased(u32 index)
{
	pthread_mutex_lock(&locks[index].mutex);
	revoke_bias(index);
	locks[index].streak = 0;
}

RARE static void take_mutex(u32 index)
{
	if (pthread_mutex_trylock(&locks[index].mutex)) {
		locks[index].waiters++;
		pthread_mutex_lock(&locks[index].mutex);
		locks[index].waiters--;
	}
	revoke_bias(index);
	locks[index].streak = locks[index].last_holder == &own ? locks[index].streak + 1 : 0;
	locks[index].last_holder = &own;
}

void lock_take(u32 index)
{
	if (own && has_bias(index)) {
		atomic_store_explicit(&own->inside[index], 1, memory_order_relaxed);
		if (has_bias(index))
			return;
		leave_biased(index);
	}
	take_mutex(index);
}

bool lock_is_contended(u32 index)
{
	return locks[index].waiters;
}

void lock_forget_waiters(void)
{
	for (u32 i = 0; i < ARRAY_SIZE(locks); i++)
		locks[i].waiters = 0;
}

bool lock_try(u32 index)
{
	if (is_inside(index) || pthread_mutex_trylock(&locks[index].mutex))
		return false;
	revoke_bias(index);
	return true;
}

RARE static void release_mutex(u32 index)
{
	if (locks[index].streak >= ACQUIRES_BEFORE_BIAS && may_bias) {
		u32 unused = own || bias_owner_count >= MAX_BIAS_OWNERS ? MAX_BIAS_OWNERS :
									  bias_owner_count++;

		if (unused < MAX_BIAS_OWNERS)
			own = &bias_owners[unused];
		atomic_store_explicit(&locks[index].biased_to, own, memory_order_release);
	}
	pthread_mutex_unlock(&locks[index].mutex);
}

void lock_release(u32 index)
{
	if (is_inside(index))
		leave_biased(index);
	else
		release_mutex(index);
}
