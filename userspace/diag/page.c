// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/diag/page.h"

#include <inttypes.h>
#include <time.h>

#include "userspace/lib/fabric/names.h"
#include "userspace/lib/report/html.h"
#include "userspace/lib/util/atomic_file.h"
#include "userspace/lib/util/memory.h"
#include "userspace/lib/util/messages.h"
#include "userspace/lib/views/labels.h"
#include "userspace/lib/views/map.h"

#define UNFOLDED_FINDINGS 8
#define FLAGGED_FINDINGS 30

static const char page_style[] =
	".verdict{font-size:1.25em;font-weight:600;padding:.5em .8em;border-radius:6px;margin:0}\n"
	".verdict.healthy{background:#e6f4ea;color:#135c2b}.verdict.m3{background:#fdeaea;color:#9c1420}\n"
	".verdict.m2{background:#f0eafb;color:#53309a}\n"
	".finding{padding:.3em 0;border-bottom:1px solid #dde1e8;overflow-wrap:anywhere}\n"
	".finding>div{margin-left:3.6em}.finding>div:target{background:#fff8dc}.finding p{margin:0}\n"
	".finding span{display:inline-block;color:#fff;font-weight:700;font-size:.85em;"
	"text-align:center;border-radius:1em;min-width:1.9em;line-height:1.9;margin-right:.6em}\n"
	"span.m1{background:#c98500}span.m2{background:#7a4fc9}span.m3{background:#d21f2c}\n"
	"body>details:not(.finding)>summary{padding:.5em 0}\n";

static const enum drawing_mark severity_marks[DIAG_SEVERITIES] = {
	[DIAG_FAULT] = DRAWING_FAULT,
	[DIAG_UNKNOWN] = DRAWING_UNKNOWN,
	[DIAG_ADVICE] = DRAWING_NOTICE,
};

/* Marks one finding on the map. */
struct page_marker {
	struct fabric_map *map;
	const struct diag_finding *finding;
	enum drawing_mark mark;
	struct string remark;
	u32 flagged; /* the node that gets the finding's number, or GRAPH_NONE */
};

static const struct fabric_node *node_at(const struct fabric_map *map,
					 const struct diag_place *place)
{
	return place->node ? key_map_get(&map->fabric->nodes_by_guid, place->node_guid) : NULL;
}

static const struct fabric_port *port_at(const struct fabric_map *map,
					 const struct diag_place *place)
{
	const struct fabric_node *node = node_at(map, place);

	return node && place->port && place->port <= node->port_count ? &node->ports[place->port] :
									NULL;
}

static void raise_mark(const struct page_marker *marker, enum drawing_mark *mark, char **title)
{
	*mark = marker->mark > *mark ? marker->mark : *mark;
	if (!strstr(*title, marker->remark.text))
		map_annotate(title, marker->remark.text);
}

static void offer_for_flag(struct page_marker *marker, u32 node)
{
	if (marker->flagged == GRAPH_NONE)
		marker->flagged = node;
}

static void mark_node(struct page_marker *marker, u32 index)
{
	struct drawing_node *node = &marker->map->drawing.nodes[index];

	raise_mark(marker, &node->mark, &node->title);
	offer_for_flag(marker, index);
}

static void mark_port(struct page_marker *marker, const struct fabric_port *port)
{
	struct drawing_link *link = map_link(marker->map, port);
	struct drawing_host *host = map_host(marker->map, port);
	u32 node = map_node(marker->map, port->node);

	if (link) {
		raise_mark(marker, &link->mark, &link->title);
		offer_for_flag(marker, node);
	} else if (host) {
		raise_mark(marker, &host->mark, &host->title);
		offer_for_flag(marker, host->node);
	} else if (node != GRAPH_NONE) {
		mark_node(marker, node);
	}
}

static void mark_place(struct page_marker *marker, const struct diag_place *place)
{
	const struct fabric_node *node = node_at(marker->map, place);
	const struct fabric_port *named = port_at(marker->map, place);

	if (named)
		mark_port(marker, named);
	else if (node && map_node(marker->map, node) != GRAPH_NONE)
		mark_node(marker, map_node(marker->map, node));
	else if (node)
		fabric_for_each_port(port, node)
			mark_port(marker, port);
}

static u32 drawn_node_at(const struct fabric_map *map, const struct diag_place *place)
{
	const struct fabric_node *node = node_at(map, place);

	return node ? map_node(map, node) : GRAPH_NONE;
}

