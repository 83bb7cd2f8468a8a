// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "core/cm/connection.h"

/* Times are 4.096 us * 2^n. */
#define RESPONSE_TIME 18 /* 1 s */
#define SERVICE_TIME 24	 /* 69 s: the time that an MRA asks for while the program decides */
#define TIMEWAIT_TIME 20 /* 4 s */
#define MAX_RETRIES 15

static u64 after(u64 now, u32 time)
{
	return now + ((u64)4096 << time);
}

static void clear(struct cm_outcome *outcome)
{
	outcome->event = CM_EVENT_NONE;
	outcome->sends = false;
}

static void fill_ids(const struct cm_connection *connection, struct cm_message *message, u32 type)
{
	message->type = type;
	message->tid = connection->tid;
	message->sender_id = connection->id;
	message->receiver_id = connection->peer_id;
}

static void compose(const struct cm_connection *connection, struct cm_message *message, u32 type)
{
	memset(message, 0, sizeof(*message));
	fill_ids(connection, message, type);
}

static void send_last(const struct cm_connection *connection, struct cm_outcome *outcome)
{
	outcome->message = connection->last;
	outcome->sends = true;
}

static void enter(struct cm_connection *connection, enum cm_state state, u64 now)
{
	bool awaits_reply = state == CM_REQ_SENT || state == CM_REP_SENT || state == CM_DREQ_SENT ||
			    state == CM_SIDR_SENT;

	connection->state = state;
	connection->tries_left = MAX_RETRIES;
	connection->was_connected |= state == CM_REP_SENT || state == CM_ESTABLISHED;
	connection->deadline = awaits_reply	    ? after(now, RESPONSE_TIME) :
			       state == CM_TIMEWAIT ? after(now, TIMEWAIT_TIME) :
						      0;
}

/* Sends connection->last, and enters the next state. */
static int send_and_enter(struct cm_connection *connection, enum cm_state state, u64 now,
			  struct cm_outcome *outcome)
{
	send_last(connection, outcome);
	enter(connection, state, now);
	return 0;
}

int cm_connect(struct cm_connection *connection, const struct cm_message *params, u64 now,
	       struct cm_outcome *outcome)
{
	struct cm_message *request = &connection->last;

	clear(outcome);
	if (connection->state != CM_IDLE)
		return -EINVAL;
	connection->tid = connection->id;
	*request = *params;
	fill_ids(connection, request, params->type);
	request->guid = connection->guid;
	request->sender_timeout = request->receiver_timeout = RESPONSE_TIME;
	request->max_retries = MAX_RETRIES;
	return send_and_enter(connection, params->type == CM_REQ ? CM_REQ_SENT : CM_SIDR_SENT, now,
			      outcome);
}

int cm_accept(struct cm_connection *connection, const struct cm_message *params, u64 now,
	      struct cm_outcome *outcome)
{
	struct cm_message *reply = &connection->last;

	clear(outcome);
	if (connection->state == CM_REP_RECEIVED) {
		compose(connection, reply, CM_RTU);
		return send_and_enter(connection, CM_ESTABLISHED, now, outcome);
	}
	if (connection->state != CM_REQ_RECEIVED && connection->state != CM_SIDR_RECEIVED)
		return -EINVAL;
	*reply = *params;
	reply->guid = connection->guid;
	fill_ids(connection, reply, connection->state == CM_REQ_RECEIVED ? CM_REP : CM_SIDR_REP);
	return send_and_enter(connection, reply->type == CM_REP ? CM_REP_SENT : CM_TIMEWAIT, now,
			      outcome);
}

bool cm_teardown_message(const struct cm_connection *connection, struct cm_message *message)
{
	compose(connection, message, CM_REJ);
	message->reason = CM_REJECT_CONSUMER;
	switch (connection->state) {
	case CM_REQ_SENT:
		/* We do not know the peer's ID yet, so it must find its end by our GUID. */
		message->reason = CM_REJECT_TIMEOUT;
		message->subject = CM_ABOUT_OTHER;
		message->guid = connection->guid;
		return true;
	case CM_REQ_RECEIVED:
		return true;
	case CM_REP_RECEIVED:
		message->subject = CM_ABOUT_REP;
		return true;
	case CM_SIDR_RECEIVED:
		message->type = CM_SIDR_REP;
		message->reason = CM_SIDR_REJECTED;
		return true;
	case CM_REP_SENT:
	case CM_ESTABLISHED:
	case CM_DREQ_SENT:
		message->type = CM_DREQ;
		message->tid = (u64)1 << 32 | connection->id;
		message->qpn = connection->peer_qpn;
		return true;
	case CM_DREQ_RECEIVED:
		message->type = CM_DREP;
		return true;
	default:
		return false;
	}
}

