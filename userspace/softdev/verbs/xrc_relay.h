/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Relays XRC requests to the process that owns their SRQ. xrc_relay.c has the design. */
#ifndef TUSSAH_SOFTDEV_VERBS_XRC_RELAY_H
#define TUSSAH_SOFTDEV_VERBS_XRC_RELAY_H

#include "userspace/softdev/verbs/objects.h"

/* Queues a packet that must be relayed, or wait for one that is. Returns false for any other. */
bool xrc_relay_takes(struct soft_qp *qp, const struct incoming *in);
/* Handles a relay message from the process in `slot`. */
void xrc_relay_receive(const struct worker *worker, u32 slot, const u8 *bytes, u32 length);
/* The task of a QP that has a `relay` calls this each time it runs. */
void xrc_relay_run(struct soft_qp *qp);
/* Call this when an XRC receive QP is reset or destroyed. */
void xrc_relay_end(struct soft_qp *qp);
/* Frees the domain's proxies, or all proxies for NULL. */
void xrc_relay_close_domain(const struct xrc_domain *domain);

#endif
