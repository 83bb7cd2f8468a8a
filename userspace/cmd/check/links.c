// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/cmd/check/links.h"

#include <net/if.h>

#include "userspace/lib/util/messages.h"

#define MAX_LINKS 4096

struct check_link *links_find(const struct check_links *links, const char *id)
{
	array_for_each(link, links->items, links->count)
		if (!strcmp(link->id, id))
			return link;
	return NULL;
}

/* Two devices may list the same bond, and one of them may be down. */
static void add_link(struct check_links *links, const struct check_link *link)
{
	struct check_link *known = links_find(links, link->id);

	if (known && known->active)
		return;
	if (links->count == MAX_LINKS)
		message_exit(EXIT_FAILURE, "the host is over the limit of %d ports", MAX_LINKS);
	*(known ?: MEMORY_APPEND(links->items, links->count)) = *link;
	links->active_count += link->active;
}

static bool has_lost_carrier(const char *interface)
{
	struct string dir = string_format(SYSFS_INTERFACES "/%s", interface);
	int64_t flags = sysfs_number(dir.text, "flags");

	return flags > 0 && flags & IFF_UP && sysfs_number(dir.text, "carrier") == 0 &&
	       sysfs_number(dir.text, "carrier_up_count") > 0;
}

static bool has_lost_link(const struct host_device *device, const struct host_port *port)
{
	if (strcmp(port->state, "DOWN") != 0)
		return false;
	if (!host_port_is_infiniband(port))
		return port->interface_count && has_lost_carrier(port->interfaces[0].name);
	return strcmp(port->physical_state, "Disabled") != 0 &&
	       sysfs_number(host_port_dir(device, port).text, "counters/link_downed") > 0;
}

static void add_port_links(struct check_links *links, const struct host_device *device,
			   const struct host_port *port)
{
	struct check_link link = { .rate_mbps = port->rate_mbps,
				   .active = host_port_is_active(port) };

	SET_TEXT(link.device, device->name);
	SET_TEXT(link.link_layer, port->omni_path ? "Omni-Path" : port->link_layer);
	array_for_each(member, port->bond.members, port->bond.member_count) {
		SET_TEXT(link.id, member->name);
		SET_TEXT(link.name, member->name);
		link.rate_mbps = member->rate_mbps;
		link.active = member->up && host_port_is_active(port);
		link.lost = !member->up && has_lost_carrier(member->name);
		add_link(links, &link);
	}
	if (port->bond.member_count)
		return;
	SET_TEXT(link.name, string_format("%s/%d", device->name, port->number).text);
	SET_TEXT(link.id,
		 string_format("%s/%d",
			       strchr(device->address, ':') ? device->address : device->name,
			       port->number)
			 .text);
	link.lost = has_lost_link(device, port);
	add_link(links, &link);
}

struct check_links links_of_host(const struct host_info *host, const char *device)
{
	struct check_links links = { 0 };

	array_for_each(each, host->devices, host->device_count)
		if (!each->smi && (device ? !strcmp(device, each->name) : !each->virtual_function))
			array_for_each(port, each->ports, each->port_count)
				add_port_links(&links, each, port);
	return links;
}

void links_diagnose(struct findings *findings, const struct check_links *links)
{
	struct finding_subject subject = finding_subject(findings, "host");
	struct string lost = { "" };

	if (links->active_count == links->count)
		return;
	array_for_each(link, links->items, links->count)
		if (link->lost)
			string_append(&lost, "%s%s", *lost.text ? ", " : "", link->name);
	if (*lost.text)
		finding_fix(
			finding_add(&subject, "ports", FINDING_FAIL,
				    "%zu of %zu ports are active, and %s had a link and lost it",
				    links->active_count, links->count, lost.text),
			"check the cable and the switch port; if this is intended, say what the "
			"host should have with --expect or --save-baseline");
	else
		finding_fix(finding_add(&subject, "ports", FINDING_WARN,
					"%zu of %zu ports are active; the others may be unused",
					links->active_count, links->count),
			    "say what the host should have with --expect or --save-baseline");
}
