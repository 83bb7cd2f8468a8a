// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Hands the packets that have arrived at a worker to their QPs. */
#include "core/transport/psn.h"
#include "userspace/softdev/base/port_counters.h"
#include "userspace/softdev/engine/progress.h"
#include "userspace/softdev/link/faults.h"
#include "userspace/softdev/verbs/fast_path.h"
#include "userspace/softdev/verbs/infiniband.h"
#include "userspace/softdev/verbs/send_watch.h"
#include "userspace/softdev/verbs/xrc_relay.h"

#include <stdlib.h>

/* Responder resources are allocated at the first read or atomic, since most QPs never get one. */
static bool allocate_resources(struct soft_qp *qp, const struct packet *packet)
{
	struct qp *core = &qp->core;

	if (packet->operation <= PACKET_WRITE || packet_is_response(packet) ||
	    core->responder.resources || !core->attributes.max_dest_rd_atomic)
		return true;
	core->responder.resources = alloc_cache_lines(core->attributes.max_dest_rd_atomic *
						      sizeof(struct responder_resource));
	count(qp->task.worker, COUNT_UNDELIVERABLE, !core->responder.resources);
	return core->responder.resources;
}

static void give_to_core(struct soft_qp *qp, const struct incoming *in)
{
	struct worker *worker = qp->task.worker;

	if (faults_have_cut_off(qp->av.device) || !allocate_resources(qp, &in->packet))
		return;
	if (explaining)
		send_watch_saw_packet(qp, &in->packet);
	/* An RNR wait may be shorter than the lag of worker->now, so read the clock. */
	if ((in->packet.syndrome & SYNDROME_KIND) == SYNDROME_RNR)
		worker_tick(worker);
	count(worker, COUNT_BYTES_RECEIVED, link_data_length(&in->packet));
	port_count_received(worker, qp->av.device,
			    in->burst_mtu ? psn_count(in->packet.payload_length, in->burst_mtu) : 1,
			    link_data_length(&in->packet));
	if (!qp->xrc_domain || !xrc_relay_takes(qp, in))
		qp_receive(&qp->core, in, worker->now);
}

struct datagram_arrival {
	struct incoming in;
	u16 slid;
	u8 sl;
};

RARE static void give_to_member(struct soft_qp *qp, void *context)
{
	const struct datagram_arrival *datagram = context;

	qp->slid = datagram->slid;
	qp->sl = datagram->sl;
	give_to_core(qp, &datagram->in);
	task_wake(&qp->task);
}

/*
 * A local frame names its device by a loopback address. That says nothing to a process with
 * interfaces, and on RoCE, device 0 has every such address that no other device has.
 */
static bool is_for_device(const struct soft_qp *qp, const struct link_arrival *arrival)
{
	if (arrival->device == qp->av.device)
		return true;
	return arrival->local && (softdev.has_netdev || (!softdev.is_infiniband && !qp->av.device &&
							 arrival->device >= softdev.device_count));
}

/* Before RTR a QP has no peer to compare with, and the core drops the packet anyway. */
static bool is_from_peer(const struct soft_qp *qp, const struct link_arrival *arrival)
{
	if (!is_for_device(qp, arrival))
		return false;
	if (qp->core.attributes.state < QP_RTR || qp->core.service == SERVICE_UD)
		return true;
	/* An XRC send QP may get responses from any process of the remote XRC domain. */
	if (arrival->local)
		return qp->av.local &&
		       (arrival->slot == SLOT_OF_QPN(qp->core.attributes.dest_qpn) ||
			!qp->core.receives);
	return !qp->av.local && arrival->path->is_v1 == qp->av.is_v1 &&
	       !memcmp(arrival->path->source, qp->av.gid, GID_SIZE);
}

RARE static void refuse_packet(struct worker *worker, struct soft_qp *qp,
			       const struct link_arrival *arrival)
{
	count(worker, qp ? COUNT_WRONG_SOURCE : COUNT_UNKNOWN_QP, 1);
	if (!qp || qp->has_explained_source)
		return;
	qp->has_explained_source = true;
	if (!is_for_device(qp, arrival))
		explain("QP %#x is on tussah%u, but a packet for it had the dgid or dlid of another port",
			qp->core.number, qp->av.device);
	else if (!arrival->local && arrival->path->is_v1 != qp->av.is_v1)
		explain("QP %#x: a packet came as RoCE v%d, but its sgid_index names the other version",
			qp->core.number, arrival->path->is_v1 ? 1 : 2);
	else
		explain("QP %#x: a packet came from another peer than its dgid and dest_qp_num name",
			qp->core.number);
}

