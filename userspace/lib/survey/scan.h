/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the steps of survey_take() share. Each step waits for its own responses. */
#ifndef TUSSAH_LIB_SURVEY_SCAN_H
#define TUSSAH_LIB_SURVEY_SCAN_H

#include "userspace/lib/survey/take.h"

struct survey_scan {
	struct survey *survey;
	const struct survey_options *options;
	struct mad_transport *transport;
	struct mad_sender smps, gmps;
	const char *step;
	u32 pending;
	int error; /* of the transport; every later request then fails at once */
};

/* Submits a Get that counts in `pending`. The request's `context` is the scan. */
void scan_get(struct survey_scan *scan, struct mad_request request);
void scan_wait(struct survey_scan *scan, const u32 *pending);
void scan_sleep(struct survey_scan *scan, u64 until_ms);

/* Nodes of which the same thing could not be read, for the same reason. */
struct scan_misses {
	const struct fabric_node *first[3];
	u32 count;
};

void scan_add_miss(struct scan_misses *misses, const struct fabric_node *node);

/* Adds one gap for them all, if there are any: "The `what` of NODES could not be read: `why`." */
void scan_report_misses(struct survey_scan *scan, const struct scan_misses *misses,
			const char *what, const char *why, bool secondary);

void scan_managers(struct survey_scan *scan);
void scan_groups(struct survey_scan *scan);
void scan_lfts(struct survey_scan *scan);
void scan_firmware(struct survey_scan *scan);

/* `survey` is a struct survey. It is false only if its LFTs show that a MAD would be lost. */
bool scan_has_route(const struct fabric_end_port *end, const void *survey);

struct counters_sample *scan_counters(struct survey_scan *scan);
void scan_report_unread_counters(struct survey_scan *scan);

/*
 * Reads the links' states again, and adds a gap and returns true if any has changed. With
 * `check_lfts`, it drops the LFTs if they may hold parts of two routings.
 */
bool scan_recheck(struct survey_scan *scan, bool check_lfts);

#endif
