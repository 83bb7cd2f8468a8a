// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/engine/event_queue.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static struct list queues = LIST_EMPTY(queues);

/* A socket's cookie distinguishes it from any later file with the same descriptor number. */
static u64 cookie_of(int fd)
{
	socklen_t size = sizeof(u64);
	int error = errno;
	u64 cookie = 0;

	getsockopt(fd, SOL_SOCKET, SO_COOKIE, &cookie, &size);
	errno = error;
	return cookie;
}

static void save_cookies(struct event_queue *queue)
{
	queue->fd_cookie = cookie_of(queue->fd);
	queue->bell_cookie = cookie_of(queue->bell);
}

bool event_queue_is_intact(const struct event_queue *queue)
{
	return cookie_of(queue->fd) == queue->fd_cookie;
}

/* A child's events must not wake its parent, so it gets new sockets under the same numbers. */
static void renew_all(void)
{
	list_for_each(link, &queues) {
		struct event_queue *queue = container_of(link, struct event_queue, link);
		int pair[2];

		if (!event_queue_is_intact(queue) || cookie_of(queue->bell) != queue->bell_cookie ||
		    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair))
			continue;
		fcntl(pair[0], F_SETFL, fcntl(queue->fd, F_GETFL));
		dup3(pair[0], queue->fd, O_CLOEXEC);
		close(pair[0]);
		close(queue->bell);
		queue->bell = pair[1];
		save_cookies(queue);
		for (struct queued_event *event; (event = event_queue_pop(queue));)
			free(event);
	}
}

int event_queue_open(struct event_queue *queue)
{
	static struct softdev_hooks hooks = { .in_child = renew_all };
	int pair[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair))
		return -errno;
	queue->fd = pair[0];
	queue->bell = pair[1];
	save_cookies(queue);
	pthread_mutex_init(&queue->mutex, NULL);
	list_init(&queue->events);
	list_append(&queues, &queue->link);
	softdev_add_hooks(&hooks);
	return 0;
}

void event_queue_close(struct event_queue *queue)
{
	for (struct queued_event *event; (event = event_queue_pop(queue));)
		free(event);
	list_remove(&queue->link);
	close(queue->bell);
	close(queue->fd);
}

void event_queue_push(struct event_queue *queue, struct queued_event *event)
{
	pthread_mutex_lock(&queue->mutex);
	if (list_is_empty(&queue->events))
		send(queue->bell, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
	list_append(&queue->events, &event->link);
	list_init(&event->in_source);
	if (event->source)
		list_append(&event->source->waiting, &event->in_source);
	pthread_mutex_unlock(&queue->mutex);
}

void event_queue_remove(struct event_queue *queue, struct queued_event *event)
{
	char byte;

	list_remove(&event->link);
	list_remove(&event->in_source);
	if (list_is_empty(&queue->events))
		recv(queue->fd, &byte, 1, MSG_DONTWAIT);
}

struct queued_event *event_queue_pop(struct event_queue *queue)
{
	struct queued_event *event = NULL;

	pthread_mutex_lock(&queue->mutex);
	if (!list_is_empty(&queue->events)) {
		event = container_of(queue->events.next, struct queued_event, link);
		event_queue_remove(queue, event);
	}
	pthread_mutex_unlock(&queue->mutex);
	return event;
}

void event_queue_purge(struct event_queue *queue, const struct event_source *source)
{
	list_for_each(link, &source->waiting) {
		struct queued_event *event = container_of(link, struct queued_event, in_source);

		event_queue_remove(queue, event);
		free(event);
	}
}

void event_queue_wait_for_ever(void)
{
	for (;;)
		pause();
}

int event_queue_wait(int fd)
{
	char byte;
	ssize_t got = recv(fd, &byte, 1, MSG_PEEK);

	if (!got)
		event_queue_wait_for_ever();
	return got > 0 ? 0 : -errno;
}
