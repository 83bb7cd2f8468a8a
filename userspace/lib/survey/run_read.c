// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/survey/run_file.h"

#include <zlib.h>

#include "userspace/lib/fabric/convert.h"
#include "userspace/lib/util/memory.h"

#define READ_CHUNK (1u << 20)
#define MAX_SAVED_PKEYS 65535
#define MAX_SAVED_GAPS 65536
#define MAX_SAVED_TIME_MS (1ull << 47) /* in the 65th century */
#define COUNTER_BITS ((1u << PMA_COUNTERS) - 1)

/* After a failure, every read gives zeros. */
struct run_reader {
	const u8 *at, *end;
	bool failed;
	struct survey *survey;
	u32 total_ports;
};

static bool require(struct run_reader *reader, bool condition)
{
	reader->failed |= !condition;
	return !reader->failed;
}

static void read_bytes(struct run_reader *reader, void *to, size_t size)
{
	if (!require(reader, size <= (size_t)(reader->end - reader->at)))
		return;
	memcpy(to, reader->at, size);
	reader->at += size;
}

static u64 read_number(struct run_reader *reader, u64 max)
{
	u64 number = 0;

	for (u32 shift = 0; require(reader, shift < 64 && reader->at < reader->end); shift += 7) {
		number |= (u64)(*reader->at & 0x7f) << shift;
		if (*reader->at++ < 0x80)
			break;
	}
	return require(reader, number <= max) ? number : 0;
}

/* `size` is at most that of a struct string. */
static void read_text(struct run_reader *reader, char *to, size_t size)
{
	struct string text;
	size_t length = read_number(reader, size - 1);

	read_bytes(reader, text.text, length);
	text.text[reader->failed ? 0 : length] = 0;
	snprintf(to, size, "%.*s", (int)length, string_printable(text.text).text);
}

static void read_end_port(struct run_reader *reader, struct fabric_port *port)
{
	struct fabric *fabric = reader->survey->fabric;
	u64 guid = read_number(reader, UINT64_MAX);
	struct fabric_end_port *end;

	if (!require(reader, !key_map_get(&fabric->ends_by_guid, guid)))
		return;
	end = fabric_add_end(fabric, port, guid);
	end->has_sm = read_number(reader, 1);
	if (end->has_sm)
		read_bytes(reader, end->sm_info, SM_INFO_SIZE);
	end->pkey_capacity = read_number(reader, MAX_SAVED_PKEYS);
	end->pkeys = memory_alloc(end->pkey_capacity, sizeof(*end->pkeys));
	for (u32 i = 0; i < end->pkey_capacity; i++)
		end->pkeys[i] = read_number(reader, UINT16_MAX);
	fabric_count_pkeys(end);
}

static void read_ports(struct run_reader *reader, struct fabric_node *node)
{
	bool has_end = false;

	fabric_for_each_port(port, node) {
		if (read_number(reader, fabric_is_switch(node) == !port->number))
			read_end_port(reader, port);
		if (!fabric_port_agent(port))
			continue;
		has_end = true;
		read_bytes(reader, port->info, SMP_DATA_SIZE);
		port->peer_error = read_number(reader, FABRIC_PEER_DUPLICATE);
		port->duplicate_guid = read_number(reader, UINT64_MAX);
		port->fdr10 = read_number(reader, UINT8_MAX);
		port->was_active = fabric_port_state(port) == SMP_PORT_ACTIVE;
	}
	require(reader, has_end);
}

static void read_saved_node(struct run_reader *reader)
{
	struct fabric *fabric = reader->survey->fabric;
	u8 info[NODE_INFO_SIZE] = { 0 };
	struct survey_node more = { 0 };
	struct fabric_node *node;
	u32 type, ports;

	read_bytes(reader, info, NODE_INFO_SIZE);
	type = mad_get(info, NODE_INFO_TYPE);
	ports = mad_get(info, NODE_INFO_PORTS);
	reader->total_ports += ports;
	require(reader, type >= SMP_ADAPTER && type <= SMP_ROUTER);
	require(reader, ports && ports <= TOPOLOGY_MAX_PORTS);
	require(reader, reader->total_ports <= TOPOLOGY_MAX_TOTAL_PORTS);
	require(reader, mad_get(info, NODE_INFO_GUID));
	if (!require(reader, !key_map_get(&fabric->nodes_by_guid, mad_get(info, NODE_INFO_GUID))))
		return;
	node = fabric_add_node(fabric, info);
	read_bytes(reader, node->description, SMP_DATA_SIZE);
	read_bytes(reader, node->switch_info, SWITCH_INFO_SIZE);
	read_text(reader, more.firmware, sizeof(more.firmware));
	read_text(reader, more.psid, sizeof(more.psid));
	more.lft_unread = read_number(reader, 1);
	more.adaptive_routing = read_number(reader, SURVEY_YES);
	if (*more.firmware || *more.psid || more.lft_unread || more.adaptive_routing)
		*survey_add_node(reader->survey, node->guid) = more;
	read_ports(reader, node);
}

