// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The JSON form of the structs in host.h. The keys are public, and so is their meaning. */
#include "userspace/lib/host/host.h"

const char *const host_driver_state_names[] = {
	[HOST_DRIVER_RUNNING] = "running",	   [HOST_DRIVER_GUEST] = "guest",
	[HOST_DRIVER_UNSUPPORTED] = "unsupported", [HOST_DRIVER_IDLE] = "idle",
	[HOST_DRIVER_UNLOADED] = "unloaded",	   [HOST_DRIVER_MISSING] = "missing",
	[HOST_DRIVER_UNKNOWN] = "unknown",	   [HOST_DRIVER_BONDED] = "bonded",
};

static const struct field pcie_fields[] = {
	FIELD_INTEGER(host_pcie, width),
	FIELD_INTEGER(host_pcie, max_width),
	FIELD_INTEGER(host_pcie, speed_mts),
	FIELD_INTEGER(host_pcie, max_speed_mts),
	{ 0 },
};

#define MODEL_FIELD(member) \
	FIELD_STRING(host_adapter, model.member, .key = #member, .borrowed = true)

const struct field host_adapter_fields[] = {
	FIELD_STRING(host_adapter, address),
	FIELD_STRING(host_adapter, id),
	MODEL_FIELD(name),
	FIELD_FLAG(host_adapter, rdma_optional),
	MODEL_FIELD(module),
	FIELD_ENUM(host_adapter, driver_state, host_driver_state_names),
	MODEL_FIELD(provider),
	FIELD_FLAG(host_adapter, provider_installed),
	FIELD_STRING(host_adapter, device),
	FIELD_STRING(host_adapter, firmware),
	MODEL_FIELD(min_firmware),
	FIELD_OBJECT(host_adapter, pcie, pcie_fields),
	FIELD_STRINGS(host_adapter, port_types, port_type_count),
	FIELD_STRING(host_adapter, bond_device),
	FIELD_INTEGER(host_adapter, numa_node),
	{ 0 },
};

static const struct field ipoib_fields[] = {
	FIELD_STRING(host_ipoib, mode),
	FIELD_FLAG(host_ipoib, has_connected_mode),
	FIELD_STRING(host_ipoib, pkey),
	{ 0 },
};

static const struct field interface_fields[] = {
	FIELD_STRING(host_interface, name),
	FIELD_FLAG(host_interface, up),
	FIELD_INTEGER(host_interface, mtu),
	FIELD_OBJECT(host_interface, ipoib, ipoib_fields),
	{ 0 },
};

static const struct field bond_member_fields[] = {
	FIELD_STRING(host_bond_member, name),
	FIELD_FLAG(host_bond_member, up),
	FIELD_INTEGER(host_bond_member, rate_mbps),
	{ 0 },
};

static const struct field bond_fields[] = {
	FIELD_STRING(host_bond, name),
	FIELD_ARRAY(host_bond, members, member_count, bond_member_fields),
	{ 0 },
};

static const struct field port_fields[] = {
	FIELD_INTEGER(host_port, number, .key = "port"),
	FIELD_STRING(host_port, state),
	FIELD_STRING(host_port, physical_state),
	FIELD_STRING(host_port, link_layer),
	FIELD_INTEGER(host_port, rate_mbps),
	FIELD_STRING(host_port, width),
	FIELD_STRING(host_port, speed),
	FIELD_INTEGER(host_port, lid),
	FIELD_INTEGER(host_port, sm_lid),
	FIELD_ARRAY(host_port, interfaces, interface_count, interface_fields),
	FIELD_OBJECT(host_port, bond, bond_fields),
	FIELD_FLAG(host_port, omni_path),
	{ 0 },
};

const struct field host_device_fields[] = {
	FIELD_STRING(host_device, name),
	FIELD_STRING(host_device, address),
	FIELD_STRING(host_device, guid),
	FIELD_STRING(host_device, description),
	FIELD_STRING(host_device, firmware),
	FIELD_ARRAY(host_device, ports, port_count, port_fields),
	FIELD_FLAG(host_device, smi),
	FIELD_FLAG(host_device, virtual_function),
	{ 0 },
};

const struct field host_ulp_fields[] = {
	FIELD_STRING(host_ulp, name, .borrowed = true),
	FIELD_STRING(host_ulp, module, .borrowed = true),
	FIELD_STRING(host_ulp, state, .borrowed = true),
	FIELD_STRING(host_ulp, unit, .borrowed = true),
	FIELD_INTEGER(host_ulp, count),
	{ 0 },
};

const struct field host_memlock_fields[] = {
	FIELD_STRING(host_memlock, owner, .borrowed = true),
	FIELD_STRING(host_memlock, source, .borrowed = true),
	FIELD_INTEGER(host_memlock, bytes),
	{ 0 },
};

void host_free(struct host_info *host)
{
	static const struct field parts[] = {
		FIELD_ARRAY(host_info, adapters, adapter_count, host_adapter_fields),
		FIELD_ARRAY(host_info, devices, device_count, host_device_fields),
		FIELD_ARRAY(host_info, ulps, ulp_count, host_ulp_fields),
		FIELD_ARRAY(host_info, memlocks, memlock_count, host_memlock_fields),
		{ 0 },
	};

	fields_free(parts, host);
}
