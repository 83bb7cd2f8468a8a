/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The spanning trees that multicast groups share. */
#ifndef TUSSAH_SM_ROUTING_TREES_H
#define TUSSAH_SM_ROUTING_TREES_H

#include "userspace/sm/routing/routes.h"

void trees_grow(struct routes *routes);

#endif
