/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The verbs objects of tussah0, and the functions that the files of this directory share. Most
 * objects start with the libibverbs struct that the program sees, so TO() is only a cast.
 */
#ifndef TUSSAH_SOFTDEV_VERBS_OBJECTS_H
#define TUSSAH_SOFTDEV_VERBS_OBJECTS_H

#include "core/transport/host.h"
#include "userspace/lib/softdev/rendezvous.h"
#include "userspace/lib/util/key_map.h"
#include "userspace/softdev/base/log.h"
#include "userspace/softdev/base/mappings.h"
#include "userspace/softdev/base/schedule.h"
#include "userspace/softdev/engine/engine.h"
#include "userspace/softdev/engine/event_queue.h"
#include "userspace/softdev/link/link.h"
#include "userspace/softdev/verbs/pages.h"
#include "userspace/softdev/verbs/ranges.h"

#include <infiniband/verbs.h>
#include <stdatomic.h>

#define SOFT_PORT 1
#define MAX_QPS 65000
#define MAX_QUEUE 32768
#define MAX_SHARED_QUEUE (1 << 20)
#define MAX_CQES ((1 << 22) - 1)
#define MAX_SGES 32
#define MAX_INLINE 1024
#define MAX_KEYS (1 << 20)
#define MAX_OBJECTS (1 << 20) /* for each kind that has no limit above */
#define MAX_GROUPS 1024
#define MAX_GROUP_MEMBERS 1024
#define COMPLETION_VECTORS 4

/* ibv_close_device() releases what is left of a context's objects in this order. */
enum object_kind {
	OBJECT_QP,
	OBJECT_SRQ,
	OBJECT_WINDOW,
	OBJECT_REGION,
	OBJECT_AH,
	OBJECT_CQ,
	OBJECT_XRCD,
	OBJECT_PD,
	OBJECT_TD,
	OBJECT_KINDS
};

/* What every verbs object has, so that its context can count it and release it. */
struct object {
	struct list link;
	void (*release)(struct object *object);
	u32 users; /* the number of other objects that use it */
	u8 kind;
};

struct soft_context {
	struct verbs_context verbs;
	u32 device;
	struct event_queue events;
	struct list objects[OBJECT_KINDS];
	struct list link;
};

struct soft_td {
	struct ibv_td td;
	struct object object;
};

struct soft_pd {
	struct ibv_pd pd;
	struct object object;
	struct soft_pd *protection; /* the real PD: itself, unless it is a parent domain */
	struct ibv_parent_domain_init_attr parent;
};

/*
 * The memory of a queue. `supplier` is the parent domain that allocated it, or NULL for malloc().
 */
struct queue_buffer {
	void *bytes;
	struct soft_pd *supplier;
};

struct soft_mr {
	struct ibv_mr mr;
	u32 private_part[4]; /* libibverbs and providers read past the public struct */
	struct object object;
	struct memory_key key;
	bool on_demand;
	/* stale.c manages the remaining fields. */
	_Atomic bool needs_slow_copy; /* it is on demand, or part of it is stale */
	struct range range;
	struct mappings mappings;
	u64 watched_since;
	uintptr_t stale_start, stale_end; /* one range that covers all unmapped parts, or zeros */
};

struct soft_mw {
	struct ibv_mw mw;
	struct object object;
	struct memory_key key;
	u32 key_index;	       /* the part of the key that never changes */
	pthread_mutex_t mutex; /* protects `key`, which any worker may bind, invalidate or use */
};

struct soft_ah {
	struct ibv_ah ah;
	struct object object;
	struct soft_av av;
};

struct soft_channel {
	struct ibv_comp_channel channel;
	struct worker *_Atomic worker; /* that of the CQ which came into use last */
	struct event_queue events;
	_Atomic u32 references; /* the program's, and one for each thread that polls for an event */
	_Atomic bool is_destroyed;
};

struct cq_entry {
	struct ibv_wc wc;
	u64 time;
	/* As on an adapter, polling a send's CQE frees the send queue up to that WQE. */
	struct soft_qp *sender;
	u32 sends_done;
};

