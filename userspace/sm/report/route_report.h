/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What `tussah-sm route` shows. */
#ifndef TUSSAH_SM_REPORT_ROUTE_REPORT_H
#define TUSSAH_SM_REPORT_ROUTE_REPORT_H

#include "userspace/sm/offline.h"
#include "userspace/sm/report/json.h"

/* In each, `after` is the fabric with the failures, or NULL if none was asked for. */
json_object *route_report_describe(const struct offline *before, const struct offline *after);
void route_report_print(FILE *stream, json_object *report);
void route_report_page(FILE *page, const char *title, json_object *report,
		       const struct offline *before, const struct offline *after);

/* In the format of `dump_fts -n`. */
void route_report_tables(FILE *stream, const struct offline *offline);

#endif
