/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Reliable QPs of one worker whose peers have the same endpoint share one congestion window. When
 * it is full they wait in a queue, and only the first in the queue may send new packets.
 */
#ifndef TUSSAH_SOFTDEV_VERBS_SHARED_WINDOW_H
#define TUSSAH_SOFTDEV_VERBS_SHARED_WINDOW_H

#include "userspace/softdev/verbs/objects.h"

/* Call this after setting the QP's tuning. If memory runs out, the QP keeps a window of its own. */
void shared_window_join(struct soft_qp *qp);
void shared_window_leave(struct soft_qp *qp);

/* Calls qp_progress() within the shared window, and wakes the next QP if there is room for it. */
enum qp_outcome shared_window_progress(struct soft_qp *qp, u32 budget);

#endif
