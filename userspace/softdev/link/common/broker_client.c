// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/link/common/broker_client.h"

#include "userspace/lib/softdev/rendezvous.h"
#include "userspace/lib/util/paths.h"
#include "userspace/softdev/base/log.h"
#include "userspace/softdev/base/watch.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#define BROKER_TIMEOUT_MS 10000
/* We retry, because a broker may be exiting after its last client just as we connect. */
#define CONNECT_TRIES 50
#define BROKER_RETRY_US 2000
#define LEAVE_TIMEOUT_MS 1000
/* A reply usually comes within this time, and waking us would take as long again. */
#define REPLY_SPIN_NS 60000
#define DELIVERY_BATCH 64

struct broker_hooks broker_hooks;

static void read_deliveries(struct fd_watch *watch);

static int requests = -1;
static struct fd_watch deliveries = { -1, read_deliveries, NULL };

/* The broker forks and its first process exits, so the program never sees it as a child. */
static int spawn(int listener)
{
	char path[PATH_MAX], *arguments[] = { path, NULL }, *environment[] = { NULL };
	int error = paths_find(INSTALL_LIBRARY, INSTALL_COMMAND, "tussah-broker", path);
	/*
	 * Move the listener above descriptors 0 to 3. dup2() from the copy also clears FD_CLOEXEC.
	 */
	int copy = fcntl(listener, F_DUPFD_CLOEXEC, BROKER_LISTENER_FD + 1);
	posix_spawn_file_actions_t files;
	pid_t child;

	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_adddup2(&files, copy, BROKER_LISTENER_FD);
	for (int fd = 0; fd < BROKER_LISTENER_FD; fd++)
		posix_spawn_file_actions_addopen(&files, fd, "/dev/null", O_RDWR, 0);
	if (!error)
		error = -posix_spawn(&child, path, &files, NULL, arguments, environment);
	while (!error && waitpid(child, NULL, 0) < 0 && errno == EINTR)
		;
	posix_spawn_file_actions_destroy(&files);
	close(copy);
	return error;
}

static int connect_or_start(struct scope scope)
{
	int fd = rendezvous_connect(scope, SLOT_BROKER), listener, error;

	if (fd != -ECONNREFUSED)
		return fd;
	/* If several processes get here at once, only one can bind the name. */
	listener = rendezvous_listen(scope, SLOT_BROKER);
	if (listener < 0)
		return listener;
	fd = rendezvous_connect(scope, SLOT_BROKER);
	error = fd < 0 ? 0 : spawn(listener);
	close(listener);
	if (error)
		close(fd);
	return error ? error : fd;
}

static int send_with_timeout(int fd, const struct broker_message *message, int passed)
{
	int error = rendezvous_send(fd, message, sizeof(*message), passed);

	if (error != -EAGAIN)
		return error;
	return rendezvous_wait(fd, POLLOUT, BROKER_TIMEOUT_MS) ?
		       rendezvous_send(fd, message, sizeof(*message), passed) :
		       -ETIMEDOUT;
}

/* Returns 0 if a reply came, whatever status it holds. */
static int exchange(int fd, struct broker_message *message, int passed, int *received_fd)
{
	int error = send_with_timeout(fd, message, passed);

	if (error)
		return error;
	for (u64 start = clock_ns(); clock_ns() - start < REPLY_SPIN_NS;) {
		error = rendezvous_receive(fd, message, sizeof(*message), received_fd);
		if (error != -EAGAIN)
			return error;
	}
	for (u32 waited = 0; !rendezvous_wait(fd, POLLIN, 1); waited++) {
		if (waited == BROKER_TIMEOUT_MS)
			return -ETIMEDOUT;
		if (message->request != BROKER_SCRATCH)
			broker_hooks.progress_while_waiting();
	}
	return rendezvous_receive(fd, message, sizeof(*message), received_fd);
}

int broker_call_standalone(struct broker_message *message, int passed)
{
	/* A scratch directory is left to the user's own broker, which may remove it. */
	struct scope scope =
		message->request == BROKER_SCRATCH ? scope_of_user(geteuid()) : softdev.scope;
	int error = -EPIPE;

	for (u32 try = 0; try < CONNECT_TRIES; try++, usleep(BROKER_RETRY_US)) {
		int fd = connect_or_start(scope);

		error = fd < 0 ? fd : exchange(fd, message, passed, NULL);
		if (!error && !message->status)
			return fd;
		if (fd >= 0)
			close(fd);
		if (!error || error == -ETIMEDOUT || error == -EACCES || error == -ENOENT)
			break;
	}
	error = error ? error : message->status;
	log_error("cannot reach tussah-broker: %s",
		  error == -EACCES ? "another user holds its socket's name" : strerror(-error));
	return error;
}

void broker_leave(void)
{
	if (requests >= 0 && !shutdown(requests, SHUT_WR))
		rendezvous_wait(requests, POLLIN, LEAVE_TIMEOUT_MS);
}

void broker_close(void)
{
	watch_close(&deliveries);
	if (requests >= 0)
		close(requests);
	requests = -1;
}

static int say_hello(void)
{
	struct broker_message hello = { .request = BROKER_HELLO, .slot = softdev.slot };
	int theirs, error;

	/* After setuid(), our slot number would mean another process to the new user's broker. */
	if (!rendezvous_is_member(softdev.scope)) {
		log_error(CHANGED_USER);
		return -EACCES;
	}
	theirs = rendezvous_pair(&deliveries.fd);
	if (theirs < 0)
		return theirs;
	requests = broker_call_standalone(&hello, theirs);
	close(theirs);
	error = requests < 0 ? requests : watch_add(control_worker, &deliveries);
	if (error)
		broker_close();
	return error;
}

static void recover(void)
{
	static bool recovering;

	broker_close();
	if (recovering)
		return;
	recovering = true;
	explain("tussah-broker has gone; starting another");
	if (say_hello()) {
		broker_hooks.fail_device();
	} else {
		if (broker_hooks.restore_sockets)
			broker_hooks.restore_sockets();
		if (broker_hooks.restore_packet_sockets)
			broker_hooks.restore_packet_sockets();
		if (broker_hooks.restore_connections)
			broker_hooks.restore_connections();
	}
	recovering = false;
}

static void read_deliveries(struct fd_watch *watch)
{
	for (u32 i = 0; i < DELIVERY_BATCH && watch->fd >= 0; i++) {
		struct broker_message message;
		int error = rendezvous_receive(watch->fd, &message, sizeof(message), NULL);

		if (error && error != -EAGAIN)
			recover();
		if (error)
			return;
		if (message.request == BROKER_LOCATE && broker_hooks.located)
			broker_hooks.located(message.id, message.slot);
		else if (broker_hooks.deliver)
			broker_hooks.deliver(&message.frame);
	}
}

int broker_call(struct broker_message *message, int *received_fd)
{
	int error = requests < 0 ? say_hello() : 0;

	if (error)
		return error;
	error = exchange(requests, message, -1, received_fd);
	if (error) {
		recover();
		error = requests < 0 ? error : exchange(requests, message, -1, received_fd);
	}
	return error ? error : message->status;
}

int broker_post_fd(const struct broker_message *message, int passed)
{
	return requests < 0 ? -ENOTCONN : send_with_timeout(requests, message, passed);
}

void broker_post(const struct broker_message *message)
{
	broker_post_fd(message, -1);
}
