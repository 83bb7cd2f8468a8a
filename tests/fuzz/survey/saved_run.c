// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Any saved run or dump that is accepted must be safe to examine. */
#include "userspace/lib/examine/examine.h"
#include "userspace/lib/survey/run_file.h"

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	struct diag_result result;
	struct survey survey;
	struct string error;

	if (survey_parse(&survey, "f", bytes, size, &error))
		return 0;
	result = diag_examine(&(struct diag_request){ .survey = &survey });
	diag_result_free(&result);
	survey_free(&survey);
	return 0;
}
