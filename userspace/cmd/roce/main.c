// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* `tussah roce`: shows, sets and keeps a host's RoCE settings. */
#include "userspace/cmd/roce/actions.h"
#include "userspace/lib/util/arguments.h"
#include "userspace/lib/util/messages.h"
#include "userspace/lib/util/text.h"

#define COMMAND "tussah roce"

static const char usage[] =
	"usage: " COMMAND " [--json] [PORT...]\n"
	"       " COMMAND " apply [OPTION...] [PORT...]\n"
	"       " COMMAND " reset [--dry-run] [--force] [--json] [PORT...]\n"
	"       " COMMAND " restore [--dry-run] [--force] [PORT...]\n"
	"\n"
	"Shows the settings and counters of each RoCE port. `apply` changes settings, all or\n"
	"none, and `reset` returns to what was there before. `restore` sets what was saved.\n"
	"PORT is a device, DEVICE/NUMBER or an interface. The default is all RoCE ports.\n"
	"\n"
	"  --dscp N            trust DSCP, and mark rdma_cm's traffic with this one and ECN\n"
	"  --pfc LIST          the lossless priorities, such as 3 or 3,4, or none; the DSCP\n"
	"                      is mapped to one of them\n"
	"  --mtu N             the interface's MTU; 4200 or more gives RoCE its largest\n"
	"  --roce-version N    the version that rdma_cm uses, 1 or 2\n"
	"  --host-dcbx         take the settings over from the firmware's DCBX\n"
	"  --persist           keep the settings across reboots and driver reloads\n"
	"  --at-boot           as --persist, but change nothing now\n"
	"  --force             go on although the port is in use or lldpad is running\n"
	"  --dry-run           print the change, and do not make it\n"
	"  --json              print JSON\n"
	"\n"
	"Examples:\n"
	"  sudo tussah roce\n"
	"  tussah roce apply --dscp 26 --pfc 3 --dry-run\n"
	"  sudo tussah roce apply --dscp 26 --pfc 3 --mtu 9000 --persist\n"
	"  sudo tussah roce reset mlx5_0\n";

struct roce_options {
	const char *dscp, *pfc, *mtu, *version;
};

static int number_option(const char *option, const char *text, int least, int most)
{
	uint64_t number;

	if (!text)
		return -1;
	if (!text_number(text, most, &number) || (int)number < least)
		exit(message_usage("%s takes a number from %d to %d, not '%s'", option, least, most,
				   text));
	return (int)number;
}

/* The list of mlnx_qos, which has a 0 or 1 for each priority, is refused for its repeats. */
static int priorities_option(const char *text)
{
	int mask = 0;

	if (!text || !strcasecmp(text, "none"))
		return text ? 0 : -1;
	for (const char *at = text;; at += 2) {
		if (*at < '0' || *at >= '0' + ROCE_PRIORITIES || mask & 1 << (*at - '0') ||
		    (at[1] && at[1] != ','))
			exit(message_usage(
				"--pfc takes different priorities from 0 to 7, such as 3 "
				"or 3,4, or none; not '%s'",
				text));
		mask |= 1 << (*at - '0');
		if (!at[1])
			return mask;
	}
}

static void read_request(struct roce_request *request, const struct roce_options *options)
{
	request->dscp = number_option("--dscp", options->dscp, 0, ROCE_DSCPS - 1);
	request->pfc = priorities_option(options->pfc);
	request->mtu = number_option("--mtu", options->mtu, ROCE_MIN_MTU, ROCE_MAX_MTU);
	request->version = number_option("--roce-version", options->version, 1, 2);
	if (request->dscp < 0 || request->pfc <= 0)
		return;
	request->priority = request->dscp / ROCE_PRIORITIES;
	if (!(request->pfc & 1 << request->priority))
		request->priority = __builtin_ctz(request->pfc);
}

typedef int roce_action(struct roce_call *call);

static roce_action *take_action(struct roce_call *call)
{
	static const struct roce_verb {
		const char *name;
		roce_action *action;
	} verbs[] = { { "show", roce_show },
		      { "apply", roce_apply },
		      { "reset", roce_reset },
		      { "restore", roce_restore } };

	for (size_t i = 0; *call->names && i < ARRAY_SIZE(verbs); i++)
		if (!strcmp(*call->names, verbs[i].name)) {
			call->names++;
			return verbs[i].action;
		}
	return roce_show;
}

static int check_names(const struct roce_call *call)
{
	for (char **name = call->names; *name; name++)
		if (!call_has_port(call, *name))
			return message_error(EXIT_FAILURE,
					     "%s is no RoCE port; `" COMMAND "` lists them", *name);
	return EXIT_SUCCESS;
}

static int run(roce_action *action, struct roce_call *call)
{
	struct host_info host = { 0 };
	int status = EXIT_SUCCESS;

	if (action != roce_show && !call->dry_run && roce_change_lock())
		return EXIT_FAILURE;
	if (!call->at_boot)
		host_read_devices(&host);
	roce_read(&call->roce, &host);
	if (action != roce_restore && !call->at_boot)
		status = check_names(call);
	status = status ?: action(call);
	if (!status && action == roce_apply && !call->dry_run) {
		roce_free(&call->roce);
		roce_read(&call->roce, &host);
		roce_warn_of_disagreements(call);
	}
	roce_free(&call->roce);
	host_free(&host);
	return status;
}

int main(int argc, char **argv)
{
	struct roce_call call = { .request = ROCE_NO_REQUEST };
	struct roce_options options = { 0 };
	const struct argument_syntax syntax = {
		COMMAND,
		usage,
		.options = { { "dscp", .value = &options.dscp },
			     { "pfc", .value = &options.pfc },
			     { "mtu", .value = &options.mtu },
			     { "roce-version", .value = &options.version },
			     { "host-dcbx", .flag = &call.request.host_dcbx },
			     { "persist", .flag = &call.persist },
			     { "at-boot", .flag = &call.at_boot },
			     { "force", .flag = &call.force },
			     { "dry-run", .flag = &call.dry_run },
			     { "json", .flag = &call.json } },
		.has_operands = true,
	};
	roce_action *action;
	bool sets;

	call.names = argv + arguments_parse(&syntax, argc, argv);
	call.persist |= call.at_boot;
	action = take_action(&call);
	call.despite_lldpad = call.force;
	read_request(&call.request, &options);
	sets = !request_is_empty(&call.request);
	if (action == roce_apply && !sets)
		return message_usage("apply needs a setting, as in --dscp 26 --pfc 3");
	if (action != roce_apply && (sets || call.persist))
		return message_usage("settings and --persist go only with apply");
	if (action == roce_show && (call.force || call.dry_run))
		return message_usage("--force and --dry-run go only with a change");
	if (action == roce_restore && call.json)
		return message_usage("restore has no --json");
	return message_flush(run(action, &call));
}
