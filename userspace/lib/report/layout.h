/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Places the nodes of a drawing. A tree is laid out in rows, and a large one pod by pod. Any other
 * fabric becomes a grid, in the order of the nodes' labels.
 */
#ifndef TUSSAH_LIB_REPORT_LAYOUT_H
#define TUSSAH_LIB_REPORT_LAYOUT_H

#include "userspace/lib/report/drawing.h"

#define LAYOUT_MARGIN 20.0
#define LAYOUT_LABEL_CHARACTERS 30
#define LAYOUT_CHARACTER_WIDTH 6.3
#define LAYOUT_HOST_PITCH 4.0

enum layout_label {
	LAYOUT_NO_LABEL,
	LAYOUT_ABOVE,
	LAYOUT_BELOW,
	LAYOUT_UPWARDS,
	LAYOUT_DOWNWARDS
};

struct layout_spot {
	double x, y, radius;
	double label_distance;
	enum layout_label label;
	u32 level, panel;
	u32 hosts, host_columns;
};

/* The frame around a pod, or around the switches that join the pods. */
struct layout_panel {
	double x, y, width, height;
	u32 first, last; /* the nodes at the ends of its bottom row */
};

struct layout {
	struct layout_spot *spots; /* by node */
	struct layout_panel *panels;
	u32 panel_count;
	double width, height;
	bool is_grid;
};

/* Leaves `top` free above the nodes. */
struct layout layout_compute(const struct drawing *drawing, double top);
void layout_free(struct layout *layout);

#endif
