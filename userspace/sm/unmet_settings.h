/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The ways in which a port can be Active and still differ from the configuration. A sweep records
 * them in sm_port.unmet, and the log and the status report them.
 */
#ifndef TUSSAH_SM_UNMET_SETTINGS_H
#define TUSSAH_SM_UNMET_SETTINGS_H

#include "userspace/sm/sm_node.h"

enum unmet_setting {
	/* These are problems: traffic is lost or unprotected, so the subnet is not wholly up. */
	UNMET_LID,
	UNMET_LMC,
	UNMET_SM_LID,
	UNMET_SM_SL,
	UNMET_PREFIX,
	UNMET_M_KEY,
	UNMET_M_KEY_PROTECTION,
	UNMET_MTU,
	UNMET_ENFORCEMENT,
	UNMET_VLS,
	UNMET_WRITE,
	PKEYS_LEFT_OUT,
	PKEYS_BLOCKED,

	/* These are only warnings. */
	UNMET_FIRST_WARNING,
	UNMET_M_KEY_LEASE = UNMET_FIRST_WARNING,
	UNMET_SUBNET_TIMEOUT,
	UNMET_HIGH_LIMIT,
	UNMET_HOQ_LIFE,
	UNMET_STALL_COUNT,
	UNMET_ERROR_THRESHOLD,
	UNMET_OVERRUN_THRESHOLD,
	VLS_PENDING,
	MTU_PENDING,
	UNMET_PORT_0_MTU,
	SWITCH_PKEYS_LEFT_OUT,
	CANNOT_ENFORCE,
	UNMET_KINDS
};

#define UNMET_PROBLEMS ((1u << UNMET_FIRST_WARNING) - 1)

extern const struct unmet_kind {
	const char *text; /* what the port does, as in "does not keep its MTU" */
	u32 field;	  /* the PortInfo field that differs, or 0 */
} unmet_kinds[UNMET_KINDS];

struct unmet_tally {
	u32 ports;
	const struct fabric_port *first;
};

void unmet_count(const struct fabric *fabric, struct unmet_tally tallies[UNMET_KINDS]);

/* Logs one line for each kind, however many ports have it. */
void unmet_log(const struct fabric *fabric, u64 now_ms);

#endif
