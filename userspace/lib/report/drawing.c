// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/report/drawing.h"

#include <math.h>

#include "userspace/lib/report/html.h"
#include "userspace/lib/report/layout.h"
#include "userspace/lib/util/memory.h"

#define LEGEND_HEIGHT 50.0
/* A browser slows down with many elements, so past this the plain links get no tooltips. */
#define MAX_TITLED_LINKS 3000

/*
 * The classes are n for a node, h for a host and l for a link; mN is a mark and sN a shade. Marks
 * differ in size as well as in colour, so that they can be seen without colour.
 */
static const char map_style[] =
	".map{font:10.5px system-ui,sans-serif}\n"
	".map text{fill:#39424f;stroke:#fff;stroke-width:3;paint-order:stroke;stroke-linejoin:round}\n"
	".map path.l{fill:none}.map .l{stroke-width:var(--line)}.map .l:hover{stroke:#000}\n"
	".map .s0{stroke:#cdd4de}.map .s1{stroke:#b3c6dd}.map .s2{stroke:#88a9cf}.map .s3{stroke:#5483b8}\n"
	".map .n{fill:#55637a}.map .adapter{fill:#fff;stroke:#55637a}.map .device{fill:#1f6fb2}\n"
	".map .remote{fill:#ccc}.map .h{fill:#9aa7b8}.map .panel{fill:#f7f8fa;stroke:#e0e4ea}\n"
	".map .m1{fill:#c98500}.map .m2{fill:#7a4fc9}.map .m3{fill:#d21f2c}\n"
	".map .l.m1{stroke:#e0a020;stroke-width:1.3}.map .l.m2{stroke:#7a4fc9;stroke-width:2}\n"
	".map .l.m3{stroke:#d21f2c;stroke-width:2.2}.map .broken{stroke-dasharray:6 4}\n"
	".map .l.thin{stroke-width:1.1}\n"
	".map .n.remote.m3{fill:#fff;stroke:#d21f2c;stroke-width:2;stroke-dasharray:3 2}\n"
	".map text.m2,.map text.m3{font-weight:700}.map .legend{font-size:12px}\n"
	".map a text{fill:#fff;stroke:none;font-weight:700;font-size:10px;text-anchor:middle}\n"
	".map a circle{stroke:#fff}.map .found{fill:none;stroke:#0a7d3c;stroke-width:3;pointer-events:none}\n";

static const char *const shape_classes[] = {
	[DRAWING_SWITCH] = "",
	[DRAWING_ADAPTER] = " adapter",
	[DRAWING_DEVICE] = " device",
	[DRAWING_REMOTE] = " remote",
};

struct drawing_work {
	FILE *page;
	const struct drawing *drawing;
	struct layout layout;
};

static int compare_looks(const struct drawing_link *x, const struct drawing_link *y)
{
	return x->mark != y->mark ? (int)x->mark - (int)y->mark : x->broken - y->broken;
}

static int compare_ends(const struct drawing_link *x, const struct drawing_link *y)
{
	return x->a != y->a ? (int)x->a - (int)y->a : (int)x->b - (int)y->b;
}

static int compare_parallel(const void *a, const void *b)
{
	const struct drawing_link *x = a, *y = b;
	int order = compare_ends(x, y) ? compare_ends(x, y) : compare_looks(x, y);

	return order		    ? order :
	       x->shade != y->shade ? y->shade - x->shade :
				      strcmp(x->title, y->title);
}

static int compare_layers(const void *a, const void *b)
{
	const struct drawing_link *x = a, *y = b;
	int order = compare_looks(x, y) ? compare_looks(x, y) : x->shade - y->shade;

	return order ? order : compare_ends(x, y);
}

