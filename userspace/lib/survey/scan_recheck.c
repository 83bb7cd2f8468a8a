// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Finds out whether the fabric changed during the scan. PortStateChange cannot tell, because the SM
 * clears it. So one end of each link and each switch port without a link are read again, and so is
 * the first block of each LFT.
 */
#include "userspace/lib/survey/scan.h"

#include <stdlib.h>

#include "userspace/lib/fabric/names.h"

struct recheck {
	const struct fabric_port *first; /* that changed */
	const char *how;
	u32 changed_ports;
	bool rerouted; /* or about to be */
};

static void note_change(struct recheck *recheck, const struct fabric_port *port, const char *how)
{
	/* A port that stopped answering is the effect of another change, if there is one. */
	if (!recheck->first || (how && !recheck->how)) {
		recheck->first = port;
		recheck->how = how;
	}
	recheck->changed_ports += how != NULL;
	recheck->rerouted |= port->peer && fabric_is_switch(port->peer->node);
}

static void port_was_reread(const struct mad_request *request, const struct mad_reply *reply)
{
	const struct fabric_port *port = request->subject;
	u32 before = fabric_port_state(port), now;

	if (reply->status < 0)
		note_change(request->context, port, NULL);
	now = reply->data ? mad_get(reply->data, PORT_INFO_STATE) : before;
	if (now != before)
		note_change(request->context, port,
			    now == SMP_PORT_DOWN    ? "lost its link" :
			    before == SMP_PORT_DOWN ? "got a link" :
						      "changed its state");
}

/* An entry that is added or removed only follows a host that came or went. */
static void block_was_reread(const struct mad_request *request, const struct mad_reply *reply)
{
	const struct survey *survey = request->subject;
	const struct fabric *fabric = survey->fabric;
	const struct fabric_node *node =
		container_of(request->target, struct fabric_end_port, target)->port->node;
	struct recheck *recheck = request->context;

	for (u32 i = 0; reply->data && i < LFT_BLOCK; i++) {
		u32 lid = request->modifier * LFT_BLOCK + i;
		u8 before = fabric_end_by_lid(fabric, lid) ?
				    survey->lfts[(size_t)lid * fabric->switch_count + node->index] :
				    LFT_NO_PORT;

		recheck->rerouted |= before != reply->data[i] && before != LFT_NO_PORT &&
				     reply->data[i] != LFT_NO_PORT;
	}
}

static void reread(struct survey_scan *scan, struct recheck *recheck, bool check_lfts)
{
	struct fabric *fabric = scan->survey->fabric;
	struct mad_request request = { .context = recheck,
				       .pending = &scan->pending,
				       .method = MAD_GET,
				       .extra_retries = true };
	u32 lowest_lid = 0;

	request.attribute = SMP_PORT_INFO;
	request.done = port_was_reread;
	fabric_for_all_ports(port, fabric) {
		if (!port->number || !fabric_port_agent(port) ||
		    (port->peer && !fabric_port_leads_link(port)))
			continue;
		request.target = &fabric_port_agent(port)->target;
		request.subject = port;
		request.modifier = port->number;
		mad_submit(&scan->smps, &request);
	}
	while (check_lfts && !fabric_end_by_lid(fabric, lowest_lid))
		lowest_lid++;
	request.attribute = SMP_LFT;
	request.done = block_was_reread;
	request.subject = scan->survey;
	request.modifier = lowest_lid / LFT_BLOCK;
	for (u32 s = 0; check_lfts && s < fabric->switch_count; s++) {
		request.target = &fabric->nodes[s]->ports[0].end->target;
		mad_submit(&scan->smps, &request);
	}
	scan_wait(scan, &scan->pending);
}

bool scan_recheck(struct survey_scan *scan, bool check_lfts)
{
	struct survey *survey = scan->survey;
	struct string change = { "the subnet manager changed the routes" };
	struct recheck recheck = { 0 };

	check_lfts &= survey->lfts != NULL;
	reread(scan, &recheck, check_lfts);
	if (!recheck.first && !recheck.rerouted)
		return false;
	if (recheck.how)
		change = string_format("%s %s", fabric_port_name(recheck.first).text, recheck.how);
	else if (recheck.first)
		change = string_format("%s stopped answering",
				       fabric_node_name(recheck.first->node).text);
	if (recheck.changed_ports > 1)
		string_append(&change, ", and %u ports changed in all", recheck.changed_ports);
	if (check_lfts && recheck.rerouted) {
		free(survey->lfts);
		survey->lfts = NULL;
		string_append(&change, ". The routes were therefore not checked");
	}
	survey_add_gap(survey, recheck.first ? recheck.first->node->guid : 0,
		       "The fabric changed during the scan: %s.", change.text);
	return true;
}
