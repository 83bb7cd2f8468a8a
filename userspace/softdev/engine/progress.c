// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Progress means receiving packets, running timers and sending, in rounds. Two kinds of thread run
 * a worker's rounds, always under its lock: a thread of the program whose ibv_poll_cq() finds a CQ
 * empty, and the progress thread. The program's own rounds are the fastest, since they need no
 * wake-up. The progress thread is there so that RDMA operations, ACKs and retries go on while the
 * program computes or sleeps.
 *
 * After each of its rounds, plan_wait() puts the progress thread into one of three modes for that
 * worker:
 *
 * THREAD_RUNNING      The round did some work, or a stream is arriving. It runs another.
 * THREAD_STANDING_BY  The program is polling. The thread stays away from the lock, so that the
 *                     program keeps the lock's bias, and peers ring no doorbells. It checks each
 *                     STANDBY_NS, without the lock, that the poll count still rises.
 * THREAD_SLEEPING     Nobody polls and nothing is due. It has armed the doorbells, and waits
 *                     for a descriptor or the next timer. worker_unlock() wakes it if a call
 *                     has made work due sooner.
 *
 * During standby, peers publish records without a fence, so one of them may miss the change back to
 * doorbells. The thread therefore reads the rings once more STANDBY_NS after it leaves standby.
 *
 * A thread that polls one CQ may be waiting for something that another worker must do, as when both
 * ends of a connection are its own. So it also helps the workers that it has used, and the peers of
 * the one that it polls, for as long as no other thread polls them.
 */
#include "userspace/softdev/engine/progress.h"

#include "userspace/softdev/base/schedule.h"
#include "userspace/softdev/engine/backoff.h"
#include "userspace/softdev/engine/engine.h"
#include "userspace/softdev/engine/lock.h"
#include "userspace/softdev/engine/post_batch.h"
#include "userspace/softdev/engine/thread.h"
#include "userspace/softdev/link/link.h"

#include <poll.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define STANDBY_NS 1000000
/* This many empty polls between two checks show that the program spins on its CQ. */
#define SPINNING 32
/* How often a polling program checks all sockets, rather than only the last active one. */
#define SOCKET_CHECK_NS 25000u
#define ROUGH_TICKS 32
/* After helping a worker that had nothing to do, a thread polls this often without helping. */
#define POLLS_PER_IDLE_HELP 16
/*
 * While a stream arrives, the thread spins this long before it sleeps. Waking it would cost the
 * sender more than the spinning costs us.
 */
#define STREAM_WAIT_NS 150000
#define STREAM_PACKETS 4
#define LONGEST_WAIT_NS (3600 * 1000000000ull)

#define LOAD(atomic) atomic_load_explicit(&(atomic), memory_order_relaxed)
#define STORE(atomic, value) atomic_store_explicit(&(atomic), value, memory_order_relaxed)

enum thread_mode {
	THREAD_RUNNING,
	THREAD_STANDING_BY,
	THREAD_SLEEPING
};

/* The worker's lock protects this, but anyone may read the atomic fields. */
static struct worker_progress {
	/* The thread that polls the worker's CQs, if there is one. It has a line to itself. */
	OWN_CACHE_LINES const void *_Atomic poller;

	OWN_CACHE_LINES _Atomic u32 mode;
	_Atomic u32 empty_polls;
	_Atomic u32 polls_seen; /* the thread also sets this during standby, without the lock */
	u32 ticks_skipped;
	u64 sockets_checked_at;
	u64 program_sleeps_until; /* a guess, made when the program arms a CQ */
	u64 needed_until;	  /* until then the thread does not stand by */
	bool is_threads_round;

	/* Only the progress thread writes the rest. */
	u64 wakes_at;
	u64 streaming_until; /* until then it does not sleep */
	u64 responded_at;    /* to a read or an atomic */
	u64 last_look_at;    /* when to read the rings once more after standby */
	u64 polls_seen_at;
} progress_of[MAX_WORKERS + 1];

