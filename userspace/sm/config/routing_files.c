// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/sm/config/routing_files.h"

#include <ctype.h>
#include <strings.h>

#include "userspace/lib/util/memory.h"
#include "userspace/sm/config/number_set.h"
#include "userspace/sm/log.h"

#define MAX_PORT_GROUPS 1000
#define MAX_SET_RULES 100000
#define MAX_SEARCHING_RULES 5000 /* those that are compared with every port, in one file */
#define MAX_UNKNOWN_NAMES 100
#define MAX_PATTERN_LENGTH 200
#define MAX_PATTERN_REPEATS 8 /* regcomp() can take exponential time in these */

struct set_reader {
	struct port_sets *sets;
	struct port_set *set; /* the one being read, or NULL */
	struct text *text;
	u32 rules, searching_rules, unknown_names;
};

static struct port_set_rule *add_set_rule(struct set_reader *r, struct port_set_rule rule)
{
	r->rules++;
	r->searching_rules += rule.kind != PORT_SET_GUID;
	*MEMORY_APPEND(r->set->rules, r->set->rule_count) = rule;
	return &r->set->rules[r->set->rule_count - 1];
}

static int check_set_limits(const struct set_reader *r)
{
	if (r->rules > MAX_SET_RULES || r->searching_rules > MAX_SEARCHING_RULES)
		return text_fail(r->text, "a file may have %d entries, and %d that are not GUIDs",
				 MAX_SET_RULES, MAX_SEARCHING_RULES);
	if (r->unknown_names > MAX_UNKNOWN_NAMES)
		return text_fail(r->text, "over %d names are unknown: this is another kind of file",
				 MAX_UNKNOWN_NAMES);
	return 0;
}

static void add_predefined_groups(struct port_sets *sets)
{
	static const struct {
		const char *name;
		u8 type;
	} predefined[] = { { "ALL", 0 },
			   { "ALL_SWITCHES", SMP_SWITCH },
			   { "ALL_CAS", SMP_ADAPTER },
			   { "ALL_ROUTERS", SMP_ROUTER } };

	if (sets->group_count)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(predefined); i++) {
		struct port_set *group = MEMORY_APPEND(sets->groups, sets->group_count);

		group->name = memory_strdup(predefined[i].name);
		*MEMORY_APPEND(group->rules, group->rule_count) =
			(struct port_set_rule){ .kind = PORT_SET_TYPE,
						.first = predefined[i].type };
	}
}

/* The group that is being read is never found, so no group can contain itself. */
static bool find_port_group(const struct set_reader *r, const char *name, u64 *index)
{
	for (*index = 0; *index < r->sets->group_count; ++*index) {
		const struct port_set *group = &r->sets->groups[*index];

		if (group != r->set && !strcmp(group->name, name))
			return true;
	}
	return false;
}

/* Reads "FIRST-LAST", or one number. */
static bool read_set_range(char *word, u64 max, u64 *first, u64 *last)
{
	struct number_span span = { 0 };
	bool valid = number_span_read(word, max, &span);

	*first = span.first;
	*last = span.last;
	return valid && span.first <= span.last;
}

/* Reads port numbers such as "2-5/7". */
static bool read_port_numbers(char *list, struct port_set_rule *rule)
{
	while (list) {
		u64 first, last;

		if (!read_set_range(strsep(&list, "/"), UINT8_MAX, &first, &last))
			return false;
		for (; first <= last; first++)
			rule->numbers[first / 64] |= 1ull << first % 64;
	}
	return true;
}

static bool read_group_guids(struct set_reader *r, char *list)
{
	while (list && r->rules <= MAX_SET_RULES) {
		struct port_set_rule *rule =
			add_set_rule(r, (struct port_set_rule){ .kind = PORT_SET_GUID });
		char *item = strsep(&list, ",");

		if (!number_read(strsep(&item, "@/"), UINT64_MAX, &rule->first) ||
		    !read_port_numbers(item, rule))
			return false;
	}
	return true;
}

static bool read_group_range(struct set_reader *r, char *value)
{
	struct port_set_rule *rule =
		add_set_rule(r, (struct port_set_rule){ .kind = PORT_SET_RANGE });

	return read_set_range(value, UINT64_MAX, &rule->first, &rule->last);
}

static bool read_hostname_field(struct port_set_rule *rule, char *field)
{
	const char *key = text_trim(strsep(&field, "="));

	if (!field)
		return !*key;
	if (!strcasecmp(key, "hostname") && !rule->hostname) {
		rule->hostname = memory_strdup(text_trim(field));
		return *rule->hostname;
	}
	if (!strcasecmp(key, "port"))
		return read_port_numbers(field, rule);
	return !strcasecmp(key, "hca_idx") && number_read(field, UINT32_MAX, &rule->first);
}

