// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* `tussah NAME` executes the program tussah-NAME, so that each package can add its own commands. */
#include <dirent.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/platform.h"
#include "userspace/lib/util/memory.h"
#include "userspace/lib/util/messages.h"
#include "userspace/lib/util/paths.h"
#include "userspace/lib/util/string.h"

#define PROGRAM_PREFIX "tussah-"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

static const struct known_command {
	const char *name, *package;
	const char *summary; /* NULL for a helper that users do not call */
} commands[] = {
	{ "broker", "tussah-verbs", NULL },
	{ "check", "tussah", "test this host with real RDMA traffic" },
	{ "dat-conf", "tussah", "print a dat.conf for uDAPL" },
	{ "diag", "tussah-diag", "find what is wrong with an InfiniBand fabric" },
	{ "dkms-build", "tussah-dkms", "build tussah's kernel modules for a kernel" },
	{ "env", "tussah-verbs", "print the settings of `tussah run` for a shell" },
	{ "fabric", "tussah", "build a software InfiniBand fabric in the kernel" },
	{ "fault", "tussah-verbs", "inject a fault into a program on the software device" },
	{ "perf", "tussah-perf", "measure latency, bandwidth and message rate" },
	{ "port-type", "tussah", "show or set the port types of a ConnectX-3" },
	{ "qualify", "tussah-qa", "run the release checklist, and write the test report" },
	{ "roce", "tussah", "show, set and keep the RoCE settings" },
	{ "run", "tussah-verbs", "run a program with the software RoCE device tussah0" },
	{ "sdp", "tussah", "run a TCP program over RDMA" },
	{ "sm", "tussah-sm", "manage an InfiniBand subnet" },
	{ "snapshot", "tussah", "collect this host's RDMA facts and logs for a bug report" },
	{ "status", "tussah", "show what is installed and what is up" },
	{ "storage", "tussah", "export or attach disks and directories over RDMA" },
	{ 0 },
};

static const struct known_command *find_known(const char *name)
{
	for (const struct known_command *command = commands; command->name; command++)
		if (!strcmp(command->name, name))
			return command;
	return NULL;
}

struct name_list {
	char **names;
	size_t count;
};

static void add_name(struct name_list *list, const char *name)
{
	*MEMORY_APPEND(list->names, list->count) = memory_strdup(name);
}

/* The directories that may hold commands, in the order in which they are searched. */
static struct name_list directories;

static void find_directories(void)
{
	static const enum install_dir own[] = { INSTALL_COMMAND, INSTALL_BIN, INSTALL_SBIN };
	char path[PATH_MAX], *search = memory_strdup(getenv("PATH") ?: ""), *rest;

	for (size_t i = 0; i < ARRAY_SIZE(own); i++)
		if (!paths_find(INSTALL_BIN, own[i], ".", path))
			add_name(&directories, path);
	for (char *dir = strtok_r(search, ":", &rest); dir; dir = strtok_r(NULL, ":", &rest))
		add_name(&directories, dir);
	free(search);
}

static struct string program_path(const char *dir, const char *name)
{
	return string_format("%s/" PROGRAM_PREFIX "%s", dir, name);
}

static bool has_command(const char *dir, const char *name)
{
	struct stat file;

	return *name && *name != '-' && !name[strspn(name, NAME_CHARACTERS)] &&
	       !stat(program_path(dir, name).text, &file) && S_ISREG(file.st_mode) &&
	       (file.st_mode & 0111);
}

static void list_commands(const char *dir, struct name_list *list)
{
	DIR *stream = opendir(dir);
	struct dirent *entry;

	if (!stream)
		return;
	while ((entry = readdir(stream))) {
		const char *name = entry->d_name + strlen(PROGRAM_PREFIX);

		if (!strncmp(entry->d_name, PROGRAM_PREFIX, strlen(PROGRAM_PREFIX)) &&
		    has_command(dir, name))
			add_name(list, name);
	}
	closedir(stream);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static void print_installed(FILE *out)
{
	struct name_list list = { 0 };

	array_for_each(dir, directories.names, directories.count)
		list_commands(*dir, &list);
	if (list.count)
		qsort(list.names, list.count, sizeof(*list.names), compare_names);
	array_for_each(name, list.names, list.count) {
		const struct known_command *known = find_known(*name);

		if (name > list.names && !strcmp(name[-1], *name))
			continue;
		if (!known)
			fprintf(out, "  %s\n", *name);
		else if (known->summary)
			fprintf(out, "  %-11s%s\n", *name, known->summary);
	}
	array_for_each(name, list.names, list.count)
		free(*name);
	free(list.names);
}

static void print_help(FILE *out)
{
	fputs("usage: tussah COMMAND [ARGUMENT]...\n"
	      "       tussah --help | --version\n"
	      "\n"
	      "Installed commands:\n",
	      out);
	print_installed(out);
	fputs("\n"
	      "Examples:\n"
	      "  tussah check                 test this host\n"
	      "  tussah run -- ibv_devinfo    use RDMA without an adapter\n"
	      "  tussah help status           the options of one command\n",
	      out);
}

/* argv[0] is the command's name. */
static _Noreturn void exec_command(char **argv)
{
	const char *name = argv[0];
	const struct known_command *known = find_known(name);

	array_for_each(dir, directories.names, directories.count) {
		if (has_command(*dir, name)) {
			struct string path = program_path(*dir, name);

			argv[0] = path.text;
			execv(path.text, argv);
			message_exit(EXIT_CANNOT_RUN, "cannot run %s: %s", path.text,
				     strerror(errno));
		}
	}
	if (known)
		message_exit(EXIT_NOT_FOUND, "`%s` is not installed; the package %s brings it",
			     name, known->package);
	message_exit(EXIT_NOT_FOUND, "no command `%s`; `tussah --help` lists them", name);
}

int main(int argc, char **argv)
{
	message_set_command("tussah");
	find_directories();
	if (argc < 2) {
		print_help(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[1], "help") && argc > 2)
		exec_command((char *[]){ argv[2], "--help", NULL });
	if (!strcmp(argv[1], "help") || !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h"))
		print_help(stdout);
	else if (!strcmp(argv[1], "--version"))
		puts("tussah " TUSSAH_VERSION);
	else if (argv[1][0] == '-')
		message_exit(EXIT_USAGE, "unknown option %s; try `tussah --help`", argv[1]);
	else
		exec_command(argv + 1);
	return message_flush(EXIT_SUCCESS);
}
