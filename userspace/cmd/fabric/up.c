// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/cmd/fabric/actions.h"

#include <stdio.h>

#include "userspace/cmd/fabric/lookup.h"
#include "userspace/cmd/fabric/module.h"
#include "userspace/cmd/fabric/tunnel.h"
#include "userspace/lib/fabric/vendor.h"
#include "userspace/lib/fabric/fat_tree.h"
#include "userspace/lib/util/memory.h"

#define DEFAULT_DEVICES 2
#define DEFAULT_RADIX 36
#define ALL_DEVICES UINT64_MAX
/* Upper bounds for the netlink attributes of one node, port and tunnel, in bytes. */
#define NODE_ROOM 256
#define PORT_ROOM 96
#define TUNNEL_ROOM 256

/* The GUIDs that lib/fabric makes up start with 0x02000000, and have zeros in the mask's bits. */
#define MADE_UP_GUID_TOP 0x02000000u
#define HOST_MARK_SHIFT 28
#define HOST_MARK_MASK 0xfffffffu

struct fabric_plan {
	struct topology topology;
	u32 *devices; /* for each node, its device's number plus one, or 0 */
	u32 device_count;
	struct tunnel *tunnels;
	size_t tunnel_count;
};

/* Gives the number of devices that --adapters asks for. Returns false if it gives names instead. */
static bool wanted_count(const struct fabric_options *options, u64 *count)
{
	*count = DEFAULT_DEVICES;
	if (options->adapter_count != 1)
		return !options->adapter_count;
	*count = ALL_DEVICES;
	return !strcmp(options->adapters[0], "all") ||
	       (strncmp(options->adapters[0], "0x", 2) != 0 &&
		text_number(options->adapters[0], UINT32_MAX, count));
}

static int generate(struct topology *topology, const struct fabric_options *options)
{
	u64 hosts = options->hosts, radix = options->radix ? options->radix : DEFAULT_RADIX;

	if (!hosts && (!wanted_count(options, &hosts) || !hosts || hosts == ALL_DEVICES))
		hosts = DEFAULT_DEVICES;
	if (fat_tree_build(topology, (struct fat_tree_shape){ .hosts = hosts, .radix = radix }))
		return message_error(-ERANGE,
				     "three levels of %u-port switches cannot join %u hosts",
				     (unsigned int)radix, (unsigned int)hosts);
	return 0;
}

static int read_topology(struct topology *topology, const char *path)
{
	struct text text;
	int error = text_open(&text, path, TOPOLOGY_MAX_BYTES);

	if (!error)
		error = topology_parse(topology, &text);
	text_close(&text);
	return error ? message_error(error, "%s", text.error) : 0;
}

static int add_device(struct fabric_plan *plan, const struct topology_node *node)
{
	if (node->type != SMP_ADAPTER || node->port_count > TIB_MAX_DEVICE_PORTS)
		return message_error(-EINVAL,
				     "--adapters: \"%s\" is not an adapter of one or two ports",
				     node->description);
	if (plan->devices[node->index])
		return message_error(-EINVAL, "--adapters: \"%s\" is named twice",
				     node->description);
	if (plan->device_count == TIB_MAX_DEVICES)
		return message_error(-E2BIG, "--adapters: at most %d can be devices",
				     TIB_MAX_DEVICES);
	plan->devices[node->index] = ++plan->device_count;
	return 0;
}

static int add_named_devices(struct fabric_plan *plan, char *list)
{
	struct topology_node *node;
	int error = 0;
	u8 port;

	/* A description may itself hold a comma. */
	if (!topology_find(&plan->topology, list, &node, &port))
		return add_device(plan, node);
	while (list && !error) {
		error = lookup_port(&plan->topology, text_trim(strsep(&list, ",")), &node, &port);
		if (!error)
			error = add_device(plan, node);
	}
	return error;
}

