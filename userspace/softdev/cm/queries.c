// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Answers librdmacm's queries about an ID on tussah0: its addresses, path and QP attributes. */
#include "userspace/softdev/cm/id.h"
#include "userspace/softdev/verbs/infiniband.h"
#include "userspace/softdev/verbs/verbs.h"

#include <endian.h>
#include <infiniband/sa.h>

#define PATH_EXACTLY 0x80
#define PATH_REVERSIBLE 0x80
/* 655 ms, as cm_init_qp_rtr_attr() in the kernel gives. Programs choose rnr_retry_count by it. */
#define RNR_TIMER 0

/* Newer kernels append the device's index. tussah0 has none, so we leave librdmacm's -1 there. */
#define ADDRESS_RESPONSE_SIZE \
	(offsetof(struct rdma_ucm_query_addr_resp, dst_addr) + sizeof(struct sockaddr_storage))

struct ib_uverbs_ah_attr query_address_vector(const struct soft_av *av)
{
	struct ib_uverbs_ah_attr vector = {
		.grh = { .sgid_index = softdev.is_infiniband ?
					       0 :
					       gid_index_of(av->source_index, av->is_v1),
			 .hop_limit = av->hop_limit,
			 .traffic_class = av->traffic_class },
		.dlid = visible_lid(av->gid),
		.is_global = !softdev.is_infiniband || roce_is_multicast(av->gid),
		.port_num = SOFT_PORT,
	};

	memcpy(vector.grh.dgid, visible_gid(av->gid).raw, GID_SIZE);
	return vector;
}

static u16 put_ip(void *to, const union ip_address *address)
{
	memcpy(to, address, sizeof(*address));
	return address->any.sa_family == AF_INET6 ? sizeof(address->v6) :
	       address->any.sa_family == AF_INET  ? sizeof(address->v4) :
						    0;
}

static u16 put_gid(void *to, const u8 gid[GID_SIZE])
{
	struct sockaddr_ib address = { .sib_family = AF_IB, .sib_pkey = PACKET_DEFAULT_PKEY };

	memcpy(&address.sib_addr, visible_gid(gid).raw, GID_SIZE);
	memcpy(to, &address, sizeof(address));
	return sizeof(address);
}

static int query_addresses(const struct cm_id *id, const struct ucma_command *command)
{
	struct rdma_ucm_query_addr_resp response = { 0 };

	if (id->on_device) {
		response.node_guid = soft_guid(id->av.device);
		response.port_num = SOFT_PORT;
		response.pkey = PACKET_DEFAULT_PKEY;
	}
	if (command->query.option == RDMA_USER_CM_QUERY_ADDR) {
		response.src_size = put_ip(&response.src_addr, &id->source);
		response.dst_size = put_ip(&response.dst_addr, &id->destination);
	} else if (id->on_device) {
		response.src_size = put_gid(&response.src_addr, av_source(&id->av));
		response.dst_size = put_gid(&response.dst_addr, id->av.gid);
	}
	return command_respond(command, command->query.response, &response, ADDRESS_RESPONSE_SIZE);
}

static int query_path(const struct cm_id *id, const struct ucma_command *command)
{
	struct {
		u32 count, reserved;
		struct ibv_path_data data;
	} response = { .count = id->stage >= ID_ROUTED };

	response.data.flags = IB_PATH_GMP | IB_PATH_PRIMARY | IB_PATH_BIDIRECTIONAL;
	response.data.path = (struct ibv_path_record){
		.sgid = visible_gid(av_source(&id->av)),
		.dgid = visible_gid(id->av.gid),
		.slid = htobe16(visible_lid(av_source(&id->av))),
		.dlid = htobe16(visible_lid(id->av.gid)),
		.flowlabel_hoplimit = htobe32(id->av.hop_limit),
		.tclass = id->av.traffic_class,
		.reversible_numpath = PATH_REVERSIBLE | 1,
		.pkey = PACKET_DEFAULT_PKEY,
		.mtu = PATH_EXACTLY | mtu_to_verbs(id->mtu ? id->mtu : av_port(&id->av)->mtu),
		.rate = PATH_EXACTLY | IBV_RATE_40_GBPS,
		.packetlifetime = PATH_EXACTLY | (DEFAULT_ACK_TIMEOUT - 1),
	};
	return command_respond(command, command->query.response, &response, sizeof(response));
}

int query_id(struct cm_id *id, struct ucma_command *command)
{
	if (command->query.option > RDMA_USER_CM_QUERY_GID)
		return -ENOSYS;
	return command->query.option == RDMA_USER_CM_QUERY_PATH ? query_path(id, command) :
								  query_addresses(id, command);
}

static u32 attributes_for(const struct cm_id *id, u32 state)
{
	bool is_responder = id->qp_type == IBV_QPT_RC || id->qp_type == IBV_QPT_XRC_RECV;
	bool is_requester = id->qp_type == IBV_QPT_RC || id->qp_type == IBV_QPT_XRC_SEND;

	if (id_is_datagram(id))
		return IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY;
	if (state == IBV_QPS_INIT)
		return IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS;
	if (!id->connection.peer_id)
		return 0;
	if (state == IBV_QPS_RTR)
		return IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
		       (is_responder ? IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER : 0);
	if (state == IBV_QPS_RTS)
		return IBV_QP_SQ_PSN | (is_requester || is_responder ? IBV_QP_TIMEOUT : 0) |
		       (is_requester ?
				IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC :
				0);
	return 0;
}

/* The PSN in a REQ or a REP is the one that its sender expects to receive first. */
int query_qp_attributes(struct cm_id *id, struct ucma_command *command)
{
	u32 state = command->init_qp_attr.qp_state, mask = attributes_for(id, state);
	struct ib_uverbs_qp_attr response = {
		.qp_attr_mask = IBV_QP_STATE | mask,
		.qp_state = state,
		.path_mtu = id->mtu ? mtu_to_verbs(id->mtu) : 0,
		.qkey = id->qkey,
		.rq_psn = id->psn,
		.sq_psn = id->peer_psn,
		.dest_qp_num = id->connection.peer_qpn,
		.qp_access_flags = id->responder_resources ? ACCESS_REMOTE : ACCESS_REMOTE_WRITE,
		.ah_attr = query_address_vector(&id->av),
		.max_rd_atomic = id->initiator_depth,
		.max_dest_rd_atomic = id->responder_resources,
		.min_rnr_timer = RNR_TIMER,
		.port_num = SOFT_PORT,
		.timeout = id->ack_timeout,
		.retry_cnt = id->retry_count,
		.rnr_retry = id->rnr_retry_count,
	};

	if (!id->on_device || !mask)
		return -refuse(
			EINVAL,
			"rdma_init_qp_attr: the id has no device, or no peer for qp_state %u",
			state);
	return command_respond(command, command->init_qp_attr.response, &response,
			       sizeof(response));
}
