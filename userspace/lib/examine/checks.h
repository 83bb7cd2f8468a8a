/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The checks that diag_examine() runs, and what they share. A check that finds a cause records what
 * it explains, so that later checks do not report its effects.
 */
#ifndef TUSSAH_LIB_EXAMINE_CHECKS_H
#define TUSSAH_LIB_EXAMINE_CHECKS_H

#include "userspace/lib/examine/examine.h"
#include "userspace/lib/examine/tree.h"
#include "userspace/lib/fabric/names.h"
#include "userspace/lib/util/memory.h"

struct examination {
	const struct diag_request *request;
	const struct survey *survey;
	struct fabric *fabric;
	struct diag_result result;
	struct tree tree;
	u32 host_count;

	bool no_master, duplicate_lids, lost_switch;
	struct key_map explained_ports; /* by the port's address */
	struct key_map lost_pairs;	/* by examine_pair() of two switches */
	struct key_map scope;		/* the request's hosts, by port GUID */
	struct key_map bad_lids;	/* those that two ports have */
	u32 *on_shortest_paths;		/* by channel; made when it is first needed */
};

void examine_managers(struct examination *e);
void examine_lids(struct examination *e);
void examine_baseline(struct examination *e);
void examine_unknown_peers(struct examination *e);
void examine_cabling(struct examination *e);
void examine_links(struct examination *e);
void examine_counters(struct examination *e);
void examine_membership(struct examination *e);
void examine_firmware(struct examination *e);
void examine_forwarding(struct examination *e);

/* Merges the findings about one cable, and then those about most cables of one switch. */
void examine_common_causes(struct examination *e);

/* Counts the routes and hosts that each finding touches, and keeps to the request's hosts. */
void examine_reach(struct examination *e);

/*
 * Whether the port's cable, or its node for port 0, lies on the paths among the request's hosts. It
 * is true if the request has none. Call it after examine_forwarding().
 */
bool examine_is_on_paths(struct examination *e, const struct fabric_port *port);

/* Adds a finding about the cable on `port`, or about its node if the port's number is 0. */
struct diag_finding *finding_at(struct examination *e, const struct fabric_port *port,
				enum diag_kind kind, enum diag_severity severity,
				const char *summary, ...) __attribute__((format(printf, 5, 6)));

/* These two add a sentence. */
void finding_evidence(struct diag_finding *finding, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
void finding_action(struct diag_finding *finding, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
void finding_relate(struct diag_finding *finding, const struct fabric_port *port);

/* Frees a finding, and leaves its summary NULL. diag_sort() then removes it. */
void finding_drop(struct diag_finding *finding);

/* Returns the port that a place names, or NULL if the fabric does not have it. */
struct fabric_port *place_port(const struct fabric *fabric, const struct diag_place *place);

/* `leaf1 port 3`, and `leaf1 port 3 and spine2 port 7`. */
struct string place_text(const struct fabric_port *port);
struct string cable_text(const struct fabric_port *port);

/* Names the nodes of the first few related places: `a, b, c and 5 more`. */
struct string related_text(const struct diag_finding *finding);

static inline const char *plural(u64 count)
{
	return count == 1 ? "" : "s";
}

static inline bool examine_wants(const struct examination *e, enum diag_kind kind)
{
	return !e->request->kinds || e->request->kinds >> kind & 1;
}

static inline void examine_explain(struct examination *e, const struct fabric_port *port)
{
	key_map_put(&e->explained_ports, (uintptr_t)port, e);
}

static inline bool examine_is_explained(const struct examination *e, const struct fabric_port *port)
{
	return key_map_get(&e->explained_ports, (uintptr_t)port);
}

static inline bool examine_in_scope(const struct examination *e, const struct fabric_end_port *end)
{
	return !e->request->hosts || key_map_get(&e->scope, end->guid);
}

/* Whether the routes to this LID are to be followed: it is one host's, and that host is up. */
static inline bool examine_is_destination(const struct examination *e,
					  const struct graph_destination *destination)
{
	const struct fabric_end_port *end = fabric_end_by_lid(e->fabric, destination->lid);

	return end && fabric_end_is_host(end) && fabric_end_is_active(end) &&
	       examine_in_scope(e, end) && !key_map_get(&e->bad_lids, destination->lid);
}

static inline u64 examine_pair(u64 guid, u64 other)
{
	u64 both[] = { min_u64(guid, other), guid ^ other };

	return key_map_hash(both, sizeof(both));
}

static inline bool leads_to_switch(const struct fabric_port *port)
{
	return port->peer && fabric_is_switch(port->peer->node);
}

static inline bool leads_to_host(const struct fabric_port *port)
{
	return port->peer && port->peer->end && fabric_end_is_host(port->peer->end);
}

/* The graph's channel that leaves by `port`, or GRAPH_NONE. */
static inline u32 port_channel(const struct graph *graph, const struct fabric_port *port)
{
	return fabric_is_switch(port->node) ?
		       graph_channel_at(graph, port->node->index, port->number) :
		       GRAPH_NONE;
}

#endif
