/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The sets of end ports that the settings name for routing: the roots, the compute nodes, and the
 * port groups that those two refer to. A set is a list of rules, which are applied to each fabric.
 */
#ifndef TUSSAH_LIB_ROUTING_PORT_SETS_H
#define TUSSAH_LIB_ROUTING_PORT_SETS_H

#include <regex.h>

#include "userspace/lib/fabric/fabric.h"

struct port_set_rule {
	enum {
		PORT_SET_GUID,	   /* the port with GUID `first`, or else the ports of that node */
		PORT_SET_RANGE,	   /* port GUIDs from `first` to `last` */
		PORT_SET_TYPE,	   /* nodes of type `first`, or of any type if that is 0 */
		PORT_SET_HOSTNAME, /* adapters described as "HOSTNAME HCA-`first`"; 0 is any */
		PORT_SET_PATTERN,  /* nodes whose description matches */
		PORT_SET_GROUP,	   /* the group with index `first` */
		PORT_SET_SUBTRACT  /* the group `first` without the group `last` */
	} kind;
	u64 first, last;
	char *hostname;
	regex_t *pattern;
	u64 numbers[4]; /* a bit for each port number of an adapter; no bit means every port */
};

struct port_set {
	char *name;
	struct port_set_rule *rules;
	u32 rule_count;
};

struct port_sets {
	struct port_set *groups; /* each refers only to earlier ones */
	u32 group_count;
	struct port_set roots, compute_nodes;
};

struct port_set_matches {
	u32 roots, compute_nodes;
};

/*
 * Marks the roots and the secondary hosts in the graph of `fabric`. An adapter among the roots
 * stands for its switch, as in OpenSM. If no host is a compute node, none is secondary.
 */
struct port_set_matches port_sets_mark(const struct port_sets *sets, const struct fabric *fabric,
				       struct graph *graph);

void port_sets_free(struct port_sets *sets);

#endif
