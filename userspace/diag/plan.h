/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A list of the cables that a fabric should have, or once had. */
#ifndef TUSSAH_DIAG_PLAN_H
#define TUSSAH_DIAG_PLAN_H

#include "userspace/lib/fabric/fabric.h"
#include "userspace/lib/util/string.h"
#include "userspace/lib/util/text.h"

#define PLAN_MAX_CABLES 500000

struct plan_node {
	char *name; /* may be empty if there is a GUID */
	u64 guid;   /* or 0 */
	u8 type;    /* enum smp_node_type, or 0 if the plan does not say */
	u8 top_port;
	bool port_assumed; /* the table has no column for its port, which was taken to be 1 */
	u32 line;
	const struct fabric_node *found; /* see plan_match() */
};

struct plan_end {
	u32 node;
	u8 port;
};

struct plan_cable {
	struct plan_end ends[2];
	u32 line; /* in a CSV file, or 0 */
};

struct plan {
	struct plan_node *nodes;
	struct plan_cable *cables;
	u32 node_count, cable_count;
	struct key_map numbers; /* by a node's GUID or the hash of its name: its index */
};

/* Returns the index of a node, which it adds if the plan does not have it yet. */
u32 plan_add_node(struct plan *plan, const char *name, u64 guid, u32 line);

/* Aggregation nodes are left out, since no cable leads to them. */
void plan_from_fabric(struct plan *plan, const struct fabric *fabric);

/*
 * Reads a table of cables, as a spreadsheet saves it. Returns 0, -ENOMSG if the text has no such
 * table, or -EINVAL with the text's error set. The text's data is not changed.
 */
int plan_parse_csv(struct plan *plan, struct text *text);

/*
 * Sets `found` for each node that the fabric has: by its GUID, or else by its name, so that a
 * replaced adapter is still the same node. Returns 0, or -EINVAL with `error` set to "LINE: why".
 */
int plan_match(struct plan *plan, const struct fabric *fabric, struct string *error);

/* In a CSV file, only a port's number tells whether a node that is absent is a switch. */
bool plan_node_is_switch(const struct plan_node *node);

/* A file without GUIDs gets locally administered ones, which mean nothing in another file. */
static inline bool plan_is_local_guid(u64 guid)
{
	return guid >> 56 == 2;
}

void plan_free(struct plan *plan);

#endif
