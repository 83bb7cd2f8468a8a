// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/sm/lab.h"

#include "core/node/directed.h"
#include "core/node/forward.h"
#include "core/node/pma.h"
#include "core/node/sma.h"
#include "core/wire/bytes.h"
#include "tests/unit/random.h"
#include "tests/unit/sm/cable.h"
#include "userspace/lib/fabric/fat_tree.h"
#include "userspace/lib/util/memory.h"
#include "userspace/sm/log.h"

#define LATENCY_MS 1
#define LATE_MS 330 /* after one retry, and before the next */
#define MAX_HOPS 130
#define US_PER_MS 1000

struct place {
	u32 node, port;
};

static void require(bool condition, const char *what)
{
	if (!condition) {
		fprintf(stderr, "lab: %s\n", what);
		abort();
	}
}

static bool chance(struct lab *lab, u32 percent)
{
	return percent && random_below(&lab->random, 100) < percent;
}

static u64 now_us(const struct lab *lab)
{
	return lab->now_ms * US_PER_MS + lab->extra_us;
}

static void enqueue(struct lab_queue *queue, const struct lab_delivery *delivery)
{
	u32 at;

	if (queue->first == queue->count)
		queue->first = queue->count = 0;
	*MEMORY_APPEND(queue->items, queue->count) = *delivery;
	for (at = queue->count - 1;
	     at > queue->first && queue->items[at - 1].due_us > delivery->due_us; at--)
		queue->items[at] = queue->items[at - 1];
	queue->items[at] = *delivery;
}

static void deliver_at(struct lab *lab, const u8 *mad, u16 lid, u32 node, u64 sent_us)
{
	struct lab_delivery delivery = { .due_us = sent_us + lab->latency_us, .node = node };
	struct lab_queue *queue = &lab->prompt;

	delivery.incoming.from =
		(struct mad_address){ .lid = lid,
				      .qpn = (mad[MAD_CLASS_BYTE] & 0x7f) != MAD_CLASS_SM };
	memcpy(delivery.incoming.mad, mad, MAD_SIZE);
	if (node != GRAPH_NONE && lab->on_reply)
		lab->on_reply(lab, delivery.incoming.mad);
	if (node != GRAPH_NONE && chance(lab, lab->late_percent)) {
		queue = &lab->late;
		delivery.due_us = (lab->now_ms + LATE_MS) * US_PER_MS;
		delivery.node = GRAPH_NONE;
	}
	/* Until a probe gets its response, the SM cannot know which node it has asked. */
	if (load_be16(mad + 16) == SMP_NODE_INFO)
		delivery.node = GRAPH_NONE;
	if (delivery.node != GRAPH_NONE && ++lab->unanswered[node] > lab->most_unanswered)
		lab->most_unanswered = lab->unanswered[node];
	enqueue(queue, &delivery);
	if (node != GRAPH_NONE && chance(lab, lab->repeat_percent)) {
		delivery.due_us = (lab->now_ms + LATE_MS) * US_PER_MS;
		delivery.node = GRAPH_NONE;
		enqueue(&lab->late, &delivery);
	}
}

static void deliver(struct lab *lab, const u8 *mad, u16 lid, u32 node)
{
	deliver_at(lab, mad, lid, node, now_us(lab));
}

void lab_inject(struct lab *lab, u16 lid, const u8 mad[MAD_SIZE])
{
	deliver(lab, mad, lid, GRAPH_NONE);
}

static bool cross(struct lab *lab, struct place *at, u32 out, const struct forward_packet *packet)
{
	const struct topology_port *cable = &lab->topology.nodes[at->node]->ports[out];

	if (!forward_transmit(lab->nodes[at->node], at->port, out, packet) || !cable->peer ||
	    !quirks_link_carries(&lab->hardware[at->node], lab->nodes[at->node], out, packet))
		return false;
	*at = (struct place){ cable->peer->index, cable->peer_port };
	return forward_receive(lab->nodes[at->node], at->port, packet);
}

