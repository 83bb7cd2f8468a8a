// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/perf/report/page.h"

#include <math.h>

#include "userspace/lib/report/html.h"
#include "userspace/lib/util/memory.h"
#include "userspace/perf/report/plot.h"
#include "userspace/perf/format.h"

/* A smaller change is not highlighted, since repeated runs vary by that much. */
#define NOTABLE_PERCENT 5

static const char style[] =
	"figcaption{font-weight:600}p{margin:.3em 0;overflow-wrap:anywhere}\n"
	".figures{font-size:.87em;font-variant-numeric:tabular-nums;white-space:nowrap}\n"
	".figures td,.figures th{text-align:right;padding:.15em .5em}\n"
	".figures th[colspan]{text-align:center;border-left:1px solid #dde1e8}\n"
	".figures td small{display:inline-block;min-width:3.6em}.runs td:nth-child(3){white-space:nowrap}\n"
	".better{color:#05683a;font-weight:600}.worse{color:#b3261e;font-weight:600}\n"
	".run{color:#fff;border-radius:.25em;padding:0 .4em}\n";

#define AT(figure) offsetof(struct row, figure)

enum {
	MEDIAN,
	P99,
	P999,
	BANDWIDTH,
	GIGABITS,
	LINE_SHARE,
	RATE,
	CPU,
	FAR_CPU,
	METRICS
};

static const struct metric metrics[METRICS] = {
	[MEDIAN] = { "Median latency", "µs", AT(median_us), 1, true, -1, &metrics[P99] },
	[P99] = { "99th percentile", "µs", AT(p99_us), 1, true, -1, NULL },
	[P999] = { "99.9th", "µs", AT(p999_us), 1, true, -1, NULL },
	[BANDWIDTH] = { "Bandwidth", "MiB/s", AT(bytes_per_second), 1 / MIB, false, 1, NULL },
	[GIGABITS] = { "Bandwidth", "Gb/s", AT(bytes_per_second), 1 / GIGABIT, false, 0, NULL },
	[LINE_SHARE] = { "Of line rate", "%", AT(line_percent), 1, false, 0, NULL },
	[RATE] = { "Operations", "per second", AT(messages_per_second), 1, false, 1, NULL },
	[CPU] = { "CPU", "%", AT(cpu_percent), 1, false, 0, NULL },
	[FAR_CPU] = { "Far CPU", "%", AT(far_cpu_percent), 1, false, 0, NULL },
};

/* One test, in all the runs that have it. */
struct section {
	struct series series[PLOT_MAX_SERIES];
	size_t count;
	struct result keys; /* has one row for each size or pattern in any series */
};

static void write_letter(FILE *page, int run)
{
	fprintf(page, "<b class=\"run\" style=\"background:%s\">%c</b> ", plot_colour(run),
		'A' + run);
}

static struct string describe_host(const struct host_facts *host)
{
	if (!*host->name)
		return string_format("-");
	return string_format("%s: %s, Linux %s on %s, %llu CPU%s%s%s, %.0f GiB, tussah %s",
			     host->name, host->system, host->kernel, host->architecture,
			     (unsigned long long)host->cpus, host->cpus == 1 ? "" : "s",
			     *host->cpu ? " of " : "", host->cpu, host->memory_bytes / MIB / 1024,
			     host->tussah);
}

static void write_runs(FILE *page, const struct run *runs, const char *const *names, size_t count)
{
	fputs("<div class=\"wide\"><table class=\"runs\">\n", page);
	html_row(page, "th", 5, (const char *[]){ "Run", "File", "Time", "Host", "Far host" });
	for (size_t i = 0; i < count; i++) {
		struct string host = describe_host(&runs[i].host);
		struct string far = describe_host(&runs[i].far_host);
		const char *cells[] = { names[i], runs[i].time, host.text,
					strcmp(far.text, host.text) != 0 ? far.text : "the same" };

		fputs("<tr><td>", page);
		write_letter(page, i);
		fputs("</td>", page);
		for (size_t c = 0; c < ARRAY_SIZE(cells); c++)
			html_element(page, "td", cells[c]);
		fputs("</tr>\n", page);
	}
	fputs("</table></div>\n", page);
}

static const struct result *find_result(const struct run *run, const char *test)
{
	for (size_t i = 0; i < run->result_count; i++)
		if (!strcmp(run->results[i].test, test))
			return &run->results[i];
	return NULL;
}

