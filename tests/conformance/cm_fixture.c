// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/conformance/cm_fixture.h"

#include <arpa/inet.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>

struct sockaddr_in device_address(uint16_t port)
{
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_port = htons(port) };

	assert_int_equal(inet_pton(AF_INET, getenv("ADDRESS") ?: "127.0.0.1", &address.sin_addr),
			 1);
	return address;
}

struct seen expect_event(struct rdma_event_channel *channel, enum rdma_cm_event_type type)
{
	struct rdma_cm_event *event;
	struct seen seen = { .data = { 0 } };

	do {
		assert_true(is_readable(channel->fd, TIMEOUT_MS));
		OK(rdma_get_cm_event(channel, &event));
		seen.event = *event;
		if (event->param.conn.private_data_len)
			memcpy(seen.data, event->param.conn.private_data,
			       event->param.conn.private_data_len);
		OK(rdma_ack_cm_event(event));
	} while (seen.event.event != type && seen.event.event == RDMA_CM_EVENT_TIMEWAIT_EXIT);
	assert_string_equal(rdma_event_str(seen.event.event), rdma_event_str(type));
	return seen;
}

struct rdma_cm_id *cm_listen(struct rdma_event_channel *channel, uint16_t port)
{
	return cm_listen_in(channel, port, RDMA_PS_TCP);
}

struct rdma_cm_id *cm_listen_in(struct rdma_event_channel *channel, uint16_t port,
				enum rdma_port_space space)
{
	struct sockaddr_in any = { .sin_family = AF_INET, .sin_port = htons(port) };
	struct rdma_cm_id *id;

	OK(rdma_create_id(channel, &id, NULL, space));
	OK(rdma_bind_addr(id, (struct sockaddr *)&any));
	OK(rdma_listen(id, 0));
	return id;
}

uint16_t cm_port(struct rdma_cm_id *id)
{
	return ntohs(rdma_get_src_port(id));
}

void cm_add_qp(struct rdma_cm_id *id)
{
	struct ibv_qp_init_attr init = { .cap = { 4, 4, 1, 1, 64 }, .qp_type = id->qp_type };

	OK(rdma_create_qp(id, NULL, &init));
}

struct rdma_cm_id *cm_prepare(struct rdma_event_channel *channel, uint16_t port)
{
	return cm_prepare_in(channel, port, RDMA_PS_TCP);
}

struct rdma_cm_id *cm_prepare_in(struct rdma_event_channel *channel, uint16_t port,
				 enum rdma_port_space space)
{
	struct sockaddr_in address = device_address(port);
	struct rdma_cm_id *id;

	OK(rdma_create_id(channel, &id, NULL, space));
	OK(rdma_resolve_addr(id, NULL, (struct sockaddr *)&address, TIMEOUT_MS));
	expect_event(channel, RDMA_CM_EVENT_ADDR_RESOLVED);
	OK(rdma_resolve_route(id, TIMEOUT_MS));
	expect_event(channel, RDMA_CM_EVENT_ROUTE_RESOLVED);
	cm_add_qp(id);
	return id;
}

void cm_destroy(struct rdma_cm_id *id)
{
	if (id->qp)
		rdma_destroy_qp(id);
	OK(rdma_destroy_id(id));
}

void cm_connect_and_reject(struct rdma_cm_id *listener)
{
	struct rdma_event_channel *channel = listener->channel;
	struct rdma_cm_id *client = cm_prepare(channel, cm_port(listener));

	OK(rdma_connect(client, NULL));
	cm_destroy(expect_event(channel, RDMA_CM_EVENT_CONNECT_REQUEST).event.id);
	expect_event(channel, RDMA_CM_EVENT_REJECTED);
	cm_destroy(client);
}

struct child child_start(void (*body)(int socket))
{
	struct child child;
	int pair[2];

	OK(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, pair));
	fflush(NULL);
	child = (struct child){ fork(), pair[0] };
	assert_true(child.pid >= 0);
	close(pair[!!child.pid]);
	if (child.pid)
		return child;
	/* Without this cmocka would go on to the next test, in the child too. */
	setenv("CMOCKA_TEST_ABORT", "1", 1);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	body(pair[1]);
	_exit(0);
}

void child_finish(struct child child)
{
	int status;

	assert_int_equal(waitpid(child.pid, &status, 0), child.pid);
	close(child.socket);
	assert_int_equal(status, 0);
}

void child_kill(struct child child)
{
	OK(kill(child.pid, SIGKILL));
	assert_int_equal(waitpid(child.pid, NULL, 0), child.pid);
	close(child.socket);
}

void tell(int socket, const void *message, size_t size)
{
	assert_int_equal(send(socket, message, size, MSG_NOSIGNAL), size);
}

void hear(int socket, void *message, size_t size)
{
	assert_int_equal(recv(socket, message, size, 0), size);
}

struct card meet(struct end *end, int socket)
{
	struct ibv_qp_init_attr init;
	struct card own, peer;

	end_open(end);
	init = qp_defaults(end, IBV_QPT_RC);
	end->qp = REQUIRE(ibv_create_qp(end->pd, &init));
	own = card_of(end, end->qp);
	tell(socket, &own, sizeof(own));
	hear(socket, &peer, sizeof(peer));
	qp_connect(end->qp, peer);
	tell(socket, "", 1);
	hear(socket, &own, 1);
	return peer;
}
