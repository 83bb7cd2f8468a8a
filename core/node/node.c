// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "core/node/node.h"

#include "core/wire/bytes.h"

#define RESPONSE_TIME 16 /* 4.096 us << 16: a quarter of a second */

static size_t ports_size(const struct soft_node_config *config)
{
	return (config->port_count + 1) * sizeof(struct soft_node_port);
}

static size_t sl_to_vl_size(const struct soft_node_config *config)
{
	size_t ports = config->port_count + 1;

	return 8 * ports * (config->type == SMP_SWITCH ? ports : 1);
}

size_t soft_node_size(const struct soft_node_config *config)
{
	size_t size = sizeof(struct soft_node) + ports_size(config) + sl_to_vl_size(config);

	if (config->type < SMP_ADAPTER || config->type > SMP_ROUTER || !config->port_count ||
	    config->port_count > SOFT_MAX_PORTS || !config->mtu || config->mtu > SMP_MTU_4096 ||
	    !config->vls || config->vls > 5)
		return 0;
	if (config->type != SMP_SWITCH)
		return size;
	if (!config->linear_cap || config->linear_cap % LFT_BLOCK ||
	    config->linear_cap > LID_FIRST_MULTICAST || config->multicast_cap % MFT_BLOCK ||
	    config->multicast_cap > 0x10000 - LID_FIRST_MULTICAST)
		return 0;
	return size + config->linear_cap +
	       2 * (size_t)config->multicast_cap * soft_mask_count(config);
}

static void init_end_port(struct soft_node *node, u32 number)
{
	u8 *info = node->ports[number].info;

	soft_port_set_guid(node, number, node->config.guid + number);
	mad_put(info, PORT_INFO_PREFIX, DEFAULT_SUBNET_PREFIX);
	mad_put(info, PORT_INFO_CAPABILITIES,
		SMP_HAS_TRAPS | SMP_HAS_SL_MAPPING | SMP_HAS_SYSTEM_GUID | SMP_HAS_EXTENDED_SPEEDS |
			SMP_HAS_CAPABILITIES2 | SMP_HAS_CAPABILITY_NOTICE |
			(number ? SMP_HAS_REREGISTER : SMP_HAS_MULTICAST_TOP));
	mad_put(info, PORT_INFO_CAPABILITIES2,
		SMP_HAS_2X | SMP_HAS_HDR | SMP_HAS_NDR | SMP_HAS_EXTENDED_SPEEDS2 | SMP_HAS_XDR);
	mad_put(info, PORT_INFO_GUID_CAP, GUID_BLOCK);
	mad_put(info, PORT_INFO_RESPONSE_TIME, RESPONSE_TIME);
}

static void init_port(struct soft_node *node, u32 number)
{
	struct soft_node_port *port = &node->ports[number];
	struct link_mode mode = { 4, LANE_EDR };

	store_be16(port->pkeys, PKEY_FULL | PKEY_DEFAULT);
	mad_put(port->info, PORT_INFO_STATE, SMP_PORT_DOWN);
	mad_put(port->info, PORT_INFO_PHYSICAL_STATE, SMP_LINK_POLLING);
	mad_put(port->info, PORT_INFO_DOWN_DEFAULT, SMP_LINK_POLLING);
	mad_put(port->info, PORT_INFO_MTU_CAP, node->config.mtu);
	mad_put(port->info, PORT_INFO_NEIGHBOR_MTU, number ? 1 : node->config.mtu);
	mad_put(port->info, PORT_INFO_VL_CAP, node->config.vls);
	mad_put(port->info, PORT_INFO_OPERATIONAL_VLS, 1);
	mad_put(port->info, PORT_INFO_ARBITRATION_HIGH_CAP, SOFT_ARBITRATION_ENTRIES);
	mad_put(port->info, PORT_INFO_ARBITRATION_LOW_CAP, SOFT_ARBITRATION_ENTRIES);
	port->arbitration[0][1] = 1; /* give VL 0 a weight in the low-priority table */
	soft_port_set_mode(node, number, mode);
	if (port == soft_end_port(node, number))
		init_end_port(node, number);
}

