// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The files of drains, of the baseline and of acknowledged findings. What is written must parse. */
#include <stdlib.h>

#include "userspace/sm/health/health.h"

struct saved {
	struct drains drains;
	struct baseline baseline;
	struct acknowledged acknowledged;
};

/* Parses the bytes as one of the three files, and writes that again. Returns NULL if it is bad. */
static char *rewrite(u32 file, const void *bytes, size_t size)
{
	struct saved saved = { 0 };
	struct text text;
	char *written = NULL;
	int error = text_from_memory(&text, "f", bytes, size);

	if (!error)
		error = file == 0 ? drains_parse(&saved.drains, &text) :
			file == 1 ? baseline_parse(&saved.baseline, &text) :
				    acknowledged_parse(&saved.acknowledged, &text);
	if (!error) {
		FILE *stream = open_memstream(&written, &size);
		struct fabric *fabric = fabric_new();

		baseline_update(&saved.baseline, fabric, &saved.drains, false);
		if (file == 0)
			drains_write(&saved.drains, stream);
		else if (file == 1)
			baseline_write(&saved.baseline, stream);
		else
			acknowledged_write(&saved.acknowledged, stream);
		fclose(stream);
		fabric_release(fabric);
	}
	text_close(&text);
	drains_free(&saved.drains);
	baseline_free(&saved.baseline);
	acknowledged_free(&saved.acknowledged);
	return written;
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	for (u32 file = 0; file < 3; file++) {
		char *first = rewrite(file, bytes, size);
		char *second = first ? rewrite(file, first, strlen(first)) : NULL;

		if (first && !second)
			abort();
		free(first);
		free(second);
	}
	return 0;
}