static int compare_sizes(const void *a, const void *b)
{
	u64 first = ((const struct row *)a)->size, second = ((const struct row *)b)->size;

	return (first > second) - (first < second);
}

/* The caller frees section.keys.rows. */
static struct section gather(const struct run *runs, size_t count, const char *test)
{
	struct section section = { .count = 0 };
	struct result *keys = &section.keys;

	for (size_t i = 0; i < count; i++) {
		const struct result *result = find_result(&runs[i], test);

		if (!result)
			continue;
		section.series[section.count++] = (struct series){ result, i };
		for (size_t r = 0; r < result->row_count; r++)
			if (!keys->rows || !matching_row(keys, &result->rows[r]))
				*MEMORY_APPEND(keys->rows, keys->row_count) = result->rows[r];
	}
	if (keys->rows && !*keys->rows[0].pattern)
		qsort(keys->rows, keys->row_count, sizeof(*keys->rows), compare_sizes);
	return section;
}

/* Calls `visit` on each test, in the order of their first appearance. */
static void for_sections(FILE *page, const struct run *runs, size_t count,
			 void (*visit)(FILE *page, const struct section *section, int number))
{
	int number = 0;

	for (size_t i = 0; i < count; i++)
		for (size_t r = 0; r < runs[i].result_count; r++) {
			struct section section = gather(runs, count, runs[i].results[r].test);

			if (section.series[0].result == &runs[i].results[r])
				visit(page, &section, ++number);
			free(section.keys.rows);
		}
}

static bool is_measured(const struct section *section, const struct metric *metric)
{
	for (size_t s = 0; s < section->count; s++)
		for (size_t r = 0; r < section->series[s].result->row_count; r++)
			if (!isnan(metric_of(metric, &section->series[s].result->rows[r])))
				return true;
	return false;
}

static void write_change(FILE *page, const struct metric *metric, double before, double after)
{
	double percent = round(100 * (after / before - 1)) + 0.0;

	if (!isfinite(percent) || !metric->better)
		return;
	if (fabs(percent) < NOTABLE_PERCENT)
		fprintf(page, " <small>%+.0f%%</small>", percent);
	else
		fprintf(page, " <small class=\"%s\">%+.0f%%</small>",
			percent * metric->better > 0 ? "better" : "worse", percent);
}

static void write_table_head(FILE *page, const struct section *section, const bool *shown)
{
	fprintf(page, "<tr><th>%s</th>", *section->keys.rows[0].pattern ? "Pattern" : "Size");
	for (int m = 0; m < METRICS; m++)
		if (shown[m])
			fprintf(page, "<th colspan=\"%zu\">%s<br><small>%s</small></th>",
				section->count, metrics[m].title, metrics[m].unit);
	fputs("</tr>\n", page);
	if (section->count == 1)
		return;
	fputs("<tr><th></th>", page);
	for (int m = 0; m < METRICS; m++)
		for (size_t s = 0; shown[m] && s < section->count; s++)
			fprintf(page, "<th>%c</th>", 'A' + section->series[s].run);
	fputs("</tr>\n", page);
}

static void write_cells(FILE *page, const struct metric *metric, const struct row *const *rows,
			size_t count)
{
	for (size_t s = 0; s < count; s++) {
		const struct row *row = rows[s];

		fprintf(page, "<td>%s", format_figure(metric_of(metric, row)).text);
		if (s)
			write_change(page, metric, metric_of(metric, rows[0]),
				     metric_of(metric, row));
		if (metric == &metrics[RATE] && row && row->lost)
			fprintf(page, " <small class=\"worse\">%s%% lost</small>",
				format_loss(row).text);
		fputs("</td>", page);
	}
}

static void write_table(FILE *page, const struct section *section)
{
	bool shown[METRICS];

	for (int m = 0; m < METRICS; m++)
		shown[m] = is_measured(section, &metrics[m]);
	fputs("<details open><summary>Figures</summary><div class=\"wide\"><table class=\"figures\">\n",
	      page);
	write_table_head(page, section, shown);
	for (size_t k = 0; k < section->keys.row_count; k++) {
		const struct row *rows[PLOT_MAX_SERIES];

		for (size_t s = 0; s < section->count; s++)
			rows[s] = matching_row(section->series[s].result, &section->keys.rows[k]);
		fputs("<tr>", page);
		html_element(page, "th", format_row(&section->keys.rows[k]).text);
		for (int m = 0; m < METRICS; m++)
			if (shown[m])
				write_cells(page, &metrics[m], rows, section->count);
		fputs("</tr>\n", page);
	}
	fputs("</table></div></details>\n", page);
}

