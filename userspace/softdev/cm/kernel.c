// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Forwards commands to the kernel's rdma_cm, if the host has one. All our IDs share one descriptor
 * for it. The progress thread moves its events to the program's channels, so one channel can serve
 * IDs on both kinds of device.
 */
#include "userspace/softdev/cm/id.h"
#include "userspace/softdev/cm/ucma.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EVENT_BATCH 64

static void read_events(struct fd_watch *watch);

static struct fd_watch ucma_file = { -1, read_events, NULL };
static bool watched;

static int submit(const struct ucma_command *command)
{
	return write(ucma_file.fd, command, sizeof(command->header) + command->header.in) < 0 ?
		       -errno :
		       0;
}

#define COMMAND(name, member, response)                                                  \
	.header = { RDMA_USER_CM_CMD_##name, sizeof(((struct ucma_command *)0)->member), \
		    sizeof(response) }

static void close_device(void)
{
	watch_close(&ucma_file);
	watched = false;
}

void kernel_create(struct cm_id *id)
{
	static struct softdev_hooks hooks = { .in_child = close_device,
					      .at_last_close = close_device };
	struct ucma_command create = {
		COMMAND(CREATE_ID, create, id->kernel_handle),
		.create = { .uid = (uintptr_t)id,
			    .response = (uintptr_t)&id->kernel_handle,
			    .ps = id->claim.space,
			    .qp_type = id->qp_type },
	};

	softdev_add_hooks(&hooks);
	/* open() would reach our own wrapper, and return an emulated channel. */
	if (ucma_file.fd < 0)
		ucma_file.fd = (int)syscall(SYS_openat, AT_FDCWD, UCMA_PATH,
					    O_RDWR | O_CLOEXEC | O_NONBLOCK);
	if (ucma_file.fd >= 0 && !submit(&create))
		id->sides |= SIDE_KERNEL;
}

static void remove_handle(u32 number, u32 handle)
{
	u32 reported;
	struct ucma_command destroy = {
		COMMAND(DESTROY_ID, destroy, reported),
		.destroy = { .response = (uintptr_t)&reported, .id = handle },
	};

	destroy.header.cmd = number;
	submit(&destroy);
}

void kernel_destroy(struct cm_id *id)
{
	if (id->sides & SIDE_KERNEL)
		remove_handle(RDMA_USER_CM_CMD_DESTROY_ID, id->kernel_handle);
	id->sides &= ~SIDE_KERNEL;
}

int kernel_forward(u32 kernel_handle, const struct ucma_command *command, size_t offset)
{
	struct ucma_command copy = *command;

	memcpy(copy.bytes + offset, &kernel_handle, sizeof(kernel_handle));
	return submit(&copy);
}

int kernel_expect_events(void)
{
	int error = watched ? 0 : engine_start() ?: watch_add(control_worker, &ucma_file);

	watched = !error;
	return error;
}

int kernel_bound_port(const struct cm_id *id)
{
	struct rdma_ucm_query_addr_resp response = { 0 };
	struct ucma_command query = {
		COMMAND(QUERY, query, response),
		.query = { (uintptr_t)&response, id->kernel_handle, RDMA_USER_CM_QUERY_ADDR },
	};
	int error = submit(&query);
	struct sockaddr_in address;

	memcpy(&address, &response.src_addr, sizeof(address));
	return error ? error : ntohs(address.sin_port);
}

int kernel_join(struct group_member *member, const struct ucma_command *command)
{
	struct ucma_command join = *command;

	join.join.uid = (uintptr_t)member;
	join.join.response = (uintptr_t)&member->kernel_handle;
	return kernel_expect_events() ?:
		       kernel_forward(member->id->kernel_handle, &join, ID_OFFSET(join_mcast));
}

void kernel_leave(const struct group_member *member)
{
	remove_handle(RDMA_USER_CM_CMD_LEAVE_MCAST, member->kernel_handle);
}

static void adopt(struct cm_id *listener, struct id_event *event)
{
	struct cm_id *id = id_new(NULL, listener->claim.space, listener->qp_type);

	if (!id) {
		remove_handle(RDMA_USER_CM_CMD_DESTROY_ID, event->response.id);
		event_queue_remove(&listener->channel->events, &event->event);
		free(event);
		return;
	}
	id->sides = SIDE_KERNEL;
	id->kernel_handle = event->response.id;
	event->new_id = id;
	listener->unreported_requests++;
}

/*
 * `uid` is still a valid pointer, since destroying an ID or a membership drops its kernel events.
 */
static void pass_on(const struct id_event *theirs)
{
	u32 type = theirs->response.event;
	bool of_group = type == EVENT_MULTICAST_JOIN || type == EVENT_MULTICAST_ERROR;
	void *subject = (void *)(uintptr_t)theirs->response.uid;
	struct cm_id *id = of_group ? ((struct group_member *)subject)->id : subject;
	struct id_event *event;

	if (!id)
		return;
	if (id->resolving_in_kernel && type == EVENT_ADDR_ERROR) {
		binding_resolve_soft(id);
		return;
	}
	id->resolving_in_kernel = false;
	event = id_raise(id, type, 0);
	if (!event)
		return;
	memcpy(event->room, theirs->room, sizeof(event->room));
	event->member = of_group ? subject : NULL;
	if (type == EVENT_CONNECT_REQUEST)
		adopt(id, event);
}

static void read_events(struct fd_watch *watch)
{
	(void)watch;
	for (u32 i = 0; i < EVENT_BATCH; i++) {
		struct id_event event = { .room = { 0 } };
		struct ucma_command get = {
			COMMAND(GET_EVENT, get_event, event.room),
			.get_event = { (uintptr_t)event.room },
		};

		if (submit(&get))
			return;
		pass_on(&event);
	}
}
