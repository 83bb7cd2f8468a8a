// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* hca_self_test.ofed: prints the findings of `tussah check` in the format that OFED had. */
#include <stdio.h>
#include <sys/utsname.h>

#include "userspace/lib/host/diagnose.h"
#include "userspace/lib/report/report.h"
#include "userspace/lib/util/arguments.h"
#include "userspace/ofed/kernel_log.h"

#define COMMAND "hca_self_test.ofed"
#define LABEL_COLUMNS 40
/* Plugging in a cable causes a few errors, so only a higher count fails. */
#define ERROR_THRESHOLD 10

static const char usage[] =
	"usage: " COMMAND " [--json]\n"
	"\n"
	"Checks adapters, drivers, firmware, ports, error counters and the kernel's log,\n"
	"and reports as OFED did. It moves no traffic; `tussah check` does.\n"
	"Exit status: 0, or 1 if a line says FAIL.\n"
	"\n"
	"Example:\n"
	"  sudo " COMMAND " | grep FAIL\n";

/* One line of the report. A line that has reasons has the value "FAIL". */
struct self_test_line {
	char *label, *value, **reasons;
	size_t reason_count;
};

struct self_test {
	struct host_info host;
	struct findings findings;
	struct self_test_line *lines;
	size_t line_count;
};

static const struct field line_fields[] = {
	FIELD_STRING(self_test_line, label),
	FIELD_STRING(self_test_line, value),
	FIELD_STRINGS(self_test_line, reasons, reason_count),
	{ 0 },
};

static const struct field report_fields[] = {
	FIELD_ARRAY(self_test, lines, line_count, line_fields),
	{ 0 },
};

/* The pointer is valid until the next line is added. */
static struct self_test_line *add_line(struct self_test *test, const char *label, const char *value)
{
	struct self_test_line *line = MEMORY_APPEND(test->lines, test->line_count);

	line->label = memory_strdup(label);
	line->value = memory_strdup(value);
	return line;
}

static const char *kind_of(const struct host_device *device)
{
	return host_device_has_infiniband(device) ? "HCA" : "NIC";
}

/* Adds a line with a label such as "Node GUID on CA #0 (HCA)". */
static struct self_test_line *add_device_line(struct self_test *test,
					      const struct host_device *device, const char *what,
					      const char *value)
{
	struct string label = string_format("%s on CA #%td (%s)", what, device - test->host.devices,
					    kind_of(device));

	return add_line(test, label.text, value);
}

static void set_value(struct self_test_line *line, const char *value)
{
	free(line->value);
	line->value = memory_strdup(value);
}

static void add_reason(struct self_test_line *line, const char *reason)
{
	set_value(line, "FAIL");
	*MEMORY_APPEND(line->reasons, line->reason_count) = memory_strdup(reason);
}

/* A `subject` of NULL stands for every device. */
static bool finding_is(const struct finding *finding, enum finding_status status, const char *check,
		       const char *subject)
{
	return finding->status == status && !strcmp(finding->check, check) &&
	       (!subject || !strcmp(finding->subject, subject));
}

static void add_failures(const struct self_test *test, struct self_test_line *line,
			 const char *check, const char *subject)
{
	array_for_each(finding, test->findings.items, test->findings.count)
		if (finding_is(finding, FINDING_FAIL, check, subject))
			add_reason(
				line,
				string_format("%s: %s", finding->subject, finding->message).text);
}

static void test_host(struct self_test *test)
{
	size_t count = test->host.device_count;
	struct self_test_line *line;
	struct utsname kernel;

	array_for_each(adapter, test->host.adapters, test->host.adapter_count)
		count += !*adapter->device && !adapter->rdma_optional;
	add_line(test, "Number of CAs Detected", string_format("%zu", count).text);
	line = add_line(test, "PCI Device Check", "PASS");
	if (!count)
		add_reason(line, "there is no RDMA adapter");
	uname(&kernel);
	add_line(test, "Kernel Arch", kernel.machine);
	add_line(test, "Host Driver Version",
		 string_format("OFED-tussah-" TUSSAH_VERSION ": %s", kernel.release).text);
	add_failures(test, add_line(test, "Host Driver RPM Check", "PASS"), "provider", NULL);
}

static void test_firmware(struct self_test *test, const struct host_device *device)
{
	struct string label = string_format("Firmware on CA #%td %s", device - test->host.devices,
					    kind_of(device));
	bool known = *device->firmware;

	add_line(test, label.text, known ? string_format("v%s", device->firmware).text : "NA");
	array_for_each(finding, test->findings.items, test->findings.count)
		known = known && !finding_is(finding, FINDING_WARN, "firmware", device->name);
	add_failures(test, add_device_line(test, device, "Firmware Check", known ? "PASS" : "NA"),
		     "firmware", device->name);
}

