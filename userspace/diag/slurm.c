// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Slurm wants a tree, in which a switch has either hosts or other switches below it. So each host
 * and each switch is listed below one switch only, and a switch whose hosts or children are mostly
 * below another is merged into that one. This joins the rails of hosts with several adapters, the
 * spines of a pod, and the core.
 */
#include "userspace/diag/slurm.h"

#include <ctype.h>

#include "userspace/lib/examine/tree.h"
#include "userspace/lib/fabric/names.h"
#include "userspace/lib/util/memory.h"
#include "userspace/lib/util/messages.h"
#include "userspace/lib/views/labels.h"

#define SLURM_NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."
#define SLURM_MAX_NAME 64

/* A host, or a line of the file. */
struct slurm_item {
	char *name;
	struct slurm_item *parent, *merged_into;
	struct slurm_item *
		*members;    /* at first all that are cabled to it, then those that it lists */
	const char **merged; /* the names of the switches that were merged into it */
	u32 member_count, merged_count;
	u32 votes;
	bool is_host;
};

struct slurm_work {
	const struct fabric *fabric;
	const struct nodeset *wanted;
	struct tree tree;
	char **labels;			/* by switch */
	struct key_map hosts, switches; /* by the hash of the name */
	/* By switch: the item for its hosts, and the one for the switches below it. */
	struct slurm_item **leaves, **inner;
	struct slurm_item **lines;
	u32 line_count, unnamed;
};

/* rdma-ndd sets a description to "HOST DEVICE". Returns an empty name if it has no host's. */
static struct string host_name_of(const struct fabric_node *node)
{
	struct string name = fabric_node_description(node);
	size_t length = strcspn(name.text, " .");
	bool from_maker = fabric_name_is_makers(name.text);

	name.text[length] = '\0';
	if (from_maker || length > SLURM_MAX_NAME || !isalnum((u8)*name.text) ||
	    strspn(name.text, SLURM_NAME_CHARACTERS) != length || !strcmp(name.text, "localhost"))
		*name.text = '\0';
	return name;
}

static struct slurm_item *item_named(const struct key_map *items, const char *name)
{
	return key_map_get(items, key_map_hash(name, strlen(name)));
}

static struct slurm_item *add_item(struct key_map *items, const char *name)
{
	struct slurm_item *item = memory_alloc(1, sizeof(*item));

	item->name = memory_strdup(name);
	key_map_put(items, key_map_hash(name, strlen(name)), item);
	return item;
}

static struct slurm_item *add_slurm_switch(struct slurm_work *work, const char *label,
					   const char *suffix)
{
	struct string name = string_format("%.*s%s", SLURM_MAX_NAME, label, suffix);
	size_t length = strlen(name.text);

	for (char *at = name.text; *(at += strspn(at, SLURM_NAME_CHARACTERS));)
		*at = '_';
	for (u32 copy = 2; item_named(&work->switches, name.text); copy++)
		sprintf(name.text + length, "_%u", copy);
	return add_item(&work->switches, name.text);
}

static void add_member(struct slurm_item *item, struct slurm_item *member)
{
	while (member && member->merged_into)
		member = member->merged_into;
	if (!member || (!member->is_host && !member->member_count))
		return;
	array_for_each(known, item->members, item->member_count)
		if (*known == member)
			return;
	*MEMORY_APPEND(item->members, item->member_count) = member;
}

static struct slurm_item *host_item(struct slurm_work *work, const struct fabric_node *node)
{
	struct string name = host_name_of(node);
	struct slurm_item *host = item_named(&work->hosts, name.text);

	if (node->type != SMP_ADAPTER || fabric_node_is_aggregation(node))
		return NULL;
	work->unnamed += !*name.text;
	if (!*name.text || (work->wanted && nodeset_find(work->wanted, name.text) < 0))
		return NULL;
	host = host ? host : add_item(&work->hosts, name.text);
	host->is_host = true;
	return host;
}

static u32 level_of_switch(const struct slurm_work *work, u32 s)
{
	return work->tree.switches[s].level;
}

static int compare_items(const void *a, const void *b)
{
	const struct slurm_item *x = *(struct slurm_item *const *)a,
				*y = *(struct slurm_item *const *)b;

	return nodeset_compare(x->name, y->name);
}

static int compare_sizes(const void *a, const void *b)
{
	const struct slurm_item *x = *(struct slurm_item *const *)a,
				*y = *(struct slurm_item *const *)b;

	return x->member_count != y->member_count ? (int)y->member_count - (int)x->member_count :
						    compare_items(a, b);
}

/* Returns the switch that lists most of an item's members already, or else the item itself. */
static struct slurm_item *home_of(struct slurm_item *item)
{
	struct slurm_item *home = item;

	array_for_each(member, item->members, item->member_count)
		if ((*member)->parent && 2 * ++(*member)->parent->votes > item->member_count)
			home = (*member)->parent;
	array_for_each(member, item->members, item->member_count)
		if ((*member)->parent)
			(*member)->parent->votes = 0;
	return home;
}

static void place_item(struct slurm_work *work, struct slurm_item *item)
{
	struct slurm_item *home = home_of(item), **cabled = item->members;
	u32 count = item->member_count;

	item->members = NULL;
	item->member_count = 0;
	array_for_each(member, cabled, count) {
		if ((*member)->parent)
			continue;
		(*member)->parent = home;
		*MEMORY_APPEND(home->members, home->member_count) = *member;
	}
	free(cabled);
	if (home != item) {
		item->merged_into = home;
		*MEMORY_APPEND(home->merged, home->merged_count) = item->name;
	} else if (item->member_count) {
		*MEMORY_APPEND(work->lines, work->line_count) = item;
	}
}

