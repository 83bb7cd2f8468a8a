/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Subnet management packets and their attributes (IBA 14.2). Fields are for mad_get and mad_put. */
#ifndef TUSSAH_CORE_WIRE_SMP_H
#define TUSSAH_CORE_WIRE_SMP_H

#include "core/wire/mad.h"

#define SMP_CLASS_VERSION 1
#define SMP_DATA 64 /* offsets in bytes */
#define SMP_INITIAL_PATH 128
#define SMP_RETURN_PATH 192
#define SMP_DATA_SIZE 64
#define SMP_MAX_HOPS 63

#define LID_FIRST_MULTICAST 0xc000
#define LID_PERMISSIVE 0xffff
#define LFT_BLOCK 64 /* entries */
#define LFT_NO_PORT 255
#define MFT_BLOCK 32
#define MFT_POSITION_SHIFT 28
#define PKEY_BLOCK 32
#define PKEY_FULL 0x8000
#define PKEY_BASE 0x7fff
#define PKEY_DEFAULT 0x7fff
#define VL_ARBITRATION_BLOCK 32
#define VL_MANAGEMENT 15
#define GUID_BLOCK 8
#define DEFAULT_SUBNET_PREFIX 0xfe80000000000000ull

enum smp_attribute {
	SMP_NODE_DESCRIPTION = 0x10,
	SMP_NODE_INFO = 0x11,
	SMP_SWITCH_INFO = 0x12,
	SMP_GUID_INFO = 0x14,
	SMP_PORT_INFO = 0x15,
	SMP_PKEY_TABLE = 0x16,
	SMP_SL_TO_VL = 0x17,
	SMP_VL_ARBITRATION = 0x18,
	SMP_LFT = 0x19,
	SMP_MFT = 0x1b,
	SMP_SM_INFO = 0x20,
	SMP_VENDOR_PORT_INFO = 0xff90, /* Mellanox's ExtendedPortInfo */
};

/* In the modifiers of PortInfo, SLtoVLMappingTable and VLArbitrationTable. */
#define SMP_KNOWS_EXTENDED_SPEEDS 0x80000000u
#define SMP_ALL_OUTPUT_PORTS 0x10000
#define SMP_ALL_INPUT_PORTS 0x20000
#define SMP_ARBITRATION_LOW 1
#define SMP_ARBITRATION_HIGH 3

enum smp_field {
	SMP_RETURNING = MAD_FIELD(32, 1),
	SMP_STATUS = MAD_FIELD(33, 15),
	SMP_HOP_POINTER = MAD_FIELD(48, 8),
	SMP_HOP_COUNT = MAD_FIELD(56, 8),
	SMP_M_KEY = MAD_FIELD(192, 64),
	SMP_DR_SLID = MAD_FIELD(256, 16),
	SMP_DR_DLID = MAD_FIELD(272, 16),
};

enum smp_node_type {
	SMP_ADAPTER = 1,
	SMP_SWITCH,
	SMP_ROUTER
};

#define NODE_INFO_SIZE 40
enum node_info_field {
	NODE_INFO_BASE_VERSION = MAD_FIELD(0, 8),
	NODE_INFO_CLASS_VERSION = MAD_FIELD(8, 8),
	NODE_INFO_TYPE = MAD_FIELD(16, 8),
	NODE_INFO_PORTS = MAD_FIELD(24, 8),
	NODE_INFO_SYSTEM_GUID = MAD_FIELD(32, 64),
	NODE_INFO_GUID = MAD_FIELD(96, 64),
	NODE_INFO_PORT_GUID = MAD_FIELD(160, 64),
	NODE_INFO_PARTITION_CAP = MAD_FIELD(224, 16),
	NODE_INFO_DEVICE = MAD_FIELD(240, 16),
	NODE_INFO_LOCAL_PORT = MAD_FIELD(288, 8),
	NODE_INFO_VENDOR = MAD_FIELD(296, 24),
};

