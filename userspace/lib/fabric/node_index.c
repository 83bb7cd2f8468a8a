// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/fabric/node_index.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "userspace/lib/fabric/name_map.h"
#include "userspace/lib/fabric/names.h"
#include "userspace/lib/util/memory.h"

#define LISTED_CANDIDATES 8

/* The rules of node_index.h, in order. */
enum name_rule {
	BY_NODE_GUID,
	BY_PORT_GUID,
	BY_MAPPED_NAME,
	BY_DESCRIPTION,
	BY_ANY_CASE,
	BY_HOST_NAME,
	BY_PART
};

struct indexed_node {
	u64 guid;
	char *description, *mapped; /* `mapped` may be NULL */
	u8 port_count;
	bool is_switch;
};

/* A node that has some key. It is a candidate only, since two names may have one hash. */
struct index_entry {
	struct index_entry *next;
	u32 node;
	u8 port; /* the port whose GUID is the key, or 0 */
};

struct node_index {
	struct indexed_node *nodes;
	u32 count;
	struct key_map by_guid, by_first_word;
};

/* A name, and the nodes that fit it. `total` also counts those for which `match` has no room. */
struct name_search {
	struct string name;
	enum name_rule rule;
	struct node_match match;
	u32 total;
};

static u64 first_word_key(const char *name)
{
	char word[NAME_MAP_MAX_NAME + 1] = "";
	size_t length = min_u64(strcspn(name, " ."), sizeof(word));

	for (size_t i = 0; i < length; i++)
		word[i] = (char)tolower((u8)name[i]);
	return key_map_hash(word, length);
}

static void index_key(struct key_map *map, u64 key, u32 node, u8 port)
{
	struct index_entry entry = { key_map_get(map, key), node, port };

	if (!entry.next || entry.next->node != node)
		key_map_put(map, key, memory_dup(&entry, sizeof(entry)));
}

static void index_node(struct node_index *index, u64 guid, const void *description, u8 type,
		       u8 port_count)
{
	const char *mapped = name_map_get(guid);
	u32 number = index->count;
	struct indexed_node *node = MEMORY_APPEND(index->nodes, index->count);

	*node = (struct indexed_node){
		.guid = guid,
		.description = memory_alloc(SMP_DATA_SIZE + 1, 1),
		.mapped = mapped ? memory_strdup(mapped) : NULL,
		.port_count = port_count,
		.is_switch = type == SMP_SWITCH,
	};
	memcpy(node->description, description, SMP_DATA_SIZE);
	index_key(&index->by_guid, guid, number, 0);
	index_key(&index->by_first_word, first_word_key(node->description), number, 0);
	if (mapped)
		index_key(&index->by_first_word, first_word_key(mapped), number, 0);
}

struct node_index *node_index_of_fabric(const struct fabric *fabric)
{
	struct node_index *index = memory_alloc(1, sizeof(*index));

	fabric_for_each_node(node, fabric) {
		index_node(index, node->guid, node->description, node->type, node->port_count);
		fabric_for_each_port(port, node)
			if (port->end)
				index_key(&index->by_guid, port->end->guid, index->count - 1,
					  port->number);
	}
	return index;
}

struct node_index *node_index_of_topology(const struct topology *topology)
{
	struct node_index *index = memory_alloc(1, sizeof(*index));

	for (u32 i = 0; i < topology->count; i++) {
		const struct topology_node *node = topology->nodes[i];

		index_node(index, node->guid, node->description, node->type, node->port_count);
		for (u32 port = 1; node->type != SMP_SWITCH && port <= node->port_count; port++)
			index_key(&index->by_guid, node->ports[port].guid, i, port);
	}
	return index;
}

static void free_index_keys(struct key_map *map)
{
	struct index_entry *entry, *next;

	for (size_t cursor = 0; (entry = key_map_next(map, &cursor));)
		for (; entry; entry = next) {
			next = entry->next;
			free(entry);
		}
	key_map_clear(map);
}

