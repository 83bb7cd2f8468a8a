/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A worker is the part of the device that one thread's data path touches: some QPs with their CQs
 * and SRQs, and the lock, timers, rings, sockets and counters that serve them. Threads that use
 * different workers share no lock, and write to no common cache line.
 *
 * A QP's number contains its worker's index (lib/softdev/rendezvous.h), so a peer sends straight to
 * that worker, and a QP never moves. If a QP ties the queues of two workers together, the workers
 * form a group, which has one lock. verbs/placement.c decides all of this.
 *
 * One more worker, `control_worker`, has no QPs. It has the timers and descriptors of the CM, the
 * broker and the other code that runs under the engine's lock.
 */
#ifndef TUSSAH_SOFTDEV_BASE_WORKER_H
#define TUSSAH_SOFTDEV_BASE_WORKER_H

#include "userspace/lib/softdev/rendezvous.h"
#include "userspace/lib/softdev/report.h"
#include "userspace/lib/util/clock.h"
#include "userspace/lib/util/list.h"

#include <stdint.h>

/* Processors fetch cache lines in pairs. */
#define OWN_CACHE_LINES _Alignas(128)

/* See port_counters.h. */
enum port_counter {
	PORT_PACKETS_SENT,
	PORT_BYTES_SENT,
	PORT_PACKETS_RECEIVED,
	PORT_BYTES_RECEIVED,
	PORT_COUNTERS
};

/* The tasks of a worker; see schedule.h. */
struct schedule {
	struct list ready, blocked;
	struct timer *heap; /* a binary heap that starts at index 1, and has room for every task */
	u32 heap_count, heap_room, task_count;
};

struct worker {
	/* These change only under the engine's lock. */
	OWN_CACHE_LINES u32 index;
	_Atomic u32 leader;	 /* the index of the worker whose lock its group uses */
	_Atomic u32 group;	 /* a set of workers, with a bit for each index */
	_Atomic u32 local_peers; /* the set of workers that have had a peer of one of its QPs */
	u32 users;		 /* its QPs, and the XRC SRQs on its CQs */
	int epoll_fd;		 /* all its watches; -1 while it is closed */

	/* The lock of its group protects the rest. */
	OWN_CACHE_LINES u64 now; /* the monotonic time at the last worker_tick(), in nanoseconds */
	bool has_output; /* a link has queued packets or doorbells, which link_flush() sends */
	struct soft_counters *counters;
	_Atomic u8 copying; /* see verbs/guard.c */
	struct schedule schedule;
	struct post_batch *post_batch; /* see engine/post_batch.h */
	/* These are private to the link layer. */
	struct shm_link *shm;
	struct udp_receiver *udp;
	struct gso_sender *gso;
	struct raw_ring *raw_ring;
	struct raw_sender *raw_sender;
	struct ack_holder *ack_holder;
	struct fault_state *faults;
	struct ip_id_history *ip_ids;
	u64 port_counts[SOFT_MAX_DEVICES][PORT_COUNTERS]; /* those that are not yet saved */
	struct soft_counters own_counters; /* `counters`, unless `tussah run --stats` has them */
};

extern struct worker workers[MAX_WORKERS + 1];
#define control_worker (&workers[MAX_WORKERS])
/* The workers below this index are in use. It never falls, and grows under the engine's lock. */
extern _Atomic u32 worker_count;

/* Visits the workers of a set, lowest index first. */
// NOLINTBEGIN(bugprone-macro-parentheses): `each` is a name being declared
#define for_each_worker(each, set)                                                 \
	for (u32 each##_left = (set); each##_left; each##_left &= each##_left - 1) \
		for (struct worker *each = &workers[__builtin_ctz(each##_left)]; each; each = NULL)
// NOLINTEND(bugprone-macro-parentheses)

static inline u32 worker_bit(const struct worker *worker)
{
	return 1u << worker->index;
}

/* The set of the workers in use, without `control_worker`. */
static inline u32 qp_workers(void)
{
	return (1u << worker_count) - 1;
}

static inline u32 all_workers(void)
{
	return qp_workers() | 1u << MAX_WORKERS;
}

static inline void worker_tick(struct worker *worker)
{
	worker->now = clock_ns();
}

/* `counter` is an enum soft_counter or an enum qp_reason. */
static inline void count(struct worker *worker, u32 counter, u64 amount)
{
	worker->counters->of[counter] += amount;
}

/* Returns the sums of all workers' counters. It needs the engine's lock. */
struct soft_counters workers_sum_counters(void);
/* Like calloc(), but the memory shares no cache line with any other. Release it with free(). */
void *alloc_cache_lines(size_t size);

#endif
