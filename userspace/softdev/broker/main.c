// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The start and the event loop of tussah-broker. broker.h has the design. */
#include "userspace/lib/util/messages.h"
#include "userspace/softdev/broker/broker.h"

#include <dirent.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

/* The process that starts us connects at once, unless it has died. */
#define FIRST_CLIENT_MS 5000

static int epoll_fd;

int broker_watch(struct broker_watch *source, u32 events)
{
	struct epoll_event wanted = { .events = events, .data.ptr = source };

	if (!epoll_ctl(epoll_fd, EPOLL_CTL_MOD, source->fd, &wanted))
		return 0;
	return epoll_ctl(epoll_fd, EPOLL_CTL_ADD, source->fd, &wanted) ? -errno : 0;
}

void broker_close(struct broker_watch *source)
{
	if (source->fd < 0)
		return;
	epoll_ctl(epoll_fd, EPOLL_CTL_DEL, source->fd, NULL);
	close(source->fd);
	source->fd = -1;
}

/* Closes inherited descriptors, so that we keep no pipe of the program that started us open. */
static void close_inherited(void)
{
	DIR *open_files = opendir("/proc/self/fd");
	const struct dirent *entry;

	if (!open_files)
		return;
	while ((entry = readdir(open_files))) {
		int fd = (int)strtol(entry->d_name, NULL, 10);

		if (fd > BROKER_LISTENER_FD && fd != dirfd(open_files))
			close(fd);
	}
	closedir(open_files);
}

static bool detach(void)
{
	struct rlimit files;
	pid_t child;

	close_inherited();
	if (setsid() < 0 || chdir("/"))
		return false;
	child = fork();
	if (child)
		_exit(child < 0);
	signal(SIGPIPE, SIG_IGN);
	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	return true;
}

static void terminate(struct broker_watch *source, u32 events)
{
	(void)source, (void)events;
	scratch_remove_all();
	exit(EXIT_SUCCESS);
}

/* This also replaces the inherited signal mask, which may block everything. */
static int watch_signals(struct broker_watch *source)
{
	sigset_t endings;

	sigemptyset(&endings);
	sigaddset(&endings, SIGTERM);
	sigaddset(&endings, SIGINT);
	sigaddset(&endings, SIGHUP);
	sigprocmask(SIG_SETMASK, &endings, NULL);
	*source = (struct broker_watch){ signalfd(-1, &endings, 0), terminate };
	return broker_watch(source, EPOLLIN);
}

static bool was_given_listener(void)
{
	socklen_t size = sizeof(int);
	int listening = 0;

	getsockopt(BROKER_LISTENER_FD, SOL_SOCKET, SO_ACCEPTCONN, &listening, &size);
	return listening && rendezvous_scope_of(BROKER_LISTENER_FD, &broker_scope);
}

int main(int argc, char **argv)
{
	struct broker_watch listener = { BROKER_LISTENER_FD, client_accept }, signals;
	int timeout = FIRST_CLIENT_MS;

	(void)argv;
	if (argc > 1 || !was_given_listener())
		message_exit(EXIT_USAGE,
			     "it is started by programs under `tussah run`; see tussah-run(1)");
	if (!detach())
		return 1;
	epoll_fd = epoll_create1(0);
	if (epoll_fd < 0 || broker_watch(&listener, EPOLLIN) || watch_signals(&signals))
		return 1;
	/* We take one event at a time, since handling it may free the watch of another. */
	for (;; timeout = client_count ? -1 : 0) {
		struct epoll_event event;
		int count = epoll_wait(epoll_fd, &event, 1, timeout);

		if (count > 0)
			((struct broker_watch *)event.data.ptr)
				->ready(event.data.ptr, event.events);
		else if (!count || errno != EINTR)
			return count < 0;
	}
}
