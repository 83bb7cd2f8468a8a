// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Programs PortInfo (addresses, keys, MTU and VLs), and takes ports from Init through Armed to
 * Active.
 */
#include "userspace/sm/sweep/steps.h"

static bool is_managed(const struct fabric_port *port)
{
	if (!port->end && !port->peer)
		return false;
	if (port->number && (!port->peer || fabric_port_state(port) < SMP_PORT_INIT))
		return false;
	return fabric_port_agent(port)->lid && (!port->peer || fabric_port_agent(port->peer)->lid);
}

/* A switch's base port 0 has no state. */
static bool has_state(const struct fabric_port *port)
{
	return port->number || mad_get(port->node->switch_info, SWITCH_INFO_ENHANCED_PORT0);
}

static void put_addresses(const struct sweep *sweep, const struct fabric_end_port *end, u8 *info)
{
	const struct config *config = sweep->config;

	mad_put(info, PORT_INFO_M_KEY, config->m_key);
	mad_put(info, PORT_INFO_M_KEY_LEASE, config->m_key_lease_period);
	mad_put(info, PORT_INFO_M_KEY_PROTECTION,
		config->m_key ? config->m_key_protection_level : 0);
	mad_put(info, PORT_INFO_PREFIX, config->subnet_prefix);
	mad_put(info, PORT_INFO_LID, end->lid);
	mad_put(info, PORT_INFO_LMC, end->lmc);
	mad_put(info, PORT_INFO_SM_LID, sweep->fabric->self->lid);
	mad_put(info, PORT_INFO_SM_SL, config->sm_sl);
	mad_put(info, PORT_INFO_SUBNET_TIMEOUT, config->subnet_timeout);
}

/* An Active link that we found with a smaller MTU keeps it, since a change would take it down. */
static u32 neighbor_mtu(const struct fabric_port *port)
{
	u32 present = mad_get(port->info, PORT_INFO_NEIGHBOR_MTU);

	if (present && port->was_active && !sm_port(port)->written.armed)
		return min_u32(present, fabric_port_mtu(port));
	return fabric_port_mtu(port);
}

static void put_link(const struct sweep *sweep, const struct fabric_port *port, u8 *info)
{
	const struct config *config = sweep->config;
	bool to_host = !fabric_is_switch(port->peer->node);

	mad_put(info, PORT_INFO_NEIGHBOR_MTU, neighbor_mtu(port));
	mad_put(info, PORT_INFO_OPERATIONAL_VLS, qos_operational_vls(config, port));
	mad_put(info, PORT_INFO_PHYSICAL_ERRORS, config->local_phy_errors_threshold);
	mad_put(info, PORT_INFO_OVERRUN_ERRORS, config->overrun_errors_threshold);
	if (config->qos && mad_get(port->info, PORT_INFO_VL_CAP) > 1)
		mad_put(info, PORT_INFO_VL_HIGH_LIMIT, qos_high_limit(config, port));
	if (port->node->type != SMP_ADAPTER)
		mad_put(info, PORT_INFO_HOQ_LIFE,
			to_host ? config->leaf_head_of_queue_lifetime :
				  config->head_of_queue_lifetime);
	if (!fabric_is_switch(port->node))
		return;
	mad_put(info, PORT_INFO_VL_STALL_COUNT,
		to_host ? config->leaf_vl_stall_count : config->vl_stall_count);
	mad_put(info, PORT_INFO_ENFORCEMENT, pkeys_enforcement(sweep, port));
}

static void put_enhanced_port_0(const struct sweep *sweep, const struct fabric_port *port, u8 *info)
{
	mad_put(info, PORT_INFO_NEIGHBOR_MTU, fabric_port_mtu(port));
	if (mad_get(info, PORT_INFO_OPERATIONAL_VLS))
		mad_put(info, PORT_INFO_OPERATIONAL_VLS, qos_operational_vls(sweep->config, port));
}

/* Builds the PortInfo that the port should have: its present one, with our settings in it. */
static void wanted_info(const struct sweep *sweep, const struct fabric_port *port, u8 *info)
{
	memcpy(info, port->info, SMP_DATA_SIZE);
	if (port->end)
		put_addresses(sweep, port->end, info);
	if (port->peer)
		put_link(sweep, port, info);
	else if (has_state(port))
		put_enhanced_port_0(sweep, port, info);
}

bool ports_changes_link(const struct sweep *sweep, const struct fabric_port *port)
{
	return is_managed(port) &&
	       (mad_get(port->info, PORT_INFO_NEIGHBOR_MTU) != neighbor_mtu(port) ||
		mad_get(port->info, PORT_INFO_OPERATIONAL_VLS) !=
			qos_operational_vls(sweep->config, port));
}

