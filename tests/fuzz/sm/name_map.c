// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A node that a map names must be found by that name, and any line must be safe to look up. */
#include <stdlib.h>

#include "userspace/lib/fabric/name_map.h"
#include "userspace/lib/fabric/node_index.h"

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	struct topology topology = { 0 };
	struct topology_node *node;
	struct key_map map = { 0 };
	struct string error;
	struct text text;
	u8 port;

	topology_add_node(&topology, SMP_SWITCH, 4, "MF0;leaf1:MQM8700/U1")->guid = 1;
	topology_add_node(&topology, SMP_ADAPTER, 2, "n1 mlx5_0")->guid = 2;
	if (!text_from_memory(&text, "f", bytes, size))
		name_map_parse(&map, &text);
	text_close(&text);
	name_map_use(&map);
	if (name_map_get(1) &&
	    topology_lookup(&topology, name_map_get(1), &node, &port, &error) == -ENOENT)
		abort();
	if (!text_from_memory(&text, "f", bytes, size))
		for (char *line; (line = text_line(&text));)
			if (!topology_lookup(&topology, line, &node, &port, &error) &&
			    port > node->port_count)
				abort();
	text_close(&text);
	name_map_use(NULL);
	key_map_free_values(&map);
	topology_free(&topology);
	return 0;
}
