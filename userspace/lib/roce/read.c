// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Reads each RoCE port, with the bond, the VLANs and the physical interfaces that belong to it. */
#include <linux/ethtool.h>

#include "userspace/lib/roce/cm_defaults.h"
#include "userspace/lib/roce/dcb.h"
#include "userspace/lib/roce/netdev.h"

#define MLX5_DEBUGFS "/sys/kernel/debug/mlx5"
/* The kernel's MAX_NEST_DEV: how many interfaces can lie on top of each other. */
#define MAX_NESTING 8

static void read_dcb(struct roce_link *link)
{
	struct dcb_settings dcb;
	int error = dcb_read(link->name, &dcb);

	if (error) {
		link->dcbx = error == -EOPNOTSUPP ? ROCE_DCBX_NO_DCB : ROCE_DCBX_UNKNOWN;
		return;
	}
	link->dcbx = dcb_firmware_decides(&dcb) ? ROCE_DCBX_FIRMWARE : ROCE_DCBX_HOST;
	link->has_pfc = dcb.has_pfc;
	for (int priority = 0; priority < ROCE_PRIORITIES; priority++)
		if (dcb.pfc.pfc_en & 1 << priority)
			*MEMORY_APPEND(link->pfc, link->pfc_count) = priority;
	for (int dscp = 0; dscp < ROCE_DSCPS; dscp++)
		for (int priority = 0; priority < ROCE_PRIORITIES; priority++)
			if (dcb.dscps[dscp] & 1 << priority)
				*MEMORY_APPEND(link->dscps, link->dscp_count) =
					(struct roce_dscp){ dscp, priority };
	link->trust = link->dscp_count ? ROCE_TRUST_DSCP : ROCE_TRUST_PCP;
}

static void add_link(struct roce_port *port, const char *name)
{
	struct roce_link *link = MEMORY_APPEND(port->links, port->link_count);
	struct ethtool_pauseparam pause = { .cmd = ETHTOOL_GPAUSEPARAM };
	struct string dir = netdev_dir(name);

	SET_TEXT(link->name, name);
	link->up = sysfs_number(dir.text, "carrier") == 1;
	link->mtu = (int)sysfs_number(dir.text, "mtu");
	link->rx_pause = link->tx_pause = -1;
	if (!netdev_is_reachable(name))
		return;
	read_dcb(link);
	if (!netdev_ethtool(name, &pause)) {
		link->rx_pause = !!pause.rx_pause;
		link->tx_pause = !!pause.tx_pause;
	}
}

/*
 * Returns the interface of a virtual function's physical function, or else the interface itself.
 * In switchdev mode the physical function also has representors, with port names such as pf0vf1.
 */
static struct string physical_interface(const char *name)
{
	struct string dir = netdev_dir(name), physical = string_format("%s", name);
	glob_t found = sysfs_list(dir.text, "device/physfn/net/*");

	for (size_t i = 0; i < found.gl_pathc; i++)
		if (sysfs_number(found.gl_pathv[i], "dev_port") ==
			    sysfs_number(dir.text, "dev_port") &&
		    !strchr(sysfs_text(found.gl_pathv[i], "phys_port_name").text, 'f'))
			physical = string_format("%s", basename(found.gl_pathv[i]));
	globfree(&found);
	return physical;
}

// NOLINTNEXTLINE(misc-no-recursion): MAX_NESTING limits it
static void add_links_under(struct roce_port *port, const char *name, int depth)
{
	glob_t lower = sysfs_list(netdev_dir(name).text, "lower_*");

	if (!lower.gl_pathc)
		add_link(port, physical_interface(name).text);
	for (size_t i = 0; i < lower.gl_pathc && depth < MAX_NESTING; i++)
		add_links_under(port, basename(lower.gl_pathv[i]) + strlen("lower_"), depth + 1);
	globfree(&lower);
}

static void add_vlan(struct roce_port *port, const char *name)
{
	struct roce_vlan vlan;

	if (netdev_read_vlan(name, port->cm_tos, &vlan))
		*MEMORY_APPEND(port->vlans, port->vlan_count) = vlan;
}

static void read_interface(struct roce_port *port, const char *name)
{
	struct string dir = netdev_dir(name), mode;
	glob_t upper;

	SET_TEXT(port->interface, name);
	port->virtual_function |= sysfs_has(dir.text, "device/physfn");
	if (sysfs_has(dir.text, "master/bonding"))
		SET_TEXT(port->interface, sysfs_link(dir.text, "master").text);
	dir = netdev_dir(port->interface);
	port->interface_mtu = (int)sysfs_number(dir.text, "mtu");
	/* The kernel gives the mode as "802.3ad 4". */
	mode = sysfs_text(dir.text, "bonding/mode");
	*strchrnul(mode.text, ' ') = 0;
	SET_TEXT(port->bond_mode, mode.text);
	add_links_under(port, port->interface, 0);

	add_vlan(port, port->interface);
	upper = sysfs_list(dir.text, "upper_*");
	for (size_t i = 0; i < upper.gl_pathc; i++)
		add_vlan(port, basename(upper.gl_pathv[i]) + strlen("upper_"));
	globfree(&upper);
}

/* These are the files of the kernel's mlx5/cong.c. The priority counts only in mode 0. */
static void read_congestion_control(struct roce_port *port, const struct host_device *device)
{
	struct string dir = string_format(MLX5_DEBUGFS "/%s/cc_params", device->address);

	port->cnp_dscp = (int)sysfs_number(dir.text, "np_cnp_dscp");
	port->cnp_priority = sysfs_number(dir.text, "np_cnp_prio_mode") ?
				     -1 :
				     (int)sysfs_number(dir.text, "np_cnp_prio");
}

static int cm_default_or_unknown(const struct roce_port *port, enum cm_default which)
{
	int value = cm_default_read(port->device, port->number, which);

	return value < 0 ? -1 : value;
}

static void read_roce_port(struct roce_port *port, const struct host_device *device,
			   const struct host_port *from)
{
	struct string dir = host_port_dir(device, from);
	const struct roce_gid *chosen;

	SET_TEXT(port->device, device->name);
	port->number = from->number;
	port->active = host_port_is_active(from);
	port->virtual_function = sysfs_has(dir.text, "../../device/physfn");
	port->interface_mtu = port->active_mtu = -1;
	port->gids = roce_read_gids(dir.text, &port->gid_count);
	chosen = roce_choose_gid(port->gids, port->gid_count);
	port->gid_index = chosen ? chosen->index : -1;
	port->cm_tos = cm_default_or_unknown(port, CM_DEFAULT_TOS);
	port->cm_version = cm_default_or_unknown(port, CM_DEFAULT_VERSION);
	read_congestion_control(port, device);
	if (from->interface_count)
		read_interface(port, from->interfaces[0].name);
}

/* iWARP and usNIC are on Ethernet too, but their nodes are no channel adapters. */
static bool is_roce(const struct host_device *device, const struct host_port *port)
{
	return !strcmp(port->link_layer, "Ethernet") &&
	       !strcmp(sysfs_text(host_port_dir(device, port).text, "../../node_type").text,
		       "1: CA");
}

void roce_read(struct roce_host *roce, const struct host_info *host)
{
	*roce = (struct roce_host){ 0 };
	array_for_each(device, host->devices, host->device_count)
		array_for_each(port, device->ports, device->port_count)
			if (is_roce(device, port))
				read_roce_port(MEMORY_APPEND(roce->ports, roce->port_count), device,
					       port);
	roce->lldpad = roce->port_count && host_find_process("lldpad") > 0;
}
