// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/sm/report/json.h"

#include "userspace/lib/report/fields.h"
#include "userspace/lib/report/json.h"
#include "userspace/lib/util/memory.h"

#define FORMAT_VERSION 1

static bool has_far_end(const void *link)
{
	return *((const struct status_link *)link)->to.guid;
}

static bool has_sweep(const void *status)
{
	return ((const struct sm_status *)status)->pid >= 0;
}

static bool has_fabric(const void *status)
{
	return *((const struct sm_status *)status)->routes.engine;
}

static const struct field port_fields[] = {
	FIELD_TEXT(status_port, node, .keep_empty = true),
	FIELD_TEXT(status_port, guid),
	FIELD_NUMBER(status_port, port, UINT8_MAX),
	{ 0 },
};

static const struct field routes_fields[] = {
	FIELD_TEXT(status_routes, engine),
	FIELD_FLAG(status_routes, proven),
	FIELD_FLAG(status_routes, repaired),
	FIELD_NUMBER(status_routes, max_link_load, UINT32_MAX),
	FIELD_NUMBER(status_routes, load_lower_bound, UINT32_MAX),
	FIELD_NUMBER(status_routes, max_hops, UINT32_MAX),
	{ 0 },
};

static const struct field link_fields[] = {
	FIELD_OBJECT(status_link, from, port_fields),
	FIELD_OBJECT(status_link, to, port_fields, .optional = true, .present = has_far_end),
	FIELD_TEXT(status_link, active, .optional = true),
	FIELD_TEXT(status_link, possible, .optional = true),
	FIELD_TEXT(status_link, problem, .optional = true),
	FIELD_TEXT(status_link, kind, .optional = true),
	{ 0 },
};

static bool is_drained_cable(const void *drain)
{
	return *((const struct status_drain *)drain)->to.guid;
}

static const struct field drain_fields[] = {
	FIELD_OBJECT(status_drain, from, port_fields),
	FIELD_OBJECT(status_drain, to, port_fields, .optional = true, .present = is_drained_cable),
	FIELD_ENUM(status_drain, state, drain_state_names),
	{ 0 },
};

static const struct field warning_fields[] = {
	FIELD_TEXT(status_warning, warning),
	FIELD_NUMBER(status_warning, ports, UINT32_MAX),
	FIELD_OBJECT(status_warning, first, port_fields),
	{ 0 },
};

static const struct field master_fields[] = {
	FIELD_TEXT(status_master, port_guid),
	FIELD_TEXT(status_master, name, .keep_empty = true),
	{ 0 },
};

static const struct field problem_fields[] = {
	FIELD_TEXT(string, text, .key = "problem"),
	{ 0 },
};

static const struct field sweep_fields[] = {
	FIELD_NUMBER(sweep_report, count, INT64_MAX, .key = "number"),
	FIELD_INTEGER(sweep_report, ended),
	FIELD_FLAG(sweep_report, complete),
	FIELD_NUMBER(sweep_report, duration_ms, INT64_MAX),
	FIELD_NUMBER(sweep_report, routing_ms, INT64_MAX),
	FIELD_NUMBER(sweep_report, smps, INT64_MAX),
	FIELD_NUMBER(sweep_report, timeouts, INT64_MAX),
	FIELD_NUMBER(sweep_report, lft_blocks, INT64_MAX, .key = "unicast_blocks"),
	{ 0 },
};

static const struct field count_fields[] = {
	FIELD_NUMBER(status_counts, switches, UINT32_MAX),
	FIELD_NUMBER(status_counts, host_ports, UINT32_MAX),
	FIELD_NUMBER(status_counts, links, UINT32_MAX),
	FIELD_NUMBER(status_counts, degraded_links, UINT32_MAX),
	FIELD_NUMBER(status_counts, problems, UINT32_MAX),
	FIELD_NUMBER(status_counts, multicast_groups, UINT32_MAX),
	{ 0 },
};

#define WITH_FABRIC .optional = true, .present = has_fabric

static const struct field status_fields[] = {
	FIELD_TEXT(sm_status, port_guid),
	FIELD_TEXT(sm_status, role),
	FIELD_INTEGER(sm_status, priority),
	FIELD_OBJECT(sm_status, master, master_fields, .optional = true),
	FIELD_ARRAY(sm_status, manager_problems, manager_problem_count, problem_fields),
	FIELD_OBJECT(sm_status, last_sweep, sweep_fields, .optional = true, .present = has_sweep),
	FIELD_OBJECT(sm_status, fabric, count_fields, WITH_FABRIC),
	FIELD_ARRAY(sm_status, degraded_links, degraded_link_count, link_fields, WITH_FABRIC),
	FIELD_ARRAY(sm_status, problems, problem_count, link_fields, WITH_FABRIC),
	FIELD_ARRAY(sm_status, warnings, warning_count, warning_fields, WITH_FABRIC),
	FIELD_ARRAY(sm_status, findings, finding_count, diag_finding_fields, WITH_FABRIC),
	FIELD_ARRAY(sm_status, acknowledged, acknowledged_count, diag_finding_fields, WITH_FABRIC),
	FIELD_ARRAY(sm_status, notices, notice_count, diag_finding_fields, WITH_FABRIC),
	FIELD_ARRAY(sm_status, drained, drained_count, drain_fields, WITH_FABRIC),
	FIELD_OBJECT(sm_status, routes, routes_fields, WITH_FABRIC),
	FIELD_TEXT(sm_status, device),
	FIELD_INTEGER(sm_status, port),
	FIELD_INTEGER(sm_status, pid, .optional = true),
	{ 0 },
};

