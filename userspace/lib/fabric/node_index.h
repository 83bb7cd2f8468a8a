/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Finds the node that a user has named as NODE, NODE:PORT or NODE[PORT]. These are tried in order,
 * and the first that fits any node decides:
 *
 * 1. the GUID of a node, or of an adapter's port
 * 2. a name from the node name map
 * 3. a description
 * 4. one of those two in another letter case
 * 5. a host name: the first word of one of those two, with or without its domain
 * 6. a part of one of those two that neither starts inside a word nor splits a number, so that "n1"
 *    never finds "login1" or "n10"
 */
#ifndef TUSSAH_LIB_FABRIC_NODE_INDEX_H
#define TUSSAH_LIB_FABRIC_NODE_INDEX_H

#include "userspace/lib/fabric/fabric.h"
#include "userspace/lib/fabric/topology.h"
#include "userspace/lib/util/string.h"

#define NODE_MATCH_MAX 64

enum node_find_flag {
	NODE_FIND_HOST = 1 << 0,     /* a host name gives all the adapters of that host */
	NODE_FIND_NO_PARTS = 1 << 1, /* leave out rule 6, as for the names of a range */
};

struct node_match {
	u32 nodes[NODE_MATCH_MAX]; /* indexes into the `nodes` of the fabric or the topology */
	u32 count;		   /* 1, unless NODE_FIND_HOST is given */
	u8 port;		   /* 0 for the whole node */
};

/* An index is a copy, made with the name map that is in use. */
struct node_index *node_index_of_fabric(const struct fabric *fabric);
struct node_index *node_index_of_topology(const struct topology *topology);
void node_index_free(struct node_index *index);

/*
 * Returns 0, -ENOENT, -ENOTUNIQ if several nodes fit, or -ERANGE if the node has no such port.
 * `error`, which may be NULL, then gets a message that lists the candidates. It starts in lower
 * case and has no full stop.
 */
int node_index_find(const struct node_index *index, const char *name, u32 flags,
		    struct node_match *match, struct string *error);

/* Finds one node, as node_index_find() does. For many names, make an index. */
int topology_lookup(const struct topology *topology, const char *name, struct topology_node **node,
		    u8 *port, struct string *error);

#endif
