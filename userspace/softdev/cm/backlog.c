// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Keeps the connection requests that arrive while their listener's backlog is full. The kernel
 * drops those, and their senders wait a second or more before they try again. Here requests arrive
 * much faster than a program accepts them, so most bursts would meet that delay.
 *
 * A kept request has no ID and gets no answer, so its sender retries and gives up as usual.
 */
#include "userspace/softdev/cm/id.h"

#include "userspace/lib/util/key_map.h"

#include <stdlib.h>

/* These take 6 MiB. Any further request is dropped. */
#define MAX_EXCESS_REQUESTS 16384

struct excess_request {
	struct list link;
	u64 key;
	struct cm_frame frame;
};

static struct key_map excess_by_key;

static void forget_excess(void)
{
	key_map_free_values(&excess_by_key);
}

static void free_excess(struct excess_request *request)
{
	key_map_remove(&excess_by_key, request->key);
	list_remove(&request->link);
	free(request);
}

void backlog_keep(struct cm_id *listener, const struct cm_frame *frame, u64 key)
{
	static struct softdev_hooks hooks = { .in_child = forget_excess,
					      .at_last_close = forget_excess };
	struct excess_request *request;

	backlog_withdraw(key);
	request = excess_by_key.count < MAX_EXCESS_REQUESTS ? malloc(sizeof(*request)) : NULL;
	if (!request || key_map_try_put(&excess_by_key, key, request)) {
		free(request);
		return;
	}
	softdev_add_hooks(&hooks);
	*request = (struct excess_request){ .key = key, .frame = *frame };
	list_append(&listener->excess_requests, &request->link);
}

void backlog_withdraw(u64 key)
{
	struct excess_request *request = key_map_get(&excess_by_key, key);

	if (request)
		free_excess(request);
}

bool backlog_take(struct cm_id *listener, struct cm_frame *frame)
{
	struct excess_request *oldest;

	if (list_is_empty(&listener->excess_requests))
		return false;
	oldest = container_of(listener->excess_requests.next, struct excess_request, link);
	*frame = oldest->frame;
	free_excess(oldest);
	return true;
}