int cm_reject(struct cm_connection *connection, const struct cm_message *params, u64 now,
	      struct cm_outcome *outcome)
{
	clear(outcome);
	if (connection->state != CM_REQ_RECEIVED && connection->state != CM_REP_RECEIVED &&
	    connection->state != CM_SIDR_RECEIVED)
		return -EINVAL;
	cm_teardown_message(connection, &connection->last);
	if (connection->last.type == CM_REJ && params->reason)
		connection->last.reason = params->reason;
	memcpy(connection->last.private_data, params->private_data, CM_MAX_PRIVATE);
	return send_and_enter(connection, CM_TIMEWAIT, now, outcome);
}

void cm_abandon(struct cm_connection *connection, u64 now, struct cm_outcome *outcome)
{
	clear(outcome);
	if (connection->state == CM_TIMEWAIT || connection->state == CM_DREQ_SENT)
		return;
	if (!cm_teardown_message(connection, &connection->last))
		enter(connection, CM_CLOSED, now);
	else
		send_and_enter(connection,
			       connection->last.type == CM_DREQ ? CM_DREQ_SENT : CM_TIMEWAIT, now,
			       outcome);
}

int cm_disconnect(struct cm_connection *connection, u64 now, struct cm_outcome *outcome)
{
	clear(outcome);
	if (connection->state == CM_IDLE)
		return -EINVAL;
	if (connection->was_connected && connection->state != CM_CLOSED)
		cm_abandon(connection, now, outcome);
	return 0;
}

int cm_establish(struct cm_connection *connection, struct cm_outcome *outcome)
{
	clear(outcome);
	if (connection->state != CM_REP_SENT)
		return connection->state == CM_ESTABLISHED ? -EISCONN : -EINVAL;
	enter(connection, CM_ESTABLISHED, 0);
	outcome->event = CM_EVENT_ESTABLISHED;
	return 0;
}

bool cm_reply_to_unmatched(const struct cm_message *unmatched, struct cm_message *reply)
{
	memset(reply, 0, sizeof(*reply));
	reply->tid = unmatched->tid;
	reply->sender_id = unmatched->receiver_id;
	reply->receiver_id = unmatched->sender_id;
	reply->service_id = unmatched->service_id;
	reply->type = CM_REJ;
	switch (unmatched->type) {
	case CM_REQ:
		reply->reason = CM_REJECT_NO_SERVICE;
		return true;
	case CM_REP:
		reply->subject = CM_ABOUT_REP;
		reply->reason = CM_REJECT_STALE;
		return true;
	case CM_DREQ:
		reply->type = CM_DREP;
		return true;
	case CM_SIDR_REQ:
		reply->type = CM_SIDR_REP;
		reply->reason = CM_SIDR_NO_SERVICE;
		return true;
	default:
		return false;
	}
}

#define IN(state) (1u << (state))
#define SETTING_UP (IN(CM_REQ_SENT) | IN(CM_REQ_RECEIVED) | IN(CM_REP_SENT) | IN(CM_REP_RECEIVED))

static const struct cm_transition {
	u32 type, from;
	u8 to, event;
} transitions[] = {
	{ CM_REQ, IN(CM_IDLE), CM_REQ_RECEIVED, CM_EVENT_REQUEST },
	{ CM_REP, IN(CM_REQ_SENT), CM_REP_RECEIVED, CM_EVENT_REPLY },
	{ CM_RTU, IN(CM_REP_SENT), CM_ESTABLISHED, CM_EVENT_ESTABLISHED },
	{ CM_REJ, SETTING_UP | IN(CM_ESTABLISHED), CM_TIMEWAIT, CM_EVENT_REJECTED },
	{ CM_DREQ, IN(CM_REP_SENT) | IN(CM_REP_RECEIVED) | IN(CM_ESTABLISHED) | IN(CM_DREQ_SENT),
	  CM_DREQ_RECEIVED, CM_EVENT_DISCONNECTED },
	{ CM_DREP, IN(CM_DREQ_SENT), CM_TIMEWAIT, CM_EVENT_DISCONNECTED },
	{ CM_REJ, IN(CM_DREQ_SENT), CM_TIMEWAIT, CM_EVENT_DISCONNECTED },
	{ CM_SIDR_REQ, IN(CM_IDLE), CM_SIDR_RECEIVED, CM_EVENT_REQUEST },
	{ CM_SIDR_REP, IN(CM_SIDR_SENT), CM_CLOSED, CM_EVENT_SIDR_REPLY },
};

