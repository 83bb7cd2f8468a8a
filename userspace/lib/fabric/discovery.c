// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Discovery explores outward from the local port, so every directed route is new and uses only
 * links that are up. It is driven by responses: each callback submits the next requests.
 *
 * 1. probe() gets the NodeInfo of whatever is on a port.
 * 2. visit_node() adds that node, or a link to a known one, or reports a duplicate GUID.
 * 3. read_end() gets a new end port's attributes. A switch's SwitchInfo comes first.
 * 4. end_was_read() follows each of its links, from step 1.
 *
 * Unless the discovery is a full one, a switch whose PortStateChange is clear costs one SMP: its
 * ports, links and hosts are copied from the previous fabric. A switch that has the bit set has it
 * cleared before its ports are read, so that no later change is missed.
 *
 * The fabric may change meanwhile. If the result is inconsistent it is thrown away, and a full
 * discovery follows. The last of MAX_ATTEMPTS is used whatever it finds.
 */
#include "userspace/lib/fabric/discovery.h"

#include "core/wire/bytes.h"
#include "userspace/lib/fabric/fdr10.h"
#include "userspace/lib/fabric/names.h"
#include "userspace/lib/util/memory.h"
#include "userspace/lib/util/string.h"

#define MAX_ATTEMPTS 3
#define MAX_NODES 65536
#define MAX_PKEYS 4096

/* A node, as seen from the other end of a link. */
struct probe_result {
	/* NULL for the local node */
	struct fabric_port *from;
	u8 info[NODE_INFO_SIZE];
	u64 m_key;
	bool reused; /* taken from the previous fabric, without an SMP */
};

struct discovery {
	struct discovery_options options;
	struct fabric *fabric;
	const struct fabric *old;
	struct mad_target origin;
	u32 pending;
	/* Nodes that have moved since the previous fabric are visited in the last round. */
	struct probe_result *postponed;
	u32 postponed_count;
	bool last_round, last_attempt;
	bool inconsistent; /* a node stopped responding, or a link changed meanwhile */
	bool retry_soon;
};

static void visit_node(struct discovery *d, const struct probe_result *seen);

#define WARN(d, ...) (d)->options.warn((d)->options.context, string_format(__VA_ARGS__).text)

static bool may_copy(const struct discovery *d, const struct fabric_end_port *old)
{
	return old && !old->stale && !d->options.full;
}

static void probed(const struct mad_request *request, const struct mad_reply *reply)
{
	struct discovery *d = request->context;
	struct probe_result seen = { .from = request->subject, .m_key = reply->m_key };
	const struct fabric_port *old = seen.from ? fabric_same_port(d->old, seen.from) : NULL;

	if (reply->data) {
		memcpy(seen.info, reply->data, NODE_INFO_SIZE);
		visit_node(d, &seen);
	} else if (seen.from) {
		seen.from->peer_error = FABRIC_PEER_SILENT;
		d->retry_soon |= !old || !old->peer_error;
		d->inconsistent |= old && old->peer;
	}
}

static void probe(struct discovery *d, struct fabric_port *from, bool extra_retries)
{
	mad_submit(d->options.sender,
		   &(struct mad_request){
			   .target = from ? &fabric_port_agent(from)->target : &d->origin,
			   .done = probed,
			   .context = d,
			   .subject = from,
			   .pending = &d->pending,
			   .attribute = SMP_NODE_INFO,
			   .method = MAD_GET,
			   .probe_port = from ? from->number : 0,
			   .extra_retries = extra_retries,
		   });
}

/* Visits the node that the previous fabric has on this port, without probing it. */
static void reuse_link(struct discovery *d, struct fabric_port *from,
		       const struct fabric_port *peer)
{
	struct probe_result seen = { .from = from,
				     .m_key = fabric_port_agent(peer)->target.m_key,
				     .reused = true };

	memcpy(seen.info, peer->node->info, NODE_INFO_SIZE);
	mad_put(seen.info, NODE_INFO_LOCAL_PORT, peer->number);
	mad_put(seen.info, NODE_INFO_PORT_GUID, fabric_port_agent(peer)->guid);
	visit_node(d, &seen);
}

/* A link that was Active and still is has not been down, so it leads where it did before. */
static bool is_unchanged(const struct discovery *d, const struct fabric_port *port,
			 const struct fabric_port *old)
{
	return old && old->peer && may_copy(d, fabric_port_agent(old->peer)) && port->was_active &&
	       (old->was_active || fabric_port_agent(port)->copied);
}

