// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/cmd/snapshot/capture.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/platform.h"
#include "userspace/lib/host/archive.h"
#include "userspace/lib/util/child.h"
#include "userspace/lib/util/memory.h"
#include "userspace/lib/util/messages.h"
#include "userspace/lib/util/string.h"

#define MAX_FACT_BYTES (ARCHIVE_MAX_FILE_MIB << 20)
#define MAX_TEXT_MIB 2
#define MAX_TEXT_BYTES (MAX_TEXT_MIB << 20)
#define MAX_OUTPUT_BYTES (64 << 20)
#define PROGRAM_SECONDS 60
#define MAX_PATH_LINKS 40

static void add_node(struct capture *capture, const char *path, enum file_type type,
		     const char *data, size_t size)
{
	int error = file_tree_add(&capture->tree, path, type, data, size);

	if (error == -E2BIG)
		message_exit(EXIT_FAILURE, "the host has over %d files to collect",
			     FILE_TREE_MAX_NODES);
	if (error && error != -EEXIST)
		fprintf(capture->omissions, "%s: %s\n", string_printable(path).text,
			strerror(-error));
}

/* Follows `path` from the directory `real`, and adds each link and directory on the way. */
static bool follow(struct capture *capture, struct string *real, const char *path, int *links)
{
	if (*path == '/')
		*real->text = 0;
	for (size_t length; (length = strcspn(path += strspn(path, "/"), "/")); path += length) {
		size_t parent = strlen(real->text);
		char target[PATH_MAX] = "";
		struct stat status;

		if (length <= 2 && !strncmp(path, "..", length)) {
			if (length == 2 && parent)
				*strrchr(real->text, '/') = 0;
			continue;
		}
		string_append(real, "/%.*s", (int)length, path);
		if (lstat(real->text, &status))
			return false;
		if (S_ISDIR(status.st_mode))
			add_node(capture, real->text, FILE_DIRECTORY, NULL, 0);
		if (!S_ISLNK(status.st_mode))
			continue;
		if (readlink(real->text, target, sizeof(target) - 1) < 0 ||
		    ++*links > MAX_PATH_LINKS)
			return false;
		add_node(capture, real->text, FILE_LINK, target, strlen(target));
		real->text[parent] = 0;
		if (!follow(capture, real, target, links))
			return false;
	}
	return true;
}

/*
 * Returns the last `limit` bytes of a regular file, which the next call overwrites, or NULL with
 * errno set. Zero bytes, which separate a command's arguments, become spaces.
 */
static const char *read_end(const char *path, size_t limit)
{
	static char bytes[MAX_FACT_BYTES + 1];
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC), error;
	struct stat status;
	ssize_t got = 0;
	size_t size = 0;

	if (fd < 0)
		return NULL;
	if (!fstat(fd, &status) && status.st_size > (off_t)limit)
		lseek(fd, status.st_size - (off_t)limit, SEEK_SET);
	while (size < limit && (got = read(fd, bytes + size, min_u64(limit - size, 1 << 16))) > 0)
		size += got;
	error = errno;
	close(fd);
	errno = error;
	for (size_t i = 0; i < size; i++)
		bytes[i] = bytes[i] ?: ' ';
	bytes[size] = 0;
	return got < 0 ? NULL : bytes;
}

void capture_text(struct capture *capture, const char *path, const char *text,
		  enum capture_mode mode)
{
	size_t size = strlen(text);
	char *clean;
	FILE *out;

	if (mode != CAPTURE_TEXT) {
		add_node(capture, path, FILE_REGULAR, text, size);
		return;
	}
	/* A part of a line could be a secret without the word that marks it. */
	if (size > MAX_TEXT_BYTES) {
		text = strchrnul(text + size - MAX_TEXT_BYTES, '\n');
		text += !!*text;
		fprintf(capture->omissions, "%s: all but the last %d MiB\n", path, MAX_TEXT_MIB);
	}
	out = open_memstream(&clean, &size);
	if (out)
		secrets_remove(&capture->secrets, text, out);
	if (!out || fclose(out))
		message_exit(EXIT_FAILURE, "out of memory");
	add_node(capture, path, FILE_REGULAR, clean, size);
	free(clean);
}

static bool is_unused_entry(const char *path, const char *text)
{
	return !text || (!text[strspn(text, "0:\n")] && strcmp(basename(path), "0") != 0);
}

static void capture_file(struct capture *capture, const char *path, enum capture_mode mode)
{
	bool learns = mode == CAPTURE_LEARN_SETTINGS || mode == CAPTURE_LEARN_VALUES;
	struct string real = string_format("%s", path);
	const char *text = "";
	struct stat status;
	int links = 0;

	if ((!learns && !follow(capture, &real, path, &links)) || stat(real.text, &status) ||
	    !S_ISREG(status.st_mode))
		return;
	if (mode != CAPTURE_NAMES)
		text = read_end(real.text,
				mode == CAPTURE_TEXT ? MAX_TEXT_BYTES + 1 : MAX_FACT_BYTES);
	if (learns && text)
		(mode == CAPTURE_LEARN_VALUES ? secrets_learn_values :
						secrets_learn_settings)(&capture->secrets, text);
	else if (mode == CAPTURE_TEXT && !text)
		fprintf(capture->omissions, "%s: %s\n", path, strerror(errno));
	else if (!learns && (mode != CAPTURE_TABLE || !is_unused_entry(path, text)))
		capture_text(capture, real.text, text ?: "", mode);
}

void capture_files(struct capture *capture, const char *pattern, enum capture_mode mode)
{
	glob_t found = { 0 };

	glob(pattern, GLOB_BRACE, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		capture_file(capture, found.gl_pathv[i], mode);
	globfree(&found);
}

bool capture_output(struct capture *capture, const char *path, const char *const argv[],
		    enum capture_mode mode)
{
	char *output = memory_alloc(MAX_OUTPUT_BYTES, 1);
	int status = child_run(argv, PROGRAM_SECONDS, output, MAX_OUTPUT_BYTES);
	bool is_missing = status > 0 && WEXITSTATUS(status) == EXIT_NOT_FOUND;

	if (status < 0)
		fprintf(capture->omissions, "%s: %s\n", argv[0], strerror(-status));
	else if (is_missing)
		fprintf(capture->omissions, "%s: not installed\n", argv[0]);
	else if (status && mode == CAPTURE_TEXT)
		fprintf(capture->omissions, "%s: it failed; see %s\n", argv[0], path + 1);
	if (!is_missing)
		capture_text(capture, path, output, mode);
	free(output);
	return status >= 0 && WIFEXITED(status) && !is_missing;
}
