# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
add_library(test_sm_lab STATIC lab.c quirks.c)
target_link_libraries(test_sm_lab PUBLIC tussah_sm tussah_core)

unit_test(sm_faults test_sm_lab)
unit_test(sm_sweeps test_sm_lab)
unit_test(sm_files test_sm_lab)
unit_test(sm_queries test_sm_lab)
unit_test(sm_speeds test_sm_lab)
unit_test(sm_quirks test_sm_lab)
unit_test(sm_routing test_sm_lab)
unit_test(sm_unmet_settings test_sm_lab)
unit_test(node tussah_core)
unit_test(node_names tussah_fabric)
