# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
add_library(tussah_examine STATIC
  absent.c cabling.c common_causes.c examine.c firmware.c forwarding.c links.c managers.c
  membership.c port_counters.c reach.c result.c tree.c)
tussah_unite(tussah_examine)
target_link_libraries(tussah_examine PUBLIC tussah_routing tussah_report)
