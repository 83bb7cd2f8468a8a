// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "kernel/ib/cable.h"

#include "kernel/ib/agent.h"
#include "kernel/ib/tunnel.h"

struct link_offer tib_cable_offer(struct tib_port *port)
{
	const u8 *info = tib_soft_port(port)->info;
	struct link_offer offer = {};

	spin_lock_bh(&port->node->lock);
	if (!port->unplugged && mad_get(info, PORT_INFO_PHYSICAL_STATE) != SMP_LINK_DISABLED) {
		offer.widths = mad_get(info, PORT_INFO_WIDTH_ENABLED);
		offer.speeds = mad_get(info, PORT_INFO_SPEED_ENABLED);
		offer.extended_speeds = mad_get(info, PORT_INFO_EXT_SPEED_ENABLED);
	}
	spin_unlock_bh(&port->node->lock);
	return offer;
}

void tib_cable_raise(struct tib_port *port, struct link_offer ours, struct link_offer theirs)
{
	u32 widths = ours.widths & theirs.widths, speeds = ours.speeds & theirs.speeds;
	u32 extended_speeds = ours.extended_speeds & theirs.extended_speeds;
	bool was_down;

	if (!widths || !speeds)
		return;
	spin_lock_bh(&port->node->lock);
	was_down = soft_port_state(tib_soft_port(port)) == SMP_PORT_DOWN;
	if (was_down)
		soft_port_link_up(port->node->soft, port->number,
				  smp_best_mode(widths, speeds, extended_speeds));
	spin_unlock_bh(&port->node->lock);
	if (was_down)
		tib_agent_alert(port->node);
}

void tib_cable_drop(struct tib_port *port)
{
	spin_lock_bh(&port->node->lock);
	soft_port_link_down(port->node->soft, port->number);
	spin_unlock_bh(&port->node->lock);
	tib_agent_alert(port->node);
}

static void train(struct tib_port *port)
{
	struct link_offer ours, theirs;

	if (port->tunnel)
		tib_tunnel_restart(port->tunnel);
	if (!port->peer)
		return;
	ours = tib_cable_offer(port);
	theirs = tib_cable_offer(port->peer);
	tib_cable_raise(port, ours, theirs);
	tib_cable_raise(port->peer, theirs, ours);
}

static void drop_and_train(struct tib_port *port)
{
	tib_cable_drop(port);
	if (port->peer)
		tib_cable_drop(port->peer);
	train(port);
}

void tib_cable_start(struct tib_port *port)
{
	mutex_lock(&port->node->fabric->link_lock);
	train(port);
	mutex_unlock(&port->node->fabric->link_lock);
	if (port->tunnel)
		tib_tunnel_start(port->tunnel);
}

void tib_cable_retrain(struct tib_port *port)
{
	mutex_lock(&port->node->fabric->link_lock);
	drop_and_train(port);
	mutex_unlock(&port->node->fabric->link_lock);
}

void tib_cable_plug(struct tib_port *port, bool plugged)
{
	mutex_lock(&port->node->fabric->link_lock);
	if (port->unplugged == plugged) {
		port->unplugged = !plugged;
		if (port->peer)
			port->peer->unplugged = !plugged;
		drop_and_train(port);
	}
	mutex_unlock(&port->node->fabric->link_lock);
}

struct link_mode tib_cable_active_mode(const struct tib_port *port)
{
	const u8 *info = tib_soft_port(port)->info;
	struct link_mode mode = smp_best_mode(mad_get(info, PORT_INFO_WIDTH_ACTIVE),
					      mad_get(info, PORT_INFO_SPEED_ACTIVE),
					      mad_get(info, PORT_INFO_EXT_SPEED_ACTIVE));

	if (mode.speed == LANE_QDR && port->mode.speed == LANE_FDR10)
		mode.speed = LANE_FDR10;
	return mode;
}
