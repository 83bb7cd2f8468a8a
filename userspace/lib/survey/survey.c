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

struct survey_gap *survey_add_gap(struct survey *survey, u64 guid, const char *format, ...)
{
	struct survey_gap *gap = MEMORY_APPEND(survey->gaps, survey->gap_count);
	va_list arguments;

	va_start(arguments, format);
	gap->guid = guid;
	gap->sentence = memory_strdup(string_vformat(format, arguments).text);
	va_end(arguments);
	return gap;
}

void survey_make_unread(struct survey *survey, const char *cause)
{
	survey_free(survey);
	survey->fabric = fabric_new();
	survey_add_gap(survey, 0, "The fabric could not be read: %s.", cause);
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

bool survey_is_partial(const struct survey *survey)
{
	fabric_for_all_ports(port, survey->fabric)
		if (port->peer_error)
			return true;
	return survey->gap_count;
}
