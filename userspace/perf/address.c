// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/perf/address.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <net/if_arp.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <unistd.h>

#include "userspace/lib/host/sysfs.h"

#define DISCARD_PORT 9

static bool is_v4(const struct net_address *address)
{
	return address->any.sa_family == AF_INET;
}

socklen_t address_size(const struct net_address *address)
{
	return is_v4(address) ? sizeof(address->v4) : sizeof(address->v6);
}

u16 address_port(const struct net_address *address)
{
	return ntohs(is_v4(address) ? address->v4.sin_port : address->v6.sin6_port);
}

struct net_address address_with_port(const struct net_address *address, u16 port)
{
	struct net_address result = *address;

	*(is_v4(address) ? &result.v4.sin_port : &result.v6.sin6_port) = htons(port);
	return result;
}

bool address_is_loopback(const struct net_address *address)
{
	return is_v4(address) ? ntohl(address->v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET :
				IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
}

struct string address_format(const struct net_address *address)
{
	struct string result = { "" };

	inet_ntop(address->any.sa_family,
		  is_v4(address) ? (const void *)&address->v4.sin_addr : &address->v6.sin6_addr,
		  result.text, sizeof(result.text));
	return result;
}

struct net_address address_parse(const char *text)
{
	struct net_address address = { .v6 = { 0 } };

	if (inet_pton(AF_INET, text, &address.v4.sin_addr) == 1)
		address.any.sa_family = AF_INET;
	else if (inet_pton(AF_INET6, text, &address.v6.sin6_addr) == 1)
		address.any.sa_family = AF_INET6;
	return address;
}

size_t address_resolve(const char *name, struct net_address *found, size_t max, const char **why)
{
	struct addrinfo *list, hints = { .ai_socktype = SOCK_STREAM };
	int error = getaddrinfo(name, NULL, &hints, &list);
	size_t count = 0;

	if (error) {
		*why = gai_strerror(error);
		return 0;
	}
	for (struct addrinfo *item = list; item && count < max; item = item->ai_next)
		found[count++] = net_address_from_sockaddr(item->ai_addr);
	freeaddrinfo(list);
	return count;
}

struct net_address address_of_socket(int fd)
{
	struct net_address address = { .v6 = { 0 } };
	socklen_t size = sizeof(address);

	getsockname(fd, &address.any, &size);
	return address;
}

struct net_address address_source_for(const struct net_address *peer)
{
	struct net_address local = { .v6 = { 0 } }, target = address_with_port(peer, DISCARD_PORT);
	int fd = socket(peer->any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	if (fd < 0)
		return local;
	if (!connect(fd, &target.any, address_size(&target)))
		local = address_of_socket(fd);
	close(fd);
	return address_with_port(&local, 0);
}

bool address_find_interface(struct net_address *address, char name[IF_NAMESIZE])
{
	struct ifaddrs *list;

	strcpy(name, address_is_loopback(address) ? "lo" : ""); // NOLINT: both fit
	if (*name || !net_address_is_known(address) || getifaddrs(&list))
		return *name;
	for (struct ifaddrs *item = list; item && !*name; item = item->ifa_next) {
		struct net_address candidate = net_address_from_sockaddr(item->ifa_addr);

		if (!net_address_same_host(&candidate, address))
			continue;
		/* An alias is named "eth0:1". */
		snprintf(name, IF_NAMESIZE, "%.*s", (int)strcspn(item->ifa_name, ":"),
			 item->ifa_name);
		*address = candidate;
	}
	freeifaddrs(list);
	return *name;
}

struct device_facts address_interface_facts(const struct net_address *local)
{
	struct device_facts facts = { 0 };
	struct net_address copy = *local;
	struct string dir;
	int64_t mtu, speed;

	address_find_interface(&copy, facts.name);
	SET_TEXT(facts.address, address_format(local).text);
	dir = string_format("/sys/class/net/%s", facts.name);
	mtu = sysfs_number(dir.text, "mtu");
	facts.mtu = mtu < 0 ? 0 : mtu;
	/* A virtual interface may claim a speed, but has no line. */
	speed = sysfs_has(dir.text, "device") ? sysfs_number(dir.text, "speed") : -1;
	facts.rate_mbps = speed < 0 ? 0 : speed;
	if (sysfs_number(dir.text, "type") == ARPHRD_INFINIBAND) {
		SET_TEXT(facts.link_layer, "IPoIB");
		SET_TEXT(facts.description, sysfs_text(dir.text, "mode").text);
	}
	return facts;
}

static int close_and_fail(int fd, int error)
{
	close(fd);
	return -error;
}

int address_connect(const struct net_address *peer, int milliseconds)
{
	int fd = socket(peer->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct pollfd ready = { .fd = fd, .events = POLLOUT };
	int error = ETIMEDOUT;

	if (fd < 0)
		return -errno;
	if (connect(fd, &peer->any, address_size(peer)) && errno != EINPROGRESS)
		return close_and_fail(fd, errno);
	if (poll(&ready, 1, milliseconds) > 0)
		getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){ sizeof(error) });
	if (error)
		return close_and_fail(fd, error);
	fcntl(fd, F_SETFL, 0);
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	return fd;
}

int address_listen(const struct net_address *local)
{
	int fd = socket(local->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd < 0)
		return -errno;
	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
	/* Accepted sockets inherit this option. */
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	if (!is_v4(local))
		setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){ 0 }, sizeof(int));
	if (bind(fd, &local->any, address_size(local)) || listen(fd, 8))
		return close_and_fail(fd, errno);
	return fd;
}

int address_accept(int listener, struct net_address *peer)
{
	struct in6_addr as_v6;
	int fd;

	*peer = (struct net_address){ .v6 = { 0 } };
	fd = accept4(listener, &peer->any, &(socklen_t){ sizeof(*peer) }, SOCK_CLOEXEC);
	if (fd < 0)
		return -errno;
	as_v6 = net_address_to_gid(peer);
	if (IN6_IS_ADDR_V4MAPPED(&as_v6))
		*peer = (struct net_address){ .v4 = { .sin_family = AF_INET,
						      .sin_port = htons(address_port(peer)),
						      .sin_addr.s_addr = as_v6.s6_addr32[3] } };
	return fd;
}
