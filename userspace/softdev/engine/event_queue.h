/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A queue of events for the program: completion events, asynchronous events or CM events. Its
 * descriptor is readable exactly while the queue is not empty, as a kernel device's would be.
 */
#ifndef TUSSAH_SOFTDEV_ENGINE_EVENT_QUEUE_H
#define TUSSAH_SOFTDEV_ENGINE_EVENT_QUEUE_H

#include "userspace/softdev/base/softdev.h"

#include <pthread.h>

/* An object's events in one queue. */
struct event_source {
	struct list waiting;
	_Atomic u32 reported; /* how many the program has read, and must acknowledge */
};

/* This is the first member of each kind of event. The whole event is allocated with malloc(). */
struct queued_event {
	struct list link;
	void *subject;
	struct event_source *source; /* NULL for a port's event */
	struct list in_source;
};

struct event_queue {
	int fd; /* the program's end of a socket pair */
	/* Our end. We write one byte to it when the queue becomes non-empty. */
	int bell;
	u64 fd_cookie, bell_cookie;
	pthread_mutex_t mutex; /* for pushes and pops under the locks of different workers */
	struct list events;
	struct list link;
};

/* Returns 0 or -errno. The caller holds the engine's lock, unless a comment says otherwise. */
int event_queue_open(struct event_queue *queue);
/*
 * Returns false if the program has closed the descriptor itself, as closefrom() does. Needs no
 * lock.
 */
bool event_queue_is_intact(const struct event_queue *queue);
/* Frees the events too. */
void event_queue_close(struct event_queue *queue);

/* Any worker's lock is enough for a push or a pop. The caller sets `subject` and `source`. */
void event_queue_push(struct event_queue *queue, struct queued_event *event);
void event_queue_remove(struct event_queue *queue, struct queued_event *event);
/* Removes and returns the oldest event, which the caller frees. Returns NULL if there is none. */
struct queued_event *event_queue_pop(struct event_queue *queue);
/* Frees all of the source's events. */
void event_queue_purge(struct event_queue *queue, const struct event_source *source);

/*
 * Waits for an event, without the lock, as read() on a device would. It does not block if the
 * program has set O_NONBLOCK, and a signal interrupts it unless SA_RESTART is set. Returns 0 or
 * -errno.
 */
int event_queue_wait(int fd);
/* For a waiter whose queue another thread has destroyed. A read() on a device would go on too. */
__attribute__((noreturn)) void event_queue_wait_for_ever(void);

#endif
