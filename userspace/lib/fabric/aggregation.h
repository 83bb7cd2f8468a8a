/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Recognises SHARP aggregation nodes. A Quantum switch has one inside, on an extra port. It answers
 * as a channel adapter and needs a LID, but it is not a host.
 *
 * In ibnetdiscover's output for QM8700 and QM9700 switches, all have this device ID and this
 * description. Either one is enough, because a node name map replaces the description in a dump,
 * and ibsim's short form has no device ID.
 */
#ifndef TUSSAH_LIB_FABRIC_AGGREGATION_H
#define TUSSAH_LIB_FABRIC_AGGREGATION_H

#include <string.h>

#include "core/wire/smp.h"

#define AGGREGATION_VENDOR 0x2c9
#define AGGREGATION_DEVICE 0xcf09
#define AGGREGATION_DESCRIPTION "Mellanox Technologies Aggregation Node"

/* `description` needs no terminator if it has SMP_DATA_SIZE bytes. */
static inline bool aggregation_matches(u8 type, u32 vendor, u32 device, const char *description)
{
	return type == SMP_ADAPTER &&
	       ((vendor == AGGREGATION_VENDOR && device == AGGREGATION_DEVICE) ||
		!strcmp(description, AGGREGATION_DESCRIPTION));
}

#endif
