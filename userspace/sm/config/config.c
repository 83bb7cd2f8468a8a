// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/sm/config/config.h"

#include <ctype.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "userspace/lib/fabric/name_map.h"
#include "userspace/lib/util/memory.h"
#include "userspace/sm/config/keys.h"
#include "userspace/sm/config/routing_files.h"
#include "userspace/sm/log.h"

#define MAX_IGNORED_KEYS 2000
#define IGNORED_KEYS_NAMED 3
#define LAST_ORIGINAL_RATE 18 /* 300 Gb/s; the codes after it came with 2x links and HDR */

static const char *const default_configs[] = { "/etc/tussah/sm.conf", "/etc/opensm/opensm.conf",
					       "/etc/rdma/opensm.conf", NULL };
static const char *const default_partitions[DEFAULT_PATHS] = { "/etc/tussah/partitions.conf",
							       "/etc/opensm/partitions.conf",
							       "/etc/rdma/partitions.conf" };

static const char *const default_policies[] = { "/etc/tussah/qos-policy.conf",
						"/etc/opensm/qos-policy.conf",
						"/etc/rdma/qos-policy.conf", NULL };

/* The ignored keys that one reading of a file has met for the first time. */
struct ignored_keys {
	u32 count;
	bool virtualization;
	struct string names;
};

static bool is_true(const char *value)
{
	return !strcasecmp(value, "TRUE") || !strcmp(value, "1");
}

static bool is_file_with_content(const char *path)
{
	struct stat status;

	return !stat(path, &status) && status.st_size > 0;
}

/* OpenSM features that we lack and that a fabric may depend on. Using one stops the start. */
static const struct {
	const char *key;
	bool (*in_use)(const char *value);
	const char *loss;
} vital_keys[] = {
	{ "m_key_per_port", is_true, "ports with M_Keys of their own could not be managed" },
	{ "prefix_routes_file", is_file_with_content,
	  "other subnets could not be reached through routers" },
	{ "sm_inactive", is_true,
	  "a subnet manager that was meant to stay idle could become the master" },
};

struct config *config_new(void)
{
	struct config *config = memory_alloc(1, sizeof(*config));

	keys_set_defaults(config);
	partitions_default(&config->partitions);
	return config;
}

void config_free(struct config *config)
{
	if (!config)
		return;
	keys_free_values(config);
	key_map_free_values(&config->node_names);
	partitions_free(&config->partitions);
	qos_policy_free(&config->qos_policy);
	port_sets_free(&config->routing.sets);
	free(config);
}

static int skip_unknown_key(struct text *text, struct config_source *source, const char *key,
			    const char *value, struct ignored_keys *ignored)
{
	u64 digest = key_map_hash(key, strlen(key)), number;

	if (!*value || !strcasecmp(value, "(null)"))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(vital_keys) && !source->allow_unsupported; i++)
		if (!strcmp(key, vital_keys[i].key) && vital_keys[i].in_use(value))
			return text_fail(
				text,
				"%s %.40s is not supported, and %s; --allow-unsupported starts anyway",
				key, value, vital_keys[i].loss);
	if (key_map_get(&source->warned, digest))
		return 0;
	if (source->warned.count == MAX_IGNORED_KEYS)
		return text_fail(text, "over %d unknown keys: this is not an opensm.conf",
				 MAX_IGNORED_KEYS);
	key_map_put(&source->warned, digest, source);
	if (ignored->count++ < IGNORED_KEYS_NAMED)
		string_append(&ignored->names, "%s%.64s", ignored->count > 1 ? ", " : "", key);
	if (source->verbose)
		log_line("%s:%u: ignoring %.64s.", text->name, text->line, key);
	/* The vendor's template has this whether or not any host has a virtual function. */
	ignored->virtualization |= !strcmp(key, "virt_enabled") &&
				   text_number(value, UINT64_MAX, &number) && number >= 2;
	return 0;
}

