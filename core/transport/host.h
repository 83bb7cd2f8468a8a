/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The functions that a host of the transport must define. The hosts are the software device, the
 * kernel module and the unit tests. The core calls these from within the host's own call on the
 * same QP, so they must not call the core again, apart from the memory_*() functions.
 */
#ifndef TUSSAH_CORE_TRANSPORT_HOST_H
#define TUSSAH_CORE_TRANSPORT_HOST_H

#include "core/transport/qp.h"
#include "core/transport/reasons.h"

/* Copies the next posted send WQE into `slot`, if there is one. The core validates the copy. */
bool host_pull_send(struct qp *qp, struct send_wqe *slot);

/*
 * Takes the next receive WQE from the QP, from its SRQ or, for XRC, from SRQ `srq_number`. Returns
 * a private copy, which the core owns until it calls host_complete() or host_return_receive().
 */
struct recv_wqe *host_pull_receive(struct qp *qp, u32 srq_number);
void host_return_receive(struct qp *qp, struct recv_wqe *receive);

/* Returns the PD of an SRQ in this QP's XRC domain, or NULL if there is no such SRQ. */
const void *host_srq_pd(struct qp *qp, u32 srq_number);

void host_complete(struct qp *qp, const struct cqe *cqe);
void host_event(struct qp *qp, enum qp_event event);
void host_report(struct qp *qp, enum qp_reason reason, u32 detail);

/*
 * Sends a packet. Returns 0, also if the link lost it; -EAGAIN if there is no room now; or -EFAULT
 * if the payload could not be read.
 */
int host_transmit(struct qp *qp, const struct outgoing *out);

/* A later one of these is a stronger reason not to fail. */
enum peer_liveness {
	PEER_HAS_HAD_TIME, /* it is running, or dead, or the host cannot tell */
	PEER_HAS_RESUMED,  /* it was stopped, so the retries start again */
	PEER_IS_STOPPED,   /* the timeout is put off by *wait */
};

/* The last retry has timed out. This is for a host whose peers are processes, which can stop. */
enum peer_liveness host_check_peer(struct qp *qp, u64 *wait);

/* Between these two calls, the host must not remove a key or the memory behind it. */
void host_lock_keys(struct qp *qp, bool exclusive);
void host_unlock_keys(struct qp *qp, bool exclusive);
/* Returns the entry for KEY_INDEX(key), or NULL. */
struct memory_key *host_find_key(struct qp *qp, u32 key);

/* The core has checked the range against the region. These return 0 or -errno. */
int host_read_memory(struct memory_key *region, u64 offset, u8 *to, u32 length);
int host_write_memory(struct memory_key *region, u64 offset, const u8 *from, u32 length);
int host_atomic(struct memory_key *region, u64 offset, const struct packet *request, u64 *original);

/* For the core itself: reports why it refuses a request, and returns `result`. */
static inline int qp_refuse(struct qp *qp, int result, enum qp_reason reason, u32 detail)
{
	host_report(qp, reason, detail);
	return result;
}

#endif
