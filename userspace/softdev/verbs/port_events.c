// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Makes each port follow its --netdev interface. As an adapter does, it raises IBV_EVENT_PORT_ERR
 * and IBV_EVENT_PORT_ACTIVE for the link, and IBV_EVENT_GID_CHANGE for the addresses.
 */
#include "userspace/softdev/verbs/objects.h"
#include "userspace/softdev/verbs/verbs.h"

#include <linux/rtnetlink.h>

static void interface_changed(struct fd_watch *watch);

static struct fd_watch changes = { -1, interface_changed, NULL };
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

static void follow_addresses(u32 device)
{
	const struct softdev_port before = softdev.ports[device];

	if (!soft_port_refresh(&softdev.ports[device]))
		return;
	if (softdev.started)
		link_follow_addresses(device, &before);
	async_raise_on(device, IBV_EVENT_GID_CHANGE);
}

static bool take_notices(void)
{
	char ignored[256];
	bool any = false;

	while (recv(changes.fd, ignored, sizeof(ignored), MSG_DONTWAIT) >= 0 || errno == ENOBUFS)
		any = true;
	return any;
}

static void follow_interfaces(void)
{
	for (u32 device = 0; device < softdev.device_count; device++)
		follow_addresses(device);
	port_events_update();
}

void port_events_catch_up(void)
{
	int error = errno;

	if (softdev.has_netdev && (changes.fd < 0 || take_notices()))
		follow_interfaces();
	errno = error;
}

static void interface_changed(struct fd_watch *watch)
{
	(void)watch;
	port_events_catch_up();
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
	struct sockaddr_nl wanted = {
		.nl_family = AF_NETLINK,
		.nl_groups = RTMGRP_LINK | RTMGRP_IPV4_IFADDR | RTMGRP_IPV6_IFADDR,
	};

	softdev_add_hooks(&hooks);
	if (changes.fd >= 0 || !softdev.has_netdev)
		return;
	changes.fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
	if (changes.fd >= 0 && (bind(changes.fd, (struct sockaddr *)&wanted, sizeof(wanted)) ||
				watch_add(control_worker, &changes)))
		stop_watching();
	follow_interfaces();
}
