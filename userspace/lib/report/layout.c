// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/report/layout.h"

#include <math.h>

#include "userspace/lib/util/memory.h"
#include "userspace/lib/util/nodeset.h"

#define WIDTH 1200.0
#define INNER_WIDTH (WIDTH - 2 * LAYOUT_MARGIN)
#define MAX_LEVELS 5
#define NO_LEVEL UINT32_MAX
#define NODE_PITCH 10.0	    /* the least distance between two nodes */
#define LABELLED_PITCH 11.5 /* the least at which they have labels */
#define PANEL_PADDING 4.0
#define PANEL_HEADING 22.0

/* Nodes are sorted by these keys in turn. */
struct layout_entry {
	u32 level;
	u32 subtree[MAX_LEVELS]; /* by height: the subtree of that height that holds the node */
	u32 rank;		 /* of its label */
	u32 node;
	const char *label;
};

struct layout_work {
	const struct drawing *drawing;
	struct layout layout;
	struct layout_entry *entries;
	u32 *first_neighbor, *neighbors;
	u32 count, levels;
};

// NOLINTBEGIN(bugprone-macro-parentheses): `each` is a name being declared
#define for_each_neighbor(each, work, node)                                      \
	for (const u32 *each = (work)->neighbors + (work)->first_neighbor[node]; \
	     each < (work)->neighbors + (work)->first_neighbor[(node) + 1]; each++)
// NOLINTEND(bugprone-macro-parentheses)

static void drop_parallel_links(struct layout_work *work)
{
	u32 *seen_from = memory_alloc(work->count, sizeof(u32)), kept = 0;

	for (u32 n = 0; n < work->count; n++) {
		u32 first = kept;

		for_each_neighbor(other, work, n) if (seen_from[*other] != n + 1)
		{
			seen_from[*other] = n + 1;
			work->neighbors[kept++] = *other;
		}
		work->first_neighbor[n] = first;
	}
	work->first_neighbor[work->count] = kept;
	free(seen_from);
}

static void list_neighbors(struct layout_work *work)
{
	const struct drawing *drawing = work->drawing;
	u32 *first = memory_alloc(work->count + 1, sizeof(u32));

	work->first_neighbor = first;
	work->neighbors = memory_alloc(2 * (size_t)drawing->link_count, sizeof(u32));
	array_for_each(link, drawing->links, drawing->link_count) {
		first[link->a]++;
		first[link->b]++;
	}
	for (u32 n = 1; n <= work->count; n++)
		first[n] += first[n - 1];
	array_for_each(link, drawing->links, drawing->link_count) {
		work->neighbors[--first[link->a]] = link->b;
		work->neighbors[--first[link->b]] = link->a;
	}
	drop_parallel_links(work);
}

/* Gives each node that has no level yet its distance from level 0. */
static void spread_levels(struct layout_work *work)
{
	struct layout_spot *spots = work->layout.spots;
	bool grew = true;

	for (work->levels = 0; grew && work->levels <= MAX_LEVELS; work->levels++) {
		grew = false;
		for (u32 n = 0; n < work->count; n++)
			for_each_neighbor(other, work, n) if (spots[n].level == work->levels &&
							      spots[*other].level == NO_LEVEL)
			{
				spots[*other].level = work->levels + 1;
				grew = true;
			}
	}
}

static u32 degree_of(const struct layout_work *work, u32 node)
{
	return work->first_neighbor[node + 1] - work->first_neighbor[node];
}

/* Tells whether a node two levels down has most of this one's neighbours. `shared` is all zero. */
static bool has_lower_twin(const struct layout_work *work, u32 node, u32 *shared)
{
	const struct layout_spot *spots = work->layout.spots;
	u32 most = 0;

	for_each_neighbor(parent, work, node) for_each_neighbor(
		twin, work, *parent) if (spots[*twin].level + 2 == spots[node].level &&
					 ++shared[*twin] > most) most = shared[*twin];
	for_each_neighbor(parent, work, node) for_each_neighbor(twin, work, *parent) shared[*twin] =
		0;
	return degree_of(work, node) > 1 && 4 * most > 3 * degree_of(work, node);
}

