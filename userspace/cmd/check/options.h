/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The command line of `tussah check`. */
#ifndef TUSSAH_CMD_CHECK_OPTIONS_H
#define TUSSAH_CMD_CHECK_OPTIONS_H

#include "userspace/cmd/check/expect.h"
#include "userspace/cmd/check/peer.h"

/* A string is NULL if its option was not given. */
struct check_options {
	const char *device, *baseline, *from;
	bool json, no_traffic, use_cm, save_baseline;
	int seconds;
	struct expectation expect;
	struct check_peer peer;
};

/* Exits after --help, or if the command line is wrong. */
struct check_options check_options_parse(int argc, char **argv);

#endif
