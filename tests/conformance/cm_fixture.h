/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Connections through the distro's librdmacm, and children to connect to. */
#ifndef TUSSAH_TESTS_CONFORMANCE_CM_FIXTURE_H
#define TUSSAH_TESTS_CONFORMANCE_CM_FIXTURE_H

#include "tests/conformance/fixture.h"

#include <rdma/rdma_cma.h>

/* $ADDRESS, or loopback, with a port. */
struct sockaddr_in device_address(uint16_t port);

/* Takes the next event, which must be of this type, acknowledges it, and returns a copy. */
struct seen {
	struct rdma_cm_event event;
	uint8_t data[256];
};

struct seen expect_event(struct rdma_event_channel *channel, enum rdma_cm_event_type type);

/* Listens on a wildcard address. Port 0 asks for an ephemeral port. */
struct rdma_cm_id *cm_listen(struct rdma_event_channel *channel, uint16_t port);
uint16_t cm_port(struct rdma_cm_id *id);
/* Returns an ID with a resolved route and a QP, ready for rdma_connect(). */
struct rdma_cm_id *cm_prepare(struct rdma_event_channel *channel, uint16_t port);
/* The same two for any port space. */
struct rdma_cm_id *cm_listen_in(struct rdma_event_channel *channel, uint16_t port,
				enum rdma_port_space space);
struct rdma_cm_id *cm_prepare_in(struct rdma_event_channel *channel, uint16_t port,
				 enum rdma_port_space space);
void cm_add_qp(struct rdma_cm_id *id);
void cm_destroy(struct rdma_cm_id *id);
/* Connects a new ID on the listener's own channel, and rejects it by destroying the request. */
void cm_connect_and_reject(struct rdma_cm_id *listener);

/* Runs `body` in a child, with a socket to its parent. A failed assertion ends it with an error. */
struct child {
	pid_t pid;
	int socket;
};

struct child child_start(void (*body)(int socket));
void child_finish(struct child child);
void child_kill(struct child child);
void tell(int socket, const void *message, size_t size);
void hear(int socket, void *message, size_t size);
/* Opens `end`, and connects an RC QP with whoever does the same at the socket's other end. */
struct card meet(struct end *end, int socket);

#endif
