// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/survey/scan.h"

#include "userspace/lib/fabric/names.h"

#define LONGEST_WAIT_MS 100 /* so that progress is shown */

void scan_get(struct survey_scan *scan, struct mad_request request)
{
	request.context = scan;
	request.pending = &scan->pending;
	request.method = MAD_GET;
	mad_submit(request.target->mgmt_class == MAD_CLASS_SM_DIRECTED ? &scan->smps : &scan->gmps,
		   &request);
}

static void receive_one(struct survey_scan *scan, u64 now_ms, u64 until_ms)
{
	struct mad_transport *transport = scan->transport;
	struct mad_incoming incoming;
	int result = transport->receive(
		transport, &incoming,
		until_ms > now_ms ? min_u64(until_ms - now_ms, LONGEST_WAIT_MS) : 0);

	now_ms = transport->now_ms(transport);
	if (result < 0) {
		scan->error = result;
	} else if (result &&
		   incoming.undelivered == !(incoming.mad[MAD_METHOD_BYTE] & MAD_RESPONSE)) {
		mad_sender_receive(incoming.mad[MAD_CLASS_BYTE] == MAD_CLASS_SM_DIRECTED ?
					   &scan->smps :
					   &scan->gmps,
				   &incoming, now_ms);
	} else if (!result) {
		/* Responses that are queued come first, so that a busy host causes no timeouts. */
		mad_sender_expire(&scan->smps, now_ms);
		mad_sender_expire(&scan->gmps, now_ms);
	}
	if (scan->options->progress)
		scan->options->progress(scan->options->context, scan->step,
					scan->smps.sent + scan->gmps.sent);
}

void scan_wait(struct survey_scan *scan, const u32 *pending)
{
	while (*pending && !scan->error) {
		u64 now_ms = scan->transport->now_ms(scan->transport);

		mad_sender_flush(&scan->smps, now_ms);
		mad_sender_flush(&scan->gmps, now_ms);
		if (*pending)
			receive_one(scan, now_ms,
				    min_u64(scan->smps.deadline_ms, scan->gmps.deadline_ms));
	}
	while (*pending) {
		mad_sender_cancel(&scan->smps);
		mad_sender_cancel(&scan->gmps);
	}
}

void scan_sleep(struct survey_scan *scan, u64 until_ms)
{
	u64 now_ms;

	while (!scan->error && (now_ms = scan->transport->now_ms(scan->transport)) < until_ms)
		receive_one(scan, now_ms, until_ms);
}

void scan_add_miss(struct scan_misses *misses, const struct fabric_node *node)
{
	if (misses->count < ARRAY_SIZE(misses->first))
		misses->first[misses->count] = node;
	misses->count++;
}

void scan_report_misses(struct survey_scan *scan, const struct scan_misses *misses,
			const char *what, const char *why, bool secondary)
{
	u32 named = min_u32(misses->count, ARRAY_SIZE(misses->first));
	struct string nodes = { "" };

	if (!misses->count)
		return;
	for (u32 i = 0; i < named; i++) {
		if (i)
			string_append(&nodes, i + 1 == misses->count ? " and " : ", ");
		string_append(&nodes, "%s", fabric_node_name(misses->first[i]).text);
	}
	if (misses->count > named)
		string_append(&nodes, " and %u more", misses->count - named);
	survey_add_gap(scan->survey, misses->count == 1 ? misses->first[0]->guid : 0,
		       "The %s of %s could not be read: %s.", what, nodes.text, why)
		->secondary = secondary;
}
