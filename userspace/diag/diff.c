// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* `tussah diag diff`: says what changed between two saved runs or dumps. */
#include <inttypes.h>

#include "userspace/diag/cabling.h"
#include "userspace/diag/source.h"
#include "userspace/diag/subcommands.h"
#include "userspace/lib/fabric/names.h"
#include "userspace/lib/report/report.h"
#include "userspace/lib/util/arguments.h"
#include "userspace/lib/util/memory.h"
#include "userspace/lib/views/metrics.h"

#define LISTED_LID_CHANGES 10

static const char diff_help[] =
	"usage: tussah diag diff OLD NEW [OPTION]...\n"
	"\n"
	"Says what changed between two saved runs or ibnetdiscover dumps: nodes, cables, speeds,\n"
	"names and LIDs, and between two runs also port states, firmware, managers, errors and\n"
	"routes. Exits with 0 if nothing did, with 1 if something did, and with 3 if nothing did\n"
	"but a run is partial.\n"
	"\n"
	"      --json                print JSON\n"
	"      --node-name-map FILE  names for nodes, by GUID\n"
	"\n"
	"Examples:\n"
	"  tussah diag diff monday.run tuesday.run\n"
	"  ibnetdiscover | tussah diag diff fabric.txt -\n";

struct diff_work {
	struct survey old, new;
	struct plan plan;     /* of the old fabric */
	json_object *changes; /* NULL for text */
	u32 count, lid_changes;
};

/* Prints a change, or returns the JSON object that holds it. */
__attribute__((format(printf, 3, 4))) static json_object *
add_difference(struct diff_work *work, const char *kind, const char *format, ...)
{
	json_object *change = work->changes ? json_append_object(work->changes) : NULL;
	struct string summary;
	va_list arguments;

	va_start(arguments, format);
	summary = string_vformat(format, arguments);
	va_end(arguments);
	work->count++;
	if (!change) {
		printf("%-16s %s\n", kind, summary.text);
		return NULL;
	}
	json_put_text(change, "kind", kind);
	json_put_text(change, "summary", summary.text);
	return change;
}

static void put_cabling_end(json_object *parent, const char *key, const struct cabling_end *end)
{
	json_object *object = parent ? json_put_object(parent, key) : NULL;

	if (!object)
		return;
	json_put_string(object, "node", cabling_node_name(end).text);
	json_put_text(object, "guid", fabric_guid_text(cabling_node_guid(end)).text);
	json_put_number(object, "port", end->port);
}

static void put_cables(json_object *change, const char *key, const struct cabling_cable *cables,
		       u32 count)
{
	json_object *array = json_put_array(change, key);

	array_for_each(cable, cables, count) {
		json_object *object = json_append_object(array);

		put_cabling_end(object, "from", &cable->ends[0]);
		put_cabling_end(object, "to", &cable->ends[1]);
	}
}

static void diff_cabling(struct diff_work *work, const struct cabling_change *change)
{
	static const char *const kinds[CABLING_KINDS] = {
		[CABLING_ABSENT_SWITCH] = "switch-removed",
		[CABLING_NEW_SWITCH] = "switch-added",
		[CABLING_SWAPPED] = "cables-swapped",
		[CABLING_MOVED] = "cable-moved",
		[CABLING_SHUFFLED] = "cables-moved",
		[CABLING_MISSING] = "cable-removed",
		[CABLING_EXTRA] = "cable-added",
	};
	struct string old = cabling_cables_text(change->planned, change->planned_count);
	struct string new = cabling_cables_text(change->found, change->found_count);
	const char *kind = kinds[change->kind];
	const char *doubt =
		change->unseen ? " (a port has a link, but its peer does not answer)" : "";
	json_object *object;

	if (change->kind <= CABLING_NEW_SWITCH) {
		object = add_difference(work, kind, "\"%s\" (%s), with %u cables%s",
					cabling_node_name(&change->node).text,
					fabric_guid_text(cabling_node_guid(&change->node)).text,
					change->planned_count + change->found_count, doubt);
		put_cabling_end(object, "place", &change->node);
	} else if (change->kind >= CABLING_MISSING) {
		object = add_difference(work, kind, "%s%s%s", old.text, new.text, doubt);
	} else {
		object = add_difference(work, kind, "was %s; is now %s", old.text, new.text);
	}
	if (object) {
		put_cables(object, "old_cables", change->planned, change->planned_count);
		put_cables(object, "new_cables", change->found, change->found_count);
	}
}

