// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "userspace/cmd/check/options.h"

#include "userspace/cmd/check/baseline.h"
#include "userspace/lib/util/arguments.h"
#include "userspace/lib/util/messages.h"

#define COMMAND "tussah check"
#define MAX_SECONDS 3600

static const char usage[] =
	"usage: " COMMAND " [OPTION]...\n"
	"\n"
	"Checks drivers, firmware, links and limits, and moves verified RDMA traffic\n"
	"between two processes on every active port. Only on a host with no adapter does\n"
	"it use the software device " SOFT_DEVICE ". It needs no root, and changes no setting.\n"
	"\n"
	"  -d, --device NAME   test only this device\n"
	"  --expect LIST       fail with fewer or slower active ports than this, such as\n"
	"                      8x400G, 8x400G,2x100G or 2\n"
	"  --save-baseline     record this good host's ports, rates, firmware and PCIe\n"
	"                      links; later checks fail on a loss against them\n"
	"  --baseline FILE     use this in place of " BASELINE_FILE "\n"
	"  --peer HOST         also move verified traffic to HOST, at the full MTU\n"
	"  --peer-device NAME  HOST's device, or NAME:PORT, if its names differ from ours\n"
	"  --ssh COMMAND       reach HOST with this, such as 'ssh -p 2222'\n"
	"  --from SNAPSHOT     judge the host that `tussah snapshot` saved, with no traffic\n"
	"  --json              print the findings as JSON\n"
	"  --no-traffic        run every check but the traffic test\n"
	"  --rdma-cm           connect through rdma_cm, on the port's IP address\n"
	"  --timeout SECONDS   for the traffic on each port (default: 30)\n"
	"\n"
	"Exit status: 0 passed, perhaps with warnings; 1 failed; 2 wrong usage; 3 nothing\n"
	"failed, but no port was ready for traffic (no cable, no subnet manager, no device).\n"
	"\n"
	"Examples:\n"
	"  tussah check\n"
	"  tussah check --no-traffic --expect 8x400G\n"
	"  sudo tussah check --peer node2 --save-baseline\n"
	"  tussah check --json | jq '.findings[] | select(.status != \"ok\")'\n";

static struct check_options parsed = { .seconds = 30 };

static void take_timeout(const char *value)
{
	uint64_t seconds;

	if (!text_number(value, MAX_SECONDS, &seconds) || !seconds)
		exit(message_usage("--timeout takes 1 to %d seconds", MAX_SECONDS));
	parsed.seconds = seconds;
}

static void take_expect(const char *value)
{
	if (expect_parse(&parsed.expect, value))
		exit(message_usage(
			"--expect takes up to %d groups of 1 to %d ports with a rate in Gb/s, "
			"such as 8x400G,2x100G, and not `%s`",
			EXPECT_MAX_GROUPS, EXPECT_MAX_PORTS, value));
}

/* Returns what is wrong with the options as a whole, or NULL. */
static const char *find_conflict(const struct check_options *options)
{
	const struct check_peer *peer = &options->peer;

	if (peer->host && (!*peer->host || *peer->host == '-'))
		return "--peer takes a host's name";
	if (peer->host && (options->no_traffic || options->from))
		return "--peer moves traffic, which --no-traffic and --from rule out";
	if (!peer->host && (peer->device || peer->ssh))
		return "--peer-device and --ssh need --peer";
	if (options->save_baseline && options->device)
		return "a baseline is of the whole host, so --save-baseline takes no --device";
	if (options->save_baseline && options->from && !options->baseline)
		return "to save the baseline of a snapshot, name a file with --baseline";
	return NULL;
}

struct check_options check_options_parse(int argc, char **argv)
{
	const struct argument_syntax syntax = {
		COMMAND,
		usage,
		.options = { { "device", 'd', .value = &parsed.device },
			     { "expect", .take = take_expect },
			     { "save-baseline", .flag = &parsed.save_baseline },
			     { "baseline", .value = &parsed.baseline },
			     { "peer", .value = &parsed.peer.host },
			     { "peer-device", .value = &parsed.peer.device },
			     { "ssh", .value = &parsed.peer.ssh },
			     { "from", .value = &parsed.from },
			     { "json", .flag = &parsed.json },
			     { "no-traffic", .flag = &parsed.no_traffic },
			     { "rdma-cm", .flag = &parsed.use_cm },
			     { "timeout", .take = take_timeout } },
	};
	const char *conflict;

	arguments_parse(&syntax, argc, argv);
	conflict = find_conflict(&parsed);
	if (conflict)
		exit(message_usage("%s", conflict));
	parsed.no_traffic |= !!parsed.from;
	return parsed;
}
