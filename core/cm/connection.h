/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The CM's state machine for one end of a connection, or of a service ID resolution (IBA 12.9 and
 * 12.11). Each call fills in a struct cm_outcome, which may hold a message for the host to send and
 * an event for it to report. The host calls cm_timeout() when `deadline` comes.
 */
#ifndef TUSSAH_CORE_CM_CONNECTION_H
#define TUSSAH_CORE_CM_CONNECTION_H

#include "core/cm/message.h"

enum cm_state {
	CM_IDLE,
	CM_REQ_SENT,
	CM_REQ_RECEIVED,
	CM_REP_SENT,
	CM_REP_RECEIVED,
	CM_ESTABLISHED,
	CM_DREQ_SENT,
	CM_DREQ_RECEIVED,
	CM_SIDR_SENT,
	CM_SIDR_RECEIVED,
	CM_TIMEWAIT,
	CM_CLOSED,
};

enum cm_event {
	CM_EVENT_NONE,
	CM_EVENT_REQUEST,
	CM_EVENT_REPLY,
	CM_EVENT_ESTABLISHED,
	CM_EVENT_REJECTED,
	CM_EVENT_UNREACHABLE,
	CM_EVENT_DISCONNECTED,
	CM_EVENT_TIMEWAIT_EXIT,
	CM_EVENT_SIDR_REPLY,
};

/* The host zeroes it and sets `id` and `guid`. */
struct cm_connection {
	u32 id;
	u64 guid;

	u8 state;
	u8 tries_left;
	bool was_connected;
	u32 peer_id, peer_qpn;
	u64 tid;
	u64 deadline;		/* 0 for none */
	struct cm_message last; /* the last message sent, kept for a timeout or a duplicate */
};

struct cm_outcome {
	enum cm_event event;
	bool sends;
	struct cm_message message;
};

/*
 * The calls that the program makes. `params` holds the QP's parameters and the private data, and
 * these functions add the communication IDs. They return 0, or -EINVAL in the wrong state.
 */
int cm_connect(struct cm_connection *connection, const struct cm_message *params, u64 now,
	       struct cm_outcome *outcome);
int cm_accept(struct cm_connection *connection, const struct cm_message *params, u64 now,
	      struct cm_outcome *outcome);
int cm_reject(struct cm_connection *connection, const struct cm_message *params, u64 now,
	      struct cm_outcome *outcome);
int cm_disconnect(struct cm_connection *connection, u64 now, struct cm_outcome *outcome);
/* Establishes the connection because data has arrived before the RTU. */
int cm_establish(struct cm_connection *connection, struct cm_outcome *outcome);
/* Ends the connection in whatever state it is. The host may free it once it is CM_CLOSED. */
void cm_abandon(struct cm_connection *connection, u64 now, struct cm_outcome *outcome);

/* Handles a message from the peer. A REQ or a SIDR_REQ starts an idle connection. */
void cm_receive(struct cm_connection *connection, const struct cm_message *message, u64 now,
		struct cm_outcome *outcome);
void cm_timeout(struct cm_connection *connection, u64 now, struct cm_outcome *outcome);
/* These two are for a host that knows why no reply has come. */
void cm_resend_by(struct cm_connection *connection, u64 time);
void cm_renew_retries(struct cm_connection *connection);

/* Builds the REJ, DREQ, DREP or SIDR_REP that cm_abandon() would send. Returns false if none. */
bool cm_teardown_message(const struct cm_connection *connection, struct cm_message *message);
/* Builds the reply to a message that matches no listener or connection. Returns false if none. */
bool cm_reply_to_unmatched(const struct cm_message *unmatched, struct cm_message *reply);

#endif
