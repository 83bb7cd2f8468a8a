// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/ofed/kernel_log.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/klog.h>
#include <syslog.h>

#define MAX_ERRORS 5

enum {
	SYSLOG_ACTION_READ_ALL = 3,
	SYSLOG_ACTION_SIZE_BUFFER = 10
};

/* mlx5_1 is not named by mlx5_10. */
static bool names_any(const char *message, json_object *items, const char *key)
{
	for_each_item(item, items) {
		const char *name = get_text(item, key), *at = strstr(message, name);

		if (*name && at && !isalnum((unsigned char)at[strlen(name)]))
			return true;
	}
	return false;
}

static void keep(json_object *errors, char *message)
{
	for (char *at = message; *at; at++)
		if (*at < ' ' || *at > '~')
			*at = '?';
	if (count_items(errors) == MAX_ERRORS)
		json_object_array_del_idx(errors, 0, 1);
	json_object_array_add(errors, json_object_new_string(message));
}

json_object *kernel_log_errors(json_object *adapters, json_object *devices)
{
	int size = klogctl(SYSLOG_ACTION_SIZE_BUFFER, NULL, 0);
	char *log = size > 0 ? calloc(size + 1, 1) : NULL, *rest = log, *line, *end;
	json_object *errors = NULL;

	if (log && klogctl(SYSLOG_ACTION_READ_ALL, log, size) >= 0)
		errors = json_object_new_array();
	/* A line is "<PRIORITY>[time] text". */
	while (errors && (line = strsep(&rest, "\n")))
		if (*line == '<' && LOG_PRI(strtol(line + 1, &end, 10)) <= LOG_ERR && *end == '>' &&
		    (names_any(end, adapters, "address") || names_any(end, devices, "name")))
			keep(errors, end + 1);
	free(log);
	return errors;
}
