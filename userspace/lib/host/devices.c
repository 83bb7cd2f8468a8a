// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Reads the kernel's RDMA devices, their ports, and the network interfaces on each port. */
#include <net/if_arp.h>
#include <stdio.h>

#include "userspace/lib/host/host.h"
#include "userspace/lib/softdev/devices.h"

#define CAPABILITY_IS_SM_DISABLED 0x400
/* The first byte of an IPoIB hardware address holds flags (RFC 4755). */
#define IPOIB_FLAG_RC 0x80
#define GUID_DIGITS 16

/* The host's IPoIB interfaces. An interface belongs to the port whose GUID ends its address. */
struct ipoib_index {
	struct ipoib_index_entry {
		const char *name;
		char guid[GUID_DIGITS + 1];
	} * entries;
	size_t count;
};

/* The kernel gives a state as "4: ACTIVE". */
static char *read_state(const char *dir, const char *name)
{
	struct string state = sysfs_text(dir, name);
	const char *space = strchr(state.text, ' ');

	return memory_strdup(space ? space + 1 : state.text);
}

/* The kernel gives a rate as "100 Gb/sec (4X EDR)". Older kernels leave out the speed for SDR. */
static void read_rate(struct host_port *port, const char *dir)
{
	char width[8] = "", speed[8] = "SDR";
	struct string rate = sysfs_text(dir, "rate");

	sscanf(strchrnul(rate.text, '('), "(%7[0-9X] %7[A-Z0-9]", width, speed);
	port->rate_mbps = sysfs_thousandths(dir, "rate");
	port->width = memory_strdup(width);
	port->speed = memory_strdup(*width ? speed : "");
}

static struct host_ipoib read_ipoib(const char *dir)
{
	struct string mode = sysfs_text(dir, "mode");
	unsigned long flags = strtoul(sysfs_text(dir, "address").text, NULL, 16);

	if (sysfs_number(dir, "type") != ARPHRD_INFINIBAND)
		return (struct host_ipoib){ .mode = memory_strdup(""), .pkey = memory_strdup("") };
	return (struct host_ipoib){
		.mode = memory_strdup(string_or(mode.text, "datagram")),
		.pkey = sysfs_strdup(dir, "pkey"),
		.has_connected_mode = *mode.text && (flags & IPOIB_FLAG_RC),
	};
}

static void add_interface(struct host_port *port, const char *name)
{
	struct string dir = string_format(SYSFS_INTERFACES "/%s", name);

	*MEMORY_APPEND(port->interfaces, port->interface_count) = (struct host_interface){
		.name = memory_strdup(name),
		.up = sysfs_number(dir.text, "carrier") == 1,
		.mtu = sysfs_number(dir.text, "mtu"),
		.ipoib = read_ipoib(dir.text),
	};
}

/* Returns the digits of the port GUID that ends a GID or an IPoIB address, or "" if it is short. */
static struct string trailing_guid(const char *dir, const char *name)
{
	struct string address = sysfs_text(dir, name), guid = { "" };
	size_t wanted = GUID_DIGITS;

	for (size_t at = strlen(address.text); at && wanted; at--)
		if (address.text[at - 1] != ':')
			guid.text[--wanted] = address.text[at - 1];
	return guid;
}

/* The index borrows the names in `interfaces`. */
static struct ipoib_index index_ipoib(const glob_t *interfaces)
{
	struct ipoib_index index = { 0 };

	for (size_t i = 0; i < interfaces->gl_pathc; i++) {
		const char *dir = interfaces->gl_pathv[i];
		struct ipoib_index_entry entry = { .name = basename(dir) };

		/* A bond has the address of one of its members, but is not on that member's port.
		 */
		if (sysfs_number(dir, "type") != ARPHRD_INFINIBAND || sysfs_has(dir, "bonding"))
			continue;
		SET_TEXT(entry.guid, trailing_guid(dir, "address").text);
		/* Virtual functions all have the GUID 0 until they are given one. */
		if (entry.guid[strspn(entry.guid, "0")])
			*MEMORY_APPEND(index.entries, index.count) = entry;
	}
	return index;
}

/* A port that has no GID yet is matched to interfaces by its PCI function and port number. */
static void add_interfaces_by_function(struct host_port *port, const char *dir)
{
	glob_t found = sysfs_list(dir, "../../device/net/*");

	for (size_t i = 0; i < found.gl_pathc; i++)
		if (sysfs_number(found.gl_pathv[i], "dev_port") == port->number - 1)
			add_interface(port, basename(found.gl_pathv[i]));
	globfree(&found);
}

static void read_interfaces(struct host_port *port, const char *dir,
			    const struct ipoib_index *ipoib)
{
	struct string ethernet = sysfs_text(dir, "gid_attrs/ndevs/0");
	struct string guid = trailing_guid(dir, "gids/0");

	if (!*ethernet.text)
		ethernet = sysfs_text(dir, "../../parent");
	if (*ethernet.text)
		add_interface(port, ethernet.text);
	array_for_each(entry, ipoib->entries, ipoib->count)
		if (!strcmp(entry->guid, guid.text))
			add_interface(port, entry->name);
	if (!port->interface_count)
		add_interfaces_by_function(port, dir);
}

