// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/sm/config/partition_edit.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "userspace/lib/util/memory.h"
#include "userspace/sm/config/octal.h"
#include "userspace/sm/config/rule_text.h"

/* These say in a rule what no file means, and what a file without a rule for Default means. */
#define OPEN_DEFAULT_RULE "Default=0x7fff, ipoib : ALL=full;"
#define IMPLIED_DEFAULT_RULE "Default=0x7fff : ALL=limited, SELF=full;"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"

#define refuse_edit(file, ...) ((file)->error = string_format(__VA_ARGS__), -EINVAL)

/* Parses `text`, of which it takes ownership, in place of the file's. */
static int replace_text(struct partition_file *file, char *text)
{
	struct text lines;
	int error = text_from_memory(&lines, file->path, text, strlen(text));

	free(file->text);
	file->text = text;
	partitions_free(&file->partitions);
	if (!error)
		error = partitions_parse(&file->partitions, &lines, true);
	text_close(&lines);
	return error ? refuse_edit(file, "%s", lines.error) : 0;
}

int partition_file_open(struct partition_file *file, const char *path, const char *text)
{
	*file = (struct partition_file){ .path = path };
	return replace_text(file, memory_strdup(text));
}

void partition_file_close(struct partition_file *file)
{
	free(file->text);
	partitions_free(&file->partitions);
}

static u64 partition_name_key(const char *name)
{
	return key_map_hash(name, strlen(name));
}

/* Scans the file, and gives each rule that has only a name the P_Key that the parser gave it. */
static void scan_rules(const struct partition_file *file, struct rule_text *rules)
{
	const struct partitions *partitions = &file->partitions;
	struct key_map by_name = { 0 };

	rule_text_scan(rules, file->text);
	key_map_put(&by_name, partition_name_key("Default"), partitions->list[0]);
	for (u32 i = 0; i < partitions->count; i++)
		if (*partitions->list[i]->chosen_for)
			key_map_put(&by_name, partition_name_key(partitions->list[i]->chosen_for),
				    partitions->list[i]);
	array_for_each(rule, rules->rules, rules->count) {
		u64 key = partition_name_key(rule->name);
		struct partition *partition =
			rule->pkey ? key_map_get(&partitions->by_pkey, rule->pkey) :
				     key_map_get(&by_name, key);

		rule->pkey = partition ? partition->pkey : 0;
		if (partition)
			key_map_put(&by_name, key, partition);
	}
	key_map_clear(&by_name);
}

static int append_rule(struct partition_file *file, const char *line)
{
	struct rule_text rules;
	char *text;

	rule_text_scan(&rules, file->text);
	text = rule_text_with_rule(&rules, line);
	rule_text_free(&rules);
	return replace_text(file, text);
}

/* The first rule would end the open default partition, so that is written down before it. */
static int keep_default_partition(struct partition_file *file)
{
	return file->partitions.from_file ? 0 : append_rule(file, OPEN_DEFAULT_RULE);
}

static int create_partition(struct partition_file *file, const char *name, u16 *pkey)
{
	if (!isalpha((u8)*name) || name[strspn(name, NAME_CHARACTERS)] ||
	    strlen(name) >= PARTITION_NAME_SIZE)
		return refuse_edit(
			file,
			"A new partition needs a name of up to %d letters, digits, \"_\", \".\" and \"-\" that starts with a letter",
			PARTITION_NAME_SIZE - 1);
	for (u16 unused = 1; !*pkey && unused < PKEY_DEFAULT; unused++)
		if (!key_map_get(&file->partitions.by_pkey, unused))
			*pkey = unused;
	if (!*pkey)
		return refuse_edit(file, "Every P_Key is in use");
	if (keep_default_partition(file))
		return -EINVAL;
	return append_rule(file, string_format("%s=0x%04x, ipoib : ;", name, *pkey).text);
}

/* Counts the partitions with this name, and gives the P_Key of one of them. */
static u32 count_named(const struct partition_file *file, const char *name,
		       int (*compare)(const char *, const char *), u16 *pkey)
{
	u32 count = 0;

	for (u32 i = 0; *name && i < file->partitions.count; i++) {
		if (!compare(file->partitions.list[i]->name, name)) {
			*pkey = file->partitions.list[i]->pkey;
			count++;
		}
	}
	return count;
}

static int find_partition(struct partition_file *file, const char *name, bool create, u16 *pkey)
{
	const struct partition *owner = key_map_get(&file->partitions.by_pkey, *pkey);
	u16 named = 0;
	u32 count = count_named(file, name, strcmp, &named) ?:
			    count_named(file, name, strcasecmp, &named);

	if (owner)
		return !*name || !strcasecmp(name, owner->name) ?
			       0 :
			       refuse_edit(file, "P_Key 0x%04x belongs to \"%s\"", *pkey,
					   string_printable(owner->name).text);
	if (count > 1)
		return refuse_edit(file, "Several partitions are called \"%s\"; give the P_Key",
				   name);
	if (count && *pkey)
		return refuse_edit(file, "\"%s\" has P_Key 0x%04x", name, named);
	if (count) {
		*pkey = named;
		return 0;
	}
	if (create)
		return create_partition(file, name, pkey);
	return *name ? refuse_edit(file, "There is no partition \"%s\"", name) :
		       refuse_edit(file, "There is no partition 0x%04x", *pkey);
}

int partition_file_find(struct partition_file *file, const char *written, bool create, u16 *pkey)
{
	struct string copy = string_format("%s", written);
	char *value = copy.text;
	const char *name = strsep(&value, "=");
	u64 number = 0;

	if (!value && text_number(name, UINT64_MAX, &number)) {
		value = copy.text;
		name = "";
	}
	if (value && (looks_octal(value) || !text_number(value, UINT16_MAX, &number) ||
		      !(number & PKEY_BASE)))
		return refuse_edit(file, "A P_Key is 0x0001 to 0x7fff, not \"%.40s\"", value);
	*pkey = number & PKEY_BASE;
	return find_partition(file, name, create, pkey);
}

