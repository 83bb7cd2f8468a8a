// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/link/raw/next_hop.h"

#include "userspace/lib/softdev/port.h"

#include <linux/rtnetlink.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define DISCARD_PORT 9
/* The kernel fits the parts of a dump to the reader's buffer, if that has at least this size. */
#define REPLY_SIZE 8192
#define NEIGHBOUR_CONFIRMED (NUD_PERMANENT | NUD_NOARP | NUD_REACHABLE)
#define NEIGHBOUR_USABLE (NEIGHBOUR_CONFIRMED | NUD_STALE | NUD_DELAY | NUD_PROBE)

struct table_request {
	struct nlmsghdr header;
	union {
		struct rtmsg route;
		struct ndmsg neighbour;
	};
	u8 attributes[3 * RTA_SPACE(GID_SIZE)];
};

/* What the tables say about one path. */
struct table_answer {
	u32 ifindex;
	u8 route_type;
	bool has_gateway;
	u8 neighbour[GID_SIZE];
	u16 neighbour_state;
	u8 mac[MAC_SIZE];
};

static u8 family_of(const u8 gid[GID_SIZE])
{
	return roce_is_ipv4(gid) ? AF_INET : AF_INET6;
}

static void add_attribute(struct table_request *request, u16 type, const void *value, u32 size)
{
	struct rtattr attribute = { RTA_LENGTH(size), type };
	u8 *at = (u8 *)request + request->header.nlmsg_len;

	memcpy(at, &attribute, sizeof(attribute));
	memcpy(at + RTA_LENGTH(0), value, size);
	request->header.nlmsg_len += RTA_SPACE(size);
}

/* Returns the address's length in bits. */
static u8 add_address(struct table_request *request, u16 type, const u8 gid[GID_SIZE])
{
	u32 size = roce_is_ipv4(gid) ? sizeof(struct in_addr) : GID_SIZE;

	add_attribute(request, type, gid + GID_SIZE - size, size);
	return 8 * size;
}

/* Returns the value of a route's or a neighbour's attribute, or NULL. */
static const u8 *find_attribute(const struct nlmsghdr *reply, u16 type, u32 *size)
{
	static_assert(sizeof(struct rtmsg) == sizeof(struct ndmsg), "both start at one offset");
	int left = (int)RTM_PAYLOAD(reply);

	for (struct rtattr *at = RTM_RTA(NLMSG_DATA(reply)); RTA_OK(at, left);
	     at = RTA_NEXT(at, left)) {
		*size = RTA_PAYLOAD(at);
		if (at->rta_type == type)
			return RTA_DATA(at);
	}
	return NULL;
}

/* Reads an IP address that follows `skip` bytes of an attribute. */
static bool find_address(const struct nlmsghdr *reply, u16 type, u32 skip, u8 gid[GID_SIZE])
{
	u32 size;
	const u8 *value = find_attribute(reply, type, &size);

	if (!value || (size != skip + sizeof(struct in_addr) && size != skip + GID_SIZE))
		return false;
	memcpy(gid, gid_loopback, GID_SIZE);
	memcpy(gid + GID_SIZE - (size - skip), value + skip, size - skip);
	return true;
}

static void read_route(const struct nlmsghdr *reply, struct table_answer *answer)
{
	u32 size;
	const u8 *ifindex = find_attribute(reply, RTA_OIF, &size);

	answer->route_type = ((const struct rtmsg *)NLMSG_DATA(reply))->rtm_type;
	if (ifindex && size == sizeof(answer->ifindex))
		memcpy(&answer->ifindex, ifindex, size);
	answer->has_gateway = find_address(reply, RTA_GATEWAY, 0, answer->neighbour) ||
			      find_address(reply, RTA_VIA, sizeof(sa_family_t), answer->neighbour);
}

static void read_neighbour(const struct nlmsghdr *reply, struct table_answer *answer)
{
	const struct ndmsg *neighbour = NLMSG_DATA(reply);
	u8 gid[GID_SIZE];
	u32 size;
	const u8 *mac = find_attribute(reply, NDA_LLADDR, &size);

	if (!mac || size != MAC_SIZE || (u32)neighbour->ndm_ifindex != answer->ifindex ||
	    !find_address(reply, NDA_DST, 0, gid) || memcmp(gid, answer->neighbour, GID_SIZE) != 0)
		return;
	answer->neighbour_state = neighbour->ndm_state;
	memcpy(answer->mac, mac, MAC_SIZE);
}

/* Returns 0 or -errno. The kernel answers within send() and recv(), so neither waits. */
static int ask_kernel(int netlink, const struct table_request *request, struct table_answer *answer)
{
	_Alignas(struct nlmsghdr) u8 replies[REPLY_SIZE];

	if (send(netlink, request, request->header.nlmsg_len, 0) < 0)
		return -errno;
	for (;;) {
		ssize_t left = recv(netlink, replies, sizeof(replies), MSG_DONTWAIT);

		if (left < 0)
			return -errno;
		for (struct nlmsghdr *reply = (void *)replies; NLMSG_OK(reply, left);
		     reply = NLMSG_NEXT(reply, left)) {
			if (reply->nlmsg_type == NLMSG_ERROR || reply->nlmsg_type == NLMSG_DONE)
				return *(const int *)NLMSG_DATA(reply);
			if (reply->nlmsg_type == RTM_NEWROUTE)
				read_route(reply, answer);
			else if (reply->nlmsg_type == RTM_NEWNEIGH)
				read_neighbour(reply, answer);
			if (!(reply->nlmsg_flags & NLM_F_MULTI))
				return 0;
		}
	}
}