/*
 * A switch with little or nothing below it is reached from above, and so lands two levels too high.
 * It gives itself away by being cabled like a lower one, or by having hosts and few links.
 */
static void lower_sparse_switches(struct layout_work *work)
{
	struct layout_spot *spots = work->layout.spots;
	u32 *shared = memory_alloc(work->count, sizeof(u32)), most = 0;

	for (u32 n = 0; n < work->count; n++)
		if (spots[n].level == 2 && degree_of(work, n) > most)
			most = degree_of(work, n);
	for (u32 level = 2; level < work->levels; level++)
		for (u32 n = 0; n < work->count; n++)
			if (spots[n].level == level &&
			    ((work->drawing->nodes[n].hosts && 2 * degree_of(work, n) < most) ||
			     has_lower_twin(work, n, shared)))
				spots[n].level -= 2;
	work->levels = 0;
	array_for_each(spot, spots, work->count) {
		spot->level = spot->level == NO_LEVEL ? 0 : spot->level;
		work->levels = spot->level < work->levels ? work->levels : spot->level + 1;
	}
	free(shared);
}

/*
 * A spine may have a host or two, so the levels start from the nodes that have a quarter of the
 * most hosts on one. Returns whether the levels form a tree.
 */
static bool find_levels(struct layout_work *work)
{
	const struct drawing *drawing = work->drawing;
	struct layout_spot *spots = work->layout.spots;
	u32 most = 0, between_leaves = 0;

	array_for_each(node, drawing->nodes, work->count)
		most = node->hosts > most ? node->hosts : most;
	for (u32 n = 0; n < work->count; n++)
		spots[n].level = 4 * drawing->nodes[n].hosts >= most ? 0 : NO_LEVEL;
	spread_levels(work);
	if (work->levels > MAX_LEVELS)
		return false;
	lower_sparse_switches(work);
	array_for_each(link, drawing->links, drawing->link_count)
		between_leaves += !spots[link->a].level && !spots[link->b].level;
	return work->levels > 1 && 4 * between_leaves <= drawing->link_count;
}

static int compare_labels(const void *a, const void *b)
{
	const struct layout_entry *x = a, *y = b;
	int order = nodeset_compare(x->label, y->label);

	return order ? order : (int)x->node - (int)y->node;
}

static int compare_entries(const void *a, const void *b)
{
	const struct layout_entry *x = a, *y = b;

	if (x->level != y->level)
		return (int)x->level - (int)y->level;
	for (u32 height = MAX_LEVELS; height--;)
		if (x->subtree[height] != y->subtree[height])
			return (int)x->subtree[height] - (int)y->subtree[height];
	return (int)x->rank - (int)y->rank;
}

/* Returns the subtree that most of a node's neighbours at a level are in, or 0 if none is in any.
 */
static u32 commonest_subtree(const struct layout_work *work, u32 node, u32 level,
			     const u32 *subtree, u32 *votes)
{
	u32 best = 0;

	for_each_neighbor(other, work,
			  node) if (work->layout.spots[*other].level == level && subtree[*other] &&
				    ++votes[subtree[*other]] > votes[best]) best = subtree[*other];
	for_each_neighbor(other, work, node) votes[subtree[*other]] = 0;
	return best;
}

/* Tells whether nine in ten of the links down from `height` stay within their subtree. */
static bool are_subtrees_apart(const struct layout_work *work, u32 height, const u32 *subtree)
{
	const struct layout_spot *spots = work->layout.spots;
	u32 links = 0, inside = 0;

	for (u32 n = 0; n < work->count; n++)
		for_each_neighbor(child, work, n) if (spots[n].level == height &&
						      spots[*child].level == height - 1)
		{
			links++;
			inside += subtree[n] == subtree[*child];
		}
	return 10 * inside >= 9 * links;
}

