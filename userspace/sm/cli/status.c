// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* `tussah-sm status`: reads and prints the status file of each SM on this host. */
#include "userspace/lib/util/arguments.h"
#include "userspace/sm/cli/commands.h"

#include <stdlib.h>

#include "userspace/lib/report/fields.h"
#include "userspace/lib/util/memory.h"
#include "userspace/sm/cli/state.h"
#include "userspace/sm/log.h"
#include "userspace/sm/report/json.h"

static const char status_help[] =
	"usage: tussah-sm status [--json] [--state-dir DIR]\n"
	"\n"
	"Shows each subnet manager (SM) on this host: its role, fabric, last sweep and routes, and\n"
	"its problems. The exit status is 0 if all is well, 3 if no SM is running, and otherwise 1:\n"
	"for a subnet that is not wholly up, a lost switch or link, rising errors, a slow link,\n"
	"unbalanced routes, a refused reload, or a file that the SM cannot write.\n"
	"`tussah-sm acknowledge` accepts the present fabric.\n"
	"\n"
	"Example:\n"
	"  tussah-sm status --json | jq '.managers[].degraded_links'\n";

/* Returns 0 or -errno. Any failure is logged, except that there is no file. */
static int read_status_file(const struct state_dir *state, struct sm_status *status)
{
	struct string path = state_path(state, STATE_STATUS);
	struct text text;
	int error = text_open(&text, path.text, CONFIG_MAX_BYTES);

	if (error)
		return error == -ENOENT ? error : log_failure(error, text.error);
	error = sm_json_read_status(text.data, status);
	text_close(&text);
	if (error) {
		log_line("%s is damaged, or a newer tussah-sm wrote it.", path.text);
		status_free(status);
	}
	return error;
}

/*
 * Describes a running SM whose file is out of date. It takes the device, port and priority from
 * `old`, which may be NULL, and frees that.
 */
static struct sm_status describe_unknown(const struct state_dir *state, u64 guid,
					 struct sm_status *old)
{
	struct sm_status status = { .priority = old ? old->priority : -1,
				    .port = old ? old->port : -1,
				    .pid = -1 };

	SET_TEXT(status.port_guid, fabric_guid_text(guid).text);
	SET_TEXT(status.role, state_has_flag(state, STATE_MASTER) ? "master" : "unknown");
	SET_TEXT(status.device, old && *old->device ? old->device : "unknown");
	*MEMORY_APPEND(status.manager_problems, status.manager_problem_count) = string_format(
		"The state of the subnet is unknown: the subnet manager has only just started, or cannot write to %s. Is that disk full?",
		state->directory);
	if (old)
		status_free(old);
	return status;
}

/* Reads the status of the SM on a port. Returns 0, or -errno if it has none. */
static int read_status(const char *root, u64 guid, struct sm_status *status)
{
	bool running, current;
	struct state_dir state;
	int error;

	if (state_open(&state, root, guid, false))
		return -ENOENT;
	/* The SM writes the file and then sets the flag, so we read the flag first. */
	current = state_has_flag(&state, STATE_STATUS_IS_CURRENT);
	running = state_has_flag(&state, STATE_RUNNING);
	error = read_status_file(&state, status);
	if (running && (error || !current))
		*status = describe_unknown(&state, guid, error ? NULL : status);
	status->running = running;
	return running ? 0 : error;
}

static int exit_status_for(const struct sm_status *statuses, u32 count)
{
	int result = EXIT_NOT_RUNNING;

	for (u32 i = 0; i < count; i++) {
		if (!statuses[i].running)
			continue;
		if (statuses[i].manager_problem_count || statuses[i].fabric.problems ||
		    (strcmp(statuses[i].role, "standby") != 0 && !statuses[i].last_sweep.complete))
			return EXIT_FAILURE;
		result = EXIT_SUCCESS;
	}
	return result;
}

static int show(const char *root, bool json)
{
	struct sm_status status, *statuses = NULL;
	u64 *guids;
	u32 guid_count = state_list(root, &guids), count = 0;
	int result;

	for (u32 i = 0; i < guid_count; i++)
		if (!read_status(root, guids[i], &status))
			*MEMORY_APPEND(statuses, count) = status;
	free(guids);
	result = exit_status_for(statuses, count);
	if (json)
		sm_json_write_statuses(stdout, statuses, count);
	else if (!count)
		puts("tussah-sm has not run on this host. `sminfo` finds a subnet manager elsewhere.");
	for (u32 i = 0; i < count; i++) {
		if (!json)
			status_print(stdout, &statuses[i]);
		status_free(&statuses[i]);
	}
	free(statuses);
	return result;
}

int status_command(int argc, char **argv)
{
	const char *root = NULL;
	bool json = false;
	const struct argument_syntax syntax = {
		.usage = status_help,
		.options = { { "json", .flag = &json }, { "state-dir", .value = &root } },
	};

	message_set_command("tussah-sm status");
	arguments_parse(&syntax, argc, argv);
	return show(state_root(root), json);
}
