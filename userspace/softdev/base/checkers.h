/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Valgrind and ThreadSanitizer cannot see what an adapter does, but they would see what we do in
 * its place, and report errors in a correct program. This hides that work from them.
 */
#ifndef TUSSAH_SOFTDEV_BASE_CHECKERS_H
#define TUSSAH_SOFTDEV_BASE_CHECKERS_H

#include "core/platform.h"

extern bool under_valgrind;
/* The program is built with ThreadSanitizer, and this library is not. */
extern bool under_tsan;

/* Between these two, which may nest, TSan ignores the calling thread's reads and writes. */
void checkers_begin_device_work(void);
void checkers_end_device_work(void);

/* Makes memcheck take the bytes as initialised. A program may send bytes that it never set. */
void checkers_define(void *bytes, size_t length);

#endif
