// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The CRC-32 that the core uses for the ICRC. ISA-L or zlib computes it, except that on x86-64 16
 * bytes or more are folded here with carry-less multiplication. The libraries do not suffice there:
 * zlib takes four times as long as the rest of a packet's handling, ISA-L is not in the base
 * repositories of RHEL or SLES, ISA-L uses 256-bit multiplication only together with AVX-512, and
 * neither can copy the bytes in the same pass.
 *
 * Folding multiplies a 16-byte sum by a constant and adds the next 16 bytes, which leaves the CRC
 * unchanged. In a long buffer, four sums run in parallel.
 * "Narrow" code uses 128-bit registers, "wide" code 256-bit ones, and "widest" code 512-bit ones.
 */
#include "userspace/lib/util/crc.h"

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

#define MIN_SHORT 16
#define MIN_NARROW 128
#define MIN_WIDE 512
#define MIN_WIDEST 1024
#define NARROW __attribute__((target("pclmul,sse4.1")))
#define WIDE __attribute__((target("pclmul,avx2,vpclmulqdq")))
#define WIDEST __attribute__((target("pclmul,avx2,avx512f,vpclmulqdq")))
/* Makes a separate loop for a caller whose `to` is NULL. */
#define ALWAYS_INLINE __attribute__((always_inline)) inline

/* To fold a sum forward by n bits: x^(n-32) and x^(n+32) modulo the polynomial, bit-reversed. */
#define BY_128_BITS _mm_set_epi64x(0x0ccaa009e, 0x1751997d0)
#define BY_256_BITS _mm_set_epi64x(0x15a546366, 0x0f1da05aa)
#define BY_512_BITS _mm_set_epi64x(0x1c6e41596, 0x154442bd4)
#define BY_1024_BITS _mm_set_epi64x(0x14a7fe880, 0x1e88ef372)
#define BY_2048_BITS _mm_set_epi64x(0x1322d1430, 0x11542778a)
#define X_TO_THE_64 _mm_set_epi64x(0, 0x163cd6124)
#define POLYNOMIAL_AND_INVERSE _mm_set_epi64x(0x1f7011641, 0x1db710641)

NARROW static inline __m128i fold(__m128i sum, __m128i by, __m128i next)
{
	return _mm_clmulepi64_si128(sum, by, 0x00) ^ _mm_clmulepi64_si128(sum, by, 0x11) ^ next;
}

static inline __m128i load(const u8 *bytes)
{
	return _mm_loadu_si128((const __m128i *)bytes);
}

/* Adds the last `count` bytes before `end`, from 1 to 15. It reads 16. */
NARROW static inline __m128i fold_tail(__m128i sum, const u8 *end, size_t count)
{
	/* A shuffle by 16 of these shifts the bytes. A negative index gives a zero. */
	static const signed char indexes[] = { -16, -15, -14, -13, -12, -11, -10, -9, -8, -7, -6,
					       -5,  -4,	 -3,  -2,  -1,	0,   1,	  2,  3,  4,  5,
					       6,   7,	 8,   9,   10,	11,  12,  13, 14, 15 };
	__m128i up = load((const u8 *)indexes + count), down = up ^ _mm_set1_epi8(-16);

	return fold(_mm_shuffle_epi8(sum, up), BY_128_BITS,
		    _mm_blendv_epi8(load(end - 16), _mm_shuffle_epi8(sum, down), up));
}

/* Folds the sum into 64 bits, and finds the remainder by Barrett reduction. */
NARROW static inline u32 reduce(__m128i sum)
{
	const __m128i low = _mm_set_epi32(0, 0, 0, -1);
	__m128i quotient;

	sum = _mm_clmulepi64_si128(sum, BY_128_BITS, 0x10) ^ _mm_srli_si128(sum, 8);
	sum = _mm_clmulepi64_si128(sum & low, X_TO_THE_64, 0x00) ^ _mm_srli_si128(sum, 4);
	quotient = _mm_clmulepi64_si128(sum & low, POLYNOMIAL_AND_INVERSE, 0x10) & low;
	return ~_mm_extract_epi32(
		sum ^ _mm_clmulepi64_si128(quotient, POLYNOMIAL_AND_INVERSE, 0x00), 1);
}

/* `sum` has the same CRC as all that came before `bytes`, the starting value included. */
NARROW static inline u32 finish(__m128i sum, const u8 *bytes, const u8 *end)
{
	for (; end - bytes >= 16; bytes += 16)
		sum = fold(sum, BY_128_BITS, load(bytes));
	return reduce(bytes < end ? fold_tail(sum, end, end - bytes) : sum);
}

