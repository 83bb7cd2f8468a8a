// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The sections of `tussah status` that describe the host. */
#include "userspace/cmd/status/status.h"
#include "userspace/lib/util/paths.h"

const struct field status_installed_fields[] = {
	FIELD_TEXT(status_installed, version),
	FIELD_STRING(status_installed, kernel),
	FIELD_STRINGS(status_installed, packages, package_count),
	{ 0 },
};

const struct field status_sm_fields[] = {
	FIELD_STRING(status_sm, name, .borrowed = true),
	FIELD_INTEGER(status_sm, pid),
	{ 0 },
};

void status_read_installed(struct status_installed *installed)
{
	/* A package is recognized by one of its files, which also works after `cmake --install`. */
	static const struct {
		const char *package, *file;
		enum install_dir dir;
	} parts[] = {
		{ "tussah", "tussah", INSTALL_BIN },
		{ "tussah-verbs", "tussah-run", INSTALL_COMMAND },
		{ "tussah-sm", "tussah-sm", INSTALL_SBIN },
		{ "tussah-ofed-compat", "ofed_info", INSTALL_BIN },
		{ "tussah-diag", "tussah-diag", INSTALL_COMMAND },
		{ "tussah-perf", "tussah-perf", INSTALL_COMMAND },
		{ "tussah-qa", "tussah-qualify", INSTALL_COMMAND },
		{ "tussah-installer", "install.pl", INSTALL_DATA },
		{ "tussah-perl", "perl", INSTALL_DATA },
		{ "tussah-dkms", "tussah-dkms-build", INSTALL_SBIN },
	};
	char path[PATH_MAX];

	SET_TEXT(installed->version, TUSSAH_VERSION);
	installed->kernel = memory_strdup(host_kernel_release().text);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (!paths_find(INSTALL_COMMAND, parts[i].dir, parts[i].file, path))
			*MEMORY_APPEND(installed->packages, installed->package_count) =
				memory_strdup(parts[i].package);
}

void status_read_host(struct status_report *report)
{
	static const char *const sm_names[] = { "tussah-sm", "opensm" };

	host_read_adapters(&report->host);
	host_read_devices(&report->host);
	host_read_ulps(&report->host);
	host_read_memlocks(&report->host);
	for (size_t i = 0; i < ARRAY_SIZE(sm_names); i++) {
		struct status_sm sm = { sm_names[i], host_find_process(sm_names[i]) };

		if (sm.pid >= 0)
			*MEMORY_APPEND(report->sms, report->sm_count) = sm;
	}
}

static void print_installed(const struct status_installed *installed)
{
	printf("Installed\n  version %s, on kernel %s\n ", installed->version,
	       string_or(installed->kernel, "unknown"));
	array_for_each(package, installed->packages, installed->package_count)
		printf(" %s", *package);
	putchar('\n');
}

static void print_adapter(const struct host_adapter *adapter)
{
	printf("  %s  %s [%s]  ", adapter->address, adapter->model.name, adapter->id);
	if (*adapter->device)
		printf("is %s\n", adapter->device);
	else if (*adapter->bond_device)
		printf("is bonded into %s\n", adapter->bond_device);
	else
		printf("has no device (driver %s: %s)\n", string_or(adapter->model.module, "?"),
		       host_driver_state_names[adapter->driver_state]);
}

static void print_port(const struct host_port *port)
{
	printf("    port %d  %s  %s", port->number,
	       port->omni_path ? "Omni-Path" : port->link_layer, port->state);
	if (!strcmp(port->state, "DOWN"))
		printf(" (%s)", port->physical_state);
	else if (port->rate_mbps > 0 && port->omni_path)
		printf("  %s, %g Gb/s", port->width, port->rate_mbps / 1e3);
	else if (port->rate_mbps > 0)
		printf("  %s %s, %g Gb/s", port->width, port->speed, port->rate_mbps / 1e3);
	if (port->sm_lid > 0)
		printf("  LID %s, SM at LID %d", string_from_number(port->lid, "").text,
		       (int)port->sm_lid);
	putchar('\n');
	array_for_each(interface, port->interfaces, port->interface_count) {
		printf("      %s  %s, MTU %s", interface->name, interface->up ? "up" : "down",
		       string_from_number(interface->mtu, "?").text);
		if (*interface->ipoib.mode)
			printf(", %s mode", interface->ipoib.mode);
		putchar('\n');
	}
	array_for_each(member, port->bond.members, port->bond.member_count)
		printf("      %s  %s, member of %s\n", member->name, member->up ? "up" : "down",
		       port->bond.name);
}

static void print_device(const struct host_device *device)
{
	printf("  %s  GUID %s", device->name, device->guid);
	if (*device->firmware)
		printf(", firmware %s", device->firmware);
	if (device->smi)
		printf(", for subnet management only");
	putchar('\n');
	array_for_each(port, device->ports, device->port_count)
		print_port(port);
}

static void print_ulp(const struct host_ulp *ulp)
{
	printf("  %-12s %s", ulp->name, ulp->state);
	if (*ulp->module)
		printf(" (%s)", ulp->module);
	if (ulp->count > 0)
		printf(", %lld %s%s", (long long)ulp->count, ulp->unit, ulp->count > 1 ? "s" : "");
	putchar('\n');
}

void status_print_host(const struct status_report *report)
{
	const struct host_info *host = &report->host;

	print_installed(&report->installed);
	status_print_heading("Adapters", host->adapter_count);
	array_for_each(adapter, host->adapters, host->adapter_count)
		print_adapter(adapter);
	status_print_heading("Kernel RDMA devices", host->device_count);
	array_for_each(device, host->devices, host->device_count)
		print_device(device);
	status_print_heading("Subnet managers on this host", report->sm_count);
	array_for_each(sm, report->sms, report->sm_count)
		printf("  %s, process %d\n", sm->name, sm->pid);
	status_print_heading("Upper-layer protocols", host->ulp_count);
	array_for_each(ulp, host->ulps, host->ulp_count)
		print_ulp(ulp);
	status_print_heading("Locked memory limit", host->memlock_count);
	array_for_each(limit, host->memlocks, host->memlock_count)
		printf("  %s: %s\n", limit->owner, host_memlock_size(limit).text);
}
