// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Hosts that their P_Keys, or the terms of an IPoIB broadcast group, keep from the others. */
#include "userspace/lib/examine/checks.h"

/* A partition is meant for everyone if it has so many members for each host that it lacks. */
#define MEMBERS_FOR_EACH_ABSENT 7

struct partition_count {
	u32 members, full;
};

/* The SM's host is a full member of the default partition, and is rarely in the others. */
static bool is_counted(const struct fabric_end_port *end)
{
	return fabric_end_is_host(end) && end->pkey_capacity && !end->has_sm &&
	       fabric_end_is_active(end);
}

static bool has_partner(const struct fabric_end_port *end, const struct partition_count *counts)
{
	for (u32 i = 0; i < end->pkey_count; i++) {
		const struct partition_count *count = &counts[end->pkeys[i] & PKEY_BASE];

		if (end->pkeys[i] & PKEY_BASE &&
		    (end->pkeys[i] & PKEY_FULL ? count->members > 1 : count->full > 0))
			return true;
	}
	return false;
}

/* A host that is in a small partition instead has been kept apart on purpose. */
static bool is_in_minority(const struct fabric_end_port *end, const struct partition_count *counts,
			   u32 hosts)
{
	for (u32 i = 0; i < end->pkey_count; i++)
		if (end->pkeys[i] & PKEY_BASE &&
		    2 * counts[end->pkeys[i] & PKEY_BASE].members < hosts)
			return true;
	return false;
}

static void finish_hosts(struct diag_finding *finding, const char *what)
{
	free(finding->summary);
	finding->summary =
		memory_strdup(string_format("%s %s.", related_text(finding).text, what).text);
	finding->hosts = finding->related_count;
}

/* Adds a host to a finding, which is made for the first. */
static void add_host(struct examination *e, struct diag_finding **finding, enum diag_kind kind,
		     const struct fabric_end_port *end)
{
	if (!*finding)
		*finding = finding_at(e, end->port, kind, DIAG_FAULT, "%s", "");
	finding_relate(*finding, end->port);
}

static void examine_partitions(struct examination *e)
{
	struct partition_count *counts = memory_alloc(PKEY_BASE + 1, sizeof(*counts));
	struct diag_finding *finding = NULL;
	struct key_map reported = { 0 };
	u32 hosts = 0;

	fabric_for_each_end(end, e->fabric) {
		hosts += is_counted(end);
		for (u32 i = 0; i < end->pkey_count && is_counted(end); i++) {
			/* A port may have both the full and the limited P_Key. */
			counts[end->pkeys[i] & PKEY_BASE].members +=
				end->pkeys[i] == fabric_end_pkey(end, end->pkeys[i]);
			counts[end->pkeys[i] & PKEY_BASE].full += end->pkeys[i] >= PKEY_FULL;
		}
	}
	for (u32 pkey = 1; pkey <= PKEY_BASE; pkey++) {
		u32 members = counts[pkey].members;

		if (!members || members >= hosts ||
		    members < MEMBERS_FOR_EACH_ABSENT * (hosts - members))
			continue;
		finding = NULL;
		fabric_for_each_end(end, e->fabric) {
			if (is_counted(end) && !fabric_end_pkey(end, pkey) &&
			    (pkey == PKEY_DEFAULT || !is_in_minority(end, counts, hosts))) {
				add_host(e, &finding, DIAG_PARTITION, end);
				key_map_put(&reported, end->guid, end);
			}
		}
		if (!finding)
			continue;
		finish_hosts(finding,
			     string_format("%s not in partition 0x%04x",
					   finding->related_count == 1 ? "is" : "are", pkey)
				     .text);
		finding_evidence(finding, "%u other host ports are.", members);
		finding_action(finding,
			       "Add the port GUIDs to that partition in the subnet manager.");
	}
	finding = NULL;
	fabric_for_each_end(end, e->fabric)
		if (hosts > 1 && is_counted(end) && !has_partner(end, counts) &&
		    !key_map_get(&reported, end->guid))
			add_host(e, &finding, DIAG_PARTITION, end);
	if (finding) {
		finish_hosts(finding, "can talk to no other host");
		finding_evidence(
			finding,
			"Two ports need a partition in which one of them is a full member. Apart from the subnet manager's host, there is none.");
		finding_action(finding, "Add the port GUIDs to a partition in the subnet manager.");
	}
	key_map_clear(&reported);
	free(counts);
}

static void examine_group(struct examination *e, const struct survey_group *group)
{
	struct diag_finding *finding = NULL;
	const struct fabric_port *first = NULL;

	fabric_for_each_end(end, e->fabric) {
		if (!fabric_end_is_host(end) || !fabric_end_pkey(end, group->pkey) ||
		    (fabric_port_mtu(end->port) >= group->mtu &&
		     smp_mode_mbps(fabric_port_mode(end->port)) >= group->mbps))
			continue;
		first = first ? first : end->port;
		add_host(e, &finding, DIAG_IPOIB_GROUP, end);
	}
	if (!finding)
		return;
	finish_hosts(finding, string_format("cannot join the IPoIB group of partition 0x%04x",
					    group->pkey & PKEY_BASE)
				      .text);
	finding_evidence(
		finding,
		"The group needs %g Gb/s and an MTU of %u. The link of %s has %g Gb/s and %u.",
		group->mbps / 1000.0, smp_mtu_bytes(min_u32(group->mtu, SMP_MTU_4096)),
		place_text(first).text, smp_mode_mbps(fabric_port_mode(first)) / 1000.0,
		smp_mtu_bytes(fabric_port_mtu(first)));
	finding_action(finding,
		       "Fix the link, or lower the partition's rate or MTU in the subnet manager.");
}

void examine_membership(struct examination *e)
{
	if (!(e->survey->parts & SURVEY_PKEYS) || e->no_master)
		return;
	examine_partitions(e);
	array_for_each(group, e->survey->groups, e->survey->group_count)
		examine_group(e, group);
}