static json_object *start_report(void)
{
	json_object *report = json_object_new_object();

	json_put_number(report, "version", FORMAT_VERSION);
	return report;
}

static void finish_report(FILE *stream, json_object *report)
{
	report_write_json(stream, report);
	json_object_put(report);
}

void sm_json_write_status(FILE *stream, const struct sm_status *status)
{
	json_object *report = start_report();

	fields_add_to_json(status_fields, status, report);
	finish_report(stream, report);
}

int sm_json_read_status(const char *text, struct sm_status *status)
{
	json_object *report = json_tokener_parse(text);
	bool valid;

	*status = (struct sm_status){ 0 };
	valid = json_object_get_int64(json_object_object_get(report, "version")) ==
			FORMAT_VERSION &&
		!fields_from_json(status_fields, report, status);
	json_object_put(report);
	return valid ? 0 : -EINVAL;
}

void sm_json_write_statuses(FILE *stream, const struct sm_status *statuses, u32 count)
{
	json_object *report = start_report(), *list = json_put_array(report, "managers");

	for (u32 i = 0; i < count; i++) {
		json_object *entry = json_append_object(list);

		fields_add_to_json(status_fields, &statuses[i], entry);
		json_put_flag(entry, "running", statuses[i].running);
	}
	finish_report(stream, report);
}

static void add_port(json_object *parent, const char *key, const struct fabric_port *port)
{
	struct status_port described = status_describe_port(port);

	fields_add_to_json(port_fields, &described, json_put_object(parent, key));
}

static void add_routes(json_object *parent, const struct routes *routes)
{
	struct status_routes described = status_describe_routes(routes);

	fields_add_to_json(routes_fields, &described, json_put_object(parent, "routes"));
}

static void add_offline(json_object *object, const struct offline *offline)
{
	json_object *counts = json_put_object(object, "fabric"), *list;

	json_put_number(counts, "switches", offline->fabric->switch_count);
	json_put_number(counts, "host_ports", fabric_host_count(offline->fabric));
	json_put_number(counts, "links", fabric_link_count(offline->fabric));
	json_put_number(counts, "nodes_left_out", offline->nodes_left_out);
	add_routes(object, offline->routes);
	json_put_number(object, "routing_ms", offline->routing_ms);
	list = json_put_array(object, "busiest_links");
	for (u32 i = 0; i < offline->busiest_count; i++) {
		json_object *entry = json_append_object(list);

		add_port(entry, "from", offline->busiest[i].from);
		add_port(entry, "to", offline->busiest[i].from->peer);
		json_put_number(entry, "load", offline->busiest[i].load);
	}
}

void sm_json_write_routes(FILE *stream, const struct offline *before, const struct offline *after)
{
	json_object *report = start_report();

	add_offline(report, before);
	if (after) {
		json_object *failure = json_put_object(report, "after_failure"), *list;

		add_offline(failure, after);
		json_put_number(failure, "routes_moved", after->routes_moved);
		json_put_number(failure, "unicast_blocks", after->changed_blocks);
		list = json_put_array(failure, "cut_off");
		for (u32 i = 0; i < after->cut_off_count; i++)
			add_port(json_append_object(list), "host", after->cut_off[i]);
	}
	finish_report(stream, report);
}

static void add_takeover(json_object *report, const struct dry_run *plan)
{
	json_object *list = json_put_array(report, "features");

	json_put_flag(report, "master_answers", plan->takeover.master);
	json_put_flag(report, "refused", plan->refused);
	for (u32 i = 0; i < TAKEOVER_FEATURES; i++) {
		json_object *entry = json_append_object(list);

		json_put_text(entry, "feature", takeover_feature_name(i));
		json_put_number(entry, "in_use", plan->takeover.features[i].in_use);
		json_put_number(entry, "unknown", plan->takeover.features[i].unknown);
	}
}

void sm_json_write_dry_run(FILE *stream, const struct sm *sm, const struct dry_run *plan)
{
	json_object *report = start_report(), *list = json_put_array(report, "managers");

	fabric_for_each_end(end, sm->fabric)
		if (fabric_port_has(end->port, SMP_IS_SM))
			add_port(json_append_object(list), "at", end->port);
	add_routes(report, sm->routes);
	json_put_number(report, "live_lids_changed", plan->active_lids_changed);
	add_takeover(report, plan);
	list = json_put_array(report, "changes");
	array_for_each(change, plan->changes, plan->count) {
		json_object *entry = json_append_object(list);

		add_port(entry, "at", change->port);
		json_put_text(entry, "what", change->what);
		if (change->entries) {
			json_put_number(entry, "entries", change->entries);
		} else {
			json_put_text(entry, "from", change->from);
			json_put_text(entry, "to", change->to);
		}
	}
	finish_report(stream, report);
}