static void add_absent_link(const struct page_marker *marker, u32 a, u32 b)
{
	struct drawing *drawing = &marker->map->drawing;

	if (a != GRAPH_NONE && b != GRAPH_NONE)
		*MEMORY_APPEND(drawing->links, drawing->link_count) =
			(struct drawing_link){ memory_strdup(marker->remark.text), a, b,
					       marker->mark, .broken = true };
}

/* A switch that is gone is drawn in outline, with links to the switches that it was cabled to. */
static void add_absent_switch(struct page_marker *marker)
{
	const struct diag_finding *finding = marker->finding;
	struct drawing *drawing = &marker->map->drawing;
	u32 index = drawing->node_count;

	*MEMORY_APPEND(drawing->nodes, drawing->node_count) = (struct drawing_node){
		.label = memory_strdup(label_of_name(finding->from.node).text),
		.title = memory_strdup(
			string_format("%s (%s)", finding->from.node, finding->from.guid).text),
		.shape = DRAWING_REMOTE,
	};
	mark_node(marker, index);
	array_for_each(place, finding->related, finding->related_count)
		add_absent_link(marker, index, drawn_node_at(marker->map, place));
}

/* An empty port of another switch is where a cable from the finding's own switch is missing. */
static void mark_other_place(struct page_marker *marker, const struct diag_place *place)
{
	const struct diag_finding *finding = marker->finding;
	const struct fabric_port *port = port_at(marker->map, place);
	u32 own = drawn_node_at(marker->map, &finding->from),
	    other = drawn_node_at(marker->map, place);
	bool lacks_cable = finding->kind == DIAG_MISSING_CABLE || finding->kind == DIAG_LOST_LINK;

	if (lacks_cable && !(port && port->peer) && own != GRAPH_NONE && other != GRAPH_NONE &&
	    own != other)
		add_absent_link(marker, own, other);
	else
		mark_place(marker, place);
}

static void mark_finding(struct fabric_map *map, const struct diag_finding *finding, u32 number)
{
	struct page_marker marker = { map, finding, severity_marks[finding->severity],
				      string_format("%u. %.300s", number, finding->summary),
				      GRAPH_NONE };

	if (finding->kind == DIAG_LOST_SWITCH && finding->from.node &&
	    !node_at(map, &finding->from)) {
		add_absent_switch(&marker);
	} else {
		mark_place(&marker, &finding->from);
		mark_other_place(&marker, &finding->to);
		/* Advice may list most of the fabric, which would hide the faults. */
		if (finding->severity != DIAG_ADVICE)
			array_for_each(place, finding->related, finding->related_count)
				mark_other_place(&marker, place);
	}
	if (number <= FLAGGED_FINDINGS && marker.flagged != GRAPH_NONE)
		*MEMORY_APPEND(map->drawing.flags, map->drawing.flag_count) =
			(struct drawing_flag){ marker.flagged, number, marker.mark };
}

static void put_map(FILE *page, const struct diag_run *run)
{
	static const char *const legends[DIAG_SEVERITIES] = { "fault", "could not be seen",
							      "advice" };
	struct fabric_map map = map_build(run->survey.fabric);

	for (u32 i = 0; i < run->result.finding_count; i++)
		mark_finding(&map, &run->result.findings[i], i + 1);
	map.drawing.mark_legends[DRAWING_PLAIN] = "no finding";
	for (u32 severity = 0; severity < DIAG_SEVERITIES; severity++)
		if (run->result.counts[severity])
			map.drawing.mark_legends[severity_marks[severity]] = legends[severity];
	array_for_each(link, map.drawing.links, map.drawing.link_count)
		if (link->broken)
			map.drawing.broken_legend = "missing cable";
	fputs("<h2>Map</h2>\n", page);
	map_write_html(page, &map);
	map_free(&map);
}

static void put_place(FILE *page, const char *before, const struct diag_place *place)
{
	if (!place->node)
		return;
	fputs(before, page);
	html_text(page, place->node);
	if (place->port)
		fprintf(page, " port %u", place->port);
	if (*place->guid)
		fprintf(page, " <small>%s</small>", place->guid);
}

static void put_remark(FILE *page, const char *heading, const char *text)
{
	if (!text || !*text)
		return;
	fprintf(page, "<p><small>%s:</small> ", heading);
	html_text(page, text);
	fputs("</p>", page);
}

