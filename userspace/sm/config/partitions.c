// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 *   NAME=PKEY, FLAG, FLAG=VALUE : MEMBER=MEMBERSHIP, mgid=GID, FLAG=VALUE ;
 *
 * A rule may span lines. The flags of an mgid end with its line.
 *
 * A file means what it means to OpenSM's osm_prtn_config.c and osm_prtn.c. Where OpenSM would
 * silently do something other than what the file seems to say, the file is refused.
 */
#include "userspace/sm/config/partitions.h"

#include <stdio.h>
#include <strings.h>

#include "userspace/lib/util/memory.h"
#include "userspace/sm/config/group_rules.h"
#include "userspace/sm/config/octal.h"

/* Two implicit entries come before the file's own: ALL=limited and SELF=full in Default. */
enum {
	ALL_LIMITED_POSITION = 1,
	SELF_FULL_POSITION
};

struct rule_parser {
	struct partitions *partitions;
	struct text *text;
	bool qos;
	u32 position;
	enum {
		BETWEEN_RULES,
		IN_DEFINITION,
		IN_MEMBERS,
		IN_GROUP
	} place;
	struct partition *partition;
	u8 default_membership;
	bool ipoib, first_in_table;
	struct group_draft rule, group;
	struct key_map names; /* maps a name to its partition, or to `ambiguous` */
	struct partition ambiguous;
	u16 last_chosen_pkey;
};

static struct partition *add_partition(struct partitions *partitions, u16 pkey)
{
	struct partition *partition = memory_alloc(1, sizeof(*partition));

	partition->pkey = pkey;
	if (pkey == PKEY_DEFAULT)
		strcpy(partition->name, "Default");
	*MEMORY_APPEND(partitions->list, partitions->count) = partition;
	key_map_put(&partitions->by_pkey, pkey, partition);
	return partition;
}

static void override(struct member_rule *held, struct member_rule rule)
{
	if (!rule.indx0_position)
		rule.indx0_position = held->indx0_position;
	*held = rule;
}

static void admit_all(struct partition *partition, struct member_rule rule)
{
	for (u32 type = SMP_ADAPTER; type <= SMP_ROUTER; type++)
		override(&partition->by_type[type], rule);
}

static int check_letter_case(struct rule_parser *parser, const char *word, const char *spelling)
{
	if (!strncmp(word, spelling, strlen(word)))
		return 0;
	return text_fail(parser->text, "write \"%s\", since OpenSM ignores \"%s\"", spelling, word);
}

/* As in OpenSM, a word may be abbreviated. OpenSM reads an unknown one as limited; we refuse it. */
static int read_membership(struct rule_parser *parser, const char *word, u8 *membership)
{
	static const char *const words[] = {
		[LIMITED_MEMBER] = "limited", [FULL_MEMBER] = "full", [BOTH_MEMBER] = "both"
	};

	for (*membership = LIMITED_MEMBER; word && *word && *membership <= BOTH_MEMBER;
	     ++*membership)
		if (!strncasecmp(word, words[*membership], strlen(word)))
			return *membership == LIMITED_MEMBER ?
				       0 :
				       check_letter_case(parser, word, words[*membership]);
	return text_fail(
		parser->text,
		"membership is full, limited or both, not \"%.40s\"; is a comma or \";\" missing?",
		word ? word : "");
}

/* For a rule with no P_Key, finds the partition by name, or adds one with the lowest free P_Key. */
static int find_by_name(struct rule_parser *parser, const char *name)
{
	struct partitions *partitions = parser->partitions;
	u64 key = key_map_hash(name, strlen(name));

	parser->partition = key_map_get(&parser->names, key);
	if (!*name || strlen(name) >= PARTITION_NAME_SIZE ||
	    parser->partition == &parser->ambiguous)
		return text_fail(parser->text,
				 "the name \"%.40s\" does not tell one partition; add its P_Key",
				 name);
	if (parser->partition)
		return 0;
	if (!strcasecmp(name, "Default"))
		return text_fail(parser->text,
				 "to OpenSM, \"%s\" is not the default partition; add =0x7fff",
				 name);
	while (key_map_get(&partitions->by_pkey, ++parser->last_chosen_pkey))
		;
	if (parser->last_chosen_pkey > PKEY_BASE)
		return text_fail(parser->text, "there are more partitions than P_Keys");
	parser->partition = add_partition(partitions, parser->last_chosen_pkey);
	memcpy(parser->partition->chosen_for, name, strlen(name) + 1);
	key_map_put(&parser->names, key, parser->partition);
	return 0;
}

