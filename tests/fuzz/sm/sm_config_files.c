// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Each parser of the SM's files; and what they accept is then used. */
#include <stdlib.h>

#include "tests/unit/sm/lab.h"
#include "userspace/lib/util/memory.h"
#include "userspace/sm/cli/pkey_record.h"
#include "userspace/sm/config/routing_files.h"
#include "userspace/sm/report/json.h"
#include "userspace/sm/sweep/sweep.h"

enum file {
	SETTINGS,
	PARTITIONS,
	ROOTS,
	LIDS,
	KEYS,
	STATUS,
	PKEY_RECORD,
	COMPUTE_NODES,
	PORT_GROUPS,
	FILES
};

static int parse(struct lab *lab, enum file file, struct config *config, struct text *text)
{
	struct config_source source = { .allow_unsupported = true };
	struct port_sets *sets = &config->routing.sets;
	struct sm_status status;
	int error;

	switch (file) {
	case SETTINGS:
		error = config_parse(config, text, &source);
		key_map_clear(&source.warned);
		return error;
	case PARTITIONS:
		partitions_free(&config->partitions);
		return partitions_parse(&config->partitions, text, true);
	case ROOTS:
		config->routing.engines[0] = ENGINE_UPDN;
		return routing_files_parse_list(sets, &sets->roots, text);
	case COMPUTE_NODES:
		return routing_files_parse_list(sets, &sets->compute_nodes, text);
	case PORT_GROUPS:
		error = routing_files_parse_groups(sets, text);
		*MEMORY_APPEND(sets->compute_nodes.rules, sets->compute_nodes.rule_count) =
			(struct port_set_rule){ .kind = PORT_SET_GROUP,
						.first = sets->group_count - 1 };
		return error;
	case LIDS:
		return lid_cache_parse(&lab->sm->lids, text);
	case KEYS:
		return state_parse_keys(lab->sm, text);
	case PKEY_RECORD:
		config->partitions_path = "p";
		config->tried_paths[0] = "/lost";
		return pkey_record_compare(config, text, &(struct string){ "" });
	default:
		if (!sm_json_read_status(text->data, &status))
			status_print(lab->log_stream, &status);
		status_free(&status);
		return -EINVAL;
	}
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	struct lab *lab = lab_fat_tree(5, 4);
	struct config *config = config_new();
	struct text text = { 0 };

	lab_start(lab, NULL, NULL);
	if (size && !text_from_memory(&text, "f", bytes + 1, size - 1) &&
	    !parse(lab, bytes[0] % FILES, config, &text)) {
		sm_reconfigure(lab->sm, config);
		sweep_run(lab->sm);
	} else {
		config_free(config);
	}
	text_close(&text);
	lab_free(lab);
	return 0;
}
