/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * All that the library prints. It cannot use lib/util/messages.h, because it runs inside another
 * program: it must not take the lock of that program's stderr, or print under that program's name.
 */
#ifndef TUSSAH_SOFTDEV_BASE_LOG_H
#define TUSSAH_SOFTDEV_BASE_LOG_H

#include "core/platform.h"

#include <stdlib.h>

/* Set by `tussah run --explain`. */
extern bool explaining;

/* Prints a line, and keeps errno. This is for a failure that no errno could convey. */
void log_error(const char *format, ...) __attribute__((cold, format(printf, 1, 2)));
/* Prints a fixed text, unless that was also the last one printed in this way. */
void log_error_once(const char *text) __attribute__((cold));
#define log_fatal(...) (log_error(__VA_ARGS__), abort())
#define explain(...) (explaining ? log_error(__VA_ARGS__) : (void)0)

/* These explain why a call fails, set errno to `error`, and evaluate to `error` or to NULL. */
#define refuse(error, ...) (explain(__VA_ARGS__), errno = (error))
#define refuse_null(error, ...) (refuse(error, __VA_ARGS__), NULL)

#endif
