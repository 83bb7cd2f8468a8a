// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/sm/config/keys.h"

#include <inttypes.h>
#include <strings.h>

#include "userspace/lib/util/memory.h"
#include "userspace/sm/config/octal.h"
#include "userspace/sm/log.h"

#define LIST_SEPARATORS ", \t"

enum key_type {
	KEY_NUMBER,
	KEY_FLAG,
	KEY_ENFORCEMENT,
	KEY_PATH,
	KEY_ENGINES,
	KEY_LIST
};

struct key {
	const char *name;
	size_t offset;
	enum key_type type;
	const char *initial; /* the default; NULL means unset */
	u64 min, max;
};

static const char *const enforcement_words[] = { "off", "out", "in", "both" };

/* Each read function takes NULL to mean unset, and returns NULL or else what it expected. */
static const char *read_number(const struct key *key, char *value, void *field)
{
	static char expected[64];
	u64 number = UNSET;

	if (looks_octal(value))
		return NOT_OCTAL;
	/* OpenSM writes an unset limit as -1, and reads (null) there as 0. */
	if (!key->initial && value && !strcmp(value, "-1"))
		value = NULL;
	if (!value || (text_number(value, key->max, &number) && number >= key->min)) {
		*(u64 *)field = number;
		return NULL;
	}
	snprintf(expected, sizeof(expected), "a number from %" PRIu64 " to %" PRIu64, key->min,
		 key->max);
	return key->max == UINT64_MAX ? "a 64-bit number, with 0x if it is hexadecimal" : expected;
}

static int find_word(const char *const *words, size_t count, const char *word)
{
	for (size_t i = 0; i < count; i++)
		if (!strcasecmp(words[i], word))
			return (int)i;
	return -1;
}

static const char *read_engines(char *value, u8 *engines)
{
	static const char *const others[] = { "dnup",	    "file",	"lash",	     "dor",
					      "torus-2QoS", "nue",	"dfsssp",    "sssp",
					      "ar_updn",    "ar_ftree", "ar_minhop", "ar_dor",
					      "ar_torus",   "dfp",	"dfp2",	     "kdor-hc",
					      "pqft",	    "chain" };
	u32 count = 0;
	char *state;

	memset(engines, ENGINE_AUTO, MAX_ENGINES);
	for (char *name = strtok_r(value, LIST_SEPARATORS, &state); name;
	     name = strtok_r(NULL, LIST_SEPARATORS, &state)) {
		int engine = find_word(engine_names, ENGINES, name);

		if (engine >= 0 && !memchr(engines, engine, count))
			engines[count++] = engine;
		else if (find_word(others, ARRAY_SIZE(others), name) >= 0)
			log_rarely(0,
				   "There is no %s engine here; the default one routes any fabric.",
				   name);
		else if (engine < 0 && strcasecmp(name, "no_fallback") != 0)
			return "a list of auto, minhop, updn and ftree";
	}
	return NULL;
}

/* For a list, `min` is how many numbers make one item, and `max` is the most items. */
static const char *read_list(const struct key *key, char *value, struct byte_list *list)
{
	const char *expected =
		key->min == 1 ? "up to 16 VLs from 0 to 15, as in 0,1,15" :
				"up to 64 pairs of a VL to 14 and a weight, as in 0:64,1:255";
	u64 top_vl = key->min == 1 ? VL_MANAGEMENT : VL_MANAGEMENT - 1;
	char *state;

	list->length = 0;
	/* OpenSM reads an extra 0 if a comma does not directly follow a digit, so refuse that. */
	for (const char *at = value; at && (at = strchr(at, ',')); at++)
		if (at == value || !isxdigit((u8)at[-1]))
			return expected;
	for (char *item = value ? strtok_r(value, LIST_SEPARATORS, &state) : NULL; item;
	     item = strtok_r(NULL, LIST_SEPARATORS, &state)) {
		for (u32 part = 0; part < key->min; part++) {
			const char *word = strsep(&item, ":");
			u64 number;

			if (looks_octal(word))
				return NOT_OCTAL;
			if (!word || list->length == key->min * key->max ||
			    !text_number(word, part ? 255 : top_vl, &number))
				return expected;
			list->bytes[list->length++] = number;
		}
		if (item)
			return expected;
	}
	return NULL;
}

