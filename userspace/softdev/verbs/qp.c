// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Creates, opens and destroys queue pairs. */
#include "core/transport/inbound.h"
#include "userspace/softdev/verbs/placement.h"
#include "userspace/softdev/verbs/send_watch.h"
#include "userspace/softdev/verbs/shared_window.h"
#include "userspace/softdev/verbs/stale.h"
#include "userspace/softdev/verbs/verbs.h"
#include "userspace/softdev/verbs/xrc_relay.h"
#include "userspace/softdev/verbs/xrc_shared_qp.h"

#include <stdlib.h>

#define KNOWN_FIELDS                                                                   \
	(IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_XRCD | IBV_QP_INIT_ATTR_CREATE_FLAGS | \
	 IBV_QP_INIT_ATTR_SEND_OPS_FLAGS)
#define OPEN_FIELDS (IBV_QP_OPEN_ATTR_NUM | IBV_QP_OPEN_ATTR_XRCD | IBV_QP_OPEN_ATTR_TYPE)

struct key_map soft_qps;

static const struct qp_kind {
	enum ibv_qp_type type;
	u8 service;
	bool sends, receives;
} qp_kinds[] = {
	{ IBV_QPT_RC, SERVICE_RC, true, true },
	{ IBV_QPT_UC, SERVICE_UC, true, true },
	{ IBV_QPT_UD, SERVICE_UD, true, true },
	{ IBV_QPT_XRC_SEND, SERVICE_XRC, true, false },
	{ IBV_QPT_XRC_RECV, SERVICE_XRC, false, true },
};

static const struct qp_kind *kind_of(enum ibv_qp_type type)
{
	for (u32 i = 0; i < ARRAY_SIZE(qp_kinds); i++)
		if (qp_kinds[i].type == type)
			return &qp_kinds[i];
	return NULL;
}

static int check_limit(const char *field, u32 value, u32 limit)
{
	if (value > limit)
		return refuse(EINVAL, "ibv_create_qp: cap.%s %u is more than the device's %u",
			      field, value, limit);
	return 0;
}

static int check_owner(const char *field, struct ibv_context *const *owner,
		       const struct ibv_context *context)
{
	if (!owner || *owner != context)
		return refuse(EINVAL, "ibv_create_qp: %s is missing, or not of this context",
			      field);
	return 0;
}

