/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Replaces two functions of the C library, so that a fuzzed name or address reaches no network. */
#ifndef TUSSAH_TESTS_FUZZ_OFFLINE_H
#define TUSSAH_TESTS_FUZZ_OFFLINE_H

#include <errno.h>
#include <netdb.h>

/* The link option FUZZ_OFFLINE of CMakeLists.txt puts these in their place. */
int __real_getaddrinfo(const char *host, const char *service, const struct addrinfo *hints,
		       struct addrinfo **found);

int __wrap_getaddrinfo(const char *host, const char *service, const struct addrinfo *hints,
		       struct addrinfo **found)
{
	struct addrinfo numeric = *hints;

	numeric.ai_flags |= AI_NUMERICHOST;
	return __real_getaddrinfo(host, service, &numeric, found);
}

int __wrap_connect(int fd, const struct sockaddr *address, socklen_t size)
{
	(void)fd, (void)address, (void)size;
	errno = ENETUNREACH;
	return -1;
}

#endif