/* Returns NULL after a failure. */
static struct fabric_port *read_link_end(struct run_reader *reader)
{
	struct fabric_node *node = key_map_get(&reader->survey->fabric->nodes_by_guid,
					       read_number(reader, UINT64_MAX));
	u32 number = read_number(reader, node ? node->port_count : 0);

	if (!node || !number || !fabric_port_agent(&node->ports[number]) ||
	    node->ports[number].peer) {
		reader->failed = true;
		return NULL;
	}
	return &node->ports[number];
}

static void read_fabric(struct run_reader *reader)
{
	struct fabric *fabric = reader->survey->fabric;
	u64 self;

	for (u32 left = read_number(reader, TOPOLOGY_MAX_NODES); left && !reader->failed; left--)
		read_saved_node(reader);
	for (u32 left = read_number(reader, reader->total_ports); left && !reader->failed; left--) {
		struct fabric_port *near = read_link_end(reader), *far = read_link_end(reader);

		if (near && far && require(reader, near != far)) {
			near->peer = far;
			far->peer = near;
		}
	}
	self = read_number(reader, UINT64_MAX);
	fabric->self = self ? key_map_get(&fabric->ends_by_guid, self) : NULL;
	if (!require(reader, fabric->self || !self))
		return;
	fabric_finish(fabric);
	fabric_adopt_lids(fabric);
}

static void read_lfts(struct run_reader *reader)
{
	struct survey *survey = reader->survey;
	size_t size = read_number(reader, reader->end - reader->at);

	if (!size || !require(reader, size == (survey->fabric->top_lid + 1) *
						      (size_t)survey->fabric->switch_count))
		return;
	survey->lfts = memory_alloc(size, 1);
	read_bytes(reader, survey->lfts, size);
}

static struct counters_sample *read_sample(struct run_reader *reader)
{
	struct counters_sample *sample;

	if (!read_number(reader, 1))
		return NULL;
	sample = memory_alloc(1, sizeof(*sample));
	sample->time_ms = read_number(reader, MAX_SAVED_TIME_MS);
	fabric_for_all_ports(port, reader->survey->fabric) {
		u32 known = read_number(reader, COUNTER_BITS);
		struct counters_reading *reading;

		if (!known)
			continue;
		reading =
			counters_add_node(sample, port->node->guid, port->node->port_count)->ports +
			port->number;
		reading->known = known;
		reading->saturated = read_number(reader, COUNTER_BITS) & known;
		for (u32 i = 0; i < PMA_COUNTERS; i++)
			if (known >> i & 1)
				reading->values[i] = read_number(reader, UINT64_MAX);
	}
	return sample;
}

static void read_groups_and_gaps(struct run_reader *reader)
{
	struct survey *survey = reader->survey;

	for (u32 left = read_number(reader, MAX_SAVED_PKEYS); left && !reader->failed; left--) {
		struct survey_group *group = MEMORY_APPEND(survey->groups, survey->group_count);

		group->pkey = read_number(reader, UINT16_MAX);
		group->mlid = read_number(reader, UINT16_MAX);
		group->mtu = read_number(reader, 63);
		group->mbps = read_number(reader, UINT32_MAX);
	}
	for (u32 left = read_number(reader, MAX_SAVED_GAPS); left && !reader->failed; left--) {
		u64 guid = read_number(reader, UINT64_MAX);
		bool secondary = read_number(reader, 1);
		struct string sentence;

		read_text(reader, sentence.text, sizeof(sentence.text));
		survey_add_gap(survey, guid, "%s", sentence.text)->secondary = secondary;
	}
}

