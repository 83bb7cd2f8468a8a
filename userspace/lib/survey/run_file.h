/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A saved run is a survey in a file, compressed with gzip. It starts with the line "tussah diag run
 * VERSION". In version 1 the following come next. A number is in unsigned LEB128, a text is its
 * length and its bytes, and an attribute is as on the wire, with any key set to 0.
 *
 *   parts, time_ms, the number of nodes
 *   for each node, in the fabric's order:
 *     NodeInfo, NodeDescription, SwitchInfo, firmware, psid, lft_unread, adaptive_routing
 *     for each port from 0:
 *       1 if it is an end port, and then its GUID, has_sm, SMInfo if so, pkey_count and P_Keys
 *       on a switch or an end port: PortInfo, peer_error, duplicate_guid, fdr10
 *   the number of links, and for each the node GUID and port number at both ends
 *   the GUID of the local port, or 0
 *   the size of `lfts`, and its bytes
 *   for `counters` and then `earlier_counters`: 1 if it is there, and then its time_ms, and
 *     for each port of each node: known, and if that is not 0, saturated and each known value
 *   the number of groups, and for each its pkey, mlid, mtu and mbps
 *   the number of gaps, and for each its guid, secondary and sentence
 */
#ifndef TUSSAH_LIB_SURVEY_RUN_FILE_H
#define TUSSAH_LIB_SURVEY_RUN_FILE_H

#include "userspace/lib/survey/survey.h"
#include "userspace/lib/util/string.h"

#define RUN_FILE_MAGIC "tussah diag run "
#define RUN_FILE_VERSION 1
#define RUN_FILE_MAX_BYTES (1u << 30) /* without compression */

/* Replaces the file atomically. Returns 0 or -errno. */
int survey_save(const struct survey *survey, const char *path);

/*
 * Reads a saved run or an `ibnetdiscover` dump, with or without gzip. Returns 0, or -errno with
 * the survey zeroed and a message that starts with the path.
 */
int survey_load(struct survey *survey, const char *path, struct string *error);

/* The same, for the bytes of a file after decompression. */
int survey_parse(struct survey *survey, const char *name, const u8 *bytes, size_t length,
		 struct string *error);

#endif
