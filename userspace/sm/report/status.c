// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/sm/report/status.h"

#include <inttypes.h>

#include "userspace/sm/sa/sa.h"

#define MAX_LISTED 1000
#define MAX_PRINTED 20

bool link_is_degraded(const struct port *port)
{
	return port_leads_link(port) && (port_mode(port).lanes < port_best_mode(port).lanes ||
					 port_mode(port).speed < port_best_mode(port).speed);
}

static const char *problem_of(const struct port *port)
{
	if (port->trouble)
		return port->trouble == PORT_MUTE ? "neighbour does not answer" :
						    "neighbour has a duplicate GUID";
	if (!port->peer || !port_leads_link(port))
		return NULL;
	if (port->avoided)
		return "link is flapping";
	return port_state(port) == SMP_PORT_ACTIVE && port_state(port->peer) == SMP_PORT_ACTIVE ?
		       NULL :
		       "link is not Active";
}

static json_object *list_link(json_object *list, const struct port *port)
{
	json_object *entry = json_append_object(list);

	json_add_port(entry, "from", port);
	if (port->peer)
		json_add_port(entry, "to", port->peer);
	return entry;
}

static void describe_fabric(json_object *status, const struct sm *sm)
{
	json_object *counts = json_add_object(status, "fabric");
	json_object *degraded = json_add_array(status, "degraded_links"),
		    *problems = json_add_array(status, "problems");
	u32 degraded_count = 0, problem_count = 0;

	for_each_node(node, sm->fabric) {
		for_each_port(port, node) {
			if (link_is_degraded(port) && degraded_count++ < MAX_LISTED) {
				json_object *entry = list_link(degraded, port);

				json_add_text(entry, "active", mode_name(port_mode(port)).text);
				json_add_text(entry, "possible",
					      mode_name(port_best_mode(port)).text);
			}
			if (problem_of(port) && problem_count++ < MAX_LISTED)
				json_add_text(list_link(problems, port), "problem",
					      problem_of(port));
		}
	}
	json_add_number(counts, "switches", sm->fabric->switch_count);
	json_add_number(counts, "host_ports", sm->fabric->end_count - sm->fabric->switch_count);
	json_add_number(counts, "links", fabric_link_count(sm->fabric));
	json_add_number(counts, "degraded_links", degraded_count);
	json_add_number(counts, "problems", problem_count);
	json_add_number(counts, "multicast_groups", sm->sa->group_count);
	json_add_routes(status, "routes", sm->routes);
}

json_object *status_describe(const struct sm *sm)
{
	static const char *const roles[] = { "inactive", "discovering", "standby", "master" };
	json_object *status = json_new_report(), *part;

	json_add_guid(status, "port_guid", sm->port_guid);
	json_add_text(status, "role", roles[sm->state]);
	json_add_number(status, "priority", sm->config->sm_priority);
	if (sm->state == SM_STANDBY) {
		part = json_add_object(status, "master");
		json_add_guid(part, "port_guid", sm->master.guid);
		json_add_text(part, "name", sm->master.name.text);
	}
	part = json_add_object(status, "last_sweep");
	json_add_number(part, "number", sm->report.count);
	json_add_number(part, "ended", sm->report.ended);
	json_add_flag(part, "complete", sm->report.complete);
	json_add_number(part, "duration_ms", sm->report.duration_ms);
	json_add_number(part, "routing_ms", sm->report.routing_ms);
	json_add_number(part, "smps", sm->report.smps);
	json_add_number(part, "timeouts", sm->report.timeouts);
	json_add_number(part, "unicast_blocks", sm->report.lft_blocks);
	if (sm->fabric && !sm->forget)
		describe_fabric(status, sm);
	return status;
}

void status_print_routes(FILE *stream, json_object *routes)
{
	fprintf(stream,
		"at most %" PRIu64 " on a link (lower bound %" PRIu64 "), up to %" PRIu64
		" hops, %s, engine %s\n",
		json_number(routes, "max_link_load"), json_number(routes, "load_lower_bound"),
		json_number(routes, "max_hops"),
		json_number(routes, "proven") ? "no credit loop" : "NOT PROVEN",
		json_text(routes, "engine"));
}

void status_print_port(FILE *stream, json_object *port)
{
	fprintf(stream, "port %" PRIu64 " of \"%s\" (%s)", json_number(port, "port"),
		json_text(port, "node"), json_text(port, "guid"));
}

static void print_links(FILE *stream, json_object *status, const char *key, const char *heading)
{
	json_object *list = json_object_object_get(status, key);
	u64 count = json_number(json_object_object_get(status, "fabric"), key);

	fprintf(stream, count ? "  %-16s%" PRIu64 "\n" : "  %-16snone\n", heading, count);
	for (size_t i = 0; i < json_length(list) && i < MAX_PRINTED; i++) {
		json_object *entry = json_object_array_get_idx(list, i),
			    *to = json_object_object_get(entry, "to");

		fputs("    ", stream);
		status_print_port(stream, json_object_object_get(entry, "from"));
		if (to) {
			fputs(" to ", stream);
			status_print_port(stream, to);
		}
		if (*json_text(entry, "problem"))
			fprintf(stream, ": %s\n", json_text(entry, "problem"));
		else
			fprintf(stream, ": %s, could be %s\n", json_text(entry, "active"),
				json_text(entry, "possible"));
	}
	if (count > MAX_PRINTED)
		fprintf(stream, "    and %" PRIu64 " more; see --json\n", count - MAX_PRINTED);
}

static void print_sweep(FILE *stream, json_object *sweep)
{
	time_t ended = (time_t)json_number(sweep, "ended");
	char when[64] = "";
	struct tm parts;

	if (!json_number(sweep, "number"))
		return;
	if (localtime_r(&ended, &parts))
		strftime(when, sizeof(when), "%F %T", &parts);
	fprintf(stream,
		"  Last sweep      %s, %" PRIu64 " ms, %" PRIu64 " SMPs, %" PRIu64 " timeouts\n",
		when, json_number(sweep, "duration_ms"), json_number(sweep, "smps"),
		json_number(sweep, "timeouts"));
}

void status_print(FILE *stream, json_object *status)
{
	json_object *fabric = json_object_object_get(status, "fabric"),
		    *master = json_object_object_get(status, "master");
	json_object *sweep = json_object_object_get(status, "last_sweep");

	fprintf(stream, "%s port %" PRIu64 " (%s)\n", json_text(status, "device"),
		json_number(status, "port"), json_text(status, "port_guid"));
	fprintf(stream, "  Role            %s%s, priority %" PRIu64 "\n",
		json_number(status, "running") ? "" : "NOT RUNNING; was ",
		json_text(status, "role"), json_number(status, "priority"));
	if (master)
		fprintf(stream, "  Master          %s\n", json_text(master, "name"));
	print_sweep(stream, sweep);
	if (!fabric)
		return;
	fprintf(stream,
		"  Fabric          %s; switches %" PRIu64 ", host ports %" PRIu64 ", links %" PRIu64
		", multicast groups %" PRIu64 "\n",
		json_number(sweep, "complete") ? "up" : "PARTLY UP",
		json_number(fabric, "switches"), json_number(fabric, "host_ports"),
		json_number(fabric, "links"), json_number(fabric, "multicast_groups"));
	fputs("  Routes          ", stream);
	status_print_routes(stream, json_object_object_get(status, "routes"));
	print_links(stream, status, "degraded_links", "Degraded links");
	print_links(stream, status, "problems", "Problems");
}