/* The first member of every verbs object is a pointer to its context. */
#define CHECK_OWNER(field, present) \
	check_owner(#field, (present) ? (struct ibv_context **)attr->field : NULL, context)

static int check_sending(const struct ibv_context *context, const struct ibv_qp_init_attr_ex *attr)
{
	return CHECK_OWNER(pd, attr->comp_mask & IBV_QP_INIT_ATTR_PD) ||
	       CHECK_OWNER(send_cq, true) ||
	       check_limit("max_send_wr", attr->cap.max_send_wr, MAX_QUEUE) ||
	       check_limit("max_send_sge", attr->cap.max_send_sge, MAX_SGES) ||
	       check_limit("max_inline_data", attr->cap.max_inline_data, MAX_INLINE);
}

static int check_receiving(const struct ibv_context *context,
			   const struct ibv_qp_init_attr_ex *attr)
{
	if (attr->qp_type == IBV_QPT_XRC_RECV)
		return CHECK_OWNER(xrcd, attr->comp_mask & IBV_QP_INIT_ATTR_XRCD);
	if (CHECK_OWNER(recv_cq, true))
		return EINVAL;
	if (!attr->srq)
		return check_limit("max_recv_wr", attr->cap.max_recv_wr, MAX_QUEUE) ||
		       check_limit("max_recv_sge", attr->cap.max_recv_sge, MAX_SGES);
	if (CHECK_OWNER(srq, true))
		return EINVAL;
	return TO(srq, attr->srq)->xrcd ? refuse(EINVAL, "ibv_create_qp: srq is an XRC one") : 0;
}

static const struct qp_kind *check_qp_attributes(const struct ibv_context *context,
						 const struct ibv_qp_init_attr_ex *attr)
{
	const struct qp_kind *kind = kind_of(attr->qp_type);

	if (!kind)
		return refuse_null(EOPNOTSUPP, "ibv_create_qp: qp_type %d is not supported",
				   attr->qp_type);
	if (attr->comp_mask & ~KNOWN_FIELDS)
		return refuse_null(EOPNOTSUPP, "ibv_create_qp_ex: comp_mask %#x is not supported",
				   attr->comp_mask & ~KNOWN_FIELDS);
	if (attr->comp_mask & IBV_QP_INIT_ATTR_CREATE_FLAGS && attr->create_flags)
		return refuse_null(EOPNOTSUPP,
				   "ibv_create_qp_ex: create_flags %#x is not supported",
				   attr->create_flags);
	if ((kind->sends && check_sending(context, attr)) ||
	    (kind->receives && check_receiving(context, attr)))
		return NULL;
	return kind;
}

/* Rounds the sizes up to what the queues will really hold, as adapters do. */
static struct ibv_qp_cap round_up_caps(const struct qp_kind *kind,
				       const struct ibv_qp_init_attr_ex *attr)
{
	struct ibv_qp_cap cap = { 0 };

	if (kind->sends) {
		cap.max_send_wr =
			attr->cap.max_send_wr ? round_up_to_power_of_two(attr->cap.max_send_wr) : 0;
		cap.max_send_sge = attr->cap.max_send_sge + !attr->cap.max_send_sge;
		cap.max_inline_data =
			qp_send_slot_size(cap.max_send_sge, attr->cap.max_inline_data) -
			sizeof(struct send_wqe);
	}
	if (kind->service != SERVICE_XRC && !attr->srq) {
		cap.max_recv_wr =
			attr->cap.max_recv_wr ? round_up_to_power_of_two(attr->cap.max_recv_wr) : 0;
		cap.max_recv_sge = attr->cap.max_recv_sge + !attr->cap.max_recv_sge;
	}
	return cap;
}

static void free_qp(struct soft_qp *qp)
{
	if (!qp)
		return;
	if (qp->core.sq.slots != (u8 *)(qp + 1))
		buffer_free(&(struct queue_buffer){ qp->core.sq.slots, qp->sends_supplier });
	free(qp->core.responder.resources);
	free(qp->builder);
	free(qp);
}

static struct soft_qp *new_qp(const struct qp_kind *kind, const struct ibv_qp_init_attr_ex *attr)
{
	struct ibv_qp_cap cap = round_up_caps(kind, attr);
	struct soft_pd *pd = kind->sends ? TO(pd, attr->pd) : NULL;
	u32 slots = cap.max_send_wr + !cap.max_send_wr;
	u32 slot_size = qp_send_slot_size(cap.max_send_sge, cap.max_inline_data);
	size_t queue_size = (size_t)slots * slot_size;
	struct queue_buffer sends = { 0 };
	bool has_allocator = pd && pd->parent.alloc;
	struct soft_qp *qp = calloc(1, sizeof(*qp) + (has_allocator ? 0 : queue_size) + QP_MARGIN);
	bool has_receives = kind->service != SERVICE_XRC;

	if (!qp || (has_allocator && !buffer_allocate(&sends, pd, queue_size))) {
		free(qp);
		return NULL;
	}
	qp->core = (struct qp){
		.service = kind->service,
		.sends = kind->sends,
		.receives = kind->receives,
		.has_srq = has_receives && attr->srq,
		.sq_sig_all = attr->sq_sig_all,
		.pd = pd ? pd->protection : NULL,
		.sq = { .slots = sends.bytes ?: (u8 *)(qp + 1),
			.slot_size = slot_size,
			.slot_mask = slots - 1,
			.max_sges = cap.max_send_sge,
			.max_inline = cap.max_inline_data },
	};
	qp->sends_supplier = sends.supplier;
	qp->max_sends = cap.max_send_wr;
	qp->receives = (struct receive_queue){
		.pd = qp->core.pd,
		.max_receives = cap.max_recv_wr,
		.max_sges = cap.max_recv_sge,
	};
	qp->send_cq = kind->sends ? TO(cq, attr->send_cq) : NULL;
	qp->receive_cq = has_receives ? TO(cq, attr->recv_cq) : NULL;
	qp->srq = has_receives ? TO(srq, attr->srq) : NULL;
	qp->xrc_domain = !kind->sends && attr->xrcd ? TO(xrcd, attr->xrcd)->domain : NULL;
	list_init(&qp->handles);
	return qp;
}

static void count_users(struct qp_handle *handle, int change)
{
	const struct ibv_qp *qp = public_qp(handle);
	struct object *used[] = {
		qp->pd ? &TO(pd, qp->pd)->object : NULL,
		qp->send_cq ? &TO(cq, qp->send_cq)->object : NULL,
		qp->recv_cq ? &TO(cq, qp->recv_cq)->object : NULL,
		qp->srq ? &TO(srq, qp->srq)->object : NULL,
		handle->xrcd ? &handle->xrcd->object : NULL,
	};

	for (u32 i = 0; i < ARRAY_SIZE(used); i++)
		if (used[i])
			used[i]->users += change;
}

void qp_empty_queues(struct soft_qp *qp)
{
	send_watch_end(qp);
	xrc_relay_end(qp);
	receive_queue_clear(&qp->receives);
	if (qp->send_cq)
		cq_remove_qp(qp->send_cq, qp->core.number);
	if (qp->receive_cq && qp->receive_cq != qp->send_cq)
		cq_remove_qp(qp->receive_cq, qp->core.number);
}

static void withdraw(struct soft_qp *qp)
{
	shared_window_leave(qp);
	task_cancel(&qp->task);
	multicast_detach_all(qp);
	inbound_reset(&qp->core);
}

/* If that was the QP's last handle, this returns the QP for the caller to free. Otherwise NULL. */
static struct soft_qp *unlink_handle(struct qp_handle *handle)
{
	struct soft_qp *qp = handle->qp;

	list_remove(&handle->link);
	if (!list_is_empty(&qp->handles))
		return NULL;
	if (!qp->inherited) {
		qp_send_last_ack(qp);
		key_map_remove(&soft_qps, qp->core.number);
	}
	withdraw(qp);
	task_destroy(&qp->task);
	qp_empty_queues(qp);
	if (qp->remote)
		remote_qp_free(qp->remote);
	else
		placement_remove(qp->task.worker);
	return qp;
}

static struct soft_qp *detach_qp(struct qp_handle *handle)
{
	event_queue_purge(&context_of(public_qp(handle)->context)->events, &handle->async_events);
	count_users(handle, -1);
	return unlink_handle(handle);
}

void qp_remove_user(struct qp_handle *handle)
{
	free_qp(unlink_handle(handle));
	free(handle);
}

static void release_qp(struct object *object)
{
	struct qp_handle *handle = container_of(object, struct qp_handle, object);

	free_qp(detach_qp(handle));
	free(handle);
}

static struct qp_handle *add_handle(struct ibv_context *context, struct soft_qp *qp,
				    const struct ibv_qp_init_attr_ex *attr)
{
	struct qp_handle *handle = object_new(
		context, OBJECT_QP,
		sizeof(*handle) + (qp->builder ? sizeof(struct ibv_qp_ex) : sizeof(struct ibv_qp)),
		offsetof(struct qp_handle, object), release_qp);

	if (!handle)
		return NULL;
	*public_qp(handle) = (struct ibv_qp){
		.context = context,
		.qp_context = attr->qp_context,
		.pd = qp->core.sends ? attr->pd : NULL,
		.send_cq = (struct ibv_cq *)qp->send_cq,
		.recv_cq = (struct ibv_cq *)qp->receive_cq,
		.srq = (struct ibv_srq *)qp->srq,
		.qp_num = qp->core.number,
		.state = qp->core.attributes.state,
		.qp_type = attr->qp_type,
		.mutex = PTHREAD_MUTEX_INITIALIZER,
		.cond = PTHREAD_COND_INITIALIZER,
	};
	handle->qp = qp;
	list_init(&handle->async_events.waiting);
	handle->xrcd = qp->xrc_domain ? TO(xrcd, attr->xrcd) : NULL;
	list_append(&qp->handles, &handle->link);
	if (qp->builder)
		wr_builder_attach(handle->ex);
	count_users(handle, 1);
	return handle;
}

/* The connections remain the parent's. The child can only destroy its copies of the QPs. */
void qps_disown(void)
{
	struct soft_qp *qp;

	for (size_t at = 0; (qp = key_map_next(&soft_qps, &at));) {
		withdraw(qp);
		qp->inherited = true;
	}
	key_map_clear(&soft_qps);
	xrc_relay_close_domain(NULL);
}

static struct qp_handle *register_qp(struct ibv_context *context, struct soft_qp *qp,
				     const struct ibv_qp_init_attr_ex *attr)
{
	ENGINE_LOCKED;
	static struct softdev_hooks hooks = { .in_child = qps_disown };
	struct qp_handle *handle = NULL;
	int error = engine_start() ?: placement_add_qp(qp);

	if (error)
		return refuse_null(-error, "ibv_create_qp: %s", strerror(-error));
	if (task_init(&qp->task, qp->task.worker, qp_run)) {
		placement_remove(qp->task.worker);
		return refuse_null(ENOMEM, "ibv_create_qp: %s", strerror(ENOMEM));
	}
	softdev_add_hooks(&hooks);
	stale_watch_inherited();
	qp->av.device = device_of(context);
	qp->core.number = object_number(&soft_qps, qp->task.worker, qp);
	if (qp->core.number)
		handle = add_handle(context, qp, attr);
	if (!handle) {
		key_map_remove(&soft_qps, qp->core.number);
		task_destroy(&qp->task);
		placement_remove(qp->task.worker);
	}
	return handle;
}

struct ibv_qp *soft_create_qp_ex(struct ibv_context *context, struct ibv_qp_init_attr_ex *attr)
{
	const struct qp_kind *kind = check_qp_attributes(context, attr);
	struct soft_qp *qp = kind ? new_qp(kind, attr) : NULL;
	struct qp_handle *handle = NULL;

	if (!qp)
		return NULL;
	if (!(attr->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS) ||
	    !wr_builder_create(qp, attr->send_ops_flags))
		handle = register_qp(context, qp, attr);
	if (!handle) {
		free_qp(qp);
		return NULL;
	}
	attr->cap = round_up_caps(kind, attr);
	return public_qp(handle);
}

struct ibv_qp *soft_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr)
{
	struct ibv_qp_init_attr_ex extended = {
		.qp_context = attr->qp_context,
		.send_cq = attr->send_cq,
		.recv_cq = attr->recv_cq,
		.srq = attr->srq,
		.cap = attr->cap,
		.qp_type = attr->qp_type,
		.sq_sig_all = attr->sq_sig_all,
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = pd,
	};
	struct ibv_qp *qp = soft_create_qp_ex(pd->context, &extended);

