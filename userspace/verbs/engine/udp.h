/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The link to other hosts: RoCEv2 on sockets that the broker lends. */
#ifndef TUSSAH_VERBS_ENGINE_UDP_H
#define TUSSAH_VERBS_ENGINE_UDP_H

#include "userspace/verbs/engine/link.h"

/* Returns 0, or -errno having said why. */
int udp_open(void);
void udp_close(void);

/* Room for the largest frame. It is sent with others, at the latest by udp_flush(). */
u8 *udp_reserve(const struct envelope *envelope);
void udp_commit(const struct envelope *envelope, u32 length);
void udp_flush(void);

void udp_receive_all(void);

/* Returns 0 or -errno. */
int udp_join(const u8 group[GID_SIZE]);
void udp_leave(const u8 group[GID_SIZE]);

#endif
