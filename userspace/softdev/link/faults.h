/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The faults that happen to frames as they are sent: loss, repetition, disorder, damage and delay.
 */
#ifndef TUSSAH_SOFTDEV_LINK_FAULTS_H
#define TUSSAH_SOFTDEV_LINK_FAULTS_H

#include "userspace/lib/softdev/fault_list.h"
#include "userspace/softdev/link/link.h"

/* Some fault is in force or waits for its time, so every frame is a whole packet with its ICRC. */
extern bool faults_on;

/* Puts new faults into force, or none for NULL. It needs the engine's lock. */
void faults_set(const struct faults *faults);
/* Returns 0 or -ENOMEM. */
int faults_open(struct worker *worker);
/* Discards the frames that are being held back. */
void faults_close(struct worker *worker);
/* Sends the frames that are being held back, as a slow network would after their sender's exit. */
void faults_release_at_exit(struct worker *worker);

/* Whether frames are being dropped, damaged or delayed. */
bool faults_may_cause_timeouts(void);
/* Whether so many frames are being delayed that the sender must wait. */
bool faults_are_backed_up(const struct worker *worker);
/* Passes a finished frame to link_put(), unless it drops the frame or holds it back. */
void faults_apply(struct worker *worker, struct link_envelope *envelope, u8 *frame, u32 length);

/* Whether `port=down` is in force for the device, which then neither sends nor receives. */
static inline bool faults_have_cut_off(u32 device)
{
	return softdev.ports_forced_down >> device & 1;
}

#endif
