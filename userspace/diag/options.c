// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/diag/options.h"

#include <math.h>
#include <stdlib.h>

#include "userspace/lib/util/arguments.h"
#include "userspace/lib/util/messages.h"
#include "userspace/lib/util/same_file.h"

#define DEFAULT_INTERVAL_MS 5000
#define MAX_INTERVAL_SECONDS 86400

static const char diag_help[] =
	"usage: tussah diag [OPTION]...           find what is wrong with an InfiniBand fabric\n"
	"       tussah diag diff OLD NEW          say what changed between two runs or dumps\n"
	"       tussah diag topology [OPTION]...  write the cabling for Slurm, as CSV or as a graph\n"
	"       tussah diag monitor [OPTION]...   keep metrics for Prometheus\n"
	"\n"
	"Reads the fabric under any subnet manager, and changes nothing. Exits with 0 if it is\n"
	"healthy, 1 if it has faults, and 3 if a part of it could not be seen.\n"
	"\n"
	"      --interval SECONDS    time between two samples of the counters; 0 takes one (5)\n"
	"      --since FILE          take rates, and find lost links, since this saved run\n"
	"      --hosts NODESET       keep to the paths among these hosts, as in node[01-16]\n"
	"      --between A B         show each hop between two hosts, in both directions\n"
	"      --expect PLAN         compare the cables with a dump or a CSV file\n"
	"      --save FILE           keep this run\n"
	"      --html FILE           write a page with the findings and a map\n"
	"      --all                 print the details of every finding, not ten of each kind\n"
	"      --json                print JSON\n" DIAG_SOURCE_HELP "\n"
	"Examples:\n"
	"  tussah diag                                    examine the fabric\n"
	"  tussah diag --hosts \"$SLURM_JOB_NODELIST\"      why is this job slow?\n"
	"  tussah diag --since monday.run --save now.run  what went wrong since Monday?\n"
	"  tussah diag --from fabric.txt --html map.html  examine a dump, with no adapter\n";

static u32 parse_interval(const char *text)
{
	char *end;
	double seconds = strtod(text, &end);

	if (end == text || *end || !(seconds >= 0 && seconds <= MAX_INTERVAL_SECONDS))
		exit(message_usage("--interval takes 0 to %d seconds, not \"%s\"",
				   MAX_INTERVAL_SECONDS, text));
	return (u32)ceil(seconds * 1000);
}

/* `other` is one more file that it must not replace. */
static void check_output(const struct diag_options *options, const char *output, const char *other)
{
	const struct diag_source *source = &options->source;
	const char *from = source->from && !strcmp(source->from, "-") ? "/dev/stdin" : source->from;
	const char *kept[] = { from, source->m_key_file, source->node_name_map, options->expect,
			       other };
	const char *same = same_file_among(output, kept, ARRAY_SIZE(kept));

	if (same)
		exit(message_usage("writing %s would replace %s", output, same));
}

void diag_parse_options(struct diag_options *options, int argc, char **argv)
{
	const char *interval = NULL;
	const struct argument_syntax syntax = {
		.command = "tussah diag",
		.usage = diag_help,
		.options = { { "interval", .value = &interval },
			     { "since", .value = &options->since },
			     { "hosts", .value = &options->hosts },
			     { "between", .value = &options->between[0] },
			     { "expect", .value = &options->expect },
			     { "save", .value = &options->save },
			     { "html", .value = &options->html },
			     { "all", .flag = &options->all },
			     { "json", .flag = &options->json },
			     DIAG_SOURCE_OPTIONS(&options->source) },
		.has_operands = true,
	};
	int operand = arguments_parse(&syntax, argc, argv);

	if (options->between[0]) {
		if (operand == argc)
			exit(message_usage("--between takes two hosts"));
		options->between[1] = argv[operand++];
	}
	if (operand < argc)
		exit(message_usage("there is no command %s", argv[operand]));
	if (!!options->hosts + !!options->between[0] + !!options->expect > 1)
		exit(message_usage("give only one of --hosts, --between and --expect"));
	if (interval && (options->source.from || options->since))
		exit(message_usage("--interval does not go with --%s",
				   options->since ? "since" : "from"));
	options->interval_ms = interval ? parse_interval(interval) : DEFAULT_INTERVAL_MS;
	check_output(options, options->save, options->html);
	check_output(options, options->html, options->since);
}
