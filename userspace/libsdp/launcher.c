// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * tussah sdp: checks the rules and the module, and then executes a program with libsdp preloaded.
 */
#include "userspace/lib/util/launcher.h"
#include "userspace/lib/util/messages.h"
#include "userspace/libsdp/rules.h"
#include "userspace/libsdp/socket.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COMMAND "tussah sdp"
#define DENIED                                                                 \
	"SDP is denied to this program: it is for root and for the groups in " \
	"/sys/module/tussah_sdp/parameters/groups, and SELinux may deny it too"

static const char usage[] =
	"usage: " COMMAND " [--only | --config FILE] [--] PROGRAM [ARGUMENT]...\n"
	"\n"
	"Runs an unmodified TCP program over the Sockets Direct Protocol. Its servers take SDP\n"
	"and TCP clients, and its clients fall back to TCP. Load the module first, with\n"
	"`sudo modprobe tussah_sdp`; users other than root also need its option groups=GID.\n"
	"\n"
	"  --only         use SDP alone, and fail if that is absent or denied\n"
	"  --config FILE  follow these rules, and not " RULES_DEFAULT_FILE "\n"
	"\n"
	"Examples:\n"
	"  tussah sdp -- iperf3 -s\n"
	"  tussah sdp --only -- iperf3 -c 10.0.0.2; cat /proc/net/sdpstats\n";

/* Reports a bad rule once, here. The library could only warn, and would do so in every process. */
static void check_rules(const char *config)
{
	char path[PATH_MAX];
	struct libsdp_rules rules;
	struct text text;

	if (config && !realpath(config, path))
		message_exit(EXIT_LAUNCHER, "%s: %s", config, strerror(errno));
	if (config)
		launcher_setenv(ENV_RULES_FILE, path);
	if (rules_open(&text) || rules_parse(&rules, &text))
		message_exit(EXIT_LAUNCHER, "%s", text.error);
	rules_free(&rules);
	text_close(&text);
}

static void check_module(bool required)
{
	int fd = sdp_socket(socket, AF_INET, SOCK_STREAM);

	if (fd >= 0)
		close(fd);
	else if (errno == EACCES && required)
		message_exit(EXIT_LAUNCHER, DENIED);
	else if (errno == EACCES)
		message_print("warning: using TCP. " DENIED);
	else if (required)
		message_exit(EXIT_LAUNCHER,
			     "this kernel has no SDP; try `sudo modprobe tussah_sdp`, "
			     "which `./install.sh --with-sdp` installs");
	else
		message_print("warning: using TCP until root runs `modprobe tussah_sdp`");
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "only", no_argument, NULL, 'o' },
		{ "config", required_argument, NULL, 'c' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	const char *config = NULL;
	bool only = false;
	int option;

	argv[0] = COMMAND;
	message_set_command(COMMAND);
	while ((option = getopt_long(argc, argv, "+h", options, NULL)) != -1) {
		if (option == 'h')
			return fputs(usage, stdout) < 0 || fflush(stdout) ? EXIT_LAUNCHER : 0;
		if (option == 'c')
			config = optarg;
		else if (option == 'o')
			only = true;
		else
			message_exit(EXIT_LAUNCHER, "try --help");
	}
	if (only && config)
		message_exit(EXIT_LAUNCHER, "--only and --config exclude each other");
	if (optind == argc)
		message_exit(EXIT_LAUNCHER, "no program to run; try --help");
	launcher_setenv(only ? ENV_ALWAYS_SDP : ENV_DEFAULT_BOTH, "1");
	if (!only)
		check_rules(config);
	check_module(only);
	launcher_preload(launcher_setenv, "libsdp.so", "tussah");
	return launcher_exec(argv + optind);
}
