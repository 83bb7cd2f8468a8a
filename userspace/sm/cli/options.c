// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The SM's command-line options, which are OpenSM's and a few more. */
#include "userspace/sm/cli/commands.h"

#include <getopt.h>

#include "userspace/lib/util/memory.h"
#include "userspace/sm/log.h"

#define NO_LETTER 256
#define MEMBER(name) .member = 1 + offsetof(struct sm_options, name)

static const struct flag {
	const char *name;
	int letter;
	bool takes_value;
	const char *key; /* the setting that it overrides, or NULL */
	size_t member; /* or else 1 + the offset of the member of struct sm_options that it sets */
} flags[] = {
	{ "guid", 'g', true, .key = "guid" },
	{ "priority", 'p', true, .key = "sm_priority" },
	{ "routing_engine", 'R', true, .key = "routing_engine" },
	{ "root_guid_file", 'a', true, .key = "root_guid_file" },
	{ "cn_guid_file", 'u', true, .key = "cn_guid_file" },
	{ "Pconfig", 'P', true, .key = "partition_config_file" },
	{ "lmc", 'l', true, .key = "lmc" },
	{ "sweep", 's', true, .key = "sweep_interval" },
	{ "timeout", 't', true, .key = "transaction_timeout" },
	{ "retries", NO_LETTER, true, .key = "transaction_retries" },
	{ "maxsmps", 'n', true, .key = "max_wire_smps" },
	{ "smkey", 'k', true, .key = "sm_key" },
	{ "sm_sl", NO_LETTER, true, .key = "sm_sl" },
	{ "subnet_prefix", NO_LETTER, true, .key = "subnet_prefix" },
	{ "log_file", 'f', true, .key = "log_file" },
	{ "part_enforce", 'Z', true, .key = "part_enforce" },
	{ "metrics", NO_LETTER, true, .key = "metrics_file" },
	{ "perfmgr", NO_LETTER, false, .key = "perfmgr" },
	{ "reassign_lids", 'r', false, .key = "reassign_lids" },
	{ "qos", 'Q', false, .key = "qos" },
	{ "qos_policy_file", 'Y', true, .key = "qos_policy_file" },
	{ "consolidate_ipv6_snm_req", NO_LETTER, false, .key = "consolidate_ipv6_snm_req" },
	{ "daemon", 'B', false, .key = "daemon" },
	{ "no_part_enforce", 'N', false, .key = "no_partition_enforcement" },
	{ "allow_both_pkeys", 'W', false, .key = "allow_both_pkeys" },

	{ "config", 'F', true, MEMBER(source.path) },
	{ "create-config", 'c', true, MEMBER(config_output) },
	{ "pidfile", 'J', true, MEMBER(pid_file) },
	{ "once", 'o', false, MEMBER(once) },
	{ "verbose", 'v', false, MEMBER(verbose) },
	{ "V", 'V', false, MEMBER(verbose) },
	{ "help", 'h', false, .key = NULL },
	{ "dry-run", NO_LETTER, false, MEMBER(dry_run) },
	{ "json", NO_LETTER, false, MEMBER(json) },
	{ "state-dir", NO_LETTER, true, MEMBER(state_root) },
	{ "foreground", NO_LETTER, false, MEMBER(foreground) },
	{ "allow-unsupported", NO_LETTER, false, MEMBER(source.allow_unsupported) },
	{ "version", NO_LETTER, false, .key = NULL },

	/* OpenSM's tuning, which is ignored with a warning. */
	{ "ucast_cache", 'A', false, .key = NULL },
	{ "connect_roots", 'z', false, .key = NULL },
	{ "erase_log_file", 'e', false, .key = NULL },
	{ "stay_on_fatal", 'y', false, .key = NULL },
	{ "honor_guid2lid", 'x', false, .key = NULL },
	{ "port-shifting", NO_LETTER, false, .key = NULL },
	{ "D", 'D', true, .key = NULL },
	{ "debug", 'd', true, .key = NULL },
	{ "log_limit", 'L', true, .key = NULL },
	{ "console", 'q', true, .key = NULL },
	{ "io_guid_file", 'G', true, .key = NULL },
	{ "max_reverse_hops", 'H', true, .key = NULL },
	{ "guid_routing_order_file", 'X', true, .key = NULL },
	{ "scatter-ports", NO_LETTER, true, .key = NULL },
	{ "dump_files_dir", NO_LETTER, true, .key = NULL },
	{ "log_prefix", NO_LETTER, true, .key = NULL },
};