/* A comment starts a line or follows a blank, so that a path may hold a "#". */
static char *without_comment(char *line)
{
	for (char *at = line; (at = strchr(at, '#')); at++) {
		if (at == line || isblank((u8)at[-1])) {
			*at = 0;
			break;
		}
	}
	return text_trim(line);
}

static int read_setting(struct config *config, struct text *text, struct config_source *source,
			char *key, struct ignored_keys *ignored)
{
	char *end = key, *value;
	const char *expected, *misreading;
	bool spaced_equals, known_to_opensm = true;

	for (; isalnum((u8)*end) || *end == '_'; end++) {
		known_to_opensm &= !isupper((u8)*end);
		*end = (char)tolower((u8)*end);
	}
	known_to_opensm &= *end != '=';
	if (end == key || !strchr(" \t=", *end))
		return text_fail(text, "a line is a key and a value, not \"%.40s\"", key);
	value = end + strspn(end, " \t");
	spaced_equals = *value == '=' && value != end;
	value = text_unquote(text_trim(value + (*value == '=')));
	*end = 0;
	if (!keys_has(key))
		return skip_unknown_key(text, source, key, value, ignored);
	if (!known_to_opensm)
		return text_fail(
			text,
			"write %s in lower case and with a blank after it, since OpenSM skips this line",
			key);
	if (!*value)
		return text_fail(text, "%s has no value; (null) means the default", key);
	expected = config_set(config, key, value);
	if (expected)
		return text_fail(text, "%s must be %s, not \"%.40s\"", key, expected, value);
	misreading = keys_misreading(config, key, spaced_equals ? "=" : value);
	return misreading ?
		       text_fail(text, "write %s another way, since OpenSM %s", key, misreading) :
		       0;
}

int config_parse(struct config *config, struct text *text, struct config_source *source)
{
	struct ignored_keys ignored = { 0 };

	for (char *line; (line = text_line(text));) {
		line = without_comment(line);
		if (*line && read_setting(config, text, source, line, &ignored))
			return -EINVAL;
	}
	if (ignored.count > IGNORED_KEYS_NAMED)
		string_append(&ignored.names, " and %u more, which --verbose lists",
			      ignored.count - IGNORED_KEYS_NAMED);
	if (ignored.count)
		log_line(
			"%s: ignoring %u %s that tussah-sm does not use: %s.%s", text->name,
			ignored.count, plural(ignored.count, "key", "keys"), ignored.names.text,
			ignored.virtualization ?
				" Despite virt_enabled, the ports of virtual functions stay down." :
				"");
	return 0;
}

u32 config_limit_rate(const struct config *config, u32 code)
{
	u32 limit =
		min_u32(config->max_rate_enum,
			config->use_original_extended_sa_rates_only ? LAST_ORIGINAL_RATE : code);
	u32 best = 0;

	if (code <= limit)
		return code;
	for (u32 each = 0; each <= limit; each++)
		if (sa_rate_mbps(each) <= sa_rate_mbps(code) &&
		    sa_rate_mbps(each) > sa_rate_mbps(best))
			best = each;
	return best;
}

static const char *first_present(const char *const *paths)
{
	while (*paths && access(*paths, F_OK))
		paths++;
	return *paths;
}

static int load_settings(struct config *config, struct config_source *source, struct text *text)
{
	const char *path = source->path ? source->path : first_present(default_configs);

	config->settings_path = path;
	if (path && (text_open(text, path, CONFIG_MAX_BYTES) || config_parse(config, text, source)))
		return -EINVAL;
	text_close(text);
	array_for_each(override, source->overrides, source->override_count) {
		const char *expected = config_set(config, override->key, override->value);

		if (expected) {
			snprintf(text->error, sizeof(text->error), "--%s must be %s, not \"%.40s\"",
				 override->flag, expected, override->value);
			return -EINVAL;
		}
	}
	return 0;
}

/* Whether OpenSM reads these partitions too: they are in its directory, or its settings name them.
 */
static bool is_opensm_file(const struct config *config, const char *path)
{
	const char *settings = config->settings_path;

	return strstr(path, "/opensm/") || strstr(path, "/etc/rdma/") ||
	       (settings && config->partition_config_file &&
		!strcmp(basename(settings), "opensm.conf"));
}

