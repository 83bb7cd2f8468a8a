/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* --expect: how many active ports a host must have, and how fast. */
#ifndef TUSSAH_CMD_CHECK_EXPECT_H
#define TUSSAH_CMD_CHECK_EXPECT_H

#include "userspace/cmd/check/links.h"

#define EXPECT_MAX_GROUPS 16
#define EXPECT_MAX_PORTS 1024

/* A zeroed struct expects nothing. The groups are kept with the fastest first. */
struct expectation {
	struct expected_ports {
		size_t count;
		int64_t rate_mbps; /* 0 for any */
	} groups[EXPECT_MAX_GROUPS];
	size_t count;
};

/* Adds a list such as "8x400G,2x100G" or "2". Returns 0 or -EINVAL. */
int expect_parse(struct expectation *expectation, const char *list);

/* Adds the finding "expect". No port counts for more than one group. */
void expect_diagnose(struct findings *findings, const struct expectation *expectation,
		     const struct check_links *links);

#endif