#define SWITCH_INFO_SIZE 20
enum switch_info_field {
	SWITCH_INFO_LINEAR_CAP = MAD_FIELD(0, 16),
	SWITCH_INFO_MULTICAST_CAP = MAD_FIELD(32, 16),
	SWITCH_INFO_LINEAR_TOP = MAD_FIELD(48, 16),
	SWITCH_INFO_DEFAULT_MULTICAST_PORTS = MAD_FIELD(72, 16),
	SWITCH_INFO_LIFE_TIME = MAD_FIELD(88, 5),
	SWITCH_INFO_STATE_CHANGE = MAD_FIELD(93, 1),
	SWITCH_INFO_OPTIMIZED_SL_TO_VL = MAD_FIELD(95, 1),
	SWITCH_INFO_ENFORCEMENT_CAP = MAD_FIELD(112, 16),
	SWITCH_INFO_CAN_ENFORCE = MAD_FIELD(128, 2), /* enum smp_enforcement */
	SWITCH_INFO_ENHANCED_PORT0 = MAD_FIELD(132, 1),
	SWITCH_INFO_MULTICAST_TOP = MAD_FIELD(144, 16),
};

enum smp_enforcement {
	SMP_ENFORCE_OUT = 1,
	SMP_ENFORCE_IN = 2
};

enum port_info_field {
	PORT_INFO_M_KEY = MAD_FIELD(0, 64),
	PORT_INFO_PREFIX = MAD_FIELD(64, 64),
	PORT_INFO_LID = MAD_FIELD(128, 16),
	PORT_INFO_SM_LID = MAD_FIELD(144, 16),
	PORT_INFO_CAPABILITIES = MAD_FIELD(160, 32),
	PORT_INFO_M_KEY_LEASE = MAD_FIELD(208, 16),
	PORT_INFO_LOCAL_PORT = MAD_FIELD(224, 8),
	PORT_INFO_WIDTH_ENABLED = MAD_FIELD(232, 8),
	PORT_INFO_WIDTH_SUPPORTED = MAD_FIELD(240, 8),
	PORT_INFO_WIDTH_ACTIVE = MAD_FIELD(248, 8),
	PORT_INFO_SPEED_SUPPORTED = MAD_FIELD(256, 4),
	PORT_INFO_STATE = MAD_FIELD(260, 4),
	PORT_INFO_PHYSICAL_STATE = MAD_FIELD(264, 4),
	PORT_INFO_DOWN_DEFAULT = MAD_FIELD(268, 4),
	PORT_INFO_M_KEY_PROTECTION = MAD_FIELD(272, 2),
	PORT_INFO_LMC = MAD_FIELD(277, 3),
	PORT_INFO_SPEED_ACTIVE = MAD_FIELD(280, 4),
	PORT_INFO_SPEED_ENABLED = MAD_FIELD(284, 4),
	PORT_INFO_NEIGHBOR_MTU = MAD_FIELD(288, 4),
	PORT_INFO_SM_SL = MAD_FIELD(292, 4),
	PORT_INFO_VL_CAP = MAD_FIELD(296, 4),
	PORT_INFO_VL_HIGH_LIMIT = MAD_FIELD(304, 8),
	PORT_INFO_ARBITRATION_HIGH_CAP = MAD_FIELD(312, 8),
	PORT_INFO_ARBITRATION_LOW_CAP = MAD_FIELD(320, 8),
	PORT_INFO_MTU_CAP = MAD_FIELD(332, 4),
	PORT_INFO_VL_STALL_COUNT = MAD_FIELD(336, 3),
	PORT_INFO_HOQ_LIFE = MAD_FIELD(339, 5),
	PORT_INFO_OPERATIONAL_VLS = MAD_FIELD(344, 4),
	PORT_INFO_ENFORCEMENT = MAD_FIELD(348, 2), /* enum smp_enforcement */
	PORT_INFO_M_KEY_VIOLATIONS = MAD_FIELD(352, 16),
	PORT_INFO_PKEY_VIOLATIONS = MAD_FIELD(368, 16),
	PORT_INFO_QKEY_VIOLATIONS = MAD_FIELD(384, 16),
	PORT_INFO_GUID_CAP = MAD_FIELD(400, 8),
	PORT_INFO_REREGISTER = MAD_FIELD(408, 1),
	PORT_INFO_SUBNET_TIMEOUT = MAD_FIELD(411, 5),
	PORT_INFO_RESPONSE_TIME = MAD_FIELD(419, 5),
	PORT_INFO_PHYSICAL_ERRORS = MAD_FIELD(424, 4),
	PORT_INFO_OVERRUN_ERRORS = MAD_FIELD(428, 4),
	PORT_INFO_EXT2_SPEED_ACTIVE = MAD_FIELD(449, 2),
	PORT_INFO_EXT2_SPEED_SUPPORTED = MAD_FIELD(451, 2),
	PORT_INFO_EXT2_SPEED_ENABLED = MAD_FIELD(453, 3),
	PORT_INFO_CAPABILITIES2 = MAD_FIELD(480, 16),
	PORT_INFO_EXT_SPEED_ACTIVE = MAD_FIELD(496, 4),
	PORT_INFO_EXT_SPEED_SUPPORTED = MAD_FIELD(500, 4),
	PORT_INFO_EXT_SPEED_ENABLED = MAD_FIELD(507, 5),
};

