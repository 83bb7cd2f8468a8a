# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
set(TUSSAH_UNIT_DIR lib/systemd/system CACHE STRING "Where systemd units are installed")

add_library(tussah_storage STATIC
  action.c backing.c change.c configfs.c disks.c iser.c lio.c names.c nfs.c nvme.c ports.c
  protocol.c records.c srp.c)
target_link_libraries(tussah_storage PUBLIC tussah_host)

add_executable(tussah-storage listing.c main.c request.c)
target_link_libraries(tussah-storage PRIVATE tussah_storage)

configure_file(tussah-storage.service.in tussah-storage.service @ONLY)

install(TARGETS tussah-storage DESTINATION ${TUSSAH_COMMAND_DIR})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tussah-storage.service DESTINATION ${TUSSAH_UNIT_DIR})
tussah_man_pages(tussah-storage.8)
