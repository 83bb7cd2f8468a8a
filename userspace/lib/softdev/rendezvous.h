/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * How the processes of one scope find each other. A scope is one user's processes, or those that
 * were started with `--share GROUP`. They use abstract Unix sockets, which are private to a network
 * namespace and leave no file behind. Any user may bind or connect to such a name, so each end
 * checks the other's credentials.
 *
 * A slot is the number of a process among those that have the device open. A process takes a slot
 * by binding that slot's name. The slot is the top byte of all its QP numbers, SRQ numbers and
 * connection IDs, so a packet's destination QP says which process it is for.
 */
#ifndef TUSSAH_LIB_SOFTDEV_RENDEZVOUS_H
#define TUSSAH_LIB_SOFTDEV_RENDEZVOUS_H

#include "core/platform.h"

#include <sys/types.h>

/* Slot 0, which contains QP1, is the broker's. Slot 255 contains the multicast QP number. */
#define SLOT_BROKER 0
#define SLOT_FIRST 1
#define SLOT_LIMIT 255
#define SLOT_OF_QPN(qpn) ((qpn) >> 16)
#define SLOT_OF_CM_ID(id) ((id) >> 24)

/*
 * The next four bits of a QP number name one of the process's workers, each of which has rings and
 * sockets of its own. An endpoint is a slot together with a worker.
 */
#define MAX_WORKERS 16
#define QPS_IN_WORKER 4096
#define ENDPOINT(slot, worker) (MAX_WORKERS * (slot) + (worker))
#define ENDPOINT_LIMIT ENDPOINT(SLOT_LIMIT, 0)
#define ENDPOINT_OF_QPN(qpn) ((qpn) / QPS_IN_WORKER)
#define SLOT_OF_ENDPOINT(endpoint) ((endpoint) / MAX_WORKERS)
#define WORKER_OF_ENDPOINT(endpoint) ((endpoint) % MAX_WORKERS)
#define WORKER_OF_QPN(qpn) WORKER_OF_ENDPOINT(ENDPOINT_OF_QPN(qpn))

struct scope {
	bool is_group; /* then it admits root and the group's members */
	u32 id;	       /* of the user or the group */
};

static inline struct scope scope_of_user(uid_t user)
{
	return (struct scope){ false, user };
}

/* Whether this process's own credentials admit it to the scope. */
bool rendezvous_is_member(struct scope scope);

/* These return a non-blocking descriptor, or -errno. -EACCES means a peer from outside the scope.
 */
int rendezvous_listen(struct scope scope, u32 slot);
int rendezvous_connect(struct scope scope, u32 slot);
/* With `admit_root`, it accepts root in a user's scope too. */
int rendezvous_accept(int listener, struct scope scope, bool admit_root);
/* Finds the scope of a socket that rendezvous_listen() has made. Returns false for any other. */
bool rendezvous_scope_of(int listener, struct scope *scope);
/* Makes a connected pair, puts one end in *ours, and returns the end to pass to another process. */
int rendezvous_pair(int *ours);

/*
 * A process can publish a flag to the scope's other processes by binding a name, which stays taken
 * while the descriptor is open. The first function returns that descriptor, or -errno (-EADDRINUSE
 * if the name is taken). The second tests a name, using any descriptor from the first.
 */
int rendezvous_take_name(struct scope scope, const char *name);
bool rendezvous_name_is_taken(int name_fd, struct scope scope, const char *name);

/* Returns the peer's PID, or 0 if it is outside our PID namespace, and stores its user. */
pid_t rendezvous_peer(int fd, uid_t *user);

/* Parses a line of /proc/net/unix. Returns whether it is one of our listening sockets. */
bool rendezvous_parse(const char *line, struct scope *scope, u32 *slot);
/* If such a line shows a name of ours, this returns what follows its scope, and otherwise NULL. */
const char *rendezvous_parse_name(const char *line, struct scope *scope);

/* Returns a memfd whose size nobody can change, so that another user cannot make us fault on it. */
int rendezvous_sealed_memory(const char *name, size_t size);
/* Whether a descriptor that a peer has passed is such a memfd, of this size. */
bool rendezvous_is_sealed(int memory, size_t size);

/* Sends one message, and the descriptor `passed` unless that is -1. Returns 0 or -errno. */
int rendezvous_send(int fd, const void *message, size_t size, int passed);
/*
 * Receives one message of exactly `size` bytes. Returns 0, -EPIPE if the peer has closed, -EPROTO
 * for another size, or another -errno. `passed` may be NULL. *passed is -1 if no descriptor came,
 * or if this process has no room for one.
 */
int rendezvous_receive(int fd, void *message, size_t size, int *passed);

/* Waits for poll() events on one descriptor, despite signals. Returns whether any came in time. */
bool rendezvous_wait(int fd, short events, int milliseconds);

#endif
