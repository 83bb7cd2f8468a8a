// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Completion channels. */
#include "userspace/softdev/engine/progress.h"
#include "userspace/softdev/verbs/objects.h"
#include "userspace/softdev/verbs/verbs.h"

#include <stdlib.h>

struct ibv_comp_channel *soft_create_comp_channel(struct ibv_context *context)
{
	ENGINE_LOCKED;
	struct soft_channel *channel = malloc(sizeof(*channel));

	if (!channel || event_queue_open(&channel->events)) {
		free(channel);
		return NULL;
	}
	channel->channel = (struct ibv_comp_channel){ context, channel->events.fd, 0 };
	channel->worker = &workers[0];
	return &channel->channel;
}

int soft_destroy_comp_channel(struct ibv_comp_channel *channel)
{
	ENGINE_LOCKED;

	if (channel->refcnt)
		return refuse(EBUSY, "ibv_destroy_comp_channel: %d CQs still use it",
			      channel->refcnt);
	event_queue_close(&TO(channel, channel)->events);
	free(channel);
	return 0;
}

static struct ibv_cq *take_event(struct soft_channel *channel)
{
	OWNER_LOCKED(channel);
	struct queued_event *event = event_queue_pop(&channel->events);
	struct soft_cq *cq;

	if (!event)
		return NULL;
	cq = event->subject;
	cq->completion_events++;
	free(event);
	return &cq->cq;
}

int soft_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **cq, void **cq_context)
{
	struct ibv_cq *taken;

	while (!(taken = take_event(TO(channel, channel)))) {
		progress_stop_standby(TO(channel, channel)->worker);
		if (event_queue_wait(channel->fd))
			return -1;
	}
	*cq = taken;
	*cq_context = taken->cq_context;
	return 0;
}

int soft_req_notify_cq(struct ibv_cq *public, int solicited_only)
{
	struct soft_cq *cq = TO(cq, public);
	struct worker *worker = worker_lock_owner(&cq->worker);

	if (cq->armed != CQ_ARMED)
		cq->armed = solicited_only ? CQ_ARMED_SOLICITED : CQ_ARMED;
	worker_unlock(worker);
	progress_stop_standby(worker);
	return 0;
}
