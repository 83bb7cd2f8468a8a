# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
add_library(test_lab_survey STATIC lab_survey.c)
target_link_libraries(test_lab_survey PUBLIC test_sm_lab tussah_survey)

unit_test(survey_counters test_lab_survey)
unit_test(survey_files test_lab_survey)
unit_test(survey_take test_lab_survey)
