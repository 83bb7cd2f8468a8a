// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/sm/sa/handlers.h"

#include "core/wire/bytes.h"
#include "userspace/lib/fabric/vendor.h"
#include "userspace/lib/util/memory.h"
#include "userspace/sm/election.h"

#define MAX_FETCHES 16384
#define EFFORT_PER_FETCH 32
/*
 * With these bits in the AttributeModifier, a port matches if it has at least the given
 * capabilities.
 */
#define MATCH_CAPABILITIES 0x80000000u
#define MATCH_CAPABILITIES2 0x40000000u

/* These components follow the LID, and say which table a record holds. */
#define IDENTITY_COMPONENTS (SA_BIT(1) | SA_BIT(2))

static void offer_node(struct query *query, struct fabric_end_port *end, u8 *record)
{
	const struct fabric_node *node = end->port->node;

	memcpy(record + 4, node->info, NODE_INFO_SIZE);
	mad_put(record + 4, NODE_INFO_PORT_GUID, end->guid);
	mad_put(record + 4, NODE_INFO_LOCAL_PORT, end->port->number);
	memcpy(record + 4 + NODE_INFO_SIZE, node->description, SMP_DATA_SIZE);
	query_offer(query, record);
}

static bool has_capabilities(struct query *query, const u8 *record, u32 component, u32 mode)
{
	if (!(query->header.modifier & mode) || !query_has(query, component))
		return true;
	query->components &= ~SA_BIT(component);
	return !(query_get(query, component) & ~record_get(query->layout, record, component));
}

static void offer_ports(struct query *query, struct fabric_end_port *end, u8 *record)
{
	query->components &= ~SA_BIT(SA_PORT_OPTIONS);
	fabric_for_each_port(port, end->port->node) {
		if (fabric_port_agent(port) != end)
			continue;
		record[2] = port->number;
		memcpy(record + 4, port->info, SMP_DATA_SIZE);
		if (!query->has_secret)
			mad_put(record + 4, PORT_INFO_M_KEY, 0);
		if (has_capabilities(query, record, SA_PORT_CAPABILITIES, MATCH_CAPABILITIES) &&
		    has_capabilities(query, record, SA_PORT_CAPABILITIES2, MATCH_CAPABILITIES2))
			query_offer(query, record);
	}
}

static void offer_links(struct query *query, struct fabric_end_port *end, u8 *record)
{
	const struct fabric_end_port *to =
		fabric_end_by_lid(query->fabric, query_get(query, SA_LINK_TO_LID));

	query->components &= ~SA_BIT(SA_LINK_TO_LID);
	fabric_for_each_port(port, end->port->node) {
		if (fabric_port_agent(port) != end || !port->peer ||
		    !query_may_see(query, fabric_port_agent(port->peer)))
			continue;
		record_put(query->layout, record, SA_LINK_FROM_PORT, port->number);
		record_put(query->layout, record, SA_LINK_TO_PORT, port->peer->number);
		record_put(query->layout, record, SA_LINK_TO_LID,
			   fabric_port_agent(port->peer)->lid);
		if (!query_has(query, SA_LINK_TO_LID) || to == fabric_port_agent(port->peer))
			query_offer(query, record);
	}
}

static void offer_switch(struct query *query, struct fabric_end_port *end, u8 *record)
{
	memcpy(record + 4, end->port->node->switch_info, SWITCH_INFO_SIZE);
	query_offer(query, record);
}

static void offer_unicast(struct query *query, struct fabric_end_port *end, u8 *record)
{
	const struct routes *routes = query->sa->sm->routes;

	for (u32 block = 0; block <= routes->graph.top_lid / LFT_BLOCK && !query->status; block++) {
		store_be16(record + 2, block);
		if (!sa_records_match(query->layout, query->components & SA_BIT(1), query->record,
				      record))
			continue;
		routes_lft_block(routes, end->port->node->index, block, record + 8);
		query_offer(query, record);
	}
}

static void offer_multicast(struct query *query, struct fabric_end_port *end, u8 *record)
{
	const struct fabric_node *node = end->port->node;

	for (u32 block = 0; block * MFT_BLOCK < query->sa->group_top; block++) {
		for (u32 position = 0; position < fabric_mft_block_size(node) / SMP_DATA_SIZE;
		     position++) {
			store_be16(record + 2, position << 12 | block);
			memset(record + 8, 0, SMP_DATA_SIZE);
			if (block < sm_node(node)->mft_blocks && sm_node(node)->mft[block])
				memcpy(record + 8,
				       sm_node(node)->mft[block] + position * SMP_DATA_SIZE,
				       SMP_DATA_SIZE);
			query_offer(query, record);
		}
	}
}

static void offer_sm(struct query *query, struct fabric_end_port *end, u8 *record)
{
	if (end == query->fabric->self)
		election_own_info(query->sa->sm, record + 4);
	else if (end->has_sm)
		memcpy(record + 4, end->sm_info, SM_INFO_SIZE);
	else
		return;
	if (!query->has_secret)
		mad_put(record + 4, SM_INFO_KEY, 0);
	query_offer(query, record);
}

