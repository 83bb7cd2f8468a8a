// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/link/udp/udp.h"

#include "userspace/softdev/base/log.h"
#include "userspace/softdev/link/common/broker_client.h"
#include "userspace/softdev/link/common/delayed_ack.h"
#include "userspace/softdev/link/udp/datagram.h"
#include "userspace/softdev/link/udp/gso.h"

#include <stdlib.h>
#include <unistd.h>

/*
 * The datagrams that one recvmmsg() reads. Each may be a whole GRO batch, and no ACK is sent until
 * all have been handled.
 */
#define RECEIVE_SLOTS 4
#define GRO_BATCH_SIZE 65536
/* Without GRO, the rest of a receive buffer goes to the kernel's overhead for each packet. */
#define USABLE_TENTHS 3
#define RETRY_US 10000
/* We retry, because a program that has just ended, or a dead broker, may still hold the port. */
#define FIRST_TRIES 10
#define RECOVERY_TRIES 300

struct udp_socket {
	struct fd_watch watch;
	u8 gid[GID_SIZE]; /* the address that it is bound to */
	u32 device;
	struct list link;     /* on `groups`, for a multicast socket */
	struct list readable; /* on that list while it may hold a datagram */
};

struct udp_receiver {
	/* Indexed like the GID tables. An address that is listed twice has only its first socket.
	 */
	struct udp_socket sockets[SOFT_MAX_DEVICES][SOFT_PORT_MAX_GIDS];
	/* The last socket that had a datagram stays here, so that polling it needs no epoll_wait().
	 */
	struct list readable;
	bool had_some, is_in_batch;

	/* What the last recvmmsg() gave, and how far receive_frame() has got in it. */
	u32 datagram_count, next_datagram;
	u32 left, frame_size;
	const u8 *next_frame;
	u16 ip_id;
	u8 device;
	struct roce_path path;
	struct mmsghdr headers[RECEIVE_SLOTS];
	struct datagram datagrams[RECEIVE_SLOTS];
	u8 frames[RECEIVE_SLOTS][GRO_BATCH_SIZE];
};

static struct list groups = LIST_EMPTY(groups);
static u32 capacity;

/*
 * Reads the readable sockets in turn. After an empty poll we ask for one datagram, since looking
 * for a second would delay the first.
 */
static void read_a_socket(struct udp_receiver *rx, bool polling)
{
	u32 wanted = rx->had_some || !polling ? RECEIVE_SLOTS : 1;
	int received = 0;

	for (struct list *link; received <= 0 && (link = list_pop(&rx->readable));) {
		struct udp_socket *socket = container_of(link, struct udp_socket, readable);
		bool was_last = list_is_empty(&rx->readable);

		received = recvmmsg(socket->watch.fd, rx->headers, wanted, MSG_DONTWAIT, NULL);
		memcpy(rx->path.destination, socket->gid, GID_SIZE);
		rx->device = socket->device;
		if (received > 0 || was_last)
			list_append(&rx->readable, link);
		if (was_last)
			break;
	}
	rx->had_some = received > 0;
	rx->datagram_count = rx->had_some ? received : 0;
	rx->next_datagram = 0;
}

/* Moves on to the next datagram, which may be a GRO batch. Returns false if there is none. */
static bool take_datagram(struct worker *worker, struct udp_receiver *rx)
{
	while (rx->next_datagram < rx->datagram_count) {
		u32 index = rx->next_datagram++;
		struct msghdr *header = &rx->headers[index].msg_hdr;

		rx->left = rx->headers[index].msg_len;
		rx->frame_size = datagram_origin(header, &rx->path) ?: rx->left;
		rx->next_frame = rx->frames[index];
		rx->ip_id = 0;
		datagram_expect(&rx->datagrams[index], header);
		if (softdev_accepts_from(rx->path.source))
			return true;
		count(worker, COUNT_WRONG_SOURCE, 1);
	}
	rx->left = 0;
	return false;
}

static bool receive_frame(struct worker *worker, bool polling, struct link_arrival *arrival)
{
	struct udp_receiver *rx = worker->udp;

	if (!rx->is_in_batch)
		read_a_socket(rx, polling);
	rx->is_in_batch = rx->left || take_datagram(worker, rx);
	if (!rx->is_in_batch)
		return false;
	*arrival = (struct link_arrival){
		.path = &rx->path,
		.frame = rx->next_frame,
		.length = min_u32(rx->left, rx->frame_size),
		.ip_id = rx->ip_id++,
		.device = rx->device,
		.has_icrc = true,
	};
	rx->next_frame += arrival->length;
	rx->left -= arrival->length;
	return true;
}

static void mark_readable(struct fd_watch *watch)
{
	struct udp_socket *socket = container_of(watch, struct udp_socket, watch);

	if (list_is_empty(&socket->readable))
		list_append(&watch->worker->udp->readable, &socket->readable);
}

