// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * An agent's ClassPortInfo says which counters it has. A port that has them all in 64 bits costs
 * one Get of PortCountersExtended. One that has only the traffic counters there costs a Get of
 * PortCounters too.
 */
#include "userspace/lib/fabric/counters.h"

#include "userspace/lib/fabric/agents.h"
#include "userspace/lib/util/clock.h"
#include "userspace/lib/util/memory.h"

/* New firmware may have other counters, so ClassPortInfo is read again after this time. */
#define CAPABILITIES_LIFE_MS (10 * 60 * 1000)
#define EVERY_COUNTER ((1u << PMA_COUNTERS) - 1)
#define TRAFFIC_COUNTERS (0xfu << PMA_TRANSMIT_WORDS)

struct running_poll {
	struct counters_poll poll;
	struct gs_agents agents;
	struct mad_sender *sender;
	struct fabric *fabric;
	struct counters_sample *sample;
	bool clear;
};

static struct running_poll *poll_of(const struct gs_agent *agent)
{
	return container_of(agent->all, struct running_poll, agents);
}

static struct counters_node *entry_of(const struct gs_agent *agent)
{
	const struct fabric_node *node = agent->end->port->node;

	return counters_add_node(poll_of(agent)->sample, node->guid, node->port_count);
}

/* Returns a bit for each counter that the node gives in this attribute. */
static u32 counters_in(const struct counters_node *node, u16 attribute)
{
	u32 present = EVERY_COUNTER, wide = 0;

	if (!(node->capabilities & PMA_HAS_TRANSMIT_WAIT))
		present &= ~(1u << PMA_TRANSMIT_WAIT);
	if (node->capabilities & (PMA_HAS_EXTENDED_WIDTH | PMA_HAS_EXTENDED_WIDTH_NO_IETF))
		wide = node->capabilities2 & PMA_HAS_ADDITIONAL_COUNTERS ? present :
									   TRAFFIC_COUNTERS;
	return attribute == PMA_PORT_COUNTERS_EXTENDED ? wide : present & ~wide;
}

static u64 top_of(u32 field)
{
	return ~0ull >> (64 - MAD_FIELD_WIDTH(field));
}

/* Returns a bit for each counter of PortCounters that has passed three quarters of its range. */
static u32 nearly_full(const struct counters_node *node, u32 port)
{
	u32 found = 0;

	for (u32 i = 0; i < PMA_COUNTERS; i++) {
		u64 top = top_of(pma_counter_field(i));

		found |= (node->ports[port].values[i] >= top - top / 4) << i;
	}
	return found & counters_in(node, PMA_PORT_COUNTERS);
}

static void select_port(const struct mad_request *request, u8 *data)
{
	const struct fabric_port *port = request->subject;
	u32 cleared;

	if (port)
		mad_put(data, PMA_PORT_SELECT, port->number);
	if (!port || request->method != MAD_SET)
		return;
	cleared = nearly_full(entry_of(request->context), port->number);
	mad_put(data, PMA_COUNTER_SELECT, cleared & 0xffff);
	mad_put(data, PMA_COUNTER_SELECT2, cleared >> 16);
}

static void ask_agent(struct gs_agent *agent, struct fabric_port *port, u8 method, u16 attribute,
		      void (*done)(const struct mad_request *, const struct mad_reply *))
{
	struct running_poll *running = poll_of(agent);

	mad_submit(running->sender, &(struct mad_request){ .target = &agent->target,
							   .fill = select_port,
							   .done = done,
							   .context = agent,
							   .subject = port,
							   .pending = &running->poll.pending,
							   .attribute = attribute,
							   .method = method });
}

static void port_was_cleared(const struct mad_request *request, const struct mad_reply *reply)
{
	const struct fabric_port *port = request->subject;
	struct counters_node *node = entry_of(request->context);

	if (reply->data)
		node->ports[port->number].cleared = nearly_full(node, port->number);
}

