/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A live fabric, as one discovery found it: its nodes, ports and links, with the attributes that
 * were read from them. (topology.h describes a fabric in a file.)
 *
 * A fabric is reference-counted, and used by one thread. Each discovery builds a new one and leaves
 * the previous one alone, so a program can go on using that meanwhile. After fabric_finish(), its
 * nodes and links do not change.
 */
#ifndef TUSSAH_LIB_FABRIC_FABRIC_H
#define TUSSAH_LIB_FABRIC_FABRIC_H

#include "userspace/lib/fabric/aggregation.h"
#include "userspace/lib/fabric/graph.h"
#include "userspace/lib/fabric/mad_sender.h"
#include "userspace/lib/util/key_map.h"

/* Where an avoided link is needed, the one with the lowest level is used. */
#define FABRIC_AVOID_FAULTY 1
#define FABRIC_AVOID_MOST 4

struct fabric_port {
	struct fabric_node *node;
	struct fabric_port *peer; /* the other end of its link, or NULL */
	/* This is NULL on a switch's external ports, and on adapter ports that were not reached. */
	struct fabric_end_port *end;
	u8 info[SMP_DATA_SIZE]; /* PortInfo */
	u8 fdr10;		/* from the vendor's attribute, as in smp_get_modes() */
	u8 number;
	/* Says why a port that has a link has no peer. */
	enum {
		FABRIC_PEER_OK,
		FABRIC_PEER_SILENT,   /* it does not respond, or its NodeInfo is invalid */
		FABRIC_PEER_DUPLICATE /* it has the GUID of another node */
	} peer_error;
	u64 duplicate_guid; /* the node that a duplicate peer claims to be */
	/* Set by the owner, up to FABRIC_AVOID_MOST: fabric_graph() leaves this link out if it can.
	 */
	u8 avoided;
	bool was_active; /* it was Active at discovery, before any Set of this sweep */
};

/* An end port is one that has a LID: a port of an adapter or a router, or port 0 of a switch. */
struct fabric_end_port {
	struct fabric_port *port;
	u64 guid;
	u16 lid; /* assigned by the owner, or 0; the LID that was read is in port->info */
	u8 lmc;
	bool stale;  /* set by the owner: the next discovery must read it again */
	bool has_sm; /* an SM runs here, and the owner has read `sm_info` from it */
	u8 sm_info[SM_INFO_SIZE];
	u16 *pkeys;
	u32 pkey_capacity, pkey_count; /* the entries from pkey_count on are empty */
	struct mad_target target;      /* the directed route to its SMA */

	/* Discovery sets these. */
	u32 unread;  /* how many of its attributes have not come yet */
	bool failed; /* it stopped responding, and fabric_finish() will remove it */
	bool copied; /* its attributes come from the previous fabric, without an SMP */
};

struct fabric_node {
	u64 guid;
	u8 type, port_count;
	u8 info[NODE_INFO_SIZE];
	u8 description[SMP_DATA_SIZE];
	u8 switch_info[SWITCH_INFO_SIZE]; /* zero unless it is a switch */
	u32 index;			  /* of a switch, in fabric->nodes and in the graph */
	void *owner_data;		  /* for the program that owns the fabric */
	struct fabric_port ports[];	  /* by port number, from 0 */
};

