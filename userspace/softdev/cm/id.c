// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Creates and destroys rdma_cm IDs, and keeps their events and their multicast memberships. */
#include "userspace/softdev/cm/id.h"

#include "userspace/lib/util/key_map.h"
#include "userspace/softdev/link/common/broker_client.h"

#include <stdlib.h>

static struct key_map ids, members;
/* librdmacm indexes an array by handle, so we use a new handle only when no old one is free. */
static struct {
	u32 next_new;
	u32 *freed; /* has room for every handle below next_new */
	u32 freed_count, room;
} handles;
static u32 next_member;

/*
 * After fork(), the IDs remain the parent's. Their handles are not reused, so a use of one fails.
 */
static void forget_all(void)
{
	struct cm_id *id;

	for (size_t at = 0; (id = key_map_next(&ids, &at));) {
		list_remove(&id->link);
		task_destroy(&id->timer);
	}
	key_map_clear(&ids);
	key_map_clear(&members);
}

static int assign_handle(struct cm_id *id)
{
	if (handles.next_new == handles.room) {
		u32 room = 2 * handles.room + 16;
		u32 *larger = reallocarray(handles.freed, room, sizeof(*larger));

		if (!larger)
			return -ENOMEM;
		handles.freed = larger;
		handles.room = room;
	}
	id->handle =
		handles.freed_count ? handles.freed[handles.freed_count - 1] : handles.next_new;
	if (key_map_try_put(&ids, id->handle, id))
		return -ENOMEM;
	if (handles.freed_count)
		handles.freed_count--;
	else
		handles.next_new++;
	return 0;
}

struct cm_id *id_new(struct cm_channel *channel, u16 space, u8 qp_type)
{
	static struct softdev_hooks hooks = { .in_child = forget_all };
	struct cm_id *id = calloc(1, sizeof(*id));

	if (!id || task_init(&id->timer, control_worker, connect_timeout)) {
		free(id);
		return NULL;
	}
	if (assign_handle(id)) {
		task_destroy(&id->timer);
		free(id);
		return NULL;
	}
	softdev_add_hooks(&hooks);
	id->sides = SIDE_SOFT;
	id->qp_type = qp_type;
	id->claim.space = space;
	id->claim.dual_stack = true;
	id->ack_timeout = DEFAULT_ACK_TIMEOUT;
	id->qkey = UDP_QKEY;
	id->psn = softdev_random() & PACKET_24_BITS;
	id->channel = channel;
	list_init(&id->groups);
	list_init(&id->events.waiting);
	list_init(&id->excess_requests);
	list_init(&id->link);
	if (channel)
		list_append(&channel->ids, &id->link);
	return id;
}

struct cm_id *id_find(u32 handle)
{
	return key_map_get(&ids, handle);
}

struct cm_id *id_next(size_t *position)
{
	return key_map_next(&ids, position);
}

struct id_event *id_raise(struct cm_id *id, enum id_event_type type, int status)
{
	struct id_event *event = id->channel && id->uid ? calloc(1, sizeof(*event)) : NULL;

	if (!event)
		return NULL;
	event->event.subject = id;
	event->event.source = &id->events;
	event->response.event = type;
	event->response.status = status;
	event_queue_push(&id->channel->events, &event->event);
	return event;
}

void id_migrate(struct cm_id *id, struct cm_channel *channel)
{
	struct list events = LIST_EMPTY(events), *link;

	while ((link = list_pop(&id->events.waiting))) {
		struct queued_event *event = container_of(link, struct queued_event, in_source);

		event_queue_remove(&id->channel->events, event);
		list_append(&events, &event->link);
	}
	while ((link = list_pop(&events)))
		event_queue_push(&channel->events, container_of(link, struct queued_event, link));
	list_remove(&id->link);
	list_append(&channel->ids, &id->link);
	id->channel = channel;
}

