// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/cmd/storage/record_file.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "userspace/cmd/storage/names.h"
#include "userspace/lib/report/json.h"
#include "userspace/lib/util/atomic_file.h"
#include "userspace/lib/util/memory.h"

#define FORMAT 1
#define HISTORY_KEY "history"
#define MAX_FILE_BYTES (64 << 20)
#define MAX_DEPTH 8

const char *const role_keys[ROLE_COUNT] = { "exports", "attachments" };

/* "protocol" and "identity" are not plain members, and are converted by hand. */
static const struct field record_fields[] = {
	FIELD_TEXT(storage_record, name),
	FIELD_TEXT(storage_record, path, .optional = true),
	FIELD_TEXT(storage_record, target, .optional = true),
	FIELD_TEXT(storage_record, serial, .optional = true),
	FIELD_TEXT(storage_record, address, .optional = true),
	FIELD_TEXT(storage_record, initiator, .optional = true),
	FIELD_INTEGER(storage_record, port, .optional = true),
	FIELD_INTEGER(storage_record, lun, .optional = true),
	FIELD_STRINGS(storage_record, allow.items, allow.count, .key = "allow", .optional = true),
	FIELD_STRINGS(storage_record, accept.items, accept.count, .key = "accept",
		      .optional = true),
	FIELD_STRINGS(storage_record, own_hosts.items, own_hosts.count, .key = "own_hosts",
		      .optional = true),
	FIELD_FLAG(storage_record, allow_any, .optional = true),
	FIELD_FLAG(storage_record, read_only, .optional = true),
	FIELD_FLAG(storage_record, no_root_squash, .optional = true),
	FIELD_FLAG(storage_record, trust_server, .optional = true),
	FIELD_FLAG(storage_record, own_server, .optional = true),
	FIELD_FLAG(storage_record, own_listener, .optional = true),
	{ 0 },
};

