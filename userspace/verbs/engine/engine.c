// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/verbs/engine/engine.h"

#include "userspace/verbs/engine/explain.h"
#include "userspace/verbs/engine/peers.h"
#include "userspace/verbs/engine/schedule.h"
#include "userspace/verbs/engine/setup.h"
#include "userspace/verbs/engine/udp.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/random.h>
#include <unistd.h>

#define STANDBY_NS 1000000
/* This many empty polls between two looks show a program that spins on its CQ. */
#define SPINNING 32
#define POLLS_PER_WATCH_CHECK 256
#define MAX_EVENTS 16

struct engine engine;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int cancel_state;
static int epoll_fd = -1, wake_fd = -1;
static struct fork_handler *fork_handlers;
static u32 random_words[64], random_left;

static struct {
	enum {
		THREAD_RUNNING,
		THREAD_STANDING_BY,
		THREAD_SLEEPING
	} mode;
	u64 wakes_at;
	u64 needed_until;
	bool holds_lock;
} thread;

static void wake_thread(void)
{
	if (thread.mode != THREAD_RUNNING)
		eventfd_write(wake_fd, 1);
	thread.mode = THREAD_RUNNING;
}

static void flush_links(void)
{
	peers_flush();
	udp_flush();
}

/* Our system calls are cancellation points, and a thread must not end while it holds the lock. */
void engine_lock(void)
{
	int state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	pthread_mutex_lock(&lock);
	cancel_state = state;
}

void engine_unlock(void)
{
	int state = cancel_state, error = errno;

	if (engine.started) {
		flush_links();
		if (thread.mode == THREAD_SLEEPING &&
		    (schedule_deadline() < thread.wakes_at || peers_need_arming()))
			wake_thread();
	}
	pthread_mutex_unlock(&lock);
	pthread_setcancelstate(state, NULL);
	errno = error;
}

int engine_watch(struct watch *watch)
{
	struct epoll_event wanted = { .events = EPOLLIN, .data.ptr = watch };

	return epoll_ctl(epoll_fd, EPOLL_CTL_ADD, watch->fd, &wanted) ? -errno : 0;
}

void engine_ignore(struct watch *watch)
{
	if (epoll_fd >= 0)
		epoll_ctl(epoll_fd, EPOLL_CTL_DEL, watch->fd, NULL);
}

void engine_unwatch(struct watch *watch)
{
	if (watch->fd < 0)
		return;
	engine_ignore(watch);
	close(watch->fd);
	watch->fd = -1;
}

/* A handler may free its own watch, but no other. */
static bool run_watches(void)
{
	struct epoll_event events[MAX_EVENTS];
	int ready = epoll_wait(epoll_fd, events, MAX_EVENTS, 0);

	for (int i = 0; i < ready; i++) {
		struct watch *watch = events[i].data.ptr;

		if (watch->fd >= 0)
			watch->ready(watch);
	}
	return ready > 0;
}

void engine_catch_up(void)
{
	for (int round = 0; round < MAX_EVENTS && peers_receive(); round++)
		;
	udp_receive_all();
	schedule_run();
}

void engine_keep_moving(void)
{
	if (!engine.started)
		return;
	engine_tick();
	engine_catch_up();
	flush_links();
}

bool engine_poll(void)
{
	static u32 polls;
	bool worked;

	if (!engine.started)
		return false;
	engine_tick();
	worked = peers_receive();
	if (thread.holds_lock || *engine.port.netdev || ++polls % POLLS_PER_WATCH_CHECK == 0)
		worked |= run_watches();
	return schedule_run() || worked;
}

void engine_stop_standby(void)
{
	engine.empty_polls = 0;
	if (thread.mode == THREAD_STANDING_BY)
		wake_thread();
}

/* A program that waits for a write by spinning on memory needs the thread, however it polls. */
void engine_saw_one_sided(void)
{
	if (thread.holds_lock)
		thread.needed_until = engine.now + 4 * STANDBY_NS;
}

/* Returns how long the thread may wait. */
static u64 plan_wait(bool worked)
{
	bool program_polls = engine.empty_polls >= SPINNING && engine.now > thread.needed_until;

	engine.empty_polls = 0;
	if (program_polls) {
		thread.mode = THREAD_STANDING_BY;
		return STANDBY_NS;
	}
	thread.wakes_at = schedule_deadline();
	if (worked || thread.wakes_at <= engine.now || !peers_arm())
		return 0;
	thread.mode = THREAD_SLEEPING;
	return min_u64(thread.wakes_at - engine.now, 3600 * 1000000000ull);
}

static void *progress_thread(void *unused)
{
	struct pollfd fds[] = { { wake_fd, POLLIN, 0 }, { epoll_fd, POLLIN, 0 } };

	for (;;) {
		struct timespec timeout;
		eventfd_t wakes;
		nfds_t watched;
		u64 wait;

		engine_lock();
		thread.mode = THREAD_RUNNING;
		thread.holds_lock = true;
		wait = plan_wait(engine_poll());
		thread.holds_lock = false;
		watched = thread.mode == THREAD_SLEEPING ? 2 : 1;
		engine_unlock();

		timeout = (struct timespec){ wait / 1000000000, wait % 1000000000 };
		if (wait && ppoll(fds, watched, &timeout, NULL) > 0 && fds[0].revents)
			eventfd_read(fds[0].fd, &wakes);
	}
	return unused;
}

/* It must never take a signal: the program may be counting on another thread to. */
static int start_thread(void)
{
	sigset_t all, before;
	pthread_t id;
	int error;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	error = pthread_create(&id, NULL, progress_thread, NULL);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (error)
		return -error;
	pthread_setname_np(id, "tussah");
	pthread_detach(id);
	return 0;
}

/* The epoll set is closed first: a child shares it with its parent, and must not change it. */
static void stop(void)
{
	if (epoll_fd >= 0)
		close(epoll_fd);
	if (wake_fd >= 0)
		close(wake_fd);
	epoll_fd = wake_fd = -1;
	thread.mode = THREAD_RUNNING;
	engine.started = false;
	setup_close_links();
}

static void leave_parent(void)
{
	stop();
	random_left = 0;
	for (const struct fork_handler *handler = fork_handlers; handler; handler = handler->next)
		handler->in_child();
	engine_unlock();
}

void engine_on_fork(struct fork_handler *handler)
{
	if (handler->added)
		return;
	*handler = (struct fork_handler){ handler->in_child, fork_handlers, true };
	fork_handlers = handler;
}

static bool configured;

static void configure(void)
{
	configured = setup_read_environment();
	pthread_atfork(engine_lock, engine_unlock, leave_parent);
}

bool engine_configure(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, configure);
	return configured;
}

int engine_start(void)
{
	int error;

	if (engine.started)
		return 0;
	if (!configured)
		return -ENODEV;
	engine_tick();
	epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	error = epoll_fd < 0 || wake_fd < 0 ? -errno : setup_open_links();
	if (!error) {
		error = start_thread();
		if (error)
			complain("cannot start the progress thread: %s", strerror(-error));
	}
	if (error)
		stop();
	engine.started = !error;
	return error;
}

u32 engine_random(void)
{
	while (!random_left) {
		ssize_t got = getrandom(random_words, sizeof(random_words), 0);

		if (got < 0 && errno != EINTR)
			give_up("getrandom: %m");
		random_left = got > 0 ? got / sizeof(*random_words) : 0;
	}
	return random_words[--random_left];
}
