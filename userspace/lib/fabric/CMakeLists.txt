# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
add_library(tussah_fabric STATIC
  adaptive_routing.c fdr10.c
  agents.c convert.c counters.c discovery.c fabric.c fat_tree.c graph.c mad_sender.c name_map.c names.c node_index.c
  route_check.c
  topology.c topology_parse.c topology_write.c)
tussah_unite(tussah_fabric)
target_link_libraries(tussah_fabric PUBLIC tussah_wire tussah_util Threads::Threads)

# A library of its own, so that only programs that send MADs depend on libibumad.
add_library(tussah_local_port STATIC local_port.c local_port_choice.c)
target_link_libraries(tussah_local_port PUBLIC tussah_fabric PkgConfig::UMAD)