/* Reports a value of a port, or of a node if this is port 0, if it is known and has changed. */
static void diff_value(struct diff_work *work, const char *kind, const struct fabric_port *port,
		       const char *old, const char *new)
{
	struct cabling_end end = { .node = port->node, .port = port->number };
	json_object *object;

	if (!old || !new || !strcmp(old, new))
		return;
	object = add_difference(work, kind, "%s: was %s, is now %s",
				port->number ? cabling_end_text(&end).text :
					       fabric_node_name(port->node).text,
				old, new);
	put_cabling_end(object, "place", &end);
	if (object) {
		json_put_string(object, "old", old);
		json_put_string(object, "new", new);
	}
}

static const char *firmware_in(const struct survey *survey, const struct fabric_node *node)
{
	const struct survey_node *more = key_map_get(&survey->nodes, node->guid);

	return more && *more->firmware ? more->firmware : NULL;
}

static const char *state_in(const struct survey *survey, const struct fabric_port *port)
{
	static const char *const names[] = { NULL, "Down", "Init", "Armed", "Active" };
	u32 state = fabric_port_state(port);

	return survey->parts & SURVEY_PORT_INFO && state < ARRAY_SIZE(names) ? names[state] : NULL;
}

static const char *manager_in(const struct survey *survey, const struct fabric_end_port *end)
{
	if (!(survey->parts & SURVEY_MANAGERS))
		return NULL;
	if (!end->has_sm)
		return "none";
	return fabric_end_is_master(end) ? "master" : "standby";
}

static void diff_errors(struct diff_work *work, const struct fabric_port *old,
			const struct fabric_port *new)
{
	const struct counters_reading *before = counters_of(work->old.counters, old),
				      *after = counters_of(work->new.counters, new);
	struct cabling_end end = { .node = new->node, .port = new->number };
	struct string list = { "" };

	for (u32 counter = 0; before && after && counter < PMA_TRANSMIT_WORDS; counter++)
		if ((before->known & after->known) >> counter & 1 &&
		    counters_increase(before, after, counter))
			string_append(&list, "%s%s +%" PRIu64, *list.text ? ", " : "",
				      metrics_counter_name(counter),
				      counters_increase(before, after, counter));
	if (*list.text)
		put_cabling_end(add_difference(work, "errors", "%s: %s",
					       cabling_end_text(&end).text, list.text),
				"place", &end);
}

static void diff_end_port(struct diff_work *work, const struct fabric_end_port *old,
			  const struct fabric_end_port *new)
{
	diff_value(work, "manager", new->port, manager_in(&work->old, old),
		   manager_in(&work->new, new));
	if (!old->lid || !new->lid || old->lid == new->lid)
		return;
	if (work->changes || ++work->lid_changes <= LISTED_LID_CHANGES)
		diff_value(work, "lid", new->port, string_format("%u", old->lid).text,
			   string_format("%u", new->lid).text);
}

static void diff_node(struct diff_work *work, const struct fabric_node *old,
		      const struct fabric_node *new)
{
	/* The GUIDs of a file that has none are made up. */
	if (!plan_is_local_guid(old->guid) || !plan_is_local_guid(new->guid))
		diff_value(work, "node-replaced", new->ports, fabric_guid_text(old->guid).text,
			   fabric_guid_text(new->guid).text);
	diff_value(work, "description", new->ports,
		   string_format("\"%s\"", fabric_own_description(old).text).text,
		   string_format("\"%s\"", fabric_own_description(new).text).text);
	diff_value(work, "firmware", new->ports, firmware_in(&work->old, old),
		   firmware_in(&work->new, new));
	for (u32 number = 0; number <= min_u32(old->port_count, new->port_count); number++) {
		const struct fabric_port *before = &old->ports[number],
					 *after = &new->ports[number];

		if (before->peer && fabric_port_leads_link(after)) {
			diff_value(work, "link-mode", after,
				   fabric_mode_name(fabric_port_mode(before)).text,
				   fabric_mode_name(fabric_port_mode(after)).text);
			diff_value(work, "port-state", after, state_in(&work->old, before),
				   state_in(&work->new, after));
		}
		if (before->end && after->end)
			diff_end_port(work, before->end, after->end);
		diff_errors(work, before, after);
	}
}

