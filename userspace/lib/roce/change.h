/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Changes several settings as one: either all read back as wanted, or all are as before. Start
 * with a zeroed struct, and free its `steps` at the end. A function that fails has printed why,
 * and returns -errno.
 */
#ifndef TUSSAH_LIB_ROCE_CHANGE_H
#define TUSSAH_LIB_ROCE_CHANGE_H

#include "userspace/lib/roce/setting.h"

struct roce_step {
	struct roce_setting before, after;
	bool side_effect;    /* it is not written, but another step may alter it */
	bool before_unknown; /* in a dry run only */
};

struct roce_change {
	struct roce_step *steps;
	size_t count;
	bool dry_run; /* nothing is loaded or mounted in order to read a setting */
};

/* Waits until no other command is changing RoCE settings. The lock lasts until we exit. */
int roce_change_lock(void);

/*
 * Returns the wanted value of a setting, which starts as the present one, for the caller to alter.
 * The pointer is valid until the next call. Returns NULL after a message if it cannot be read.
 */
struct roce_setting *roce_change_edit(struct roce_change *change, enum roce_setting_kind kind,
				      const char *owner, int port);

/* As roce_change_edit(), for a setting that is one number. Returns 0 or -errno. */
int roce_change_set(struct roce_change *change, enum roce_setting_kind kind, const char *owner,
		    int port, u64 value);

/* Notes a setting that the kernel may alter as a side effect, so that an undo restores it. */
void roce_change_protect(struct roce_change *change, enum roce_setting_kind kind,
			 const char *interface);

/* Sets PFC, and protects global pause, which mlx4 and mlx5 switch off with it. */
int roce_change_pfc(struct roce_change *change, const char *interface, u8 priorities);

bool roce_step_differs(const struct roce_step *step);

/* Tells whether the step stops the interface's traffic for a while. */
bool roce_step_interrupts(const struct roce_step *step);

/* Refuses, unless forced, a change that interrupts a port of `roce` that is in use. */
int roce_change_check_users(const struct roce_change *change, const struct roce_host *roce,
			    bool force);

/* Puts the steps in the order in which they will run. */
void roce_change_sort(struct roce_change *change);

/*
 * Writes what differs, waits for the links to return, and reads everything back. After a failure
 * it undoes the change, and returns -ENOTRECOVERABLE if that fails too. The signals that end a
 * program stay blocked from here on, because a dropped link may end the user's own login.
 */
int roce_change_run(struct roce_change *change);

/* Undoes a change that has run. */
int roce_change_undo(const struct roce_change *change);

#endif
