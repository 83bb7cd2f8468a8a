/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* MultiPathRecord (IBA 15.2.5.20): one request for the paths between two lists of ports. */
#ifndef TUSSAH_SM_SA_MULTIPATH_H
#define TUSSAH_SM_SA_MULTIPATH_H

#include "userspace/sm/sa/query.h"

void multipath_find(struct query *query);

#endif
