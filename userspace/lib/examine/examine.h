/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Finds what is wrong with a fabric. This is a pure function of a survey, so the same code judges a
 * live fabric, a saved one, and the SM's own view.
 */
#ifndef TUSSAH_LIB_EXAMINE_EXAMINE_H
#define TUSSAH_LIB_EXAMINE_EXAMINE_H

#include "userspace/lib/fabric/topology.h"
#include "userspace/lib/report/fields.h"
#include "userspace/lib/routing/routes.h"
#include "userspace/lib/survey/survey.h"

/* Findings of one severity are listed in this order. */
enum diag_kind {
	DIAG_NO_MASTER,
	DIAG_TWO_MASTERS,
	DIAG_DUPLICATE_GUID,
	DIAG_DUPLICATE_LID,
	DIAG_LOST_SWITCH,
	DIAG_SILENT_NODE,
	DIAG_FORWARDING_LOOP,
	DIAG_UNREACHABLE,
	DIAG_CREDIT_LOOP,
	DIAG_LOST_LINK,
	DIAG_MISPLACED_CABLE,
	DIAG_MISSING_CABLE,
	DIAG_EXTRA_CABLE,
	DIAG_STUCK_PORT,
	DIAG_LINK_FLAPS,
	DIAG_ERRORS,
	DIAG_DISCARDS,
	DIAG_DEGRADED_LINK, /* below what both ends can do */
	DIAG_SLOW_LINK,	    /* below its like */
	DIAG_PARTITION,
	DIAG_IPOIB_GROUP,
	DIAG_CONGESTION,
	DIAG_IMBALANCE,
	DIAG_MIXED_FIRMWARE,
	DIAG_OLD_ERRORS,
	DIAG_UNPROVEN_ROUTES,
	DIAG_UNREAD,
	DIAG_KINDS
};

/* The worst comes first. */
enum diag_severity {
	DIAG_FAULT,
	DIAG_UNKNOWN, /* a part of the fabric could not be seen */
	DIAG_ADVICE,
	DIAG_SEVERITIES
};

extern const char *const diag_kind_names[DIAG_KINDS];
extern const char *const diag_severity_names[DIAG_SEVERITIES];

/* A port, or a whole node if `port` is 0. It is empty if `node` is NULL. */
struct diag_place {
	char *node;
	char guid[sizeof("0x0123456789abcdef")]; /* the node's; empty if it is unknown */
	u8 port;
	u64 node_guid; /* not in the JSON */
};

struct diag_finding {
	u8 kind, severity;
	struct diag_place from, to; /* the ends of the cable, or only `from` for a node */
	struct diag_place *related; /* other ports or nodes with the same cause */
	u32 related_count;
	char *summary, *evidence, *action; /* sentences */
	bool rising;	   /* its counters rose between the two samples, and are not only high */
	s64 routes, hosts; /* how many it touches, or -1 if that is unknown */
	u64 weight;	   /* within a kind, the higher comes first; not in the JSON */
};

extern const struct field diag_finding_fields[], diag_place_fields[];

struct diag_request {
	const struct survey *survey;
	u32 kinds; /* a bit for each kind to look for, or 0 for all */
	/* Optional. Its switches and the links between them must still be there. */
	const struct topology *baseline;
	/* Optional. Only what lies on the paths among these host ports is reported. */
	struct fabric_end_port *const *hosts;
	u32 host_count;
	/*
	 * The SM gives its checked routes in place of the survey's LFTs, and the load of the
	 * busiest link under fresh routes, or 0 if its routes are fresh.
	 */
	const struct routes *routes;
	u32 fresh_load;
};

struct diag_result {
	struct diag_finding *findings; /* the worst first */
	u32 finding_count, counts[DIAG_SEVERITIES];
	/* What the survey's LFTs give. `load` is by channel, and is NULL without LFTs. */
	struct graph graph;
	u32 *load;
	struct route_quality quality;
	u32 fresh_load;
};

struct diag_result diag_examine(const struct diag_request *request);
void diag_result_free(struct diag_result *result);

/*
 * For findings that a caller makes itself. The pointer is valid until the next one is added. Call
 * diag_sort() after the last, to order and count them.
 */
struct diag_finding *diag_add(struct diag_result *result, enum diag_kind kind,
			      enum diag_severity severity, const char *summary, ...)
	__attribute__((format(printf, 4, 5)));
void diag_sort(struct diag_result *result);
struct diag_place diag_place(const char *node, u64 guid, u8 port);
struct diag_place diag_place_of(const struct fabric_port *port);

/* How many routes leave by a port to another switch, or -1 for any other port or without LFTs. */
s64 diag_routes_on(const struct diag_result *result, const struct fabric_port *port);

/* Is the same for a finding of the same kind at the same place in any survey. */
u64 diag_identity(const struct diag_finding *finding);

#endif
