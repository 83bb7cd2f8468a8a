// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The text that the software device reads: a list of faults, and a line of /proc/net/unix. */
#include "userspace/lib/softdev/devices.h"
#include "userspace/lib/softdev/rendezvous.h"
#include "userspace/lib/softdev/fault_list.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *text = strndup((const char *)data, size);
	struct faults faults = NO_FAULTS;
	const char *problem, *where;
	struct softdev_port ports[SOFT_MAX_DEVICES];
	struct string why;
	struct scope scope;
	u32 slot;

	if (!text)
		return 0;
	if (!faults_parse(text, &faults, &where, &problem))
		for (u32 kind = 0; kind < FAULT_KINDS; kind++)
			if (faults.chance[kind] > FAULT_CERTAIN)
				abort();
	if (faults.event_count > FAULT_MAX_EVENTS)
		abort();
	if (soft_devices_discover(&(struct device_settings){ .netdevs = text }, ports, &why) >
		    SOFT_MAX_DEVICES ||
	    soft_devices_discover(&(struct device_settings){ .count = text }, ports, &why) >
		    SOFT_MAX_DEVICES ||
	    soft_device_number(text) >= SOFT_MAX_DEVICES)
		abort();
	if (rendezvous_parse(text, &scope, &slot) && slot >= SLOT_LIMIT)
		abort();
	free(text);
	return 0;
}
