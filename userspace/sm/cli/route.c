// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* `tussah-sm route`: routes a topology file, and shows what given failures would change. */
#include "userspace/sm/cli/commands.h"

#include <getopt.h>

#include "userspace/lib/util/memory.h"
#include "userspace/sm/cli/checks.h"
#include "userspace/sm/config/routing_files.h"
#include "userspace/sm/log.h"
#include "userspace/sm/report/json.h"
#include "userspace/sm/report/route_report.h"
#include "userspace/sm/sweep/changes.h"

static const char route_help[] =
	"usage: tussah-sm route FILE [OPTION]...\n"
	"\n"
	"Routes the output of ibnetdiscover (- for standard input) as the subnet manager would,\n"
	"verifies the routes, and prints their quality. It needs no adapter and no root.\n"
	"\n"
	"      --fail NODE[:PORT]     what if this link, or this whole node, fails? NODE is a\n"
	"                             description or a GUID. May be repeated.\n"
	"      --html FILE            draw the fabric with its link loads\n"
	"      --svg FILE             write only the drawing\n"
	"      --tables FILE          write the unicast tables, as dump_fts -n prints them\n"
	"      --json                 print JSON\n"
	"  -R, --routing_engine LIST  auto (the default), minhop, updn or ftree\n"
	"  -a, --root_guid_file FILE  root switches for updn and ftree\n"
	"  -u, --cn_guid_file FILE    compute nodes, which are balanced before the other hosts\n"
	"      --pgrp_policy_file FILE\n"
	"                             the port groups that those two files name\n"
	"  -l, --lmc 0..7             LIDs for each host port, as a power of 2 (as in the file)\n"
	"\n"
	"Examples:\n"
	"  ibnetdiscover >fabric.txt; tussah-sm route fabric.txt --html fabric.html\n"
	"  tussah-sm route fabric.txt --fail leaf07:25 --fail spine2\n";

struct job {
	const char *path, *html, *svg, *tables, **failures;
	u32 failure_count;
	int lmc;
	bool json;
	struct config *config;
	struct topology topology;
	struct offline before, after;
};

/* Returns the key in opensm.conf that an option sets, which has the option's name, or NULL. */
static const char *setting_of(const struct option *table, int letter)
{
	while (table->name && table->val != letter)
		table++;
	return strchr("Raupl", letter) ? table->name : NULL;
}

