// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/examine/checks.h"

/* Declares `port`, and `next`, the index of the switch at its other end. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name to declare */
#define for_each_neighbour(next, fabric, s)                                                     \
	fabric_for_each_port(next##_port, (fabric)->nodes[s])                                   \
		for (u32 next = leads_to_switch(next##_port) ? next##_port->peer->node->index : \
							       GRAPH_NONE;                      \
		     next != GRAPH_NONE; next = GRAPH_NONE)
/* NOLINTEND(bugprone-macro-parentheses) */

u32 tally_mode(const struct tally *tally)
{
	u32 mode = 0, most = 1;

	for (u32 value = 1; value < ARRAY_SIZE(tally->counts); value++) {
		if (tally->counts[value] >= most) {
			most = tally->counts[value];
			mode = value;
		}
	}
	return mode;
}

u32 tree_cables(const struct fabric_node *from, const struct fabric_node *to)
{
	u32 count = 0;

	fabric_for_each_port(port, from)
		count += port->peer && port->peer->node == to;
	return count;
}

u32 tree_degree(const struct fabric_node *node)
{
	u32 count = 0;

	fabric_for_each_port(port, node)
		count += leads_to_switch(port);
	return count;
}

/* A spine may have a few hosts too. Most of its neighbours then have many more. */
static bool is_leaf(const struct tree *tree, const struct fabric *fabric, u32 s)
{
	u32 cables = 0, to_larger = 0;

	for_each_neighbour(next, fabric, s) {
		cables++;
		to_larger += tree->switches[next].hosts > 2 * tree->switches[s].hosts;
	}
	return tree->switches[s].hosts && 2 * to_larger <= cables;
}

static void set_levels(struct tree *tree, const struct fabric *fabric, const bool *leaf)
{
	u32 *queue = memory_alloc(fabric->switch_count, sizeof(*queue)), count = 0;

	for (u32 s = 0; s < fabric->switch_count; s++) {
		tree->switches[s].level = leaf[s] ? 0 : GRAPH_NONE;
		if (leaf[s])
			queue[count++] = s;
	}
	for (u32 i = 0; i < count; i++) {
		for_each_neighbour(next, fabric, queue[i]) {
			if (tree->switches[next].level == GRAPH_NONE) {
				tree->switches[next].level = tree->switches[queue[i]].level + 1;
				queue[count++] = next;
			}
		}
	}
	free(queue);
}

/* Finds the switches that have neighbours in common with one switch. The arrays are by switch. */
struct siblings {
	u32 *shared; /* how many neighbours it has in common */
	u32 *list, count;
	u32 *visited, *counted, visit; /* they keep parallel cables from counting twice */
};

/* Looks through the neighbours of `s` that are at `level`, and returns how many those are. */
static u32 find_siblings(struct siblings *found, const struct tree *tree,
			 const struct fabric *fabric, u32 s, u32 level)
{
	u32 neighbours = 0, first_visit = found->visit + 1;

	while (found->count)
		found->shared[found->list[--found->count]] = 0;
	for_each_neighbour(next, fabric, s) {
		if (tree->switches[next].level != level || found->visited[next] >= first_visit)
			continue;
		found->visited[next] = ++found->visit;
		neighbours++;
		for_each_neighbour(other, fabric, next) {
			if (other == s || found->counted[other] == found->visit)
				continue;
			found->counted[other] = found->visit;
			if (!found->shared[other]++)
				found->list[found->count++] = other;
		}
	}
	return neighbours;
}

/* A leaf whose hosts are all off is two cables from the other leaves, and is cabled as they are. */
static void add_empty_leaves(struct tree *tree, const struct fabric *fabric, bool *leaf,
			     struct siblings *found)
{
	for (u32 s = 0; s < fabric->switch_count; s++) {
		u32 neighbours;

		if (tree->switches[s].level != 2)
			continue;
		neighbours = find_siblings(found, tree, fabric, s, 1);
		for (u32 i = 0; i < found->count; i++)
			leaf[s] |= !tree->switches[found->list[i]].level && neighbours > 1 &&
				   4 * found->shared[found->list[i]] > 3 * neighbours;
	}
	set_levels(tree, fabric, leaf);
}

/* In a tree, nearly every cable of a leaf goes up, and hardly any cable stays in its level. */
static bool has_levels(const struct tree *tree, const struct fabric *fabric)
{
	u32 across = 0, between = 0;

	for (u32 s = 0; s < fabric->switch_count; s++)
		for_each_neighbour(next, fabric, s) {
			bool same_level = tree->switches[next].level == tree->switches[s].level;

			across += same_level;
			between += !same_level;
		}
	return between > 5 * across;
}

/* Each switch joins the group of the sibling with which it shares most of its upper neighbours. */
static void group_lower_switches(struct tree *tree, const struct fabric *fabric,
				 struct siblings *found)
{
	for (u32 s = 0; s < fabric->switch_count; s++) {
		struct tree_switch *self = &tree->switches[s];
		u32 neighbours, best = 0;
		struct tree_group *group;

		if (self->level == GRAPH_NONE)
			continue;
		neighbours = find_siblings(found, tree, fabric, s, self->level + 1);
		if (!neighbours)
			continue;
		for (u32 i = 0; i < found->count; i++) {
			const struct tree_switch *other = &tree->switches[found->list[i]];
			u32 shared = found->shared[found->list[i]];

			if (other->level == self->level && other->group_up != GRAPH_NONE &&
			    2 * shared > neighbours && shared > best) {
				best = shared;
				self->group_up = other->group_up;
			}
		}
		if (!best) {
			self->group_up = tree->group_count;
			MEMORY_APPEND(tree->groups, tree->group_count)->level = self->level;
		}
		group = &tree->groups[self->group_up];
		*MEMORY_APPEND(group->lower, group->lower_count) = s;
	}
}

/* Each switch joins the group to which most of its cables go down. */
static void group_upper_switches(struct tree *tree, const struct fabric *fabric)
{
	u32 *votes = memory_alloc(tree->group_count + 1, sizeof(*votes));

	for (u32 s = 0; s < fabric->switch_count; s++) {
		struct tree_switch *self = &tree->switches[s];
		u32 best = 0;

		for_each_neighbour(next, fabric, s) {
			const struct tree_switch *other = &tree->switches[next];

			if (other->group_up != GRAPH_NONE && other->level + 1 == self->level &&
			    ++votes[other->group_up] > best) {
				best = votes[other->group_up];
				self->group_down = other->group_up;
			}
		}
		for_each_neighbour(next, fabric, s)
			if (tree->switches[next].group_up != GRAPH_NONE)
				votes[tree->switches[next].group_up] = 0;
		if (best) {
			struct tree_group *group = &tree->groups[self->group_down];

			*MEMORY_APPEND(group->upper, group->upper_count) = s;
		}
	}
	free(votes);
}

static void judge_group(struct tree *tree, const struct fabric *fabric, struct tree_group *group)
{
	struct tally all = { 0 };
	u32 right = 0, complete = 0;

	/* No group of a fat tree is larger than a switch has ports. */
	if (group->lower_count > TOPOLOGY_MAX_PORTS || group->upper_count > TOPOLOGY_MAX_PORTS)
		return;
	array_for_each(upper, group->upper, group->upper_count) {
		struct tally own = { 0 };
		u32 mode;

		array_for_each(lower, group->lower, group->lower_count) {
			u32 cables = tree_cables(fabric->nodes[*lower], fabric->nodes[*upper]);

			all.counts[cables]++;
			own.counts[cables]++;
		}
		/* A larger spine may have more cables to every leaf. */
		mode = tally_mode(&own);
		if (group->lower_count >= 4 && 4 * own.counts[mode] >= 3 * group->lower_count)
			tree->switches[*upper].expected_down = mode;
	}
	group->parallel = tally_mode(&all);
	array_for_each(upper, group->upper, group->upper_count)
		if (!tree->switches[*upper].expected_down)
			tree->switches[*upper].expected_down = group->parallel;
	array_for_each(lower, group->lower, group->lower_count) {
		u32 own = 0;

		array_for_each(upper, group->upper, group->upper_count)
			own += tree_cables(fabric->nodes[*lower], fabric->nodes[*upper]) ==
			       tree->switches[*upper].expected_down;
		right += own;
		complete += own == group->upper_count;
	}
	/*
	 * If the uplinks do not divide evenly among the spines, every leaf differs from the usual
	 * number somewhere. So at least one leaf must be complete.
	 */
	group->regular = group->lower_count >= 2 && group->upper_count &&
			 3 * right >= 2 * group->lower_count * group->upper_count && complete;
}

/*
 * A torus whose hosts are on a few switches also has levels, but many of its cables join
 * different groups, and all of its switches have the same degree.
 */
static bool has_groups(const struct tree *tree, const struct fabric *fabric)
{
	u32 inside = 0, outside = 0;
	bool uniform = true;

	for (u32 s = 0; s < fabric->switch_count; s++) {
		const struct tree_switch *self = &tree->switches[s];

		uniform &= tree_degree(fabric->nodes[s]) == tree_degree(fabric->nodes[0]);
		for_each_neighbour(next, fabric, s) {
			if (self->group_up == GRAPH_NONE ||
			    tree->switches[next].level != self->level + 1)
				continue;
			if (tree->switches[next].group_down == self->group_up &&
			    tree->groups[self->group_up].regular)
				inside++;
			else
				outside++;
		}
	}
	return 2 * inside > outside && (!uniform || tree->group_count == 1);
}

static void free_groups(struct tree *tree)
{
	array_for_each(group, tree->groups, tree->group_count) {
		free(group->lower);
		free(group->upper);
	}
	free(tree->groups);
	tree->groups = NULL;
	tree->group_count = 0;
}

void tree_recognise(struct tree *tree, const struct fabric *fabric)
{
	size_t count = fabric->switch_count;
	u32 *room = memory_alloc(4 * count, sizeof(*room));
	struct siblings found = { .shared = room,
				  .list = room + count,
				  .visited = room + 2 * count,
				  .counted = room + 3 * count };
	bool *leaf = memory_alloc(count, sizeof(*leaf));

	*tree = (struct tree){ .switches = memory_alloc(count, sizeof(*tree->switches)) };
	for (u32 s = 0; s < count; s++) {
		tree->switches[s].group_up = tree->switches[s].group_down = GRAPH_NONE;
		fabric_for_each_port(port, fabric->nodes[s])
			tree->switches[s].hosts += leads_to_host(port);
	}
	for (u32 s = 0; s < count; s++)
		leaf[s] = is_leaf(tree, fabric, s);
	set_levels(tree, fabric, leaf);
	if (has_levels(tree, fabric)) {
		add_empty_leaves(tree, fabric, leaf, &found);
		group_lower_switches(tree, fabric, &found);
		group_upper_switches(tree, fabric);
		array_for_each(group, tree->groups, tree->group_count)
			judge_group(tree, fabric, group);
		tree->is_tree = has_groups(tree, fabric);
	}
	if (!tree->is_tree) {
		free_groups(tree);
		for (u32 s = 0; s < count; s++)
			tree->switches[s] = (struct tree_switch){ .hosts = tree->switches[s].hosts,
								  .group_up = GRAPH_NONE,
								  .group_down = GRAPH_NONE };
	}
	free(leaf);
	free(room);
}

void tree_free(struct tree *tree)
{
	free_groups(tree);
	free(tree->switches);
}