struct soft_cq {
	union {
		struct ibv_cq cq;
		struct ibv_cq_ex ex;
	};
	struct worker *_Atomic worker;
	struct object object;
	struct queue_buffer buffer;
	struct soft_pd *parent_domain;
	u32 mask, head, tail;
	enum {
		CQ_UNARMED,
		CQ_ARMED_SOLICITED,
		CQ_ARMED
	} armed;
	bool stamps_time, ignores_overrun, overrun;
	struct event_source completion_events, async_events;
	pthread_mutex_t batch; /* held from ibv_start_poll() to ibv_end_poll() */
	struct cq_entry current;
};

struct receive_slot {
	struct recv_wqe wqe;
	struct receive_slot *next;
	struct receive_queue *queue;
	struct sge sges[];
};

/*
 * QPs that share a queue complete its WQEs out of order, so the slots form a list and not a ring.
 */
struct receive_queue {
	struct receive_slot *first, *last, *spare;
	struct slot_block *blocks;
	const void *pd;
	u32 max_receives, max_sges;
	u32 waiting; /* posted, and not yet taken by a QP */
	u32 used;
};

/*
 * A process has one of these for each file that it has opened a domain on, and each anonymous
 * domain.
 */
struct xrc_domain {
	struct list link;
	u64 device; /* the file's st_dev, with the number of the RDMA device in its top byte */
	ino_t inode;
	int file;    /* keeps the inode from being reused; -1 if anonymous */
	int name_fd; /* a bound name that tells other processes of the domain; -1 if anonymous */
	u32 handles;
};

struct soft_xrcd {
	struct ibv_xrcd xrcd;
	struct object object;
	struct xrc_domain *domain;
};

struct soft_srq {
	struct ibv_srq srq;
	struct worker *_Atomic worker;
	struct object object;
	struct receive_queue queue;
	u32 limit;
	struct event_source async_events;
	/* These are set for an XRC SRQ. */
	u32 number;
	struct soft_xrcd *xrcd;
	struct soft_cq *cq;
};

/* The program's handle on a QP. An XRC receive QP can have several, through ibv_open_qp(). */
struct qp_handle {
	struct object object;
	struct soft_qp *qp;
	union {
		struct soft_xrcd *xrcd;
		/* Another process's handle has only this, `qp` and `link`. Its `object` is zero. */
		struct qp_user *user;
	};
	struct list link;
	struct event_source async_events;
	/* struct ibv_qp_ex is large, so only a QP with a builder has room for more than qp_base. */
	struct ibv_qp_ex ex[];
};

/*
 * An aligned allocation would waste a third of a small QP's memory. Instead, the data path touches
 * neither the first nor the last QP_MARGIN bytes of the allocation, and so shares no cache line
 * with its neighbours.
 */
#define QP_MARGIN 40 /* with the 8 bytes of malloc()'s header, that is 48 */

struct soft_qp {
	struct ibv_ah_attr address;
	struct list handles;
	struct qp core;
	struct task task;
	struct list window_link; /* its place in the queue for a shared window */
	u32 window_share;	 /* the packets that it occupies in that window */
	struct soft_av av;	 /* av.device is valid in every state */
	/* It is the parent's from before fork(), or is remote; we must not run it. */
	bool inherited;
	u32 max_sends, sends_posted, sends_freed;
	struct soft_cq *send_cq, *receive_cq;
	struct soft_srq *srq;
	struct xrc_domain *xrc_domain;
	struct xrc_relay *relay;
	struct receive_queue receives;
	struct soft_pd *sends_supplier; /* the parent domain that allocated the slots, if any */
	struct send_watch *watch;	/* with --explain */
	struct wr_builder *builder;	/* for ibv_wr_*() */
	u32 fault_detail;
	u16 groups;
	/* On InfiniBand, those of the peer, or of the datagram that is being delivered. */
	u16 slid;
	u8 sl;
	u8 fault;		       /* the last drop reason, kept to explain an error CQE */
	u8 injected_status;	       /* of the request that a fault has made fail, or 0 */
	bool owes_explanation : 1;     /* `fault` has not been printed yet */
	bool has_explained : 1;	       /* the cause of its present error state has been printed */
	bool has_explained_source : 1; /* of a packet that was not from its peer */
	bool has_warned;	       /* of a send buffer that was changed too soon */
	/*
	 * has_received: a message has arrived since the last send. replies: the program sent
	 * something after the message before that one. Together they predict a reply, so the ACK
	 * can be delayed.
	 */
	bool has_received, replies;
	bool overran;
	/* Set if the real QP is in another process; see xrc_shared_qp.h. */
	struct remote_qp *remote;
};

