/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A packet on its way through the fabric. */
#ifndef TUSSAH_KERNEL_IB_FRAME_H
#define TUSSAH_KERNEL_IB_FRAME_H

#include <linux/cache.h>

#include "core/node/forward.h"
#include "core/wire/lrh.h"

#define TIB_SMI_QPN 0
#define TIB_GSI_QPN 1
#define TIB_FRAME_HEADROOM 64

struct tib_frame {
	struct lrh lrh;
	struct packet packet;
	struct forward_packet summary;
	u8 grh[PACKET_GRH_SIZE];
	u8 hops;
	u32 transport_length;
	u8 *transport; /* the BTH */
	u8 *payload;
	u8 room[TIB_FRAME_HEADROOM + PACKET_MAX_PAYLOAD] ____cacheline_aligned;
};

/* Where the payload goes before tib_frame_seal(). */
static inline u8 *tib_frame_room(struct tib_frame *frame)
{
	return frame->room + TIB_FRAME_HEADROOM;
}

/* Finishes a frame whose `lrh`, `packet` and payload are set. */
void tib_frame_seal(struct tib_frame *frame);

/* Makes the frame stand for a packet from its LRH on, which stays where it is. */
int tib_frame_parse(struct tib_frame *frame, u8 *bytes, size_t length);

static inline bool tib_frame_is_multicast(const struct tib_frame *frame)
{
	return frame->lrh.dlid >= LID_FIRST_MULTICAST && frame->lrh.dlid != LID_PERMISSIVE;
}

#endif
