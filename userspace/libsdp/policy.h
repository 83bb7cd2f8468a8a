/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What this process's environment and rules ask for, read at the first need. */
#ifndef TUSSAH_LIBSDP_POLICY_H
#define TUSSAH_LIBSDP_POLICY_H

#include "userspace/libsdp/rules.h"

union endpoint {
	struct sockaddr any;
	struct sockaddr_in ipv4;
	struct sockaddr_in6 ipv6;
};

static inline uint16_t endpoint_port(const union endpoint *endpoint)
{
	return ntohs(endpoint->ipv4.sin_port);
}

enum transport policy_choose(enum role role, const union endpoint *endpoint);

/* Logs what became of a socket, and why if `error` is not 0. It keeps errno. */
void policy_report(enum role role, const union endpoint *endpoint, const char *outcome, int error);

#endif