/* Sets of workers. The address of this struct also identifies the calling thread. */
static THREAD_LOCAL struct {
	u32 used;      /* it has posted to them or polled them */
	u32 polled;    /* it has polled them since it last thought of helping them */
	u32 relied_on; /* the progress thread may be standing by because of its rounds */
	u32 helps_to_skip;
	u32 to_consider; /* those that are left in this turn of progress_help() */
} caller;

static bool (*receive_packets)(struct worker *worker, bool polling);
static struct device_thread thread;
static _Atomic bool must_end;
static int wake_fd = -1;

static struct worker_progress *state_of(const struct worker *worker)
{
	return &progress_of[worker->index];
}

static void wake_thread(struct worker_progress *state)
{
	if (atomic_exchange(&state->mode, THREAD_RUNNING) != THREAD_RUNNING)
		eventfd_write(wake_fd, 1);
}

void progress_saw_new_worker(void)
{
	eventfd_write(wake_fd, 1);
}

bool progress_thread_sleeps(const struct worker *worker)
{
	return LOAD(state_of(worker)->mode) == THREAD_SLEEPING;
}

bool progress_is_standing_by(const struct worker *worker)
{
	return LOAD(state_of(worker)->mode) == THREAD_STANDING_BY;
}

void progress_wake_if_needed(struct worker *worker)
{
	if (schedule_deadline(worker) < state_of(worker)->wakes_at || link_needs_arming(worker))
		wake_thread(state_of(worker));
}

void progress_tick_coarse(struct worker *worker)
{
	if (!progress_is_standing_by(worker) || softdev.has_netdev ||
	    ++state_of(worker)->ticks_skipped % ROUGH_TICKS == 0)
		worker_tick(worker);
}

RARE static void send_delayed_ack(struct worker *worker)
{
	link_release_ack(worker);
	link_flush(worker);
}

/* During standby the progress thread does not watch the sockets, which would wake it needlessly. */
RARE static bool check_sockets(struct worker *worker, bool is_busy)
{
	struct worker_progress *state = state_of(worker);

	if (worker->now - state->sockets_checked_at < SOCKET_CHECK_NS * (is_busy ? 8 : 1))
		return false;
	state->sockets_checked_at = worker->now;
	return watch_run_ready(worker);
}

static u32 packets_moved(const struct worker *worker)
{
	return worker->counters->of[COUNT_PACKETS_SENT] +
	       worker->counters->of[COUNT_PACKETS_RECEIVED];
}

static bool run_programs_round(struct worker *worker)
{
	struct worker_progress *state = state_of(worker);
	u32 moved = packets_moved(worker);
	bool worked;

	progress_tick_coarse(worker);
	if (softdev.has_netdev)
		send_delayed_ack(worker);
	worked = receive_packets(worker, true);
	if (softdev.has_netdev)
		worked |= check_sockets(worker, worked);
	worked |= schedule_run(worker);
	/* A program that moves many packets in few polls counts as polling too. */
	moved = worked ? (packets_moved(worker) - moved) / STREAM_PACKETS : 0;
	STORE(state->empty_polls, LOAD(state->empty_polls) + 1 + moved);
	return worked;
}

bool progress_poll(struct worker *polled)
{
	bool worked = false;

	if (!softdev.started)
		return false;
	caller.used |= polled->group;
	caller.polled |= polled->group;
	caller.relied_on |= polled->group;
	for_each_worker(worker, polled->group) {
		if (LOAD(state_of(worker)->poller) != &caller)
			STORE(state_of(worker)->poller, &caller);
		worked |= run_programs_round(worker);
	}
	return worked;
}

void progress_saw_post(const struct worker *worker)
{
	caller.used |= worker_bit(worker);
	caller.helps_to_skip = 0;
}

RARE HOT static bool help(struct worker *worker)
{
	bool worked;

	worker_lock(worker);
	worked = softdev.started && run_programs_round(worker);
	worker_unlock(worker);
	caller.relied_on |= worker_bit(worker);
	caller.helps_to_skip = worked ? 0 : POLLS_PER_IDLE_HELP;
	return worked;
}