#define SMP_EXTENDED_SPEEDS_OFF 30 /* in PORT_INFO_EXT_SPEED_ENABLED */

enum smp_port_state {
	SMP_PORT_DOWN = 1,
	SMP_PORT_INIT,
	SMP_PORT_ARMED,
	SMP_PORT_ACTIVE
};

enum smp_physical_state {
	SMP_LINK_POLLING = 2,
	SMP_LINK_DISABLED = 3,
	SMP_LINK_UP = 5
};

enum smp_capability {
	SMP_IS_SM = 1 << 1,
	SMP_HAS_TRAPS = 1 << 3,
	SMP_HAS_SL_MAPPING = 1 << 6,
	SMP_HAS_SYSTEM_GUID = 1 << 11,
	SMP_HAS_EXTENDED_SPEEDS = 1 << 14,
	SMP_HAS_CAPABILITIES2 = 1 << 15,
	SMP_HAS_CAPABILITY_NOTICE = 1 << 22,
	SMP_HAS_REREGISTER = 1 << 25,
	SMP_HAS_MULTICAST_TOP = 1 << 30,
};

enum smp_capability2 {
	SMP_HAS_VIRTUALIZATION = 1 << 2,
	SMP_HAS_2X = 1 << 4,
	SMP_HAS_HDR = 1 << 5,
	SMP_HAS_NDR = 1 << 10,
	SMP_HAS_EXTENDED_SPEEDS2 = 1 << 11,
	SMP_HAS_XDR = 1 << 12,
};

#define SM_INFO_SIZE 21
enum sm_info_field {
	SM_INFO_GUID = MAD_FIELD(0, 64),
	SM_INFO_KEY = MAD_FIELD(64, 64),
	SM_INFO_ACTIVITY = MAD_FIELD(128, 32),
	SM_INFO_PRIORITY = MAD_FIELD(160, 4),
	SM_INFO_STATE = MAD_FIELD(164, 4),
};

enum sm_state {
	SM_INACTIVE,
	SM_DISCOVERING,
	SM_STANDBY,
	SM_MASTER
};

/* The modifier of a Set of SMInfo. */
enum sm_control {
	SM_HANDOVER = 1,
	SM_ACKNOWLEDGE,
	SM_DISABLE,
	SM_GO_STANDBY,
	SM_GO_DISCOVER
};

#define NOTICE_SIZE 80 /* an SMP carries the first 64 bytes */
enum notice_field {
	NOTICE_IS_GENERIC = MAD_FIELD(0, 1),
	NOTICE_TYPE = MAD_FIELD(1, 7),
	NOTICE_PRODUCER = MAD_FIELD(8, 24),
	NOTICE_TRAP = MAD_FIELD(32, 16),
	NOTICE_ISSUER_LID = MAD_FIELD(48, 16),
	NOTICE_SWITCH_LID = MAD_FIELD(80, 16),	  /* trap 128 */
	NOTICE_LID = MAD_FIELD(96, 16),		  /* traps 129 and up */
	NOTICE_PORT = MAD_FIELD(112, 8),	  /* traps 129 to 131 */
	NOTICE_OTHER_CHANGES = MAD_FIELD(127, 1), /* trap 144 */
	NOTICE_CAPABILITIES = MAD_FIELD(128, 32),
	NOTICE_PRIORITY_CHANGED = MAD_FIELD(172, 1),
	NOTICE_GID = MAD_FIELD(128, 128), /* traps 64 to 67 */
	NOTICE_ISSUER_GID = MAD_FIELD(512, 128),
};

enum notice_type {
	NOTICE_URGENT = 1,
	NOTICE_SECURITY,
	NOTICE_MANAGEMENT,
	NOTICE_INFORMATION
};

