// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 *   NAME=PKEY, FLAG, FLAG=VALUE : MEMBER=MEMBERSHIP, mgid=GID, FLAG=VALUE ;
 *
 * A rule may span lines. The flags of an mgid end with its line.
 */
#include "userspace/sm/config/partitions.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <strings.h>

#include "core/wire/bytes.h"
#include "userspace/lib/memory.h"

#define MAX_GROUPS 16383
#define IPOIB_QKEY 0x0b1b
#define IPV4_SIGNATURE 0x401b
#define IPV6_SIGNATURE 0x601b
#define LINK_LOCAL 2

struct group_draft {
	struct group_settings settings;
	u16 scopes; /* a bit for each */
	bool has_qkey, open;
};

struct parser {
	struct partitions *partitions;
	struct text *text;
	u32 position;
	enum {
		BETWEEN_RULES,
		IN_DEFINITION,
		IN_MEMBERS
	} place;
	struct partition *partition;
	u8 default_membership;
	bool ipoib;
	struct group_draft broadcast, group;
	struct key_map names; /* to the partitions that have no P_Key in the file */
	struct partition **group_owners;
	u32 owner_count;
};

static const struct group_draft usual_group = { .settings = { .mtu = USUAL_GROUP_MTU,
							      .rate = USUAL_GROUP_RATE } };

static struct partition *add_partition(struct partitions *partitions, u16 pkey)
{
	struct partition *partition = allocate(1, sizeof(*partition));

	partition->pkey = pkey;
	*APPEND(partitions->list, partitions->count) = partition;
	if (pkey)
		key_map_put(&partitions->by_pkey, pkey, partition);
	return partition;
}

static void admit_all(struct partition *partition, struct member_rule rule)
{
	for (u32 type = SMP_ADAPTER; type <= SMP_ROUTER; type++)
		partition->by_type[type] = rule;
}

static bool is_ip_group(const u8 *mgid)
{
	return load_be16(mgid + 2) == IPV4_SIGNATURE || load_be16(mgid + 2) == IPV6_SIGNATURE;
}

static int add_groups(struct parser *parser, struct group_draft *draft)
{
	struct partitions *partitions = parser->partitions;
	u8 *mgid = draft->settings.mgid;

	draft->open = false;
	if (!draft->has_qkey && is_ip_group(mgid))
		draft->settings.qkey = IPOIB_QKEY;
	if (!draft->scopes)
		draft->scopes = 1 << (mgid[1] & 15 ? mgid[1] & 15 : LINK_LOCAL);
	for (u32 scope = 0; scope < 16; scope++) {
		if (!(draft->scopes & 1 << scope))
			continue;
		if (partitions->group_count == MAX_GROUPS)
			return text_fail(parser->text, "the limit is %d multicast groups",
					 MAX_GROUPS);
		mgid[1] = (mgid[1] & 0xf0) | scope;
		*APPEND(partitions->groups, partitions->group_count) = draft->settings;
		*APPEND(parser->group_owners, parser->owner_count) = parser->partition;
	}
	return 0;
}

static bool read_mtu(const char *word, u64 *code)
{
	u64 bytes = !strcasecmp(word, "4k") ? 4096 : !strcasecmp(word, "2k") ? 2048 : 0;

	if (!bytes && !text_number(word, 4096, &bytes))
		return false;
	for (*code = 1; *code <= SMP_MTU_4096; ++*code)
		if (bytes == *code || bytes == smp_mtu_bytes(*code))
			return true;
	return false;
}

static bool read_rate(const char *word, u64 *code)
{
	static const char *const units[] = { "G", "Gb", "Gbps", "Gb/s", "Gbit/s" };
	double gbps;
	char *unit;

	if (text_number(word, 63, code))
		return sa_rate_mbps(*code);
	gbps = strtod(word, &unit);
	if (!(gbps >= 1 && gbps <= 10000))
		return false;
	*code = sa_rate_code((u32)(gbps * 1000));
	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (!strcasecmp(text_trim(unit), units[i]))
			return sa_rate_mbps(*code) == gbps * 1000;
	return false;
}

enum group_flag {
	MTU,
	RATE,
	SL,
	SCOPE,
	QKEY,
	TRAFFIC_CLASS,
	FLOW_LABEL,
	GROUP_FLAGS
};

static const struct {
	const char *name, *expected;
	u64 max;
	bool (*read)(const char *word, u64 *value);
} group_flags[GROUP_FLAGS] = {
	[MTU] = { "mtu", "256, 512, 1024, 2048, 4096 or a code from 1 to 5", 0, read_mtu },
	[RATE] = { "rate", "a link's rate such as 100G, or a code from 2 to 24", 0, read_rate },
	[SL] = { "sl", "0 to 15", 15, NULL },
	[SCOPE] = { "scope", "0 to 15", 15, NULL },
	[QKEY] = { "Q_Key", "a 32-bit number", UINT32_MAX, NULL },
	[TRAFFIC_CLASS] = { "TClass", "0 to 255", 255, NULL },
	[FLOW_LABEL] = { "FlowLabel", "a 20-bit number", 0xfffff, NULL },
};

