// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The ibv_query_*() calls for the device, its port, its GIDs and its P_Key. */
#include "userspace/softdev/verbs/infiniband.h"
#include "userspace/softdev/verbs/verbs.h"

#include <time.h>

#define SYSFS_IB_OR_ROCE_V1 0
#define SYSFS_ROCE_V2 1
#define SUBNET_TIMEOUT 18
#define PHYSICAL_DISABLED 3
#define PHYSICAL_LINK_UP 5
#define WIDTH_4X 2
#define SPEED_QDR 4
#define ACK_DELAY 16

int soft_query_device(struct ibv_context *context, struct ibv_device_attr *attr)
{
	*attr = (struct ibv_device_attr){
		.fw_ver = TUSSAH_VERSION,
		.node_guid = soft_guid(device_of(context)),
		.sys_image_guid = soft_guid(device_of(context)),
		.max_mr_size = SIZE_MAX,
		.page_size_cap = ~(u64)0xfff,
		.vendor_id = 0xffffff,
		.max_qp = MAX_QPS,
		.max_qp_wr = MAX_QUEUE,
		.device_cap_flags = IBV_DEVICE_BAD_PKEY_CNTR | IBV_DEVICE_BAD_QKEY_CNTR |
				    IBV_DEVICE_CURR_QP_STATE_MOD | IBV_DEVICE_PORT_ACTIVE_EVENT |
				    IBV_DEVICE_SYS_IMAGE_GUID | IBV_DEVICE_RC_RNR_NAK_GEN |
				    IBV_DEVICE_SRQ_RESIZE | IBV_DEVICE_MEM_WINDOW | IBV_DEVICE_XRC |
				    IBV_DEVICE_MEM_MGT_EXTENSIONS | IBV_DEVICE_MEM_WINDOW_TYPE_2B,
		.max_sge = MAX_SGES,
		.max_sge_rd = MAX_SGES,
		.max_cq = MAX_OBJECTS,
		.max_cqe = MAX_CQES,
		.max_mr = MAX_KEYS,
		.max_pd = MAX_OBJECTS,
		.max_qp_rd_atom = QP_MAX_RD_ATOMIC,
		.max_res_rd_atom = QP_MAX_RD_ATOMIC * MAX_QPS,
		.max_qp_init_rd_atom = QP_MAX_RD_ATOMIC,
		.atomic_cap = IBV_ATOMIC_HCA,
		.max_mw = MAX_KEYS,
		.max_mcast_grp = MAX_GROUPS,
		.max_mcast_qp_attach = MAX_GROUP_MEMBERS,
		.max_total_mcast_qp_attach = MAX_GROUPS * MAX_GROUP_MEMBERS,
		.max_ah = MAX_OBJECTS,
		.max_srq = MAX_QPS,
		.max_srq_wr = MAX_SHARED_QUEUE,
		.max_srq_sge = MAX_SGES,
		.max_pkeys = 1,
		.local_ca_ack_delay = ACK_DELAY,
		.phys_port_cnt = 1,
	};
	return 0;
}

/* Copies our struct into the program's, which may be an older or a newer version of it. */
static int hand_over(void *to, size_t room, const void *from, size_t size)
{
	memset(to, 0, room);
	memcpy(to, from, min_u64(room, size));
	return 0;
}

int soft_query_device_ex(struct ibv_context *context, const struct ibv_query_device_ex_input *input,
			 struct ibv_device_attr_ex *attr, size_t size)
{
	const u32 datagram = IBV_ODP_SUPPORT_SEND | IBV_ODP_SUPPORT_RECV | IBV_ODP_SUPPORT_SRQ_RECV;
	const u32 connected = datagram | IBV_ODP_SUPPORT_WRITE;
	const u32 reliable = connected | IBV_ODP_SUPPORT_READ | IBV_ODP_SUPPORT_ATOMIC;
	struct ibv_device_attr_ex ours = {
		.odp_caps = { IBV_ODP_SUPPORT | IBV_ODP_SUPPORT_IMPLICIT,
			      { reliable, connected, datagram } },
		.xrc_odp_caps = reliable,
		.completion_timestamp_mask = ~(u64)0,
		.hca_core_clock = 1000000, /* kHz: a tick is a nanosecond */
		.phys_port_cnt_ex = 1,
	};

