/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The real clock. The manager itself asks its transport, whose clock may be simulated. */
#ifndef TUSSAH_SM_CLOCK_H
#define TUSSAH_SM_CLOCK_H

#include <time.h>

#include "core/platform.h"

static inline u64 monotonic_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000ull + now.tv_nsec / 1000000;
}

#endif
