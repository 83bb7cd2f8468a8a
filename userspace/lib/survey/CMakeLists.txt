# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
add_library(tussah_survey STATIC survey.c)
tussah_unite(tussah_survey)
target_link_libraries(tussah_survey PUBLIC tussah_fabric)
