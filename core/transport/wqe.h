/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Work queue elements and completions. Wherever libibverbs and the kernel agree on the value of a
 * constant, we use the same value, so that hosts need no translation tables.
 */
#ifndef TUSSAH_CORE_TRANSPORT_WQE_H
#define TUSSAH_CORE_TRANSPORT_WQE_H

#include "core/platform.h"

#define WQE_MAX_LENGTH 0x80000000u
#define WQE_AV_SIZE 32

enum wr_opcode {
	WR_RDMA_WRITE,
	WR_RDMA_WRITE_WITH_IMM,
	WR_SEND,
	WR_SEND_WITH_IMM,
	WR_RDMA_READ,
	WR_ATOMIC_CMP_AND_SWP,
	WR_ATOMIC_FETCH_AND_ADD,
	WR_LOCAL_INV,
	WR_BIND_MW,
	WR_SEND_WITH_INV,
	WR_REG_MR,
	/* It has no SGEs. remote.swap_or_add holds its 8 bytes, read as a big-endian number. */
	WR_ATOMIC_WRITE,
	/* These two appear only in completions. */
	WC_RECV,
	WC_RECV_RDMA_WITH_IMM,
};

enum wqe_flag {
	WQE_FENCE = 1 << 0,
	WQE_SIGNALED = 1 << 1,
	WQE_SOLICITED = 1 << 2,
	WQE_INLINE = 1 << 3,
	/* The host sets this if a datagram's address handle is not one of the QP's PD. */
	WQE_BAD_AH = 1 << 7,
};

enum wc_status {
	WC_SUCCESS = 0,
	WC_LOC_LEN_ERR = 1,
	WC_LOC_QP_OP_ERR = 2,
	WC_LOC_PROT_ERR = 4,
	WC_WR_FLUSH_ERR = 5,
	WC_MW_BIND_ERR = 6,
	WC_BAD_RESP_ERR = 7,
	WC_LOC_ACCESS_ERR = 8,
	WC_REM_INV_REQ_ERR = 9,
	WC_REM_ACCESS_ERR = 10,
	WC_REM_OP_ERR = 11,
	WC_RETRY_EXC_ERR = 12,
	WC_RNR_RETRY_EXC_ERR = 13,
};

struct sge {
	u64 address;
	u32 length;
	u32 lkey;
};

/*
 * The arguments of a window's bind or of a fast registration. `key` is the new rkey, and `mr_lkey`
 * names the region under a window.
 */
struct key_binding {
	u64 address;
	u64 length;
	u32 key;
	u32 mr_lkey;
	u32 access;
	bool is_type_1;
};

struct send_wqe {
	u64 wr_id;
	u8 opcode;
	u8 flags;
	u8 num_sge;
	u8 status;     /* set by the core */
	u32 length;    /* the host sets it for inline data; otherwise the core does */
	u32 immediate; /* or the key to invalidate */
	u32 srq_number;
	u32 first_psn, end_psn; /* set by the core */
	union {
		struct {
			u64 address;
			u64 swap_or_add;
			u64 compare;
			u32 rkey;
			u32 part; /* the PSNs in each request of a long read; set by the core */
		} remote;
		struct {
			u32 qpn;
			u32 qkey;
			u8 address[WQE_AV_SIZE]; /* the link's address vector */
		} datagram;
		struct key_binding binding;
	};
	struct sge sges[]; /* or the inline data */
};

struct recv_wqe {
	u64 wr_id;
	const void *pd; /* the PD of its receive queue, which may be an SRQ */
	const struct sge *sges;
	u32 num_sge;
};

enum wc_flag {
	WC_GRH = 1 << 0,
	WC_WITH_IMM = 1 << 1,
	WC_WITH_INV = 1 << 3,
	WC_SOLICITED = 1 << 7,
};

struct incoming;

struct cqe {
	u64 wr_id;
	u8 opcode;
	u8 status;
	u8 flags;
	u32 length;
	u32 immediate;
	/* Exactly one of these two is set. */
	const struct send_wqe *send;
	struct recv_wqe *receive;
	const struct incoming *cause; /* the packet that ended a receive, or NULL */
};

static inline bool wqe_is_atomic(const struct send_wqe *wqe)
{
	return wqe->opcode == WR_ATOMIC_CMP_AND_SWP || wqe->opcode == WR_ATOMIC_FETCH_AND_ADD;
}

/* An atomic write is acknowledged by a read response of length 0. */
static inline bool wqe_gets_read_response(const struct send_wqe *wqe)
{
	return wqe->opcode == WR_RDMA_READ || wqe->opcode == WR_ATOMIC_WRITE;
}

/* Whether it counts against max_rd_atomic, and needs a response of its own rather than an ACK. */
static inline bool wqe_is_rd_atomic(const struct send_wqe *wqe)
{
	return wqe_gets_read_response(wqe) || wqe_is_atomic(wqe);
}

/* Whether it only changes a local key, and sends no packet. */
static inline bool wqe_is_local(const struct send_wqe *wqe)
{
	return wqe->opcode == WR_LOCAL_INV || wqe->opcode == WR_BIND_MW || wqe->opcode == WR_REG_MR;
}

#endif
