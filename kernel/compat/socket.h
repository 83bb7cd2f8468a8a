/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The socket layer, as the newest kernel has it. See rdma.h for the HAVE_ names. */
#ifndef TUSSAH_KERNEL_COMPAT_SOCKET_H
#define TUSSAH_KERNEL_COMPAT_SOCKET_H

#include <linux/uio.h>
#include <net/sock.h>

#include "probes.h"

/* The last parameters of proto_ops.accept: declared, passed on, and the file flags among them. */
#ifdef HAVE_ACCEPT_ARG
#define COMPAT_ACCEPT_PARAMETERS struct proto_accept_arg *arg
#define COMPAT_ACCEPT_ARGUMENTS arg
#define COMPAT_ACCEPT_FLAGS (arg->flags)
#else
#define COMPAT_ACCEPT_PARAMETERS int flags, bool kern
#define COMPAT_ACCEPT_ARGUMENTS flags, kern
#define COMPAT_ACCEPT_FLAGS flags
#endif

#ifdef HAVE_SOCKADDR_UNSIZED
#define compat_sockaddr struct sockaddr_unsized
#else
#define compat_sockaddr struct sockaddr
#endif

/* Older kernels take the struct ipv6_pinfo to end the socket. */
static inline void compat_set_pinfo_offset(struct proto *proto, size_t offset)
{
#ifdef HAVE_IPV6_PINFO_OFFSET
	proto->ipv6_pinfo_offset = offset;
#endif
}

/* Where the iterator points in a program's memory, or NULL if it is over the kernel's. */
static inline void __user *compat_iter_address(const struct iov_iter *iter)
{
#ifdef HAVE_ITER_UBUF
	if (iter_is_ubuf(iter))
		return iter->ubuf + iter->iov_offset;
#endif
	if (!iter_is_iovec(iter))
		return NULL;
#ifdef HAVE_ITER_IOV_ADDR
	return iter_iov_addr(iter);
#else
	return iter->iov->iov_base + iter->iov_offset;
#endif
}

#endif
