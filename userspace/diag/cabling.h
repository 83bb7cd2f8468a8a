/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Compares a fabric's cables with a plan. Differences that have one cause are one change. */
#ifndef TUSSAH_DIAG_CABLING_H
#define TUSSAH_DIAG_CABLING_H

#include "userspace/diag/plan.h"

enum cabling_kind {
	CABLING_ABSENT_SWITCH,
	CABLING_NEW_SWITCH,
	CABLING_SWAPPED,  /* two cables, with two of their ends exchanged */
	CABLING_MOVED,	  /* one cable, with one end elsewhere */
	CABLING_SHUFFLED, /* several cables, each of which has taken a port of another */
	CABLING_MISSING,
	CABLING_EXTRA,
	CABLING_KINDS
};

struct cabling_end {
	const struct fabric_node *node;	 /* NULL if the fabric does not have it */
	const struct plan_node *planned; /* NULL if the plan does not have it */
	u8 port;
};

struct cabling_cable {
	struct cabling_end ends[2];
};

/*
 * `planned` are the cables that only the plan has, and `found` those that only the fabric has. For
 * a switch, the first end of each is at that switch. Otherwise planned[0] and found[0] have the
 * same first end, if both exist.
 */
struct cabling_change {
	enum cabling_kind kind;
	struct cabling_end node; /* the switch */
	struct cabling_cable *planned, *found;
	u32 planned_count, found_count;
	bool unseen; /* what is missing may be there, behind a port whose peer does not answer */
	u32 order;   /* in which the changes were found */
};

struct cabling {
	struct cabling_change *changes; /* in the order of their kinds */
	u32 count;
};

/*
 * Calls plan_match(), and fails as that does, also if the plan puts two cables on one port. A plan
 * that is a table of cables between switches alone says nothing about hosts.
 */
int cabling_compare(struct cabling *cabling, struct plan *plan, const struct fabric *fabric,
		    struct string *error);
void cabling_free(struct cabling *cabling);

/* Returns the port in the fabric, or NULL. */
const struct fabric_port *cabling_port(const struct cabling_end *end);

struct string cabling_node_name(const struct cabling_end *end);
u64 cabling_node_guid(const struct cabling_end *end);

/* These give `"leaf1" port 3`, and up to a few cables as `A port 1 to B port 2; ...`. */
struct string cabling_end_text(const struct cabling_end *end);
struct string cabling_cables_text(const struct cabling_cable *cables, u32 count);

#endif
