// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "core/node/attributes.h"

#include "core/wire/bytes.h"

static u16 access_bytes(const struct sma_access *access, u8 *stored, size_t size)
{
	if (access->set)
		memcpy(stored, access->data, size);
	memset(access->data, 0, SMP_DATA_SIZE);
	memcpy(access->data, stored, size);
	return MAD_OK;
}

/* A switch uses the port number in the attribute modifier. An adapter uses the arrival port. */
static struct soft_node_port *chosen_port(const struct sma_access *access, u32 number)
{
	if (!soft_is_switch(access->node))
		number = access->port;
	return number <= access->node->config.port_count ? &access->node->ports[number] : NULL;
}

static u16 access_description(const struct sma_access *access)
{
	return access_bytes(access, (u8 *)access->node->config.description, SMP_DATA_SIZE);
}

static u16 access_node_info(const struct sma_access *access)
{
	const struct soft_node_config *config = &access->node->config;
	u8 *data = access->data;

	memset(data, 0, SMP_DATA_SIZE);
	mad_put(data, NODE_INFO_BASE_VERSION, MAD_BASE_VERSION);
	mad_put(data, NODE_INFO_CLASS_VERSION, SMP_CLASS_VERSION);
	mad_put(data, NODE_INFO_TYPE, config->type);
	mad_put(data, NODE_INFO_PORTS, config->port_count);
	mad_put(data, NODE_INFO_SYSTEM_GUID, config->system_guid);
	mad_put(data, NODE_INFO_GUID, config->guid);
	mad_put(data, NODE_INFO_PORT_GUID,
		load_be64(soft_end_port(access->node, access->port)->guids));
	mad_put(data, NODE_INFO_PARTITION_CAP, SOFT_PKEYS);
	mad_put(data, NODE_INFO_DEVICE, config->device_id);
	mad_put(data, NODE_INFO_LOCAL_PORT, access->port);
	mad_put(data, NODE_INFO_VENDOR, config->vendor_id);
	return MAD_OK;
}

static u16 access_switch_info(const struct sma_access *access)
{
	static const u32 writable[] = { SWITCH_INFO_LINEAR_TOP, SWITCH_INFO_DEFAULT_MULTICAST_PORTS,
					SWITCH_INFO_LIFE_TIME, SWITCH_INFO_MULTICAST_TOP };
	u8 *info = access->node->switch_info;
	u32 i;

	if (access->set) {
		if (mad_get(access->data, SWITCH_INFO_LINEAR_TOP) >=
		    access->node->config.linear_cap)
			return MAD_BAD_VALUE;
		for (i = 0; i < ARRAY_SIZE(writable); i++)
			mad_put(info, writable[i], mad_get(access->data, writable[i]));
		if (mad_get(access->data, SWITCH_INFO_STATE_CHANGE))
			mad_put(info, SWITCH_INFO_STATE_CHANGE, 0);
	}
	memset(access->data, 0, SMP_DATA_SIZE);
	memcpy(access->data, info, SWITCH_INFO_SIZE);
	return MAD_OK;
}

static u16 access_guids(const struct sma_access *access)
{
	struct soft_node_port *end = soft_end_port(access->node, access->port);

	if (access->modifier)
		return MAD_BAD_VALUE;
	memcpy(access->data, end->guids, sizeof(u64)); /* the first GUID is read-only */
	if (access->set && memcmp(access->data, end->guids, SMP_DATA_SIZE) != 0)
		end->events |= SOFT_EVENT_GID;
	return access_bytes(access, end->guids, SMP_DATA_SIZE);
}

static u16 access_pkeys(const struct sma_access *access)
{
	struct soft_node_port *port = chosen_port(access, access->modifier >> 16);
	u32 block = access->modifier & 0xffff;
	u8 *stored;

	if (!port || block >= SOFT_PKEYS / PKEY_BLOCK)
		return MAD_BAD_VALUE;
	stored = port->pkeys + block * SMP_DATA_SIZE;
	if (access->set && memcmp(access->data, stored, SMP_DATA_SIZE) != 0)
		port->events |= SOFT_EVENT_PKEY;
	return access_bytes(access, stored, SMP_DATA_SIZE);
}