/*
 * Numbers the subtrees whose top is at `height`. A node goes where most of its links do, so that a
 * misplaced cable does not merge two pods.
 */
static void find_subtrees(struct layout_work *work, u32 height)
{
	const struct layout_spot *spots = work->layout.spots;
	u32 *subtree = memory_alloc(work->count, sizeof(u32)), count = 0;
	u32 *votes = memory_alloc(work->count + 1, sizeof(u32));

	array_for_each(entry, work->entries, work->count) {
		u32 node = entry->node, placed = 0, children = 0;

		if (spots[node].level != height)
			continue;
		for_each_neighbor(child, work, node)
		{
			children += spots[*child].level == height - 1;
			placed += spots[*child].level == height - 1 && subtree[*child];
		}
		subtree[node] = 2 * placed > children ?
					commonest_subtree(work, node, height - 1, subtree, votes) :
					++count;
		for_each_neighbor(child, work,
				  node) if (spots[*child].level == height - 1 && !subtree[*child])
			subtree[*child] = subtree[node];
	}
	for (u32 level = height; level--;)
		for (u32 n = 0; n < work->count; n++)
			if (spots[n].level == level)
				subtree[n] = commonest_subtree(work, n, level + 1, subtree, votes);
	if (are_subtrees_apart(work, height, subtree))
		array_for_each(entry, work->entries, work->count)
			entry->subtree[height] = subtree[entry->node];
	free(votes);
	free(subtree);
}

static double widest_label(const struct layout_entry *row, u32 count)
{
	size_t longest = 0;

	array_for_each(entry, row, count)
		longest = strlen(entry->label) > longest ? strlen(entry->label) : longest;
	return LAYOUT_CHARACTER_WIDTH * fmin((double)longest, LAYOUT_LABEL_CHARACTERS);
}

static u32 rows_for(u32 count, u32 columns)
{
	return (count + columns - 1) / columns;
}

/* Gives the nodes their size, and their hosts' columns. Returns the room that the hosts take. */
static double size_nodes(struct layout_work *work, const struct layout_entry *row, u32 count,
			 double pitch)
{
	u32 columns = (u32)fmax(1, fmin(12, (pitch - 2) / LAYOUT_HOST_PITCH)), most = 0;

	array_for_each(entry, row, count) {
		struct layout_spot *spot = &work->layout.spots[entry->node];

		most = spot->hosts > most ? spot->hosts : most;
	}
	if (most)
		columns = rows_for(most, rows_for(most, columns));
	array_for_each(entry, row, count) {
		work->layout.spots[entry->node].radius = fmin(6, 0.35 * pitch);
		work->layout.spots[entry->node].host_columns = columns;
	}
	return most ? 3 + LAYOUT_HOST_PITCH * rows_for(most, columns) : 0;
}

/* Places one level within a width, on several lines if need be. Returns the y below it. */
static double place_level(struct layout_work *work, const struct layout_entry *row, u32 count,
			  struct layout_panel within, bool labelled)
{
	u32 lines = rows_for(count, (u32)(within.width / NODE_PITCH));
	u32 columns = rows_for(count, lines);
	double pitch = within.width / columns, hosts = size_nodes(work, row, count, pitch);
	double radius = work->layout.spots[row->node].radius, text = widest_label(row, count);
	double line_height = 2 * radius + hosts + 4;
	bool fits = text + 8 <= pitch, is_leaf = !row->level;
	enum layout_label label = LAYOUT_NO_LABEL;
	double label_room = 0;

	if (labelled && pitch >= LABELLED_PITCH && lines == 1) {
		label = is_leaf ? (fits ? LAYOUT_BELOW : LAYOUT_DOWNWARDS) :
				  (fits ? LAYOUT_ABOVE : LAYOUT_UPWARDS);
		label_room = fits ? 16 : text + 6;
	}
	for (u32 i = 0; i < count; i++) {
		struct layout_spot *spot = &work->layout.spots[row[i].node];
		u32 line = i / columns;

		spot->x = within.x + pitch * (i % columns + 0.5);
		spot->y = within.y + (is_leaf ? 0 : label_room) + radius + line_height * line;
		spot->label = label;
		spot->label_distance = radius + 4 + (is_leaf ? hosts : 0);
	}
	return within.y + label_room + line_height * lines;
}