static void port_was_read(const struct mad_request *request, const struct mad_reply *reply)
{
	struct gs_agent *agent = request->context;
	struct fabric_port *port = request->subject;
	struct counters_node *node = entry_of(agent);
	struct counters_reading *reading = &node->ports[port->number];
	bool wide = request->attribute == PMA_PORT_COUNTERS_EXTENDED;
	u32 given = counters_in(node, request->attribute);

	if (!reply->data) {
		node->capabilities_ms = 0;
		return;
	}
	gs_agent_answered(agent);
	reading->known |= given;
	for (u32 i = 0; i < PMA_COUNTERS; i++) {
		u32 field = wide ? pma_wide_field(i) : pma_counter_field(i);

		if (!(given >> i & 1))
			continue;
		reading->values[i] = mad_get(reply->data, field);
		reading->saturated |= (reading->values[i] == top_of(field)) << i;
	}
	if (!wide && poll_of(agent)->clear && nearly_full(node, port->number))
		ask_agent(agent, port, MAD_SET, PMA_PORT_COUNTERS, port_was_cleared);
}

static void read_counters(struct gs_agent *agent)
{
	static const u16 attributes[] = { PMA_PORT_COUNTERS, PMA_PORT_COUNTERS_EXTENDED };
	const struct counters_node *node = entry_of(agent);

	fabric_for_each_port(port, agent->end->port->node)
		for (size_t i = 0; i < ARRAY_SIZE(attributes); i++)
			if (counters_cover(port) && fabric_port_agent(port) == agent->end &&
			    counters_in(node, attributes[i]))
				ask_agent(agent, port, MAD_GET, attributes[i], port_was_read);
}

/* An agent that refuses ClassPortInfo still has PortCounters, which is mandatory. */
static void capabilities_were_read(const struct mad_request *request, const struct mad_reply *reply)
{
	struct gs_agent *agent = request->context;
	struct counters_node *node = entry_of(agent);

	if (reply->status < 0)
		return;
	gs_agent_answered(agent);
	if (reply->data) {
		node->capabilities = mad_get(reply->data, CLASS_INFO_CAPABILITIES);
		node->capabilities2 = mad_get(reply->data, CLASS_INFO_CAPABILITIES2);
	}
	node->capabilities_ms = poll_of(agent)->sample->time_ms;
	read_counters(agent);
}

static void start_agent(struct gs_agent *agent)
{
	if (entry_of(agent)->capabilities_ms)
		read_counters(agent);
	else
		ask_agent(agent, NULL, MAD_GET, MAD_CLASS_PORT_INFO, capabilities_were_read);
}

static void copy_capabilities(struct running_poll *running, const struct counters_sample *previous)
{
	fabric_for_each_node(node, running->fabric) {
		const struct counters_node *old = key_map_get(&previous->nodes, node->guid);
		struct counters_node *copy;

		if (!old || running->sample->time_ms - old->capabilities_ms > CAPABILITIES_LIFE_MS)
			continue;
		copy = counters_add_node(running->sample, node->guid, node->port_count);
		copy->capabilities = old->capabilities;
		copy->capabilities2 = old->capabilities2;
		copy->capabilities_ms = old->capabilities_ms;
	}
}

struct counters_poll *counters_start(struct mad_sender *sender, struct fabric *fabric,
				     const struct counters_options *options)
{
	struct running_poll *running = memory_alloc(1, sizeof(*running));

	*running = (struct running_poll){
		.agents = { .mgmt_class = MAD_CLASS_PERFORMANCE,
			    .sl = options->sl,
			    .ask = start_agent,
			    .wanted = options->wanted,
			    .context = options->context },
		.sender = sender,
		.fabric = fabric_hold(fabric),
		.sample = memory_alloc(1, sizeof(*running->sample)),
		.clear = options->clear,
	};
	running->sample->time_ms = clock_read_ns(CLOCK_REALTIME) / 1000000;
	if (options->previous)
		copy_capabilities(running, options->previous);
	gs_agents_start(&running->agents, fabric);
	return &running->poll;
}

struct counters_sample *counters_finish(struct counters_poll *poll)
{
	struct running_poll *running;
	struct counters_sample *sample;

	if (!poll)
		return NULL;
	running = container_of(poll, struct running_poll, poll);
	sample = running->sample;
	gs_agents_free(&running->agents);
	fabric_release(running->fabric);
	free(running);
	return sample;
}

struct counters_node *counters_add_node(struct counters_sample *sample, u64 guid, u8 port_count)
{
	struct counters_node *node = key_map_get(&sample->nodes, guid);

	if (!node) {
		node = memory_alloc(1, sizeof(*node) + (port_count + 1) * sizeof(*node->ports));
		node->guid = guid;
		node->port_count = port_count;
		key_map_put(&sample->nodes, guid, node);
	}
	return node;
}

void counters_sample_free(struct counters_sample *sample)
{
	if (sample)
		key_map_free_values(&sample->nodes);
	free(sample);
}
