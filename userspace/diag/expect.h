/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* `--expect PLAN`: turns the differences from a plan into findings. */
#ifndef TUSSAH_DIAG_EXPECT_H
#define TUSSAH_DIAG_EXPECT_H

#include "userspace/diag/plan.h"
#include "userspace/lib/examine/examine.h"

/* What diag_examine() is still to look for, when a plan says what the cabling should be. */
#define EXPECT_OTHER_KINDS                                                              \
	(((1u << DIAG_KINDS) - 1) &                                                     \
	 ~(1u << DIAG_LOST_SWITCH | 1u << DIAG_LOST_LINK | 1u << DIAG_MISPLACED_CABLE | \
	   1u << DIAG_MISSING_CABLE | 1u << DIAG_EXTRA_CABLE))

/*
 * These return 0, or an exit status after a message. `path` names a table of cables, a dump or a
 * saved run. expect_check() sorts the result again.
 */
int expect_read(struct plan *plan, const char *path);
int expect_check(struct plan *plan, const char *path, const struct fabric *fabric,
		 struct diag_result *result);

#endif
