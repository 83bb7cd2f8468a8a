// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A subnet has one master SM, which gives each end port LIDs of its own. */
#include "userspace/lib/examine/checks.h"

static void report_no_master(struct examination *e)
{
	u32 waiting = 0, others = 0, hidden = 0;
	struct diag_finding *finding;

	fabric_for_all_ports(port, e->fabric) {
		waiting +=
			fabric_port_leads_link(port) && fabric_port_state(port) != SMP_PORT_ACTIVE;
		hidden += port->peer_error != FABRIC_PEER_OK;
	}
	e->no_master = true;
	/* Links that are all Active had a master, and it may be among the nodes that are hidden. */
	if (hidden && !waiting)
		finding = diag_add(&e->result, DIAG_NO_MASTER, DIAG_UNKNOWN,
				   "No master subnet manager is among the nodes that answer.");
	else
		finding = diag_add(&e->result, DIAG_NO_MASTER, DIAG_FAULT,
				   "The fabric has no master subnet manager.");
	fabric_for_each_end(end, e->fabric) {
		if (end->has_sm || fabric_port_has(end->port, SMP_IS_SM)) {
			finding_relate(finding, end->port);
			others++;
		}
	}
	if (others)
		finding_evidence(finding, "An SM has opened %s, but does not answer as the master.",
				 related_text(finding).text);
	else
		finding_evidence(finding, "No port that answers runs an SM.");
	if (waiting)
		finding_evidence(finding, "Links that wait for one to become Active: %u.", waiting);
	finding_action(finding, "Start a subnet manager, or read the log of the one that ran.");
	finding->hosts = e->host_count;
}

void examine_managers(struct examination *e)
{
	struct diag_finding *finding;
	u32 masters = 0;

	if (!(e->survey->parts & SURVEY_MANAGERS))
		return;
	fabric_for_each_end(end, e->fabric)
		masters += fabric_end_is_master(end);
	if (!masters)
		report_no_master(e);
	if (masters < 2)
		return;
	finding = diag_add(&e->result, DIAG_TWO_MASTERS, DIAG_FAULT,
			   "The fabric has %u master subnet managers.", masters);
	fabric_for_each_end(end, e->fabric)
		if (fabric_end_is_master(end))
			finding_relate(finding, end->port);
	finding_evidence(finding, "%s each answer as the master.", related_text(finding).text);
	finding_action(finding, "Stop all but one, or give them the same SM_Key.");
	finding->hosts = e->host_count;
}

void examine_lids(struct examination *e)
{
	struct key_map owners = { 0 };

	fabric_for_each_end(end, e->fabric) {
		const struct fabric_end_port *first = NULL;
		struct diag_finding *finding;
		u32 shared = 0;

		for (u32 lid = end->lid; end->lid && lid < end->lid + (1u << end->lmc); lid++) {
			const struct fabric_end_port *owner = key_map_get(&owners, lid);

			if (!owner) {
				key_map_put(&owners, lid, end);
				continue;
			}
			key_map_put(&e->bad_lids, lid, end);
			first = owner;
			shared = lid;
		}
		e->duplicate_lids |= first != NULL;
		/* Until an SM has run, ports keep the LIDs that they had in other subnets. */
		if (!first || (e->no_master && !fabric_end_is_active(end)))
			continue;
		finding = diag_add(&e->result, DIAG_DUPLICATE_LID, DIAG_FAULT,
				   "%s and %s both have LID %u.", place_text(first->port).text,
				   place_text(end->port).text, shared);
		finding->from = diag_place_of(first->port);
		finding_relate(finding, end->port);
		finding_evidence(finding, "Packets for that LID can reach only one of them.");
		finding_action(
			finding,
			"Have the subnet manager sweep the whole fabric. If it returns, look for a second manager, or a LID that was set by hand.");
	}
	key_map_clear(&owners);
}
