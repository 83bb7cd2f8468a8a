/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The common header of management datagrams (IBA 13.4), and access to their bit fields. */
#ifndef TUSSAH_CORE_WIRE_MAD_H
#define TUSSAH_CORE_WIRE_MAD_H

#include "core/platform.h"

#define MAD_SIZE 256
#define MAD_HEADER_SIZE 24
#define MAD_CLASS_BYTE 1
#define MAD_METHOD_BYTE 3
#define MAD_BASE_VERSION 1
#define MAD_CONGESTION_CLASS_VERSION 2
#define MAD_GSI_QKEY 0x80010000u

enum mad_class {
	MAD_CLASS_SM = 0x01,
	MAD_CLASS_SA = 0x03,
	MAD_CLASS_PERFORMANCE = 0x04,
	MAD_CLASS_CM = 0x07,
	MAD_CLASS_MELLANOX = 0x0a, /* one of the vendors' classes */
	MAD_CLASS_CONGESTION = 0x21,
	MAD_CLASS_SM_DIRECTED = 0x81,
};

enum mad_method {
	MAD_GET = 0x01,
	MAD_SET = 0x02,
	MAD_SEND = 0x03,
	MAD_TRAP = 0x05,
	MAD_REPORT = 0x06,
	MAD_TRAP_REPRESS = 0x07,
	MAD_GET_TABLE = 0x12,
	MAD_GET_MULTI = 0x14,
	MAD_DELETE = 0x15,
	MAD_RESPONSE = 0x80, /* a bit */
	MAD_GET_RESPONSE = 0x81,
};

enum mad_status {
	MAD_OK = 0x00,
	MAD_BUSY = 0x01,
	MAD_BAD_VERSION = 0x04,
	MAD_BAD_METHOD = 0x08,
	MAD_BAD_ATTRIBUTE = 0x0c,
	MAD_BAD_VALUE = 0x1c,
};

#define MAD_CLASS_PORT_INFO 0x0001
#define MAD_NOTICE 0x0002
#define MAD_INFORM_INFO 0x0003

struct mad_header {
	u8 mgmt_class;
	u8 class_version;
	u8 method;
	u16 status;
	u16 class_specific;
	u16 attribute;
	u32 modifier;
	u64 tid;
};

void mad_encode_header(const struct mad_header *header, u8 mad[MAD_HEADER_SIZE]);

/* Returns 0, or -EBADMSG if `length` cannot hold a header or the base version is unknown. */
int mad_decode_header(struct mad_header *header, const u8 *mad, size_t length);

/* A field is named by its offset and its width in bits, as in the specification's tables. */
#define MAD_FIELD(offset, width) ((offset) << 10 | (width))
#define MAD_FIELD_OFFSET(field) ((u32)(field) >> 10)
#define MAD_FIELD_WIDTH(field) ((u32)(field)&0x3ff)
#define MAD_FIELD_BYTE(field) (MAD_FIELD_OFFSET(field) / 8)

enum class_info_field {
	CLASS_INFO_BASE_VERSION = MAD_FIELD(0, 8),
	CLASS_INFO_CLASS_VERSION = MAD_FIELD(8, 8),
	CLASS_INFO_CAPABILITIES = MAD_FIELD(16, 16),
	CLASS_INFO_CAPABILITIES2 = MAD_FIELD(32, 27),
	CLASS_INFO_RESPONSE_TIME = MAD_FIELD(59, 5),
};

/* mad_get() and mad_put() handle fields that span at most eight bytes. */
static inline u64 mad_get(const u8 *data, u32 field)
{
	u32 end = MAD_FIELD_OFFSET(field) + MAD_FIELD_WIDTH(field), i;
	u64 value = 0;

	for (i = MAD_FIELD_BYTE(field); i < (end + 7) / 8; i++)
		value = value << 8 | data[i];
	return value >> (-end & 7) & ~0ull >> (64 - MAD_FIELD_WIDTH(field));
}

static inline void mad_put(u8 *data, u32 field, u64 value)
{
	u32 end = MAD_FIELD_OFFSET(field) + MAD_FIELD_WIDTH(field), i;
	u64 mask = ~0ull >> (64 - MAD_FIELD_WIDTH(field)) << (-end & 7);

	value <<= -end & 7;
	for (i = (end + 7) / 8; i-- > MAD_FIELD_BYTE(field); mask >>= 8, value >>= 8)
		data[i] = (u8)((data[i] & ~mask) | (value & mask));
}

#endif
