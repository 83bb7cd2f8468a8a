// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Which attributes each change of state takes (IBA 11.2.4.2), and their effects. */
#include "core/transport/inbound.h"
#include "core/transport/requester.h"
#include "core/transport/responder.h"

#define CONNECTED_PATH (QP_SET_ADDRESS | QP_SET_MTU | QP_SET_DEST_QPN | QP_SET_RECEIVE_PSN)
#define MIGRATION (QP_SET_ALTERNATE_PATH | QP_SET_MIGRATION)
#define RETRIES (QP_SET_TIMEOUT | QP_SET_RETRY | QP_SET_RNR_RETRY | QP_SET_MAX_READS)
#define ANSWERING (QP_SET_MAX_ANSWERS | QP_SET_RNR_TIMER)
#define FIRST_SETTINGS (QP_SET_PKEY | QP_SET_PORT | QP_SET_ACCESS | QP_SET_QKEY)
#define WHILE_RUNNING \
	(QP_SET_CURRENT_STATE | QP_SET_ACCESS | QP_SET_QKEY | QP_SET_RNR_TIMER | MIGRATION)

/* For any service; attributes_of() then leaves out what one does not have. */
static const struct transition {
	u8 from, to;
	u32 required, optional;
} transitions[] = {
	{ QP_RESET, QP_INIT, FIRST_SETTINGS, 0 },
	{ QP_INIT, QP_INIT, 0, FIRST_SETTINGS },
	{ QP_INIT, QP_RTR, CONNECTED_PATH | ANSWERING,
	  QP_SET_PKEY | QP_SET_ACCESS | QP_SET_QKEY | QP_SET_ALTERNATE_PATH },
	{ QP_RTR, QP_RTS, QP_SET_SEND_PSN | RETRIES, WHILE_RUNNING },
	{ QP_RTS, QP_RTS, 0, WHILE_RUNNING },
	{ QP_RTS, QP_SQD, 0, QP_SET_NOTIFY_DRAINED },
	{ QP_SQD, QP_SQD, 0, FIRST_SETTINGS | QP_SET_ADDRESS | RETRIES | ANSWERING | MIGRATION },
	{ QP_SQD, QP_RTS, 0, WHILE_RUNNING },
	{ QP_SQE, QP_RTS, 0, QP_SET_CURRENT_STATE | QP_SET_ACCESS | QP_SET_QKEY },
};

static u32 attributes_of(const struct qp *qp)
{
	if (qp->service == SERVICE_UD)
		return ~(u32)(CONNECTED_PATH | MIGRATION | RETRIES | ANSWERING | QP_SET_ACCESS);
	if (qp->service == SERVICE_UC)
		return ~(u32)(RETRIES | ANSWERING | QP_SET_QKEY);
	return ~(u32)QP_SET_QKEY;
}

/* Each end of XRC accepts the other's attributes, but does not need them. */
static u32 needless_for(const struct qp *qp)
{
	return (qp->receives ? 0 : ANSWERING) | (qp->sends ? 0 : RETRIES & ~QP_SET_TIMEOUT);
}

static const struct transition *find_transition(u8 from, u8 to)
{
	static const struct transition from_anywhere;
	u32 i;

	if (to == QP_RESET || to == QP_ERROR)
		return &from_anywhere;
	for (i = 0; i < ARRAY_SIZE(transitions); i++)
		if (transitions[i].from == from && transitions[i].to == to)
			return &transitions[i];
	return NULL;
}

static u32 out_of_range(const struct qp_attributes *wanted)
{
	bool mtu_exists = wanted->mtu >= 256 && wanted->mtu <= PACKET_MAX_PAYLOAD &&
			  !(wanted->mtu & (wanted->mtu - 1));

	return (mtu_exists ? 0 : QP_SET_MTU) | (wanted->timeout > 31 ? QP_SET_TIMEOUT : 0) |
	       (wanted->retry_count > 7 ? QP_SET_RETRY : 0) |
	       (wanted->rnr_retry > 7 ? QP_SET_RNR_RETRY : 0) |
	       (wanted->rnr_timer > 31 ? QP_SET_RNR_TIMER : 0) |
	       (wanted->max_reads > QP_MAX_ANSWERS ? QP_SET_MAX_READS : 0) |
	       (wanted->max_answers > QP_MAX_ANSWERS ? QP_SET_MAX_ANSWERS : 0) |
	       (wanted->dest_qpn > PACKET_24_BITS ? QP_SET_DEST_QPN : 0);
}

