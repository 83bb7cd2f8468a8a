// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/verbs/shared_window.h"

#include "core/transport/pacing.h"

#include <stdlib.h>

struct shared_window {
	struct congestion congestion;
	struct list queue; /* the QPs that wait for room */
	u64 key;
	u32 in_flight, users;
};

/* These change only under the engine's lock. */
static struct key_map windows;

static struct shared_window *window_of(const struct soft_qp *qp)
{
	return (struct shared_window *)qp->core.tuning.shared;
}

static struct soft_qp *first_in_queue(const struct shared_window *window)
{
	return list_is_empty(&window->queue) ?
		       NULL :
		       container_of(window->queue.next, struct soft_qp, window_link);
}

/* A window counts packets, so QPs with different MTUs get different windows. */
static u64 key_of(const struct soft_qp *qp)
{
	const struct qp_attributes *attributes = &qp->core.attributes;

	return (qp->av.local ? 0 : key_map_hash(qp->av.gid, GID_SIZE) | 1) << 32 |
	       (u32)attributes->mtu << 16 | qp->task.worker->index << 12 |
	       ENDPOINT_OF_QPN(attributes->dest_qpn);
}

void shared_window_join(struct soft_qp *qp)
{
	const struct qp_attributes *attributes = &qp->core.attributes;
	struct shared_window *window;

	/* A QP that never resends could occupy its part of the window for ever. */
	if (!qp_is_reliable(&qp->core) || !attributes->timeout || !attributes->retry_count)
		return;
	window = key_map_get(&windows, key_of(qp));
	if (!window) {
		window = alloc_cache_lines(sizeof(*window));
		if (!window || key_map_try_put(&windows, key_of(qp), window)) {
			free(window);
			return;
		}
		window->key = key_of(qp);
		list_init(&window->queue);
	}
	window->users++;
	list_init(&qp->window_link);
	qp->core.tuning.shared = &window->congestion;
}

static void set_share(struct soft_qp *qp, u32 packets)
{
	window_of(qp)->in_flight += packets - qp->window_share;
	qp->window_share = packets;
}

void shared_window_leave(struct soft_qp *qp)
{
	struct shared_window *window = window_of(qp);

	if (!window)
		return;
	set_share(qp, 0);
	list_remove(&qp->window_link);
	qp->core.tuning.shared = NULL;
	qp->core.tuning.queued_behind_others = false;
	qp->core.tuning.taken_by_others = 0;
	if (first_in_queue(window))
		task_wake(&first_in_queue(window)->task);
	if (--window->users)
		return;
	key_map_remove(&windows, window->key);
	free(window);
}

/*
 * One QP's peer has stopped responding. Other peers may have too, and each of their QPs would block
 * the window for as long again. So every waiting QP may send one packet to find out.
 */
static void let_queue_bypass(struct shared_window *window)
{
	for (struct soft_qp *qp; (qp = first_in_queue(window)); list_remove(&qp->window_link)) {
		pacing_bypass_window(&qp->core);
		task_wake(&qp->task);
	}
}

enum qp_outcome shared_window_progress(struct soft_qp *qp, u32 budget)
{
	struct shared_window *window = window_of(qp);
	u32 highest_psn = qp->core.requester.highest_psn;
	struct soft_qp *first;
	enum qp_outcome outcome;
	bool has_sent;

	if (!window)
		return qp_progress(&qp->core, qp->task.worker->now, budget);
	first = first_in_queue(window);
	qp->core.tuning.queued_behind_others = first && first != qp;
	qp->core.tuning.taken_by_others = window->in_flight - qp->window_share;
	outcome = qp_progress(&qp->core, qp->task.worker->now, budget);
	if (qp->window_share && qp->core.requester.probing && !qp_in_flight(&qp->core))
		let_queue_bypass(window);
	set_share(qp, qp_in_flight(&qp->core));

	has_sent = highest_psn != qp->core.requester.highest_psn;
	if (outcome == QP_IDLE || (outcome == QP_CONGESTED && has_sent))
		list_remove(&qp->window_link);
	if (outcome == QP_CONGESTED && list_is_empty(&qp->window_link))
		list_append(&window->queue, &qp->window_link);
	/* Waking a QP for every free packet would cut messages into ever smaller batches. */
	first = first_in_queue(window);
	if (first && first != qp && window->in_flight <= pacing_window(&qp->core) * 3 / 4)
		task_wake(&first->task);
	return outcome;
}
