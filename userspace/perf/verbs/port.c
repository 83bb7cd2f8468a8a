// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/perf/verbs/port.h"

#include <arpa/inet.h>
#include <stdlib.h>

#include "userspace/lib/host/host.h"
#include "userspace/lib/host/sysfs.h"
#include "userspace/lib/softdev/devices.h"
#include "userspace/perf/fail.h"
#include "userspace/perf/options.h"

/* This outranks every GID: the software device is listed only if it was asked for or is needed. */
#define RANK_SOFTWARE (HCA_GID_WANTED << 1)

static_assert(MAX_PKEYS == HCA_MAX_PKEYS, "a message must hold the whole P_Key table");

static const char *name_of(const struct hca_port *port)
{
	return ibv_get_device_name(port->context->device);
}

/* Returns the names of the port's IPoIB or Ethernet interfaces, each followed by a comma. */
static struct string interfaces_of(const struct hca_port *port)
{
	struct host_info host = { 0 };
	struct string names = { "" };

	host_read_devices(&host);
	array_for_each(device, host.devices, host.device_count)
		array_for_each(item, device->ports, device->port_count)
			if (!strcmp(device->name, name_of(port)) && item->number == port->number)
				array_for_each(interface, item->interfaces, item->interface_count)
					string_append(&names, "%s,", interface->name);
	host_free(&host);
	return names;
}

struct net_address port_address(const struct hca_port *port)
{
	struct string names = interfaces_of(port);
	struct net_address address = { .v6 = { 0 } };

	for (char *rest = names.text; rest && !net_address_is_known(&address);)
		address = net_address_of_interface(strsep(&rest, ","));
	return address;
}

/* Selects the port's GID, and returns the rank of the port, or -errno if it has no GID. */
static int rank_port(struct hca_port *port, const struct session *session)
{
	struct net_address local = session->local;
	struct in6_addr wanted = net_address_to_gid(&local);
	int rank = hca_port_select_gid(port, &wanted);
	char interface[IF_NAMESIZE];

	if (rank < 0)
		return rank;
	/* On InfiniBand and iWARP, only the port's network interfaces tell whether it is on the
	 * route. */
	if (!hca_port_is_roce(port) && !address_is_loopback(&local) &&
	    address_find_interface(&local, interface) &&
	    list_holds(interfaces_of(port).text, interface))
		rank |= HCA_GID_WANTED;
	return rank | (soft_is_device_name(name_of(port)) ? RANK_SOFTWARE : 0);
}

struct port_search {
	const struct session *session;
	struct string name; /* empty for any */
	uint64_t number;    /* 0 for any */
	struct hca_port best;
	int rank;
	struct string why_not;
};

static void consider_port(struct port_search *search, struct ibv_context *context, u8 number)
{
	struct hca_port port;
	bool is_active;
	int rank;

	if ((search->number && search->number != number) || hca_port_query(&port, context, number))
		return;
	is_active = port.attr.state == IBV_PORT_ACTIVE;
	rank = is_active ? rank_port(&port, search->session) : 0;
	if (rank > search->rank) {
		search->rank = rank;
		search->best = port;
	}
	search->why_not = string_format("port %u of %s %s", number, name_of(&port),
					is_active ? "has no GID" : "is not active");
}

/* Of all the devices, only the one that has the best port so far stays open. */
static void consider_device(struct port_search *search, struct ibv_device *device)
{
	const char *name = ibv_get_device_name(device);
	struct ibv_context *context, *unused = search->best.context;
	struct ibv_device_attr attr;

	if (*search->name.text && strcmp(search->name.text, name) != 0)
		return;
	context = ibv_open_device(device);
	if (!context || ibv_query_device(context, &attr)) {
		search->why_not = string_format("cannot open %s: %m", name);
	} else {
		search->why_not = string_format("%s has no such port", name);
		for (int number = 1; number <= attr.phys_port_cnt; number++)
			consider_port(search, context, number);
	}
	if (search->best.context != context)
		unused = context;
	if (unused)
		ibv_close_device(unused);
}

