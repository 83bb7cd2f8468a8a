// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Only what is named here is collected, so a file of keys is never in a snapshot. When `tussah
 * status` or `tussah check` learns to read another file, add it here.
 */
#include "userspace/cmd/snapshot/contents.h"

#include "userspace/lib/host/snapshot.h"
#include "userspace/lib/host/subnet.h"
#include "userspace/lib/roce/roce.h"
#include "userspace/lib/util/messages.h"
#include "userspace/lib/util/paths.h"

#define DEVICES SYSFS_RDMA_DEVICES "/*/"
#define CONFIGFS "/sys/kernel/config/"
#define MAX_MOUNTS_BYTES (64 << 20)

static const char *const attributes[] = {
	DEVICES
	"{fw_ver,node_guid,sys_image_guid,node_desc,node_type,board_id,hca_type,hw_rev,parent}",
	DEVICES "device/{,driver,physfn,infiniband/*,net/*}",
	DEVICES
	"ports/*/{state,phys_state,rate,link_layer,lid,lid_mask_count,sm_lid,sm_sl,cap_mask}",
	DEVICES "ports/*/{pkeys,counters,hw_counters}/*",
	SYSFS_RDMA_DEVICES "/{*,*/ports/*}",
	"/sys/class/infiniband_{mad,verbs}/{abi_version,*/ibdev,*/port,*/abi_version}",
	SYSFS_INTERFACES
	"/*/{type,address,broadcast,mtu,carrier,operstate,flags,speed,dev_port,ifindex}",
	SYSFS_INTERFACES "/*/{mode,pkey,device,master,lower_*,carrier_up_count,carrier_down_count}",
	SYSFS_INTERFACES
	"/*/{bonding/{,mode,slaves,active_slave,miimon},bonding_slave/{state,mii_status}}",
	"/sys/bus/ibmebus/devices/*/{name,infiniband/*}",
	"/sys/devices/system/node/node[0-9]*/{,cpulist}",
	"/sys/class/scsi_host/*/{proc_name,orig_dgid}",
	"/sys/class/nvme/*/transport",
	CONFIGFS "{target/iscsi/*/tpgt_*/np/*/iser,target/srpt/*/tpgt_*/lun/lun_*}",
	CONFIGFS "nvmet/ports/*/addr_trtype",
	"/proc/{self/limits,net/sdp}",
	"/etc/tussah/baseline.json",
};

static const char *const names_only[] = {
	"/sys/module/*",
	"/etc/libibverbs.d/*",
	"/usr/{bin,lib64/*/bin,lib64/mpi/gcc/*/bin}/mpirun",
	"/usr/{lib*,lib/*}/libdat2.so.2",
};

static const char *const settings[] = {
	"/etc/tussah/{sm,partitions,qos-policy,port-types,qualify}.conf",
	"/etc/tussah/roce.json",
	"/etc/{opensm,rdma}/{opensm,partitions,qos-policy}.conf*",
	"/etc/{default,sysconfig}/{opensm,tussah-sm}",
	"/etc/rdma/{mlx4.conf,modules/*.conf}",
	"/etc/infiniband/{openib,connectx}.conf",
	"/etc/modprobe.d/*{mlx,rdma,ib_,hfi,tussah}*.conf",
	"/etc/security/limits.d/*{rdma,tussah}*.conf",
	"/etc/os-release",
	"/proc/{cmdline,version}",
	"/sys/module/{ib_*,rdma_*,mlx*,hfi1,tussah_*}/parameters/*",
	"/var/lib/tussah/{storage.json,roce-earlier.json,installer/state,sm/*/status.json,sm/*/guid2lid}",
};

static const char *const logs[] = {
	"/var/log/{tussah-sm.log,tussah-sm.log.1,opensm*.log}",
	"/var/lib/tussah/installer/last.log",
};

/* These two lists are read only to recognize their secrets in the logs. */
static const char *const secret_settings[] = {
	"/etc/iscsi/iscsid.conf",
	"/{etc,var/lib}/iscsi/nodes/*/*{,/*}",
	"/etc/{nvme/config.json,nvme/discovery.conf,target/saveconfig.json,nvmet/config.json}",
	"/etc/dkms/framework.conf{,.d/*.conf}",
};

static const char *const secret_values[] = {
	"/var/lib/tussah/sm/*/m_keys",
	"/var/cache/opensm{,/*}/guid2*key",
	"/sys/class/iscsi_session/*/password{,_in}",
	"/sys/class/nvme/*/dhchap{,_ctrl}_secret",
	CONFIGFS
	"target/iscsi/{discovery_auth,*/tpgt_*/auth,*/tpgt_*/acls/*/auth}/password{,_mutual}",
	CONFIGFS "nvmet/hosts/*/dhchap{,_ctrl}_key",
};

static const struct {
	const char *file, *argv[12];
} programs[] = {
	{ "dmesg", { "dmesg" } },
	{ "journal",
	  { "journalctl", "--no-pager", "--lines=10000", "--unit=tussah*", "--unit=opensm*",
	    "--unit=openibd*", "--unit=rdma*", "--unit=srp_daemon*", "--unit=lldpad*" } },
	{ "ip-address", { "ip", "-details", "-statistics", "address" } },
	{ "ip-route", { "ip", "route", "show", "table", "all" } },
	{ "rdma-resource", { "rdma", "resource" } },
	{ "ibv_devinfo", { "ibv_devinfo", "-v" } },
	{ "lspci", { "lspci", "-nn" } },
};

#define CAPTURE_EACH(capture, patterns, mode)                      \
	array_for_each(each, &(patterns)[0], ARRAY_SIZE(patterns)) \
	capture_files(capture, *each, mode)

static void take_adapter(struct capture *capture, const struct host_adapter *adapter)
{
	struct string dir = string_format(SYSFS_PCI_DEVICES "/%s", adapter->address);
	glob_t irqs = sysfs_list(dir.text, "msi_irqs/*");

	capture_files(
		capture,
		string_format(
			"%s/{vendor,device,class,subsystem_vendor,subsystem_device,revision,"
			"numa_node,{current,max}_link_{width,speed},mlx4_port[12],sriov_numvfs,"
			"driver,physfn,msi_irqs/*,infiniband/*,net/*}",
			dir.text)
			.text,
		CAPTURE_FACTS);
	for (size_t i = 0; i < irqs.gl_pathc; i++)
		capture_files(capture,
			      string_format("/proc/irq/%s/{effective,smp}_affinity_list",
					    basename(irqs.gl_pathv[i]))
				      .text,
			      CAPTURE_FACTS);
	globfree(&irqs);
}

/* Takes one file from the directory in /proc of each daemon that matters. */
static void take_from_daemons(struct capture *capture, const char *files, enum capture_mode mode)
{
	glob_t found = sysfs_list("/proc", "[0-9]*");

	for (size_t i = 0; i < found.gl_pathc; i++) {
		struct string name = sysfs_text(found.gl_pathv[i], "comm");

		if (!strcmp(name.text, "tussah-sm") || !strcmp(name.text, "opensm") ||
		    !strcmp(name.text, "slurmd"))
			capture_files(capture,
				      string_format("%s/%s", found.gl_pathv[i], files).text, mode);
	}
	globfree(&found);
}

/* The other mounts are none of a report's business. */
static void take_rdma_mounts(struct capture *capture)
{
	char *mounts, self[PATH_MAX], *line;
	struct text text;
	size_t size;
	FILE *out = open_memstream(&mounts, &size);

	if (!out)
		message_exit(EXIT_FAILURE, "out of memory");
	text_open(&text, "/proc/self/mounts", MAX_MOUNTS_BYTES);
	while ((line = text_line(&text)))
		if (strstr(line, ",proto=rdma"))
			fprintf(out, "%s\n", line);
	text_close(&text);
	if (!fclose(out) && realpath("/proc/self/mounts", self))
		capture_text(capture, self, mounts, CAPTURE_FACTS);
	free(mounts);
}

static void take_report(struct capture *capture, const char *name, const char *option,
			bool is_needed)
{
	struct string file = string_format(SNAPSHOT_DIR "/%s.json", name);
	char program[PATH_MAX];

	if ((paths_find(INSTALL_COMMAND, INSTALL_COMMAND, string_format("tussah-%s", name).text,
			program) ||
	     !capture_output(capture, file.text,
			     (const char *[]){ program, "--json", option, NULL }, CAPTURE_FACTS)) &&
	    is_needed)
		message_exit(EXIT_FAILURE, "`tussah %s` does not run", name);
}

/* These come from netlink, from the subnet and from systemd, and not from files. */
static void take_queried_facts(struct capture *capture, const struct host_info *host)
{
	struct subnet_views subnets = subnet_query_all(host, NULL);
	struct roce_host roce = { 0 };

	snapshot_put(&capture->tree, "subnet", subnet_views_fields, &subnets);
	fields_free(subnet_views_fields, &subnets);
	roce_read(&roce, host);
	array_for_each(port, roce.ports, roce.port_count)
		roce_read_counters(port);
	snapshot_put(&capture->tree, "roce", roce_host_fields, &roce);
	roce_free(&roce);
	capture_text(capture, SNAPSHOT_SLURMD_UNIT, host_query_batch_unit().text, CAPTURE_FACTS);
}

void contents_take_facts(struct capture *capture)
{
	struct string kernel = host_kernel_release();
	struct host_info host = { 0 };

	host_read_adapters(&host);
	host_read_devices(&host);
	CAPTURE_EACH(capture, attributes, CAPTURE_FACTS);
	CAPTURE_EACH(capture, names_only, CAPTURE_NAMES);
	capture_files(capture, DEVICES "ports/*/{gids,gid_attrs/*}/*", CAPTURE_TABLE);
	array_for_each(adapter, host.adapters, host.adapter_count)
		take_adapter(capture, adapter);
	capture_text(capture, "/proc/sys/kernel/osrelease", kernel.text, CAPTURE_FACTS);
	capture_files(capture,
		      string_format("/lib/modules/%s/modules.{dep,builtin}", kernel.text).text,
		      CAPTURE_FACTS);
	take_from_daemons(capture, "{comm,limits}", CAPTURE_FACTS);
	take_rdma_mounts(capture);
	take_queried_facts(capture, &host);
	take_report(capture, "status", NULL, true);
	take_report(capture, "check", "--no-traffic", false);
	host_free(&host);
}

void contents_take_texts(struct capture *capture)
{
	CAPTURE_EACH(capture, secret_values, CAPTURE_LEARN_VALUES);
	CAPTURE_EACH(capture, secret_settings, CAPTURE_LEARN_SETTINGS);
	CAPTURE_EACH(capture, settings, CAPTURE_LEARN_SETTINGS);
	take_from_daemons(capture, "cmdline", CAPTURE_LEARN_SETTINGS);

	CAPTURE_EACH(capture, settings, CAPTURE_TEXT);
	CAPTURE_EACH(capture, logs, CAPTURE_TEXT);
	take_from_daemons(capture, "cmdline", CAPTURE_TEXT);
	array_for_each(program, &programs[0], ARRAY_SIZE(programs))
		capture_output(capture, string_format(SNAPSHOT_DIR "/%s.txt", program->file).text,
			       program->argv, CAPTURE_TEXT);
}
