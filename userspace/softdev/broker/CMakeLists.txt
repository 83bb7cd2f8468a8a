# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
add_executable(tussah-broker
  claims.c clients.c dispatch.c held.c main.c raw_ports.c scratch.c udp_groups.c)
tussah_unite(tussah-broker)
target_link_libraries(tussah-broker PRIVATE tussah_cm tussah_datagram tussah_packet_socket tussah_crc)
install(TARGETS tussah-broker DESTINATION ${TUSSAH_COMMAND_DIR})
