// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * A line opens a block, closes it with "end-", or is "KEY: VALUE". A file means what it means to
 * OpenSM's osm_qos_parser_y.y. Where OpenSM would drop the whole policy, the file is refused.
 */
#include "userspace/sm/config/qos_policy.h"

#include <ctype.h>
#include <strings.h>

#include "userspace/lib/util/memory.h"
#include "userspace/sm/config/octal.h"
#include "userspace/sm/log.h"

/* Of groups, levels, rules and the names in them. Each path query may try every rule. */
#define MAX_POLICY_ITEMS 16384
#define SDP_SERVICE_IDS 0x10000
#define RDMA_CM_TCP_SERVICE_IDS 0x1060000

enum policy_block {
	POLICY_TOP,
	POLICY_GROUPS,
	POLICY_GROUP,
	POLICY_LEVELS,
	POLICY_LEVEL,
	POLICY_RULES,
	POLICY_RULE,
	POLICY_ULPS,
	POLICY_SETUP,
	POLICY_BLOCKS
};

static const struct {
	const char *name;
	enum policy_block parent;
} policy_blocks[POLICY_BLOCKS] = {
	[POLICY_GROUPS] = { "port-groups", POLICY_TOP },
	[POLICY_GROUP] = { "port-group", POLICY_GROUPS },
	[POLICY_LEVELS] = { "qos-levels", POLICY_TOP },
	[POLICY_LEVEL] = { "qos-level", POLICY_LEVELS },
	[POLICY_RULES] = { "qos-match-rules", POLICY_TOP },
	[POLICY_RULE] = { "qos-match-rule", POLICY_RULES },
	[POLICY_ULPS] = { "qos-ulps", POLICY_TOP },
	[POLICY_SETUP] = { "qos-setup", POLICY_TOP },
};

/* A name in a match rule. What it names may come later in the file. */
struct policy_reference {
	const char *name;
	u32 line, rule;
	enum {
		NAMES_LEVEL,
		NAMES_SOURCE,
		NAMES_DESTINATION
	} kind;
};

struct policy_parser {
	struct qos_policy *policy;
	const struct partitions *partitions;
	struct text *text;
	enum policy_block block;
	bool named; /* the block has its name, or the rule its level's */
	u32 items;
	struct key_map group_names, level_names;
	struct policy_reference *references;
	struct qos_rule *ulp_rules; /* these come after all the match rules */
	u32 reference_count, ulp_rule_count;
	const struct qos_level *ulp_default;
};

#define LAST(array, count) ((array)[(count)-1])

static int count_policy_item(struct policy_parser *parser)
{
	if (++parser->items <= MAX_POLICY_ITEMS)
		return 0;
	return text_fail(parser->text, "there are over %d groups, levels, rules and names in rules",
			 MAX_POLICY_ITEMS);
}

/* Takes the next item of a list. A comma within quotes does not end it. */
static char *next_policy_item(char **list)
{
	char *start = *list, *quote;

	if (!start)
		return NULL;
	start += strspn(start, " \t");
	quote = *start == '"' ? strchr(start + 1, '"') : NULL;
	*list = quote ? quote : start;
	strsep(list, ",");
	return text_unquote(text_trim(start));
}

/* Names are the same in any letter case. */
static u64 policy_name_key(const char *name)
{
	char *lower = memory_strdup(name);
	u64 key;

	for (char *at = lower; *at; at++)
		*at = (char)tolower((u8)*at);
	key = key_map_hash(lower, strlen(lower));
	free(lower);
	return key;
}

static int read_policy_name(struct policy_parser *parser, struct key_map *names, char *name,
			    void *item)
{
	name = text_unquote(name);
	if (parser->named)
		return text_fail(parser->text, "this block has a name already");
	if (key_map_get(names, policy_name_key(name)))
		return text_fail(parser->text, "there is another %s named \"%.40s\"",
				 policy_blocks[parser->block].name, name);
	key_map_put(names, policy_name_key(name), item);
	parser->named = true;
	return 0;
}

/* Adds `base` plus each number of the list. With a `max` of 0, they are P_Keys. */
static int read_policy_numbers(struct policy_parser *parser, const char *key, char *list, u64 base,
			       u64 max, struct number_set *set)
{
	u64 mask = max ? UINT64_MAX : PKEY_BASE;
	struct number_span span;

	for (char *item; (item = next_policy_item(&list));) {
		if (!number_span_read(item, max ? max : 0xffff, &span))
			return text_fail(parser->text,
					 "%s takes numbers and ranges up to 0x%llx, each " NOT_OCTAL
					 ", with commas between them",
					 key, (unsigned long long)(max ? max : 0xffff));
		number_set_add(set, base + (span.first & mask), base + (span.last & mask));
	}
	return 0;
}

