// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A survey of a fabric whose responses are corrupt must be safe to examine. */
#include "tests/fuzz/sm/spoil.h"
#include "tests/unit/survey/lab_survey.h"
#include "userspace/lib/examine/examine.h"

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	struct script script = { bytes, size, 0 };
	struct lab *lab = lab_fat_tree(5, 4);
	struct lab_surveyor surveyor = { .lab = lab, .options.scope = SURVEY_EVERYTHING };
	struct survey survey;

	lab_start(lab, NULL, "Default, ipoib: ALL=full;");
	lab_run(lab, 2000);
	lab->context = &script;
	lab->on_reply = spoil;
	surveyor.options.scope.interval_ms = 1000;
	if (!lab_survey_with(&surveyor, &survey)) {
		struct diag_result result =
			diag_examine(&(struct diag_request){ .survey = &survey });

		diag_result_free(&result);
	}
	survey_free(&survey);
	lab_free(lab);
	return 0;
}