static int check_own_spelling(const struct config *config, struct text *text)
{
	const struct partitions *partitions = &config->partitions;

	if (!partitions->own_spelling_line || !strcmp(text->name, default_partitions[0]))
		return 0;
	text->line = partitions->own_spelling_line;
	text_fail(text, "write %s, since OpenSM reads only the codes of mtu and rate",
		  partitions->opensm_spelling);
	if (is_opensm_file(config, text->name))
		return -EINVAL;
	log_line("%s. This matters only if OpenSM reads the file too.", text->error);
	return 0;
}

static int read_partitions(struct config *config, const char *path, struct text *text)
{
	partitions_free(&config->partitions);
	if (text_open(text, path, CONFIG_MAX_BYTES) ||
	    partitions_parse(&config->partitions, text, config->qos) ||
	    check_own_spelling(config, text))
		return -EINVAL;
	text_close(text);
	if (config->partitions.from_file) {
		config->partitions_path = path;
	} else {
		config->ruleless_path = path;
		log_line("%s has no rule, so it counts as no file.", path);
	}
	return 0;
}

/* A file that cannot be examined, or a dangling link, does not count as absent. */
static bool is_absent(const char *path)
{
	struct stat status;

	return lstat(path, &status) && errno == ENOENT;
}

/*
 * Without a partitions file every port can talk to every other, so it is an error if the named file
 * is missing. A default path is the exception, because OpenSM's own template names one whether or
 * not the file exists. Then all the default paths are tried.
 */
static int load_partitions(struct config *config, struct text *text)
{
	const char *named = config->partition_config_file, *places[1 + DEFAULT_PATHS] = { named };
	bool is_default = !named;

	for (u32 i = 0; i < DEFAULT_PATHS; i++) {
		if (named && !strcmp(named, default_partitions[i]))
			is_default = true;
		else
			places[1 + i] = default_partitions[i];
	}
	if (!is_default)
		return read_partitions(config, named, text);
	for (u32 i = 0, tried = 0; i < ARRAY_SIZE(places) && !config->partitions_path; i++) {
		if (!places[i])
			continue;
		if (!is_absent(places[i]) && read_partitions(config, places[i], text))
			return -EINVAL;
		if (!config->partitions_path)
			config->tried_paths[tried++] = places[i];
	}
	return 0;
}

/* As with partitions, OpenSM's template names a default path whether or not the file exists. */
static int load_qos_policy(struct config *config, struct text *text)
{
	const char *path = config->qos_policy_file;

	for (u32 i = 0; path && default_policies[i]; i++)
		if (!strcmp(path, default_policies[i]) && is_absent(path))
			path = NULL;
	for (u32 i = 0; !path && default_policies[i]; i++)
		if (!is_absent(default_policies[i]))
			path = default_policies[i];
	config->qos_policy_path = path;
	if (!path)
		return 0;
	if (!config->qos) {
		if (config->qos_policy_file && is_file_with_content(path))
			log_line("%s has no effect without qos TRUE.", path);
		return 0;
	}
	if (text_open(text, path, CONFIG_MAX_BYTES) ||
	    qos_policy_parse(&config->qos_policy, text, &config->partitions))
		return -EINVAL;
	text_close(text);
	return 0;
}

static int load_node_names(struct config *config, struct text *text)
{
	if (config->node_name_map_name &&
	    (text_open(text, config->node_name_map_name, NAME_MAP_MAX_BYTES) ||
	     name_map_parse(&config->node_names, text)))
		return -EINVAL;
	text_close(text);
	return 0;
}

struct config *config_load(struct config_source *source, struct string *error)
{
	struct config *config = config_new();
	struct text text = { 0 };

	if (load_settings(config, source, &text) || load_partitions(config, &text) ||
	    load_node_names(config, &text) || load_qos_policy(config, &text) ||
	    routing_files_load(config, &text)) {
		*error = string_format("%s", text.error);
		config_free(config);
		config = NULL;
	}
	text_close(&text);
	return config;
}
