// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/sm/sa/groups.h"

#include <arpa/inet.h>

#include "core/wire/bytes.h"
#include "userspace/lib/util/memory.h"
#include "userspace/sm/log.h"
#include "userspace/sm/sa/inform.h"
#include "userspace/sm/sa/paths.h"

#define MAX_HOP_LIMIT 255
#define MAX_GROUPS_WITH_SHARING 262144
#define SOLICITED_PREFIX_SIZE 13 /* the bytes before those of the host's address */
#define CREATING_STATES (SA_JOIN_FULL | SA_JOIN_SEND_ONLY_FULL)

#define TO_JOIN (SA_BIT(SA_MEMBER_PORT_GID) | SA_BIT(SA_MEMBER_JOIN_STATE))
#define TO_CREATE                                                                            \
	(SA_BIT(SA_MEMBER_QKEY) | SA_BIT(SA_MEMBER_TRAFFIC_CLASS) | SA_BIT(SA_MEMBER_PKEY) | \
	 SA_BIT(SA_MEMBER_SL) | SA_BIT(SA_MEMBER_FLOW_LABEL))
/* These components are compared bit for bit. The P_Key and those with selectors are not. */
#define PLAIN                                                                                    \
	(SA_BIT(SA_MEMBER_MGID) | SA_BIT(SA_MEMBER_QKEY) | SA_BIT(SA_MEMBER_MLID) |              \
	 SA_BIT(SA_MEMBER_TRAFFIC_CLASS) | SA_BIT(SA_MEMBER_SL) | SA_BIT(SA_MEMBER_FLOW_LABEL) | \
	 SA_BIT(SA_MEMBER_HOP_LIMIT) | SA_BIT(SA_MEMBER_SCOPE))

static const u8 zero_gid[GID_SIZE];

static u64 group_get(const struct group *group, u32 component)
{
	return record_get(sa_layout_of(SA_MEMBER_RECORD), group->record, component);
}

static struct string group_name(const u8 *mgid)
{
	struct string name;