	attr->cap = extended.cap;
	return qp;
}

/* If the QP number belongs to another process, this sets *is_remote and returns NULL. */
static struct qp_handle *open_own_qp(struct ibv_context *context, u32 number,
				     const struct ibv_qp_init_attr_ex *attr, bool *is_remote)
{
	ENGINE_LOCKED;
	const struct xrc_domain *domain = TO(xrcd, attr->xrcd)->domain;
	struct soft_qp *qp = key_map_get(&soft_qps, number);
	int error = engine_start();

	if (error)
		return refuse_null(-error, "ibv_open_qp: %s", strerror(-error));
	*is_remote = SLOT_OF_QPN(number) != softdev.slot && domain->file >= 0;
	if (*is_remote)
		return NULL;
	if (!qp || qp->xrc_domain != domain)
		return refuse_null(
			EINVAL, "ibv_open_qp: qp_num %#x is no XRC receiver of this xrcd", number);
	return add_handle(context, qp, attr);
}

static struct qp_handle *register_remote_qp(struct ibv_context *context, struct soft_qp *qp,
					    const struct ibv_qp_init_attr_ex *attr)
{
	ENGINE_LOCKED;
	int error =
		remote_qp_attach(qp->remote, qp) ?: task_init(&qp->task, qp->task.worker, qp_run);
	struct qp_handle *handle = error ? NULL : add_handle(context, qp, attr);

	if (handle)
		return handle;
	if (!error)
		task_destroy(&qp->task);
	remote_qp_free(qp->remote);
	errno = error ? -error : ENOMEM;
	return NULL;
}