/* The largest are placed first, so that the others are merged into them. This frees `items`. */
static void place_items(struct slurm_work *work, struct slurm_item **items, u32 count)
{
	u32 first = work->line_count;

	if (count)
		qsort(items, count, sizeof(void *), compare_sizes);
	array_for_each(item, items, count)
		place_item(work, *item);
	if (work->line_count > first)
		qsort(work->lines + first, work->line_count - first, sizeof(void *), compare_items);
	free(items);
}

static void add_leaves(struct slurm_work *work)
{
	u32 count = work->fabric->switch_count;

	for (u32 s = 0; s < count; s++) {
		work->leaves[s] = add_slurm_switch(work, work->labels[s],
						   level_of_switch(work, s) ? "-hosts" : "");
		fabric_for_each_port(port, work->fabric->nodes[s])
			if (port->peer)
				add_member(work->leaves[s], host_item(work, port->peer->node));
	}
	place_items(work, memory_dup(work->leaves, count * sizeof(void *)), count);
}

/* Returns whether the fabric has this level. */
static bool add_level(struct slurm_work *work, u32 level)
{
	struct slurm_item **items = NULL, **below = level == 1 ? work->leaves : work->inner;
	u32 count = 0;

	for (u32 s = 0; s < work->fabric->switch_count; s++) {
		if (level_of_switch(work, s) != level)
			continue;
		work->inner[s] = add_slurm_switch(work, work->labels[s], "");
		add_member(work->inner[s], work->leaves[s]);
		fabric_for_each_port(port, work->fabric->nodes[s])
			if (port->peer && fabric_is_switch(port->peer->node) &&
			    level_of_switch(work, port->peer->node->index) == level - 1)
				add_member(work->inner[s], below[port->peer->node->index]);
		*MEMORY_APPEND(items, count) = work->inner[s];
	}
	place_items(work, items, count);
	return count;
}

/* A job can only span hosts that are below one switch, and a torus has no such switch. */
static void add_root(struct slurm_work *work)
{
	struct slurm_item *root = add_slurm_switch(work, "fabric", "");

	array_for_each(line, work->lines, work->line_count)
		if (!(*line)->parent)
			*MEMORY_APPEND(root->members, root->member_count) = *line;
	for (u32 n = 0; !work->fabric->switch_count && n < work->fabric->node_count; n++)
		add_member(root, host_item(work, work->fabric->nodes[n]));
	if (root->member_count > !!work->fabric->switch_count)
		*MEMORY_APPEND(work->lines, work->line_count) = root;
}

static void put_folded(FILE *stream, const char *const *names, u32 count)
{
	char *folded = nodeset_fold(names, count);

	fprintf(stream, "%s\n", folded);
	free(folded);
}

static void put_slurm_line(FILE *stream, const struct slurm_item *line)
{
	const char **names = memory_alloc_pointers(line->member_count);

	if (line->merged_count) {
		fprintf(stream, "# %s also stands for ", line->name);
		put_folded(stream, line->merged, line->merged_count);
	}
	for (u32 i = 0; i < line->member_count; i++)
		names[i] = line->members[i]->name;
	fprintf(stream, "SwitchName=%s %s=", line->name,
		line->members[0]->is_host ? "Nodes" : "Switches");
	put_folded(stream, names, line->member_count);
	free(names);
}

static int check_hosts(const struct slurm_work *work)
{
	const char **absent = NULL;
	u32 count = 0;

	if (work->unnamed)
		message_print(
			"%u adapter ports are left out, because their descriptions do not start "
			"with a host name; run rdma-ndd on those hosts, or give --node-name-map",
			work->unnamed);
	for (size_t i = 0; work->wanted && i < work->wanted->count; i++)
		if (!item_named(&work->hosts, work->wanted->names[i]))
			*MEMORY_APPEND(absent, count) = work->wanted->names[i];
	if (count) {
		char *folded = nodeset_fold(absent, count);

		message_print("these hosts are not in the fabric: %s", folded);
		free(folded);
	} else if (!work->line_count) {
		message_print("the fabric has no host with a name");
	}
	free(absent);
	return count || !work->line_count ? -ENOENT : 0;
}

static void free_items(struct key_map *items)
{
	struct slurm_item *item;

	for (size_t cursor = 0; (item = key_map_next(items, &cursor));) {
		free(item->name);
		free(item->members);
		free(item->merged);
	}
	key_map_free_values(items);
}

int slurm_write_topology(FILE *stream, const struct fabric *fabric, const struct nodeset *wanted)
{
	struct slurm_work work = { .fabric = fabric,
				   .wanted = wanted,
				   .labels = labels_unique(fabric, fabric->switch_count),
				   .leaves = memory_alloc_pointers(fabric->switch_count),
				   .inner = memory_alloc_pointers(fabric->switch_count) };
	int result;

	tree_recognise(&work.tree, fabric);
	add_leaves(&work);
	for (u32 level = 1; add_level(&work, level);)
		level++;
	add_root(&work);
	fputs("# Written by tussah diag topology. slurm.conf needs TopologyPlugin=topology/tree.\n",
	      stream);
	array_for_each(line, work.lines, work.line_count)
		put_slurm_line(stream, *line);
	result = check_hosts(&work);
	free_items(&work.hosts);
	free_items(&work.switches);
	free(work.lines);
	free(work.inner);
	free(work.leaves);
	tree_free(&work.tree);
	labels_free(work.labels, fabric->switch_count);
	return result;
}
