// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/roce/netdev.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <linux/if_link.h>
#include <linux/rtnetlink.h>
#include <linux/sockios.h>

#include "userspace/lib/roce/netlink.h"

struct vlan_query {
	struct roce_vlan *vlan;
	int tos;
};

struct string netdev_dir(const char *interface)
{
	return string_format(SYSFS_NET "/%s", interface);
}

bool netdev_is_reachable(const char *interface)
{
	return sysfs_number(netdev_dir(interface).text, "ifindex") == if_nametoindex(interface);
}

int netdev_ethtool(const char *interface, void *command)
{
	struct ifreq request = { .ifr_data = command };
	int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), error;

	if (fd < 0)
		return -errno;
	SET_TEXT(request.ifr_name, interface);
	error = ioctl(fd, SIOCETHTOOL, &request) ? -errno : 0;
	close(fd);
	return error;
}

/*
 * rdma_cm turns bits 3 and 4 of the ToS into a socket priority, and looks that up in the VLAN's
 * egress map (iboe_tos_to_sl() and ip_tos2prio[] in the kernel).
 */
static int egress_priority(struct nlattr *map, int tos)
{
	static const u32 socket_priorities[] = { 0, 2, 6, 4 };
	struct nlattr *entry;
	int left;

	if (!map)
		return 0;
	if (tos < 0)
		return -1;
	nla_for_each_nested(entry, map, left)
	{
		struct ifla_vlan_qos_mapping mapping = { 0 };

		nla_memcpy(&mapping, entry, sizeof(mapping));
		if (mapping.from == socket_priorities[tos >> 3 & 3])
			return (int)mapping.to;
	}
	return 0;
}

static void read_link_info(void *context, struct nlmsghdr *reply)
{
	struct nlattr *info = nlmsg_find_attr(reply, sizeof(struct ifinfomsg), IFLA_LINKINFO);
	struct nlattr *kind = netlink_find(info, IFLA_INFO_KIND);
	struct nlattr *data = netlink_find(info, IFLA_INFO_DATA);
	struct vlan_query *query = context;

	if (!kind || nla_strcmp(kind, "vlan") || !data)
		return;
	query->vlan->id = nla_get_u16(netlink_find(data, IFLA_VLAN_ID));
	query->vlan->cm_priority =
		egress_priority(netlink_find(data, IFLA_VLAN_EGRESS_QOS), query->tos);
}

bool netdev_read_vlan(const char *interface, int tos, struct roce_vlan *vlan)
{
	struct vlan_query query = { vlan, tos };
	const struct ifinfomsg header = { 0 };
	struct nl_msg *request;

	if (!netdev_is_reachable(interface))
		return false;
	*vlan = (struct roce_vlan){ .id = -1,
				    .mtu = (int)sysfs_number(netdev_dir(interface).text, "mtu") };
	SET_TEXT(vlan->name, interface);
	request = netlink_request(RTM_GETLINK, 0, &header, sizeof(header));
	nla_put_string(request, IFLA_IFNAME, interface);
	return !netlink_call(NETLINK_ROUTE, request, read_link_info, &query) && vlan->id >= 0;
}