static void test_drivers(struct self_test *test)
{
	struct self_test_line *line = add_line(test, "Host Driver Initialization", "PASS");

	add_failures(test, line, "driver", NULL);
	if (!test->host.device_count && !line->reason_count)
		add_reason(line, "the kernel has no RDMA device");
}

static struct string describe_port(const struct host_port *port)
{
	if (host_port_is_active(port))
		return string_format("UP %s %s (%s)", port->width, port->speed, port->link_layer);
	return string_format("%s (%s)", string_or(port->state, "DOWN"), port->link_layer);
}

static void test_ports(struct self_test *test)
{
	size_t active = 0;

	array_for_each(device, test->host.devices, test->host.device_count)
		array_for_each(port, device->ports, device->port_count)
			active += host_port_is_active(port);
	add_line(test, "Number of CA Ports Active", string_format("%zu", active).text);
	array_for_each(device, test->host.devices, test->host.device_count)
		array_for_each(port, device->ports, device->port_count)
			add_device_line(test, device,
					string_format("Port State of Port #%d", port->number).text,
					describe_port(port).text);
}

static void test_port_counters(struct self_test_line *line, const struct host_device *device,
			       const struct host_port *port)
{
	static const char *const counters[] = {
		"symbol_error",	   "link_error_recovery",	  "link_downed",
		"port_rcv_errors", "local_link_integrity_errors", "excessive_buffer_overrun_errors",
	};
	struct string dir = string_format("%s/counters", host_port_dir(device, port).text);

	for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
		long long count = sysfs_number(dir.text, counters[i]);

		if (count > ERROR_THRESHOLD)
			add_reason(line, string_format("port %d: %s is %lld", port->number,
						       counters[i], count)
						 .text);
		else if (count >= 0 && !line->reason_count)
			set_value(line, "PASS");
	}
}

static void test_counters(struct self_test *test, const struct host_device *device)
{
	struct self_test_line *line = add_device_line(test, device, "Error Counter Check", "NA");

	array_for_each(port, device->ports, device->port_count)
		if (host_port_is_infiniband(port))
			test_port_counters(line, device, port);
}

static void test_kernel_log(struct self_test *test)
{
	struct string errors[KERNEL_LOG_MAX_ERRORS];
	int count = kernel_log_errors(&test->host, errors);
	struct self_test_line *line =
		add_line(test, "Kernel Syslog Check", count < 0 ? "NA" : "PASS");

	for (int i = 0; i < count; i++)
		add_reason(line, errors[i].text);
}

/* sysfs has 0002:c903:0000:0001, where OFED printed 00:02:c9:03:00:00:00:01. */
static struct string format_guid(const char *in)
{
	if (strlen(in) != 19)
		return string_format("NA");
	return string_format("%.2s:%.3s%.2s:%.3s%.2s:%.3s%.2s:%.2s", in, in + 2, in + 5, in + 7,
			     in + 10, in + 12, in + 15, in + 17);
}

static void run_tests(struct self_test *test)
{
	const struct host_info *host = &test->host;

	array_for_each(adapter, host->adapters, host->adapter_count)
		diagnose_adapter(&test->findings, adapter);
	test_host(test);
	array_for_each(device, host->devices, host->device_count)
		test_firmware(test, device);
	test_drivers(test);
	test_ports(test);
	array_for_each(device, host->devices, host->device_count)
		test_counters(test, device);
	test_kernel_log(test);
	array_for_each(device, host->devices, host->device_count)
		add_device_line(test, device, "Node GUID", format_guid(device->guid).text);
}

static void print_text(const struct self_test *test)
{
	puts("\n---- Performing Adapter Device Self Test ----");
	array_for_each(line, test->lines, test->line_count) {
		int column = printf("%s ", line->label);

		for (int dots = 0; dots < 3 || column + dots < LABEL_COLUMNS; dots++)
			putchar('.');
		printf(" %s\n", line->value);
		array_for_each(reason, line->reasons, line->reason_count)
			printf("    REASON: %s\n", *reason);
	}
	puts("------------------ DONE ---------------------\n");
}

int main(int argc, char **argv)
{
	struct self_test test = { 0 };
	int status = EXIT_SUCCESS;
	bool json = false;
	const struct argument_syntax syntax = { COMMAND, usage,
						.options = { { "json", .flag = &json } } };

	arguments_parse(&syntax, argc, argv);
	host_read_adapters(&test.host);
	host_read_devices(&test.host);
	run_tests(&test);
	if (json)
		report_print(report_fields, &test);
	else
		print_text(&test);
	array_for_each(line, test.lines, test.line_count)
		if (line->reason_count)
			status = EXIT_FAILURE;
	fields_free(report_fields, &test);
	findings_free(&test.findings);
	host_free(&test.host);
	return message_flush(status);
}
