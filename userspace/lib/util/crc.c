// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The CRC-32 that the core uses for the ICRC. ISA-L or zlib computes it, except for long buffers on
 * x86-64, which are folded here with carry-less multiplication. The libraries do not suffice there:
 * zlib takes four times as long as the rest of a packet's handling, ISA-L is not in the base
 * repositories of RHEL or SLES, and ISA-L uses 256-bit multiplication only together with AVX-512.
 *
 * Folding multiplies a 16-byte sum by a constant and adds the next 16 bytes, which leaves the CRC
 * unchanged. Four sums run in parallel, and the library computes the CRC of the last few bytes.
 * "Narrow" code uses 128-bit registers, and "wide" code 256-bit ones.
 */
#include "core/wire/roce.h"

#ifdef HAVE_ISAL
#include <isa-l/crc.h>
#define library_crc32 crc32_gzip_refl
#else
#include <zlib.h>
#define library_crc32(crc, bytes, length) ((u32)crc32(crc, bytes, (uInt)(length)))
#endif

#ifdef __x86_64__
#include <immintrin.h>

#define MIN_NARROW 256
#define MIN_WIDE 1024
#define NARROW __attribute__((target("pclmul")))
#define WIDE __attribute__((target("pclmul,avx2,vpclmulqdq")))

/* To fold a sum forward by n bits: x^(n-32) and x^(n+32) modulo the polynomial, bit-reversed. */
#define BY_128_BITS _mm_set_epi64x(0x0ccaa009e, 0x1751997d0)
#define BY_256_BITS _mm_set_epi64x(0x15a546366, 0x0f1da05aa)
#define BY_512_BITS _mm_set_epi64x(0x1c6e41596, 0x154442bd4)
#define BY_1024_BITS _mm_set_epi64x(0x14a7fe880, 0x1e88ef372)

NARROW static inline __m128i fold(__m128i sum, __m128i by, __m128i next)
{
	return _mm_clmulepi64_si128(sum, by, 0x00) ^ _mm_clmulepi64_si128(sum, by, 0x11) ^ next;
}

static inline __m128i load(const u8 *bytes)
{
	return _mm_loadu_si128((const __m128i *)bytes);
}

/* `sum` has the same CRC as all that came before `bytes`, the starting value included. */
NARROW static inline u32 finish(__m128i sum, const u8 *bytes, const u8 *end)
{
	u8 rest[32];

	for (; end - bytes >= 16; bytes += 16)
		sum = fold(sum, BY_128_BITS, load(bytes));
	memcpy(rest, &sum, 16);
	memcpy(rest + 16, bytes, end - bytes);
	return library_crc32(~0u, rest, 16 + (end - bytes));
}

NARROW static u32 narrow_crc32(u32 crc, const u8 *bytes, const u8 *end)
{
	__m128i a = load(bytes) ^ _mm_cvtsi32_si128((int)~crc), b = load(bytes + 16);
	__m128i c = load(bytes + 32), d = load(bytes + 48);

	for (bytes += 64; end - bytes >= 64; bytes += 64) {
		a = fold(a, BY_512_BITS, load(bytes));
		b = fold(b, BY_512_BITS, load(bytes + 16));
		c = fold(c, BY_512_BITS, load(bytes + 32));
		d = fold(d, BY_512_BITS, load(bytes + 48));
	}
	return finish(fold(fold(a, BY_256_BITS, c), BY_128_BITS, fold(b, BY_256_BITS, d)), bytes,
		      end);
}

#if __GNUC__ >= 8 || defined(__clang__)
WIDE static inline __m256i fold_wide(__m256i sum, __m128i by, __m256i next)
{
	__m256i both = _mm256_broadcastsi128_si256(by);

	return _mm256_clmulepi64_epi128(sum, both, 0x00) ^
	       _mm256_clmulepi64_epi128(sum, both, 0x11) ^ next;
}

WIDE static inline __m256i load_wide(const u8 *bytes)
{
	return _mm256_loadu_si256((const __m256i *)bytes);
}

WIDE static u32 wide_crc32(u32 crc, const u8 *bytes, const u8 *end)
{
	__m256i a = load_wide(bytes) ^ _mm256_set_epi64x(0, 0, 0, ~crc), b = load_wide(bytes + 32);
	__m256i c = load_wide(bytes + 64), d = load_wide(bytes + 96);

	for (bytes += 128; end - bytes >= 128; bytes += 128) {
		a = fold_wide(a, BY_1024_BITS, load_wide(bytes));
		b = fold_wide(b, BY_1024_BITS, load_wide(bytes + 32));
		c = fold_wide(c, BY_1024_BITS, load_wide(bytes + 64));
		d = fold_wide(d, BY_1024_BITS, load_wide(bytes + 96));
	}
	a = fold_wide(fold_wide(a, BY_512_BITS, c), BY_256_BITS, fold_wide(b, BY_512_BITS, d));
	return finish(fold(_mm256_castsi256_si128(a), BY_128_BITS, _mm256_extracti128_si256(a, 1)),
		      bytes, end);
}

static bool is_for_wide(size_t length)
{
	return length >= MIN_WIDE && __builtin_cpu_supports("vpclmulqdq") &&
	       __builtin_cpu_supports("avx2");
}
#define HAVE_WIDE
#endif
#endif

u32 host_crc32(u32 crc, const u8 *bytes, size_t length)
{
#ifdef HAVE_WIDE
	if (is_for_wide(length))
		return wide_crc32(crc, bytes, bytes + length);
#endif
#ifdef __x86_64__
	if (length >= MIN_NARROW && __builtin_cpu_supports("pclmul"))
		return narrow_crc32(crc, bytes, bytes + length);
#endif
	return library_crc32(crc, bytes, length);
}
