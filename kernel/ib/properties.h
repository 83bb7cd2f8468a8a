/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What an adapter says of itself and its ports, to the RDMA core and to management packets. */
#ifndef TUSSAH_KERNEL_IB_PROPERTIES_H
#define TUSSAH_KERNEL_IB_PROPERTIES_H

#include "kernel/ib/adapter.h"

void tib_properties_attach(struct ib_device *ib);

#endif
