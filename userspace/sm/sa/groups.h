/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Multicast groups, and MCMemberRecord (IBA 15.2.5.17). */
#ifndef TUSSAH_SM_SA_GROUPS_H
#define TUSSAH_SM_SA_GROUPS_H

#include "userspace/sm/sa/query.h"

struct member {
	u64 guid;
	u8 join_state;
	bool by_proxy;
};

struct group {
	u8 record[SA_MEMBER_SIZE]; /* an MCMemberRecord with no PortGID or JoinState */
	u16 mlid;
	bool permanent; /* it is in partitions.conf */
	u64 creator;
	struct key_map members; /* by port GUID */
	/* With consolidate_ipv6_snm_req, a list of groups shares the MLID. It starts in sa->groups.
	 */
	struct group *next_sharing, **pointed_from;
};

void groups_find(struct query *query);
void groups_join(struct query *query);
void groups_leave(struct query *query);

struct group *groups_by_mgid(const struct sa *sa, const u8 *mgid);

/* Whether the port is in the group's partition. */
bool groups_admit(const struct group *group, const struct fabric_end_port *end);

/* Creates the groups of partitions.conf whose partitions have a port. Only those are permanent. */
void groups_configure(struct sa *sa);

/* Removes the ports that have left, or are no longer in a group's partition. */
void groups_drop_departed(struct sa *sa);
void groups_reset(struct sa *sa);

#endif
