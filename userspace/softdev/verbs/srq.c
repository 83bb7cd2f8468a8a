// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Shared receive queues, plain and XRC. */
#include "userspace/softdev/verbs/placement.h"
#include "userspace/softdev/verbs/verbs.h"

#include <stdlib.h>

#define XRC_FIELDS (IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ)

struct key_map soft_xrc_srqs;

struct recv_wqe *srq_take(struct soft_srq *srq)
{
	struct recv_wqe *receive = receive_queue_take(&srq->queue);

	if (receive && srq->queue.waiting < srq->limit) {
		srq->limit = 0;
		async_raise(srq->srq.context, IBV_EVENT_SRQ_LIMIT_REACHED, srq, &srq->async_events);
	}
	return receive;
}

static int check_srq_size(u32 size, const char *call)
{
	if (size < 1 || size > MAX_SHARED_QUEUE)
		return refuse(EINVAL, "%s: max_wr %u is not from 1 to max_srq_wr (%d)", call, size,
			      MAX_SHARED_QUEUE);
	return 0;
}

static int check_srq_attributes(struct ibv_context *context,
				const struct ibv_srq_init_attr_ex *attr, enum ibv_srq_type type)
{
	if (type != IBV_SRQT_BASIC && type != IBV_SRQT_XRC)
		return refuse(EOPNOTSUPP, "ibv_create_srq_ex: srq_type %d is not supported", type);
	if (attr->comp_mask >= IBV_SRQ_INIT_ATTR_RESERVED)
		return refuse(EINVAL, "ibv_create_srq_ex: comp_mask has unknown bits");
	if (!(attr->comp_mask & IBV_SRQ_INIT_ATTR_PD) || !attr->pd || attr->pd->context != context)
		return refuse(EINVAL, "ibv_create_srq_ex: pd is missing, or not of this context");
	if (type == IBV_SRQT_XRC &&
	    ((attr->comp_mask & XRC_FIELDS) != XRC_FIELDS || !attr->xrcd || !attr->cq ||
	     attr->xrcd->context != context || attr->cq->context != context))
		return refuse(EINVAL,
			      "ibv_create_srq_ex: XRC needs an xrcd and a cq of this context");
	if (attr->attr.max_sge > MAX_SGES)
		return refuse(EINVAL, "ibv_create_srq: max_sge %u is more than max_srq_sge (%d)",
			      attr->attr.max_sge, MAX_SGES);
	return check_srq_size(attr->attr.max_wr, "ibv_create_srq");
}

/* An XRC QP is not a user of the SRQ, but it may be in the middle of a message for it. */
static void interrupt_receivers(struct soft_srq *srq, const struct key_map *qps)
{
	struct soft_qp *qp;

	for (size_t at = 0;
	     srq->queue.used != srq->queue.waiting && (qp = key_map_next(qps, &at));) {
		struct recv_wqe *receive = qp->core.inbound.receive;

		if (receive &&
		    container_of(receive, struct receive_slot, wqe)->queue == &srq->queue) {
			qp_fail(&qp->core);
			qp_run(&qp->task);
		}
	}
}

static void detach_srq(struct soft_srq *srq)
{
	if (srq->xrcd) {
		interrupt_receivers(srq, &soft_qps);
		interrupt_receivers(srq, &soft_xrc_proxies);
		placement_remove(srq->worker);
		key_map_remove(&soft_xrc_srqs, srq->number);
		srq->xrcd->object.users--;
		srq->cq->object.users--;
	}
	event_queue_purge(&context_of(srq->srq.context)->events, &srq->async_events);
	TO(pd, srq->srq.pd)->object.users--;
	receive_queue_clear(&srq->queue);
}

static void release_srq(struct object *object)
{
	struct soft_srq *srq = container_of(object, struct soft_srq, object);

	detach_srq(srq);
	free(srq);
}

static int join_domain(struct soft_srq *srq, const struct ibv_srq_init_attr_ex *attr)
{
	int error = engine_start();

	if (error)
		return errno = -error;
	srq->number = object_number(&soft_xrc_srqs, NULL, srq);
	if (!srq->number)
		return errno = ENOMEM;
	srq->xrcd = TO(xrcd, attr->xrcd);
	srq->cq = TO(cq, attr->cq);
	placement_add_xrc_srq(srq);
	srq->xrcd->object.users++;
	srq->cq->object.users++;
	return 0;
}