static void follow_link(struct discovery *d, struct fabric_port *port)
{
	const struct fabric_port *old = fabric_same_port(d->old, port);

	if (fabric_port_agent(port)->target.hops == SMP_MAX_HOPS) {
		WARN(d, "What is beyond %s is over %d hops away, and cannot be managed.",
		     fabric_port_name(port).text, SMP_MAX_HOPS);
		port->peer_error = FABRIC_PEER_SILENT;
	} else if (is_unchanged(d, port, old)) {
		reuse_link(d, port, old->peer);
	} else if (old && old->peer_error && d->options.skip_silent_ports && !d->options.full &&
		   fabric_port_agent(port)->copied) {
		port->peer_error = old->peer_error;
		port->duplicate_guid = old->duplicate_guid;
	} else {
		probe(d, port, old && !old->peer_error);
	}
}

static void end_was_read(struct discovery *d, struct fabric_end_port *end)
{
	struct fabric_node *node = end->port->node;

	if (end->failed) {
		d->inconsistent = true;
		return;
	}
	fabric_count_pkeys(end);
	fabric_for_each_port(port, node)
		port->was_active = fabric_port_state(port) == SMP_PORT_ACTIVE;

	fabric_for_each_port(port, node)
		if (port->number && !port->peer && fabric_port_state(port) > SMP_PORT_DOWN &&
		    (fabric_is_switch(node) || port == end->port))
			follow_link(d, port);
}

static void copy_end(struct discovery *d, struct fabric_end_port *end,
		     const struct fabric_end_port *old)
{
	struct fabric_node *node = end->port->node;

	end->copied = true;
	memcpy(node->description, old->port->node->description, SMP_DATA_SIZE);
	memcpy(end->pkeys, old->pkeys, 2 * min_u32(end->pkey_capacity, old->pkey_capacity));
	fabric_for_each_port(port, node)
		if (fabric_is_switch(node) || port == end->port)
			memcpy(port->info, old->port->node->ports[port->number].info,
			       SMP_DATA_SIZE);
	end_was_read(d, end);
}

static void store_attribute(struct fabric_end_port *end, u16 attribute, u32 modifier,
			    const u8 *data)
{
	struct fabric_node *node = end->port->node;

	switch (attribute) {
	case SMP_NODE_DESCRIPTION:
		memcpy(node->description, data, SMP_DATA_SIZE);
		break;
	case SMP_PORT_INFO:
		memcpy(node->ports[modifier].info, data, SMP_DATA_SIZE);
		if (modifier == end->port->number && mad_get(data, PORT_INFO_M_KEY))
			end->target.m_key = mad_get(data, PORT_INFO_M_KEY);
		break;
	default:
		for (u32 i = 0; i < PKEY_BLOCK && modifier * PKEY_BLOCK + i < end->pkey_capacity;
		     i++)
			end->pkeys[modifier * PKEY_BLOCK + i] = load_be16(data + 2 * i);
	}
}

static void attribute_was_read(const struct mad_request *request, const struct mad_reply *reply)
{
	struct discovery *d = request->context;
	struct fabric_end_port *end = request->subject;
	u32 modifier = request->modifier & ~SMP_KNOWS_EXTENDED_SPEEDS;

	/* An SMA that is older than extended speeds takes the bit as part of a bad port number. */
	if (reply->status > 0 && modifier != request->modifier) {
		struct mad_request plain = *request;

		plain.modifier = modifier;
		mad_submit(d->options.sender, &plain);
		return;
	}
	if (reply->data)
		store_attribute(end, request->attribute, modifier, reply->data);
	else if (reply->status < 0 ||
		 (request->attribute == SMP_PORT_INFO && modifier == end->port->number))
		end->failed = true;
	if (!--end->unread)
		end_was_read(d, end);
}

static struct mad_request
request_for(struct discovery *d, struct fabric_end_port *end, u16 attribute,
	    void (*done)(const struct mad_request *, const struct mad_reply *))
{
	return (struct mad_request){
		.target = &end->target,
		.done = done,
		.context = d,
		.subject = end,
		.pending = &d->pending,
		.attribute = attribute,
		.method = MAD_GET,
		.extra_retries = true,
	};
}

static void read_attribute(struct discovery *d, struct fabric_end_port *end, u16 attribute,
			   u32 modifier)
{
	struct mad_request request = request_for(d, end, attribute, attribute_was_read);

	request.modifier = modifier;
	end->unread++;
	mad_submit(d->options.sender, &request);
}

static void read_end(struct discovery *d, struct fabric_end_port *end)
{
	struct fabric_node *node = end->port->node;

	read_attribute(d, end, SMP_NODE_DESCRIPTION, 0);
	/* Some switches show FDR and faster only if they are asked to (OpenSM a58c675e). */
	fabric_for_each_port(port, node)
		if (fabric_is_switch(node) || port == end->port)
			read_attribute(d, end, SMP_PORT_INFO,
				       port->number | SMP_KNOWS_EXTENDED_SPEEDS);
	for (u32 block = 0; block * PKEY_BLOCK < end->pkey_capacity; block++)
		read_attribute(d, end, SMP_PKEY_TABLE, block);
}

