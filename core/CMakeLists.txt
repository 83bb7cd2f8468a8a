# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
add_library(tussah_core STATIC
  wire/mad.c
  transport/inbound.c
  transport/memory.c
  transport/outbound.c
  transport/pacing.c
  transport/qp.c
  transport/requester.c
  transport/responder.c
  transport/state.c
  wire/packet.c
  wire/roce.c
)