static struct qp_handle *open_remote_qp(struct ibv_context *context, u32 number,
					const struct ibv_qp_init_attr_ex *attr)
{
	struct soft_qp *qp = new_qp(kind_of(IBV_QPT_XRC_RECV), attr);
	struct qp_handle *handle;

	if (!qp)
		return NULL;
	qp->core.number = number;
	qp->av.device = device_of(context);
	qp->task.worker = &workers[0];
	qp->inherited = true;
	qp->remote = remote_qp_open(number, qp->xrc_domain);
	handle = qp->remote ? register_remote_qp(context, qp, attr) : NULL;
	if (!handle)
		free_qp(qp);
	return handle;
}

struct ibv_qp *soft_open_qp(struct ibv_context *context, struct ibv_qp_open_attr *attr)
{
	struct ibv_qp_init_attr_ex as_created = { .qp_type = attr->qp_type, .xrcd = attr->xrcd };
	struct qp_handle *handle;
	bool is_remote = false;

	if (attr->comp_mask >= IBV_QP_OPEN_ATTR_RESERVED)
		return refuse_null(EOPNOTSUPP, "ibv_open_qp: comp_mask has unknown bits");
	if ((attr->comp_mask & OPEN_FIELDS) != OPEN_FIELDS || attr->qp_type != IBV_QPT_XRC_RECV ||
	    !attr->xrcd || attr->xrcd->context != context)
		return refuse_null(EINVAL,
				   "ibv_open_qp: it needs qp_num, xrcd and qp_type XRC_RECV");
	if (attr->comp_mask & IBV_QP_OPEN_ATTR_CONTEXT)
		as_created.qp_context = attr->qp_context;
	handle = open_own_qp(context, attr->qp_num, &as_created, &is_remote);
	if (is_remote)
		handle = open_remote_qp(context, attr->qp_num, &as_created);
	if (!handle)
		return NULL;
	public_qp(handle)->state = IBV_QPS_UNKNOWN;
	return public_qp(handle);
}

struct ibv_qp_ex *soft_qp_to_qp_ex(struct ibv_qp *qp)
{
	return qp_of(qp)->builder ? (struct ibv_qp_ex *)qp : NULL;
}

/* A QP that is attached to a multicast group cannot be destroyed (IBA o10-2.2.3). */
static int retire_qp(struct qp_handle *handle, struct soft_qp **unused)
{
	ENGINE_LOCKED;

	if (handle->qp->groups)
		return refuse(EBUSY, "ibv_destroy_qp: it is attached to %u multicast groups",
			      handle->qp->groups);
	object_remove(&handle->object);
	*unused = detach_qp(handle);
	return 0;
}

int soft_destroy_qp(struct ibv_qp *public)
{
	struct qp_handle *handle = handle_of(public);
	struct soft_qp *unused;

	if (handle->qp->remote)
		remote_qp_close(handle->qp->remote);
	if (retire_qp(handle, &unused))
		return EBUSY;
	await_acknowledgements(&public->mutex, &public->cond, &public->events_completed,
			       handle->async_events.reported);
	free_qp(unused);
	free(handle);
	return 0;
}