static bool travel(struct lab *lab, struct place *at, const struct forward_packet *packet)
{
	if (!soft_is_switch(lab->nodes[at->node]) &&
	    !forward_owns_lid(&lab->nodes[at->node]->ports[at->port], packet->dlid) &&
	    !cross(lab, at, at->port, packet))
		return false;
	for (u32 hop = 0; hop < MAX_HOPS && soft_is_switch(lab->nodes[at->node]); hop++) {
		int out = forward_unicast(lab->nodes[at->node], at->port, packet->dlid);

		if (!out)
			break;
		if (out < 0 || !cross(lab, at, out, packet))
			return false;
	}
	return forward_owns_lid(soft_end_port(lab->nodes[at->node], at->port), packet->dlid);
}

/* Queues an SMP at a node, and advances `*time_us` to when it is done. False if it is dropped. */
static bool pass_buffer(struct lab *lab, u32 node, u32 work_us, u64 *time_us)
{
	struct lab_hardware *hardware = &lab->hardware[node];
	u64 *oldest = &hardware->done_us[hardware->smps % lab->vl15_buffers];
	u64 busy_until = hardware->done_us[(hardware->smps - 1) % lab->vl15_buffers];

	if (*oldest > *time_us) {
		lab->overflows++;
		return false;
	}
	*oldest = *time_us = (busy_until > *time_us ? busy_until : *time_us) + work_us;
	hardware->smps++;
	return true;
}

/* `time_us` is NULL for a response, which is not queued. */
static bool travel_directed(struct lab *lab, struct place *at, u8 *mad, u64 *time_us)
{
	const struct forward_packet packet = { .dlid = LID_PERMISSIVE,
					       .wire_length = 288,
					       .is_smp = true };
	bool queued = time_us && lab->vl15_buffers;
	int out;

	require(lab->vl15_buffers <= MAX_VL15_BUFFERS, "too many VL15 buffers");
	for (bool arrived = false;
	     (out = directed_step(lab->nodes[at->node], at->port, arrived, mad)) > 0;
	     arrived = true)
		if ((queued && arrived && !pass_buffer(lab, at->node, lab->forward_us, time_us)) ||
		    !cross(lab, at, out, &packet) || lab->silent[at->node])
			return false;
	return out == DIRECTED_HERE &&
	       (!queued || pass_buffer(lab, at->node, lab->answer_us, time_us));
}

static void set_link(struct lab *lab, u32 n, u32 port, bool up);

static void send_directed(struct lab *lab, u8 *mad, u32 timeout_ms)
{
	struct place at = { lab->sm_node, lab->sm_port };
	u32 attribute = load_be16(mad + 16), node, port;
	u64 time_us = now_us(lab);
	struct quirk_outcome outcome;

	lab->smps++;
	lab->sets += mad[MAD_METHOD_BYTE] == MAD_SET;
	if (mad[MAD_METHOD_BYTE] == MAD_SET && attribute <= SMP_SM_INFO)
		lab->sets_of[attribute]++;
	if (lab->on_smp)
		lab->on_smp(lab, mad);
	if (chance(lab, lab->loss_percent) || !travel_directed(lab, &at, mad, &time_us))
		return;
	node = at.node;
	port = at.port;
	if (lab->node_buffer && lab->unanswered[node] >= lab->node_buffer) {
		lab->overflows++;
		return;
	}
	outcome = quirks_process(&lab->hardware[node], lab->nodes[node], port, mad, lab->now_ms);
	/* The kernel drops a response whose request has timed out (mad.c, ib_mad_complete_recv). */
	if (outcome.replies && outcome.delay_ms <= timeout_ms && !chance(lab, lab->loss_percent) &&
	    travel_directed(lab, &at, mad, NULL))
		deliver_at(lab, mad, LID_PERMISSIVE, node, time_us + outcome.delay_ms * US_PER_MS);
	if (outcome.retrain_ms) {
		set_link(lab, node, port, false);
		lab->hardware[node].retrained_ms = lab->now_ms + outcome.retrain_ms;
		lab->hardware[node].retraining_port = port;
	}
	if (soft_end_port(lab->nodes[node], 1)->pending_traps)
		lab->traps_due_ms = min_u64(lab->traps_due_ms, lab->now_ms + LATENCY_MS);
}

