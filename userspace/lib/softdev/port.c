// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/softdev/port.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if_arp.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define IPV4_IN_GID 12

const u8 gid_loopback[GID_SIZE] = { [10] = 0xff, 0xff, 127, 0, 0, 1 };

bool gid_is_loopback(const u8 gid[GID_SIZE])
{
	return roce_is_ipv4(gid) ? gid[IPV4_IN_GID] == 127 :
				   !memcmp(gid, &in6addr_loopback, GID_SIZE);
}

void gid_of_local_device(u8 gid[GID_SIZE], u32 device)
{
	memcpy(gid, gid_loopback, GID_SIZE);
	gid[GID_SIZE - 1] += device;
}

u32 gid_to_local_device(const u8 gid[GID_SIZE])
{
	u32 device = gid[GID_SIZE - 1] - 1u;

	return !memcmp(gid, gid_loopback, GID_SIZE - 1) && device <= SOFT_NO_DEVICE ? device : 0;
}

bool gid_is_wildcard(const u8 gid[GID_SIZE])
{
	u32 skip = roce_is_ipv4(gid) ? IPV4_IN_GID : 0;

	return !memcmp(gid + skip, &in6addr_any, GID_SIZE - skip);
}

bool gid_is_link_local(const u8 gid[GID_SIZE])
{
	return gid[0] == 0xfe && (gid[1] & 0xc0) == 0x80;
}

void gid_from_address(u8 gid[GID_SIZE], const union ip_address *address)
{
	if (address->any.sa_family == AF_INET6) {
		memcpy(gid, &address->v6.sin6_addr, GID_SIZE);
		return;
	}
	memcpy(gid, gid_loopback, IPV4_IN_GID);
	memcpy(gid + IPV4_IN_GID, &address->v4.sin_addr, sizeof(address->v4.sin_addr));
}

socklen_t gid_to_address(const u8 gid[GID_SIZE], u16 port, u32 ifindex, union ip_address *address)
{
	memset(address, 0, sizeof(*address));
	address->v4.sin_port = htons(port);
	if (roce_is_ipv4(gid)) {
		address->v4.sin_family = AF_INET;
		memcpy(&address->v4.sin_addr, gid + IPV4_IN_GID, sizeof(address->v4.sin_addr));
		return sizeof(address->v4);
	}
	address->v6.sin6_family = AF_INET6;
	address->v6.sin6_scope_id = gid_is_link_local(gid) || roce_is_multicast(gid) ? ifindex : 0;
	memcpy(&address->v6.sin6_addr, gid, GID_SIZE);
	return sizeof(address->v6);
}

struct string gid_format(const u8 gid[GID_SIZE])
{
	bool ipv4 = roce_is_ipv4(gid);
	struct string out;

	inet_ntop(ipv4 ? AF_INET : AF_INET6, gid + (ipv4 ? IPV4_IN_GID : 0), out.text,
		  sizeof(out.text));
	return out;
}

int gid_parse(u8 gid[GID_SIZE], const char *text)
{
	memcpy(gid, gid_loopback, IPV4_IN_GID);
	if (inet_pton(AF_INET, text, gid + IPV4_IN_GID) == 1)
		return 0;
	return inet_pton(AF_INET6, text, gid) == 1 ? 0 : -EINVAL;
}

int soft_port_find_gid(const struct softdev_port *port, const u8 gid[GID_SIZE])
{
	for (u32 i = 0; i < port->gid_count; i++)
		if (!port->gids[i].is_gone && !memcmp(port->gids[i].raw, gid, GID_SIZE))
			return (int)i;
	return -ENOENT;
}

u32 soft_port_pick_source(const struct softdev_port *port, const u8 gid[GID_SIZE])
{
	u32 best = 0;

	for (u32 i = 0; i < port->gid_count; i++) {
		if (port->gids[i].is_gone || roce_is_ipv4(port->gids[i].raw) != roce_is_ipv4(gid))
			continue;
		if (gid_is_link_local(port->gids[i].raw) == gid_is_link_local(gid))
			return i;
		best = i;
	}
	return best;
}

bool soft_port_is_local(const struct softdev_port *port, const u8 gid[GID_SIZE])
{
	return gid_is_loopback(gid) || soft_port_find_gid(port, gid) >= 0;
}

/* Returns 0 or -errno. */
static int add_addresses(struct softdev_port *port, u32 ifindex)
{
	struct ifaddrs *all;
	int error = 0;

	if (getifaddrs(&all))
		return -errno;
	for (const struct ifaddrs *one = all; one && port->gid_count < SOFT_PORT_MAX_GIDS;
	     one = one->ifa_next) {
		const union ip_address *address = (const union ip_address *)one->ifa_addr;
		struct softdev_gid gid = { 0 };

		if (!address || !ip_address_is_valid(address))
			continue;
		gid.ifindex = if_nametoindex(one->ifa_name);
		if (!gid.ifindex && errno != ENODEV)
			error = -errno;
		gid_from_address(gid.raw, address);
		if ((!ifindex || gid.ifindex == ifindex) && soft_port_find_gid(port, gid.raw) < 0)
			port->gids[port->gid_count++] = gid;
	}
	freeifaddrs(all);
	return error;
}

/*
 * As on rxe, index 0 is the link-local address, and index 1 is the first other address, IPv4 if
 * there is one. Programs use either index without looking. So if the interface has only one kind of
 * address, its first address is listed at both.
 */
static void order_gids(struct softdev_port *port)
{
	struct softdev_gid first = port->gids[0];
	u32 from = 0;

	while (from < port->gid_count && !gid_is_link_local(port->gids[from].raw))
		from++;
	if (from < port->gid_count && port->gid_count > 1)
		first = port->gids[from];
	else if (port->gid_count < SOFT_PORT_MAX_GIDS)
		from = port->gid_count++;
	else
		from = SOFT_PORT_MAX_GIDS - 1;
	memmove(&port->gids[1], &port->gids[0], from * sizeof(first));
	port->gids[0] = first;
}

