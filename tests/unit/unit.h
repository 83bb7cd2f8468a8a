/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* cmocka, and the headers that it needs before itself. */
#ifndef TUSSAH_TESTS_UNIT_H
#define TUSSAH_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

#endif
