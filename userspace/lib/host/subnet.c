// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/host/subnet.h"

#include <errno.h>
#include <infiniband/umad.h>
#include <unistd.h>

#include "core/wire/sa.h"
#include "core/wire/smp.h"

#define TIMEOUT_MS 1000
#define RETRIES 3
#define IPOIB_ADDRESS_HEAD 4 /* bytes before the GID */

/* An open umad port, with the buffer for one request and its response. */
struct subnet_client {
	int fd, pkey_index;
	u16 sm_lid;
	u8 sm_sl;
	struct ib_user_mad *buffer;
};

static bool may_use_umad(const char *device, int port)
{
	glob_t found = sysfs_list("/sys/class/infiniband_mad", "umad*");
	bool allowed = false;

	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *dir = found.gl_pathv[i];
		struct string node = string_format("/dev/infiniband/%s", basename(dir));

		allowed |= !strcmp(sysfs_text(dir, "ibdev").text, device) &&
			   sysfs_number(dir, "port") == port && !access(node.text, R_OK | W_OK);
	}
	globfree(&found);
	return allowed;
}

static u8 *start_get(const struct subnet_client *client, struct mad_header header)
{
	u8 *mad = umad_get_mad(client->buffer);

	memset(client->buffer, 0, umad_size() + MAD_SIZE);
	header.method = MAD_GET;
	header.tid = 1;
	mad_encode_header(&header, mad);
	return mad;
}

/* Sends the request, and overwrites it with the response. Returns the MAD status, or -errno. */
static int exchange(const struct subnet_client *client)
{
	u8 *mad = umad_get_mad(client->buffer);
	int agent =
		umad_register(client->fd, mad[MAD_CLASS_BYTE], mad[MAD_CLASS_BYTE + 1], 0, NULL);
	int length = MAD_SIZE, result = -EIO;

	if (agent < 0)
		return -EIO;
	if (!umad_send(client->fd, agent, client->buffer, length, TIMEOUT_MS, RETRIES) &&
	    umad_recv(client->fd, client->buffer, &length, 2 * (RETRIES + 1) * TIMEOUT_MS) >= 0)
		result = umad_status(client->buffer) ? -ETIMEDOUT : (int)mad_get(mad, SMP_STATUS);
	umad_unregister(client->fd, agent);
	return result;
}

/* Reads a field of this port's PortInfo or, with `hop`, of its neighbor's. Returns 0 if unknown. */
static int get_port_info(const struct subnet_client *client, u8 port, bool hop, u32 field)
{
	u8 *mad = start_get(client, (struct mad_header){ .mgmt_class = MAD_CLASS_SM_DIRECTED,
							 .class_version = SMP_CLASS_VERSION,
							 .attribute = SMP_PORT_INFO,
							 .modifier = hop ? 0 : port });

	mad_put(mad, SMP_HOP_COUNT, hop);
	mad_put(mad, SMP_DR_SLID, LID_PERMISSIVE);
	mad_put(mad, SMP_DR_DLID, LID_PERMISSIVE);
	mad[SMP_INITIAL_PATH + 1] = port;
	umad_set_addr(client->buffer, LID_PERMISSIVE, 0, 0, 0);
	return exchange(client) ? 0 : (int)mad_get(mad + SMP_DATA, field);
}

static u8 *start_sa_query(const struct subnet_client *client, u16 attribute)
{
	u8 *mad = start_get(client, (struct mad_header){ .mgmt_class = MAD_CLASS_SA,
							 .class_version = SA_CLASS_VERSION,
							 .attribute = attribute });

	umad_set_addr(client->buffer, client->sm_lid, 1, client->sm_sl, (int)MAD_GSI_QKEY);
	umad_set_pkey(client->buffer, client->pkey_index);
	return mad;
}

static int mtu_bytes(u64 code)
{
	return code >= 1 && code <= 5 ? 128 << code : 0;
}

/* The kernel prints an interface's broadcast address as 20 bytes with colons between. */
static bool read_group_gid(const char *interface, u8 gid[GID_SIZE])
{
	struct string address =
		sysfs_text(string_format("/sys/class/net/%s", interface).text, "broadcast");

	if (strlen(address.text) != 3 * (IPOIB_ADDRESS_HEAD + GID_SIZE) - 1)
		return false;
	for (size_t i = 0; i < GID_SIZE; i++)
		gid[i] = strtoul(address.text + 3 * (IPOIB_ADDRESS_HEAD + i), NULL, 16);
	return true;
}

static void query_group(const struct subnet_client *client, const char *interface,
			struct subnet_broadcast_group *group)
{
	const struct sa_layout *layout = sa_layout_of(SA_MEMBER_RECORD);
	u8 *mad = start_sa_query(client, SA_MEMBER_RECORD), *record = mad + SA_DATA;
	int status;

	if (!read_group_gid(interface, record))
		return;
	mad_put(mad, SA_COMPONENTS, SA_BIT(SA_MEMBER_MGID));
	status = exchange(client);
	group->missing = status == SA_NO_RECORDS;
	if (status)
		return;
	group->mtu = mtu_bytes(mad_get(record, sa_component_field(layout, SA_MEMBER_MTU)));
	group->rate_mbps =
		sa_rate_mbps(mad_get(record, sa_component_field(layout, SA_MEMBER_RATE)));
}

static void query_sa(const struct subnet_client *client, const struct host_port *port,
		     struct subnet_view *subnet)
{
	int status;