static size_t array_length(json_object *array)
{
	return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

static struct string name_uuid(const char *text)
{
	bool good = strlen(text) == UUID_LENGTH && !text[strspn(text, "0123456789abcdef-")];

	return string_format("%s", good ? text : "");
}

static bool is_canonical(json_object *value, struct string (*spelling)(const char *text))
{
	const char *text = json_object_get_string(value);

	return json_object_is_type(value, json_type_string) && *text &&
	       strlen(text) == (size_t)json_object_get_string_len(value) &&
	       !strcmp(spelling(text).text, text);
}

/*
 * Returns the key of the first invalid name, or NULL. This looks at the JSON and not at the record,
 * because fields_from_json() cuts a text to fit, which could turn it into another valid name.
 */
static const char *check_names(json_object *object, const struct storage_protocol *protocol)
{
	const struct {
		const char *key;
		struct string (*spelling)(const char *text);
	} names[] = {
		{ "name", name_plain },
		{ "path", name_path },
		{ "target", protocol->target_name },
		{ "serial", name_uuid },
		{ "address", name_address },
		{ "initiator", name_guid },
		{ "allow", protocol->initiator_name },
		{ "own_hosts", protocol->initiator_name },
		{ "accept", name_plain },
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		json_object *value = json_object_object_get(object, names[i].key);
		bool valid = array_length(value) <= MAX_INITIATORS;

		if (value && !json_object_is_type(value, json_type_array))
			valid = is_canonical(value, names[i].spelling);
		for (size_t item = 0; valid && item < array_length(value); item++)
			valid = is_canonical(json_object_array_get_idx(value, item),
					     names[i].spelling);
		if (!valid)
			return names[i].key;
	}
	return NULL;
}

static bool read_identity(struct identity *identity, json_object *object)
{
	if (!json_object_object_get(object, "kind"))
		return !object;
	json_object_object_foreach(object, key, value) {
		if (!*key || !json_object_is_type(value, json_type_string))
			return false;
		strlist_append(&identity->keys, key);
		strlist_append(&identity->values, json_object_get_string(value));
	}
	return true;
}

/* Returns the key of the first field that is missing or invalid, or NULL. */
static const char *read_record(struct storage_record *record, json_object *object, bool is_history)
{
	const char *protocol = json_object_get_string(json_object_object_get(object, "protocol"));
	const char *wrong = fields_from_json(record_fields, object, record);

	record->protocol = protocol_named(protocol ?: "");
	if (!record->protocol)
		return "protocol";
	if (!*record->name)
		return "name";
	if (wrong)
		return wrong;
	if (record->port > UINT16_MAX || record->lun > UINT16_MAX)
		return record->port > UINT16_MAX ? "port" : "lun";
	/* The history does not keep where an export listened. */
	for (const char *const *key = ops_of(record)->required; *key; key++)
		if (!json_object_object_get(object, *key) &&
		    !(is_history && (!strcmp(*key, "address") || !strcmp(*key, "port"))))
			return *key;
	if (!read_identity(&record->identity, json_object_object_get(object, "identity")))
		return "identity";
	record->stored_json = memory_strdup(json_object_to_json_string(object));
	return check_names(object, record->protocol);
}

/* The record's fields are written over what was read, so unknown keys stay where they were. */
json_object *record_to_json(const struct storage_record *record)
{
	json_object *object = json_tokener_parse(record->stored_json ?: "{}"), *identity;

	json_put_text(object, "protocol", record->protocol->name);
	if (record->has_access_lists) {
		json_put_array(object, "allow");
		json_put_array(object, "accept");
	}
	if (record->has_own_hosts)
		json_put_array(object, "own_hosts");
	if (record->has_own_server) {
		json_put_flag(object, "own_server", false);
		json_put_flag(object, "own_listener", false);
	}
	fields_add_to_json(record_fields, record, object);
	/* An identity that was read is never changed. */
	if (!record->identity.keys.count || json_object_object_get(object, "identity"))
		return object;
	identity = json_put_object(object, "identity");
	for_each_in(key, &record->identity.keys)
		json_put_string(identity, key, record->identity.values.items[key_index]);
	return object;
}

bool record_equal(const struct storage_record *one, const struct storage_record *other)
{
	json_object *a = one ? record_to_json(one) : NULL,
		    *b = other ? record_to_json(other) : NULL;
	bool equal = json_object_equal(a, b);

	json_object_put(a);
	json_object_put(b);
	return equal;
}

/* The key of the file's array for a role. The history has none for attachments. */
static const char *array_key(const struct record_file *file, enum storage_role role)
{
	if (file->is_history)
		return role == ROLE_EXPORT ? HISTORY_KEY : NULL;
	return role_keys[role];
}

static int read_records(struct record_file *file, enum storage_role role, const char *path)
{
	const char *key = array_key(file, role);
	json_object *array = json_object_object_get(file->json, key), *names;
	int error = 0;

	if (!json_object_is_type(array, json_type_array))
		return error_add("%s: it has no array \"%s\"", path, key);
	/* A hash table, since a file may have many thousands of records. */
	names = json_object_new_object();
	for (size_t i = 0; i < array_length(array) && !error; i++) {
		struct storage_record *record = record_new(role);
		const char *wrong =
			read_record(record, json_object_array_get_idx(array, i), file->is_history);

		if (wrong)
			error = error_add("%s: entry %zu of \"%s\" has no valid \"%s\"", path,
					  i + 1, key, wrong);
		else if (!file->is_history && json_object_object_get(names, record->name))
			error = error_add("%s: \"%s\" has %s twice", path, key, record->name);
		else
			record_list_append(&file->records[role], record);
		json_put_flag(names, record->name, true);
		record_put(record);
	}
	json_object_put(names);
	return error;
}

static int parse_json(struct record_file *file, struct text *text)
{
	json_tokener *tokener = json_tokener_new_ex(MAX_DEPTH);
	size_t end, line = 1;
	int error = 0;

	file->json = json_tokener_parse_ex(tokener, text->data, -1);
	end = strnlen(text->data, tokener->char_offset);
	if (!file->json || text->data[end + strspn(text->data + end, " \t\r\n")]) {
		for (size_t i = 0; i < end; i++)
			line += text->data[i] == '\n';
		error = error_add("%s:%zu: this is not JSON: %s", text->name, line,
				  file->json ?
					  "text follows its end" :
					  json_tokener_error_desc(json_tokener_get_error(tokener)));
	}
	json_tokener_free(tokener);
	return error;
}

int record_file_parse(struct record_file *file, struct text *text)
{
	json_object *format;

	if (parse_json(file, text))
		return -EIO;
	format = json_object_object_get(file->json, "format");
	if (json_object_get_int64(format) != FORMAT)
		return error_add("%s: its format is %s, and this version of tussah reads only %d",
				 text->name, json_object_get_string(format) ?: "not given", FORMAT);
	return read_records(file, ROLE_EXPORT, text->name) ||
	       (!file->is_history && read_records(file, ROLE_ATTACH, text->name));
}

int record_file_load(struct record_file *file)
{
	struct text text;
	int error = text_open(&text, file->path, MAX_FILE_BYTES);

	if (error == -ENOENT) {
		file->json = json_object_new_object();
		json_put_number(file->json, "format", FORMAT);
		return 0;
	}
	error = error ? error_add("%s", text.error) : record_file_parse(file, &text);
	text_close(&text);
	return error;
}

struct storage_record *record_file_find(const struct record_file *file,
					const struct storage_record *record)
{
	return record_list_find(&file->records[record->role], record->name);
}

void record_file_free(struct record_file *file)
{
	for (int role = 0; role < ROLE_COUNT; role++)
		record_list_free(&file->records[role]);
	json_object_put(file->json);
}

/* Returns 0 or -errno. A file that would be too large to read again is not written. */
static int write_records(const char *path, const char *text)
{
	struct string dir = string_format("%.*s", (int)(strrchr(path, '/') - path), path);
	struct atomic_file out;
	int error;

	if (strlen(text) >= MAX_FILE_BYTES)
		return -EFBIG;
	mkdir(dir.text, 0755);
	error = atomic_file_open(&out, path, 0644);
	if (error)
		return error;
	fprintf(out.stream, "%s\n", text);
	error = atomic_file_commit(&out);
	/*
	 * The rename must be on the disk before an initiator learns a LUN or a target name, or a
	 * power cut could make that name free again.
	 */
	return error ? error : atomic_file_sync_dir(dir.text);
}

int record_file_save(struct record_file *file)
{
	int error;

	for (int role = 0; role < ROLE_COUNT && array_key(file, role); role++) {
		json_object *array = json_put_array(file->json, array_key(file, role));

		for_each_in(record, &file->records[role])
			json_object_array_add(array, record_to_json(record));
	}
	/* Entries under any of the three keys keep the file, even those that it was not read for.
	 */
	if (array_length(json_object_object_get(file->json, role_keys[ROLE_EXPORT])) ||
	    array_length(json_object_object_get(file->json, role_keys[ROLE_ATTACH])) ||
	    array_length(json_object_object_get(file->json, HISTORY_KEY)))
		error = write_records(file->path, report_json_text(file->json));
	else
		error = unlink(file->path) && errno != ENOENT ? -errno : 0;
	return error ? error_add("cannot write %s: %s", file->path, strerror(-error)) : 0;
}
