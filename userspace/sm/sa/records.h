/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The records that describe nodes, ports and their tables. */
#ifndef TUSSAH_SM_SA_RECORDS_H
#define TUSSAH_SM_SA_RECORDS_H

#include "userspace/sm/sa/query.h"

void records_find(struct query *query);

#endif
