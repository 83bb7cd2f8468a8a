// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/link/common/slot.h"

#include "userspace/softdev/base/log.h"
#include "userspace/softdev/base/schedule.h"

#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* Every UD send asks which link its receiver has, so we cache the result for this long. */
#define LINK_FLAG_CACHE_NS 10000000
#define FULL_PAUSE_NS 100000000
#define PAUSES_BEFORE_REFUSING 10

#define NO_DESCRIPTOR "each peer process needs a file descriptor, and none is left; see `ulimit -n`"

/* A connection whose hello has not come yet, or one that slot_watch() has made. */
struct slot_connection {
	struct fd_watch socket;
	struct list link;
	u32 watched_slot;
	void (*died)(u32 slot);
};

static void accept_callers(struct fd_watch *watch);

static struct fd_watch listener = { -1, accept_callers, NULL };
static struct list connections = LIST_EMPTY(connections);
static struct task listen_again;
static hello_handler *handle_hello;
static int link_name_fd = -1, accept_error;
static int spare_fd = -1;
static u32 callers_so_far = 1, pauses;

bool slot_is_local_error(int error)
{
	if (error == EMFILE || error == ENFILE)
		log_error_once(NO_DESCRIPTOR);
	else if (error == ENOMEM || error == ENOBUFS)
		log_error_once("there is no memory for a link to a peer process");
	else
		return false;
	return true;
}

int slot_accept_error(void)
{
	return accept_error;
}

static void remove_connection(struct slot_connection *connection)
{
	watch_close(&connection->socket);
	list_remove(&connection->link);
	free(connection);
}

/* Takes ownership of `fd`, and closes it on a failure. */
static struct slot_connection *add_connection(int fd, void (*ready)(struct fd_watch *watch))
{
	struct slot_connection *connection = calloc(1, sizeof(*connection));

	if (!connection) {
		close(fd);
		return NULL;
	}
	connection->socket = (struct fd_watch){ fd, ready, NULL };
	list_append(&connections, &connection->link);
	if (!watch_add(control_worker, &connection->socket))
		return connection;
	remove_connection(connection);
	return NULL;
}

/* A group's other users may only send packets and pings. Root may also ask for a report and inject
 * faults. */
static bool may_ask(int socket, const struct soft_hello *hello)
{
	uid_t caller;

	rendezvous_peer(socket, &caller);
	if (caller == softdev.user || caller == geteuid())
		return true;
	if (hello->purpose == SOFT_HELLO_PEER || hello->purpose == SOFT_HELLO_PING)
		return softdev.scope.is_group;
	return !caller && hello->purpose != SOFT_HELLO_QP_USER;
}

static void read_hello(struct fd_watch *watch)
{
	struct soft_hello hello;
	int socket = watch->fd, passed;
	int error = rendezvous_receive(socket, &hello, sizeof(hello), &passed);

	if (error == -EAGAIN)
		return;
	watch_remove(watch);
	watch->fd = -1;
	remove_connection(container_of(watch, struct slot_connection, socket));
	if (!error)
		accept_error = passed < 0 && slot_is_local_error(EMFILE) ? EMFILE : 0;
	if (passed >= 0 && may_ask(socket, &hello)) {
		handle_hello(socket, passed, &hello);
		return;
	}
	if (passed >= 0)
		close(passed);
	close(socket);
}

static void resume_listening(struct task *task)
{
	(void)task;
	watch_add(control_worker, &listener);
}

/*
 * A caller takes us for stopped for as long as we do not accept. So if we go on lacking
 * descriptors, we use a spare one to close the waiting connections.
 */
static void refuse_callers(void)
{
	if (spare_fd >= 0)
		close(spare_fd);
	for (int fd; (fd = accept4(listener.fd, NULL, NULL, SOCK_CLOEXEC)) >= 0;)
		close(fd);
	spare_fd = fcntl(listener.fd, F_DUPFD_CLOEXEC, 0);
}

static void accept_callers(struct fd_watch *watch)
{
	for (u32 i = 0; i < SLOT_LIMIT; i++) {
		int fd = rendezvous_accept(watch->fd, softdev.scope, true);
		struct slot_connection *connection;

		if (fd < 0 && slot_is_local_error(-fd)) {
			accept_error = -fd;
			if (++pauses >= PAUSES_BEFORE_REFUSING)
				refuse_callers();
			watch_remove(watch);
			task_wake_by(&listen_again, control_worker->now + FULL_PAUSE_NS);
		}
		if (fd < 0 && fd != -EACCES)
			return;
		pauses = 0;
		callers_so_far += fd >= 0;
		connection = fd < 0 ? NULL : add_connection(fd, read_hello);
		if (connection)
			read_hello(&connection->socket);
	}
}

