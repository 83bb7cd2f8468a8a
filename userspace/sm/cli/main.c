// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/sm/cli/commands.h"

#include <stdlib.h>

static int run(int argc, char **argv)
{
	struct sm_options options = { 0 };
	const char *command = argc > 1 ? argv[1] : "";
	int status;

	if (!strcmp(command, "status") || !strcmp(command, "route")) {
		argv[1] = argv[0]; /* getopt puts this in its messages */
		return (*command == 's' ? status_command : route_command)(argc - 1, argv + 1);
	}
	status = operate_command(command, argc - 1, argv + 1);
	if (status >= 0)
		return status;
	status = options_parse(&options, argc, argv);
	if (status < 0)
		status = process_run(&options);
	free(options.source.overrides);
	key_map_clear(&options.source.warned);
	return status;
}

int main(int argc, char **argv)
{
	message_set_command("tussah-sm");
	return message_flush(run(argc, argv));
}
