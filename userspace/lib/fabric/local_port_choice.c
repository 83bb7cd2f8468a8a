// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Chooses the port of this host through which a fabric is managed or examined. */
#include "userspace/lib/fabric/local_port.h"

#include <endian.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "core/wire/smp.h"
#include "userspace/lib/util/memory.h"
#include "userspace/lib/util/string.h"

#define IS_SM_DISABLED 0x400 /* in CapabilityMask */
#define PCI_FUNCTIONS 8
#define VPD_READ_SIZE 4096
/* NVIDIA's Fabric Manager guide gives this as the mark of the adapter that leads to NVSwitches. */
#define NVLINK_MARK "SMDL=SW_MNG"

struct listed_port {
	struct umad_port_name name;
	u64 guid;
	bool has_link, sm_disabled;
};

/* Lists the ports whose link layer reads InfiniBand, in the order of their names. */
static u32 list_ports(struct listed_port **ports)
{
	struct umad_device_node *devices = umad_init() ? NULL : umad_get_ca_device_list();
	u32 count = 0;

	*ports = NULL;
	if (devices)
		umad_sort_ca_device_list(&devices, 0);
	for (const struct umad_device_node *device = devices; device; device = device->next) {
		umad_ca_t adapter;

		if (umad_get_ca(device->ca_name, &adapter))
			continue;
		for (int number = 0; number < UMAD_CA_MAX_PORTS && number <= adapter.numports;
		     number++) {
			const umad_port_t *port = adapter.ports[number];
			struct listed_port *listed;

			if (!port || (strcmp(port->link_layer, "InfiniBand") != 0 &&
				      strcmp(port->link_layer, "IB") != 0))
				continue;
			listed = MEMORY_APPEND(*ports, count);
			*listed = (struct listed_port){
				.name.port = number,
				.guid = be64toh(port->port_guid),
				.has_link = port->state > SMP_PORT_DOWN,
				.sm_disabled = be32toh(port->capmask) & IS_SM_DISABLED,
			};
			memcpy(listed->name.device, adapter.ca_name, sizeof(adapter.ca_name));
		}
		umad_release_ca(&adapter);
	}
	umad_free_ca_device_list(devices);
	return count;
}

/* The name of the device may have been changed, so this goes by its driver, as udev's rules do. */
static bool is_omni_path(const char *device)
{
	char driver[PATH_MAX];

	return realpath(string_format(SYS_INFINIBAND "/%s/device/driver", device).text, driver) &&
	       !strcmp(strrchr(driver, '/'), "/hfi1");
}

static bool has_nvlink_mark(const char *pci_function)
{
	int fd = open(string_format("%s/vpd", pci_function).text, O_RDONLY | O_CLOEXEC);
	char vpd[VPD_READ_SIZE];
	ssize_t length;

	if (fd < 0)
		return false;
	length = read(fd, vpd, sizeof(vpd));
	close(fd);
	return length > 0 && memmem(vpd, length, NVLINK_MARK, strlen(NVLINK_MARK));
}

/* Only some of that adapter's PCI functions have the mark in their vital product data. */
static bool manages_nvlink(const char *device)
{
	char path[PATH_MAX], *function;

	if (!realpath(string_format(SYS_INFINIBAND "/%s/device", device).text, path))
		return false;
	function = path + strlen(path) - 1;
	if (function == path || function[-1] != '.')
		return false;
	for (*function = '0'; *function < '0' + PCI_FUNCTIONS; ++*function)
		if (has_nvlink_mark(path))
			return true;
	return false;
}

/* Returns why the port cannot be used, or NULL. NVLink's is used only if its GUID was given. */
static const char *objection(const struct listed_port *port, bool is_named)
{
	if (is_omni_path(port->name.device))
		return "is an Omni-Path port";
	if (!is_named && manages_nvlink(port->name.device))
		return "manages NVLink";
	if (port->sm_disabled)
		return "may not send subnet management packets (it has IsSMDisabled)";
	return NULL;
}

int local_port_choose(u64 guid, struct local_port *choice)
{
	const struct listed_port *best = NULL;
	struct listed_port *ports;
	u32 count = list_ports(&ports);

	*choice = (struct local_port){ 0 };
	for (u32 i = 0; i < count; i++) {
		const struct listed_port *port = &ports[i];
		const char *why;

		if ((guid && port->guid != guid) || (best && best->has_link >= port->has_link))
			continue;
		why = objection(port, guid);
		if (!why)
			best = port;
		else if (!*choice->refusal)
			snprintf(choice->refusal, sizeof(choice->refusal),
				 "No InfiniBand port here can be used: port %d of %s %s.",
				 port->name.port, port->name.device, why);
	}
	if (best) {
		*choice = (struct local_port){ .port = best->name.port,
					       .guid = best->guid,
					       .gsi = best->name };
		memcpy(choice->device, best->name.device, sizeof(choice->device));
		/* libibumad's umad_get_smi_gsi_pairs() pairs the two devices in the same way. */
		for (u32 i = 0; i < count; i++)
			if (ports[i].guid == best->guid && ports[i].sm_disabled)
				choice->gsi = ports[i].name;
	}
	free(ports);
	return best ? 0 : -ENODEV;
}
