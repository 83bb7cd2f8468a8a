/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Sends one netlink request to the kernel, and reads the answer. */
#ifndef TUSSAH_LIB_ROCE_NETLINK_H
#define TUSSAH_LIB_ROCE_NETLINK_H

#include <netlink/attr.h>
#include <netlink/msg.h>

typedef void netlink_reader(void *context, struct nlmsghdr *reply);

/* Starts a request with the fixed header of its family. It has room for 16 KiB of attributes. */
struct nl_msg *netlink_request(int type, int flags, const void *header, size_t size);

/* Calls `reader`, unless it is NULL, for each reply. Frees the request. Returns 0 or -errno. */
int netlink_call(int protocol, struct nl_msg *request, netlink_reader *reader, void *context);

/* Finds an attribute in a nested one. Returns NULL if it is absent, or if `nest` is NULL. */
struct nlattr *netlink_find(struct nlattr *nest, int type);

#endif
