// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Port 4791 of each address is a SO_REUSEPORT group with one socket for each endpoint. A BPF
 * program picks the socket by the top bits of the destination QP. The kernel renumbers a group when
 * a member closes, so we keep every socket open, give clients duplicates, and reuse those that are
 * free. Socket 0 gets the packets for QP1 and for nobody, and we read it ourselves.
 */
#include "userspace/softdev/broker/broker.h"
#include "userspace/softdev/link/udp/datagram.h"

#include <linux/filter.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#define BTH_QPN_OFFSET 5
#define MAX_STALE_PACKETS 100000
/*
 * Each slot can have a socket for worker 0, and there are this many for other workers. The program
 * then fits the smallest default of net.core.optmem_max.
 */
#define MAX_EXTRA_SOCKETS 128
#define MAX_SOCKETS (SLOT_LIMIT + MAX_EXTRA_SOCKETS)

struct udp_group {
	struct list link;
	struct broker_watch own;
	u8 gid[GID_SIZE];
	u32 ifindex;
	u32 socket_count;
	struct {
		int fd;
		u32 endpoint; /* 0 while it is free */
	} sockets[MAX_SOCKETS];
};

static struct list groups = LIST_EMPTY(groups);

/* Several interfaces can have the same link-local address. An `ifindex` of 0 matches any. */
static struct udp_group *find(const u8 gid[GID_SIZE], u32 ifindex)
{
	list_for_each(link, &groups) {
		struct udp_group *group = container_of(link, struct udp_group, link);

		if (!memcmp(group->gid, gid, GID_SIZE) &&
		    (!ifindex || ifindex == group->ifindex || !gid_is_link_local(gid)))
			return group;
	}
	return NULL;
}

static int bound_socket(const struct udp_group *group, int shared)
{
	int fd = datagram_socket(group->gid, group->ifindex), error;
	union ip_address local;
	socklen_t length = gid_to_address(group->gid, ROCE_PORT, group->ifindex, &local);

	if (fd < 0)
		return fd;
	if (!setsockopt(fd, SOL_SOCKET, SO_REUSEPORT, &shared, sizeof(shared)) &&
	    !bind(fd, &local.any, length))
		return fd;
	error = errno;
	close(fd);
	return -error;
}

static int add_socket(struct udp_group *group)
{
	int fd = bound_socket(group, true);

	if (fd >= 0)
		group->sockets[group->socket_count++].fd = fd;
	return fd;
}

/* Returns the index of the endpoint's socket, or 0. Endpoint 0 finds a free one. */
static u32 find_socket(const struct udp_group *group, u32 endpoint)
{
	for (u32 i = 1; i < group->socket_count; i++)
		if (group->sockets[i].endpoint == endpoint)
			return i;
	return 0;
}

/* Counts the sockets in use: those of other workers than 0 if `extra`, and otherwise the rest. */
static u32 count_sockets(const struct udp_group *group, bool extra)
{
	u32 found = 0;

	for (u32 i = 1; i < group->socket_count; i++)
		found += group->sockets[i].endpoint &&
			 !!WORKER_OF_ENDPOINT(group->sockets[i].endpoint) == extra;
	return found;
}

static struct sock_filter *add_choices(struct sock_filter *step, const struct udp_group *group,
				       bool extra)
{
	for (u32 i = 1; i < group->socket_count; i++) {
		u32 endpoint = group->sockets[i].endpoint;

		if (!endpoint || !!WORKER_OF_ENDPOINT(endpoint) != extra)
			continue;
		*step++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, endpoint, 0, 1);
		*step++ = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, i);
	}
	return step;
}

/* The program looks for the endpoint, and then for worker 0 of its slot. */
static int steer(const struct udp_group *group)
{
	struct sock_filter steps[2 * MAX_SOCKETS + 4] = {
		BPF_STMT(BPF_LD | BPF_H | BPF_ABS, BTH_QPN_OFFSET),
		BPF_STMT(BPF_ALU | BPF_RSH | BPF_K, 4),
	};
	struct sock_filter *step = add_choices(steps + 2, group, true);
	struct sock_fprog program = { .filter = steps };

	*step++ = (struct sock_filter)BPF_STMT(BPF_ALU | BPF_AND | BPF_K, -MAX_WORKERS);
	step = add_choices(step, group, false);
	*step++ = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, 0);
	program.len = step - steps;
	return setsockopt(group->own.fd, SOL_SOCKET, SO_ATTACH_REUSEPORT_CBPF, &program,
			  sizeof(program)) ?
		       -errno :
		       0;
}

