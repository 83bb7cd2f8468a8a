// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/examine/checks.h"

/* Returns the worst of the faults that keep MADs from reaching a node, or NULL. */
static struct diag_finding *find_obstacle(const struct examination *e)
{
	const u32 obstacles = 1u << DIAG_NO_MASTER | 1u << DIAG_DUPLICATE_LID |
			      1u << DIAG_FORWARDING_LOOP | 1u << DIAG_UNREACHABLE |
			      1u << DIAG_STUCK_PORT;

	array_for_each(finding, e->result.findings, e->result.finding_count)
		if (finding->severity == DIAG_FAULT && obstacles >> finding->kind & 1)
			return finding;
	return NULL;
}

/* A gap that such a fault explains is a part of that finding. */
static void report_gaps(struct examination *e)
{
	if (!examine_wants(e, DIAG_UNREAD))
		return;
	array_for_each(gap, e->survey->gaps, e->survey->gap_count) {
		const struct fabric_node *node = key_map_get(&e->fabric->nodes_by_guid, gap->guid);
		struct diag_finding *finding = gap->secondary ? find_obstacle(e) : NULL;

		if (finding) {
			finding_evidence(finding, "%s", gap->sentence);
			continue;
		}
		finding = diag_add(&e->result, DIAG_UNREAD, DIAG_UNKNOWN, "%s", gap->sentence);
		if (node)
			finding->from = diag_place_of(node->ports);
	}
}

static void drop_unwanted(struct examination *e)
{
	array_for_each(finding, e->result.findings, e->result.finding_count)
		if (!examine_wants(e, finding->kind))
			finding_drop(finding);
	diag_sort(&e->result);
}

struct diag_result diag_examine(const struct diag_request *request)
{
	struct examination e = { .request = request,
				 .survey = request->survey,
				 .fabric = request->survey->fabric,
				 .host_count = fabric_host_count(request->survey->fabric) };

	for (u32 i = 0; i < request->host_count; i++)
		key_map_put(&e.scope, request->hosts[i]->guid, request->hosts[i]);
	tree_recognise(&e.tree, e.fabric);

	/* Causes come before their effects. */
	examine_managers(&e);
	examine_lids(&e);
	examine_baseline(&e);
	examine_unknown_peers(&e);
	examine_cabling(&e);
	examine_links(&e);
	examine_membership(&e);
	examine_firmware(&e);
	examine_forwarding(&e);
	examine_counters(&e);

	drop_unwanted(&e);
	examine_common_causes(&e);
	examine_reach(&e);
	report_gaps(&e);
	diag_sort(&e.result);

	tree_free(&e.tree);
	key_map_clear(&e.explained_ports);
	key_map_clear(&e.lost_pairs);
	key_map_clear(&e.scope);
	key_map_clear(&e.bad_lids);
	free(e.on_shortest_paths);
	return e.result;
}
