// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Each line is the value of a --tunnel. No two tunnels that are accepted share a port. */
#include <stdlib.h>

#include "tests/fuzz/offline.h"
#include "userspace/cmd/fabric/tunnel.h"
#include "userspace/lib/fabric/fat_tree.h"

#define MAX_TUNNELS 4

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	char *text = strndup((const char *)bytes, size), *rest = text;
	struct tunnel tunnels[MAX_TUNNELS] = { 0 };
	struct topology topology = { 0 };

	fat_tree_build(&topology, (struct fat_tree_shape){ .hosts = 2, .radix = 4 });
	for (size_t i = 0; i < MAX_TUNNELS && rest; i++) {
		if (tunnel_parse(tunnels, i + 1, strsep(&rest, "\n"), &topology))
			break;
		for (size_t j = 0; j < i; j++)
			if (tunnels[j].node == tunnels[i].node &&
			    tunnels[j].port == tunnels[i].port)
				abort();
	}
	topology_free(&topology);
	free(text);
	return 0;
}
