# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
add_library(tussah_secrets STATIC secrets.c)
target_link_libraries(tussah_secrets PUBLIC tussah_util)

add_executable(tussah-snapshot capture.c contents.c snapshot.c)
tussah_unite(tussah-snapshot)
target_link_libraries(tussah-snapshot PRIVATE tussah_secrets tussah_snapshot tussah_subnet tussah_roce)

install(TARGETS tussah-snapshot DESTINATION ${TUSSAH_COMMAND_DIR})
tussah_man_pages(tussah-snapshot.1)
