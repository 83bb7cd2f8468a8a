/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Reads PortCounters and PortCountersExtended from every Active port, without waiting. */
#ifndef TUSSAH_LIB_FABRIC_COUNTERS_H
#define TUSSAH_LIB_FABRIC_COUNTERS_H

#include "core/wire/mad_counters.h"
#include "userspace/lib/fabric/fabric.h"

struct counters_port {
	const struct fabric_port *port;
	u64 values[PMA_COUNTERS];
	bool read, has_extended;
};

struct counters_reading {
	u64 values[PMA_COUNTERS];
	u32 known, saturated; /* a bit for each counter */
};

/* One reading of a fabric's counters. It refers to no fabric, so it can outlive a sweep. */
struct counters_sample {
	u64 time_ms;	      /* since the epoch */
	struct key_map nodes; /* struct counters_node by GUID */
};

struct counters_node {
	u64 guid;
	u8 port_count;
	struct counters_reading ports[]; /* by number; `known` is 0 if the port was not read */
};

/* Returns NULL if `sample` is NULL or has nothing for this port. */
static inline const struct counters_reading *counters_of(const struct counters_sample *sample,
							 const struct fabric_port *port)
{
	const struct counters_node *node =
		sample ? key_map_get(&sample->nodes, port->node->guid) : NULL;

	return node && port->number <= node->port_count && node->ports[port->number].known ?
		       &node->ports[port->number] :
		       NULL;
}

/* `sample` may be NULL. */
void counters_sample_free(struct counters_sample *sample);

struct counters_poll {
	struct fabric *fabric;
	struct counters_port *ports;
	struct mad_target *targets;
	u32 count;
	u32 pending; /* the poll is over when this is 0 */
};

/* Submits the requests, by the LIDs that the owner has assigned. The poll holds the fabric. */
struct counters_poll *counters_start(struct mad_sender *sender, struct fabric *fabric, u8 sl);

/* Call this only when the poll is over, or after its sender has been cancelled. */
void counters_free(struct counters_poll *poll);

#endif