NARROW static u32 short_crc32(u32 crc, const u8 *bytes, const u8 *end)
{
	return finish(load(bytes) ^ _mm_cvtsi32_si128((int)~crc), bytes + 16, end);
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

/* From here on, `to` is NULL or gets a copy of the bytes. */
WIDE static ALWAYS_INLINE __m256i take_wide(u8 *to, const u8 *from, size_t at)
{
	__m256i value = _mm256_loadu_si256((const __m256i *)(from + at));

	/* This keeps the compiler from reading the source a second time. */
	__asm__("" : "+x"(value));
	if (to)
		_mm256_storeu_si256((__m256i *)(to + at), value);
	return value;
}

WIDE static ALWAYS_INLINE u32 finish_wide(__m256i sum, u8 *to, const u8 *from, size_t at,
					  size_t length)
{
	if (to && at < length)
		memcpy(to + at, from + at, length - at);
	from = to ? to : from;
	return finish(
		fold(_mm256_castsi256_si128(sum), BY_128_BITS, _mm256_extracti128_si256(sum, 1)),
		from + at, from + length);
}

WIDE static ALWAYS_INLINE u32 fold_all_wide(u32 crc, u8 *to, const u8 *from, size_t length)
{
	__m256i a = take_wide(to, from, 0) ^ _mm256_set_epi64x(0, 0, 0, ~crc);
	__m256i b = take_wide(to, from, 32), c = take_wide(to, from, 64),
		d = take_wide(to, from, 96);
	size_t at;

	for (at = 128; length - at >= 128; at += 128) {
		a = fold_wide(a, BY_1024_BITS, take_wide(to, from, at));
		b = fold_wide(b, BY_1024_BITS, take_wide(to, from, at + 32));
		c = fold_wide(c, BY_1024_BITS, take_wide(to, from, at + 64));
		d = fold_wide(d, BY_1024_BITS, take_wide(to, from, at + 96));
	}
	a = fold_wide(fold_wide(a, BY_512_BITS, c), BY_256_BITS, fold_wide(b, BY_512_BITS, d));
	return finish_wide(a, to, from, at, length);
}

WIDE static u32 wide_crc32(u32 crc, u8 *to, const u8 *from, size_t length)
{
	return to ? fold_all_wide(crc, to, from, length) : fold_all_wide(crc, NULL, from, length);
}

WIDEST static inline __m512i fold_widest(__m512i sum, __m128i by, __m512i next)
{
	__m512i all = _mm512_broadcast_i32x4(by);

	return _mm512_clmulepi64_epi128(sum, all, 0x00) ^ _mm512_clmulepi64_epi128(sum, all, 0x11) ^
	       next;
}

WIDEST static ALWAYS_INLINE __m512i take_widest(u8 *to, const u8 *from, size_t at)
{
	__m512i value = _mm512_loadu_si512(from + at);

	__asm__("" : "+v"(value));
	if (to)
		_mm512_storeu_si512(to + at, value);
	return value;
}

WIDEST static ALWAYS_INLINE u32 fold_all_widest(u32 crc, u8 *to, const u8 *from, size_t length)
{
	__m512i a = take_widest(to, from, 0) ^ _mm512_set_epi64(0, 0, 0, 0, 0, 0, 0, ~crc);
	__m512i b = take_widest(to, from, 64), c = take_widest(to, from, 128),
		d = take_widest(to, from, 192);
	size_t at;

	for (at = 256; length - at >= 256; at += 256) {
		a = fold_widest(a, BY_2048_BITS, take_widest(to, from, at));
		b = fold_widest(b, BY_2048_BITS, take_widest(to, from, at + 64));
		c = fold_widest(c, BY_2048_BITS, take_widest(to, from, at + 128));
		d = fold_widest(d, BY_2048_BITS, take_widest(to, from, at + 192));
	}
	a = fold_widest(fold_widest(a, BY_1024_BITS, c), BY_512_BITS,
			fold_widest(b, BY_1024_BITS, d));
	return finish_wide(
		fold_wide(_mm512_castsi512_si256(a), BY_256_BITS, _mm512_extracti64x4_epi64(a, 1)),
		to, from, at, length);
}

WIDEST static u32 widest_crc32(u32 crc, u8 *to, const u8 *from, size_t length)
{
	return to ? fold_all_widest(crc, to, from, length) :
		    fold_all_widest(crc, NULL, from, length);
}

static u32 long_crc32(u32 crc, u8 *to, const u8 *from, size_t length)
{
	return length >= MIN_WIDEST && __builtin_cpu_supports("avx512f") ?
		       widest_crc32(crc, to, from, length) :
		       wide_crc32(crc, to, from, length);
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
		return long_crc32(crc, NULL, bytes, length);
#endif
#ifdef __x86_64__
	if (length >= MIN_SHORT && __builtin_cpu_supports("pclmul") &&
	    __builtin_cpu_supports("sse4.1"))
		return length < MIN_NARROW ? short_crc32(crc, bytes, bytes + length) :
					     narrow_crc32(crc, bytes, bytes + length);
#endif
	return library_crc32(crc, bytes, length);
}

u32 crc32_copy(u32 crc, u8 *to, const u8 *from, size_t length)
{
#ifdef HAVE_WIDE
	if (is_for_wide(length))
		return long_crc32(crc, to, from, length);
#endif
	return host_crc32(crc, memcpy(to, from, length), length);
}