/* If the request asks for this table, lists it for sa.c to read from the node. */
static void fetch(struct query *query, struct fabric_end_port *end, const u8 *record, u16 attribute,
		  u32 modifier)
{
	struct fetch *added;

	query->effort++;
	if (query->status ||
	    !sa_records_match(query->layout, query->components & IDENTITY_COMPONENTS, query->record,
			      record))
		return;
	if (query->fetch_count == MAX_FETCHES) {
		query->status = SA_NO_RESOURCES;
		return;
	}
	query->effort += EFFORT_PER_FETCH;
	query->fetched_attribute = attribute;
	added = MEMORY_APPEND(query->fetches, query->fetch_count);
	*added = (struct fetch){ .end = end, .modifier = modifier };
	memcpy(added->identity, record, sizeof(added->identity));
}

static void offer_pkeys(struct query *query, struct fabric_end_port *end, u8 *record)
{
	if (!query->trusted) {
		query->status = SA_DENIED;
		return;
	}
	fabric_for_each_port(port, end->port->node) {
		u32 capacity =
			port->end ? end->pkey_capacity : vendor_enforcement_capacity(port->node);

		for (u32 block = 0; fabric_port_agent(port) == end && block * PKEY_BLOCK < capacity;
		     block++) {
			store_be16(record + 2, block);
			record[4] = port->number;
			fetch(query, end, record, SMP_PKEY_TABLE,
			      (port->end ? 0 : port->number << 16) | block);
		}
	}
}

static void offer_sl_to_vl(struct query *query, struct fabric_end_port *end, u8 *record)
{
	const struct fabric_node *node = end->port->node;

	/* An adapter has one table, and these components mean nothing to it. */
	if (!fabric_is_switch(node)) {
		memcpy(record + 2, query->record + 2, 2);
		if (!query_has(query, 2))
			record[3] = end->port->number;
		fetch(query, end, record, SMP_SL_TO_VL, 0);
		return;
	}
	for (u32 out = !mad_get(node->switch_info, SWITCH_INFO_ENHANCED_PORT0) &&
		       !query_has(query, 2);
	     out <= node->port_count; out++) {
		for (u32 in = 0; in <= node->port_count; in++) {
			store_be16(record + 2, in << 8 | out);
			fetch(query, end, record, SMP_SL_TO_VL, in << 8 | out);
		}
	}
}

static void offer_arbitration(struct query *query, struct fabric_end_port *end, u8 *record)
{
	fabric_for_each_port(port, end->port->node) {
		for (u32 part = SMP_ARBITRATION_LOW;
		     fabric_port_agent(port) == end && part <= SMP_ARBITRATION_HIGH + 1; part++) {
			/*
			 * An adapter's port may be given as 0. A block that the port lacks is
			 * empty.
			 */
			record[2] = fabric_is_switch(port->node) || !query_has(query, 1) ||
						    query_get(query, 1) ?
					    port->number :
					    0;
			record[3] = part;
			if (fabric_port_has_vlarb_block(port, part))
				fetch(query, end, record, SMP_VL_ARBITRATION,
				      part << 16 | port->number);
			else if (query_has(query, 2))
				query_offer(query, record);
		}
	}
}

static void offer_guids(struct query *query, struct fabric_end_port *end, u8 *record)
{
	for (u32 block = 0; block * GUID_BLOCK < mad_get(end->port->info, PORT_INFO_GUID_CAP);
	     block++) {
		record[2] = block;
		fetch(query, end, record, SMP_GUID_INFO, block);
	}
}

static const struct {
	u16 attribute;
	bool switches_only;
	/* `record` is zero but for the LID. */
	void (*offer)(struct query *query, struct fabric_end_port *end, u8 *record);
} kinds[] = {
	{ SA_NODE_RECORD, false, offer_node },
	{ SA_PORT_INFO_RECORD, false, offer_ports },
	{ SA_LINK_RECORD, false, offer_links },
	{ SA_SWITCH_INFO_RECORD, true, offer_switch },
	{ SA_LFT_RECORD, true, offer_unicast },
	{ SA_MFT_RECORD, true, offer_multicast },
	{ SA_SM_INFO_RECORD, false, offer_sm },
	{ SA_PKEY_RECORD, false, offer_pkeys },
	{ SA_SL_TO_VL_RECORD, false, offer_sl_to_vl },
	{ SA_VL_ARBITRATION_RECORD, false, offer_arbitration },
	{ SA_GUID_INFO_RECORD, false, offer_guids },
};

static void offer_end(struct query *query, size_t kind, struct fabric_end_port *end)
{
	u8 record[SA_DATA_SIZE] = { 0 };

	if (!end || !end->lid || query->status ||
	    (kinds[kind].switches_only && !fabric_is_switch(end->port->node)))
		return;
	query->effort++;
	store_be16(record, end->lid);
	if (query_may_see(query, end))
		kinds[kind].offer(query, end, record);
}

void records_find(struct query *query)
{
	size_t kind = 0;

	while (kinds[kind].attribute != query->header.attribute) {
		if (++kind == ARRAY_SIZE(kinds)) {
			query->status = MAD_BAD_ATTRIBUTE;
			return;
		}
	}
	/* A port with several LIDs is found by any of them. */
	query->components &= ~SA_BIT(SA_RECORD_LID);
	if (query_has(query, SA_RECORD_LID))
		offer_end(query, kind,
			  fabric_end_by_lid(query->fabric, query_get(query, SA_RECORD_LID)));
	else if (query->header.attribute == SA_NODE_RECORD && query_has(query, SA_NODE_PORT_GUID))
		offer_end(query, kind,
			  key_map_get(&query->fabric->ends_by_guid,
				      query_get(query, SA_NODE_PORT_GUID)));
	else
		fabric_for_each_end(end, query->fabric)
			offer_end(query, kind, end);
}
