/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Chooses the worker of each QP, CQ and SRQ (base/worker.h). All of this needs the engine's lock.
 *
 * A QP is in one group with its CQs and its SRQ. If they are not in use yet, they all go to the
 * worker with the fewest QPs. If they are in use in different groups, those groups are merged.
 * Everything that belongs to XRC domains or multicast groups is in the group of worker 0, because
 * one packet may concern any of it.
 */
#ifndef TUSSAH_SOFTDEV_VERBS_PLACEMENT_H
#define TUSSAH_SOFTDEV_VERBS_PLACEMENT_H

#include "userspace/softdev/verbs/objects.h"

/* Sets the workers of a new QP and its queues. Returns 0 or -errno. */
int placement_add_qp(struct soft_qp *qp);
void placement_add_xrc_srq(struct soft_srq *srq);
/* Undoes either of those, for the worker that it gave. */
void placement_remove(struct worker *worker);
/* Merges the QP's group with that of worker 0. */
void placement_join_first(const struct soft_qp *qp);
/* Notes that the QP's peer is in this process, if it is. */
void placement_note_peer(const struct soft_qp *qp);

#endif
