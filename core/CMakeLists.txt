# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
add_library(tussah_core STATIC
  cm/connection.c
  cm/ip_header.c
  cm/message.c
  node/attributes.c
  node/directed.c
  node/forward.c
  node/node.c
  node/pma.c
  node/port_info.c
  node/sma.c
  transport/inbound.c
  transport/memory.c
  transport/outbound.c
  transport/pacing.c
  transport/qp.c
  transport/requester.c
  transport/responder.c
  transport/state.c
  wire/mad.c
  wire/lrh.c
  wire/packet.c
  wire/tunnel.c
  wire/roce.c
  wire/sa.c
  wire/smp.c
)