static int parse_options(struct job *job, int argc, char **argv)
{
	static const struct option table[] = {
		{ "fail", required_argument, NULL, 'f' },
		{ "html", required_argument, NULL, 'w' },
		{ "svg", required_argument, NULL, 'v' },
		{ "tables", required_argument, NULL, 't' },
		{ "json", no_argument, NULL, 'j' },
		{ "routing_engine", required_argument, NULL, 'R' },
		{ "root_guid_file", required_argument, NULL, 'a' },
		{ "cn_guid_file", required_argument, NULL, 'u' },
		{ "pgrp_policy_file", required_argument, NULL, 'p' },
		{ "lmc", required_argument, NULL, 'l' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};

	for (int letter; (letter = getopt_long(argc, argv, "R:a:u:l:h", table, NULL)) != -1;) {
		const char *key = setting_of(table, letter);
		const char *expected = key ? config_set(job->config, key, optarg) : NULL;

		if (expected) {
			log_line("--%s must be %s, not \"%.40s\".", key, expected, optarg);
			return EXIT_USAGE;
		}
		if (letter == 'h')
			return fputs(route_help, stdout) < 0;
		if (letter == '?')
			return message_usage(NULL);
		if (letter == 'f')
			*MEMORY_APPEND(job->failures, job->failure_count) = optarg;
		else if (letter == 'w')
			job->html = optarg;
		else if (letter == 'v')
			job->svg = optarg;
		else if (letter == 't')
			job->tables = optarg;
		else if (letter == 'l')
			job->lmc = (int)job->config->lmc;
		job->json |= letter == 'j';
	}
	if (optind != argc - 1)
		return message_usage("name one file");
	job->path = strcmp(argv[optind], "-") != 0 ? argv[optind] : "/dev/stdin";
	return -1;
}

static int read_files(struct job *job)
{
	struct text text;
	int error = text_open(&text, job->path, TOPOLOGY_MAX_BYTES) ||
		    topology_parse(&job->topology, &text);

	text_close(&text);
	if (!error)
		error = routing_files_load(job->config, &text);
	text_close(&text);
	return error ? log_failure(error, text.error) : 0;
}

/* Disconnects the link or the node that `name` gives. Without `cut`, it only checks the name. */
static int apply_failure(struct job *job, const char *name, bool cut)
{
	struct topology_node *node;
	u8 port;
	int error = topology_find(&job->topology, name, &node, &port);

	if (error == -ENOTUNIQ)
		log_line(
			"Several nodes match \"%s\"; name one by its GUID, as in 0x2c90300071da8:3.",
			name);
	else if (error)
		log_line("%s has no such %s as \"%s\".", job->path,
			 error == -ERANGE ? "port" : "node", name);
	else if (!cut && port && !node->ports[port].peer)
		log_line("There is no cable on \"%s\".", name);
	else {
		for (u32 number = 1; cut && number <= node->port_count; number++)
			if (!port || number == port)
				topology_disconnect(node, number);
		return 0;
	}
	return -EINVAL;
}

static const struct offline *after_failure(const struct job *job)
{
	return job->failure_count ? &job->after : NULL;
}

static void write_page(FILE *stream, const void *context)
{
	const struct job *job = context;

	route_report_page(stream, string_format("Routes of %s", basename(job->path)).text,
			  &job->before, after_failure(job));
}

static void write_drawing(FILE *stream, const void *context)
{
	const struct job *job = context;

	route_report_svg(stream, &job->before, after_failure(job));
}

static void write_tables(FILE *stream, const void *context)
{
	const struct job *job = context;

	route_report_tables(stream, job->failure_count ? &job->after : &job->before);
}

static int run_job(struct job *job)
{
	const struct routing_options *options = &job->config->routing;
	const char *paths[] = { job->path,
				job->config->root_guid_file,
				job->config->cn_guid_file,
				job->config->pgrp_policy_file,
				job->html,
				job->svg,
				job->tables };
	struct string error;
	bool verified;

	if (check_outputs(paths, 4, ARRAY_SIZE(paths), &error))
		return log_failure(EXIT_USAGE, error.text);
	if (read_files(job))
		return EXIT_USAGE;
	for (u32 i = 0; i < job->failure_count; i++)
		if (apply_failure(job, job->failures[i], false))
			return EXIT_USAGE;
	if (offline_route(&job->before, &job->topology, job->lmc, options, NULL)) {
		log_line("%s has more ports than there are LIDs.", job->path);
		return EXIT_FAILURE;
	}
	verified = changes_log_routes(job->before.fabric, job->before.routes);
	for (u32 i = 0; i < job->failure_count; i++)
		apply_failure(job, job->failures[i], true);
	if (job->failure_count) {
		offline_route(&job->after, &job->topology, job->lmc, options, &job->before);
		verified &= changes_log_routes(job->after.fabric, job->after.routes);
	}
	(job->json ? sm_json_write_routes : route_report_print)(stdout, &job->before,
								after_failure(job));
	fflush(stdout);
	if ((job->html && save_file(job->html, 0644, write_page, job)) ||
	    (job->svg && save_file(job->svg, 0644, write_drawing, job)) ||
	    (job->tables && save_file(job->tables, 0644, write_tables, job)))
		return EXIT_FAILURE;
	return verified ? EXIT_SUCCESS : EXIT_FAILURE;
}

int route_command(int argc, char **argv)
{
	struct job job = { .lmc = OFFLINE_FILE_LMC, .config = config_new() };
	int status;

	message_set_command("tussah-sm route");
	status = parse_options(&job, argc, argv);
	if (status < 0)
		status = run_job(&job);
	offline_free(&job.before);
	offline_free(&job.after);
	topology_free(&job.topology);
	config_free(job.config);
	free(job.failures);
	return status;
}
