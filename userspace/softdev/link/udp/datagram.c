// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/link/udp/datagram.h"

#include "core/wire/ip_id.h"

#include <linux/filter.h>
#include <netinet/udp.h>
#include <unistd.h>

/* Newer than glibc 2.28. */
#ifndef UDP_GRO
#define UDP_SEGMENT 103
#define UDP_GRO 104
#endif

/* The kernel limits this to net.core.rmem_max and wmem_max. */
#define BUFFER_SIZE (4 << 20)
/* With the default range, 58% of the ephemeral ports are below IP_ID_FOREIGN_PORTS. */
#define TX_PORT_TRIES 32

static void set_int_option(int fd, int level, int name, int value)
{
	setsockopt(fd, level, name, &value, sizeof(value));
}

int datagram_socket(const u8 gid[GID_SIZE], u32 ifindex)
{
	bool ipv4 = roce_is_ipv4(gid);
	int fd = socket(ipv4 ? AF_INET : AF_INET6, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct ip_mreqn interface = { .imr_ifindex = (int)ifindex };

	if (fd < 0)
		return -errno;
	set_int_option(fd, SOL_SOCKET, SO_RCVBUF, BUFFER_SIZE);
	set_int_option(fd, SOL_SOCKET, SO_SNDBUF, BUFFER_SIZE);
	/* Without this, a new IPv6 address cannot be bound until duplicate detection has ended. */
	set_int_option(fd, IPPROTO_IP, IP_FREEBIND, 1);
	if (ipv4) {
		/*
		 * This makes an unconnected socket send IPv4 ID 0. We must know the ID for the
		 * ICRC.
		 */
		set_int_option(fd, IPPROTO_IP, IP_MTU_DISCOVER, IP_PMTUDISC_DO);
		set_int_option(fd, IPPROTO_IP, IP_RECVTOS, 1);
		set_int_option(fd, IPPROTO_IP, IP_RECVTTL, 1);
		setsockopt(fd, IPPROTO_IP, IP_MULTICAST_IF, &interface, sizeof(interface));
	} else {
		set_int_option(fd, IPPROTO_IPV6, IPV6_MTU_DISCOVER, IPV6_PMTUDISC_DO);
		/* Adapters and rxe send no UDP checksum, and leave the checking to the ICRC. */
		set_int_option(fd, IPPROTO_UDP, UDP_NO_CHECK6_RX, 1);
		set_int_option(fd, IPPROTO_IPV6, IPV6_RECVTCLASS, 1);
		set_int_option(fd, IPPROTO_IPV6, IPV6_RECVHOPLIMIT, 1);
		set_int_option(fd, IPPROTO_IPV6, IPV6_MULTICAST_IF, (int)ifindex);
	}
	return fd;
}

int datagram_drop_all(int fd)
{
	struct sock_filter drop = BPF_STMT(BPF_RET | BPF_K, 0);
	struct sock_fprog filter = { 1, &drop };

	set_int_option(fd, IPPROTO_UDP, UDP_GRO, 0);
	return setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof(filter)) ? -errno : 0;
}

static int ephemeral_tx_socket(const u8 gid[GID_SIZE], u32 ifindex, u8 hop_limit, u16 *port)
{
	union ip_address local;
	socklen_t length = gid_to_address(gid, 0, ifindex, &local);
	int fd = datagram_socket(gid, ifindex), error;

	if (fd < 0)
		return fd;
	if (roce_is_ipv4(gid))
		set_int_option(fd, IPPROTO_IP, IP_TTL, hop_limit);
	else
		set_int_option(fd, IPPROTO_IPV6, IPV6_UNICAST_HOPS, hop_limit);
	datagram_drop_all(fd);
	if (!bind(fd, &local.any, length) && !getsockname(fd, &local.any, &length)) {
		*port = ntohs(local.v4.sin_port);
		return fd;
	}
	error = errno;
	close(fd);
	return -error;
}

/* If we get no low port, a high one still works: the receiver tracks our IDs as an adapter's. */
int datagram_tx_socket(const u8 gid[GID_SIZE], u32 ifindex, u8 hop_limit, u16 *port)
{
	for (u32 tries = 1;; tries++) {
		int fd = ephemeral_tx_socket(gid, ifindex, hop_limit, port);

		if (fd < 0 || *port < IP_ID_FOREIGN_PORTS || tries == TX_PORT_TRIES)
			return fd;
		close(fd);
	}
}

void datagram_enable_gro(int fd)
{
	set_int_option(fd, IPPROTO_UDP, UDP_GRO, 1);
}

static void add_control(struct msghdr *header, int level, int type, const void *value, size_t size)
{
	struct cmsghdr *item = (void *)((char *)header->msg_control + header->msg_controllen);

	memset(item, 0, CMSG_SPACE(size));
	item->cmsg_level = level;
	item->cmsg_type = type;
	item->cmsg_len = CMSG_LEN(size);
	memcpy(CMSG_DATA(item), value, size);
	header->msg_controllen += CMSG_SPACE(size);
}

void datagram_segment(struct msghdr *header, u16 size)
{
	add_control(header, IPPROTO_UDP, UDP_SEGMENT, &size, sizeof(size));
}

void datagram_expect(struct datagram *datagram, struct msghdr *header)
{
	*header = (struct msghdr){
		.msg_name = &datagram->address,
		.msg_namelen = sizeof(datagram->address),
		.msg_iov = &datagram->data,
		.msg_iovlen = 1,
		.msg_control = &datagram->control,
		.msg_controllen = sizeof(datagram->control),
	};
}

void datagram_address(struct datagram *datagram, struct msghdr *header,
		      const struct roce_path *path, u32 ifindex)
{
	bool ipv4 = roce_is_ipv4(path->destination);
	int level = ipv4 ? IPPROTO_IP : IPPROTO_IPV6;

	datagram_expect(datagram, header);
	header->msg_namelen =
		gid_to_address(path->destination, ROCE_PORT, ifindex, &datagram->address);
	header->msg_controllen = 0;
	if (path->traffic_class)
		add_control(header, level, ipv4 ? IP_TOS : IPV6_TCLASS,
			    &(int){ path->traffic_class }, sizeof(int));
	if (path->hop_limit)
		add_control(header, level, ipv4 ? IP_TTL : IPV6_HOPLIMIT, &(int){ path->hop_limit },
			    sizeof(int));
}

u32 datagram_origin(struct msghdr *header, struct roce_path *path)
{
	const union ip_address *from = header->msg_name;
	u32 packet_size = 0;

	gid_from_address(path->source, from);
	path->source_port = ntohs(from->v4.sin_port);
	path->traffic_class = path->hop_limit = 0;
	for (struct cmsghdr *item = CMSG_FIRSTHDR(header); item; item = CMSG_NXTHDR(header, item)) {
		int value = *CMSG_DATA(item);

		if (item->cmsg_len >= CMSG_LEN(sizeof(value)))
			memcpy(&value, CMSG_DATA(item), sizeof(value));
		if (item->cmsg_level == IPPROTO_UDP && item->cmsg_type == UDP_GRO)
			packet_size = value;
		else if (item->cmsg_type == IP_TOS || item->cmsg_type == IPV6_TCLASS)
			path->traffic_class = value;
		else if (item->cmsg_type == IP_TTL || item->cmsg_type == IPV6_HOPLIMIT)
			path->hop_limit = value;
	}
	return packet_size;
}