static void write_setup(FILE *page, const struct series *series)
{
	const struct result *result = series->result;

	fputs("<p>", page);
	write_letter(page, series->run);
	html_text(page, format_method(result).text);
	fputs(". <small>On ", page);
	html_text(page, format_device(&result->device).text);
	if (*result->far_device.name) {
		fputs(" to ", page);
		html_text(page, format_device(&result->far_device).text);
	}
	fputs(".</small></p>\n", page);
}

static void write_section(FILE *page, const struct section *section, int number)
{
	static const int plotted[] = { MEDIAN, BANDWIDTH, RATE };

	fprintf(page, "<h2 id=\"test%d\">", number);
	html_text(page, section->series[0].result->test);
	fputs("</h2>\n", page);
	for (size_t s = 0; s < section->count; s++)
		write_setup(page, &section->series[s]);
	fputs("<div class=\"plots\">\n", page);
	for (size_t i = 0; i < ARRAY_SIZE(plotted); i++)
		plot_write(page, "", &metrics[plotted[i]], section->series, section->count,
			   &section->keys);
	fputs("</div>\n", page);
	write_table(page, section);
}

static double best_of(const struct metric *metric, const struct result *result)
{
	double best = NAN;

	for (size_t r = 0; r < result->row_count; r++)
		best = (metric->better < 0 ? fmin : fmax)(best,
							  metric_of(metric, &result->rows[r]));
	return best;
}

static void write_summary_rows(FILE *page, const struct section *section, int number)
{
	static const int summed_up[] = { MEDIAN, BANDWIDTH, GIGABITS, LINE_SHARE, RATE };

	for (size_t s = 0; s < section->count; s++) {
		const struct result *result = section->series[s].result;

		fprintf(page, "<tr><th><a href=\"#test%d\">", number);
		html_text(page, s ? "" : result->test);
		fputs("</a></th><td>", page);
		write_letter(page, section->series[s].run);
		fputs("</td>", page);
		for (size_t i = 0; i < ARRAY_SIZE(summed_up); i++) {
			const struct metric *metric = &metrics[summed_up[i]];

			html_element(page, "td", format_figure(best_of(metric, result)).text);
			if (!metric->better)
				continue;
			/* A change has a cell of its own, so that the runs' figures line up. */
			fputs("<td>", page);
			if (s)
				write_change(page, metric,
					     best_of(metric, section->series[0].result),
					     best_of(metric, result));
			fputs("</td>", page);
		}
		fputs("</tr>\n", page);
	}
}

/* Plots a throughput test's bandwidth, and for other tests the first figure that they have. */
static void write_main_plot(FILE *page, const struct section *section, int number)
{
	const char *test = section->series[0].result->test;
	bool is_throughput =
		strstr(test, "-bw") || strstr(test, "stream") || strstr(test, "storage");
	const int choices[] = { is_throughput ? BANDWIDTH : MEDIAN, MEDIAN, BANDWIDTH, RATE };

	(void)number;
	for (size_t i = 0; i < ARRAY_SIZE(choices); i++)
		if (plot_write(page, string_format("%s: ", test).text, &metrics[choices[i]],
			       section->series, section->count, &section->keys))
			break;
}

void page_write_fragment(FILE *page, const struct run *runs, size_t count)
{
	fputs("<div class=\"plots\">\n", page);
	for_sections(page, runs, count, write_main_plot);
	fputs("</div>\n", page);
}

void page_write(FILE *page, const struct run *runs, const char *const *names, size_t count)
{
	const char *change = count > 1 ? "Change" : "";
	const char *headings[] = { "Test",
				   "Run",
				   "Lowest median, µs",
				   change,
				   "Highest MiB/s",
				   change,
				   "Gb/s",
				   "% of line rate",
				   "Most operations a second",
				   change };

	html_begin(page, "tussah perf report", style);
	write_runs(page, runs, names, count);
	fputs("<h2>Summary</h2>\n", page);
	if (count > 1)
		fputs("<p>Each change compares its figure with that of the first run that has the test.</p>\n",
		      page);
	fputs("<div class=\"wide\"><table class=\"figures\">\n", page);
	html_row(page, "th", ARRAY_SIZE(headings), headings);
	for_sections(page, runs, count, write_summary_rows);
	fputs("</table></div>\n", page);
	for_sections(page, runs, count, write_section);
	html_end(page);
}
