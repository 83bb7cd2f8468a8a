// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/views/map.h"

#include "userspace/lib/util/memory.h"
#include "userspace/lib/views/labels.h"

static const char map_controls[] =
	"<p class=\"controls\"><input id=\"search\" type=\"search\" size=\"36\" "
	"aria-label=\"Find a node\" placeholder=\"Find a switch or a host, by name or GUID\">\n"
	"<button id=\"zoom-in\">Zoom in</button> <button id=\"zoom-out\">Zoom out</button>\n"
	"<small>Point at anything for its name.</small></p>\n"
	"<div id=\"matches\" aria-live=\"polite\"></div>\n";

/* The script searches the tooltips. A page's address may end in #find=TEXT. */
static const char map_script[] =
	"<script>\n"
	"const byId = id => document.getElementById(id), map = document.querySelector('.map');\n"
	"const nodes = [...map.querySelectorAll('.n,.h')].map(shape =>\n"
	"  ({shape, title: shape.textContent, key: shape.textContent.toLowerCase()}));\n"
	"let zoom = 1;\n"
	"function setZoom(value) { zoom = Math.min(8, Math.max(1, value)); map.style.width = 100 * zoom + '%'; }\n"
	"byId('zoom-in').onclick = () => setZoom(zoom * 2);\n"
	"byId('zoom-out').onclick = () => setZoom(zoom / 2);\n"
	"function encircle(box) {\n"
	"  const ring = document.createElementNS(map.namespaceURI, 'circle');\n"
	"  const values = {class: 'found', cx: box.x + box.width / 2, cy: box.y + box.height / 2, r: box.width / 2 + 6};\n"
	"  for (const name in values) ring.setAttribute(name, values[name]);\n"
	"  map.append(ring);\n"
	"}\n"
	"function addLine(tag, text) {\n"
	"  const line = byId('matches').appendChild(document.createElement(tag));\n"
	"  line.textContent = text;\n"
	"  return line;\n"
	"}\n"
	"function search() {\n"
	"  const text = byId('search').value.trim().toLowerCase().replace(/^0x0*(?=.)/, '');\n"
	"  map.querySelectorAll('.found').forEach(ring => ring.remove());\n"
	"  byId('matches').textContent = '';\n"
	"  if (!text) return;\n"
	"  // A host's tooltip names its switch on a later line.\n"
	"  const partial = nodes.filter(node => node.key.split('\\n')[0].includes(text));\n"
	"  const whole = partial.filter(node => node.key.startsWith(text + ' '));\n"
	"  const found = whole.length ? whole : partial;\n"
	"  found.slice(0, 500).map(node => node.shape.getBBox()).forEach(encircle);\n"
	"  for (const node of found.slice(0, 8))\n"
	"    addLine('button', node.title.replace(/\\n/g, '; ')).onclick = () =>\n"
	"      node.shape.scrollIntoView({block: 'center', inline: 'center'});\n"
	"  if (!found.length) addLine('small', 'No node has that name or GUID.');\n"
	"  if (found.length > 8) addLine('small', `and ${found.length - 8} more`);\n"
	"}\n"
	"byId('search').oninput = search;\n"
	"if (location.hash.startsWith('#find=')) byId('search').value = decodeURIComponent(location.hash.slice(6));\n"
	"search();\n"
	"</script>\n";

u32 map_node(const struct fabric_map *map, const struct fabric_node *node)
{
	if (fabric_is_switch(node))
		return node->index;
	for (u32 n = map->fabric->switch_count; n < map->drawn_nodes; n++)
		if (map->fabric->nodes[n] == node)
			return n;
	return GRAPH_NONE;
}

static u32 *element_of(const struct fabric_map *map, const struct fabric_port *port)
{
	return &map->element_by_port[map->first_port[map_node(map, port->node)] + port->number];
}

static bool is_on_map(const struct fabric_map *map, const struct fabric_port *port)
{
	return map_node(map, port->node) != GRAPH_NONE;
}

