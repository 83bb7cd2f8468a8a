# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
pkg_check_modules(JSON_C REQUIRED IMPORTED_TARGET GLOBAL json-c)
add_library(tussah_report STATIC drawing.c fields.c html.c json.c json_parse.c layout.c report.c)
target_link_libraries(tussah_report PUBLIC tussah_util PkgConfig::JSON_C m)
