/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* In a dry run, a sweep sends a Get in place of each Set, and lists the differences. */
#ifndef TUSSAH_SM_SWEEP_DRY_RUN_H
#define TUSSAH_SM_SWEEP_DRY_RUN_H

#include "userspace/sm/takeover.h"

struct planned_change {
	const struct fabric_port *port;
	char what[32];
	char from[24], to[24]; /* for a setting */
	u32 entries;	       /* for a table: how many differ */
};

struct dry_run {
	struct planned_change *changes;
	u32 count;
	u32 active_lids_changed; /* how many Active ports would get another LID */
	struct takeover takeover;
	bool refused;	       /* a real start would be refused by takeover_guard() */
	struct key_map tables; /* by port and attribute: the index into `changes`, plus 1 */
};

/* Takes the place of mad_submit() for a Set. */
void dry_run_inspect(struct sm *sm, const struct mad_request *set);

/* Sorts the changes by node GUID and port, and counts the LIDs that would change. */
void dry_run_finish(struct dry_run *plan, const struct fabric *fabric);
void dry_run_free(struct dry_run *plan);

#endif