static enum membership membership_in(const struct partition_file *file, u16 pkey,
				     const struct partition_port *port)
{
	const struct partition *partition = key_map_get(&file->partitions.by_pkey, pkey);

	return partition ?
		       partition_rule(partition, port->guid, port->type, port->is_self).membership :
		       NOT_MEMBER;
}

/* Cuts the GUIDs in `guids` from a partition's rules, or the whole rules if that is NULL. */
static int cut_from_rules(struct partition_file *file, u16 pkey, const struct key_map *guids)
{
	struct rule_text rules;
	char *text;

	scan_rules(file, &rules);
	array_for_each(rule, rules.rules, rules.count) {
		if (rule->pkey == pkey && guids)
			rule_text_cut_members(&rules, rule, guids);
		else if (rule->pkey == pkey)
			rule_text_cut_rule(&rules, rule);
	}
	text = rule_text_without_cuts(&rules);
	rule_text_free(&rules);
	return replace_text(file, text);
}

/* Writes a line for each of the ports that is in `chosen`, and empties that. */
static char *format_member_lines(const struct partition_port *ports, u32 count,
				 struct key_map *chosen, const char *membership,
				 const char *newline)
{
	size_t size = 1;
	char *lines, *out;

	for (u32 i = 0; i < count; i++)
		size += strlen(ports[i].name) + 64;
	out = lines = memory_alloc(size, 1);
	array_for_each(port, ports, count) {
		if (!key_map_get(chosen, port->guid))
			continue;
		key_map_remove(chosen, port->guid);
		out += sprintf(out, "%s\t0x%016" PRIx64 "=%s%c\t" RULE_TEXT_COMMENT "%s", newline,
			       port->guid, membership, chosen->count ? ',' : ';', port->name);
	}
	return lines;
}

/* The last entry for a port wins, so the members go at the end of the partition's last rule. */
static int append_members(struct partition_file *file, u16 pkey, const struct partition_port *ports,
			  u32 count, struct key_map *chosen, const char *membership)
{
	const struct rule_span *last = NULL;
	struct rule_text rules;
	char *lines, *text;

	scan_rules(file, &rules);
	array_for_each(rule, rules.rules, rules.count)
		if (rule->pkey == pkey)
			last = rule;
	if (!last) {
		rule_text_free(&rules);
		return -ENOENT;
	}
	lines = format_member_lines(ports, count, chosen, membership, rules.newline);
	text = rule_text_with_members(&rules, last, lines);
	free(lines);
	rule_text_free(&rules);
	return replace_text(file, text);
}

int partition_file_add(struct partition_file *file, u16 pkey, const struct partition_port *ports,
		       u32 count, enum membership membership)
{
	const char *word = membership == FULL_MEMBER ? "full" : "limited";
	struct key_map chosen = { 0 };
	int error = 0;

	array_for_each(port, ports, count)
		if (membership_in(file, pkey, port) != membership)
			key_map_put(&chosen, port->guid, file);
	if (chosen.count && (keep_default_partition(file) || cut_from_rules(file, pkey, &chosen)))
		error = -EINVAL;
	else if (chosen.count)
		error = append_members(file, pkey, ports, count, &chosen, word);
	/* Only the default partition can exist without a rule. */
	if (error == -ENOENT && !append_rule(file, IMPLIED_DEFAULT_RULE))
		error = append_members(file, pkey, ports, count, &chosen, word);
	key_map_clear(&chosen);
	for (u32 i = 0; !error && i < count; i++)
		error = membership_in(file, pkey, &ports[i]) != membership ? -ENOENT : 0;
	return error == -ENOENT ? refuse_edit(file, "Cannot add to the rules in %s; edit that file",
					      file->path) :
				  error;
}

int partition_file_remove(struct partition_file *file, u16 pkey, const struct partition_port *ports,
			  u32 count)
{
	struct key_map chosen = { 0 };
	int error;

	if (pkey == PKEY_DEFAULT)
		return refuse_edit(
			file,
			"Every port is in the default partition; `add --limited` keeps ports apart there");
	array_for_each(port, ports, count)
		key_map_put(&chosen, port->guid, file);
	error = cut_from_rules(file, pkey, &chosen);
	key_map_clear(&chosen);
	for (u32 i = 0; !error && i < count; i++)
		if (membership_in(file, pkey, &ports[i]) != NOT_MEMBER)
			error = refuse_edit(
				file,
				"\"%s\" is a member through a word such as ALL or SELF; replace that in %s",
				ports[i].name, file->path);
	return error;
}

int partition_file_delete(struct partition_file *file, u16 pkey)
{
	const struct partitions *before = &file->partitions;
	int error;

	if (pkey == PKEY_DEFAULT)
		return refuse_edit(file, "The default partition cannot be removed");
	for (u32 i = 0; i < before->count; i++)
		if (*before->list[i]->chosen_for && before->list[i]->pkey > pkey)
			return refuse_edit(
				file,
				"The P_Key of \"%s\" could change, since its rule has none; write %s=0x%04x in %s first",
				before->list[i]->chosen_for, before->list[i]->chosen_for,
				before->list[i]->pkey, file->path);
	error = cut_from_rules(file, pkey, NULL);
	/* With no rule left, every host would reach every other. */
	if (!error && !file->partitions.from_file)
		error = append_rule(file, IMPLIED_DEFAULT_RULE);
	return error;
}
