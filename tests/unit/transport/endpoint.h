/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A host for the transport with no I/O: one QP, its memory, and a record of all that it did. */
#ifndef TUSSAH_TESTS_UNIT_TRANSPORT_ENDPOINT_H
#define TUSSAH_TESTS_UNIT_TRANSPORT_ENDPOINT_H

#include "core/transport/host.h"

/* The fuzzer and the simulation make very many, so they ask for less. */
#ifndef ENDPOINT_MEMORY
#define ENDPOINT_MEMORY (1 << 20)
#endif
#ifndef ENDPOINT_LOG
#define ENDPOINT_LOG 1024
#endif
#define ENDPOINT_QUEUE 64
#define ENDPOINT_SGES 4
#define ENDPOINT_INLINE 64
#define ENDPOINT_BASE 0x7000000000ull /* the address of its memory */
#define ALL_ACCESS (ACCESS_LOCAL_WRITE | ACCESS_REMOTE | ACCESS_MW_BIND)

/* Keys, by what they name. */
enum {
	REGION_KEY = 0x100,
	READ_ONLY_KEY = 0x200,
	FOREIGN_KEY = 0x300, /* in another protection domain */
	FAST_KEY = 0x400,
	WINDOW_1_KEY = 0x500,
	WINDOW_2_KEY = 0x600,
	KEY_SLOTS = 7,
};

union request {
	struct send_wqe wqe;
	u8 room[sizeof(struct send_wqe) + ENDPOINT_SGES * sizeof(struct sge)];
};

struct frame {
	u32 length;
	u8 bytes[PACKET_MAX_HEADER + PACKET_MAX_PAYLOAD];
};

struct endpoint {
	struct qp qp;
	struct responder_resource resources[QP_MAX_RD_ATOMIC];
	struct memory_key keys[KEY_SLOTS];
	u8 *memory;

	union request *posted, *slots;
	u32 sends_posted;
	struct recv_wqe receives[ENDPOINT_QUEUE];
	struct sge receive_sges[ENDPOINT_QUEUE][ENDPOINT_SGES];
	u32 receives_posted, receives_pulled;

	/* Rings of ENDPOINT_LOG entries. */
	struct cqe *completions;
	u32 completed, completions_taken;
	struct frame *frames;
	u32 frames_sent, frames_taken;
	u32 link_room; /* how many frames may wait */

	/* With tuning.burst, the burst with this number arrives without its payload. */
	u32 bursts, doomed_burst;

	enum peer_liveness peer_liveness;
	u32 events; /* a bit for each enum qp_event */
	u32 reasons[REASON_COUNT];
};

struct endpoint *endpoint_new(u8 service, u32 number);
void endpoint_free(struct endpoint *end);

/* Usual settings for a connection to `peer`. */
struct qp_attributes endpoint_defaults(u32 peer);
/* Goes from Reset to RTS. */
void endpoint_connect(struct endpoint *end, const struct qp_attributes *attributes);
bool endpoint_move(struct endpoint *end, u8 state);

/* Returns the posted request, to be adjusted before the next qp_progress(). */
struct send_wqe *endpoint_post(struct endpoint *end, u8 opcode, u32 offset, u32 length);
struct sge *endpoint_post_receive(struct endpoint *end, u32 offset, u32 length);

/* NULL when there is no more. */
const struct cqe *endpoint_completion(struct endpoint *end);
struct frame *endpoint_frame(struct endpoint *end);

void endpoint_receive(struct endpoint *end, const u8 *bytes, size_t length, u64 now);

#endif
