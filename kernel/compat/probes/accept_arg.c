// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <net/sock.h>

static_assert(sizeof(struct proto_accept_arg));
