// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * One cause gives one finding. A bad cable may be slow, have errors and keep its host out of a
 * group, and a switch that has restarted makes each of its links flap.
 */
#include "userspace/lib/examine/checks.h"

#define FEWEST_CABLES 3

static bool is_about_cable(const struct diag_finding *finding)
{
	return finding->summary && finding->to.node &&
	       ((finding->kind >= DIAG_STUCK_PORT && finding->kind <= DIAG_SLOW_LINK) ||
		(finding->kind == DIAG_IPOIB_GROUP && finding->related_count == 1));
}

/* The findings are sorted, so the first about a cable is its worst. */
static void merge_by_cable(struct examination *e, struct key_map *by_port)
{
	array_for_each(finding, e->result.findings, e->result.finding_count) {
		const struct fabric_port *port = place_port(e->fabric, &finding->from);
		struct diag_finding *worst;

		if (!is_about_cable(finding))
			continue;
		worst = key_map_get(by_port, (uintptr_t)port);
		if (worst) {
			finding_evidence(worst, "%s %s", finding->summary, finding->evidence);
			finding_drop(finding);
		} else {
			key_map_put(by_port, (uintptr_t)port, finding);
			key_map_put(by_port, (uintptr_t)port->peer, finding);
		}
	}
}

static struct diag_finding *finding_of_kind(const struct key_map *by_port,
					    const struct fabric_port *port, u32 kind)
{
	struct diag_finding *finding = key_map_get(by_port, (uintptr_t)port);

	return finding && finding->kind == kind && is_about_cable(finding) ? finding : NULL;
}

static void merge_by_switch(const struct key_map *by_port, const struct fabric_node *node, u32 kind)
{
	static const char *const troubles[] = {
		[DIAG_STUCK_PORT] = "are not Active",
		[DIAG_LINK_FLAPS] = "went down or retrained",
		[DIAG_ERRORS] = "have errors",
		[DIAG_DISCARDS] = "drop packets",
		[DIAG_DEGRADED_LINK] = "are slower than they can be",
		[DIAG_SLOW_LINK] = "are slower than their like",
	};
	struct diag_finding merged = {
		.kind = kind, .severity = DIAG_ADVICE, .routes = -1, .hosts = -1
	};
	struct diag_finding *last = NULL;
	u32 cables = 0, affected = 0;

	fabric_for_each_port(port, node) {
		cables += leads_to_switch(port) || leads_to_host(port);
		affected += finding_of_kind(by_port, port, kind) != NULL;
	}
	if (affected < FEWEST_CABLES || 4 * affected < 3 * cables)
		return;
	merged.summary =
		memory_strdup(string_format("%u of the %u links of %s %s.", affected, cables,
					    place_text(node->ports).text, troubles[kind])
				      .text);
	merged.from = diag_place_of(node->ports);
	fabric_for_each_port(port, node) {
		struct diag_finding *finding = finding_of_kind(by_port, port, kind);

		if (!finding)
			continue;
		if (!last)
			finding_evidence(&merged, "For example: %s %s", finding->summary,
					 finding->evidence);
		merged.severity = min_u32(merged.severity, finding->severity);
		merged.rising |= finding->rising;
		merged.weight += finding->weight;
		finding_relate(&merged, port);
		finding_drop(finding);
		last = finding;
	}
	finding_action(
		&merged,
		"The switch is the likely cause. Check its power, temperature, settings and log.");
	if (last)
		*last = merged;
	else
		finding_drop(&merged);
}

void examine_common_causes(struct examination *e)
{
	struct key_map by_port = { 0 };

	merge_by_cable(e, &by_port);
	for (u32 s = 0; s < e->fabric->switch_count && by_port.count; s++)
		for (u32 kind = DIAG_STUCK_PORT; kind <= DIAG_SLOW_LINK; kind++)
			merge_by_switch(&by_port, e->fabric->nodes[s], kind);
	key_map_clear(&by_port);
	diag_sort(&e->result);
}
