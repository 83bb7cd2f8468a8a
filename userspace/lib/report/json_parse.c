// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/report/json_parse.h"

#include <string.h>

#define VALUES_PER_CONTAINER 16

/* Feeds json-c one line at a time, so that a syntax error has a line number. */
static int parse_lines(struct text *text, const char *what, json_tokener *tokener,
		       json_object **top)
{
	enum json_tokener_error error = json_tokener_continue;
	const char *line;

	while (error == json_tokener_continue && (line = text_line(text))) {
		*top = json_tokener_parse_ex(tokener, line, strlen(line));
		error = json_tokener_get_error(tokener);
		if (error == json_tokener_success && line[tokener->char_offset])
			return text_fail(text, "text after the end of %s", what);
		if (error == json_tokener_continue) {
			*top = json_tokener_parse_ex(tokener, "\n", 1);
			error = json_tokener_get_error(tokener);
		}
	}
	if (error == json_tokener_continue)
		return json_refuse(text, "the file is empty or cut short");
	if (error != json_tokener_success)
		return text_fail(text, "not JSON: %s", json_tokener_error_desc(error));
	while ((line = text_line(text)))
		if (*line)
			return text_fail(text, "text after the end of %s", what);
	return 0;
}

/* json-c takes hundreds of bytes for each object, so a file of empty ones could fill the memory. */
static bool has_too_many_items(const char *json, size_t max_containers)
{
	size_t containers = 0, values = 0;

	for (const char *at = json; *at; at++) {
		containers += *at == '{' || *at == '[';
		values += *at == ',';
	}
	return containers > max_containers || values > VALUES_PER_CONTAINER * max_containers;
}

int json_parse_text(struct text *text, const char *what, size_t max_containers, json_object **top)
{
	json_tokener *tokener;
	int error;

	*top = NULL;
	if (has_too_many_items(text->data, max_containers)) {
		(void)json_refuse(text,
				  "it is over the limit of %zu objects and arrays, or %zu values",
				  max_containers, VALUES_PER_CONTAINER * max_containers);
		return -E2BIG;
	}
	tokener = json_tokener_new();
	error = parse_lines(text, what, tokener, top);
	json_tokener_free(tokener);
	return error;
}
