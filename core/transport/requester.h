/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The requester's packet rules: segmentation, acknowledgements and retries (IBA 9.7.3, 9.7.6). */
#ifndef TUSSAH_CORE_TRANSPORT_REQUESTER_H
#define TUSSAH_CORE_TRANSPORT_REQUESTER_H

#include "core/transport/qp.h"

void requester_start(struct qp *qp, u32 psn);
void requester_receive(struct qp *qp, const struct incoming *in, u64 now);
enum qp_outcome requester_progress(struct qp *qp, u64 now, u32 *budget);
u64 requester_deadline(const struct qp *qp);
/* Records that all before `psn` is acknowledged, and completes the WQEs that this finishes. */
void requester_advance(struct qp *qp, u32 psn, u64 now);

#endif
