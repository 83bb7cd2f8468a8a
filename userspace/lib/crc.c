// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The core's CRC-32, from the fastest library that the distro has. */
#include "core/wire/roce.h"

#ifdef HAVE_ISAL
#include <isa-l/crc.h>

u32 host_crc32(u32 crc, const u8 *bytes, size_t length)
{
	return crc32_gzip_refl(crc, bytes, length);
}
#else
#include <zlib.h>

u32 host_crc32(u32 crc, const u8 *bytes, size_t length)
{
	return (u32)crc32(crc, bytes, (uInt)length);
}
#endif
