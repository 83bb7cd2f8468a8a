// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/sm/health/acknowledged.h"

#include <inttypes.h>

#include "userspace/lib/util/memory.h"
#include "userspace/sm/version_line.h"

/* The members of a finding from which diag_identity() is made. */
struct accepted_finding {
	u64 guid;
	u8 kind, port;
	bool rising;
};

/* Unread links are accepted one by one, so that any further one is a new problem. */
static u64 accepted_identity(const struct accepted_finding *entry)
{
	if (entry->kind == DIAG_UNREAD)
		return fabric_place_key(entry->guid, entry->port);
	return diag_identity(&(struct diag_finding){
		.kind = entry->kind,
		.rising = entry->rising,
		.from = { .node_guid = entry->guid, .port = entry->port },
	});
}

static void put_accepted(struct acknowledged *accepted, const struct accepted_finding *entry)
{
	if (!key_map_get(&accepted->by_identity, accepted_identity(entry)))
		key_map_put(&accepted->by_identity, accepted_identity(entry),
			    memory_dup(entry, sizeof(*entry)));
}

static u32 count_entries(const struct diag_finding *finding)
{
	return finding->kind == DIAG_UNREAD ? finding->related_count : 1;
}

static struct accepted_finding entry_for(const struct diag_finding *finding, u32 number)
{
	const struct diag_place *place =
		finding->kind == DIAG_UNREAD ? &finding->related[number] : &finding->from;

	return (struct accepted_finding){ place->node_guid, finding->kind, place->port,
					  finding->rising };
}

static bool is_accepted(const struct acknowledged *accepted, struct accepted_finding entry)
{
	return key_map_get(&accepted->by_identity, accepted_identity(&entry));
}

/* Adds the entries of a finding: all, or those that are in `among` if that is not NULL. */
static void put_entries(struct acknowledged *accepted, const struct diag_finding *finding,
			const struct acknowledged *among)
{
	for (u32 i = 0; i < count_entries(finding); i++) {
		struct accepted_finding entry = entry_for(finding, i);

		if (!among || is_accepted(among, entry))
			put_accepted(accepted, &entry);
	}
}

void acknowledged_add(struct acknowledged *accepted, const struct diag_finding *finding)
{
	put_entries(accepted, finding, NULL);
}

bool acknowledged_has(const struct acknowledged *accepted, const struct diag_finding *finding)
{
	for (u32 i = 0; i < count_entries(finding); i++)
		if (!is_accepted(accepted, entry_for(finding, i)))
			return false;
	return true;
}

static bool awaits_its_link(const struct accepted_finding *entry, const struct fabric *fabric)
{
	const struct fabric_node *node = key_map_get(&fabric->nodes_by_guid, entry->guid);

	return (entry->kind <= DIAG_SLOW_LINK || entry->kind == DIAG_UNREAD) && entry->port &&
	       node && entry->port <= node->port_count && !node->ports[entry->port].peer;
}

bool acknowledged_prune(struct acknowledged *accepted, const struct diag_result *result,
			const struct fabric *fabric)
{
	size_t before = accepted->by_identity.count;
	const struct accepted_finding *entry;
	struct acknowledged kept = { 0 };

	array_for_each(finding, result->findings, result->finding_count)
		put_entries(&kept, finding, accepted);
	for (size_t cursor = 0; (entry = key_map_next(&accepted->by_identity, &cursor));)
		if (awaits_its_link(entry, fabric))
			put_accepted(&kept, entry);
	acknowledged_free(accepted);
	*accepted = kept;
	return kept.by_identity.count != before;
}

/* A line is "KIND GUID PORT", and may end with "rising". */
int acknowledged_parse(struct acknowledged *accepted, struct text *text)
{
	for (char *line; (line = text_line(text));) {
		struct accepted_finding entry = { 0 };
		const char *kind, *guid, *port;
		u64 number;

		if (version_line_check(text, line, VERSION_LINE(ACKNOWLEDGED_FILE)))
			return -EINVAL;
		if (!*line || *line == '#')
			continue;
		kind = strsep(&line, " ");
		guid = strsep(&line, " ");
		port = strsep(&line, " ");
		while (entry.kind < DIAG_KINDS && strcmp(kind, diag_kind_names[entry.kind]) != 0)
			entry.kind++;
		if (entry.kind == DIAG_KINDS || !port ||
		    !text_number(guid, UINT64_MAX, &entry.guid) ||
		    !text_number(port, UINT8_MAX, &number) || (line && strcmp(line, "rising") != 0))
			return text_fail(text, "this is not a kind of finding, a GUID and a port");
		entry.port = number;
		entry.rising = line;
		put_accepted(accepted, &entry);
	}
	return 0;
}

void acknowledged_write(const struct acknowledged *accepted, FILE *stream)
{
	const struct accepted_finding *entry;

	fputs(VERSION_LINE(ACKNOWLEDGED_FILE) "\n", stream);
	for (size_t cursor = 0; (entry = key_map_next(&accepted->by_identity, &cursor));)
		fprintf(stream, "%s 0x%016" PRIx64 " %u%s\n", diag_kind_names[entry->kind],
			entry->guid, entry->port, entry->rising ? " rising" : "");
}

void acknowledged_free(struct acknowledged *accepted)
{
	key_map_free_values(&accepted->by_identity);
}
