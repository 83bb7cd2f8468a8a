/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The port counters of the performance management class (IBA 16.1.3.5 and 16.1.4.11). */
#ifndef TUSSAH_CORE_WIRE_MAD_COUNTERS_H
#define TUSSAH_CORE_WIRE_MAD_COUNTERS_H

#include "core/wire/mad.h"

#define PMA_CLASS_VERSION 1
#define PMA_DATA 64
#define PMA_PORT_COUNTERS 0x12
#define PMA_PORT_COUNTERS_EXTENDED 0x1d
#define PMA_ALL_PORTS 255

/* In ClassPortInfo's CapabilityMask. */
enum pma_capability {
	PMA_HAS_ALL_PORTS = 1 << 8,
	PMA_HAS_EXTENDED_WIDTH = 1 << 9,
	PMA_HAS_EXTENDED_WIDTH_NO_IETF = 1 << 10, /* without the unicast and multicast counters */
	PMA_HAS_TRANSMIT_WAIT = 1 << 12,
};

/* In its CapabilityMask2: PortCountersExtended also has the errors and PortXmitWait. */
#define PMA_HAS_ADDITIONAL_COUNTERS (1 << 1)

enum pma_field {
	PMA_PORT_SELECT = MAD_FIELD(8, 8),
	PMA_COUNTER_SELECT = MAD_FIELD(16, 16),
	PMA_COUNTER_SELECT2 = MAD_FIELD(144, 8),
};

/* In the order of the bits of CounterSelect and CounterSelect2. */
enum pma_counter {
	PMA_SYMBOL_ERRORS,
	PMA_LINK_RECOVERIES,
	PMA_LINK_DOWNED,
	PMA_RECEIVE_ERRORS,
	PMA_REMOTE_ERRORS,
	PMA_RELAY_ERRORS,
	PMA_TRANSMIT_DISCARDS,
	PMA_TRANSMIT_CONSTRAINT_ERRORS,
	PMA_RECEIVE_CONSTRAINT_ERRORS,
	PMA_INTEGRITY_ERRORS,
	PMA_BUFFER_OVERRUNS,
	PMA_VL15_DROPPED,
	PMA_TRANSMIT_WORDS,
	PMA_RECEIVE_WORDS,
	PMA_TRANSMIT_PACKETS,
	PMA_RECEIVE_PACKETS,
	PMA_TRANSMIT_WAIT,
	PMA_COUNTERS
};

/*
 * PortCountersExtended has the four traffic counters in 64 bits, and then unicast and multicast
 * packets separately.
 */
enum pma_extended_counter {
	PMA_EXTENDED_TRANSMIT_WORDS,
	PMA_EXTENDED_RECEIVE_WORDS,
	PMA_EXTENDED_TRANSMIT_PACKETS,
	PMA_EXTENDED_RECEIVE_PACKETS,
	PMA_UNICAST_TRANSMITTED,
	PMA_UNICAST_RECEIVED,
	PMA_MULTICAST_TRANSMITTED,
	PMA_MULTICAST_RECEIVED,
	PMA_EXTENDED_COUNTERS
};

static inline u32 pma_counter_field(u32 counter)
{
	static const u32 fields[PMA_COUNTERS] = {
		MAD_FIELD(32, 16),  MAD_FIELD(48, 8),	MAD_FIELD(56, 8),   MAD_FIELD(64, 16),
		MAD_FIELD(80, 16),  MAD_FIELD(96, 16),	MAD_FIELD(112, 16), MAD_FIELD(128, 8),
		MAD_FIELD(136, 8),  MAD_FIELD(152, 4),	MAD_FIELD(156, 4),  MAD_FIELD(176, 16),
		MAD_FIELD(192, 32), MAD_FIELD(224, 32), MAD_FIELD(256, 32), MAD_FIELD(288, 32),
		MAD_FIELD(320, 32),
	};

	return fields[counter];
}

static inline u32 pma_extended_field(u32 counter)
{
	return MAD_FIELD(64 + 64 * counter, 64);
}

/* Where PortCountersExtended has the 64-bit form of a counter of PortCounters. */
static inline u32 pma_wide_field(u32 counter)
{
	if (counter < PMA_TRANSMIT_WORDS)
		return pma_extended_field(PMA_EXTENDED_COUNTERS + counter);
	if (counter == PMA_TRANSMIT_WAIT)
		return pma_extended_field(PMA_EXTENDED_COUNTERS + PMA_VL15_DROPPED + 1);
	return pma_extended_field(counter - PMA_TRANSMIT_WORDS);
}

#endif
