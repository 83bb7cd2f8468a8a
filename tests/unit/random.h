/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A seeded generator (splitmix64), so that a property test fails the same way every time. */
#ifndef TUSSAH_TESTS_UNIT_RANDOM_H
#define TUSSAH_TESTS_UNIT_RANDOM_H

#include <endian.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline uint64_t random_next(uint64_t *state)
{
	uint64_t value = *state += 0x9e3779b97f4a7c15ull;

	value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9ull;
	value = (value ^ value >> 27) * 0x94d049bb133111ebull;
	return value ^ value >> 31;
}

static inline uint32_t random_below(uint64_t *state, uint32_t limit)
{
	return (uint32_t)(random_next(state) % limit);
}

static inline void random_fill(uint64_t seed, uint8_t *bytes, size_t length)
{
	uint64_t word;
	size_t done;

	for (done = 0; length - done >= sizeof(word); done += sizeof(word)) {
		word = htole64(random_next(&seed));
		memcpy(bytes + done, &word, sizeof(word));
	}
	for (word = random_next(&seed); done < length; word >>= 8)
		bytes[done++] = (uint8_t)word;
}

#endif
