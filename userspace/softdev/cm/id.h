/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * An rdma_cm ID, and the commands on it. All of this needs the engine's lock.
 *
 * A new ID exists both here and, if the host has the module, in the kernel's rdma_cm. Its address
 * then decides which device it is on (binding.c), and the other side is dropped. A listener on a
 * wildcard address stays on both. On tussah0, `stage` follows the program's calls up to ID_IN_USE,
 * and from there `connection` holds the state of the IB CM.
 *
 * An ID outlives rdma_destroy_id() until its connection has closed. connect.c then frees it.
 */
#ifndef TUSSAH_SOFTDEV_CM_ID_H
#define TUSSAH_SOFTDEV_CM_ID_H

#include "core/cm/connection.h"
#include "userspace/softdev/base/log.h"
#include "userspace/softdev/base/schedule.h"
#include "userspace/softdev/engine/engine.h"
#include "userspace/softdev/engine/event_queue.h"
#include "userspace/softdev/link/common/broker_protocol.h"
#include "userspace/softdev/link/link.h"

#include <infiniband/ib.h>
#include <infiniband/verbs.h>
#include <rdma/rdma_user_cm.h>

#define UDP_QKEY 0x01234567
#define DEFAULT_ACK_TIMEOUT 16

/* This repeats enum rdma_cm_event_type, since rdma_cma.h conflicts with the kernel's header. */
enum id_event_type {
	EVENT_ADDR_RESOLVED,
	EVENT_ADDR_ERROR,
	EVENT_ROUTE_RESOLVED,
	EVENT_ROUTE_ERROR,
	EVENT_CONNECT_REQUEST,
	EVENT_CONNECT_RESPONSE,
	EVENT_CONNECT_ERROR,
	EVENT_UNREACHABLE,
	EVENT_REJECTED,
	EVENT_ESTABLISHED,
	EVENT_DISCONNECTED,
	EVENT_DEVICE_REMOVAL,
	EVENT_MULTICAST_JOIN,
	EVENT_MULTICAST_ERROR,
	EVENT_ADDR_CHANGE,
	EVENT_TIMEWAIT_EXIT,
};

struct cm_channel {
	struct event_queue events;
	struct list ids;
};

/* Which device handles an ID's commands: tussah0, a kernel device, or both. */
enum id_side {
	SIDE_SOFT = 1 << 0,
	SIDE_KERNEL = 1 << 1,
};

struct cm_id {
	struct list link;
	/* NULL until the program learns of the ID, and once it is destroyed. */
	struct cm_channel *channel;
	u64 uid; /* librdmacm's pointer; 0 until a request is accepted */
	u32 handle, kernel_handle;
	struct event_source events;
	u8 sides;
	u8 qp_type;
	enum {
		ID_IDLE,
		ID_BOUND,
		ID_LISTENING,
		ID_RESOLVED,
		ID_ROUTED,
		ID_IN_USE
	} stage;
	bool on_device, has_teardown, peer_teardown_lost, destroyed;
	bool resolving_in_kernel;

	struct port_claim claim; /* `port` is 0 while it holds none */
	union ip_address source, destination;
	struct soft_av av;
	u8 type_of_service, ack_timeout;
	u32 backlog, unreported_requests;
	struct list excess_requests; /* see backlog.c */
	struct list groups;

	struct task timer;
	struct cm_connection connection;
	u64 request_key;    /* matches a resent REQ to this ID; 0 on the active side */
	u64 held_until;	    /* until then, our request waits for a listener */
	u32 listeners_slot; /* the process on this host that has our request; 0 if unknown */
	/* The parameters that the two ends have negotiated. */
	u32 psn, peer_psn, mtu, qkey;
	u8 responder_resources, initiator_depth, retry_count, rnr_retry_count;
};

struct group_member {
	struct list link;
	struct cm_id *id;
	u64 uid;
	u32 handle, kernel_handle;
	u32 events_reported;
};

/* `event.subject` is the event's ID. For a connection request, that is the listener. */
struct id_event {
	struct queued_event event;
	struct cm_id *new_id;
	struct group_member *member;
	union {
		struct rdma_ucm_event_resp response;
		u8 room[512]; /* for what newer kernels add */
	};
};