static int send_mad(struct mad_transport *transport, const struct mad_address *to, const u8 *bytes,
		    size_t length, u32 timeout_ms)
{
	struct lab *lab = container_of(transport, struct lab, transport);
	struct forward_packet packet = { to->lid, 0xffff, MAD_SIZE, 288, to->sl, !to->qpn };
	struct place at = { lab->sm_node, lab->sm_port };
	u8 mad[MAD_SIZE] = { 0 };

	memcpy(mad, bytes, min_u64(length, MAD_SIZE));
	if (mad[MAD_CLASS_BYTE] == MAD_CLASS_SM_DIRECTED && !mad_get(mad, SMP_RETURNING))
		send_directed(lab, mad, timeout_ms);
	else if (mad[MAD_CLASS_BYTE] == MAD_CLASS_SA || mad[MAD_METHOD_BYTE] & MAD_RESPONSE)
		*MEMORY_APPEND(lab->sent_mads, lab->sent_mad_count) =
			(struct lab_sent_mad){ to->lid, length, memory_dup(bytes, length),
					       lab->now_ms };
	else if (!travel(lab, &at, &packet) || lab->silent[at.node])
		return 0;
	else if (packet.is_smp)
		sma_process(lab->nodes[at.node], at.port, mad, 0, lab->now_ms);
	else if (pma_process(lab->nodes[at.node], at.port, mad))
		deliver(lab, mad, to->lid, GRAPH_NONE);
	return 0;
}

static void finish_retraining(struct lab *lab)
{
	for (u32 n = 0; n < lab->topology.count; n++) {
		struct lab_hardware *hardware = &lab->hardware[n];

		if (hardware->retraining_port && hardware->retrained_ms <= lab->now_ms) {
			set_link(lab, n, hardware->retraining_port, true);
			hardware->retraining_port = 0;
		}
	}
	lab->traps_due_ms = TIME_NEVER;
	for (u32 n = 0; n < lab->topology.count; n++)
		if (lab->hardware[n].retraining_port)
			lab->traps_due_ms =
				min_u64(lab->traps_due_ms, lab->hardware[n].retrained_ms);
}

static void send_traps(struct lab *lab)
{
	finish_retraining(lab);
	for (u32 n = 0; n < lab->topology.count && !lab->no_traps; n++) {
		struct place at = { n, !soft_is_switch(lab->nodes[n]) };
		struct forward_packet packet = { .wire_length = 288, .is_smp = true };
		u8 mad[MAD_SIZE];

		if (lab->silent[n])
			continue;
		packet.dlid = sma_next_trap(lab->nodes[n], at.port, mad, lab->now_ms);
		lab->traps_due_ms =
			min_u64(lab->traps_due_ms, sma_trap_deadline(lab->nodes[n], at.port));
		if (packet.dlid && travel(lab, &at, &packet) && at.node == lab->sm_node)
			deliver(lab, mad,
				n == lab->sm_node &&
						lab->hardware[n].quirks & QUIRK_TRAPS_FROM_LID_0 ?
					0 :
					mad_get(mad + SMP_DATA, NOTICE_ISSUER_LID),
				GRAPH_NONE);
	}
}

static u64 next_due(const struct lab_queue *queue)
{
	return queue->first < queue->count ? queue->items[queue->first].due_us : TIME_NEVER;
}

