# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
add_library(tussah_roce_store STATIC request.c store.c)
target_link_libraries(tussah_roce_store PUBLIC tussah_roce)

add_executable(tussah-roce actions.c job.c main.c show.c)
tussah_unite(tussah-roce)
target_link_libraries(tussah-roce PRIVATE tussah_roce_store tussah_rdma)
configure_file(tussah-roce@.service.in tussah-roce@.service @ONLY)

install(TARGETS tussah-roce DESTINATION ${TUSSAH_COMMAND_DIR})
# It lies beside the Perl modules that it uses, and is in their package.
install(PROGRAMS keep-mtu DESTINATION ${CMAKE_INSTALL_DATADIR}/tussah/perl)
install(FILES 90-tussah-roce.rules DESTINATION ${TUSSAH_UDEV_RULES_DIR})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tussah-roce@.service DESTINATION ${TUSSAH_UNIT_DIR})
tussah_man_pages(tussah-roce.8)
