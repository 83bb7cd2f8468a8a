/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The generic netlink protocol between `tussah fabric` and the module. Numbers are for ever:
 * add to the ends. Nodes are named by their place in the request that built the fabric.
 */
#ifndef TUSSAH_KERNEL_IB_PROTOCOL_H
#define TUSSAH_KERNEL_IB_PROTOCOL_H

#define TIB_FAMILY_NAME "tussah_ib"
#define TIB_FAMILY_VERSION 1

#define TIB_MAX_NODES 65536
#define TIB_MAX_DEVICES 1024
#define TIB_MAX_DEVICE_PORTS 2

/* All but the last need CAP_NET_ADMIN. */
enum tib_command {
	TIB_UP = 1, /* every NODE, each followed by its PORTs; builds all or nothing */
	TIB_DOWN,
	TIB_PLUG, /* one PORT, with NODE_INDEX, NUMBER and perhaps UNPLUGGED */
	TIB_SHOW, /* a dump of the same NODEs and PORTs as TIB_UP takes, one to a message */
};

enum tib_attribute {
	TIB_NODE = 1, /* nests enum tib_node_attribute */
	TIB_PORT,     /* nests enum tib_port_attribute */
	TIB_ATTRIBUTES
};

enum tib_node_attribute {
	TIB_NODE_PAD = 1,
	TIB_NODE_TYPE,	      /* u8, as in NodeInfo */
	TIB_NODE_PORT_COUNT,  /* u8 */
	TIB_NODE_GUID,	      /* u64 */
	TIB_NODE_SYSTEM_GUID, /* u64 */
	TIB_NODE_VENDOR,      /* u32 */
	TIB_NODE_MODEL,	      /* u16 */
	TIB_NODE_NAME,	      /* string */
	TIB_NODE_DEVICE,      /* u32: the N of tibN; absent if the node is no device */
	TIB_NODE_DEVICE_NAME, /* string; only shown */
	TIB_NODE_ATTRIBUTES
};

enum tib_port_attribute {
	TIB_PORT_PAD = 1,
	TIB_PORT_NODE_INDEX,  /* u32 */
	TIB_PORT_NUMBER,      /* u8 */
	TIB_PORT_GUID,	      /* u64; this and the next two for an end port */
	TIB_PORT_LID,	      /* u16 */
	TIB_PORT_LMC,	      /* u8 */
	TIB_PORT_LANES,	      /* u8; this and the next for a port with a cable */
	TIB_PORT_SPEED,	      /* u8, enum lane_speed */
	TIB_PORT_PEER_INDEX,  /* u32; TIB_UP takes a cable at the end that it names last */
	TIB_PORT_PEER_NUMBER, /* u8 */
	TIB_PORT_LOCAL,	      /* struct sockaddr_in or sockaddr_in6, for a tunnel */
	TIB_PORT_REMOTE,
	TIB_PORT_UNPLUGGED, /* flag */
	/* Only shown: */
	TIB_PORT_STATE,		 /* u8, as in PortInfo */
	TIB_PORT_PHYSICAL_STATE, /* u8 */
	TIB_PORT_SM_LID,	 /* u16 */
	TIB_PORT_SENT_BYTES,	 /* u64 */
	TIB_PORT_RECEIVED_BYTES, /* u64 */
	TIB_PORT_ATTRIBUTES
};

#endif
