# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
add_library(test_endpoint OBJECT endpoint.c)
unit_test(transport_rules test_endpoint tussah_core)
unit_test(transport_simulation test_endpoint tussah_core tussah_crc)
unit_test(wire tussah_core tussah_crc)
unit_test(route_headers tussah_core)
unit_test(ethernet_frames tussah_wire tussah_crc)
unit_test(ip_id tussah_wire tussah_crc)
target_sources(test_transport_simulation PRIVATE short_cuts.c)
