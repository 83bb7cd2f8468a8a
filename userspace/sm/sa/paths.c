// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/sm/sa/paths.h"

#include "core/wire/bytes.h"
#include "userspace/sm/sa/groups.h"
#include "userspace/sm/sa/qos_levels.h"

#define EFFORT_PER_PATH 2
#define MAX_PAIRS 500000

/* The requester chooses these components, and the response repeats them. */
#define ECHOED                                                                               \
	(SA_BIT(SA_PATH_SERVICE_HIGH) | SA_BIT(SA_PATH_SERVICE_LOW) | SA_BIT(SA_PATH_DGID) | \
	 SA_BIT(SA_PATH_SGID) | SA_BIT(SA_PATH_FLOW_LABEL) | SA_BIT(SA_PATH_HOP_LIMIT) |     \
	 SA_BIT(SA_PATH_TRAFFIC_CLASS) | SA_BIT(SA_PATH_PKEY) | SA_BIT(SA_PATH_QOS_CLASS) |  \
	 SA_BIT(SA_PATH_SL))

/* One end of the paths asked for. */
struct path_end {
	struct fabric_end_port *end; /* NULL for any */
	u16 lid;		     /* 0 for any of its LIDs */
};

struct path_limits {
	u32 mtu, mbps;
};

/*
 * A port that did not keep the NeighborMTU that we set, or that we found Active, limits the link to
 * the one that it shows.
 * This reads the digest of the last Set and not sm_port.unmet, because the SA answers during a
 * sweep, before ports_verify() has run.
 */
static u32 link_mtu(const struct fabric_port *port)
{
	u32 mtu = fabric_port_mtu(port);

	if (port->peer && (port->was_active || sm_port(port)->written.settings ||
			   sm_port(port->peer)->written.settings))
		mtu = min_u32(mtu, min_u32(mad_get(port->info, PORT_INFO_NEIGHBOR_MTU),
					   mad_get(port->peer->info, PORT_INFO_NEIGHBOR_MTU)));
	return mtu ? mtu : 1;
}

static void cross(struct path_limits *limits, const struct fabric_port *port)
{
	limits->mtu = min_u32(limits->mtu, link_mtu(port));
	limits->mbps = min_u32(limits->mbps, smp_mode_mbps(fabric_port_mode(port)));
}

void paths_port_limits(const struct fabric_end_port *end, u32 *mtu, u32 *mbps)
{
	*mtu = link_mtu(end->port);
	*mbps = smp_mode_mbps(fabric_port_mode(end->port));
}

/* Lowers `limits` to those of each link on the path. The route check ensures that the path ends. */
static void follow(const struct routes *routes, const struct fabric_end_port *from, u16 dlid,
		   const struct fabric_end_port *to, struct path_limits *limits)
{
	const struct fabric_port *port = from->port;

	if (from == to) {
		cross(limits, port);
		return;
	}
	/* A switch's port 0 has an MTU, but no link to limit the rate. */
	limits->mtu = min_u32(limits->mtu, fabric_port_mtu(port));
	if (port->number) {
		cross(limits, port);
		port = port->peer;
	}
	for (; fabric_port_agent(port) != to; port = port->peer) {
		port = &port->node->ports[routes_row(routes, dlid)[port->node->index]];
		cross(limits, port);
	}
}

static u16 choose_pkey(const struct query *query, const struct qos_level *level,
		       const struct fabric_end_port *from, const struct fabric_end_port *to)
{
	bool restricted = level && level->pkeys.count;
	u16 pkey;

	if (!query_has(query, SA_PATH_PKEY))
		return restricted ? qos_level_pkey(level, from, to) : fabric_common_pkey(from, to);
	if (restricted &&
	    !number_set_has(&level->pkeys, query_get(query, SA_PATH_PKEY) & PKEY_BASE))
		return 0;
	pkey = fabric_end_pkey(from, query_get(query, SA_PATH_PKEY));
	return from == to || smp_pkeys_match(pkey, fabric_end_pkey(to, pkey)) ? pkey : 0;
}

/*
 * The rates of 2x links came with HDR. An older port may have such a link on its path, but cannot
 * use the code, and so gets the next lower one (OpenSM 71224951, 3f280450).
 */
static u32 known_rate(const struct fabric_end_port *end, u32 mbps)
{
	const struct fabric_port *port = end->port;

	if (fabric_port_has2(port, SMP_HAS_2X))
		return mbps;
	if (mbps == 28000)
		return fabric_port_has(port, SMP_HAS_EXTENDED_SPEEDS) ? 25000 : 20000;
	return mbps == 50000 && !fabric_port_has2(port, SMP_HAS_HDR) ? 40000 : mbps;
}

