/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* `tussah run --fault`: drops, duplicates, reorders and corrupts frames as they are sent. */
#ifndef TUSSAH_SOFTDEV_LINK_FAULTS_H
#define TUSSAH_SOFTDEV_LINK_FAULTS_H

#include "userspace/lib/softdev/settings.h"
#include "userspace/softdev/link/link.h"

extern bool faults_on;

/* Parses the list of faults, which may be NULL. Logs why it returns false. */
bool faults_configure(const char *text);
/* Returns 0 or -ENOMEM. */
int faults_open(struct worker *worker);
/* Discards the frame that is being held for reordering, if there is one. */
void faults_close(struct worker *worker);

/* Passes a finished frame to link_put(), unless it drops the frame or holds it back. */
void faults_apply(struct worker *worker, struct link_envelope *envelope, u8 *frame, u32 length);

#endif
