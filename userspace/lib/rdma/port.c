// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/rdma/port.h"

#include <endian.h>

#include "core/wire/smp.h"

#define HOP_LIMIT 64
#define RNR_TIMER_640_US 12

int hca_open_device(const char *name, struct ibv_context **context)
{
	struct ibv_device **list = ibv_get_device_list(NULL);
	int error = -ENODEV;

	if (!list)
		return error;
	for (size_t i = 0; list[i] && error == -ENODEV; i++)
		if (!strcmp(ibv_get_device_name(list[i]), name)) {
			*context = ibv_open_device(list[i]);
			error = *context ? 0 : hca_errno(-1);
		}
	ibv_free_device_list(list);
	return error;
}

int hca_port_query(struct hca_port *port, struct ibv_context *context, u8 number)
{
	int error;

	*port = (struct hca_port){ .context = context, .number = number };
	error = hca_errno(ibv_query_port(context, number, &port->attr));
	port->address.lid = port->attr.lid;
	port->address.mtu = 128u << port->attr.active_mtu;
	port->address.needs_grh = port->attr.link_layer == IBV_LINK_LAYER_ETHERNET ||
				  port->attr.flags & IBV_QPF_GRH_REQUIRED;
	return error;
}

/* Returns 0 for an empty entry. */
static int gid_rank(const struct hca_port *port, u8 index, const struct in6_addr *wanted)
{
	struct ibv_gid_entry entry;
	struct in6_addr gid;

	if (ibv_query_gid_ex(port->context, port->number, index, &entry, 0))
		return 0;
	memcpy(&gid, entry.gid.raw, sizeof(gid));
	return hca_rank_gid(&gid, entry.gid_type == IBV_GID_TYPE_ROCE_V2) |
	       (wanted && IN6_ARE_ADDR_EQUAL(&gid, wanted) ? HCA_GID_WANTED : 0);
}

int hca_port_set_gid(struct hca_port *port, u8 index)
{
	if (!gid_rank(port, index, NULL) ||
	    ibv_query_gid(port->context, port->number, index, &port->address.gid))
		return -EADDRNOTAVAIL;
	port->gid_index = index;
	return 0;
}

int hca_port_select_gid(struct hca_port *port, const struct in6_addr *wanted)
{
	int best = 0;

	if (!hca_port_is_roce(port)) {
		/* The GID matters only in a GRH. A virtual function has none until it has a GUID.
		 */
		hca_port_set_gid(port, 0);
		if (port->attr.flags & IBV_QPF_GRH_REQUIRED && !hca_port_is_iwarp(port) &&
		    !port->address.gid.global.interface_id)
			return -EADDRNOTAVAIL;
		return HCA_GID_WANTED - 1;
	}
	for (int i = 0; i < port->attr.gid_tbl_len && i <= UINT8_MAX; i++) {
		int rank = gid_rank(port, i, wanted);

		if (rank > best && !hca_port_set_gid(port, i))
			best = rank;
	}
	return best ?: -EADDRNOTAVAIL;
}

void hca_port_read_pkeys(struct hca_port *port)
{
	if (port->attr.link_layer == IBV_LINK_LAYER_ETHERNET)
		return;
	port->pkey_count = min_u32(port->attr.pkey_tbl_len, HCA_MAX_PKEYS);
	for (int i = 0; i < port->pkey_count; i++) {
		__be16 pkey;

		if (!ibv_query_pkey(port->context, port->number, i, &pkey))
			port->pkeys[i] = be16toh(pkey);
	}
}

/*
 * Two P_Keys match if they name the same partition and at least one is a full member's. The order
 * of preference must be the same at both ends, whose tables differ. Index 0 at both ends comes
 * first, since most programs use it, and then the highest number, which is the default partition's.
 */
int hca_port_select_pkey(struct hca_port *port, const u16 *remote, size_t remote_count)
{
	u32 best = 0;

	if (port->attr.link_layer == IBV_LINK_LAYER_ETHERNET)
		return 0;
	for (size_t i = 0; i < port->pkey_count; i++)
		for (size_t j = 0; j < remote_count; j++) {
			u16 own = port->pkeys[i], partition = own & PKEY_BASE;
			/* A table may hold both memberships of a partition. The full one is better.
			 */
			u32 rank = 2 * (i || j ? partition : PKEY_BASE + 1) + !!(own & PKEY_FULL);

			if (partition && partition == (remote[j] & PKEY_BASE) &&
			    (own | remote[j]) & PKEY_FULL && rank > best) {
				best = rank;
				port->pkey_index = i;
			}
		}
	return best ? 0 : -EHOSTUNREACH;
}

struct ibv_ah_attr hca_address_vector(const struct hca_port *port, const struct hca_address *to)
{
	return (struct ibv_ah_attr){
		.dlid = to->lid,
		.port_num = port->number,
		.is_global = port->address.needs_grh || to->needs_grh,
		.grh = { .dgid = to->gid, .sgid_index = port->gid_index, .hop_limit = HOP_LIMIT },
	};
}

static enum ibv_mtu path_mtu(u32 bytes)
{
	enum ibv_mtu mtu = IBV_MTU_4096;

	while (mtu > IBV_MTU_256 && 128u << mtu > bytes)
		mtu--;
	return mtu;
}

#define TO_INIT (IBV_QP_PKEY_INDEX | IBV_QP_PORT)
#define TO_RTR (IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN)

/* The attributes that ibv_modify_qp() requires, beside the state, to reach INIT, RTR and RTS. */
static const int required_attributes[][3] = {
	[IBV_QPT_RC] = { TO_INIT | IBV_QP_ACCESS_FLAGS,
			 TO_RTR | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
			 IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
				 IBV_QP_MAX_QP_RD_ATOMIC },
	[IBV_QPT_UC] = { TO_INIT | IBV_QP_ACCESS_FLAGS, TO_RTR, IBV_QP_SQ_PSN },
	[IBV_QPT_UD] = { TO_INIT | IBV_QP_QKEY, 0, IBV_QP_SQ_PSN },
};

int hca_connect_qp(struct ibv_qp *qp, const struct hca_port *port,
		   const struct hca_connection *connection)
{
	static const enum ibv_qp_state states[] = { IBV_QPS_INIT, IBV_QPS_RTR, IBV_QPS_RTS };
	struct ibv_qp_attr attr = {
		.port_num = port->number,
		.pkey_index = port->pkey_index,
		.qp_access_flags = connection->access,
		.qkey = connection->qkey,
		.ah_attr = hca_address_vector(port, &connection->remote),
		.path_mtu = path_mtu(min_u32(port->address.mtu, connection->remote.mtu)),
		.dest_qp_num = connection->remote_qpn,
		.rq_psn = connection->rq_psn,
		.sq_psn = connection->sq_psn,
		.max_dest_rd_atomic = connection->rd_atomic,
		.max_rd_atomic = connection->rd_atomic,
		.min_rnr_timer = RNR_TIMER_640_US,
		.timeout = connection->timeout,
		.retry_cnt = HCA_MAX_RETRIES,
		.rnr_retry = HCA_MAX_RETRIES,
	};
	int result = 0;

	for (size_t i = 0; i < ARRAY_SIZE(states) && !result; i++) {
		attr.qp_state = states[i];
		result = ibv_modify_qp(qp, &attr,
				       IBV_QP_STATE | required_attributes[qp->qp_type][i]);
	}
	return hca_errno(result);
}
