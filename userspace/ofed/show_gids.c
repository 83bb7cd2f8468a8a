// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* show_gids: the GID table of each RDMA port. Scripts pick an index from it by column. */
#include "userspace/lib/report/report.h"
#include "userspace/lib/roce/roce.h"
#include "userspace/lib/util/arguments.h"

static const char usage[] =
	"usage: show_gids [--json] [DEVICE]\n"
	"\n"
	"Prints the GIDs of each RDMA port, with the IPv4 address, RoCE version and\n"
	"network interface of each.\n"
	"\n"
	"  --json  print JSON\n"
	"\n"
	"Example:\n"
	"  show_gids mlx5_0 | awk '$5 == \"192.0.2.1\" && $6 == \"v2\" { print $3 }'\n";

/* `list` is NULL for text. */
static void show_gid(json_object *list, const char *device, int port, const struct roce_gid *gid)
{
	const char *ipv4 = strchr(gid->address, ':') ? "" : gid->address;
	const char *version = gid->version < 0 ? "" : gid->version == 1 ? "v1" : "v2";
	json_object *entry;

	if (!list) {
		printf("%s\t%d\t%d\t%s\t%s%s\t%s\t%s\n", device, port, gid->index, gid->gid, ipv4,
		       *ipv4 ? "  " : "\t", version, gid->interface);
		return;
	}
	entry = json_append_object(list);
	json_put_text(entry, "device", device);
	json_put_number(entry, "port", port);
	json_put_number(entry, "index", gid->index);
	json_put_text(entry, "gid", gid->gid);
	json_put_text(entry, "ipv4", ipv4);
	json_put_text(entry, "version", version);
	json_put_text(entry, "interface", gid->interface);
}

/* Returns the number of GIDs. */
static size_t show_device(json_object *list, const struct host_device *device)
{
	size_t total = 0, count;

	array_for_each(port, device->ports, device->port_count) {
		struct roce_gid *gids = roce_read_gids(host_port_dir(device, port).text, &count);

		array_for_each(gid, gids, count)
			show_gid(list, device->name, port->number, gid);
		total += count;
		free(gids);
	}
	return total;
}

/* An empty word names nothing, as scripts pass one for a variable that is not set. */
static int show(const struct host_info *host, char **names, bool json)
{
	json_object *report = NULL, *list = NULL;
	size_t total = 0, named = 0;

	for (char **name = names; *name; name++) {
		if (**name && !host_find_device(host, *name))
			return message_error(EXIT_FAILURE, "there is no RDMA device %s", *name);
		if (**name)
			names[named++] = *name;
	}
	if (json) {
		report = report_new();
		list = json_put_array(report, "gids");
	} else {
		puts("DEV\tPORT\tINDEX\tGID\t\t\t\t\tIPv4  \t\tVER\tDEV\n"
		     "---\t----\t-----\t---\t\t\t\t\t------------  \t---\t---");
	}
	for (size_t i = 0; i < (named ?: host->device_count); i++)
		total += show_device(list,
				     named ? host_find_device(host, names[i]) : &host->devices[i]);
	if (json)
		report_print_json(report);
	else
		printf("n_gids_found=%zu\n", total);
	return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	bool json = false;
	const struct argument_syntax syntax = {
		"show_gids",
		usage,
		.options = { { "json", .flag = &json } },
		.has_operands = true,
	};
	int first = arguments_parse(&syntax, argc, argv), status;
	struct host_info host = { 0 };

	host_read_all_devices(&host);
	status = show(&host, argv + first, json);
	host_free(&host);
	return message_flush(status);
}
