// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* rdma_cm event channels, and the dispatch of librdmacm's commands. */
#include "userspace/softdev/cm/ucma.h"

#include "userspace/softdev/cm/id.h"
#include "userspace/softdev/verbs/verbs.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define MAX_FD (1 << 20)
/* Our oldest supported headers lack these two. The ID is the first field of each. */
#define CMD_RESOLVE_IB_SERVICE 23
#define CMD_WRITE_CM_EVENT 24

static struct cm_channel *_Atomic channels[MAX_FD];
/* The child of a vfork() shares our memory, but its close() must not close our channel. */
static _Atomic pid_t owner;

bool ucma_is_channel(int fd)
{
	const struct cm_channel *channel = (unsigned int)fd < MAX_FD ? channels[fd] : NULL;

	return channel && owner == getpid() && event_queue_is_intact(&channel->events);
}

static void adopt_channels(void)
{
	owner = getpid();
}

static int open_channel(struct cm_channel *channel)
{
	ENGINE_LOCKED;
	static struct softdev_hooks hooks = { .in_child = adopt_channels };
	int error = event_queue_open(&channel->events), fd = channel->events.fd;

	if (error)
		return error;
	if (fd >= MAX_FD) {
		event_queue_close(&channel->events);
		return -EMFILE;
	}
	list_init(&channel->ids);
	softdev_add_hooks(&hooks);
	adopt_channels();
	channels[fd] = channel;
	return fd;
}

int ucma_open(void)
{
	struct cm_channel *channel;
	int fd;

	if (!soft_configure()) {
		errno = ENODEV;
		return -1;
	}
	channel = calloc(1, sizeof(*channel));
	engine_hold();
	fd = channel ? open_channel(channel) : -ENOMEM;
	if (fd >= 0)
		return fd;
	engine_release();
	free(channel);
	errno = -fd;
	return -1;
}

/* Returns false if another thread has already closed it. */
static bool close_channel(int fd)
{
	ENGINE_LOCKED;
	struct cm_channel *channel = channels[fd];

	if (!channel)
		return false;
	channels[fd] = NULL;
	while (!list_is_empty(&channel->ids))
		id_destroy(container_of(channel->ids.next, struct cm_id, link));
	event_queue_close(&channel->events);
	free(channel);
	return true;
}

void ucma_close(int fd)
{
	if (close_channel(fd))
		engine_release();
}

int command_respond(const struct ucma_command *command, u64 where, const void *response,
		    size_t size)
{
	memcpy((void *)(uintptr_t)where, response, min_u64(size, command->header.out));
	return 0;
}

static int create_id(struct cm_channel *channel, const struct ucma_command *command)
{
	const struct rdma_ucm_create_id *create = &command->create;
	u8 qp_type = create->ps == RDMA_PS_IB  ? create->qp_type :
		     create->ps == RDMA_PS_TCP ? IBV_QPT_RC :
						 IBV_QPT_UD;
	struct cm_id *id;

	if (create->ps != RDMA_PS_TCP && create->ps != RDMA_PS_UDP && create->ps != RDMA_PS_IB &&
	    create->ps != RDMA_PS_IPOIB)
		return -refuse(EINVAL, "rdma_create_id: ps %#x is no port space", create->ps);
	id = id_new(channel, create->ps, qp_type);
	if (!id)
		return -ENOMEM;
	id->uid = create->uid;
	kernel_create(id);
	return command_respond(command, create->response, &id->handle, sizeof(id->handle));
}

static int respond_with_event_count(const struct ucma_command *command, u64 where,
				    const struct cm_id *id)
{
	u32 reported = id->events.reported;

	return command_respond(command, where, &reported, sizeof(reported));
}

static int destroy_id(struct cm_id *id, struct ucma_command *command)
{
	respond_with_event_count(command, command->destroy.response, id);
	id_destroy(id);
	return 0;
}

/* The new ID of a connection request joins a channel only now, when the program learns of it. */
static int get_event(struct cm_channel *channel, const struct ucma_command *command)
{
	struct id_event *event = (struct id_event *)event_queue_pop(&channel->events);
	struct cm_id *id;

	if (!event)
		return -EAGAIN;
	id = event->event.subject;
	event->response.uid = event->member ? event->member->uid : id->uid;
	event->response.id = event->member ? event->member->handle : id->handle;
	id->events.reported++;
	if (event->member)
		event->member->events_reported++;
	if (event->new_id) {
		event->response.id = event->new_id->handle;
		id->unreported_requests--;
		id_migrate(event->new_id, channel);
	}
	command_respond(command, command->get_event.response, event->room, sizeof(event->room));
	free(event);
	connect_take_excess(id);
	return 0;
}