static int find_by_pkey(struct rule_parser *parser, const char *name, const char *value)
{
	u64 key = key_map_hash(name, strlen(name)), pkey;
	struct partition *named = key_map_get(&parser->names, key), *found;

	if (!text_number(value, 0xffff, &pkey) || !(pkey & PKEY_BASE))
		return text_fail(parser->text, "a P_Key is 0x0001 to 0x7fff, not \"%.40s\"", value);
	found = key_map_get(&parser->partitions->by_pkey, pkey & PKEY_BASE);
	if (found != named && found && *found->chosen_for)
		return text_fail(
			parser->text,
			"P_Key 0x%04x has gone to \"%s\", whose rule has none; give that rule its own",
			found->pkey, found->chosen_for);
	if (found != named && named && *named->chosen_for)
		return text_fail(parser->text,
				 "\"%s\" has an earlier rule with no P_Key; give that rule one too",
				 name);
	parser->partition = found ? found : add_partition(parser->partitions, pkey & PKEY_BASE);
	/* OpenSM knows a partition by its first name alone. */
	if (parser->partition != named)
		key_map_put(&parser->names, key,
			    found || named ? &parser->ambiguous : parser->partition);
	return 0;
}

static int start_rule(struct rule_parser *parser, const char *name, const char *value)
{
	u64 number;

	if (!value && text_number(name, UINT64_MAX, &number)) {
		value = name;
		name = "";
	}
	if (looks_octal(value))
		return text_fail(parser->text, "a P_Key must be " NOT_OCTAL ", not \"%.40s\"",
				 value);
	if (value ? find_by_pkey(parser, name, value) : find_by_name(parser, name))
		return -EINVAL;
	if (!*parser->partition->name)
		snprintf(parser->partition->name, PARTITION_NAME_SIZE, "%s", name);
	parser->partitions->from_file = true;
	parser->place = IN_DEFINITION;
	parser->default_membership = LIMITED_MEMBER;
	parser->ipoib = parser->first_in_table = false;
	parser->rule = group_rule_draft(parser->partition->pkey);
	return 0;
}

static void note_own_spelling(struct rule_parser *parser, const char *name, const char *value,
			      u32 code)
{
	struct partitions *partitions = parser->partitions;
	u64 written;

	if (partitions->own_spelling_line || (text_number(value, 63, &written) && written == code))
		return;
	partitions->own_spelling_line = parser->text->line;
	snprintf(partitions->opensm_spelling, sizeof(partitions->opensm_spelling), "%.4s=%u", name,
		 code);
}

static int read_group_flag(struct rule_parser *parser, struct group_draft *draft, const char *name,
			   const char *value)
{
	if (group_flag_named(name) && check_letter_case(parser, name, group_flag_named(name)))
		return -EINVAL;
	if (looks_octal(value))
		return text_fail(parser->text, "%.40s must be " NOT_OCTAL ", not \"%.40s\"", name,
				 value);
	if (group_read_flag(draft, name, value, parser->text))
		return -EINVAL;
	if (!strcmp(name, "mtu"))
		note_own_spelling(parser, name, value, draft->settings.mtu);
	if (!strcmp(name, "rate"))
		note_own_spelling(parser, name, value, draft->settings.rate);
	return 0;
}