#define NOTICE_FROM_CLASS_MANAGER 4 /* a producer, beside the node types */

enum notice_trap {
	NOTICE_PORT_ARRIVED = 64,
	NOTICE_PORT_LEFT = 65,
	NOTICE_GROUP_CREATED = 66,
	NOTICE_GROUP_DELETED = 67,
	NOTICE_LINK_CHANGED = 128,
	NOTICE_LINK_ERRORS = 129,
	NOTICE_BUFFER_OVERRUN = 130,
	NOTICE_FLOW_CONTROL = 131,
	NOTICE_LOCAL_CHANGE = 144,
	NOTICE_SYSTEM_GUID_CHANGED = 145,
	NOTICE_BAD_M_KEY = 256,
	NOTICE_BAD_PKEY = 257,
	NOTICE_BAD_QKEY = 258,
	NOTICE_BAD_SWITCH_PKEY = 259,
};

/* Slowest first. PortInfo shows FDR10 as QDR, and only SMP_VENDOR_PORT_INFO tells them apart. */
enum lane_speed {
	LANE_SDR,
	LANE_DDR,
	LANE_QDR,
	LANE_FDR10,
	LANE_FDR,
	LANE_EDR,
	LANE_HDR,
	LANE_NDR,
	LANE_XDR,
	LANE_SPEEDS,
};

struct link_mode {
	u8 lanes; /* 1, 2, 4, 8 or 12 */
	u8 speed;
};

/* A set of widths and speeds, as PortInfo's masks with one more bit each for FDR10 and XDR. */
struct link_offer {
	u8 widths, speeds, extended_speeds;
};

#define SMP_SPEED_FDR10 0x10	    /* in `speeds` */
#define SMP_EXTENDED_SPEED_XDR 0x20 /* in `extended_speeds` */

/* The three such sets that a port has. */
enum smp_modes {
	SMP_MODES_SUPPORTED,
	SMP_MODES_ENABLED,
	SMP_MODES_ACTIVE
};

/*
 * These read and write one set in a port's PortInfo and in `fdr10`, which has a bit for each enum
 * smp_modes that includes FDR10.
 */
struct link_offer smp_get_modes(const u8 *port_info, u8 fdr10, enum smp_modes which);
void smp_put_modes(u8 *port_info, u8 *fdr10, enum smp_modes which, struct link_offer modes);

/* These convert between `fdr10` and the attribute SMP_VENDOR_PORT_INFO. */
u8 smp_get_fdr10(const u8 *vendor_port_info);
void smp_put_fdr10(u8 *vendor_port_info, u8 fdr10);

/* The set that a link in this mode shows as active, and the set of it and all lesser modes. */
struct link_offer smp_modes_of(struct link_mode mode);
struct link_offer smp_modes_up_to(struct link_mode mode);

static inline struct link_offer smp_common_modes(struct link_offer a, struct link_offer b)
{
	a.widths &= b.widths;
	a.speeds &= b.speeds;
	a.extended_speeds &= b.extended_speeds;
	return a;
}

/* The best mode in a set; 1x SDR if it is empty. */
struct link_mode smp_best_mode(struct link_offer modes);

/* The bit for a width in PortInfo's masks, or 0 if there is no such width. */
u32 smp_width_bit(u32 lanes);

const char *smp_speed_name(u32 speed);

/* The nominal rate, as in "4x QDR is 40 Gb/s". */
u32 smp_mode_mbps(struct link_mode mode);

/* The number of data VLs that a VLCap or OperationalVLs code stands for. */
u32 smp_vl_count(u32 code);

#define SMP_MTU_4096 5
static inline u32 smp_mtu_bytes(u32 code)
{
	return 128u << code;
}

/* Whether ports with these two P_Keys may communicate (IBA 10.9.3). */
static inline bool smp_pkeys_match(u16 a, u16 b)
{
	return (a & PKEY_BASE) && !((a ^ b) & PKEY_BASE) && ((a | b) & PKEY_FULL);
}

/* Turns a request into its reply, in place. */
void smp_make_response(u8 mad[MAD_SIZE], u16 status);

/* Starts a generic Notice in zeroed memory. */
void smp_start_notice(u8 *notice, u32 type, u32 producer, u32 trap, u16 issuer_lid);

#endif