static bool offer_path(struct query *query, u8 *record, struct path_limits limits, u32 life)
{
	const struct sa_layout *layout = query->layout;
	int mtu = query_select(query, SA_PATH_MTU, mtu_size, limits.mtu, true);
	int rate = query_select(query, SA_PATH_RATE, sa_rate_mbps,
				config_limit_rate(query->sa->sm->config, sa_rate_code(limits.mbps)),
				true);
	int lifetime = query_select(query, SA_PATH_LIFE, life_size, life, true);

	query->effort += EFFORT_PER_PATH;
	if (mtu < 0 || rate < 0 || lifetime < 0)
		return false;
	record_put(layout, record, SA_PATH_REVERSIBLE, 1);
	query_put_exactly(layout, record, SA_PATH_MTU, mtu);
	query_put_exactly(layout, record, SA_PATH_RATE, rate);
	query_put_exactly(layout, record, SA_PATH_LIFE, lifetime);
	return query_offer(query, record);
}

static void start_record(const struct query *query, u8 *record, const struct fabric_end_port *from,
			 const struct fabric_end_port *to, u16 pkey)
{
	const struct partition *partition =
		key_map_get(&query->sa->sm->config->partitions.by_pkey, pkey & PKEY_BASE);
	const struct sa_layout *layout = query->layout;

	sa_put_gid(query->sa, record + layout->offsets[SA_PATH_DGID] / 8, to->guid);
	sa_put_gid(query->sa, record + layout->offsets[SA_PATH_SGID] / 8, from->guid);
	record_put(layout, record, SA_PATH_PKEY, pkey);
	record_put(layout, record, SA_PATH_SL, partition ? partition->sl : 0);
	sa_copy_components(layout, mad_get(query->incoming.mad, SA_COMPONENTS) & ECHOED, record,
			   query->record);
}

/* Gives the record the level's SL. Returns false if the path cannot have an SL that fits. */
static bool apply_sl(const struct query *query, const struct qos_level *level, u8 *record,
		     const struct fabric_end_port *from, const struct fabric_end_port *to)
{
	if (level && query_has(query, SA_PATH_SL) && query_get(query, SA_PATH_SL) != level->sl)
		return false;
	if (level)
		record_put(query->layout, record, SA_PATH_SL, level->sl);
	return !qos_path_drops_sl(query->sa->sm->config, from, to,
				  record_get(query->layout, record, SA_PATH_SL));
}

static struct path_limits limits_of_level(const struct qos_level *level)
{
	struct path_limits limits = { SMP_MTU_4096, UINT32_MAX };

	if (level)
		limits.mtu = min_u32(limits.mtu, level->mtu);
	if (level && level->rate != QOS_NO_LIMIT)
		limits.mbps = sa_rate_mbps(level->rate);
	return limits;
}

static void offer_pair(struct query *query, struct path_end from, struct path_end to)
{
	u32 sources = from.lid ? 1 : 1u << from.end->lmc, targets = to.lid ? 1 : 1u << to.end->lmc;
	u32 wanted = query_has(query, SA_PATH_COUNT) && query_get(query, SA_PATH_COUNT) ?
			     query_get(query, SA_PATH_COUNT) :
		     sources > targets ? sources :
					 targets;
	const struct sm *sm = query->sa->sm;
	const struct qos_level *level = qos_level_of(query, from.end, to.end);
	u32 life = level && level->packet_life != QOS_NO_LIMIT ? level->packet_life :
								 sm->config->subnet_timeout;
	u16 pkey = choose_pkey(query, level, from.end, to.end);
	u8 record[SA_PATH_SIZE] = { 0 };

	query->effort++;
	if (!pkey || !from.end->lid || !to.end->lid || !query_may_see(query, from.end) ||
	    !query_may_see(query, to.end))
		return;
	start_record(query, record, from.end, to.end, pkey);
	if (!apply_sl(query, level, record, from.end, to.end))
		return;
	if (query->header.method == MAD_GET)
		wanted = 1;
	/* The pairs that share no LID come first, since they share the fewest links. */
	for (u32 i = 0; i < sources * targets && wanted && !query->status; i++) {
		u16 slid =
			from.lid ? from.lid : from.end->lid + (i % targets + i / targets) % sources;
		u16 dlid = to.lid ? to.lid : to.end->lid + i % targets;
		struct path_limits limits = limits_of_level(level);

		follow(sm->routes, from.end, dlid, to.end, &limits);
		follow(sm->routes, to.end, slid, from.end, &limits);
		limits.mbps =
			min_u32(known_rate(from.end, limits.mbps), known_rate(to.end, limits.mbps));
		record_put(query->layout, record, SA_PATH_SLID, slid);
		record_put(query->layout, record, SA_PATH_DLID, dlid);
		wanted -= offer_path(query, record, limits, from.end == to.end ? 0 : life);
	}
}

