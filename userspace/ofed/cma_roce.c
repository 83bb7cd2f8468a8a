// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* cma_roce_tos and, with CMA_ROCE_MODE defined, cma_roce_mode: one of rdma_cm's defaults. */
#include <stdio.h>

#include "userspace/lib/roce/change.h"
#include "userspace/lib/roce/cm_defaults.h"
#include "userspace/lib/util/arguments.h"
#include "userspace/lib/util/messages.h"
#include "userspace/lib/util/text.h"

#define PORT_OPTIONS                                         \
	"  -d, --device NAME  the device (default mlx5_0)\n" \
	"  -p, --port N       its port (default 1)\n"

static const struct cma_command {
	const char *name, *option, *usage;
	enum roce_setting_kind kind;
	unsigned int least, most;
} command = {
#ifdef CMA_ROCE_MODE
	"cma_roce_mode",
	"mode",
	"usage: cma_roce_mode [-d NAME] [-p N] [-m N]\n"
	"\n"
	"Prints the RoCE version that rdma_cm uses on a port, after setting it if asked.\n"
	"\n" PORT_OPTIONS "  -m, --mode N       1 or 2\n"
	"\n"
	"Example:\n"
	"  sudo cma_roce_mode -d mlx5_0 -p 1 -m 2\n",
	ROCE_SET_VERSION,
	1,
	2,
#else
	"cma_roce_tos",
	"tos",
	"usage: cma_roce_tos [-d NAME] [-p N] [-t N]\n"
	"\n"
	"Prints the ToS that rdma_cm uses on a port, after setting it if asked.\n"
	"\n" PORT_OPTIONS "  -t, --tos N        0 to 255: four times the DSCP, plus 2 for ECN\n"
	"\n"
	"Example:\n"
	"  sudo cma_roce_tos -d mlx5_0 -t 106\n",
	ROCE_SET_TOS,
	0,
	UINT8_MAX,
#endif
};

/* A `value` of -1 only prints. */
static int run(struct roce_change *change, const char *device, int port, int value)
{
	struct roce_setting *setting;

	if (!sysfs_has(SYSFS_RDMA_DEVICES, string_format("%s/ports/%d", device, port).text))
		return message_error(EXIT_FAILURE, "there is no port %d of a device %s", port,
				     device);
	if (roce_change_lock())
		return EXIT_FAILURE;
	setting = roce_change_edit(change, command.kind, device, port);
	if (!setting)
		return EXIT_FAILURE;
	if (value < 0)
		value = (int)setting->values[0];
	setting->values[0] = value;
	if (roce_change_run(change))
		return EXIT_FAILURE;
	puts(command.kind == ROCE_SET_TOS ? string_format("%d", value).text :
					    roce_version_name(value));
	return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	const char *device = "mlx5_0", *port_text = "1", *value_text = NULL;
	const struct argument_syntax syntax = {
		command.name,
		command.usage,
		.options = { { "device", 'd', .value = &device },
			     { "port", 'p', .value = &port_text },
			     { command.option, *command.option, .value = &value_text } },
	};
	struct roce_change change = { 0 };
	uint64_t port, value = 0;
	int status;

	arguments_parse(&syntax, argc, argv);
	if (!text_number(port_text, UINT8_MAX, &port))
		return message_usage("-p takes the number of a port, not '%s'", port_text);
	if (value_text && (!text_number(value_text, command.most, &value) || value < command.least))
		return message_usage("-%c takes a number from %u to %u, not '%s'", *command.option,
				     command.least, command.most, value_text);
	status = run(&change, device, (int)port, value_text ? (int)value : -1);
	free(change.steps);
	return message_flush(status);
}
