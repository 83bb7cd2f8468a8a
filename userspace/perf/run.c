// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/perf/run.h"

#include <math.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#define FILE_MAX_BYTES (16 << 20)

/* Copies the value of the first line "KEY=VALUE" or "KEY : VALUE", if there is one. */
static void look_up(const char *path, const char *key, char *value, size_t size)
{
	struct text text;
	char *line;

	if (!text_open(&text, path, FILE_MAX_BYTES))
		while ((line = text_line(&text))) {
			char *mark = strpbrk(line, "=:");

			if (!mark)
				continue;
			*mark = 0;
			if (!strcmp(text_trim(line), key)) {
				fields_set_text(value, size, text_unquote(text_trim(mark + 1)));
				break;
			}
		}
	text_close(&text);
}

struct host_facts facts_of_host(void)
{
	struct host_facts facts = {
		.tussah = TUSSAH_VERSION,
		.cpus = sysconf(_SC_NPROCESSORS_ONLN),
		.memory_bytes = (u64)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
	};
	struct utsname system;

	uname(&system);
	SET_TEXT(facts.name, system.nodename);
	SET_TEXT(facts.kernel, system.release);
	SET_TEXT(facts.architecture, system.machine);
	look_up("/etc/os-release", "PRETTY_NAME", facts.system, sizeof(facts.system));
	look_up("/proc/cpuinfo", "model name", facts.cpu, sizeof(facts.cpu));
	if (!*facts.cpu) /* POWER uses this key */
		look_up("/proc/cpuinfo", "cpu", facts.cpu, sizeof(facts.cpu));
	return facts;
}

struct run run_new(void)
{
	struct run run = { .format = RUN_FORMAT, .kind = RUN_KIND, .host = facts_of_host() };
	time_t now = time(NULL);

	strftime(run.time, sizeof(run.time), "%Y-%m-%dT%H:%M:%SZ", gmtime(&now));
	return run;
}

void run_free(struct run *run)
{
	for (size_t i = 0; i < run->result_count; i++)
		free(run->results[i].rows);
	free(run->results);
	*run = (struct run){ 0 };
}

struct row row_new(u64 size)
{
	struct row row = { .size = size };

	row.seconds = row.bytes_per_second = row.messages_per_second = row.line_percent = NAN;
	row.min_us = row.median_us = row.p99_us = row.p999_us = row.max_us = NAN;
	row.cpu_percent = row.far_cpu_percent = NAN;
	return row;
}

void row_set_rates(struct row *row, u64 messages, double bytes, double seconds)
{
	row->messages = messages;
	row->seconds = seconds;
	row->messages_per_second = messages / seconds;
	row->bytes_per_second = bytes ? row->messages_per_second * bytes : NAN;
}
