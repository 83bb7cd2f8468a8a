// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * An adapter uses new VLs or a new MTU only once its link has gone through Down (IBA 7.2.7). So a
 * link that is not yet Active, and needs such a change, is restarted before anything else is
 * written. It may be back at once, or train for seconds. In that case its host is left out of this
 * sweep, and the subnet is not wholly up until it is back.
 *
 * A link is restarted once on its way to Active, since the port may not keep the new values.
 */
#include "userspace/sm/sweep/steps.h"

#include "userspace/lib/util/memory.h"

#define LONGEST_TRAINING_MS 30000

struct link_restart {
	u64 guid, given_up_ms;
};

static bool must_restart(const struct sweep *sweep, const struct fabric_end_port *end)
{
	return end->port->number && fabric_port_state(end->port) != SMP_PORT_ACTIVE &&
	       ports_changes_link(sweep, end->port) &&
	       !key_map_get(&sweep->sm->link_restarts, end->guid);
}

static void fill_restart(const struct mad_request *request, u8 *data)
{
	ports_fill_settings(request, data);
	mad_put(data, PORT_INFO_STATE, SMP_PORT_DOWN);
}

/* The subject is the end of the link that is nearer to us, and so answers while it is down. */
static void near_end_was_read(const struct mad_request *request, const struct mad_reply *reply)
{
	struct fabric_port *near = request->subject;
	u32 state;

	if (sweep_failed(request, reply))
		return;
	state = mad_get(reply->data, PORT_INFO_STATE);
	mad_put(near->info, PORT_INFO_STATE, state);
	mad_put(near->peer->info, PORT_INFO_STATE, min_u32(state, SMP_PORT_INIT));
}

/* The link may drop before the response has crossed it, so a timeout is no failure. */
static void restart_was_sent(const struct mad_request *request, const struct mad_reply *reply)
{
	struct sweep *sweep = request->context;
	struct fabric_port *port = request->subject;
	struct fabric_port *near = port->end == sweep->fabric->self ? port : port->peer;

	if (reply->data)
		ports_accept_reply(request, reply->data);
	else if (reply->status > 0)
		sweep_failed(request, reply);
	mad_submit(&sweep->sm->smps, &(struct mad_request){
					     .target = &fabric_port_agent(near)->target,
					     .done = near_end_was_read,
					     .context = sweep,
					     .subject = near,
					     .pending = &sweep->pending,
					     .modifier = near->number,
					     .attribute = SMP_PORT_INFO,
					     .method = MAD_GET,
					     .extra_retries = true,
				     });
}

static void restart_link(struct sweep *sweep, struct fabric_end_port *end)
{
	struct link_restart restart = { end->guid, sm_now(sweep->sm) + LONGEST_TRAINING_MS };

	key_map_put(&sweep->sm->link_restarts, end->guid, memory_dup(&restart, sizeof(restart)));
	ports_send(sweep, end->port, fill_restart, restart_was_sent);
}

bool link_restarts_begin(struct sweep *sweep)
{
	struct fabric_end_port *self = sweep->fabric->self;

	if (sweep->sm->dry_run)
		return true;
	if (must_restart(sweep, self)) {
		restart_link(sweep, self);
		sweep_wait(sweep);
		if (fabric_port_state(self->port) < SMP_PORT_INIT)
			return false;
	}
	fabric_for_each_end(end, sweep->fabric)
		if (must_restart(sweep, end))
			restart_link(sweep, end);
	sweep_wait(sweep);
	return true;
}

bool link_restarts_has(const struct sm *sm, const struct fabric_port *port)
{
	return port->peer && (key_map_get(&sm->link_restarts, fabric_port_agent(port)->guid) ||
			      key_map_get(&sm->link_restarts, fabric_port_agent(port->peer)->guid));
}

bool link_restarts_awaited(struct sm *sm, const struct fabric *fabric)
{
	struct link_restart *restart;
	struct key_map kept = { 0 };
	bool awaited = false;

	for (size_t cursor = 0; (restart = key_map_next(&sm->link_restarts, &cursor));) {
		const struct fabric_end_port *end =
			fabric ? key_map_get(&fabric->ends_by_guid, restart->guid) : NULL;
		u32 state = end ? fabric_port_state(end->port) : SMP_PORT_DOWN;

		if (state == SMP_PORT_ACTIVE ||
		    (state == SMP_PORT_DOWN && sm_now(sm) >= restart->given_up_ms)) {
			free(restart);
			continue;
		}
		awaited |= state == SMP_PORT_DOWN;
		key_map_put(&kept, restart->guid, restart);
	}
	key_map_clear(&sm->link_restarts);
	sm->link_restarts = kept;
	return awaited;
}
