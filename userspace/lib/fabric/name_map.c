// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/fabric/name_map.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

#include "userspace/lib/util/memory.h"

#define MAP_SEPARATORS " \t,;"

struct mapped_name {
	u64 guid;
	char name[];
};

static struct key_map map_in_use;

static void put_mapped_name(struct key_map *map, u64 guid, const char *name)
{
	size_t length = strlen(name);
	struct mapped_name *entry = memory_alloc(1, sizeof(*entry) + length + 1);

	entry->guid = guid;
	memcpy(entry->name, name, length);
	key_map_put(map, guid, entry);
}

/* Returns the name without its quotes and any comment, or NULL if its quote is not closed. */
static char *cut_mapped_name(char *rest)
{
	char *closing = *rest == '"' ? strchr(rest + 1, '"') : NULL;

	if (*rest == '"' && !closing)
		return NULL;
	rest[closing ? (size_t)(closing + 1 - rest) : strcspn(rest, "#")] = 0;
	return text_trim(text_unquote(text_trim(rest)));
}

static int parse_map_line(struct key_map *map, struct text *text, char *line)
{
	char *rest = line + strcspn(line, MAP_SEPARATORS "#"), *number, *name;
	const struct mapped_name *earlier;
	u64 guid;

	if (*rest == '#')
		*rest = 0;
	else if (*rest)
		*rest++ = 0;
	number = text_unquote(line);
	if (!map->count && !strcasecmp(number, "guid"))
		return 0; /* a title row */
	/* ibnetdiscover would read a number with a leading zero as octal. */
	if (!text_number(number, UINT64_MAX, &guid) ||
	    (*number == '0' && strncasecmp(number, "0x", 2) != 0))
		return text_fail(text, "a line starts with a GUID such as 0x2c90300071da8, not %s",
				 number);
	name = cut_mapped_name(rest + strspn(rest, MAP_SEPARATORS));
	if (!name)
		return text_fail(text, "the name has no closing quote");
	if (!*name)
		return text_fail(text, "%s has no name after it", number);
	if (strlen(name) > NAME_MAP_MAX_NAME)
		return text_fail(text, "the name is over the limit of %d bytes", NAME_MAP_MAX_NAME);
	earlier = key_map_get(map, guid);
	if (earlier && strcmp(earlier->name, name) != 0)
		return text_fail(text, "%s already has the name \"%s\"", number, earlier->name);
	if (!earlier)
		put_mapped_name(map, guid, name);
	return 0;
}

int name_map_parse(struct key_map *map, struct text *text)
{
	int error = 0;

	for (char *line; !error && (line = text_line(text));)
		if (*line && *line != '#')
			error = parse_map_line(map, text, line);
	if (error)
		key_map_free_values(map);
	return error;
}

int name_map_load(struct key_map *map, const char *path, struct string *error)
{
	struct text text;
	int result = text_open(&text, path, NAME_MAP_MAX_BYTES);

	if (!result)
		result = name_map_parse(map, &text);
	text_close(&text);
	if (result)
		*error = string_format("%s", text.error);
	return result;
}

void name_map_use(const struct key_map *map)
{
	const struct mapped_name *entry;

	key_map_free_values(&map_in_use);
	for (size_t cursor = 0; map && (entry = key_map_next(map, &cursor));)
		put_mapped_name(&map_in_use, entry->guid, entry->name);
}

const char *name_map_get(u64 guid)
{
	const struct mapped_name *entry = key_map_get(&map_in_use, guid);

	return entry ? entry->name : NULL;
}
