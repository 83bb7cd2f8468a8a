/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The socket options and control messages that let an ordinary UDP socket carry RoCEv2. */
#ifndef TUSSAH_SOFTDEV_LINK_UDP_DATAGRAM_H
#define TUSSAH_SOFTDEV_LINK_UDP_DATAGRAM_H

#include "userspace/lib/softdev/port.h"

/* All that sendmsg() or recvmsg() needs beside the data. */
struct datagram {
	union ip_address address;
	union {
		size_t alignment;
		char bytes[3 * CMSG_SPACE(sizeof(int))];
	} control;
	struct iovec data;
};

/* Returns an unbound, non-blocking socket of the GID's address family, or -errno. */
int datagram_socket(const u8 gid[GID_SIZE], u32 ifindex);

/*
 * Returns a socket that only sends, or -errno. It is bound to a free port of that address, which is
 * below IP_ID_FOREIGN_PORTS if possible.
 */
int datagram_tx_socket(const u8 gid[GID_SIZE], u32 ifindex, u8 hop_limit, u16 *port);
/* Makes the socket drop all that it receives, without GRO. Returns 0 or -errno. */
int datagram_drop_all(int fd);
/* Lets the kernel merge packets of one size and source (GRO), if it supports that. */
void datagram_enable_gro(int fd);

/* Prepares `header` for sendmsg() along `path`. */
void datagram_address(struct datagram *datagram, struct msghdr *header,
		      const struct roce_path *path, u32 ifindex);

/* Call this after datagram_address() to have the data cut into packets of `size` bytes (GSO). */
void datagram_segment(struct msghdr *header, u16 size);

/* Prepares `header` for recvmsg(). */
void datagram_expect(struct datagram *datagram, struct msghdr *header);
/*
 * Call this after recvmsg(). It fills in the path except for its destination. Returns the size of
 * each packet if GRO has merged several, and otherwise 0.
 */
u32 datagram_origin(struct msghdr *header, struct roce_path *path);

#endif
