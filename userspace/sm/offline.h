/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Routes a topology file as the SM would route that fabric. */
#ifndef TUSSAH_SM_OFFLINE_H
#define TUSSAH_SM_OFFLINE_H

#include "userspace/lib/fabric/fabric.h"
#include "userspace/lib/fabric/topology.h"
#include "userspace/lib/routing/routes.h"

#define OFFLINE_BUSIEST 10

struct offline {
	struct fabric *fabric; /* the largest connected part */
	struct routes *routes;
	u32 nodes_left_out;
	u64 routing_ms;
	struct offline_link {
		const struct fabric_port *from;
		u32 load;
	} busiest[OFFLINE_BUSIEST]; /* the busiest first */
	u32 busiest_count;

	/* After a failure, what differs from before. `cut_off` lists host ports of that fabric. */
	u64 routes_moved, changed_blocks;
	const struct fabric_port **cut_off;
	u32 cut_off_count;
};

/* As the `lmc` argument, this means the highest LMC in the file. */
#define OFFLINE_FILE_LMC (-1)

/*
 * Ports keep the file's LIDs where those are valid. If `before` is not NULL, `topology` is that
 * same fabric after a failure, and its routes are repaired. Returns 0, or -ENOSPC if the LIDs run
 * out. Call offline_free() in either case.
 */
int offline_route(struct offline *offline, const struct topology *topology, int lmc,
		  const struct routing_options *options, const struct offline *before);
void offline_free(struct offline *offline);

#endif
