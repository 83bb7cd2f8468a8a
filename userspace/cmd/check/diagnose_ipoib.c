// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Finds out why an IPoIB interface carries no traffic, or only small packets. */
#include "core/wire/smp.h"
#include "userspace/cmd/check/diagnose.h"

#define PARTITIONS "the subnet manager's partitions.conf"

/* Returns whether the port is in the interface's partition. */
static bool diagnose_pkey(const struct finding_subject *subject,
			  const struct host_interface *interface, const struct subnet_view *subnet)
{
	long pkey = subnet_partition_of(interface);

	if (!pkey || subnet_has_pkey(subnet, pkey | PKEY_FULL))
		return true;
	if (subnet_has_pkey(subnet, pkey)) {
		finding_add(
			subject, "pkey", FINDING_OK,
			"%s is a limited member of partition 0x%04lx: it reaches only full members",
			interface->name, pkey);
		return true;
	}
	finding_fix(finding_add(subject, "pkey", FINDING_WARN,
				"%s is in partition 0x%04lx, and the port is not a member",
				interface->name, pkey),
		    "add the port's GUID to that partition in " PARTITIONS
		    ", or give the interface a P_Key that the port has");
	return false;
}

/* A port cannot join a multicast group whose MTU or rate is above that of its link. */
static void diagnose_group(const struct finding_subject *subject, const struct host_port *port,
			   const struct subnet_view *subnet, size_t index)
{
	const struct subnet_broadcast_group *group = &subnet->groups[index];
	const char *name = port->interfaces[index].name;
	long pkey = subnet_partition_of(&port->interfaces[index]);

	if (group->missing)
		finding_fix(
			finding_add(subject, "broadcast", FINDING_WARN,
				    "%s cannot come up: partition 0x%04lx has no broadcast group",
				    name, pkey),
			"add the flag ipoib to that partition in " PARTITIONS);
	if (subnet->mtu >= 256 && group->mtu > subnet->mtu)
		finding_fix(
			finding_add(subject, "mtu", FINDING_WARN,
				    "the broadcast group of %s has an MTU of %d, and the port's "
				    "link only %d",
				    name, group->mtu, subnet->mtu),
			"raise the MTU of the switch port, or set mtu=%d for partition 0x%04lx in " PARTITIONS,
			__builtin_ctz(subnet->mtu / 128), pkey);
	if (port->rate_mbps > 0 && group->rate_mbps > port->rate_mbps)
		finding_fix(
			finding_add(subject, "broadcast", FINDING_WARN,
				    "the broadcast group of %s needs %g Gb/s, and the link has %g",
				    name, group->rate_mbps / 1e3, port->rate_mbps / 1e3),
			"fix the link, or lower the rate of partition 0x%04lx in " PARTITIONS,
			pkey);
}

void diagnose_ipoib(const struct finding_subject *subject, const struct host_port *port,
		    const struct subnet_view *subnet, size_t index)
{
	const struct host_interface *interface = &port->interfaces[index];
	struct finding *finding;

	if (!*interface->ipoib.mode)
		return;
	finding = finding_add(
		subject, "ipoib", interface->up ? FINDING_OK : FINDING_WARN,
		"%s is %s, MTU %s, in %s mode%s", interface->name, interface->up ? "up" : "down",
		string_from_number(interface->mtu, "unknown").text, interface->ipoib.mode,
		interface->ipoib.has_connected_mode ? "" : " (it has no connected mode)");
	if (!interface->up)
		finding_fix(finding, "if it is meant to be used: sudo ip link set %s up",
			    interface->name);
	if (host_port_is_active(port) && diagnose_pkey(subject, interface, subnet) &&
	    index < subnet->group_count)
		diagnose_group(subject, port, subnet, index);
}
