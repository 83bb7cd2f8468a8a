// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/cmd/check/baseline.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
	const struct check_links no_links = { 0 };
	const struct host_info empty_host = { 0 };
	struct host_baseline baseline = { 0 };
	struct findings findings = { 0 };
	struct text text;

	/* A host that has nothing has lost all that a valid baseline lists. */
	if (!text_from_memory(&text, "fuzz", bytes, length) && !baseline_parse(&text, &baseline)) {
		baseline_diagnose(&findings, &baseline, &empty_host, &no_links, NULL);
		if (findings_count(&findings, NULL, FINDING_FAIL) !=
		    baseline.ports.count + baseline.adapter_count)
			abort();
	}
	findings_free(&findings);
	baseline_free(&baseline);
	text_close(&text);
	return 0;
}
