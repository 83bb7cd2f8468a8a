/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Packet sequence numbers: 24 bits on the wire, 32 in the core. */
#ifndef TUSSAH_CORE_TRANSPORT_PSN_H
#define TUSSAH_CORE_TRANSPORT_PSN_H

#include "core/wire/packet.h"

/* The full number that ends in `wire` and lies nearest to `near`. */
static inline u32 psn_expand(u32 wire, u32 near)
{
	return near + (((wire - near + 0x800000) & PACKET_24_BITS) - 0x800000);
}

static inline bool psn_before(u32 a, u32 b)
{
	return (s32)(a - b) < 0;
}

/* How many a message takes. An empty one still needs a packet. */
static inline u32 psn_count(u32 length, u32 mtu)
{
	return length <= mtu ? 1 : (length - 1) / mtu + 1;
}

#endif