/* Each call considers one worker, so that a poll does not get slower with their number. */
bool progress_help(const struct worker *polled)
{
	u32 candidates = (caller.used | LOAD(polled->local_peers)) & ~LOAD(polled->group);
	struct worker *worker;
	const void *poller;

	if (!candidates)
		return false;
	if (caller.helps_to_skip) {
		caller.helps_to_skip--;
		return false;
	}
	caller.to_consider = (caller.to_consider & candidates) ?: candidates;
	worker = &workers[__builtin_ctz(caller.to_consider)];
	caller.to_consider &= ~worker_bit(worker);
	poller = LOAD(state_of(worker)->poller);
	if (poller && poller != &caller)
		caller.used &= ~worker_bit(worker);
	else if (caller.polled & worker_bit(worker))
		caller.polled &= ~worker_bit(worker);
	else
		return help(worker);
	return false;
}

void progress_stop_standby(const struct worker *armed)
{
	for_each_worker(worker, caller.relied_on | LOAD(armed->group)) {
		struct worker_progress *state = state_of(worker);

		worker_lock(worker);
		STORE(state->polls_seen, LOAD(state->empty_polls));
		state->program_sleeps_until = worker->now + 100 * STANDBY_NS;
		if (progress_is_standing_by(worker))
			wake_thread(state);
		worker_unlock(worker);
	}
	caller.relied_on = 0;
}

static bool program_polls(const struct worker_progress *state)
{
	return LOAD(state->empty_polls) - LOAD(state->polls_seen) >= SPINNING;
}

/*
 * A program may wait for an RDMA write by spinning on memory, between bouts of polling. So the
 * thread does not stand by for a while after it has had to handle a one-sided operation.
 *
 * The sender of a read or an atomic waits for the response, and often sends the next at once.
 */
void progress_saw_one_sided(struct worker *worker, bool needs_response)
{
	struct worker_progress *state = state_of(worker);

	if (!state->is_threads_round)
		return;
	state->needed_until = worker->now + 4 * STANDBY_NS;
	if (!needs_response || program_polls(state))
		return;
	if (worker->now - state->responded_at < STREAM_WAIT_NS)
		state->streaming_until = worker->now + STREAM_WAIT_NS;
	state->responded_at = worker->now;
}

static bool run_threads_round(struct worker *worker, bool is_readable)
{
	struct worker_progress *state = state_of(worker);
	u64 received = worker->counters->of[COUNT_PACKETS_RECEIVED];
	u32 moved = packets_moved(worker);
	bool worked;

	worker_tick(worker);
	STORE(state->mode, THREAD_RUNNING);
	state->is_threads_round = true;
	send_delayed_ack(worker);
	worked = is_readable && watch_run_ready(worker);
	worked |= receive_packets(worker, worker->now < state->streaming_until);
	worked |= schedule_run(worker);
	state->is_threads_round = false;
	/*
	 * Long rounds can keep a polling program from the lock, so that its poll count cannot rise.
	 * If a thread is waiting for the lock, assume that it polls.
	 */
	if (packets_moved(worker) - moved >= SPINNING && lock_is_contended(worker->leader) &&
	    worker->now > state->program_sleeps_until && worker != control_worker)
		STORE(state->polls_seen, LOAD(state->empty_polls) - SPINNING);
	if (worker->counters->of[COUNT_PACKETS_RECEIVED] - received >= STREAM_PACKETS &&
	    worker != control_worker)
		state->streaming_until = clock_ns() + STREAM_WAIT_NS;
	return worked;
}

/* Chooses the thread's mode for the worker, and when it must look again. */
static void plan_wait(struct worker *worker, bool worked)
{
	struct worker_progress *state = state_of(worker);
	bool stands_by = program_polls(state) && worker->now > state->needed_until;

	/* Polls are counted over a whole STANDBY_NS, since packets may wake us much more often. */
	if (stands_by || worker->now - state->polls_seen_at >= STANDBY_NS) {
		if (LOAD(state->empty_polls) == LOAD(state->polls_seen))
			STORE(state->poller, NULL);
		STORE(state->polls_seen, LOAD(state->empty_polls));
		state->polls_seen_at = worker->now;
	}
	if (stands_by) {
		link_stand_by(worker);
		STORE(state->mode, THREAD_STANDING_BY);
		state->last_look_at = SCHEDULE_NEVER;
		state->wakes_at = worker->now + STANDBY_NS;
		return;
	}
	state->wakes_at = schedule_deadline(worker);
	if (worked || worker->now < state->streaming_until || state->wakes_at <= worker->now ||
	    !link_arm(worker)) {
		state->wakes_at = 0;
		return;
	}
	if (state->last_look_at == SCHEDULE_NEVER)
		state->last_look_at = worker->now + STANDBY_NS;
	if (state->last_look_at > worker->now)
		state->wakes_at = min_u64(state->wakes_at, state->last_look_at);
	STORE(state->mode, THREAD_SLEEPING);
}

