// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Wraps the C library's file functions, to emulate sysfs and /dev/infiniband for tussah0. */
#include "userspace/softdev/cm/ucma.h"
#include "userspace/softdev/preload/next.h"
#include "userspace/softdev/preload/sysfs.h"
#include "userspace/softdev/preload/sysfs_counters.h"

#include <alloca.h>
#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define REDIRECT(path) \
	((path) = sysfs_is_ours(path) ? sysfs_redirect(path, alloca(PATH_MAX)) : (path))

#define ON_PATH(result, name, parameters, arguments) \
	EXPORT(result, name, parameters)             \
	{                                            \
		REDIRECT(path);                      \
		return LIBC(name) arguments;         \
	}

#define STAT(name) ON_PATH(int, name, (const char *path, void *out), (path, out))
#define STAT_AT(name) \
	ON_PATH(int, name, (int at, const char *path, void *out, int flags), (at, path, out, flags))
/* Programs built for glibc before 2.33 call these. */
#define OLD_STAT(name) \
	ON_PATH(int, name, (int version, const char *path, void *out), (version, path, out))
#define OLD_STAT_AT(name)                                                                 \
	ON_PATH(int, name, (int version, int at, const char *path, void *out, int flags), \
		(version, at, path, out, flags))
#define ACCESS(name) ON_PATH(int, name, (const char *path, int mode), (path, mode))
#define FOPEN(name)                                                                            \
	EXPORT(FILE *, name, (const char *path, const char *mode))                             \
	{                                                                                      \
		REDIRECT(path);                                                                \
		return sysfs_counters_refresh(AT_FDCWD, path) ? LIBC(name)(path, mode) : NULL; \
	}
#define SCANDIR(name)                                                                 \
	ON_PATH(int, name, (const char *path, void *list, void *filter, void *order), \
		(path, list, filter, order))
#define INTO_BUFFER(name) \
	ON_PATH(ssize_t, name, (const char *path, char *out, size_t room), (path, out, room))
#define GETXATTR(name)                                                                      \
	ON_PATH(ssize_t, name, (const char *path, const char *key, void *out, size_t room), \
		(path, key, out, room))

/* clang-format off */
STAT(stat) STAT(stat64) STAT(lstat) STAT(lstat64)
STAT_AT(fstatat) STAT_AT(fstatat64)
OLD_STAT(__xstat) OLD_STAT(__xstat64) OLD_STAT(__lxstat) OLD_STAT(__lxstat64)
OLD_STAT_AT(__fxstatat) OLD_STAT_AT(__fxstatat64)
ACCESS(access) ACCESS(euidaccess)
FOPEN(fopen) FOPEN(fopen64)
SCANDIR(scandir) SCANDIR(scandir64)
INTO_BUFFER(readlink) INTO_BUFFER(listxattr) INTO_BUFFER(llistxattr)
GETXATTR(getxattr) GETXATTR(lgetxattr)
ON_PATH(int, statx, (int at, const char *path, int flags, unsigned int mask, void *out),
	(at, path, flags, mask, out))
ON_PATH(int, faccessat, (int at, const char *path, int mode, int flags), (at, path, mode, flags))
ON_PATH(DIR *, opendir, (const char *path), (path))
ON_PATH(char *, realpath, (const char *path, char *out), (path, out))
ON_PATH(char *, __realpath_chk, (const char *path, char *out, size_t room), (path, out, room))
	/* clang-format on */

	EXPORT(int, chdir, (const char *path))
{
	bool enters = sysfs_is_ours(path);

	REDIRECT(path);
	if (LIBC(chdir)(path))
		return -1;
	if (enters)
		sysfs_keep_across_exec();
	return 0;
}

/* `prologue` fetches the mode argument, which is present only if the file may be created. */
#define OPEN(name, at, parameters, prologue, arguments)                              \
	EXPORT(int, name, parameters)                                                \
	{                                                                            \
		prologue;                                                            \
		if (sysfs_is_ours(path) && !strcmp(path, UCMA_PATH))                 \
			return ucma_open();                                          \
		REDIRECT(path);                                                      \
		return sysfs_counters_refresh(at, path) ? LIBC(name) arguments : -1; \
	}

