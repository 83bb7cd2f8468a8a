/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Lets a stream of posts to other hosts share system calls. post_batch.c has the rules. All but
 * post_batch_alarm() need the worker's lock.
 */
#ifndef TUSSAH_SOFTDEV_ENGINE_POST_BATCH_H
#define TUSSAH_SOFTDEV_ENGINE_POST_BATCH_H

#include "userspace/softdev/base/schedule.h"

/* Returns 0 or -errno. post_batch_close() must follow even then. */
int post_batch_open(struct worker *worker);
void post_batch_close(struct worker *worker);

/*
 * Runs the task of a QP that was just posted to, at once or together with the next posts.
 * `in_flight` counts its WQEs that have been started and are not complete.
 */
void post_batch_add(struct task *task, u32 in_flight);
/* Runs the tasks that wait. This must come before one of their QPs is changed or destroyed. */
void post_batch_run(struct worker *worker);

/* Returns a descriptor of the worker's epoll set that must be watched during standby too, or -1. */
int post_batch_alarm(const struct worker *worker);

#endif
