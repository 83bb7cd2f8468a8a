// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/host/modules.h"

#include <string.h>
#include <sys/utsname.h>

#include "userspace/lib/host/host.h"
#include "userspace/lib/util/text.h"

#define MAX_LIST_BYTES (64 << 20)

struct string host_kernel_release(void)
{
	struct utsname kernel;

	if (sysfs_tree())
		return sysfs_text("/proc/sys/kernel", "osrelease");
	uname(&kernel);
	return string_printable(kernel.release);
}

/*
 * Looks for a module in one of depmod's lists, which name files such as
 * "kernel/drivers/nvme/host/nvme-rdma.ko.xz". The first call reads the file into `list`, whose
 * data stays NULL if that fails.
 */
static bool is_listed(struct text *list, const char *file, const char *module)
{
	struct string name = string_format("%s.ko", module);

	if (!list->data) {
		struct string path =
			string_format("/lib/modules/%s/%s", host_kernel_release().text, file);

		if (sysfs_open(list, path.text, MAX_LIST_BYTES))
			return false;
		for (char *dash = list->data; (dash = strchr(dash, '-'));)
			*dash = '_';
	}
	for (const char *at = list->data; (at = strstr(at, name.text)); at++)
		if (at == list->data || at[-1] == '/' || at[-1] == '\n')
			return true;
	return false;
}

enum module_state module_state(const char *module)
{
	static struct text built_in, loadable;

	if (sysfs_has("/sys/module", module) || is_listed(&built_in, "modules.builtin", module))
		return MODULE_LOADED;
	if (is_listed(&loadable, "modules.dep", module))
		return MODULE_UNLOADED;
	return loadable.data ? MODULE_MISSING : MODULE_UNKNOWN;
}