static void init_socket(struct udp_socket *socket, int fd, u32 device, const u8 gid[GID_SIZE])
{
	socket->device = device;
	socket->watch = (struct fd_watch){ fd, mark_readable, NULL };
	memcpy(socket->gid, gid, GID_SIZE);
	list_init(&socket->readable);
}

static void close_socket(struct udp_socket *socket)
{
	watch_close(&socket->watch);
	list_remove(&socket->readable);
}

int udp_socket(const struct worker *worker, u32 device, u32 gid_index)
{
	int own = worker->udp->sockets[device][gid_index].watch.fd;

	return own >= 0 ? own : workers[0].udp->sockets[device][gid_index].watch.fd;
}

u32 udp_capacity(void)
{
	return capacity;
}

static int start_using(struct worker *worker, struct fd_watch *watch)
{
	int size = 0;

	getsockopt(watch->fd, SOL_SOCKET, SO_RCVBUF, &size, &(socklen_t){ sizeof(size) });
	capacity = size / 10 * USABLE_TENTHS;
	if (softdev.has_raw_link)
		return datagram_drop_all(watch->fd);
	datagram_enable_gro(watch->fd);
	return watch_add(worker, watch);
}

/* If the broker has no socket to spare for a worker, worker 0 gets its packets and forwards them.
 */
static int get_socket(struct worker *worker, u32 device, u32 index, u32 tries)
{
	const struct softdev_gid *gid = &softdev.ports[device].gids[index];
	struct broker_message request = { .request = BROKER_GET_SOCKET, .id = worker->index };
	struct fd_watch *watch = &worker->udp->sockets[device][index].watch;
	int error, fd = -1;

	memcpy(request.address.gid, gid->raw, GID_SIZE);
	request.address.ifindex = gid->ifindex;
	while ((error = broker_call(&request, &fd)) == -EADDRINUSE && tries--) {
		broker_hooks.progress_while_waiting();
		usleep(RETRY_US);
	}
	if (error == -ENOSPC && worker->index)
		return 0;
	if (!error && fd < 0)
		error = -EMFILE;
	if (error == -EADDRINUSE)
		log_error(
			"UDP port %d on %s (%s) is already taken, by kernel rxe or by another user's program; users can share it with --share",
			ROCE_PORT, gid_format(gid->raw).text, softdev.ports[device].netdev);
	else if (error)
		log_error("cannot bind UDP port %d on %s: %s", ROCE_PORT, gid_format(gid->raw).text,
			  strerror(-error));
	if (error)
		return error;
	/* A new broker may have been started during the call, and have given us a socket too. */
	close_socket(&worker->udp->sockets[device][index]);
	init_socket(&worker->udp->sockets[device][index], fd, device, gid->raw);
	return start_using(worker, watch);
}

/* The control worker only sends. */
static int get_all_sockets(struct worker *worker, u32 tries)
{
	int error = 0;

	for (u32 device = 0; device < softdev.device_count && worker != control_worker; device++) {
		const struct softdev_port *port = &softdev.ports[device];

		for (u32 i = 0; i < port->gid_count && !error; i++)
			if (soft_port_find_gid(port, port->gids[i].raw) == (int)i)
				error = get_socket(worker, device, i, tries);
	}
	return error;
}

static void close_sockets(struct worker *worker)
{
	for (u32 device = 0; device < softdev.device_count; device++)
		for (u32 i = 0; i < SOFT_PORT_MAX_GIDS; i++)
			close_socket(&worker->udp->sockets[device][i]);
}

static void restart_sender(struct worker *worker)
{
	gso_reset(worker);
	if (worker != control_worker)
		delayed_ack_share(worker);
}

/* A new broker cannot steer the old SO_REUSEPORT group, so every process moves to a new one. */
static void move_to_new_broker(void)
{
	u32 open_workers = 0;
	int error = 0;

	for_each_worker(worker, (2u << MAX_WORKERS) - 1)
		open_workers |= worker->udp ? worker_bit(worker) : 0;
	for_each_worker(worker, open_workers) {
		gso_reset(worker);
		close_sockets(worker);
	}
	for_each_worker(worker, open_workers)
		error = error ?: get_all_sockets(worker, RECOVERY_TRIES);
	if (error)
		broker_hooks.fail_device();
	/* Packets that were sent during the wait may have cached a socket that was closed. */
	for_each_worker(worker, open_workers)
		restart_sender(worker);
}

static bool has_changed(const struct softdev_port *before, const struct softdev_port *now,
			u32 index)
{
	const struct softdev_gid *old = &before->gids[index], *new = &now->gids[index];

	if (!soft_port_has_gid(before, index) || !soft_port_has_gid(now, index))
		return soft_port_has_gid(before, index) != soft_port_has_gid(now, index);
	return old->ifindex != new->ifindex || memcmp(old->raw, new->raw, GID_SIZE) != 0;
}

