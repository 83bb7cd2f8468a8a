// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* ibdev2netdev: lists the network interfaces of each RDMA port, in OFED's format. */
#include <stdio.h>

#include "userspace/lib/host/host.h"
#include "userspace/lib/report/report.h"
#include "userspace/lib/util/arguments.h"
#include "userspace/ofed/vpd.h"

#define COMMAND "ibdev2netdev"

static const char usage[] = "usage: " COMMAND " [-v] [--json]\n"
			    "\n"
			    "Prints the network interfaces of each RDMA port.\n"
			    "\n"
			    "  -v, --verbose  add the PCI address, model, firmware and port state\n"
			    "  --json         print JSON\n"
			    "\n"
			    "Example:\n"
			    "  $ " COMMAND "\n"
			    "  mlx5_0 port 1 ==> ib0 (Up)\n";

struct netdev_row {
	const char *device, *interface;
	int port;
	bool up, verbose;
	/* Only --verbose shows the rest. */
	const char *address, *firmware, *state;
	char model[32];
	struct vpd vpd;
};

struct netdev_report {
	struct netdev_row *interfaces;
	size_t count;
};

static bool is_verbose(const void *row)
{
	return ((const struct netdev_row *)row)->verbose;
}

#define IF_VERBOSE .optional = true, .present = is_verbose

static const struct field row_fields[] = {
	FIELD_STRING(netdev_row, device),
	FIELD_INTEGER(netdev_row, port),
	FIELD_STRING(netdev_row, interface),
	FIELD_FLAG(netdev_row, up),
	FIELD_STRING(netdev_row, address, IF_VERBOSE),
	FIELD_TEXT(netdev_row, model, IF_VERBOSE),
	FIELD_TEXT(netdev_row, vpd.part_number, .key = "part_number", IF_VERBOSE),
	FIELD_TEXT(netdev_row, vpd.product, .key = "product", IF_VERBOSE),
	FIELD_STRING(netdev_row, firmware, IF_VERBOSE),
	FIELD_STRING(netdev_row, state, IF_VERBOSE),
	{ 0 },
};

static const struct field report_fields[] = {
	FIELD_ARRAY(netdev_report, interfaces, count, row_fields),
	{ 0 },
};

static void add_rows(struct netdev_report *report, const struct host_device *device, bool verbose)
{
	struct netdev_row row = { .device = device->name,
				  .verbose = verbose,
				  .address = device->address,
				  .firmware = device->firmware };
	int64_t id =
		sysfs_number(SYSFS_PCI_DEVICES, string_format("%s/device", device->address).text);

	if (id >= 0)
		snprintf(row.model, sizeof(row.model), "MT%d", (int)id);
	if (verbose)
		row.vpd = vpd_read(device->address);
	array_for_each(port, device->ports, device->port_count) {
		row.port = port->number;
		row.state = port->state;
		array_for_each(interface, port->interfaces, port->interface_count) {
			row.interface = interface->name;
			row.up = interface->up;
			*MEMORY_APPEND(report->interfaces, report->count) = row;
		}
	}
}

static void print_row(const struct netdev_row *row)
{
	if (row->verbose)
		printf("%s %s (%s - %s) %s fw %s port %d (%-6s)", string_or(row->address, "NA"),
		       row->device, string_or(row->model, "NA"),
		       string_or(row->vpd.part_number, "NA"), row->vpd.product,
		       string_or(row->firmware, "NA"), row->port, row->state);
	else
		printf("%s port %d", row->device, row->port);
	printf(" ==> %s (%s)\n", row->interface, row->up ? "Up" : "Down");
}

int main(int argc, char **argv)
{
	bool verbose = false, json = false;
	const struct argument_syntax syntax = {
		.usage = usage,
		.options = { { "verbose", 'v', .flag = &verbose }, { "json", .flag = &json } },
	};
	struct netdev_report report = { 0 };
	struct host_info host = { 0 };

	arguments_parse(&syntax, argc, argv);
	host_read_all_devices(&host);
	array_for_each(device, host.devices, host.device_count)
		add_rows(&report, device, verbose);
	if (json)
		report_print(report_fields, &report);
	else
		array_for_each(row, report.interfaces, report.count)
			print_row(row);
	free(report.interfaces);
	host_free(&host);
	return message_flush(EXIT_SUCCESS);
}
