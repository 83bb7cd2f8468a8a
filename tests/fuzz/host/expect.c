// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/cmd/check/expect.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
	char *list = memcpy(memory_alloc(length + 1, 1), bytes, length);
	const struct check_links no_links = { 0 };
	struct expectation expectation = { 0 };
	struct findings findings = { 0 };

	/* Nothing that is accepted lets a host with no port pass. */
	if (!expect_parse(&expectation, list)) {
		expect_diagnose(&findings, &expectation, &no_links);
		if (!findings_count(&findings, "expect", FINDING_FAIL))
			abort();
	}
	findings_free(&findings);
	free(list);
	return 0;
}
