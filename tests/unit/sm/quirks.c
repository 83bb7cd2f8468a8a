// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/sm/quirks.h"

#include "core/node/sma.h"
#include "core/wire/bytes.h"
#include "userspace/lib/fabric/vendor.h"

#define RETRAIN_MS 2500
#define SLOW_SL_TO_VL_MS 400
#define WRONG_MODIFIER_EVERY 7
#define MODIFIER_BYTE 20

static void clear_field_bits(u8 *info, u32 field, u64 bits)
{
	mad_put(info, field, mad_get(info, field) & ~bits);
}

static void power_on_port(u32 quirks, struct soft_node *node, u32 number)
{
	u8 *info = node->ports[number].info;
	bool is_end = &node->ports[number] == soft_end_port(node, number);

	if (quirks & QUIRK_NO_EXTENDED_SPEEDS) {
		soft_port_set_mode(node, number, (struct link_mode){ 4, LANE_QDR });
		mad_put(info, PORT_INFO_EXT_SPEED_ACTIVE, 0);
		clear_field_bits(info, PORT_INFO_CAPABILITIES, SMP_HAS_EXTENDED_SPEEDS);
	}
	if (quirks & (QUIRK_NO_EXTENDED_SPEEDS | QUIRK_NO_2X_OR_HDR)) {
		clear_field_bits(info, PORT_INFO_CAPABILITIES, SMP_HAS_CAPABILITIES2);
		mad_put(info, PORT_INFO_CAPABILITIES2, 0);
	}
	if (quirks & QUIRK_ONE_VL)
		mad_put(info, PORT_INFO_VL_CAP, 1);
	if (quirks & QUIRK_ZERO_VLS)
		mad_put(info, PORT_INFO_OPERATIONAL_VLS, 0);
	if (quirks & QUIRK_PERMISSIVE_LID && is_end)
		mad_put(info, PORT_INFO_LID, LID_PERMISSIVE);
	if (quirks & QUIRK_USED_BEFORE && !is_end)
		mad_put(info, PORT_INFO_ENFORCEMENT, SMP_ENFORCE_IN | SMP_ENFORCE_OUT);
}

static void power_on_switch(u32 quirks, struct soft_node *node)
{
	u8 *info = node->ports[0].info;

	if (quirks & QUIRK_BAD_LINEAR_TOP)
		mad_put(node->switch_info, SWITCH_INFO_LINEAR_TOP, 0xffff);
	if (quirks & QUIRK_SMALL_PORT_0_MTU)
		mad_put(info, PORT_INFO_NEIGHBOR_MTU, 1);
	if (quirks & QUIRK_BASE_PORT_0)
		mad_put(node->switch_info, SWITCH_INFO_ENHANCED_PORT0, 0);
	if (quirks & QUIRK_FALSE_ENFORCEMENT_CAP)
		node->config.vendor_id = VENDOR_IBM;
	if (quirks & QUIRK_USED_BEFORE) {
		mad_put(info, PORT_INFO_LID, 1000);
		memset(node->multicast, 0xff,
		       (size_t)2 * soft_mask_count(&node->config) * SMP_DATA_SIZE);
		if (!(quirks & QUIRK_REFUSES_MULTICAST_TOP))
			mad_put(node->switch_info, SWITCH_INFO_MULTICAST_TOP,
				LID_FIRST_MULTICAST + MFT_BLOCK);
	}
}

void quirks_power_on(const struct lab_hardware *hardware, struct soft_node *node)
{
	for (u32 number = !soft_is_switch(node); number <= node->config.port_count; number++)
		power_on_port(hardware->quirks, node, number);
	if (soft_is_switch(node))
		power_on_switch(hardware->quirks, node);
}

void quirks_link_trained(struct lab_hardware *hardware, const struct soft_node *node, u32 port)
{
	hardware->used_vls[port] = mad_get(node->ports[port].info, PORT_INFO_OPERATIONAL_VLS);
	hardware->used_mtu[port] = mad_get(node->ports[port].info, PORT_INFO_NEIGHBOR_MTU);
}

static bool latches(const struct lab_hardware *hardware, const struct soft_node *node)
{
	return hardware->quirks & QUIRK_LATCHES_VLS_AND_MTU && !soft_is_switch(node);
}

bool quirks_link_carries(const struct lab_hardware *hardware, const struct soft_node *node,
			 u32 port, const struct forward_packet *packet)
{
	if (packet->is_smp || !latches(hardware, node))
		return true;
	return packet->payload_length <= smp_mtu_bytes(hardware->used_mtu[port]) &&
	       hardware->used_vls[port] ==
		       mad_get(node->ports[port].info, PORT_INFO_OPERATIONAL_VLS);
}

static bool changes(const u8 *held, const u8 *wanted, u32 field)
{
	return mad_get(wanted, field) && mad_get(wanted, field) != mad_get(held, field);
}

