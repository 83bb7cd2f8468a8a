# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
pkg_check_modules(LIBNL REQUIRED IMPORTED_TARGET GLOBAL libnl-3.0)

add_library(tussah_roce STATIC
  change.c cm_defaults.c counters.c dcb.c gids.c judge.c netdev.c netlink.c read.c roce.c
  setting.c users.c)
tussah_unite(tussah_roce)
target_link_libraries(tussah_roce PUBLIC tussah_host PkgConfig::LIBNL)