static bool read_group_hostnames(struct set_reader *r, char *list)
{
	while (list && r->rules <= MAX_SET_RULES) {
		struct port_set_rule *rule =
			add_set_rule(r, (struct port_set_rule){ .kind = PORT_SET_HOSTNAME });

		for (char *fields = strsep(&list, ","); fields;)
			if (!read_hostname_field(rule, strsep(&fields, ";")))
				return false;
		if (!rule->hostname)
			return false;
	}
	return true;
}

static bool read_group_pattern(struct set_reader *r, char *value)
{
	struct port_set_rule rule = { .kind = PORT_SET_PATTERN };
	char *colon = strrchr(value, ':');
	u32 repeats = 0;

	if (colon && colon[1] && !colon[1 + strspn(colon + 1, "0123456789")]) {
		*colon = 0;
		if (!read_port_numbers(colon + 1, &rule))
			return false;
	}
	for (const char *at = value; *at; at++) {
		repeats += strchr("*+?", *at) != NULL;
		if (*at == '{' || (*at == '\\' && isalnum((u8)at[1])))
			return false;
	}
	if (!*value || strlen(value) > MAX_PATTERN_LENGTH || repeats > MAX_PATTERN_REPEATS)
		return false;
	rule.pattern = memory_alloc(1, sizeof(*rule.pattern));
	if (regcomp(rule.pattern, value, REG_EXTENDED | REG_NOSUB)) {
		free(rule.pattern);
		return false;
	}
	add_set_rule(r, rule);
	return true;
}

static bool read_two_groups(const struct set_reader *r, char *value, u64 *first, u64 *second)
{
	return find_port_group(r, text_trim(strsep(&value, ",")), first) && value &&
	       find_port_group(r, text_trim(value), second);
}

static bool read_group_union(struct set_reader *r, char *value)
{
	u64 first, second;

	if (!read_two_groups(r, value, &first, &second))
		return false;
	add_set_rule(r, (struct port_set_rule){ .kind = PORT_SET_GROUP, .first = first });
	add_set_rule(r, (struct port_set_rule){ .kind = PORT_SET_GROUP, .first = second });
	return true;
}

static bool read_group_difference(struct set_reader *r, char *value)
{
	struct port_set_rule *rule =
		add_set_rule(r, (struct port_set_rule){ .kind = PORT_SET_SUBTRACT });

	return read_two_groups(r, value, &rule->first, &rule->last);
}

static bool read_group_name(struct set_reader *r, char *value)
{
	u64 index;

	if (r->set->name || !*value || find_port_group(r, value, &index))
		return false;
	r->set->name = memory_strdup(value);
	return true;
}

static int read_qualifier(struct set_reader *r, char *line)
{
	static const struct {
		const char *key;
		bool (*read)(struct set_reader *r, char *value);
		const char *expected;
	} qualifiers[] = {
		{ "name", read_group_name,
		  "given once, and differ from that of every other group" },
		{ "port-guid", read_group_guids, "GUIDs with 0x, as in 0x283, 0x286@1/3-4" },
		{ "port-guid-range", read_group_range, "one range, as in 0x283-0x289" },
		{ "port-name", read_group_hostnames,
		  "as in hostname=n1; port=2; hca_idx=1, hostname=n2" },
		{ "port-regexp", read_group_pattern,
		  "a regular expression of up to 200 characters, with at most 8 of *, + and ?, and no { or \\ before a letter or digit" },
		{ "union-rule", read_group_union, "two groups that are defined above" },
		{ "subtract-rule", read_group_difference, "two groups that are defined above" },
	};
	const char *key = text_trim(strsep(&line, ":"));

	if (!line)
		return text_fail(r->text,
				 "a port group has lines like \"name: spines\", not \"%.40s\"",
				 key);
	for (size_t i = 0; i < ARRAY_SIZE(qualifiers); i++)
		if (!strcasecmp(key, qualifiers[i].key))
			return qualifiers[i].read(r, text_unquote(text_trim(line))) ?
				       0 :
				       text_fail(r->text, "%s must be %s", qualifiers[i].key,
						 qualifiers[i].expected);
	if (strcasecmp(key, "use") != 0 && r->unknown_names++ < MAX_UNKNOWN_NAMES)
		log_line("%s:%u: ignoring %.40s, which tussah-sm does not know.", r->text->name,
			 r->text->line, key);
	return 0;
}