static void give_back_sockets(u32 device, u32 index, const struct softdev_gid *gid)
{
	struct broker_message message = { .request = BROKER_RETURN_SOCKETS };

	for_each_worker(worker, qp_workers())
		close_socket(&worker->udp->sockets[device][index]);
	memcpy(message.address.gid, gid->raw, GID_SIZE);
	message.address.ifindex = gid->ifindex;
	broker_post(&message);
}

/* An address whose port is taken is logged, and stays without a socket. */
void udp_follow_addresses(u32 device, const struct softdev_port *before)
{
	const struct softdev_port *now = &softdev.ports[device];

	for_each_worker(worker, all_workers())
		gso_forget_sockets(worker);
	for (u32 i = 0; i < before->gid_count; i++)
		if (soft_port_has_gid(before, i) && has_changed(before, now, i))
			give_back_sockets(device, i, &before->gids[i]);
	for (u32 i = 0; i < now->gid_count; i++) {
		int error = 0;

		if (!has_changed(before, now, i) ||
		    soft_port_find_gid(now, now->gids[i].raw) != (int)i)
			continue;
		for_each_worker(worker, qp_workers())
			error = error ?: get_socket(worker, device, i, FIRST_TRIES);
	}
	/* Packets that were sent during the wait may have cached a socket that was missing. */
	for_each_worker(worker, all_workers())
		gso_forget_sockets(worker);
}

static int open_udp(struct worker *worker)
{
	struct udp_receiver *rx = gso_open(worker) ? NULL : calloc(1, sizeof(*rx));
	int error;

	if (!rx)
		return -ENOMEM;
	list_init(&rx->readable);
	for (u32 i = 0; i < RECEIVE_SLOTS; i++) {
		rx->datagrams[i].data = (struct iovec){ rx->frames[i], sizeof(rx->frames[i]) };
		datagram_expect(&rx->datagrams[i], &rx->headers[i].msg_hdr);
	}
	for (u32 device = 0; device < softdev.device_count; device++)
		for (u32 i = 0; i < SOFT_PORT_MAX_GIDS; i++)
			init_socket(&rx->sockets[device][i], -1, device,
				    softdev.ports[device].gids[i].raw);
	worker->udp = rx;
	error = get_all_sockets(worker, FIRST_TRIES);
	broker_hooks.restore_sockets = move_to_new_broker;
	restart_sender(worker);
	return error;
}

static void drop_group(struct udp_socket *group)
{
	close_socket(group);
	list_remove(&group->link);
	free(group);
}

static void close_udp(struct worker *worker)
{
	gso_close(worker);
	if (!worker->udp)
		return;
	close_sockets(worker);
	if (!worker->index) {
		broker_hooks.restore_sockets = NULL;
		list_for_each(link, &groups)
			drop_group(container_of(link, struct udp_socket, link));
	}
	free(worker->udp);
	worker->udp = NULL;
}

const struct link_ops udp_link = {
	open_udp, close_udp, gso_reserve, gso_commit, gso_flush, receive_frame, gso_place,
};

static int subscribe(int fd, const u8 group[GID_SIZE], u32 ifindex)
{
	struct group_req request = { .gr_interface = ifindex };
	union ip_address address;
	socklen_t length = gid_to_address(group, ROCE_PORT, ifindex, &address);
	int on = 1;

	memcpy(&request.gr_group, &address, length);
	if (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) ||
	    bind(fd, &address.any, length) ||
	    setsockopt(fd, roce_is_ipv4(group) ? IPPROTO_IP : IPPROTO_IPV6, MCAST_JOIN_GROUP,
		       &request, sizeof(request)))
		return -errno;
	return 0;
}

int udp_join(u32 device, const u8 gid[GID_SIZE])
{
	struct udp_socket *group = malloc(sizeof(*group));
	u32 ifindex = softdev.ports[device].ifindex;
	int error;

	if (!group)
		return -ENOMEM;
	init_socket(group, datagram_socket(gid, ifindex), device, gid);
	list_append(&groups, &group->link);
	error = group->watch.fd < 0 ? group->watch.fd : subscribe(group->watch.fd, gid, ifindex);
	if (!error)
		error = softdev.has_raw_link ? datagram_drop_all(group->watch.fd) :
					       watch_add(&workers[0], &group->watch);
	if (error)
		drop_group(group);
	return error;
}

void udp_leave(u32 device, const u8 gid[GID_SIZE])
{
	list_for_each(link, &groups) {
		struct udp_socket *group = container_of(link, struct udp_socket, link);

		if (group->device == device && !memcmp(group->gid, gid, GID_SIZE))
			drop_group(group);
	}
}
