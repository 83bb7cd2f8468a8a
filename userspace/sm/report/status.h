/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The status of an SM. A running SM saves it as status.json, and `tussah-sm status` reads and
 * prints it. The members are named after the keys of that file.
 */
#ifndef TUSSAH_SM_REPORT_STATUS_H
#define TUSSAH_SM_REPORT_STATUS_H

#include "userspace/lib/fabric/name_map.h"
#include "userspace/sm/health/health.h"

#define STATUS_GUID_SIZE sizeof("0x0123456789abcdef")

/* Names a port in any of the SM's reports. */
struct status_port {
	char node[NAME_MAP_MAX_NAME + 1], guid[STATUS_GUID_SIZE];
	u8 port;
};

struct status_routes {
	char engine[16];
	bool proven, repaired;
	u32 max_link_load, load_lower_bound, max_hops;
};

/* A degraded link has `active` and `possible`. Any other has `problem`. */
struct status_link {
	struct status_port from, to; /* to.guid is empty if the other end is unknown */
	char active[16], possible[16], problem[256];
	char kind[32]; /* empty unless the problem is a finding */
};

struct status_drain {
	struct status_port from,
		to; /* to.guid is empty unless it is a cable with a known far end */
	u8 state;   /* enum drain_state */
};

struct status_warning {
	char warning[128];
	u32 ports;
	struct status_port first;
};

struct sm_status {
	char port_guid[STATUS_GUID_SIZE], role[16], device[64];
	int priority, port, pid; /* -1 if unknown; without a pid, there is no last_sweep either */
	struct status_master {
		char port_guid[STATUS_GUID_SIZE], name[128]; /* empty unless this SM is a standby */
	} master;
	struct string *manager_problems;
	u32 manager_problem_count;
	struct sweep_report last_sweep;
	bool running; /* not in the file: the reader learns it from the lock */

	/* The rest is valid if routes.engine is not empty, which is so only for a master. */
	struct status_routes routes;
	struct status_counts {
		u32 switches, host_ports, links, degraded_links, problems, multicast_groups;
	} fabric;
	/* On a large fabric these two lists may be shorter than the counts in `fabric`. */
	struct status_link *degraded_links, *problems;
	struct status_warning *warnings;
	struct status_drain *drained;
	u32 degraded_link_count, problem_count, warning_count, drained_count;
	struct diag_finding *findings, *acknowledged, *notices; /* by enum health_verdict */
	u32 finding_count, acknowledged_count, notice_count;
};

/* Fills in all but `device`, `port` and `running`. */
struct sm_status status_describe(const struct sm *sm);
void status_free(struct sm_status *status);
void status_print(FILE *stream, const struct sm_status *status);

/* The other reports share these. */
struct status_port status_describe_port(const struct fabric_port *port);
struct status_routes status_describe_routes(const struct routes *routes);
struct string status_port_text(struct status_port port);
struct string status_routes_text(struct status_routes routes);

#endif
