// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Completion queues. */
#include "userspace/softdev/engine/backoff.h"
#include "userspace/softdev/engine/progress.h"
#include "userspace/softdev/verbs/send_watch.h"
#include "userspace/softdev/verbs/verbs.h"

#include <stdlib.h>

#define TIME_FIELDS \
	(IBV_WC_EX_WITH_COMPLETION_TIMESTAMP | IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK)
#define KNOWN_CQ_FLAGS (IBV_CREATE_CQ_ATTR_SINGLE_THREADED | IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN)

static struct cq_entry *entry_at(const struct soft_cq *cq, u32 index)
{
	return (struct cq_entry *)cq->buffer.bytes + (index & cq->mask);
}

struct cq_entry *cq_push(struct soft_cq *cq, bool solicited)
{
	struct cq_entry *entry = entry_at(cq, cq->tail);

	if (cq->overrun)
		return NULL;
	if (cq->tail - cq->head == cq->mask) {
		if (!cq->ignores_overrun) {
			explain("a CQ of %d entries has overrun; poll it sooner or make it larger",
				cq->cq.cqe);
			cq->overrun = true;
			async_raise(cq->cq.context, IBV_EVENT_CQ_ERR, cq, &cq->async_events);
			return NULL;
		}
		cq->head++;
	}
	entry->time = cq->stamps_time ? clock_ns() : 0;
	cq->tail++;
	if (cq->armed == CQ_ARMED || (cq->armed && solicited))
		channel_notify(cq);
	return entry;
}

void cq_remove_qp(struct soft_cq *cq, u32 number)
{
	u32 kept = cq->head;

	for (u32 i = cq->head; i != cq->tail; i++)
		if (entry_at(cq, i)->wc.qp_num != number)
			*entry_at(cq, kept++) = *entry_at(cq, i);
	cq->tail = kept;
}

static const struct cq_entry *pop(struct soft_cq *cq)
{
	const struct cq_entry *entry = entry_at(cq, cq->head++);

	if (explaining)
		send_watch_polled(entry);
	if (entry->sender)
		entry->sender->sends_freed = entry->sends_done;
	return entry;
}

static int poll_once(struct soft_cq *cq, int room, struct ibv_wc *wc, u64 *time, bool *yielded)
{
	struct worker *worker = worker_lock_owner(&cq->worker);
	bool worked = false;
	u64 now;
	int taken;

	if (cq->head == cq->tail)
		worked = progress_poll(worker);
	for (taken = 0; taken < room && cq->head != cq->tail; taken++) {
		const struct cq_entry *entry = pop(cq);

		wc[taken] = entry->wc;
		if (time)
			*time = entry->time;
	}
	now = worker->now;
	if (!taken && cq->overrun)
		taken = -EOVERFLOW;
	worker_unlock(worker);
	*yielded = backoff_after_poll(worked || taken || progress_help(worker), now);
	return taken;
}

/*
 * A yield may last for milliseconds, so another poll follows it. Otherwise a program could find its
 * CQ empty, then learn of a disconnect, and destroy the QP with its last completions unread.
 */
int cq_poll(struct soft_cq *cq, int room, struct ibv_wc *wc, u64 *time)
{
	bool yielded;
	int taken;

	do
		taken = poll_once(cq, room, wc, time, &yielded);
	while (yielded);
	return taken;
}

HOT int soft_poll_cq(struct ibv_cq *cq, int room, struct ibv_wc *wc)
{
	return cq_poll(TO(cq, cq), room, wc, NULL);
}

static int check_cq_size(u32 size, const char *call)
{
	if (size < 1 || size > MAX_CQES)
		return refuse(EINVAL, "%s: cqe %d is not from 1 to max_cqe (%d)", call, (int)size,
			      MAX_CQES);
	return 0;
}

static int check_cq_attributes(struct ibv_context *context, const struct ibv_cq_init_attr_ex *attr)
{
	if (attr->comp_mask & ~(IBV_CQ_INIT_ATTR_MASK_FLAGS | IBV_CQ_INIT_ATTR_MASK_PD))
		return refuse(EINVAL, "ibv_create_cq_ex: comp_mask has unknown bits");
	if (attr->wc_flags & ~(u64)(IBV_WC_STANDARD_FLAGS | TIME_FIELDS))
		return refuse(EOPNOTSUPP, "ibv_create_cq_ex: wc_flags asks for a field we lack");
	if (attr->comp_mask & IBV_CQ_INIT_ATTR_MASK_FLAGS && attr->flags & ~KNOWN_CQ_FLAGS)
		return refuse(EOPNOTSUPP, "ibv_create_cq_ex: flags has unknown bits");
	if (attr->comp_mask & IBV_CQ_INIT_ATTR_MASK_PD &&
	    (!attr->parent_domain || attr->parent_domain->context != context))
		return refuse(EINVAL, "ibv_create_cq_ex: parent_domain is not of this context");
	if (attr->comp_vector >= COMPLETION_VECTORS)
		return refuse(EINVAL,
			      "ibv_create_cq: comp_vector %d is not below num_comp_vectors (%d)",
			      (int)attr->comp_vector, COMPLETION_VECTORS);
	if (attr->channel && attr->channel->context != context)
		return refuse(EINVAL, "ibv_create_cq: channel is not of this context");
	return check_cq_size(attr->cqe, "ibv_create_cq");
}

