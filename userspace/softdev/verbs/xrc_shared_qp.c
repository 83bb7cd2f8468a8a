// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Each handle has two sockets: one for calls and their replies, and one for events. */
#include "userspace/softdev/verbs/xrc_shared_qp.h"

#include "userspace/softdev/link/common/slot.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

/* A reply is the same message, filled in. */
struct qp_call {
	enum {
		CALL_OPEN, /* passes the socket for events */
		CALL_MODIFY,
		CALL_QUERY,
		CALL_CLOSE
	} kind;
	int error; /* an errno value */
	u32 number;
	u64 device, inode;
	int mask;
	struct ibv_qp_attr attr;
	u8 source[GID_SIZE]; /* two processes may number their GIDs differently */
	bool is_v1;
};

/* The owner's record of a handle in another process. */
struct qp_user {
	struct list link;
	struct fd_watch calls;
	int events;
	struct qp_handle *handle; /* NULL until CALL_OPEN */
};

struct remote_qp {
	struct list link;
	pthread_mutex_t calling;
	int calls;
	struct fd_watch events;
	struct soft_qp *qp;
};

static struct list qp_users = LIST_EMPTY(qp_users), remote_qps = LIST_EMPTY(remote_qps);

static void put_source(struct qp_call *call, const struct soft_qp *qp)
{
	u32 index = gid_index_to_address(call->attr.ah_attr.grh.sgid_index);

	call->is_v1 = gid_index_is_v1(call->attr.ah_attr.grh.sgid_index);
	if (soft_port_has_gid(av_port(&qp->av), index))
		memcpy(call->source, av_port(&qp->av)->gids[index].raw, GID_SIZE);
}

/* Translates the source GID to our index. One that we lack becomes an index that is refused. */
static void take_source(struct qp_call *call, const struct soft_qp *qp)
{
	u8 *index = &call->attr.ah_attr.grh.sgid_index;
	u32 address = gid_index_to_address(*index);

	if (!soft_port_has_gid(av_port(&qp->av), address) ||
	    memcmp(av_port(&qp->av)->gids[address].raw, call->source, GID_SIZE) != 0)
		address = soft_port_find_gid(av_port(&qp->av), call->source);
	*index = call->is_v1 && !softdev.has_raw_link ? UINT8_MAX :
							(u8)gid_index_of(address, call->is_v1);
}

static void drop_user(struct qp_user *user)
{
	if (user->handle) {
		struct xrc_domain *domain = user->handle->qp->xrc_domain;

		qp_remove_user(user->handle);
		xrc_domain_put(domain);
		close(user->events);
	}
	watch_close(&user->calls);
	list_remove(&user->link);
	free(user);
}

static void drop_users(void)
{
	list_for_each(link, &qp_users)
		drop_user(container_of(link, struct qp_user, link));
}

static int admit_user(struct qp_user *user, const struct qp_call *call, int *events)
{
	struct soft_qp *qp = key_map_get(&soft_qps, call->number);
	struct xrc_domain *domain = qp ? qp->xrc_domain : NULL;

	if (call->kind != CALL_OPEN || !domain || domain->file < 0 ||
	    domain->device != call->device || domain->inode != call->inode)
		return EINVAL;
	if (*events < 0)
		return EMFILE;
	user->handle = calloc(1, sizeof(*user->handle));
	if (!user->handle)
		return ENOMEM;
	user->handle->qp = qp;
	user->handle->user = user;
	list_append(&qp->handles, &user->handle->link);
	domain->handles++;
	user->events = *events;
	*events = -1;
	return 0;
}

/* CALL_CLOSE gets no reply. We close the socket, which ends the caller's wait. */
static void serve_user(struct fd_watch *watch)
{
	struct qp_user *user = container_of(watch, struct qp_user, calls);
	struct qp_call call;
	int passed, error = rendezvous_receive(watch->fd, &call, sizeof(call), &passed);

	if (error == -EAGAIN)
		return;
	if (error || call.kind == CALL_CLOSE) {
		drop_user(user);
		return;
	}
	if (!user->handle) {
		call.error = admit_user(user, &call, &passed);
	} else if (call.kind == CALL_MODIFY) {
		take_source(&call, user->handle->qp);
		call.error = qp_set_attributes(user->handle->qp, &call.attr, call.mask);
	} else {
		qp_get_attributes(user->handle->qp, &call.attr);
		put_source(&call, user->handle->qp);
	}
	if (passed >= 0)
		close(passed);
	rendezvous_send(watch->fd, &call, sizeof(call), -1);
}

void qp_user_raise(struct qp_user *user, enum ibv_event_type type)
{
	rendezvous_send(user->events, &type, sizeof(type), -1);
}

static void hang_up(struct remote_qp *remote)
{
	watch_close(&remote->events);
	if (remote->calls >= 0)
		close(remote->calls);
	remote->calls = -1;
}

/*
 * Runs in the child of a fork(). The QPs are marked as inherited first, so that dropping one sends
 * nothing on the parent's behalf.
 */
static void leave_shared_qps(void)
{
	qps_disown();
	drop_users();
	list_for_each(link, &remote_qps) {
		struct remote_qp *remote = container_of(link, struct remote_qp, link);

		pthread_mutex_init(&remote->calling, NULL);
		hang_up(remote);
	}
}