static const char *read_value(const struct key *key, char *value, void *field)
{
	static const char *const flags[] = { "false", "true", "no", "yes", "off", "on", "0", "1" };
	int found;

	switch (key->type) {
	case KEY_NUMBER:
		return read_number(key, value, field);
	case KEY_FLAG:
		found = find_word(flags, ARRAY_SIZE(flags), value);
		*(bool *)field = found % 2 == 1;
		return found < 0 ? "TRUE or FALSE" : NULL;
	case KEY_ENFORCEMENT:
		found = find_word(enforcement_words, ARRAY_SIZE(enforcement_words), value);
		*(u64 *)field = found & 3;
		return found < 0 ? "both, in, out or off" : NULL;
	case KEY_PATH:
		free(*(char **)field);
		*(char **)field = value ? memory_strdup(value) : NULL;
		return NULL;
	case KEY_ENGINES:
		return read_engines(value, field);
	default:
		return read_list(key, value, field);
	}
}

static void write_value(const struct key *key, const void *field, FILE *stream)
{
	const struct byte_list *list = field;
	const u8 *engines = field;
	const u64 *number = field;

	switch (key->type) {
	case KEY_NUMBER:
		if (!key->initial && *number == UNSET)
			fputs("-1", stream);
		else
			fprintf(stream, key->max == UINT64_MAX ? "0x%016" PRIx64 : "%" PRIu64,
				*number);
		break;
	case KEY_FLAG:
		fputs(*(const bool *)field ? "TRUE" : "FALSE", stream);
		break;
	case KEY_ENFORCEMENT:
		fputs(enforcement_words[*number], stream);
		break;
	case KEY_PATH:
		fputs(*(char *const *)field ?: "(null)", stream);
		break;
	case KEY_ENGINES:
		for (u32 i = 0; i < MAX_ENGINES && (!i || engines[i] != ENGINE_AUTO); i++)
			fprintf(stream, "%s%s", i ? "," : "", engine_names[engines[i]]);
		break;
	default:
		if (!list->length)
			fputs("(null)", stream);
		for (u32 i = 0; i < list->length; i++)
			fprintf(stream, "%s%u", !i ? "" : i % key->min ? ":" : ",", list->bytes[i]);
	}
}

/* clang-format off */
#define KEY(name, field, type, initial, min, max) \
	{ name, offsetof(struct config, field), type, initial, min, max }
#define NUMBER(name, initial, min, max) KEY(#name, name, KEY_NUMBER, initial, min, max)
#define FLAG(name, initial) KEY(#name, name, KEY_FLAG, initial, 0, 0)
#define PATH(name) KEY(#name, name, KEY_PATH, NULL, 0, 0)
#define QOS(prefix, scope) \
	KEY(prefix "high_limit", qos_by_scope[scope].high_limit, KEY_NUMBER, NULL, 0, 255), \
	KEY(prefix "vlarb_high", qos_by_scope[scope].arbitration_high, KEY_LIST, NULL, 2, 64), \
	KEY(prefix "vlarb_low", qos_by_scope[scope].arbitration_low, KEY_LIST, NULL, 2, 64), \
	KEY(prefix "sl2vl", qos_by_scope[scope].sl_to_vl, KEY_LIST, NULL, 1, 16)
/* clang-format on */

