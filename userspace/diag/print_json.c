// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/diag/print.h"

#include "userspace/lib/fabric/names.h"
#include "userspace/lib/report/report.h"
#include "userspace/lib/util/memory.h"

void diag_put_findings(json_object *report, const struct diag_result *result)
{
	static const char *const verdicts[] = { [EXIT_SUCCESS] = "healthy",
						[DIAG_EXIT_FAULTS] = "faults",
						[DIAG_EXIT_UNKNOWN] = "unknown" };
	json_object *counts, *findings;

	json_put_text(report, "verdict", verdicts[diag_exit_status(result)]);
	counts = json_put_object(report, "counts");
	for (u32 severity = 0; severity < DIAG_SEVERITIES; severity++)
		json_put_number(counts, diag_severity_names[severity], result->counts[severity]);
	findings = json_put_array(report, "findings");
	array_for_each(finding, result->findings, result->finding_count)
		json_object_array_add(findings, fields_to_json(diag_finding_fields, finding));
}

static void put_managers(json_object *report, const struct fabric *fabric)
{
	static const char *const states[] = { "inactive", "discovering", "standby", "master" };
	json_object *managers = json_put_array(report, "managers");

	fabric_for_each_end(end, fabric) {
		u64 state = mad_get(end->sm_info, SM_INFO_STATE);
		json_object *manager;

		if (!end->has_sm)
			continue;
		manager = json_append_object(managers);
		json_put_string(manager, "node", fabric_node_description(end->port->node).text);
		json_put_text(manager, "port_guid", fabric_guid_text(end->guid).text);
		json_put_number(manager, "lid", end->lid);
		json_put_text(manager, "state", state < ARRAY_SIZE(states) ? states[state] : NULL);
		json_put_number(manager, "priority", (s64)mad_get(end->sm_info, SM_INFO_PRIORITY));
	}
}

static void put_groups(json_object *report, const struct survey *survey)
{
	json_object *groups = json_put_array(report, "ipoib_groups");

	array_for_each(each, survey->groups, survey->group_count) {
		json_object *group = json_append_object(groups);

		json_put_text(group, "pkey", string_format("0x%04x", each->pkey).text);
		json_put_number(group, "mtu",
				each->mtu <= SMP_MTU_4096 ? (s64)smp_mtu_bytes(each->mtu) : -1);
		json_put_number(group, "mbps", each->mbps);
	}
}

static void put_route_quality(json_object *report, const struct diag_result *result)
{
	json_object *routes;

	if (!result->load) {
		json_object_object_add(report, "routes", NULL);
		return;
	}
	routes = json_put_object(report, "routes");
	json_put_number(routes, "max_link_load", result->quality.max_load);
	json_put_number(routes, "fresh_link_load", result->fresh_load ?: -1LL);
	json_put_number(routes, "max_hops", result->quality.max_hops);
}

json_object *diag_report_json(const struct diag_run *run)
{
	const struct survey *survey = &run->survey;
	struct diag_totals totals = diag_totals_of(survey);
	json_object *report = report_new();

	diag_put_findings(report, &run->result);
	json_put_number(report, "time_ms", (s64)survey->time_ms ?: -1);
	json_put_number(report, "interval_ms", (s64)totals.interval_ms ?: -1);
	json_put_number(report, "switches", survey->fabric->switch_count);
	json_put_number(report, "host_ports", totals.host_ports);
	json_put_number(report, "links", totals.links);
	json_put_number(report, "ports_with_counters", totals.ports_with_counters);
	json_put_number(report, "nodes_with_firmware", totals.nodes_with_firmware);
	put_managers(report, survey->fabric);
	put_groups(report, survey);
	put_route_quality(report, &run->result);
	return report;
}
