// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/preload/sysfs.h"

#include "userspace/lib/softdev/devices.h"
#include "userspace/softdev/base/log.h"
#include "userspace/softdev/base/softdev.h"
#include "userspace/softdev/cm/ucma.h"
#include "userspace/softdev/link/common/broker_client.h"
#include "userspace/softdev/preload/sysfs_tree.h"
#include "userspace/softdev/verbs/verbs.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CLASS SYSFS_CLASSES DEVICE_CLASS
#define NODES "/dev/infiniband"
/* Our connection to the broker avoids the low descriptors, which shell scripts use. */
#define MIN_BROKER_FD 200

THREAD_LOCAL bool sysfs_hides_uverbs;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char directory[PATH_MAX];
static int broker_fd = -1;
static ino_t broker_fd_inode;
static int fill_error; /* the first errno value from writing the files */

static const char *after(const char *path, const char *prefix)
{
	size_t length = strlen(prefix);

	if (strncmp(path, prefix, length) != 0 || (path[length] && path[length] != '/'))
		return NULL;
	return path + length + strspn(path + length, "/");
}

/* Whether the path starts with the name of one of our devices, after that prefix. */
static bool names_device(const char *path, const char *prefix)
{
	size_t length = strlen(prefix);
	int device = strncmp(path, prefix, length) != 0 ? -1 : soft_device_number(path + length);

	return device >= 0 && after(path + length + strlen(SOFT_DEVICE), "") &&
	       (u32)device < soft_configure();
}

/* The kernel's own file is used where there is one. */
static bool kernel_lacks(const char *path)
{
	int error = errno;
	bool is_missing = syscall(SYS_faccessat, AT_FDCWD, path, F_OK);

	errno = error;
	return is_missing;
}

/* `ls -a` asks about these two. */
static bool is_dots(const char *name)
{
	return !strcmp(name, ".") || !strcmp(name, "..");
}

bool sysfs_is_ours(const char *path)
{
	const char *rest;

	if (!path)
		return false;
	rest = after(path, CLASS);
	if (rest)
		return !*rest || names_device(rest, "") || (is_dots(rest) && kernel_lacks(CLASS));
	rest = after(path, SYSFS_CLASSES VERBS_CLASS);
	if (rest)
		return !sysfs_hides_uverbs && (!*rest || names_device(rest, UVERBS_PREFIX) ||
					       ((is_dots(rest) || !strcmp(rest, "abi_version")) &&
						kernel_lacks(SYSFS_CLASSES VERBS_CLASS)));
	rest = after(path, NODES);
	if (rest && (!*rest || is_dots(rest)))
		return kernel_lacks(NODES);
	return !strcmp(path, UCMA_PATH) || names_device(path, NODES "/" UVERBS_PREFIX);
}

bool sysfs_may_match(const char *pattern)
{
	return strstr(pattern, CLASS) || strstr(pattern, NODES);
}

static void check_step(bool succeeded)
{
	if (!succeeded && !fill_error)
		fill_error = errno ?: EIO;
}

/* The broker removes the directory when this connection closes, as it does at exit or exec. */
static bool register_with_broker(const char *place)
{
	struct broker_message message = { .request = BROKER_SCRATCH };
	int parent = open(place, O_PATH | O_CLOEXEC), moved;
	struct stat found;

	check_step(parent >= 0);
	if (parent < 0)
		return false;
	memcpy(message.directory, directory + strlen(place) + 1, sizeof(message.directory));
	broker_fd = broker_call_standalone(&message, parent);
	close(parent);
	if (broker_fd < 0) {
		fill_error = -broker_fd;
		return false;
	}
	moved = fcntl(broker_fd, F_DUPFD_CLOEXEC, MIN_BROKER_FD);
	if (moved >= 0) {
		close(broker_fd);
		broker_fd = moved;
	}
	broker_fd_inode = fstat(broker_fd, &found) ? 0 : found.st_ino;
	return true;
}

/* The program may have closed the descriptor, and its number may now belong to another file. */
static bool has_broker_fd(void)
{
	struct stat found;

	return !fstat(broker_fd, &found) && found.st_ino == broker_fd_inode;
}

static bool make_directory_in(const char *place)
{
	int root;

	fill_error = 0;
	if (has_broker_fd())
		close(broker_fd);
	broker_fd = -1;
	snprintf(directory, sizeof(directory), "%s/" SCRATCH_TEMPLATE, place);
	check_step(mkdtemp(directory));
	if (fill_error)
		return false;
	if (!register_with_broker(place)) {
		rmdir(directory);
		return false;
	}
	root = open(directory, O_PATH | O_CLOEXEC);
	check_step(root >= 0);
	if (root >= 0) {
		fill_error = -sysfs_tree_fill(root);
		close(root);
	}
	return !fill_error;
}

/* A directory that could not be written in full is never shown to the program. */
static bool make_directory(void)
{
	static const char *const places[] = { "/dev/shm", "/tmp", "/var/tmp" };
	static int last_reported;

	for (u32 i = 0; i < ARRAY_SIZE(places) && (!i || fill_error != ETIMEDOUT); i++)
		if (make_directory_in(places[i]))
			return true;
	if (has_broker_fd())
		close(broker_fd);
	broker_fd = -1;
	*directory = '\0';
	if (fill_error != last_reported)
		log_error("cannot write the files of " CLASS "/" SOFT_DEVICE
			  " in /dev/shm, /tmp or /var/tmp: %s",
			  strerror(fill_error));
	last_reported = fill_error;
	return false;
}

/*
 * If the program has closed our connection, the directory is gone, and another user may have taken
 * its name.
 */
static bool directory_is_ours(void)
{
	struct stat found;

	return !lstat(directory, &found) && S_ISDIR(found.st_mode) && found.st_uid == geteuid();
}

/* Returns false if the files may be out of date, and cannot be written. */
static bool is_up_to_date(void)
{
	int root = open(directory, O_PATH | O_CLOEXEC),
	    error = root < 0 ? 0 : sysfs_tree_update(root);

	if (root >= 0)
		close(root);
	return !error;
}

static void take_lock(void)
{
	pthread_mutex_lock(&lock);
}

static void release_lock(void)
{
	pthread_mutex_unlock(&lock);
}

static void guard_forks(void)
{
	pthread_atfork(take_lock, release_lock, release_lock);
}

const char *sysfs_redirect(const char *path, char buffer[PATH_MAX])
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	const char *rest = after(path, "/sys/class"), *node = after(path, NODES);
	int error = errno, cancel_state;

	if (!soft_configure())
		return path;
	if (node && *node && strcmp(node, ".") != 0)
		return is_dots(node) ? "/dev" : "/dev/null";
	rest = rest ?: NODE_DIRECTORY;
	pthread_once(&once, guard_forks);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	take_lock();
	if (((directory_is_ours() && is_up_to_date()) || make_directory()) &&
	    snprintf(buffer, PATH_MAX, "%s/%s", directory, rest) < PATH_MAX)
		path = buffer;
	release_lock();
	pthread_setcancelstate(cancel_state, NULL);
	errno = error;
	return path;
}

void sysfs_keep_across_exec(void)
{
	take_lock();
	if (has_broker_fd())
		fcntl(broker_fd, F_SETFD, 0);
	release_lock();
}
