// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/cli/storage/backing.h"

#include <errno.h>
#include <limits.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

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
	if (path_check(path))
		return -EIO;
	if (strchr(path, ','))
		return problem("the kernel takes no path with a comma: %s", path);
	if (persist && S_ISBLK(file.st_mode) && !strncmp(path, "/dev/", 5) &&
	    !strchr(path + 5, '/'))
		return problem("%s may be another disk after a reboot: with --persist, name it by "
			       "its link in /dev/disk/by-id or /dev/mapper",
			       path);
	put_text(record, "path", path);
	return 0;
}

/* A block device's folder in sysfs, with a final slash. A partition's is inside its disk's. */
static struct line device_dir(const char *path)
{
	char real[PATH_MAX];
	struct stat file;

	if (stat(path, &file) || !S_ISBLK(file.st_mode) ||
	    !realpath(
		    line_of("/sys/dev/block/%u:%u", major(file.st_rdev), minor(file.st_rdev)).text,
		    real))
		return (struct line){ "" };
	return line_of("%s/", real);
}

static bool holds(const char *dir, const char *other)
{
	return *dir && !strncmp(dir, other, strlen(dir));
}

static bool share_bytes(const char *one, const char *other)
{
	struct line a = device_dir(one), b = device_dir(other);

	return is_same_file(one, other) || holds(a.text, b.text) || holds(b.text, a.text);
}

/* Not sysfs_text(), which keeps only ASCII. */
static struct line path_in(const char *attribute)
{
	struct line path;
	const char *line;
	struct text text;

	text_open(&text, attribute, PATH_MAX);
	line = text_line(&text);
	path = line_of("%s", line ? line : "");
	text_close(&text);
	return path;
}

/* `own` is an attribute that does not count. */
static int check_users(const char *path, const char *own)
{
	int error = 0;

	for (size_t kind = 0; kind < sizeof(users) / sizeof(*users); kind++) {
		glob_t found = sysfs_list(users[kind].dir, users[kind].pattern);

		for (size_t i = 0; i < found.gl_pathc && !error; i++)
			if (!is_same_file(found.gl_pathv[i], own) &&
			    share_bytes(path_in(found.gl_pathv[i]).text, path))
				error = problem("%s is in use by %s: see %s", path,
						users[kind].user, found.gl_pathv[i]);
		globfree(&found);
	}
	return error;
}

/* If the path is a loop device or a partition of one, its file must have no other user. */
static int check_loop(const char *path)
{
	struct line dir = device_dir(path);
	struct line attribute = line_of("%s%sloop/backing_file", dir.text,
					sysfs_has(dir.text, "partition") ? "../" : "");

	return *dir.text ? check_users(path_in(attribute.text).text, attribute.text) : 0;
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

int backing_check_unused(const char *path)
{
	struct stat file;

	if (check_kind(path, &file) || check_users(path, "") || check_loop(path))
		return -EIO;
	if (is_swap(path))
		return problem("%s is in use as swap", path);
	return S_ISBLK(file.st_mode) ? disk_check_unused(path) : 0;
}
