// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* tussah perf: latency, bandwidth and message rate, of verbs and of what runs on it. */
#include "userspace/perf/commands.h"

int main(int argc, char **argv)
{
	static struct options options;

	options_parse(&options, argc, argv);
	switch (options.mode) {
	case MODE_LISTEN:
		return listen_main(&options);
	case MODE_SERVE:
		return serve_main(&options);
	case MODE_MPI:
		return mpi_main(&options);
	case MODE_STORAGE:
		return storage_main(&options);
	case MODE_REPORT:
		return report_main(&options);
	default:
		return near_end_main(&options);
	}
}
