// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/link/udp/request_socket.h"

#include "core/cm/message.h"
#include "userspace/softdev/link/udp/datagram.h"

#include <linux/errqueue.h>
#include <stdlib.h>

/* There is one for each address that we have connected from. */
struct request_socket {
	struct fd_watch watch;
	struct list link;
	u8 gid[GID_SIZE];
	u32 ifindex;
	u16 port;
	void (*on_refusal)(const u8 *frame);
};

static struct list request_sockets = LIST_EMPTY(request_sockets);

static bool is_port_unreachable(struct msghdr *header)
{
	for (struct cmsghdr *item = CMSG_FIRSTHDR(header); item; item = CMSG_NXTHDR(header, item)) {
		struct sock_extended_err error;

		if (item->cmsg_type != (item->cmsg_level == IPPROTO_IP ? IP_RECVERR : IPV6_RECVERR))
			continue;
		memcpy(&error, CMSG_DATA(item), sizeof(error));
		return error.ee_errno == ECONNREFUSED;
	}
	return false;
}

/* Each error is also reported in SO_ERROR, which would fail the next send. */
static void clear_pending_error(int fd)
{
	int error;

	getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){ sizeof(error) });
}

static void read_error(struct fd_watch *watch)
{
	u8 frame[CM_FRAME_SIZE];
	struct iovec data = { frame, sizeof(frame) };
	struct cmsghdr control[16];
	struct msghdr header = { .msg_iov = &data,
				 .msg_iovlen = 1,
				 .msg_control = control,
				 .msg_controllen = sizeof(control) };

	clear_pending_error(watch->fd);
	if (recvmsg(watch->fd, &header, MSG_ERRQUEUE) == CM_FRAME_SIZE &&
	    is_port_unreachable(&header))
		container_of(watch, struct request_socket, watch)->on_refusal(frame);
}

static void close_request_socket(struct request_socket *socket)
{
	watch_close(&socket->watch);
	list_remove(&socket->link);
	free(socket);
}

static struct request_socket *request_socket_for(const u8 gid[GID_SIZE], u32 ifindex)
{
	struct request_socket *socket;
	bool ipv4 = roce_is_ipv4(gid);

	list_for_each(link, &request_sockets) {
		socket = container_of(link, struct request_socket, link);
		if (socket->ifindex == ifindex && !memcmp(socket->gid, gid, GID_SIZE))
			return socket;
	}
	socket = calloc(1, sizeof(*socket));
	if (!socket)
		return NULL;
	memcpy(socket->gid, gid, GID_SIZE);
	socket->ifindex = ifindex;
	socket->watch.fd = datagram_tx_socket(gid, ifindex, ROCE_HOP_LIMIT, &socket->port);
	socket->watch.ready = read_error;
	list_append(&request_sockets, &socket->link);
	if (socket->watch.fd >= 0 &&
	    !setsockopt(socket->watch.fd, ipv4 ? IPPROTO_IP : IPPROTO_IPV6,
			ipv4 ? IP_RECVERR : IPV6_RECVERR, &(int){ 1 }, sizeof(int)) &&
	    !watch_add(control_worker, &socket->watch))
		return socket;
	close_request_socket(socket);
	return NULL;
}

bool request_socket_send(const struct link_envelope *envelope, const u8 *frame)
{
	struct roce_path path = envelope->path;
	struct request_socket *socket =
		request_socket_for(path.source, softdev.ports[envelope->device].ifindex);
	u8 copy[CM_FRAME_SIZE];
	struct datagram datagram = { .data = { copy, sizeof(copy) } };
	struct msghdr header;

	if (!socket)
		return false;
	socket->on_refusal = envelope->on_refusal;
	path.source_port = socket->port;
	memcpy(copy, frame, sizeof(copy));
	roce_append_icrc(&path, 0, copy, sizeof(copy));
	datagram_address(&datagram, &header, &path, socket->ifindex);
	clear_pending_error(socket->watch.fd);
	return sendmsg(socket->watch.fd, &header, 0) >= 0;
}

void request_sockets_close(void)
{
	list_for_each(link, &request_sockets)
		close_request_socket(container_of(link, struct request_socket, link));
}
