// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/views/labels.h"

#include "userspace/lib/util/memory.h"

struct string label_of_name(const char *whole)
{
	struct string name = string_format("%s", whole);
	char *model = strrchr(name.text, ':'), *part = model ? strchr(model, '/') : NULL;
	size_t length = part ? strlen(part) : 0;

	if (!part || strncmp(name.text, "MF0;", 4) != 0)
		return name;
	*model = '\0';
	if (length >= 3 && !strcmp(part + length - 3, "/U1"))
		part[length - 3] = '\0';
	return string_format("%s%s", name.text + 4, part);
}

char **labels_unique(const struct fabric *fabric, u32 count)
{
	char **labels = memory_alloc_pointers(count);
	bool *shared = memory_alloc(count, sizeof(*shared));
	struct key_map first_with = { 0 };

	for (u32 n = 0; n < count; n++) {
		u64 key;
		bool *first;

		labels[n] = memory_strdup(
			label_of_name(fabric_node_description(fabric->nodes[n]).text).text);
		key = key_map_hash(labels[n], strlen(labels[n]));
		first = key_map_get(&first_with, key);
		if (first)
			*first = shared[n] = true;
		else
			key_map_put(&first_with, key, &shared[n]);
	}
	for (u32 n = 0; n < count; n++) {
		if (!shared[n] && *labels[n])
			continue;
		free(labels[n]);
		labels[n] = memory_strdup(fabric_guid_text(fabric->nodes[n]->guid).text);
	}
	key_map_clear(&first_with);
	free(shared);
	return labels;
}

void labels_free(char **labels, u32 count)
{
	array_for_each(label, labels, count)
		free(*label);
	free(labels);
}
