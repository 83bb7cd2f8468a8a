// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* `tussah diag`: reads a fabric, examines it, and reports. */
#include "userspace/diag/main_inputs.h"
#include "userspace/lib/report/report.h"
#include "userspace/lib/survey/run_file.h"

/* Each gets the arguments from its own name on, and returns the exit status. */
static const struct diag_subcommand {
	const char *name;
	int (*run)(int argc, char **argv);
} subcommands[] = {
	{ 0 },
};

static int save_run(const struct diag_run *run)
{
	int error = run->options.save ? survey_save(&run->survey, run->options.save) : 0;

	return error ? message_error(EXIT_USAGE, "cannot write %s: %s", run->options.save,
				     strerror(-error)) :
		       0;
}

static void examine_run(struct diag_run *run)
{
	run->result = diag_examine(&(struct diag_request){
		.survey = &run->survey,
		.baseline = run->options.since ? &run->baseline : NULL,
		.hosts = run->hosts,
		.host_count = run->host_count,
	});
}

static int report_run(const struct diag_run *run)
{
	if (run->options.json)
		report_print_json(diag_report_json(run));
	else
		diag_print_text(run);
	return diag_exit_status(&run->result);
}

/* The cause is already on standard error, but a program that asked for JSON gets it there too. */
static int report_unread(struct diag_run *run)
{
	diag_add(&run->result, DIAG_UNREAD, DIAG_UNKNOWN, "%s", run->survey.gaps[0].sentence);
	diag_sort(&run->result);
	return run->options.json ? report_run(run) : DIAG_EXIT_UNKNOWN;
}

static int examine_fabric(struct diag_run *run)
{
	int status = diag_gather(run), failure;

	if (status)
		return status == DIAG_EXIT_UNKNOWN ? report_unread(run) : status;
	failure = save_run(run);
	examine_run(run);
	status = report_run(run);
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
	topology_free(&run.baseline);
	survey_free(&run.survey);
	return message_flush(status);
}
