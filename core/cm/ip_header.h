/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The header with which rdma_cm starts a request's private data (IBA Annex A11). */
#ifndef TUSSAH_CORE_CM_IP_HEADER_H
#define TUSSAH_CORE_CM_IP_HEADER_H

#include "core/wire/roce.h"

#define CM_IP_HEADER_SIZE 36

struct cm_ip_header {
	u8 source[GID_SIZE], destination[GID_SIZE];
	u16 source_port;
};

void cm_ip_encode(const struct cm_ip_header *header, u8 bytes[CM_IP_HEADER_SIZE]);
/* Returns 0 or -EBADMSG. */
int cm_ip_decode(struct cm_ip_header *header, const u8 bytes[CM_IP_HEADER_SIZE]);

#endif
