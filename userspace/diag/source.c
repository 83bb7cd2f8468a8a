// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/diag/source.h"

#include "userspace/lib/util/messages.h"

int diag_read_file(const char *path, struct survey *survey)
{
	struct topology topology;
	struct text text;
	int error = text_open(&text, strcmp(path, "-") != 0 ? path : "/dev/stdin",
			      TOPOLOGY_MAX_BYTES) ||
		    topology_parse(&topology, &text);

	text_close(&text);
	*survey = (struct survey){ 0 };
	if (error)
		return message_error(EXIT_USAGE, "%s", text.error);
	survey_from_topology(survey, &topology);
	topology_free(&topology);
	return 0;
}

int diag_read(const struct diag_source *source, struct survey_scope scope, struct survey *survey)
{
	(void)scope;
	*survey = (struct survey){ 0 };
	if (!source->from)
		return message_usage("name a file with --from");
	return diag_read_file(source->from, survey);
}
