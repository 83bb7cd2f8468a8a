/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A hash table from numbers to pointers. A zeroed one is empty. */
#ifndef TUSSAH_LIB_SOFT_TABLE_H
#define TUSSAH_LIB_SOFT_TABLE_H

#include "core/platform.h"

struct table {
	struct table_entry {
		u64 key;
		void *value; /* NULL in a free entry */
	} *entries;
	u32 size, count;
};

static inline u32 table_home(const struct table *table, u64 key)
{
	return (u32)(key * 0x9e3779b97f4a7c15ull >> 32) & (table->size - 1);
}

static inline void *table_find(const struct table *table, u64 key)
{
	if (!table->count)
		return NULL;
	for (u32 i = table_home(table, key);; i = (i + 1) & (table->size - 1))
		if (!table->entries[i].value || table->entries[i].key == key)
			return table->entries[i].value;
}

/* Adds or replaces. Returns 0 or -ENOMEM. */
int table_put(struct table *table, u64 key, void *value);
void table_remove(struct table *table, u64 key);
void table_clear(struct table *table);

/* Returns the value after *position, which starts at 0, or NULL. The table must not change. */
void *table_next(const struct table *table, u32 *position);

#endif