/*
 * Returns a digest of how the port's PortInfo differs from what we want, or 0 if it does not. Some
 * SMAs accept a setting and go on showing their own value. We keep the digest after each Set, so
 * that the same Set is not sent in every sweep. ports_verify() reports the difference.
 */
static u64 difference(const struct sweep *sweep, const struct fabric_port *port)
{
	u8 info[SMP_DATA_SIZE];

	wanted_info(sweep, port, info);
	if (!memcmp(info, port->info, SMP_DATA_SIZE))
		return 0;
	for (u32 i = 0; i < SMP_DATA_SIZE; i++)
		info[i] ^= port->info[i];
	return key_map_hash(info, sizeof(info));
}

void ports_fill_settings(const struct mad_request *request, u8 *data)
{
	/* In these fields, 0 means no change. */
	static const u32 untouched[] = { PORT_INFO_STATE,
					 PORT_INFO_PHYSICAL_STATE,
					 PORT_INFO_DOWN_DEFAULT,
					 PORT_INFO_WIDTH_ENABLED,
					 PORT_INFO_SPEED_ENABLED,
					 PORT_INFO_EXT_SPEED_ENABLED,
					 PORT_INFO_EXT2_SPEED_ENABLED,
					 PORT_INFO_REREGISTER };

	wanted_info(request->context, request->subject, data);
	for (size_t i = 0; i < ARRAY_SIZE(untouched); i++)
		mad_put(data, untouched[i], 0);
}

static void fill_arming(const struct mad_request *request, u8 *data)
{
	const struct fabric_port *port = request->subject;

	ports_fill_settings(request, data);
	if (has_state(port) && fabric_port_state(port) == SMP_PORT_INIT)
		mad_put(data, PORT_INFO_STATE, SMP_PORT_ARMED);
}

/*
 * ClientReregister makes a host repeat its multicast joins and subscriptions. It needs to if it
 * made them with another SM, or if we have dropped them.
 */
static bool must_reregister(const struct sweep *sweep, const struct fabric_port *port)
{
	return port->end && !sm_port(port)->reregistered && !sweep->config->no_clients_rereg &&
	       fabric_port_has(port, SMP_HAS_REREGISTER);
}

static bool can_activate(const struct fabric_port *port)
{
	return has_state(port) && fabric_port_state(port) == SMP_PORT_ARMED &&
	       (!port->peer || fabric_port_state(port->peer) >= SMP_PORT_ARMED);
}

static void fill_activation(const struct mad_request *request, u8 *data)
{
	const struct fabric_port *port = request->subject;

	ports_fill_settings(request, data);
	if (can_activate(port))
		mad_put(data, PORT_INFO_STATE, SMP_PORT_ACTIVE);
	mad_put(data, PORT_INFO_REREGISTER, must_reregister(request->context, port));
}

void ports_accept_reply(const struct mad_request *request, const u8 *data)
{
	const struct sweep *sweep = request->context;
	struct fabric_port *port = request->subject;

	sm_port(port)->written.armed |= !port->was_active;
	memcpy(port->info, data, SMP_DATA_SIZE);
	mad_put(port->info, PORT_INFO_REREGISTER, 0);
	sm_port(port)->written.settings = difference(sweep, port);
	if (!port->end)
		return;
	port->end->target.m_key = sweep->config->m_key;
	sm_port(port)->reregistered |= request->fill == fill_activation;
}

/*
 * Handles the Get that follows a refused Set. If the response to a Set is lost, the retry is
 * refused because the port's state has already advanced. That counts as success.
 */
static void read_back(const struct mad_request *request, const struct mad_reply *reply)
{
	const struct fabric_port *port = request->subject;

	if (sweep_failed(request, reply))
		return;
	fabric_port_agent(port)->stale = true;
	if (mad_get(reply->data, PORT_INFO_STATE) > fabric_port_state(port))
		ports_accept_reply(request, reply->data);
	else if (mad_get(reply->data, PORT_INFO_STATE) < fabric_port_state(port))
		((struct sweep *)request->context)->failures++; /* its link has just dropped */
	else
		sweep_failed(request, &(struct mad_reply){ .status = MAD_BAD_VALUE });
}

static void port_was_set(const struct mad_request *request, const struct mad_reply *reply)
{
	struct sweep *sweep = request->context;
	struct mad_request again = *request;

	if (reply->status > 0) {
		again.method = MAD_GET;
		again.done = read_back;
		mad_submit(&sweep->sm->smps, &again);
	} else if (!sweep_failed(request, reply) && !sweep->sm->dry_run) {
		ports_accept_reply(request, reply->data);
	}
}