/* This runs without the lock, because taking that would revoke the polling thread's bias. */
static bool needs_round(struct worker_progress *state, bool is_readable, u64 now)
{
	enum thread_mode mode = atomic_load(&state->mode);

	if (is_readable || mode == THREAD_RUNNING)
		return true;
	if (now < state->wakes_at)
		return false;
	if (mode == THREAD_SLEEPING || !program_polls(state))
		return true;
	STORE(state->polls_seen, LOAD(state->empty_polls));
	state->wakes_at = now + STANDBY_NS;
	return false;
}

/* Returns whether the round did any work. */
static bool serve(struct worker *worker, bool is_readable)
{
	bool worked;

	if (worker == control_worker) {
		ENGINE_LOCKED;

		worked = run_threads_round(worker, is_readable);
		plan_wait(worker, worked);
		return worked;
	}
	worker_lock(worker);
	worked = run_threads_round(worker, is_readable);
	plan_wait(worker, worked);
	worker_unlock(worker);
	return worked;
}

static void progress_thread(void)
{
	/* The first is for wake_fd, the second for the control worker, and the rest go by index. */
	struct pollfd fds[2 + MAX_WORKERS] = { { wake_fd, POLLIN, 0 } };

	for (u64 polled_at = 0; !must_end;) {
		u64 now = clock_ns(), wakes_at = now + LONGEST_WAIT_NS;
		u32 in_use = 2 + worker_count;
		bool worked = false, is_awaited = false;
		struct timespec timeout;
		eventfd_t wakes;

		for (u32 i = 1; i < in_use; i++) {
			struct worker *worker = i == 1 ? control_worker : &workers[i - 2];
			bool is_watched;

			if (needs_round(state_of(worker), fds[i].revents, now))
				worked |= serve(worker, fds[i].revents);
			is_awaited |= lock_is_contended(worker->leader);
			wakes_at = min_u64(wakes_at, state_of(worker)->wakes_at);
			is_watched = !progress_is_standing_by(worker) || !softdev.has_netdev;
			fds[i] = (struct pollfd){ is_watched ? worker->epoll_fd :
							       post_batch_alarm(worker),
						  POLLIN, 0 };
		}
		if (!wakes_at)
			backoff_after_poll(worked, now);
		/* Shared memory needs no descriptor, so a busy thread checks them less often. */
		if (!wakes_at && now - polled_at < SOCKET_CHECK_NS && !softdev.has_netdev &&
		    !is_awaited)
			continue;
		polled_at = now;
		wakes_at -= min_u64(wakes_at, now);
		timeout = (struct timespec){ wakes_at / 1000000000, wakes_at % 1000000000 };
		if (ppoll(fds, in_use, &timeout, NULL) > 0 && fds[0].revents)
			eventfd_read(wake_fd, &wakes);
	}
}

int progress_start_thread(bool (*receive)(struct worker *worker, bool polling))
{
	receive_packets = receive;
	wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	return wake_fd < 0 ? -errno : thread_start(&thread, "tussah", progress_thread);
}

void progress_stop_thread(void)
{
	must_end = true;
	eventfd_write(wake_fd, 1);
	engine_unlock();
	thread_join(&thread);
	engine_lock();
}

void progress_close(void)
{
	if (wake_fd >= 0)
		close(wake_fd);
	wake_fd = -1;
	must_end = false;
	memset(progress_of, 0, sizeof(progress_of));
}
