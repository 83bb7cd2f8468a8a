/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Collects the findings about the SM's published fabric, apart from those about what is drained. */
#ifndef TUSSAH_SM_HEALTH_FINDINGS_H
#define TUSSAH_SM_HEALTH_FINDINGS_H

#include "userspace/sm/health/health.h"

/* Replaces health->result. */
void findings_collect(struct sm *sm);

/* Whether `test` holds for a port of the fabric that the finding names. */
bool findings_any_port(const struct sm *sm, const struct diag_finding *finding,
		       bool (*test)(const struct sm *sm, const struct fabric_port *port));

#endif
