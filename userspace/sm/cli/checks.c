// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/sm/cli/checks.h"

#include "userspace/lib/util/same_file.h"

#define DAEMON_LOG "/var/log/tussah-sm.log"
#define INPUT_FILES 8

int check_outputs(const char *const *paths, size_t inputs, size_t count, struct string *error)
{
	for (size_t i = inputs; i < count; i++) {
		const char *input = same_file_among(paths[i], paths, inputs);

		if (input)
			*error = string_format(
				"Writing to %s would damage the input %s. Name another file",
				paths[i], input);
		else if (same_file_among(paths[i], paths + inputs, i - inputs))
			*error = string_format("Two outputs would both go to %s. Name another file",
					       paths[i]);
		else
			continue;
		return -EINVAL;
	}
	return 0;
}

const char *log_path(const struct sm_options *options, const struct config *config)
{
	const char *path = config->log_file;

	if (!path)
		return options->in_background ? DAEMON_LOG : NULL;
	return !strcmp(path, "stdout") || !strcmp(path, "-") || !strcmp(path, "stderr") ? NULL :
											  path;
}

int check_files(const struct sm_options *options, const struct config *config,
		const struct state_dir *state, struct string *error)
{
	const char *paths[] = {
		config->settings_path,
		config->partitions_path,
		config->ruleless_path,
		config->qos_policy_path,
		config->root_guid_file,
		config->cn_guid_file,
		config->pgrp_policy_file,
		config->node_name_map_name,
		[INPUT_FILES] = options->config_output,
		options->pid_file,
		config->metrics_file,
		log_path(options, config),
	};
	size_t count = options->config_output ? INPUT_FILES + 1 : ARRAY_SIZE(paths);

	for (size_t i = INPUT_FILES; state && i < count; i++) {
		if (state_holds(state, paths[i])) {
			*error = string_format(
				"Writing to %s would damage the saved state. Name another file",
				paths[i]);
			return -EINVAL;
		}
	}
	return check_outputs(paths, INPUT_FILES, count, error);
}

int check_own_port(const struct config *config, const struct local_port *port, struct string *error)
{
	struct member_rule own = partition_rule(config->partitions.list[0], port->guid,
						port->port ? SMP_ADAPTER : SMP_SWITCH, true);

	if (config->guid && config->guid != port->guid)
		*error = string_format("The settings name another port, which needs a restart");
	else if (own.membership == LIMITED_MEMBER)
		*error = string_format(
			"%s makes our own port a limited member of the default partition, where limited members could not reach it. Add SELF=full at the end of that partition's last rule",
			config->partitions_path);
	else
		return 0;
	return -EINVAL;
}