static_assert(offsetof(struct soft_qp, core) >= QP_MARGIN,
	      "the first bytes are not for the data path");

/* soft_xrc_proxies belongs to worker 0. The others change only under the engine's lock. */
extern struct key_map soft_qps, soft_xrc_proxies, soft_xrc_srqs, soft_keys;

#define TO(type, pointer) ((struct soft_##type *)(pointer))

static inline struct soft_context *context_of(struct ibv_context *context)
{
	return container_of(context, struct soft_context, verbs.context);
}

static inline u32 device_of(struct ibv_context *context)
{
	return context_of(context)->device;
}

static inline const struct softdev_port *port_of(struct ibv_context *context)
{
	return &softdev.ports[device_of(context)];
}

static inline struct qp_handle *handle_of(struct ibv_qp *qp)
{
	return container_of(qp, struct qp_handle, ex);
}

static inline struct ibv_qp *public_qp(struct qp_handle *handle)
{
	return (struct ibv_qp *)handle->ex;
}

static inline struct soft_qp *qp_of(struct ibv_qp *qp)
{
	return handle_of(qp)->qp;
}

static inline u8 *region_address(const struct soft_mr *mr, u64 offset)
{
	return (u8 *)((uintptr_t)mr->mr.addr + (uintptr_t)offset);
}

static inline bool region_needs_slow_copy(const struct soft_mr *mr)
{
	return atomic_load_explicit(&mr->needs_slow_copy, memory_order_relaxed);
}

/* Whether it is a proxy for an XRC receive QP of another process; see xrc_relay.c. */
static inline bool qp_is_proxy(const struct soft_qp *qp)
{
	return list_is_empty(&qp->handles);
}

static inline u32 round_up_to_power_of_two(u32 value)
{
	return value <= 1 ? 1 : 1u << (32 - __builtin_clz(value - 1));
}

static inline u32 mtu_from_verbs(u32 code)
{
	return code >= IBV_MTU_256 && code <= IBV_MTU_4096 ? 128u << code : 0;
}

static inline enum ibv_mtu mtu_to_verbs(u32 bytes)
{
	return __builtin_ctz(bytes) - 7;
}

static inline struct sge sge_from_verbs(const struct ibv_sge *sge)
{
	return (struct sge){ sge->addr, sge->length, sge->lkey };
}

/*
 * The caller of each function below holds the engine's lock, unless a comment says otherwise. For
 * those on the data path, the lock of the object's worker is enough.
 */

/* context.c */

/*
 * Allocates `size` zeroed bytes that have a struct object at `offset`. On a failure it sets errno
 * and returns NULL.
 */
void *object_new(struct ibv_context *context, enum object_kind kind, size_t size, size_t offset,
		 void (*release)(struct object *object));
#define OBJECT_NEW(context, kind, type, release) \
	((type *)object_new(context, kind, sizeof(type), offsetof(type, object), release))
/* Removes the object from its context. Its release function, or the caller, then frees it. */
void object_remove(struct object *object);
/* Takes the lock itself. Releases an object, or returns EBUSY if other objects use it. */
int object_destroy(struct object *object, const char *call);
/*
 * Enters `value` under an unused number of this process's slot and of that worker, or of any worker
 * for NULL. Returns the number, or 0 without memory.
 */
u32 object_number(struct key_map *table, const struct worker *worker, void *value);

/* `subject` and `source` are NULL for a port event. */
void async_raise(struct ibv_context *context, enum ibv_event_type type, void *subject,
		 struct event_source *source);
void async_raise_on(u32 device, enum ibv_event_type type);
void async_raise_everywhere(enum ibv_event_type type);
/* Call this without the lock. It waits until the program has acknowledged `given` events. */
void await_acknowledgements(pthread_mutex_t *mutex, pthread_cond_t *changed,
			    const u32 *acknowledged, u32 given);

