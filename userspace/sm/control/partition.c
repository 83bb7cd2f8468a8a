// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* `tussah-sm partition list`, `add` and `remove`. */
#include "userspace/sm/control/commands.h"

#include <unistd.h>

#include "userspace/lib/fabric/node_index.h"
#include "userspace/lib/util/memory.h"
#include "userspace/lib/util/nodeset.h"
#include "userspace/sm/config/partition_edit.h"
#include "userspace/sm/log.h"
#include "userspace/sm/report/partition_report.h"

#define NEW_PARTITIONS_FILE "/etc/tussah/partitions.conf"

struct named_ports {
	const struct fabric *fabric;
	struct node_index *index;
	struct partition_port *list;
	u32 count;
};

static void add_named_port(struct named_ports *ports, u64 guid)
{
	const struct fabric_end_port *end = key_map_get(&ports->fabric->ends_by_guid, guid);

	*MEMORY_APPEND(ports->list, ports->count) = (struct partition_port){
		.guid = guid,
		.type = end ? end->port->node->type : SMP_ADAPTER,
		.is_self = end == ports->fabric->self,
		.name = memory_strdup(end ? fabric_node_description(end->port->node).text :
					    fabric_guid_text(guid).text),
	};
}

/* Adds the ports of the node or the host that `name` gives. Returns what node_index_find() does. */
static int add_named_node(struct named_ports *ports, const char *name, u32 flags,
			  struct string *why)
{
	u32 before = ports->count;
	struct node_match match;
	u64 guid = 0;
	int error = node_index_find(ports->index, name, flags | NODE_FIND_HOST, &match, why);

	if (!strncasecmp(name, "0x", 2))
		text_number(name, UINT64_MAX, &guid);
	/*
	 * A port GUID means that port alone, even if its node has the same GUID. It is also the
	 * only name of a port that is not on the fabric now.
	 */
	if (guid && (error == -ENOENT || key_map_get(&ports->fabric->ends_by_guid, guid))) {
		add_named_port(ports, guid);
		return 0;
	}
	for (u32 i = 0; !error && i < match.count; i++)
		fabric_for_each_port(port, ports->fabric->nodes[match.nodes[i]])
			if (port->end && (!match.port || port->number == match.port))
				add_named_port(ports, port->end->guid);
	if (error || ports->count > before)
		return error;
	*why = string_format("\"%s\" is not an adapter's port with a link", name);
	return -ERANGE;
}

/* The names of a range must fit whole: n[1-8] must not find "login1" when n1 is down. */
static int add_named_nodes(struct named_ports *ports, const char *operand, struct string *why)
{
	struct nodeset set;
	int error = 0;

	/* A description may have spaces and commas, but a bracket always starts a range. */
	if (!strchr(operand, '[')) {
		error = add_named_node(ports, operand, 0, why);
		if (error != -ENOENT || !strchr(operand, ','))
			return error;
	}
	error = nodeset_expand(&set, operand);
	if (error)
		*why = string_format("%s", set.error);
	for (size_t i = 0; !error && i < set.count; i++)
		error = add_named_node(ports, set.names[i], NODE_FIND_NO_PARTS, why);
	nodeset_free(&set);
	return error;
}

static int find_named_ports(struct control_job *job, struct named_ports *ports)
{
	struct string why;
	int error = 0;

	ports->fabric = job->sm->fabric;
	ports->index = node_index_of_fabric(ports->fabric);
	for (u32 i = 1; !error && i < job->request->operand_count; i++)
		error = add_named_nodes(ports, job->request->operands[i], &why);
	node_index_free(ports->index);
	return !error ? 0 :
			control_fail(job, "Nothing has changed: %s%s", why.text,
				     error == -ENOENT ?
					     ". Name a host that is down by its port GUID" :
					     "");
}

static struct string partitions_path_of(const struct config *config)
{
	const char *named = string_or(config->partition_config_file, NEW_PARTITIONS_FILE);
	const char *path =
		string_or(config->partitions_path, string_or(config->ruleless_path, named));
	char directory[PATH_MAX];

	/* The client has another working directory. */
	return *path == '/' || !getcwd(directory, sizeof(directory)) ?
		       string_format("%s", path) :
		       string_format("%s/%s", directory, path);
}

/* Unlike text_open(), this keeps every byte. `*bytes` stays NULL if there is no file yet. */
static int read_partition_bytes(struct control_job *job, const char *path, char **bytes)
{
	struct text text;
	size_t size = 0;
	FILE *stream;
	int error = text_open(&text, path, CONFIG_MAX_BYTES);

	text_close(&text);
	if (error == -ENOENT && !job->sm->config->partitions_path)
		return 0;
	if (error)
		return control_fail(job, "%s", text.error);
	stream = fopen(path, "re");
	if (stream && getdelim(bytes, &size, 0, stream) < 0) {
		free(*bytes);
		*bytes = ferror(stream) ? NULL : memory_strdup("");
	}
	error = *bytes ? 0 : control_fail(job, "%s: %s", path, strerror(errno));
	if (stream)
		fclose(stream);
	return error;
}

static int edit_partition_file(struct control_job *job, struct partition_file *file,
			       const struct named_ports *ports, u16 *pkey)
{
	const struct control_request *request = job->request;
	bool adding = request->command == CONTROL_PARTITION_ADD;

	if (partition_file_find(file, request->operands[0], adding, pkey))
		return -EINVAL;
	if (adding)
		return partition_file_add(file, *pkey, ports->list, ports->count,
					  request->limited ? LIMITED_MEMBER : FULL_MEMBER);
	return request->operand_count > 1 ?
		       partition_file_remove(file, *pkey, ports->list, ports->count) :
		       partition_file_delete(file, *pkey);
}

int control_edit_partition(struct control_job *job)
{
	struct control_edit *edit = &job->reply->edit;
	struct string path = partitions_path_of(job->sm->config);
	struct partition_file file = { 0 };
	struct named_ports ports = { 0 };
	u16 pkey;
	int error = 0;

	if (!job->request->operand_count)
		return control_fail(job, "The partition has no name");
	if (control_need_fabric(job) || find_named_ports(job, &ports) ||
	    read_partition_bytes(job, path.text, &edit->before))
		error = -EINVAL;
	if (!error && (partition_file_open(&file, path.text, string_or(edit->before, "")) ||
		       edit_partition_file(job, &file, &ports, &pkey)))
		error = control_fail(job, "%s. Nothing has changed", file.error.text);
	if (!error) {
		if (strcmp(file.text, string_or(edit->before, "")) != 0) {
			edit->path = memory_strdup(path.text);
			edit->after = memory_strdup(file.text);
		}
		partition_report_edit(job->output, job->sm->fabric, &file.partitions, pkey,
				      edit->path, job->request->json);
	}
	if (edit->path && !job->request->json)
		control_mention_standbys(job, "needs a copy of the file, and a reload");
	partition_file_close(&file);
	array_for_each(port, ports.list, ports.count)
		free(port->name);
	free(ports.list);
	return error;
}

int control_list_partitions(struct control_job *job)
{
	const struct partitions *partitions = &job->sm->config->partitions;
	struct partition_file in_force = { .partitions = *partitions };
	u16 pkey = 0;

	if (control_need_fabric(job))
		return -EINVAL;
	if (job->request->operand_count &&
	    partition_file_find(&in_force, job->request->operands[0], false, &pkey))
		return control_fail(job, "%s", in_force.error.text);
	partition_report_list(job->output, job->sm->fabric, partitions, pkey, job->request->json);
	return 0;
}
