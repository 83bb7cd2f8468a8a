// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/sm/report/status.h"

#include <inttypes.h>
#include <unistd.h>

#include "userspace/lib/report/json.h"
#include "userspace/lib/util/memory.h"
#include "userspace/sm/log.h"
#include "userspace/sm/sa/sa.h"
#include "userspace/sm/unmet_settings.h"

#define MAX_LISTED 1000
#define MAX_PRINTED 20

struct status_port status_describe_port(const struct fabric_port *port)
{
	struct status_port described = { .port = port->number };

	SET_TEXT(described.node, fabric_node_description(port->node).text);
	SET_TEXT(described.guid, fabric_guid_text(port->node->guid).text);
	return described;
}

struct status_routes status_describe_routes(const struct routes *routes)
{
	struct status_routes described = {
		.proven = routes_verified(routes),
		.repaired = routes->repaired,
		.max_link_load = routes->quality.max_load,
		.load_lower_bound = routes->quality.load_bound,
		.max_hops = routes->quality.max_hops,
	};

	SET_TEXT(described.engine, engine_names[routes->engine]);
	return described;
}

static const char *problem_of(const struct fabric_port *port)
{
	if (port->peer_error)
		return port->peer_error == FABRIC_PEER_SILENT ? "neighbour does not answer" :
								"neighbour has a duplicate GUID";
	if (sm_port(port)->unmet & UNMET_PROBLEMS)
		return unmet_kinds[__builtin_ctz(sm_port(port)->unmet)].text;
	if (!port->peer || !fabric_port_leads_link(port))
		return NULL;
	return fabric_port_state(port) == SMP_PORT_ACTIVE &&
			       fabric_port_state(port->peer) == SMP_PORT_ACTIVE ?
		       NULL :
		       "link is not Active";
}

static struct status_link *describe_link(struct status_link *link, const struct fabric_port *port)
{
	link->from = status_describe_port(port);
	if (port->peer)
		link->to = status_describe_port(port->peer);
	return link;
}

static void list_if_faulty(struct sm_status *status, const struct fabric_port *port)
{
	struct status_link *link;

	if (fabric_link_is_degraded(port) && status->fabric.degraded_links++ < MAX_LISTED) {
		link = describe_link(
			MEMORY_APPEND(status->degraded_links, status->degraded_link_count), port);
		SET_TEXT(link->active, fabric_mode_name(fabric_port_mode(port)).text);
		SET_TEXT(link->possible, fabric_mode_name(fabric_port_best_mode(port)).text);
	}
	if (problem_of(port) && status->fabric.problems++ < MAX_LISTED) {
		link = describe_link(MEMORY_APPEND(status->problems, status->problem_count), port);
		SET_TEXT(link->problem, problem_of(port));
	}
}

static struct status_port describe_place(const char *name, u64 guid, u8 port)
{
	struct status_port described = { .port = port };

	SET_TEXT(described.node, string_or(name, ""));
	SET_TEXT(described.guid, guid ? fabric_guid_text(guid).text : "");
	return described;
}

static void copy_finding(struct diag_finding *copy, const struct diag_finding *finding)
{
	json_object *object = fields_to_json(diag_finding_fields, finding);

	fields_from_json(diag_finding_fields, object, copy);
	json_object_put(object);
}

/* A finding that is a problem is also in `problems`, which is all that release 1.0.0 had. */
static void list_finding(struct sm_status *status, const struct diag_finding *finding,
			 enum health_verdict verdict)
{
	struct status_link *link;

	if (verdict == HEALTH_ACKNOWLEDGED && status->acknowledged_count < MAX_LISTED)
		copy_finding(MEMORY_APPEND(status->acknowledged, status->acknowledged_count),
			     finding);
	if (verdict == HEALTH_NOTICE && status->notice_count < MAX_LISTED)
		copy_finding(MEMORY_APPEND(status->notices, status->notice_count), finding);
	if (verdict != HEALTH_PROBLEM || status->fabric.problems++ >= MAX_LISTED)
		return;
	copy_finding(MEMORY_APPEND(status->findings, status->finding_count), finding);
	link = MEMORY_APPEND(status->problems, status->problem_count);
	link->from =
		describe_place(finding->from.node, finding->from.node_guid, finding->from.port);
	link->to = describe_place(finding->to.node, finding->to.node_guid, finding->to.port);
	SET_TEXT(link->problem, finding->summary);
	SET_TEXT(link->kind, diag_kind_names[finding->kind]);
}

