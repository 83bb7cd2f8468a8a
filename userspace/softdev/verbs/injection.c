// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * A request can set off a fault of a port or a device while only its worker's lock is held. What
 * must take effect at that very request is done there. The events and the other QPs are left to
 * catch_up(), which runs under the engine's lock.
 */
#include "userspace/softdev/verbs/injection.h"

#include "userspace/lib/softdev/settings.h"
#include "userspace/softdev/verbs/shared_window.h"
#include "userspace/softdev/verbs/verbs.h"

#include <sys/eventfd.h>
#include <unistd.h>

static void read_bell(struct fd_watch *watch);

static struct faults at_start;
static struct fd_watch bell = { -1, read_bell, NULL };
static struct task timer;
static bool has_started;

/* The mutex is for the workers among themselves. Each event's time is a reading of the clock. */
static pthread_mutex_t events_mutex = PTHREAD_MUTEX_INITIALIZER;
static struct faults pending;
static u64 random_state;
static u32 dying_devices;

static bool is_for_connect(const struct fault_event *event)
{
	return event->action == FAULT_REJECT_CONNECT || event->action == FAULT_TIME_OUT_CONNECT;
}

static void remove_event(u32 index)
{
	memmove(&pending.events[index], &pending.events[index + 1],
		(--pending.event_count - index) * sizeof(*pending.events));
}

static void change_devices(const struct fault_event *event)
{
	if (event->action == FAULT_PORT_DOWN)
		softdev.ports_forced_down |= event->devices;
	else if (event->action == FAULT_PORT_UP)
		softdev.ports_forced_down &= ~event->devices;
	else
		dying_devices |= event->devices;
}

static bool is_due(struct fault_event *event, u64 now)
{
	if (event->trigger == FAULT_BY_CHANCE)
		return fault_random_below(&random_state, FAULT_CERTAIN) < event->when;
	return event->trigger == FAULT_AT_COUNT ? !--event->when : now >= event->when;
}

/* Counts a request or a connect on a device. Returns whether it must fail, and sets *failure. */
static bool count_one(struct worker *worker, u32 device, bool is_connect,
		      struct fault_event *failure)
{
	u64 now = clock_ns();
	bool fails = false;

	pthread_mutex_lock(&events_mutex);
	for (u32 i = 0; i < pending.event_count; i++) {
		struct fault_event *event = &pending.events[i];

		if (is_for_connect(event) != is_connect || !(event->devices >> device & 1) ||
		    !is_due(event, now))
			continue;
		count(worker, COUNT_INJECTED, 1);
		if (event->action < FAULT_PORT_DOWN) {
			*failure = *event;
			fails = true;
		} else {
			change_devices(event);
			eventfd_write(bell.fd, 1);
		}
		if (event->trigger != FAULT_BY_CHANCE)
			remove_event(i--);
	}
	if (!is_connect && dying_devices >> device & 1) {
		failure->status = WC_WR_FLUSH_ERR;
		fails = true;
	}
	pthread_mutex_unlock(&events_mutex);
	return fails;
}

RARE u8 injection_count_request(const struct soft_qp *qp)
{
	struct fault_event failure;

	return count_one(qp->task.worker, qp->av.device, false, &failure) ? failure.status : 0;
}

bool injection_count_connect(u32 device, enum fault_action *how)
{
	struct fault_event failure;

	if (!count_one(control_worker, device, true, &failure))
		return false;
	*how = failure.action;
	return true;
}

static void fail_devices(u32 devices)
{
	struct soft_qp *qp;

	for (u32 device = 0; device < softdev.device_count; device++)
		if (devices >> device & 1)
			async_raise_on(device, IBV_EVENT_DEVICE_FATAL);
	for (size_t at = 0; devices && (qp = key_map_next(&soft_qps, &at));)
		if (devices >> qp->av.device & 1)
			qp_stop(qp, IBV_EVENT_QP_FATAL);
}

static void report_changes(void)
{
	fail_devices(dying_devices);
	dying_devices = 0;
	port_events_update();
}

