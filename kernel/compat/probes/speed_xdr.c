// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <rdma/ib_verbs.h>

static_assert(IB_SPEED_XDR);