static void read_bond(struct host_bond *bond, const char *interface)
{
	struct string dir = string_format(SYSFS_INTERFACES "/%s", interface);
	struct string name = sysfs_has(dir.text, "bonding") ? string_format("%s", interface) :
							      sysfs_link(dir.text, "master");
	glob_t found;

	dir = string_format(SYSFS_INTERFACES "/%s", name.text);
	bond->name = memory_strdup(*name.text && sysfs_has(dir.text, "bonding") ? name.text : "");
	if (!*bond->name)
		return;
	found = sysfs_list(dir.text, "lower_*");
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *member = found.gl_pathv[i];

		/* Without link monitoring, the bond calls every member up. */
		*MEMORY_APPEND(bond->members, bond->member_count) = (struct host_bond_member){
			.name = memory_strdup(basename(member) + strlen("lower_")),
			.up = sysfs_number(member, "carrier") == 1 &&
			      !strcmp(sysfs_text(member, "bonding_slave/mii_status").text, "up"),
			.rate_mbps = sysfs_number(member, "speed"),
		};
	}
	globfree(&found);
}

/* `ipoib` is NULL for a port of an SMI device, which has its parent's GUID but no interface. */
static void read_port(struct host_port *port, const char *dir, const struct ipoib_index *ipoib)
{
	port->number = strtol(basename(dir), NULL, 10);
	port->state = read_state(dir, "state");
	port->physical_state = read_state(dir, "phys_state");
	port->link_layer = sysfs_strdup(dir, "link_layer");
	port->lid = host_port_is_infiniband(port) ? sysfs_number(dir, "lid") : -1;
	port->sm_lid = host_port_is_infiniband(port) ? sysfs_number(dir, "sm_lid") : -1;
	read_rate(port, dir);
	if (ipoib)
		read_interfaces(port, dir, ipoib);
	if (port->interface_count && !host_port_is_infiniband(port))
		read_bond(&port->bond, port->interfaces[0].name);
	else
		port->bond.name = memory_strdup("");
}

static bool is_sm_disabled(const char *dir)
{
	int64_t mask = sysfs_number(dir, "ports/1/cap_mask");

	return mask > 0 && mask & CAPABILITY_IS_SM_DISABLED &&
	       !strcmp(sysfs_text(dir, "ports/1/link_layer").text, "InfiniBand");
}

/*
 * sysfs does not give a device's type. A port with planes has two devices on one PCI function: the
 * one for verbs has IsSMDisabled, and the SMI device has not. libibumad tells them apart by that
 * too.
 */
bool host_device_dir_is_smi(const char *dir)
{
	glob_t siblings = sysfs_list(dir, "device/infiniband/*");
	bool has_parent = false;

	for (size_t i = 0; siblings.gl_pathc > 1 && i < siblings.gl_pathc && !has_parent; i++)
		has_parent = is_sm_disabled(siblings.gl_pathv[i]);
	globfree(&siblings);
	return has_parent && !is_sm_disabled(dir);
}

/* udev may rename hfi1_0, and a container may not see its PCI function. */
static bool is_omni_path(const char *dir)
{
	return !strcmp(sysfs_link(dir, "device/driver").text, "hfi1") ||
	       !strncmp(basename(dir), "hfi1_", strlen("hfi1_"));
}

static void read_device(struct host_device *device, const char *dir,
			const struct ipoib_index *ipoib)
{
	glob_t found = sysfs_list(dir, "ports/*");

	device->name = memory_strdup(basename(dir));
	device->address = memory_strdup(sysfs_link(dir, "device").text);
	device->guid = sysfs_strdup(dir, "node_guid");
	device->description = sysfs_strdup(dir, "node_desc");
	device->firmware = sysfs_strdup(dir, "fw_ver");
	device->smi = host_device_dir_is_smi(dir);
	device->virtual_function = sysfs_has(dir, "device/physfn");
	for (size_t i = 0; i < found.gl_pathc; i++)
		read_port(MEMORY_APPEND(device->ports, device->port_count), found.gl_pathv[i],
			  device->smi ? NULL : ipoib);
	array_for_each(port, device->ports, device->port_count)
		port->omni_path = is_omni_path(dir);
	globfree(&found);
}

static void read_devices(struct host_info *host, bool with_software)
{
	glob_t found = sysfs_list(SYSFS_RDMA_DEVICES, "*"),
	       interfaces = sysfs_list(SYSFS_INTERFACES, "*");
	struct ipoib_index ipoib = index_ipoib(&interfaces);

	for (size_t i = 0; i < found.gl_pathc; i++)
		if (with_software || !soft_is_device_name(basename(found.gl_pathv[i])))
			read_device(MEMORY_APPEND(host->devices, host->device_count),
				    found.gl_pathv[i], &ipoib);
	free(ipoib.entries);
	globfree(&interfaces);
	globfree(&found);
}

void host_read_devices(struct host_info *host)
{
	read_devices(host, false);
}

void host_read_all_devices(struct host_info *host)
{
	read_devices(host, true);
}

const struct host_device *host_find_device(const struct host_info *host, const char *name)
{
	array_for_each(device, host->devices, host->device_count)
		if (!strcmp(device->name, name))
			return device;
	return NULL;
}

bool host_device_has_infiniband(const struct host_device *device)
{
	array_for_each(port, device->ports, device->port_count)
		if (host_port_is_infiniband(port))
			return true;
	return false;
}

struct string host_port_dir(const struct host_device *device, const struct host_port *port)
{
	return string_format(SYSFS_RDMA_DEVICES "/%s/ports/%d", device->name, port->number);
}
