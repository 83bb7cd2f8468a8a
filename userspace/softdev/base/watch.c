// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/base/watch.h"

#include <sys/epoll.h>
#include <unistd.h>

#define MAX_EVENTS 16

int watch_add(struct worker *worker, struct fd_watch *watch)
{
	struct epoll_event wanted = { .events = EPOLLIN, .data.ptr = watch };

	watch->worker = worker;
	return epoll_ctl(worker->epoll_fd, EPOLL_CTL_ADD, watch->fd, &wanted) ? -errno : 0;
}

void watch_remove(struct fd_watch *watch)
{
	if (watch->worker && watch->worker->epoll_fd >= 0)
		epoll_ctl(watch->worker->epoll_fd, EPOLL_CTL_DEL, watch->fd, NULL);
}

void watch_close(struct fd_watch *watch)
{
	if (watch->fd < 0)
		return;
	watch_remove(watch);
	close(watch->fd);
	watch->fd = -1;
}

RARE bool watch_run_ready(struct worker *worker)
{
	struct epoll_event events[MAX_EVENTS];
	int readable = epoll_wait(worker->epoll_fd, events, MAX_EVENTS, 0);

	for (int i = 0; i < readable; i++) {
		struct fd_watch *watch = events[i].data.ptr;

		if (watch->fd >= 0)
			watch->ready(watch);
	}
	return readable > 0;
}
