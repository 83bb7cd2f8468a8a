// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What a program on the software device answers to `tussah status`, which root may be running. */
#include <json.h>

/* NOLINTNEXTLINE(bugprone-suspicious-include): its reader is static. */
#include "userspace/cmd/status/status_soft.c"

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	struct status_process process = { 0 };
	int memory = memfd_create("report", 0);

	if (write(memory, bytes, size) != (ssize_t)size)
		abort();
	status_describe_counters();
	read_reply(&process, memory);
	status_print_processes(
		&(struct status_report){ .processes = &process, .process_count = 1 });
	json_object_put(fields_to_json(status_process_fields, &process));
	fields_free(status_process_fields, &process);
	close(memory);
	return 0;
}
