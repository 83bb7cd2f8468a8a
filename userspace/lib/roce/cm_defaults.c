// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/roce/cm_defaults.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "userspace/lib/host/sysfs.h"
#include "userspace/lib/util/child.h"

#define CONFIGFS "/sys/kernel/config"
#define CM_LOCK "/run/tussah-rdma_cm.lock"
#define MODPROBE_SECONDS 120

static const char *const cm_default_files[] = { "default_roce_tos", "default_roce_mode" };

struct cm_directory {
	struct string device, port;
	int lock;
	bool made;
};

const char *roce_version_name(int version)
{
	return version == 1 ? "IB/RoCE v1" : "RoCE v2";
}

int roce_version_from_name(const char *name)
{
	for (int version = 1; version <= 2; version++)
		if (!strcmp(name, roce_version_name(version)))
			return version;
	return -1;
}

int cm_defaults_prepare(void)
{
	char output[256];

	if (!sysfs_has("/sys/module", "rdma_cm"))
		child_run((const char *[]){ "modprobe", "rdma_cm", NULL }, MODPROBE_SECONDS, output,
			  sizeof(output));
	if (sysfs_has(CONFIGFS, "rdma_cm"))
		return 0;
	if (mount("configfs", CONFIGFS, "configfs", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) &&
	    errno != EBUSY)
		return -errno;
	return sysfs_has(CONFIGFS, "rdma_cm") ? 0 : -ENOENT;
}

/* The lock keeps another tussah command from removing the directory while this one uses it. */
static int enter_directory(struct cm_directory *dir, const char *device, int port)
{
	dir->device = string_format(CONFIGFS "/rdma_cm/%s", device);
	dir->port = string_format("%s/ports/%d", dir->device.text, port);
	dir->made = false;
	dir->lock = -1;
	if (!sysfs_has(CONFIGFS, "rdma_cm"))
		return -ENOENT;
	dir->lock = open(CM_LOCK, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (dir->lock >= 0)
		flock(dir->lock, LOCK_EX);
	dir->made = !mkdir(dir->device.text, 0755);
	return dir->made || errno == EEXIST ? 0 : -errno;
}

/* The values outlast the directory, which would keep rdma_cm from being unloaded. */
static void leave_directory(const struct cm_directory *dir)
{
	if (dir->made)
		rmdir(dir->device.text);
	if (dir->lock >= 0)
		close(dir->lock);
}

int cm_default_read(const char *device, int port, enum cm_default which)
{
	const char *file = cm_default_files[which];
	struct cm_directory dir;
	int error = enter_directory(&dir, device, port), value = -1;

	if (!error && which == CM_DEFAULT_TOS)
		value = (int)sysfs_number(dir.port.text, file);
	else if (!error)
		value = roce_version_from_name(sysfs_text(dir.port.text, file).text);
	leave_directory(&dir);
	return value < 0 ? error ?: -ENODEV : value;
}

int cm_default_write(const char *device, int port, enum cm_default which, int value)
{
	struct string text = which == CM_DEFAULT_TOS ?
				     string_format("%d", value) :
				     string_format("%s", roce_version_name(value));
	struct cm_directory dir;
	int error = enter_directory(&dir, device, port);

	if (!error)
		error = sysfs_write(dir.port.text, cm_default_files[which], text.text);
	leave_directory(&dir);
	return error;
}