struct ibv_srq *soft_create_srq_ex(struct ibv_context *context, struct ibv_srq_init_attr_ex *attr)
{
	ENGINE_LOCKED;
	enum ibv_srq_type type =
		attr->comp_mask & IBV_SRQ_INIT_ATTR_TYPE ? attr->srq_type : IBV_SRQT_BASIC;
	struct soft_srq *srq;

	if (check_srq_attributes(context, attr, type))
		return NULL;
	srq = OBJECT_NEW(context, OBJECT_SRQ, struct soft_srq, release_srq);
	if (!srq)
		return NULL;
	if (type == IBV_SRQT_XRC && join_domain(srq, attr)) {
		object_remove(&srq->object);
		free(srq);
		return NULL;
	}
	srq->worker = &workers[0];
	list_init(&srq->async_events.waiting);
	srq->srq = (struct ibv_srq){
		.context = context,
		.srq_context = attr->srq_context,
		.pd = attr->pd,
		.mutex = PTHREAD_MUTEX_INITIALIZER,
		.cond = PTHREAD_COND_INITIALIZER,
	};
	attr->attr.max_sge += !attr->attr.max_sge;
	srq->queue = (struct receive_queue){
		.pd = TO(pd, attr->pd)->protection,
		.max_receives = attr->attr.max_wr,
		.max_sges = attr->attr.max_sge,
	};
	TO(pd, attr->pd)->object.users++;
	return &srq->srq;
}

struct ibv_srq *soft_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *attr)
{
	struct ibv_srq_init_attr_ex extended = {
		.srq_context = attr->srq_context,
		.attr = attr->attr,
		.comp_mask = IBV_SRQ_INIT_ATTR_PD,
		.pd = pd,
	};
	struct ibv_srq *srq = soft_create_srq_ex(pd->context, &extended);

	attr->attr = extended.attr;
	return srq;
}

int soft_modify_srq(struct ibv_srq *public, struct ibv_srq_attr *attr, int mask)
{
	ENGINE_LOCKED;
	struct soft_srq *srq = TO(srq, public);
	u32 size = mask & IBV_SRQ_MAX_WR ? attr->max_wr : srq->queue.max_receives;
	u32 limit = mask & IBV_SRQ_LIMIT ? attr->srq_limit : srq->limit;

	if (mask & ~(IBV_SRQ_MAX_WR | IBV_SRQ_LIMIT))
		return refuse(EINVAL, "ibv_modify_srq: srq_attr_mask has unknown bits");
	if (check_srq_size(size, "ibv_modify_srq"))
		return EINVAL;
	if (size < srq->queue.used || size < limit)
		return refuse(
			EINVAL,
			"ibv_modify_srq: max_wr %u is less than srq_limit (%u) or the %u posted",
			size, limit, srq->queue.used);
	srq->queue.max_receives = size;
	srq->limit = limit;
	return 0;
}

int soft_query_srq(struct ibv_srq *public, struct ibv_srq_attr *attr)
{
	ENGINE_LOCKED;
	const struct soft_srq *srq = TO(srq, public);

	*attr = (struct ibv_srq_attr){ srq->queue.max_receives, srq->queue.max_sges, srq->limit };
	return 0;
}

int soft_get_srq_num(struct ibv_srq *srq, uint32_t *number)
{
	if (!TO(srq, srq)->xrcd)
		return refuse(EOPNOTSUPP, "ibv_get_srq_num: only an XRC SRQ has a number");
	*number = TO(srq, srq)->number;
	return 0;
}

static int retire_srq(struct soft_srq *srq)
{
	ENGINE_LOCKED;

	if (srq->object.users)
		return refuse(EBUSY, "ibv_destroy_srq: %u QPs still use it", srq->object.users);
	object_remove(&srq->object);
	detach_srq(srq);
	return 0;
}

int soft_destroy_srq(struct ibv_srq *srq)
{
	if (retire_srq(TO(srq, srq)))
		return EBUSY;
	await_acknowledgements(&srq->mutex, &srq->cond, &srq->events_completed,
			       TO(srq, srq)->async_events.reported);
	free(srq);
	return 0;
}

int soft_post_srq_recv(struct ibv_srq *srq, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	OWNER_LOCKED(TO(srq, srq));

	return receive_queue_post(&TO(srq, srq)->queue, "ibv_post_srq_recv", wr, bad_wr);
}
