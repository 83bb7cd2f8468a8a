/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The datagrams of a cable between two hosts. Each starts with "TIB", the version, its kind, the
 * hops that it has made and two zeros. A packet follows from its LRH to its padding, since UDP's
 * checksum stands in for the CRCs; or a hello, as two 32-bit epochs, the offer and a zero.
 */
#ifndef TUSSAH_CORE_WIRE_TUNNEL_H
#define TUSSAH_CORE_WIRE_TUNNEL_H

#include "core/wire/lrh.h"

#define TUNNEL_HEADER_SIZE 8
#define TUNNEL_HELLO_SIZE (TUNNEL_HEADER_SIZE + 12)
#define TUNNEL_MAX_SIZE \
	(TUNNEL_HEADER_SIZE + LRH_SIZE + PACKET_GRH_SIZE + PACKET_MAX_HEADER + PACKET_MAX_PAYLOAD)

enum tunnel_kind {
	TUNNEL_HELLO = 1,
	TUNNEL_PACKET,
};

/* The modes that one end of a cable would train to, as PortInfo's masks. All 0 if it will not. */
struct link_offer {
	u8 widths, speeds, extended_speeds;
};

struct tunnel_hello {
	u32 epoch; /* changes whenever the sender's end goes down */
	u32 echo;  /* the last epoch that the sender heard */
	struct link_offer offer;
};

void tunnel_encode_hello(const struct tunnel_hello *hello, u8 bytes[TUNNEL_HELLO_SIZE]);
void tunnel_encode_packet(u8 hops, u8 bytes[TUNNEL_HEADER_SIZE]);

/* Returns the kind and fills in `hello` or `hops`; or -EBADMSG. */
int tunnel_decode(const u8 *bytes, size_t length, struct tunnel_hello *hello, u8 *hops);

#endif
