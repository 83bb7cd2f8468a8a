/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * This process's connection to tussah-broker; broker/broker.h says what that does. We start the
 * broker when we first need it, and start another if it dies. Requests and their replies use one
 * socket, and CM messages for us arrive on a second.
 */
#ifndef TUSSAH_SOFTDEV_LINK_COMMON_BROKER_CLIENT_H
#define TUSSAH_SOFTDEV_LINK_COMMON_BROKER_CLIENT_H

#include "userspace/softdev/link/common/broker_protocol.h"

/* The layers above set these. Each runs under the engine's lock. */
struct broker_hooks {
	void (*progress_while_waiting)(void);
	/* The broker or a UDP socket is lost for good. */
	void (*fail_device)(void);
	void (*deliver)(const struct cm_frame *frame);
	void (*located)(u32 connection, u32 slot); /* the answer to BROKER_LOCATE */
	/* After a restart, these tell the new broker what the old one knew, in this order. */
	void (*restore_sockets)(void);
	void (*restore_packet_sockets)(void);
	void (*restore_connections)(void);
};

extern struct broker_hooks broker_hooks;

/* Sends a request and waits for the reply. `received_fd` may be NULL. Returns 0 or -errno. */
int broker_call(struct broker_message *message, int *received_fd);
/* Sends a request that has no reply. Does nothing if we are not connected. */
void broker_post(const struct broker_message *message);
/* Does the same, and passes a descriptor. Returns 0 or -errno. */
int broker_post_fd(const struct broker_message *message, int passed);
/* Disconnects, and waits until the broker has released our ports. broker_close() must follow. */
void broker_leave(void);
void broker_close(void);

/* Makes one call on a new connection, without the engine. Returns that connection, or -errno. */
int broker_call_standalone(struct broker_message *message, int passed);

#endif
