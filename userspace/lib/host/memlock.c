// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Reads the limits on locked memory, which registering memory with an adapter counts against. */
#include <errno.h>
#include <stdio.h>

#include "userspace/lib/host/snapshot.h"
#include "userspace/lib/util/child.h"
#include "userspace/lib/util/text.h"

#define BATCH_DAEMON "slurmd"

/* A large node has thousands of kernel threads, so their names are read only once. */
pid_t host_find_process(const char *name)
{
	static struct process_name {
		pid_t pid;
		char name[16]; /* the kernel cuts a program's name to this */
	} * processes;
	static size_t count;

	if (!count) {
		glob_t found = sysfs_list("/proc", "[0-9]*");

		for (size_t i = 0; i < found.gl_pathc; i++) {
			struct process_name *process = MEMORY_APPEND(processes, count);

			process->pid = strtol(basename(found.gl_pathv[i]), NULL, 10);
			SET_TEXT(process->name, sysfs_text(found.gl_pathv[i], "comm").text);
		}
		globfree(&found);
	}
	array_for_each(process, processes, count)
		if (!strcmp(process->name, name))
			return process->pid;
	return -ESRCH;
}

/* `value` is a number of bytes, or a word for no limit. */
static void add_limit(struct host_info *host, const char *owner, const char *source,
		      const char *value)
{
	uint64_t bytes;

	*MEMORY_APPEND(host->memlocks, host->memlock_count) = (struct host_memlock){
		.owner = owner,
		.source = source,
		.bytes = text_number(value, INT64_MAX, &bytes) ? (int64_t)bytes : -1,
	};
}

static void add_from_process(struct host_info *host, const char *owner, const char *path)
{
	char value[32], *line;
	struct text text;

	sysfs_open(&text, path, 1 << 16);
	while ((line = text_line(&text)))
		if (sscanf(line, "Max locked memory %31s", value) == 1)
			add_limit(host, owner, "process", value);
	text_close(&text);
}

struct string host_query_batch_unit(void)
{
	const char *argv[] = { "systemctl", "show", "--property=LoadState,LimitMEMLOCKSoft",
			       BATCH_DAEMON, NULL };
	struct string output = { "" };

	if (sysfs_tree())
		return sysfs_text("", SNAPSHOT_SLURMD_UNIT);
	if (!sysfs_has("/run/systemd", "system") ||
	    child_run(argv, 10, output.text, sizeof(output.text)))
		*output.text = 0;
	for (char *end = output.text; (end = strchr(end, '\n'));)
		*end = ' ';
	return output;
}

/* Adds the limit that the daemon would get, for a node on which it does not run yet. */
static void add_from_unit(struct host_info *host)
{
	struct string unit = host_query_batch_unit();
	const char *limit = strstr(unit.text, "LimitMEMLOCKSoft=");
	char value[32];

	if (strstr(unit.text, "LoadState=loaded") && limit &&
	    sscanf(limit, "LimitMEMLOCKSoft=%31s", value) == 1)
		add_limit(host, BATCH_DAEMON, "unit", value);
}

void host_read_memlocks(struct host_info *host)
{
	pid_t pid = host_find_process(BATCH_DAEMON);

	add_from_process(host, "shell", "/proc/self/limits");
	if (pid < 0)
		add_from_unit(host);
	else
		add_from_process(host, BATCH_DAEMON, string_format("/proc/%d/limits", pid).text);
}

struct string host_memlock_size(const struct host_memlock *limit)
{
	long long kib = limit->bytes / 1024;

	if (limit->bytes < 0)
		return string_format("unlimited");
	return kib < 1024 ? string_format("%lld KiB", kib) : string_format("%lld MiB", kib / 1024);
}
