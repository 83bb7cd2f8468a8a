// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * ibv_modify_qp() and ibv_query_qp(). The core checks a transition, and this file the port's
 * limits.
 */
#include "userspace/softdev/verbs/placement.h"
#include "userspace/softdev/verbs/shared_window.h"
#include "userspace/softdev/verbs/verbs.h"
#include "userspace/softdev/verbs/xrc_shared_qp.h"

#include <stdlib.h>

#define UNSUPPORTED (IBV_QP_ALT_PATH | IBV_QP_CAP | IBV_QP_RATE_LIMIT)
#define QP_ACCESS (ACCESS_LOCAL_WRITE | ACCESS_REMOTE | ACCESS_MW_BIND)

static const char *const attribute_names[] = {
	"STATE",
	"CUR_STATE",
	"EN_SQD_ASYNC_NOTIFY",
	"ACCESS_FLAGS",
	"PKEY_INDEX",
	"PORT",
	"QKEY",
	"AV",
	"PATH_MTU",
	"TIMEOUT",
	"RETRY_CNT",
	"RNR_RETRY",
	"RQ_PSN",
	"MAX_QP_RD_ATOMIC",
	"ALT_PATH",
	"MIN_RNR_TIMER",
	"SQ_PSN",
	"MAX_DEST_RD_ATOMIC",
	"PATH_MIG_STATE",
	"CAP",
	"DEST_QPN",
	[25] = "RATE_LIMIT",
};

static int refuse_modify(const struct soft_qp *qp, u8 to, u32 mask, const char *why, int error)
{
	struct string names = { "" };

	for (u32 bit = 0; bit < 32; bit++) {
		const char *name = bit < ARRAY_SIZE(attribute_names) ? attribute_names[bit] : NULL;

		if (mask & 1u << bit)
			string_append(&names, " IBV_QP_%s", name ?: "(unknown)");
	}
	return refuse(error, "ibv_modify_qp: %s QP %#x from %s to %s: %s%s",
		      soft_service_name(qp->core.service), qp->core.number,
		      soft_state_name(qp->core.attributes.state), soft_state_name(to), why,
		      names.text);
}

/* Reads only the fields that the mask names, since the others may be uninitialised. */
static struct qp_attributes wanted_from(const struct soft_qp *qp, const struct ibv_qp_attr *attr,
					u32 mask)
{
#define GIVEN(bit, value) (mask & IBV_QP_##bit ? (value) : 0)
	return (struct qp_attributes){
		.state = mask & IBV_QP_STATE ? min_u32(attr->qp_state, IBV_QPS_UNKNOWN) :
					       qp->core.attributes.state,
		.notify_drained = GIVEN(EN_SQD_ASYNC_NOTIFY, attr->en_sqd_async_notify),
		.access = GIVEN(ACCESS_FLAGS, attr->qp_access_flags & QP_ACCESS),
		.timeout = GIVEN(TIMEOUT, attr->timeout),
		.retry_count = GIVEN(RETRY_CNT, attr->retry_cnt),
		.rnr_retry = GIVEN(RNR_RETRY, attr->rnr_retry),
		.min_rnr_timer = GIVEN(MIN_RNR_TIMER, attr->min_rnr_timer),
		.max_rd_atomic = GIVEN(MAX_QP_RD_ATOMIC, attr->max_rd_atomic),
		.max_dest_rd_atomic = GIVEN(MAX_DEST_RD_ATOMIC, attr->max_dest_rd_atomic),
		.mtu = GIVEN(PATH_MTU, mtu_from_verbs(attr->path_mtu)),
		.pkey = PACKET_DEFAULT_PKEY,
		.qkey = GIVEN(QKEY, attr->qkey),
		.dest_qpn = GIVEN(DEST_QPN, attr->dest_qp_num),
		.rq_psn = GIVEN(RQ_PSN, attr->rq_psn & PACKET_24_BITS),
		.sq_psn = GIVEN(SQ_PSN, attr->sq_psn & PACKET_24_BITS),
	};
#undef GIVEN
}

static u32 beyond_port(const struct soft_qp *qp, const struct ibv_qp_attr *attr, u32 mask)
{
#define UNLESS(bit, acceptable) (mask & IBV_QP_##bit && !(acceptable) ? IBV_QP_##bit : 0)
	return UNLESS(PORT, attr->port_num == SOFT_PORT) | UNLESS(PKEY_INDEX, !attr->pkey_index) |
	       UNLESS(CUR_STATE, attr->cur_qp_state == qp->core.attributes.state) |
	       UNLESS(PATH_MIG_STATE, attr->path_mig_state == IBV_MIG_MIGRATED) |
	       UNLESS(ACCESS_FLAGS, !(attr->qp_access_flags & ~(QP_ACCESS | IBV_ACCESS_ON_DEMAND |
								IBV_ACCESS_OPTIONAL_RANGE)));
#undef UNLESS
}

