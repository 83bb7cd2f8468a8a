/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Takes a survey of the simulated fabric, through the SM's port. The SM, if there is one, answers
 * SMInfo and SA queries meanwhile, but does not sweep. So it repairs no fault that a test planted.
 */
#ifndef TUSSAH_TESTS_UNIT_SURVEY_LAB_SURVEY_H
#define TUSSAH_TESTS_UNIT_SURVEY_LAB_SURVEY_H

#include "tests/unit/sm/lab.h"
#include "userspace/lib/survey/take.h"

struct lab_surveyor {
	struct lab *lab;
	struct survey_options options;
	/* Optional. Sees each request, and returns true if it has made it into the response. */
	bool (*answer)(struct lab *lab, u16 lid, u8 *mad);

	/* Counts. */
	u64 gets, others, sent_of_class[256];

	struct mad_transport transport;
	struct mad_incoming *answers;
	u32 answer_count;
};

/* Returns what survey_take() does. */
int lab_survey_with(struct lab_surveyor *surveyor, struct survey *survey);

/* Reads everything, with two samples of the counters unless `interval_ms` is 0. */
struct survey lab_survey(struct lab *lab, u32 interval_ms);

/* A fat tree that is up: H0 to H63, four on each of the leaves S0 to S15. */
struct lab *lab_running_tree(const char *settings, const char *partitions);

/* A port by its node's description, or NULL if the survey lacks that node. */
struct fabric_port *lab_surveyed_port(const struct survey *survey, const char *name, u32 port);

#endif
