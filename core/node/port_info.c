// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* PortInfo (IBA 14.2.5.6). A Set that is refused changes nothing. */
#include "core/node/attributes.h"

enum port_field_rule {
	OF_END_PORT = 1 << 0, /* a switch has this field only on port 0 */
	ZERO_IS_NO_CHANGE = 1 << 1,
};

static const struct {
	u32 field;
	u8 rules, event;
} plain_fields[] = {
	{ PORT_INFO_M_KEY, OF_END_PORT, 0 },
	{ PORT_INFO_PREFIX, OF_END_PORT, SOFT_EVENT_GID },
	{ PORT_INFO_LID, OF_END_PORT, SOFT_EVENT_LID },
	{ PORT_INFO_LMC, OF_END_PORT, SOFT_EVENT_LID },
	{ PORT_INFO_SM_LID, OF_END_PORT, SOFT_EVENT_SM },
	{ PORT_INFO_SM_SL, OF_END_PORT, SOFT_EVENT_SM },
	{ PORT_INFO_M_KEY_LEASE, OF_END_PORT, 0 },
	{ PORT_INFO_M_KEY_PROTECTION, OF_END_PORT, 0 },
	{ PORT_INFO_M_KEY_VIOLATIONS, OF_END_PORT, 0 },
	{ PORT_INFO_PKEY_VIOLATIONS, OF_END_PORT, 0 },
	{ PORT_INFO_QKEY_VIOLATIONS, OF_END_PORT, 0 },
	{ PORT_INFO_SUBNET_TIMEOUT, OF_END_PORT, 0 },
	{ PORT_INFO_DOWN_DEFAULT, ZERO_IS_NO_CHANGE, 0 },
	{ PORT_INFO_NEIGHBOR_MTU, ZERO_IS_NO_CHANGE, 0 },
	{ PORT_INFO_OPERATIONAL_VLS, ZERO_IS_NO_CHANGE, 0 },
	{ PORT_INFO_VL_HIGH_LIMIT, 0, 0 },
	{ PORT_INFO_VL_STALL_COUNT, 0, 0 },
	{ PORT_INFO_HOQ_LIFE, 0, 0 },
	{ PORT_INFO_ENFORCEMENT, 0, 0 },
	{ PORT_INFO_PHYSICAL_ERRORS, 0, 0 },
	{ PORT_INFO_OVERRUN_ERRORS, 0, 0 },
};

static const struct {
	u32 enabled, supported;
} mode_fields[] = {
	{ PORT_INFO_WIDTH_ENABLED, PORT_INFO_WIDTH_SUPPORTED },
	{ PORT_INFO_SPEED_ENABLED, PORT_INFO_SPEED_SUPPORTED },
	{ PORT_INFO_EXT_SPEED_ENABLED, PORT_INFO_EXT_SPEED_SUPPORTED },
	{ PORT_INFO_EXT2_SPEED_ENABLED, PORT_INFO_EXT2_SPEED_SUPPORTED },
};

static bool state_is_valid(const struct soft_node_port *port, const u8 *wanted)
{
	u32 state = (u32)mad_get(wanted, PORT_INFO_STATE);

	if (mad_get(wanted, PORT_INFO_PHYSICAL_STATE) > SMP_LINK_DISABLED)
		return false;
	if (state == SMP_PORT_ARMED || state == SMP_PORT_ACTIVE)
		return soft_port_state(port) == state - 1;
	return state <= SMP_PORT_DOWN;
}

static bool is_valid(const struct soft_node_port *port, bool is_end, const u8 *wanted)
{
	if (is_end && (mad_get(wanted, PORT_INFO_LID) >= LID_FIRST_MULTICAST ||
		       mad_get(wanted, PORT_INFO_SM_LID) >= LID_FIRST_MULTICAST))
		return false;
	return mad_get(wanted, PORT_INFO_NEIGHBOR_MTU) <= mad_get(port->info, PORT_INFO_MTU_CAP) &&
	       mad_get(wanted, PORT_INFO_OPERATIONAL_VLS) <=
		       mad_get(port->info, PORT_INFO_VL_CAP) &&
	       state_is_valid(port, wanted);
}

static void set_fields(struct soft_node_port *port, bool is_end, const u8 *wanted)
{
	u64 value;
	u32 i;

	for (i = 0; i < ARRAY_SIZE(plain_fields); i++) {
		value = mad_get(wanted, plain_fields[i].field);
		if ((plain_fields[i].rules & OF_END_PORT && !is_end) ||
		    (plain_fields[i].rules & ZERO_IS_NO_CHANGE && !value) ||
		    value == mad_get(port->info, plain_fields[i].field))
			continue;
		mad_put(port->info, plain_fields[i].field, value);
		port->events |= plain_fields[i].event;
	}
	for (i = 0; i < ARRAY_SIZE(mode_fields); i++) {
		value = mad_get(wanted, mode_fields[i].enabled) &
			mad_get(port->info, mode_fields[i].supported);
		if (value)
			mad_put(port->info, mode_fields[i].enabled, value);
	}
	if (mad_get(wanted, PORT_INFO_EXT_SPEED_ENABLED) == SMP_EXTENDED_SPEEDS_OFF) {
		mad_put(port->info, PORT_INFO_EXT_SPEED_ENABLED, 0);
		mad_put(port->info, PORT_INFO_EXT2_SPEED_ENABLED, 0);
	}
	if (is_end && mad_get(wanted, PORT_INFO_REREGISTER))
		port->events |= SOFT_EVENT_REREGISTER;
}

static void set_state(struct soft_node_port *port, bool has_cable, const u8 *wanted)
{
	u64 physical_state = mad_get(wanted, PORT_INFO_PHYSICAL_STATE);
	u64 state = mad_get(wanted, PORT_INFO_STATE);

	if (has_cable && (physical_state || state == SMP_PORT_DOWN)) {
		if (physical_state)
			mad_put(port->info, PORT_INFO_PHYSICAL_STATE, physical_state);
		port->events |= SOFT_EVENT_RETRAIN;
	} else if (state) {
		mad_put(port->info, PORT_INFO_STATE,
			state == SMP_PORT_DOWN ? SMP_PORT_INIT : state);
		port->events |= SOFT_EVENT_STATE;
	}
}

u16 sma_access_port_info(const struct sma_access *access)
{
	u32 number = access->modifier & ~SMP_KNOWS_EXTENDED_SPEEDS;
	struct soft_node *node = access->node;
	struct soft_node_port *port;
	u16 status = MAD_OK;
	bool is_end;

	if (!number && !soft_is_switch(node))
		number = access->port;
	if (number > node->config.port_count)
		return MAD_BAD_VALUE;
	port = &node->ports[number];
	is_end = port == soft_end_port(node, number);
	if (access->set) {
		/*
		 * Set only the adapter port that the SMP arrived on. Another port has its own
		 * M_Key, and may be in another subnet.
		 */
		if ((soft_is_switch(node) || number == access->port) &&
		    is_valid(port, is_end, access->data)) {
			set_fields(port, is_end, access->data);
			set_state(port, number != 0, access->data);
		} else {
			status = MAD_BAD_VALUE;
		}
	}
	memcpy(access->data, port->info, SMP_DATA_SIZE);
	mad_put(access->data, PORT_INFO_LOCAL_PORT, access->port);
	if (access->hide_key || port != soft_end_port(node, access->port))
		mad_put(access->data, PORT_INFO_M_KEY, 0);
	return status;
}
