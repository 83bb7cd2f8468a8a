/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A queue pair: its state, and the calls that drive it.
 *
 * The core does no I/O and owns no queue, lock or timer. Its host (see host.h) serialises all calls
 * on one QP. The host calls qp_progress() after qp_modify(), after qp_receive(), when a WQE is
 * posted, and when the time from qp_deadline() comes. Times are in nanoseconds.
 *
 * inbound.c, outbound.c and memory.c hold the message rules. requester.c, responder.c and pacing.c
 * hold the packet rules on top of them. "IBA" is volume 1 of the InfiniBand Architecture
 * Specification; C9-105 and the like are its compliance statements.
 */
#ifndef TUSSAH_CORE_TRANSPORT_QP_H
#define TUSSAH_CORE_TRANSPORT_QP_H

#include "core/transport/memory.h"
#include "core/wire/packet.h"

#define QP_NEVER (~(u64)0)
/* This matches rxe, because perftest configures each end with the other end's limit. */
#define QP_MAX_RD_ATOMIC 128
#define QP_RNR_FOREVER 7

enum qp_state {
	QP_RESET,
	QP_INIT,
	QP_RTR,
	QP_RTS,
	QP_SQD,
	QP_SQE,
	QP_ERROR,
};

enum qp_event {
	QP_EVENT_REQ_ERR = 2,
	QP_EVENT_ACCESS_ERR = 3,
	QP_EVENT_COMM_EST = 4,
	QP_EVENT_SQ_DRAINED = 5,
	QP_EVENT_LAST_WQE_REACHED = 16,
};

/* The bits of attr_mask. Attributes that struct qp_attributes lacks are left to the host. */
enum qp_attribute {
	QP_ATTR_STATE = 1 << 0,
	QP_ATTR_CUR_STATE = 1 << 1,
	QP_ATTR_EN_SQD_ASYNC_NOTIFY = 1 << 2,
	QP_ATTR_ACCESS_FLAGS = 1 << 3,
	QP_ATTR_PKEY_INDEX = 1 << 4,
	QP_ATTR_PORT = 1 << 5,
	QP_ATTR_QKEY = 1 << 6,
	QP_ATTR_AV = 1 << 7,
	QP_ATTR_PATH_MTU = 1 << 8,
	QP_ATTR_TIMEOUT = 1 << 9,
	QP_ATTR_RETRY_CNT = 1 << 10,
	QP_ATTR_RNR_RETRY = 1 << 11,
	QP_ATTR_RQ_PSN = 1 << 12,
	QP_ATTR_MAX_RD_ATOMIC = 1 << 13,
	QP_ATTR_ALT_PATH = 1 << 14,
	QP_ATTR_MIN_RNR_TIMER = 1 << 15,
	QP_ATTR_SQ_PSN = 1 << 16,
	QP_ATTR_MAX_DEST_RD_ATOMIC = 1 << 17,
	QP_ATTR_PATH_MIG_STATE = 1 << 18,
	QP_ATTR_DEST_QPN = 1 << 20,
};

struct qp_attributes {
	u8 state;
	bool notify_drained;
	u8 access;
	u8 timeout; /* 4.096 us * 2^timeout; 0 waits for ever */
	u8 retry_count;
	u8 rnr_retry;
	u8 min_rnr_timer;
	u8 max_rd_atomic;      /* reads and atomics that we may have outstanding */
	u8 max_dest_rd_atomic; /* the number of responder resources */
	u16 mtu;	       /* in bytes of payload */
	u16 pkey;
	u32 qkey;
	u32 dest_qpn;
	u32 rq_psn;
	u32 sq_psn;
};

/* The congestion state of the path to one peer. It starts as zeros. */
struct congestion {
	u64 shrunk_at, nak_at;
	u32 window, threshold, growth;
	u32 round_trip;
};

/* What the link can carry. The host may change this between calls. */
struct qp_tuning {
	u32 window;	 /* the most packets in flight */
	u32 min_timeout; /* the lower limit of the local ACK timeout (IBA C9-140) */
	u32 min_probe;	 /* the shortest wait before a probe; see pacing.c */
	/* The rest may be left as zeros. */
	u32 burst;     /* the most bytes in a burst; see struct incoming */
	u32 read_part; /* the most bytes in one read request; 0 lets the window decide */
	bool lossless; /* the link loses nothing, so the window is fixed */
	/* If QPs with one peer share a window, the host queues them for it and sets these. */
	bool queued_behind_others;
	u32 taken_by_others; /* the sum of their qp_in_flight() */
	struct congestion *shared;
};

/*
 * The slots hold private copies of the WQEs from `retired`, the oldest incomplete one, to `pulled`.
 */
struct send_queue {
	u8 *slots;
	u32 slot_size;
	u32 slot_mask; /* the number of slots, a power of two, minus 1 */
	u16 max_sges;
	u16 max_inline;
	u32 retired;
	u32 pulled;
	bool draining;
};

/* The message that is being received. */
struct inbound {
	struct recv_wqe *receive;
	const void *pd;
	struct sge target; /* of an RDMA or atomic request; `lkey` holds the rkey */
	u32 offset;
	u32 srq_number;
	u8 operation; /* 0 between messages */
};

