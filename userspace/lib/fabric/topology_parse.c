// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * A record is a node line and its port lines:
 *
 *   Switch 36 "S-GUID"  # "description" base port 0 lid 3 lmc 0
 *   [1] "H-GUID"[1](PORTGUID)  # "description" lid 7 4xEDR
 *   Ca 2 "H-GUID"  # "description"
 *   [1](PORTGUID) "S-GUID"[1]  # lid 7 lmc 0 "description" lid 3 4xEDR
 */
#include "userspace/lib/fabric/topology.h"

#include <ctype.h>
#include <strings.h>

#include "userspace/lib/util/key_map.h"
#include "userspace/lib/util/memory.h"

#define BLANKS " \t"
#define HEX_DIGITS "0123456789abcdefABCDEF"

struct record {
	struct topology_node *node;
	const char *id;
	unsigned int line;
};

struct cable {
	struct topology_node *node;
	const char *peer_id;
	unsigned int line;
	u8 port, peer_port;
	struct link_mode mode; /* no lanes if the line has none */
};

enum setting {
	VENDOR,
	DEVICE,
	SYSTEM_GUID,
	NODE_GUID,
	SETTINGS
};

struct topology_parser {
	struct topology *topology;
	struct text *text;
	struct key_map records, guids;
	struct cable *cables;
	u32 cable_count, total_ports;
	struct topology_node *node; /* whose record we are in */
	u64 settings[SETTINGS];	    /* for the next node */
};

static const struct {
	const char *word;
	u8 value;
} node_words[] = {
{ "Switch", SMP_SWITCH }, { "Ca", SMP_ADAPTER }, { "Hca", SMP_ADAPTER }, { "Rt", SMP_ROUTER },
}, setting_words[] = {
{ "vendid", VENDOR }, { "devid", DEVICE }, { "sysimgguid", SYSTEM_GUID }, { "switchguid", NODE_GUID }, { "caguid", NODE_GUID }, { "hcaguid", NODE_GUID }, { "rtguid", NODE_GUID },
};

/* Each take function skips blanks, and moves `*at` past what it reads. */
static bool take(char **at, const char *word)
{
	size_t length = strlen(word);

	*at += strspn(*at, BLANKS);
	if (strncasecmp(*at, word, length) != 0 ||
	    (isalpha((u8)word[length - 1]) && isalpha((u8)(*at)[length])))
		return false;
	*at += length;
	return true;
}

static bool take_number(char **at, int base, u64 max, u64 *value)
{
	char *start = *at + strspn(*at, BLANKS);

	if (!isxdigit((u8)*start))
		return false;
	errno = 0;
	*value = strtoull(start, at, base);
	return *at != start && !errno && *value <= max;
}

static char *take_quoted(char **at)
{
	char *start, *end;

	if (!take(at, "\""))
		return NULL;
	start = *at;
	end = strchr(start, '"');
	if (!end)
		return NULL;
	*end = 0;
	*at = end + 1;
	return start;
}

/* Reads "[3]", which may be followed by a chassis's "[ext 7]" and by "(GUID)". */
static bool take_port(char **at, u8 *port, u64 *guid)
{
	u64 number, external;

	if (!take(at, "[") || !take_number(at, 10, TOPOLOGY_MAX_PORTS, &number) || !number ||
	    !take(at, "]"))
		return false;
	*port = number;
	if (take(at, "[ext") && (!take_number(at, 10, UINT32_MAX, &external) || !take(at, "]")))
		return false;
	return !take(at, "(") || (take_number(at, 16, UINT64_MAX, guid) && take(at, ")"));
}

static int read_lid(struct topology_parser *parser, char *at, struct topology_port *port)
{
	u64 lid, lmc = 0;

	if (!take(&at, "lid"))
		return 0;
	if (!take_number(&at, 10, 0xffff, &lid) ||
	    (take(&at, "lmc") && !take_number(&at, 10, 7, &lmc)))
		return text_fail(parser->text, "a LID is 0 to 65535, and an LMC 0 to 7");
	port->lid = lid;
	port->lmc = lmc;
	return 0;
}

