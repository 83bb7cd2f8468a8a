/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Inside the SMA: Get and Set of each attribute, once the M_Key has passed. */
#ifndef TUSSAH_CORE_NODE_ATTRIBUTES_H
#define TUSSAH_CORE_NODE_ATTRIBUTES_H

#include "core/node/node.h"

struct sma_access {
	struct soft_node *node;
	u32 port; /* of entry */
	u32 modifier;
	bool set, hide_key;
	u8 *data; /* the request's, replaced by the reply's */
};

/* These return the MAD's status. */
u16 sma_access_attribute(const struct sma_access *access, u16 attribute);
u16 sma_access_port_info(const struct sma_access *access);

#endif