/* Uses the socket `through`, or a new one if that is -1. Returns 0 or -errno. */
static int interface_ioctl(int through, const char *name, unsigned long request,
			   struct ifreq *reply)
{
	int fd = through >= 0 ? through : socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), error;

	if (fd < 0)
		return -errno;
	snprintf(reply->ifr_name, sizeof(reply->ifr_name), "%s", name);
	error = ioctl(fd, request, reply) ? -errno : 0;
	if (fd != through)
		close(fd);
	return error;
}

bool soft_port_is_up(const struct softdev_port *port, int socket)
{
	struct ifreq reply = { 0 };

	return !*port->netdev || (!interface_ioctl(socket, port->netdev, SIOCGIFFLAGS, &reply) &&
				  reply.ifr_flags & IFF_UP && reply.ifr_flags & IFF_RUNNING);
}

bool soft_port_is_ethernet(const struct softdev_port *port)
{
	struct ifreq reply = { 0 };

	return !interface_ioctl(-1, port->netdev, SIOCGIFHWADDR, &reply) &&
	       (reply.ifr_hwaddr.sa_family == ARPHRD_ETHER ||
		reply.ifr_hwaddr.sa_family == ARPHRD_LOOPBACK);
}

void soft_port_make_local(struct softdev_port *port, u32 device)
{
	*port = (struct softdev_port){ .ifindex = if_nametoindex("lo"), .mtu = PACKET_MAX_PAYLOAD };
	for (; port->gid_count < 2; port->gid_count++) {
		gid_of_local_device(port->gids[port->gid_count].raw, device);
		port->gids[port->gid_count].ifindex = port->ifindex;
	}
	if (!device)
		add_addresses(port, 0);
}

/* Returns 0 or -errno. The MTU is 0 if the interface's is too small. */
static int read_interface(struct softdev_port *port, const char *netdev)
{
	struct ifreq reply = { 0 };
	int error = strlen(netdev) < IF_NAMESIZE ? interface_ioctl(-1, netdev, SIOCGIFMTU, &reply) :
						   -ENODEV;

	*port = (struct softdev_port){ 0 };
	if (error)
		return error;
	snprintf(port->netdev, sizeof(port->netdev), "%s", netdev);
	port->mtu = roce_path_mtu(reply.ifr_mtu);
	port->ifindex = if_nametoindex(netdev);
	return port->ifindex ? add_addresses(port, port->ifindex) : -errno;
}

int soft_port_discover(struct softdev_port *port, const char *netdev)
{
	int error = read_interface(port, netdev);

	if (error)
		return error;
	if (!port->mtu)
		return -EMSGSIZE;
	if (!port->gid_count)
		return -EADDRNOTAVAIL;
	order_gids(port);
	return 0;
}

/*
 * Programs name GIDs by index, so a new address takes the entry that it had before, or else one
 * that an address of its kind has left. Returns -ENOSPC if the table is full.
 */
static int entry_for(const struct softdev_port *port, const u8 gid[GID_SIZE])
{
	int of_its_kind = -1, any = -ENOSPC;

	for (int i = (int)port->gid_count - 1; i >= 0; i--) {
		const u8 *old = port->gids[i].raw;

		if (!port->gids[i].is_gone)
			continue;
		if (!memcmp(old, gid, GID_SIZE))
			return i;
		if (roce_is_ipv4(old) == roce_is_ipv4(gid) &&
		    gid_is_link_local(old) == gid_is_link_local(gid))
			of_its_kind = i;
		any = i;
	}
	if (of_its_kind >= 0)
		return of_its_kind;
	return port->gid_count < SOFT_PORT_MAX_GIDS ? (int)port->gid_count : any;
}

/* If indexes 0 and 1 had one address, as order_gids() may arrange, both get the new one. */
static bool add_gid(struct softdev_port *port, const struct softdev_gid *gid)
{
	int index = entry_for(port, gid->raw);

	if (index < 0)
		return false;
	if (index < 2 && !memcmp(port->gids[0].raw, port->gids[1].raw, GID_SIZE))
		port->gids[!index] = *gid;
	port->gids[index] = *gid;
	port->gid_count += (u32)index == port->gid_count;
	return true;
}

bool soft_port_merge(struct softdev_port *port, const struct softdev_port *now)
{
	bool changed = false;

	for (u32 i = 0; i < port->gid_count; i++) {
		struct softdev_gid *gid = &port->gids[i];

		if (!gid->is_gone &&
		    (gid->ifindex != now->ifindex || soft_port_find_gid(now, gid->raw) < 0))
			changed = gid->is_gone = true;
	}
	for (u32 i = 0; i < now->gid_count; i++)
		if (soft_port_find_gid(port, now->gids[i].raw) < 0)
			changed |= add_gid(port, &now->gids[i]);
	return changed;
}

/* An interface that is gone has no addresses. Any other failure leaves the port as it was. */
bool soft_port_refresh(struct softdev_port *port)
{
	struct softdev_port now;
	int error = read_interface(&now, port->netdev);

	if (error && error != -ENODEV)
		return false;
	port->ifindex = now.ifindex ?: port->ifindex;
	port->mtu = now.mtu ?: port->mtu;
	return soft_port_merge(port, &now);
}

const char *soft_port_strerror(int error)
{
	if (error == -ENODEV)
		return "there is no such interface; `ip address` lists them";
	if (error == -EMSGSIZE)
		return "its MTU is too small for RoCE";
	return error == -EADDRNOTAVAIL ? "it has no IP address" : strerror(-error);
}