static u16 refusal(u32 quirks, const struct soft_node *node, const struct mad_header *header,
		   const u8 *data)
{
	bool set = header->method == MAD_SET;
	bool on_base_port_0 =
		quirks & QUIRK_BASE_PORT_0 && soft_is_switch(node) && !(u8)header->modifier;

	switch (header->attribute) {
	case SMP_PORT_INFO:
		if (quirks & QUIRK_NO_EXTENDED_SPEEDS &&
		    header->modifier & SMP_KNOWS_EXTENDED_SPEEDS)
			return MAD_BAD_VALUE;
		return on_base_port_0 && set &&
				       (mad_get(data, PORT_INFO_STATE) ||
					mad_get(data, PORT_INFO_LMC) ||
					changes(node->ports[0].info, data,
						PORT_INFO_NEIGHBOR_MTU)) ?
			       MAD_BAD_VALUE :
			       MAD_OK;
	case SMP_SWITCH_INFO:
		return quirks & QUIRK_REFUSES_MULTICAST_TOP && set &&
				       mad_get(data, SWITCH_INFO_MULTICAST_TOP) ?
			       MAD_BAD_VALUE :
			       MAD_OK;
	case SMP_PKEY_TABLE:
		return quirks & QUIRK_FALSE_ENFORCEMENT_CAP && soft_is_switch(node) &&
				       header->modifier >> 16 ?
			       MAD_BAD_VALUE :
			       MAD_OK;
	case SMP_VL_ARBITRATION:
		return quirks & QUIRK_ONE_VL || on_base_port_0 ? MAD_BAD_ATTRIBUTE : MAD_OK;
	case SMP_SL_TO_VL:
		return on_base_port_0 ? MAD_BAD_VALUE : MAD_OK;
	default:
		return MAD_OK;
	}
}

/* `asked` is the PortInfo in the request, and `shown` the one in the response. */
static void after_port_info(u32 quirks, struct soft_node *node, u32 modifier, const u8 *asked,
			    u8 *shown)
{
	struct soft_node_port *port = &node->ports[(u8)modifier];

	if (quirks & QUIRK_HIDES_EXTENDED_SPEEDS && !(modifier & SMP_KNOWS_EXTENDED_SPEEDS)) {
		mad_put(shown, PORT_INFO_EXT_SPEED_ACTIVE, 0);
		mad_put(shown, PORT_INFO_EXT_SPEED_SUPPORTED, 0);
		mad_put(shown, PORT_INFO_EXT_SPEED_ENABLED, 0);
		mad_put(shown, PORT_INFO_EXT2_SPEED_ACTIVE, 0);
	}
	if (quirks & QUIRK_NO_SM_CHANGE_EVENT)
		port->events &= ~SOFT_EVENT_SM;
	if (quirks & QUIRK_KEEPS_REREGISTER && mad_get(asked, PORT_INFO_REREGISTER)) {
		mad_put(port->info, PORT_INFO_REREGISTER, 1);
		mad_put(shown, PORT_INFO_REREGISTER, 1);
	}
	if (quirks & QUIRK_BASE_PORT_0 && soft_is_switch(node) && !(u8)modifier)
		mad_put(shown, PORT_INFO_STATE, SMP_PORT_DOWN);
}

struct quirk_outcome quirks_process(struct lab_hardware *hardware, struct soft_node *node, u32 port,
				    u8 mad[MAD_SIZE], u64 now_ms)
{
	struct quirk_outcome outcome = { .replies = true };
	u32 quirks = hardware->quirks;
	struct mad_header header;
	u8 asked[SMP_DATA_SIZE];
	u16 status;

	if (mad_decode_header(&header, mad, MAD_SIZE))
		return (struct quirk_outcome){ 0 };
	memcpy(asked, mad + SMP_DATA, sizeof(asked));
	status = refusal(quirks, node, &header, asked);
	if (status) {
		smp_make_response(mad, status);
		return outcome;
	}
	if (quirks & QUIRK_WRONG_MODIFIER && soft_is_switch(node) && header.method == MAD_GET &&
	    header.attribute == SMP_PORT_INFO && (u8)header.modifier &&
	    !(++hardware->port_info_gets % WRONG_MODIFIER_EVERY))
		store_be32(mad + MODIFIER_BYTE, header.modifier &= ~0xffu);
	outcome.replies = sma_process(node, port, mad, LID_PERMISSIVE, now_ms) == SMA_REPLY;
	if (!outcome.replies || mad_get(mad, SMP_STATUS))
		return outcome;
	if (header.attribute == SMP_PORT_INFO) {
		after_port_info(quirks, node, header.modifier, asked, mad + SMP_DATA);
		if (latches(hardware, node) && mad_get(asked, PORT_INFO_STATE) == SMP_PORT_DOWN)
			outcome.retrain_ms = RETRAIN_MS;
	}
	if (quirks & QUIRK_SLOW_SL_TO_VL && header.attribute == SMP_SL_TO_VL &&
	    header.modifier & SMP_ALL_INPUT_PORTS)
		outcome.delay_ms = SLOW_SL_TO_VL_MS;
	return outcome;
}