void node_index_free(struct node_index *index)
{
	if (!index)
		return;
	array_for_each(node, index->nodes, index->count) {
		free(node->description);
		free(node->mapped);
	}
	free_index_keys(&index->by_guid);
	free_index_keys(&index->by_first_word);
	free(index->nodes);
	free(index);
}

/* Takes "0x…", and the "S-…", "H-…" and "R-…" of a dump. */
static bool read_named_guid(const char *name, u64 *guid)
{
	bool is_id = name[0] && strchr("SHR", name[0]) && name[1] == '-';

	return (is_id || !strncasecmp(name, "0x", 2)) &&
	       text_number(string_format("0x%s", name + 2).text, UINT64_MAX, guid);
}

static bool has_name_part(const char *text, const char *part)
{
	size_t length = strlen(part);

	for (const char *at = text; (at = strcasestr(at, part)); at++)
		if (!(at > text && isdigit((u8)at[-1]) && isdigit((u8)at[0])) &&
		    !(at > text && isalpha((u8)at[-1]) && isalpha((u8)at[0])) &&
		    !(isdigit((u8)at[length - 1]) && isdigit((u8)at[length])))
			return true;
	return false;
}

static bool text_fits(const char *text, const char *name, enum name_rule rule)
{
	size_t length = strlen(name);

	if (!text)
		return false;
	if (rule == BY_PART)
		return has_name_part(text, name);
	if (rule == BY_HOST_NAME)
		return (length == strcspn(text, " ") || length == strcspn(text, " .")) &&
		       !strncasecmp(text, name, length);
	return !(rule == BY_ANY_CASE ? strcasecmp : strcmp)(text, name);
}

static bool node_fits(const struct indexed_node *node, const char *name, enum name_rule rule)
{
	return (rule != BY_DESCRIPTION && text_fits(node->mapped, name, rule)) ||
	       (rule != BY_MAPPED_NAME && text_fits(node->description, name, rule));
}

static void add_candidate(struct name_search *search, u32 node)
{
	if (search->total++ < NODE_MATCH_MAX)
		search->match.nodes[search->match.count++] = node;
}

static void apply_name_rule(const struct node_index *index, struct name_search *search)
{
	const char *name = search->name.text;
	const struct index_entry *entry = NULL;
	u64 guid;

	if (search->rule == BY_PART) {
		for (u32 i = 0; i < index->count; i++)
			if (node_fits(&index->nodes[i], name, BY_PART))
				add_candidate(search, i);
	} else if (search->rule > BY_PORT_GUID) {
		entry = key_map_get(&index->by_first_word, first_word_key(name));
	} else if (read_named_guid(name, &guid)) {
		entry = key_map_get(&index->by_guid, guid);
	}
	for (; entry; entry = entry->next) {
		if (search->rule > BY_PORT_GUID ?
			    !node_fits(&index->nodes[entry->node], name, search->rule) :
			    (search->rule == BY_PORT_GUID) != (entry->port != 0))
			continue;
		add_candidate(search, entry->node);
		search->match.port = entry->port;
	}
}

static bool search_names(const struct node_index *index, struct name_search *search,
			 enum name_rule first, enum name_rule last)
{
	for (u32 rule = first; *search->name.text && rule <= last && !search->total; rule++) {
		search->rule = rule;
		apply_name_rule(index, search);
	}
	return search->total;
}

/* Splits NODE:PORT or NODE[PORT]. `node` stays empty if the name has neither form. */
static void split_port_number(const char *name, struct string *node, u64 *port)
{
	struct string copy = string_format("%s", name);
	size_t length = strlen(copy.text);
	bool bracket = length && copy.text[length - 1] == ']';
	char *separator = strrchr(copy.text, bracket ? '[' : ':');

	if (!separator)
		return;
	if (bracket)
		copy.text[length - 1] = 0;
	*separator = 0;
	if (text_number(separator + 1, UINT64_MAX, port))
		*node = string_format("%s", text_unquote(copy.text));
}

