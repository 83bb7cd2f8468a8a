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

static u64 accepted_identity(const struct accepted_finding *entry)
{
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

void acknowledged_add(struct acknowledged *accepted, const struct diag_finding *finding)
{
	put_accepted(accepted, &(struct accepted_finding){ finding->from.node_guid, finding->kind,
							   finding->from.port, finding->rising });
}

bool acknowledged_has(const struct acknowledged *accepted, const struct diag_finding *finding)
{
	return key_map_get(&accepted->by_identity, diag_identity(finding));
}

static bool awaits_its_link(const struct accepted_finding *entry, const struct fabric *fabric)
{
	const struct fabric_node *node = key_map_get(&fabric->nodes_by_guid, entry->guid);

	return entry->kind <= DIAG_SLOW_LINK && entry->port && node &&
	       entry->port <= node->port_count && !node->ports[entry->port].peer;
}

bool acknowledged_prune(struct acknowledged *accepted, const struct diag_result *result,
			const struct fabric *fabric)
{
	size_t before = accepted->by_identity.count;
	const struct accepted_finding *entry;
	struct acknowledged kept = { 0 };

	array_for_each(finding, result->findings, result->finding_count)
		if (acknowledged_has(accepted, finding))
			acknowledged_add(&kept, finding);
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
