# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
add_library(tussah_routing STATIC balance.c cheapest.c choices.c compute_nodes.c loads.c
  order.c port_sets.c relieve.c repair.c routes.c trees.c)
tussah_unite(tussah_routing)
target_link_libraries(tussah_routing PUBLIC tussah_fabric Threads::Threads)
