// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/fabric/names.h"

#include <inttypes.h>

#include "userspace/lib/fabric/name_map.h"

/* The length of the printable UTF-8 character at `at`, or 0. */
static size_t character_length(const u8 *at)
{
	static const struct {
		u8 first, last, second_low, second_high, length;
	} forms[] = {
		{ 0xc2, 0xc2, 0xa0, 0xbf, 2 }, { 0xc3, 0xdf, 0x80, 0xbf, 2 },
		{ 0xe0, 0xe0, 0xa0, 0xbf, 3 }, { 0xed, 0xed, 0x80, 0x9f, 3 },
		{ 0xe1, 0xef, 0x80, 0xbf, 3 }, { 0xf0, 0xf0, 0x90, 0xbf, 4 },
		{ 0xf1, 0xf3, 0x80, 0xbf, 4 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		if (*at < forms[i].first || *at > forms[i].last)
			continue;
		if (at[1] < forms[i].second_low || at[1] > forms[i].second_high)
			return 0;
		for (size_t more = 2; more < forms[i].length; more++)
			if ((at[more] & 0xc0) != 0x80)
				return 0;
		return forms[i].length;
	}
	return *at >= ' ' && *at <= '~';
}

static struct string printable_name(const char *mapped, const void *description)
{
	struct string name =
		mapped ? string_format("%s", mapped) :
			 string_format("%.*s", SMP_DATA_SIZE, (const char *)description);

	for (char *at = name.text; *at;) {
		size_t length = character_length((u8 *)at);

		if (!length)
			*at++ = '?';
		at += length;
	}
	return name;
}

struct string fabric_name_of(u64 guid, const char *description)
{
	return printable_name(name_map_get(guid), description);
}

struct string fabric_node_description(const struct fabric_node *node)
{
	return printable_name(name_map_get(node->guid), node->description);
}

struct string fabric_own_description(const struct fabric_node *node)
{
	return printable_name(NULL, node->description);
}

bool fabric_name_is_makers(const char *name)
{
	return strstr(name, "Mellanox Technologies") || strstr(name, "QLogic Infiniband HCA");
}

struct string fabric_distinct_name(const char *name, u64 guid)
{
	if (!*name)
		return fabric_guid_text(guid);
	return guid && fabric_name_is_makers(name) ?
		       string_format("%s %s", name, fabric_guid_text(guid).text) :
		       string_format("%s", name);
}

struct string fabric_node_name(const struct fabric_node *node)
{
	return string_format("\"%s\" (0x%" PRIx64 ")", fabric_node_description(node).text,
			     node->guid);
}

struct string fabric_port_name(const struct fabric_port *port)
{
	return string_format("port %u of %s", port->number, fabric_node_name(port->node).text);
}

struct string fabric_mode_name(struct link_mode mode)
{
	return string_format("%ux %s", mode.lanes, smp_speed_name(mode.speed));
}

struct string fabric_guid_text(u64 guid)
{
	return string_format("0x%016" PRIx64, guid);
}

const char *fabric_attribute_name(u16 attribute)
{
	static const char *const names[] = {
		[SMP_SWITCH_INFO] = "switch settings",
		[SMP_PORT_INFO] = "port settings",
		[SMP_PKEY_TABLE] = "P_Key table",
		[SMP_SL_TO_VL] = "SL-to-VL table",
		[SMP_VL_ARBITRATION] = "VL arbitration table",
		[SMP_LFT] = "unicast table",
		[SMP_MFT] = "multicast table",
	};

	return attribute < ARRAY_SIZE(names) && names[attribute] ? names[attribute] : "attribute";
}