static int read_policy_code(struct policy_parser *parser, const char *key, const char *value,
			    u32 min, u32 max, u32 *code)
{
	u64 number;

	if (*code != QOS_NO_LIMIT)
		return text_fail(parser->text, "this level has its %s already", key);
	if (looks_octal(value) || !text_number(value, max, &number) || number < min)
		return text_fail(parser->text, "%s must be a code from %u to %u, not \"%.40s\"",
				 key, min, max, value);
	*code = number;
	return 0;
}

static int refuse_policy_key(struct policy_parser *parser, const char *key)
{
	if (!parser->block)
		return text_fail(parser->text, "\"%.40s\" is not a section of a QoS policy", key);
	return text_fail(parser->text, "\"%.40s\" does not belong in %s; is end-%s missing?", key,
			 policy_blocks[parser->block].name, policy_blocks[parser->block].name);
}

static int read_port_name(struct policy_parser *parser, struct qos_port_group *group,
			  const char *name)
{
	const char *slash = strrchr(name, '/');
	u64 port;

	if (!slash || tolower((u8)slash[1]) != 'p' || !text_number(slash + 2, 254, &port) || !port)
		return text_fail(parser->text,
				 "a port-name looks like \"node HCA-1/P1\", not \"%.80s\"", name);
	key_map_put(&group->port_names, qos_port_name_key(name, slash - name, port), group);
	key_map_put(&group->port_names, qos_port_name_key(name, slash - name, 0), group);
	return 0;
}

static int read_partition_name(struct policy_parser *parser, struct qos_port_group *group,
			       const char *name)
{
	for (u32 i = 0; i < parser->partitions->count; i++) {
		const struct partition *partition = parser->partitions->list[i];

		if (!strcmp(partition->name, name)) {
			number_set_add(&group->pkeys, partition->pkey, partition->pkey);
			return count_policy_item(parser);
		}
	}
	/* A partition may be removed while the policy still names it. */
	log_line("%s:%u: there is no partition \"%.40s\", so it adds no port to the group.",
		 parser->text->name, parser->text->line, name);
	return count_policy_item(parser);
}

static int read_node_type(struct policy_parser *parser, struct qos_port_group *group,
			  const char *name)
{
	static const char *const types[] = {
		[SMP_ADAPTER] = "CA", [SMP_SWITCH] = "SWITCH", [SMP_ROUTER] = "ROUTER"
	};
	bool is_self = !strcasecmp(name, "SELF");
	u8 bits = 0;

	for (u32 type = SMP_ADAPTER; type <= SMP_ROUTER; type++)
		if (!strcasecmp(name, types[type]) || !strcasecmp(name, "ALL"))
			bits |= 1 << type;
	if (!bits && !is_self)
		return text_fail(parser->text,
				 "a node-type is CA, SWITCH, ROUTER, ALL or SELF, not \"%.40s\"",
				 name);
	group->node_types |= bits;
	group->has_self |= is_self;
	return 0;
}

static int read_group_entry(struct policy_parser *parser, const char *key, char *value)
{
	struct qos_port_group *group = LAST(parser->policy->groups, parser->policy->group_count);
	int (*read_one)(struct policy_parser *, struct qos_port_group *, const char *) =
		!strcmp(key, "port-name") ? read_port_name :
		!strcmp(key, "partition") ? read_partition_name :
		!strcmp(key, "node-type") ? read_node_type :
					    NULL;

	if (!strcmp(key, "name"))
		return read_policy_name(parser, &parser->group_names, value, group);
	if (!strcmp(key, "port-guid"))
		return read_policy_numbers(parser, key, value, 0, UINT64_MAX, &group->guids);
	if (!strcmp(key, "pkey"))
		return read_policy_numbers(parser, key, value, 0, 0, &group->pkeys);
	if (!read_one)
		return refuse_policy_key(parser, key);
	for (char *item; (item = next_policy_item(&value));)
		if (read_one(parser, group, item))
			return -EINVAL;
	return 0;
}

