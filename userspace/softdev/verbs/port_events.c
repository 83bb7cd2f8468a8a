// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Raises IBV_EVENT_PORT_ERR and _PORT_ACTIVE when the --netdev interface goes down or comes up. */
#include "userspace/softdev/verbs/objects.h"
#include "userspace/softdev/verbs/verbs.h"

#include <linux/rtnetlink.h>

static void link_changed(struct fd_watch *watch);

static struct fd_watch changes = { -1, link_changed, NULL };
static bool was_up;

/* This uses the netlink socket. A new one could fail to open, and the port would then seem down. */
bool port_events_is_up(u32 device)
{
	return soft_port_is_up(&softdev.ports[device], changes.fd);
}

static void link_changed(struct fd_watch *watch)
{
	char ignored[256];

	while (recv(watch->fd, ignored, sizeof(ignored), MSG_DONTWAIT) >= 0 || errno == ENOBUFS)
		;
	if (port_events_is_up(0) == was_up)
		return;
	was_up = !was_up;
	async_raise_everywhere(was_up ? IBV_EVENT_PORT_ACTIVE : IBV_EVENT_PORT_ERR);
}

static void stop_watching(void)
{
	watch_close(&changes);
}

void port_events_start(void)
{
	static struct softdev_hooks hooks = { .in_child = stop_watching,
					      .at_last_close = stop_watching };
	struct sockaddr_nl links = { .nl_family = AF_NETLINK, .nl_groups = RTMGRP_LINK };

	if (changes.fd >= 0 || !softdev.has_netdev)
		return;
	softdev_add_hooks(&hooks);
	changes.fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
	if (changes.fd >= 0 && (bind(changes.fd, (struct sockaddr *)&links, sizeof(links)) ||
				watch_add(control_worker, &changes)))
		stop_watching();
	was_up = port_events_is_up(0);
}
