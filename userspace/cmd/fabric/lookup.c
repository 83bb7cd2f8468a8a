// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/cmd/fabric/lookup.h"

#include "userspace/cmd/fabric/module.h"
#include "userspace/lib/fabric/node_index.h"

int lookup_port(const struct topology *topology, const char *name, struct topology_node **node,
		u8 *port)
{
	struct string why;
	int error = topology_lookup(topology, name, node, port, &why);

	return error ? message_error(error, "%s", why.text) : 0;
}
