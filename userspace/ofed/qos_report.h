/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Prints an interface's DCB settings in the lines that scripts expect of mlnx_qos. */
#ifndef TUSSAH_OFED_QOS_REPORT_H
#define TUSSAH_OFED_QOS_REPORT_H

#include "userspace/lib/roce/dcb.h"

#define QOS_KBPS_PER_GBPS 1000000

/* With `all_classes`, it also lists the traffic classes that have no priority. */
void qos_report(const struct dcb_settings *dcb, bool all_classes);

#endif
