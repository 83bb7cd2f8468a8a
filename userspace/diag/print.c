// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/diag/print.h"

#include <inttypes.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "userspace/lib/fabric/names.h"
#include "userspace/lib/util/memory.h"

#define SHOWN_OF_A_KIND 10
#define NAMED_OF_A_KIND 50
#define SHOWN_RELATED 6
#define LABEL_COLUMNS 12
#define NARROWEST_WRAP 40

int diag_exit_status(const struct diag_result *result)
{
	if (result->counts[DIAG_FAULT])
		return DIAG_EXIT_FAULTS;
	return result->counts[DIAG_UNKNOWN] ? DIAG_EXIT_UNKNOWN : EXIT_SUCCESS;
}

struct diag_totals diag_totals_of(const struct survey *survey)
{
	struct diag_totals totals = { .links = fabric_link_count(survey->fabric),
				      .host_ports = fabric_host_count(survey->fabric),
				      .interval_ms = survey_interval_ms(survey) };

	fabric_for_each_node(node, survey->fabric) {
		const struct survey_node *more = key_map_get(&survey->nodes, node->guid);

		totals.nodes_with_firmware += more && *more->firmware;
		fabric_for_each_port(port, node)
			totals.ports_with_counters += counters_of(survey->counters, port) != NULL;
	}
	return totals;
}

/* Only a terminal gets its lines wrapped, so that grep finds a whole sentence in a file. */
static void print_row(const char *label, const char *text)
{
	struct winsize terminal;
	size_t width = SIZE_MAX;

	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &terminal) && terminal.ws_col >= NARROWEST_WRAP)
		width = terminal.ws_col - LABEL_COLUMNS;
	for (; text && *text; label = "") {
		const char *space = strlen(text) > width ? memrchr(text, ' ', width + 1) : NULL;
		size_t length = space ? (size_t)(space - text) : strlen(text);

		printf("%-*s%.*s\n", LABEL_COLUMNS, label, (int)length, text);
		text += length + (space != NULL);
	}
}

static struct string counted(u64 count, const char *one, const char *many)
{
	return string_format("%" PRIu64 " %s", count, count == 1 ? one : many);
}

static struct string duration_in_words(u64 ms)
{
	double seconds = (double)ms / 1000;

	if (seconds < 120)
		return string_format("%.1f seconds", seconds);
	if (seconds < 120 * 60)
		return string_format("%.0f minutes", seconds / 60);
	return seconds < 48 * 3600 ? string_format("%.1f hours", seconds / 3600) :
				     string_format("%.1f days", seconds / 86400);
}

static void print_origin(const struct diag_run *run)
{
	const struct fabric_end_port *self = run->survey.fabric->self;
	time_t seconds = (time_t)(run->survey.time_ms / 1000);
	char when[64] = "";

	if (!self) {
		print_row("Read",
			  "from a dump, which has no counters, routes, managers or partitions");
		return;
	}
	strftime(when, sizeof(when), "%F %T %Z", localtime(&seconds));
	print_row("Read",
		  string_format("%s, through %s", when, fabric_port_name(self->port).text).text);
}

static void print_managers(const struct survey *survey)
{
	struct string text = { "" };
	u32 others = 0;

	fabric_for_each_end(end, survey->fabric) {
		if (!*text.text && fabric_end_is_master(end))
			text = string_format("master on %s, priority %u",
					     fabric_node_name(end->port->node).text,
					     (u32)mad_get(end->sm_info, SM_INFO_PRIORITY));
		else
			others += end->has_sm;
	}
	if (!*text.text)
		text = string_format(survey->parts & SURVEY_MANAGERS ? "no master" : "unknown");
	if (others)
		string_append(&text, "; %s",
			      counted(others, "other manager", "other managers").text);
	print_row("Manager", text.text);
}

static void print_routes(const struct diag_result *result)
{
	struct string text = { "not checked" };

	if (result->load && result->quality.max_load)
		text = string_format("at most %u on a link, up to %u hops",
				     result->quality.max_load, result->quality.max_hops);
	else if (result->load)
		text = string_format("checked; none runs between two switches");
	print_row("Routes", text.text);
}

