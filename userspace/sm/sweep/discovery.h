/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Walks the fabric by directed route. */
#ifndef TUSSAH_SM_SWEEP_DISCOVERY_H
#define TUSSAH_SM_SWEEP_DISCOVERY_H

#include "userspace/sm/sm.h"

struct discovery_plan {
	bool full;    /* read everything, not just the switches that flag a change */
	bool hurried; /* do not wait for ports that were silent last time */
	bool clear_flags;
	bool final; /* set inside: this walk counts, whatever it finds */
};

/*
 * Returns NULL if our own port is silent or has no link. Sets `*unsettled` if looking again soon
 * may find more.
 */
struct fabric *discover(struct sm *sm, const struct discovery_plan *plan, bool *unsettled);

/* Such as "port settings". */
const char *attribute_name(u16 attribute);

#endif
