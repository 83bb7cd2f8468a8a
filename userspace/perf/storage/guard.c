// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/perf/storage/guard.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "userspace/cli/sysfs.h"
#include "userspace/perf/fail.h"
#include "userspace/perf/words.h"

#define MAX_LOOP_NESTING 8

/* What holds the bytes: a file, a whole disk, or a partition. */
struct store {
	struct stat status;
	char dir[PATH_MAX];  /* of a block device in sysfs */
	char disk[PATH_MAX]; /* the same, or for a partition, its disk's */
};

static bool describe(const char *path, struct store *store)
{
	struct words link;

	*store->dir = *store->disk = 0;
	if (stat(path, &store->status))
		return false;
	link = words_format("/sys/dev/block/%u:%u", major(store->status.st_rdev),
			    minor(store->status.st_rdev));
	if (!S_ISBLK(store->status.st_mode) || !realpath(link.text, store->dir))
		return true;
	return realpath(sysfs_has(store->dir, "partition") ? words_format("%s/..", link.text).text :
							     link.text,
			store->disk);
}

static bool overlap(const struct store *a, const struct store *b)
{
	if (S_ISBLK(a->status.st_mode) && S_ISBLK(b->status.st_mode))
		return a->status.st_rdev == b->status.st_rdev ||
		       (*a->dir && (!strcmp(a->dir, b->disk) || !strcmp(a->disk, b->dir)));
	return a->status.st_dev == b->status.st_dev && a->status.st_ino == b->status.st_ino;
}

/* False unless the attribute holds the path of something that can be found. */
static bool describe_named_in(const char *attribute, struct store *store)
{
	struct text text;
	const char *line = text_open(&text, attribute, 2 * PATH_MAX) ? NULL : text_line(&text);
	bool found = line && describe(line, store);

	text_close(&text);
	return found;
}

/* False unless `dir`, in sysfs, is a loop device whose file can be found. */
static bool behind_loop(const char *dir, struct store *store)
{
	char path[PATH_MAX + 32];

	snprintf(path, sizeof(path), "%s/loop/backing_file", dir);
	return describe_named_in(path, store);
}

/* The kernel's NVMe target makes no claim on a device, and nor does LIO's file backstore. */
static void refuse_exports(const struct store *store, const char *pattern, const char *path)
{
	glob_t exports = sysfs_list("/sys/kernel/config", pattern);
	struct store exported;

	for (size_t i = 0; i < exports.gl_pathc; i++)
		if (describe_named_in(exports.gl_pathv[i], &exported) && overlap(store, &exported))
			fail("refusing to write to %s: a target serves it; see %s", path,
			     exports.gl_pathv[i]);
	globfree(&exports);
}

/* A loop device makes no claim on what is behind it, even while it is mounted. */
static void refuse_other_loops(const struct store *store, const char *own_loop, const char *path)
{
	glob_t loops = sysfs_list("/sys/block", "loop*");
	struct store behind;

	for (size_t i = 0; i < loops.gl_pathc; i++) {
		const char *name = basename(loops.gl_pathv[i]);

		if (strcmp(name, own_loop) != 0 && behind_loop(loops.gl_pathv[i], &behind) &&
		    overlap(store, &behind))
			fail("refusing to write to %s: /dev/%s uses the same bytes", path, name);
	}
	globfree(&loops);
}

/* The kernel grants this only if neither the device nor a partition of it is mounted or held. */
static void claim_device(const char *device, const char *path)
{
	if (open(device, O_RDONLY | O_EXCL | O_CLOEXEC) >= 0)
		return;
	if (errno == EBUSY)
		fail("refusing to write to %s: it is mounted, or in use by swap, LVM, RAID, multipath or a target",
		     path);
	fail("refusing to write to %s: cannot tell whether it is in use: %m", path);
}

/* The kernel grants this only if nothing else has the file open, itself included. */
static void refuse_open_file(int fd, const char *path)
{
	signal(SIGIO, SIG_IGN);
	if (fcntl(fd, F_SETLEASE, F_WRLCK) && errno == EAGAIN)
		fail("refusing to write to %s: something else has it open", path);
	fcntl(fd, F_SETLEASE, F_UNLCK);
}

void guard_claim(int fd, const char *path)
{
	struct words own = words_format("/proc/self/fd/%d", fd), loop = { "" };
	struct store store, behind;

	if (!describe(own.text, &store))
		fail("refusing to write to %s: cannot tell whether it is in use: %m", path);
	if (S_ISBLK(store.status.st_mode))
		claim_device(own.text, path);
	for (int depth = 0; depth < MAX_LOOP_NESTING; depth++) {
		refuse_other_loops(&store, loop.text, path);
		refuse_exports(&store, "target/core/*/*/udev_path", path);
		refuse_exports(&store, "nvmet/subsystems/*/namespaces/*/device_path", path);
		if (!*store.disk || !behind_loop(store.disk, &behind))
			break;
		loop = words_format("%s", basename(store.disk));
		store = behind;
		if (*store.dir)
			claim_device(words_format("/dev/%s", basename(store.dir)).text, path);
	}
	if (!*loop.text && S_ISREG(store.status.st_mode))
		refuse_open_file(fd, path);
}