struct drawing_link *map_link(const struct fabric_map *map, const struct fabric_port *port)
{
	return port->peer && is_on_map(map, port) && is_on_map(map, port->peer) ?
		       &map->drawing.links[*element_of(map, port)] :
		       NULL;
}

struct drawing_host *map_host(const struct fabric_map *map, const struct fabric_port *port)
{
	if (!port->peer || is_on_map(map, port) == is_on_map(map, port->peer))
		return NULL;
	port = is_on_map(map, port) ? port : port->peer;
	return fabric_node_is_aggregation(port->peer->node) ?
		       NULL :
		       &map->drawing.hosts[*element_of(map, port)];
}

static char *title_of(const struct fabric_node *node)
{
	return memory_strdup(string_format("%s (%s)", fabric_node_description(node).text,
					   fabric_guid_text(node->guid).text)
				     .text);
}

void map_annotate(char **title, const char *remark)
{
	char *longer = memory_strdup(string_format("%s\n%s", *title, remark).text);

	free(*title);
	*title = longer;
}

static void add_map_cable(struct fabric_map *map, const struct fabric_port *port)
{
	struct drawing *drawing = &map->drawing;
	u32 near = map_node(map, port->node), far = map_node(map, port->peer->node);
	struct string mode = fabric_mode_name(fabric_port_mode(port));
	const char *label = drawing->nodes[near].label;

	if (far != GRAPH_NONE) {
		struct string title =
			string_format("%s port %u to %s port %u, %s", label, port->number,
				      drawing->nodes[far].label, port->peer->number, mode.text);

		*element_of(map, port) = *element_of(map, port->peer) = drawing->link_count;
		*MEMORY_APPEND(drawing->links, drawing->link_count) = (struct drawing_link){
			.title = memory_strdup(title.text), .a = near, .b = far
		};
	} else if (!fabric_node_is_aggregation(port->peer->node)) {
		struct drawing_host host = { .title = title_of(port->peer->node), .node = near };

		map_annotate(&host.title,
			     string_format("port %u to %s port %u, %s", port->peer->number, label,
					   port->number, mode.text)
				     .text);
		drawing->nodes[near].hosts++;
		*element_of(map, port) = drawing->host_count;
		*MEMORY_APPEND(drawing->hosts, drawing->host_count) = host;
	}
}

struct fabric_map map_build(const struct fabric *fabric)
{
	u32 count = fabric->switch_count ? fabric->switch_count : fabric->node_count;
	struct fabric_map map = { .fabric = fabric,
				  .drawn_nodes = count,
				  .first_port = memory_alloc(count + 1, sizeof(u32)) };
	char **labels = labels_unique(fabric, count);

	for (u32 n = 0; n < count; n++) {
		map.first_port[n + 1] = map.first_port[n] + fabric->nodes[n]->port_count + 1;
		*MEMORY_APPEND(map.drawing.nodes, map.drawing.node_count) = (struct drawing_node){
			.label = labels[n],
			.title = title_of(fabric->nodes[n]),
			.shape = fabric->switch_count ? DRAWING_SWITCH : DRAWING_ADAPTER,
		};
	}
	free(labels);
	map.element_by_port = memory_alloc(map.first_port[count], sizeof(u32));
	for (u32 n = 0; n < count; n++)
		fabric_for_each_port(port, fabric->nodes[n])
			if (port->peer && fabric_port_leads_link(port))
				add_map_cable(&map, port);
	return map;
}

void map_free(struct fabric_map *map)
{
	drawing_free(&map->drawing);
	free(map->first_port);
	free(map->element_by_port);
}

void map_write_svg(FILE *stream, struct fabric_map *map)
{
	drawing_write(stream, &map->drawing);
}

void map_write_html(FILE *page, struct fabric_map *map)
{
	fprintf(page, "%s<div class=\"wide\">\n", map_controls);
	map_write_svg(page, map);
	fprintf(page, "</div>\n%s", map_script);
}
