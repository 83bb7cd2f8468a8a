// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "kernel/ib/agent.h"

#include <linux/ktime.h>

#include "core/node/directed.h"
#include "core/node/pma.h"
#include "kernel/ib/adapter.h"
#include "kernel/ib/cable.h"
#include "kernel/ib/engine.h"
#include "kernel/ib/link.h"

static u64 now_ms(void)
{
	return ktime_to_ms(ktime_get());
}

static u16 lid_of(struct tib_port *port)
{
	return mad_get(soft_end_port(port->node->soft, port->number)->info, PORT_INFO_LID);
}

enum sma_verdict tib_agent_process_smp(struct tib_port *port, u8 *mad, u16 slid)
{
	bool only_reads = mad[MAD_METHOD_BYTE] == MAD_GET;
	enum sma_verdict verdict = sma_process(port->node->soft, port->number, mad, slid, now_ms());

	if (!only_reads || verdict == SMA_DROP)
		tib_agent_alert(port->node);
	return verdict;
}

static int address(struct tib_frame *frame, u16 slid, u16 dlid, int verdict)
{
	frame->lrh.slid = slid;
	frame->lrh.dlid = dlid;
	frame->summary.dlid = dlid;
	return verdict;
}

static int send_back(struct tib_frame *frame)
{
	return address(frame, frame->lrh.dlid, frame->lrh.slid, DIRECTED_BY_LID);
}

static int send_on(struct tib_port *port, struct tib_frame *frame, int verdict)
{
	if (verdict == DIRECTED_BY_LID)
		return address(frame, lid_of(port), directed_final_lid(frame->payload), verdict);
	if (verdict > 0)
		return address(frame, LID_PERMISSIVE, LID_PERMISSIVE, verdict);
	return DIRECTED_DISCARD;
}

static int receive_smp(struct tib_port *port, struct tib_frame *frame)
{
	struct soft_node *soft = port->node->soft;
	u8 *mad = frame->payload;
	bool directed = mad[MAD_CLASS_BYTE] == MAD_CLASS_SM_DIRECTED;
	int verdict = directed ? directed_step(soft, port->number, true, mad) : DIRECTED_HERE;

	if (verdict != DIRECTED_HERE)
		return send_on(port, frame, verdict);
	if (tib_agent_process_smp(port, mad, frame->lrh.slid) != SMA_REPLY)
		return DIRECTED_DISCARD;
	if (!directed || mad_get(mad, SMP_DR_DLID) != LID_PERMISSIVE)
		return send_back(frame);
	return send_on(port, frame, directed_step(soft, port->number, false, mad));
}

/* A class that nobody serves gets a refusal, which spares its sender the timeouts. */
static bool refuse(u8 *mad)
{
	struct mad_header header;

	if (mad_decode_header(&header, mad, MAD_SIZE) ||
	    (header.method != MAD_GET && header.method != MAD_SET))
		return false;
	header.method = MAD_GET_RESPONSE;
	header.status = MAD_BAD_ATTRIBUTE;
	mad_encode_header(&header, mad);
	return true;
}

static int receive_general(struct tib_port *port, struct tib_frame *frame)
{
	struct soft_port *end = soft_end_port(port->node->soft, port->number);
	int pkey_index = forward_match_pkey(end, frame->packet.pkey);

	if (pkey_index < 0 || frame->packet.qkey != MAD_GSI_QKEY) {
		tib_link_count_violation(end, pkey_index < 0 ? PORT_INFO_PKEY_VIOLATIONS :
							       PORT_INFO_QKEY_VIOLATIONS);
		return DIRECTED_DISCARD;
	}
	if (!pma_process(port->node->soft, port->number, frame->payload) && !refuse(frame->payload))
		return DIRECTED_DISCARD;
	memmove(tib_frame_room(frame), frame->payload, MAD_SIZE);
	swap(frame->packet.dest_qpn, frame->packet.source_qpn);
	frame->packet.pkey = tib_link_pkey(end, pkey_index);
	frame->lrh.global = false;
	tib_frame_seal(frame);
	return send_back(frame);
}

int tib_agent_receive(struct tib_port *port, struct tib_frame *frame)
{
	struct soft_port *end = soft_end_port(port->node->soft, port->number);

	if (frame->packet.service != SERVICE_UD || frame->packet.payload_length != MAD_SIZE ||
	    tib_frame_is_multicast(frame) || !tib_link_is_addressed(end, frame))
		return DIRECTED_DISCARD;
	if (frame->packet.dest_qpn == TIB_SMI_QPN)
		return receive_smp(port, frame);
	if (frame->packet.dest_qpn == TIB_GSI_QPN)
		return receive_general(port, frame);
	return DIRECTED_DISCARD;
}

/* Sends the port's trap if one is due, and returns when the next will be. */
static u64 send_trap(struct tib_port *port)
{
	struct tib_node *node = port->node;
	struct tib_frame *frame;
	u64 deadline;

	tib_engine_enter();
	frame = tib_engine_spare_frame();
	spin_lock(&node->lock);
	frame->lrh = (struct lrh){
		.dlid = sma_next_trap(node->soft, port->number, tib_frame_room(frame), now_ms()),
		.slid = lid_of(port),
		.vl = VL_MANAGEMENT,
	};
	deadline = sma_trap_deadline(node->soft, port->number);
	spin_unlock(&node->lock);
	if (frame->lrh.dlid) {
		frame->packet = (struct packet){
			.service = SERVICE_UD,
			.operation = PACKET_SEND,
			.flags = PACKET_ONLY,
			.pkey = PACKET_DEFAULT_PKEY,
			.payload_length = MAD_SIZE,
		};
		tib_frame_seal(frame);
		tib_route_send(port, frame);
	}
	tib_engine_leave();
	return deadline;
}

static void act_on_events(struct tib_port *port)
{
	u8 events;

	spin_lock_bh(&port->node->lock);
	events = tib_soft_port(port)->events;
	tib_soft_port(port)->events = 0;
	spin_unlock_bh(&port->node->lock);
	if (events & SOFT_EVENT_RETRAIN)
		tib_cable_retrain(port);
	if (events)
		tib_adapter_report(port, events);
}

void tib_agent_alert(struct tib_node *node)
{
	tib_fabric_queue(node->fabric, tib_control_queue, &node->attention, 0);
}

void tib_agent_attend(struct work_struct *work)
{
	struct tib_node *node = container_of(work, struct tib_node, attention.work);
	u64 deadline = SOFT_NEVER, now;
	u32 number;

	for (number = 1; number <= tib_port_count(node); number++)
		act_on_events(&node->ports[number]);
	for (number = 0; number <= tib_port_count(node); number++)
		if (soft_is_switch(node->soft) == !number)
			deadline = min_u64(deadline, send_trap(&node->ports[number]));
	if (deadline == SOFT_NEVER)
		return;
	now = now_ms();
	tib_fabric_queue(node->fabric, tib_control_queue, &node->attention,
			 msecs_to_jiffies(deadline - min_u64(deadline, now)) + 1);
}
