// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* `tussah diag monitor`: keeps a file of metrics for node_exporter's textfile collector. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "userspace/diag/expect.h"
#include "userspace/diag/print.h"
#include "userspace/diag/subcommands.h"
#include "userspace/lib/util/arguments.h"
#include "userspace/lib/util/atomic_file.h"
#include "userspace/lib/util/clock.h"
#include "userspace/lib/util/messages.h"
#include "userspace/lib/util/same_file.h"
#include "userspace/lib/views/metrics.h"

#define MONITOR_DEFAULT_SECONDS 60
#define MONITOR_MAX_SECONDS 86400

static const char monitor_help[] =
	"usage: tussah diag monitor --metrics FILE [OPTION]...\n"
	"\n"
	"Reads the fabric again and again, under any subnet manager, and keeps its counters and\n"
	"findings in a file for node_exporter's textfile collector. It opens no network port.\n"
	"\n"
	"      --metrics FILE        the file to keep, whose name should end in .prom\n"
	"      --interval SECONDS    time from one reading to the next (60)\n"
	"      --once                read once, and exit as tussah diag does\n"
	"      --routes              also check the routes and partitions, which takes many SMPs\n"
	"      --expect PLAN         compare the cables with a dump or a CSV file\n" DIAG_SOURCE_HELP
	"\n"
	"Examples:\n"
	"  tussah diag monitor --metrics /var/lib/prometheus/node-exporter/tussah-diag.prom\n"
	"  tussah diag monitor --once --metrics /dev/stdout\n";

struct diag_monitor {
	struct diag_source source;
	const char *path, *expect;
	bool once, routes;
	u64 interval_ms;
	struct plan plan;
	struct counters_sample *previous;
	u64 port_guid; /* as last seen */
	bool unwritten;
};

static void put_survey(struct metrics_output output, const struct survey *survey,
		       const struct diag_result *result)
{
	u32 masters = 0;

	fabric_for_each_end(end, survey->fabric)
		masters += fabric_end_is_master(end);
	if (survey->parts & SURVEY_MANAGERS)
		metrics_put_figure(output, "masters", "Subnet managers that are master", masters);
	metrics_put_fabric(output, survey->fabric);
	if (result->load)
		metrics_put_load(output, &result->quality);
	metrics_put_findings(output, result);
	if (survey->counters)
		metrics_put_counters(output, survey->fabric, survey->counters);
}

/* Without a survey, the file says only that nothing is known. Returns 0 or -errno. */
static int save_metrics(struct diag_monitor *monitor, const struct survey *survey,
			const struct diag_result *result)
{
	struct atomic_file file;
	int error = atomic_file_open(&file, monitor->path, 0644);

	if (!error) {
		struct metrics_output output = { file.stream, monitor->port_guid };

		metrics_put_figure(output, "monitor_up",
				   "1 if tussah diag monitor runs and can read the fabric",
				   !!survey);
		if (survey)
			put_survey(output, survey, result);
		error = atomic_file_commit(&file);
	}
	if (error && !monitor->unwritten)
		message_print("cannot write %s: %s", monitor->path, strerror(-error));
	/* Old figures would be taken for new ones. Truncating works even on a full disk. */
	if (error && truncate(monitor->path, 0) && errno != ENOENT && !monitor->unwritten)
		message_print("cannot empty it either: %s", strerror(errno));
	monitor->unwritten = error;
	return error;
}

