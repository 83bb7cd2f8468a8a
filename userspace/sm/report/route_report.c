// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/sm/report/route_report.h"

#include <inttypes.h>

#include "userspace/lib/report/html.h"
#include "userspace/lib/util/memory.h"
#include "userspace/lib/views/map.h"
#include "userspace/sm/report/status.h"

#define CUT_OFF_PRINTED 20

static struct string port_text(const struct fabric_port *port)
{
	return status_port_text(status_describe_port(port));
}

static void print_fabric(FILE *stream, const struct offline *offline)
{
	const struct fabric *fabric = offline->fabric;

	fprintf(stream, "Fabric        switches %u, host ports %u, links %u\nRoutes        %s\n",
		fabric->switch_count, fabric_host_count(fabric), fabric_link_count(fabric),
		status_routes_text(status_describe_routes(offline->routes)).text);
	if (offline->busiest_count)
		fprintf(stream, "Busiest link  %s to %s\n",
			port_text(offline->busiest[0].from).text,
			port_text(offline->busiest[0].from->peer).text);
}

void route_report_print(FILE *stream, const struct offline *before, const struct offline *after)
{
	print_fabric(stream, before);
	if (before->nodes_left_out)
		fprintf(stream, "Left out      nodes with no path to the rest: %u\n",
			before->nodes_left_out);
	if (!after)
		return;
	fputs("\nAfter the failure:\n", stream);
	print_fabric(stream, after);
	fprintf(stream,
		"Changes       routes moved %" PRIu64 ", table blocks written %" PRIu64 "\n",
		after->routes_moved, after->changed_blocks);
	fprintf(stream, "Cut off       host ports %u\n", after->cut_off_count);
	for (u32 i = 0; i < after->cut_off_count && i < CUT_OFF_PRINTED; i++)
		fprintf(stream, "  %s\n", port_text(after->cut_off[i]).text);
	if (after->cut_off_count > CUT_OFF_PRINTED)
		fprintf(stream, "  and %u more; see --json\n",
			after->cut_off_count - CUT_OFF_PRINTED);
}

/* Returns the load of a port's channel, or -1 if the channel is not in use. */
static s64 load_at(const struct routes *routes, const struct fabric_port *port)
{
	return graph_load_at(&routes->graph, routes->load, port->node->guid, port->number);
}

/* The bound is loose outside trees, where the mean is the better measure of an even load. */
static u32 even_load(const struct routes *routes)
{
	u64 sum = 0, used = 0;

	array_for_each(load, routes->load, routes->graph.channel_count) {
		sum += *load;
		used += *load > 0;
	}
	sum = used ? sum / used : 1;
	return sum > routes->quality.load_bound ? sum : routes->quality.load_bound;
}

static void show_load(struct drawing *drawing, struct drawing_link *link, s64 load, u32 busy)
{
	if (load < 0) {
		link->mark = DRAWING_FAULT;
		link->broken = true;
		drawing->broken_legend = "failed";
		map_annotate(&link->title, "failed");
		return;
	}
	if (load > busy) {
		link->mark = DRAWING_NOTICE;
		drawing->mark_legends[DRAWING_NOTICE] = "more than that";
	}
	/* An even load, which is half of `busy`, gets the second shade. */
	link->shade =
		load ? min_u64(DRAWING_SHADES - 1, (u64)load * DRAWING_SHADES * 9 / 10 / busy) : 0;
	map_annotate(&link->title, string_format("%" PRId64 " routes", load).text);
}

/* Draws the fabric before any failure, with the loads after it. */
static void draw_loads(FILE *stream, const struct offline *before, const struct offline *after,
		       void (*write)(FILE *stream, struct fabric_map *map))
{
	const struct offline *shown = after ? after : before;
	struct fabric_map map = map_build(before->fabric);
	u32 busy = 2 * even_load(before->routes);
	struct string legend = string_format(
		"up to %u routes in the busier direction, which is twice an even load", busy);

	fabric_for_all_ports(port, before->fabric) {
		struct drawing_link *link = map_link(&map, port);
		s64 out, in;

		if (!link || !fabric_is_switch(port->node) || !fabric_port_leads_link(port))
			continue;
		out = load_at(shown->routes, port);
		in = load_at(shown->routes, port->peer);
		show_load(&map.drawing, link, out > in ? out : in, busy);
		map.drawing.shade_legend = legend.text;
	}
	for (u32 s = 0; s < before->fabric->switch_count; s++)
		if (!key_map_get(&shown->fabric->nodes_by_guid, before->fabric->nodes[s]->guid))
			map.drawing.nodes[s].mark = DRAWING_FAULT;
	array_for_each(port, shown->cut_off, shown->cut_off_count) {
		struct drawing_host *host = map_host(&map, *port);

		if (host) {
			host->mark = DRAWING_FAULT;
			map.drawing.mark_legends[DRAWING_FAULT] = "cut off";
		}
	}
	write(stream, &map);
	map_free(&map);
}

void route_report_svg(FILE *stream, const struct offline *before, const struct offline *after)
{
	draw_loads(stream, before, after, map_write_svg);
}

static void put_busiest(FILE *page, const struct offline *offline)
{
	static const char *const headings[] = { "Routes", "From", "Port", "GUID",
						"To",	  "Port", "GUID" };

	fputs("<h2>The busiest links</h2>\n<table>\n", page);
	html_row(page, "th", ARRAY_SIZE(headings), headings);
	array_for_each(link, offline->busiest, offline->busiest_count) {
		struct status_port from = status_describe_port(link->from),
				   to = status_describe_port(link->from->peer);
		struct string load = string_format("%u", link->load),
			      from_port = string_format("%u", from.port),
			      to_port = string_format("%u", to.port);
		const char *cells[] = { load.text, from.node,	 from_port.text, from.guid,
					to.node,   to_port.text, to.guid };

		html_row(page, "td", ARRAY_SIZE(cells), cells);
	}
	fputs("</table>\n", page);
}

void route_report_page(FILE *page, const char *title, const struct offline *before,
		       const struct offline *after)
{
	char *summary = NULL;
	size_t size;
	FILE *memory = open_memstream(&summary, &size);

	html_begin(page, title, "");
	if (memory) {
		route_report_print(memory, before, after);
		fclose(memory);
		fputs("<pre style=\"white-space:pre-wrap\">", page);
		html_text(page, summary);
		fputs("</pre>\n", page);
		free(summary);
	}
	fprintf(page, "<h2>Link loads%s</h2>\n", after ? " after the failure" : "");
	draw_loads(page, before, after, map_write_html);
	put_busiest(page, after ? after : before);
	html_end(page);
}

void route_report_tables(FILE *stream, const struct offline *offline)
{
	const struct routes *routes = offline->routes;

	for (u32 s = 0; s < routes->graph.switch_count; s++) {
		const struct fabric_node *node = offline->fabric->nodes[s];

		fprintf(stream,
			"Unicast lids [0x0-0x%x] of switch Lid %u guid 0x%016" PRIx64
			" (%s):\n  Lid  Out   Destination\n       Port     Info \n",
			routes->graph.top_lid, node->ports[0].end->lid, node->guid,
			fabric_node_description(node).text);
		for (u32 lid = 1; lid <= routes->graph.top_lid; lid++)
			if (routes_row(routes, lid)[s] != LFT_NO_PORT)
				fprintf(stream, "0x%04x %03u \n", lid, routes_row(routes, lid)[s]);
		fprintf(stream, "%u valid lids dumped \n", routes->graph.destination_count);
	}
}