static int choose_devices(struct fabric_plan *plan, const struct fabric_options *options)
{
	int error = 0;
	u64 count;

	plan->devices = memory_alloc(plan->topology.count, sizeof(*plan->devices));
	if (!wanted_count(options, &count)) {
		for (size_t i = 0; i < options->adapter_count && !error; i++)
			error = add_named_devices(plan, options->adapters[i]);
		return error;
	}
	for (u32 i = 0; i < plan->topology.count && plan->device_count < count && !error; i++) {
		const struct topology_node *node = plan->topology.nodes[i];

		if (node->type == SMP_ADAPTER && node->port_count <= TIB_MAX_DEVICE_PORTS)
			error = add_device(plan, node);
	}
	if (!error && options->adapter_count && count != ALL_DEVICES && plan->device_count < count)
		return message_error(-EINVAL, "--adapters: the fabric has only %u",
				     plan->device_count);
	return error;
}

static void mark_guid(u64 *guid, u64 mark)
{
	if (*guid >> 32 == MADE_UP_GUID_TOP && !(*guid >> HOST_MARK_SHIFT & HOST_MARK_MASK))
		*guid |= mark << HOST_MARK_SHIFT;
}

/* Two hosts would make up the same GUIDs, so each adds a hash of its end of the first tunnel. */
static void make_guids_unique(struct fabric_plan *plan)
{
	struct string end = tunnel_address_text(&plan->tunnels[0].local);
	u32 hash = 2166136261u; /* FNV-1a */

	for (const char *c = end.text; *c; c++)
		hash = (hash ^ (u8)*c) * 16777619u;
	hash &= HOST_MARK_MASK;
	for (u32 i = 0; i < plan->topology.count; i++) {
		struct topology_node *node = plan->topology.nodes[i];

		mark_guid(&node->guid, hash);
		mark_guid(&node->system_guid, hash);
		for (u32 number = 0; number <= node->port_count; number++)
			mark_guid(&node->ports[number].guid, hash);
	}
}

/*
 * The kernel's SRP target listens on a node's GUID as its service ID, and the connection manager
 * reserves those that start with 0x02. 0x06 is locally administered too.
 */
static void avoid_reserved_service_ids(struct fabric_plan *plan)
{
	for (u32 i = 0; i < plan->topology.count; i++)
		if (plan->topology.nodes[i]->type != SMP_SWITCH)
			plan->topology.nodes[i]->guid |= 0x04ull << 56;
}

static int make_plan(struct fabric_plan *plan, const struct fabric_options *options)
{
	const char *file = options->operands[0];
	int error =
		file ? read_topology(&plan->topology, file) : generate(&plan->topology, options);

	if (!error)
		error = choose_devices(plan, options);
	plan->tunnels = memory_alloc(options->tunnel_count + 1, sizeof(*plan->tunnels));
	while (!error && plan->tunnel_count < options->tunnel_count) {
		char *text = options->tunnels[plan->tunnel_count++];

		error = tunnel_parse(plan->tunnels, plan->tunnel_count, text, &plan->topology);
	}
	if (!error && plan->tunnel_count)
		make_guids_unique(plan);
	if (!error && !file)
		avoid_reserved_service_ids(plan);
	return error;
}

static void put_node(struct nl_msg *request, const struct topology_node *node, u32 device)
{
	struct nlattr *nest = nla_nest_start(request, TIB_NODE | NLA_F_NESTED);

	nla_put_u8(request, TIB_NODE_TYPE, node->type);
	nla_put_u8(request, TIB_NODE_PORT_COUNT, node->port_count);
	nla_put_u64(request, TIB_NODE_GUID, node->guid);
	nla_put_u64(request, TIB_NODE_SYSTEM_GUID, node->system_guid);
	nla_put_u32(request, TIB_NODE_VENDOR, node->vendor_id ? node->vendor_id : VENDOR_NONE);
	nla_put_u16(request, TIB_NODE_MODEL, node->device_id);
	nla_put_string(request, TIB_NODE_NAME, node->description);
	if (device)
		nla_put_u32(request, TIB_NODE_DEVICE, device - 1);
	nla_nest_end(request, nest);
}

