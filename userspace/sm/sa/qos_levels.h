/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Applies the QoS policy to path queries, as OpenSM's osm_sa_path_record.c does. */
#ifndef TUSSAH_SM_SA_QOS_LEVELS_H
#define TUSSAH_SM_SA_QOS_LEVELS_H

#include "userspace/sm/sa/query.h"

/* The level of the first rule that a PathRecord query matches, or NULL if there is no policy. */
const struct qos_level *qos_level_of(struct query *query, const struct fabric_end_port *from,
				     const struct fabric_end_port *to);

/* Returns the P_Key of `from` for the level's lowest partition that both ports share, or 0. */
u16 qos_level_pkey(const struct qos_level *level, const struct fabric_end_port *from,
		   const struct fabric_end_port *to);

/* Whether an SL-to-VL map on the way has VL 15 for this SL, and so drops its packets. */
bool qos_path_drops_sl(const struct config *config, const struct fabric_end_port *from,
		       const struct fabric_end_port *to, u32 sl);

#endif
