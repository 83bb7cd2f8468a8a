/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What `tussah run` and `tussah env` share: their options, and the environment that those give. */
#ifndef TUSSAH_SOFTDEV_RUN_LAUNCH_H
#define TUSSAH_SOFTDEV_RUN_LAUNCH_H

#include "userspace/lib/softdev/devices.h"
#include "userspace/lib/softdev/report.h"
#include "userspace/lib/util/launcher.h"
#include "userspace/lib/util/messages.h"

#include <limits.h>

struct launch {
	struct device_settings devices;
	struct string netdevs; /* holds devices.netdevs */
	struct string faults;  /* holds `fault` */
	const char *peer, *share, *link, *roce_version, *fault, *capture;
	bool explain, stats, no_userfaultfd;
	u64 required_bytes;
};

/* Exits on --help or on an error. Returns the index of the first argument that is not an option. */
int launch_parse(struct launch *launch, const char *usage, int argc, char **argv);

/* Checks the options, starts the capture, and calls `export` for each variable. */
void launch_environment(const struct launch *launch, export_function *export);

/* preloadable.c: warns if the dynamic loader will not preload our library into the program. */
void warn_unless_preloadable(const char *program);

/* supervise.c: runs the program in a child and waits for it, to count its traffic. */
int supervise(const struct launch *launch, char **argv);

#endif
