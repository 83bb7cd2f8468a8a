# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
add_library(fuzz_sm_lab STATIC ${PROJECT_SOURCE_DIR}/tests/unit/sm/lab.c
  ${PROJECT_SOURCE_DIR}/tests/unit/sm/quirks.c)
target_link_libraries(fuzz_sm_lab PUBLIC tussah_sm tussah_core)

fuzz_target(name_map tussah_fabric)
fuzz_target(node_agents tussah_core)
fuzz_target(qos_policy fuzz_sm_lab)
fuzz_target(sm_config_files fuzz_sm_lab)
fuzz_target(sm_replies fuzz_sm_lab)
fuzz_target(sm_requests fuzz_sm_lab)
fuzz_target(topology tussah_sm)
fuzz_target(partition_edit tussah_sm)
fuzz_target(sm_saved_health tussah_sm)
fuzz_target(sm_commands fuzz_sm_lab)
