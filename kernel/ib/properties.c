// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "kernel/ib/properties.h"

#include <linux/sizes.h>
#include <rdma/ib_mad.h>

#include "core/node/pma.h"
#include "kernel/ib/agent.h"
#include "kernel/ib/completion_queue.h"
#include "kernel/ib/link.h"
#include "kernel/ib/memory_region.h"
#include "kernel/ib/multicast.h"

static struct tib_port *port_of(struct ib_device *ib, u32 number)
{
	return &tib_adapter(ib)->node->ports[number];
}

static int query_device(struct ib_device *ib, struct ib_device_attr *attr, struct ib_udata *udata)
{
	const struct soft_node_config *config = &tib_adapter(ib)->node->soft->config;

	*attr = (struct ib_device_attr){
		.fw_ver = (u64)TUSSAH_MAJOR << 32 | TUSSAH_MINOR << 16 | TUSSAH_PATCH,
		.sys_image_guid = cpu_to_be64(config->system_guid),
		.vendor_id = config->vendor_id,
		.vendor_part_id = config->device_id,
		.device_cap_flags = IB_DEVICE_BAD_PKEY_CNTR | IB_DEVICE_BAD_QKEY_CNTR |
				    IB_DEVICE_PORT_ACTIVE_EVENT | IB_DEVICE_SYS_IMAGE_GUID |
				    IB_DEVICE_RC_RNR_NAK_GEN | IB_DEVICE_SRQ_RESIZE |
				    IB_DEVICE_MEM_MGT_EXTENSIONS | IB_DEVICE_MEM_WINDOW |
				    IB_DEVICE_MEM_WINDOW_TYPE_2B,
		.max_mr_size = TIB_MAX_REGION_SIZE,
		.page_size_cap = ~(u64)(SZ_4K - 1) & U32_MAX,
		.max_qp = TIB_MAX_QPS,
		.max_qp_wr = TIB_MAX_REQUESTS,
		.max_send_sge = TIB_MAX_SGES,
		.max_recv_sge = TIB_MAX_SGES,
		.max_sge_rd = TIB_MAX_SGES,
		.max_cq = tib_adapter(ib)->max_objects,
		.max_cqe = TIB_MAX_CQES,
		.max_mr = TIB_MAX_KEYS,
		.max_mw = TIB_MAX_KEYS,
		.max_pd = tib_adapter(ib)->max_objects,
		.max_qp_rd_atom = QP_MAX_RD_ATOMIC,
		.max_qp_init_rd_atom = QP_MAX_RD_ATOMIC,
		.max_res_rd_atom = QP_MAX_RD_ATOMIC * TIB_MAX_QPS,
		.atomic_cap = IB_ATOMIC_HCA,
		.max_mcast_grp = TIB_MAX_ATTACHMENTS,
		.max_mcast_qp_attach = TIB_MAX_ATTACHMENTS,
		.max_total_mcast_qp_attach = TIB_MAX_ATTACHMENTS,
		.max_ah = TIB_MAX_AHS,
		.max_srq = tib_adapter(ib)->max_objects,
		.max_srq_wr = TIB_MAX_REQUESTS,
		.max_srq_sge = TIB_MAX_SGES,
		.max_fast_reg_page_list_len = TIB_MAX_FAST_PAGES,
		.max_pkeys = SOFT_PKEYS,
		.local_ca_ack_delay = TIB_ACK_DELAY,
	};
	return 0;
}

static void get_dev_fw_str(struct ib_device *ib, char *text)
{
	snprintf(text, IB_FW_VERSION_NAME_MAX, "%d.%d.%d", TUSSAH_MAJOR, TUSSAH_MINOR,
		 TUSSAH_PATCH);
}

static int modify_device(struct ib_device *ib, int mask, struct ib_device_modify *change)
{
	struct tib_node *node = tib_adapter(ib)->node;

	if (mask != IB_DEVICE_MODIFY_NODE_DESC)
		return -EOPNOTSUPP;
	spin_lock_bh(&node->lock);
	memcpy(ib->node_desc, change->node_desc, IB_DEVICE_NODE_DESC_MAX);
	memcpy(node->soft->config.description, change->node_desc, SMP_DATA_SIZE);
	spin_unlock_bh(&node->lock);
	return 0;
}

