/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The commands of tussah-sm. Each returns the exit status. */
#ifndef TUSSAH_SM_CLI_COMMANDS_H
#define TUSSAH_SM_CLI_COMMANDS_H

#include "userspace/lib/util/messages.h"
#include "userspace/sm/config/config.h"

enum exit_status {
	EXIT_NOT_MASTER = 3,
	EXIT_NOT_RUNNING = 3
};

struct sm_options {
	struct config_source source;
	const char *state_root, *pid_file, *config_output;
	bool once, dry_run, json, verbose, foreground;
	bool in_background; /* decided at the start, from the flags and the configuration */
};

/* Returns -1 to go on, or the exit status. */
int options_parse(struct sm_options *options, int argc, char **argv);

int process_run(struct sm_options *options);
int status_command(int argc, char **argv);
int route_command(int argc, char **argv);

/* Runs reload, drain, undrain, partition or acknowledge. Returns -1 for any other name. */
int operate_command(const char *name, int argc, char **argv);

struct sm;
int dry_run_command(struct sm *sm, bool json);

/* Forks, and returns 0 in the child, with a pipe to the parent in `*parent`. Or returns -errno. */
int background_enter(int *parent);
/* Makes the parent exit with success, and redirects the standard streams to /dev/null. */
void background_release(int parent);

#endif
