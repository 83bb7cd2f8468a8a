/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The two files of `tussah roce`: the requests that --persist has saved, and the earlier values
 * that `reset` returns to. An absent file is an empty one, and an empty one is removed. A function
 * that fails has printed why, and returns -errno.
 */
#ifndef TUSSAH_CMD_ROCE_STORE_H
#define TUSSAH_CMD_ROCE_STORE_H

#include "userspace/cmd/roce/request.h"
#include "userspace/lib/util/text.h"

#define ROCE_SAVED_FILE "/etc/tussah/roce.json"
#define ROCE_EARLIER_FILE "/var/lib/tussah/roce-earlier.json"

/* The value that a setting had before `tussah roce` first changed it. */
struct roce_earlier {
	enum roce_setting_kind kind;
	char owner[ROCE_DEVICE_NAME_SIZE];
	int port;
	u64 *values;
	size_t value_count;
	bool persistent; /* the change was saved, so this entry outlasts a reboot */
};

struct roce_history {
	char boot_id[40];
	struct roce_earlier *items;
	size_t count;
};

extern const struct field roce_saved_fields[], roce_history_fields[];

/* These two print nothing, and set text->error. Free the result with fields_free() in any case. */
int saved_parse(struct text *text, struct roce_requests *saved);
int history_parse(struct text *text, struct roce_history *history);

int saved_load(struct roce_requests *saved);
int saved_store(const struct roce_requests *saved);

/* Leaves out what a reboot has already undone. */
int history_load(struct roce_history *history);
int history_store(const struct roce_history *history);

/* Adds the setting, unless an earlier value of it is there. */
void history_add(struct roce_history *history, const struct roce_setting *setting, bool persistent);
void history_remove(struct roce_history *history, size_t index);
struct roce_setting earlier_setting(const struct roce_earlier *earlier);

#endif