/* Carries out the changes of ports and devices whose time has come, earliest first. */
static void catch_up(struct task *task)
{
	for (;;) {
		u32 next = pending.event_count;

		report_changes();
		for (u32 i = 0; i < pending.event_count; i++)
			if (pending.events[i].action >= FAULT_PORT_DOWN &&
			    pending.events[i].trigger == FAULT_AT_TIME &&
			    (next == pending.event_count ||
			     pending.events[i].when < pending.events[next].when))
				next = i;
		if (next == pending.event_count)
			return;
		if (pending.events[next].when > clock_ns()) {
			task_wake_by(task, pending.events[next].when);
			return;
		}
		count(control_worker, COUNT_INJECTED, 1);
		change_devices(&pending.events[next]);
		remove_event(next);
	}
}

static void read_bell(struct fd_watch *watch)
{
	eventfd_t rings;

	eventfd_read(watch->fd, &rings);
	catch_up(&timer);
}

static void retune_qps(void)
{
	struct soft_qp *qp;

	for (size_t at = 0; (qp = key_map_next(&soft_qps, &at));) {
		if (qp->core.attributes.state < QP_RTR)
			continue;
		shared_window_leave(qp);
		qp->core.tuning = link_tuning(&qp->av, &qp->core);
		shared_window_join(qp);
		task_wake(&qp->task);
	}
}

static bool has_any(const struct faults *faults)
{
	u32 chances = 0;

	for (u32 kind = 0; kind < FAULT_KINDS; kind++)
		chances |= faults->chance[kind];
	return chances || faults->delay || faults->event_count || softdev.ports_forced_down;
}

static int open_bell(void)
{
	if (!timer.run && task_init(&timer, control_worker, catch_up))
		return -ENOMEM;
	if (bell.fd >= 0)
		return 0;
	bell.fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (bell.fd >= 0 && !watch_add(control_worker, &bell))
		return 0;
	watch_close(&bell);
	return -errno;
}

/* The events from `first_new` on are new, and their times count from now. Returns 0 or -errno. */
static int put_into_force(const struct faults *faults, u32 first_new)
{
	bool was_on = faults_on;
	int error = open_bell();

	if (error)
		return error;
	pending = *faults;
	for (u32 i = first_new; i < pending.event_count; i++)
		if (pending.events[i].trigger == FAULT_AT_TIME)
			pending.events[i].when += clock_ns();
	if (pending.has_seed || !was_on)
		random_state = pending.seed;
	if (pending.clears)
		softdev.ports_forced_down = 0;
	catch_up(&timer);
	pending.has_seed |= !was_on;
	faults_set(has_any(&pending) ? &pending : NULL);
	if (faults_on != was_on)
		retune_qps();
	return 0;
}

void injection_answer(int memory)
{
	const char *where, *problem = NULL;
	struct fault_request request;
	struct faults faults = pending;
	u32 old_events = faults.event_count;
	int error;

	if (pread(memory, &request, sizeof(request), 0) != sizeof(request))
		return;
	request.list[sizeof(request.list) - 1] = '\0';
	if (!faults_parse(request.list, &faults, &where, &problem))
		problem = faults_check_devices(&faults, softdev.device_count);
	error = problem ? 0 : put_into_force(&faults, faults.clears ? 0 : old_events);
	snprintf(request.problem, sizeof(request.problem), "%s",
		 error	 ? strerror(-error) :
		 problem ?:
			   "");
	request.is_answered = true;
	if (pwrite(memory, &request, sizeof(request), 0) < 0)
		explain("cannot answer `tussah fault`: %m");
}

static void stop_injection(void)
{
	if (timer.run)
		task_cancel(&timer);
	watch_close(&bell);
	pending = NO_FAULTS;
	softdev.ports_forced_down = dying_devices = 0;
	has_started = false;
	faults_set(NULL);
}

int injection_start(void)
{
	static struct softdev_hooks hooks = { .in_child = stop_injection,
					      .at_last_close = stop_injection };
	int error = has_started || !has_any(&at_start) ? 0 : put_into_force(&at_start, 0);

	softdev_add_hooks(&hooks);
	has_started = !error;
	return error;
}

bool injection_configure(void)
{
	const char *list = secure_getenv(ENV_FAULT), *where, *problem;

	pending = at_start = NO_FAULTS;
	if (list && faults_parse(list, &at_start, &where, &problem))
		log_error(ENV_FAULT ": at `%s`: %s", where, problem);
	else if ((problem = faults_check_devices(&at_start, softdev.device_count)))
		log_error(ENV_FAULT ": %s", problem);
	return !problem;
}
