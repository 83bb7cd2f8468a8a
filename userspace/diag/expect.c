// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/diag/expect.h"

#include "userspace/diag/cabling.h"
#include "userspace/diag/source.h"
#include "userspace/lib/survey/run_file.h"
#include "userspace/lib/util/memory.h"
#include "userspace/lib/util/messages.h"

static int parse_dump_as_plan(struct survey *survey, const struct text *text)
{
	struct string error;

	if (!survey_parse(survey, text->name, (const u8 *)text->data, strlen(text->data), &error))
		return 0;
	message_print("%s has no headings for a table of cables, such as "
		      "from_node,from_port,to_node,to_port, and it is no dump either:",
		      text->name);
	return message_error(EXIT_USAGE, "%s", error.text);
}

int expect_read(struct plan *plan, const char *path)
{
	struct survey survey = { 0 };
	struct text text;
	int error =
		text_open(&text, strcmp(path, "-") != 0 ? path : "/dev/stdin", TOPOLOGY_MAX_BYTES);
	int status = 0;

	*plan = (struct plan){ 0 };
	if (!error)
		error = plan_parse_csv(plan, &text);
	if (error == -ENOMSG)
		status = parse_dump_as_plan(&survey, &text);
	else if (error == -EILSEQ) /* a saved run, or a compressed dump */
		status = diag_read_file(path, &survey);
	else if (error)
		status = message_error(EXIT_USAGE, "%s", text.error);
	if (!status && survey.fabric)
		plan_from_fabric(plan, survey.fabric);
	survey_free(&survey);
	text_close(&text);
	return status;
}

static struct diag_place place_of_end(const struct cabling_end *end)
{
	u64 guid = cabling_node_guid(end);

	/* A GUID that was made up for the plan may be that of another node of the fabric. */
	if (!end->node && plan_is_local_guid(guid))
		guid = 0;
	return diag_place(cabling_node_name(end).text, guid, end->port);
}

static void relate(struct diag_finding *finding, const struct cabling_end *end)
{
	*MEMORY_APPEND(finding->related, finding->related_count) = place_of_end(end);
}

static bool is_host_end(const struct cabling_end *end)
{
	return end->node ? !fabric_is_switch(end->node) : !plan_node_is_switch(end->planned);
}

static u32 hosts_on(const struct cabling_cable *cables, u32 count)
{
	u32 hosts = 0;

	array_for_each(cable, cables, count)
		hosts += is_host_end(&cable->ends[0]) + is_host_end(&cable->ends[1]);
	return hosts;
}

static void explain(struct diag_finding *finding, const struct cabling_change *change,
		    struct string action)
{
	struct string evidence = { "" };

	if (change->planned_count)
		string_append(&evidence, "The plan has %s.",
			      cabling_cables_text(change->planned, change->planned_count).text);
	if (change->found_count)
		string_append(&evidence, "%sThe fabric has %s.", *evidence.text ? " " : "",
			      cabling_cables_text(change->found, change->found_count).text);
	finding->evidence = memory_strdup(string_or(evidence.text, "It has no cables."));
	finding->action = memory_strdup(action.text);
	finding->hosts = change->planned_count ? hosts_on(change->planned, change->planned_count) :
						 hosts_on(change->found, change->found_count);
	/* A cable between switches serves hosts too, but not a known number of them. */
	if (!finding->hosts)
		finding->hosts = -1;
}

static void report_switch(struct diag_result *result, const struct cabling_change *change)
{
	bool absent = change->kind == CABLING_ABSENT_SWITCH;
	struct diag_finding *finding =
		diag_add(result, absent ? DIAG_LOST_SWITCH : DIAG_EXTRA_CABLE, DIAG_FAULT,
			 "The switch \"%s\" is %s.", cabling_node_name(&change->node).text,
			 absent ? "in the plan, but not in the fabric" : "not in the plan");

	finding->from = place_of_end(&change->node);
	array_for_each(cable, change->planned, change->planned_count)
		relate(finding, &cable->ends[1]);
	array_for_each(cable, change->found, change->found_count)
		relate(finding, &cable->ends[1]);
	explain(finding, change,
		string_format("%s",
			      absent ? "Check its power and its cables, and its name in the plan." :
				       "Add it to the plan, or unplug it."));
}

