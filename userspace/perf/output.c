// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/perf/output.h"

#include <sys/stat.h>
#include <unistd.h>

#include "userspace/lib/util/memory.h"
#include "userspace/lib/util/same_file.h"
#include "userspace/perf/fail.h"
#include "userspace/perf/format.h"

#define COLUMNS "%*s %10s %10s %10s %10s %11s %5s %8s %7s %6s"

void output_open_file(struct atomic_file *file, const char *path)
{
	int error = atomic_file_open(file, path, 0644);

	if (error)
		fail("cannot write %s: %s", path, strerror(-error));
}

void output_commit_file(struct atomic_file *file, const char *path)
{
	int error = atomic_file_commit(file);

	if (error)
		fail("cannot write %s: %s", path, strerror(-error));
}

void output_begin(const struct options *options)
{
	struct atomic_file file;
	struct stat status;
	const char *inputs[] = { options->mode == MODE_STORAGE ? options->operands[0] : NULL,
				 options->mpi_library };

	if (same_file_among(options->json_file, inputs, ARRAY_SIZE(inputs)))
		fail("--json would replace %s, which this run reads; name another file",
		     options->json_file);
	/* A FIFO is not tried, since its reader would see the end of the file when it is closed. */
	if (!options->json_file || (!stat(options->json_file, &status) && S_ISFIFO(status.st_mode)))
		return;
	output_open_file(&file, options->json_file);
	atomic_file_abort(&file);
}

static int first_column(const struct row *row)
{
	return *row->pattern ? -16 : 9;
}

static void print_heading(FILE *out, const struct result *result, const struct row *row)
{
	static bool follows_another;

	fprintf(out, "%s%s: %s\n", follows_another ? "\n" : "", result->test,
		format_method(result).text);
	follows_another = true;
	fprintf(out, "  on %s\n", format_device(&result->device).text);
	if (*result->far_device.name)
		fprintf(out, "  to %s\n", format_device(&result->far_device).text);
	fprintf(out, COLUMNS "\n", first_column(row), *row->pattern ? "pattern" : "size",
		"median us", "p99 us", "p99.9 us", "MiB/s", *row->pattern ? "IOPS" : "messages/s",
		"CPU%", "far CPU%", "Gb/s", "line%");
}

static void print_row(FILE *out, const struct row *row)
{
	fprintf(out, COLUMNS, first_column(row), format_row(row).text,
		format_figure(row->median_us).text, format_figure(row->p99_us).text,
		format_figure(row->p999_us).text, format_figure(row->bytes_per_second / MIB).text,
		format_figure(row->messages_per_second).text, format_figure(row->cpu_percent).text,
		format_figure(row->far_cpu_percent).text,
		format_figure(row->bytes_per_second / GIGABIT).text,
		format_figure(row->line_percent).text);
	if (row->lost)
		fprintf(out, "  %s%% lost", format_loss(row).text);
	fputc('\n', out);
}

void output_row(const struct options *options, struct result *result, const struct row *measured)
{
	u64 near = result->device.rate_mbps,
	    line_mbps = min_u64(near, result->far_device.rate_mbps ?: near);
	struct row *row = MEMORY_APPEND(result->rows, result->row_count);
	bool json_on_stdout = options->json && !options->json_file;
	FILE *out = json_on_stdout ? stderr : stdout;

	*row = *measured;
	if (line_mbps)
		row->line_percent =
			100 * row->bytes_per_second / GIGABIT / ((double)line_mbps / 1000);
	/* With JSON on standard output, the table only shows progress, and only on a terminal. */
	if (json_on_stdout && !isatty(STDERR_FILENO))
		return;
	if (result->row_count == 1)
		print_heading(out, result, row);
	print_row(out, row);
	if (fflush(out) && !options->json)
		fail("cannot write the results: %m");
}

int output_finish(const struct options *options, struct run *run)
{
	struct atomic_file file;

	if (options->json_file) {
		output_open_file(&file, options->json_file);
		run_write(run, file.stream);
		output_commit_file(&file, options->json_file);
	} else if (options->json) {
		run_write(run, stdout);
	}
	run_free(run);
	return message_flush(EXIT_SUCCESS);
}