static enum group_flag find_group_flag(const char *name)
{
	enum group_flag flag = 0;

	while (flag < GROUP_FLAGS && strcasecmp(name, group_flags[flag].name) != 0)
		flag++;
	return flag;
}

static int read_group_flag(struct parser *parser, struct group_draft *draft, enum group_flag flag,
			   const char *word)
{
	u64 value;

	if (!word || !(group_flags[flag].read ? group_flags[flag].read(word, &value) :
						text_number(word, group_flags[flag].max, &value)))
		return text_fail(parser->text, "%s must be %s, not \"%.40s\"",
				 group_flags[flag].name, group_flags[flag].expected,
				 word ? word : "");
	switch (flag) {
	case MTU:
		draft->settings.mtu = value;
		break;
	case RATE:
		draft->settings.rate = value;
		break;
	case SL:
		draft->settings.sl = value;
		break;
	case SCOPE:
		draft->scopes |= 1 << value;
		break;
	case QKEY:
		draft->settings.qkey = value;
		draft->has_qkey = true;
		break;
	case TRAFFIC_CLASS:
		draft->settings.traffic_class = value;
		break;
	default:
		draft->settings.flow_label = value;
	}
	return 0;
}

/* As in OpenSM, a word may be cut short. */
static int read_membership(struct parser *parser, const char *word, u8 *membership)
{
	static const char *const words[] = {
		[LIMITED_MEMBER] = "limited", [FULL_MEMBER] = "full", [BOTH_MEMBER] = "both"
	};

	for (*membership = LIMITED_MEMBER; word && *word && *membership <= BOTH_MEMBER;
	     ++*membership)
		if (!strncasecmp(word, words[*membership], strlen(word)))
			return 0;
	return text_fail(
		parser->text,
		"membership is full, limited or both, not \"%.40s\"; is a comma or \";\" missing?",
		word ? word : "");
}

static int start_rule(struct parser *parser, const char *name, const char *value)
{
	u64 pkey = 0, key = key_of_bytes(name, strlen(name));

	if (value && (!text_number(value, 0xffff, &pkey) || !(pkey & PKEY_BASE)))
		return text_fail(parser->text, "a P_Key is 0x0001 to 0x7fff, not \"%.40s\"", value);
	if (!value && !text_number(name, 0xffff, &pkey) && !strcasecmp(name, "Default"))
		pkey = PKEY_DEFAULT;
	pkey &= PKEY_BASE;
	parser->partition = pkey ? key_map_get(&parser->partitions->by_pkey, pkey) :
				   key_map_get(&parser->names, key);
	if (!parser->partition && parser->partitions->count == PKEY_BASE)
		return text_fail(parser->text, "there are more partitions than P_Keys");
	if (!parser->partition)
		parser->partition = add_partition(parser->partitions, pkey);
	if (*name)
		key_map_put(&parser->names, key, parser->partition);
	parser->place = IN_DEFINITION;
	parser->default_membership = LIMITED_MEMBER;
	parser->ipoib = false;
	parser->broadcast = usual_group;
	return 0;
}

static int read_definition(struct parser *parser, const char *name, const char *value)
{
	enum group_flag flag = find_group_flag(name);

	if (flag < GROUP_FLAGS)
		return read_group_flag(parser, &parser->broadcast, flag, value);
	if (!strcasecmp(name, "defmember"))
		return read_membership(parser, value, &parser->default_membership);
	if (!value && !strcasecmp(name, "ipoib"))
		parser->ipoib = true;
	else if (!value && !strcasecmp(name, "indx0"))
		parser->partition->first_in_table = true;
	else
		return text_fail(
			parser->text,
			"\"%.40s\" is not a flag of a partition; is the \":\" before the members missing?",
			name);
	return 0;
}

static int end_definition(struct parser *parser)
{
	u8 *mgid = parser->broadcast.settings.mgid;

	parser->place = IN_MEMBERS;
	if (parser->broadcast.settings.sl)
		parser->partition->sl = parser->broadcast.settings.sl;
	if (!parser->ipoib)
		return 0;
	store_be32(mgid, 0xff100000 | IPV4_SIGNATURE);
	store_be32(mgid + 12, UINT32_MAX);
	return add_groups(parser, &parser->broadcast);
}

static int start_group(struct parser *parser, const char *value)
{
	u8 *mgid = parser->group.settings.mgid;
	u16 pkey;

	parser->group = usual_group;
	if (!value || inet_pton(AF_INET6, value, mgid) != 1 || mgid[0] != 0xff)
		return text_fail(parser->text, "an mgid looks like ff12:401b::1, not \"%.40s\"",
				 value ? value : "");
	parser->group.open = true;
	if (!is_ip_group(mgid))
		return 0;
	pkey = load_be16(mgid + 4) & PKEY_BASE;
	if (pkey && pkey != parser->partition->pkey)
		return text_fail(parser->text, "this mgid holds the P_Key of another partition");
	parser->group.settings.mtu = parser->broadcast.settings.mtu;
	parser->group.settings.rate = parser->broadcast.settings.rate;
	return 0;
}

