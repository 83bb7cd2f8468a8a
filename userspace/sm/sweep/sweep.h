/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A sweep: discover, assign LIDs, route, and write what differs from what the fabric holds. */
#ifndef TUSSAH_SM_SWEEP_SWEEP_H
#define TUSSAH_SM_SWEEP_SWEEP_H

#include "userspace/sm/sm.h"

/* Runs one, and says when the next is due. */
void sweep_run(struct sm *sm);

/* Writes the multicast tables after joins and leaves. */
void sweep_multicast(struct sm *sm);

#endif
