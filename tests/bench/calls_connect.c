// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * usage: calls_connect rdma_cm|tcp COUNT [AT_ONCE ADDRESS]
 * Without an address it is the server. The client makes COUNT connections, AT_ONCE at a time, and
 * keeps them until it exits. It prints the microseconds that it took to make one.
 * An rdma_cm connection includes the resolving of its route, and an RC QP at each end.
 */
#include "programs.h"

#include <arpa/inet.h>
#include <errno.h>
#include <poll.h>
#include <rdma/rdma_cma.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define PORT 18540
#define DEPTH 16
#define TIMEOUT_MS 2000

static struct sockaddr_in address = { .sin_family = AF_INET };
static struct rdma_event_channel *channel;
static long established, disconnected;

static void add_qp(struct rdma_cm_id *id)
{
	static struct ibv_cq *cq;
	struct ibv_qp_init_attr init = { .cap = { DEPTH, DEPTH, 1, 1, 0 }, .qp_type = IBV_QPT_RC };

	MUST(cq || (cq = ibv_create_cq(id->verbs, DEPTH, NULL, NULL, 0)));
	init.send_cq = init.recv_cq = cq;
	MUST(!rdma_create_qp(id, NULL, &init));
}

static void handle_event(void)
{
	struct rdma_cm_event *pending, event;

	MUST(!rdma_get_cm_event(channel, &pending));
	event = *pending;
	rdma_ack_cm_event(pending);
	switch (event.event) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		MUST(!rdma_resolve_route(event.id, TIMEOUT_MS));
		break;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		add_qp(event.id);
		MUST(!rdma_connect(event.id, NULL));
		break;
	case RDMA_CM_EVENT_CONNECT_REQUEST:
		add_qp(event.id);
		MUST(!rdma_accept(event.id, NULL));
		break;
	case RDMA_CM_EVENT_ESTABLISHED:
		established++;
		break;
	case RDMA_CM_EVENT_DISCONNECTED:
		rdma_destroy_qp(event.id);
		MUST(!rdma_destroy_id(event.id));
		disconnected++;
		break;
	default:
		errx(EXIT_FAILURE, "%s, status %d", rdma_event_str(event.event), event.status);
	}
}

static void serve_cm(long count)
{
	struct rdma_cm_id *listener;

	MUST(!rdma_create_id(channel, &listener, NULL, RDMA_PS_TCP));
	MUST(!rdma_bind_addr(listener, (struct sockaddr *)&address) && !rdma_listen(listener, 0));
	while (disconnected < count)
		handle_event();
}

static void connect_cm(long count)
{
	long target = established + count;
	struct rdma_cm_id *id;

	while (count--)
		MUST(!rdma_create_id(channel, &id, NULL, RDMA_PS_TCP) &&
		     !rdma_resolve_addr(id, NULL, (struct sockaddr *)&address, TIMEOUT_MS));
	while (established < target)
		handle_event();
}

static void serve_tcp(long count)
{
	int listener = socket(AF_INET, SOCK_STREAM, 0), last = -1, yes = 1;

	MUST(!setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes)));
	MUST(!bind(listener, (struct sockaddr *)&address, sizeof(address)));
	MUST(!listen(listener, SOMAXCONN));
	while (count--)
		MUST((last = accept(listener, NULL, NULL)) >= 0);
	MUST(read(last, &yes, 1) <= 0);
}

static void connect_tcp(long count)
{
	/* A reset at the end leaves nothing in TIME_WAIT, which would slow the next round. */
	const struct linger reset = { .l_onoff = 1 };
	struct pollfd sockets[count];

	for (long i = 0; i < count; i++) {
		int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);

		MUST(!setsockopt(fd, SOL_SOCKET, SO_LINGER, &reset, sizeof(reset)));
		MUST(!connect(fd, (struct sockaddr *)&address, sizeof(address)) ||
		     errno == EINPROGRESS);
		sockets[i] = (struct pollfd){ fd, POLLOUT, 0 };
	}
	for (long i = 0; i < count; i++)
		MUST(poll(&sockets[i], 1, -1) == 1 && sockets[i].revents == POLLOUT);
}

int main(int argc, char **argv)
{
	long count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	long at_once = argc == 5 ? strtol(argv[3], NULL, 10) : 1;
	bool is_cm = count && !strcmp(argv[1], "rdma_cm");
	void (*connect_some)(long) = is_cm ? connect_cm : connect_tcp;
	struct rlimit files;
	double start;

	MUST(count > 0 && at_once > 0 && count % at_once == 0);
	MUST(!getrlimit(RLIMIT_NOFILE, &files));
	files.rlim_cur = files.rlim_max;
	MUST(!setrlimit(RLIMIT_NOFILE, &files));
	MUST(!is_cm || (channel = rdma_create_event_channel()));
	address.sin_port = htons(PORT);
	/* One more connection comes first, since opening the device is part of a program's start.
	 */
	if (argc != 5) {
		(is_cm ? serve_cm : serve_tcp)(count + 1);
		return 0;
	}
	MUST(inet_aton(argv[4], &address.sin_addr));
	connect_some(1);
	start = seconds();
	for (long made = 0; made < count; made += at_once)
		connect_some(at_once);
	printf("%.2f\n", (seconds() - start) / (double)count * 1e6);
	return 0;
}