static void retire(struct cm_id *id)
{
	kernel_destroy(id);
	if (id->claim.port)
		broker_post(
			&(struct broker_message){ .request = BROKER_RELEASE, .id = id->handle });
	key_map_remove(&ids, id->handle);
	handles.freed[handles.freed_count++] = id->handle;
	list_remove(&id->link);
	id->channel = NULL;
	connect_abandon(id);
}

/* Drops the ID's waiting events, or only those of one group. */
static void drop_events(struct cm_id *id, const struct group_member *member)
{
	list_for_each(link, &id->events.waiting) {
		struct id_event *event = container_of(link, struct id_event, event.in_source);

		if (member && event->member != member)
			continue;
		event_queue_remove(&id->channel->events, &event->event);
		if (event->new_id)
			retire(event->new_id);
		free(event);
	}
}

static void drop_member(struct group_member *member)
{
	drop_events(member->id, member);
	key_map_remove(&members, member->handle);
	list_remove(&member->link);
	free(member);
}

void id_destroy(struct cm_id *id)
{
	list_for_each(link, &id->groups)
		drop_member(container_of(link, struct group_member, link));
	drop_events(id, NULL);
	retire(id);
}

/* On RoCE a group's GID is its IP address. The real join happens in ibv_attach_mcast(). */
static int join_soft(struct group_member *member, const union ip_address *address)
{
	const struct cm_id *id = member->id;
	struct soft_av av = { .hop_limit = ROCE_HOP_LIMIT, .traffic_class = id->type_of_service };
	struct id_event *event;

	if (!id_is_datagram(id) || !id->on_device)
		return -refuse(EINVAL,
			       "rdma_join_multicast: the id is not UDP, or has no device yet");
	gid_from_address(av.gid, address);
	if (!ip_address_is_valid(address) || !roce_is_multicast(av.gid))
		return -refuse(EINVAL, "rdma_join_multicast: addr is not an IP multicast address");
	av.device = id->av.device;
	av.source_index = id->av.source_index;
	if (roce_is_ipv4(av.gid) != roce_is_ipv4(av_source(&av)))
		av.source_index = soft_port_pick_source(av_port(&av), av.gid);
	av.is_v1 = softdev.cm_prefers_v1;
	/* RoCE v1 has only InfiniBand's multicast GIDs. The kernel gives an IPv4 group this prefix.
	 */
	if (av.is_v1 && roce_is_ipv4(av.gid))
		memcpy(av.gid, "\xff\x0e", 2);
	event = id_raise(member->id, EVENT_MULTICAST_JOIN, 0);
	if (!event)
		return -ENOMEM;
	event->member = member;
	event->response.param.ud.qp_num = PACKET_MULTICAST_QPN;
	event->response.param.ud.qkey = id->qkey;
	event->response.param.ud.ah_attr = query_address_vector(&av);
	return 0;
}

int id_join(struct cm_id *id, struct ucma_command *command)
{
	struct group_member *member = calloc(1, sizeof(*member));
	int error;

	if (!member || key_map_try_put(&members, next_member, member)) {
		free(member);
		return -ENOMEM;
	}
	*member = (struct group_member){ .id = id,
					 .uid = command->join.uid,
					 .handle = next_member++ };
	list_append(&id->groups, &member->link);
	error = id->sides & SIDE_SOFT ? join_soft(member, (union ip_address *)&command->join.addr) :
					kernel_join(member, command);
	if (error) {
		drop_member(member);
		return error;
	}
	return command_respond(command, command->join.response, &member->handle, sizeof(u32));
}

int id_leave(struct ucma_command *command)
{
	struct group_member *member = key_map_get(&members, command->destroy.id);

	if (!member)
		return -ENOENT;
	if (!(member->id->sides & SIDE_SOFT))
		kernel_leave(member);
	command_respond(command, command->destroy.response, &member->events_reported, sizeof(u32));
	drop_member(member);
	return 0;
}