static void init_switch(struct soft_node *node)
{
	struct link_mode fastest = { 4, LANE_NDR };
	u8 *info = node->switch_info;

	node->linear = node->sl_to_vl + sl_to_vl_size(&node->config);
	node->multicast = node->linear + node->config.linear_cap;
	memset(node->linear, LFT_NO_PORT, node->config.linear_cap);
	mad_put(info, SWITCH_INFO_LINEAR_CAP, node->config.linear_cap);
	mad_put(info, SWITCH_INFO_MULTICAST_CAP, node->config.multicast_cap);
	mad_put(info, SWITCH_INFO_OPTIMIZED_SL_TO_VL, 1);
	mad_put(info, SWITCH_INFO_ENFORCEMENT_CAP, SOFT_PKEYS);
	mad_put(info, SWITCH_INFO_CAN_ENFORCE, SMP_ENFORCE_IN | SMP_ENFORCE_OUT);
	mad_put(info, SWITCH_INFO_ENHANCED_PORT0, 1);
	init_port(node, 0);
	soft_port_set_mode(node, 0, fastest);
	soft_port_link_up(node, 0, fastest);
}

void soft_node_init(struct soft_node *node, const struct soft_node_config *config)
{
	u32 number;

	memset(node, 0, soft_node_size(config));
	node->config = *config;
	node->sl_to_vl = (u8 *)node->ports + ports_size(config);
	for (number = 1; number <= config->port_count; number++)
		init_port(node, number);
	if (soft_is_switch(node))
		init_switch(node);
}

void soft_port_set_guid(struct soft_node *node, u32 port, u64 guid)
{
	store_be64(node->ports[port].guids, guid);
}

void soft_port_set_mode(struct soft_node *node, u32 port, struct link_mode mode)
{
	struct soft_node_port *own = &node->ports[port];

	smp_put_modes(own->info, &own->fdr10, SMP_MODES_SUPPORTED, smp_modes_up_to(mode));
	smp_put_modes(own->info, &own->fdr10, SMP_MODES_ENABLED, smp_modes_up_to(mode));
}

void soft_port_raise_trap(struct soft_node_port *port, enum soft_trap trap)
{
	port->pending_traps |= 1 << trap;
	/* A new transaction ID, so that the TrapRepress of an earlier trap does not cancel this. */
	port->trap_serial++;
	port->trap_due_ms = 0;
}

static void change_link(struct soft_node *node, u32 port, u32 state, u32 physical_state)
{
	mad_put(node->ports[port].info, PORT_INFO_STATE, state);
	mad_put(node->ports[port].info, PORT_INFO_PHYSICAL_STATE, physical_state);
	node->ports[port].events |= SOFT_EVENT_STATE;
	if (soft_is_switch(node) && port) {
		mad_put(node->switch_info, SWITCH_INFO_STATE_CHANGE, 1);
		soft_port_raise_trap(&node->ports[0], SOFT_TRAP_LINK);
	}
}

static bool is_disabled(const u8 *info)
{
	return mad_get(info, PORT_INFO_PHYSICAL_STATE) == SMP_LINK_DISABLED;
}

void soft_port_link_up(struct soft_node *node, u32 port, struct link_mode mode)
{
	u8 *info = node->ports[port].info;

	if (is_disabled(info))
		return;
	smp_put_modes(info, &node->ports[port].fdr10, SMP_MODES_ACTIVE, smp_modes_of(mode));
	change_link(node, port, SMP_PORT_INIT, SMP_LINK_UP);
}

void soft_port_link_down(struct soft_node *node, u32 port)
{
	struct soft_node_port *own = &node->ports[port];

	if (soft_port_state(own) == SMP_PORT_DOWN)
		return;
	own->counters[PMA_LINK_DOWNED]++;
	change_link(node, port, SMP_PORT_DOWN,
		    is_disabled(own->info) ? SMP_LINK_DISABLED : SMP_LINK_POLLING);
}

struct link_offer soft_port_offer(const struct soft_node_port *port)
{
	if (is_disabled(port->info))
		return (struct link_offer){ 0 };
	return smp_get_modes(port->info, port->fdr10, SMP_MODES_ENABLED);
}

bool soft_port_train(struct soft_node *node, u32 port, struct link_offer a, struct link_offer b)
{
	struct link_offer common = smp_common_modes(a, b);

	if (!common.widths || !(common.speeds & ~SMP_SPEED_FDR10))
		return false;
	soft_port_link_up(node, port, smp_best_mode(common));
	return true;
}

void soft_port_change_capabilities(struct soft_node *node, u32 port, u32 set, u32 clear)
{
	struct soft_node_port *end = soft_end_port(node, port);
	u64 before = mad_get(end->info, PORT_INFO_CAPABILITIES),
	    after = (before | set) & ~(u64)clear;

	mad_put(end->info, PORT_INFO_CAPABILITIES, after);
	if (after != before)
		soft_port_raise_trap(end, SOFT_TRAP_CAPABILITIES);
}