/* domain.c. These two call the program's allocator, so they run without the lock. */
bool buffer_allocate(struct queue_buffer *buffer, struct soft_pd *pd, size_t size);
void buffer_free(struct queue_buffer *buffer);
/* Drops one reference, and frees the domain with the last. */
void xrc_domain_put(struct xrc_domain *domain);

/* cq.c. Returns the new entry to fill in, or NULL on an overrun. An error counts as solicited. */
struct cq_entry *cq_push(struct soft_cq *cq, bool solicited);
void cq_remove_qp(struct soft_cq *cq, u32 number);
/* Works as ibv_poll_cq() does, and takes the lock itself. `time`, unless NULL, gets the timestamp.
 */
int cq_poll(struct soft_cq *cq, int room, struct ibv_wc *wc, u64 *time);
/* channel.c. Raises the completion event of an armed CQ. */
void channel_notify(struct soft_cq *cq);
/* cq_ex.c */
void cq_extend(struct soft_cq *cq);

/* receive_queue.c. Posting returns an errno value. */
int receive_queue_post(struct receive_queue *queue, const char *call, struct ibv_recv_wr *wr,
		       struct ibv_recv_wr **bad_wr);
struct recv_wqe *receive_queue_take(struct receive_queue *queue);
void receive_queue_put_back(struct recv_wqe *receive);
void receive_queue_finish(struct recv_wqe *receive);
void receive_queue_clear(struct receive_queue *queue);

/* srq.c */
struct recv_wqe *srq_take(struct soft_srq *srq);

/* address.c. The caller has set av->device. Returns 0 or an errno value. */
int av_from_attributes(struct soft_av *av, const struct ibv_ah_attr *attr, const char *call);

/* multicast.c */
void multicast_deliver(const struct link_arrival *arrival,
		       void (*visit)(struct soft_qp *qp, void *context), void *context);
void multicast_detach_all(struct soft_qp *qp);

/* qp.c. Drops the QP's receive WQEs and, as adapters do, its CQEs that have not been polled. */
void qp_empty_queues(struct soft_qp *qp);
/* Frees a handle of another process, and the QP if that was its last handle. */
void qp_remove_user(struct qp_handle *handle);
/* Marks all QPs as inherited, in the child of a fork(). */
void qps_disown(void);

/* qp_modify.c. The first returns 0 or an errno value. */
int qp_set_attributes(struct soft_qp *qp, const struct ibv_qp_attr *attr, int mask);
void qp_get_attributes(const struct soft_qp *qp, struct ibv_qp_attr *attr);

/* delivery.c. It is the `receive` of struct engine_jobs. */
bool delivery_run(struct worker *worker, bool polling);

/* status.c */
void status_write_report(int fd);
/* The CM sets this, so that the report can list the ports that it listens on. */
extern void (*status_list_listeners)(u16 ports[SOFT_REPORT_MAX_PORTS]);

/* transport.c */
void transport_fail_device(void);
void qp_raise(struct soft_qp *qp, enum ibv_event_type type);
void qp_run(struct task *task);
/*
 * Call this before a QP changes or goes, since the program may have seen a message whose ACK is
 * still due.
 */
void qp_send_last_ack(struct soft_qp *qp);
/* Moves qp.bytes_completed into the counters. */
void qp_count_completed(struct soft_qp *qp);
/* Moves a running QP to the error state, and raises an asynchronous event. */
void qp_stop(struct soft_qp *qp, enum ibv_event_type type);

/* post_send.c. These return 0 or an errno value. */
int send_check_room(struct soft_qp *qp, u32 extra, const char *call);
int send_begin(struct soft_qp *qp, struct send_wqe *wqe, const struct ibv_send_wr *wr,
	       const char *call);
int send_set_destination(struct soft_qp *qp, struct send_wqe *wqe, struct ibv_ah *ah, u32 qpn,
			 u32 qkey, const char *call);
int send_set_list(struct soft_qp *qp, struct send_wqe *wqe, const struct ibv_sge *list,
		  size_t count, const char *call);
int send_add_inline(struct soft_qp *qp, struct send_wqe *wqe, const void *bytes, size_t length,
		    const char *call);
void send_start(struct soft_qp *qp);

/* wr_builder.c. The first returns 0 or an errno value. */
int wr_builder_create(struct soft_qp *qp, u64 operations);
void wr_builder_attach(struct ibv_qp_ex *ex);

#endif