	inet_ntop(AF_INET6, mgid, name.text, sizeof(name.text));
	return name;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name to declare */
/* The body may free the group. */
#define for_each_group(each, sa)                                                    \
	for (u32 each##_index = 0; each##_index < (sa)->group_top; each##_index++)  \
		for (struct group *each = (sa)->groups[each##_index], *each##_next; \
		     (each) && (each##_next = (each)->next_sharing, true); (each) = each##_next)
/* NOLINTEND(bugprone-macro-parentheses) */

/*
 * An IPv6 solicited-node group is ff1S:601b:PKEY::1:ffXX:XXXX (RFC 4391 and RFC 4291). Returns the
 * parts that vary, or 0 for any other MGID.
 */
static u64 solicited_key(const u8 *mgid)
{
	if ((load_be64(mgid) & 0xfff0ffff0000ffffull) != 0xff10601b00000000ull ||
	    load_be64(mgid + 8) >> 24 != 0x1ff)
		return 0;
	return (u64)mgid[1] << 48 | (u64)load_be16(mgid + 4) << 32 | load_be32(mgid + 12);
}

struct group *groups_by_mgid(const struct sa *sa, const u8 *mgid)
{
	if (solicited_key(mgid))
		return key_map_get(&sa->solicited_groups, solicited_key(mgid));
	for (u32 i = 0; i < sa->group_top; i++)
		if (sa->groups[i] && !memcmp(sa->groups[i]->record, mgid, GID_SIZE))
			return sa->groups[i];
	return NULL;
}

bool groups_admit(const struct group *group, const struct fabric_end_port *end)
{
	return fabric_end_pkey(end, group_get(group, SA_MEMBER_PKEY));
}

static void mark_changed(struct sa *sa, const struct group *group)
{
	sa->changed_blocks[(group->mlid - LID_FIRST_MULTICAST) / MFT_BLOCK] = true;
	sa->groups_changed = true;
}

/*
 * Returns the index of the MLID for a new group, or `group_limit` if there is none. That is the
 * lowest free one, unless the solicited-node groups of a partition and a scope are to share one.
 */
static u32 choose_mlid(const struct sa *sa, const u8 *mgid)
{
	bool shares = sa->sm->config->consolidate_ipv6_snm_req && solicited_key(mgid);
	u32 index;

	if (sa->group_count >= MAX_GROUPS_WITH_SHARING)
		return sa->group_limit;
	for (index = 0; shares && index < min_u32(sa->group_top, sa->group_limit); index++)
		if (sa->groups[index] &&
		    !memcmp(sa->groups[index]->record, mgid, SOLICITED_PREFIX_SIZE))
			return index;
	for (index = 0; index < sa->group_limit && sa->groups[index];)
		index++;
	return index;
}

static uintptr_t created_by(const struct sa *sa, u64 guid)
{
	return (uintptr_t)key_map_get(&sa->groups_created, guid);
}

static void set_created_by(struct sa *sa, u64 guid, uintptr_t count)
{
	if (count)
		key_map_put(&sa->groups_created, guid, (void *)count);
	else
		key_map_remove(&sa->groups_created, guid);
}

/* Creates a group, with an MGID if it has none. NULL means that no MLID is free. */
static struct group *add_group(struct sa *sa, const u8 *record)
{
	const struct sa_layout *layout = sa_layout_of(SA_MEMBER_RECORD);
	struct group *group;
	u32 index = choose_mlid(sa, record);

	if (index == sa->group_limit)
		return NULL;
	group = memory_alloc(1, sizeof(*group));
	group->mlid = LID_FIRST_MULTICAST + index;
	memcpy(group->record, record, SA_MEMBER_SIZE);
	record_put(layout, group->record, SA_MEMBER_MLID, group->mlid);
	if (!memcmp(record, zero_gid, GID_SIZE)) {
		u64 scope = group_get(group, SA_MEMBER_SCOPE);

		store_be32(group->record, (0xff10 | (scope ? scope : SCOPE_LINK_LOCAL)) << 16 |
						  SA_ASSIGNED_SIGNATURE);
		store_be64(group->record + 4, sa->sm->config->subnet_prefix);
		for (u32 serial = group->mlid;
		     store_be32(group->record + 12, serial), groups_by_mgid(sa, group->record);)
			serial += 0x10000;
	}
	record_put(layout, group->record, SA_MEMBER_SCOPE, group->record[1] & 15);
	group->next_sharing = sa->groups[index];
	if (group->next_sharing)
		group->next_sharing->pointed_from = &group->next_sharing;
	group->pointed_from = &sa->groups[index];
	sa->groups[index] = group;
	if (solicited_key(record))
		key_map_put(&sa->solicited_groups, solicited_key(record), group);
	sa->group_count++;
	if (index >= sa->group_top)
		sa->group_top = index + 1;
	inform_of_group(sa, NOTICE_GROUP_CREATED, group);
	return group;
}

static void free_group(struct sa *sa, struct group *group)
{
	*group->pointed_from = group->next_sharing;
	if (group->next_sharing)
		group->next_sharing->pointed_from = group->pointed_from;
	if (solicited_key(group->record))
		key_map_remove(&sa->solicited_groups, solicited_key(group->record));
	if (group->creator)
		set_created_by(sa, group->creator, created_by(sa, group->creator) - 1);
	sa->group_count--;
	key_map_free_values(&group->members);
	free(group);
}

/* Deletes a group that has no full member and no send-only full member, unless it is permanent. */
static void free_if_abandoned(struct sa *sa, struct group *group)
{
	const struct member *member;

	if (group->permanent)
		return;
	for (size_t cursor = 0; (member = key_map_next(&group->members, &cursor));)
		if (member->join_state & CREATING_STATES)
			return;
	mark_changed(sa, group);
	inform_of_group(sa, NOTICE_GROUP_DELETED, group);
	free_group(sa, group);
}

static void remove_member(struct sa *sa, struct group *group, u64 guid)
{
	free(key_map_get(&group->members, guid));
	key_map_remove(&group->members, guid);
	mark_changed(sa, group);
}

static bool fits_request(const struct query *query, const struct group *group)
{
	return sa_records_match(query->layout, mad_get(query->incoming.mad, SA_COMPONENTS) & PLAIN,
				query->record, group->record) &&
	       (!query_has(query, SA_MEMBER_PKEY) ||
		!((query_get(query, SA_MEMBER_PKEY) ^ group_get(group, SA_MEMBER_PKEY)) &
		  PKEY_BASE)) &&
	       query_select(query, SA_MEMBER_MTU, mtu_size, group_get(group, SA_MEMBER_MTU),
			    false) >= 0 &&
	       query_select(query, SA_MEMBER_RATE, sa_rate_mbps, group_get(group, SA_MEMBER_RATE),
			    false) >= 0;
}

static void offer_member(struct query *query, const struct group *group,
			 const struct member *member)
{
	u8 record[SA_MEMBER_SIZE];

	memcpy(record, group->record, sizeof(record));
	if (member) {
		sa_put_gid(query->sa, record + GID_SIZE, member->guid);
		record_put(query->layout, record, SA_MEMBER_JOIN_STATE, member->join_state);
		record_put(query->layout, record, SA_MEMBER_PROXY, member->by_proxy);
	}
	/*
	 * A host may join with the default prefix in its GID, and Linux compares its later joins
	 * with the response (OpenSM 0a8d9392).
	 */
	if (query->header.method == MAD_SET || query->header.method == MAD_DELETE)
		memcpy(record + GID_SIZE, query_bytes(query, SA_MEMBER_PORT_GID), GID_SIZE);
	query_offer(query, record);
}

static void offer_group(struct query *query, const struct group *group)
{
	const struct member *member;

	if (query_has(query, SA_MEMBER_PORT_GID)) {
		const struct fabric_end_port *end =
			query_find_gid(query, query_bytes(query, SA_MEMBER_PORT_GID));

		member = end && (query->trusted || end == query->requester) ?
				 key_map_get(&group->members, end->guid) :
				 NULL;
		if (member)
			offer_member(query, group, member);
	} else if (query->trusted && group->members.count &&
		   query->header.method == MAD_GET_TABLE) {
		for (size_t cursor = 0; (member = key_map_next(&group->members, &cursor));)
			offer_member(query, group, member);
	} else {
		offer_member(query, group, NULL);
	}
}

void groups_find(struct query *query)
{
	query->components &= SA_BIT(SA_MEMBER_JOIN_STATE) | SA_BIT(SA_MEMBER_PROXY);
	query->effort += query->sa->group_count / 8;
	for_each_group(group, query->sa) {
		if (fits_request(query, group) &&
		    (query->trusted || groups_admit(group, query->requester)) &&
		    query_select(query, SA_MEMBER_LIFE, life_size, group_get(group, SA_MEMBER_LIFE),
				 false) >= 0)
			offer_group(query, group);
	}
}

/* Returns the port for which a join or a leave is made, or NULL with the query's status set. */
static const struct fabric_end_port *subject_of(struct query *query)
{
	const struct fabric_end_port *end =
		query_find_gid(query, query_bytes(query, SA_MEMBER_PORT_GID));

	query->effort += query->sa->group_top / 64;
	if (query->sa->sm->config->disable_multicast)
		query->status = MAD_BAD_ATTRIBUTE;
	else if ((query->components & TO_JOIN) != TO_JOIN)
		query->status = SA_TOO_FEW_COMPONENTS;
	else if (!end || !query_may_see(query, end))
		query->status = SA_INVALID_GID;
	else if (!query_get(query, SA_MEMBER_JOIN_STATE))
		query->status = SA_INVALID;
	query->components = 0;
	return query->status ? NULL : end;
}

static u16 refuse(const struct query *query, const struct fabric_end_port *end, u16 status,
		  const char *why)
{
	log_rarely(sm_now(query->sa->sm), "Multicast group %s is refused to %s: %s.",
		   group_name(query->record).text, fabric_port_name(end->port).text, why);
	return status;
}

/* No one port may make more groups than half of the MLIDs. */
static bool has_reached_quota(const struct sa *sa, u64 guid)
{
	return created_by(sa, guid) >= (sa->group_limit + 1) / 2;
}

static u16 create(struct query *query, const struct fabric_end_port *end, struct group **group)
{
	const struct sa_layout *layout = query->layout;
	u64 components = mad_get(query->incoming.mad, SA_COMPONENTS);
	u8 record[SA_MEMBER_SIZE] = { 0 };
	int mtu, rate, life;
	u32 most_mtu, mbps;

	/* IPoIB tries to send to groups that do not exist all the time, so this is not logged. */
	if (!(query_get(query, SA_MEMBER_JOIN_STATE) & CREATING_STATES))
		return SA_INVALID;
	if ((components & TO_CREATE) != TO_CREATE)
		return refuse(
			query, end, SA_TOO_FEW_COMPONENTS,
			"there is no such group (for IPoIB, its partition needs the ipoib flag)");
	sa_copy_components(layout, components & (PLAIN | SA_BIT(SA_MEMBER_PKEY)), record,
			   query->record);
	/* If the MGID is zero, add_group() chooses one. */
	if (memcmp(record, zero_gid, GID_SIZE) != 0 && !mgid_may_be_chosen(record))
		return refuse(query, end, SA_INVALID, "no group can be made with that MGID");
	if (!fabric_end_pkey(end, query_get(query, SA_MEMBER_PKEY)) ||
	    !fabric_end_pkey(query->requester, query_get(query, SA_MEMBER_PKEY)))
		return refuse(query, end, SA_INVALID, "it is not in the partition");
	paths_port_limits(end, &most_mtu, &mbps);
	mbps = sa_rate_mbps(config_limit_rate(query->sa->sm->config, sa_rate_code(mbps)));
	/* Unless the request says otherwise, the MTU and rate are at most IPoIB's defaults. */
	mtu = query_select(query, SA_MEMBER_MTU, mtu_size,
			   query_has(query, SA_MEMBER_MTU) ? most_mtu :
							     min_u32(most_mtu, DEFAULT_GROUP_MTU),
			   true);
	rate = query_select(query, SA_MEMBER_RATE, sa_rate_mbps,
			    sa_rate_code(query_has(query, SA_MEMBER_RATE) ?
						 mbps :
						 min_u32(mbps, sa_rate_mbps(DEFAULT_GROUP_RATE))),
			    true);
	life = query_select(query, SA_MEMBER_LIFE, life_size, query->sa->sm->config->subnet_timeout,
			    true);
	if (mtu < 0 || rate < 0)
		return refuse(query, end, SA_INVALID, "its link does not allow that MTU or rate");
	query_put_exactly(layout, record, SA_MEMBER_MTU, mtu);
	query_put_exactly(layout, record, SA_MEMBER_RATE, rate);
	query_put_exactly(layout, record, SA_MEMBER_LIFE,
			  life < 0 ? query_get(query, SA_MEMBER_LIFE) : (u32)life);
	*group = has_reached_quota(query->sa, query->requester->guid) ?
			 NULL :
			 add_group(query->sa, record);
	if (!*group)
		return refuse(query, end, SA_NO_RESOURCES, "no multicast LID is left for it");
	(*group)->creator = query->requester->guid;
	set_created_by(query->sa, (*group)->creator, created_by(query->sa, (*group)->creator) + 1);
	return MAD_OK;
}

static u16 check_join(const struct query *query, const struct fabric_end_port *end,
		      const struct group *group)
{
	u32 mtu, mbps;

	paths_port_limits(end, &mtu, &mbps);
	if (!groups_admit(group, end) || !groups_admit(group, query->requester))
		return refuse(query, end, SA_INVALID, "it is not in the partition");
	if (!fits_request(query, group))
		return refuse(query, end, SA_INVALID,
			      "it asks for other settings than the group has");
	if (mtu < group_get(group, SA_MEMBER_MTU))
		return refuse(query, end, SA_INVALID, "its link's MTU is below the group's");
	if (end->port->number && mbps < sa_rate_mbps(group_get(group, SA_MEMBER_RATE)))
		return refuse(query, end, SA_INVALID, "its link is slower than the group's rate");
	return MAD_OK;
}

void groups_join(struct query *query)
{
	const struct fabric_end_port *end = subject_of(query);
	struct member *member;
	struct group *group;

	if (!end)
		return;
	group = query_has(query, SA_MEMBER_MGID) ? groups_by_mgid(query->sa, query->record) : NULL;
	query->status = group ? check_join(query, end, group) : create(query, end, &group);
	if (query->status || !group)
		return;
	member = key_map_get(&group->members, end->guid);
	if (!member) {
		member = memory_dup(&(struct member){ end->guid, 0, true }, sizeof(*member));
		key_map_put(&group->members, end->guid, member);
	}
	if (query_get(query, SA_MEMBER_JOIN_STATE) & ~member->join_state)
		mark_changed(query->sa, group);
	member->join_state |= query_get(query, SA_MEMBER_JOIN_STATE);
	member->by_proxy &= end != query->requester;
	offer_member(query, group, member);
}

void groups_leave(struct query *query)
{
	const struct fabric_end_port *end = subject_of(query);
	struct group *group = groups_by_mgid(query->sa, query->record);
	struct member *member = end && group ? key_map_get(&group->members, end->guid) : NULL;
	u8 leaving = query_get(query, SA_MEMBER_JOIN_STATE);

	if (!end)
		return;
	/* A port may end another port's membership only if that was made by a proxy join. */
	if (!member || leaving & ~member->join_state ||
	    (end != query->requester && !query->trusted &&
	     !(member->by_proxy && groups_admit(group, query->requester)))) {
		query->status = SA_INVALID;
		return;
	}
	member->join_state &= ~leaving;
	offer_member(query, group, member);
	mark_changed(query->sa, group);
	if (!member->join_state)
		remove_member(query->sa, group, end->guid);
	free_if_abandoned(query->sa, group);
}

static void configure_group(struct sa *sa, const struct group_settings *settings)
{
	const struct sa_layout *layout = sa_layout_of(SA_MEMBER_RECORD);
	struct group *group = groups_by_mgid(sa, settings->mgid);
	u8 record[SA_MEMBER_SIZE] = { 0 };

	memcpy(record, settings->mgid, GID_SIZE);
	record_put(layout, record, SA_MEMBER_QKEY, settings->qkey);
	record_put(layout, record, SA_MEMBER_PKEY, settings->pkey);
	record_put(layout, record, SA_MEMBER_SL, settings->sl);
	record_put(layout, record, SA_MEMBER_TRAFFIC_CLASS, settings->traffic_class);
	record_put(layout, record, SA_MEMBER_FLOW_LABEL, settings->flow_label);
	record_put(layout, record, SA_MEMBER_SCOPE, settings->mgid[1] & 15);
	if ((settings->mgid[1] & 15) != SCOPE_LINK_LOCAL)
		record_put(layout, record, SA_MEMBER_HOP_LIMIT, MAX_HOP_LIMIT);
	record_put(layout, record, SA_MEMBER_MLID, group ? group->mlid : 0);
	query_put_exactly(layout, record, SA_MEMBER_MTU, settings->mtu);
	query_put_exactly(layout, record, SA_MEMBER_RATE,
			  config_limit_rate(sa->sm->config, settings->rate));
	query_put_exactly(layout, record, SA_MEMBER_LIFE, sa->sm->config->subnet_timeout);
	if (!group)
		group = add_group(sa, record);
	else if (memcmp(group->record, record, sizeof(record)) != 0)
		log_line(
			"Multicast group %s has new settings; its members get them when they next join.",
			group_name(record).text);
	if (!group) {
		log_rarely(sm_now(sa->sm), "The switches have no room for multicast group %s.",
			   group_name(record).text);
		return;
	}
	record_put(layout, record, SA_MEMBER_MLID, group->mlid);
	memcpy(group->record, record, sizeof(record));
	group->permanent = true;
}

void groups_configure(struct sa *sa)
{
	const struct config *config = sa->sm->config;
	u8 held[(PKEY_BASE + 1) / 8] = { 0 }; /* a bit for each P_Key that some port has */
	u64 digest;

	fabric_for_each_end(end, sa->sm->fabric)
		for (u32 i = 0; i < end->pkey_count; i++)
			held[(end->pkeys[i] & PKEY_BASE) / 8] |= 1 << end->pkeys[i] % 8;
	held[PKEY_DEFAULT / 8] |= 1 << PKEY_DEFAULT % 8;
	digest = key_map_hash(held, sizeof(held)) + sa->sm->config_version;
	if (digest == sa->groups_digest)
		return;
	sa->groups_digest = digest;
	for_each_group(group, sa)
		group->permanent = false;
	for (u32 i = 0; i < config->partitions.group_count && !config->disable_multicast; i++) {
		u16 pkey = config->partitions.groups[i].pkey & PKEY_BASE;

		if (held[pkey / 8] & 1 << pkey % 8)
			configure_group(sa, &config->partitions.groups[i]);
	}
	for_each_group(group, sa)
		free_if_abandoned(sa, group);
}

static void drop_members(struct sa *sa, struct group *group)
{
	const struct member *member;
	u64 *leaving = NULL;
	u32 count = 0;

	for (size_t cursor = 0; (member = key_map_next(&group->members, &cursor));)
		if (sa_port_has_left(sa, member->guid) ||
		    !groups_admit(group, key_map_get(&sa->sm->fabric->ends_by_guid, member->guid)))
			*MEMORY_APPEND(leaving, count) = member->guid;
	for (u32 i = 0; i < count; i++)
		remove_member(sa, group, leaving[i]);
	free(leaving);
	free_if_abandoned(sa, group);
}

void groups_drop_departed(struct sa *sa)
{
	for_each_group(group, sa)
		drop_members(sa, group);
}

void groups_reset(struct sa *sa)
{
	for_each_group(group, sa)
		free_group(sa, group);
	memset(sa->changed_blocks, 0, sizeof(sa->changed_blocks));
	sa->groups_changed = false;
	key_map_clear(&sa->solicited_groups);
	key_map_clear(&sa->groups_created);
	sa->group_top = 0;
	sa->groups_digest = 0;
}
