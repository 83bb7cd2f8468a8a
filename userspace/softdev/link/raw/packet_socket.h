/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The packet sockets (AF_PACKET) of the raw link, for the library and for the broker. */
#ifndef TUSSAH_SOFTDEV_LINK_RAW_PACKET_SOCKET_H
#define TUSSAH_SOFTDEV_LINK_RAW_PACKET_SOCKET_H

#include "userspace/lib/softdev/port.h"
#include "userspace/softdev/link/raw/next_hop.h"

#include <linux/if_packet.h>

/* Says which RoCE frames a socket gets. Those on the loopback interface are always considered. */
struct frame_filter {
	u32 ifindexes[SOFT_MAX_DEVICES], interface_count;
	u32 qpn, qpn_mask;
	bool takes_multicast;
};

/* Returns a non-blocking socket that so far only sends, or -errno. */
int packet_socket_open(void);
/* Makes the socket receive, or changes its filter. Returns 0 or -errno. */
int packet_socket_listen(int fd, const struct frame_filter *wanted);

static inline struct sockaddr_ll packet_socket_address(u32 ifindex, const struct roce_path *path)
{
	return (struct sockaddr_ll){ .sll_family = AF_PACKET,
				     .sll_protocol = htons(ethernet_type(path)),
				     .sll_ifindex = (int)ifindex };
}

#endif
