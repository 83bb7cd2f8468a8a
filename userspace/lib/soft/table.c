// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/soft/table.h"

#include <stdlib.h>

static struct table_entry *place_of(const struct table *table, u64 key)
{
	u32 i = table_home(table, key);

	while (table->entries[i].value && table->entries[i].key != key)
		i = (i + 1) & (table->size - 1);
	return &table->entries[i];
}

static int grow(struct table *table)
{
	struct table larger = { .size = table->size ? table->size * 2 : 16, .count = table->count };

	larger.entries = calloc(larger.size, sizeof(*larger.entries));
	if (!larger.entries)
		return -ENOMEM;
	for (u32 i = 0; i < table->size; i++)
		if (table->entries[i].value)
			*place_of(&larger, table->entries[i].key) = table->entries[i];
	free(table->entries);
	*table = larger;
	return 0;
}

int table_put(struct table *table, u64 key, void *value)
{
	struct table_entry *entry;

	if (table->count >= table->size / 2 && !table_find(table, key) && grow(table))
		return -ENOMEM;
	entry = place_of(table, key);
	table->count += !entry->value;
	*entry = (struct table_entry){ key, value };
	return 0;
}

void table_remove(struct table *table, u64 key)
{
	u32 mask = table->size - 1, hole;

	if (!table_find(table, key))
		return;
	hole = (u32)(place_of(table, key) - table->entries);
	/* Close the hole with any later entry whose search passes through it. */
	for (u32 i = (hole + 1) & mask; table->entries[i].value; i = (i + 1) & mask) {
		if (((i - table_home(table, table->entries[i].key)) & mask) >= ((i - hole) & mask)) {
			table->entries[hole] = table->entries[i];
			hole = i;
		}
	}
	table->entries[hole].value = NULL;
	table->count--;
}

void table_clear(struct table *table)
{
	free(table->entries);
	*table = (struct table){ 0 };
}

void *table_next(const struct table *table, u32 *position)
{
	while (*position < table->size)
		if (table->entries[(*position)++].value)
			return table->entries[*position - 1].value;
	return NULL;
}
