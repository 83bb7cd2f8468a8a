/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Building and reading the JSON that the commands report. Text is rendered from the same JSON. */
#ifndef TUSSAH_CLI_REPORT_H
#define TUSSAH_CLI_REPORT_H

#include <stdbool.h>
#include <stdint.h>

#include <json.h>

#define EXIT_USAGE 2

/* An object with the "format" field that every command's output starts with. */
json_object *report_new(void);
/* The text lasts as long as the report. */
const char *report_json_text(json_object *report);
void report_print_json(json_object *report);

/* Flushes standard output. Returns `status`, or EXIT_FAILURE and a message if output was lost. */
int report_finish(int status);

/* Prints a message after the command's name, and returns `result`. */
int report_error(int result, const char *command, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* Says that the command line is wrong, and returns EXIT_USAGE. NULL: getopt has said how. */
int report_usage_error(const char *command, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* For a command that takes only --json and --help. Returns -1 to go on, or an exit status. */
int report_parse_options(const char *command, const char *usage, int argc, char **argv, bool *json);

/* What is not known is null: a NULL or empty text, a negative number. */
void put_text(json_object *object, const char *key, const char *text);
void put_number(json_object *object, const char *key, int64_t number);
void put_flag(json_object *object, const char *key, bool flag);
/* These return the new child, which its parent owns. */
json_object *put_array(json_object *object, const char *key);
json_object *put_object(json_object *object, const char *key);
json_object *append_object(json_object *array);

/* A field that is null or absent reads as NULL, "", -1 or false. */
json_object *get_field(json_object *object, const char *key);
const char *get_text(json_object *object, const char *key);
const char *get_text_or(json_object *object, const char *key, const char *fallback);
int64_t get_number(json_object *object, const char *key);
bool get_flag(json_object *object, const char *key);
bool text_is(json_object *object, const char *key, const char *text);

/* The first object of `array` whose `key` is `text`, or NULL. */
json_object *find_by(json_object *array, const char *key, const char *text);

/* `array` may be NULL. */
size_t count_items(json_object *array);
json_object *item_at(json_object *array, size_t index);

/* `continue` works in this loop; `break` does not. */
// NOLINTBEGIN(bugprone-macro-parentheses): `item` is a name being declared
#define for_each_item(item, array)                                                       \
	for (size_t item##_index = 0; item##_index < count_items(array); item##_index++) \
		for (json_object *item = item_at(array, item##_index); item; item = NULL)
// NOLINTEND(bugprone-macro-parentheses)

#endif
