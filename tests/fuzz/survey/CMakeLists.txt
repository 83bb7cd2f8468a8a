# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
fuzz_target(m_keys tussah_survey)
fuzz_target(saved_run tussah_examine tussah_survey)
fuzz_target(survey_replies fuzz_sm_lab tussah_examine tussah_survey)
target_sources(fuzz_survey_replies PRIVATE ${PROJECT_SOURCE_DIR}/tests/unit/survey/lab_survey.c)
