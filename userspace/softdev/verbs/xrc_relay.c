// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * An XRC receive QP lives in one process, but its requests may name an SRQ of any process in the
 * XRC domain. Only that process can reach the SRQ's WQEs, keys and CQ. So the two exchange XRC
 * relay messages through shared memory:
 *
 * RELAY_REQUEST  The receive QP sends the packet, with its own expected PSN and MSN. In the SRQ's
 *                process, a proxy QP executes the packet and responds to the requester.
 * RELAY_RESULT   The proxy returns the new PSN and MSN, and whether the request failed.
 * RELAY_END      The receive QP was reset or destroyed, so the proxy is freed.
 *
 * One packet is relayed at a time. Later packets wait in order, even those for a local SRQ. If no
 * result comes within RESULT_TIMEOUT_NS, the QP moves to the error state, unless the other process
 * is stopped. A proxy is in
 * soft_xrc_proxies under the receive QP's number, and has no handle. All of this runs under the
 * lock of worker 0, whose group has every XRC receive QP and SRQ.
 */
#include "userspace/softdev/verbs/xrc_relay.h"

#include "core/transport/inbound.h"
#include "userspace/softdev/link/common/liveness.h"

#include <stdlib.h>

#define MAX_WAITING 1024
#define RESULT_TIMEOUT_NS 2000000000

struct relay_message {
	enum {
		RELAY_REQUEST,
		RELAY_RESULT,
		RELAY_END
	} kind;
	u32 qpn;
	u32 connection; /* distinguishes this use of the QP number from earlier ones */
	u32 expected_psn, msn;
	bool nak_sent, failed;
	/* The remaining fields are for RELAY_REQUEST. */
	u64 device, inode;
	struct qp_attributes attributes;
	struct soft_av av;
	u8 source[GID_SIZE];
	struct packet packet;
	u8 payload[];
};

struct waiting_packet {
	struct list link;
	struct packet packet;
	u8 payload[];
};

struct xrc_relay {
	u32 connection;
	/* These are for a receive QP. */
	struct list waiting;
	u32 waiting_count;
	u64 result_deadline; /* 0 unless a packet is being relayed */
	u32 awaited_slot;
	bool has_proxy[SLOT_LIMIT];
	/* This is for a proxy. */
	bool owes_result;
};

struct key_map soft_xrc_proxies;

static struct relay_message make_message(const struct soft_qp *qp, int kind)
{
	const struct responder *responder = &qp->core.responder;

	return (struct relay_message){
		.kind = kind,
		.qpn = qp->core.number,
		.connection = qp->relay->connection,
		.expected_psn = responder->expected_psn,
		.msn = responder->msn,
		.nak_sent = responder->nak_sent,
		.failed = qp->core.attributes.state == QP_ERROR,
	};
}

static void copy_sequence_state(struct soft_qp *qp, const struct relay_message *message)
{
	qp->core.responder.expected_psn = message->expected_psn;
	qp->core.responder.msn = message->msn;
	qp->core.responder.nak_sent = message->nak_sent;
}

static struct xrc_relay *new_relay(u32 connection)
{
	struct xrc_relay *relay = calloc(1, sizeof(*relay));

	if (relay) {
		relay->connection = connection;
		list_init(&relay->waiting);
	}
	return relay;
}

static bool is_foreign(const struct soft_qp *qp, const struct packet *packet)
{
	return qp->xrc_domain->file >= 0 && SLOT_OF_QPN(packet->srq_number) != softdev.slot;
}

RARE bool xrc_relay_takes(struct soft_qp *qp, const struct incoming *in)
{
	const struct packet *packet = &in->packet;
	struct waiting_packet *waiting;

	if (!qp_is_receiving(&qp->core) || packet->service != SERVICE_XRC ||
	    !(is_foreign(qp, packet) ||
	      (qp->relay && (qp->relay->result_deadline || qp->relay->waiting_count))))
		return false;
	if (!qp->relay)
		qp->relay = new_relay(softdev_random());
	waiting = qp->relay && qp->relay->waiting_count < MAX_WAITING ?
			  malloc(sizeof(*waiting) + packet->payload_length) :
			  NULL;
	if (!waiting) {
		count(qp->task.worker, COUNT_UNDELIVERABLE, 1);
		return true;
	}
	waiting->packet = *packet;
	memcpy(waiting->payload, in->payload, packet->payload_length);
	list_append(&qp->relay->waiting, &waiting->link);
	qp->relay->waiting_count++;
	return true;
}

