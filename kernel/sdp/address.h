/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A socket's addresses. Whatever its family, they are handled as IPv6, with IPv4 mapped. */
#ifndef TUSSAH_KERNEL_SDP_ADDRESS_H
#define TUSSAH_KERNEL_SDP_ADDRESS_H

#include <net/ipv6.h>
#include <net/sock.h>

union sdp_sockaddr {
	struct sockaddr any;
	struct sockaddr_in ipv4;
	struct sockaddr_in6 ipv6;
};

struct in6_addr sdp_local_address(const struct sock *sk);
struct in6_addr sdp_peer_address(const struct sock *sk);
void sdp_address_set_local(struct sock *sk, const struct in6_addr *address);
void sdp_address_set_remote(struct sock *sk, const struct in6_addr *address, __be16 port);

/* Checks and takes the argument of connect(). */
int sdp_address_set_peer(struct sock *sk, const struct sockaddr *address, int length);

/* Undoes what connecting has set. */
void sdp_address_forget(struct sock *sk);

bool sdp_address_is_wildcard(const struct in6_addr *address);

/* It names one interface, and could be on a wire: no wildcard, loopback or group. */
bool sdp_address_is_routable(const struct in6_addr *address);

/* Whether the socket's binding takes in this address. */
bool sdp_address_covers(const struct sock *sk, const struct in6_addr *address);

void sdp_address_to_sockaddr(union sdp_sockaddr *result, const struct in6_addr *address,
			     __be16 port, int scope);
struct in6_addr sdp_address_from_sockaddr(const union sdp_sockaddr *address);

#endif
