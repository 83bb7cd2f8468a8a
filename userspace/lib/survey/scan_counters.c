// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Takes a sample of the counters, and says whose are missing and why. */
#include "userspace/lib/survey/scan.h"

#include "userspace/lib/fabric/agents.h"
#include "userspace/lib/util/memory.h"

enum unread_cause {
	UNREAD_NOT_ACTIVE,
	UNREAD_SHARED_LID,
	UNREAD_NO_ROUTE,
	UNREAD_NO_PARTITION,
	UNREAD_NO_ANSWER,
	UNREAD_CAUSES
};

static const char *const unread_reasons[UNREAD_CAUSES] = {
	[UNREAD_NOT_ACTIVE] = "that needs an Active port with a LID at both ends",
	[UNREAD_SHARED_LID] = "another port has the same LID",
	[UNREAD_NO_ROUTE] = "the switches have no route there or back",
	[UNREAD_NO_PARTITION] = "our port shares no partition in which one side is a full member",
	[UNREAD_NO_ANSWER] = "the performance agent does not answer",
};

struct counters_sample *scan_counters(struct survey_scan *scan)
{
	struct survey *survey = scan->survey;
	const struct counters_options options = {
		.sl = mad_get(survey->fabric->self->port->info, PORT_INFO_SM_SL),
		.previous = survey->earlier_counters,
		.wanted = scan_has_route,
		.context = survey,
	};
	struct counters_poll *poll = counters_start(&scan->gmps, survey->fabric, &options);

	scan_wait(scan, &poll->pending);
	return counters_finish(poll);
}

static bool has_errors_read(const struct counters_sample *sample, const struct fabric_port *port)
{
	const struct counters_reading *reading = counters_of(sample, port);

	return reading && reading->known >> PMA_SYMBOL_ERRORS & 1;
}

static bool is_all_read(const struct survey *survey, const struct fabric_end_port *end)
{
	fabric_for_each_port(port, end->port->node)
		if (counters_cover(port) && fabric_port_agent(port) == end &&
		    (!has_errors_read(survey->counters, port) ||
		     (survey->earlier_counters &&
		      !has_errors_read(survey->earlier_counters, port))))
			return false;
	return true;
}

static enum unread_cause cause_of(const struct survey *survey, const struct fabric_end_port *end,
				  const u8 *lid_owners)
{
	const struct fabric_end_port *self = survey->fabric->self;

	if (!fabric_end_is_active(self) || !self->lid || !fabric_end_is_active(end) || !end->lid)
		return UNREAD_NOT_ACTIVE;
	if (lid_owners[end->lid] > 1 || lid_owners[self->lid] > 1)
		return UNREAD_SHARED_LID;
	if (!scan_has_route(end, survey))
		return UNREAD_NO_ROUTE;
	return gs_pkey_index(self, end) < 0 ? UNREAD_NO_PARTITION : UNREAD_NO_ANSWER;
}

/* An aggregation node has no cable, and its switch counts for the link between them. */
void scan_report_unread_counters(struct survey_scan *scan)
{
	const struct survey *survey = scan->survey;
	struct scan_misses misses[UNREAD_CAUSES] = { 0 };
	u8 *lid_owners = gs_count_lid_owners(survey->fabric);

	fabric_for_each_end(end, survey->fabric)
		if (!fabric_node_is_aggregation(end->port->node) && !is_all_read(survey, end))
			scan_add_miss(&misses[cause_of(survey, end, lid_owners)], end->port->node);
	free(lid_owners);
	for (u32 cause = 0; cause < UNREAD_CAUSES; cause++)
		scan_report_misses(scan, &misses[cause], "counters", unread_reasons[cause],
				   cause != UNREAD_NO_ANSWER);
}
