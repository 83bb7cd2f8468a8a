// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/verbs/placement.h"

/* A fuller worker would reuse its QP numbers too soon, so its group takes in another. */
#define COMFORTABLE_USERS (QPS_IN_WORKER * 3 / 4)

static_assert(MAX_QPS <= MAX_WORKERS * QPS_IN_WORKER, "every QP can have a number");

/* Makes one group of the workers in the set and their groups, and returns it. */
static u32 merge(u32 set)
{
	u32 group = 0;

	for_each_worker(worker, set)
		group |= worker->group;
	for_each_worker(worker, group) {
		worker->group = group;
		worker->leader = __builtin_ctz(group);
	}
	return group;
}

static u32 users_of(u32 group)
{
	u32 users = 0;

	for_each_worker(worker, group)
		users += worker->users;
	return users;
}

static struct worker *emptiest(u32 set)
{
	struct worker *best = NULL;

	for_each_worker(worker, set)
		if (!best || worker->users < best->users)
			best = worker;
	return best;
}

/* Returns the worker outside `group` that suits new queues best, or NULL if there is none. */
static struct worker *find_other(u32 group)
{
	struct worker *best = NULL;

	for_each_worker(worker, qp_workers() & ~group)
		if (!best || users_of(worker->group) < users_of(best->group))
			best = worker;
	/* If a new worker cannot get its descriptors, the queues share an old one. */
	if ((!best || users_of(best->group)) && worker_count < MAX_WORKERS &&
	    !engine_add_workers(worker_count))
		return &workers[worker_count - 1];
	return best;
}

static u32 group_if_used(const struct object *queue, const struct worker *worker)
{
	return queue->users ? worker->group : 0;
}

static void place_cq(struct soft_cq *cq, struct worker *worker)
{
	if (!cq || cq->object.users)
		return;
	cq->worker = worker;
	if (cq->cq.channel)
		TO(channel, cq->cq.channel)->worker = worker;
}

int placement_add_qp(struct soft_qp *qp)
{
	u32 set = qp->xrc_domain ? worker_bit(&workers[0]) : 0, group;
	struct worker *worker, *other;

	if (qp->send_cq)
		set |= group_if_used(&qp->send_cq->object, qp->send_cq->worker);
	if (qp->receive_cq)
		set |= group_if_used(&qp->receive_cq->object, qp->receive_cq->worker);
	if (qp->srq)
		set |= group_if_used(&qp->srq->object, qp->srq->worker);
	group = merge(set ?: worker_bit(find_other(0)));
	while (emptiest(group)->users >= COMFORTABLE_USERS && (other = find_other(group)))
		group = merge(group | worker_bit(other));
	worker = emptiest(group);
	if (worker->users >= QPS_IN_WORKER)
		return -ENOMEM;
	worker->users++;
	qp->task.worker = worker;
	place_cq(qp->send_cq, worker);
	place_cq(qp->receive_cq, worker);
	if (qp->srq && !qp->srq->object.users)
		qp->srq->worker = worker;
	return 0;
}

void placement_add_xrc_srq(struct soft_srq *srq)
{
	merge(worker_bit(&workers[0]) | group_if_used(&srq->cq->object, srq->cq->worker));
	place_cq(srq->cq, &workers[0]);
	workers[0].users++;
}

/* A group that has become empty is dissolved. */
void placement_remove(struct worker *worker)
{
	u32 group = worker->group;

	worker->users--;
	if (users_of(group))
		return;
	for_each_worker(member, group) {
		member->group = worker_bit(member);
		member->leader = member->index;
		member->local_peers = 0;
	}
}

void placement_join_first(const struct soft_qp *qp)
{
	merge(worker_bit(qp->task.worker) | worker_bit(&workers[0]));
}

void placement_note_peer(const struct soft_qp *qp)
{
	u32 peer = qp->core.attributes.dest_qpn;

	if (SLOT_OF_QPN(peer) != softdev.slot || !soft_port_is_local(av_port(&qp->av), qp->av.gid))
		return;
	for_each_worker(worker, qp->task.worker->group)
		worker->local_peers |= 1u << WORKER_OF_QPN(peer) & qp_workers();
}
