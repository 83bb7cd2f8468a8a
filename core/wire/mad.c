// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "core/wire/mad.h"

#include "core/wire/bytes.h"

void mad_encode_header(const struct mad_header *header, u8 mad[MAD_HEADER_SIZE])
{
	mad[0] = MAD_BASE_VERSION;
	mad[1] = header->mgmt_class;
	mad[2] = header->class_version;
	mad[3] = header->method;
	store_be16(mad + 4, header->status);
	store_be16(mad + 6, header->class_specific);
	store_be64(mad + 8, header->tid);
	store_be16(mad + 16, header->attribute);
	store_be16(mad + 18, 0);
	store_be32(mad + 20, header->modifier);
}

int mad_decode_header(struct mad_header *header, const u8 *mad, size_t length)
{
	if (length < MAD_HEADER_SIZE || mad[0] != MAD_BASE_VERSION)
		return -EBADMSG;
	header->mgmt_class = mad[1];
	header->class_version = mad[2];
	header->method = mad[3];
	header->status = load_be16(mad + 4);
	header->class_specific = load_be16(mad + 6);
	header->tid = load_be64(mad + 8);
	header->attribute = load_be16(mad + 16);
	header->modifier = load_be32(mad + 20);
	return 0;
}
