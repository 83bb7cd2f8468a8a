# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
add_library(tussah_core STATIC
  wire/mad.c
  wire/packet.c
)
