// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Programs QoS: the number of VLs on each link, the SL-to-VL maps and the VL arbitration tables. */
#include "userspace/sm/sweep/steps.h"

#define MOST_VLS 5 /* the OperationalVLs code for 15 data VLs */
#define SERVICE_LEVELS 16

/* OpenSM's defaults: VL 0 at high priority, and the others sharing the rest equally. */
static const struct qos_settings opensm_defaults = {
	.high_limit = 0,
	.arbitration_high = { { 0, 4, 1, 0, 2, 0,  3, 0,  4, 0,	 5, 0,	6, 0,  7,
				0, 8, 0, 9, 0, 10, 0, 11, 0, 12, 0, 13, 0, 14, 0 },
			      30 },
	.arbitration_low = { { 0, 0, 1, 4, 2, 4,  3, 4,	 4, 4,	5, 4,  6, 4,  7,
			       4, 8, 4, 9, 4, 10, 4, 11, 4, 12, 4, 13, 4, 14, 4 },
			     30 },
	.sl_to_vl = { { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 7 }, SERVICE_LEVELS },
};

static void overlay(struct qos_settings *settings, const struct qos_settings *over)
{
	if (over->high_limit != UNSET)
		settings->high_limit = over->high_limit;
	if (over->arbitration_high.length)
		settings->arbitration_high = over->arbitration_high;
	if (over->arbitration_low.length)
		settings->arbitration_low = over->arbitration_low;
	if (over->sl_to_vl.length)
		settings->sl_to_vl = over->sl_to_vl;
}

static struct qos_settings settings_for(const struct config *config, const struct fabric_port *port)
{
	struct qos_settings settings = opensm_defaults;
	enum qos_scope scope = port->node->type == SMP_ROUTER ? QOS_ROUTER : QOS_ADAPTER;

	if (fabric_is_switch(port->node))
		scope = port->number ? QOS_SWITCH_EXTERNAL : QOS_SWITCH_PORT0;
	overlay(&settings, &config->qos_by_scope[QOS_ANY]);
	overlay(&settings, &config->qos_by_scope[scope]);
	return settings;
}

u32 qos_high_limit(const struct config *config, const struct fabric_port *port)
{
	return settings_for(config, port).high_limit;
}

static u32 most_vls(const struct config *config, const struct fabric_port *port)
{
	u32 code = min_u32(min_u32(MOST_VLS, config->max_op_vls),
			   mad_get(port->info, PORT_INFO_VL_CAP));

	return code ? code : 1;
}

u32 qos_wanted_vls(const struct config *config, const struct fabric_port *port)
{
	return min_u32(most_vls(config, port), most_vls(config, port->peer ? port->peer : port));
}

u32 qos_operational_vls(const struct config *config, const struct fabric_port *port)
{
	u32 present = mad_get(port->info, PORT_INFO_OPERATIONAL_VLS);

	if (present && !port->peer)
		return min_u32(present, config->max_op_vls);
	/* Changing the VLs of an Active link would mean taking it down. */
	if (present && fabric_port_state(port) == SMP_PORT_ACTIVE)
		return present;
	return qos_wanted_vls(config, port);
}

/* Maps a VL that the link lacks onto one that it has. VL 15 stays, and means to drop the packet. */
static u8 fold(const struct config *config, const struct fabric_port *port, u8 vl)
{
	return vl == VL_MANAGEMENT ? vl : vl % smp_vl_count(qos_operational_vls(config, port));
}

static void fill_map(const struct mad_request *request, u8 *data)
{
	const struct config *config = ((struct sweep *)request->context)->config;
	const struct fabric_port *port = request->subject;
	/* As in OpenSM, traffic from an external port to port 0 uses the external port's map. */
	const struct fabric_port *owner =
		port->number ? port : &port->node->ports[(u8)(request->modifier >> 8)];
	struct byte_list map = settings_for(config, owner).sl_to_vl;

	for (u32 sl = 0; sl < map.length; sl++)
		mad_put(data, MAD_FIELD(4 * sl, 4), fold(config, port, map.bytes[sl]));
}

