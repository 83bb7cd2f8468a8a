/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Corrupts the simulated fabric's responses. Each four bytes of a script change one byte of a
 * response: two give how many responses to skip, one the offset, and one the bits to flip.
 */
#ifndef TUSSAH_TESTS_FUZZ_SM_SPOIL_H
#define TUSSAH_TESTS_FUZZ_SM_SPOIL_H

#include "core/wire/bytes.h"
#include "tests/unit/sm/lab.h"

struct script {
	const u8 *bytes;
	size_t left;
	u32 waited;
};

/* For lab->on_reply, with a struct script as lab->context. */
static inline void spoil(struct lab *lab, u8 *mad)
{
	struct script *script = lab->context;

	for (; script->left >= 4 && script->waited >= (load_be16(script->bytes) & 0x1ffu);
	     script->left -= 4, script->bytes += 4) {
		mad[script->bytes[2] % (SMP_DATA + SMP_DATA_SIZE)] ^= script->bytes[3];
		script->waited = 0;
	}
	script->waited++;
}

#endif
