/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * All that the layers above know of the links. link.c chooses a link and sends, and receive.c
 * receives. A function that takes a worker needs that worker's lock.
 */
#ifndef TUSSAH_SOFTDEV_LINK_LINK_H
#define TUSSAH_SOFTDEV_LINK_LINK_H

#include "core/transport/host.h"
#include "userspace/softdev/link/common/frame.h"
#include "userspace/softdev/link/forms.h"

/* While this is set, host_read_memory() must continue that CRC-32 over the bytes that it copies. */
extern THREAD_LOCAL u32 *link_payload_crc;

/* These need the engine's lock. Those that return int return 0 or -errno. */

/* Logs the cause of a failure. link_close() must follow even then. */
int link_open(struct worker *worker);
void link_close(struct worker *worker);
/* Takes over a connection that has brought SOFT_HELLO_PEER, and the memfd that came with it. */
void link_accept(int socket, int memory, const struct soft_hello *hello);
/* Replaces the sockets of the addresses that differ between `before` and the device's port. */
void link_follow_addresses(u32 device, const struct softdev_port *before);
/* Frames for the group then arrive at worker 0. */
int link_join(u32 device, const u8 group[GID_SIZE]);
void link_leave(u32 device, const u8 group[GID_SIZE]);

/*
 * Fills in the GIDs and the link, for av->device and av->is_v1. Returns NULL, or the reason why
 * `gid` cannot be reached.
 */
const char *link_resolve_av(struct soft_av *av, const u8 gid[GID_SIZE], u32 source_index);
/* Whether the route to the peer has a gateway, which RoCE v1 cannot cross. */
bool link_crosses_router(const struct soft_av *av);
/* Falls back to shared memory if we have --link udp or raw, and the peer's process does not. */
void link_select(struct soft_av *av, u32 dest_qpn);
struct qp_tuning link_tuning(const struct soft_av *av, const struct qp *qp);
/* The current value for qp_tuning.burst, which is 0 until we know that the peer accepts bursts. */
u32 link_burst(const struct worker *worker, const struct qp *qp);
/*
 * Returns the errno value if the last connection to that QP's process failed for lack of
 * descriptors or memory, and otherwise 0.
 */
int link_local_error(const struct worker *worker, u32 dest_qpn);
/* Whether the peer is on this host, whichever link leads to it. */
bool link_stays_on_host(const struct soft_av *av);
/* Judges a peer that has not answered; see common/liveness.h. One on another host has had time. */
enum peer_liveness link_liveness(const struct soft_av *av, u32 slot, u64 *wait);
/* Whether the ring to that QP has been full for so long that its process must be stopped. */
bool link_is_stalled(const struct worker *worker, u32 dest_qpn);

/*
 * Returns what host_transmit() does. With `may_delay_ack`, an ACK to the wire waits for the
 * next frame.
 */
int link_transmit(struct worker *worker, const struct soft_av *av, struct qp *qp,
		  const struct outgoing *out, bool may_delay_ack);
/*
 * These send a packet in the short form (forms.h), for a QP that may send bursts. The first returns
 * the room for the payload, or NULL if there is none now. The second sends the packet.
 */
u8 *link_reserve_short(struct worker *worker, const struct packet *packet);
void link_send_short(struct worker *worker, const struct soft_av *av, const struct packet *packet,
		     u8 *payload, bool is_stream);
/* Sends a message in two parts to worker 0 of that process. Returns 0, -EAGAIN or -EHOSTUNREACH. */
int link_send_xrc_relay(struct worker *worker, u32 slot, const void *head, u32 head_length,
			const void *rest, u32 rest_length);

struct link_envelope link_envelope(const struct soft_av *av, u32 dest_qpn);
/* Sends a finished frame that has its ICRC, after counting it, capturing it and injecting faults.
 */
void link_send(struct worker *worker, struct link_envelope *envelope, u8 *frame, u32 length);
/* Whether link_put() would have to drop that frame because a ring is full for the moment. */
bool link_is_full(struct worker *worker, const struct link_envelope *envelope, u32 length);
/* The last step of link_send(), which puts the frame on its link. */
void link_put(struct worker *worker, const struct link_envelope *envelope, const u8 *frame,
	      u32 length);

/* Sends what is queued. A delayed ACK goes with it, but not alone. */
void link_flush(struct worker *worker);
/* Queues the delayed ACK, if there is one. */
void link_release_ack(struct worker *worker);

/*
 * These give the next frame from shared memory, and from the wire, which needs softdev.has_netdev.
 * Call each until it returns false. `polling` means that the caller will do so again very soon.
 */
bool link_receive_local(struct worker *worker, bool polling, struct link_arrival *arrival);
bool link_receive_wire(struct worker *worker, bool polling, struct link_arrival *arrival);
/* Returns whether the frame holds a packet for this worker that passes the link's checks. */
bool link_decode(struct worker *worker, struct link_arrival *arrival, struct incoming *in);
/* Checks the ICRC, and counts and captures the frame. Returns whether it may be delivered. */
bool link_check_frame(struct worker *worker, struct link_arrival *arrival);

/*
 * Tells local senders that we are polling, so that they need no fence and no doorbell. Shortly
 * after the next link_arm(), the caller must receive once more.
 */
void link_stand_by(struct worker *worker);
/* Makes the worker's epoll set readable at the next frame. Returns false if one is there already.
 */
bool link_arm(struct worker *worker);
/* Whether a doorbell or a new peer has come since link_arm(), which must then be called again. */
bool link_needs_arming(const struct worker *worker);

/* The length that the byte counters count: the payload's, or the 8 bytes of an atomic. */
static inline u32 link_data_length(const struct packet *packet)
{
	bool is_atomic = packet->operation == PACKET_COMPARE_SWAP ||
			 packet->operation == PACKET_FETCH_ADD ||
			 packet->operation == PACKET_ATOMIC_WRITE;

	return is_atomic ? sizeof(u64) : packet->payload_length;
}

#endif