static u16 access_sl_to_vl(const struct sma_access *access)
{
	u32 in = access->modifier >> 8 & 0xff, out = access->modifier & 0xff, i, o;
	const struct soft_node *node = access->node;
	u32 last = node->config.port_count;

	if (!soft_is_switch(node))
		return access_bytes(access, soft_sl_to_vl(node, 0, access->port), 8);
	if (in > last || out > last)
		return MAD_BAD_VALUE;
	for (i = 0; access->set && i <= last; i++) {
		if (i != in && !(access->modifier & SMP_ALL_INPUT_PORTS))
			continue;
		for (o = 0; o <= last; o++)
			if (o == out || access->modifier & SMP_ALL_OUTPUT_PORTS)
				memcpy(soft_sl_to_vl(node, i, o), access->data, 8);
	}
	return access_bytes(access, soft_sl_to_vl(node, in, out), 8);
}

static u16 access_arbitration(const struct sma_access *access)
{
	struct soft_node_port *port = chosen_port(access, access->modifier & 0xffff);
	u32 part = access->modifier >> 16;

	if (!port || (part != SMP_ARBITRATION_LOW && part != SMP_ARBITRATION_HIGH))
		return MAD_BAD_VALUE;
	return access_bytes(access, port->arbitration[part == SMP_ARBITRATION_HIGH],
			    sizeof(port->arbitration[0]));
}

static u16 access_linear(const struct sma_access *access)
{
	if (access->modifier >= (u32)access->node->config.linear_cap / LFT_BLOCK)
		return MAD_BAD_VALUE;
	return access_bytes(access, access->node->linear + access->modifier * LFT_BLOCK,
			    SMP_DATA_SIZE);
}

static u16 access_multicast(const struct sma_access *access)
{
	u32 block = access->modifier & 0x1ff, position = access->modifier >> MFT_POSITION_SHIFT;
	const struct soft_node *node = access->node;
	u32 masks = soft_mask_count(&node->config);

	if (block >= (u32)node->config.multicast_cap / MFT_BLOCK || position >= masks)
		return MAD_BAD_VALUE;
	return access_bytes(access, node->multicast + (block * masks + position) * SMP_DATA_SIZE,
			    SMP_DATA_SIZE);
}

/* Of the vendor's attribute, only the speeds exist, and only LinkSpeedEnabled can be set. */
static u16 access_vendor_port_info(const struct sma_access *access)
{
	struct soft_node_port *port = chosen_port(access, access->modifier);
	const u8 enabled = 1 << SMP_MODES_ENABLED;

	if (!port)
		return MAD_BAD_VALUE;
	if (access->set && port->fdr10 & 1 << SMP_MODES_SUPPORTED)
		port->fdr10 = (port->fdr10 & ~enabled) | (smp_get_fdr10(access->data) & enabled);
	memset(access->data, 0, SMP_DATA_SIZE);
	smp_put_fdr10(access->data, port->fdr10);
	return MAD_OK;
}

static const struct {
	u16 id;
	bool read_only, switch_only;
	u16 (*access)(const struct sma_access *access);
} sma_attributes[] = {
	{ SMP_NODE_DESCRIPTION, true, false, access_description },
	{ SMP_NODE_INFO, true, false, access_node_info },
	{ SMP_SWITCH_INFO, false, true, access_switch_info },
	{ SMP_GUID_INFO, false, false, access_guids },
	{ SMP_PORT_INFO, false, false, sma_access_port_info },
	{ SMP_PKEY_TABLE, false, false, access_pkeys },
	{ SMP_SL_TO_VL, false, false, access_sl_to_vl },
	{ SMP_VL_ARBITRATION, false, false, access_arbitration },
	{ SMP_LFT, false, true, access_linear },
	{ SMP_MFT, false, true, access_multicast },
	{ SMP_VENDOR_PORT_INFO, false, false, access_vendor_port_info },
};

u16 sma_access_attribute(const struct sma_access *access, u16 attribute)
{
	u32 i;

	for (i = 0; i < ARRAY_SIZE(sma_attributes); i++) {
		if (sma_attributes[i].id != attribute)
			continue;
		if ((sma_attributes[i].read_only && access->set) ||
		    (sma_attributes[i].switch_only && !soft_is_switch(access->node)))
			break;
		return sma_attributes[i].access(access);
	}
	return MAD_BAD_ATTRIBUTE;
}