struct fabric {
	u32 references;
	struct fabric_node **nodes; /* the switches and then the others, each in GUID order */
	u32 node_count, switch_count;
	/* The switches come first, and then the hosts in the order of their switch ports. */
	struct fabric_end_port **ends;
	u32 end_count;
	struct fabric_end_port *self; /* the local port, from which the fabric was discovered */
	struct key_map nodes_by_guid, ends_by_guid;
	struct fabric_end_port **ends_by_lid;
	u32 top_lid;
	void (*free_owner_data)(void *owner_data); /* optional; it is called for each node */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name to declare */
#define fabric_for_each_node(each, fabric)                                      \
	for (struct fabric_node **each##_at = (fabric)->nodes, *each;           \
	     each##_at && each##_at < (fabric)->nodes + (fabric)->node_count && \
	     ((each) = *each##_at);                                             \
	     each##_at++)
#define fabric_for_each_end(each, fabric)                                     \
	for (struct fabric_end_port **each##_at = (fabric)->ends, *each;      \
	     each##_at && each##_at < (fabric)->ends + (fabric)->end_count && \
	     ((each) = *each##_at);                                           \
	     each##_at++)
#define fabric_for_each_port(each, node)                                                         \
	for (__auto_type each = &(node)->ports[0]; (each) <= (node)->ports + (node)->port_count; \
	     (each)++)
#define fabric_for_all_ports(each, fabric)        \
	fabric_for_each_node(each##_node, fabric) \
		fabric_for_each_port(each, each##_node)
/* NOLINTEND(bugprone-macro-parentheses) */

struct fabric *fabric_new(void);
struct fabric *fabric_hold(struct fabric *fabric);
void fabric_release(struct fabric *fabric);

struct fabric_node *fabric_add_node(struct fabric *fabric, const u8 node_info[NODE_INFO_SIZE]);
struct fabric_end_port *fabric_add_end(struct fabric *fabric, struct fabric_port *port, u64 guid);

/* Removes the end ports that failed and the nodes that then have none, and sorts the rest. */
void fabric_finish(struct fabric *fabric);

/* Builds `ends_by_lid`. Call it after the LIDs have been assigned. */
void fabric_index_lids(struct fabric *fabric);

/*
 * Builds the graph for routing. Avoided links are left out, except those without which the fabric
 * would split; their `avoided` is cleared.
 */
void fabric_graph(struct fabric *fabric, struct graph *graph);

/* These return the same port in another fabric, or NULL if it is not there or `fabric` is NULL. */
struct fabric_port *fabric_same_port(const struct fabric *fabric, const struct fabric_port *port);

struct fabric_end_port *fabric_same_end(const struct fabric *fabric,
					const struct fabric_end_port *end);

/* The number of end ports for which fabric_end_is_host() is true. */
u32 fabric_host_count(const struct fabric *fabric);

u32 fabric_link_count(const struct fabric *fabric);

static inline struct fabric_end_port *fabric_end_by_lid(const struct fabric *fabric, u32 lid)
{
	return lid <= fabric->top_lid ? fabric->ends_by_lid[lid] : NULL;
}

/* A key for a port, or for a whole node if `port` is 0, that is the same in every fabric. */
static inline u64 fabric_place_key(u64 guid, u32 port)
{
	u64 identity[] = { guid, port };

	return key_map_hash(identity, sizeof(identity));
}

static inline bool fabric_is_switch(const struct fabric_node *node)
{
	return node->type == SMP_SWITCH;
}

static inline bool fabric_node_is_aggregation(const struct fabric_node *node)
{
	return aggregation_matches(node->type, mad_get(node->info, NODE_INFO_VENDOR),
				   mad_get(node->info, NODE_INFO_DEVICE),
				   (const char *)node->description);
}

/* A host is an end port that belongs to neither a switch nor a SHARP aggregation node. */
static inline bool fabric_end_is_host(const struct fabric_end_port *end)
{
	return !fabric_is_switch(end->port->node) && !fabric_node_is_aggregation(end->port->node);
}

static inline bool fabric_end_is_master(const struct fabric_end_port *end)
{
	return end->has_sm && mad_get(end->sm_info, SM_INFO_STATE) == SM_MASTER;
}

/* The number of bytes in one block of a switch's MFT, over all positions. */
static inline size_t fabric_mft_block_size(const struct fabric_node *node)
{
	return (node->port_count / 16 + 1) * (size_t)SMP_DATA_SIZE;
}

/* Returns the end port whose SMA manages `port`: port 0 on a switch, and otherwise itself. */
static inline struct fabric_end_port *fabric_port_agent(const struct fabric_port *port)
{
	return fabric_is_switch(port->node) ? port->node->ports[0].end : port->end;
}

static inline u32 fabric_port_state(const struct fabric_port *port)
{
	return mad_get(port->info, PORT_INFO_STATE);
}

static inline bool fabric_port_has(const struct fabric_port *port, enum smp_capability capability)
{
	return mad_get(fabric_port_agent(port)->port->info, PORT_INFO_CAPABILITIES) & capability;
}

static inline bool fabric_port_has2(const struct fabric_port *port, enum smp_capability2 capability)
{
	return fabric_port_has(port, SMP_HAS_CAPABILITIES2) &&
	       mad_get(fabric_port_agent(port)->port->info, PORT_INFO_CAPABILITIES2) & capability;
}

/* In VLArbitrationTable, parts 1 and 2 are the low-priority blocks, and 3 and 4 the high ones. */
static inline bool fabric_port_has_vlarb_block(const struct fabric_port *port, u32 part)
{
	/* A port with one VL may advertise the tables, and refuse them (OpenSM 78f262a4). */
	if (mad_get(port->info, PORT_INFO_VL_CAP) <= 1)
		return false;
	return mad_get(port->info, part >= SMP_ARBITRATION_HIGH ? PORT_INFO_ARBITRATION_HIGH_CAP :
								  PORT_INFO_ARBITRATION_LOW_CAP) >
	       (part - 1) % 2 * VL_ARBITRATION_BLOCK;
}

/* Is true at exactly one end of each link. If only one end is a switch's, it is that one. */
bool fabric_port_leads_link(const struct fabric_port *port);

/* Whether the port is Active. For a switch, whether any of its external ports is. */
bool fabric_end_is_active(const struct fabric_end_port *end);

/* The largest MTU code that both ends of the link take. */
u32 fabric_port_mtu(const struct fabric_port *port);
struct link_mode fabric_port_mode(const struct fabric_port *port);

/* One of the port's sets of modes, without the speeds that its node does not claim to know. */
struct link_offer fabric_port_modes(const struct fabric_port *port, enum smp_modes which);

/*
 * For a fabric that is built from a file: makes `mode` the port's active and best one. It also sets
 * the capabilities that the speed needs.
 */
void fabric_port_set_mode(struct fabric_port *port, struct link_mode mode);

/* The best mode that both ends of the link support and have enabled. */
struct link_mode fabric_port_best_mode(const struct fabric_port *port);

/* Whether the link is slower or narrower than both ends allow. It is true at one end only. */
bool fabric_link_is_degraded(const struct fabric_port *port);

/* Returns the port's P_Key for a partition, the full one if it has both, or 0 if it has none. */
u16 fabric_end_pkey(const struct fabric_end_port *end, u16 pkey);

/* Returns a P_Key of `a` with which it can talk to `b`, or 0. */
u16 fabric_common_pkey(const struct fabric_end_port *a, const struct fabric_end_port *b);

/* Sets `pkey_count` after the table has changed. */
void fabric_count_pkeys(struct fabric_end_port *end);

#endif