bool slot_had_callers(u32 *seen)
{
	struct pollfd waiting = { listener.fd, POLLIN, 0 };
	bool had_some = *seen != callers_so_far;

	*seen = callers_so_far;
	return had_some || poll(&waiting, 1, 0) > 0;
}

int slot_call(u32 slot, int purpose)
{
	struct soft_hello hello = { .purpose = purpose, .slot = softdev.slot };
	int ours, theirs = rendezvous_pair(&ours), fd, error;
	uid_t owner = softdev.user; /* only our own user may answer for a shared QP */

	if (theirs < 0)
		return theirs;
	fd = slot < SLOT_FIRST ? -ECONNREFUSED : rendezvous_connect(softdev.scope, slot);
	if (fd >= 0 && purpose == SOFT_HELLO_QP_USER)
		rendezvous_peer(fd, &owner);
	error = fd < 0		      ? fd :
		owner != softdev.user ? -EACCES :
					rendezvous_send(fd, &hello, sizeof(hello), theirs);
	if (fd >= 0)
		close(fd);
	close(theirs);
	if (error)
		close(ours);
	return error ?: ours;
}

/* We send no hello, so the socket becomes readable only when it closes. */
static void report_death(struct fd_watch *watch)
{
	struct slot_connection *connection = container_of(watch, struct slot_connection, socket);
	struct slot_connection ended = *connection;

	remove_connection(connection);
	ended.died(ended.watched_slot);
}

bool slot_watch(u32 slot, void (*died)(u32 slot))
{
	struct slot_connection *connection;
	int fd;

	list_for_each(link, &connections) {
		connection = container_of(link, struct slot_connection, link);
		if (connection->died == died && connection->watched_slot == slot)
			return true;
	}
	fd = slot < SLOT_FIRST || slot >= SLOT_LIMIT ? -1 : rendezvous_connect(softdev.scope, slot);
	connection = fd < 0 ? NULL : add_connection(fd, report_death);
	if (connection) {
		connection->watched_slot = slot;
		connection->died = died;
	}
	return connection;
}

static struct string link_flag_name(u32 slot)
{
	return string_format("%s/%u", softdev.has_raw_link ? "raw" : "udp", slot);
}

bool slot_has_our_link(u32 slot)
{
	static _Atomic u64 known_until[SLOT_LIMIT];

	if (slot == softdev.slot || slot < SLOT_FIRST || slot >= SLOT_LIMIT ||
	    clock_ns() < known_until[slot])
		return true;
	if (rendezvous_name_is_taken(link_name_fd, softdev.scope, link_flag_name(slot).text)) {
		known_until[slot] = clock_ns() + LINK_FLAG_CACHE_NS;
		return true;
	}
	log_error_once(
		softdev.has_raw_link ?
			"a peer on this host runs without --link raw, so shared memory is used with it" :
			"a peer on this host runs without --link udp, so shared memory is used with it");
	return false;
}

/* Returns the listening socket, or -errno. */
static int take_slot(u32 slot)
{
	int fd = rendezvous_listen(softdev.scope, slot);

	if (fd < 0 || !softdev.force_wire)
		return fd;
	link_name_fd = rendezvous_take_name(softdev.scope, link_flag_name(slot).text);
	if (link_name_fd >= 0)
		return fd;
	close(fd);
	return link_name_fd;
}

int slot_open(hello_handler *handler)
{
	softdev.user = geteuid();
	if (!softdev.scope.is_group)
		softdev.scope = scope_of_user(softdev.user);
	if (!rendezvous_is_member(softdev.scope)) {
		log_error("--share: user %u is not in group %u", softdev.user, softdev.scope.id);
		return -EACCES;
	}
	handle_hello = handler;
	if (!listen_again.run && task_init(&listen_again, control_worker, resume_listening))
		return -ENOMEM;
	for (softdev.slot = SLOT_FIRST; softdev.slot < SLOT_LIMIT; softdev.slot++) {
		int fd = take_slot(softdev.slot);

		if (fd == -EADDRINUSE)
			continue;
		if (fd < 0) {
			log_error("cannot make a Unix socket: %s", strerror(-fd));
			return fd;
		}
		listener.fd = fd;
		spare_fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
		return watch_add(control_worker, &listener);
	}
	log_error("%d of this %s's processes have the device open, which is the limit",
		  SLOT_LIMIT - SLOT_FIRST, softdev.scope.is_group ? "group" : "user");
	return -EUSERS;
}

void slot_close(void)
{
	if (listen_again.run)
		task_cancel(&listen_again);
	if (link_name_fd >= 0)
		close(link_name_fd);
	if (spare_fd >= 0)
		close(spare_fd);
	link_name_fd = spare_fd = -1;
	accept_error = 0;
	watch_close(&listener);
	list_for_each(link, &connections)
		remove_connection(container_of(link, struct slot_connection, link));
}