/* Finds "4xEDR" after the last quote. ibnetdiscover writes "???" for a speed newer than itself. */
static int read_mode(struct topology_parser *parser, char *comment, struct link_mode *mode)
{
	char *quote = strrchr(comment, '"'), *rest = quote ? quote + 1 : comment, *word;
	u64 lanes;

	while ((word = strsep(&rest, BLANKS))) {
		char *at = word;

		if (!take_number(&at, 10, UINT32_MAX, &lanes) || !lanes ||
		    tolower((u8)*at) != 'x' || !isalpha((u8)at[1]))
			continue;
		for (u32 speed = 0; speed < LANE_SPEEDS && smp_width_bit(lanes); speed++) {
			if (!strcasecmp(at + 1, smp_speed_name(speed))) {
				*mode = (struct link_mode){ lanes, speed };
				return 0;
			}
		}
		return text_fail(parser->text,
				 "%.20s is not a link from 1x to 12x and from SDR to XDR", word);
	}
	return 0;
}

static u64 key_of_id(const char *id)
{
	u64 key = 0;

	for (; *id; id++)
		key = (key + tolower((u8)*id)) * 0x100000001b3ull;
	return key;
}

/* Returns the record with this ID. If there is none, `*key` is the key under which to add it. */
static struct record *find_record(const struct topology_parser *parser, const char *id, u64 *key)
{
	struct record *record;

	for (*key = key_of_id(id); (record = key_map_get(&parser->records, *key)); ++*key)
		if (!strcasecmp(record->id, id))
			break;
	return record;
}

static int identify(struct topology_parser *parser, struct topology_node *node, const char *id)
{
	if (strlen(id) == 18 && id[1] == '-' && strspn(id + 2, HEX_DIGITS) == 16)
		node->guid = strtoull(id + 2, NULL, 16);
	else if (parser->settings[NODE_GUID])
		node->guid = parser->settings[NODE_GUID];
	node->system_guid =
		parser->settings[SYSTEM_GUID] ? parser->settings[SYSTEM_GUID] : node->guid;
	node->vendor_id = parser->settings[VENDOR];
	node->device_id = parser->settings[DEVICE];
	memset(parser->settings, 0, sizeof(parser->settings));
	for (u32 number = 0; number <= node->port_count; number++)
		node->ports[number].guid = node->guid + (node->type == SMP_SWITCH ? 0 : number);
	if (!node->guid || key_map_get(&parser->guids, node->guid))
		return text_fail(parser->text,
				 "the GUID of \"%.64s\" is zero, or is another node's", id);
	key_map_put(&parser->guids, node->guid, node);
	return 0;
}

static int read_node(struct topology_parser *parser, u8 type, char *at)
{
	char *id, *description, *end = NULL;
	struct record *record;
	u64 ports, key;

	if (!take_number(&at, 10, TOPOLOGY_MAX_PORTS, &ports) || !ports || !(id = take_quoted(&at)))
		return text_fail(parser->text,
				 "a node needs a count of 1 to %d ports, then a name in quotes",
				 TOPOLOGY_MAX_PORTS);
	record = find_record(parser, id, &key);
	if (record)
		return text_fail(parser->text, "\"%.64s\" was already described on line %u", id,
				 record->line);
	parser->total_ports += ports;
	if (parser->topology->count == TOPOLOGY_MAX_NODES ||
	    parser->total_ports > TOPOLOGY_MAX_TOTAL_PORTS)
		return text_fail(parser->text, "the limit is %d nodes and %u ports",
				 TOPOLOGY_MAX_NODES, TOPOLOGY_MAX_TOTAL_PORTS);
	description = id;
	if (take(&at, "#") && take(&at, "\"") && (end = strrchr(at, '"'))) {
		*end++ = 0;
		description = at;
	}
	parser->node = topology_add_node(parser->topology, type, ports, description);
	key_map_put(&parser->records, key,
		    memory_dup(&(struct record){ parser->node, id, parser->text->line },
			       sizeof(*record)));
	end = end && type == SMP_SWITCH ? strcasestr(end, "lid") : NULL;
	if (end && read_lid(parser, end, &parser->node->ports[0]))
		return -EINVAL;
	return identify(parser, parser->node, id);
}

