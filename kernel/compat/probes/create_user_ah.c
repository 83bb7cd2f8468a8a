// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <rdma/ib_verbs.h>

static_assert(offsetof(const struct ib_device_ops, create_user_ah));
