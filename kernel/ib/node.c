// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "kernel/ib/node.h"

struct workqueue_struct *tib_traffic_queue, *tib_control_queue;

void tib_fabric_queue(struct tib_fabric *fabric, struct workqueue_struct *queue,
		      struct delayed_work *work, unsigned long delay)
{
	rcu_read_lock();
	if (!READ_ONCE(fabric->stopping)) {
		if (delay)
			queue_delayed_work(queue, work, delay);
		else
			mod_delayed_work(queue, work, 0);
	}
	rcu_read_unlock();
}

void tib_node_schedule_events(struct tib_node *node)
{
	tib_fabric_queue(node->fabric, tib_control_queue, &node->event_work, 0);
}

struct link_offer tib_port_offer(struct tib_port *port)
{
	struct link_offer offer = {};

	spin_lock_bh(&port->node->lock);
	if (!port->unplugged)
		offer = soft_port_offer(tib_soft_port(port));
	spin_unlock_bh(&port->node->lock);
	return offer;
}

void tib_port_link_up(struct tib_port *port, struct link_offer ours, struct link_offer theirs)
{
	bool trained;

	spin_lock_bh(&port->node->lock);
	trained = soft_port_state(tib_soft_port(port)) == SMP_PORT_DOWN &&
		  soft_port_train(port->node->soft, port->number, ours, theirs);
	spin_unlock_bh(&port->node->lock);
	if (trained)
		tib_node_schedule_events(port->node);
}

void tib_port_link_down(struct tib_port *port)
{
	spin_lock_bh(&port->node->lock);
	soft_port_link_down(port->node->soft, port->number);
	spin_unlock_bh(&port->node->lock);
	tib_node_schedule_events(port->node);
}

struct link_mode tib_port_active_mode(const struct tib_port *port)
{
	const struct soft_node_port *soft = tib_soft_port(port);

	return smp_best_mode(smp_get_modes(soft->info, soft->fdr10, SMP_MODES_ACTIVE));
}
