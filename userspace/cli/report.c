// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/cli/report.h"

#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Raised only when a field changes its meaning or goes; new fields may appear at any time. */
#define REPORT_FORMAT 1

json_object *report_new(void)
{
	json_object *report = json_object_new_object();

	put_number(report, "format", REPORT_FORMAT);
	return report;
}

const char *report_json_text(json_object *report)
{
	return json_object_to_json_string_ext(report, JSON_C_TO_STRING_PRETTY |
							      JSON_C_TO_STRING_SPACED |
							      JSON_C_TO_STRING_NOSLASHESCAPE);
}

void report_print_json(json_object *report)
{
	puts(report_json_text(report));
}

int report_finish(int status)
{
	if (!fflush(stdout) && !ferror(stdout))
		return status;
	fprintf(stderr, "%s: cannot write the report: %s\n", program_invocation_short_name,
		strerror(errno));
	return EXIT_FAILURE;
}

__attribute__((format(printf, 2, 0))) static void print_error(const char *command,
							      const char *format, va_list arguments)
{
	fprintf(stderr, "%s: ", command);
	vfprintf(stderr, format, arguments);
	fputc('\n', stderr);
}

int report_error(int result, const char *command, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_error(command, format, arguments);
	va_end(arguments);
	return result;
}

int report_usage_error(const char *command, const char *format, ...)
{
	va_list arguments;

	if (format) {
		va_start(arguments, format);
		print_error(command, format, arguments);
		va_end(arguments);
	}
	fprintf(stderr, "Try `%s --help`.\n", command);
	return EXIT_USAGE;
}

int report_parse_options(const char *command, const char *usage, int argc, char **argv, bool *json)
{
	static const struct option options[] = { { "json", no_argument, NULL, 'j' },
						 { "help", no_argument, NULL, 'h' },
						 { 0 } };
	int option;

	*json = false;
	argv[0] = (char *)command;
	while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1) {
		if (option == 'h') {
			fputs(usage, stdout);
			return report_finish(EXIT_SUCCESS);
		}
		if (option != 'j')
			return report_usage_error(command, NULL);
		*json = true;
	}
	return optind < argc ? report_usage_error(command, "unexpected argument %s", argv[optind]) :
			       -1;
}

static json_object *put(json_object *object, const char *key, json_object *value)
{
	json_object_object_add(object, key, value);
	return value;
}

void put_text(json_object *object, const char *key, const char *text)
{
	put(object, key, text && *text ? json_object_new_string(text) : NULL);
}

void put_number(json_object *object, const char *key, int64_t number)
{
	put(object, key, number < 0 ? NULL : json_object_new_int64(number));
}

void put_flag(json_object *object, const char *key, bool flag)
{
	put(object, key, json_object_new_boolean(flag));
}

json_object *put_array(json_object *object, const char *key)
{
	return put(object, key, json_object_new_array());
}

json_object *put_object(json_object *object, const char *key)
{
	return put(object, key, json_object_new_object());
}

json_object *append_object(json_object *array)
{
	json_object *object = json_object_new_object();

	json_object_array_add(array, object);
	return object;
}

json_object *get_field(json_object *object, const char *key)
{
	json_object *value;

	return json_object_object_get_ex(object, key, &value) ? value : NULL;
}

const char *get_text_or(json_object *object, const char *key, const char *fallback)
{
	json_object *value = get_field(object, key);

	return value ? json_object_get_string(value) : fallback;
}

const char *get_text(json_object *object, const char *key)
{
	return get_text_or(object, key, "");
}

int64_t get_number(json_object *object, const char *key)
{
	json_object *value = get_field(object, key);

	return value ? json_object_get_int64(value) : -1;
}

bool get_flag(json_object *object, const char *key)
{
	return json_object_get_boolean(get_field(object, key));
}

bool text_is(json_object *object, const char *key, const char *text)
{
	return !strcmp(get_text(object, key), text);
}

json_object *find_by(json_object *array, const char *key, const char *text)
{
	for_each_item(item, array)
		if (text_is(item, key, text))
			return item;
	return NULL;
}

size_t count_items(json_object *array)
{
	return array ? json_object_array_length(array) : 0;
}

json_object *item_at(json_object *array, size_t index)
{
	return json_object_array_get_idx(array, index);
}
