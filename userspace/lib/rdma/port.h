/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Opens a port of an RDMA device, chooses its GID and P_Key, and connects QPs by hand, which needs
 * neither the SA nor rdma_cm. The steps are:
 *
 *   1. hca_open_device() and hca_port_query().
 *   2. hca_port_select_gid(), after which `address` is what the other end needs to know.
 *   3. hca_port_read_pkeys(), and hca_port_select_pkey() with the other end's table.
 *   4. hca_connect_qp() for each QP.
 *
 * The caller owns the device context. Nothing here prints or exits.
 */
#ifndef TUSSAH_LIB_RDMA_PORT_H
#define TUSSAH_LIB_RDMA_PORT_H

#include <infiniband/verbs.h>
#include <netinet/in.h>

#include "core/platform.h"
#include "userspace/lib/rdma/gid_rank.h"

/* Later entries of a P_Key table are not considered. */
#define HCA_MAX_PKEYS 128
/* As a retry count this is the maximum, and as an RNR retry count it means "without limit". */
#define HCA_MAX_RETRIES 7
/* A local ACK timeout of 268 ms, which is ample for a software device on a busy host. */
#define HCA_ACK_TIMEOUT 16

struct hca_address {
	union ibv_gid gid;
	u16 lid;
	u32 mtu; /* the port's active MTU, in bytes */
	bool needs_grh;
};

struct hca_port {
	struct ibv_context *context;
	u8 number, gid_index;
	u16 pkey_index, pkey_count;
	struct ibv_port_attr attr;
	struct hca_address address;
	u16 pkeys[HCA_MAX_PKEYS]; /* in host byte order; empty on RoCE and iWARP */
};

struct hca_connection {
	struct hca_address remote;
	u32 remote_qpn, sq_psn, rq_psn;
	u32 qkey;     /* for UD */
	int access;   /* the IBV_ACCESS_REMOTE_ flags */
	u8 rd_atomic; /* outstanding RDMA reads and atomics, in each direction */
	u8 timeout;   /* the local ACK timeout, as in struct ibv_qp_attr */
};

/* Converts the result of a verbs or rdma_cm call, which is 0, an errno, or -1 with errno set. */
static inline int hca_errno(int result)
{
	return result < 0 ? -(errno ?: EIO) : -result;
}

static inline bool hca_port_is_iwarp(const struct hca_port *port)
{
	return port->context->device->transport_type == IBV_TRANSPORT_IWARP;
}

static inline bool hca_port_is_roce(const struct hca_port *port)
{
	return port->attr.link_layer == IBV_LINK_LAYER_ETHERNET && !hca_port_is_iwarp(port);
}

/* Returns 0, -ENODEV if libibverbs does not list the device, or another -errno. */
int hca_open_device(const char *name, struct ibv_context **context);

/* Initialises `port`. Returns 0 or -errno. */
int hca_port_query(struct hca_port *port, struct ibv_context *context, u8 number);

/*
 * On RoCE, selects the first GID of the highest rank; `wanted` may name one, or be NULL. Other
 * ports use GID 0, which ranks with the best RoCE GID that is not wanted. Returns the rank, or
 * -EADDRNOTAVAIL if the port needs a GID and has none.
 */
int hca_port_select_gid(struct hca_port *port, const struct in6_addr *wanted);

/* Selects the GID that a user has named. Returns 0, or -EADDRNOTAVAIL if there is no such entry. */
int hca_port_set_gid(struct hca_port *port, u8 index);

void hca_port_read_pkeys(struct hca_port *port);

/*
 * Selects a partition in which the port can reach a port that has the P_Key table `remote`. Both
 * ends arrive at the same partition. Returns 0, or -EHOSTUNREACH if there is none.
 */
int hca_port_select_pkey(struct hca_port *port, const u16 *remote, size_t remote_count);

struct ibv_ah_attr hca_address_vector(const struct hca_port *port, const struct hca_address *to);

/* Takes a new RC, UC or UD QP to RTS. Returns 0, or -errno with qp->state as far as it got. */
int hca_connect_qp(struct ibv_qp *qp, const struct hca_port *port,
		   const struct hca_connection *connection);

#endif