static int read_port(struct topology_parser *parser, char *at)
{
	struct cable cable = { .node = parser->node, .line = parser->text->line };
	u64 guid = 0, peer_guid;

	if (!cable.node)
		return text_fail(parser->text, "a port comes before any Switch or Ca line");
	if (!take_port(&at, &cable.port, &guid) || !(cable.peer_id = take_quoted(&at)) ||
	    !take_port(&at, &cable.peer_port, &peer_guid))
		return text_fail(parser->text, "a port line looks like [1] \"PEER\"[2]");
	if (cable.port > cable.node->port_count)
		return text_fail(parser->text, "\"%s\" has no port %u", cable.node->description,
				 cable.port);
	at += strcspn(at, "#");
	take(&at, "#");
	if (cable.node->type != SMP_SWITCH) {
		if (guid)
			cable.node->ports[cable.port].guid = guid;
		if (read_lid(parser, at, &cable.node->ports[cable.port]))
			return -EINVAL;
	}
	if (read_mode(parser, at, &cable.mode))
		return -EINVAL;
	*MEMORY_APPEND(parser->cables, parser->cable_count) = cable;
	return 0;
}

static int read_line(struct topology_parser *parser, char *line)
{
	char *at = line;

	if (*line == '[' && (parser->node || isdigit((u8)line[1])))
		return read_port(parser, line);
	for (size_t i = 0; i < ARRAY_SIZE(node_words); i++)
		if (take(&at, node_words[i].word))
			return read_node(parser, node_words[i].value, at);
	for (size_t i = 0; i < ARRAY_SIZE(setting_words); i++) {
		if (!take(&at, setting_words[i].word))
			continue;
		if (take(&at, "=") &&
		    take_number(&at, 16, UINT64_MAX, &parser->settings[setting_words[i].value]))
			return 0;
		return text_fail(parser->text, "%s needs \"=\" and a hexadecimal number",
				 setting_words[i].word);
	}
	/*
	 * Anything before the first node is ignored, because people paste their shell prompt too.
	 * The other ignored lines come from `ibnetdiscover -g` and from its standard error.
	 */
	if (!*line || *line == '#' || !parser->node || take(&at, "Chassis") ||
	    take(&at, "Non-Chassis") || take(&at, "Hostname:") || take(&at, "ibwarn:"))
		return 0;
	return text_fail(parser->text, "\"%.40s\" is not a line of ibnetdiscover's output", line);
}

static bool leads_elsewhere(const struct topology_port *port, const struct topology_node *node,
			    u8 number)
{
	return port->peer && (port->peer != node || port->peer_port != number);
}

static int lay_cable(struct topology_parser *parser, const struct cable *cable)
{
	u64 key;
	const struct record *record = find_record(parser, cable->peer_id, &key);
	struct topology_port *near = &cable->node->ports[cable->port], *far;

	parser->text->line = cable->line;
	if (!record)
		return text_fail(parser->text, "\"%.64s\" is not described; is the file cut short?",
				 cable->peer_id);
	if (cable->peer_port > record->node->port_count)
		return text_fail(parser->text, "\"%.64s\" has no port %u", cable->peer_id,
				 cable->peer_port);
	far = &record->node->ports[cable->peer_port];
	if (near == far || leads_elsewhere(near, record->node, cable->peer_port) ||
	    leads_elsewhere(far, cable->node, cable->port))
		return text_fail(parser->text, "a port of this cable already leads somewhere else");
	topology_connect(cable->node, cable->port, record->node, cable->peer_port);
	if (cable->mode.lanes)
		near->mode = far->mode = cable->mode;
	return 0;
}

int topology_parse(struct topology *topology, struct text *text)
{
	struct topology_parser parser = { .topology = topology, .text = text };
	int error = 0;
	char *line;

	*topology = (struct topology){ 0 };
	while (!error && (line = text_line(text)))
		error = read_line(&parser, line);
	if (!error && !topology->count)
		error = text_fail(text, "no Switch or Ca line: this is not ibnetdiscover's output");
	for (u32 i = 0; !error && i < parser.cable_count; i++)
		error = lay_cable(&parser, &parser.cables[i]);
	key_map_free_values(&parser.records);
	key_map_clear(&parser.guids);
	free(parser.cables);
	if (error)
		topology_free(topology);
	return error;
}
