/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The responder's packet rules for RC, XRC and UC: order, duplicates, NAKs (IBA 9.7.4, 9.7.5). */
#ifndef TUSSAH_CORE_TRANSPORT_RESPONDER_H
#define TUSSAH_CORE_TRANSPORT_RESPONDER_H

#include "core/transport/qp.h"

void responder_start(struct qp *qp, u32 psn);
void responder_free_resources(struct qp *qp);
void responder_receive(struct qp *qp, const struct incoming *in);
/* Returns the oldest resource, for a new read or atomic to overwrite. */
struct responder_resource *responder_take_resource(struct qp *qp);
/* Records that the expected request has been executed. */
void responder_advance(struct qp *qp, const struct packet *packet, u32 psns);
enum qp_outcome responder_progress(struct qp *qp, u32 *budget);

#endif
