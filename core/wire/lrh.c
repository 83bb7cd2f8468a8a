// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "core/wire/lrh.h"

#include "core/wire/bytes.h"

#define LRH_VERSION 0x0f
#define LRH_NEXT_HEADER 0x03
#define LRH_NEXT_BTH 2
#define LRH_NEXT_GRH 3
#define LRH_WORDS 0x7ff
#define GRH_VERSION 6
#define GRH_FLOW_LABEL 0xfffff
#define GRH_NEXT_BTH 0x1b

void lrh_encode(const struct lrh *lrh, u32 transport_length, u8 bytes[LRH_SIZE])
{
	bytes[0] = (u8)(lrh->vl << 4);
	bytes[1] = (u8)(lrh->sl << 4 | (lrh->global ? LRH_NEXT_GRH : LRH_NEXT_BTH));
	store_be16(bytes + 2, lrh->dlid);
	store_be16(bytes + 4, (u16)(lrh_packet_length(lrh, transport_length) / 4));
	store_be16(bytes + 6, lrh->slid);
}

void grh_encode(const struct grh *grh, u32 transport_length, u8 bytes[PACKET_GRH_SIZE])
{
	store_be32(bytes, (u32)GRH_VERSION << 28 | (u32)grh->traffic_class << 20 |
				  (grh->flow_label & GRH_FLOW_LABEL));
	store_be16(bytes + 4, (u16)(transport_length + LRH_ICRC_SIZE));
	bytes[6] = GRH_NEXT_BTH;
	bytes[7] = grh->hop_limit;
	memcpy(bytes + GRH_SOURCE, grh->source, GRH_GID_SIZE);
	memcpy(bytes + GRH_DESTINATION, grh->destination, GRH_GID_SIZE);
}

static bool grh_is_valid(const u8 *bytes, size_t length)
{
	return length >= PACKET_GRH_SIZE && bytes[0] >> 4 == GRH_VERSION &&
	       bytes[6] == GRH_NEXT_BTH &&
	       load_be16(bytes + 4) == length - PACKET_GRH_SIZE + LRH_ICRC_SIZE;
}

int lrh_decode(struct lrh *lrh, const u8 *bytes, size_t length)
{
	if (length < LRH_SIZE || bytes[0] & LRH_VERSION ||
	    (bytes[1] & LRH_NEXT_HEADER) < LRH_NEXT_BTH ||
	    (size_t)(load_be16(bytes + 4) & LRH_WORDS) * 4 != length + LRH_ICRC_SIZE)
		return -EBADMSG;
	lrh->vl = bytes[0] >> 4;
	lrh->sl = bytes[1] >> 4;
	lrh->global = (bytes[1] & LRH_NEXT_HEADER) == LRH_NEXT_GRH;
	lrh->dlid = load_be16(bytes + 2);
	lrh->slid = load_be16(bytes + 6);
	if (!lrh->global)
		return LRH_SIZE;
	return grh_is_valid(bytes + LRH_SIZE, length - LRH_SIZE) ? LRH_SIZE + PACKET_GRH_SIZE :
								   -EBADMSG;
}
