/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Reads the counters of every port that has a link, in 64 bits where the port offers that. */
#ifndef TUSSAH_LIB_FABRIC_COUNTERS_H
#define TUSSAH_LIB_FABRIC_COUNTERS_H

#include "core/wire/mad_counters.h"
#include "userspace/lib/fabric/fabric.h"

struct counters_reading {
	u64 values[PMA_COUNTERS];
	/* Each of these has a bit for each counter. */
	u32 known, saturated;
	u32 cleared; /* it was set to 0 after this reading */
};

/* One reading of a fabric's counters. It refers to no fabric, so it can outlive a sweep. */
struct counters_sample {
	u64 time_ms;	      /* since the epoch */
	struct key_map nodes; /* struct counters_node by GUID */
};

struct counters_node {
	u64 guid;
	/* From its ClassPortInfo, which was read at `capabilities_ms` unless that is 0. */
	u64 capabilities_ms;
	u32 capabilities, capabilities2;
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

/* How far a counter rose between two readings. One that was cleared or fell counts from 0. */
static inline u64 counters_increase(const struct counters_reading *earlier,
				    const struct counters_reading *later, u32 counter)
{
	u64 before = earlier->values[counter], now = later->values[counter];

	return earlier->cleared >> counter & 1 || now < before ? now : now - before;
}

/* Whether a poll tries to read this port. */
static inline bool counters_cover(const struct fabric_port *port)
{
	return port->number && fabric_port_state(port) > SMP_PORT_DOWN;
}

/* Returns the sample's entry for a node, which it adds if there is none. */
struct counters_node *counters_add_node(struct counters_sample *sample, u64 guid, u8 port_count);

/* `sample` may be NULL. */
void counters_sample_free(struct counters_sample *sample);

struct counters_options {
	u8 sl;
	/*
	 * Clears each counter of fewer than 64 bits that has passed three quarters of its range, so
	 * that it does not saturate. Without this, no Set is sent.
	 */
	bool clear;
	/* Optional. It saves asking each node again which counters it has. */
	const struct counters_sample *previous;
	/* Optional. Says whether an end port's agent is to be asked. */
	bool (*wanted)(const struct fabric_end_port *end, const void *context);
	const void *context;
};

struct counters_poll {
	u32 pending; /* the poll is over when this is 0 */
};

/*
 * Submits requests, by the LIDs that the fabric's owner has assigned, and does not wait. The poll
 * holds the fabric, and keeps no pointer into `options`.
 */
struct counters_poll *counters_start(struct mad_sender *sender, struct fabric *fabric,
				     const struct counters_options *options);

/*
 * Frees the poll and returns its sample, or NULL if `poll` is NULL. Call this only when the poll is
 * over, or after its sender has been cancelled.
 */
struct counters_sample *counters_finish(struct counters_poll *poll);

#endif
