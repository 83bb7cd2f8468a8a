// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/sm/health/findings.h"

#include <inttypes.h>

#include "userspace/lib/util/memory.h"
#include "userspace/sm/log.h"

#define TOPOLOGY_KINDS                                                              \
	(1u << DIAG_LOST_SWITCH | 1u << DIAG_LOST_LINK | 1u << DIAG_DEGRADED_LINK | \
	 1u << DIAG_SLOW_LINK | 1u << DIAG_IMBALANCE)
#define COUNTER_KINDS \
	(1u << DIAG_LINK_FLAPS | 1u << DIAG_ERRORS | 1u << DIAG_DISCARDS | 1u << DIAG_OLD_ERRORS)

static bool place_passes(const struct sm *sm, const struct diag_place *place,
			 bool (*test)(const struct sm *sm, const struct fabric_port *port))
{
	const struct fabric_node *node = key_map_get(&sm->fabric->nodes_by_guid, place->node_guid);

	return node && place->port <= node->port_count && node->ports[place->port].peer &&
	       test(sm, &node->ports[place->port]);
}

bool findings_any_port(const struct sm *sm, const struct diag_finding *finding,
		       bool (*test)(const struct sm *sm, const struct fabric_port *port))
{
	array_for_each(place, finding->related, finding->related_count)
		if (place_passes(sm, place, test))
			return true;
	return place_passes(sm, &finding->from, test);
}

static bool place_is_drained(const struct drains *drains, const struct diag_place *place)
{
	return place->node && drains_cover(drains, place->node_guid, place->port);
}

/* A switch also counts as drained if each of its cables is. */
static bool is_about_drained(const struct drains *drains, const struct diag_finding *finding)
{
	bool all = finding->related_count;

	if (finding->kind > DIAG_SLOW_LINK)
		return false;
	array_for_each(place, finding->related, finding->related_count)
		all &= place_is_drained(drains, place);
	return all || place_is_drained(drains, &finding->from) ||
	       place_is_drained(drains, &finding->to);
}

static void examine_survey(struct sm *sm, const struct diag_request *request)
{
	struct diag_result found = diag_examine(request), *result = &sm->health->result;

	array_for_each(finding, found.findings, found.finding_count) {
		if (is_about_drained(&sm->drains, finding))
			continue;
		*MEMORY_APPEND(result->findings, result->finding_count) = *finding;
		*finding = (struct diag_finding){ 0 };
	}
	diag_result_free(&found);
}

static void add_avoided_link(struct health *health, const struct fabric_port *port)
{
	const struct erring_link *erring = erring_links_find(&health->erring, port);
	bool for_errors = erring && erring->avoided;
	struct diag_finding *finding =
		diag_add(&health->result, for_errors ? DIAG_ERRORS : DIAG_LINK_FLAPS, DIAG_FAULT,
			 "The link between %s port %u and %s port %u %s.",
			 fabric_node_description(port->node).text, port->number,
			 fabric_node_description(port->peer->node).text, port->peer->number,
			 for_errors ? "keeps making errors, so routes avoid it" : "is flapping");

	finding->from = diag_place_of(port);
	finding->to = diag_place_of(port->peer);
	finding->rising = true;
	finding->action = memory_strdup(
		for_errors ?
			string_format(
				"Drain it, replace the cable and undrain it. Otherwise routes return when it has made no error for %" PRIu64
				" minutes.",
				erring->off_ms / 60000)
				.text :
			"Reseat the cable at both ends, or replace it.");
}

/* One end is enough, because an adapter's agent is silent while its host boots. */
static bool link_is_unread(const struct sm *sm, const struct fabric_port *port)
{
	const struct health *health = sm->health;
	const struct fabric_port *then = fabric_same_port(health->polled, port);

	return (fabric_is_switch(port->node) || !sm->config->perfmgr_ignore_cas) && then &&
	       then->peer && fabric_port_state(then) == SMP_PORT_ACTIVE &&
	       !counters_of(health->counters.read, port) &&
	       !counters_of(health->counters.read, port->peer) &&
	       !drains_cover_link(&sm->drains, port);
}

/* Only the SM knows which links it avoids, and which counters it asked for in vain. */
static void add_own_findings(struct sm *sm)
{
	struct diag_place *unread = NULL;
	struct diag_finding *finding;
	u32 count = 0;

	fabric_for_all_ports(port, sm->fabric) {
		if (!fabric_port_leads_link(port))
			continue;
		if (port->avoided == FABRIC_AVOID_FAULTY)
			add_avoided_link(sm->health, port);
		if (link_is_unread(sm, port))
			*MEMORY_APPEND(unread, count) = diag_place_of(port);
	}
	if (!count)
		return;
	finding = diag_add(
		&sm->health->result, DIAG_UNREAD, DIAG_UNKNOWN,
		"The counters of %u %s could not be read, so errors there would not be seen.",
		count, plural(count, "link", "links"));
	finding->from = *unread;
	finding->from.node = memory_strdup(unread->node);
	finding->related = unread;
	finding->related_count = count;
}

/*
 * diag_examine() merges the findings about one cable. Counters are examined apart, so that old
 * counts, which are no problem here, cannot hide a slow link.
 */
void findings_collect(struct sm *sm)
{
	struct health *health = sm->health;
	struct survey survey = { .fabric = sm->fabric, .parts = SURVEY_PORT_INFO };
	struct diag_request request = { .survey = &survey,
					.kinds = TOPOLOGY_KINDS,
					.baseline = &health->baseline.topology,
					.routes = sm->routes,
					.fresh_load = health->fresh.load };

	diag_result_free(&health->result);
	examine_survey(sm, &request);
	survey.counters = health->counters.totals;
	survey.earlier_counters = health->counters.earlier;
	request = (struct diag_request){ .survey = &survey,
					 .kinds = COUNTER_KINDS,
					 .routes = sm->routes };
	if (survey.counters)
		examine_survey(sm, &request);
	add_own_findings(sm);
	diag_sort(&health->result);
}
