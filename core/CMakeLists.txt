# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
add_library(tussah_wire STATIC
  wire/ethernet.c wire/ip_id.c wire/lrh.c wire/mad.c wire/packet.c wire/roce.c wire/sa.c wire/smp.c)

add_library(tussah_cm STATIC cm/connection.c cm/ip_header.c cm/message.c)
target_link_libraries(tussah_cm PUBLIC tussah_wire)

# The whole core, for the tests. No program links it: the software device compiles the transport
# with its own flags, and the rest runs only in the kernel.
add_library(tussah_core STATIC EXCLUDE_FROM_ALL
  node/attributes.c node/directed.c node/forward.c node/node.c node/pma.c node/port_info.c
  node/sma.c
  sdp/message.c sdp/stream.c
  transport/inbound.c transport/memory.c transport/outbound.c transport/pacing.c transport/qp.c
  transport/requester.c transport/responder.c transport/state.c
  wire/tunnel.c)
target_link_libraries(tussah_core PUBLIC tussah_cm)
