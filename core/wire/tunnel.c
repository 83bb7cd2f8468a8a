// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "core/wire/tunnel.h"

#include "core/wire/bytes.h"

#define MAGIC_AND_VERSION 0x54494201

static u8 *encode_header(u8 *bytes, enum tunnel_kind kind, u8 hops)
{
	store_be32(bytes, MAGIC_AND_VERSION);
	bytes[4] = (u8)kind;
	bytes[5] = hops;
	store_be16(bytes + 6, 0);
	return bytes + TUNNEL_HEADER_SIZE;
}

void tunnel_encode_hello(const struct tunnel_hello *hello, u8 bytes[TUNNEL_HELLO_SIZE])
{
	u8 *body = encode_header(bytes, TUNNEL_HELLO, 0);

	store_be32(body, hello->epoch);
	store_be32(body + 4, hello->echo);
	body[8] = hello->offer.widths;
	body[9] = hello->offer.speeds;
	body[10] = hello->offer.extended_speeds;
	body[11] = 0;
}

void tunnel_encode_packet(u8 hops, u8 bytes[TUNNEL_HEADER_SIZE])
{
	encode_header(bytes, TUNNEL_PACKET, hops);
}

int tunnel_decode(const u8 *bytes, size_t length, struct tunnel_hello *hello, u8 *hops)
{
	const u8 *body;

	if (length < TUNNEL_HEADER_SIZE || length > TUNNEL_MAX_SIZE ||
	    load_be32(bytes) != MAGIC_AND_VERSION)
		return -EBADMSG;
	*hops = bytes[5];
	if (bytes[4] == TUNNEL_PACKET)
		return TUNNEL_PACKET;
	if (bytes[4] != TUNNEL_HELLO || length < TUNNEL_HELLO_SIZE)
		return -EBADMSG;
	body = bytes + TUNNEL_HEADER_SIZE;
	hello->epoch = load_be32(body);
	hello->echo = load_be32(body + 4);
	hello->offer = (struct link_offer){ body[8], body[9], body[10] };
	return TUNNEL_HELLO;
}