/* Keeps one of the parallel links that look alike, with the titles of all. */
static void merge_links(struct drawing *drawing)
{
	struct drawing_link *kept = NULL;

	if (!drawing->link_count)
		return;
	array_for_each(link, drawing->links, drawing->link_count) {
		u32 a = link->a;

		if (a > link->b) {
			link->a = link->b;
			link->b = a;
		}
	}
	qsort(drawing->links, drawing->link_count, sizeof(*kept), compare_parallel);
	array_for_each(link, drawing->links, drawing->link_count) {
		char *both;

		if (!kept || compare_ends(kept, link) || compare_looks(kept, link)) {
			kept = kept ? kept + 1 : drawing->links;
			*kept = *link;
			continue;
		}
		both = memory_alloc(strlen(kept->title) + strlen(link->title) + 2, 1);
		sprintf(both, "%s\n%s", kept->title, link->title);
		free(kept->title);
		free(link->title);
		kept->title = both;
	}
	drawing->link_count = (u32)(kept + 1 - drawing->links);
	qsort(drawing->links, drawing->link_count, sizeof(*kept), compare_layers);
}

/* A link along a row or a column is bent, so that it does not hide behind the nodes on its way. */
static void put_course(const struct drawing_work *work, const struct drawing_link *link)
{
	const struct layout_spot *a = &work->layout.spots[link->a],
				 *b = &work->layout.spots[link->b];
	double dx = b->x - a->x, dy = b->y - a->y, length = fmax(1, hypot(dx, dy));
	bool bent = fabs(dy) < 1 || (work->layout.is_grid && fabs(dx) < 1);
	double bend = (bent ? fmin(40, length / 7) : 0) + (link->broken ? 8 : 0);

	fprintf(work->page, "M%.1f %.1f", a->x, a->y);
	if (bend > 0)
		fprintf(work->page, "Q%.0f %.0f ", a->x + dx / 2 + bend * fabs(dy) / length,
			a->y + dy / 2 - bend * fabs(dx) / length);
	else
		fputc('L', work->page);
	fprintf(work->page, "%.1f %.1f", b->x, b->y);
}

static void end_with_title(FILE *page, const char *tag, const char *title)
{
	fputs("\">", page);
	html_element(page, "title", title);
	fprintf(page, "</%s>", tag);
}

/* The many links of a failed switch would hide it and its surroundings, so they are drawn thin. */
static bool is_part_of_node(const struct drawing *drawing, const struct drawing_link *link)
{
	return link->broken && drawing->link_count > MAX_TITLED_LINKS / 10 &&
	       (drawing->nodes[link->a].mark == link->mark ||
		drawing->nodes[link->b].mark == link->mark);
}

static void draw_links(const struct drawing_work *work)
{
	const struct drawing *drawing = work->drawing;
	const struct layout_spot *spots = work->layout.spots;
	bool titled = drawing->link_count <= MAX_TITLED_LINKS;

	for (u32 shade = 0; !titled && shade < DRAWING_SHADES; shade++) {
		fprintf(work->page, "<path class=\"l s%u\" pointer-events=\"none\" d=\"M0 0",
			shade);
		array_for_each(link, drawing->links, drawing->link_count)
			if (!link->mark && link->shade == shade &&
			    spots[link->a].panel == spots[link->b].panel)
				put_course(work, link);
		fputs("\"/>\n", work->page);
	}
	array_for_each(link, drawing->links, drawing->link_count) {
		if (!link->mark && (!titled || spots[link->a].panel != spots[link->b].panel))
			continue;
		fprintf(work->page, "<path class=\"l %c%u%s%s\" d=\"", link->mark ? 'm' : 's',
			link->mark ? link->mark : link->shade, link->broken ? " broken" : "",
			is_part_of_node(drawing, link) ? " thin" : "");
		put_course(work, link);
		end_with_title(work->page, "path", link->title);
		fputc('\n', work->page);
	}
}

/* A long label loses its middle, because names differ most at their two ends. */
static void put_short_label(FILE *page, const char *label, size_t room)
{
	size_t length = strlen(label), head = room / 2 - 1, tail = length - room / 2;
	char start[LAYOUT_LABEL_CHARACTERS];

	if (length <= room) {
		html_text(page, label);
		return;
	}
	while (head && (label[head] & 0xc0) == 0x80)
		head--;
	while ((label[tail] & 0xc0) == 0x80)
		tail++;
	snprintf(start, sizeof(start), "%.*s", (int)head, label);
	html_text(page, start);
	fputs("&#8230;", page);
	html_text(page, label + tail);
}