static void report_lone_cable(struct diag_result *result, const struct cabling_change *change)
{
	bool missing = change->kind == CABLING_MISSING;
	const struct cabling_cable *cable = missing ? change->planned : change->found;
	struct diag_finding *finding =
		diag_add(result, missing ? DIAG_MISSING_CABLE : DIAG_EXTRA_CABLE, DIAG_FAULT,
			 "The cable from %s is %s.", cabling_cables_text(cable, 1).text,
			 missing ? "missing" : "not in the plan");

	finding->from = place_of_end(&cable->ends[0]);
	finding->to = place_of_end(&cable->ends[1]);
	explain(finding, change,
		string_format(
			"%s",
			missing ?
				"Check that both nodes are on, and plug in or replace the cable." :
				"Add it to the plan, or unplug it."));
}

/*
 * A swap can be undone at either pair of ends. This returns 0 for the pair that holds the first
 * ends, or 1, and prefers two ports of one node, and then two of switches.
 */
static u32 end_to_exchange(const struct cabling_change *change)
{
	const struct cabling_end *first = change->found[0].ends, *second = change->found[1].ends;

	if (first[0].node == second[0].node || first[1].node == second[1].node)
		return first[0].node != second[0].node;
	return is_host_end(&first[0]);
}

static void report_misplaced(struct diag_result *result, const struct cabling_change *change)
{
	const struct cabling_end *found = change->found->ends, *planned = change->planned->ends;
	struct string summary, action;
	struct diag_finding *finding;

	if (change->kind == CABLING_SWAPPED) {
		u32 side = end_to_exchange(change);
		struct string both =
			string_format("%s and %s", cabling_end_text(&found[side]).text,
				      cabling_end_text(&change->found[1].ends[side]).text);

		summary = string_format("The cables on %s are swapped.", both.text);
		action = string_format("Exchange the cables on %s.", both.text);
	} else if (change->kind == CABLING_MOVED) {
		summary = string_format("The cable from %s goes to %s, and not to %s.",
					cabling_end_text(&found[0]).text,
					cabling_end_text(&found[1]).text,
					cabling_end_text(&planned[1]).text);
		action = string_format("Move it to %s, or change the plan.",
				       cabling_end_text(&planned[1]).text);
	} else {
		summary = string_format(
			"Several cables are on each other's ports, among them the one on %s.",
			cabling_end_text(&found[0]).text);
		action = string_format("Plug them in as planned, or change the plan.");
	}
	finding = diag_add(result, DIAG_MISPLACED_CABLE, DIAG_FAULT, "%s", summary.text);
	finding->from = place_of_end(&found[0]);
	finding->to = place_of_end(&found[1]);
	array_for_each(cable, change->found + 1, change->found_count - 1) {
		relate(finding, &cable->ends[0]);
		relate(finding, &cable->ends[1]);
	}
	explain(finding, change, action);
}

/* Gives a finding the routes that cross the cables that are there and should not be. */
static void count_routes(struct diag_result *result, const struct cabling_change *change)
{
	struct diag_finding *finding = &result->findings[result->finding_count - 1];

	if (!result->load || hosts_on(change->found, change->found_count))
		return;
	finding->routes = 0;
	array_for_each(cable, change->found, change->found_count)
		for (u32 i = 0; i < 2; i++) {
			s64 routes = diag_routes_on(result, cabling_port(&cable->ends[i]));

			finding->routes += routes > 0 ? routes : 0;
		}
}

int expect_check(struct plan *plan, const char *path, const struct fabric *fabric,
		 struct diag_result *result)
{
	struct cabling cabling;
	struct string error;

	if (cabling_compare(&cabling, plan, fabric, &error))
		return message_error(EXIT_USAGE, "%s:%s", path, error.text);
	array_for_each(change, cabling.changes, cabling.count) {
		/* The node that does not answer is a finding already. */
		if (change->unseen)
			continue;
		if (change->kind <= CABLING_NEW_SWITCH)
			report_switch(result, change);
		else if (change->kind >= CABLING_MISSING)
			report_lone_cable(result, change);
		else
			report_misplaced(result, change);
		count_routes(result, change);
	}
	cabling_free(&cabling);
	diag_sort(result);
	return 0;
}