static bool has_whole_lft(const struct survey *survey, const struct fabric_node *node)
{
	const struct survey_node *more = key_map_get(&survey->nodes, node->guid);

	return survey->lfts && fabric_is_switch(node) && !(more && more->lft_unread);
}

/* Counts a switch's entries that changed, for the ports that both fabrics have. */
static u64 changed_entries(const struct diff_work *work, const struct fabric_node *old,
			   const struct fabric_node *new, const u16 *new_lids)
{
	const struct fabric *before = work->old.fabric, *after = work->new.fabric;
	u64 count = 0;

	if (!has_whole_lft(&work->old, old) || !has_whole_lft(&work->new, new))
		return 0;
	for (size_t lid = 1; lid <= before->top_lid; lid++)
		count += new_lids[lid] &&
			 work->old.lfts[lid * before->switch_count + old->index] !=
				 work->new.lfts[(size_t)new_lids[lid] * after->switch_count +
						new->index];
	return count;
}

static void diff_nodes(struct diff_work *work)
{
	const struct fabric *before = work->old.fabric;
	u16 *new_lids = memory_alloc(before->top_lid + 1, sizeof(*new_lids));
	u32 switches = 0;
	u64 entries = 0;

	fabric_for_each_end(end, before) {
		const struct fabric_end_port *same = fabric_same_end(work->new.fabric, end);

		if (end->lid && same)
			new_lids[end->lid] = same->lid;
	}
	array_for_each(node, work->plan.nodes, work->plan.node_count) {
		const struct fabric_node *old = key_map_get(&before->nodes_by_guid, node->guid);
		u64 changed;

		if (!old || !node->found)
			continue;
		diff_node(work, old, node->found);
		changed = changed_entries(work, old, node->found, new_lids);
		entries += changed;
		switches += changed > 0;
	}
	if (work->lid_changes > LISTED_LID_CHANGES)
		add_difference(work, "lid", "and %u more; see --json",
			       work->lid_changes - LISTED_LID_CHANGES);
	if (entries)
		add_difference(work, "routes", "%" PRIu64 " forwarding entries on %u switches",
			       entries, switches);
	free(new_lids);
}

static int compare_surveys(struct diff_work *work, bool json)
{
	bool partial = survey_is_partial(&work->old) || survey_is_partial(&work->new);
	json_object *report;
	struct cabling cabling;
	struct string error;

	plan_from_fabric(&work->plan, work->old.fabric);
	if (cabling_compare(&cabling, &work->plan, work->new.fabric, &error))
		return message_error(EXIT_USAGE, "%s", error.text);
	report = json ? report_new() : NULL;
	if (json) {
		json_put_flag(report, "partial", partial);
		work->changes = json_put_array(report, "changes");
	}
	array_for_each(change, cabling.changes, cabling.count)
		diff_cabling(work, change);
	cabling_free(&cabling);
	diff_nodes(work);
	if (json)
		report_print_json(report);
	else if (partial)
		puts("A part of the fabric could not be seen in one of the runs, and may have changed.");
	else if (!work->count)
		puts("Nothing changed.");
	return work->count ? EXIT_FAILURE : partial ? DIAG_EXIT_UNKNOWN : EXIT_SUCCESS;
}

int diag_diff_command(int argc, char **argv)
{
	const char *name_map = NULL;
	struct diff_work work = { 0 };
	bool json = false;
	const struct argument_syntax syntax = {
		.command = "tussah diag diff",
		.usage = diff_help,
		.options = { { "json", .flag = &json }, { "node-name-map", .value = &name_map } },
		.has_operands = true,
	};
	int operand = arguments_parse(&syntax, argc, argv), status;

	if (argc - operand != 2)
		return message_usage("name two files, the older one first");
	status = diag_use_name_map(name_map);
	if (!status)
		status = diag_read_file(argv[operand], &work.old);
	if (!status)
		status = diag_read_file(argv[operand + 1], &work.new);
	if (!status)
		status = compare_surveys(&work, json);
	plan_free(&work.plan);
	survey_free(&work.old);
	survey_free(&work.new);
	return status;
}