static int read_definition(struct rule_parser *parser, const char *name, const char *value)
{
	if (group_flag_named(name))
		return read_group_flag(parser, &parser->rule, name, value);
	if (!strcasecmp(name, "defmember"))
		return check_letter_case(parser, name, "defmember") ?
			       -EINVAL :
			       read_membership(parser, value, &parser->default_membership);
	if (!value && !strcasecmp(name, "ipoib")) {
		parser->ipoib = true;
		return check_letter_case(parser, name, "ipoib");
	}
	if (!value && !strcasecmp(name, "indx0")) {
		parser->first_in_table = true;
		return check_letter_case(parser, name, "indx0");
	}
	return text_fail(
		parser->text,
		"\"%.40s\" is not a flag of a partition; is the \":\" before the members missing?",
		name);
}

static int end_definition(struct rule_parser *parser)
{
	parser->place = IN_MEMBERS;
	if (!parser->qos)
		parser->rule.settings.sl = 0;
	parser->partition->sl = parser->rule.settings.sl;
	return parser->ipoib ?
		       group_add_broadcast(parser->partitions, &parser->rule, parser->text) :
		       0;
}

static int read_member(struct rule_parser *parser, const char *name, const char *value)
{
	struct partition *partition = parser->partition;
	u32 position = ++parser->position;
	struct member_rule rule = { position, parser->first_in_table ? position : 0,
				    parser->default_membership };
	const struct {
		const char *word;
		struct member_rule *rule;
	} keywords[] = {
		{ "ALL_CAS", &partition->by_type[SMP_ADAPTER] },
		{ "ALL_SWITCHES", &partition->by_type[SMP_SWITCH] },
		{ "ALL_ROUTERS", &partition->by_type[SMP_ROUTER] },
		{ "SELF", &partition->self },
	};
	u64 guid;

	if (value && read_membership(parser, value, &rule.membership))
		return -EINVAL;
	for (size_t i = 0; i < ARRAY_SIZE(keywords); i++) {
		if (!strcasecmp(name, keywords[i].word)) {
			override(keywords[i].rule, rule);
			return 0;
		}
	}
	if (!strcasecmp(name, "ALL")) {
		admit_all(partition, rule);
		return 0;
	}
	/* The vendor's ALL_VCAS means every virtual port, and this SM brings none up. */
	if (!strcasecmp(name, "NONE") || !strcasecmp(name, "ALL_VCAS"))
		return 0;
	/* A GUID that starts with 0 and no x is probably hexadecimal, but is octal to OpenSM. */
	if (!text_number(name, UINT64_MAX, &guid) || !guid ||
	    (name[0] == '0' && !strchr("xX", name[1])))
		return text_fail(
			parser->text,
			"a member is a port GUID with 0x, ALL, ALL_CAS, ALL_SWITCHES, ALL_ROUTERS or SELF, not \"%.40s\"",
			name);
	if (!key_map_get(&partition->by_guid, guid))
		key_map_put(&partition->by_guid, guid, memory_alloc(1, sizeof(rule)));
	override(key_map_get(&partition->by_guid, guid), rule);
	return 0;
}

static int end_group(struct rule_parser *parser)
{
	if (parser->place != IN_GROUP)
		return 0;
	parser->place = IN_MEMBERS;
	return group_add(parser->partitions, &parser->group, &parser->rule, parser->text);
}

static int read_item(struct rule_parser *parser, char *item)
{
	char *value = strchr(item, '='), *name;

	if (value) {
		*value = 0;
		value = text_trim(value + 1);
	}
	name = text_trim(item);
	if (parser->place == BETWEEN_RULES)
		return start_rule(parser, name, value ? text_unquote(value) : NULL);
	if (!*name && !value)
		return 0;
	if (parser->place == IN_DEFINITION)
		return read_definition(parser, name, value);
	if (parser->place == IN_GROUP)
		return read_group_flag(parser, &parser->group, name, value);
	if (strcasecmp(name, "mgid") != 0)
		return read_member(parser, text_unquote(name), value);
	parser->place = IN_GROUP;
	return group_start(&parser->group, &parser->rule, value, parser->text);
}

