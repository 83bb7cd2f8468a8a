/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Healthy fabrics for the tests of the findings. Hosts are H0, H1, ..., and switches S0, S1, ....
 */
#ifndef TUSSAH_TESTS_UNIT_EXAMINE_SHAPES_H
#define TUSSAH_TESTS_UNIT_EXAMINE_SHAPES_H

#include "userspace/lib/examine/examine.h"

enum shape {
	SHAPE_TWO_LEVELS,
	SHAPE_THREE_LEVELS,
	SHAPE_TORUS,
	SHAPE_DRAGONFLY,
	SHAPES
};

/* The first node is a host. Each switch has two spare ports after its last cable. */
struct topology shape_random(enum shape shape, u64 *random);
struct topology shape_tree(u32 hosts, u32 radix, u32 leaves, u32 spines);

struct topology_node *shape_node(const struct topology *topology, const char *name);

/* Whether the finding names this node, and this port of it unless `port` is 0. */
bool finding_names(const struct diag_finding *finding, const struct topology_node *node, u32 port);

void findings_print(const struct diag_result *result);

#endif
