# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
pkg_check_modules(RUN_FILE_ZLIB REQUIRED IMPORTED_TARGET GLOBAL zlib)
add_library(tussah_survey STATIC
  m_keys.c run_read.c run_write.c scan.c scan_counters.c scan_firmware.c scan_lfts.c
  scan_managers.c scan_recheck.c survey.c take.c)
tussah_unite(tussah_survey)
target_link_libraries(tussah_survey PUBLIC tussah_fabric PRIVATE PkgConfig::RUN_FILE_ZLIB)
