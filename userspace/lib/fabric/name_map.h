/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A node name map gives names to nodes whose descriptions say nothing, such as unmanaged switches.
 * It has the format that ibnetdiscover(8) reads: a node GUID and a quoted name on each line.
 */
#ifndef TUSSAH_LIB_FABRIC_NAME_MAP_H
#define TUSSAH_LIB_FABRIC_NAME_MAP_H

#include "core/platform.h"
#include "userspace/lib/util/key_map.h"
#include "userspace/lib/util/string.h"
#include "userspace/lib/util/text.h"

#define NAME_MAP_MAX_BYTES (64u << 20)
#define NAME_MAP_MAX_NAME 255

/*
 * These fill an empty `map` with names by GUID; key_map_free_values() frees it. They return 0, or
 * -errno with a message and the map empty.
 */
int name_map_parse(struct key_map *map, struct text *text);
int name_map_load(struct key_map *map, const char *path, struct string *error);

/* Makes names.h and node_index.h use a copy of `map` from now on, or no map if it is NULL. */
void name_map_use(const struct key_map *map);

/* Returns the name that the map in use gives to a node, or NULL. */
const char *name_map_get(u64 guid);

#endif
