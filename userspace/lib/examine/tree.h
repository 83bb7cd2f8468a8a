/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Recognises a tree from its cables alone, even if some of them are missing or misplaced.
 *
 * Leaves are at level 0, and every other switch's level is its distance from the nearest leaf. The
 * switches of two adjacent levels fall into groups, such as the leaves of a pod with the switches
 * above them. In a fat tree each lower switch of a group has cables to each upper one.
 */
#ifndef TUSSAH_LIB_EXAMINE_TREE_H
#define TUSSAH_LIB_EXAMINE_TREE_H

#include "userspace/lib/fabric/fabric.h"

struct tree_group {
	u32 *lower, *upper; /* switches, by index */
	u32 lower_count, upper_count;
	u32 level;    /* of the lower switches */
	u32 parallel; /* the usual number of cables between a lower and an upper switch */
	bool regular; /* nearly all pairs have the cables that are expected */
};

struct tree_switch {
	u32 level, hosts;
	u32 group_up, group_down; /* the groups in which it is lower and upper, or GRAPH_NONE */
	u32 expected_down;	  /* its cables to each lower switch of `group_down` */
};

struct tree {
	bool is_tree; /* if not, there are no groups, and every level is 0 */
	struct tree_switch *switches;
	struct tree_group *groups;
	u32 group_count;
};

void tree_recognise(struct tree *tree, const struct fabric *fabric);
void tree_free(struct tree *tree);

/* Counts the cables from one node to another. */
u32 tree_cables(const struct fabric_node *from, const struct fabric_node *to);

/* Counts a node's cables to switches. */
u32 tree_degree(const struct fabric_node *node);

/* Counts values up to 255, to find the usual one. A zeroed struct is empty. */
struct tally {
	u32 counts[256];
};

/* Returns the most frequent value but 0, the highest in a tie, or 0 if there is none. */
u32 tally_mode(const struct tally *tally);

#endif