static int receive_mad(struct mad_transport *transport, struct mad_incoming *incoming,
		       u32 timeout_ms)
{
	struct lab *lab = container_of(transport, struct lab, transport);

	for (u64 limit_ms = lab->now_ms + timeout_ms;;) {
		struct lab_queue *queue;
		u64 next_us;

		if (lab->traps_due_ms <= lab->now_ms)
			send_traps(lab);
		queue = next_due(&lab->late) < next_due(&lab->prompt) ? &lab->late : &lab->prompt;
		if (next_due(queue) <= now_us(lab)) {
			const struct lab_delivery *delivery = &queue->items[queue->first++];

			if (delivery->node != GRAPH_NONE)
				lab->unanswered[delivery->node]--;
			*incoming = delivery->incoming;
			return 1;
		}
		if (lab->now_ms == limit_ms)
			return 0;
		next_us =
			min_u64(min_u64(limit_ms, lab->traps_due_ms) * US_PER_MS, next_due(queue));
		if (next_us > now_us(lab)) {
			lab->now_ms = next_us / US_PER_MS;
			lab->extra_us = next_us % US_PER_MS;
		}
	}
}

static u64 now_ms(struct mad_transport *transport)
{
	return container_of(transport, struct lab, transport)->now_ms;
}

static void power_on(struct lab *lab, u32 n)
{
	const struct topology_node *source = lab->topology.nodes[n];
	struct soft_node_config config = {
		.type = source->type,
		.port_count = source->port_count,
		.mtu = SMP_MTU_4096,
		.vls = 4,
		.linear_cap = lab->topology.count < 200	 ? 1024 :
			      lab->topology.count < 4000 ? 8192 :
							   LID_FIRST_MULTICAST,
		.multicast_cap = 64,
		.guid = source->guid,
		.system_guid = source->system_guid,
	};

	memcpy(config.description, source->description, SMP_DATA_SIZE);
	if (!lab->nodes[n])
		lab->nodes[n] = memory_alloc(1, soft_node_size(&config));
	soft_node_init(lab->nodes[n], &config);
	for (u32 port = 1; port <= source->port_count; port++)
		soft_port_set_mode(lab->nodes[n], port, source->ports[port].mode);
	quirks_power_on(&lab->hardware[n], lab->nodes[n]);
}

static void set_link(struct lab *lab, u32 n, u32 port, bool up)
{
	const struct topology_port *cable = &lab->topology.nodes[n]->ports[port];

	if (!cable->peer)
		return;
	if (up) {
		cable_train(lab->nodes[n], port, lab->nodes[cable->peer->index], cable->peer_port);
		quirks_link_trained(&lab->hardware[n], lab->nodes[n], port);
		quirks_link_trained(&lab->hardware[cable->peer->index],
				    lab->nodes[cable->peer->index], cable->peer_port);
	} else {
		soft_port_link_down(lab->nodes[n], port);
		soft_port_link_down(lab->nodes[cable->peer->index], cable->peer_port);
	}
	lab->traps_due_ms = lab->now_ms;
}

struct lab *lab_from_topology(struct topology *topology)
{
	struct lab *lab = memory_alloc(1, sizeof(*lab));

	lab->transport = (struct mad_transport){ send_mad, receive_mad, now_ms, true };
	lab->topology = *topology;
	lab->now_ms = 1000000;
	lab->latency_us = LATENCY_MS * US_PER_MS;
	lab->hardware = memory_alloc(topology->count, sizeof(*lab->hardware));
	lab->nodes = memory_alloc_pointers(topology->count);
	lab->silent = memory_alloc(topology->count, sizeof(*lab->silent));
	lab->unanswered = memory_alloc(topology->count, sizeof(*lab->unanswered));
	lab->sm_port = topology->nodes[0]->type != SMP_SWITCH;
	lab->log_stream = open_memstream(&lab->log, &lab->log_size);
	log_to(getenv("LAB_LOG") ? stderr : lab->log_stream, false, false);
	for (u32 n = 0; n < topology->count; n++)
		power_on(lab, n);
	for (u32 n = 0; n < topology->count; n++)
		for (u32 port = 1; port <= topology->nodes[n]->port_count; port++)
			set_link(lab, n, port, true);
	return lab;
}

