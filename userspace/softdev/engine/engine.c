// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/engine/engine.h"

#include "userspace/softdev/base/checkers.h"
#include "userspace/softdev/base/log.h"
#include "userspace/softdev/base/port_counters.h"
#include "userspace/softdev/base/schedule.h"
#include "userspace/softdev/engine/lock.h"
#include "userspace/softdev/engine/post_batch.h"
#include "userspace/softdev/engine/progress.h"
#include "userspace/softdev/engine/setup.h"
#include "userspace/softdev/link/common/broker_client.h"
#include "userspace/softdev/link/common/slot.h"
#include "userspace/softdev/link/faults.h"
#include "userspace/softdev/link/link.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#define EXIT_TRIES 1000
/* These rounds empty a full ring of the smallest records. */
#define CATCH_UP_ROUNDS 128

THREAD_LOCAL struct worker *locked_worker;

static struct engine_jobs jobs;
/* This is also set under TSan, so that the data path has one test for both. */
static _Atomic bool threads_get_cancelled;
static THREAD_LOCAL int cancel_state = -1;
static pid_t own_pid;
static bool configured;
/*
 * This is taken before the engine's lock, which the last close must drop to join the progress
 * thread.
 */
static pthread_mutex_t holders_lock = PTHREAD_MUTEX_INITIALIZER;
static u32 holders;

/* Our system calls are cancellation points, and a thread must not end while it holds a lock. */
static void begin_locked_work(struct worker *worker)
{
	locked_worker = worker;
	if (atomic_load_explicit(&threads_get_cancelled, memory_order_relaxed)) {
		pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
		checkers_begin_device_work();
	}
}

static void allow_cancellation(void)
{
	int state = cancel_state;

	cancel_state = -1;
	if (state < 0)
		return;
	checkers_end_device_work();
	pthread_setcancelstate(state, NULL);
}

struct worker *worker_lock(struct worker *worker)
{
	for (;;) {
		u32 leader = atomic_load_explicit(&worker->leader, memory_order_relaxed);

		lock_take(leader);
		if (atomic_load_explicit(&worker->leader, memory_order_relaxed) == leader)
			break;
		lock_release(leader);
	}
	begin_locked_work(worker);
	return worker;
}

struct worker *worker_lock_owner(struct worker *_Atomic const *owner)
{
	for (;;) {
		struct worker *worker =
			worker_lock(atomic_load_explicit(owner, memory_order_relaxed));

		if (atomic_load_explicit(owner, memory_order_relaxed) == worker)
			return worker;
		worker_unlock(worker);
	}
}

static void lock_all(void (*take)(u32 index))
{
	take(MAX_WORKERS);
	for (u32 i = 0; i < worker_count; i++)
		take(i);
	begin_locked_work(control_worker);
}

void engine_lock(void)
{
	lock_all(lock_take);
}

void engine_expect_cancellation(void)
{
	static _Atomic bool known_to_all;

	if (known_to_all)
		return;
	/* Taking the lock waits for a thread that entered before the flag was set. */
	threads_get_cancelled = true;
	engine_lock();
	engine_unlock();
	known_to_all = true;
}

static void finish_work(u32 set)
{
	int error = errno;

	for_each_worker(worker, softdev.started ? set : 0) {
		if (worker->has_output)
			link_flush(worker);
		if (progress_thread_sleeps(worker))
			progress_wake_if_needed(worker);
	}
	errno = error;
}

RARE static void finish_and_unlock(struct worker *worker)
{
	finish_work(worker->group);
	lock_release(worker->leader);
	allow_cancellation();
}

void worker_unlock(struct worker *worker)
{
	if (worker->has_output || progress_thread_sleeps(worker) || cancel_state >= 0 ||
	    worker->group != worker_bit(worker))
		finish_and_unlock(worker);
	else
		lock_release(worker->index);
}

void engine_unlock(void)
{
	finish_work(all_workers());
	for (u32 i = worker_count; i--;)
		lock_release(i);
	lock_release(MAX_WORKERS);
	allow_cancellation();
}

void engine_catch_up(void)
{
	for_each_worker(worker, qp_workers()) {
		worker_tick(worker);
		watch_run_ready(worker);
		for (u32 round = 0; round < CATCH_UP_ROUNDS && jobs.receive(worker, false); round++)
			;
		schedule_run(worker);
	}
	schedule_run(control_worker);
}

