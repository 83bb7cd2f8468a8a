/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What `tussah-sm route` shows. */
#ifndef TUSSAH_SM_REPORT_ROUTE_REPORT_H
#define TUSSAH_SM_REPORT_ROUTE_REPORT_H

#include <stdio.h>

#include "userspace/sm/offline.h"

/* In these three, `after` is the fabric with the failures, or NULL if none was asked for. */
void route_report_print(FILE *stream, const struct offline *before, const struct offline *after);
void route_report_page(FILE *page, const char *title, const struct offline *before,
		       const struct offline *after);
void route_report_svg(FILE *stream, const struct offline *before, const struct offline *after);

/* Writes the unicast tables in the format of `dump_fts -n`. */
void route_report_tables(FILE *stream, const struct offline *offline);

#endif