static int read_level_entry(struct policy_parser *parser, const char *key, char *value)
{
	struct qos_level *level = LAST(parser->policy->levels, parser->policy->level_count);

	if (!strcmp(key, "name"))
		return read_policy_name(parser, &parser->level_names, value, level);
	if (!strcmp(key, "sl"))
		return read_policy_code(parser, key, value, 0, 15, &level->sl);
	if (!strcmp(key, "mtu-limit"))
		return read_policy_code(parser, key, value, 1, SMP_MTU_4096, &level->mtu);
	if (!strcmp(key, "rate-limit"))
		return read_policy_code(parser, key, value, 2, sa_rate_code(UINT32_MAX),
					&level->rate);
	if (!strcmp(key, "packet-life"))
		return read_policy_code(parser, key, value, 0, 63, &level->packet_life);
	if (!strcmp(key, "pkey"))
		return read_policy_numbers(parser, key, value, 0, 0, &level->pkeys);
	if (strcmp(key, "path-bits") != 0)
		return refuse_policy_key(parser, key);
	log_line("%s: path-bits has no effect, as in OpenSM.", parser->text->name);
	return 0;
}

static int read_rule_entry(struct policy_parser *parser, const char *key, char *value)
{
	struct qos_rule *rule = &LAST(parser->policy->rules, parser->policy->rule_count);
	struct policy_reference reference = { .line = parser->text->line,
					      .rule = parser->policy->rule_count - 1 };

	if (!strcmp(key, "qos-class"))
		return read_policy_numbers(parser, key, value, 0, 0xfff, &rule->classes);
	if (!strcmp(key, "service-id"))
		return read_policy_numbers(parser, key, value, 0, UINT64_MAX, &rule->service_ids);
	if (!strcmp(key, "pkey"))
		return read_policy_numbers(parser, key, value, 0, 0, &rule->pkeys);
	if (!strcmp(key, "source"))
		reference.kind = NAMES_SOURCE;
	else if (!strcmp(key, "destination"))
		reference.kind = NAMES_DESTINATION;
	else if (strcmp(key, "qos-level-name") != 0)
		return refuse_policy_key(parser, key);
	while ((reference.name = next_policy_item(&value))) {
		if (reference.kind == NAMES_LEVEL && parser->named)
			return text_fail(parser->text, "a rule has only one qos-level-name");
		if (count_policy_item(parser))
			return -EINVAL;
		parser->named |= reference.kind == NAMES_LEVEL;
		*MEMORY_APPEND(parser->references, parser->reference_count) = reference;
	}
	return 0;
}

static struct qos_level *add_level(struct qos_policy *policy)
{
	struct qos_level level = { QOS_NO_LIMIT, QOS_NO_LIMIT, QOS_NO_LIMIT, QOS_NO_LIMIT, { 0 } };

	return *MEMORY_APPEND(policy->levels, policy->level_count) =
		       memory_dup(&level, sizeof(level));
}

static struct qos_port_group *add_port_group(struct qos_policy *policy)
{
	return *MEMORY_APPEND(policy->groups, policy->group_count) =
		       memory_alloc(1, sizeof(struct qos_port_group));
}

enum ulp_subject {
	ULP_SERVICE_ID = 0,
	ULP_SOURCE = 1 << 0,
	ULP_TARGET = 1 << 1,
	ULP_PKEY = 1 << 2,
};

/* The service IDs and the usual ports are those of OpenSM's osm_qos_policy.h. */
static const struct ulp_form {
	const char *ulp, *criterion;
	enum ulp_subject subject;
	u64 base, max;		  /* as in read_policy_numbers() */
	const char *usual_values; /* for a line with no criterion; NULL if it needs one */
} ulp_forms[] = {
	{ "sdp", "port-num", ULP_SERVICE_ID, SDP_SERVICE_IDS, 0xffff, "0-0xffff" },
	{ "rds", "port-num", ULP_SERVICE_ID, RDMA_CM_TCP_SERVICE_IDS, 0xffff, "18634" },
	{ "iser", "port-num", ULP_SERVICE_ID, RDMA_CM_TCP_SERVICE_IDS, 0xffff, "3260" },
	{ "ipoib", "pkey", ULP_PKEY, 0, 0, "0x7fff" },
	{ "srp", "target-port-guid", ULP_TARGET, 0, UINT64_MAX, NULL },
	{ "any", "service-id", ULP_SERVICE_ID, 0, UINT64_MAX, NULL },
	{ "any", "pkey", ULP_PKEY, 0, 0, NULL },
	{ "any", "target-port-guid", ULP_TARGET, 0, UINT64_MAX, NULL },
	{ "any", "source-port-guid", ULP_SOURCE, 0, UINT64_MAX, NULL },
	{ "any", "source-target-port-guid", ULP_SOURCE | ULP_TARGET, 0, UINT64_MAX, NULL },
};

