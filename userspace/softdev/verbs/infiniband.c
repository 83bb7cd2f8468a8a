// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/softdev/verbs/infiniband.h"

#include "userspace/softdev/verbs/verbs.h"

#include <endian.h>

/* The parts of soft_av.port_offset. */
#define OFFSET_SL 0x0f
#define OFFSET_HAS_GRH 0x10

#define DEFAULT_SUBNET_PREFIX 0xfe80000000000000
/* The MGID that rdma_cm gives an IPv4 group in the default partition, less its low 28 bits. */
#define IPV4_GROUP_PREFIX 0xff12401bffff0000
#define IPV4_GROUP_MASK 0x0fffffff

union ibv_gid visible_gid(const u8 address[GID_SIZE])
{
	union ibv_gid gid;

	memcpy(gid.raw, address, GID_SIZE);
	if (softdev.is_infiniband && !roce_is_multicast(address)) {
		gid.global.subnet_prefix = htobe64(DEFAULT_SUBNET_PREFIX);
		gid.global.interface_id = soft_guid(gid_to_local_device(address));
	} else if (softdev.is_infiniband && roce_is_ipv4(address)) {
		gid.global.subnet_prefix = htobe64(IPV4_GROUP_PREFIX);
		gid.global.interface_id &= htobe64(IPV4_GROUP_MASK);
	}
	return gid;
}

u16 visible_lid(const u8 address[GID_SIZE])
{
	if (!softdev.is_infiniband)
		return 0;
	return roce_is_multicast(address) ? MULTICAST_LID :
					    infiniband_lid(gid_to_local_device(address));
}

/* Finds the address of the links that the attributes name. Returns NULL, or why there is none. */
static const char *find_address(const struct ibv_ah_attr *attr, u8 address[GID_SIZE])
{
	const u8 *dgid = attr->grh.dgid.raw;
	u32 device = attr->dlid - 1u;

	if (attr->dlid >= MULTICAST_LID && attr->is_global && dgid[0] == 0xff) {
		memcpy(address, dgid, GID_SIZE);
		return NULL;
	}
	if (device >= SOFT_MAX_DEVICES)
		return "no port has that LID";
	gid_of_local_device(address, device);
	if (attr->is_global && memcmp(visible_gid(address).raw, dgid, GID_SIZE) != 0)
		return "grh.dgid is not the GID of the port with that LID";
	return NULL;
}

int infiniband_av(struct soft_av *av, const struct ibv_ah_attr *attr, const char *call)
{
	u8 address[GID_SIZE];
	const char *problem = find_address(attr, address);

	if (attr->is_global && attr->grh.sgid_index)
		return refuse(EINVAL, "%s: grh.sgid_index %u is not below gid_tbl_len (1)", call,
			      attr->grh.sgid_index);
	if (problem) {
		explain("%s: packets for dlid %u will be lost: %s", call, attr->dlid, problem);
		gid_of_local_device(address, SOFT_NO_DEVICE);
	}
	link_resolve_av(av, address, 0);
	av->port_offset = (attr->sl & OFFSET_SL) | (attr->is_global ? OFFSET_HAS_GRH : 0);
	av->traffic_class = attr->is_global ? attr->grh.traffic_class : 0;
	av->hop_limit = attr->is_global ? attr->grh.hop_limit : 0;
	return 0;
}

/* RoCE v1 has InfiniBand's GRH. */
bool infiniband_grh(const struct roce_path *path, u32 length, u8 grh[PACKET_GRH_SIZE])
{
	struct roce_path visible = *path;

	if (!((path->source_port - ROCE_PORT) & OFFSET_HAS_GRH))
		return false;
	memcpy(visible.source, visible_gid(path->source).raw, GID_SIZE);
	memcpy(visible.destination, visible_gid(path->destination).raw, GID_SIZE);
	visible.is_v1 = true;
	roce_grh(&visible, length, grh);
	return true;
}

u8 infiniband_sl(const struct roce_path *path)
{
	return (path->source_port - ROCE_PORT) & OFFSET_SL;
}
