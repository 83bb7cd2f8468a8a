// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <stdlib.h>

#include "userspace/perf/report/page.h"

static int parse(const void *bytes, size_t length, struct run *run)
{
	struct text text;
	int error = text_from_memory(&text, "fuzz", bytes, length) ?: run_parse(&text, run);

	text_close(&text);
	return error;
}

/* What was accepted must read back after it is saved, and the two must make a harmless page. */
static void save_and_compare(struct run runs[2])
{
	size_t length;
	char *bytes;
	FILE *out = open_memstream(&bytes, &length);

	run_write(&runs[0], out);
	fclose(out);
	if (parse(bytes, length, &runs[1]))
		abort();
	free(bytes);
	out = open_memstream(&bytes, &length);
	page_write(out, runs, (const char *[]){ "a", "b" }, 2);
	fclose(out);
	if (strstr(bytes, "<script"))
		abort();
	free(bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
	struct run runs[2] = { 0 };

	if (!parse(bytes, length, &runs[0]))
		save_and_compare(runs);
	run_free(&runs[0]);
	run_free(&runs[1]);
	return 0;
}
