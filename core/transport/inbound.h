/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The message rules of the receive side: matching receive WQEs, checking rkeys and completing.
 * Nothing here knows about PSNs, which are the concern of responder.c.
 */
#ifndef TUSSAH_CORE_TRANSPORT_INBOUND_H
#define TUSSAH_CORE_TRANSPORT_INBOUND_H

#include "core/transport/qp.h"

enum inbound_verdict {
	VERDICT_DONE,
	VERDICT_NOT_READY, /* no receive WQE is posted, and nothing has changed */
	VERDICT_LOST,	   /* the payload was lost, and the sender may resend */
	VERDICT_INVALID,
	VERDICT_FORBIDDEN,
	/* With these three, the receive WQE has been completed in error. */
	VERDICT_TOO_LONG,
	VERDICT_BAD_RECEIVE,
	VERDICT_BAD_RKEY,
};

/* Executes the next piece of a send or an RDMA write. The piece may have any length. */
enum inbound_verdict inbound_deliver(struct qp *qp, const struct incoming *in);

/*
 * Executes a whole RC send or write that has a payload and no immediate data, if it fits one SGE
 * and nothing is wrong. Otherwise it returns false, and leaves the message to inbound_deliver().
 */
bool inbound_try_deliver(struct qp *qp, const struct incoming *in);

/* Validates an RDMA read, or executes an atomic, and fills in the resource's `source` and `pd`. */
enum inbound_verdict inbound_rd_atomic(struct qp *qp, const struct packet *request,
				       struct responder_resource *resource);

void inbound_datagram(struct qp *qp, const struct incoming *in);

/* Drops a partly received message. Its receive WQE is kept for the next message. */
void inbound_abandon(struct qp *qp);

/* Flushes at most *budget receive WQEs. Returns true when none is left. */
bool inbound_flush(struct qp *qp, u32 *budget);
void inbound_reset(struct qp *qp);

#endif
