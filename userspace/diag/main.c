// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* `tussah diag`: reads a fabric, examines it, and reports. */
#include "userspace/diag/print.h"
#include "userspace/lib/report/report.h"

/* Each gets the arguments from its own name on, and returns the exit status. */
static const struct diag_subcommand {
	const char *name;
	int (*run)(int argc, char **argv);
} subcommands[] = {
	{ 0 },
};

static int exit_status_of(const struct diag_result *result)
{
	if (result->counts[DIAG_FAULT])
		return DIAG_EXIT_FAULTS;
	return result->counts[DIAG_UNKNOWN] ? DIAG_EXIT_UNKNOWN : EXIT_SUCCESS;
}

static int report_run(const struct diag_run *run)
{
	if (run->options.json)
		report_print_json(diag_report_json(run));
	else
		diag_print_text(run);
	return exit_status_of(&run->result);
}

static int examine_fabric(struct diag_run *run)
{
	const struct diag_options *options = &run->options;
	struct survey_scope scope = SURVEY_EVERYTHING;
	int status;

	scope.interval_ms = options->interval_ms;
	status = diag_read(&options->source, scope, &run->survey);
	if (status)
		return status;
	return report_run(run);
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
	survey_free(&run.survey);
	return message_flush(status);
}
