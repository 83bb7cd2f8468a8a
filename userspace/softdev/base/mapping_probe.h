/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Finds one mapping of this process on a kernel before Linux 6.11, without reading the list. */
#ifndef TUSSAH_SOFTDEV_BASE_MAPPING_PROBE_H
#define TUSSAH_SOFTDEV_BASE_MAPPING_PROBE_H

#include "userspace/softdev/base/mappings.h"

/*
 * Returns 1 and the mapping's extent if the page at `address` can be read, and also written if
 * `writable` is set. Returns 0 if it cannot, and -1 if the probes do not work there, as in
 * hugetlbfs.
 */
int mapping_probe(uintptr_t address, bool writable, struct mappings *found);

#endif
