// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Address handles. They hold only GIDs, so creating one never waits for neighbour resolution. */
#include "userspace/softdev/verbs/infiniband.h"
#include "userspace/softdev/verbs/verbs.h"

#include <stdlib.h>

int av_from_attributes(struct soft_av *av, const struct ibv_ah_attr *attr, const char *call)
{
	u32 source_index = gid_index_to_address(attr->grh.sgid_index);
	const char *problem;

	if (attr->port_num != SOFT_PORT)
		return refuse(EINVAL, "%s: ah_attr.port_num is %u, not 1", call, attr->port_num);
	if (softdev.is_infiniband)
		return infiniband_av(av, attr, call);
	if (!attr->is_global)
		return refuse(
			EINVAL,
			"%s: ah_attr.is_global is 0, but RoCE has no LIDs and needs a GID (for ibv_*_pingpong, add -g 0; or use `tussah run --infiniband`)",
			call);
	if (attr->grh.sgid_index >= visible_table_length(av_port(av)))
		return refuse(EINVAL, "%s: grh.sgid_index %u is not below gid_tbl_len (%u)", call,
			      attr->grh.sgid_index, visible_table_length(av_port(av)));
	if (!soft_port_has_gid(av_port(av), source_index))
		return refuse(ENODATA, "%s: grh.sgid_index %u names an empty entry", call,
			      attr->grh.sgid_index);
	av->is_v1 = gid_index_is_v1(attr->grh.sgid_index);
	problem = link_resolve_av(av, attr->grh.dgid.raw, source_index);
	if (problem)
		return refuse(softdev.has_netdev ? EINVAL : ENETUNREACH, "%s: grh.dgid %s: %s",
			      call, gid_format(attr->grh.dgid.raw).text, problem);
	av->traffic_class = attr->grh.traffic_class;
	av->hop_limit = attr->grh.hop_limit;
	return 0;
}

static void release_ah(struct object *object)
{
	struct soft_ah *ah = container_of(object, struct soft_ah, object);

	TO(pd, ah->ah.pd)->object.users--;
	free(ah);
}

struct ibv_ah *soft_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr)
{
	ENGINE_LOCKED;
	struct soft_ah *ah;
	struct soft_av av = { .device = device_of(pd->context) };

	if (av_from_attributes(&av, attr, "ibv_create_ah"))
		return NULL;
	ah = OBJECT_NEW(pd->context, OBJECT_AH, struct soft_ah, release_ah);
	if (!ah)
		return NULL;
	ah->ah = (struct ibv_ah){ .context = pd->context, .pd = pd };
	ah->av = av;
	TO(pd, pd)->object.users++;
	return &ah->ah;
}

/* Returns 0 or an errno value. */
static int reply_attr_from_grh(const struct softdev_port *port, const struct ibv_grh *grh,
			       struct ibv_ah_attr *attr)
{
	ENGINE_LOCKED;
	struct roce_path path;
	int index;

	if (!roce_parse_grh((const u8 *)grh, &path))
		return refuse(EPROTONOSUPPORT,
			      "ibv_init_ah_from_wc: grh is not the first 40 bytes of a datagram");
	if (attr->port_num != SOFT_PORT || roce_is_multicast(path.destination))
		return refuse(
			EINVAL,
			"ibv_init_ah_from_wc: port_num is not 1, or the datagram was multicast");
	/* The destination may not be in our GID table, as with 127.0.0.2. */
	index = softdev.is_infiniband ? 0 : soft_port_find_gid(port, path.destination);
	attr->grh.sgid_index = gid_index_of(
		index < 0 ? soft_port_pick_source(port, path.source) : (u32)index, path.is_v1);
	attr->grh.hop_limit = path.hop_limit;
	attr->grh.traffic_class = path.traffic_class;
	memcpy(attr->grh.dgid.raw, path.source, GID_SIZE);
	return 0;
}

/* As in libibverbs, a completion without a GRH gives attributes that ibv_create_ah() refuses. */
int soft_init_ah_from_wc(struct ibv_context *context, uint8_t port, const struct ibv_wc *wc,
			 const struct ibv_grh *grh, struct ibv_ah_attr *attr)
{
	*attr = (struct ibv_ah_attr){
		.dlid = wc->slid,
		.sl = wc->sl,
		.src_path_bits = wc->dlid_path_bits,
		.is_global = !!(wc->wc_flags & IBV_WC_GRH),
		.port_num = port,
	};
	return attr->is_global && reply_attr_from_grh(port_of(context), grh, attr) ? -1 : 0;
}

struct ibv_ah *soft_create_ah_from_wc(struct ibv_pd *pd, struct ibv_wc *wc, struct ibv_grh *grh,
				      uint8_t port)
{
	struct ibv_ah_attr attr;

	return soft_init_ah_from_wc(pd->context, port, wc, grh, &attr) ? NULL :
									 soft_create_ah(pd, &attr);
}

int soft_destroy_ah(struct ibv_ah *ah)
{
	return object_destroy(&TO(ah, ah)->object, "ibv_destroy_ah");
}
