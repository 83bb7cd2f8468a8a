// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/roce/netlink.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "userspace/lib/util/messages.h"

#define REQUEST_SIZE 16384
/* The kernel puts no more than this into one datagram of a dump. */
#define REPLY_SIZE 32768
#define UNFINISHED 1

struct nl_msg *netlink_request(int type, int flags, const void *header, size_t size)
{
	struct nl_msg *request = nlmsg_alloc_size(REQUEST_SIZE);

	if (!request || !nlmsg_put(request, 0, 1, type, 0, NLM_F_REQUEST | NLM_F_ACK | flags) ||
	    (size && nlmsg_append(request, (void *)header, size, NLMSG_ALIGNTO)))
		message_exit(EXIT_FAILURE, "out of memory");
	return request;
}

/* libnl's own loop is not used, because it would translate the kernel's errno. */
static int receive_replies(int fd, netlink_reader *reader, void *context)
{
	_Alignas(struct nlmsghdr) char buffer[REPLY_SIZE];
	struct nlmsghdr *reply = (struct nlmsghdr *)buffer;
	int left = (int)recv(fd, buffer, sizeof(buffer), MSG_TRUNC), error = 0;

	if (left < 0 || left > REPLY_SIZE)
		return left < 0 ? -errno : -EMSGSIZE;
	for (; nlmsg_ok(reply, left); reply = nlmsg_next(reply, &left)) {
		if (reply->nlmsg_type == NLMSG_ERROR || reply->nlmsg_type == NLMSG_DONE) {
			memcpy(&error, nlmsg_data(reply), sizeof(error));
			return error < 0 ? error : 0;
		}
		if (reader)
			reader(context, reply);
	}
	return UNFINISHED;
}

int netlink_call(int protocol, struct nl_msg *request, netlink_reader *reader, void *context)
{
	const struct nlmsghdr *header = nlmsg_hdr(request);
	int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, protocol);
	int result = fd < 0 || send(fd, header, header->nlmsg_len, 0) < 0 ? -errno : UNFINISHED;

	nlmsg_free(request);
	while (result == UNFINISHED)
		result = receive_replies(fd, reader, context);
	if (fd >= 0)
		close(fd);
	return result;
}

struct nlattr *netlink_find(struct nlattr *nest, int type)
{
	return nest ? nla_find(nla_data(nest), nla_len(nest), type) : NULL;
}
