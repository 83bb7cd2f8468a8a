/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Which software devices a program has: the settings of --netdev, --devices and --infiniband. */
#ifndef TUSSAH_LIB_SOFTDEV_DEVICES_H
#define TUSSAH_LIB_SOFTDEV_DEVICES_H

#include "userspace/lib/softdev/port.h"
#include "userspace/lib/softdev/settings.h"

#include <ctype.h>

#define ENV_DEVICES "TUSSAH_DEVICES"
#define ENV_INFINIBAND "TUSSAH_INFINIBAND"

/* Room for the names of all interfaces, with commas between them. */
#define SOFT_NETDEVS_SIZE (SOFT_MAX_DEVICES * IF_NAMESIZE)

/* Each is NULL if it is not set. */
struct device_settings {
	const char *netdevs; /* names with commas between them */
	const char *count;
	const char *infiniband;
};

/*
 * Fills in the port of each device, and returns how many there are. On an error it returns 0, and
 * `problem` names the option and the cause.
 */
u32 soft_devices_discover(const struct device_settings *settings,
			  struct softdev_port ports[SOFT_MAX_DEVICES], struct string *problem);

/* Returns whether --link raw can go with these ports. If not, `problem` says why. */
bool soft_devices_allow_raw(const struct softdev_port *ports, u32 count, bool is_shared,
			    struct string *problem);
/* Words the failure to set up a packet socket for the user. */
const char *soft_raw_strerror(int error);

/* Returns N if the text starts with the name tussahN of a device, and no digit follows; or -1. */
static inline int soft_device_number(const char *text)
{
	const size_t length = strlen(SOFT_PREFIX);

	if (strncmp(text, SOFT_PREFIX, length) != 0 || text[length] < '0' ||
	    text[length] >= '0' + SOFT_MAX_DEVICES || isdigit((u8)text[length + 1]))
		return -1;
	return text[length] - '0';
}

static inline bool soft_is_device_name(const char *name)
{
	return soft_device_number(name) >= 0 && !name[strlen(SOFT_DEVICE)];
}

#endif
