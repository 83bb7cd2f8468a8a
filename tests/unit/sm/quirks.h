/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The ways in which real adapters and switches differ from core/node's. A test switches them on for
 * a node with lab_set_quirks(). Each names its source, which is a commit or a file of OpenSM unless
 * it says otherwise. A quirk of switches does nothing to an adapter, and the reverse.
 */
#ifndef TUSSAH_TESTS_UNIT_SM_QUIRKS_H
#define TUSSAH_TESTS_UNIT_SM_QUIRKS_H

#include "core/node/forward.h"

enum quirk {
	/* a58c675e: PortInfo shows extended speeds only if bit 31 of the modifier is set. */
	QUIRK_HIDES_EXTENDED_SPEEDS = 1 << 0,
	/* d2312af6: a QDR device, to which bit 31 is part of a port number that it does not have.
	 */
	QUIRK_NO_EXTENDED_SPEEDS = 1 << 1,
	/* 71224951: a device from before 2x links and HDR, which lacks their rate codes. */
	QUIRK_NO_2X_OR_HDR = 1 << 2,
	/* 6b0fb4d1: an adapter tells its host of a new SM only on ClientReregister. */
	QUIRK_NO_SM_CHANGE_EVENT = 1 << 3,
	/* 07b24a3e: PortInfo goes on showing ClientReregister after it was set. */
	QUIRK_KEEPS_REREGISTER = 1 << 4,
	/* 8a9021d1: a switch advertises MulticastFDBTop, and refuses a SwitchInfo that sets it. */
	QUIRK_REFUSES_MULTICAST_TOP = 1 << 5,
	/* osm_sw_info_rcv.c, error 3610: a switch starts with a LinearFDBTop above 0xbfff. */
	QUIRK_BAD_LINEAR_TOP = 1 << 6,
	/*
	 * osm_lid_mgr.c, lid_mgr_set_physp_pi: an adapter shows new VLs and a new MTU at once, but
	 * uses them only after PortState is set to Down. Its link then takes a while to train.
	 */
	QUIRK_LATCHES_VLS_AND_MTU = 1 << 7,
	/* The same function: an enhanced port 0 starts with the smallest NeighborMTU. */
	QUIRK_SMALL_PORT_0_MTU = 1 << 8,
	/*
	 * 7f4a7653, eb294d54, 8a1c61d5: a base port 0 shows a PortState that means nothing, and
	 * refuses a new state, MTU or LMC, and SL-to-VL maps and arbitration tables of its own.
	 */
	QUIRK_BASE_PORT_0 = 1 << 9,
	/* osm_trap_rcv.c: the traps of the SM's own node come with a source LID of 0. */
	QUIRK_TRAPS_FROM_LID_0 = 1 << 10,
	/* 78f262a4: a port with one VL advertises arbitration tables, and refuses access to them.
	 */
	QUIRK_ONE_VL = 1 << 11,
	/* 3f419701: a port starts with OperationalVLs 0. */
	QUIRK_ZERO_VLS = 1 << 12,
	/* 1c84f1a3, c4d36186: a port starts with LID 0xffff. */
	QUIRK_PERMISSIVE_LID = 1 << 13,
	/* 48457afe: a switch takes longer than the usual timeout to set all SL-to-VL maps at once.
	 */
	QUIRK_SLOW_SL_TO_VL = 1 << 14,
	/* b7b1505d: now and then, a switch answers a PortInfo Get for another port. */
	QUIRK_WRONG_MODIFIER = 1 << 15,
	/*
	 * cdf227c2, 2c514840: a switch comes from another SM's fabric, with a LID, a multicast
	 * table that floods the first two blocks of MLIDs, and partition enforcement on every port.
	 */
	QUIRK_USED_BEFORE = 1 << 16,
	/* osm_port_info_rcv.c: IBM's eHCA has a switch that reports P_Key tables that it lacks. */
	QUIRK_FALSE_ENFORCEMENT_CAP = 1 << 17,
};

#define QUIRKS 18
#define MAX_VL15_BUFFERS 64

/* What the lab keeps of a node, beside its struct soft_node. */
struct lab_hardware {
	u32 quirks;
	u32 port_info_gets;
	u8 used_vls[SOFT_MAX_PORTS + 1], used_mtu[SOFT_MAX_PORTS + 1]; /* as each link trained */
	u8 retraining_port;					       /* or 0 */
	u64 retrained_ms;
	u64 smps, done_us[MAX_VL15_BUFFERS]; /* when each VL15 buffer is free again, as a ring */
};

struct quirk_outcome {
	bool replies;
	u32 delay_ms;	/* of the reply */
	u32 retrain_ms; /* if this is not 0, the link on which the SMP came goes down for so long */
};

/* Changes a node that soft_node_init() has just made. */
void quirks_power_on(const struct lab_hardware *hardware, struct soft_node *node);
void quirks_link_trained(struct lab_hardware *hardware, const struct soft_node *node, u32 port);

/* Whether a port can really send a packet that its PortInfo allows. */
bool quirks_link_carries(const struct lab_hardware *hardware, const struct soft_node *node,
			 u32 port, const struct forward_packet *packet);

/* Like sma_process(), for a directed SMP. */
struct quirk_outcome quirks_process(struct lab_hardware *hardware, struct soft_node *node, u32 port,
				    u8 mad[MAD_SIZE], u64 now_ms);

#endif
