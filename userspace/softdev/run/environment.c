// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The environment variables that preload the library, configure it, and make programs use it. */
#include "userspace/lib/softdev/fault_list.h"
#include "userspace/lib/softdev/rendezvous.h"
#include "userspace/lib/softdev/settings.h"
#include "userspace/lib/util/memory.h"
#include "userspace/lib/util/paths.h"
#include "userspace/softdev/run/launch.h"

#include <fcntl.h>
#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define PCAP_NANOSECONDS 0xa1b23c4d
#define PCAP_ETHERNET 1
#define PCAP_RAW_IP 101

/* Each of these is set only if the user has not set it. */
static const struct {
	const char *name, *value;
} defaults[] = {
	/* Debian disables UCX in Open MPI, and Open MPI uses it only for adapters that it knows. */
	{ "OMPI_MCA_pml", "ucx,ob1" },
	{ "OMPI_MCA_pml_ucx_devices", "any" },
	{ "OMPI_MCA_pml_ucx_tls", "any" },
	/* Without this, UCX would bypass the device with its own shared memory or TCP. */
	{ "UCX_TLS", "^sm,tcp" },
	/* UCX's strong fence reads with a placeholder rkey, which the device refuses. */
	{ "UCX_FENCE_MODE", "weak" },
	/* A UCX that is older than that variable would warn of it in every program's output. */
	{ "UCX_WARN_UNUSED_ENV_VARS", "n" },
	{ "DAT_OVERRIDE", "/sys/class/infiniband/" SOFT_DEVICE "/dat.conf" },
};

/* Valgrind splits its options at spaces, and has no quoting. */
static void add_suppressions(export_function *export)
{
	char option[sizeof("--suppressions=") + PATH_MAX] = "--suppressions=";

	if (!paths_find(INSTALL_COMMAND, INSTALL_LIBRARY, "valgrind.supp",
			option + strlen(option)) &&
	    !strpbrk(option, " \t\n"))
		launcher_prepend(export, "VALGRIND_OPTS", option, " ");
}

static void preload(export_function *export)
{
	launcher_preload(export, "libtussah-verbs.so", "tussah-verbs");
	/* ASan stops a program if any library comes before its own. */
	launcher_prepend(export, "ASAN_OPTIONS", "verify_asan_link_order=0", ":");
	/* Because of our threads, TSan would stop a child of fork() that starts one. */
	launcher_prepend(export, "TSAN_OPTIONS", "die_after_fork=0", ":");
	add_suppressions(export);
}

/*
 * The capture will hold the program's data and keys, so only its owner may read it. An existing
 * file is replaced only if it is empty or an earlier capture.
 */
static int open_capture(const struct launch *launch)
{
	int fd = open(launch->capture, O_WRONLY | O_CREAT | O_CLOEXEC, 0600), old;
	struct stat file;
	u32 magic = 0;

	if (fd < 0 || fstat(fd, &file))
		return -1;
	if (!S_ISREG(file.st_mode))
		return fd;
	old = open(launch->capture, O_RDONLY | O_CLOEXEC);
	if (file.st_size && (read(old, &magic, sizeof(magic)) < 0 || magic != PCAP_NANOSECONDS))
		message_exit(
			EXIT_LAUNCHER,
			"--capture %s: the file exists and is not a capture of ours; remove it, or name another",
			launch->capture);
	close(old);
	return (file.st_mode & 077 && fchmod(fd, 0600)) || ftruncate(fd, 0) ? -1 : fd;
}

static void start_capture(const struct launch *launch, bool is_raw, export_function *export)
{
	const struct {
		u32 magic;
		u16 major, minor;
		u32 unused[2], longest, link_type;
	} header = { PCAP_NANOSECONDS, 2, 4, { 0 }, 65535, is_raw ? PCAP_ETHERNET : PCAP_RAW_IP };
	int fd = open_capture(launch);
	char path[PATH_MAX];

	if (fd < 0 || write(fd, &header, sizeof(header)) != sizeof(header) || close(fd) ||
	    !realpath(launch->capture, path))
		message_exit(EXIT_LAUNCHER, "--capture %s: %m", launch->capture);
	export(ENV_CAPTURE, path);
	if (is_raw || getenv(ENV_CAPTURE_ETHERNET))
		export(ENV_CAPTURE_ETHERNET, is_raw ? "1" : "");
}

static const char *inherited(const char *name)
{
	return string_or(getenv(name), NULL);
}

/* An outer `tussah run` or `tussah env` gives the settings that do not conflict with our options.
 */
static struct device_settings device_settings(const struct launch *launch)
{
	struct device_settings settings = launch->devices;

	if (settings.netdevs)
		return settings;
	if (!settings.count && !settings.infiniband)
		settings.netdevs = inherited(ENV_NETDEV);
	settings.count = settings.count ?: inherited(ENV_DEVICES);
	settings.infiniband = settings.infiniband ?: inherited(ENV_INFINIBAND);
	return settings;
}

static bool has_raw_link(const struct launch *launch, const struct device_settings *settings)
{
	return settings->netdevs && !strcmp(launch->link ?: inherited(ENV_LINK) ?: "", "raw");
}

static void check_raw_link(const struct launch *launch, const struct softdev_port *ports, u32 count)
{
	struct string problem;
	int fd;

	if (!soft_devices_allow_raw(ports, count, launch->share || inherited(ENV_SHARE), &problem))
		message_exit(EXIT_LAUNCHER, "%s", problem.text);
	fd = socket(AF_PACKET, SOCK_RAW, 0);
	if (fd < 0)
		message_exit(EXIT_LAUNCHER, "--link raw: %s", soft_raw_strerror(-errno));
	close(fd);
}

