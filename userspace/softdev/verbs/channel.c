// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Completion channels.
 *
 * A thread that sleeps is woken in two steps: the peer wakes our progress thread, and that writes
 * to the channel's descriptor. So while events come in quick succession, ibv_get_cq_event() first
 * polls for a short time, as ibv_poll_cq() would.
 */
#include "userspace/softdev/engine/backoff.h"
#include "userspace/softdev/engine/progress.h"
#include "userspace/softdev/verbs/objects.h"
#include "userspace/softdev/verbs/verbs.h"

#include <fcntl.h>
#include <stdlib.h>

/* A wait polls for this long, if the thread's previous one took less than BRIEF_WAIT_NS. */
#define POLL_NS 100000
#define BRIEF_WAIT_NS 150000
#define ARMS_PER_WAIT 4

static THREAD_LOCAL struct {
	/* While it polls for an event, one that it raises itself bypasses the channel's queue. */
	struct ibv_comp_channel *polled;
	struct soft_cq *notified;
	bool last_wait_was_brief;
	/* After this many more arms on this channel, it is expected to poll, and not to sleep. */
	const struct ibv_comp_channel *trusted;
	u32 trusted_arms;
} waiter;

struct ibv_comp_channel *soft_create_comp_channel(struct ibv_context *context)
{
	ENGINE_LOCKED;
	struct soft_channel *channel = calloc(1, sizeof(*channel));

	if (!channel || event_queue_open(&channel->events)) {
		free(channel);
		return NULL;
	}
	channel->channel = (struct ibv_comp_channel){ context, channel->events.fd, 0 };
	channel->worker = &workers[0];
	channel->references = 1;
	return &channel->channel;
}

static void put_channel(struct soft_channel *channel)
{
	if (!--channel->references)
		free(channel);
}

int soft_destroy_comp_channel(struct ibv_comp_channel *channel)
{
	ENGINE_LOCKED;

	if (channel->refcnt)
		return refuse(EBUSY, "ibv_destroy_comp_channel: %d CQs still use it",
			      channel->refcnt);
	event_queue_close(&TO(channel, channel)->events);
	TO(channel, channel)->is_destroyed = true;
	put_channel(TO(channel, channel));
	return 0;
}

RARE void channel_notify(struct soft_cq *cq)
{
	struct queued_event *event;

	cq->armed = CQ_UNARMED;
	if (!cq->cq.channel)
		return;
	if (cq->cq.channel == waiter.polled && !waiter.notified) {
		cq->completion_events.reported++;
		waiter.notified = cq;
		return;
	}
	event = malloc(sizeof(*event));
	if (!event)
		return;
	event->subject = cq;
	event->source = &cq->completion_events;
	event_queue_push(&TO(channel, cq->cq.channel)->events, event);
}

static struct soft_cq *take_event(struct soft_channel *channel)
{
	OWNER_LOCKED(channel);
	struct queued_event *event = event_queue_pop(&channel->events);
	struct soft_cq *cq;

	if (!event)
		return NULL;
	cq = event->subject;
	cq->completion_events.reported++;
	free(event);
	return cq;
}

static struct soft_cq *poll_for_event(struct soft_channel *channel, u64 deadline)
{
	struct soft_cq *cq = NULL;
	bool is_destroyed;

	channel->references++;
	waiter.notified = NULL;
	for (u64 now; !cq && (now = clock_ns()) < deadline;) {
		struct worker *worker = worker_lock_owner(&channel->worker);
		bool worked;

		waiter.polled = &channel->channel;
		worked = progress_poll(worker);
		worker_unlock(worker);
		backoff_after_poll(worked || progress_help(worker), now);
		waiter.polled = NULL;
		cq = waiter.notified ?: take_event(channel);
	}
	waiter.trusted = &channel->channel;
	waiter.trusted_arms = cq ? ARMS_PER_WAIT : 0;
	is_destroyed = channel->is_destroyed;
	put_channel(channel);
	if (!cq && is_destroyed)
		event_queue_wait_for_ever();
	return cq;
}

static struct soft_cq *await_event(struct soft_channel *channel)
{
	u64 start = clock_ns();
	struct soft_cq *cq = NULL;

	pthread_testcancel();
	if (waiter.last_wait_was_brief && !(fcntl(channel->channel.fd, F_GETFL) & O_NONBLOCK))
		cq = poll_for_event(channel, start + POLL_NS);
	for (; !cq; cq = take_event(channel)) {
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): only a destroyed channel is freed */
		progress_stop_standby(channel->worker);
		if (event_queue_wait(channel->channel.fd))
			return NULL;
	}
	waiter.last_wait_was_brief = clock_ns() - start < BRIEF_WAIT_NS;
	return cq;
}

int soft_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **cq, void **cq_context)
{
	struct soft_cq *taken =
		take_event(TO(channel, channel)) ?: await_event(TO(channel, channel));

	if (!taken)
		return -1;
	*cq = &taken->cq;
	*cq_context = taken->cq.cq_context;
	return 0;
}

int soft_req_notify_cq(struct ibv_cq *public, int solicited_only)
{
	struct soft_cq *cq = TO(cq, public);
	struct worker *worker = worker_lock_owner(&cq->worker);

	if (cq->armed != CQ_ARMED)
		cq->armed = solicited_only ? CQ_ARMED_SOLICITED : CQ_ARMED;
	worker_unlock(worker);
	if (waiter.trusted_arms && public->channel == waiter.trusted)
		waiter.trusted_arms--;
	else
		progress_stop_standby(worker);
	return 0;
}
