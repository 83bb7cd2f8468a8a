/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Finds the node or the port that a user has named. */
#ifndef TUSSAH_CMD_FABRIC_LOOKUP_H
#define TUSSAH_CMD_FABRIC_LOOKUP_H

#include "userspace/lib/fabric/topology.h"

/* Calls topology_lookup(), and prints a message if that fails. */
int lookup_port(const struct topology *topology, const char *name, struct topology_node **node,
		u8 *port);

#endif