/* One command from librdmacm. Any field beyond the bytes that it wrote is zero. */
struct ucma_command {
	struct rdma_ucm_cmd_hdr header;
	union {
		struct rdma_ucm_create_id create;
		struct rdma_ucm_destroy_id destroy;
		struct rdma_ucm_bind bind;
		struct rdma_ucm_resolve_addr resolve;
		struct rdma_ucm_query query;
		struct rdma_ucm_connect connect;
		struct rdma_ucm_listen listen;
		struct rdma_ucm_accept accept;
		struct rdma_ucm_reject reject;
		struct rdma_ucm_init_qp_attr init_qp_attr;
		struct rdma_ucm_notify notify;
		struct rdma_ucm_join_mcast join;
		struct rdma_ucm_get_event get_event;
		struct rdma_ucm_set_option option;
		struct rdma_ucm_migrate_id migrate;
		u8 bytes[512];
	};
};

/* The functions below that return int return 0 or -errno. */

/* ucma.c */
int command_respond(const struct ucma_command *command, u64 where, const void *response,
		    size_t size);

/* id.c */
struct cm_id *id_new(struct cm_channel *channel, u16 space, u8 qp_type);
struct cm_id *id_find(u32 handle);
void id_destroy(struct cm_id *id);
void id_migrate(struct cm_id *id, struct cm_channel *channel);
/*
 * Queues an event, and returns it for the caller to complete. Returns NULL if nobody can read it.
 */
struct id_event *id_raise(struct cm_id *id, enum id_event_type type, int status);
/* Iterates over all IDs. *position starts at 0. Returns NULL at the end. */
struct cm_id *id_next(size_t *position);
int id_join(struct cm_id *id, struct ucma_command *command);
int id_leave(struct ucma_command *command);

/* backlog.c. A request's key is the request_key that its ID would have. */
void backlog_keep(struct cm_id *listener, const struct cm_frame *frame, u64 key);
void backlog_withdraw(u64 key);
/* Removes the oldest request, and copies it to `frame`. Returns false if there is none. */
bool backlog_take(struct cm_id *listener, struct cm_frame *frame);

/* binding.c */
int binding_bind(struct cm_id *id, struct ucma_command *command);
int binding_resolve(struct cm_id *id, struct ucma_command *command);
/* Resolves the address on tussah0, when no kernel device serves it. */
void binding_resolve_soft(struct cm_id *id);
int binding_resolve_route(struct cm_id *id, struct ucma_command *command);
int binding_listen(struct cm_id *id, struct ucma_command *command);
int binding_set_option(struct cm_id *id, struct ucma_command *command);
int binding_claim(struct cm_id *id);

/* queries.c */
int query_id(struct cm_id *id, struct ucma_command *command);
int query_qp_attributes(struct cm_id *id, struct ucma_command *command);
struct ib_uverbs_ah_attr query_address_vector(const struct soft_av *av);

/* connect.c */
void connect_start(void);
int connect_request(struct cm_id *id, struct ucma_command *command);
int connect_accept(struct cm_id *id, struct ucma_command *command);
int connect_reject(struct cm_id *id, struct ucma_command *command);
int connect_disconnect(struct cm_id *id, struct ucma_command *command);
int connect_notify(struct cm_id *id, struct ucma_command *command);
void connect_timeout(struct task *task);
/* Finds an ID by its local communication ID. */
struct cm_id *connect_find(u32 connection);
/* Handles a message from the ID's peer. This may free a destroyed ID. */
void connect_receive(struct cm_id *id, const struct cm_message *message);
/* Handles the requests beyond the backlog that now fit. If the ID is destroyed, it rejects them. */
void connect_take_excess(struct cm_id *listener);
/* Ends the ID's connection, and frees the ID when that is over. */
void connect_abandon(struct cm_id *id);

/* unanswered.c. The first takes a request of ours that has come back in an ICMP error. */
void unanswered_refusal(const u8 *frame);
void unanswered_listener_found(u32 connection, u32 slot);
/* Whether a timeout must be put off because the peer is stopped. If so, it sets the timer. */
bool unanswered_must_wait(struct cm_id *id);

/* explain.c */
void explain_no_listener(const struct cm_id *id);

/* kernel.c */
void kernel_create(struct cm_id *id);
/* Destroys the kernel's side of the ID, if it has one. */
void kernel_destroy(struct cm_id *id);
/* Forwards a command to the kernel, with the kernel's handle at `offset` in place of ours. */
int kernel_forward(u32 kernel_handle, const struct ucma_command *command, size_t offset);
/* Has the progress thread read the kernel's events from now on. */
int kernel_expect_events(void);
int kernel_bound_port(const struct cm_id *id);
int kernel_join(struct group_member *member, const struct ucma_command *command);
void kernel_leave(const struct group_member *member);

static inline bool id_is_datagram(const struct cm_id *id)
{
	return id->qp_type == IBV_QPT_UD;
}

#define ID_OFFSET(type) offsetof(struct rdma_ucm_##type, id)

#endif
