// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/sm/sweep/changes.h"

#include <inttypes.h>

#include "userspace/lib/util/memory.h"
#include "userspace/sm/log.h"
#include "userspace/sm/sweep/steps.h"

/* A link flaps if it comes up this often, each time within a minute of the last. */
#define FLAP_COUNT 3
/* A reboot alone brings a host's link up three times: for the firmware, PXE and the driver. */
#define HOST_FLAP_COUNT 4
#define FLAP_MS 60000
#define MAX_LINKS_LOGGED 50

struct flap {
	u64 last_ms;
	u32 count;
};

struct comparison {
	struct sm *sm;
	u64 now_ms;
	u32 changes;
	struct key_map flaps; /* the records to keep for the next sweep */
};

static bool same_link(const struct fabric_port *port, const struct fabric_port *other)
{
	return other && other->peer && port->peer && other->peer->number == port->peer->number &&
	       other->peer->node->guid == port->peer->node->guid;
}

static u64 flap_key(const struct fabric_port *port)
{
	return fabric_place_key(port->node->guid, port->number);
}

/* Carries a link's record over to this sweep. Returns whether it flaps. */
static bool track(struct comparison *c, struct fabric_port *port, bool came_up)
{
	const struct flap *known = key_map_get(&c->sm->flaps, flap_key(port));
	struct flap flap =
		known && c->now_ms < known->last_ms + FLAP_MS ? *known : (struct flap){ 0 };
	u32 limit = port->peer && fabric_is_switch(port->peer->node) ? FLAP_COUNT : HOST_FLAP_COUNT;

	if (came_up)
		flap = (struct flap){ c->now_ms, flap.count + 1 };
	if (flap.count && !key_map_get(&c->flaps, flap_key(port)))
		key_map_put(&c->flaps, flap_key(port), memory_dup(&flap, sizeof(flap)));
	if (came_up && flap.count == limit)
		log_line(
			"The link between %s and %s is flapping; routes avoid it, where they can, until it has been steady for a minute.",
			fabric_port_name(port).text, fabric_port_name(port->peer).text);
	if (flap.count >= limit)
		sm_sweep_by(c->sm, flap.last_ms + FLAP_MS);
	return flap.count >= limit;
}

static void log_link(struct comparison *c, const struct fabric_port *port, const char *news)
{
	if (c->changes++ < MAX_LINKS_LOGGED)
		log_line("The link between %s and %s %s.", fabric_port_name(port).text,
			 fabric_port_name(port->peer).text, news);
}

static void log_link_problems(const struct comparison *c, const struct fabric_port *port,
			      const struct fabric_port *old)
{
	struct link_mode mode, best;

	if (port->peer_error == FABRIC_PEER_SILENT &&
	    !(old && old->peer_error == FABRIC_PEER_SILENT))
		log_rarely(c->now_ms,
			   "There is a link on %s, but %s does not answer. It is left out.",
			   fabric_port_name(port).text,
			   old && old->peer ? fabric_node_name(old->peer->node).text :
					      "the node at its other end");
	if (!fabric_port_leads_link(port) ||
	    (same_link(port, old) && fabric_port_state(port) == SMP_PORT_ACTIVE))
		return;
	mode = fabric_port_mode(port);
	best = fabric_port_best_mode(port);
	if (smp_mode_mbps(mode) < smp_mode_mbps(best))
		log_rarely(c->now_ms,
			   "The link between %s and %s runs at %s, though both ends allow %s.",
			   fabric_port_name(port).text, fabric_port_name(port->peer).text,
			   fabric_mode_name(mode).text, fabric_mode_name(best).text);
}

static void compare_port(struct comparison *c, struct fabric_port *port)
{
	const struct fabric_port *old = fabric_same_port(c->sm->fabric, port);
	bool came_up = fabric_port_leads_link(port) && !link_restarts_has(c->sm, port) &&
		       (!same_link(port, old) || (fabric_port_state(port) == SMP_PORT_INIT &&
						  fabric_port_state(old) > SMP_PORT_INIT));
	bool flapping;

	log_link_problems(c, port, old);
	if (!c->sm->fabric || (!came_up && !c->sm->flaps.count))
		return;
	flapping = track(c, port, came_up);
	if (flapping && port->peer)
		port->avoided = port->peer->avoided = FABRIC_AVOID_FAULTY;
	else if (came_up)
		log_link(c, port, same_link(port, old) ? "went down and is up again" : "is up");
}

void changes_log_fabric(struct sm *sm, struct fabric *fabric)
{
	struct comparison c = { .sm = sm, .now_ms = sm_now(sm) };

	if (sm->fabric)
		fabric_for_all_ports(old, sm->fabric)
			if (fabric_port_leads_link(old) && !old->avoided &&
			    !link_restarts_has(sm, old) &&
			    !same_link(old, fabric_same_port(fabric, old)))
				log_link(&c, old, "is gone");
	fabric_for_all_ports(port, fabric)
		compare_port(&c, port);
	if (c.changes > MAX_LINKS_LOGGED)
		log_line("Another %u links changed.", c.changes - MAX_LINKS_LOGGED);
	key_map_free_values(&sm->flaps);
	sm->flaps = c.flaps;
}

bool changes_log_routes(const struct fabric *fabric, const struct routes *routes)
{
	const struct route_quality *quality = &routes->quality;

	for (u32 engine = 0; engine < ENGINES; engine++)
		if (routes->refused_engines & 1 << engine)
			log_line(
				"The %s engine's routes could deadlock on this fabric, so %s is used instead.",
				engine_names[engine], engine_names[routes->engine]);
	if (quality->loop_channel != GRAPH_NONE) {
		const struct graph_channel *channel =
			&routes->graph.channels[quality->loop_channel];

		log_line(
			"The new routes have a credit loop through %s, and are not sent. Please report this.",
			fabric_port_name(&fabric->nodes[channel->from]->ports[channel->port]).text);
	}
	if (quality->unreachable)
		log_line("The new routes have %" PRIu64
			 " dead ends, and are not sent. Please report this.",
			 quality->unreachable);
	return routes_verified(routes);
}

void changes_log_sweep(const struct sm *sm, bool notable)
{
	const struct sweep_report *report = &sm->report;
	const struct fabric *fabric = sm->fabric;
	u32 hosts = fabric_host_count(fabric);

	(notable ? log_line : log_detail)(
		"%s: %u %s and %u host %s, with at most %u routes on a link. The sweep took %" PRIu64
		" ms and %" PRIu64 " SMPs, and wrote %" PRIu64 " unicast blocks.",
		report->complete ? "The subnet is up" : "Part of the subnet is not up",
		fabric->switch_count, plural(fabric->switch_count, "switch", "switches"), hosts,
		plural(hosts, "port", "ports"), sm->routes->quality.max_load, report->duration_ms,
		report->smps, report->lft_blocks);
}
