// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/cmd/roce/store.h"

#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#include "userspace/lib/report/json_parse.h"
#include "userspace/lib/util/atomic_file.h"
#include "userspace/lib/util/messages.h"

#define STORE_FORMAT 1
/* A host with a thousand virtual functions has a few thousand entries. */
#define MAX_STORE_BYTES (16 << 20)
#define MAX_STORE_CONTAINERS 65536

static const struct field request_fields[] = {
	FIELD_TEXT(roce_request, interface, .optional = true),
	FIELD_INTEGER(roce_request, dscp, .optional = true),
	FIELD_INTEGER(roce_request, priority, .optional = true),
	FIELD_INTEGER(roce_request, pfc, .key = "pfc_mask", .optional = true),
	FIELD_INTEGER(roce_request, mtu, .optional = true),
	FIELD_INTEGER(roce_request, version, .optional = true),
	FIELD_FLAG(roce_request, host_dcbx, .optional = true),
	{ 0 },
};

const struct field roce_saved_fields[] = {
	FIELD_ARRAY(roce_requests, items, count, request_fields, .key = "saved"),
	{ 0 },
};

static const struct field earlier_fields[] = {
	FIELD_ENUM(roce_earlier, kind, roce_setting_names, .key = "setting"),
	FIELD_TEXT(roce_earlier, owner),
	FIELD_NUMBER(roce_earlier, port, UINT8_MAX),
	FIELD_NUMBERS(roce_earlier, values, value_count, UINT32_MAX),
	FIELD_FLAG(roce_earlier, persistent),
	{ 0 },
};

const struct field roce_history_fields[] = {
	FIELD_TEXT(roce_history, boot_id),
	FIELD_ARRAY(roce_history, items, count, earlier_fields, .key = "earlier"),
	{ 0 },
};

static int parse_stored(struct text *text, const struct field *table, void *to)
{
	json_object *top = NULL;
	int error = json_parse_text(text, "the file", MAX_STORE_CONTAINERS, &top);
	json_object *format = NULL;
	const char *wrong = NULL;

	json_object_object_get_ex(top, "format", &format);
	if (!error && json_object_get_int64(format) != STORE_FORMAT)
		error = json_refuse(text, "its format is %.20s, and this tussah reads only %d",
				    json_object_get_string(format) ?: "not given", STORE_FORMAT);
	if (!error)
		wrong = fields_from_json(table, top, to);
	json_object_put(top);
	return wrong ? json_refuse(text, "\"%s\" has a wrong value", wrong) : error;
}

int saved_parse(struct text *text, struct roce_requests *saved)
{
	int error = parse_stored(text, roce_saved_fields, saved);

	array_for_each(request, saved->items, saved->count)
		if (!error && request_invalid_key(request))
			error = json_refuse(text, "\"%s\" has a wrong value",
					    request_invalid_key(request));
	return error;
}

int history_parse(struct text *text, struct roce_history *history)
{
	int error = parse_stored(text, roce_history_fields, history);

	array_for_each(earlier, history->items, history->count)
		if (!error && (earlier->value_count != roce_setting_length(earlier->kind) ||
			       !earlier->port != (earlier->kind < ROCE_SET_TOS) ||
			       !*earlier->owner || strchr(earlier->owner, '/')))
			error = json_refuse(text, "an entry for \"%s\" is malformed",
					    roce_setting_names[earlier->kind]);
	return error;
}

static int finish_loading(struct text *text, int error)
{
	text_close(text);
	return !error || error == -ENOENT ? 0 : message_error(error, "%s", text->error);
}

int saved_load(struct roce_requests *saved)
{
	struct text text;

	*saved = (struct roce_requests){ 0 };
	return finish_loading(&text, text_open(&text, ROCE_SAVED_FILE, MAX_STORE_BYTES) ?:
					     saved_parse(&text, saved));
}

int history_load(struct roce_history *history)
{
	struct string boot_id = sysfs_text("/proc/sys/kernel/random", "boot_id");
	struct text text;
	int error;

	*history = (struct roce_history){ 0 };
	error = finish_loading(&text, text_open(&text, ROCE_EARLIER_FILE, MAX_STORE_BYTES) ?:
					      history_parse(&text, history));
	for (size_t i = history->count; i-- && strcmp(history->boot_id, boot_id.text) != 0;)
		if (!history->items[i].persistent)
			history_remove(history, i);
	SET_TEXT(history->boot_id, boot_id.text);
	return error;
}

static int write_stored(const char *path, const struct field *table, const void *from)
{
	struct string copy = string_format("%s", path);
	const char *dir = dirname(copy.text);
	struct atomic_file file;
	json_object *top;
	int error;

	if (!mkdir(dir, 0755))
		chmod(dir, 0755);
	error = atomic_file_open(&file, path, 0644);
	if (error)
		return error;
	top = json_object_new_object();
	json_put_number(top, "format", STORE_FORMAT);
	fields_add_to_json(table, from, top);
	report_write_json(file.stream, top);
	json_object_put(top);
	return atomic_file_commit(&file);
}

static int store(const char *path, const struct field *table, const void *from, size_t count)
{
	int error = 0;

	if (count)
		error = write_stored(path, table, from);
	else if (!access(path, F_OK) && unlink(path))
		error = -errno;
	return error ? message_error(error, "cannot write %s: %s", path, strerror(-error)) : 0;
}

int saved_store(const struct roce_requests *saved)
{
	return store(ROCE_SAVED_FILE, roce_saved_fields, saved, saved->count);
}

int history_store(const struct roce_history *history)
{
	return store(ROCE_EARLIER_FILE, roce_history_fields, history, history->count);
}

struct roce_setting earlier_setting(const struct roce_earlier *earlier)
{
	struct roce_setting setting = roce_setting(earlier->kind, earlier->owner, earlier->port);

	memcpy(setting.values, earlier->values, earlier->value_count * sizeof(u64));
	return setting;
}

void history_add(struct roce_history *history, const struct roce_setting *setting, bool persistent)
{
	size_t length = roce_setting_length(setting->kind);
	struct roce_earlier *added;

	array_for_each(earlier, history->items, history->count) {
		struct roce_setting known = earlier_setting(earlier);

		if (roce_setting_same(&known, setting)) {
			earlier->persistent |= persistent;
			return;
		}
	}
	added = MEMORY_APPEND(history->items, history->count);
	*added = (struct roce_earlier){ .kind = setting->kind,
					.port = setting->port,
					.values = memory_dup(setting->values, length * sizeof(u64)),
					.value_count = length,
					.persistent = persistent };
	SET_TEXT(added->owner, setting->owner);
}

void history_remove(struct roce_history *history, size_t index)
{
	struct roce_earlier *gap = &history->items[index];

	free(gap->values);
	memmove(gap, gap + 1, (--history->count - index) * sizeof(*gap));
}
