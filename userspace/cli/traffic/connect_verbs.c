// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Connects the two QPs by hand, which needs neither a subnet administrator nor rdma_cm. */
#include <endian.h>
#include <errno.h>
#include <netinet/in.h>
#include <string.h>

#include "userspace/cli/traffic/endpoint.h"
#include "userspace/cli/traffic/outcome.h"

#define PKEY_FULL_MEMBER 0x8000
#define NEEDS_ADDRESS "give the port's network interface an IP address"

enum gid_rank {
	GID_UNUSED,
	GID_LINK_LOCAL,
	GID_IPV6,
	GID_IPV4
};

struct route {
	struct ibv_ah_attr ah;
	enum gid_rank rank;
	uint16_t pkey_index;
};

static enum gid_rank rank_of(const union ibv_gid *gid)
{
	struct in6_addr address;

	memcpy(&address, gid->raw, sizeof(address));
	if (!gid->global.interface_id)
		return GID_UNUSED;
	if (IN6_IS_ADDR_V4MAPPED(&address))
		return GID_IPV4;
	return IN6_IS_ADDR_LINKLOCAL(&address) ? GID_LINK_LOCAL : GID_IPV6;
}

/* The first GID of the best kind among the first `count`. Both processes choose the same. */
static void choose_gid(const struct endpoint *end, int count, struct route *route)
{
	for (int i = 0; i < count && i <= UINT8_MAX && route->rank != GID_IPV4; i++) {
		union ibv_gid gid;

		if (ibv_query_gid(end->context, end->port, i, &gid) || rank_of(&gid) <= route->rank)
			continue;
		route->rank = rank_of(&gid);
		route->ah.grh =
			(struct ibv_global_route){ .dgid = gid, .sgid_index = i, .hop_limit = 64 };
	}
	if (route->rank == GID_UNUSED)
		outcome_exit(OUTCOME_SKIPPED, NEEDS_ADDRESS, "the port has no GID");
	route->ah.is_global = 1;
}

/* Two limited members of a partition cannot talk, even on one port. */
static uint16_t choose_pkey(const struct endpoint *end, uint16_t count)
{
	for (uint16_t i = 0; i < count; i++) {
		__be16 pkey;

		if (!ibv_query_pkey(end->context, end->port, i, &pkey) &&
		    be16toh(pkey) > PKEY_FULL_MEMBER)
			return i;
	}
	outcome_exit(OUTCOME_SKIPPED, "make it one in the subnet manager's partitions.conf",
		     "the port is a full member of no partition, so it cannot reach itself");
}

static struct route route_to_self(const struct endpoint *end, const struct ibv_port_attr *port)
{
	struct route route = { .ah = { .port_num = end->port } };

	if (port->link_layer == IBV_LINK_LAYER_ETHERNET) {
		choose_gid(end, port->gid_tbl_len, &route);
		return route;
	}
	route.ah.dlid = port->lid;
	route.pkey_index = choose_pkey(end, port->pkey_tbl_len);
	if (port->flags & IBV_QPF_GRH_REQUIRED)
		choose_gid(end, 1, &route);
	return route;
}

static void create_qp(struct endpoint *end)
{
	struct ibv_qp_init_attr wanted = endpoint_prepare(end);

	end->qp = ibv_create_qp(end->pd, &wanted);
	if (!end->qp && errno == EOPNOTSUPP)
		outcome_exit(OUTCOME_SKIPPED,
			     "test it with its own tools, such as fi_pingpong for EFA",
			     "the device has no RC transport");
	outcome_require_object(end->qp, "ibv_create_qp");
}

void endpoint_connect_verbs(struct endpoint *end)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_INIT,
		.port_num = end->port,
		.qp_access_flags = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ,
		.max_dest_rd_atomic = 1,
		.max_rd_atomic = 1,
		.min_rnr_timer = 12,
		.timeout = 16, /* 0.27 s a try: ample for a software device on a busy host */
		.retry_cnt = 7,
		.rnr_retry = 6,
	};
	struct ibv_port_attr port;
	struct route route;
	int error;

	create_qp(end);
	outcome_require(ibv_query_port(end->context, end->port, &port), "ibv_query_port");
	route = route_to_self(end, &port);
	attr.pkey_index = route.pkey_index;
	outcome_require(
		ibv_modify_qp(end->qp, &attr,
			      IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS),
		"ibv_modify_qp to INIT");

	attr.qp_state = IBV_QPS_RTR;
	attr.ah_attr = route.ah;
	attr.path_mtu = port.active_mtu;
	attr.dest_qp_num = end->qp->qp_num;
	endpoint_swap(end, &attr.dest_qp_num, sizeof(attr.dest_qp_num));
	error = ibv_modify_qp(end->qp, &attr,
			      IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
				      IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
				      IBV_QP_MIN_RNR_TIMER);
	/* The default GID is there even when the interface has no address to route by. */
	if (error && port.link_layer == IBV_LINK_LAYER_ETHERNET && route.rank == GID_LINK_LOCAL)
		outcome_exit(OUTCOME_SKIPPED, NEEDS_ADDRESS,
			     "the port has no address that can be reached");
	outcome_require(error, "ibv_modify_qp to RTR");

	attr.qp_state = IBV_QPS_RTS;
	outcome_require(ibv_modify_qp(end->qp, &attr,
				      IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT |
					      IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
					      IBV_QP_MAX_QP_RD_ATOMIC),
			"ibv_modify_qp to RTS");
}