/* Writes SwitchInfo back as it was read. Writing PortStateChange as 1 clears it. */
static void fill_as_read(const struct mad_request *request, u8 *data)
{
	const struct fabric_end_port *end = request->subject;

	memcpy(data, end->port->node->switch_info, SWITCH_INFO_SIZE);
}

static void flag_cleared(const struct mad_request *request, const struct mad_reply *reply)
{
	(void)reply; /* if it stays set, the switch is merely read again next time */
	read_end(request->context, request->subject);
}

static void switch_was_read(const struct mad_request *request, const struct mad_reply *reply)
{
	struct discovery *d = request->context;
	struct fabric_end_port *end = request->subject;
	struct mad_request clearing = request_for(d, end, SMP_SWITCH_INFO, flag_cleared);
	const struct fabric_end_port *old = fabric_same_end(d->old, end);
	bool flagged;

	if (!reply->data) {
		end->failed = true;
		end_was_read(d, end);
		return;
	}
	memcpy(end->port->node->switch_info, reply->data, SWITCH_INFO_SIZE);
	flagged = mad_get(reply->data, SWITCH_INFO_STATE_CHANGE);
	clearing.method = MAD_SET;
	clearing.fill = fill_as_read;
	if (flagged && d->options.clear_flags)
		mad_submit(d->options.sender, &clearing);
	else if (!flagged && may_copy(d, old))
		copy_end(d, end, old);
	else
		read_end(d, end);
}

static void add_end(struct discovery *d, struct fabric_port *port, const struct probe_result *seen)
{
	struct fabric_node *node = port->node;
	struct fabric_end_port *end =
		fabric_add_end(d->fabric, fabric_is_switch(node) ? node->ports : port,
			       mad_get(seen->info, NODE_INFO_PORT_GUID));
	struct mad_request request = request_for(d, end, SMP_SWITCH_INFO, switch_was_read);
	const struct fabric_end_port *old = fabric_same_end(d->old, end);

	end->pkey_capacity = min_u32(MAX_PKEYS, mad_get(seen->info, NODE_INFO_PARTITION_CAP));
	end->pkeys = memory_alloc(end->pkey_capacity, sizeof(*end->pkeys));
	end->target.m_key = old ? old->target.m_key : seen->m_key;
	if (seen->from) {
		mad_target_extend(&end->target, &fabric_port_agent(seen->from)->target,
				  seen->from->number);
		seen->from->peer = port;
		port->peer = seen->from;
	} else {
		d->fabric->self = end;
	}
	if (fabric_is_switch(node))
		mad_submit(d->options.sender, &request);
	else if (seen->reused && old)
		copy_end(d, end, old);
	else
		read_end(d, end);
}

static bool is_valid_node_info(const struct probe_result *seen)
{
	u64 type = mad_get(seen->info, NODE_INFO_TYPE),
	    ports = mad_get(seen->info, NODE_INFO_PORTS);
	u64 number = mad_get(seen->info, NODE_INFO_LOCAL_PORT);

	return type >= SMP_ADAPTER && type <= SMP_ROUTER && ports && ports < LFT_NO_PORT &&
	       number <= ports && (number || (type == SMP_SWITCH && !seen->from)) &&
	       mad_get(seen->info, NODE_INFO_GUID) && mad_get(seen->info, NODE_INFO_PORT_GUID);
}

/* Whether the previous fabric has this port GUID at another place. */
static bool has_moved(const struct discovery *d, const struct probe_result *seen)
{
	const struct fabric_port *from = fabric_same_port(d->old, seen->from);
	const struct fabric_end_port *known =
		d->old ? key_map_get(&d->old->ends_by_guid,
				     mad_get(seen->info, NODE_INFO_PORT_GUID)) :
			 NULL;

	return known && !(from && from->peer && fabric_port_agent(from->peer) == known);
}

static void report_duplicate(struct discovery *d, struct fabric_port *from,
			     const struct fabric_port *original)
{
	const struct fabric_port *old = fabric_same_port(d->old, from);

	from->peer = NULL;
	from->peer_error = FABRIC_PEER_DUPLICATE;
	from->duplicate_guid = original->node->guid;
	/* A cable that moved during discovery looks the same, so look again before warning. */
	d->inconsistent |= !old || old->peer_error != FABRIC_PEER_DUPLICATE;
	if (!d->last_attempt && !(old && old->peer_error == FABRIC_PEER_DUPLICATE))
		return;
	/* No SMP can tell these two apart (OpenSM d71fbd9f). */
	if (original == from)
		WARN(d,
		     "The link on %s leads back to that port, and is left out. It has a loopback plug, or its other end has a duplicate GUID.",
		     fabric_port_name(from).text);
	else
		WARN(d,
		     "Duplicate GUID: the node on %s claims to be %s, which is on %s. It is left out.",
		     fabric_port_name(from).text, fabric_node_name(original->node).text,
		     original->peer ? fabric_port_name(original->peer).text : "another cable");
}

