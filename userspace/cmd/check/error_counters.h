/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Compares a port's error counters before and after the traffic test. */
#ifndef TUSSAH_CMD_CHECK_ERROR_COUNTERS_H
#define TUSSAH_CMD_CHECK_ERROR_COUNTERS_H

#include "userspace/lib/host/findings.h"
#include "userspace/lib/host/host.h"

/* The counters that the port has, with their values. */
struct error_readings {
	struct error_reading *items;
	size_t count;
	int64_t cache_ms; /* how long the kernel keeps a driver's counters before it reads them
			     again */
};

struct error_readings error_counters_read(const struct host_device *device,
					  const struct host_port *port);

/* Reads the counters again, adds the finding "counters", and frees `before`. */
void error_counters_judge(const struct finding_subject *subject, struct error_readings *before);

void error_counters_free(struct error_readings *readings);

#endif
