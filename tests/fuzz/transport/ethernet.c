// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Parses an Ethernet frame as the raw link does. What it finds must lie within the input. */
#include "core/wire/ethernet.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct ethernet_packet packet;
	u32 length;

	if (!ethernet_parse(&packet, data, size))
		return 0;
	length = ethernet_batch_frame_length(&packet);
	if (packet.frame + packet.length > data + size || length > packet.length ||
	    length < PACKET_BTH_SIZE + ROCE_ICRC_SIZE)
		abort();
	roce_icrc_is_right(&packet.path, packet.headers, packet.frame, packet.length);
	return 0;
}