bool qp_check_modify(const struct qp *qp, const struct qp_attributes *wanted, u32 mask,
		     struct qp_misuse *misuse)
{
	u8 from = qp->attributes.state;
	const struct transition *rule =
		find_transition(from, mask & QP_SET_STATE ? wanted->state : from);

	memset(misuse, 0, sizeof(*misuse));
	if (!rule) {
		misuse->bad_transition = true;
		return false;
	}
	misuse->missing = rule->required & attributes_of(qp) & ~needless_for(qp) & ~mask;
	misuse->forbidden =
		mask & ~(((rule->required | rule->optional) & attributes_of(qp)) | QP_SET_STATE);
	misuse->out_of_range = mask & out_of_range(wanted);
	return !misuse->missing && !misuse->forbidden && !misuse->out_of_range;
}

#define FIELD(bit, name)                                          \
	{                                                         \
		bit, offsetof(struct qp_attributes, name),        \
			sizeof(((struct qp_attributes *)0)->name) \
	}

static const struct {
	u32 bit;
	u8 offset, size;
} fields[] = {
	FIELD(QP_SET_NOTIFY_DRAINED, notify_drained),
	FIELD(QP_SET_ACCESS, access),
	FIELD(QP_SET_PKEY, pkey),
	FIELD(QP_SET_QKEY, qkey),
	FIELD(QP_SET_MTU, mtu),
	FIELD(QP_SET_TIMEOUT, timeout),
	FIELD(QP_SET_RETRY, retry_count),
	FIELD(QP_SET_RNR_RETRY, rnr_retry),
	FIELD(QP_SET_RECEIVE_PSN, receive_psn),
	FIELD(QP_SET_MAX_READS, max_reads),
	FIELD(QP_SET_RNR_TIMER, rnr_timer),
	FIELD(QP_SET_SEND_PSN, send_psn),
	FIELD(QP_SET_MAX_ANSWERS, max_answers),
	FIELD(QP_SET_DEST_QPN, dest_qpn),
};

/* The host empties its own queues, and starts counting requests from zero again. */
static void reset(struct qp *qp)
{
	inbound_reset(qp);
	responder_start(qp, 0);
	memset(&qp->requester, 0, sizeof(qp->requester));
	memset(&qp->attributes, 0, sizeof(qp->attributes));
	qp->sq.retired = 0;
	qp->sq.pulled = 0;
	qp->sq.draining = false;
	qp->last_receive_due = false;
}

void qp_fail(struct qp *qp)
{
	if (qp->attributes.state != QP_ERROR)
		qp->last_receive_due = qp->shares_receives;
	qp->attributes.state = QP_ERROR;
}

void qp_modify(struct qp *qp, const struct qp_attributes *wanted, u32 mask)
{
	u8 from = qp->attributes.state;
	u32 i;

	for (i = 0; i < ARRAY_SIZE(fields); i++)
		if (mask & fields[i].bit)
			memcpy((u8 *)&qp->attributes + fields[i].offset,
			       (const u8 *)wanted + fields[i].offset, fields[i].size);
	if (mask & QP_SET_MAX_ANSWERS)
		responder_forget_answers(qp);
	if (mask & QP_SET_RECEIVE_PSN)
		responder_start(qp, wanted->receive_psn);
	if (mask & QP_SET_SEND_PSN)
		requester_start(qp, wanted->send_psn);
	if (!(mask & QP_SET_STATE) || wanted->state == from)
		return;

	if (wanted->state == QP_RESET)
		reset(qp);
	else if (wanted->state == QP_ERROR)
		qp_fail(qp);
	else if (from == QP_SQE)
		requester_start(qp, qp->requester.next_psn);
	qp->attributes.state = wanted->state;
	qp->sq.draining = wanted->state == QP_SQD;
	if (!(mask & QP_SET_NOTIFY_DRAINED))
		qp->attributes.notify_drained = false;
}
