/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Chooses the seeds of a simulation. */
#ifndef TUSSAH_TESTS_UNIT_SEEDS_H
#define TUSSAH_TESTS_UNIT_SEEDS_H

#include <stdbool.h>
#include <stdlib.h>

#include "tests/unit/unit.h"

struct seeds {
	unsigned int first, last;
};

static inline bool tests_run_all(void)
{
	const char *all = getenv("TUSSAH_TEST_ALL");

	return all && *all;
}

/* TUSSAH_SEEDS=FIRST-LAST names them. Otherwise there are `quick` of them, or with --all, `all`. */
static inline struct seeds seeds_choose(unsigned int quick, unsigned int all)
{
	struct seeds seeds = { 1, tests_run_all() ? all : quick };
	const char *named = getenv("TUSSAH_SEEDS");
	char *end;

	if (!named)
		return seeds;
	seeds.first = strtoul(named, &end, 10);
	seeds.last = *end == '-' ? strtoul(end + 1, &end, 10) : 0;
	if (*end || !seeds.first || seeds.last < seeds.first)
		fail_msg("TUSSAH_SEEDS=%s: expected a range such as 1-500", named);
	return seeds;
}

#endif