#define GET_MODE                                                 \
	va_list rest;                                            \
	mode_t mode = 0;                                         \
	va_start(rest, flags);                                   \
	if (flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE) \
		mode = va_arg(rest, mode_t);                     \
	va_end(rest)

/* clang-format off */
OPEN(open, AT_FDCWD, (const char *path, int flags, ...), GET_MODE, (path, flags, mode))
OPEN(open64, AT_FDCWD, (const char *path, int flags, ...), GET_MODE, (path, flags, mode))
OPEN(openat, at, (int at, const char *path, int flags, ...), GET_MODE, (at, path, flags, mode))
OPEN(openat64, at, (int at, const char *path, int flags, ...), GET_MODE, (at, path, flags, mode))
OPEN(__open_2, AT_FDCWD, (const char *path, int flags), , (path, flags))
OPEN(__open64_2, AT_FDCWD, (const char *path, int flags), , (path, flags))
OPEN(__openat_2, at, (int at, const char *path, int flags), , (at, path, flags))
OPEN(__openat64_2, at, (int at, const char *path, int flags), , (at, path, flags))
/* clang-format on */

static void close_directory(void *directory)
{
	closedir(directory);
}

/* glob() bypasses our opendir() unless it is passed in with GLOB_ALTDIRFUNC. */
#define GLOB(name, type, suffix)                                                                   \
	EXPORT(int, name, (const char *pattern, int flags, void *on_error, __typeof__(type) *out)) \
	{                                                                                          \
		if (!(flags & GLOB_ALTDIRFUNC) && sysfs_may_match(pattern)) {                      \
			flags |= GLOB_ALTDIRFUNC;                                                  \
			out->gl_opendir = (void *)our_opendir;                                     \
			out->gl_readdir = (void *)readdir##suffix;                                 \
			out->gl_closedir = close_directory;                                        \
			out->gl_stat = (void *)stat##suffix;                                       \
			out->gl_lstat = (void *)lstat##suffix;                                     \
		}                                                                                  \
		return LIBC(name)(pattern, flags, on_error, out);                                  \
	}

GLOB(glob, glob_t, )
GLOB(glob64, glob64_t, 64)

static __typeof__(write) *libc_write(void)
{
	return NEXT(next_in_libc, write, "write");
}

static __typeof__(close) *libc_close(void)
{
	return NEXT(next_in_libc, close, "close");
}

EXPORT(ssize_t, write, (int fd, const void *bytes, size_t size))
{
	return ucma_is_channel(fd) ? ucma_write(fd, bytes, size) : libc_write()(fd, bytes, size);
}

EXPORT(int, close, (int fd))
{
	if (!ucma_is_channel(fd))
		return libc_close()(fd);
	ucma_close(fd);
	return 0;
}

/*
 * librdmacm requires a character device. If the kernel has an rdma_cm, it also requires that
 * device's number. We read that from sysfs, since a container may lack the node in /dev.
 */
static int pose_as_device(struct stat64 *out)
{
	FILE *number = fopen("/sys/class/misc/rdma_cm/dev", "re");
	char text[32], *colon;

	out->st_mode = S_IFCHR | 0666;
	if (number && fgets(text, sizeof(text), number)) {
		unsigned long major = strtoul(text, &colon, 10);

		out->st_rdev = makedev(major, *colon ? strtoul(colon + 1, NULL, 10) : 0);
	}
	if (number)
		fclose(number);
	return 0;
}

#define FSTAT(name, parameters, arguments)                                            \
	EXPORT(int, name, parameters)                                                 \
	{                                                                             \
		int failed = LIBC(name) arguments;                                    \
		return !failed && ucma_is_channel(fd) ? pose_as_device(out) : failed; \
	}

/* rdma-core is built with 64-bit offsets, so on a 32-bit system it calls only the latter two. */
#ifdef __LP64__
FSTAT(fstat, (int fd, void *out), (fd, out))
FSTAT(__fxstat, (int version, int fd, void *out), (version, fd, out))
#endif
FSTAT(fstat64, (int fd, void *out), (fd, out))
FSTAT(__fxstat64, (int version, int fd, void *out), (version, fd, out))

/* Signal handlers call write() and close(), and must not be the first to look them up. */
__attribute__((constructor)) static void look_up_early(void)
{
	libc_write();
	libc_close();
}
