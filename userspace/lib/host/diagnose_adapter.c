// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/host/diagnose.h"
#include "userspace/lib/host/port_types.h"

/* Why a known driver has no device. `message` follows "driver MODULE", and MODULE may follow `fix`.
 */
static const struct driver_fault {
	const char *message, *fix;
	bool fix_takes_module;
} driver_faults[] = {
	[HOST_DRIVER_IDLE] = { "is loaded, but made no RDMA device",
			       "read the driver's messages in `dmesg`, and see that RDMA is on in the card's firmware",
			       false },
	[HOST_DRIVER_UNLOADED] = { "is not loaded", "sudo modprobe", true },
	[HOST_DRIVER_MISSING] = { "is not in this kernel, which has dropped it or never had it",
				  "install the kernel's package of extra modules, or boot a kernel that has",
				  true },
	[HOST_DRIVER_UNKNOWN] = { "is not loaded, and the running kernel's modules are not in /lib/modules",
				  "reboot into an installed kernel; in a container, have the host load",
				  true },
};

/* A host must not fail because of an Ethernet NIC whose RDMA function nobody uses. */
static enum finding_status severity(const struct host_adapter *adapter)
{
	return adapter->rdma_optional ? FINDING_WARN : FINDING_FAIL;
}

static void diagnose_driver(const struct finding_subject *subject,
			    const struct host_adapter *adapter)
{
	const struct driver_fault *fault = &driver_faults[adapter->driver_state];
	const char *name = adapter->model.name, *module = adapter->model.module;

	switch (adapter->driver_state) {
	case HOST_DRIVER_RUNNING:
		finding_add(subject, "driver", FINDING_OK, "%s at %s, driver %s", name,
			    adapter->address, string_or(module, "unknown"));
		break;
	case HOST_DRIVER_BONDED:
		finding_add(subject, "driver", FINDING_OK, "%s is in a bond, whose device is %s",
			    name, adapter->bond_device);
		break;
	case HOST_DRIVER_GUEST:
		finding_add(subject, "driver", FINDING_SKIP, "%s is kept for a virtual machine",
			    name);
		break;
	case HOST_DRIVER_UNSUPPORTED:
		finding_fix(finding_add(subject, "driver", FINDING_FAIL, "%s [%s] has no driver",
					name, adapter->id),
			    "boot a newer kernel");
		break;
	default:
		finding_fix(finding_add(subject, "driver", severity(adapter), "%s: driver %s %s",
					name, module, fault->message),
			    fault->fix_takes_module ? "%s %s" : "%s", fault->fix, module);
	}
}

static void diagnose_provider(const struct finding_subject *subject,
			      const struct host_adapter *adapter)
{
	const char *provider = adapter->model.provider;

	if (!*provider)
		return;
	if (adapter->provider_installed)
		finding_add(subject, "provider", FINDING_OK, "%s", provider);
	else
		finding_fix(
			finding_add(subject, "provider", severity(adapter),
				    "libibverbs has no provider %s in /etc/libibverbs.d", provider),
			"install ibverbs-providers (Debian, Ubuntu) or libibverbs (RHEL, SLES); "
			"if that is there, the distro has dropped this provider");
}

static void diagnose_firmware(const struct finding_subject *subject,
			      const struct host_adapter *adapter)
{
	const char *version = adapter->firmware, *minimum = adapter->model.min_firmware;
	int order;

	if (!*minimum) {
		if (*version)
			finding_add(subject, "firmware", FINDING_OK, "%s", version);
	} else if (adapter_firmware_compare(version, minimum, &order)) {
		finding_add(subject, "firmware", FINDING_WARN,
			    "cannot tell whether `%s` is %s or later", version, minimum);
	} else if (order < 0) {
		finding_fix(finding_add(subject, "firmware", FINDING_FAIL,
					"%s is older than the minimum, %s", version, minimum),
			    "burn the card maker's image: mstflint -d %s -i IMAGE burn",
			    adapter->address);
	} else {
		finding_add(subject, "firmware", FINDING_OK, "%s (the minimum is %s)", version,
			    minimum);
	}
}

struct string describe_pcie(int64_t width, int64_t speed_mts)
{
	return speed_mts > 0 ? string_format("x%d at %g GT/s", (int)width, speed_mts / 1e3) :
			       string_format("x%d", (int)width);
}

static void diagnose_pcie(const struct finding_subject *subject, const struct host_pcie *pcie)
{
	struct string now = describe_pcie(pcie->width, pcie->speed_mts);

	if (pcie->width < 0)
		return;
	if (pcie->width < pcie->max_width ||
	    (pcie->speed_mts > 0 && pcie->speed_mts < pcie->max_speed_mts))
		finding_fix(finding_add(subject, "pcie", FINDING_WARN, "%s, but the card can do %s",
					now.text,
					describe_pcie(pcie->max_width, pcie->max_speed_mts).text),
			    "reseat the card, or move it to a faster slot");
	else
		finding_add(subject, "pcie", FINDING_OK, "%s", now.text);
}

static void diagnose_port_types(const struct finding_subject *subject,
				const struct host_adapter *adapter)
{
	struct port_types setting = port_types_of_adapter(adapter);
	struct string now = port_types_format(&setting), saved;
	struct port_types_list list = { 0 };
	int error;

	if (!setting.count)
		return;
	error = port_types_read_all(&list);
	saved = port_types_format(port_types_find(&list, setting.address));
	if (error)
		finding_fix(finding_add(subject, "port-type", FINDING_WARN, "%s", list.error),
			    "correct that file, then: sudo tussah port-type --apply");
	else if (!*saved.text)
		finding_add(subject, "port-type", FINDING_OK,
			    "%s, not saved (`tussah port-type %s %s` keeps it across reboots)",
			    now.text, setting.address, now.text);
	else if (!strcmp(saved.text, now.text))
		finding_add(subject, "port-type", FINDING_OK, "%s, as saved", now.text);
	else
		finding_fix(finding_add(subject, "port-type", FINDING_WARN, "%s, but %s is saved",
					now.text, saved.text),
			    "sudo tussah port-type --apply");
	free(list.entries);
}

void diagnose_adapter(struct findings *findings, const struct host_adapter *adapter)
{
	struct finding_subject subject =
		finding_subject(findings, string_or(adapter->device, adapter->address));

	diagnose_driver(&subject, adapter);
	if (adapter->driver_state == HOST_DRIVER_BONDED)
		diagnose_pcie(&subject, &adapter->pcie);
	if (adapter->driver_state != HOST_DRIVER_RUNNING)
		return;
	diagnose_provider(&subject, adapter);
	diagnose_firmware(&subject, adapter);
	diagnose_pcie(&subject, &adapter->pcie);
	diagnose_port_types(&subject, adapter);
}