static int check(struct soft_qp *qp, const struct ibv_qp_attr *attr,
		 const struct qp_attributes *wanted, u32 mask, struct soft_av *av)
{
	struct qp_misuse misuse;

	if (qp->inherited)
		return refuse_modify(qp, wanted->state, 0,
				     "it belongs to the parent of this process", EINVAL);
	if (mask & UNSUPPORTED)
		return refuse_modify(qp, wanted->state, mask & UNSUPPORTED,
				     "not supported:", EOPNOTSUPP);
	qp_check_modify(&qp->core, wanted, mask, &misuse);
	misuse.out_of_range |= beyond_port(qp, attr, mask);
	if (misuse.bad_transition)
		return refuse_modify(qp, wanted->state, 0, "qp_state cannot go that way", EINVAL);
	if (misuse.missing)
		return refuse_modify(qp, wanted->state, misuse.missing, "attr_mask lacks", EINVAL);
	if (misuse.forbidden)
		return refuse_modify(qp, wanted->state, misuse.forbidden, "attr_mask must not have",
				     EINVAL);
	if (misuse.out_of_range)
		return refuse_modify(qp, wanted->state, misuse.out_of_range,
				     "out of range:", EINVAL);
	if (mask & IBV_QP_AV && av_from_attributes(av, &attr->ah_attr, "ibv_modify_qp"))
		return errno;
	if (mask & IBV_QP_AV && roce_is_multicast(av->gid))
		return refuse_modify(qp, wanted->state, IBV_QP_AV, "a multicast dgid is in",
				     EINVAL);
	if (mask & IBV_QP_AV)
		link_select(av, mask & IBV_QP_DEST_QPN ? wanted->dest_qpn :
							 qp->core.attributes.dest_qpn);
	if (wanted->mtu > av_port(av)->mtu && !av->local)
		return refuse_modify(qp, wanted->state, IBV_QP_PATH_MTU,
				     "above the port's active_mtu:", EINVAL);
	return 0;
}

static void reset_queues(struct soft_qp *qp)
{
	task_cancel(&qp->task);
	qp->sends_posted = qp->sends_freed = 0;
	qp->overran = false;
	qp->av = (struct soft_av){ .device = qp->av.device };
	qp_empty_queues(qp);
}

int qp_set_attributes(struct soft_qp *qp, const struct ibv_qp_attr *attr, int mask)
{
	struct qp_attributes wanted = wanted_from(qp, attr, mask);
	struct responder *responder = &qp->core.responder;
	struct soft_av av = qp->av;

	if (check(qp, attr, &wanted, mask, &av))
		return errno;
	qp_send_last_ack(qp);
	shared_window_leave(qp);
	if (mask & IBV_QP_MAX_DEST_RD_ATOMIC) {
		free(responder->resources);
		responder->resources = NULL;
	}
	qp->av = av;
	if (mask & IBV_QP_AV)
		qp->address = attr->ah_attr;
	if (mask & IBV_QP_AV && softdev.is_infiniband) {
		qp->slid = attr->ah_attr.dlid;
		qp->sl = attr->ah_attr.sl;
	}
	if (qp->core.service == SERVICE_UD) {
		wanted.mtu = av_port(&av)->mtu;
		mask |= QP_ATTR_PATH_MTU;
	}
	if (wanted.state != QP_ERROR && wanted.state != QP_SQE) {
		qp->has_explained = false;
		qp->injected_status = 0;
	}
	qp_modify(&qp->core, &wanted, mask);
	if (wanted.state == QP_RESET) {
		reset_queues(qp);
	} else if (wanted.state != QP_INIT) {
		qp->core.tuning = link_tuning(&av, &qp->core);
		shared_window_join(qp);
		placement_note_peer(qp);
		worker_tick(qp->task.worker);
		qp_run(&qp->task);
	}
	return 0;
}

int soft_modify_qp(struct ibv_qp *verbs, struct ibv_qp_attr *attr, int mask)
{
	struct soft_qp *qp = qp_of(verbs);
	int error = qp->remote ? remote_qp_modify(qp->remote, attr, mask) : 0;
	ENGINE_LOCKED;

	if (!qp->remote)
		error = qp_set_attributes(qp, attr, mask);
	if (!error && mask & IBV_QP_STATE)
		verbs->state = attr->qp_state;
	return error;
}

void qp_get_attributes(const struct soft_qp *qp, struct ibv_qp_attr *attr)
{
	const struct qp_attributes *attributes = &qp->core.attributes;

	*attr = (struct ibv_qp_attr){
		.qp_state = attributes->state,
		.cur_qp_state = attributes->state,
		.path_mtu = attributes->mtu ? mtu_to_verbs(attributes->mtu) : 0,
		.qkey = attributes->qkey,
		.rq_psn = qp->core.responder.expected_psn & PACKET_24_BITS,
		.sq_psn = qp->core.requester.highest_psn & PACKET_24_BITS,
		.dest_qp_num = attributes->dest_qpn,
		.qp_access_flags = attributes->access,
		.cap = { qp->max_sends, qp->receives.max_receives, qp->core.sq.max_sges,
			 qp->receives.max_sges, qp->core.sq.max_inline },
		.ah_attr = qp->address,
		.en_sqd_async_notify = attributes->notify_drained,
		.sq_draining = qp->core.sq.draining,
		.max_rd_atomic = attributes->max_rd_atomic,
		.max_dest_rd_atomic = attributes->max_dest_rd_atomic,
		.min_rnr_timer = attributes->min_rnr_timer,
		.port_num = attributes->state == QP_RESET ? 0 : SOFT_PORT,
		.timeout = attributes->timeout,
		.retry_cnt = attributes->retry_count,
		.rnr_retry = attributes->rnr_retry,
	};
}

int soft_query_qp(struct ibv_qp *public, struct ibv_qp_attr *attr, struct ibv_qp_init_attr *init)
{
	const struct soft_qp *qp = qp_of(public);
	int error = qp->remote ? remote_qp_query(qp->remote, attr) : 0;
	ENGINE_LOCKED;

	if (error)
		return error;
	if (!qp->remote)
		qp_get_attributes(qp, attr);
	public->state = attr->qp_state;
	*init = (struct ibv_qp_init_attr){
		public->qp_context, public->send_cq, public->recv_cq,	  public->srq,
		attr->cap,	    public->qp_type, qp->core.sq_sig_all,
	};
	return 0;
}
