// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/sm/traps.h"

#include "userspace/sm/log.h"
#include "userspace/sm/sa/inform.h"

#define FLOOD_TRAPS 200
#define FLOOD_MS 10000

static const struct {
	u16 number;
	bool rereads; /* the next sweep must read the node that sent it */
	enum {
		NAMES_NOTHING,
		NAMES_PORT,
		NAMES_SENDER
	} names;
	const char *complaint;
} kinds[] = {
	{ NOTICE_LINK_CHANGED, true, NAMES_NOTHING, NULL },
	{ NOTICE_LOCAL_CHANGE, true, NAMES_NOTHING, NULL },
	{ NOTICE_SYSTEM_GUID_CHANGED, true, NAMES_NOTHING, NULL },
	{ NOTICE_LINK_ERRORS, false, NAMES_PORT, "too many link errors" },
	{ NOTICE_BUFFER_OVERRUN, false, NAMES_PORT, "buffer overruns" },
	{ NOTICE_FLOW_CONTROL, false, NAMES_PORT, "lost flow control updates" },
	{ NOTICE_BAD_M_KEY, true, NAMES_SENDER, "a wrong M_Key" },
	{ NOTICE_BAD_PKEY, false, NAMES_SENDER, "a wrong P_Key" },
	{ NOTICE_BAD_QKEY, false, NAMES_SENDER, "a wrong Q_Key" },
	{ NOTICE_BAD_SWITCH_PKEY, false, NAMES_SENDER, "a wrong P_Key" },
};

static void log_trap(const struct sm *sm, const struct fabric_end_port *issuer, const u8 *notice,
		     size_t kind, u64 now_ms)
{
	const struct fabric_end_port *sender =
		fabric_end_by_lid(sm->fabric, mad_get(notice, NOTICE_LID));
	const struct fabric_node *node = issuer->port->node;
	u32 number = mad_get(notice, NOTICE_PORT);

	if (kinds[kind].names == NAMES_PORT && number <= node->port_count)
		log_rarely(now_ms, "There are %s on %s; check its cable.", kinds[kind].complaint,
			   fabric_port_name(&node->ports[number]).text);
	else if (kinds[kind].names == NAMES_SENDER)
		log_rarely(now_ms, "A packet with %s reached %s from %s.", kinds[kind].complaint,
			   fabric_port_name(issuer->port).text,
			   sender ? fabric_port_name(sender->port).text : "an unknown port");
}

/* Finds a port that sends most of the traps, by Boyer and Moore's majority vote. */
static void watch_for_flood(struct sm *sm, const struct fabric_end_port *issuer, u64 now_ms)
{
	if (!sm->flood_lead || now_ms > sm->flood_end_ms) {
		sm->flood_lead = 0;
		sm->flood_lid = issuer->lid;
		sm->flood_end_ms = now_ms + FLOOD_MS;
	}
	sm->flood_lead += issuer->lid == sm->flood_lid ? 1 : -1;
	if (sm->flood_lead == FLOOD_TRAPS)
		log_rarely(now_ms, "Traps keep coming from %s.",
			   fabric_node_name(issuer->port->node).text);
}

void traps_receive(struct sm *sm, struct mad_incoming *incoming, u64 now_ms)
{
	const struct fabric_end_port *issuer;
	u8 notice[NOTICE_SIZE] = { 0 };

	if (sm->state != SM_MASTER)
		return;
	/* Our own adapter or switch hands over its traps with a source LID of 0. */
	if (!incoming->from.lid && sm->fabric)
		incoming->from.lid = sm->fabric->self->lid;
	issuer = sm->fabric ? fabric_end_by_lid(sm->fabric, incoming->from.lid) : NULL;
	memcpy(notice, incoming->mad + SMP_DATA, SMP_DATA_SIZE);
	incoming->mad[MAD_METHOD_BYTE] = MAD_TRAP_REPRESS;
	/* Anyone can send a trap, so an unknown node must not get the M_Key in the TrapRepress. */
	mad_put(incoming->mad, SMP_M_KEY, issuer ? issuer->target.m_key : 0);
	sm->transport->send(sm->transport, &incoming->from, incoming->mad, MAD_SIZE, 0);

	for (size_t kind = 0; kind < ARRAY_SIZE(kinds); kind++) {
		if (!mad_get(notice, NOTICE_IS_GENERIC) ||
		    mad_get(notice, NOTICE_TRAP) != kinds[kind].number)
			continue;
		if (issuer)
			log_trap(sm, issuer, notice, kind, now_ms);
		if (kinds[kind].rereads) {
			key_map_put(&sm->trap_senders, incoming->from.lid, sm);
			sm->trap_pending |= sm->config->sweep_on_trap;
		}
	}
	if (issuer)
		watch_for_flood(sm, issuer, now_ms);
	/* Only the SM itself may raise traps 64 to 67, so a node's are not forwarded. */
	if (issuer && (!mad_get(notice, NOTICE_IS_GENERIC) ||
		       mad_get(notice, NOTICE_TRAP) >= NOTICE_LINK_CHANGED))
		inform_forward(sm->sa, notice, issuer);
}