static struct status_port describe_drain_end(const struct drain_end *end)
{
	return describe_place(fabric_name_of(end->guid, end->description).text, end->guid,
			      end->port);
}

static void describe_fabric(struct sm_status *status, const struct sm *sm)
{
	struct unmet_tally tallies[UNMET_KINDS];

	status->routes = status_describe_routes(sm->routes);
	status->fabric.switches = sm->fabric->switch_count;
	status->fabric.host_ports = fabric_host_count(sm->fabric);
	status->fabric.links = fabric_link_count(sm->fabric);
	status->fabric.multicast_groups = sm->sa->group_count;
	array_for_each(finding, sm->health->result.findings, sm->health->result.finding_count)
		list_finding(status, finding, health_judge(sm, finding));
	array_for_each(drain, sm->drains.list, sm->drains.count)
		*MEMORY_APPEND(status->drained, status->drained_count) =
			(struct status_drain){ describe_drain_end(&drain->ends[0]),
					       describe_drain_end(&drain->ends[1]),
					       drain_state(drain, sm->fabric, sm->routes) };
	fabric_for_all_ports(port, sm->fabric)
		list_if_faulty(status, port);
	unmet_count(sm->fabric, tallies);
	for (u32 kind = UNMET_FIRST_WARNING; kind < UNMET_KINDS; kind++) {
		struct status_warning *warning;

		if (!tallies[kind].ports)
			continue;
		warning = MEMORY_APPEND(status->warnings, status->warning_count);
		SET_TEXT(warning->warning, unmet_kinds[kind].text);
		warning->ports = tallies[kind].ports;
		warning->first = status_describe_port(tallies[kind].first);
	}
}

struct sm_status status_describe(const struct sm *sm)
{
	static const char *const roles[] = { "inactive", "discovering", "standby", "master" };
	struct sm_status status = { .priority = (int)sm->config->sm_priority,
				    .pid = getpid(),
				    .last_sweep = sm->report };

	SET_TEXT(status.port_guid, fabric_guid_text(sm->port_guid).text);
	SET_TEXT(status.role, roles[sm->state]);
	if (sm->state == SM_STANDBY) {
		SET_TEXT(status.master.port_guid, fabric_guid_text(sm->master.guid).text);
		SET_TEXT(status.master.name, sm->master.name.text);
	}
	for (u32 kind = 0; kind < SM_PROBLEMS; kind++)
		if (*sm->problems[kind].text)
			*MEMORY_APPEND(status.manager_problems, status.manager_problem_count) =
				sm->problems[kind];
	if (sm->fabric && !sm->reset_pending)
		describe_fabric(&status, sm);
	return status;
}

static void free_findings(struct diag_finding *findings, u32 count)
{
	array_for_each(finding, findings, count)
		fields_free(diag_finding_fields, finding);
	free(findings);
}

void status_free(struct sm_status *status)
{
	free_findings(status->findings, status->finding_count);
	free_findings(status->acknowledged, status->acknowledged_count);
	free_findings(status->notices, status->notice_count);
	free(status->drained);
	free(status->manager_problems);
	free(status->degraded_links);
	free(status->problems);
	free(status->warnings);
}

struct string status_port_text(struct status_port port)
{
	return string_format("port %u of \"%s\" (%s)", port.port, port.node, port.guid);
}

struct string status_routes_text(struct status_routes routes)
{
	return string_format("at most %u on a link (lower bound %u), up to %u hops, %s, engine %s",
			     routes.max_link_load, routes.load_lower_bound, routes.max_hops,
			     routes.proven ? "no credit loop" : "NOT PROVEN", routes.engine);
}

static void print_finding(FILE *stream, const struct diag_finding *finding, bool with_action)
{
	fprintf(stream, "    %s\n", string_or(finding->summary, ""));
	if (finding->evidence)
		fprintf(stream, "      %s\n", finding->evidence);
	if (finding->action && with_action)
		fprintf(stream, "      %s\n", finding->action);
}

static void print_rest(FILE *stream, u32 total)
{
	if (total > MAX_PRINTED)
		fprintf(stream, "    and %u more; see --json\n", total - MAX_PRINTED);
}

static void print_other_findings(FILE *stream, const char *heading,
				 const struct diag_finding *findings, u32 count)
{
	if (count)
		fprintf(stream, "  %-16s%u\n", heading, count);
	array_for_each(finding, findings, min_u32(count, MAX_PRINTED))
		print_finding(stream, finding, false);
	print_rest(stream, count);
}

