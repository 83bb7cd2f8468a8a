// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/survey/survey.h"

#include "userspace/lib/fabric/convert.h"
#include "userspace/lib/util/memory.h"
#include "userspace/lib/util/string.h"

void survey_from_topology(struct survey *survey, const struct topology *topology)
{
	*survey = (struct survey){ .fabric = fabric_from_topology(topology) };
}

struct survey_node *survey_add_node(struct survey *survey, u64 guid)
{
	struct survey_node *node = key_map_get(&survey->nodes, guid);

	if (!node) {
		node = memory_alloc(1, sizeof(*node));
		key_map_put(&survey->nodes, guid, node);
	}
	return node;
}

void survey_add_gap(struct survey *survey, u64 guid, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	*MEMORY_APPEND(survey->gaps, survey->gap_count) =
		(struct survey_gap){ guid, memory_strdup(string_vformat(format, arguments).text) };
	va_end(arguments);
}

void survey_free(struct survey *survey)
{
	fabric_release(survey->fabric);
	counters_sample_free(survey->counters);
	counters_sample_free(survey->earlier_counters);
	free(survey->lfts);
	key_map_free_values(&survey->nodes);
	free(survey->groups);
	array_for_each(gap, survey->gaps, survey->gap_count)
		free(gap->sentence);
	free(survey->gaps);
	*survey = (struct survey){ 0 };
}
