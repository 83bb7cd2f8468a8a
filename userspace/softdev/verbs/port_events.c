// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Raises IBV_EVENT_PORT_ERR and _PORT_ACTIVE when the --netdev interface goes down or comes up. */
#include "userspace/softdev/verbs/objects.h"
#include "userspace/softdev/verbs/verbs.h"

#include <linux/rtnetlink.h>

static void link_changed(struct fd_watch *watch);

static struct fd_watch changes = { -1, link_changed, NULL };
static u32 ports_down; /* a bit for each device, as the last events have told */

/* This uses the netlink socket. A new one could fail to open, and the port would then seem down. */
bool port_events_is_up(u32 device)
{
	return !(softdev.ports_forced_down >> device & 1) &&
	       soft_port_is_up(&softdev.ports[device], changes.fd);
}

void port_events_update(void)
{
	for (u32 device = 0; device < softdev.device_count; device++) {
		bool is_up = port_events_is_up(device);

		if (is_up == !(ports_down >> device & 1))
			continue;
		ports_down ^= 1u << device;
		async_raise_on(device, is_up ? IBV_EVENT_PORT_ACTIVE : IBV_EVENT_PORT_ERR);
	}
}

static void link_changed(struct fd_watch *watch)
{
	char ignored[256];

	while (recv(watch->fd, ignored, sizeof(ignored), MSG_DONTWAIT) >= 0 || errno == ENOBUFS)
		;
	port_events_update();
}

static void stop_watching(void)
{
	watch_close(&changes);
	ports_down = 0;
}

void port_events_start(void)
{
	static struct softdev_hooks hooks = { .in_child = stop_watching,
					      .at_last_close = stop_watching };
	struct sockaddr_nl links = { .nl_family = AF_NETLINK, .nl_groups = RTMGRP_LINK };

	softdev_add_hooks(&hooks);
	if (changes.fd >= 0 || !softdev.has_netdev)
		return;
	changes.fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
	if (changes.fd >= 0 && (bind(changes.fd, (struct sockaddr *)&links, sizeof(links)) ||
				watch_add(control_worker, &changes)))
		stop_watching();
	for (u32 device = 0; device < softdev.device_count; device++)
		ports_down |= (u32)!port_events_is_up(device) << device;
}
