# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
add_executable(tussah-status status.c status_host.c status_sdp.c status_soft.c)
target_link_libraries(tussah-status PRIVATE tussah_snapshot tussah_soft tussah_crc)

install(TARGETS tussah-status DESTINATION ${TUSSAH_COMMAND_DIR})
tussah_man_pages(tussah-status.1)
