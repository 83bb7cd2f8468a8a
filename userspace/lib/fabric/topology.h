/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A fabric's nodes and cables, as `ibnetdiscover` describes them. */
#ifndef TUSSAH_LIB_FABRIC_TOPOLOGY_H
#define TUSSAH_LIB_FABRIC_TOPOLOGY_H

#include <stdio.h>

#include "core/wire/smp.h"
#include "userspace/lib/fabric/aggregation.h"
#include "userspace/lib/util/text.h"

#define TOPOLOGY_MAX_BYTES (256u << 20)
#define TOPOLOGY_MAX_NODES 65536
#define TOPOLOGY_MAX_PORTS 254
#define TOPOLOGY_MAX_TOTAL_PORTS (1u << 21)

struct topology_port {
	struct topology_node *peer; /* NULL without a cable */
	u64 guid;		    /* of an adapter's port, or a switch's port 0 */
	u16 lid;		    /* 0 if unknown */
	u8 lmc;
	u8 peer_port;
	struct link_mode mode; /* the same at both ends; 4x EDR if unknown */
};

struct topology_node {
	u32 index;
	u8 type; /* enum smp_node_type */
	u8 port_count;
	u16 device_id;
	u32 vendor_id;
	u64 guid, system_guid; /* made up if unknown */
	char description[SMP_DATA_SIZE + 1];
	struct topology_port ports[]; /* by number */
};

struct topology {
	struct topology_node **nodes;
	u32 count;
};

/*
 * Reads `ibnetdiscover` output, or the shorter form that ibsim takes. Returns 0, or -EINVAL with
 * the text's error set and the topology empty.
 */
int topology_parse(struct topology *topology, struct text *text);

/* Writes it as `ibnetdiscover` does. */
void topology_write(const struct topology *topology, FILE *stream);

void topology_free(struct topology *topology);

struct topology_node *topology_add_node(struct topology *topology, u8 type, u8 port_count,
					const char *description);
void topology_connect(struct topology_node *a, u8 a_port, struct topology_node *b, u8 b_port);
void topology_disconnect(struct topology_node *node, u8 port);

/* This is topology_lookup() of node_index.h, without the message. */
int topology_find(const struct topology *topology, const char *name, struct topology_node **node,
		  u8 *port);

static inline bool topology_node_is_aggregation(const struct topology_node *node)
{
	return aggregation_matches(node->type, node->vendor_id, node->device_id, node->description);
}

/* A host is a node that is neither a switch nor a SHARP aggregation node. */
static inline bool topology_node_is_host(const struct topology_node *node)
{
	return node->type != SMP_SWITCH && !topology_node_is_aggregation(node);
}

#endif
