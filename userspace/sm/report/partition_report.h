/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Shows partitions and their members on a fabric, as text or JSON. Switches are left out. */
#ifndef TUSSAH_SM_REPORT_PARTITION_REPORT_H
#define TUSSAH_SM_REPORT_PARTITION_REPORT_H

#include <stdio.h>

#include "userspace/lib/fabric/fabric.h"
#include "userspace/sm/config/partitions.h"

/* Shows one partition with each of its ports, or all partitions if `pkey` is 0. */
void partition_report_list(FILE *stream, const struct fabric *fabric,
			   const struct partitions *partitions, u16 pkey, bool json);

/* Shows a partition, which may be gone, after an edit. `path` is NULL if nothing changed. */
void partition_report_edit(FILE *stream, const struct fabric *fabric,
			   const struct partitions *partitions, u16 pkey, const char *path,
			   bool json);

#endif
