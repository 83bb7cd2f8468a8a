/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What crc.c has beside the core's host_crc32(). */
#ifndef TUSSAH_LIB_UTIL_CRC_H
#define TUSSAH_LIB_UTIL_CRC_H

#include "core/platform.h"

/*
 * Copies the bytes, and continues a CRC-32 over the copy, in one pass where the processor allows.
 * The result fits the copy even if the source changes meanwhile.
 */
u32 crc32_copy(u32 crc, u8 *to, const u8 *from, size_t length);

#endif