RARE static void deliver_datagram(struct worker *worker, const struct link_arrival *arrival,
				  struct incoming in)
{
	struct soft_qp *qp = key_map_get(&soft_qps, in.packet.dest_qpn);
	u32 length = arrival->length + (arrival->has_icrc ? 0 : ROCE_ICRC_SIZE);
	struct datagram_arrival datagram = { .in = in };
	u8 grh[PACKET_GRH_SIZE];

	datagram.in.grh = grh;
	if (softdev.is_infiniband) {
		datagram.slid = visible_lid(arrival->path->source);
		datagram.sl = infiniband_sl(arrival->path);
		if (!infiniband_grh(arrival->path, length, grh))
			datagram.in.grh = NULL;
	} else {
		roce_grh(arrival->path, length, grh);
	}
	if (in.packet.dest_qpn == PACKET_MULTICAST_QPN)
		multicast_deliver(arrival, give_to_member, &datagram);
	else if (qp && is_from_peer(qp, arrival))
		give_to_member(qp, &datagram);
	else
		refuse_packet(worker, qp, arrival);
}

RARE HOT static void respond(struct soft_qp *qp)
{
	if (!fast_path_acknowledge(qp))
		task_wake(&qp->task);
}

/* One ACK covers consecutive requests to one QP. `responder` is the QP that may owe one. */
static void saw_request(struct soft_qp **responder, struct soft_qp *qp, const struct packet *packet)
{
	if (packet->operation != PACKET_SEND)
		progress_saw_one_sided(qp->task.worker, packet->operation != PACKET_WRITE);
	if (*responder && *responder != qp)
		respond(*responder);
	*responder = qp;
}

/* The frame comes by value, so that the fast path can keep it in registers. */
RARE HOT static struct soft_qp *deliver(struct worker *worker, struct link_arrival arrival,
					struct soft_qp *responder)
{
	struct soft_qp *qp;
	struct incoming in;

	if (arrival.form == FORM_XRC_RELAY) {
		xrc_relay_receive(worker, arrival.slot, arrival.frame, arrival.length);
		return responder;
	}
	if (!link_decode(worker, &arrival, &in))
		return responder;
	if (in.packet.service == SERVICE_UD) {
		deliver_datagram(worker, &arrival, in);
		return responder;
	}
	qp = key_map_get(&soft_qps, in.packet.dest_qpn);
	if (!qp || !is_from_peer(qp, &arrival)) {
		refuse_packet(worker, qp, &arrival);
		return responder;
	}
	give_to_core(qp, &in);
	if (packet_is_response(&in.packet))
		task_wake(&qp->task);
	else
		saw_request(&responder, qp, &in.packet);
	return responder;
}

static bool deliver_short(struct worker *worker, const struct link_arrival *arrival,
			  struct soft_qp **responder)
{
	struct soft_qp *qp = *responder;
	struct incoming in;

	if (arrival->form != FORM_SHORT || !short_decode(arrival->frame, arrival->length, &in))
		return false;
	if (!qp || qp->core.number != in.packet.dest_qpn)
		qp = key_map_get(&soft_qps, in.packet.dest_qpn);
	if (!qp || qp->task.worker != worker || !is_from_peer(qp, arrival) ||
	    !fast_path_deliver(qp, &in, arrival->is_stream))
		return false;
	if (!packet_is_response(&in.packet))
		saw_request(responder, qp, &in.packet);
	return true;
}

RARE static bool deliver_from_wire(struct worker *worker, bool polling)
{
	struct soft_qp *responder = NULL;
	struct link_arrival arrival;
	bool any = false;

	for (; link_receive_wire(worker, polling, &arrival); any = true)
		responder = deliver(worker, arrival, responder);
	if (responder)
		respond(responder);
	return any;
}

HOT bool delivery_run(struct worker *worker, bool polling)
{
	struct soft_qp *responder = NULL;
	struct link_arrival arrival;
	bool any = false;

	for (; link_receive_local(worker, polling, &arrival); any = true)
		if (!deliver_short(worker, &arrival, &responder))
			responder = deliver(worker, arrival, responder);
	if (responder)
		respond(responder);
	return (softdev.has_netdev && deliver_from_wire(worker, polling)) || any;
}
