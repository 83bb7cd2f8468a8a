// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/sm/report/partition_report.h"

#include "userspace/lib/fabric/names.h"
#include "userspace/lib/report/json.h"
#include "userspace/lib/util/memory.h"
#include "userspace/lib/util/nodeset.h"

#define PARTITION_REPORT_VERSION 1

static const char *const membership_words[] = {
	[LIMITED_MEMBER] = "limited", [FULL_MEMBER] = "full", [BOTH_MEMBER] = "both"
};

struct listed_members {
	struct listed_member {
		u64 guid;
		const struct fabric_port *port; /* NULL if it is not on the fabric */
		u8 membership;
	} * list;
	u32 count, limited, absent;
};

static void list_member(struct listed_members *members, u64 guid, const struct fabric_port *port,
			u8 membership)
{
	if (membership == NOT_MEMBER)
		return;
	*MEMORY_APPEND(members->list, members->count) =
		(struct listed_member){ guid, port, membership };
	members->limited += membership == LIMITED_MEMBER;
	members->absent += !port;
}

static struct listed_members list_members(const struct fabric *fabric,
					  const struct partition *partition)
{
	struct listed_members members = { 0 };

	fabric_for_each_end(end, fabric)
		if (fabric_end_is_host(end))
			list_member(&members, end->guid, end->port,
				    partition_rule(partition, end->guid, end->port->node->type,
						   end == fabric->self)
					    .membership);
	array_for_each(slot, partition->by_guid.slots, partition->by_guid.size)
		if (slot->value && !key_map_get(&fabric->ends_by_guid, slot->key))
			list_member(&members, slot->key, NULL,
				    partition_rule(partition, slot->key, SMP_ADAPTER, false)
					    .membership);
	return members;
}

static void put_partition(json_object *entry, const struct fabric *fabric,
			  const struct partition *partition)
{
	struct listed_members members = list_members(fabric, partition);
	json_object *list;

	json_put_text(entry, "name", string_printable(partition->name).text);
	json_put_text(entry, "pkey", string_format("0x%04x", partition->pkey).text);
	list = json_put_array(entry, "members");
	array_for_each(member, members.list, members.count) {
		const struct fabric_port *port = member->port;
		json_object *item = json_append_object(list);

		json_put_text(item, "port_guid", fabric_guid_text(member->guid).text);
		json_put_text(item, "membership", membership_words[member->membership]);
		json_put_text(item, "node", port ? fabric_node_description(port->node).text : NULL);
		json_put_number(item, "port", port ? port->number : -1);
	}
	free(members.list);
}

/* The caller frees the result. */
static char *fold_member_hosts(const struct listed_members *members)
{
	char **hosts = memory_alloc_pointers(members->count), *folded;
	u32 count = 0;

	array_for_each(member, members->list, members->count) {
		if (!member->port)
			continue;
		hosts[count] = memory_strdup(fabric_node_description(member->port->node).text);
		hosts[count][strcspn(hosts[count], " ")] = 0;
		count++;
	}
	folded = nodeset_fold((const char *const *)hosts, count);
	while (count)
		free(hosts[--count]);
	free(hosts);
	return folded;
}

static void print_partition_heading(FILE *stream)
{
	fprintf(stream, "%-20s %-6s %6s %7s  %s\n", "PARTITION", "P_KEY", "FULL", "LIMITED",
		"HOSTS");
}

static void print_partition(FILE *stream, const struct fabric *fabric,
			    const struct partition *partition, bool with_ports)
{
	struct listed_members members = list_members(fabric, partition);
	char *hosts = fold_member_hosts(&members);

	fprintf(stream, "%-20s 0x%04x %6u %7u  %s",
		string_or(string_printable(partition->name).text, "-"), partition->pkey,
		members.count - members.limited, members.limited, string_or(hosts, "-"));
	fprintf(stream, members.absent ? " (and %u not on the fabric)\n" : "\n", members.absent);
	array_for_each(member, members.list, with_ports ? members.count : 0)
		fprintf(stream, "  %s %-7s  %s\n", fabric_guid_text(member->guid).text,
			membership_words[member->membership],
			member->port ? fabric_port_name(member->port).text : "not on the fabric");
	free(hosts);
	free(members.list);
}

static json_object *start_partition_report(void)
{
	json_object *report = json_object_new_object();

	json_put_number(report, "version", PARTITION_REPORT_VERSION);
	return report;
}

void partition_report_list(FILE *stream, const struct fabric *fabric,
			   const struct partitions *partitions, u16 pkey, bool json)
{
	json_object *report = start_partition_report(),
		    *list = json_put_array(report, "partitions");

	if (!json)
		print_partition_heading(stream);
	for (u32 i = 0; i < partitions->count; i++) {
		if (pkey && partitions->list[i]->pkey != pkey)
			continue;
		if (json)
			put_partition(json_append_object(list), fabric, partitions->list[i]);
		else
			print_partition(stream, fabric, partitions->list[i], pkey);
	}
	if (json)
		report_write_json(stream, report);
	json_object_put(report);
}

void partition_report_edit(FILE *stream, const struct fabric *fabric,
			   const struct partitions *partitions, u16 pkey, const char *path,
			   bool json)
{
	const struct partition *partition = key_map_get(&partitions->by_pkey, pkey);

	if (json) {
		json_object *report = start_partition_report(), *list;

		json_put_text(report, "changed_file", path);
		list = json_put_array(report, "partitions");
		if (partition)
			put_partition(json_append_object(list), fabric, partition);
		report_write_json(stream, report);
		json_object_put(report);
		return;
	}
	fprintf(stream, path ? "Changed %s.\n" : "The file needs no change.\n", path);
	if (!partition) {
		fprintf(stream, "Partition 0x%04x is gone.\n", pkey);
		return;
	}
	print_partition_heading(stream);
	print_partition(stream, fabric, partition, false);
	if (pkey != PKEY_DEFAULT &&
	    partitions->list[0]->by_type[SMP_ADAPTER].membership != LIMITED_MEMBER)
		fputs("Hosts are full members of the default partition, so they can still reach each other there.\n",
		      stream);
}
