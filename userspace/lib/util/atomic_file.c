// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/util/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_temporary(struct atomic_file *file, const struct stat *old, mode_t mode)
{
	int descriptor, error;

	if (snprintf(file->temporary, PATH_MAX, "%s.XXXXXX", file->path) >= PATH_MAX)
		return -ENAMETOOLONG;
	descriptor = mkostemp(file->temporary, O_CLOEXEC);
	if (descriptor < 0)
		return -errno;
	if ((!old || !fchown(descriptor, old->st_uid, old->st_gid) || errno == EPERM ||
	     errno == EINVAL) &&
	    !fchmod(descriptor, old ? old->st_mode & 07777 : mode))
		file->stream = fdopen(descriptor, "w");
	if (file->stream)
		return 0;
	error = -errno;
	close(descriptor);
	unlink(file->temporary);
	return error;
}

int atomic_file_open(struct atomic_file *file, const char *path, mode_t mode)
{
	struct stat old;
	bool exists = !stat(path, &old);

	file->stream = NULL;
	file->temporary[0] = 0;
	if (exists && !S_ISREG(old.st_mode)) {
		file->stream = fopen(path, "we");
		return file->stream ? 0 : -errno;
	}
	if (!realpath(path, file->path) && snprintf(file->path, PATH_MAX, "%s", path) >= PATH_MAX)
		return -ENAMETOOLONG;
	return open_temporary(file, exists ? &old : NULL, mode);
}

int atomic_file_commit(struct atomic_file *file)
{
	bool replacing = file->temporary[0];
	int error = 0;

	if (fflush(file->stream) || (replacing && fsync(fileno(file->stream))))
		error = -errno;
	else if (ferror(file->stream))
		error = -EIO;
	if (fclose(file->stream) && !error)
		error = -errno;
	file->stream = NULL;
	if (replacing && !error && rename(file->temporary, file->path))
		error = -errno;
	if (replacing && error)
		unlink(file->temporary);
	return error;
}

void atomic_file_abort(struct atomic_file *file)
{
	fclose(file->stream);
	file->stream = NULL;
	if (file->temporary[0])
		unlink(file->temporary);
}

int atomic_file_sync_dir(const char *dir)
{
	int descriptor = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int error = descriptor < 0 || (fsync(descriptor) && errno != EINVAL) ? -errno : 0;

	if (descriptor >= 0)
		close(descriptor);
	return error;
}
