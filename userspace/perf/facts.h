/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What a saved run records about the host that it was made on. */
#ifndef TUSSAH_PERF_FACTS_H
#define TUSSAH_PERF_FACTS_H

#include "userspace/perf/run.h"

struct host_facts facts_of_host(void);

#endif
