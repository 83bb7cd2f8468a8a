/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Judges an adapter, for `tussah check` and hca_self_test.ofed. It does not open the device. */
#ifndef TUSSAH_LIB_HOST_DIAGNOSE_H
#define TUSSAH_LIB_HOST_DIAGNOSE_H

#include "userspace/lib/host/findings.h"
#include "userspace/lib/host/host.h"

/* Adds the findings "driver", "provider", "firmware", "pcie" and "port-type". */
void diagnose_adapter(struct findings *findings, const struct host_adapter *adapter);

/* Returns a text such as "x16 at 32 GT/s". */
struct string describe_pcie(int64_t width, int64_t speed_mts);

#endif
