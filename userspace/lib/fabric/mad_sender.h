/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Sends MAD requests, matches their responses, and retries them.
 *
 * VL15 has no flow control, and a switch drops the SMPs for which it has no buffer. So two windows
 * limit the requests in flight: an overall window, and a small one for each target.
 *
 * The overall window starts low. It grows by one after each round, which ends when all requests
 * that were in flight at its start have had a response or a timeout. A lost request therefore stops
 * the growth long before its timeout reveals it. If its retry gets a response, the window
 * gets a ceiling below the size that lost it, which rises only slowly. If not, the target is gone,
 * which says nothing of the buffers on the way. A window that is not used shrinks, so that new work
 * never starts with a burst.
 *
 * A timeout cuts the target's own window to one, and responses widen it again.
 *
 * A request waits in its target's queue. Targets that have a request and room for it are on the
 * ready list, which is served round-robin. A request in flight has a slot, whose index is in the
 * TID. It ends when `done` is called, after a response or the last timeout.
 *
 * The sender never waits, and has no lock. Its owner calls mad_sender_flush(), mad_sender_receive()
 * and mad_sender_expire() from one thread. A `done` callback may submit more requests.
 */
#ifndef TUSSAH_LIB_FABRIC_MAD_SENDER_H
#define TUSSAH_LIB_FABRIC_MAD_SENDER_H

#include "core/wire/smp.h"
#include "userspace/lib/fabric/mad_transport.h"

#define MAD_MAX_WINDOW 256
#define MAD_MAX_M_KEYS 4

/* The agent that a request goes to. */
struct mad_target {
	u8 mgmt_class;
	u8 hops, path[SMP_MAX_HOPS + 1]; /* for directed routes */
	u16 lid, pkey_index;		 /* for the other classes */
	u8 sl;
	u32 qpn;
	u64 m_key; /* the M_Key that it is believed to have */

	/* The rest belongs to the sender, and starts as zero. */
	struct mad_request *first, *last;
	struct mad_target *next_ready;
	bool ready;
	/* `throttled_for` is how many more responses must come before its window reopens. */
	u8 in_flight, throttled_for, failures_in_a_row;
};

struct mad_reply {
	int status;	/* the MAD's status, or -ETIMEDOUT */
	const u8 *data; /* the attribute, if the status is 0 */
	u64 m_key;
};

struct mad_request {
	struct mad_target *target; /* must outlive the request */
	/* Optional. Writes the attribute into `data`, which is zeroed, before each try. */
	void (*fill)(const struct mad_request *request, u8 *data);
	void (*done)(const struct mad_request *request, const struct mad_reply *reply);
	void *context, *subject; /* both are for the callbacks; `subject` is often a port */
	u32 *pending;		 /* optional: counts the caller's unfinished requests */
	u32 modifier;
	u16 attribute;
	u8 method;
	/* If this is not 0, the SMP goes one hop further, to the unknown node on this port. */
	u8 probe_port;
	bool extra_retries; /* the target is known to exist, so allow twice as many tries */
	struct mad_request *next;
};

struct mad_sender_limits {
	u32 window, target_window, timeout_ms, retries;
	u64 m_keys[MAD_MAX_M_KEYS]; /* tried in order if a target does not respond */
	u32 m_key_count;
};

struct mad_sender {
	struct mad_transport *transport;
	struct mad_sender_limits limits;
	u64 sent, timeouts;
	u64 probe_m_key; /* the M_Key to which the last unknown node responded */

	struct mad_slot {
		struct mad_request *request;
		u64 deadline_ms, first_m_key, latest_m_key;
		u32 serial, tries;
		u32 round, window; /* the sender's, at the first try */
	} slots[MAD_MAX_WINDOW];
	u8 free_slots[MAD_MAX_WINDOW]; /* a stack of slot indexes, whose top is at `in_flight` */
	u32 in_flight;
	u32 first_tries, window; /* the window limits the first tries among those in flight */
	u32 round, left_in_round, ceiling, responses;
	u64 deadline_ms;
	struct mad_target *first_ready, *last_ready;
};

void mad_sender_init(struct mad_sender *sender, struct mad_transport *transport);
void mad_sender_set_limits(struct mad_sender *sender, const struct mad_sender_limits *limits);

/* Copies the request. Its `done` is called exactly once, and never from here. */
void mad_submit(struct mad_sender *sender, const struct mad_request *request);

/* Sends as many queued requests as the windows allow. */
void mad_sender_flush(struct mad_sender *sender, u64 now_ms);
void mad_sender_receive(struct mad_sender *sender, const struct mad_incoming *incoming, u64 now_ms);

/* Retries or fails the requests that have timed out. Call it at the sender's `deadline_ms`. */
void mad_sender_expire(struct mad_sender *sender, u64 now_ms);

/* Fails every request, queued or in flight, with -ETIMEDOUT. */
void mad_sender_cancel(struct mad_sender *sender);

/*
 * Gives `target` the directed route of `from` and then `port`. Returns false if that is too long.
 */
bool mad_target_extend(struct mad_target *target, const struct mad_target *from, u8 port);

#endif
