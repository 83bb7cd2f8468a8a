// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Parses the options of `tussah run` and `tussah env`. */
#include "userspace/softdev/run/launch.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

static const char launch_options_help[] =
	"  --netdev IF       reach other hosts through this interface, on UDP port 4791;\n"
	"                    repeat it for one device on each interface\n"
	"  --devices N       without --netdev, give N devices, from tussah0 up (at most 8)\n"
	"  --infiniband      without --netdev, give InfiniBand ports with LIDs instead of RoCE\n"
	"  --peer ADDRESS    take packets on that port only from this IP address\n"
	"  --share GROUP     reach the programs of this group's other users, which have it too\n"
	"  --link auto|udp|raw\n"
	"                    with udp, use the wire within this host too; with raw, do so in whole\n"
	"                    Ethernet frames, which needs CAP_NET_RAW and passes the firewall by\n"
	"  --roce-version N  connect through rdma_cm with RoCE v2, or with 1 on --link raw, v1\n"
	"  --explain         say why a call was refused, or a completion has an error\n"
	"  --fault LIST      inject those of `tussah fault`: drop=1%,fail=retry_exc_err@100,seed=7\n"
	"  --capture FILE    write the packets to a pcap file\n"
	"  --no-userfaultfd  leave userfaultfd to a program that uses it on registered memory\n";

static const struct option options[] = {
	{ "netdev", required_argument, NULL, 'n' },
	{ "devices", required_argument, NULL, 'D' },
	{ "infiniband", no_argument, NULL, 'I' },
	{ "peer", required_argument, NULL, 'p' },
	{ "share", required_argument, NULL, 'g' },
	{ "link", required_argument, NULL, 'l' },
	{ "roce-version", required_argument, NULL, 'v' },
	{ "explain", no_argument, NULL, 'e' },
	{ "fault", required_argument, NULL, 'f' },
	{ "capture", required_argument, NULL, 'c' },
	{ "no-userfaultfd", no_argument, NULL, 'u' },
	{ "require-traffic", optional_argument, NULL, 'r' },
	{ "stats", no_argument, NULL, 's' },
	{ "help", no_argument, NULL, 'h' },
	{ 0 },
};

static u64 parse_bytes(const char *text)
{
	static const char units[] = "KMGkmg";
	const char *unit;
	char *end;
	u64 bytes = strtoull(text, &end, 10);

	unit = *end ? strchr(units, *end) : NULL;
	if (*text < '0' || *text > '9' || !bytes || bytes >> (unit ? 32 : 62) || end[!!unit])
		message_exit(EXIT_LAUNCHER,
			     "--require-traffic=%s: expected bytes, such as 4096 or 10M", text);
	return unit ? bytes << 10 * ((unit - units) % 3 + 1) : bytes;
}

int launch_parse(struct launch *launch, const char *usage, int argc, char **argv)
{
	int option;

	opterr = 0;
	while ((option = getopt_long(argc, argv, "+:h", options, NULL)) != -1) {
		switch (option) {
		case 'n':
			string_append(&launch->netdevs, "%s%s", launch->devices.netdevs ? "," : "",
				      optarg);
			launch->devices.netdevs = launch->netdevs.text;
			break;
		case 'D':
			launch->devices.count = optarg;
			break;
		case 'I':
			launch->devices.infiniband = "1";
			break;
		case 'p':
			launch->peer = optarg;
			break;
		case 'g':
			launch->share = optarg;
			break;
		case 'l':
			launch->link = optarg;
			break;
		case 'v':
			launch->roce_version = optarg;
			break;
		case 'e':
			launch->explain = true;
			break;
		case 'f':
			string_append(&launch->faults, "%s%s", launch->fault ? "," : "", optarg);
			launch->fault = launch->faults.text;
			break;
		case 'c':
			launch->capture = optarg;
			break;
		case 'u':
			launch->no_userfaultfd = true;
			break;
		case 'r':
			launch->required_bytes = optarg ? parse_bytes(optarg) : 1;
			break;
		case 's':
			launch->stats = true;
			break;
		case 'h':
			printf(usage, launch_options_help);
			exit(EXIT_SUCCESS);
		default:
			message_exit(EXIT_LAUNCHER, "%s %s; try --help", argv[optind - 1],
				     option == ':' ? "needs a value" : "is not an option");
		}
	}
	return optind;
}
