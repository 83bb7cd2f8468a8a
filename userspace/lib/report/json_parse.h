/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Parses a JSON file that cannot be trusted. */
#ifndef TUSSAH_LIB_REPORT_JSON_PARSE_H
#define TUSSAH_LIB_REPORT_JSON_PARSE_H

#include <errno.h>

#include "userspace/lib/report/json.h"
#include "userspace/lib/util/text.h"

/*
 * Parses all of `text` as one value, which the caller puts, also after an error. `what` names it in
 * messages, such as "the run". Returns 0, or with text->error set: -E2BIG if there are more than
 * `max_containers` objects and arrays or 16 times as many values, and otherwise -EINVAL.
 */
int json_parse_text(struct text *text, const char *what, size_t max_containers, json_object **top);

/* Like text_fail(), for an error in a value, whose line number json-c does not keep. */
#define json_refuse(text, format, ...)                                                             \
	(snprintf((text)->error, TEXT_ERROR_SIZE, "%.256s: " format, (text)->name, ##__VA_ARGS__), \
	 -EINVAL)

#endif
