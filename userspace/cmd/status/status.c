// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* `tussah status`: reads every section of the report, and prints it as text or as JSON. */
#include "userspace/cmd/status/status.h"

#include "userspace/lib/host/snapshot.h"
#include "userspace/lib/report/report.h"
#include "userspace/lib/util/arguments.h"

#define COMMAND "tussah status"

static const char usage[] =
	"usage: " COMMAND " [--json] [--from SNAPSHOT]\n"
	"\n"
	"Shows what is installed and what is up. It changes nothing and needs no root.\n"
	"\n"
	"  --json           print the same facts as JSON\n"
	"  --from SNAPSHOT  show the host that `tussah snapshot` saved, and not this one\n"
	"\n"
	"Examples:\n"
	"  tussah status\n"
	"  tussah status --json | jq -r '.devices[].ports[].state'\n";

static bool has_sdp(const void *report)
{
	return ((const struct status_report *)report)->has_sdp;
}

static const struct field report_fields[] = {
	FIELD_OBJECT(status_report, installed, status_installed_fields),
	FIELD_ARRAY(status_report, host.adapters, host.adapter_count, host_adapter_fields,
		    .key = "adapters"),
	FIELD_ARRAY(status_report, host.devices, host.device_count, host_device_fields,
		    .key = "devices"),
	FIELD_ARRAY(status_report, sms, sm_count, status_sm_fields, .key = "subnet_managers"),
	FIELD_ARRAY(status_report, host.ulps, host.ulp_count, host_ulp_fields, .key = "ulps"),
	FIELD_ARRAY(status_report, host.memlocks, host.memlock_count, host_memlock_fields,
		    .key = "memlock"),
	FIELD_ARRAY(status_report, processes, process_count, status_process_fields,
		    .key = "software_processes"),
	FIELD_ARRAY(status_report, sdp_sockets, sdp_socket_count, status_sdp_socket_fields,
		    .present = has_sdp),
	{ 0 },
};

/* The sections that no file describes come from the report that the snapshot holds. */
static const struct field saved_fields[] = {
	FIELD_OBJECT(status_report, installed, status_installed_fields),
	FIELD_ARRAY(status_report, processes, process_count, status_process_fields,
		    .key = "software_processes"),
	{ 0 },
};

int main(int argc, char **argv)
{
	struct status_report report = { 0 };
	const char *from = NULL;
	bool json = false;
	const struct argument_syntax syntax = {
		COMMAND, usage, .options = { { "json", .flag = &json }, { "from", .value = &from } }
	};

	arguments_parse(&syntax, argc, argv);
	status_describe_counters();
	if (from) {
		snapshot_open(from);
		snapshot_get("status", saved_fields, &report);
	} else {
		status_read_installed(&report.installed);
		status_read_processes(&report);
	}
	status_read_host(&report);
	status_read_sdp(&report);
	if (json) {
		report_print(report_fields, &report);
	} else {
		if (from)
			printf("Snapshot of %s\n\n", snapshot_origin().text);
		status_print_host(&report);
		status_print_processes(&report);
		status_print_sdp(&report);
	}
	fields_free(report_fields, &report);
	return message_flush(EXIT_SUCCESS);
}