static const char help[] =
	"usage: tussah-sm [OPTION]...            manage the subnet of an InfiniBand port\n"
	"       tussah-sm status [--json]        show the subnet managers on this host\n"
	"       tussah-sm reload [OPTION]...     apply changed files to the running manager\n"
	"       tussah-sm drain NODE[:PORT]...   move traffic off a switch or a cable\n"
	"       tussah-sm undrain NODE[:PORT]... and give it back\n"
	"       tussah-sm partition ACTION ...   list, add or remove partitions and members\n"
	"       tussah-sm acknowledge            accept the present fabric as healthy\n"
	"       tussah-sm route FILE [OPTION]... route an ibnetdiscover dump offline\n"
	"\n"
	"  -o, --once                 bring the subnet up, and exit\n"
	"      --dry-run [--json]     only read the fabric, and print what would change\n"
	"  -g, --guid GUID            the port to use (the first InfiniBand port with a link)\n"
	"  -p, --priority 0..15       the highest becomes the master (0)\n"
	"  -F, --config FILE          settings, in the format of opensm.conf\n"
	"  -c, --create-config FILE   write the settings in force, and exit\n"
	"  -P, --Pconfig FILE         partitions, in the format of partitions.conf\n"
	"  -R, --routing_engine LIST  auto (the default), minhop, updn or ftree\n"
	"  -a, --root_guid_file FILE  root switches for updn and ftree\n"
	"  -u, --cn_guid_file FILE    compute nodes, which are balanced before the other hosts\n"
	"  -l, --lmc 0..7             give each host port 2^LMC LIDs (0)\n"
	"  -r, --reassign_lids        give every port a new LID, which interrupts traffic\n"
	"  -Q, --qos                  program the SL-to-VL and VL arbitration tables\n"
	"  -Y, --qos_policy_file FILE with -Q, the SLs of paths, in the format of qos-policy.conf\n"
	"  -s, --sweep SECONDS        time between sweeps; 0 sweeps only on traps (10)\n"
	"  -B, --daemon               run in the background\n"
	"  -f, --log_file FILE        log there, not to standard error\n"
	"  -v, --verbose              log every sweep\n"
	"      --metrics FILE         keep port counters and sweep figures there, for Prometheus\n"
	"      --state-dir DIR        where LIDs and status are kept (/var/lib/tussah/sm)\n"
	"      --allow-unsupported    start even if the settings or the fabric need what we lack\n"
	"\n"
	"Examples:\n"
	"  tussah-sm --dry-run                  see what taking over would do\n"
	"  tussah-sm --once                     bring up a small fabric\n"
	"  systemctl enable --now tussah-sm     run it as a service\n"
	"\n"
	"Each command has its own --help. The other flags are in tussah-sm(8).\n";

/* OpenSM reads these options as hexadecimal even without 0x, but we would read them as decimal. */
static bool has_unclear_base(const struct flag *flag)
{
	u64 number;

	return (flag->letter == 'g' || flag->letter == 'k' ||
		!strcmp(flag->name, "subnet_prefix")) &&
	       !strpbrk(optarg, "xX") && text_number(optarg, UINT64_MAX, &number) && number > 9;
}

static int apply(struct sm_options *options, const struct flag *flag)
{
	if (has_unclear_base(flag))
		return message_usage("write 0x before the hexadecimal number of --%s", flag->name);
	if (flag->letter == 'h' || !strcmp(flag->name, "version")) {
		fputs(flag->letter == 'h' ? help : "tussah-sm " TUSSAH_VERSION "\n", stdout);
		return EXIT_SUCCESS;
	}
	if (flag->key)
		*MEMORY_APPEND(options->source.overrides, options->source.override_count) =
			(struct config_override){ flag->name, flag->key,
						  flag->takes_value ? optarg : "TRUE" };
	else if (!flag->member)
		log_line("Ignoring --%s, which tussah-sm does not use.", flag->name);
	else if (flag->takes_value)
		*(const char **)((char *)options + flag->member - 1) = optarg;
	else
		*(bool *)((char *)options + flag->member - 1) = true;
	return -1;
}

int options_parse(struct sm_options *options, int argc, char **argv)
{
	struct option table[ARRAY_SIZE(flags) + 1] = { 0 };
	char letters[2 * ARRAY_SIZE(flags) + 1] = "", *end = letters;
	int letter, status = -1;

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		table[i] = (struct option){ flags[i].name, flags[i].takes_value, NULL,
					    NO_LETTER + 1 + (int)i };
		if (flags[i].letter != NO_LETTER)
			end += sprintf(end, "%c%s", flags[i].letter,
				       flags[i].takes_value ? ":" : "");
	}
	/* As in OpenSM, a long flag may have one dash. */
	while (status < 0 && (letter = getopt_long_only(argc, argv, letters, table, NULL)) != -1) {
		size_t i = 0;

		while (i < ARRAY_SIZE(flags) && letter != flags[i].letter && letter != table[i].val)
			i++;
		status = i < ARRAY_SIZE(flags) ? apply(options, &flags[i]) : message_usage(NULL);
	}
	if (status >= 0)
		return status;
	options->source.verbose = options->verbose;
	if (optind < argc)
		return message_usage("there is no command %s", argv[optind]);
	if (options->json && !options->dry_run)
		return message_usage("--json goes with --dry-run, status or route");
	return -1;
}