static void draw_label(FILE *page, const struct drawing_node *node, const struct layout_spot *spot)
{
	bool below = spot->label == LAYOUT_BELOW || spot->label == LAYOUT_DOWNWARDS;
	double y = spot->y + (below ? spot->label_distance : -spot->label_distance);

	fprintf(page, "<text class=\"m%u\" ", node->mark);
	if (spot->label == LAYOUT_ABOVE || spot->label == LAYOUT_BELOW)
		fprintf(page, "text-anchor=\"middle\" x=\"%.1f\" y=\"%.1f\">", spot->x,
			y + (below ? 9 : 0));
	else
		fprintf(page, "text-anchor=\"%s\" transform=\"translate(%.1f %.1f) rotate(-90)\">",
			below ? "end" : "start", spot->x + 3.5, y);
	put_short_label(page, node->label, LAYOUT_LABEL_CHARACTERS);
	fputs("</text>", page);
}

static void draw_nodes(const struct drawing_work *work)
{
	for (u32 n = 0; n < work->drawing->node_count; n++) {
		const struct drawing_node *node = &work->drawing->nodes[n];
		const struct layout_spot *spot = &work->layout.spots[n];

		fprintf(work->page, "<g><circle class=\"n%s m%u\" cx=\"%.1f\" cy=\"%.1f\" r=\"%.1f",
			shape_classes[node->shape], node->mark, spot->x, spot->y,
			spot->radius + (node->mark > DRAWING_NOTICE ? 1.5 : 0));
		end_with_title(work->page, "circle", node->title);
		if (spot->label)
			draw_label(work->page, node, spot);
		fputs("</g>\n", work->page);
	}
}

static void draw_hosts(const struct drawing_work *work, bool marked)
{
	u32 *drawn = memory_alloc(work->drawing->node_count, sizeof(*drawn));

	array_for_each(host, work->drawing->hosts, work->drawing->host_count) {
		const struct layout_spot *spot = &work->layout.spots[host->node];
		div_t place = div((int)drawn[host->node]++, (int)spot->host_columns);
		double columns = fmin(spot->host_columns, spot->hosts);
		double size = host->mark > DRAWING_NOTICE ? 7 : host->mark ? 4 : 3;

		if (marked != (host->mark != DRAWING_PLAIN))
			continue;
		fprintf(work->page,
			"<rect class=\"h m%u\" x=\"%.1f\" y=\"%.1f\" width=\"%g\" height=\"%g",
			host->mark,
			spot->x + LAYOUT_HOST_PITCH * (place.rem - (columns - 1) / 2) - size / 2,
			spot->y + spot->radius + LAYOUT_HOST_PITCH * (place.quot + 1) - size / 2,
			size, size);
		end_with_title(work->page, "rect", host->title);
		fputc('\n', work->page);
	}
	free(drawn);
}

static void draw_panels(const struct drawing_work *work)
{
	array_for_each(panel, work->layout.panels, work->layout.panel_count) {
		size_t room = (size_t)fmin(LAYOUT_LABEL_CHARACTERS,
					   panel->width / LAYOUT_CHARACTER_WIDTH / 2);

		fprintf(work->page,
			"<rect class=\"panel\" rx=\"4\" x=\"%.0f\" y=\"%.0f\" width=\"%.0f\" height=\"%.0f\"/>"
			"<text x=\"%.0f\" y=\"%.0f\">%s",
			panel->x, panel->y, panel->width, panel->height, panel->x + 6,
			panel->y + 14, panel == work->layout.panels ? "Top level: " : "");
		put_short_label(work->page, work->drawing->nodes[panel->first].label, room);
		fputs(" to ", work->page);
		put_short_label(work->page, work->drawing->nodes[panel->last].label, room);
		if (panel == work->layout.panels)
			fputs(". Only the marked links between it and the pods below are drawn.",
			      work->page);
		fputs("</text>\n", work->page);
	}
}

