// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <rdma/ib_verbs.h>

static_assert(__same_type(((const struct ib_device_ops *)0)->query_port,
			  int (*)(struct ib_device *, u32, struct ib_port_attr *)));
