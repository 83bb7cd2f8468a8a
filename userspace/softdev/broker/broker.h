/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * tussah-broker does for one scope's processes (lib/softdev/rendezvous.h) what the kernel does for
 * the users of an adapter. No RDMA data passes through it. It has four jobs:
 *
 * - It holds UDP port 4791, and gives each process a socket on it (udp_groups.c). For
 *   clients with --link raw it also holds a packet socket on the interface (raw_ports.c).
 * - It allocates the CM's port numbers (claims.c).
 * - It is QP1: it dispatches each CM message to the right process (dispatch.c), and briefly holds
 *   a request that finds no listener (held.c).
 * - When a process dies, it sends that process's delayed ACK and CM teardown messages (clients.c),
 *   and removes its emulated sysfs directory (scratch.c).
 *
 * The first process that needs the broker starts it, and it exits when its last client has gone. It
 * has one thread and one epoll loop, so it needs no locks.
 *
 * A client is one connection. It has no slot until its BROKER_HELLO, and until then may only
 * register a scratch directory. The client owns its claims, teardown messages and undelivered
 * frames, and remove_client() releases them all when the connection closes.
 *
 * All of the broker's state comes from its clients. If it is killed, they start another and send it
 * their state again (link/common/broker_client.c).
 */
#ifndef TUSSAH_SOFTDEV_BROKER_BROKER_H
#define TUSSAH_SOFTDEV_BROKER_BROKER_H

#include "userspace/lib/softdev/rendezvous.h"
#include "userspace/lib/util/key_map.h"
#include "userspace/lib/util/list.h"
#include "userspace/softdev/link/common/broker_protocol.h"

struct broker_watch {
	int fd;
	void (*ready)(struct broker_watch *source, u32 events);
};

struct broker_client {
	struct broker_watch requests;
	/* Carries CM messages to the client; fd is -1 before BROKER_HELLO. */
	struct broker_watch deliveries;
	u32 slot;
	bool is_raw;	     /* it has --link raw */
	struct list backlog; /* the frames that `deliveries` had no room for */
	u32 backlog_length;
	struct key_map claims, teardowns; /* by ID */
	struct scratch *scratch;
	int delayed_acks[MAX_WORKERS]; /* a memfd for each worker, or -1 */
};

extern struct broker_client *clients_by_slot[SLOT_LIMIT];
extern u32 client_count;
extern struct scope broker_scope;

int broker_watch(struct broker_watch *source, u32 events);
void broker_close(struct broker_watch *source);

/* clients.c */
void client_accept(struct broker_watch *listener, u32 events);
void client_deliver(struct broker_client *client, const struct cm_frame *frame);

/*
 * udp_groups.c. Returns the socket for one of the client's workers, which we keep open, or -errno.
 * -ENOSPC means that its packets go to worker 0's socket.
 */
int udp_group_get_socket(const struct broker_client *client, u32 worker, const u8 gid[GID_SIZE],
			 u32 ifindex);
bool udp_group_has_client(const struct broker_client *client, const u8 gid[GID_SIZE]);
/* Returns the interface on which clients have that address, or 0. An `ifindex` of 0 matches any. */
u32 udp_group_interface(const u8 gid[GID_SIZE], u32 ifindex);
void udp_group_send(const struct roce_path *path, const u8 *frame, u32 length);
void udp_group_leave(const struct broker_client *client, const u8 gid[GID_SIZE], u32 ifindex);
void udp_groups_leave(const struct broker_client *client);

/* raw_ports.c. The first may take the socket, and then sets it to -1. */
void raw_port_join(struct broker_client *client, u32 ifindex, int *socket);
void raw_ports_leave(const struct broker_client *client);
bool raw_port_has_address(const u8 gid[GID_SIZE]);
void raw_port_send(const struct roce_path *path, const u8 *frame, u32 length);

/* claims.c. Sets claim->port if it was 0. Returns 0 or -errno. */
int claim_make(struct broker_client *client, u32 id, struct port_claim *claim);
void claim_release(struct broker_client *client, u32 id);
void claims_release_all(struct broker_client *client);
/* Returns the client that listens there, and stores the ID of its claim. */
struct broker_client *claim_holder(u64 service_id, const u8 gid[GID_SIZE], u32 *id);

/* dispatch.c. The first takes a CM message for this host. The second takes one for any host. */
void dispatch_to_client(const struct cm_frame *frame);
void dispatch_to_peer(const struct cm_frame *frame);
/* Sends a frame by the socket that its version of RoCE needs. */
void dispatch_to_wire(const struct roce_path *path, const u8 *frame, u32 length);
/* Delivers a request that was held. Returns false if it still has no listener. */
bool dispatch_held(const struct cm_frame *frame);
/* Answers a message that no process takes. */
void dispatch_reject(const struct cm_frame *frame);
/* Answers BROKER_LOCATE. */
void dispatch_locate(const struct broker_client *asker, const struct cm_frame *frame);
/* Learns from a teardown message, which may be NULL, that the client has or had that connection. */
void dispatch_note_connection(struct broker_client *client, const struct cm_frame *teardown,
			      bool exists);

/* held.c. The first returns false if there is no room for the request. */
bool held_add(const struct cm_frame *frame, const struct cm_message *message);
/* Delivers the requests that a new listener on this service ID takes. */
void held_deliver(u64 service_id);
/* Forgets a request whose sender has given up. */
void held_withdraw(const u8 source[GID_SIZE], u32 sender_id);
/* Rejects the requests that came from the network to an address, before its socket closes. */
void held_reject_at(const u8 gid[GID_SIZE]);

/* scratch.c. Returns 0 or -errno. */
int scratch_adopt(struct broker_client *client, const char *name, int *parent);
void scratch_remove(struct scratch *scratch);
void scratch_remove_all(void);

#endif