static void check_roce_version(const char *version, bool is_raw)
{
	if (!version || !strcmp(version, "2"))
		return;
	if (strcmp(version, "1") != 0)
		message_exit(EXIT_LAUNCHER, "--roce-version %s: expected 1 or 2", version);
	if (!is_raw)
		message_exit(EXIT_LAUNCHER, "--roce-version 1 needs --link raw");
}

/* Returns their number. */
static u32 check_devices(const struct launch *launch, const struct device_settings *settings)
{
	bool wire = launch->link && strcmp(launch->link, "auto") != 0;
	struct softdev_port ports[SOFT_MAX_DEVICES];
	struct string problem;
	u32 count;

	if (wire && strcmp(launch->link, "udp") != 0 && strcmp(launch->link, "raw") != 0)
		message_exit(EXIT_LAUNCHER, "--link %s: expected auto, udp or raw", launch->link);
	/* Even a port on loopback is open to other users, so `lo` is never chosen by default. */
	if (wire && !settings->netdevs)
		message_exit(EXIT_LAUNCHER,
			     "--link %s needs --netdev; for this host alone, that is lo",
			     launch->link);
	count = soft_devices_discover(settings, ports, &problem);
	if (!count)
		message_exit(EXIT_LAUNCHER, "%s", problem.text);
	if (count > 1 && settings->netdevs && (launch->peer || inherited(ENV_PEER)))
		message_exit(EXIT_LAUNCHER,
			     "--peer admits one address, so it needs a single --netdev");
	if (has_raw_link(launch, settings))
		check_raw_link(launch, ports, count);
	check_roce_version(launch->roce_version, has_raw_link(launch, settings));
	return count;
}

static void check_faults(const char *list, u32 device_count)
{
	struct faults faults = NO_FAULTS;
	const char *where, *problem;

	if (strlen(list) >= FAULT_MAX_TEXT)
		message_exit(EXIT_LAUNCHER, "--fault: the list is longer than %d bytes",
			     FAULT_MAX_TEXT - 1);
	if (faults_parse(list, &faults, &where, &problem))
		message_exit(EXIT_LAUNCHER, "--fault: at `%s`: %s", where, problem);
	problem = faults_check_devices(&faults, device_count);
	if (problem)
		message_exit(EXIT_LAUNCHER, "--fault: %s", problem);
	array_for_each(event, faults.events, faults.event_count)
		if (event->action == FAULT_DEVICE_FATAL && !event->when)
			message_exit(
				EXIT_LAUNCHER,
				"--fault: device=fatal would come before the program could see it; add a count or a time, such as @100 or @2s");
}

/* Returns the group's number, as text. */
static struct string checked_group(const char *name)
{
	const struct group *group = getgrnam(name);
	char *end;
	unsigned long number = strtoul(name, &end, 10);
	struct scope scope = { true, group ? group->gr_gid : number };

	if (!group && (*name < '0' || *name > '9' || *end || number >= UINT32_MAX))
		message_exit(EXIT_LAUNCHER, "--share %s: there is no such group", name);
	if (!rendezvous_is_member(scope))
		message_exit(EXIT_LAUNCHER,
			     "--share %s: you are not in that group; `id` lists yours", name);
	return string_format("%u", scope.id);
}

/* Open MPI gives remote ranks only the variables that it is told to. */
static void forward_to_ranks(export_function *export)
{
	char list[PATH_MAX];

	if (!getenv("OMPI_MCA_mca_base_envar_file_prefix") &&
	    !paths_find(INSTALL_COMMAND, INSTALL_LIBRARY, "openmpi.conf", list))
		export("OMPI_MCA_mca_base_envar_file_prefix", list);
}

/* An option that is not given keeps the value of an outer `tussah run` or `tussah env`. */
static void export_option(export_function *export, const char *name, const char *value)
{
	export(name, value ?: getenv(name) ?: "");
}

void launch_environment(const struct launch *launch, export_function *export)
{
	const struct device_settings devices = device_settings(launch);
	const u32 device_count = check_devices(launch, &devices);
	const char *netdev = devices.netdevs;
	u8 peer[GID_SIZE];

	if (launch->peer && !netdev)
		message_exit(EXIT_LAUNCHER, "--peer needs --netdev");
	if (launch->peer && gid_parse(peer, launch->peer))
		message_exit(EXIT_LAUNCHER, "--peer %s: expected an IP address", launch->peer);
	check_faults(launch->fault ?: inherited(ENV_FAULT) ?: "", device_count);
	export_option(export, ENV_SHARE, launch->share ? checked_group(launch->share).text : NULL);
	preload(export);
	if (launch->capture)
		start_capture(launch, has_raw_link(launch, &devices), export);
	export(ENV_NETDEV, netdev ?: "");
	export(ENV_DEVICES, devices.count ?: "");
	export(ENV_INFINIBAND, devices.infiniband ?: "");
	export_option(export, ENV_PEER, launch->peer);
	export_option(export, ENV_LINK, launch->link);
	export_option(export, ENV_ROCE_VERSION, launch->roce_version);
	export_option(export, ENV_FAULT, launch->fault);
	export_option(export, ENV_EXPLAIN, launch->explain ? "1" : NULL);
	export_option(export, ENV_NO_USERFAULTFD, launch->no_userfaultfd ? "1" : NULL);
	for (u32 i = 0; i < ARRAY_SIZE(defaults); i++)
		if (!getenv(defaults[i].name))
			export(defaults[i].name, defaults[i].value);
	forward_to_ranks(export);
}
