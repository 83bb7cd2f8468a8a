/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Draws a fabric as SVG. What is healthy is grey, so that whatever is marked stands out. */
#ifndef TUSSAH_LIB_REPORT_DRAWING_H
#define TUSSAH_LIB_REPORT_DRAWING_H

#include <stdio.h>

#include "core/platform.h"

#define DRAWING_SHADES 4

enum drawing_shape {
	DRAWING_SWITCH,
	DRAWING_ADAPTER,
	DRAWING_DEVICE, /* an adapter of this host */
	DRAWING_REMOTE	/* the far end of a tunnel, or a switch that is gone */
};

/* A later mark is worse, and is drawn on top. */
enum drawing_mark {
	DRAWING_PLAIN,
	DRAWING_NOTICE,
	DRAWING_UNKNOWN,
	DRAWING_FAULT,
	DRAWING_MARKS
};

/* In these structs, every string is allocated, and a `title` is the text of a tooltip. */
struct drawing_node {
	char *label, *title;
	u32 hosts; /* the nodes that have the most form the bottom row */
	enum drawing_shape shape;
	enum drawing_mark mark;
};

/* A host port, which is drawn as a dot below its switch. */
struct drawing_host {
	char *title;
	u32 node;
	enum drawing_mark mark;
};

/* Parallel links are drawn as one, with the darkest shade, unless their marks differ. */
struct drawing_link {
	char *title;
	u32 a, b; /* indexes into the nodes */
	enum drawing_mark mark;
	u8 shade; /* of a plain link, below DRAWING_SHADES */
	bool broken;
};

/* A number beside a node, which links to the page's element with the ID "finding-NUMBER". */
struct drawing_flag {
	u32 node, number;
	enum drawing_mark mark;
};

struct drawing {
	struct drawing_node *nodes;
	struct drawing_host *hosts;
	struct drawing_link *links;
	struct drawing_flag *flags;
	u32 node_count, host_count, link_count, flag_count;
	/* What the legend says, or NULL to leave an entry out. These are not freed. */
	const char *mark_legends[DRAWING_MARKS], *broken_legend, *shade_legend, *device_legend;
};

/* Writes an <svg> element, which is also a whole document. This reorders the links. */
void drawing_write(FILE *stream, struct drawing *drawing);
void drawing_free(struct drawing *drawing);

#endif
