// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/verbs/diagnosis.h"

#include "userspace/lib/softdev/fault_list.h"
#include "userspace/softdev/link/faults.h"
#include "userspace/softdev/verbs/verbs.h"

#include <inttypes.h>

/* The message for each reason. The reason's detail is printed between the two parts. */
static const struct {
	const char *before, *after;
} causes[REASON_COUNT] = {
	[REASON_WRONG_STATE] = { "a packet came while the QP was in state", "" },
	[REASON_WRONG_SERVICE] = { "a packet came from another type of QP, service", "" },
	[REASON_WRONG_QKEY] = { "a datagram came with qkey", ", which is not the QP's" },
	[REASON_NO_RECEIVE] = { "a message was dropped: the number of posted receives is", "" },
	[REASON_KEY_UNKNOWN] = { "key", " names no valid region or window" },
	[REASON_KEY_DOMAIN] = { "key", " belongs to another PD, or is bound to another QP" },
	[REASON_KEY_ACCESS] = { "key", " lacks the access flag for this operation" },
	[REASON_KEY_BOUNDS] = { "addr and length reach outside the region of key", "" },
	[REASON_KEY_STATE] = { "key",
			       " is of the wrong kind or in the wrong state to bind or invalidate" },
	[REASON_KEY_UNMAPPED] = { "memory in the region of key", " is not mapped" },
	[REASON_QP_ACCESS] = { "qp_access_flags lacks", "" },
	[REASON_BAD_OPCODE] = { "operation",
				" is out of place, or is not one that this qp_type has" },
	[REASON_BAD_LENGTH] = { "length", " does not suit the operation or path_mtu" },
	[REASON_RECEIVE_TOO_SHORT] = { "the message is longer than the receive's sg_list, of",
				       " bytes" },
	[REASON_MISALIGNED] = { "an atomic's remote_addr, which ends in",
				", is not a multiple of 8" },
	[REASON_TOO_MANY_READS] = { "max_rd_atomic or max_dest_rd_atomic is only", "" },
	[REASON_UNKNOWN_SRQ] = { "remote_srqn", " is no SRQ of this XRC domain" },
	[REASON_BAD_AH] = { "wr.ud.ah, for remote_qpn", ", belongs to another PD" },
};

static struct string describe_reason(enum qp_reason reason, u32 detail)
{
	if (reason == REASON_WRONG_STATE)
		return string_format("%s %s", causes[reason].before, soft_state_name(detail));
	if (reason == REASON_KEY_UNMAPPED && pages_key_is_stale(detail))
		return string_format(
			"key %#x is a stale registration: its memory was unmapped, freed or replaced before ibv_dereg_mr",
			detail);
	if (reason == REASON_BAD_LENGTH || reason == REASON_RECEIVE_TOO_SHORT)
		return string_format("%s %u%s", causes[reason].before, detail,
				     causes[reason].after);
	if (!causes[reason].before)
		return (struct string){ "" };
	return string_format("%s %#x%s", causes[reason].before, detail, causes[reason].after);
}

RARE void diagnose_drop(struct soft_qp *qp)
{
	explain("QP %#x: %s", qp->core.number, describe_reason(qp->fault, qp->fault_detail).text);
	qp->owes_explanation = false;
	qp->has_explained |= qp->core.attributes.state == QP_ERROR;
}

static struct string describe_timeout(const struct soft_qp *qp)
{
	const struct qp_attributes *attributes = &qp->core.attributes;

	if (faults_have_cut_off(qp->av.device))
		return string_format("an injected fault has taken the port down");
	if (!qp->av.local && !port_events_is_up(qp->av.device))
		return string_format("the port is down, because %s has no link",
				     av_port(&qp->av)->netdev);
	return string_format(
		"dest_qp_num %#x at %s did not answer in retry_cnt (%u) retries: %sit is gone, not in RTR, or has another rq_psn or dgid%s",
		attributes->dest_qpn, gid_format(qp->av.gid).text, attributes->retry_count,
		faults_may_cause_timeouts() ?
			"injected faults have lost or delayed the packets, or " :
			"",
		qp->av.local ? "; if it is another user's, both programs need --share" : "");
}

static struct string describe_failure(const struct soft_qp *qp, const struct cqe *cqe)
{
	const struct qp_attributes *attributes = &qp->core.attributes;

	if (cqe->send && cqe->status == qp->injected_status)
		return string_format("this fault was injected");
	switch (cqe->status) {
	case WC_WR_FLUSH_ERR:
		return string_format("qp_state is %s, so this and all later requests are flushed",
				     soft_state_name(attributes->state));
	case WC_REM_ACCESS_ERR:
		return string_format("the peer refused rkey %#x at remote_addr %#" PRIx64
				     ", or its qp_access_flags forbid this",
				     cqe->send->opcode == WR_SEND_WITH_INV ? cqe->send->immediate :
									     cqe->send->remote.rkey,
				     cqe->send->remote.address);
	case WC_REM_INV_REQ_ERR:
	case WC_REM_OP_ERR:
	case WC_BAD_RESP_ERR:
		return string_format(
			"check the peer's receive (length, lkey), path_mtu and max_dest_rd_atomic, and an atomic's alignment");
	case WC_RETRY_EXC_ERR:
		return describe_timeout(qp);
	case WC_RNR_RETRY_EXC_ERR:
		return string_format("the peer posted no receive in rnr_retry (%u) retries",
				     attributes->rnr_retry);
	default:
		return describe_reason(qp->fault, qp->fault_detail);
	}
}

/* Whether the status is one that describe_failure() explains by the last drop reason. */
static bool comes_from_drop(const struct soft_qp *qp, const struct cqe *cqe)
{
	return cqe->status != qp->injected_status && cqe->status != WC_WR_FLUSH_ERR &&
	       cqe->status != WC_BAD_RESP_ERR && cqe->status < WC_REM_INV_REQ_ERR;
}

RARE void diagnose_completion(struct soft_qp *qp, const struct cqe *cqe)
{
	if (qp->owes_explanation && !comes_from_drop(qp, cqe))
		diagnose_drop(qp);
	qp->owes_explanation = false;
	if (cqe->status == WC_WR_FLUSH_ERR && qp->has_explained)
		return;
	qp->has_explained |=
		qp->core.attributes.state == QP_ERROR || qp->core.attributes.state == QP_SQE;
	explain("QP %#x: %s wr_id %#" PRIx64 ": IBV_WC_%s: %s", qp->core.number,
		cqe->send ? "send" : "receive", cqe->wr_id, fault_status_name(cqe->status),
		describe_failure(qp, cqe).text);
}

void diagnose_local_error(struct soft_qp *qp, const struct cqe *cqe, int error)
{
	qp->has_explained = true;
	explain("QP %#x: send wr_id %#" PRIx64
		": IBV_WC_LOC_QP_OP_ERR: this process cannot open a link to the peer's: %s",
		qp->core.number, cqe->wr_id, strerror(error));
}
