/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The shared-memory link to this user's processes on this host. shm.c has the design. */
#ifndef TUSSAH_SOFTDEV_LINK_SHM_SHM_H
#define TUSSAH_SOFTDEV_LINK_SHM_SHM_H

#include "userspace/softdev/link/common/frame.h"

/* The longest frame. */
#define SHM_MAX_FRAME (33u << 10)

extern const struct link_ops shm_link;

/* Three of those operations, for the callers that need them inlined. */
int shm_reserve(struct worker *worker, const struct link_envelope *envelope, u32 length,
		u8 **frame);
void shm_commit(struct worker *worker, const struct link_envelope *envelope, u32 length);
bool shm_receive(struct worker *worker, bool polling, struct link_arrival *arrival);

/* link.h describes the function of the same name for each of these. */
void shm_accept(struct worker *worker, int socket, int memory, const struct soft_hello *hello);
int shm_local_error(const struct worker *worker, u32 slot);
bool shm_is_stalled(const struct worker *worker, u32 endpoint);
void shm_stand_by(struct worker *worker);
bool shm_arm(struct worker *worker);
bool shm_needs_arming(const struct worker *worker);

/* Whether we are connected to the endpoint, and it accepts other forms than FORM_PACKET. */
bool shm_accepts_all_forms(const struct worker *worker, u32 endpoint);

/* Connects to worker 0 of every process, as multicast needs, and notes which slots have one. */
void shm_find_all(struct worker *worker, bool found[SLOT_LIMIT]);

#endif
