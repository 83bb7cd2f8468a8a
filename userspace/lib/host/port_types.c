// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/host/port_types.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <strings.h>

#include "userspace/lib/util/atomic_file.h"

#define BLANKS " \t"
#define HEX "[0-9a-fA-F]"
#define BUS_SLOT_FUNCTION HEX HEX ":" HEX HEX ".[0-7]"
#define FORMAT_VERSION "1"
#define MAX_SETTINGS_BYTES (1 << 20)

int port_types_set_address(struct port_types *setting, const char *address)
{
	size_t domain = strspn(address, "0123456789abcdefABCDEF");
	bool has_domain = domain >= 4 && domain <= 8 && address[domain] == ':';

	if (fnmatch(BUS_SLOT_FUNCTION, has_domain ? address + domain + 1 : address, 0))
		return -EINVAL;
	snprintf(setting->address, sizeof(setting->address), "%s%.16s",
		 has_domain ? "" : "0000:", address);
	for (char *at = setting->address; *at; at++)
		*at = tolower((unsigned char)*at);
	return 0;
}

static const char *known_type(const char *word, size_t length)
{
	static const char *const types[] = { "ib", "eth", "auto" };

	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (strlen(types[i]) == length && !strncasecmp(word, types[i], length))
			return types[i];
	return NULL;
}

int port_types_add(struct port_types *setting, const char *types)
{
	while (*(types += strspn(types, "," BLANKS))) {
		size_t length = strcspn(types, "," BLANKS);
		const char *type = known_type(types, length);

		if (!type || setting->count == 2)
			return -EINVAL;
		setting->type[setting->count++] = type;
		types += length;
	}
	return 0;
}

struct port_types port_types_of_adapter(const struct host_adapter *adapter)
{
	struct port_types setting = { 0 };

	if (!port_types_set_address(&setting, adapter->address))
		array_for_each(type, adapter->port_types, adapter->port_type_count)
			port_types_add(&setting, *type);
	return setting;
}

struct string port_types_format(const struct port_types *setting)
{
	struct string types = { "" };

	for (size_t i = 0; setting && i < setting->count; i++)
		string_append(&types, "%s%s", i ? "," : "", setting->type[i]);
	return types;
}

struct port_types *port_types_find(const struct port_types_list *list, const char *address)
{
	array_for_each(entry, list->entries, list->count)
		if (!strcmp(entry->address, address))
			return entry;
	return NULL;
}

void port_types_put(struct port_types_list *list, const struct port_types *setting)
{
	struct port_types *entry = port_types_find(list, setting->address);

	*(entry ?: MEMORY_APPEND(list->entries, list->count)) = *setting;
}

/* OFED's file holds commands, such as: /sbin/connectx_port_config -d 0000:03:00.0 -c ib,eth */
static bool is_ofed_syntax(const char *word)
{
	static const char *const words[] = { "connectx_port_config", "-d", "--device", "-c",
					     "--conf" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (!strcmp(basename(word), words[i]))
			return true;
	return false;
}

static int parse_line(struct text *text, char *line, struct port_types_list *list)
{
	struct port_types setting = { 0 };
	char *rest, *word = strtok_r(line, BLANKS, &rest);

	if (!word)
		return 0;
	if (!strcasecmp(word, "format"))
		return strcmp(text_trim(rest), FORMAT_VERSION) == 0 ?
			       0 :
			       text_fail(text, "this tussah reads only format " FORMAT_VERSION);
	for (; word; word = strtok_r(NULL, BLANKS, &rest)) {
		word = text_unquote(word);
		if (is_ofed_syntax(word) ||
		    (!*setting.address && !port_types_set_address(&setting, word)))
			continue;
		if (port_types_add(&setting, word))
			return text_fail(
				text,
				"unexpected `%.40s`: a line is a PCI address and one or two of ib, eth and auto",
				word);
	}
	if (!*setting.address || !setting.count)
		return text_fail(
			text, "expected a PCI address and port types, such as 0000:03:00.0 ib eth");
	port_types_put(list, &setting);
	return 0;
}

int port_types_parse(struct text *text, struct port_types_list *list)
{
	int error = 0;
	char *line;

	while (!error && (line = text_line(text)))
		error = parse_line(text, strsep(&line, "#"), list);
	return error;
}

int port_types_read(const char *path, struct port_types_list *list)
{
	struct text text;
	int result = sysfs_open(&text, path, MAX_SETTINGS_BYTES);

	if (!result)
		result = port_types_parse(&text, list);
	text_close(&text);
	if (!result || result == -ENOENT)
		return 0;
	memcpy(list->error, text.error, TEXT_ERROR_SIZE);
	return result;
}

int port_types_read_all(struct port_types_list *list)
{
	static const char *const paths[] = { "/etc/infiniband/connectx.conf", "/etc/rdma/mlx4.conf",
					     PORT_TYPES_FILE };
	int result = 0;

	/* The other files are still read after an error in one. */
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		int failed = port_types_read(paths[i], list);

		if (failed)
			result = failed;
	}
	return result;
}

int port_types_save(const struct port_types_list *list)
{
	struct atomic_file file;
	int error = atomic_file_open(&file, PORT_TYPES_FILE, 0644);

	if (error)
		return error;
	fputs("# Written by `tussah port-type`, and applied whenever mlx4_core binds to an adapter.\n"
	      "format " FORMAT_VERSION "\n",
	      file.stream);
	array_for_each(entry, list->entries, list->count)
		fprintf(file.stream, "%s %s\n", entry->address, port_types_format(entry).text);
	return atomic_file_commit(&file);
}