static struct softdev_hooks shared_qp_hooks = { .in_child = leave_shared_qps,
						.at_last_close = drop_users };

void qp_user_serve(int calls)
{
	struct qp_user *user = calloc(1, sizeof(*user));

	if (!user) {
		close(calls);
		return;
	}
	softdev_add_hooks(&shared_qp_hooks);
	user->calls = (struct fd_watch){ calls, serve_user, NULL };
	list_append(&qp_users, &user->link);
	if (watch_add(control_worker, &user->calls))
		drop_user(user);
}

/* Returns 0 if a reply came, or -errno. It waits for as long as the owner is stopped. */
static int call_owner(struct remote_qp *remote, struct qp_call *call, int passed)
{
	int error, cancel_state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	pthread_mutex_lock(&remote->calling);
	error = rendezvous_send(remote->calls, call, sizeof(*call), passed);
	while (!error && poll(&(struct pollfd){ remote->calls, POLLIN, 0 }, 1, -1) < 0 &&
	       errno == EINTR)
		;
	if (!error)
		error = rendezvous_receive(remote->calls, call, sizeof(*call), NULL);
	pthread_mutex_unlock(&remote->calling);
	pthread_setcancelstate(cancel_state, NULL);
	return error;
}

static void read_remote_event(struct fd_watch *watch)
{
	struct remote_qp *remote = container_of(watch, struct remote_qp, events);
	enum ibv_event_type type;
	int error = rendezvous_receive(watch->fd, &type, sizeof(type), NULL);

	if (error == -EAGAIN)
		return;
	if (error) {
		explain("QP %#x has ended with the process that created it",
			remote->qp->core.number);
		watch_close(watch);
	}
	qp_raise(remote->qp, error ? IBV_EVENT_QP_FATAL : type);
}

static int open_at_owner(struct remote_qp *remote, struct qp_call *call)
{
	int theirs = rendezvous_pair(&remote->events.fd), error;

	if (theirs < 0)
		return theirs;
	remote->calls = slot_call(SLOT_OF_QPN(call->number), SOFT_HELLO_QP_USER);
	error = remote->calls < 0 ? remote->calls : call_owner(remote, call, theirs);
	close(theirs);
	if (error == -ECONNREFUSED || error == -EPIPE || error == -EACCES)
		return -EINVAL;
	return error ?: -call->error;
}

struct remote_qp *remote_qp_open(u32 number, const struct xrc_domain *domain)
{
	struct qp_call call = {
		.kind = CALL_OPEN,
		.number = number,
		.device = domain->device,
		.inode = domain->inode,
	};
	struct remote_qp *remote = malloc(sizeof(*remote));
	int error;

	if (!remote)
		return NULL;
	*remote = (struct remote_qp){ .calling = PTHREAD_MUTEX_INITIALIZER,
				      .calls = -1,
				      .events = { -1, read_remote_event, NULL } };
	list_init(&remote->link);
	error = open_at_owner(remote, &call);
	if (!error)
		return remote;
	engine_lock();
	remote_qp_free(remote);
	engine_unlock();
	return refuse_null(-error, "ibv_open_qp: qp_num %#x: %s", number,
			   error == -EINVAL ? "it is no XRC receiver of this xrcd" :
					      strerror(-error));
}

int remote_qp_attach(struct remote_qp *remote, struct soft_qp *qp)
{
	softdev_add_hooks(&shared_qp_hooks);
	list_append(&remote_qps, &remote->link);
	remote->qp = qp;
	return watch_add(control_worker, &remote->events);
}

void remote_qp_free(struct remote_qp *remote)
{
	hang_up(remote);
	list_remove(&remote->link);
	free(remote);
}

static int call_and_check(struct remote_qp *remote, struct qp_call *call, const char *verb)
{
	int error = call_owner(remote, call, -1);

	if (error)
		return refuse(EINVAL, "%s: the process that created QP %#x is gone", verb,
			      remote->qp->core.number);
	if (call->error)
		return refuse(
			call->error,
			"%s: refused by the process that created QP %#x, which can explain why",
			verb, remote->qp->core.number);
	return 0;
}

int remote_qp_modify(struct remote_qp *remote, const struct ibv_qp_attr *attr, int mask)
{
	struct qp_call call = { .kind = CALL_MODIFY, .mask = mask, .attr = *attr };

	if (mask & IBV_QP_AV) {
		ENGINE_LOCKED;

		put_source(&call, remote->qp);
	}
	return call_and_check(remote, &call, "ibv_modify_qp");
}

int remote_qp_query(struct remote_qp *remote, struct ibv_qp_attr *attr)
{
	struct qp_call call = { .kind = CALL_QUERY };

	if (call_and_check(remote, &call, "ibv_query_qp"))
		return errno;
	engine_lock();
	take_source(&call, remote->qp);
	engine_unlock();
	*attr = call.attr;
	return 0;
}

void remote_qp_close(struct remote_qp *remote)
{
	engine_lock();
	watch_remove(&remote->events);
	engine_unlock();
	call_owner(remote, &(struct qp_call){ .kind = CALL_CLOSE }, -1);
}
