/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The two forms that a packet can take within a host, beside the one on the wire.
 *
 * The short form is for the common RC messages of one packet: sends and RDMA writes without
 * immediate data, reads, their responses, and plain ACKs. An 8-byte header replaces the BTH, so
 * that a small message and an ACK fit in one cache line together.
 *
 * A burst stands for consecutive packets of one message (see struct incoming). It has a struct
 * burst_head, and then the payload.
 */
#ifndef TUSSAH_SOFTDEV_LINK_FORMS_H
#define TUSSAH_SOFTDEV_LINK_FORMS_H

#include "core/transport/qp.h"

/* A payload of this size or more follows a padded header, and so starts on a cache line. */
#define SHORT_ALIGNED_PAYLOAD 256
#define SHORT_PADDED_HEADER 56

/* The top byte of each word holds the field of struct packet that its name starts with. */
struct short_head {
	u32 operation_and_qpn;
	u32 flags_and_psn;
};

/* This follows the head of a read or a write. */
struct short_target {
	u64 address;
	u32 rkey, dma_length;
};

/* With the ring's own header it fills a cache line, so that the payload is aligned. */
struct burst_head {
	u16 mtu;
	u16 header_length;
	u8 header[PACKET_MAX_HEADER]; /* the packet's headers, encoded as if it had no payload */
	u8 unused[8];
};

/* Whether the short form can carry these headers. The caller checks the length of the payload. */
bool short_can_carry(const struct packet *packet);
u32 short_header_size(const struct packet *packet);
void short_encode(const struct packet *packet, u8 *frame);
void burst_encode(const struct packet *packet, u32 mtu, u8 *frame);
/* These fill in all of `in`, and return false if the frame is malformed. */
bool burst_decode(const u8 *frame, u32 length, struct incoming *in);
bool short_decode(const u8 *frame, u32 length, struct incoming *in);

#endif
