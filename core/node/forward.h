/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * What a port lets through, and where a switch sends it (IBA 18.2.4). For each hop, the host
 * calls forward_transmit() at one end of the cable and forward_receive() at the other.
 */
#ifndef TUSSAH_CORE_NODE_FORWARD_H
#define TUSSAH_CORE_NODE_FORWARD_H

#include "core/node/node.h"

struct forward_packet {
	u16 dlid;
	u16 pkey;
	u16 payload_length; /* what the MTU limits */
	u16 wire_length;    /* from the LRH to the ICRC */
	u8 sl;
	bool is_smp; /* on VL 15 */
};

/* Each counts the packet, or counts why it must be dropped and returns false. */
bool forward_transmit(struct soft_node *node, u32 in, u32 out, const struct forward_packet *packet);
bool forward_receive(struct soft_node *node, u32 in, const struct forward_packet *packet);

/* A switch's output port, 0 being the switch itself, or -EHOSTUNREACH. */
int forward_unicast(struct soft_node *node, u32 in, u16 dlid);

/* A switch's first output port from `start` on for a multicast LID, or -ENOENT after the last. */
int forward_multicast(const struct soft_node *node, u32 in, u16 dlid, u32 start);

/* Whether a LID is among an end port's own. */
bool forward_owns_lid(const struct soft_port *port, u16 lid);

/* The index of the entry in a port's table that a packet's P_Key matches, or -ENOENT. */
int forward_match_pkey(const struct soft_port *port, u16 pkey);

#endif
