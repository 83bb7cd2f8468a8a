/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* --peer: has `tussah perf` move verified traffic between one port and another host. */
#ifndef TUSSAH_CMD_CHECK_PEER_H
#define TUSSAH_CMD_CHECK_PEER_H

#include "userspace/cmd/check/traffic.h"

struct check_peer {
	const char *host;
	const char *device; /* NAME[:PORT] there, or NULL to let it choose */
	const char *ssh;    /* the command that reaches it, or NULL */
};

/* Runs the test and adds a "peer" finding. */
void peer_check(struct findings *findings, const struct traffic_target *target,
		const struct check_peer *peer, int seconds);

#endif
