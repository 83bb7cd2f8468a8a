// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/sm/drains.h"

#include <inttypes.h>

#include "userspace/lib/fabric/names.h"
#include "userspace/lib/fabric/topology.h"
#include "userspace/lib/util/memory.h"
#include "userspace/sm/version_line.h"

const char *const drain_state_names[DRAIN_STATES] = { "idle", "in use", "absent" };

static void add_drained_place(struct drains *drains, const struct drain_end *end)
{
	static bool present;

	if (end->guid)
		key_map_put(&drains->places, fabric_place_key(end->guid, end->port), &present);
}

void drains_add(struct drains *drains, const struct drain *drain)
{
	*MEMORY_APPEND(drains->list, drains->count) = *drain;
	add_drained_place(drains, &drain->ends[0]);
	add_drained_place(drains, &drain->ends[1]);
}

void drains_free(struct drains *drains)
{
	free(drains->list);
	key_map_clear(&drains->places);
	*drains = (struct drains){ 0 };
}

/* A line is "at GUID PORT DESCRIPTION". For a cable, a line with "to" may follow it. */
int drains_parse(struct drains *drains, struct text *text)
{
	for (char *line; (line = text_line(text));) {
		struct drain *last = drains->count ? &drains->list[drains->count - 1] : NULL;
		const char *word, *guid, *port;
		struct drain_end end = { 0 };
		u64 number;

		if (version_line_check(text, line, VERSION_LINE(DRAINS_FILE)))
			return -EINVAL;
		if (!*line || *line == '#')
			continue;
		word = strsep(&line, " ");
		guid = strsep(&line, " ");
		port = strsep(&line, " ");
		if (!port || !text_number(guid, UINT64_MAX, &end.guid) || !end.guid ||
		    !text_number(port, TOPOLOGY_MAX_PORTS, &number))
			return text_fail(text, "this is not a GUID and a port");
		end.port = number;
		snprintf(end.description, sizeof(end.description), "%s", line ? line : "");
		if (!strcmp(word, "at")) {
			drains_add(drains, &(struct drain){ { end } });
		} else if (!strcmp(word, "to") && last && !last->ends[1].guid) {
			last->ends[1] = end;
			add_drained_place(drains, &end);
		} else {
			return text_fail(text,
					 "a line starts with \"at\", or with \"to\" after one");
		}
	}
	return 0;
}

void drains_write(const struct drains *drains, FILE *stream)
{
	fputs(VERSION_LINE(DRAINS_FILE) "\n", stream);
	array_for_each(drain, drains->list, drains->count)
		for (u32 i = 0; i < 2 && drain->ends[i].guid; i++)
			fprintf(stream, "%s 0x%016" PRIx64 " %u %s\n", i ? "to" : "at",
				drain->ends[i].guid, drain->ends[i].port,
				drain->ends[i].description);
}

static bool is_drained_place(const struct drains *drains, u64 guid, u8 port)
{
	return drains->count && key_map_get(&drains->places, fabric_place_key(guid, port));
}

bool drains_cover(const struct drains *drains, u64 guid, u8 port)
{
	return is_drained_place(drains, guid, 0) || is_drained_place(drains, guid, port);
}

/* Counts the reasons for which a link is drained: its cable, and the node at each end. */
static u32 count_drain_reasons(const struct drains *drains, const struct fabric_port *port)
{
	const struct fabric_port *peer = port->peer;

	return is_drained_place(drains, port->node->guid, 0) +
	       (peer && is_drained_place(drains, peer->node->guid, 0)) +
	       (is_drained_place(drains, port->node->guid, port->number) ||
		(peer && is_drained_place(drains, peer->node->guid, peer->number)));
}

bool drains_cover_link(const struct drains *drains, const struct fabric_port *port)
{
	return count_drain_reasons(drains, port);
}

/*
 * A faulty link is used in preference to a drained one, and a drained switch is not reached through
 * another drained switch or cable if there is any other way.
 */
void drains_apply(const struct drains *drains, struct fabric *fabric)
{
	if (!drains->count)
		return;
	fabric_for_all_ports(port, fabric) {
		u32 reasons = port->peer ? count_drain_reasons(drains, port) : 0;

		if (reasons)
			port->avoided = FABRIC_AVOID_FAULTY + reasons;
	}
}