/* Returns the exit status that `tussah diag` would have. */
static int monitor_once(struct diag_monitor *monitor)
{
	struct survey_scope scope = { .managers = true,
				      .counters = true,
				      .routes = monitor->routes,
				      .partitions = monitor->routes };
	struct diag_result result = { 0 };
	struct survey survey;
	int status = diag_read(&monitor->source, scope, &survey);

	if (!status) {
		if (survey.fabric->self)
			monitor->port_guid = survey.fabric->self->guid;
		if (monitor->previous && survey.counters) {
			survey.earlier_counters = monitor->previous;
			monitor->previous = NULL;
		}
		result = diag_examine(&(struct diag_request){
			.survey = &survey, .kinds = monitor->expect ? EXPECT_OTHER_KINDS : 0 });
		if (monitor->expect)
			status = expect_check(&monitor->plan, monitor->expect, survey.fabric,
					      &result);
	}
	if (save_metrics(monitor, status ? NULL : &survey, &result))
		status = EXIT_USAGE;
	if (!status)
		status = diag_exit_status(&result);
	if (!monitor->previous) {
		monitor->previous = survey.counters;
		survey.counters = NULL;
	}
	diag_result_free(&result);
	survey_free(&survey);
	return status;
}

/* A mistake in the settings shows in the first round. What goes wrong later may pass. */
static int keep_monitoring(struct diag_monitor *monitor)
{
	sigset_t stops;

	sigemptyset(&stops);
	sigaddset(&stops, SIGINT);
	sigaddset(&stops, SIGTERM);
	sigaddset(&stops, SIGHUP);
	sigprocmask(SIG_BLOCK, &stops, NULL);
	for (bool first = true;; first = false) {
		u64 started_ms = clock_ms(), taken_ms, wait_ms;
		struct timespec wait;

		if (monitor_once(monitor) == EXIT_USAGE && first)
			return EXIT_USAGE;
		/* However short the interval is, the fabric is left alone for half of the time. */
		taken_ms = clock_ms() - started_ms;
		wait_ms = 2 * taken_ms < monitor->interval_ms ? monitor->interval_ms - taken_ms :
								taken_ms;
		wait = (struct timespec){ (time_t)(wait_ms / 1000),
					  (long)(wait_ms % 1000 * 1000000) };
		if (sigtimedwait(&stops, NULL, &wait) > 0)
			return save_metrics(monitor, NULL, NULL) ? EXIT_USAGE : EXIT_SUCCESS;
	}
}

static int check_monitor_options(struct diag_monitor *monitor, const char *interval)
{
	const struct diag_source *source = &monitor->source;
	const char *inputs[] = { source->from, source->m_key_file, source->node_name_map,
				 monitor->expect };
	uint64_t seconds = MONITOR_DEFAULT_SECONDS;

	if (!monitor->path)
		return message_usage("name the file to keep with --metrics");
	if (interval && (!text_number(interval, MONITOR_MAX_SECONDS, &seconds) || !seconds))
		return message_usage("--interval takes 1 to %d seconds, not \"%s\"",
				     MONITOR_MAX_SECONDS, interval);
	if (source->from && !monitor->once)
		return message_usage("--from needs --once, since a file does not change");
	if (same_file_among(monitor->path, inputs, ARRAY_SIZE(inputs)))
		return message_usage("--metrics would overwrite %s, which is an input",
				     monitor->path);
	monitor->interval_ms = seconds * 1000;
	if (!monitor->expect)
		return 0;
	return diag_use_name_map(source->node_name_map) ?:
		       expect_read(&monitor->plan, monitor->expect);
}

int diag_monitor_command(int argc, char **argv)
{
	struct diag_monitor monitor = { 0 };
	const char *interval = NULL;
	const struct argument_syntax syntax = {
		.command = "tussah diag monitor",
		.usage = monitor_help,
		.options = { { "metrics", .value = &monitor.path },
			     { "interval", .value = &interval },
			     { "once", .flag = &monitor.once },
			     { "routes", .flag = &monitor.routes },
			     { "expect", .value = &monitor.expect },
			     DIAG_SOURCE_OPTIONS(&monitor.source) },
	};
	int status;

	arguments_parse(&syntax, argc, argv);
	status = check_monitor_options(&monitor, interval);
	if (!status)
		status = monitor.once ? monitor_once(&monitor) : keep_monitoring(&monitor);
	counters_sample_free(monitor.previous);
	plan_free(&monitor.plan);
	return status;
}
