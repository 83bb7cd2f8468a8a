// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/softdev/devices.h"

#include <ctype.h>
#include <stdlib.h>

/* Returns NULL, or what is wrong. */
static const char *add_netdev(struct softdev_port *ports, u32 index, const char *name)
{
	int error;

	if (index == SOFT_MAX_DEVICES)
		return "a program can have at most 8 devices";
	error = soft_port_discover(&ports[index], name);
	if (error)
		return soft_port_strerror(error);
	for (u32 i = 0; i < index; i++)
		if (ports[i].ifindex == ports[index].ifindex)
			return "the interface is named twice";
	return NULL;
}

static u32 discover_netdevs(const char *list, struct softdev_port *ports, struct string *problem)
{
	for (u32 index = 0;; index++) {
		int length = (int)strcspn(list, ",");
		struct string name = string_format("%.*s", length, list);
		const char *why = add_netdev(ports, index, name.text);

		if (why) {
			*problem = string_format("--netdev %s: %s", name.text, why);
			return 0;
		}
		if (!list[length])
			return index + 1;
		list += length + 1;
	}
}

static u32 discover_local(const char *text, struct softdev_port *ports, struct string *problem)
{
	char *end;
	unsigned long count = strtoul(text, &end, 10);

	if (!isdigit((u8)*text) || *end || !count || count > SOFT_MAX_DEVICES) {
		*problem = string_format("--devices %s: expected a number from 1 to %d", text,
					 SOFT_MAX_DEVICES);
		return 0;
	}
	for (u32 i = 0; i < count; i++)
		soft_port_make_local(&ports[i], i);
	return count;
}

u32 soft_devices_discover(const struct device_settings *settings,
			  struct softdev_port ports[SOFT_MAX_DEVICES], struct string *problem)
{
	if (!settings->netdevs)
		return discover_local(settings->count ?: "1", ports, problem);
	if (settings->infiniband)
		*problem = string_format(
			"--infiniband cannot go with --netdev, since an interface carries only RoCE");
	else if (settings->count)
		*problem = string_format(
			"--devices %s cannot go with --netdev; repeat --netdev for more devices",
			settings->count);
	else
		return discover_netdevs(settings->netdevs, ports, problem);
	return 0;
}

bool soft_devices_allow_raw(const struct softdev_port *ports, u32 count, bool is_shared,
			    struct string *problem)
{
	if (is_shared) {
		*problem = string_format(
			"--link raw cannot go with --share, since another user's broker would get a packet socket");
		return false;
	}
	for (u32 i = 0; i < count; i++) {
		if (!soft_port_is_ethernet(&ports[i])) {
			*problem = string_format("--link raw: %s is not an Ethernet interface",
						 ports[i].netdev);
			return false;
		}
	}
	return true;
}

const char *soft_raw_strerror(int error)
{
	return error == -EPERM ? "it needs CAP_NET_RAW; see tussah-run(1)" : strerror(-error);
}
