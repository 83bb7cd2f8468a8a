/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The UDP datagrams that emulate a cable between two hosts. The 8-byte header holds "TIB", the
 * version, the kind, a hop count and two zero bytes.
 *
 * In a TUNNEL_PACKET, an InfiniBand packet follows, from its LRH to its padding. It has no ICRC or
 * VCRC, because the UDP checksum covers it. In a TUNNEL_HELLO, two 32-bit epochs follow, then the
 * three bytes of a struct link_offer, and a zero byte.
 */
#ifndef TUSSAH_CORE_WIRE_TUNNEL_H
#define TUSSAH_CORE_WIRE_TUNNEL_H

#include "core/wire/lrh.h"
#include "core/wire/smp.h"

#define TUNNEL_HEADER_SIZE 8
#define TUNNEL_HELLO_SIZE (TUNNEL_HEADER_SIZE + 12)
#define TUNNEL_MAX_SIZE \
	(TUNNEL_HEADER_SIZE + LRH_SIZE + PACKET_GRH_SIZE + PACKET_MAX_HEADER + PACKET_MAX_PAYLOAD)

enum tunnel_kind {
	TUNNEL_HELLO = 1,
	TUNNEL_PACKET,
};

struct tunnel_hello {
	u32 epoch;		 /* changes whenever the sender's end goes down */
	u32 echo;		 /* the last epoch that the sender received from the other end */
	struct link_offer offer; /* what the sender's end has enabled; all 0 if it is off */
};

void tunnel_encode_hello(const struct tunnel_hello *hello, u8 bytes[TUNNEL_HELLO_SIZE]);
void tunnel_encode_packet(u8 hops, u8 bytes[TUNNEL_HEADER_SIZE]);

/* Returns the kind and fills in `hello` or `hops`; or -EBADMSG. */
int tunnel_decode(const u8 *bytes, size_t length, struct tunnel_hello *hello, u8 *hops);

#endif