/*
 * The adapters of one host differ after the first word, as in "n1 mlx5_0" and "n1 mlx5_1". Equal
 * names, such as the firmware's default description, belong to different hosts.
 */
static bool is_one_host(const struct node_index *index, const struct name_search *search)
{
	if (search->rule != BY_HOST_NAME || search->total > NODE_MATCH_MAX)
		return false;
	for (u32 i = 0; i < search->total; i++) {
		const struct indexed_node *node = &index->nodes[search->match.nodes[i]];
		const char *name = string_or(node->mapped, node->description);

		for (u32 j = 0; j < i; j++) {
			const struct indexed_node *other = &index->nodes[search->match.nodes[j]];
			const char *other_name = string_or(other->mapped, other->description);

			if (node->is_switch || other->is_switch || !strcmp(name, other_name) ||
			    strncasecmp(name, other_name, strcspn(name, " ") + 1) != 0)
				return false;
		}
	}
	return true;
}

static int compare_node_numbers(const void *a, const void *b)
{
	return (*(const u32 *)a > *(const u32 *)b) - (*(const u32 *)a < *(const u32 *)b);
}

static struct string list_candidates(const struct node_index *index,
				     const struct name_search *search)
{
	struct string list = string_format("several nodes match \"%.200s\":", search->name.text);

	for (u32 i = 0; i < min_u32(search->total, LISTED_CANDIDATES); i++) {
		const struct indexed_node *node = &index->nodes[search->match.nodes[i]];

		string_append(&list, "%s \"%s\" (0x%" PRIx64 ")", i ? "," : "",
			      fabric_name_of(node->guid, node->description).text, node->guid);
	}
	if (search->total > LISTED_CANDIDATES)
		string_append(&list, " and %u more", search->total - LISTED_CANDIDATES);
	string_append(&list, "; give more of the name, or a GUID");
	return list;
}

int node_index_find(const struct node_index *index, const char *name, u32 flags,
		    struct node_match *match, struct string *error)
{
	struct name_search whole = { .name = string_format("%s", name) }, split = { 0 }, *found;
	struct string unwanted;
	u64 port = 0;

	error = error ? error : &unwanted;
	split_port_number(name, &split.name, &port);
	if (!search_names(index, &whole, BY_NODE_GUID, BY_HOST_NAME) &&
	    !search_names(index, &split, BY_NODE_GUID, BY_HOST_NAME) &&
	    !(flags & NODE_FIND_NO_PARTS) && !search_names(index, &whole, BY_PART, BY_PART))
		search_names(index, &split, BY_PART, BY_PART);
	found = whole.total ? &whole : &split;
	qsort(found->match.nodes, found->match.count, sizeof(u32), compare_node_numbers);
	*match = found->match;
	if (!found->total) {
		*error = string_format("the fabric has no node \"%.200s\"", name);
		return -ENOENT;
	}
	if (found->total > 1 && !(flags & NODE_FIND_HOST && is_one_host(index, found))) {
		*error = list_candidates(index, found);
		return -ENOTUNIQ;
	}
	for (u32 i = 0; found == &split && i < match->count; i++) {
		u8 port_count = index->nodes[match->nodes[i]].port_count;

		if (!port || port > port_count) {
			*error = string_format("\"%.200s\": the node has ports 1 to %u", name,
					       port_count);
			return -ERANGE;
		}
		match->port = port;
	}
	return 0;
}

int topology_lookup(const struct topology *topology, const char *name, struct topology_node **node,
		    u8 *port, struct string *error)
{
	struct node_index *index = node_index_of_topology(topology);
	struct node_match match;
	int result = node_index_find(index, name, 0, &match, error);

	node_index_free(index);
	*node = result ? NULL : topology->nodes[match.nodes[0]];
	*port = match.port;
	return result;
}

int topology_find(const struct topology *topology, const char *name, struct topology_node **node,
		  u8 *port)
{
	return topology_lookup(topology, name, node, port, NULL);
}