static void receive(struct broker_watch *source, u32 events)
{
	const struct udp_group *group = container_of(source, struct udp_group, own);
	struct cm_frame frame = { 0 };
	struct datagram datagram = { .data = { frame.bytes, sizeof(frame.bytes) } };
	struct msghdr header;

	(void)events;
	datagram_expect(&datagram, &header);
	if (recvmsg(source->fd, &header, MSG_TRUNC) != CM_FRAME_SIZE)
		return;
	datagram_origin(&header, &frame.path);
	memcpy(frame.path.destination, group->gid, GID_SIZE);
	if (raw_port_has_address(group->gid)) {
		/* The packet socket gives all clients what comes from this host. */
		if (find(frame.path.source, group->ifindex))
			return;
		frame.audience = FOR_UDP_CLIENTS;
	}
	dispatch_to_client(&frame);
}

static int start_group(struct udp_group *group)
{
	/*
	 * A bind without SO_REUSEPORT proves that the port is free. Otherwise we might join what is
	 * left of a dead broker's group.
	 */
	int probe = bound_socket(group, false), error;

	if (probe < 0)
		return probe;
	close(probe);
	error = add_socket(group);
	if (error < 0)
		return error;
	group->own.fd = group->sockets[0].fd;
	return steer(group) ?: broker_watch(&group->own, EPOLLIN);
}

static void drop_group(struct udp_group *group)
{
	held_reject_at(group->gid);
	broker_close(&group->own);
	while (group->socket_count > 1)
		close(group->sockets[--group->socket_count].fd);
	list_remove(&group->link);
	free(group);
}

/* Returns the socket, or -errno. */
static int assign_socket(struct udp_group *group, u32 endpoint)
{
	u32 index = find_socket(group, endpoint);
	int error;

	if (index)
		return group->sockets[index].fd;
	if (WORKER_OF_ENDPOINT(endpoint) && count_sockets(group, true) == MAX_EXTRA_SOCKETS)
		return -ENOSPC;
	error = find_socket(group, 0) ? 0 : add_socket(group);
	if (error < 0)
		return error;
	index = find_socket(group, 0);
	/* Discard the filter of the socket's previous process, and the packets that it left. */
	setsockopt(group->sockets[index].fd, SOL_SOCKET, SO_DETACH_FILTER, &(int){ 0 },
		   sizeof(int));
	for (u32 i = 0; i < MAX_STALE_PACKETS && recv(group->sockets[index].fd, NULL, 0, 0) >= 0;
	     i++)
		;
	group->sockets[index].endpoint = endpoint;
	error = steer(group);
	if (error)
		group->sockets[index].endpoint = 0;
	return error ?: group->sockets[index].fd;
}

int udp_group_get_socket(const struct broker_client *client, u32 worker, const u8 gid[GID_SIZE],
			 u32 ifindex)
{
	struct udp_group *group = find(gid, ifindex);
	int error = 0, fd;

	if (!group) {
		group = calloc(1, sizeof(*group));
		if (!group)
			return -ENOMEM;
		group->own = (struct broker_watch){ -1, receive };
		group->ifindex = ifindex;
		memcpy(group->gid, gid, GID_SIZE);
		list_append(&groups, &group->link);
		error = start_group(group);
	}
	fd = error ?: assign_socket(group, ENDPOINT(client->slot, worker));
	if (fd < 0 && !count_sockets(group, false))
		drop_group(group);
	return fd;
}

bool udp_group_has_client(const struct broker_client *client, const u8 gid[GID_SIZE])
{
	const struct udp_group *group = find(gid, 0);

	return group && find_socket(group, ENDPOINT(client->slot, 0));
}

u32 udp_group_interface(const u8 gid[GID_SIZE], u32 ifindex)
{
	const struct udp_group *group = find(gid, ifindex);

	return group ? group->ifindex : 0;
}

static void leave_group(struct udp_group *group, const struct broker_client *client)
{
	for (u32 i = 1; i < group->socket_count; i++)
		if (SLOT_OF_ENDPOINT(group->sockets[i].endpoint) == client->slot)
			group->sockets[i].endpoint = 0;
	if (count_sockets(group, false))
		steer(group);
	else
		drop_group(group);
}

void udp_group_leave(const struct broker_client *client, const u8 gid[GID_SIZE], u32 ifindex)
{
	struct udp_group *group = find(gid, ifindex);

	if (group)
		leave_group(group, client);
}

void udp_groups_leave(const struct broker_client *client)
{
	list_for_each(link, &groups)
		leave_group(container_of(link, struct udp_group, link), client);
}

void udp_group_send(const struct roce_path *path, const u8 *frame, u32 length)
{
	const struct udp_group *group = find(path->source, 0);
	struct datagram datagram = { .data = { (void *)frame, length } };
	struct msghdr header;

	if (!group)
		return;
	datagram_address(&datagram, &header, path, group->ifindex);
	sendmsg(group->own.fd, &header, 0);
}