static int add_ulp_rule(struct policy_parser *parser, const struct ulp_form *form, char *values,
			const struct qos_level *level)
{
	struct qos_rule *rule = MEMORY_APPEND(parser->ulp_rules, parser->ulp_rule_count);
	struct number_set *set = form->subject == ULP_PKEY ? &rule->pkeys : &rule->service_ids;

	rule->level = level;
	if (form->subject & (ULP_SOURCE | ULP_TARGET)) {
		struct qos_port_group *group = add_port_group(parser->policy);

		set = &group->guids;
		if (form->subject & ULP_SOURCE)
			*MEMORY_APPEND(rule->sources.groups, rule->sources.count) = group;
		if (form->subject & ULP_TARGET)
			*MEMORY_APPEND(rule->destinations.groups, rule->destinations.count) = group;
	}
	return read_policy_numbers(parser, form->criterion, values, form->base, form->max, set);
}

/* Reads "ULP : SL" or "ULP, CRITERION VALUES : SL". */
static int read_ulp_entry(struct policy_parser *parser, char *rest, char *sl)
{
	const char *ulp = text_trim(strsep(&rest, ",")), *criterion = "";
	struct qos_level *level = add_level(parser->policy);
	char usual[16];

	if (count_policy_item(parser) || read_policy_code(parser, "the SL", sl, 0, 15, &level->sl))
		return -EINVAL;
	if (rest) {
		rest = text_trim(rest);
		criterion = strsep(&rest, " \t");
	}
	if (!strcmp(ulp, "default") && !*criterion) {
		parser->ulp_default = level;
		return 0;
	}
	array_for_each(form, &ulp_forms[0], ARRAY_SIZE(ulp_forms)) {
		if (strcmp(ulp, form->ulp) != 0)
			continue;
		if (rest && !strcmp(criterion, form->criterion))
			return add_ulp_rule(parser, form, rest, level);
		if (!*criterion && form->usual_values) {
			snprintf(usual, sizeof(usual), "%s", form->usual_values);
			return add_ulp_rule(parser, form, usual, level);
		}
	}
	return text_fail(
		parser->text,
		"\"%.20s%s%.30s\" is not a rule of qos-ulps, such as \"default : 0\" or \"sdp, port-num 5000 : 1\"",
		ulp, *criterion ? ", " : "", criterion);
}

static int open_policy_block(struct policy_parser *parser, enum policy_block block)
{
	parser->block = block;
	parser->named = false;
	if (block == POLICY_GROUP)
		add_port_group(parser->policy);
	else if (block == POLICY_LEVEL)
		add_level(parser->policy);
	else if (block == POLICY_RULE)
		(void)MEMORY_APPEND(parser->policy->rules, parser->policy->rule_count);
	else if (block == POLICY_SETUP)
		log_line("%s: qos-setup has no effect, as in OpenSM. Use the qos_ settings.",
			 parser->text->name);
	return count_policy_item(parser);
}

static int close_policy_block(struct policy_parser *parser)
{
	enum policy_block block = parser->block;

	parser->block = policy_blocks[block].parent;
	if (parser->block && !parser->named)
		return text_fail(parser->text, "this %s has no %s", policy_blocks[block].name,
				 block == POLICY_RULE ? "qos-level-name" : "name");
	if (block == POLICY_LEVEL &&
	    LAST(parser->policy->levels, parser->policy->level_count)->sl == QOS_NO_LIMIT)
		return text_fail(parser->text, "this qos-level has no sl");
	return 0;
}

static int read_policy_line(struct policy_parser *parser, char *value)
{
	char *key = text_trim(strsep(&value, ":"));

	for (char *at = key; *at; at++)
		*at = (char)tolower((u8)*at);
	if (!value && parser->block && !strncmp(key, "end-", 4) &&
	    !strcmp(key + 4, policy_blocks[parser->block].name))
		return close_policy_block(parser);
	if (parser->block == POLICY_SETUP)
		return 0;
	for (enum policy_block block = POLICY_GROUPS; !value && block < POLICY_BLOCKS; block++)
		if (policy_blocks[block].parent == parser->block &&
		    !strcmp(key, policy_blocks[block].name))
			return open_policy_block(parser, block);
	if (!value || (!policy_blocks[parser->block].parent && parser->block != POLICY_ULPS))
		return refuse_policy_key(parser, key);
	value = text_trim(value);
	if (parser->block == POLICY_ULPS)
		return read_ulp_entry(parser, key, value);
	if (!strcmp(key, "use"))
		return 0;
	if (!*value)
		return text_fail(parser->text, "%.40s has no value", key);
	return parser->block == POLICY_GROUP ? read_group_entry(parser, key, value) :
	       parser->block == POLICY_LEVEL ? read_level_entry(parser, key, value) :
					       read_rule_entry(parser, key, value);
}