static struct text text_of(const char *string)
{
	struct text text;

	require(!text_from_memory(&text, "test", string, strlen(string)), text.error);
	return text;
}

struct lab *lab_from_text(const char *string)
{
	struct text text = text_of(string);
	struct topology topology;

	require(!topology_parse(&topology, &text), text.error);
	text_close(&text);
	return lab_from_topology(&topology);
}

struct lab *lab_fat_tree(u32 hosts, u32 radix)
{
	struct topology topology;

	require(!fat_tree_build(&topology,
				(struct fat_tree_shape){ .hosts = hosts, .radix = radix }),
		"no such fat tree");
	return lab_from_topology(&topology);
}

void lab_clear_sent_mads(struct lab *lab)
{
	while (lab->sent_mad_count)
		free(lab->sent_mads[--lab->sent_mad_count].mad);
}

void lab_free(struct lab *lab)
{
	lab_stop(lab);
	lab_clear_sent_mads(lab);
	log_to(NULL, false, false);
	fclose(lab->log_stream);
	for (u32 n = 0; n < lab->topology.count; n++)
		free(lab->nodes[n]);
	topology_free(&lab->topology);
	free(lab->nodes);
	free(lab->silent);
	free(lab->hardware);
	free(lab->unanswered);
	free(lab->prompt.items);
	free(lab->late.items);
	free(lab->sent_mads);
	free(lab->log);
	free(lab);
}

struct config *lab_config(const char *settings, const char *partitions)
{
	struct config *config = config_new();
	struct config_source source = { 0 };
	struct text text = text_of(settings ? settings : "");

	require(!config_parse(config, &text, &source) && !source.warned.count, text.error);
	text_close(&text);
	if (partitions) {
		text = text_of(partitions);
		partitions_free(&config->partitions);
		require(!partitions_parse(&config->partitions, &text, config->qos), text.error);
		text_close(&text);
	}
	return config;
}

void lab_stop(struct lab *lab)
{
	if (lab->sm)
		sm_free(lab->sm);
	lab->sm = NULL;
	lab->prompt.first = lab->prompt.count;
	lab->late.first = lab->late.count;
	memset(lab->unanswered, 0, lab->topology.count * sizeof(*lab->unanswered));
}

void lab_start(struct lab *lab, const char *settings, const char *partitions)
{
	lab_stop(lab);
	lab->sm = sm_new(&lab->transport,
			 load_be64(lab->nodes[lab->sm_node]->ports[lab->sm_port].guids),
			 lab_config(settings, partitions));
}

void lab_run(struct lab *lab, u64 duration_ms)
{
	for (u64 until_ms = lab->now_ms + duration_ms; lab->now_ms < until_ms && !lab->sm->error;)
		sm_step(lab->sm, until_ms);
}

u32 lab_node(const struct lab *lab, const char *name)
{
	struct topology_node *node;
	u8 port;

	require(!topology_find(&lab->topology, name, &node, &port), name);
	return node->index;
}

struct soft_node_port *lab_port(const struct lab *lab, const char *name, u32 port)
{
	return &lab->nodes[lab_node(lab, name)]->ports[port];
}

u16 lab_lid(const struct lab *lab, const char *name)
{
	return mad_get(soft_end_port(lab->nodes[lab_node(lab, name)], 1)->info, PORT_INFO_LID);
}

void lab_gid(const struct lab *lab, const char *name, u8 gid[GID_SIZE])
{
	const struct soft_node_port *port = soft_end_port(lab->nodes[lab_node(lab, name)], 1);

	store_be64(gid, mad_get(port->info, PORT_INFO_PREFIX));
	memcpy(gid + 8, port->guids, 8);
}

void lab_unplug(struct lab *lab, const char *name, u32 port)
{
	u32 n = lab_node(lab, name);

	set_link(lab, n, port, false);
	topology_disconnect(lab->topology.nodes[n], port);
}

