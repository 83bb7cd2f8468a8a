// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The receive WQEs of a QP or an SRQ. Their slots are allocated when they are first needed. */
#include "userspace/softdev/verbs/objects.h"
#include "userspace/softdev/verbs/verbs.h"

#include <stdlib.h>

#define SLOTS_PER_BLOCK 64

struct slot_block {
	struct slot_block *next;
	_Alignas(struct receive_slot) u8 slots[];
};

RARE static bool add_spare_slots(struct receive_queue *queue)
{
	size_t size = sizeof(struct receive_slot) + queue->max_sges * sizeof(struct sge);
	u32 slots = min_u32(queue->max_receives - queue->used, SLOTS_PER_BLOCK);
	struct slot_block *block = alloc_cache_lines(sizeof(*block) + slots * size);

	if (!block)
		return false;
	block->next = queue->blocks;
	queue->blocks = block;
	while (slots--) {
		struct receive_slot *slot = (struct receive_slot *)(block->slots + slots * size);

		slot->wqe.sges = slot->sges;
		slot->wqe.pd = queue->pd;
		slot->queue = queue;
		slot->next = queue->spare;
		queue->spare = slot;
	}
	return queue->spare;
}

static int post_one(struct receive_queue *queue, const char *call, const struct ibv_recv_wr *wr)
{
	struct receive_slot *slot;

	if ((u32)wr->num_sge > queue->max_sges)
		return refuse(EINVAL, "%s: num_sge %d is more than the queue's max_sge (%u)", call,
			      wr->num_sge, queue->max_sges);
	if (queue->used >= queue->max_receives)
		return refuse(ENOMEM, "%s: the queue is full: max_recv_wr or max_wr is %u", call,
			      queue->max_receives);
	if (!queue->spare && !add_spare_slots(queue))
		return errno = ENOMEM;
	slot = queue->spare;
	queue->spare = slot->next;
	slot->wqe.wr_id = wr->wr_id;
	slot->wqe.num_sge = wr->num_sge;
	for (int i = 0; i < wr->num_sge; i++)
		slot->sges[i] = sge_from_verbs(&wr->sg_list[i]);
	slot->next = NULL;
	*(queue->first ? &queue->last->next : &queue->first) = slot;
	queue->last = slot;
	queue->waiting++;
	queue->used++;
	return 0;
}

int receive_queue_post(struct receive_queue *queue, const char *call, struct ibv_recv_wr *wr,
		       struct ibv_recv_wr **bad_wr)
{
	for (; wr; wr = wr->next) {
		int error = post_one(queue, call, wr);

		if (error) {
			*bad_wr = wr;
			return error;
		}
	}
	return 0;
}

struct recv_wqe *receive_queue_take(struct receive_queue *queue)
{
	struct receive_slot *slot = queue->first;

	if (!slot)
		return NULL;
	queue->first = slot->next;
	queue->waiting--;
	return &slot->wqe;
}

void receive_queue_put_back(struct recv_wqe *receive)
{
	struct receive_slot *slot = container_of(receive, struct receive_slot, wqe);
	struct receive_queue *queue = slot->queue;

	if (!queue->first)
		queue->last = slot;
	slot->next = queue->first;
	queue->first = slot;
	queue->waiting++;
}

void receive_queue_finish(struct recv_wqe *receive)
{
	struct receive_slot *slot = container_of(receive, struct receive_slot, wqe);

	slot->next = slot->queue->spare;
	slot->queue->spare = slot;
	slot->queue->used--;
}

void receive_queue_clear(struct receive_queue *queue)
{
	while (queue->blocks) {
		struct slot_block *block = queue->blocks;

		queue->blocks = block->next;
		free(block);
	}
	queue->first = queue->spare = NULL;
	queue->waiting = queue->used = 0;
}

HOT int soft_post_recv(struct ibv_qp *public, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	struct soft_qp *qp = qp_of(public);
	QP_LOCKED(qp);

	if (qp->srq || qp->core.service == SERVICE_XRC || qp->core.attributes.state == QP_RESET) {
		*bad_wr = wr;
		return refuse(EINVAL,
			      "ibv_post_recv: QP %#x is in RESET, or receives through an SRQ",
			      public->qp_num);
	}
	if (qp->core.attributes.state == QP_ERROR && !qp->inherited)
		task_wake(&qp->task);
	return receive_queue_post(&qp->receives, "ibv_post_recv", wr, bad_wr);
}