/* requester.c describes the PSNs, which are extended to 32 bits here. */
struct requester {
	u64 retry_at, probe_at, resume_at, rnr_ends_at, timed_at;
	u32 cursor;  /* the index of the WQE that contains next_psn */
	u32 applied; /* the WQEs before this index have been started at least once */
	u32 unacked_psn, next_psn, highest_psn, free_psn, timed_psn;
	u32 ramp;	 /* its own window, which restarts at 1 after a timeout or an RNR NAK */
	u32 unrequested; /* packets since the last one that asked for an ACK */
	u32 probe_interval;
	struct congestion congestion; /* used if tuning.shared is NULL */
	u8 rd_atomic_in_flight;
	u8 retries_left, rnr_retries_left;
	bool bypasses_window; /* one packet may be sent outside the shared window */
	bool probing;	      /* a timer expired, and we do not know yet if anything was lost */
	bool parts_overlap;   /* a read may have several parts in flight */
	bool recovering;      /* a resend has begun, and nothing has been acknowledged since */
};

/* One RDMA read or atomic, kept so that its response can be sent and repeated (IBA 9.4.5.3). */
struct responder_resource {
	const void *pd;
	struct sge source; /* the range to read; for an atomic, `address` is the original value */
	u32 psn;
	u32 offset; /* of the next byte to send */
	u8 operation;
	bool pending, restarted, sent_once;
};

struct responder {
	struct responder_resource
		/* An array of max_dest_rd_atomic, which must exist by the first read or atomic. */
		*resources;
	u32 expected_psn;
	u32 msn;
	u8 next_resource;
	u8 pending_responses;
	u8 never_sent; /* the pending responses that have never been sent in full */
	u8 syndrome;   /* of the ACK or NAK to send */
	u8 failure_event;
	bool reply_due;
	bool nak_sent;
	bool failed : 1; /* the QP moves to the error state once the NAK has been sent */
	bool established : 1;
};

/*
 * The host zeroes a QP. It then fills in the fields down to `tuning`, the first five fields of
 * `sq`, and responder.resources.
 */
struct qp {
	u32 number;
	u8 service;
	bool sends, receives; /* an XRC QP does only one */
	bool has_srq;
	bool sq_sig_all;
	u8 forced_status;	 /* host_pull_send() may set it, and that WQE then fails with it */
	bool last_wqe_event_due; /* this one is the core's */
	const void *pd;
	struct qp_tuning tuning;

	u64 bytes_completed; /* of completed WQEs and read responses; the host may clear it */
	struct qp_attributes attributes;
	struct send_queue sq;
	struct inbound inbound;
	struct requester requester;
	struct responder responder;
};

/*
 * A received packet. The link has checked its ICRC, its P_Key and, for a connected QP, its source.
 *
 * A burst is one large packet that replaces consecutive packets of one message, and takes up all
 * their PSNs. It has the headers of the first, the flags of both the first and the last, and the
 * payload of all. Only a link that sets tuning.burst carries bursts.
 */
struct incoming {
	struct packet packet;
	const u8 *payload;
	bool payload_is_lost; /* the link cannot vouch for it, so it must be sent again */
	u32 burst_mtu;	      /* the sender's MTU; 0 for a single packet */
	const u8 *grh;	      /* the 40 bytes that precede a UD payload, or NULL */
};

struct outgoing {
	struct packet packet;
	const u8 *bytes; /* the payload if it is inline; otherwise `payload` describes it */
	struct memory_span payload;
	const u8 *address; /* the address vector of a UD send, or NULL */
};

/* Why qp_check_modify() refuses. */
struct qp_misuse {
	bool bad_transition;
	u32 missing, forbidden, out_of_range; /* masks of enum qp_attribute */
};

bool qp_check_modify(const struct qp *qp, const struct qp_attributes *wanted, u32 mask,
		     struct qp_misuse *misuse);
/* Applies a change that has passed the check. */
void qp_modify(struct qp *qp, const struct qp_attributes *wanted, u32 mask);

/* Moves to the error state. The next qp_progress() flushes. */
void qp_fail(struct qp *qp);

void qp_receive(struct qp *qp, const struct incoming *in, u64 now);

/* When the requester and the responder disagree, the later of these wins. */
enum qp_outcome {
	QP_IDLE,
	QP_CONGESTED, /* it waits for room in a shared window */
	QP_BUSY,      /* the budget ran out */
	QP_BLOCKED,   /* host_transmit() had no room */
};

/* Runs the timers, and then sends or flushes at most `budget` packets or WQEs. */
enum qp_outcome qp_progress(struct qp *qp, u64 now, u32 budget);
u64 qp_deadline(const struct qp *qp);
/* Returns the number of packets that the QP occupies in a shared window. */
u32 qp_in_flight(const struct qp *qp);

static inline bool qp_is_reliable(const struct qp *qp)
{
	return qp->service == SERVICE_RC || qp->service == SERVICE_XRC;
}

static inline bool qp_is_receiving(const struct qp *qp)
{
	return qp->attributes.state >= QP_RTR && qp->attributes.state != QP_ERROR;
}

static inline struct send_wqe *qp_send_slot(const struct qp *qp, u32 index)
{
	return (struct send_wqe *)(qp->sq.slots +
				   (size_t)(index & qp->sq.slot_mask) * qp->sq.slot_size);
}

/* Returns the slot_size that a send queue with these limits needs. */
static inline u32 qp_send_slot_size(u32 max_sges, u32 max_inline)
{
	u32 list = max_sges * sizeof(struct sge);

	return sizeof(struct send_wqe) + (((list > max_inline ? list : max_inline) + 7) & ~7u);
}

#endif
