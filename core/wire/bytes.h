/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Big-endian fields at any alignment. */
#ifndef TUSSAH_CORE_WIRE_BYTES_H
#define TUSSAH_CORE_WIRE_BYTES_H

#include "core/platform.h"

static inline u16 load_be16(const u8 *from)
{
	return (u16)(from[0] << 8 | from[1]);
}

static inline u32 load_be24(const u8 *from)
{
	return (u32)from[0] << 16 | load_be16(from + 1);
}

static inline u32 load_be32(const u8 *from)
{
	return (u32)load_be16(from) << 16 | load_be16(from + 2);
}

static inline u64 load_be64(const u8 *from)
{
	return (u64)load_be32(from) << 32 | load_be32(from + 4);
}

static inline void store_be16(u8 *to, u16 value)
{
	to[0] = (u8)(value >> 8);
	to[1] = value & 0xff;
}

static inline void store_be24(u8 *to, u32 value)
{
	to[0] = (u8)(value >> 16);
	store_be16(to + 1, value & 0xffff);
}

static inline void store_be32(u8 *to, u32 value)
{
	store_be16(to, (u16)(value >> 16));
	store_be16(to + 2, value & 0xffff);
}

static inline void store_be64(u8 *to, u64 value)
{
	store_be32(to, (u32)(value >> 32));
	store_be32(to + 4, value & 0xffffffff);
}

#endif