static void visit_node(struct discovery *d, const struct probe_result *seen)
{
	struct fabric_node *node =
		key_map_get(&d->fabric->nodes_by_guid, mad_get(seen->info, NODE_INFO_GUID));
	struct fabric_end_port *end =
		key_map_get(&d->fabric->ends_by_guid, mad_get(seen->info, NODE_INFO_PORT_GUID));
	u32 number = mad_get(seen->info, NODE_INFO_LOCAL_PORT);
	struct fabric_port *from = seen->from;

	if (!is_valid_node_info(seen) || d->fabric->node_count == MAX_NODES) {
		if (from)
			from->peer_error = FABRIC_PEER_SILENT;
	} else if (!end && from && !d->last_round && has_moved(d, seen)) {
		/* If two nodes share the GUID, the one at the known place must be visited first. */
		*MEMORY_APPEND(d->postponed, d->postponed_count) = *seen;
	} else if (!node && !end) {
		add_end(d, &fabric_add_node(d->fabric, seen->info)->ports[number], seen);
	} else if (!from) {
		return; /* the local port is known already */
	} else if (!node || node->type != mad_get(seen->info, NODE_INFO_TYPE) ||
		   node->port_count != mad_get(seen->info, NODE_INFO_PORTS)) {
		report_duplicate(d, from, node ? node->ports : end->port);
	} else if (fabric_is_switch(node)) {
		/* confirm_link() keeps this link only if the other end found it too. */
		if (!from->peer)
			from->peer = &node->ports[number];
	} else if (end || node->ports[number].end) {
		if (node->ports[number].peer != from)
			report_duplicate(d, from, end ? end->port : &node->ports[number]);
	} else {
		add_end(d, &node->ports[number], seen);
	}
}

static void confirm_link(struct discovery *d, struct fabric_port *port)
{
	struct fabric_port *peer = port->peer;

	if (peer->peer == port && peer != port) {
		port->peer_error = FABRIC_PEER_OK;
		d->inconsistent |= fabric_port_state(port) < SMP_PORT_INIT;
	} else if (fabric_port_agent(peer)->failed || peer->peer_error == FABRIC_PEER_SILENT) {
		port->peer = NULL;
		port->peer_error = FABRIC_PEER_SILENT;
	} else {
		report_duplicate(d, port, peer);
	}
}

static void explore(struct discovery *d)
{
	d->fabric = fabric_new();
	d->origin = (struct mad_target){ .mgmt_class = MAD_CLASS_SM_DIRECTED,
					 .m_key = d->old ? d->old->self->target.m_key :
							   d->options.m_key };
	probe(d, NULL, true);
	d->options.wait(d->options.context, &d->pending);
	d->last_round = true;
	for (u32 i = 0; i < d->postponed_count; i++)
		visit_node(d, &d->postponed[i]);
	d->options.wait(d->options.context, &d->pending);
	free(d->postponed);
	fabric_for_all_ports(port, d->fabric)
		if (port->peer)
			confirm_link(d, port);
}

static int check_local_port(const struct discovery *d)
{
	const struct fabric_end_port *self = d->fabric->self;

	if (!self || self->failed) {
		WARN(d, "Our own port does not answer; if that lasts, check its M_Key.");
		return -ETIMEDOUT;
	}
	if (!fabric_is_switch(self->port->node) && fabric_port_state(self->port) < SMP_PORT_INIT) {
		WARN(d, "Waiting for a link on %s.", fabric_port_name(self->port).text);
		return -ENOLINK;
	}
	return 0;
}

int discovery_run(const struct discovery_options *options, struct fabric **found, bool *retry_soon)
{
	for (u32 attempt = 1;; attempt++) {
		struct discovery d = { .options = *options, .old = options->previous };
		int error;

		d.options.full |= attempt > 1;
		d.last_attempt = attempt == MAX_ATTEMPTS;
		explore(&d);
		error = check_local_port(&d);
		/* Routing an incomplete fabric would remove routes that still work. */
		if (!error && (!d.inconsistent || d.last_attempt)) {
			*retry_soon |= d.inconsistent || d.retry_soon;
			fabric_finish(d.fabric);
			fdr10_read(&d.options, d.fabric);
			*found = d.fabric;
			return 0;
		}
		fabric_release(d.fabric);
		if (error)
			return error;
	}
}
