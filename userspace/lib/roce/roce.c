// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The JSON form of the RoCE settings, and the ways to look into them and to write them as text. */
#include "userspace/lib/roce/roce.h"

const char *const roce_counter_kind_names[] = { "pause", "discard", "congestion" };
const char *const roce_trust_names[] = { NULL, "pcp", "dscp" };
static const char *const dcbx_names[] = { NULL, "unsupported", "host", "firmware" };

static const struct field roce_gid_fields[] = {
	FIELD_INTEGER(roce_gid, index),	 FIELD_TEXT(roce_gid, gid),
	FIELD_TEXT(roce_gid, address),	 FIELD_INTEGER(roce_gid, version),
	FIELD_TEXT(roce_gid, interface), { 0 },
};

static const struct field roce_counter_fields[] = {
	FIELD_TEXT(roce_counter, name),
	FIELD_ENUM(roce_counter, kind, roce_counter_kind_names),
	FIELD_INTEGER(roce_counter, value),
	{ 0 },
};

static const struct field roce_dscp_fields[] = {
	FIELD_NUMBER(roce_dscp, dscp, ROCE_DSCPS - 1),
	FIELD_NUMBER(roce_dscp, priority, ROCE_PRIORITIES - 1),
	{ 0 },
};

static const struct field roce_link_fields[] = {
	FIELD_TEXT(roce_link, name),
	FIELD_FLAG(roce_link, up),
	FIELD_INTEGER(roce_link, mtu),
	FIELD_ENUM(roce_link, dcbx, dcbx_names),
	FIELD_ENUM(roce_link, trust, roce_trust_names),
	FIELD_ARRAY(roce_link, dscps, dscp_count, roce_dscp_fields, .key = "dscp_map"),
	FIELD_FLAG(roce_link, has_pfc),
	FIELD_NUMBERS(roce_link, pfc, pfc_count, ROCE_PRIORITIES - 1),
	FIELD_INTEGER(roce_link, rx_pause),
	FIELD_INTEGER(roce_link, tx_pause),
	FIELD_ARRAY(roce_link, counters, counter_count, roce_counter_fields),
	{ 0 },
};

static const struct field roce_vlan_fields[] = {
	FIELD_TEXT(roce_vlan, name),
	FIELD_INTEGER(roce_vlan, id),
	FIELD_INTEGER(roce_vlan, mtu),
	FIELD_INTEGER(roce_vlan, cm_priority),
	{ 0 },
};

const struct field roce_port_fields[] = {
	FIELD_TEXT(roce_port, device),
	FIELD_INTEGER(roce_port, number, .key = "port"),
	FIELD_FLAG(roce_port, active),
	FIELD_FLAG(roce_port, virtual_function),
	FIELD_TEXT(roce_port, interface),
	FIELD_TEXT(roce_port, bond_mode),
	FIELD_INTEGER(roce_port, interface_mtu),
	FIELD_INTEGER(roce_port, active_mtu),
	FIELD_ARRAY(roce_port, gids, gid_count, roce_gid_fields),
	FIELD_INTEGER(roce_port, gid_index),
	FIELD_INTEGER(roce_port, cm_tos),
	FIELD_INTEGER(roce_port, cm_version),
	FIELD_INTEGER(roce_port, cnp_dscp),
	FIELD_INTEGER(roce_port, cnp_priority),
	FIELD_ARRAY(roce_port, links, link_count, roce_link_fields),
	FIELD_ARRAY(roce_port, vlans, vlan_count, roce_vlan_fields),
	FIELD_ARRAY(roce_port, counters, counter_count, roce_counter_fields),
	{ 0 },
};

const struct field roce_host_fields[] = {
	FIELD_FLAG(roce_host, lldpad),
	FIELD_ARRAY(roce_host, ports, port_count, roce_port_fields),
	{ 0 },
};

void roce_free(struct roce_host *roce)
{
	fields_free(roce_host_fields, roce);
	*roce = (struct roce_host){ 0 };
}

const struct roce_port *roce_find_port(const struct roce_host *roce, const char *device, int number)
{
	array_for_each(port, roce->ports, roce->port_count)
		if (port->number == number && !strcmp(port->device, device))
			return port;
	return NULL;
}

const struct roce_vlan *roce_find_vlan(const struct roce_port *port, const char *name)
{
	array_for_each(vlan, port->vlans, port->vlan_count)
		if (!strcmp(vlan->name, name))
			return vlan;
	return NULL;
}

bool roce_port_has_interface(const struct roce_port *port, const char *name)
{
	array_for_each(link, port->links, port->link_count)
		if (!strcmp(link->name, name))
			return true;
	return *name && (!strcmp(port->interface, name) || roce_find_vlan(port, name));
}

u8 roce_link_pfc(const struct roce_link *link)
{
	u8 mask = 0;

	array_for_each(priority, link->pfc, link->pfc_count)
		mask |= 1 << *priority;
	return mask;
}

/* If a DSCP has several entries, the highest priority counts. */
int roce_link_priority(const struct roce_link *link, int dscp)
{
	int priority = -1;

	array_for_each(entry, link->dscps, link->dscp_count)
		if (entry->dscp == dscp && entry->priority > priority)
			priority = entry->priority;
	return priority;
}

struct string roce_format_priorities(u8 mask)
{
	struct string text = { "" };

	for (int priority = 0; priority < ROCE_PRIORITIES; priority++)
		if (mask & 1 << priority)
			string_append(&text, "%s%d", *text.text ? "," : "", priority);
	return mask ? text : string_format("none");
}

struct string roce_format_dscps(const u8 priorities[ROCE_DSCPS])
{
	struct string text = { "" };

	for (int first = 0, last; first < ROCE_DSCPS; first = last + 1) {
		last = first;
		while (last + 1 < ROCE_DSCPS && priorities[last + 1] == priorities[first])
			last++;
		if (!priorities[first])
			continue;
		string_append(&text, "%s%d", *text.text ? " " : "", first);
		if (last > first)
			string_append(&text, "-%d", last);
		string_append(&text, ":%s", roce_format_priorities(priorities[first]).text);
	}
	return text;
}

struct string roce_link_format_dscps(const struct roce_link *link)
{
	u8 priorities[ROCE_DSCPS] = { 0 };

	array_for_each(entry, link->dscps, link->dscp_count)
		priorities[entry->dscp] |= 1 << entry->priority;
	return roce_format_dscps(priorities);
}