static int read_member(struct parser *parser, const char *name, const char *value)
{
	struct partition *partition = parser->partition;
	struct member_rule rule = { ++parser->position, parser->default_membership };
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
			*keywords[i].rule = rule;
			return 0;
		}
	}
	if (!strcasecmp(name, "ALL")) {
		admit_all(partition, rule);
		return 0;
	}
	/* Sixteen digits after a 0 are hexadecimal without the 0x, or octal to OpenSM. */
	if (!text_number(name, UINT64_MAX, &guid) || !guid ||
	    (name[0] == '0' && !strchr("xX", name[1])))
		return text_fail(
			parser->text,
			"a member is a port GUID with 0x, ALL, ALL_CAS, ALL_SWITCHES, ALL_ROUTERS or SELF, not \"%.40s\"",
			name);
	free(key_map_get(&partition->by_guid, guid));
	key_map_put(&partition->by_guid, guid, duplicate(&rule, sizeof(rule)));
	return 0;
}

static int end_group(struct parser *parser)
{
	return parser->group.open ? add_groups(parser, &parser->group) : 0;
}

static int read_item(struct parser *parser, char *item)
{
	char *value = strchr(item, '=');
	enum group_flag flag;
	const char *name;

	if (value) {
		*value = 0;
		value = text_unquote(text_trim(value + 1));
	}
	name = text_unquote(text_trim(item));
	if (parser->place == BETWEEN_RULES)
		return start_rule(parser, name, value);
	if (!*name && !value)
		return 0;
	if (parser->place == IN_DEFINITION)
		return read_definition(parser, name, value);
	flag = find_group_flag(name);
	if (parser->group.open && flag < GROUP_FLAGS)
		return read_group_flag(parser, &parser->group, flag, value);
	if (end_group(parser))
		return -EINVAL;
	return strcasecmp(name, "mgid") != 0 ? read_member(parser, name, value) :
					       start_group(parser, value);
}

static int read_line(struct parser *parser, char *at)
{
	at[strcspn(at, "#")] = 0;
	while (*(at += strspn(at, parser->place == BETWEEN_RULES ? " \t;" : " \t"))) {
		char *end = at + strcspn(at, parser->place == IN_MEMBERS ? ",;" : ",;:"),
		     mark = *end;

		*end = 0;
		if (read_item(parser, at))
			return -EINVAL;
		if (mark == ';' && parser->place != IN_MEMBERS)
			return text_fail(parser->text, "a rule needs a \":\" before its \";\"");
		if ((mark == ':' && end_definition(parser)) || (mark == ';' && end_group(parser)))
			return -EINVAL;
		if (mark == ';')
			parser->place = BETWEEN_RULES;
		at = end + (mark != 0);
	}
	return end_group(parser);
}

/* Gives out the P_Keys that the file left open, now that it is known which ones it uses. */
static void complete(struct parser *parser)
{
	struct partitions *partitions = parser->partitions;

	for (u32 i = 0, pkey = 1; i < partitions->count; i++) {
		if (partitions->list[i]->pkey)
			continue;
		while (key_map_get(&partitions->by_pkey, pkey))
			pkey++;
		partitions->list[i]->pkey = pkey;
		key_map_put(&partitions->by_pkey, pkey, partitions->list[i]);
	}
	for (u32 i = 0; i < parser->owner_count; i++) {
		struct group_settings *group = &partitions->groups[i];

		group->pkey = parser->group_owners[i]->pkey | PKEY_FULL;
		if (is_ip_group(group->mgid))
			store_be16(group->mgid + 4, group->pkey);
	}
}

int partitions_parse(struct partitions *partitions, struct text *text)
{
	struct parser parser = { .partitions = partitions, .text = text, .position = 1 };
	struct partition *first;
	int error = 0;
	char *line;

	*partitions = (struct partitions){ .from_file = true };
	first = add_partition(partitions, PKEY_DEFAULT);
	admit_all(first, (struct member_rule){ 1, LIMITED_MEMBER });
	while (!error && (line = text_line(text)))
		error = read_line(&parser, line);
	if (!error && parser.place != BETWEEN_RULES)
		error = text_fail(text, "the last rule has no \";\"; is the file cut short?");
	first->self = (struct member_rule){ UINT32_MAX, first->self.membership == BOTH_MEMBER ?
								BOTH_MEMBER :
								FULL_MEMBER };
	complete(&parser);
	key_map_clear(&parser.names);
	free(parser.group_owners);
	return error;
}

void partitions_default(struct partitions *partitions)
{
	char rule[] = "Default=0x7fff, ipoib : ALL=full;";
	struct text text = { .name = "", .next = rule };

	partitions_parse(partitions, &text);
	partitions->from_file = false;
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

enum membership partition_membership(const struct partition *partition, u64 port_guid, u8 node_type,
				     bool is_self)
{
	const struct member_rule *named = key_map_get(&partition->by_guid, port_guid);
	struct member_rule rule = partition->by_type[node_type];

	if (named && named->position > rule.position)
		rule = *named;
	if (is_self && partition->self.position > rule.position)
		rule = partition->self;
	return rule.membership;
}
