/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A software adapter or switch: the state that its management agents (sma.h, pma.h) and its
 * forwarding (forward.h) share. Attributes are stored in their wire format. The host, which is the
 * kernel module or a test, owns the memory, the cables and the clock, and serialises all calls on
 * one node.
 */
#ifndef TUSSAH_CORE_NODE_NODE_H
#define TUSSAH_CORE_NODE_NODE_H

#include "core/wire/mad_counters.h"
#include "core/wire/smp.h"
#include "core/wire/tunnel.h"

#define SOFT_MAX_PORTS 254
#define SOFT_PKEYS 64
#define SOFT_ARBITRATION_ENTRIES 8
#define SOFT_NEVER (~0ull)

/* What has changed on a port. The host reads the port's `events`, acts on them, and clears them. */
enum soft_event {
	SOFT_EVENT_STATE = 1 << 0,
	SOFT_EVENT_LID = 1 << 1,
	SOFT_EVENT_SM = 1 << 2,
	SOFT_EVENT_GID = 1 << 3,
	SOFT_EVENT_PKEY = 1 << 4,
	SOFT_EVENT_REREGISTER = 1 << 5,
	/* The SM has reset, disabled or enabled the link. The host must retrain it. */
	SOFT_EVENT_RETRAIN = 1 << 6,
};

enum soft_trap {
	SOFT_TRAP_LINK,
	SOFT_TRAP_CAPABILITIES,
	SOFT_TRAP_M_KEY,
	SOFT_TRAPS
};

struct soft_node_port {
	u8 info[SMP_DATA_SIZE]; /* PortInfo */
	u8 guids[SMP_DATA_SIZE];
	u8 pkeys[2 * SOFT_PKEYS];
	u8 arbitration[2][2 * SOFT_ARBITRATION_ENTRIES]; /* low, high */
	u64 counters[PMA_COUNTERS], extended_counters[PMA_EXTENDED_COUNTERS];
	u64 lease_end_ms; /* 0 while the M_Key lease is not running */
	u64 trap_due_ms;
	u32 trap_serial;  /* the transaction ID of the current trap */
	u16 violator_lid; /* the source of the last SMP with a wrong M_Key */
	u8 pending_traps; /* a bit for each enum soft_trap */
	u8 events;
	u8 fdr10; /* as in smp_get_modes() */
};

struct soft_node_config {
	u8 type;		       /* enum smp_node_type */
	u8 port_count;		       /* 1 to SOFT_MAX_PORTS */
	u8 mtu, vls;		       /* the codes of MTUCap and VLCap */
	u16 linear_cap, multicast_cap; /* entries in a switch's tables */
	u16 device_id;
	u32 vendor_id;
	u64 guid, system_guid;
	char description[SMP_DATA_SIZE];
};

struct soft_node {
	struct soft_node_config config;
	u8 switch_info[SWITCH_INFO_SIZE];
	u8 *linear, *multicast, *sl_to_vl; /* tables, stored after the ports */
	struct soft_node_port ports[];	   /* by number; an adapter's port 0 is unused */
};

/* The bytes that a node needs, or 0 if the configuration is invalid. */
size_t soft_node_size(const struct soft_node_config *config);

/* Sets the state after power-on, in soft_node_size() bytes. Port N gets the node's GUID plus N. */
void soft_node_init(struct soft_node *node, const struct soft_node_config *config);

void soft_port_set_guid(struct soft_node *node, u32 port, u64 guid);

/* Sets a port's highest width and speed. The default is 4x EDR. */
void soft_port_set_mode(struct soft_node *node, u32 port, struct link_mode mode);

/* The widths and speeds that a port has enabled. A disabled port offers none. */
struct link_offer soft_port_offer(const struct soft_node_port *port);

/* Brings a port to Init in the best mode that both offers allow. Returns false if there is none. */
bool soft_port_train(struct soft_node *node, u32 port, struct link_offer a, struct link_offer b);

void soft_port_link_up(struct soft_node *node, u32 port, struct link_mode mode);
void soft_port_link_down(struct soft_node *node, u32 port);

/* Changes an end port's CapabilityMask, as when an SM starts on it, and raises trap 144. */
void soft_port_change_capabilities(struct soft_node *node, u32 port, u32 set, u32 clear);

void soft_port_raise_trap(struct soft_node_port *port, enum soft_trap trap);

static inline bool soft_is_switch(const struct soft_node *node)
{
	return node->config.type == SMP_SWITCH;
}

/* The end port, which has the LID and the M_Key: port 0 of a switch, or else `port` itself. */
static inline struct soft_node_port *soft_end_port(struct soft_node *node, u32 port)
{
	return &node->ports[soft_is_switch(node) ? 0 : port];
}

static inline u32 soft_port_state(const struct soft_node_port *port)
{
	return (u32)mad_get(port->info, PORT_INFO_STATE);
}

/* How many 16-port masks a multicast entry has. */
static inline u32 soft_mask_count(const struct soft_node_config *config)
{
	return config->port_count / 16 + 1;
}

/* The eight bytes that map SLs to VLs from one port to another. An adapter ignores `in`. */
static inline u8 *soft_sl_to_vl(const struct soft_node *node, u32 in, u32 out)
{
	return node->sl_to_vl +
	       8 * ((soft_is_switch(node) ? in : 0) * (node->config.port_count + 1) + out);
}

#endif
