/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* How nodes, ports and links are written in logs and reports. */
#ifndef TUSSAH_LIB_FABRIC_NAMES_H
#define TUSSAH_LIB_FABRIC_NAMES_H

#include "userspace/lib/fabric/fabric.h"
#include "userspace/lib/util/string.h"

/*
 * These return a node's name from the node name map, or else its description. It is valid UTF-8
 * with no control characters, whatever the node sent.
 */
struct string fabric_node_description(const struct fabric_node *node);
struct string fabric_name_of(u64 guid, const char *description);

/* The same, but without the node name map, for a dump. */
struct string fabric_own_description(const struct fabric_node *node);

/*
 * Whether a description is the one that the maker gives every node of a model, such as "Quantum
 * Mellanox Technologies". Unmanaged switches keep it, and so do adapters until rdma-ndd runs.
 */
bool fabric_name_is_makers(const char *name);

/* Returns the name, with the GUID after it if the name is the maker's, or alone if there is none.
 */
struct string fabric_distinct_name(const char *name, u64 guid);

/* These are for use in sentences: `"spine1" (0x…)`, `port 3 of "spine1" (0x…)` and `4x EDR`. */
struct string fabric_node_name(const struct fabric_node *node);
struct string fabric_port_name(const struct fabric_port *port);
struct string fabric_mode_name(struct link_mode mode);

/* "0x" and sixteen digits. */
struct string fabric_guid_text(u64 guid);

/* Such as "port settings". */
const char *fabric_attribute_name(u16 attribute);

#endif