	start_sa_query(client, MAD_CLASS_PORT_INFO);
	status = exchange(client);
	/*
	 * When an SM has exited, the kernel of its host answers SA queries with an error status, so
	 * that counts as much as a timeout. -EIO is a local failure, which says nothing about the
	 * SA.
	 */
	subnet->sa_unreachable = status && status != MAD_BUSY && status != -EIO;
	for (size_t i = 0; !status && i < port->interface_count; i++)
		if (*port->interfaces[i].ipoib.mode)
			query_group(client, port->interfaces[i].name, &subnet->groups[i]);
}

bool subnet_has_pkey(const struct subnet_view *subnet, long pkey)
{
	array_for_each(entry, subnet->pkeys, min_u64(subnet->pkey_count, SUBNET_MAX_PKEYS))
		if (*entry == pkey)
			return true;
	return false;
}

long subnet_partition_of(const struct host_interface *interface)
{
	return strtol(interface->ipoib.pkey, NULL, 16) & PKEY_BASE;
}

static bool is_full_member_for_all(const struct subnet_view *subnet, const struct host_port *port)
{
	array_for_each(interface, port->interfaces, port->interface_count) {
		long partition = subnet_partition_of(interface);

		if (partition && !subnet_has_pkey(subnet, partition | PKEY_FULL))
			return false;
	}
	return true;
}

/*
 * Returns the index of the default partition's P_Key, which SA queries use. Reading an entry can
 * take a firmware command, so this stops when the rest of the table can change no finding.
 */
static int read_pkeys(struct subnet_view *subnet, const struct host_port *port, const char *dir)
{
	int index = -1;

	for (int i = 0; i < SUBNET_MAX_PKEYS; i++) {
		struct string name = string_format("pkeys/%d", i);
		int64_t pkey = sysfs_number(dir, name.text);

		if (pkey < 0 && !sysfs_has(dir, name.text))
			break;
		if (pkey <= 0 || !(pkey & PKEY_BASE))
			continue;
		*MEMORY_APPEND(subnet->pkeys, subnet->pkey_count) = pkey;
		if ((pkey & PKEY_BASE) == PKEY_DEFAULT)
			index = i;
		if (index >= 0 && is_full_member_for_all(subnet, port))
			break;
	}
	return index < 0 ? 0 : index;
}

static struct subnet_view query_port(const struct host_device *device, const struct host_port *port)
{
	struct subnet_view subnet = { .device = memory_strdup(device->name),
				      .port = port->number,
				      .group_count = port->interface_count,
				      .groups = memory_alloc(port->interface_count,
							     sizeof(*subnet.groups)) };
	struct subnet_client client = { .sm_lid = port->sm_lid };
	struct string dir = host_port_dir(device, port);

	if (!host_port_is_infiniband(port) || !strcmp(port->state, "DOWN"))
		return subnet;
	client.pkey_index = read_pkeys(&subnet, port, dir.text);
	client.sm_sl = sysfs_number(dir.text, "sm_sl") & 0xf;
	/* Omni-Path's management datagrams are not InfiniBand's. */
	client.fd = !port->omni_path && may_use_umad(device->name, port->number) ?
			    umad_open_port(device->name, port->number) :
			    -1;
	if (client.fd < 0)
		return subnet;
	client.buffer = memory_alloc(1, umad_size() + MAD_SIZE);
	if (host_port_is_active(port)) {
		subnet.mtu = mtu_bytes(
			get_port_info(&client, port->number, false, PORT_INFO_NEIGHBOR_MTU));
		query_sa(&client, port, &subnet);
	} else {
		subnet.neighbor_sm_lid =
			get_port_info(&client, port->number, true, PORT_INFO_SM_LID);
	}
	free(client.buffer);
	umad_close_port(client.fd);
	return subnet;
}

struct subnet_views subnet_query_all(const struct host_info *host, const char *device)
{
	struct subnet_views views = { 0 };

	array_for_each(each, host->devices, host->device_count)
		if (!each->smi && (!device || !strcmp(device, each->name)))
			array_for_each(port, each->ports, each->port_count)
				*MEMORY_APPEND(views.ports, views.port_count) =
					query_port(each, port);
	return views;
}

const struct subnet_view *subnet_find(const struct subnet_views *views, const char *device,
				      int port)
{
	static const struct subnet_view unknown;

	array_for_each(view, views->ports, views->port_count)
		if (view->port == port && view->device && !strcmp(view->device, device))
			return view;
	return &unknown;
}

static const struct field group_fields[] = {
	FIELD_FLAG(subnet_broadcast_group, missing),
	FIELD_NUMBER(subnet_broadcast_group, mtu, UINT16_MAX),
	FIELD_NUMBER(subnet_broadcast_group, rate_mbps, INT32_MAX),
	{ 0 },
};

static const struct field view_fields[] = {
	FIELD_STRING(subnet_view, device),
	FIELD_INTEGER(subnet_view, port),
	FIELD_NUMBERS(subnet_view, pkeys, pkey_count, UINT16_MAX),
	FIELD_NUMBER(subnet_view, neighbor_sm_lid, UINT16_MAX),
	FIELD_NUMBER(subnet_view, mtu, UINT16_MAX),
	FIELD_FLAG(subnet_view, sa_unreachable),
	FIELD_ARRAY(subnet_view, groups, group_count, group_fields),
	{ 0 },
};

const struct field subnet_views_fields[] = {
	FIELD_ARRAY(subnet_views, ports, port_count, view_fields),
	{ 0 },
};
