/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The UDP link to other hosts: its sockets, and its receiving side. gso.h is the sending side. All
 * of a user's processes share port 4791, so each worker gets its receiving sockets from the broker.
 */
#ifndef TUSSAH_SOFTDEV_LINK_UDP_UDP_H
#define TUSSAH_SOFTDEV_LINK_UDP_UDP_H

#include "userspace/softdev/link/common/frame.h"

extern const struct link_ops udp_link;

/* Returns a socket on port 4791 of that GID, for sending. */
int udp_socket(const struct worker *worker, u32 device, u32 gid_index);
/* Returns how many bytes a peer's socket can hold, assuming that it is as large as ours. */
u32 udp_capacity(void);

/* See link_follow_addresses(). */
void udp_follow_addresses(u32 device, const struct softdev_port *before);

/* Worker 0 joins an IP multicast group. This needs the engine's lock, and returns 0 or -errno. */
int udp_join(u32 device, const u8 group[GID_SIZE]);
void udp_leave(u32 device, const u8 group[GID_SIZE]);

#endif