/* `entries` is sorted by level. Places the highest level first, and returns the y below all. */
static double place_levels(struct layout_work *work, const struct layout_entry *entries, u32 count,
			   struct layout_panel within, bool labelled)
{
	double gap = labelled ? 130 : 26;

	for (u32 end = count, first; end; end = first) {
		for (first = end - 1; first && entries[first - 1].level == entries[first].level;)
			first--;
		within.y = place_level(work, entries + first, end - first, within, labelled);
		within.y += first ? gap : 0;
	}
	return within.y;
}

static u32 widest_level(const struct layout_entry *entries, u32 count)
{
	u32 sizes[MAX_LEVELS] = { 0 }, most = 0;

	array_for_each(entry, entries, count)
		most = ++sizes[entry->level] > most ? sizes[entry->level] : most;
	return most;
}

/* Frames some nodes, which are sorted by level. Returns the y below the frame. */
static double place_panel(struct layout_work *work, const struct layout_entry *entries, u32 count,
			  struct layout_panel panel)
{
	struct layout_panel inside = { .x = panel.x + PANEL_PADDING,
				       .y = panel.y + PANEL_HEADING,
				       .width = panel.width - 2 * PANEL_PADDING };

	panel.height = place_levels(work, entries, count, inside, false) + PANEL_PADDING - panel.y;
	panel.first = entries->node;
	array_for_each(entry, entries, count) {
		work->layout.spots[entry->node].panel = work->layout.panel_count;
		if (entry->level == entries->level)
			panel.last = entry->node;
	}
	*MEMORY_APPEND(work->layout.panels, work->layout.panel_count) = panel;
	return panel.y + panel.height;
}

static int compare_pods(const void *a, const void *b, void *height)
{
	const struct layout_entry *x = a, *y = b;
	int order = (int)x->subtree[*(u32 *)height] - (int)y->subtree[*(u32 *)height];

	return order ? order : compare_entries(a, b);
}

/* The top level gets the first panel, and the pods follow it from left to right. */
static double place_pods(struct layout_work *work, double top)
{
	struct layout_panel at = { .x = LAYOUT_MARGIN, .y = top, .width = INNER_WIDTH };
	struct layout_entry *entries = work->entries;
	u32 height = work->levels - 2, count = work->count;
	double bottom;

	while (entries[count - 1].level > height)
		count--;
	bottom = place_panel(work, entries + count, work->count - count, at);
	at.x = WIDTH;
	qsort_r(entries, count, sizeof(*entries), compare_pods, &height);
	for (u32 first = 0, end; first < count; first = end) {
		for (end = first;
		     end < count && entries[end].subtree[height] == entries[first].subtree[height];)
			end++;
		at.width = NODE_PITCH * fmax(18, widest_level(entries + first, end - first));
		at.width = fmin(INNER_WIDTH, at.width + 2 * PANEL_PADDING);
		if (at.x + at.width > WIDTH - LAYOUT_MARGIN) {
			at.x = LAYOUT_MARGIN;
			at.y = bottom + 8;
		}
		bottom = fmax(bottom, place_panel(work, entries + first, end - first, at));
		at.x += at.width + 6;
	}
	return bottom;
}