static struct nlattr *start_port(struct nl_msg *request, const struct topology_node *node,
				 u8 number)
{
	struct nlattr *nest = nla_nest_start(request, TIB_PORT | NLA_F_NESTED);
	const struct topology_port *port = &node->ports[number];

	nla_put_u32(request, TIB_PORT_NODE_INDEX, node->index);
	nla_put_u8(request, TIB_PORT_NUMBER, number);
	nla_put_u8(request, TIB_PORT_LANES, port->mode.lanes);
	nla_put_u8(request, TIB_PORT_SPEED, port->mode.speed);
	if ((node->type == SMP_SWITCH) == !number) {
		nla_put_u64(request, TIB_PORT_GUID, port->guid);
		nla_put_u16(request, TIB_PORT_LID, port->lid);
		nla_put_u8(request, TIB_PORT_LMC, port->lmc);
	}
	return nest;
}

static void put_port(struct nl_msg *request, const struct topology_node *node, u8 number)
{
	const struct topology_port *port = &node->ports[number];
	struct nlattr *nest = start_port(request, node, number);

	if (port->peer &&
	    (port->peer == node ? port->peer_port < number : port->peer->index < node->index)) {
		nla_put_u32(request, TIB_PORT_PEER_INDEX, port->peer->index);
		nla_put_u8(request, TIB_PORT_PEER_NUMBER, port->peer_port);
	}
	nla_nest_end(request, nest);
}

static void put_tunnel(struct nl_msg *request, const struct tunnel *tunnel)
{
	struct nlattr *nest = start_port(request, tunnel->node, tunnel->port);
	int size = (int)tunnel_address_size(&tunnel->remote);

	nla_put(request, TIB_PORT_LOCAL, size, &tunnel->local);
	nla_put(request, TIB_PORT_REMOTE, size, &tunnel->remote);
	nla_nest_end(request, nest);
}

static int send_plan(struct module *module, const struct fabric_plan *plan)
{
	size_t size = plan->tunnel_count * TUNNEL_ROOM;
	struct nl_msg *request;

	for (u32 i = 0; i < plan->topology.count; i++)
		size += NODE_ROOM + (size_t)plan->topology.nodes[i]->port_count * PORT_ROOM;
	request = module_request(module, TIB_UP, size);
	for (u32 i = 0; i < plan->topology.count; i++) {
		const struct topology_node *node = plan->topology.nodes[i];

		put_node(request, node, plan->devices[i]);
		for (u32 number = node->type != SMP_SWITCH; number <= node->port_count; number++)
			put_port(request, node, number);
	}
	for (size_t i = 0; i < plan->tunnel_count; i++)
		put_tunnel(request, &plan->tunnels[i]);
	return module_call(module, request, NULL, NULL);
}

static void print_summary(const struct fabric_plan *plan)
{
	u32 switches = 0, adapters = 0;

	for (u32 i = 0; i < plan->topology.count; i++) {
		switches += plan->topology.nodes[i]->type == SMP_SWITCH;
		adapters += plan->topology.nodes[i]->type == SMP_ADAPTER;
	}
	printf("The fabric is up: %u switch%s and %u adapter%s", switches,
	       switches == 1 ? "" : "es", adapters, adapters == 1 ? "" : "s");
	if (plan->device_count > 1)
		printf(", with devices tib0 %s tib%u", plan->device_count == 2 ? "and" : "to",
		       plan->device_count - 1);
	else if (plan->device_count)
		printf(", with device tib0");
	puts(".\nIts ports become active once a subnet manager, such as tussah-sm, runs on it.");
}

int fabric_up(struct module *module, const struct fabric_options *options)
{
	struct fabric_plan plan = { 0 };
	int error = make_plan(&plan, options);

	if (!error)
		error = module_load(module);
	if (!error)
		error = send_plan(module, &plan);
	if (!error)
		print_summary(&plan);
	free(plan.tunnels);
	free(plan.devices);
	topology_free(&plan.topology);
	return error;
}