static struct table_request new_request(u16 type, u16 flags, const u8 gid[GID_SIZE])
{
	return (struct table_request){
		.header = { NLMSG_LENGTH(sizeof(struct rtmsg)), type, NLM_F_REQUEST | flags, 0, 0 },
		.route.rtm_family = family_of(gid),
	};
}

/* An `ifindex` of 0 allows any interface. */
static bool ask_for_route(int netlink, const struct roce_path *path, u32 ifindex,
			  struct table_answer *answer)
{
	struct table_request request = new_request(RTM_GETROUTE, 0, path->destination);

	*answer = (struct table_answer){ 0 };
	memcpy(answer->neighbour, path->destination, GID_SIZE);
	request.route.rtm_dst_len = add_address(&request, RTA_DST, path->destination);
	request.route.rtm_src_len = add_address(&request, RTA_SRC, path->source);
	if (ifindex)
		add_attribute(&request, RTA_OIF, &ifindex, sizeof(ifindex));
	return !ask_kernel(netlink, &request, answer);
}

/* We name the interface only if we must, since IPv4 then takes any address for a neighbour. */
static bool find_route(int netlink, const struct roce_path *path, u32 ifindex,
		       struct table_answer *answer)
{
	if (!ask_for_route(netlink, path, gid_is_link_local(path->destination) ? ifindex : 0,
			   answer))
		return false;
	if (answer->route_type == RTN_LOCAL)
		return true;
	if (answer->ifindex != ifindex && !ask_for_route(netlink, path, ifindex, answer))
		return false;
	return answer->route_type == RTN_UNICAST && answer->ifindex == ifindex;
}

/* Before Linux 5.0, the kernel only lists all of its neighbours. */
static void find_neighbour(int netlink, struct table_answer *answer)
{
	struct table_request request = new_request(RTM_GETNEIGH, 0, answer->neighbour);

	request.neighbour.ndm_ifindex = (int)answer->ifindex;
	add_address(&request, NDA_DST, answer->neighbour);
	if (ask_kernel(netlink, &request, answer) != -EOPNOTSUPP)
		return;
	request = new_request(RTM_GETNEIGH, NLM_F_DUMP, answer->neighbour);
	ask_kernel(netlink, &request, answer);
}

/*
 * Makes the kernel resolve a neighbour, or confirm a stale one. Asking it by netlink would need
 * CAP_NET_ADMIN, so we send the neighbour an empty datagram, as libibverbs does.
 */
static void solicit(const u8 neighbour[GID_SIZE], u32 ifindex)
{
	union ip_address address;
	socklen_t length = gid_to_address(neighbour, DISCARD_PORT, ifindex, &address);
	int fd = socket(address.any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	bool ipv4 = roce_is_ipv4(neighbour);

	if (fd < 0)
		return;
	setsockopt(fd, ipv4 ? IPPROTO_IP : IPPROTO_IPV6, ipv4 ? IP_UNICAST_IF : IPV6_UNICAST_IF,
		   &(u32){ htonl(ifindex) }, sizeof(u32));
	sendto(fd, "", 0, MSG_DONTWAIT, &address.any, length);
	close(fd);
}

static int find_destination(int netlink, const struct roce_path *path, struct next_hop *hop)
{
	struct table_answer answer;

	if (roce_is_multicast(path->destination)) {
		ethernet_multicast_mac(path->destination, hop->macs.destination);
		return 0;
	}
	if (!find_route(netlink, path, hop->ifindex, &answer))
		return -EHOSTUNREACH;
	if (answer.route_type == RTN_LOCAL) {
		hop->ifindex = LOOPBACK_IFINDEX;
		return 0;
	}
	if (path->is_v1 && answer.has_gateway)
		return -ENETUNREACH;
	/* An adapter has such a GID even if its host has no IPv6, and so answers no solicitation.
	 */
	if (path->is_v1 && ethernet_mac_in_gid(path->destination, hop->macs.destination))
		return 0;
	find_neighbour(netlink, &answer);
	if (!(answer.neighbour_state & NEIGHBOUR_USABLE) || answer.neighbour_state & NUD_STALE)
		solicit(answer.neighbour, hop->ifindex);
	memcpy(hop->macs.destination, answer.mac, MAC_SIZE);
	return answer.neighbour_state & NEIGHBOUR_USABLE ? 0 : -EINPROGRESS;
}

static int find_own_mac(int fd, struct next_hop *hop)
{
	struct ifreq reply = { .ifr_ifindex = (int)hop->ifindex };

	if (ioctl(fd, SIOCGIFNAME, &reply) || ioctl(fd, SIOCGIFHWADDR, &reply))
		return -EHOSTUNREACH;
	memcpy(hop->macs.source, reply.ifr_hwaddr.sa_data, MAC_SIZE);
	return 0;
}

static int open_tables(void)
{
	return socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
}

int next_hop_find(const struct roce_path *path, u32 ifindex, struct next_hop *hop)
{
	int netlink = open_tables(), error;

	if (netlink < 0)
		return -errno;
	*hop = (struct next_hop){ .ifindex = ifindex };
	error = find_destination(netlink, path, hop) ?: find_own_mac(netlink, hop);
	close(netlink);
	return error;
}

bool next_hop_is_gateway(const struct roce_path *path, u32 ifindex)
{
	struct table_answer answer;
	int netlink = open_tables();
	bool found;

	if (netlink < 0)
		return false;
	found = find_route(netlink, path, ifindex, &answer);
	close(netlink);
	return found && answer.has_gateway;
}