static int parse_run(struct survey *survey, const char *name, struct run_reader *reader,
		     struct string *error)
{
	u32 version = 0;

	while (reader->at < reader->end && *reader->at >= '0' && *reader->at <= '9' &&
	       version < 1000)
		version = 10 * version + *reader->at++ - '0';
	if (version > RUN_FILE_VERSION) {
		*error = string_format(
			"%s was saved by a newer tussah, in format %u; this one reads "
			"format %d",
			name, version, RUN_FILE_VERSION);
		return -EPROTONOSUPPORT;
	}
	require(reader, version && read_number(reader, '\n') == '\n');
	survey->fabric = fabric_new();
	survey->parts = read_number(reader, 2 * SURVEY_GROUPS - 1);
	survey->time_ms = read_number(reader, MAX_SAVED_TIME_MS);
	read_fabric(reader);
	read_lfts(reader);
	survey->counters = read_sample(reader);
	survey->earlier_counters = read_sample(reader);
	read_groups_and_gaps(reader);
	require(reader, survey->fabric->node_count && (survey->fabric->self || !survey->parts));
	if (require(reader, reader->at == reader->end))
		return 0;
	survey_free(survey);
	*error = string_format("%s is a saved run that is damaged or cut short", name);
	return -EINVAL;
}

static int parse_dump(struct survey *survey, const char *name, const u8 *bytes, size_t length,
		      struct string *error)
{
	struct topology topology;
	struct text text;
	int result;

	if (length > TOPOLOGY_MAX_BYTES) {
		*error = string_format("%s is not a saved run, and the limit for a dump is %u MiB",
				       name, TOPOLOGY_MAX_BYTES >> 20);
		return -EFBIG;
	}
	result = text_from_memory(&text, name, bytes, length) ?: topology_parse(&topology, &text);
	text_close(&text);
	if (result) {
		*error = string_format("%s", text.error);
		return result;
	}
	survey_from_topology(survey, &topology);
	topology_free(&topology);
	if (survey->fabric->node_count)
		return 0;
	survey_free(survey);
	*error = string_format("%s has neither a switch nor a cable", name);
	return -EINVAL;
}

static bool starts_as_run(const u8 *bytes, size_t length)
{
	return length >= strlen(RUN_FILE_MAGIC) &&
	       !memcmp(bytes, RUN_FILE_MAGIC, strlen(RUN_FILE_MAGIC));
}

int survey_parse(struct survey *survey, const char *name, const u8 *bytes, size_t length,
		 struct string *error)
{
	struct run_reader reader = { .end = bytes + length, .survey = survey };

	*survey = (struct survey){ 0 };
	if (!starts_as_run(bytes, length))
		return parse_dump(survey, name, bytes, length, error);
	reader.at = bytes + strlen(RUN_FILE_MAGIC);
	return parse_run(survey, name, &reader, error);
}

/* Reads up to a little past the limit for this kind of file. Returns 0 or -errno. */
static int decompress_file(gzFile file, u8 **bytes, size_t *length)
{
	u32 chunks = 0;
	int count, status;

	do {
		*bytes = memory_grow_by_one(*bytes, chunks++, READ_CHUNK);
		count = gzread(file, *bytes + *length, READ_CHUNK);
		*length += count > 0 ? count : 0;
	} while (count == READ_CHUNK &&
		 *length <= (starts_as_run(*bytes, *length) ? RUN_FILE_MAX_BYTES :
							      TOPOLOGY_MAX_BYTES));
	gzerror(file, &status);
	if (status != Z_OK)
		return status == Z_ERRNO ? -errno : -EBADMSG;
	return *length > RUN_FILE_MAX_BYTES ? -EFBIG : 0;
}

int survey_load(struct survey *survey, const char *path, struct string *error)
{
	gzFile file = gzopen(path, "rb");
	size_t length = 0;
	u8 *bytes = NULL;
	int result = file ? decompress_file(file, &bytes, &length) : -errno;

	*survey = (struct survey){ 0 };
	if (result == -EBADMSG)
		*error = string_format("%s is damaged or cut short", path);
	else if (result)
		*error = string_format("%s: %s", path, strerror(-result));
	else
		result = survey_parse(survey, path, bytes, length, error);
	if (file)
		gzclose(file);
	free(bytes);
	return result;
}
