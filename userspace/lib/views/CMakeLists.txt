# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
add_library(tussah_views STATIC labels.c map.c metrics.c)
target_link_libraries(tussah_views PUBLIC tussah_examine)