static void put_finding(FILE *page, const struct diag_finding *finding, u32 number)
{
	struct string touches = { "" };

	fprintf(page, "<details class=\"finding\"%s><summary><span class=\"m%u\">%u</span>",
		number == 1 ? " open" : "", severity_marks[finding->severity], number);
	html_element(page, "b", finding->summary);
	fprintf(page, " <small>%s</small></summary><div id=\"finding-%u\"><p>",
		diag_severity_names[finding->severity], number);
	put_place(page, "<small>Where:</small> ", &finding->from);
	put_place(page, " to ", &finding->to);
	fputs("</p>", page);
	put_remark(page, "Evidence", finding->evidence);
	if (finding->routes >= 0)
		string_append(&touches, "routes %" PRId64, finding->routes);
	if (finding->hosts >= 0)
		string_append(&touches, "%shosts %" PRId64, *touches.text ? ", " : "",
			      finding->hosts);
	put_remark(page, "Touches", touches.text);
	put_remark(page, "What to do", finding->action);
	if (finding->related_count) {
		fprintf(page, "<details><summary><small>Related: %u</small></summary>",
			finding->related_count);
		array_for_each(place, finding->related, finding->related_count)
			put_place(page, place == finding->related ? "" : "<br>", place);
		fputs("</details>", page);
	}
	fputs("</div></details>\n", page);
}

static void put_findings(FILE *page, const struct diag_result *result)
{
	if (result->finding_count)
		fputs("<h2>Findings</h2>\n", page);
	for (u32 i = 0; i < result->finding_count; i++) {
		if (i == UNFOLDED_FINDINGS)
			fprintf(page, "<details><summary>and %u more</summary>\n",
				result->finding_count - i);
		put_finding(page, &result->findings[i], i + 1);
	}
	if (result->finding_count > UNFOLDED_FINDINGS)
		fputs("</details>\n", page);
}

static void put_verdict(FILE *page, const struct diag_result *result)
{
	u32 faults = result->counts[DIAG_FAULT];

	if (faults)
		fprintf(page, "<p class=\"verdict m3\">The fabric has %u fault%s.%s</p>\n", faults,
			faults == 1 ? "" : "s",
			result->counts[DIAG_UNKNOWN] ? " A part of it could not be seen." : "");
	else if (result->counts[DIAG_UNKNOWN])
		fputs("<p class=\"verdict m2\">No fault was found, but a part of the fabric could not be seen.</p>\n",
		      page);
	else
		fputs("<p class=\"verdict healthy\">No fault was found.</p>\n", page);
}

static void put_scope(FILE *page, const struct diag_run *run)
{
	const struct survey *survey = &run->survey;
	time_t seconds = (time_t)(survey->time_ms / 1000);
	struct string text;
	char when[48] = "";

	if (seconds)
		strftime(when, sizeof(when), " Read on %F at %T UTC.", gmtime(&seconds));
	text = string_format("Switches %u, host ports %u, links %u.%s",
			     survey->fabric->switch_count, fabric_host_count(survey->fabric),
			     fabric_link_count(survey->fabric), when);
	if (run->options.hosts)
		string_append(&text, " Only the paths among %.500s were examined.",
			      run->options.hosts);
	if (run->options.between[0])
		string_append(&text, " Only the paths between %.200s and %.200s were examined.",
			      run->options.between[0], run->options.between[1]);
	if (!survey->counters)
		string_append(&text, " There were no counters to examine.");
	if (!survey->lfts && survey->fabric->switch_count)
		string_append(&text, " There were no routes to examine.");
	html_element(page, "p", text.text);
}

int diag_write_page(const struct diag_run *run, const char *path)
{
	const char *from = run->options.source.from;
	struct atomic_file file;
	int error = atomic_file_open(&file, path, 0644);

	if (!error) {
		html_begin(
			file.stream,
			from && strcmp(from, "-") != 0 ?
				string_format("The InfiniBand fabric in %s", basename(from)).text :
				"The InfiniBand fabric",
			page_style);
		put_verdict(file.stream, &run->result);
		put_scope(file.stream, run);
		put_findings(file.stream, &run->result);
		put_map(file.stream, run);
		html_end(file.stream);
		error = atomic_file_commit(&file);
	}
	return error ? message_error(error, "cannot write %s: %s", path, strerror(-error)) : 0;
}
