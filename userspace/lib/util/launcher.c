// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/util/launcher.h"

#include <errno.h>
#include <libgen.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "userspace/lib/util/messages.h"
#include "userspace/lib/util/paths.h"

void launcher_setenv(const char *name, const char *value)
{
	if (setenv(name, value, true))
		message_exit(EXIT_LAUNCHER, "out of memory");
}

void launcher_prepend(export_function *export, const char *name, const char *item,
		      const char *separator)
{
	const char *old = getenv(name) ?: "";
	char *list;

	if (asprintf(&list, "%s%s%s", item, *old ? separator : "", old) < 0)
		message_exit(EXIT_LAUNCHER, "out of memory");
	export(name, strstr(old, item) ? old : list);
	free(list);
}

void launcher_preload(export_function *export, const char *library, const char *package)
{
	char path[PATH_MAX];

	if (paths_find(INSTALL_COMMAND, INSTALL_LIBRARY, library, path))
		message_exit(EXIT_LAUNCHER, "%s is missing; reinstall %s", library, package);
	if (strpbrk(path, ":;$"))
		message_exit(EXIT_LAUNCHER, "%s cannot be preloaded: its path has `:`, `;` or `$`",
			     path);
	/* A space ends a name in LD_PRELOAD, but not in LD_LIBRARY_PATH. */
	if (strchr(path, ' ')) {
		launcher_prepend(export, "LD_PRELOAD", library, ":");
		launcher_prepend(export, "LD_LIBRARY_PATH", dirname(path), ":");
	} else {
		launcher_prepend(export, "LD_PRELOAD", path, ":");
	}
}

int launcher_exec(char **argv)
{
	execvp(argv[0], argv);
	return message_error(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN,
			     "cannot run %s: %m", argv[0]);
}
