// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/cli/storage/backing.h"

#include <errno.h>
#include <limits.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "userspace/cli/storage/disks.h"
#include "userspace/cli/storage/names.h"
#include "userspace/cli/sysfs.h"
#include "userspace/lib/text.h"

#define MIN_BYTES 4096

/* Attributes that hold the path of a file in use. */
static const struct {
	const char *dir, *pattern, *user;
} users[] = {
	{ "/sys/block", "loop*/loop/backing_file", "a loop device" },
	{ "/sys/kernel/config/target/core", "*/*/udev_path", "a SCSI target" },
	{ "/sys/kernel/config/nvmet/subsystems", "*/namespaces/*/device_path", "an NVMe target" },
};

bool is_same_file(const char *one, const char *other)
{
	struct stat a, b;

	if (stat(one, &a) || stat(other, &b))
		return false;
	if (S_ISBLK(a.st_mode) && S_ISBLK(b.st_mode))
		return a.st_rdev == b.st_rdev;
	return a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static int check_kind(const char *path, struct stat *file)
{
	if (stat(path, file))
		return problem("%s: %s", path, strerror(errno));
	if (S_ISBLK(file->st_mode))
		return 0;
	if (!S_ISREG(file->st_mode))
		return problem("%s is neither a file nor a block device%s", path,
			       S_ISDIR(file->st_mode) ? "; --nfs exports a folder" : "");
	if (file->st_size < MIN_BYTES)
		return problem("%s is too small for a disk; give it a size with truncate -s", path);
	return 0;
}

int backing_choose(json_object *record, const char *path, bool persist)
{
	char real[PATH_MAX];
	struct stat file;

	if (check_kind(path, &file))
		return -EIO;
	/* A link to a device, as in /dev/disk/by-id, is the name that lasts. */
	if (!S_ISBLK(file.st_mode) || *path != '/')
		path = realpath(path, real) ? real : path;
	if (!*name_path(path).text || strchr(path, ','))
		return problem("the kernel takes no path with a comma, a control character or more "
			       "than %d bytes: %s",
			       MAX_PATH, path);
	if (persist && S_ISBLK(file.st_mode) && !strncmp(path, "/dev/", 5) &&
	    !strchr(path + 5, '/'))
		return problem("%s may be another disk after a reboot: with --persist, name it by "
			       "its link in /dev/disk/by-id or /dev/mapper",
			       path);
	put_text(record, "path", path);
	return 0;
}

static int check_user(const char *path, const char *dir, const char *pattern, const char *user)
{
	glob_t found = sysfs_list(dir, pattern);
	int error = 0;

	for (size_t i = 0; i < found.gl_pathc && !error; i++) {
		const char *line;
		struct text text;

		/* Not sysfs_text(), which keeps only ASCII. */
		text_open(&text, found.gl_pathv[i], PATH_MAX);
		line = text_line(&text);
		if (line && is_same_file(line, path))
			error = problem("%s is in use by %s: see %s", path, user,
					found.gl_pathv[i]);
		text_close(&text);
	}
	globfree(&found);
	return error;
}

/* The table is escaped as fstab is, and starts with the path. */
static bool is_swap(const char *path)
{
	FILE *swaps = setmntent("/proc/swaps", "re");
	const struct mntent *entry;
	bool found = false;

	while (swaps && (entry = getmntent(swaps)))
		found |= *entry->mnt_fsname == '/' && is_same_file(entry->mnt_fsname, path);
	if (swaps)
		endmntent(swaps);
	return found;
}

int backing_check_unused(json_object *record)
{
	const char *path = get_text(record, "path");
	struct stat file;

	if (check_kind(path, &file))
		return -EIO;
	for (size_t i = 0; i < sizeof(users) / sizeof(*users); i++)
		if (check_user(path, users[i].dir, users[i].pattern, users[i].user))
			return -EIO;
	if (is_swap(path))
		return problem("%s is in use as swap", path);
	return S_ISBLK(file.st_mode) ? disk_check_unused(path) : 0;
}
