// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/fabric/counters.h"

#include "userspace/lib/util/memory.h"

static void fill_port(const struct mad_request *request, u8 *data)
{
	mad_put(data, PMA_PORT_SELECT, ((struct counters_port *)request->subject)->port->number);
}

/* On a fast link the 32-bit traffic counters saturate in a second, so we use the extended ones. */
static void counters_were_read(const struct mad_request *request, const struct mad_reply *reply)
{
	struct counters_port *counters = request->subject;
	bool extended = request->attribute == PMA_PORT_COUNTERS_EXTENDED;

	if (!reply->data)
		return;
	*(extended ? &counters->has_extended : &counters->read) = true;
	for (u32 i = 0; i < PMA_COUNTERS; i++)
		if (extended == (i >= PMA_TRANSMIT_WORDS && i <= PMA_RECEIVE_PACKETS))
			counters->values[i] = mad_get(
				reply->data, extended ? pma_extended_field(i - PMA_TRANSMIT_WORDS) :
							pma_counter_field(i));
}

static void query_port(struct mad_sender *sender, struct counters_poll *poll,
		       struct mad_target *target, const struct fabric_port *port)
{
	static const u16 attributes[] = { PMA_PORT_COUNTERS, PMA_PORT_COUNTERS_EXTENDED };
	struct counters_port *counters = &poll->ports[poll->count++];

	counters->port = port;
	for (size_t i = 0; i < ARRAY_SIZE(attributes); i++)
		mad_submit(sender, &(struct mad_request){
					   .target = target,
					   .fill = fill_port,
					   .done = counters_were_read,
					   .subject = counters,
					   .pending = &poll->pending,
					   .attribute = attributes[i],
					   .method = MAD_GET,
				   });
}

struct counters_poll *counters_start(struct mad_sender *sender, struct fabric *fabric, u8 sl)
{
	struct counters_poll *poll = memory_alloc(1, sizeof(*poll));

	u16 pkey_index = 0;

	poll->fabric = fabric_hold(fabric);
	poll->ports = memory_alloc(2 * (size_t)fabric_link_count(fabric), sizeof(*poll->ports));
	poll->targets = memory_alloc(fabric->end_count, sizeof(*poll->targets));
	for (u32 i = 0; i < fabric->self->pkey_count; i++)
		if (fabric->self->pkeys[i] == (PKEY_FULL | PKEY_DEFAULT))
			pkey_index = i;
	for (u32 i = 0; i < fabric->end_count; i++) {
		const struct fabric_end_port *end = fabric->ends[i];

		poll->targets[i] = (struct mad_target){ .mgmt_class = MAD_CLASS_PERFORMANCE,
							.lid = end->lid,
							.qpn = 1,
							.sl = sl,
							.pkey_index = pkey_index };
		fabric_for_each_port(port, end->port->node)
			if (port->peer && fabric_port_agent(port) == end &&
			    fabric_port_state(port) == SMP_PORT_ACTIVE)
				query_port(sender, poll, &poll->targets[i], port);
	}
	return poll;
}

void counters_free(struct counters_poll *poll)
{
	if (!poll)
		return;
	fabric_release(poll->fabric);
	free(poll->ports);
	free(poll->targets);
	free(poll);
}

void counters_sample_free(struct counters_sample *sample)
{
	if (sample)
		key_map_free_values(&sample->nodes);
	free(sample);
}
