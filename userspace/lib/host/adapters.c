// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Finds the RDMA adapters on the buses, and the state of each one's driver. */
#include "userspace/lib/host/host.h"

enum {
	PCI_CLASS_NETWORK_INFINIBAND = 0x0207,
	PCI_CLASS_SERIAL_INFINIBAND = 0x0c06
};

static const struct adapter_model unknown_model = { .module = "",
						    .provider = "",
						    .traits = "",
						    .min_firmware = "",
						    .name = "unknown InfiniBand adapter" };

/* A function that is passed through has a stub driver. A virtual function may also be unbound. */
static bool is_reserved_for_guest(const char *dir)
{
	struct string driver = sysfs_link(dir, "driver");

	return strstr(driver.text, "vfio") || !strcmp(driver.text, "pci-stub") ||
	       !strcmp(driver.text, "pciback") || (!*driver.text && sysfs_has(dir, "physfn"));
}

/* Returns the directory of a function's RDMA device, which is empty if it has none. */
static struct string find_device(const char *dir)
{
	glob_t found = sysfs_list(dir, "infiniband/*");
	struct string device = { "" };

	for (size_t i = 0; i < found.gl_pathc && !*device.text; i++)
		if (found.gl_pathc == 1 || !host_device_dir_is_smi(found.gl_pathv[i]))
			device = string_format("%s", found.gl_pathv[i]);
	globfree(&found);
	return device;
}

/*
 * When the ports of one card are bonded, its driver removes their RDMA devices, and registers one
 * for all on the first function. Returns that device's directory, which is empty if there is none.
 */
static struct string find_bond_device(const char *dir)
{
	glob_t members = sysfs_list(dir, "net/*/master/bonding/../lower_*");
	const char *address = basename(dir);
	struct string device = { "" };

	for (size_t i = 0; i < members.gl_pathc && !*device.text; i++) {
		struct string other = sysfs_link(members.gl_pathv[i], "device");

		if (!strncmp(other.text, address, strcspn(address, ".") + 1))
			device = find_device(
				string_format(SYSFS_PCI_DEVICES "/%s", other.text).text);
	}
	globfree(&members);
	return device;
}

static enum host_driver_state driver_state(const char *dir, const char *module)
{
	static const enum host_driver_state states[] = {
		[MODULE_LOADED] = HOST_DRIVER_IDLE,
		[MODULE_UNLOADED] = HOST_DRIVER_UNLOADED,
		[MODULE_MISSING] = HOST_DRIVER_MISSING,
		[MODULE_UNKNOWN] = HOST_DRIVER_UNKNOWN,
	};

	if (is_reserved_for_guest(dir))
		return HOST_DRIVER_GUEST;
	return *module ? states[module_state(module)] : HOST_DRIVER_UNSUPPORTED;
}

/* The kernel gives a speed as "8.0 GT/s PCIe", "8 GT/s" or "Unknown speed". */
static struct host_pcie read_pcie(const char *dir)
{
	return (struct host_pcie){
		.width = sysfs_number(dir, "current_link_width") ?: -1,
		.max_width = sysfs_number(dir, "max_link_width"),
		.speed_mts = sysfs_thousandths(dir, "current_link_speed"),
		.max_speed_mts = sysfs_thousandths(dir, "max_link_speed"),
	};
}

static void read_port_types(struct host_adapter *adapter, const char *dir)
{
	glob_t ports = sysfs_list(dir, "mlx4_port[12]");

	for (size_t i = 0; i < ports.gl_pathc; i++) {
		char *type = sysfs_strdup(dir, basename(ports.gl_pathv[i]));

		/* In "auto (ib)", the first word is the setting and the second is the sensed type.
		 */
		type[strcspn(type, " ")] = 0;
		*MEMORY_APPEND(adapter->port_types, adapter->port_type_count) = type;
	}
	globfree(&ports);
}

static void add_adapter(struct host_info *host, const char *dir, const char *id,
			const struct adapter_model *model)
{
	struct host_adapter *adapter = MEMORY_APPEND(host->adapters, host->adapter_count);
	struct string own = find_device(dir), device = *own.text ? own : find_bond_device(dir);

	*adapter = (struct host_adapter){
		.address = memory_strdup(basename(dir)),
		.id = memory_strdup(id),
		.model = *model,
		.rdma_optional = !strcmp(model->traits, "nic"),
		.driver_state = *own.text    ? HOST_DRIVER_RUNNING :
				*device.text ? HOST_DRIVER_BONDED :
					       driver_state(dir, model->module),
		.provider_installed = sysfs_has("/etc/libibverbs.d",
						string_format("%s.driver", model->provider).text),
		.device = memory_strdup(basename(own.text)),
		.bond_device = memory_strdup(*own.text ? "" : basename(device.text)),
		.firmware = *device.text ? sysfs_strdup(device.text, "fw_ver") : memory_strdup(""),
		.pcie = read_pcie(dir),
		.numa_node = sysfs_number(dir, "numa_node"),
	};
	read_port_types(adapter, dir);
}

static void probe_pci(struct host_info *host, const char *dir)
{
	int64_t class = sysfs_number(dir, "class") / 0x100;
	struct string id = string_format("%04x:%04x", (uint16_t)sysfs_number(dir, "vendor"),
					 (uint16_t)sysfs_number(dir, "device"));
	const struct adapter_model *model = adapter_model_find(id.text);

	if (model || class == PCI_CLASS_NETWORK_INFINIBAND || class == PCI_CLASS_SERIAL_INFINIBAND)
		add_adapter(host, dir, id.text, model ?: &unknown_model);
}

/* IBM's eHCA is on a bus of its own. */
static void probe_ibmebus(struct host_info *host, const char *dir)
{
	struct string id = string_format("ibmebus:%s", sysfs_text(dir, "name").text);
	const struct adapter_model *model = adapter_model_find(id.text);

	if (model)
		add_adapter(host, dir, id.text, model);
}

static void scan_bus(struct host_info *host, const char *bus,
		     void (*probe)(struct host_info *host, const char *dir))
{
	glob_t found = sysfs_list_addresses(bus, "*");

	for (size_t i = 0; i < found.gl_pathc; i++)
		probe(host, found.gl_pathv[i]);
	globfree(&found);
}

void host_read_adapters(struct host_info *host)
{
	scan_bus(host, SYSFS_PCI_DEVICES, probe_pci);
	scan_bus(host, "/sys/bus/ibmebus/devices", probe_ibmebus);
}
