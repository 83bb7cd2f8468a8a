# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

# A library of its own, so that tests can link it.
add_library(tussah_cabling STATIC cabling.c csv.c plan.c plan_csv.c)
tussah_unite(tussah_cabling)
target_link_libraries(tussah_cabling PUBLIC tussah_fabric)

add_executable(tussah-diag
  between.c diff.c expect.c main.c main_inputs.c monitor.c options.c page.c print.c print_json.c
  slurm.c source.c topology.c)
tussah_unite(tussah-diag)
target_link_libraries(tussah-diag PRIVATE
  tussah_cabling tussah_views tussah_survey tussah_local_port)

install(TARGETS tussah-diag DESTINATION ${TUSSAH_COMMAND_DIR})
configure_file(tussah-diag-monitor.service.in tussah-diag-monitor.service @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tussah-diag-monitor.service DESTINATION ${TUSSAH_UNIT_DIR})
install(FILES 99-tussah-diag.preset DESTINATION ${TUSSAH_PRESET_DIR})
install(FILES alerts.yml DESTINATION ${CMAKE_INSTALL_DATADIR}/tussah/prometheus)
tussah_man_pages(tussah-diag.1)
