/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The fast path for small RC messages within a host, and for ACKs. fast_path.c has the design. */
#ifndef TUSSAH_SOFTDEV_VERBS_FAST_PATH_H
#define TUSSAH_SOFTDEV_VERBS_FAST_PATH_H

#include "userspace/softdev/verbs/objects.h"

/* Each returns false if it has left work for the QP's task. */

/* Sends the posted WQEs for as long as they qualify. */
bool fast_path_post(struct soft_qp *qp);
/* Sends the ACK that is due. */
bool fast_path_acknowledge(struct soft_qp *qp);
/* Takes a packet of the QP's peer, if nothing about it is unusual. */
bool fast_path_deliver(struct soft_qp *qp, const struct incoming *in, bool is_stream);

#endif
