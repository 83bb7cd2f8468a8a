// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A node's type, and then MADs, each after a byte that says where it arrives. */
#include <stdlib.h>

#include "core/node/directed.h"
#include "core/node/forward.h"
#include "core/node/pma.h"
#include "core/node/sma.h"
#include "core/wire/bytes.h"

#define PORTS 17

static void take(struct soft_node *node, u32 port, u8 *mad, u64 now_ms)
{
	struct forward_packet packet = {
		load_be16(mad + 40), load_be16(mad + 42), load_be16(mad + 44), 64, mad[46], false
	};

	if (mad[MAD_CLASS_BYTE] == MAD_CLASS_SM_DIRECTED &&
	    directed_step(node, port, mad[47] & 1, mad) > PORTS)
		abort();
	if (!pma_process(node, port, mad))
		sma_process(node, port, mad, 1, now_ms);
	sma_next_trap(node, soft_is_switch(node) ? 0 : port, mad, now_ms);
	forward_receive(node, port, &packet);
	forward_transmit(node, port, PORTS + 1 - port, &packet);
	if (soft_is_switch(node) && (forward_unicast(node, port, packet.dlid) > PORTS ||
				     forward_multicast(node, port, packet.dlid, 0) > PORTS))
		abort();
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	struct soft_node_config config = {
		size && bytes[0] & 1 ? SMP_SWITCH : SMP_ADAPTER, PORTS, 5, 4, 128, 32, .guid = 1
	};
	struct soft_node *node = malloc(soft_node_size(&config));

	soft_node_init(node, &config);
	for (u32 port = 1; port < PORTS; port++)
		soft_port_link_up(node, port, (struct link_mode){ 4, LANE_EDR });
	for (size_t at = 1; at + 1 < size; at += 1 + MAD_SIZE) {
		u8 mad[MAD_SIZE] = { 0 };

		memcpy(mad, bytes + at + 1, min_u64(MAD_SIZE, size - at - 1));
		take(node, 1 + bytes[at] % PORTS, mad, 10 * at);
	}
	free(node);
	return 0;
}