static u32 arbitration_capacity(const struct fabric_port *port, bool high)
{
	return min_u32(ARBITRATION_ENTRIES,
		       mad_get(port->info, high ? PORT_INFO_ARBITRATION_HIGH_CAP :
						  PORT_INFO_ARBITRATION_LOW_CAP));
}

static void fill_arbitration(const struct mad_request *request, u8 *data)
{
	const struct config *config = ((struct sweep *)request->context)->config;
	struct qos_settings settings = settings_for(config, request->subject);
	u32 part = request->modifier >> 16, first = (part - 1) % 2 * VL_ARBITRATION_BLOCK;
	bool high = part >= SMP_ARBITRATION_HIGH;
	const struct byte_list *list =
		high ? &settings.arbitration_high : &settings.arbitration_low;
	u32 end = min_u32(list->length / 2, arbitration_capacity(request->subject, high));

	for (u32 at = first; at < end && at < first + VL_ARBITRATION_BLOCK; at++) {
		*data++ = fold(config, request->subject, list->bytes[2 * at]);
		*data++ = list->bytes[2 * at + 1];
	}
}

static void table_was_set(const struct mad_request *request, const struct mad_reply *reply)
{
	struct fabric_port *port = request->subject;
	u32 part = request->modifier >> 16, bytes = SERVICE_LEVELS / 2;

	if (request->attribute == SMP_VL_ARBITRATION)
		bytes = 2 * min_u32(VL_ARBITRATION_BLOCK,
				    arbitration_capacity(port, part >= SMP_ARBITRATION_HIGH) -
					    (part - 1) % 2 * VL_ARBITRATION_BLOCK);
	if (sweep_table_failed(request, reply, bytes))
		sm_port(port)->written.qos = 0;
}

static void set_maps(struct sweep *sweep, struct fabric_port *port)
{
	const struct fabric_node *node = port->node;

	if (port->end && !fabric_port_has(port, SMP_HAS_SL_MAPPING))
		return;
	if (!fabric_is_switch(node))
		sweep_send_set(sweep, port, SMP_SL_TO_VL, 0, fill_map, table_was_set);
	else if (port->number && mad_get(node->switch_info, SWITCH_INFO_OPTIMIZED_SL_TO_VL))
		sweep_send_set(sweep, port, SMP_SL_TO_VL, SMP_ALL_INPUT_PORTS | port->number,
			       fill_map, table_was_set);
	else
		for (u32 in = 0; in <= node->port_count; in++)
			sweep_send_set(sweep, port, SMP_SL_TO_VL, in << 8 | port->number, fill_map,
				       table_was_set);
}

static void program_port(struct sweep *sweep, struct fabric_port *port)
{
	struct qos_settings settings = settings_for(sweep->config, port);
	u64 digest = qos_operational_vls(sweep->config, port);
	struct qos_settings external =
		port->number ? settings : settings_for(sweep->config, port + 1);
	const struct byte_list *lists[] = { &settings.arbitration_high, &settings.arbitration_low,
					    &settings.sl_to_vl, &external.sl_to_vl };

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		digest = digest * 31 + key_map_hash(lists[i]->bytes, lists[i]->length);
	if (digest == sm_port(port)->written.qos)
		return;
	sm_port(port)->written.qos = digest;
	set_maps(sweep, port);
	for (u32 part = SMP_ARBITRATION_LOW; part <= SMP_ARBITRATION_HIGH + 1; part++)
		if (fabric_port_has_vlarb_block(port, part))
			sweep_send_set(sweep, port, SMP_VL_ARBITRATION, part << 16 | port->number,
				       fill_arbitration, table_was_set);
}

void qos_program(struct sweep *sweep)
{
	if (!sweep->config->qos)
		return;
	fabric_for_each_node(node, sweep->fabric)
		fabric_for_each_port(port, node)
			if (port->peer || (!port->number &&
					   mad_get(node->switch_info, SWITCH_INFO_ENHANCED_PORT0)))
				program_port(sweep, port);
}
