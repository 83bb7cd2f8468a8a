// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Holds a REQ or a SIDR_REQ that finds no listener, for CM_HOLD_NS. Some programs tell their peer a
 * port first, and listen on it afterwards. An adapter's latency hides that race, but here the peer
 * may well run first.
 */
#include "userspace/lib/util/clock.h"
#include "userspace/softdev/broker/broker.h"

#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>

#define MAX_HELD 4096

struct held_request {
	struct list link;
	u64 until;
	u64 service_id;
	u32 sender_id;
	struct cm_frame frame;
};

static void reject_overdue(struct broker_watch *source, u32 events);

/* The oldest comes first. */
static struct list held = LIST_EMPTY(held);
static u32 held_count;
static struct broker_watch hold_timer = { -1, reject_overdue };

static struct held_request *held_at(struct list *link)
{
	return container_of(link, struct held_request, link);
}

static void forget_request(struct held_request *request)
{
	list_remove(&request->link);
	held_count--;
	free(request);
}

/* The REJ may come back to held_withdraw(), so the request is forgotten first. */
static void reject_request(struct held_request *request)
{
	struct cm_frame frame = request->frame;

	forget_request(request);
	dispatch_reject(&frame);
}

/* Setting the timer also makes it unreadable. */
static bool set_hold_timer(u64 time)
{
	struct itimerspec setting = { .it_value = { time / 1000000000, time % 1000000000 } };

	if (hold_timer.fd < 0)
		hold_timer.fd = timerfd_create(CLOCK_MONOTONIC, 0);
	return !timerfd_settime(hold_timer.fd, TFD_TIMER_ABSTIME, &setting, NULL) &&
	       !broker_watch(&hold_timer, EPOLLIN);
}

static void reject_overdue(struct broker_watch *source, u32 events)
{
	(void)source, (void)events;
	while (held_count && held_at(held.next)->until <= clock_ns())
		reject_request(held_at(held.next));
	set_hold_timer(held_count ? held_at(held.next)->until : 0);
}

bool held_add(const struct cm_frame *frame, const struct cm_message *message)
{
	struct held_request *request = held_count < MAX_HELD ? malloc(sizeof(*request)) : NULL;
	u64 until = clock_ns() + CM_HOLD_NS;

	if (!request || (!held_count && !set_hold_timer(until))) {
		free(request);
		return false;
	}
	*request = (struct held_request){
		.until = until,
		.service_id = message->service_id,
		.sender_id = message->sender_id,
		.frame = *frame,
	};
	list_append(&held, &request->link);
	held_count++;
	return true;
}

void held_deliver(u64 service_id)
{
	list_for_each(link, &held)
		if (held_at(link)->service_id == service_id && dispatch_held(&held_at(link)->frame))
			forget_request(held_at(link));
}

void held_withdraw(const u8 source[GID_SIZE], u32 sender_id)
{
	list_for_each(link, &held)
		if (held_at(link)->sender_id == sender_id &&
		    !memcmp(held_at(link)->frame.path.source, source, GID_SIZE))
			forget_request(held_at(link));
}

void held_reject_at(const u8 gid[GID_SIZE])
{
	list_for_each(link, &held)
		if (!held_at(link)->frame.local &&
		    !memcmp(held_at(link)->frame.path.destination, gid, GID_SIZE))
			reject_request(held_at(link));
}