static int relay_request(struct soft_qp *qp, const struct waiting_packet *waiting)
{
	u32 slot = SLOT_OF_QPN(waiting->packet.srq_number);
	struct relay_message message = make_message(qp, RELAY_REQUEST);
	int error;

	message.device = qp->xrc_domain->device;
	message.inode = qp->xrc_domain->inode;
	message.attributes = qp->core.attributes;
	message.av = qp->av;
	memcpy(message.source, av_source(&qp->av), GID_SIZE);
	message.packet = waiting->packet;
	error = link_send_xrc_relay(&workers[0], slot, &message, sizeof(message), waiting->payload,
				    waiting->packet.payload_length);
	if (error)
		return error;
	qp->relay->has_proxy[slot] = true;
	qp->relay->awaited_slot = slot;
	qp->relay->result_deadline = qp->task.worker->now + RESULT_TIMEOUT_NS;
	return 0;
}

static bool owes_responses(const struct soft_qp *qp)
{
	return qp->core.responder.pending_responses || qp->core.responder.reply_due;
}

static void result_is_overdue(struct soft_qp *qp, struct xrc_relay *relay)
{
	u64 wait = RESULT_TIMEOUT_NS;

	if (liveness_of(relay->awaited_slot, &wait) == PEER_HAS_HAD_TIME)
		qp_stop(qp, IBV_EVENT_QP_FATAL);
	else
		relay->result_deadline = qp->task.worker->now + wait;
}

/* A packet that cannot be relayed goes to our own QP, which refuses it for its unknown SRQ. */
static void run_receiver(struct soft_qp *qp, struct xrc_relay *relay)
{
	if (relay->result_deadline && qp->task.worker->now >= relay->result_deadline)
		result_is_overdue(qp, relay);
	while (relay->waiting_count && !relay->result_deadline && qp_is_receiving(&qp->core) &&
	       !owes_responses(qp)) {
		struct waiting_packet *first =
			container_of(relay->waiting.next, struct waiting_packet, link);
		struct incoming in = { .packet = first->packet, .payload = first->payload };
		int error = is_foreign(qp, &in.packet) ? relay_request(qp, first) : -ENOENT;

		if (error == -EAGAIN) {
			task_block(&qp->task);
			return;
		}
		if (error) {
			qp_receive(&qp->core, &in, qp->task.worker->now);
			task_wake(&qp->task);
		}
		free(list_pop(&relay->waiting));
		relay->waiting_count--;
	}
	if (relay->result_deadline && qp_is_receiving(&qp->core))
		task_wake_by(&qp->task, relay->result_deadline);
}

void xrc_relay_run(struct soft_qp *qp)
{
	struct relay_message message;

	if (!qp_is_proxy(qp)) {
		run_receiver(qp, qp->relay);
		return;
	}
	if (!qp->relay->owes_result || (qp_is_receiving(&qp->core) && owes_responses(qp)))
		return;
	message = make_message(qp, RELAY_RESULT);
	qp->relay->owes_result = link_send_xrc_relay(&workers[0], SLOT_OF_QPN(message.qpn),
						     &message, sizeof(message), NULL, 0) == -EAGAIN;
	if (qp->relay->owes_result)
		task_block(&qp->task);
}

void xrc_relay_end(struct soft_qp *qp)
{
	struct relay_message message;

	if (!qp->relay)
		return;
	message = make_message(qp, RELAY_END);
	for (u32 slot = SLOT_FIRST; slot < SLOT_LIMIT && softdev.started && !qp->inherited; slot++)
		if (qp->relay->has_proxy[slot])
			link_send_xrc_relay(&workers[0], slot, &message, sizeof(message), NULL, 0);
	for (struct list *link; (link = list_pop(&qp->relay->waiting));)
		free(link);
	free(qp->relay);
	qp->relay = NULL;
}