static int read_line(struct rule_parser *parser, char *at)
{
	at[strcspn(at, "#")] = 0;
	while (*(at += strspn(at, parser->place == BETWEEN_RULES ? " \t;" : " \t"))) {
		char *end = at + strcspn(at, parser->place >= IN_MEMBERS ? ",;" : ",;:"),
		     mark = *end;

		*end = 0;
		if (read_item(parser, at))
			return -EINVAL;
		if (mark == ';' && parser->place < IN_MEMBERS)
			return text_fail(parser->text, "a rule needs a \":\" before its \";\"");
		if ((mark == ':' && end_definition(parser)) || (mark == ';' && end_group(parser)))
			return -EINVAL;
		if (mark == ';')
			parser->place = BETWEEN_RULES;
		at = end + (mark != 0);
	}
	return end_group(parser);
}

static bool has_limited_hosts(const struct partition *partition)
{
	const struct member_rule *hosts = &partition->by_type[SMP_ADAPTER], *named;

	for (size_t cursor = 0; (named = key_map_next(&partition->by_guid, &cursor));)
		if (named->membership == LIMITED_MEMBER && named->position > hosts->position)
			return true;
	return hosts->membership == LIMITED_MEMBER;
}

int partitions_parse(struct partitions *partitions, struct text *text, bool qos)
{
	struct rule_parser parser = {
		.partitions = partitions, .text = text, .qos = qos, .position = SELF_FULL_POSITION
	};
	struct partition *first;
	int error = 0;
	char *line;

	*partitions = (struct partitions){ 0 };
	first = add_partition(partitions, PKEY_DEFAULT);
	admit_all(first, (struct member_rule){ ALL_LIMITED_POSITION, 0, LIMITED_MEMBER });
	first->self = (struct member_rule){ SELF_FULL_POSITION, 0, FULL_MEMBER };
	key_map_put(&parser.names, key_map_hash("Default", strlen("Default")), first);
	while (!error && (line = text_line(text)))
		error = read_line(&parser, line);
	if (!error && parser.place != BETWEEN_RULES)
		error = text_fail(text, "the last rule has no \";\"; is the file cut short?");
	key_map_clear(&parser.names);
	partitions->separate_hosts = partitions->count > 1 || has_limited_hosts(first);
	if (!error && !partitions->from_file) {
		partitions_free(partitions);
		partitions_default(partitions);
	}
	return error;
}

void partitions_default(struct partitions *partitions)
{
	struct group_draft rule = group_rule_draft(PKEY_DEFAULT);
	struct text unused = { .name = "" };

	*partitions = (struct partitions){ 0 };
	admit_all(add_partition(partitions, PKEY_DEFAULT),
		  (struct member_rule){ SELF_FULL_POSITION, 0, FULL_MEMBER });
	group_add_broadcast(partitions, &rule, &unused);
}

void partitions_free(struct partitions *partitions)
{
	for (u32 i = 0; i < partitions->count; i++) {
		key_map_free_values(&partitions->list[i]->by_guid);
		free(partitions->list[i]);
	}
	key_map_clear(&partitions->by_pkey);
	free(partitions->list);
	free(partitions->groups);
	*partitions = (struct partitions){ 0 };
}

static void take_later(struct member_rule *rule, const struct member_rule *other)
{
	if (other->indx0_position > rule->indx0_position)
		rule->indx0_position = other->indx0_position;
	if (other->position > rule->position) {
		rule->position = other->position;
		rule->membership = other->membership;
	}
}

struct member_rule partition_rule(const struct partition *partition, u64 port_guid, u8 node_type,
				  bool is_self)
{
	const struct member_rule *named = key_map_get(&partition->by_guid, port_guid);
	struct member_rule rule = partition->by_type[node_type];

	if (named)
		take_later(&rule, named);
	if (is_self)
		take_later(&rule, &partition->self);
	return rule;
}
