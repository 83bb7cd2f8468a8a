# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
add_executable(tussah-diag
  main.c options.c print.c source.c)
tussah_unite(tussah-diag)
target_link_libraries(tussah-diag PRIVATE
  tussah_survey tussah_routing tussah_report tussah_local_port)

install(TARGETS tussah-diag DESTINATION ${TUSSAH_COMMAND_DIR})
tussah_man_pages(tussah-diag.1)
