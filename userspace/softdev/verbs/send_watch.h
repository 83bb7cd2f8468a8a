/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * With --explain, this warns of a send buffer that the program changes before the request has
 * completed. An adapter reads the buffer at any time until then, but we usually read it at once, so
 * that the bug would go unnoticed.
 *
 * A buffer's CRC is taken when it is posted, and again at the first moment when the program could
 * know that it has been read: when it polls a CQE that covers the request, or any receive's CQE, or
 * when a packet arrives that may be the peer's reply. Any worker's lock is enough for all of this.
 */
#ifndef TUSSAH_SOFTDEV_VERBS_SEND_WATCH_H
#define TUSSAH_SOFTDEV_VERBS_SEND_WATCH_H

#include "userspace/softdev/verbs/objects.h"

/* Takes the CRCs of the requests that have just been posted. */
void send_watch_posted(struct soft_qp *qp);
/* The program has polled this CQE. */
void send_watch_polled(const struct cq_entry *entry);
/* Call this before the QP gets the packet. */
void send_watch_saw_packet(const struct soft_qp *qp, const struct packet *packet);
/* Forgets the QP's requests. */
void send_watch_end(struct soft_qp *qp);

#endif