static void detach_cq(struct soft_cq *cq)
{
	event_queue_purge(&context_of(cq->cq.context)->events, &cq->async_events);
	if (cq->cq.channel) {
		event_queue_purge(&TO(channel, cq->cq.channel)->events, &cq->completion_events);
		cq->cq.channel->refcnt--;
	}
	if (cq->parent_domain)
		cq->parent_domain->object.users--;
}

static void release_cq(struct object *object)
{
	struct soft_cq *cq = container_of(object, struct soft_cq, object);

	detach_cq(cq);
	buffer_free(&cq->buffer);
	free(cq);
}

static struct soft_cq *add_cq(struct ibv_context *context, const struct ibv_cq_init_attr_ex *attr,
			      struct soft_pd *parent, struct queue_buffer buffer, u32 entries)
{
	ENGINE_LOCKED;
	struct soft_cq *cq = OBJECT_NEW(context, OBJECT_CQ, struct soft_cq, release_cq);

	if (!cq)
		return NULL;
	cq->cq = (struct ibv_cq){
		.context = context,
		.channel = attr->channel,
		.cq_context = attr->cq_context,
		.cqe = (int)entries - 1,
		.mutex = PTHREAD_MUTEX_INITIALIZER,
		.cond = PTHREAD_COND_INITIALIZER,
	};
	cq->worker = &workers[0];
	cq->buffer = buffer;
	cq->mask = entries - 1;
	cq->parent_domain = parent;
	cq->stamps_time = attr->wc_flags & TIME_FIELDS;
	cq->ignores_overrun = attr->comp_mask & IBV_CQ_INIT_ATTR_MASK_FLAGS &&
			      attr->flags & IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN;
	list_init(&cq->completion_events.waiting);
	list_init(&cq->async_events.waiting);
	cq_extend(cq);
	if (attr->channel)
		attr->channel->refcnt++;
	if (parent)
		parent->object.users++;
	return cq;
}

struct ibv_cq_ex *soft_create_cq_ex(struct ibv_context *context, struct ibv_cq_init_attr_ex *attr)
{
	struct soft_pd *parent;
	struct queue_buffer buffer;
	struct soft_cq *cq;
	u32 entries;

	if (check_cq_attributes(context, attr))
		return NULL;
	parent = attr->comp_mask & IBV_CQ_INIT_ATTR_MASK_PD ? TO(pd, attr->parent_domain) : NULL;
	entries = round_up_to_power_of_two(attr->cqe + 1);
	if (!buffer_allocate(&buffer, parent, entries * sizeof(struct cq_entry)))
		return NULL;
	cq = add_cq(context, attr, parent, buffer, entries);
	if (!cq)
		buffer_free(&buffer);
	return (struct ibv_cq_ex *)cq;
}

struct ibv_cq *soft_create_cq(struct ibv_context *context, int size, void *cq_context,
			      struct ibv_comp_channel *channel, int vector)
{
	struct ibv_cq_init_attr_ex attr = { size, cq_context, channel, vector, 0, 0, 0, NULL };

	return (struct ibv_cq *)soft_create_cq_ex(context, &attr);
}

/* Moves the CQEs into *buffer. On return, *buffer is whichever buffer is no longer needed. */
static int move_entries(struct soft_cq *cq, struct queue_buffer *buffer, u32 size, u32 entries)
{
	ENGINE_LOCKED;
	struct queue_buffer old = cq->buffer;
	u32 waiting = cq->tail - cq->head;

	if (waiting > size)
		return refuse(EINVAL, "ibv_resize_cq: cqe %u is less than the %u completions in it",
			      size, waiting);
	for (u32 i = 0; i < waiting; i++)
		((struct cq_entry *)buffer->bytes)[i] = *entry_at(cq, cq->head + i);
	cq->buffer = *buffer;
	cq->head = 0;
	cq->tail = waiting;
	cq->mask = entries - 1;
	cq->cq.cqe = (int)cq->mask;
	*buffer = old;
	return 0;
}

int soft_resize_cq(struct ibv_cq *cq, int size)
{
	int error = check_cq_size(size, "ibv_resize_cq");
	struct queue_buffer buffer;
	u32 entries;

	if (error)
		return error;
	entries = round_up_to_power_of_two(size + 1);
	if (!buffer_allocate(&buffer, TO(cq, cq)->parent_domain, entries * sizeof(struct cq_entry)))
		return ENOMEM;
	error = move_entries(TO(cq, cq), &buffer, size, entries);
	buffer_free(&buffer);
	return error;
}

/* A CQ that a queue still uses cannot be destroyed (IBA C11-17). */
static int retire_cq(struct soft_cq *cq)
{
	ENGINE_LOCKED;

	if (cq->object.users)
		return refuse(EBUSY, "ibv_destroy_cq: %u queues still use it", cq->object.users);
	object_remove(&cq->object);
	detach_cq(cq);
	return 0;
}

int soft_destroy_cq(struct ibv_cq *public)
{
	struct soft_cq *cq = TO(cq, public);

	if (retire_cq(cq))
		return EBUSY;
	await_acknowledgements(&public->mutex, &public->cond, &public->comp_events_completed,
			       cq->completion_events.reported);
	await_acknowledgements(&public->mutex, &public->cond, &public->async_events_completed,
			       cq->async_events.reported);
	buffer_free(&cq->buffer);
	free(cq);
	return 0;
}