void paths_offer_between(struct query *query, struct fabric_end_port *from,
			 struct fabric_end_port *to)
{
	offer_pair(query, (struct path_end){ from, 0 }, (struct path_end){ to, 0 });
}

/* Finds the source or the destination. Returns false if the request names a port that is absent. */
static bool find_side(struct query *query, u32 gid, u32 lid, struct path_end *side)
{
	*side = (struct path_end){ 0 };
	if (query_has(query, lid)) {
		side->lid = query_get(query, lid);
		side->end = fabric_end_by_lid(query->fabric, side->lid);
		if (!side->end)
			return false;
	}
	if (query_has(query, gid)) {
		struct fabric_end_port *end = query_find_gid(query, query_bytes(query, gid));
		u64 prefix = load_be64(query_bytes(query, gid));

		if (prefix != query->sa->sm->config->subnet_prefix &&
		    prefix != DEFAULT_SUBNET_PREFIX)
			query->status = SA_INVALID_GID;
		if (!end || (side->end && side->end != end))
			return false;
		side->end = end;
	}
	return true;
}

static void offer_group_path(struct query *query, struct path_end from)
{
	static const u8 shared[][2] = {
		{ SA_PATH_DLID, SA_MEMBER_MLID },
		{ SA_PATH_PKEY, SA_MEMBER_PKEY },
		{ SA_PATH_SL, SA_MEMBER_SL },
		{ SA_PATH_FLOW_LABEL, SA_MEMBER_FLOW_LABEL },
		{ SA_PATH_HOP_LIMIT, SA_MEMBER_HOP_LIMIT },
		{ SA_PATH_TRAFFIC_CLASS, SA_MEMBER_TRAFFIC_CLASS },
	};
	const struct group *group = groups_by_mgid(query->sa, query_bytes(query, SA_PATH_DGID));
	const struct sa_layout *members = sa_layout_of(SA_MEMBER_RECORD), *layout = query->layout;
	const struct fabric_end_port *source = from.end ? from.end : query->requester;
	u8 record[SA_PATH_SIZE] = { 0 };

	if (!group || !groups_admit(group, source) || !query_may_see(query, source))
		return;
	memcpy(record + layout->offsets[SA_PATH_DGID] / 8, group->record, GID_SIZE);
	sa_put_gid(query->sa, record + layout->offsets[SA_PATH_SGID] / 8, source->guid);
	record_put(layout, record, SA_PATH_SLID, from.lid ? from.lid : source->lid);
	for (size_t i = 0; i < ARRAY_SIZE(shared); i++)
		record_put(layout, record, shared[i][0],
			   record_get(members, group->record, shared[i][1]));
	offer_path(query, record,
		   (struct path_limits){
			   record_get(members, group->record, SA_MEMBER_MTU),
			   sa_rate_mbps(record_get(members, group->record, SA_MEMBER_RATE)) },
		   record_get(members, group->record, SA_MEMBER_LIFE));
}

static void offer_from(struct query *query, struct path_end from, struct path_end to)
{
	if (to.end) {
		offer_pair(query, from, to);
		return;
	}
	fabric_for_each_end(end, query->fabric)
		if (!query->status)
			offer_pair(query, from, (struct path_end){ end, 0 });
}

void paths_find(struct query *query)
{
	struct path_end from, to;

	query->components &= SA_BIT(SA_PATH_RAW);
	if (!find_side(query, SA_PATH_SGID, SA_PATH_SLID, &from))
		return;
	if (query_has(query, SA_PATH_DGID) && *query_bytes(query, SA_PATH_DGID) == 0xff) {
		offer_group_path(query, from);
		return;
	}
	if (!find_side(query, SA_PATH_DGID, SA_PATH_DLID, &to))
		return;
	if (from.end)
		offer_from(query, from, to);
	else if (!to.end && (u64)query->fabric->end_count * query->fabric->end_count > MAX_PAIRS)
		query->status = SA_NO_RESOURCES;
	else
		fabric_for_each_end(end, query->fabric)
			offer_from(query, (struct path_end){ end, 0 }, to);
}