static void print_summary(const struct diag_run *run)
{
	const struct survey *survey = &run->survey;
	const struct fabric *fabric = survey->fabric;
	struct diag_totals totals = diag_totals_of(survey);
	struct string text = counted(totals.ports_with_counters, "port", "ports");

	print_row("Fabric",
		  string_format("%s, %s, %s",
				counted(fabric->switch_count, "switch", "switches").text,
				counted(totals.host_ports, "host port", "host ports").text,
				counted(totals.links, "link", "links").text)
			  .text);
	print_origin(run);
	if (run->host_count)
		print_row("Kept to",
			  string_format("the paths among %s",
					counted(run->host_count, "host port", "host ports").text)
				  .text);
	if (!fabric->self)
		return;
	print_managers(survey);
	if (fabric->switch_count)
		print_routes(&run->result);
	if (totals.interval_ms)
		string_append(&text, ", over %s", duration_in_words(totals.interval_ms).text);
	else
		string_append(&text, ", one sample");
	print_row("Counters", totals.ports_with_counters ? text.text : "not read");
	print_row("Firmware", string_format("known for %u of %s", totals.nodes_with_firmware,
					    counted(fabric->node_count, "node", "nodes").text)
				      .text);
}

static struct string place_in_words(const struct diag_place *place)
{
	struct string text = string_format("\"%s\"", place->node);

	if (place->port)
		string_append(&text, " port %u", place->port);
	if (*place->guid)
		string_append(&text, " (%s)", place->guid);
	return text;
}

static void print_reach(const struct diag_finding *finding)
{
	struct string text = { "" };

	if (finding->routes >= 0)
		text = counted(finding->routes, "route", "routes");
	if (finding->hosts >= 0)
		string_append(&text, "%s%s", *text.text ? ", " : "",
			      counted(finding->hosts, "host", "hosts").text);
	print_row("  Touches", text.text);
}

static const char *const severity_labels[DIAG_SEVERITIES] = { "FAULT", "UNKNOWN", "Advice" };

static void print_finding(const struct diag_finding *finding, bool all)
{
	u32 related = all ? finding->related_count : min_u32(finding->related_count, SHOWN_RELATED);

	putchar('\n');
	print_row(severity_labels[finding->severity], finding->summary);
	if (finding->from.node)
		print_row(finding->to.node ? "  From" : "  At",
			  place_in_words(&finding->from).text);
	if (finding->to.node)
		print_row("  To", place_in_words(&finding->to).text);
	for (u32 i = 0; i < related; i++)
		print_row(i ? "" : "  Also", place_in_words(&finding->related[i]).text);
	if (related < finding->related_count)
		print_row("", string_format("and %u more", finding->related_count - related).text);
	print_row("  Evidence", finding->evidence);
	print_reach(finding);
	print_row("  Do", finding->action);
}

static void print_findings(const struct diag_result *result, bool all)
{
	u32 seen[DIAG_SEVERITIES][DIAG_KINDS] = { 0 }, shortened = 0;

	array_for_each(finding, result->findings, result->finding_count) {
		u32 place = ++seen[finding->severity][finding->kind];

		if (all || place <= SHOWN_OF_A_KIND) {
			print_finding(finding, all);
			continue;
		}
		shortened++;
		if (place == SHOWN_OF_A_KIND + 1)
			putchar('\n');
		if (place <= NAMED_OF_A_KIND)
			print_row(severity_labels[finding->severity], finding->summary);
	}
	if (shortened)
		printf("\n--all prints the details of %s.\n",
		       counted(shortened, "more finding", "more findings").text);
}

static void print_verdict(const struct diag_run *run)
{
	const u32 *counts = run->result.counts;
	struct string text = { "Healthy." };

	if (counts[DIAG_FAULT])
		text = string_format("%s.%s", counted(counts[DIAG_FAULT], "fault", "faults").text,
				     counts[DIAG_UNKNOWN] ? " A part of the fabric was not seen." :
							    "");
	else if (counts[DIAG_UNKNOWN])
		text = string_format("Unknown: no fault was found, but not everything was seen.");
	else if (!run->survey.fabric->self)
		text = string_format("No fault in the cabling.");
	if (counts[DIAG_ADVICE])
		string_append(
			&text, " %s.",
			counted(counts[DIAG_ADVICE], "piece of advice", "pieces of advice").text);
	putchar('\n');
	print_row("Verdict", text.text);
}

void diag_print_text(const struct diag_run *run)
{
	print_summary(run);
	print_findings(&run->result, run->options.all);
	print_verdict(run);
}
