/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The options of `tussah diag` without a subcommand. */
#ifndef TUSSAH_DIAG_OPTIONS_H
#define TUSSAH_DIAG_OPTIONS_H

#include "userspace/diag/source.h"

struct diag_options {
	struct diag_source source;
	const char *between[2], *expect, *hosts, *html, *save, *since; /* NULL if not given */
	u32 interval_ms;
	bool json, all;
};

/* Exits after --help, or if the command line is wrong. */
void diag_parse_options(struct diag_options *options, int argc, char **argv);

#endif