	if (input && input->comp_mask)
		return refuse(EINVAL, "ibv_query_device_ex: input->comp_mask is not 0");
	if (size < sizeof(attr->orig_attr))
		return refuse(EINVAL, "ibv_query_device_ex: attr is too small");
	soft_query_device(context, &ours.orig_attr);
	ours.device_cap_flags_ex = ours.orig_attr.device_cap_flags;
	return hand_over(attr, size, &ours, sizeof(ours));
}

static int check_port(u32 port, const char *call)
{
	return port == SOFT_PORT ? 0 : refuse(EINVAL, "%s: port_num is %u, not 1", call, port);
}

/* There is no subnet manager, but an active port always names one. */
static void make_infiniband(struct ibv_port_attr *attr, u32 device)
{
	attr->link_layer = IBV_LINK_LAYER_INFINIBAND;
	attr->lid = infiniband_lid(device);
	attr->sm_lid = infiniband_lid(0);
	attr->subnet_timeout = SUBNET_TIMEOUT;
	attr->port_cap_flags = IBV_PORT_CM_SUP;
	attr->flags = 0;
}

static struct ibv_port_attr port_attributes(struct ibv_context *context)
{
	struct soft_counters counters = workers_sum_counters();
	bool up = port_events_is_up(device_of(context));
	struct ibv_port_attr ours = {
		.state = up ? IBV_PORT_ACTIVE : IBV_PORT_DOWN,
		.max_mtu = IBV_MTU_4096,
		.active_mtu = mtu_to_verbs(port_of(context)->mtu),
		.gid_tbl_len = (int)visible_table_length(port_of(context)),
		.port_cap_flags = IBV_PORT_CM_SUP | IBV_PORT_IP_BASED_GIDS,
		.max_msg_sz = WQE_MAX_LENGTH,
		.bad_pkey_cntr = counters.of[COUNT_WRONG_PKEY],
		.qkey_viol_cntr = counters.of[REASON_WRONG_QKEY],
		.pkey_tbl_len = 1,
		.max_vl_num = 1,
		.active_width = WIDTH_4X,
		.active_speed = SPEED_QDR,
		.phys_state = up ? PHYSICAL_LINK_UP : PHYSICAL_DISABLED,
		.link_layer = IBV_LINK_LAYER_ETHERNET,
		.flags = IBV_QPF_GRH_REQUIRED,
	};

	if (softdev.is_infiniband)
		make_infiniband(&ours, device_of(context));
	return ours;
}

int soft_query_port(struct ibv_context *context, uint8_t port, struct ibv_port_attr *attr,
		    size_t size)
{
	ENGINE_LOCKED;
	struct ibv_port_attr ours;

	if (check_port(port, "ibv_query_port"))
		return EINVAL;
	port_events_catch_up();
	ours = port_attributes(context);
	return hand_over(attr, size, &ours, sizeof(ours));
}

int soft_query_old_port(struct ibv_context *context, uint8_t port,
			struct _compat_ibv_port_attr *attr)
{
	return soft_query_port(context, port, (struct ibv_port_attr *)attr,
			       offsetof(struct ibv_port_attr, port_cap_flags2));
}

static struct ibv_gid_entry gid_entry(struct ibv_context *context, u32 index)
{
	const struct softdev_gid *gid = &port_of(context)->gids[gid_index_to_address(index)];
	u32 roce_type = gid_index_is_v1(index) ? IBV_GID_TYPE_ROCE_V1 : IBV_GID_TYPE_ROCE_V2;

	return (struct ibv_gid_entry){
		.gid = visible_gid(gid->raw),
		.gid_index = index,
		.port_num = SOFT_PORT,
		.gid_type = softdev.is_infiniband ? IBV_GID_TYPE_IB : roce_type,
		.ndev_ifindex = softdev.is_infiniband ? 0 : gid->ifindex,
	};
}