/* After an incomplete sweep, some switch may still have its old table. */
static void print_drain(FILE *stream, const struct status_drain *drain, bool complete)
{
	static const char *const states[DRAIN_STATES] = {
		[DRAIN_IDLE] = "safe to power off",
		[DRAIN_IN_USE] = "IN USE, since some host has no other way",
		[DRAIN_ABSENT] = "not on the fabric",
	};

	if (drain->from.port)
		fprintf(stream, "  Drained         %s", status_port_text(drain->from).text);
	else
		fprintf(stream, "  Drained         \"%s\" (%s)", drain->from.node,
			drain->from.guid);
	if (*drain->to.guid)
		fprintf(stream, " to %s", status_port_text(drain->to).text);
	fprintf(stream, ": %s\n",
		drain->state == DRAIN_IDLE && !complete ?
			"drain it again to see whether it is safe" :
			states[drain->state]);
}

/* The first `finding_count` of the links stand for `findings`, which are printed in their place. */
static void print_links(FILE *stream, const char *heading, const struct status_link *links,
			u32 listed, u32 total, const struct diag_finding *findings,
			u32 finding_count)
{
	fprintf(stream, total ? "  %-16s%u\n" : "  %-16snone\n", heading, total);
	for (u32 i = 0; i < listed && i < MAX_PRINTED; i++) {
		if (i < finding_count) {
			print_finding(stream, &findings[i], true);
			continue;
		}
		fprintf(stream, "    %s", status_port_text(links[i].from).text);
		if (*links[i].to.guid)
			fprintf(stream, " to %s", status_port_text(links[i].to).text);
		if (*links[i].problem)
			fprintf(stream, ": %s\n", links[i].problem);
		else
			fprintf(stream, ": %s, could be %s\n", links[i].active, links[i].possible);
	}
	print_rest(stream, total);
}

static void print_sweep(FILE *stream, const struct sweep_report *sweep)
{
	char when[64] = "";
	struct tm parts;

	if (localtime_r(&sweep->ended, &parts))
		strftime(when, sizeof(when), "%F %T", &parts);
	fprintf(stream,
		"  Last sweep      %s, %" PRIu64 " ms, %" PRIu64 " SMPs, %" PRIu64 " timeouts\n",
		when, sweep->duration_ms, sweep->smps, sweep->timeouts);
}

void status_print(FILE *stream, const struct sm_status *status)
{
	const struct status_counts *fabric = &status->fabric;

	fprintf(stream, "%s port %d (%s)\n", status->device, status->port < 0 ? 0 : status->port,
		status->port_guid);
	fprintf(stream, "  Role            %s%s, priority %d\n",
		status->running ? "" : "NOT RUNNING; was ", status->role,
		status->priority < 0 ? 0 : status->priority);
	if (*status->master.port_guid)
		fprintf(stream, "  Master          %s\n", status->master.name);
	for (u32 i = 0; i < status->manager_problem_count; i++)
		fprintf(stream, "  PROBLEM         %s\n", status->manager_problems[i].text);
	if (status->last_sweep.count)
		print_sweep(stream, &status->last_sweep);
	if (!*status->routes.engine)
		return;
	fprintf(stream,
		"  Fabric          %s; switches %u, host ports %u, links %u, multicast groups %u\n",
		status->last_sweep.complete ? "up" : "PARTLY UP", fabric->switches,
		fabric->host_ports, fabric->links, fabric->multicast_groups);
	fprintf(stream, "  Routes          %s\n", status_routes_text(status->routes).text);
	print_links(stream, "Degraded links", status->degraded_links, status->degraded_link_count,
		    fabric->degraded_links, NULL, 0);
	print_links(stream, "Problems", status->problems, status->problem_count, fabric->problems,
		    status->findings, status->finding_count);
	print_other_findings(stream, "Acknowledged", status->acknowledged,
			     status->acknowledged_count);
	print_other_findings(stream, "Notices", status->notices, status->notice_count);
	array_for_each(drain, status->drained, status->drained_count)
		print_drain(stream, drain, status->last_sweep.complete);
	array_for_each(warning, status->warnings, status->warning_count)
		fprintf(stream, "  Warning         %s %s (%u %s in all)\n",
			status_port_text(warning->first).text, warning->warning, warning->ports,
			plural(warning->ports, "port", "ports"));
}
