// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/host/snapshot.h"

#include <fcntl.h>
#include <json_visit.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "userspace/lib/host/archive.h"
#include "userspace/lib/report/json_parse.h"
#include "userspace/lib/util/messages.h"

#define SNAPSHOT_KIND "tussah-snapshot"
#define SNAPSHOT_FORMAT 1
#define SNAPSHOT_MAX_STEPS 20000000
#define SNAPSHOT_MAX_OBJECTS 262144
#define SNAPSHOT_MAX_INTERFACES 16384
#define PACK_COMMAND "`tar -czf FILE -C DIRECTORY .`"

struct snapshot_mark {
	int64_t format;
	char kind[24], host[72], time[24], tussah[32];
	bool root; /* root took it, so it could read everything */
};

static const struct field snapshot_mark_fields[] = {
	FIELD_INTEGER(snapshot_mark, format),
	FIELD_TEXT(snapshot_mark, kind),
	FIELD_TEXT(snapshot_mark, host),
	FIELD_TEXT(snapshot_mark, time),
	FIELD_TEXT(snapshot_mark, tussah),
	FIELD_FLAG(snapshot_mark, root),
	{ 0 },
};

static struct {
	const char *path;
	struct file_tree tree;
	struct snapshot_mark mark;
} opened;

static struct string path_of_facts(const char *name)
{
	return string_format(SNAPSHOT_DIR "/%s.json", name);
}

void snapshot_put(struct file_tree *tree, const char *name, const struct field *table,
		  const void *from)
{
	json_object *object = fields_to_json(table, from);
	const char *text = report_json_text(object);
	int error = file_tree_add(tree, path_of_facts(name).text, FILE_REGULAR, text, strlen(text));

	if (error)
		message_exit(EXIT_FAILURE, "cannot add %s: %s", path_of_facts(name).text,
			     strerror(-error));
	json_object_put(object);
}

void snapshot_begin(struct file_tree *tree)
{
	struct snapshot_mark mark = { SNAPSHOT_FORMAT, SNAPSHOT_KIND, .tussah = TUSSAH_VERSION,
				      .root = !geteuid() };
	time_t now = time(NULL);
	struct utsname host;

	uname(&host);
	SET_TEXT(mark.host, host.nodename);
	strftime(mark.time, sizeof(mark.time), "%FT%TZ", gmtime(&now));
	snapshot_put(tree, "snapshot", snapshot_mark_fields, &mark);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): json-c sets the types. */
static int make_printable(json_object *value, int flags, json_object *parent, const char *key,
			  size_t *index, void *unused)
{
	(void)flags, (void)parent, (void)key, (void)index, (void)unused;
	if (json_object_is_type(value, json_type_string) && json_object_get_string_len(value))
		json_object_set_string(
			value,
			string_printable(string_or(json_object_get_string(value), "?")).text);
	return JSON_C_VISIT_RETURN_CONTINUE;
}

void snapshot_get(const char *name, const struct field *table, void *to)
{
	struct string path = path_of_facts(name);
	json_object *top = NULL;
	const char *wrong;
	struct text text;

	if (sysfs_open(&text, path.text, ARCHIVE_MAX_FILE_MIB << 20) ||
	    json_parse_text(&text, "the facts", SNAPSHOT_MAX_OBJECTS, &top))
		message_exit(EXIT_FAILURE, "%s: %s", opened.path, text.error);
	json_c_visit(top, 0, make_printable, NULL);
	wrong = fields_from_json(table, top, to);
	if (!json_object_is_type(top, json_type_object))
		message_exit(EXIT_FAILURE, "%s: %s is no JSON object", opened.path, path.text);
	if (wrong)
		message_exit(EXIT_FAILURE, "%s: %s has a wrong `%s`", opened.path, path.text,
			     wrong);
	json_object_put(top);
	text_close(&text);
}

static void limit_count(const char *dir, const char *pattern, size_t limit, const char *what)
{
	if (sysfs_count(dir, pattern) > limit)
		message_exit(EXIT_FAILURE, "%s: it is over the limit of %zu %s", opened.path, limit,
			     what);
}

/* Returns what is wrong with the file, or NULL. */
static const char *read_snapshot(const char *path)
{
	struct stat status;
	int fd;

	if (!strcmp(path, "-"))
		fd = dup(STDIN_FILENO);
	else if (!stat(path, &status) && S_ISDIR(status.st_mode))
		return "it is a directory; pack it with " PACK_COMMAND;
	else
		fd = open(path, O_RDONLY | O_CLOEXEC);
	return fd < 0 ? strerror(errno) : archive_read(fd, &opened.tree);
}

void snapshot_open(const char *path)
{
	const char *wrong = read_snapshot(path);

	opened.path = path;
	opened.tree.max_steps = SNAPSHOT_MAX_STEPS;
	sysfs_use_tree(&opened.tree);
	if (!wrong && !sysfs_has(SNAPSHOT_DIR, "snapshot.json"))
		wrong = "it was not written by `tussah snapshot`, or by " PACK_COMMAND;
	if (wrong)
		message_exit(EXIT_FAILURE, "cannot read the snapshot %s: %s", path, wrong);
	snapshot_get("snapshot", snapshot_mark_fields, &opened.mark);
	if (strcmp(opened.mark.kind, SNAPSHOT_KIND) != 0 || opened.mark.format != SNAPSHOT_FORMAT)
		message_exit(EXIT_FAILURE,
			     "%s: its format is %s %lld, and this tussah reads only " SNAPSHOT_KIND
			     " %d",
			     path, opened.mark.kind, (long long)opened.mark.format,
			     SNAPSHOT_FORMAT);
	limit_count(SYSFS_PCI_DEVICES, "*", SNAPSHOT_MAX_PORTS, "adapters");
	limit_count("/sys/bus/ibmebus/devices", "*", SNAPSHOT_MAX_PORTS, "adapters");
	limit_count(SYSFS_RDMA_DEVICES, "*", SNAPSHOT_MAX_PORTS, "devices");
	limit_count(SYSFS_RDMA_DEVICES, "*/ports/*", SNAPSHOT_MAX_PORTS, "ports");
	limit_count(SYSFS_INTERFACES, "*", SNAPSHOT_MAX_INTERFACES, "interfaces");
}

struct string snapshot_origin(void)
{
	return string_format("%s at %s", opened.mark.host, opened.mark.time);
}
