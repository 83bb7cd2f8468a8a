// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/lib/survey/run_file.h"

#include <unistd.h>
#include <zlib.h>

#include "userspace/lib/util/atomic_file.h"
#include "userspace/lib/util/memory.h"

/* The stream remembers an error, so only the end of the writing is checked. */
static void write_number(gzFile file, u64 number)
{
	u8 bytes[10];
	u32 length = 0;

	for (; number >= 0x80; number >>= 7)
		bytes[length++] = number | 0x80;
	bytes[length++] = number;
	gzwrite(file, bytes, length);
}

static void write_text(gzFile file, const char *text)
{
	write_number(file, strlen(text));
	gzputs(file, text);
}

static void write_without_key(gzFile file, const u8 *attribute, u32 size, u32 key_field)
{
	u8 copy[SMP_DATA_SIZE];

	memcpy(copy, attribute, size);
	mad_put(copy, key_field, 0);
	gzwrite(file, copy, size);
}

static void write_port(gzFile file, const struct fabric_port *port)
{
	const struct fabric_end_port *end = port->end;

	write_number(file, end != NULL);
	if (end) {
		write_number(file, end->guid);
		write_number(file, end->has_sm);
		if (end->has_sm)
			write_without_key(file, end->sm_info, SM_INFO_SIZE, SM_INFO_KEY);
		write_number(file, end->pkey_count);
		array_for_each(pkey, end->pkeys, end->pkey_count)
			write_number(file, *pkey);
	}
	if (fabric_port_agent(port)) {
		write_without_key(file, port->info, SMP_DATA_SIZE, PORT_INFO_M_KEY);
		write_number(file, port->peer_error);
		write_number(file, port->duplicate_guid);
		write_number(file, port->fdr10);
	}
}

static void write_node(gzFile file, const struct survey *survey, struct fabric_node *node)
{
	static const struct survey_node nothing;
	const struct survey_node *more = key_map_get(&survey->nodes, node->guid) ?: &nothing;

	gzwrite(file, node->info, NODE_INFO_SIZE);
	gzwrite(file, node->description, SMP_DATA_SIZE);
	gzwrite(file, node->switch_info, SWITCH_INFO_SIZE);
	write_text(file, more->firmware);
	write_text(file, more->psid);
	write_number(file, more->lft_unread);
	write_number(file, more->adaptive_routing);
	fabric_for_each_port(port, node)
		write_port(file, port);
}

static void write_fabric(gzFile file, const struct survey *survey)
{
	const struct fabric *fabric = survey->fabric;

	write_number(file, fabric->node_count);
	fabric_for_each_node(node, fabric)
		write_node(file, survey, node);
	write_number(file, fabric_link_count(fabric));
	fabric_for_all_ports(port, fabric) {
		if (!fabric_port_leads_link(port))
			continue;
		write_number(file, port->node->guid);
		write_number(file, port->number);
		write_number(file, port->peer->node->guid);
		write_number(file, port->peer->number);
	}
	write_number(file, fabric->self ? fabric->self->guid : 0);
}

static void write_sample(gzFile file, const struct fabric *fabric,
			 const struct counters_sample *sample)
{
	write_number(file, sample != NULL);
	if (!sample)
		return;
	write_number(file, sample->time_ms);
	fabric_for_all_ports(port, fabric) {
		const struct counters_reading *reading = counters_of(sample, port);

		write_number(file, reading ? reading->known : 0);
		if (!reading)
			continue;
		write_number(file, reading->saturated);
		for (u32 i = 0; i < PMA_COUNTERS; i++)
			if (reading->known >> i & 1)
				write_number(file, reading->values[i]);
	}
}

static void write_run(gzFile file, const struct survey *survey)
{
	const struct fabric *fabric = survey->fabric;
	u32 lfts_size = survey->lfts ? (fabric->top_lid + 1) * fabric->switch_count : 0;

	gzprintf(file, RUN_FILE_MAGIC "%d\n", RUN_FILE_VERSION);
	write_number(file, survey->parts);
	write_number(file, survey->time_ms);
	write_fabric(file, survey);
	write_number(file, lfts_size);
	if (lfts_size)
		gzwrite(file, survey->lfts, lfts_size);
	write_sample(file, fabric, survey->counters);
	write_sample(file, fabric, survey->earlier_counters);
	write_number(file, survey->group_count);
	array_for_each(group, survey->groups, survey->group_count) {
		write_number(file, group->pkey);
		write_number(file, group->mlid);
		write_number(file, group->mtu);
		write_number(file, group->mbps);
	}
	write_number(file, survey->gap_count);
	array_for_each(gap, survey->gaps, survey->gap_count) {
		write_number(file, gap->guid);
		write_number(file, gap->secondary);
		write_text(file, gap->sentence);
	}
}

static int compress_run(const struct survey *survey, int descriptor)
{
	gzFile file = gzdopen(dup(descriptor), "wb1");
	int error = 0;

	if (!file)
		return -errno;
	errno = 0;
	write_run(file, survey);
	if (gztell(file) > RUN_FILE_MAX_BYTES)
		error = -EFBIG;
	else if (gzflush(file, Z_FINISH) != Z_OK)
		error = errno ? -errno : -EIO;
	return gzclose(file) != Z_OK && !error ? -EIO : error;
}

int survey_save(const struct survey *survey, const char *path)
{
	struct atomic_file file;
	int error = atomic_file_open(&file, path, 0644);

	if (error)
		return error;
	error = compress_run(survey, fileno(file.stream));
	if (!error)
		return atomic_file_commit(&file);
	atomic_file_abort(&file);
	return error;
}
