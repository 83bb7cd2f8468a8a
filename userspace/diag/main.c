// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* `tussah diag`: reads a fabric, examines it, and reports. */
#include "userspace/diag/between.h"
#include "userspace/diag/expect.h"
#include "userspace/diag/main_inputs.h"
#include "userspace/diag/page.h"
#include "userspace/diag/subcommands.h"
#include "userspace/lib/report/report.h"
#include "userspace/lib/survey/run_file.h"

static const struct diag_subcommand {
	const char *name;
	int (*run)(int argc, char **argv);
} subcommands[] = {
	{ "diff", diag_diff_command },
	{ "monitor", diag_monitor_command },
	{ "topology", diag_topology_command },
	{ 0 },
};

static int save_run(const struct diag_run *run)
{
	int error = run->options.save ? survey_save(&run->survey, run->options.save) : 0;

	return error ? message_error(EXIT_USAGE, "cannot write %s: %s", run->options.save,
				     strerror(-error)) :
		       0;
}

static int examine_run(struct diag_run *run)
{
	const char *plan = run->options.expect;

	run->result = diag_examine(&(struct diag_request){
		.survey = &run->survey,
		.kinds = plan ? EXPECT_OTHER_KINDS : 0,
		.baseline = run->options.since && !plan ? &run->baseline : NULL,
		.hosts = run->hosts,
		.host_count = run->host_count,
	});
	return plan ? expect_check(&run->plan, plan, run->survey.fabric, &run->result) : 0;
}

static int report_run(struct diag_run *run)
{
	struct host_paths paths = { 0 };

	if (run->first_host_ports)
		paths = between_trace(run);
	if (run->options.json) {
		json_object *report = diag_report_json(run);

		if (paths.count)
			fields_add_to_json(host_paths_fields, &paths, report);
		report_print_json(report);
	} else {
		between_print(&paths);
		diag_print_text(run);
	}
	fields_free(host_paths_fields, &paths);
	return diag_exit_status(&run->result);
}

/* The cause is already on standard error, but a program that asked for JSON gets it there too. */
static int report_unread(struct diag_run *run)
{
	diag_add(&run->result, DIAG_UNREAD, DIAG_UNKNOWN, "%s", run->survey.gaps[0].sentence);
	diag_sort(&run->result);
	/* The page of an earlier run must not be taken for this one's. */
	if (run->options.html && diag_write_page(run, run->options.html))
		return EXIT_USAGE;
	return run->options.json ? report_run(run) : DIAG_EXIT_UNKNOWN;
}

static int examine_fabric(struct diag_run *run)
{
	int status = diag_gather(run), failure;

	if (status)
		return status == DIAG_EXIT_UNKNOWN ? report_unread(run) : status;
	failure = save_run(run);
	status = examine_run(run) ?: report_run(run);
	fflush(stdout);
	if (status != EXIT_USAGE && run->options.html && diag_write_page(run, run->options.html))
		failure = EXIT_USAGE;
	return failure ?: status;
}

int main(int argc, char **argv)
{
	struct diag_run run = { 0 };
	int status;

	message_set_command("tussah diag");
	for (const struct diag_subcommand *each = subcommands; argc > 1 && each->name; each++)
		if (!strcmp(argv[1], each->name))
			return message_flush(each->run(argc - 1, argv + 1));
	diag_parse_options(&run.options, argc, argv);
	status = examine_fabric(&run);
	diag_result_free(&run.result);
	free(run.hosts);
	plan_free(&run.plan);
	topology_free(&run.baseline);
	survey_free(&run.survey);
	return message_flush(status);
}
