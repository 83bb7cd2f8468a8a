# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
add_library(test_examine_shapes STATIC shapes.c)
target_link_libraries(test_examine_shapes PUBLIC tussah_examine tussah_survey test_sm_lab)

unit_test(diag_cabling test_examine_shapes)
unit_test(diag_findings test_examine_shapes)
unit_test(diag_planted test_examine_shapes)