void lab_plug(struct lab *lab, const char *name, u32 port, const char *other, u32 other_port)
{
	topology_connect(lab->topology.nodes[lab_node(lab, name)], port,
			 lab->topology.nodes[lab_node(lab, other)], other_port);
	set_link(lab, lab_node(lab, name), port, true);
}

void lab_bounce(struct lab *lab, const char *name, u32 port)
{
	set_link(lab, lab_node(lab, name), port, false);
	set_link(lab, lab_node(lab, name), port, true);
}

void lab_set_quirks(struct lab *lab, u32 node, u32 quirks)
{
	lab->hardware[node].quirks = quirks;
	power_on(lab, node);
	for (u32 port = 1; port <= lab->nodes[node]->config.port_count; port++) {
		set_link(lab, node, port, false);
		set_link(lab, node, port, true);
	}
}

void lab_power_cycle(struct lab *lab, const char *name)
{
	u32 n = lab_node(lab, name);

	lab_set_quirks(lab, n, lab->hardware[n].quirks);
}

bool lab_send(struct lab *lab, u32 node, u32 port, u16 dlid, u16 pkey, u16 payload)
{
	struct forward_packet packet = { dlid, pkey, payload, payload + 32, 0, false };
	struct place at = { node, port };

	return travel(lab, &at, &packet) &&
	       forward_match_pkey(soft_end_port(lab->nodes[at.node], at.port), pkey) >= 0;
}

static u32 list_places(const struct lab *lab, struct place **places)
{
	u32 count = 0;

	*places = NULL;
	for (u32 n = 0; n < lab->topology.count; n++) {
		bool is_switch = soft_is_switch(lab->nodes[n]);

		for (u32 port = 1; port <= lab->nodes[n]->config.port_count && !lab->silent[n];
		     port++) {
			if (!lab->topology.nodes[n]->ports[port].peer)
				continue;
			*MEMORY_APPEND(*places, count) = (struct place){ n, is_switch ? 0 : port };
			if (is_switch)
				break;
		}
	}
	return count;
}

u64 lab_unreachable(struct lab *lab)
{
	struct place *places;
	u32 count = list_places(lab, &places);
	u64 failures = 0;

	for (const struct place *to = places; to < places + count; to++) {
		const u8 *info = lab->nodes[to->node]->ports[to->port].info;

		for (u32 i = 0; i < 1u << mad_get(info, PORT_INFO_LMC); i++) {
			struct forward_packet packet = {
				mad_get(info, PORT_INFO_LID) + i, 0xffff, 256, 288, 0, false
			};

			for (u32 from = 0; from < count; from++) {
				struct place at = places[from];

				failures += !travel(lab, &at, &packet) || at.node != to->node ||
					    (to->port && at.port != to->port);
			}
		}
	}
	free(places);
	return failures;
}

static bool spread(struct lab *lab, struct place at, u32 out, const struct forward_packet *packet,
		   u32 *copies, u32 hops)
{
	if (!cross(lab, &at, out, packet))
		return true;
	if (hops == MAX_HOPS || copies[at.node]++ > 2)
		return false;
	for (int next = 0;
	     soft_is_switch(lab->nodes[at.node]) &&
	     (next = forward_multicast(lab->nodes[at.node], at.port, packet->dlid, next + 1)) > 0;)
		if (!spread(lab, at, next, packet, copies, hops + 1))
			return false;
	return true;
}

bool lab_multicast(struct lab *lab, u32 node, u16 mlid, u32 *copies)
{
	struct forward_packet packet = { mlid, 0xffff, 256, 288, 0, false };

	memset(copies, 0, lab->topology.count * sizeof(*copies));
	return spread(lab, (struct place){ node, 1 }, 1, &packet, copies, 0);
}

u32 lab_logged(struct lab *lab, const char *words)
{
	u32 count = 0;

	fflush(lab->log_stream);
	for (const char *at = lab->log; (at = strstr(at, words)); at++)
		count++;
	return count;
}