void ports_send(struct sweep *sweep, struct fabric_port *port, sweep_fill *fill, sweep_done *done)
{
	sweep_send_set(sweep, port, SMP_PORT_INFO,
		       port->number | (fabric_port_has(port, SMP_HAS_EXTENDED_SPEEDS) ?
					       SMP_KNOWS_EXTENDED_SPEEDS :
					       0),
		       fill, done);
}

/* Whether the port's SM LID has been changed since we set it, as opposed to never being kept. */
static bool has_other_sm_lid(const struct sweep *sweep, const struct fabric_port *port)
{
	return !sm_port(port)->is_new && is_managed(port) &&
	       mad_get(port->info, PORT_INFO_SM_LID) != sweep->fabric->self->lid &&
	       difference(sweep, port) != sm_port(port)->written.settings;
}

void ports_notice_other_sm(struct sweep *sweep)
{
	bool noticed = false, copied = false;

	fabric_for_each_end(end, sweep->fabric) {
		struct sm_node *record = sm_node(end->port->node);

		copied |= end->copied;
		if (!has_other_sm_lid(sweep, end->port))
			continue;
		noticed = true;
		/* Most drivers raise no event for a new SM LID (OpenSM 6b0fb4d1). */
		sm_port(end->port)->reregistered = false;
		if (fabric_is_switch(end->port->node)) {
			record->lft_known = false;
			record->mft_unsure = record->mft_inherited = true;
		}
	}
	/* Whoever wrote to this port may have written to those that were not read. */
	if (noticed && copied) {
		sweep->sm->full_sweep_ms = 0;
		sm_sweep_by(sweep->sm, 0);
	}
}

static void configure(struct sweep *sweep, struct fabric_port *port)
{
	u64 digest;

	if (!is_managed(port))
		return;
	digest = difference(sweep, port);
	if ((digest && digest != sm_port(port)->written.settings) ||
	    (has_state(port) && fabric_port_state(port) == SMP_PORT_INIT))
		ports_send(sweep, port, fill_arming, port_was_set);
}

void ports_configure(struct sweep *sweep)
{
	fabric_for_all_ports(port, sweep->fabric)
		if (!port->end)
			configure(sweep, port);
	/* A new M_Key must not overtake requests that carry the old one. */
	if (sweep->sm->smps.limits.m_key_count > 1 || sweep->config->m_key)
		sweep_wait(sweep);
	fabric_for_each_end(end, sweep->fabric)
		configure(sweep, end->port);
}

void ports_activate(struct sweep *sweep)
{
	fabric_for_all_ports(port, sweep->fabric)
		if (is_managed(port) && (can_activate(port) || must_reregister(sweep, port)))
			ports_send(sweep, port, fill_activation, port_was_set);
}

static void verify_settings(const struct sweep *sweep, struct fabric_port *port)
{
	u8 wanted[SMP_DATA_SIZE];

	wanted_info(sweep, port, wanted);
	/* A protected M_Key reads as 0 in the response to a Set that carried the previous key. */
	if (mad_get(port->info, PORT_INFO_M_KEY_PROTECTION) &&
	    !mad_get(port->info, PORT_INFO_M_KEY))
		mad_put(wanted, PORT_INFO_M_KEY, 0);
	for (u32 kind = 0; kind < UNMET_KINDS; kind++) {
		u32 field = unmet_kinds[kind].field;

		if (field && mad_get(wanted, field) != mad_get(port->info, field))
			sm_port(port)->unmet |=
				1u
				<< (kind == UNMET_MTU && !port->number ? UNMET_PORT_0_MTU : kind);
	}
}

static void verify_link(const struct sweep *sweep, struct fabric_port *port)
{
	u32 held = mad_get(port->info, PORT_INFO_OPERATIONAL_VLS);

	if (neighbor_mtu(port) != fabric_port_mtu(port))
		sm_port(port)->unmet |= 1u << MTU_PENDING;
	if (held != qos_wanted_vls(sweep->config, port))
		sm_port(port)->unmet |=
			held == mad_get(port->peer->info, PORT_INFO_OPERATIONAL_VLS) ?
				1u << VLS_PENDING :
				1u << UNMET_VLS;
}

void ports_verify(struct sweep *sweep)
{
	fabric_for_all_ports(port, sweep->fabric) {
		if (!is_managed(port))
			continue;
		if (sm_port(port)->written.settings)
			verify_settings(sweep, port);
		if (port->peer && fabric_port_state(port) == SMP_PORT_ACTIVE)
			verify_link(sweep, port);
	}
}