static char *without_policy_comment(char *line)
{
	bool quoted = false;
	char *at = line;

	for (; *at && (quoted || *at != '#'); at++)
		quoted ^= *at == '"' && (quoted || strchr(at + 1, '"'));
	*at = 0;
	return text_trim(line);
}

static int resolve_reference(struct policy_parser *parser, const struct policy_reference *reference)
{
	struct qos_rule *rule = &parser->policy->rules[reference->rule];
	struct qos_group_list *list =
		reference->kind == NAMES_SOURCE ? &rule->sources : &rule->destinations;
	bool is_level = reference->kind == NAMES_LEVEL;
	const void *item = key_map_get(is_level ? &parser->level_names : &parser->group_names,
				       policy_name_key(reference->name));

	if (!item) {
		parser->text->line = reference->line;
		return text_fail(parser->text, "there is no %s named \"%.40s\"",
				 is_level ? "qos-level" : "port-group", reference->name);
	}
	if (is_level)
		rule->level = item;
	else
		*MEMORY_APPEND(list->groups, list->count) = item;
	return 0;
}

static void for_each_policy_set(struct qos_policy *policy, void (*act)(struct number_set *set))
{
	array_for_each(rule, policy->rules, policy->rule_count) {
		act(&rule->classes);
		act(&rule->service_ids);
		act(&rule->pkeys);
	}
	for (u32 i = 0; i < policy->group_count; i++) {
		act(&policy->groups[i]->guids);
		act(&policy->groups[i]->pkeys);
	}
	for (u32 i = 0; i < policy->level_count; i++)
		act(&policy->levels[i]->pkeys);
}

static int finish_policy(struct policy_parser *parser)
{
	struct qos_policy *policy = parser->policy;

	if (parser->block)
		return text_fail(parser->text, "end-%s is missing; is the file cut short?",
				 policy_blocks[parser->block].name);
	array_for_each(reference, parser->references, parser->reference_count)
		if (resolve_reference(parser, reference))
			return -EINVAL;
	policy->default_level = key_map_get(&parser->level_names, policy_name_key("default"));
	if (!policy->default_level)
		policy->default_level = parser->ulp_default;
	if (!policy->default_level && policy->level_count)
		return text_fail(
			parser->text,
			"the policy needs a qos-level named default, or \"default : 0\" in qos-ulps");
	for_each_policy_set(policy, number_set_finish);
	return 0;
}

int qos_policy_parse(struct qos_policy *policy, struct text *text,
		     const struct partitions *partitions)
{
	struct policy_parser parser = { .policy = policy, .partitions = partitions, .text = text };
	int error = 0;

	*policy = (struct qos_policy){ 0 };
	for (char *line; !error && (line = text_line(text));) {
		line = without_policy_comment(line);
		error = *line ? read_policy_line(&parser, line) : 0;
	}
	array_for_each(rule, parser.ulp_rules, parser.ulp_rule_count)
		*MEMORY_APPEND(policy->rules, policy->rule_count) = *rule;
	if (!error)
		error = finish_policy(&parser);
	key_map_clear(&parser.group_names);
	key_map_clear(&parser.level_names);
	free(parser.references);
	free(parser.ulp_rules);
	return error;
}

static void free_policy_set(struct number_set *set)
{
	free(set->spans);
}

void qos_policy_free(struct qos_policy *policy)
{
	for_each_policy_set(policy, free_policy_set);
	array_for_each(rule, policy->rules, policy->rule_count) {
		free(rule->sources.groups);
		free(rule->destinations.groups);
	}
	for (u32 i = 0; i < policy->group_count; i++) {
		key_map_clear(&policy->groups[i]->port_names);
		free(policy->groups[i]);
	}
	for (u32 i = 0; i < policy->level_count; i++)
		free(policy->levels[i]);
	free(policy->rules);
	free(policy->groups);
	free(policy->levels);
	*policy = (struct qos_policy){ 0 };
}
