/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Finds out which of the links that PortInfo shows as QDR run at FDR10, or could. */
#ifndef TUSSAH_LIB_FABRIC_FDR10_H
#define TUSSAH_LIB_FABRIC_FDR10_H

#include "userspace/lib/fabric/discovery.h"

/* Sets `fdr10` in the ports of a fabric that discovery has just finished. */
void fdr10_read(const struct discovery_options *options, struct fabric *fabric);

#endif
