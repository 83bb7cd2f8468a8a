// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <net/sock.h>

static_assert(offsetof(struct proto, ipv6_pinfo_offset));
