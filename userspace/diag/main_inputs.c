// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/diag/main_inputs.h"

#include "userspace/diag/expect.h"
#include "userspace/lib/fabric/convert.h"
#include "userspace/lib/fabric/node_index.h"
#include "userspace/lib/util/memory.h"
#include "userspace/lib/util/messages.h"
#include "userspace/lib/util/nodeset.h"

/* What is kept of the run that --since names. Its tables would double the memory needed. */
static int read_earlier_run(struct diag_run *run, struct counters_sample **sample)
{
	struct survey earlier;
	int status = diag_read_file(run->options.since, &earlier);

	if (status)
		return status;
	topology_from_fabric(&run->baseline, earlier.fabric);
	*sample = earlier.counters;
	earlier.counters = NULL;
	survey_free(&earlier);
	return 0;
}

static int check_earlier_run(const struct diag_run *run, const struct counters_sample *sample)
{
	const struct survey *survey = &run->survey;
	bool same_fabric = false;

	for (u32 i = 0; i < run->baseline.count; i++)
		same_fabric |= key_map_get(&survey->fabric->nodes_by_guid,
					   run->baseline.nodes[i]->guid) != NULL;
	if (!same_fabric)
		return message_error(EXIT_USAGE,
				     "%s is of another fabric: none of its nodes is here",
				     run->options.since);
	if (sample && survey->counters && sample->time_ms >= survey->counters->time_ms)
		return message_error(EXIT_USAGE, "%s is not earlier than the run to examine",
				     run->options.since);
	return 0;
}

static int add_host(struct diag_run *run, const struct node_index *index, const char *name,
		    struct key_map *added)
{
	const char *option = run->options.hosts ? "--hosts" : "--between";
	u32 found = 0;
	struct node_match match;
	struct string error;

	if (node_index_find(index, name, NODE_FIND_HOST | NODE_FIND_NO_PARTS, &match, &error))
		return message_error(EXIT_USAGE, "%s: %s", option, error.text);
	for (u32 i = 0; i < match.count; i++) {
		fabric_for_each_port(port, run->survey.fabric->nodes[match.nodes[i]]) {
			if (!port->end || !fabric_end_is_host(port->end) ||
			    (match.port && match.port != port->number))
				continue;
			found++;
			if (!key_map_get(added, port->end->guid))
				*MEMORY_APPEND(run->hosts, run->host_count) = port->end;
			key_map_put(added, port->end->guid, port->end);
		}
	}
	return found ? 0 :
		       message_error(EXIT_USAGE, "%s: %s is not a host with a link", option, name);
}

static int find_hosts(struct diag_run *run, const struct nodeset *names)
{
	struct node_index *index = node_index_of_fabric(run->survey.fabric);
	struct key_map added = { 0 };
	int status = 0;

	for (size_t i = 0; !status && i < names->count; i++)
		status = add_host(run, index, names->names[i], &added);
	key_map_clear(&added);
	node_index_free(index);
	return status;
}

static int find_two_hosts(struct diag_run *run)
{
	struct node_index *index = node_index_of_fabric(run->survey.fabric);
	struct key_map added = { 0 };
	int status = add_host(run, index, run->options.between[0], &added);

	run->first_host_ports = run->host_count;
	if (!status)
		status = add_host(run, index, run->options.between[1], &added);
	if (!status && run->host_count == run->first_host_ports)
		status = message_error(EXIT_USAGE, "--between takes two different hosts");
	key_map_clear(&added);
	node_index_free(index);
	return status;
}

int diag_gather(struct diag_run *run)
{
	const struct diag_options *options = &run->options;
	struct survey_scope scope = SURVEY_EVERYTHING;
	struct counters_sample *earlier = NULL;
	struct nodeset names = { 0 };
	int status = 0;

	if (options->hosts && nodeset_expand(&names, options->hosts))
		return message_error(EXIT_USAGE, "--hosts: %s", names.error);
	if (options->expect)
		status = diag_use_name_map(options->source.node_name_map) ?:
				 expect_read(&run->plan, options->expect);
	if (!status && options->since)
		status = read_earlier_run(run, &earlier);
	scope.interval_ms = earlier ? 0 : options->interval_ms;
	if (!status)
		status = diag_read(&options->source, scope, &run->survey);
	if (!status && options->since)
		status = check_earlier_run(run, earlier);
	if (!status && earlier && run->survey.counters) {
		counters_sample_free(run->survey.earlier_counters);
		run->survey.earlier_counters = earlier;
	} else {
		counters_sample_free(earlier);
	}
	if (!status && options->hosts)
		status = find_hosts(run, &names);
	if (!status && options->between[0])
		status = find_two_hosts(run);
	nodeset_free(&names);
	return status;
}
