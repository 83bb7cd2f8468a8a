// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/sm/health/erring_links.h"

#include <inttypes.h>

#include "userspace/lib/fabric/names.h"
#include "userspace/lib/util/memory.h"
#include "userspace/sm/health/counter_window.h"
#include "userspace/sm/log.h"

#define ERRING_POLLS 3
#define LONGEST_OFF_MS (24 * 3600000ull)

struct erring_link *erring_links_find(const struct erring_links *links,
				      const struct fabric_port *port)
{
	return key_map_get(&links->by_place, fabric_place_key(port->node->guid, port->number));
}

void erring_links_note(struct erring_links *links, const struct fabric_port *port, u64 now_ms)
{
	struct erring_link *link = erring_links_find(links, port);

	if (!link) {
		link = memory_alloc(1, sizeof(*link));
		link->guid = port->node->guid;
		link->port = port->number;
		key_map_put(&links->by_place, fabric_place_key(link->guid, link->port), link);
	}
	link->polls += !link->polls || link->last_ms != now_ms;
	link->last_ms = now_ms;
}

static struct fabric_port *port_of_erring(const struct erring_link *link,
					  const struct fabric *fabric)
{
	struct fabric_node *node = key_map_get(&fabric->nodes_by_guid, link->guid);
	struct fabric_port *port =
		node && link->port <= node->port_count ? &node->ports[link->port] : NULL;

	return port && port->peer && fabric_is_switch(port->peer->node) ? port : NULL;
}

/* Hosts are better off with errors on some links than with all of their traffic on a few. */
static bool can_spare_link(const struct erring_links *links, const struct fabric_node *node)
{
	u32 hosts = 0, cables = 0, avoided = 0;

	fabric_for_each_port(port, node) {
		const struct erring_link *link;

		if (!port->peer || !fabric_is_switch(port->peer->node)) {
			hosts += port->peer && fabric_end_is_host(port->peer->end);
			continue;
		}
		link = erring_links_find(links, fabric_port_leads_link(port) ? port : port->peer);
		cables++;
		avoided += port->avoided || (link && link->avoided);
	}
	return !hosts || 2 * (avoided + 1) <= cables;
}

static bool should_avoid(const struct erring_links *links, struct erring_link *link,
			 const struct fabric_port *port, u64 now_ms)
{
	if (now_ms >= link->last_ms + (link->avoided ? link->off_ms : COUNTER_WINDOW_MS))
		link->polls = 0;
	if (!port || link->polls < ERRING_POLLS)
		return link->avoided && link->polls;
	return link->avoided ||
	       (can_spare_link(links, port->node) && can_spare_link(links, port->peer->node));
}

bool erring_links_decide(struct erring_links *links, const struct fabric *fabric, u64 now_ms)
{
	struct erring_link *link;
	bool changed = false;

	for (size_t cursor = 0; (link = key_map_next(&links->by_place, &cursor));) {
		const struct fabric_port *port = port_of_erring(link, fabric);

		if (!link->avoided && now_ms >= link->last_ms + 2 * LONGEST_OFF_MS)
			link->off_ms = 0;
		if (should_avoid(links, link, port, now_ms) == link->avoided)
			continue;
		changed = true;
		link->avoided = !link->avoided;
		if (link->avoided)
			link->off_ms = link->off_ms ? min_u64(2 * link->off_ms, LONGEST_OFF_MS) :
						      COUNTER_WINDOW_MS;
		if (port && link->avoided)
			log_line(
				"The link between %s and %s keeps making errors; routes avoid it, where they can, until it has made none for %" PRIu64
				" minutes.",
				fabric_port_name(port).text, fabric_port_name(port->peer).text,
				link->off_ms / 60000);
		else if (port)
			log_line("The link between %s and %s is no longer avoided for its errors.",
				 fabric_port_name(port).text, fabric_port_name(port->peer).text);
	}
	return changed;
}

void erring_links_apply(const struct erring_links *links, struct fabric *fabric)
{
	const struct erring_link *link;

	for (size_t cursor = 0; (link = key_map_next(&links->by_place, &cursor));) {
		struct fabric_port *port = link->avoided ? port_of_erring(link, fabric) : NULL;

		if (port)
			port->avoided = port->peer->avoided = FABRIC_AVOID_FAULTY;
	}
}

void erring_links_free(struct erring_links *links)
{
	key_map_free_values(&links->by_place);
}