static int query_port(struct ib_device *ib, compat_port number, struct ib_port_attr *attr)
{
	struct tib_port *port = port_of(ib, number);
	const u8 *info = tib_soft_port(port)->info;
	struct link_mode mode;

	spin_lock_bh(&port->node->lock);
	mode = tib_port_active_mode(port);
	*attr = (struct ib_port_attr){
		.subnet_prefix = mad_get(info, PORT_INFO_PREFIX),
		.state = mad_get(info, PORT_INFO_STATE),
		.phys_state = mad_get(info, PORT_INFO_PHYSICAL_STATE),
		.max_mtu = mad_get(info, PORT_INFO_MTU_CAP),
		.active_mtu = mad_get(info, PORT_INFO_NEIGHBOR_MTU),
		.gid_tbl_len = GUID_BLOCK,
		.pkey_tbl_len = SOFT_PKEYS,
		.port_cap_flags = mad_get(info, PORT_INFO_CAPABILITIES),
		.port_cap_flags2 = mad_get(info, PORT_INFO_CAPABILITIES2),
		.max_msg_sz = WQE_MAX_LENGTH,
		.bad_pkey_cntr = mad_get(info, PORT_INFO_PKEY_VIOLATIONS),
		.qkey_viol_cntr = mad_get(info, PORT_INFO_QKEY_VIOLATIONS),
		.lid = mad_get(info, PORT_INFO_LID),
		.lmc = mad_get(info, PORT_INFO_LMC),
		.sm_lid = mad_get(info, PORT_INFO_SM_LID),
		.sm_sl = mad_get(info, PORT_INFO_SM_SL),
		.max_vl_num = mad_get(info, PORT_INFO_VL_CAP),
		.subnet_timeout = mad_get(info, PORT_INFO_SUBNET_TIMEOUT),
		.active_width = smp_width_bit(mode.lanes),
		.active_speed = min_t(u16, BIT(mode.speed), COMPAT_TOP_SPEED),
	};
	spin_unlock_bh(&port->node->lock);
	return 0;
}

static int modify_port(struct ib_device *ib, compat_port number, int mask,
		       struct ib_port_modify *change)
{
	struct tib_port *port = port_of(ib, number);

	if (mask & ~IB_PORT_RESET_QKEY_CNTR)
		return -EOPNOTSUPP;
	spin_lock_bh(&port->node->lock);
	if (mask)
		mad_put(tib_soft_port(port)->info, PORT_INFO_QKEY_VIOLATIONS, 0);
	soft_port_change_capabilities(port->node->soft, number, change->set_port_cap_mask,
				      change->clr_port_cap_mask);
	spin_unlock_bh(&port->node->lock);
	tib_node_schedule_events(port->node);
	return 0;
}

static int get_port_immutable(struct ib_device *ib, compat_port number,
			      struct ib_port_immutable *immutable)
{
	immutable->pkey_tbl_len = SOFT_PKEYS;
	immutable->gid_tbl_len = GUID_BLOCK;
	immutable->core_cap_flags = RDMA_CORE_PORT_IBA_IB;
	immutable->max_mad_size = IB_MGMT_MAD_SIZE;
	return 0;
}

static int query_gid(struct ib_device *ib, compat_port number, int index, union ib_gid *gid)
{
	struct tib_port *port = port_of(ib, number);

	if (index < 0 || index >= GUID_BLOCK)
		return -EINVAL;
	spin_lock_bh(&port->node->lock);
	tib_link_gid(tib_soft_port(port), index, gid->raw);
	spin_unlock_bh(&port->node->lock);
	return 0;
}

static int query_pkey(struct ib_device *ib, compat_port number, u16 index, u16 *pkey)
{
	struct tib_port *port = port_of(ib, number);

	if (index >= SOFT_PKEYS)
		return -EINVAL;
	spin_lock_bh(&port->node->lock);
	*pkey = tib_link_pkey(tib_soft_port(port), index);
	spin_unlock_bh(&port->node->lock);
	return 0;
}

/* The RDMA core has already handled the directed route, and it sends the reply. */
static int process_mad(struct ib_device *ib, int flags, compat_port number, const struct ib_wc *wc,
		       const struct ib_grh *grh, const struct ib_mad *request, struct ib_mad *reply,
		       size_t *reply_size, u16 *reply_pkey_index)
{
	static const int results[] = {
		[SMA_DROP] = IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED,
		[SMA_REPLY] = IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY,
		[SMA_FOR_SM] = IB_MAD_RESULT_SUCCESS,
	};
	struct tib_port *port = port_of(ib, number);
	enum sma_verdict verdict = SMA_FOR_SM;
	u8 class = request->mad_hdr.mgmt_class;

	*reply = *request;
	spin_lock_bh(&port->node->lock);
	if (class == MAD_CLASS_SM || class == MAD_CLASS_SM_DIRECTED)
		verdict = tib_agent_process_smp(port, (u8 *)reply, wc ? wc->slid : LID_PERMISSIVE);
	else if (pma_process(port->node->soft, number, (u8 *)reply))
		verdict = SMA_REPLY;
	spin_unlock_bh(&port->node->lock);
	return results[verdict];
}

static ssize_t hca_type_show(struct device *device, struct device_attribute *attribute, char *text)
{
	return scnprintf(text, PAGE_SIZE, "%s\n", KBUILD_MODNAME);
}

static DEVICE_ATTR_RO(hca_type);

static struct attribute *attributes[] = { &dev_attr_hca_type.attr, NULL };
const struct attribute_group tib_attribute_group = { .attrs = attributes };

const struct ib_device_ops tib_property_ops = {
	.query_device = query_device,
	.get_dev_fw_str = get_dev_fw_str,
	.modify_device = modify_device,
	.query_port = query_port,
	.modify_port = modify_port,
	.get_port_immutable = get_port_immutable,
	.query_gid = query_gid,
	.query_pkey = query_pkey,
	.process_mad = process_mad,
};