static void free_proxy(struct soft_qp *qp)
{
	inbound_reset(&qp->core);
	key_map_remove(&soft_xrc_proxies, qp->core.number);
	task_destroy(&qp->task);
	free(qp->core.responder.resources);
	free(qp->relay);
	free(qp);
}

void xrc_relay_close_domain(const struct xrc_domain *domain)
{
	struct soft_qp *qp;

	/* Removing an entry may move another into its position, so we visit that position again. */
	for (size_t at = 0; (qp = key_map_next(&soft_xrc_proxies, &at));) {
		if (!domain || qp->xrc_domain == domain) {
			free_proxy(qp);
			at--;
		}
	}
}

static struct soft_qp *new_proxy(const struct relay_message *message)
{
	const struct soft_srq *srq = key_map_get(&soft_xrc_srqs, message->packet.srq_number);
	struct xrc_domain *domain = srq ? srq->xrcd->domain : NULL;
	u32 device = softdev_device_for(message->source);
	int source_index = soft_port_find_gid(&softdev.ports[device], message->source);
	struct soft_qp *qp;

	if (!domain || domain->device != message->device || domain->inode != message->inode ||
	    (!message->av.local && (source_index < 0 || !softdev.has_netdev ||
				    (message->av.is_v1 && !softdev.has_raw_link))))
		return NULL;
	qp = calloc(1, sizeof(*qp));
	if (!qp || task_init(&qp->task, &workers[0], qp_run)) {
		free(qp);
		return NULL;
	}
	qp->core = (struct qp){ .number = message->qpn, .service = SERVICE_XRC, .receives = true };
	qp->core.attributes = message->attributes;
	qp->core.responder.resources = calloc(QP_MAX_RD_ATOMIC, sizeof(struct responder_resource));
	qp->relay = new_relay(message->connection);
	qp->xrc_domain = domain;
	qp->av = message->av;
	qp->av.device = device;
	qp->av.source_index = source_index < 0 ? 0 : source_index;
	list_init(&qp->handles);
	if (qp->core.responder.resources && qp->relay &&
	    !key_map_try_put(&soft_xrc_proxies, message->qpn, qp))
		return qp;
	free_proxy(qp);
	return NULL;
}

static void execute_request(struct soft_qp *qp, struct relay_message *message, const u8 *payload,
			    u32 slot)
{
	struct incoming in = { .packet = message->packet, .payload = payload };

	if (!qp)
		qp = new_proxy(message);
	if (!qp) {
		explain("QP %#x: remote_srqn %#x is no SRQ of its XRC domain, or lacks its --netdev",
			message->qpn, message->packet.srq_number);
		message->kind = RELAY_RESULT;
		message->failed = true;
		link_send_xrc_relay(&workers[0], slot, message, sizeof(*message), NULL, 0);
		return;
	}
	copy_sequence_state(qp, message);
	qp->core.attributes.access = message->attributes.access;
	qp_receive(&qp->core, &in, qp->task.worker->now);
	qp->relay->owes_result = true;
	task_wake(&qp->task);
}

RARE void xrc_relay_receive(const struct worker *worker, u32 slot, const u8 *bytes, u32 length)
{
	struct soft_qp *qp;
	struct relay_message message;

	if (worker->index || length < sizeof(message))
		return;
	memcpy(&message, bytes, sizeof(message));
	if (SLOT_OF_QPN(message.qpn) != (message.kind == RELAY_RESULT ? softdev.slot : slot) ||
	    slot == softdev.slot)
		return;
	qp = key_map_get(message.kind == RELAY_RESULT ? &soft_qps : &soft_xrc_proxies, message.qpn);
	if (message.kind == RELAY_RESULT) {
		if (!qp || !qp->xrc_domain || !qp->relay ||
		    qp->relay->connection != message.connection)
			return;
		qp->relay->result_deadline = 0;
		copy_sequence_state(qp, &message);
		if (message.failed)
			qp_stop(qp, IBV_EVENT_QP_REQ_ERR);
		task_wake(&qp->task);
		return;
	}
	if (qp && (message.kind == RELAY_END || qp->relay->connection != message.connection)) {
		free_proxy(qp);
		qp = NULL;
	}
	if (message.kind == RELAY_REQUEST &&
	    message.packet.payload_length == length - sizeof(message))
		execute_request(qp, &message, bytes + sizeof(message), slot);
}