static int read_group_line(struct set_reader *r, char *line)
{
	if (r->set && strcasecmp(line, "end-port-group") != 0)
		return read_qualifier(r, line);
	if (r->set && !r->set->name)
		return text_fail(r->text, "this port group has no name");
	if (r->set) {
		r->set = NULL;
		return 0;
	}
	if (strcasecmp(line, "port-group") != 0)
		return text_fail(r->text, "a group starts with port-group, not \"%.40s\"", line);
	if (r->sets->group_count == MAX_PORT_GROUPS)
		return text_fail(r->text, "there may be %d port groups", MAX_PORT_GROUPS);
	r->set = MEMORY_APPEND(r->sets->groups, r->sets->group_count);
	return 0;
}

int routing_files_parse_groups(struct port_sets *sets, struct text *text)
{
	struct set_reader r = { .sets = sets, .text = text };

	add_predefined_groups(sets);
	for (char *line; (line = text_line(text));) {
		line = text_trim(strsep(&line, "#"));
		if (*line && (read_group_line(&r, line) || check_set_limits(&r)))
			return -EINVAL;
	}
	return r.set ? text_fail(text, "end-port-group is missing") : 0;
}

static int read_list_entry(struct set_reader *r, char *word)
{
	struct port_set_rule rule = { .kind = PORT_SET_GUID };

	if (find_port_group(r, word, &rule.first)) {
		rule.kind = PORT_SET_GROUP;
	} else if (!isdigit((u8)*word) && strspn(word, "0123456789abcdefABCDEF:") < 16) {
		if (r->unknown_names++ < MAX_UNKNOWN_NAMES)
			log_line(
				"%s:%u: ignoring \"%.40s\", which is neither a GUID nor a port group of pgrp_policy_file.",
				r->text->name, r->text->line, word);
		return 0;
	} else if (!number_read(word, UINT64_MAX, &rule.first)) {
		return text_fail(r->text,
				 "a line is a GUID with 0x, or a port group, not \"%.40s\"", word);
	}
	add_set_rule(r, rule);
	return 0;
}

int routing_files_parse_list(struct port_sets *sets, struct port_set *list, struct text *text)
{
	struct set_reader r = { .sets = sets, .set = list, .text = text };

	add_predefined_groups(sets);
	free(list->name);
	list->name = memory_strdup(text->name);
	for (char *line; (line = text_line(text));) {
		line[strcspn(line, " \t#")] = 0;
		if (*line && (read_list_entry(&r, text_unquote(line)) || check_set_limits(&r)))
			return -EINVAL;
	}
	return 0;
}

static int load_port_list(struct port_sets *sets, struct port_set *list, const char *path,
			  struct text *text)
{
	text_close(text);
	return path && (text_open(text, path, CONFIG_MAX_BYTES) ||
			routing_files_parse_list(sets, list, text)) ?
		       -EINVAL :
		       0;
}

static bool takes_roots(const struct routing_options *options)
{
	for (u32 i = 0; i < MAX_ENGINES && options->engines[i] != ENGINE_AUTO; i++)
		if (options->engines[i] == ENGINE_UPDN || options->engines[i] == ENGINE_FTREE)
			return true;
	return false;
}

int routing_files_load(struct config *config, struct text *text)
{
	struct port_sets *sets = &config->routing.sets;
	const char *roots = config->root_guid_file;

	if (roots && !takes_roots(&config->routing)) {
		log_line("%s is not used, because only the engines updn and ftree take roots.",
			 roots);
		roots = NULL;
	}
	text_close(text);
	if (config->pgrp_policy_file && (roots || config->cn_guid_file) &&
	    (text_open(text, config->pgrp_policy_file, CONFIG_MAX_BYTES) ||
	     routing_files_parse_groups(sets, text)))
		return -EINVAL;
	if (load_port_list(sets, &sets->roots, roots, text))
		return -EINVAL;
	return load_port_list(sets, &sets->compute_nodes, config->cn_guid_file, text);
}

void routing_files_graph(const struct port_sets *sets, struct fabric *fabric, struct graph *graph,
			 u64 now_ms)
{
	struct port_set_matches matches;

	fabric_graph(fabric, graph);
	matches = port_sets_mark(sets, fabric, graph);
	if (sets->roots.name && !matches.roots)
		log_rarely(
			now_ms,
			"%s names no switch of this fabric, so the roots are chosen automatically.",
			sets->roots.name);
	if (sets->compute_nodes.name && !matches.compute_nodes)
		log_rarely(now_ms,
			   "%s names no host of this fabric, so all hosts are balanced alike.",
			   sets->compute_nodes.name);
}
