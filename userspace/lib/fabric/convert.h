/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Converts between a fabric (fabric.h) and its description in a file (topology.h). */
#ifndef TUSSAH_LIB_FABRIC_CONVERT_H
#define TUSSAH_LIB_FABRIC_CONVERT_H

#include "userspace/lib/fabric/fabric.h"
#include "userspace/lib/fabric/topology.h"

/*
 * Returns a finished fabric with the file's LIDs, in which each port with a cable is Active. It has
 * every node but the adapters without a cable, which no discovery could find either.
 */
struct fabric *fabric_from_topology(const struct topology *topology);

/*
 * These two build a part of such a fabric: a port with its node, or a cable with both of its ends.
 * Adding something twice does no harm. Call fabric_finish() after the last.
 */
struct fabric_port *fabric_add_topology_port(struct fabric *fabric,
					     const struct topology_node *node, u32 number);
void fabric_add_topology_cable(struct fabric *fabric, const struct topology_node *node, u32 number);

/* Gives each end port the unicast LID and the LMC of its PortInfo, and builds `ends_by_lid`. */
void fabric_adopt_lids(struct fabric *fabric);

/* The nodes keep their order, and the descriptions that they sent. Free it with topology_free(). */
void topology_from_fabric(struct topology *topology, const struct fabric *fabric);

#endif
