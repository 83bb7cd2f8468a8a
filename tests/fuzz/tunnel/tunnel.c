// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A tunnel's datagram, down to its transport headers. What is accepted must encode as it came. */
#include <stdlib.h>

#include "core/wire/tunnel.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void check_packet(const u8 *bytes, size_t length)
{
	struct lrh lrh, again;
	int offset = lrh_decode(&lrh, bytes, length), header;
	u8 copy[TUNNEL_MAX_SIZE];
	struct packet packet;

	if (offset < 0)
		return;
	memcpy(copy, bytes, length);
	lrh_encode(&lrh, (u32)(length - offset), copy);
	if (lrh_decode(&again, copy, length) != offset || again.dlid != lrh.dlid ||
	    again.slid != lrh.slid || again.sl != lrh.sl || again.vl != lrh.vl)
		abort();
	header = packet_decode(&packet, bytes + offset, length - offset);
	if (header >= 0 && (size_t)offset + header + packet.payload_length > length)
		abort();
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	u8 hops, bytes[TUNNEL_HELLO_SIZE];
	struct tunnel_hello hello;
	int kind = tunnel_decode(data, size, &hello, &hops);

	if (kind == TUNNEL_PACKET)
		check_packet(data + TUNNEL_HEADER_SIZE, size - TUNNEL_HEADER_SIZE);
	if (kind != TUNNEL_HELLO)
		return 0;
	tunnel_encode_hello(&hello, bytes);
	if (memcmp(bytes + TUNNEL_HEADER_SIZE, data + TUNNEL_HEADER_SIZE, 11) != 0)
		abort();
	return 0;
}
