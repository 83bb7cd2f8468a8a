/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The log: plain sentences, one a line. */
#ifndef TUSSAH_SM_LOG_H
#define TUSSAH_SM_LOG_H

#include <stdio.h>

#include "core/platform.h"

/* Standard error until this is called. The stream stays the caller's. */
void log_to(FILE *stream, bool timestamps, bool verbose);

void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));
void log_detail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* For what may happen over and over: the same line is logged once an hour, and floods are cut. */
void log_rarely(u64 now_ms, const char *format, ...) __attribute__((format(printf, 2, 3)));

static inline const char *plural(u64 count, const char *one, const char *many)
{
	return count == 1 ? one : many;
}

#endif
