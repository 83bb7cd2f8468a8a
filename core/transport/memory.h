/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Memory regions and windows: what an lkey or rkey allows, and all access by one (IBA 10.6). */
#ifndef TUSSAH_CORE_TRANSPORT_MEMORY_H
#define TUSSAH_CORE_TRANSPORT_MEMORY_H

#include "core/transport/wqe.h"

/* The low byte of a key is a tag, which binding and fast registration change. */
#define KEY_INDEX(key) ((key) >> 8)

enum key_access {
	ACCESS_LOCAL_READ = 0,
	ACCESS_LOCAL_WRITE = 1 << 0,
	ACCESS_REMOTE_WRITE = 1 << 1,
	ACCESS_REMOTE_READ = 1 << 2,
	ACCESS_REMOTE_ATOMIC = 1 << 3,
	ACCESS_MW_BIND = 1 << 4,
	ACCESS_ZERO_BASED = 1 << 5,
};

#define ACCESS_REMOTE (ACCESS_REMOTE_WRITE | ACCESS_REMOTE_READ | ACCESS_REMOTE_ATOMIC)

enum key_kind {
	KEY_MR,
	KEY_FAST_REG_MR,
	KEY_MW_TYPE_1,
	KEY_MW_TYPE_2,
};

/* The host embeds one of these in each of its memory regions and windows. */
struct memory_key {
	u32 key;
	u32 access;
	u8 kind;
	bool valid;
	const void *pd;
	u64 address; /* the address of its first byte in work requests (the iova) */
	u64 length;
	u32 bound_windows; /* the host must not remove a region while this is not 0 */
	/* These are set for a window that is bound. */
	u32 qpn;
	struct memory_key *region;
	u64 region_offset;
};

/* A byte range within a scatter list, with the access rights and the PD that its keys must have. */
struct memory_span {
	const struct sge *sges;
	u32 num_sge;
	u32 offset;
	u32 length;
	u32 access;
	const void *pd;
};

struct incoming;
struct qp;
struct packet;

/*
 * Is called for each contiguous piece, with the keys locked. Returns 0, or -errno if the memory
 * cannot be accessed.
 */
typedef int memory_visitor(void *context, struct memory_key *region, u64 offset, u32 length);

/*
 * The functions below that take a QP return false on a failure, and pass its reason to
 * host_report().
 */
bool memory_walk(struct qp *qp, const struct memory_span *span, memory_visitor *visit,
		 void *context);
bool memory_check(struct qp *qp, const struct memory_span *span);
bool memory_gather(struct qp *qp, const struct memory_span *span, u8 *to);
bool memory_scatter(struct qp *qp, const struct memory_span *span, const u8 *from);
/* Scatters a packet's payload. If that is lost, this only checks the span. */
bool memory_place(struct qp *qp, const struct memory_span *span, const struct incoming *in);
bool memory_atomic(struct qp *qp, const struct memory_span *span, const struct packet *request,
		   u64 *original);

bool memory_bind(struct qp *qp, const struct key_binding *binding);
bool memory_register(struct qp *qp, const struct key_binding *binding);
bool memory_invalidate(struct qp *qp, const void *pd, u32 key);

/* These take a span that is the start of its first SGE, and not empty. They report nothing. */
bool memory_try_gather(struct qp *qp, const struct memory_span *span, u8 *to);
bool memory_try_scatter(struct qp *qp, const struct memory_span *span, const u8 *from);

/* The host calls this before it frees a window, with the keys locked. */
void memory_unbind(struct memory_key *window);

bool memory_covers(const struct memory_key *key, u64 address, u64 length);
u64 memory_total(const struct sge *sges, u32 count);

#endif