static void send_all(void)
{
	for_each_worker(worker, all_workers()) {
		link_release_ack(worker);
		link_flush(worker);
	}
}

void engine_progress_while_waiting(void)
{
	if (!softdev.started)
		return;
	worker_tick(control_worker);
	engine_catch_up();
	send_all();
}

static void stop(void)
{
	progress_close();
	softdev.started = false;
	setup_close();
}

void engine_hold(void)
{
	pthread_mutex_lock(&holders_lock);
	holders++;
	pthread_mutex_unlock(&holders_lock);
}

static void remove_device(void)
{
	ENGINE_LOCKED;

	if (softdev.started)
		progress_stop_thread();
	for (const struct softdev_hooks *hooks = softdev.hooks; hooks; hooks = hooks->next)
		if (hooks->at_last_close)
			hooks->at_last_close();
	if (softdev.started)
		send_all();
	for_each_worker(worker, qp_workers())
		port_counters_save(worker);
	broker_leave();
	stop();
}

void engine_release(void)
{
	int error = errno, state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	pthread_mutex_lock(&holders_lock);
	if (!--holders)
		remove_device();
	pthread_mutex_unlock(&holders_lock);
	pthread_setcancelstate(state, NULL);
	errno = error;
}

static void before_fork(void)
{
	pthread_mutex_lock(&holders_lock);
	lock_all(lock_take_unbiased);
}

static void after_fork(void)
{
	pthread_mutex_unlock(&holders_lock);
	engine_unlock();
}

static void leave_parent(void)
{
	stop();
	lock_forget_waiters();
	own_pid = getpid();
	softdev.random_left = 0;
	for (const struct softdev_hooks *hooks = softdev.hooks; hooks; hooks = hooks->next)
		if (hooks->in_child)
			hooks->in_child();
	after_fork();
}

bool engine_in_vfork_child(void)
{
	return getpid() != own_pid;
}

static bool try_to_lock(u32 index)
{
	for (u32 tries = 0; !lock_try(index); sched_yield())
		if (++tries == EXIT_TRIES)
			return false;
	return true;
}

/*
 * A program may exit as soon as it has its last message, even from a signal handler, while the ACK
 * is still delayed. The broker would send that ACK, but in a container it dies together with the
 * first process.
 */
__attribute__((destructor)) void engine_before_exit(void)
{
	if (engine_in_vfork_child())
		return;
	for_each_worker(worker, qp_workers()) {
		u32 leader = worker->leader;

		if (!try_to_lock(leader))
			continue;
		if (softdev.started && worker->leader == leader) {
			locked_worker = worker;
			post_batch_run(worker);
			faults_release_at_exit(worker);
			link_release_ack(worker);
			link_flush(worker);
			port_counters_save(worker);
		}
		lock_release(leader);
	}
}

bool engine_configure(struct engine_jobs given)
{
	jobs = given;
	if (under_tsan)
		threads_get_cancelled = true;
	own_pid = getpid();
	broker_hooks.progress_while_waiting = engine_progress_while_waiting;
	configured = setup_read_environment();
	pthread_atfork(before_fork, after_fork, leave_parent);
	return configured;
}

int engine_add_workers(u32 index)
{
	while (worker_count <= index) {
		int error = setup_open_worker(&workers[worker_count]);

		if (error)
			return error;
		lock_take(worker_count);
		worker_count++;
		progress_saw_new_worker();
	}
	return 0;
}

static void handle_hello(int socket, int passed, const struct soft_hello *hello)
{
	if (hello->purpose != SOFT_HELLO_PEER) {
		jobs.answer(hello, passed);
		close(socket);
	} else if (hello->slot < SLOT_LIMIT && hello->from_worker < MAX_WORKERS &&
		   hello->to_worker < MAX_WORKERS && !engine_add_workers(hello->to_worker)) {
		link_accept(socket, passed, hello);
	} else {
		close(passed);
		close(socket);
	}
}

int engine_start(void)
{
	int error;

	if (softdev.started)
		return 0;
	if (!configured)
		return -ENODEV;
	error = setup_open(handle_hello);
	if (!error) {
		lock_enable_bias();
		error = progress_start_thread(jobs.receive);
		if (error)
			log_error("cannot start the progress thread: %s", strerror(-error));
	}
	if (error)
		stop();
	softdev.started = !error;
	return error;
}
