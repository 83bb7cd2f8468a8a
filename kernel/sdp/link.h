/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * What a connection holds of an adapter. A link that has ended is parted from its socket at once,
 * and taken apart later without the socket lock, since that waits for callbacks which want it.
 */
#ifndef TUSSAH_KERNEL_SDP_LINK_H
#define TUSSAH_KERNEL_SDP_LINK_H

#include <rdma/ib_cm.h>
#include <rdma/rdma_cm.h>

#include "core/sdp/stream.h"
#include "kernel/sdp/pages.h"
#include "kernel/sdp/socket.h"

#define SDP_MAX_POSTED 32u
#define SDP_MAX_SENDS 48u
#define SDP_MAX_READS 16u
#define SDP_MAX_SGES 16u

/* The ID of a work request. */
enum sdp_request {
	SDP_REQUEST_SEND,
	SDP_REQUEST_READ,
	SDP_REQUEST_REGION,
	SDP_REQUEST_PROBE,
	SDP_REQUEST_KINDS
};

struct sdp_link {
	struct kref references;
	struct sock *sk; /* held */
	bool started;	 /* `stream` is valid */
	bool confirmed;	 /* the peer has our greeting, so we may send */
	bool ended, reaping;
	struct sdp_stream stream;

	struct sdp_adapter *adapter;
	struct list_head on_adapter;
	bool evicted;

	struct ib_device *device;
	struct rdma_cm_id *resolver;
	struct ib_cm_id *cm;
	/* One of its own, so that no other peer can use the key of an offer. */
	struct ib_pd *pd;
	struct ib_cq *send_cq, *receive_cq;
	struct ib_qp *qp;
	struct ib_mr *region;
	u32 read_sges, first_psn;

	struct sdp_queue receives, sends; /* posted, in order */
	u32 window; /* the receives to keep posted while the reader keeps up */
	u32 pending[SDP_REQUEST_KINDS];
	struct sdp_pages source, sink;
	u8 offer_inline[SDP_OFFER_INLINE];

	struct work_struct pump;
	struct delayed_work timer, reaper;
	u64 timer_due;
};

static inline u64 sdp_now(void)
{
	return ktime_get_coarse_ns();
}

/* The peer's adapter has all that we sent, and our end of file. */
static inline bool sdp_link_has_delivered(const struct sdp_link *link)
{
	return link->stream.sent_end && !link->sends.count;
}

int sdp_links_init(void);
void sdp_links_exit(void);

/* Gives the locked socket a link. */
int sdp_link_create(struct sock *sk);

/* Makes the queues on `device`. After a failure, end the link. */
int sdp_link_open(struct sdp_link *link, struct ib_device *device);

/* Posts a signalled request. */
int sdp_link_post(struct sdp_link *link, struct ib_send_wr *request, enum sdp_request kind);

/* Ends the connection, in order if `error` is 0. The link lasts while the socket stays locked. */
void sdp_link_end(struct sdp_link *link, int error);

/* An ended link need wait no longer for its peer. */
void sdp_link_reap_now(struct sdp_link *link);

void sdp_pump_later(struct sdp_link *link);
void sdp_pump_at(struct sdp_link *link, u64 deadline);

void sdp_link_put(struct sdp_link *link);

#endif