static bool is_served_host(const struct drains *drains, const struct fabric_port *port)
{
	return port->peer && port->peer->end && fabric_end_is_host(port->peer->end) &&
	       !drains_cover_link(drains, port);
}

/* Gives the label `first + 1` to each switch that `first` reaches, and counts their hosts. */
static u32 label_undrained_part(const struct drains *drains, const struct fabric *fabric, u32 first,
				u32 *labels, u32 *queue)
{
	u32 count = 0, hosts = 0;

	labels[first] = first + 1;
	queue[count++] = first;
	for (u32 i = 0; i < count; i++) {
		fabric_for_each_port(port, fabric->nodes[queue[i]]) {
			const struct fabric_node *next = port->peer ? port->peer->node : NULL;

			hosts += is_served_host(drains, port);
			if (!next || !fabric_is_switch(next) || labels[next->index] ||
			    drains_cover_link(drains, port))
				continue;
			labels[next->index] = first + 1;
			queue[count++] = next->index;
		}
	}
	return hosts;
}

static u32 label_of_host(const struct fabric_end_port *end, const u32 *labels)
{
	const struct fabric_port *port = end->port->number ? end->port->peer : end->port;

	return port && fabric_is_switch(port->node) ? labels[port->node->index] : 0;
}

bool *drains_cut_off(const struct drains *drains, const struct fabric *fabric)
{
	bool *cut_off = memory_alloc(fabric->end_count, sizeof(*cut_off));
	u32 *labels = memory_alloc(fabric->switch_count, sizeof(*labels));
	u32 *queue = memory_alloc(fabric->switch_count, sizeof(*queue));
	u32 largest = 0, most_hosts = 0;

	for (u32 s = 0; s < fabric->switch_count; s++) {
		u32 hosts = labels[s] ? 0 : label_undrained_part(drains, fabric, s, labels, queue);

		if (hosts > most_hosts ||
		    (hosts == most_hosts && label_of_host(fabric->self, labels) == s + 1)) {
			most_hosts = hosts;
			largest = s + 1;
		}
	}
	for (u32 i = 0; i < fabric->end_count; i++) {
		const struct fabric_end_port *end = fabric->ends[i];

		cut_off[i] = (fabric_end_is_host(end) || end == fabric->self) &&
			     (drains_cover_link(drains, end->port) ||
			      label_of_host(end, labels) != largest);
	}
	free(labels);
	free(queue);
	return cut_off;
}

static bool link_has_host_routes(const struct fabric_port *port, const struct routes *routes)
{
	u32 c;

	if (!fabric_is_switch(port->node))
		return fabric_end_is_host(port->end);
	if (!fabric_is_switch(port->peer->node))
		return fabric_end_is_host(port->peer->end);
	c = graph_channel_at(&routes->graph, port->node->index, port->number);
	return c != GRAPH_NONE &&
	       (routes->load[c] || routes->load[routes->graph.channels[c].reverse]);
}

enum drain_state drain_state(const struct drain *drain, const struct fabric *fabric,
			     const struct routes *routes)
{
	enum drain_state state = DRAIN_ABSENT;

	for (u32 i = 0; i < 2; i++) {
		struct fabric_node *node = key_map_get(&fabric->nodes_by_guid, drain->ends[i].guid);

		for (u32 number = 1; node && number <= node->port_count; number++) {
			const struct fabric_port *port = &node->ports[number];

			if (!port->peer || (drain->ends[i].port && drain->ends[i].port != number))
				continue;
			if (link_has_host_routes(port, routes))
				return DRAIN_IN_USE;
			state = DRAIN_IDLE;
		}
	}
	return state;
}

static struct string drain_end_name(const struct drain_end *end)
{
	struct string name = { "" };

	if (end->port)
		name = string_format("port %u of ", end->port);
	string_append(&name, "\"%s\" (0x%" PRIx64 ")",
		      fabric_name_of(end->guid, end->description).text, end->guid);
	return name;
}

struct string drain_name(const struct drain *drain)
{
	struct string first = drain_end_name(&drain->ends[0]);

	return drain->ends[1].guid ? string_format("the cable between %s and %s", first.text,
						   drain_end_name(&drain->ends[1]).text) :
				     first;
}