static const struct key keys[] = {
	NUMBER(guid, "0", 0, UINT64_MAX),
	NUMBER(sm_priority, "0", 0, 15),
	NUMBER(sm_key, "1", 0, UINT64_MAX),
	NUMBER(sa_key, "1", 0, UINT64_MAX),
	NUMBER(sm_sl, "0", 0, 15),
	NUMBER(subnet_prefix, "0xfe80000000000000", 1, UINT64_MAX),
	NUMBER(lmc, "0", 0, 7),
	FLAG(reassign_lids, "FALSE"),
	NUMBER(m_key, "0", 0, UINT64_MAX),
	NUMBER(m_key_lease_period, "0", 0, 65535),
	NUMBER(m_key_protection_level, "1", 0, 3),
	KEY("routing_engine", routing.engines, KEY_ENGINES, "auto", 0, 0),
	PATH(root_guid_file),
	PATH(cn_guid_file),
	PATH(pgrp_policy_file),
	PATH(partition_config_file),
	KEY("part_enforce", part_enforce, KEY_ENFORCEMENT, "both", 0, 0),
	FLAG(no_partition_enforcement, "FALSE"),
	FLAG(allow_both_pkeys, "FALSE"),
	NUMBER(sweep_interval, "10", 0, 1000000),
	FLAG(sweep_on_trap, "TRUE"),
	FLAG(force_heavy_sweep, "FALSE"),
	FLAG(ignore_other_sm, "FALSE"),
	NUMBER(sminfo_polling_timeout, "10000", 10, 3600000),
	NUMBER(polling_retry_number, "4", 1, 1000),
	NUMBER(max_wire_smps, "128", 0, INT32_MAX),
	NUMBER(max_smps_per_switch, "4", 1, 64),
	NUMBER(transaction_timeout, "200", 1, 60000),
	NUMBER(transaction_retries, "3", 0, 100),
	NUMBER(max_op_vls, "5", 1, 15),
	NUMBER(max_rate_enum, "63", 2, 63),
	FLAG(use_original_extended_sa_rates_only, "FALSE"),
	NUMBER(subnet_timeout, "18", 0, 31),
	NUMBER(packet_life_time, "18", 0, 31),
	NUMBER(vl_stall_count, "7", 0, 7),
	NUMBER(leaf_vl_stall_count, "7", 0, 7),
	NUMBER(head_of_queue_lifetime, "18", 0, 31),
	NUMBER(leaf_head_of_queue_lifetime, "16", 0, 31),
	NUMBER(local_phy_errors_threshold, "8", 0, 15),
	NUMBER(overrun_errors_threshold, "8", 0, 15),
	FLAG(no_clients_rereg, "FALSE"),
	FLAG(disable_multicast, "FALSE"),
	FLAG(consolidate_ipv6_snm_req, "FALSE"),
	FLAG(daemon, "FALSE"),
	PATH(log_file),
	PATH(metrics_file),
	PATH(node_name_map_name),
	FLAG(perfmgr, "FALSE"),
	FLAG(perfmgr_ignore_cas, "FALSE"),
	NUMBER(perfmgr_sweep_time_s, "60", 1, 1000000),
	FLAG(qos, "FALSE"),
	PATH(qos_policy_file),
	QOS("qos_", QOS_ANY),
	QOS("qos_ca_", QOS_ADAPTER),
	QOS("qos_sw0_", QOS_SWITCH_PORT0),
	QOS("qos_swe_", QOS_SWITCH_EXTERNAL),
	QOS("qos_rtr_", QOS_ROUTER),
};

static const struct key *find_key(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (!strcasecmp(keys[i].name, name))
			return &keys[i];
	return NULL;
}

bool keys_has(const char *key)
{
	return find_key(key);
}

const char *keys_misreading(const struct config *config, const char *name, const char *written)
{
	const struct key *key = find_key(name);
	const void *field = (const char *)config + key->offset;

	if (key->type == KEY_FLAG && *(const bool *)field && strcmp(written, "TRUE") != 0)
		return "reads all but a plain TRUE as FALSE";
	if (key->type == KEY_ENFORCEMENT &&
	    config->part_enforce != (SMP_ENFORCE_IN | SMP_ENFORCE_OUT) &&
	    strcmp(written, enforcement_words[config->part_enforce]) != 0)
		return "reads all but a plain in, out or off as both";
	if (!key->initial && *written == '=' && field != &config->metrics_file)
		return "takes the \"=\" as part of the value";
	if ((field == &config->partition_config_file || field == &config->qos_policy_file) &&
	    strchr(written, '#'))
		return "takes the \"#\" as the start of a comment";
	return NULL;
}

const char *config_set(struct config *config, const char *name, const char *value)
{
	const struct key *key = find_key(name);
	const char *expected;
	char *copy;

	if (!value || !strcasecmp(value, "(null)"))
		value = key->initial;
	copy = value ? memory_strdup(value) : NULL;
	expected = read_value(key, copy, (char *)config + key->offset);
	free(copy);
	return expected;
}

void keys_set_defaults(struct config *config)
{
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		config_set(config, keys[i].name, NULL);
}

void keys_free_values(struct config *config)
{
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (keys[i].type == KEY_PATH)
			config_set(config, keys[i].name, NULL);
}

void config_write(const struct config *config, FILE *stream)
{
	fputs("# Settings of tussah-sm " TUSSAH_VERSION "; see tussah-sm(8). (null) means unset.\n",
	      stream);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		fprintf(stream, "%s ", keys[i].name);
		write_value(&keys[i], (const char *)config + keys[i].offset, stream);
		fputc('\n', stream);
	}
}
