# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
add_executable(tussah-diag
  main.c main_inputs.c options.c print.c print_json.c source.c)
tussah_unite(tussah-diag)
target_link_libraries(tussah-diag PRIVATE
  tussah_examine tussah_survey tussah_local_port)

install(TARGETS tussah-diag DESTINATION ${TUSSAH_COMMAND_DIR})
tussah_man_pages(tussah-diag.1)