static void apply_transition(struct cm_connection *connection,
			     const struct cm_transition *transition,
			     const struct cm_message *message, u64 now, struct cm_outcome *outcome)
{
	bool crossed = connection->state == CM_DREQ_SENT && message->type == CM_DREQ;

	if (transition->event == CM_EVENT_REQUEST || transition->event == CM_EVENT_REPLY) {
		connection->peer_id = message->sender_id;
		connection->peer_qpn = message->qpn ? message->qpn : message->xrc_qpn;
	}
	connection->was_connected |= message->type == CM_DREQ;
	connection->tid = message->tid;
	enter(connection, transition->to, now);
	/* The two DREQs crossed, so neither program will reply, and we send the DREP ourselves. */
	if (crossed)
		cm_abandon(connection, now, outcome);
	outcome->event = transition->event;
}

/* The peer has resent a message. Either our reply was lost, or our program has not replied yet. */
static void handle_duplicate(const struct cm_connection *connection,
			     const struct cm_message *message, struct cm_outcome *outcome)
{
	u32 last = connection->last.type;

	if ((message->type == CM_REQ && connection->state == CM_REQ_RECEIVED) ||
	    (message->type == CM_REP && connection->state == CM_REP_RECEIVED)) {
		compose(connection, &outcome->message, CM_MRA);
		outcome->message.subject = message->type == CM_REQ ? CM_ABOUT_REQ : CM_ABOUT_REP;
		outcome->message.sender_timeout = SERVICE_TIME;
		outcome->sends = true;
	} else if ((message->type == CM_REQ && (last == CM_REP || last == CM_REJ)) ||
		   (message->type == CM_REP && last == CM_RTU) ||
		   (message->type == CM_SIDR_REQ && last == CM_SIDR_REP)) {
		send_last(connection, outcome);
	} else if (connection->state >= CM_TIMEWAIT) {
		outcome->sends = cm_reply_to_unmatched(message, &outcome->message);
	}
}

void cm_receive(struct cm_connection *connection, const struct cm_message *message, u64 now,
		struct cm_outcome *outcome)
{
	u32 i;

	clear(outcome);
	if (connection->peer_id && message->sender_id &&
	    message->sender_id != connection->peer_id) {
		outcome->sends = cm_reply_to_unmatched(message, &outcome->message);
		return;
	}
	if (message->type == CM_MRA && IN(connection->state) & (IN(CM_REQ_SENT) | IN(CM_REP_SENT)))
		connection->deadline = after(now, min_u32(message->sender_timeout, SERVICE_TIME));
	/*
	 * The peer's REP was lost, and it has disconnected since. Resend the REQ without waiting.
	 */
	if (message->type == CM_DREQ && connection->state == CM_REQ_SENT)
		connection->deadline = now;
	for (i = 0; i < ARRAY_SIZE(transitions); i++) {
		if (transitions[i].type == message->type &&
		    transitions[i].from & IN(connection->state)) {
			apply_transition(connection, &transitions[i], message, now, outcome);
			return;
		}
	}
	handle_duplicate(connection, message, outcome);
}

void cm_resend_by(struct cm_connection *connection, u64 time)
{
	connection->deadline = min_u64(connection->deadline, time);
}

void cm_renew_retries(struct cm_connection *connection)
{
	connection->tries_left = MAX_RETRIES;
}

void cm_timeout(struct cm_connection *connection, u64 now, struct cm_outcome *outcome)
{
	clear(outcome);
	if (!connection->deadline || now < connection->deadline)
		return;
	if (connection->state == CM_TIMEWAIT) {
		outcome->event = connection->was_connected ? CM_EVENT_TIMEWAIT_EXIT : CM_EVENT_NONE;
		enter(connection, CM_CLOSED, now);
	} else if (connection->tries_left) {
		connection->tries_left--;
		connection->deadline = after(now, RESPONSE_TIME);
		send_last(connection, outcome);
	} else {
		outcome->event = connection->state == CM_DREQ_SENT ? CM_EVENT_DISCONNECTED :
								     CM_EVENT_UNREACHABLE;
		outcome->sends = cm_teardown_message(connection, &outcome->message);
		enter(connection, CM_TIMEWAIT, now);
	}
}