static const struct handler {
	int (*soft)(struct cm_id *id, struct ucma_command *command);
	u16 id_offset;
	/* What to do for an ID on a kernel device. It is 0 for a command that we do not support. */
	enum {
		FORWARDED = 1,
		HANDLED_HERE
	} on_kernel_id;
} handlers[] = {
	[RDMA_USER_CM_CMD_DESTROY_ID] = { destroy_id, ID_OFFSET(destroy_id), HANDLED_HERE },
	[RDMA_USER_CM_CMD_BIND] = { binding_bind, ID_OFFSET(bind), HANDLED_HERE },
	[RDMA_USER_CM_CMD_RESOLVE_ADDR] = { binding_resolve, ID_OFFSET(resolve_addr),
					    HANDLED_HERE },
	[RDMA_USER_CM_CMD_LISTEN] = { binding_listen, ID_OFFSET(listen), HANDLED_HERE },
	[RDMA_USER_CM_CMD_SET_OPTION] = { binding_set_option, ID_OFFSET(set_option), HANDLED_HERE },
	[RDMA_USER_CM_CMD_JOIN_MCAST] = { id_join, ID_OFFSET(join_mcast), HANDLED_HERE },
	[RDMA_USER_CM_CMD_ACCEPT] = { connect_accept, ID_OFFSET(accept), HANDLED_HERE },
	[RDMA_USER_CM_CMD_MIGRATE_ID] = { NULL, ID_OFFSET(migrate_id), HANDLED_HERE },
	[RDMA_USER_CM_CMD_RESOLVE_ROUTE] = { binding_resolve_route, ID_OFFSET(resolve_route),
					     FORWARDED },
	[RDMA_USER_CM_CMD_QUERY] = { query_id, ID_OFFSET(query), FORWARDED },
	[RDMA_USER_CM_CMD_INIT_QP_ATTR] = { query_qp_attributes, ID_OFFSET(init_qp_attr),
					    FORWARDED },
	[RDMA_USER_CM_CMD_CONNECT] = { connect_request, ID_OFFSET(connect), FORWARDED },
	[RDMA_USER_CM_CMD_REJECT] = { connect_reject, ID_OFFSET(reject), FORWARDED },
	[RDMA_USER_CM_CMD_DISCONNECT] = { connect_disconnect, ID_OFFSET(disconnect), FORWARDED },
	[RDMA_USER_CM_CMD_NOTIFY] = { connect_notify, ID_OFFSET(notify), FORWARDED },
	[CMD_RESOLVE_IB_SERVICE] = { NULL, 0, FORWARDED },
	[CMD_WRITE_CM_EVENT] = { NULL, 0, FORWARDED },
};

static int run_on_id(struct cm_channel *channel, struct ucma_command *command)
{
	u32 number = command->header.cmd, handle;
	const struct handler *handler;
	struct cm_id *id;

	if (number >= ARRAY_SIZE(handlers) || !handlers[number].on_kernel_id)
		return -refuse(ENOSYS, "rdma_cm: command %u is not supported", number);
	handler = &handlers[number];
	memcpy(&handle, command->bytes + handler->id_offset, sizeof(handle));
	id = id_find(handle);
	if (!id)
		return -refuse(ENOENT, "rdma_cm: the id is destroyed, or is the parent process's");
	if (number == RDMA_USER_CM_CMD_MIGRATE_ID) {
		id_migrate(id, channel);
		return respond_with_event_count(command, command->migrate.response, id);
	}
	if (handler->on_kernel_id == FORWARDED && !(id->sides & SIDE_SOFT))
		return kernel_forward(id->kernel_handle, command, handler->id_offset);
	return handler->soft ? handler->soft(id, command) :
			       -refuse(ENOSYS, "rdma_cm: command %u is not supported", number);
}

static int run(int fd, struct ucma_command *command)
{
	ENGINE_LOCKED;
	struct cm_channel *channel = channels[fd];

	if (!channel)
		return -EBADF;
	worker_tick(control_worker);
	switch (command->header.cmd) {
	case RDMA_USER_CM_CMD_CREATE_ID:
		return create_id(channel, command);
	case RDMA_USER_CM_CMD_GET_EVENT:
		return get_event(channel, command);
	case RDMA_USER_CM_CMD_LEAVE_MCAST:
		return id_leave(command);
	default:
		return run_on_id(channel, command);
	}
}

static int wait_for_event(int fd, struct ucma_command *command)
{
	bool blocks = !(fcntl(fd, F_GETFL) & O_NONBLOCK);
	int error;

	while ((error = run(fd, command)) == -EAGAIN && blocks && !(error = event_queue_wait(fd)))
		;
	if (error == -EBADF && blocks)
		event_queue_wait_for_ever();
	return error;
}

ssize_t ucma_write(int fd, const void *bytes, size_t size)
{
	struct ucma_command command = { .bytes = { 0 } };
	int error = -EINVAL;

	if (size >= sizeof(command.header) && size <= sizeof(command)) {
		memcpy(&command, bytes, size);
		command.header.in = size - sizeof(command.header);
		if (command.header.cmd == RDMA_USER_CM_CMD_GET_EVENT)
			error = wait_for_event(fd, &command);
		else
			error = run(fd, &command);
	}
	if (!error)
		return (ssize_t)size;
	errno = -error;
	return -1;
}
