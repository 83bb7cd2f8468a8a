/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The two forms that a packet can take within a host, beside the one on the wire.
 *
 * The short form is for RC sends of one packet and for RC ACKs. An 8-byte header replaces the BTH,
 * so that a small message and an ACK fit in one cache line together.
 *
 * A burst stands for consecutive packets of one message (see struct incoming). It has a struct
 * burst_head, and then the payload.
 */
#ifndef TUSSAH_SOFTDEV_LINK_FORMS_H
#define TUSSAH_SOFTDEV_LINK_FORMS_H

#include "core/transport/qp.h"

/* These flags share a word with the 24-bit PSN. */
#define SHORT_IS_ACK (1u << 24)
#define SHORT_SOLICITED (1u << 25)

struct short_head {
	u32 qpn;
	u32 psn_and_flags;
};

struct burst_head {
	u16 mtu;
	u16 header_length;
	u8 header[PACKET_MAX_HEADER]; /* the packet's headers, encoded as if it had no payload */
};

void burst_encode(const struct packet *packet, u32 mtu, u8 *frame);
/* These fill in all of `in`, and return false if the frame is malformed. */
bool burst_decode(const u8 *frame, u32 length, struct incoming *in);
bool short_decode(const u8 *frame, u32 length, struct incoming *in);

#endif
