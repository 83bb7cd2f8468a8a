// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "kernel/ib/link.h"

#include "core/transport/host.h"
#include "kernel/ib/multicast.h"

#define GUID_SIZE 8

void tib_link_gid(const struct soft_node_port *end, u32 index, u8 gid[GRH_GID_SIZE])
{
	u64 guid = load_be64(end->guids + GUID_SIZE * index);

	store_be64(gid, guid ? mad_get(end->info, PORT_INFO_PREFIX) : 0);
	store_be64(gid + GUID_SIZE, guid);
}

static u16 path_mask(const struct soft_node_port *end)
{
	return BIT(mad_get(end->info, PORT_INFO_LMC)) - 1;
}

static void add_grh(struct tib_frame *frame, const struct tib_address *address, struct grh *grh)
{
	memcpy(grh->destination, address->gid, GRH_GID_SIZE);
	grh->flow_label = address->flow_label;
	grh->traffic_class = address->traffic_class;
	grh->hop_limit = address->hop_limit;
	grh_encode(grh, frame->transport_length, frame->grh);
}

void tib_link_add_headers(struct tib_tx *tx)
{
	const struct tib_address *address = &tx->address;
	const struct soft_node_port *end = tib_soft_port(tx->port);
	struct tib_frame *frame = &tx->frame;
	bool is_smp =
		frame->packet.service == SERVICE_UD && frame->packet.source_qpn == TIB_SMI_QPN;
	struct grh grh;

	frame->lrh = (struct lrh){
		.dlid = address->dlid,
		.slid = LID_PERMISSIVE,
		.vl = is_smp ? VL_MANAGEMENT : 0,
		.sl = address->sl,
		.global = address->global,
	};
	spin_lock(&tx->port->node->lock);
	if (!is_smp || address->dlid != LID_PERMISSIVE)
		frame->lrh.slid =
			mad_get(end->info, PORT_INFO_LID) | (address->path_bits & path_mask(end));
	frame->packet.pkey = is_smp ? PACKET_DEFAULT_PKEY : tib_link_pkey(end, address->pkey_index);
	if (address->global)
		tib_link_gid(end, address->gid_index, grh.source);
	spin_unlock(&tx->port->node->lock);

	tib_frame_encode(frame);
	if (address->global)
		add_grh(frame, address, &grh);
}

static bool owns_gid(const struct soft_node_port *end, const u8 *gid)
{
	u64 prefix = load_be64(gid), guid = load_be64(gid + GUID_SIZE);
	u32 i;

	if (!guid ||
	    (prefix != DEFAULT_SUBNET_PREFIX && prefix != mad_get(end->info, PORT_INFO_PREFIX)))
		return false;
	for (i = 0; i < GUID_BLOCK; i++)
		if (load_be64(end->guids + GUID_SIZE * i) == guid)
			return true;
	return false;
}

/* VL 15 carries all of QP0's packets and no others, and only those may use the permissive LID. */
bool tib_link_is_addressed(const struct soft_node_port *end, const struct tib_frame *frame)
{
	bool is_smp = frame->summary.is_smp;

	if (is_smp != (frame->packet.dest_qpn == TIB_SMI_QPN))
		return false;
	if (tib_frame_is_multicast(frame))
		return frame->lrh.global && frame->packet.dest_qpn == PACKET_MULTICAST_QPN;
	if (is_smp && frame->lrh.dlid == LID_PERMISSIVE)
		return true;
	return forward_owns_lid(end, frame->lrh.dlid) &&
	       (!frame->lrh.global || owns_gid(end, frame->grh + GRH_DESTINATION));
}

void tib_link_count_violation(struct soft_node_port *end, u32 counter)
{
	mad_put(end->info, counter, min_u64(mad_get(end->info, counter) + 1, U16_MAX));
}

/* QP0 is exempt from partitioning, and QP1 matches any P_Key of its port (IBA 10.9.8). */
static int match_pkey(const struct tib_qp *qp, const struct soft_node_port *end, u16 pkey)
{
	if (qp->core.number == TIB_SMI_QPN)
		return 0;
	if (qp->core.number == TIB_GSI_QPN)
		return forward_match_pkey(end, pkey);
	return smp_pkeys_match(tib_link_pkey(end, qp->pkey_index), pkey) ? qp->pkey_index : -ENOENT;
}

/* Checks a frame's addresses and P_Key against the QP, and fills in `rx`. */
static bool admit(const struct tib_qp *qp, const struct tib_frame *frame, struct tib_rx *rx)
{
	struct soft_node_port *end = tib_soft_port(qp->port);
	int index = -ENOENT;

	spin_lock(&qp->port->node->lock);
	if (tib_link_is_addressed(end, frame)) {
		index = match_pkey(qp, end, frame->packet.pkey);
		if (index < 0)
			tib_link_count_violation(end, PORT_INFO_PKEY_VIOLATIONS);
	}
	rx->path_bits = frame->lrh.dlid & path_mask(end);
	spin_unlock(&qp->port->node->lock);
	rx->pkey_index = index;
	return index >= 0 &&
	       (qp->core.service == SERVICE_UD || frame->lrh.slid == qp->address.dlid);
}

static void deliver(struct tib_qp *qp, struct tib_port *port, const struct tib_frame *frame)
{
	struct tib_rx rx = {
		.in = { .packet = frame->packet,
			.payload = frame->payload,
			.grh = frame->lrh.global ? frame->grh : NULL },
		.lrh = &frame->lrh,
	};

	spin_lock(&qp->lock);
	if (!qp->stopped && qp->port == port && admit(qp, frame, &rx)) {
		if (qp->core.number == TIB_SMI_QPN)
			rx.in.packet.qkey = qp->core.attributes.qkey;
		/* Reading the clock is costly, and only responses need the time. */
		qp_receive(&qp->core, &rx.in,
			   packet_is_response(&frame->packet) ? ktime_get_ns() : 0);
		if (qp_is_reliable(&qp->core) || qp->core.attributes.state == QP_ERROR)
			tib_cpu_wake_qp(qp);
	}
	spin_unlock(&qp->lock);
}

void tib_link_receive(struct tib_adapter *adapter, struct tib_port *port,
		      const struct tib_frame *frame)
{
	const u8 *mgid = frame->grh + GRH_DESTINATION;
	struct tib_attachment *attachment;
	struct tib_qp *qp;

	if (!tib_frame_is_multicast(frame)) {
		qp = xa_load(&adapter->qps, tib_qp_index(frame->packet.dest_qpn, port->number));
		if (qp)
			deliver(qp, port, frame);
	} else if (frame->lrh.global && frame->packet.service == SERVICE_UD) {
		hlist_for_each_entry_rcu(attachment, tib_multicast_bucket(adapter, mgid),
					 of_adapter)
			if (!memcmp(attachment->gid, mgid, GRH_GID_SIZE))
				deliver(attachment->qp, port, frame);
	}
}

enum peer_liveness host_check_peer(struct qp *core, u64 *wait)
{
	return PEER_HAS_HAD_TIME;
}

void host_report(struct qp *core, enum qp_reason reason, u32 detail)
{
	struct tib_qp *qp = tib_qp_of(core);

	dev_dbg_ratelimited(&qp->adapter->ib.dev, "QP %u: reason %d, detail %#x\n", core->number,
			    reason, detail);
	if (reason != REASON_WRONG_QKEY)
		return;
	spin_lock(&qp->port->node->lock);
	tib_link_count_violation(tib_soft_port(qp->port), PORT_INFO_QKEY_VIOLATIONS);
	spin_unlock(&qp->port->node->lock);
}