void port_choose(struct hca_port *port, const struct session *session)
{
	struct port_search search = { .session = session,
				      .name = string_format("%s", session->device ?: "") };
	struct ibv_device **list = ibv_get_device_list(NULL);
	char *colon = strchr(search.name.text, ':');

	if (colon) {
		*colon = 0;
		if (!text_number(colon + 1, UINT8_MAX, &search.number) || !search.number)
			fail("%s: expected a device and a port, such as mlx5_0:1", session->device);
	}
	search.why_not = string_format("there is no RDMA device %s", search.name.text);
	for (size_t i = 0; list && list[i]; i++)
		consider_device(&search, list[i]);
	if (list)
		ibv_free_device_list(list);
	if (!search.rank)
		fail("%s; see `tussah check`, or use the software device with `-d " SOFT_DEVICE "`",
		     search.why_not.text);
	*port = search.best;
	if (session->gid_index >= 0 && hca_port_set_gid(port, session->gid_index))
		fail("port %u of %s has no GID %d", port->number, name_of(port),
		     session->gid_index);
	hca_port_read_pkeys(port);
}

static void describe(struct device_facts *facts, const struct hca_port *port, const char *firmware)
{
	struct string dir =
		string_format(SYSFS_RDMA_DEVICES "/%s/ports/%u", name_of(port), port->number);
	struct string rate = sysfs_text(dir.text, "rate");
	int64_t mbps = sysfs_thousandths(dir.text, "rate");

	if (soft_is_device_name(name_of(port))) {
		SET_TEXT(facts->description, "software");
		return;
	}
	SET_TEXT(facts->description,
		 string_format("%s%sfirmware %.64s", rate.text, *rate.text ? ", " : "", firmware)
			 .text);
	facts->rate_mbps = mbps < 0 ? 0 : mbps;
}

struct connection_info port_connection_info(const struct hca_port *port)
{
	struct connection_info info = {
		.device = { .port = port->number, .mtu = port->address.mtu },
		.lid = port->address.lid,
		.max_size = port->attr.max_msg_sz,
		.needs_grh = port->address.needs_grh,
		.needs_cm = hca_port_is_iwarp(port),
	};
	struct ibv_device_attr device;

	if (ibv_query_device(port->context, &device))
		fail("cannot query %s: %m", name_of(port));
	info.max_depth = device.max_qp_wr;
	info.max_rd_atomic =
		min_u32(min_u32(device.max_qp_rd_atom, device.max_qp_init_rd_atom), UINT8_MAX);
	info.has_atomics = device.atomic_cap != IBV_ATOMIC_NONE;
	for (size_t i = 0; i < port->pkey_count; i++)
		snprintf(info.pkeys + PKEY_DIGITS * i, PKEY_DIGITS + 1, "%04x", port->pkeys[i]);
	SET_TEXT(info.device.name, name_of(port));
	describe(&info.device, port, device.fw_ver);
	SET_TEXT(info.device.link_layer, info.needs_cm		? "iWARP" :
					 hca_port_is_roce(port) ? "RoCE" :
								  "InfiniBand");
	inet_ntop(AF_INET6, port->address.gid.raw, info.device.address,
		  sizeof(info.device.address));
	return info;
}

struct hca_address port_reach(struct hca_port *port, const struct connection_info *remote)
{
	struct hca_address address = { .lid = remote->lid,
				       .mtu = remote->device.mtu,
				       .needs_grh = remote->needs_grh };
	size_t count = strlen(remote->pkeys) / PKEY_DIGITS;
	u16 pkeys[HCA_MAX_PKEYS];

	if (inet_pton(AF_INET6, remote->device.address, address.gid.raw) != 1)
		fail("the other end's GID is malformed");
	for (size_t i = 0; i < count; i++)
		pkeys[i] = strtoul(string_format("%.4s", remote->pkeys + PKEY_DIGITS * i).text,
				   NULL, 16);
	/* An end of an earlier version sends no table and uses index 0, so this end does too. */
	if (count && hca_port_select_pkey(port, pkeys, count))
		fail("the two ports share no partition in which one of them is a full member; "
		     "see the subnet manager's partitions.conf");
	return address;
}
