/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* `tussah diag --html`: the verdict, the findings and the map, on one page. */
#ifndef TUSSAH_DIAG_PAGE_H
#define TUSSAH_DIAG_PAGE_H

#include "userspace/diag/print.h"

/* Returns 0, or -errno after a message. */
int diag_write_page(const struct diag_run *run, const char *path);

#endif