static double place_tree(struct layout_work *work, double top)
{
	struct layout_panel all = { .x = LAYOUT_MARGIN, .y = top };
	u32 widest, pods = 0;

	/* Above pods, the top level falls into planes, which say nothing about where a leaf is. */
	for (u32 height = 1; height == 1 || height < work->levels - 1; height++)
		find_subtrees(work, height);
	array_for_each(entry, work->entries, work->count) {
		entry->level = work->layout.spots[entry->node].level;
		if (entry->subtree[work->levels - 2] > pods)
			pods = entry->subtree[work->levels - 2];
	}
	qsort(work->entries, work->count, sizeof(*work->entries), compare_entries);
	widest = widest_level(work->entries, work->count);
	if (widest * LABELLED_PITCH > INNER_WIDTH && pods > 1)
		return place_pods(work, top);
	/* A row of up to twice the usual width keeps its labels. */
	if (widest * LABELLED_PITCH <= 2 * INNER_WIDTH)
		work->layout.width = fmax(WIDTH, widest * LABELLED_PITCH + 2 * LAYOUT_MARGIN + 1);
	all.width = work->layout.width - 2 * LAYOUT_MARGIN;
	return place_levels(work, work->entries, work->count, all, true);
}

/* Picks the number of columns that makes the links shortest, which lines up a torus's rings. */
static u32 choose_columns(const struct layout_work *work)
{
	u32 *rank = memory_alloc(work->count, sizeof(u32));
	u32 least = (u32)fmax(1, ceil(sqrt(work->count))), best = least;
	double shortest = INFINITY;

	array_for_each(entry, work->entries, work->count)
		rank[entry->node] = entry->rank;
	for (u32 columns = least; columns <= 2 * least; columns++) {
		double length = 0;

		array_for_each(link, work->drawing->links, work->drawing->link_count) {
			div_t a = div((int)rank[link->a], (int)columns);
			div_t b = div((int)rank[link->b], (int)columns);

			length += abs(a.quot - b.quot) + abs(a.rem - b.rem);
		}
		if (length < shortest) {
			shortest = length;
			best = columns;
		}
	}
	free(rank);
	return best;
}

static double place_grid(struct layout_work *work, double top)
{
	u32 columns = choose_columns(work), rows = rows_for(work->count, columns);
	double pitch = INNER_WIDTH / columns;
	double hosts = size_nodes(work, work->entries, work->count, pitch);
	bool labelled = widest_label(work->entries, work->count) + 4 <= pitch;
	double row_height = fmax(hosts + (labelled ? 34 : 16), fmin(pitch, 600.0 / (rows + 1)));

	work->layout.is_grid = true;
	array_for_each(entry, work->entries, work->count) {
		struct layout_spot *spot = &work->layout.spots[entry->node];
		u32 row = entry->rank / columns;

		spot->x = LAYOUT_MARGIN + pitch * (entry->rank % columns + 0.5);
		spot->y = top + row_height * (row + 0.5);
		spot->label = labelled ? LAYOUT_ABOVE : LAYOUT_NO_LABEL;
		spot->label_distance = spot->radius + 4;
	}
	return top + row_height * rows + hosts;
}

struct layout layout_compute(const struct drawing *drawing, double top)
{
	struct layout_work work = {
		.drawing = drawing,
		.count = drawing->node_count,
		.entries = memory_alloc(drawing->node_count, sizeof(struct layout_entry)),
		.layout.spots = memory_alloc(drawing->node_count, sizeof(struct layout_spot)),
		.layout.width = WIDTH,
	};

	array_for_each(host, drawing->hosts, drawing->host_count)
		work.layout.spots[host->node].hosts++;
	for (u32 n = 0; n < work.count; n++)
		work.entries[n] =
			(struct layout_entry){ .node = n, .label = drawing->nodes[n].label };
	qsort(work.entries, work.count, sizeof(*work.entries), compare_labels);
	for (u32 n = 0; n < work.count; n++)
		work.entries[n].rank = n;
	list_neighbors(&work);
	work.layout.height = (find_levels(&work) ? place_tree : place_grid)(&work, top);
	work.layout.height += LAYOUT_MARGIN;
	free(work.neighbors);
	free(work.first_neighbor);
	free(work.entries);
	return work.layout;
}

void layout_free(struct layout *layout)
{
	free(layout->panels);
	free(layout->spots);
}