/* The flags of one node are stacked above it. The first ones are drawn last, and so on top. */
static void draw_flags(const struct drawing_work *work)
{
	const struct drawing *drawing = work->drawing;

	for (u32 i = drawing->flag_count; i--;) {
		const struct drawing_flag *flag = &drawing->flags[i];
		const struct layout_spot *spot = &work->layout.spots[flag->node];
		bool label_above = spot->label == LAYOUT_ABOVE || spot->label == LAYOUT_UPWARDS;
		double x = spot->x + (label_above ? 15 : 0), y = spot->y - (label_above ? 0 : 16);

		array_for_each(earlier, drawing->flags, i)
			y += earlier->node != flag->node ? 0 : label_above ? 16 : -16;
		fprintf(work->page,
			"<a href=\"#finding-%u\"><circle class=\"m%u\" cx=\"%.1f\" cy=\"%.1f\" r=\"8.5\"/>"
			"<text x=\"%.1f\" y=\"%.1f\">%u</text></a>\n",
			flag->number, flag->mark, x, y, x, y + 3.5, flag->number);
	}
}

/* Writes the text of an entry whose sample ends at `x`. Returns where the next entry starts. */
static double put_legend_text(FILE *page, double x, const char *text)
{
	fprintf(page, "<text class=\"legend\" x=\"%.0f\" y=\"24\">", x + 6);
	html_text(page, text);
	fputs("</text>\n", page);
	return x + 26 + 6.6 * (double)strlen(text);
}

static double put_legend_line(FILE *page, double x, char kind, u32 number, bool broken)
{
	fprintf(page, "<path class=\"l %c%u%s\" style=\"stroke-width:3\" d=\"M%.0f 20h16\"/>", kind,
		number, broken ? " broken" : "", x);
	return x + 16;
}

static void draw_legend(FILE *page, const struct drawing *drawing)
{
	double x = LAYOUT_MARGIN;

	for (u32 shade = 0; drawing->shade_legend && shade < DRAWING_SHADES; shade++)
		x = put_legend_line(page, x, 's', shade, false);
	if (drawing->shade_legend)
		x = put_legend_text(page, x, drawing->shade_legend);
	for (u32 mark = 0; mark < DRAWING_MARKS; mark++)
		if (drawing->mark_legends[mark])
			x = put_legend_text(page,
					    put_legend_line(page, x, mark ? 'm' : 's', mark, false),
					    drawing->mark_legends[mark]);
	if (drawing->broken_legend)
		x = put_legend_text(page, put_legend_line(page, x, 'm', DRAWING_FAULT, true),
				    drawing->broken_legend);
	if (drawing->device_legend) {
		fprintf(page, "<circle class=\"device\" cx=\"%.0f\" cy=\"20\" r=\"6\"/>", x + 6);
		x = put_legend_text(page, x + 12, drawing->device_legend);
	}
	if (drawing->host_count) {
		fprintf(page, "<path fill=\"#9aa7b8\" d=\"M%.0f 18h4v4h-4z\"/>", x);
		put_legend_text(page, x + 4, "a host port");
	}
}

void drawing_write(FILE *stream, struct drawing *drawing)
{
	struct drawing_work work = { .page = stream, .drawing = drawing };

	merge_links(drawing);
	work.layout = layout_compute(drawing, LEGEND_HEIGHT);
	fprintf(stream,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"map\" width=\"%.0f\" height=\"%.0f\" "
		"viewBox=\"0 0 %.0f %.0f\" style=\"--line:%.2f\" aria-label=\"The fabric\">\n"
		"<style>\n%s</style>\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
		work.layout.width, work.layout.height, work.layout.width, work.layout.height,
		fmax(0.25, fmin(1.5, 14 / sqrt(drawing->link_count + 1))), map_style);
	draw_legend(stream, drawing);
	draw_panels(&work);
	draw_links(&work);
	draw_hosts(&work, false);
	draw_nodes(&work);
	draw_hosts(&work, true);
	draw_flags(&work);
	fputs("</svg>\n", stream);
	layout_free(&work.layout);
}

void drawing_free(struct drawing *drawing)
{
	array_for_each(node, drawing->nodes, drawing->node_count) {
		free(node->label);
		free(node->title);
	}
	array_for_each(host, drawing->hosts, drawing->host_count)
		free(host->title);
	array_for_each(link, drawing->links, drawing->link_count)
		free(link->title);
	free(drawing->nodes);
	free(drawing->hosts);
	free(drawing->links);
	free(drawing->flags);
}