int soft_query_gid_ex(struct ibv_context *context, uint32_t port, uint32_t index,
		      struct ibv_gid_entry *entry, uint32_t flags, size_t size)
{
	ENGINE_LOCKED;
	struct ibv_gid_entry ours;

	if (check_port(port, "ibv_query_gid"))
		return EINVAL;
	if (flags || size < sizeof(ours))
		return refuse(EINVAL,
			      "ibv_query_gid_ex: flags is not 0, or the entry is too small");
	if (index >= visible_table_length(port_of(context)))
		return refuse(EINVAL, "ibv_query_gid: index %u is not below gid_tbl_len (%u)",
			      index, visible_table_length(port_of(context)));
	port_events_catch_up();
	/* Programs go through the whole table, so an empty entry is not explained. */
	if (!soft_port_has_gid(port_of(context), gid_index_to_address(index)))
		return errno = ENODATA;
	ours = gid_entry(context, index);
	return hand_over(entry, size, &ours, sizeof(ours));
}

int soft_query_gid(struct ibv_context *context, uint8_t port, int index, union ibv_gid *gid)
{
	struct ibv_gid_entry entry;
	int error = soft_query_gid_ex(context, port, index, &entry, 0, sizeof(entry));

	if (error && error != ENODATA)
		return -1;
	*gid = error ? (union ibv_gid){ 0 } : entry.gid;
	return 0;
}

int soft_query_gid_type(struct ibv_context *context, uint8_t port, unsigned int index, int *type)
{
	union ibv_gid gid;

	if (soft_query_gid(context, port, (int)index, &gid))
		return -1;
	*type = softdev.is_infiniband || gid_index_is_v1(index) ? SYSFS_IB_OR_ROCE_V1 :
								  SYSFS_ROCE_V2;
	return 0;
}

ssize_t soft_query_gid_table(struct ibv_context *context, struct ibv_gid_entry *entries,
			     size_t room, uint32_t flags, size_t size)
{
	ENGINE_LOCKED;
	struct ibv_gid_entry found[2 * SOFT_PORT_MAX_GIDS];
	u32 used = 0;

	if (flags || size < sizeof(*found))
		return -refuse(EINVAL,
			       "ibv_query_gid_table: flags is not 0, or the entry is too small");
	port_events_catch_up();
	for (u32 i = 0; i < visible_table_length(port_of(context)); i++)
		if (soft_port_has_gid(port_of(context), gid_index_to_address(i)))
			found[used++] = gid_entry(context, i);
	if (room < used)
		return -refuse(EINVAL,
			       "ibv_query_gid_table: max_entries %zu is less than the %u GIDs",
			       room, used);
	for (u32 i = 0; i < used; i++)
		hand_over((u8 *)entries + i * size, size, &found[i], sizeof(*found));
	return used;
}

/* libibverbs reads P_Keys from sysfs, so a missing port or index gives ENOENT. */
int soft_query_pkey(uint8_t port, int index, __be16 *pkey)
{
	if (port != SOFT_PORT || index) {
		refuse(ENOENT, "ibv_query_pkey: there is only index 0 of port_num 1");
		return -1;
	}
	*pkey = PACKET_DEFAULT_PKEY;
	return 0;
}

int soft_get_pkey_index(uint8_t port, __be16 pkey)
{
	if (port == SOFT_PORT && pkey == PACKET_DEFAULT_PKEY)
		return 0;
	refuse(ENOENT, "ibv_get_pkey_index: the only P_Key is 0xffff, of port_num 1");
	return -1;
}

int soft_query_rt_values(struct ibv_context *context, struct ibv_values_ex *values)
{
	(void)context;
	if (values->comp_mask & ~IBV_VALUES_MASK_RAW_CLOCK)
		return refuse(EINVAL, "ibv_query_rt_values_ex: comp_mask has unknown bits");
	return values->comp_mask && clock_gettime(CLOCK_MONOTONIC, &values->raw_clock) ? errno : 0;
}
