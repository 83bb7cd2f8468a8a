/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The map of a fabric: a drawing of its switches, the links between them, and their hosts. */
#ifndef TUSSAH_LIB_VIEWS_MAP_H
#define TUSSAH_LIB_VIEWS_MAP_H

#include "userspace/lib/fabric/fabric.h"
#include "userspace/lib/report/drawing.h"

struct fabric_map {
	struct drawing drawing; /* its first nodes are the fabric's, with the same indexes */
	const struct fabric *fabric;
	u32 drawn_nodes;
	u32 *first_port, *element_by_port;
};

/* Everything starts out plain. In a fabric without a switch, the adapters are the nodes. */
struct fabric_map map_build(const struct fabric *fabric);
void map_free(struct fabric_map *map);

/*
 * These return what stands for the cable on a port, or NULL if it is of the other kind or is not
 * drawn. They must not be called after the map has been written.
 */
struct drawing_link *map_link(const struct fabric_map *map, const struct fabric_port *port);
struct drawing_host *map_host(const struct fabric_map *map, const struct fabric_port *port);

/* Returns the index of a node in the drawing, or GRAPH_NONE. */
u32 map_node(const struct fabric_map *map, const struct fabric_node *node);

/* Adds a remark to a tooltip. */
void map_annotate(char **title, const char *remark);

/* These write the map as a document, or as a part of an HTML page with a search field and zoom. */
void map_write_svg(FILE *stream, struct fabric_map *map);
void map_write_html(FILE *page, struct fabric_map *map);

#endif
