// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/host/sysfs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "userspace/lib/util/file_tree.h"
#include "userspace/lib/util/memory.h"

static struct file_tree *saved_host;

void sysfs_use_tree(struct file_tree *tree)
{
	saved_host = tree;
}

struct file_tree *sysfs_tree(void)
{
	return saved_host;
}

/* Like fopen(), for reading. */
static FILE *open_attribute(const char *path)
{
	const struct file_node *node = saved_host ? file_tree_find(saved_host, path, true) : NULL;

	if (!saved_host)
		return fopen(path, "re");
	return node && node->size ? fmemopen(node->data, node->size, "r") : NULL;
}

static struct string sysfs_path(const char *dir, const char *name)
{
	return string_format("%s/%s", dir, name);
}

struct string sysfs_text(const char *dir, const char *name)
{
	char line[SYSFS_TEXT_MAX + 1] = "", buffer[SYSFS_TEXT_MAX + 1];
	FILE *file = open_attribute(sysfs_path(dir, name).text);

	if (file) {
		/* This saves a system call for each file, and a check reads thousands. */
		setvbuf(file, buffer, _IOFBF, sizeof(buffer));
		if (!fgets(line, sizeof(line), file))
			line[0] = 0;
		fclose(file);
	}
	return string_printable(text_trim(line));
}

char *sysfs_strdup(const char *dir, const char *name)
{
	return memory_strdup(sysfs_text(dir, name).text);
}

struct string sysfs_link(const char *dir, const char *name)
{
	struct string path = sysfs_path(dir, name);
	char target[PATH_MAX];
	ssize_t length;

	if (saved_host) {
		const struct file_node *node = file_tree_find(saved_host, path.text, false);

		return string_printable(node && node->type == FILE_LINK ? basename(node->data) :
									  "");
	}
	length = readlink(path.text, target, sizeof(target) - 1);
	target[length < 0 ? 0 : length] = 0;
	return string_printable(basename(target));
}

int64_t sysfs_number(const char *dir, const char *name)
{
	uint64_t number;

	return text_number(sysfs_text(dir, name).text, INT64_MAX, &number) ? (int64_t)number : -1;
}

int64_t sysfs_thousandths(const char *dir, const char *name)
{
	double number = strtod(sysfs_text(dir, name).text, NULL);

	return number > 0 && number < 1e6 ? (int64_t)(number * 1000) : -1;
}

bool sysfs_has(const char *dir, const char *name)
{
	struct string path = sysfs_path(dir, name);

	return saved_host ? !!file_tree_find(saved_host, path.text, true) :
			    !access(path.text, F_OK);
}

int sysfs_open(struct text *text, const char *path, size_t max_bytes)
{
	return saved_host ? file_tree_open_text(saved_host, text, path, max_bytes) :
			    text_open(text, path, max_bytes);
}

static glob_t list_paths(const char *dir, const char *pattern, int flags)
{
	glob_t found = { 0 };

	if (saved_host)
		file_tree_glob(saved_host, sysfs_path(dir, pattern).text, flags, &found);
	else
		glob(sysfs_path(dir, pattern).text, flags, NULL, &found);
	return found;
}

glob_t sysfs_list_addresses(const char *dir, const char *pattern)
{
	return list_paths(dir, pattern, 0);
}

static int compare_paths(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

glob_t sysfs_list(const char *dir, const char *pattern)
{
	glob_t found = list_paths(dir, pattern, GLOB_NOSORT);

	if (found.gl_pathc)
		qsort(found.gl_pathv, found.gl_pathc, sizeof(*found.gl_pathv), compare_paths);
	return found;
}

size_t sysfs_count(const char *dir, const char *pattern)
{
	glob_t found = sysfs_list(dir, pattern);
	size_t count = found.gl_pathc;

	globfree(&found);
	return count;
}

int sysfs_write(const char *dir, const char *name, const char *value)
{
	int fd = open(sysfs_path(dir, name).text, O_WRONLY | O_TRUNC | O_CLOEXEC);
	int error;

	if (fd < 0)
		return -errno;
	error = dprintf(fd, "%s\n", value) < 0 ? -errno : 0;
	close(fd);
	return error;
}
